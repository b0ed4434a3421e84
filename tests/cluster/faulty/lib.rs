//! Dredge's JNI library with faults that only Rust can make. Tests load it; `dist/` never has it.
//!
//! These are the real modules, with one of them wrapped. A fault is on while a file of its name is
//! in the server's working folder.

#[path = "../../../native/jni/src/codec.rs"]
mod codec;
#[path = "../../../native/jni/src/embedded.rs"]
mod embedded;
#[path = "../../../native/jni/src/exports.rs"]
mod exports;
#[path = "../../../native/jni/src/handles.rs"]
mod handles;
#[path = "../../../native/jni/src/host.rs"]
mod host;
mod live;
#[path = "../../../native/jni/src/live.rs"]
mod real_live;
#[path = "../../../native/jni/src/server/mod.rs"]
mod server;
