//! What a run on one column family tells while it goes on.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RunProgress {
    pub phase: RunPhase,
    /// Set while the phase is WAITING.
    pub waiting: Option<Wait>,
    /// Input dealt with, each byte counted once.
    pub bytes_done: u64,
    pub bytes_total: u64,
    pub bytes_read: u64,
    pub bytes_written: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum RunPhase {
    #[default]
    Inspecting,
    Waiting,
    Compacting,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Wait {
    pub kind: WaitKind,
    /// A clause that can follow "waiting, because".
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum WaitKind {
    Rate,
    Disk,
    Writers,
    /// RocksDB is compacting the files that come next.
    Conflict,
    Host,
    /// Only in a cluster: a snapshot has failed.
    Snapshot,
    /// Only in a cluster.
    Paused,
}
