//! The native methods of `dev.dredge.internal.Bridge`, and the shape that every native method has.

#![allow(unsafe_code, reason = "exporting a symbol by its name counts as unsafe")]

use std::panic::{AssertUnwindSafe, catch_unwind};

use dredge_core::{Error, Result};
use jni::EnvUnowned;
use jni::errors::ThrowRuntimeExAndDefault;
use jni::objects::{JByteArray, JClass, JObject};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::codec::{JniReply, decode, encode};
use crate::host::JavaHost;
use crate::{embedded, host, server};

#[unsafe(no_mangle)]
extern "system" fn Java_dev_dredge_internal_Bridge_embedded<'local>(
    env: EnvUnowned<'local>,
    _: JClass<'local>,
    request: JByteArray<'local>,
    host: JObject<'local>,
) -> JByteArray<'local> {
    export(env, &request, &host, embedded::answer)
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_dredge_internal_Bridge_server<'local>(
    env: EnvUnowned<'local>,
    _: JClass<'local>,
    request: JByteArray<'local>,
    host: JObject<'local>,
) -> JByteArray<'local> {
    export(env, &request, &host, server::answer)
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_dredge_internal_Bridge_serve<'local>(
    env: EnvUnowned<'local>,
    _: JClass<'local>,
    request: JByteArray<'local>,
    host: JObject<'local>,
) -> JByteArray<'local> {
    export(env, &request, &host, host::serve)
}

/// The body of a `static native byte[] name(byte[] request, Host host)`: decodes the request and
/// returns `{"ok": ...}` or `{"error": ...}`, for a panic too.
pub fn export<'local, Request: DeserializeOwned, Answer: Serialize>(
    mut env: EnvUnowned<'local>,
    request: &JByteArray<'local>,
    host: &JObject<'local>,
    answer: impl FnOnce(Request, &JavaHost) -> Result<Answer>,
) -> JByteArray<'local> {
    env.with_env(|env| {
        let request = env.convert_byte_array(request)?;
        let reply = reply(&request, |request| answer(request, &JavaHost::new(env, host)));
        env.byte_array_from_slice(&reply)
    })
    .resolve::<ThrowRuntimeExAndDefault>()
}

fn reply<Request: DeserializeOwned, Answer: Serialize>(
    request: &[u8],
    answer: impl FnOnce(Request) -> Result<Answer>,
) -> Vec<u8> {
    let attempt = || encode(&JniReply::<Answer>::Ok(answer(decode(request)?)?));
    catch_unwind(AssertUnwindSafe(attempt))
        .unwrap_or_else(|panic| Err(Error::from_panic(panic.as_ref())))
        .or_else(|error| encode(&JniReply::<()>::Error(error)))
        .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::reply;

    fn halve(request: &str) -> String {
        let answer = |number: u32| if number == 0 { panic!("zero") } else { Ok(number / 2) };
        String::from_utf8(reply(request.as_bytes(), answer)).unwrap()
    }

    #[test]
    fn panics_and_bad_requests_become_errors() {
        assert_eq!(halve("8"), r#"{"ok":4}"#);
        assert!(halve("0").starts_with(r#"{"error":{"code":"INTERNAL""#));
        assert!(halve("0").contains("panicked: zero"));
        assert!(halve("{").contains("Cannot decode"));
    }
}
