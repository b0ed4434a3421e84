//! The ways to Fluss: its objects in this JVM, its metadata, and its other servers.

mod analyzer;
mod catalog;
mod jvm;
mod peers;
mod pool;
mod remote;

pub(crate) use analyzer::analyze;
pub(crate) use catalog::Catalog;
pub use jvm::{
    Caller, FileSystem, Fluss, LiveFamily, LocalSnapshot, OpenTablet, Peer, PeerReply, PeerRequest,
    Probe, Replica, Replicas, Right, RowTtl, Rows, Stamps, Tablet, Task, Threads, Writes,
};
pub(crate) use peers::Peers;
pub(crate) use pool::JvmThreadPool;
pub(crate) use remote::{
    bucket_folder, list_segments, list_snapshot_files, retained_files, shared_files, snapshot_id,
    snapshot_ids, start_offset, usual_folders,
};
