//! Calls from Rust into Java's `dev.dredge.internal.Host`.
//!
//! Threads that Rust starts never attach to the JVM: an attached thread would block its exit. They
//! hand their questions to daemon threads that Java lends.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, Sender, SyncSender, channel, sync_channel};

use dredge_core::{Error, ErrorCode, Result};
use jni::objects::{JByteArray, JObject, JValue};
use jni::{Env, jni_sig, jni_str};
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::codec::{JniReply, decode, encode, internal};
use crate::handles::Handles;

static QUEUES: Handles<Mutex<Receiver<HostCall>>> = Handles::new();

/// A third of an ordinary thread's share of a busy core. Less would help the host little more, and
/// a starved step would keep RocksDB's own compactions waiting.
const LOW_PRIORITY_NICENESS: i32 = 5;

#[derive(Deserialize)]
struct HostError {
    code: ErrorCode,
    message: String,
}

/// The Java object that came with the current native call. It is tied to the calling thread.
pub struct JavaHost<'a> {
    env: &'a Env<'a>,
    object: &'a JObject<'a>,
}

/// A [`JavaHost`] that any thread can ask.
pub struct SharedHost {
    questions: Sender<HostCall>,
    queue: u64,
    has_low_priority: AtomicBool,
}

struct HostCall {
    request: Vec<u8>,
    has_low_priority: bool,
    reply: SyncSender<Result<Vec<u8>>>,
}

impl<'a> JavaHost<'a> {
    pub fn new(env: &'a Env<'a>, object: &'a JObject<'a>) -> Self {
        Self { env, object }
    }

    pub fn ask<T: DeserializeOwned>(&self, request: &impl Serialize) -> Result<T> {
        open(&self.exchange(&encode(request)?)?)
    }

    /// Borrows `threads` threads from Java, until the result is dropped. That many questions can
    /// be open at once, so the Java object must be thread-safe.
    pub fn share(&self, threads: usize) -> Result<SharedHost> {
        let (questions, receiver) = channel();
        let queue = QUEUES.insert(Mutex::new(receiver));
        let shared = SharedHost { questions, queue, has_low_priority: AtomicBool::new(false) };
        let queue = JValue::Long(shared.queue.cast_signed());
        for _ in 0..threads {
            self.in_frame(|env| {
                env.call_method(self.object, jni_str!("lendThread"), jni_sig!("(J)V"), &[queue])?
                    .v()
            })?;
        }
        Ok(shared)
    }

    fn exchange(&self, request: &[u8]) -> Result<Vec<u8>> {
        self.in_frame(|env| {
            let request = env.byte_array_from_slice(request)?;
            let arguments = [JValue::Object(&request)];
            let reply =
                env.call_method(self.object, jni_str!("answer"), jni_sig!("([B)[B"), &arguments)?;
            let reply = env.cast_local::<JByteArray>(reply.l()?)?;
            env.convert_byte_array(&reply)
        })
    }

    /// A native call can last for hours, so each call back frees its own references.
    fn in_frame<T>(&self, call: impl FnOnce(&mut Env) -> jni::errors::Result<T>) -> Result<T> {
        self.env.with_local_frame(8, call).map_err(|error| {
            let error = self.env.exception_catch().err().unwrap_or(error);
            internal(format!("A call into Java failed: {error}"))
        })
    }
}

impl SharedHost {
    pub fn ask<T: DeserializeOwned>(&self, request: &impl Serialize) -> Result<T> {
        let (reply, replies) = sync_channel(1);
        let request = encode(request)?;
        let has_low_priority = self.has_low_priority.load(Ordering::Relaxed);
        let sent = self.questions.send(HostCall { request, has_low_priority, reply });
        let reply = sent.ok().and_then(|()| replies.recv().ok());
        open(&reply.ok_or_else(|| internal("A thread lent by Java ended early"))??)
    }

    /// For as long as the threads are lent: raising a priority again takes privileges.
    pub fn lower_priority(&self) {
        self.has_low_priority.store(true, Ordering::Relaxed);
    }
}

impl Drop for SharedHost {
    fn drop(&mut self) {
        QUEUES.remove(self.queue);
    }
}

/// What a lent thread does: it answers questions until their [`SharedHost`] is dropped.
pub fn serve(queue: u64, host: &JavaHost) -> Result<()> {
    let Ok(queue) = QUEUES.get(queue) else { return Ok(()) };
    let next = || queue.lock().recv();
    let mut is_lowered = false;
    while let Ok(HostCall { request, has_low_priority, reply }) = next() {
        if has_low_priority && !is_lowered {
            // On Linux this changes the calling thread alone. If it is refused, work goes on.
            let _ = rustix::process::nice(LOW_PRIORITY_NICENESS);
            is_lowered = true;
        }
        drop(reply.send(host.exchange(&request)));
    }
    Ok(())
}

fn open<T: DeserializeOwned>(reply: &[u8]) -> Result<T> {
    match decode(reply)? {
        JniReply::Ok(answer) => Ok(answer),
        JniReply::Error(HostError { code, message }) => Err(Error::new(code, message)),
    }
}
