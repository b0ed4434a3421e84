//! The native methods of `dev.dredge.internal.Bridge`, and the shape that every native method has.

#![allow(unsafe_code, reason = "exporting a symbol by its name counts as unsafe")]

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

use dredge_core::{Error, ErrorCode, Result};
use jni::EnvUnowned;
use jni::errors::ThrowRuntimeExAndDefault;
use jni::objects::{JByteArray, JClass, JObject};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::host::{self, Host, Reply};
use crate::{embedded, server};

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
    answer: impl FnOnce(Request, &Host) -> Result<Answer>,
) -> JByteArray<'local> {
    env.with_env(|env| {
        let request = env.convert_byte_array(request)?;
        let attempt = || {
            let answer = answer(decode(&request)?, &Host::new(env, host))?;
            encode(&Reply::<Answer>::Ok(answer))
        };
        let reply = catch_unwind(AssertUnwindSafe(attempt))
            .unwrap_or_else(|panic| Err(panicked(panic.as_ref())))
            .or_else(|error| encode(&Reply::<()>::Error(error)));
        env.byte_array_from_slice(&reply.unwrap_or_default())
    })
    .resolve::<ThrowRuntimeExAndDefault>()
}

pub fn encode(message: &impl Serialize) -> Result<Vec<u8>> {
    serde_json::to_vec(message).map_err(|e| internal(format!("Cannot encode a message: {e}")))
}

pub fn decode<T: DeserializeOwned>(message: &[u8]) -> Result<T> {
    serde_json::from_slice(message).map_err(|e| internal(format!("Cannot decode a message: {e}")))
}

pub fn internal(problem: impl std::fmt::Display) -> Error {
    Error::new(
        ErrorCode::Internal,
        format!("{problem}. This is a bug in Dredge: please report it."),
    )
}

fn panicked(panic: &(dyn Any + Send)) -> Error {
    let text = panic.downcast_ref::<String>().map(String::as_str);
    let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
    internal(format!("The native library panicked: {text}"))
}
