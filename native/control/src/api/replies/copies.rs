//! What a TabletServer finds of one bucket on its disks.

use dredge_core::time::Millis;
use serde::{Deserialize, Serialize};

use crate::api::ServerId;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LocalCopies {
    pub unused_folders: Vec<UnusedFolder>,
    /// This and the rest are looked at only for a bucket that was erased.
    pub open_folder: Option<OpenFolder>,
    pub old_segments: Option<OldSegments>,
    /// `None` if the server is no replica.
    pub retention: Option<LogRetention>,
}

/// A former leader's folder, or a left-over checkpoint. Field names are public.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct UnusedFolder {
    pub server_id: ServerId,
    /// Within the server's data folder.
    pub path: String,
    pub bytes: u64,
}

/// The folder of a server that takes itself for the leader.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct OpenFolder {
    pub leader_epoch: i32,
    /// Of the snapshot that it was restored from, or of a later one of its own.
    pub snapshot_offset: i64,
    pub next_file: u64,
    /// The earliest among the files' oldest-ancestor times, or the highest number if none has one.
    /// `None` if the database has had no file.
    pub ancestor_time: Option<u64>,
    /// The lowest number among the files that RocksDB has replaced and not yet deleted.
    pub oldest_dead_file: Option<u64>,
}

/// The changelog's segments that begin below an offset.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct OldSegments {
    pub count: u64,
    pub bytes: u64,
    pub last_write: Millis,
    /// How many segments follow them, the active one included.
    pub newer: u64,
}

/// When Fluss drops a table's segments. A time of zero or less means never.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LogRetention {
    pub ttl_ms: i64,
    /// Before Fluss 1.0, local segments do not expire.
    pub local_ttl_ms: Option<i64>,
    /// How many a replica keeps, though remote storage has them.
    pub local_segments: u64,
    pub is_tiered: bool,
    pub has_lake: bool,
}
