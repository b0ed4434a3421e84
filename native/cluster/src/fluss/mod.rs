//! The ways to Fluss: its objects in this JVM, its metadata, and its other servers.

mod analyzer;
mod catalog;
mod jvm;
mod metadata;
mod peers;
mod pool;

pub(crate) use analyzer::analyze;
pub(crate) use catalog::Catalog;
pub use jvm::{
    Caller, FileSystem, Fluss, LiveFamily, LocalSnapshot, Peer, PeerReply, PeerRequest, Probe,
    Right, RowTtl, Rows, Stamps, Tablet, Task, Threads,
};
pub(crate) use metadata::shared_files;
pub(crate) use peers::Peers;
pub(crate) use pool::JvmThreadPool;
