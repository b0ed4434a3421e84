//! What clients are told of one bucket of an operation.

use std::fmt;

use dredge_core::Error;
use dredge_core::time::Millis;
use serde::{Deserialize, Serialize};

use crate::api::{BucketNumber, ServerId};

/// One bucket of an operation. A value is absent until the bucket has got far enough to have it.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct BucketInfo {
    /// The bucket's database.
    pub database_name: String,
    /// The bucket's table.
    pub table_name: String,
    /// The bucket's partition.
    pub partition_name: Option<String>,
    /// Fluss's id of the table.
    pub table_id: i64,
    /// Fluss's id of the partition.
    pub partition_id: Option<i64>,
    /// The bucket's number.
    pub bucket: BucketNumber,
    /// PENDING, RUNNING, SUCCEEDED, FAILED or CANCELLED.
    #[doc(alias = "status")]
    pub bucket_status: BucketStatus,
    /// The TabletServer that took the bucket.
    pub server_id: Option<ServerId>,
    /// While running: WAITING, INSPECTING, COMPACTING, SNAPSHOTTING, COMMITTING, PUBLISHING or
    /// CLEANING_UP.
    pub phase: Option<Phase>,
    /// Why the phase is WAITING: the rate, a short disk, writers under pressure, ZooKeeper, a
    /// snapshot that failed, or a pause.
    pub waiting_reason: Option<String>,
    /// When the work on the bucket started.
    pub start_time: Option<Millis>,
    /// When the work on the bucket ended.
    pub end_time: Option<Millis>,
    /// While running: the input that is done.
    pub bytes_done: Option<u64>,
    /// While running: all input.
    pub bytes_total: Option<u64>,
    /// Live SST bytes before the compaction.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bytes_before: Option<u64>,
    /// Live SST bytes after the compaction.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bytes_after: Option<u64>,
    /// What the compaction read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bytes_read: Option<u64>,
    /// What the compaction wrote.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bytes_written: Option<u64>,
    /// Live SST files before the compaction.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub files_before: Option<u64>,
    /// Live SST files after the compaction.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub files_after: Option<u64>,
    /// The SST files that the compaction replaced.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub files_rewritten: Option<u64>,
    /// Deletion markers before the compaction.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tombstones_before: Option<u64>,
    /// Deletion markers after the compaction.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tombstones_after: Option<u64>,
    /// The committed Fluss snapshot that holds the result.
    pub snapshot_id: Option<i64>,
    /// The changelog offset up to which that snapshot holds the rows.
    pub log_offset: Option<i64>,
    /// The share of the time, 0 to 1, spent on the bucket's own work and not on coordination.
    pub efficiency: Option<f64>,
    /// The code and message, if the bucket failed.
    pub error: Option<Error>,
    /// When the phase began.
    pub phase_time: Option<Millis>,
    /// For a RECLAIM, the changelog's offset before the first step. No row that was deleted or
    /// overwritten below it is left in the files.
    pub covered_log_offset: Option<i64>,
    /// Files in another layout than the server's, before the compaction.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stale_files_before: Option<u64>,
    /// Files in another layout than the server's, after the compaction.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stale_files_after: Option<u64>,
    /// Why the work is in no snapshot, [where none was to be
    /// taken](promises.md#where-no-snapshot-is-taken).
    pub no_snapshot_reason: Option<String>,
    #[serde(skip)]
    pub erasure: Option<Erasure>,
}

/// Where a bucket's leader had rid its own state of the deleted rows. Every copy of the bucket is
/// judged against this.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Erasure {
    /// The end of the changelog when the work began. Zero for a bucket that was never written.
    pub log_offset: i64,
    pub leader_epoch: i32,
    /// RocksDB's files from this number on came later.
    pub next_file: u64,
    /// The latest among the files' oldest-ancestor times. Compactions hand such a time down, and
    /// snapshots keep it. In a database that is rebuilt from the changelog, all are later.
    #[serde(default)]
    pub ancestor_time: u64,
    /// The first snapshot without the rows and their keys.
    pub snapshot_id: i64,
}

/// The state of one bucket within an operation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum BucketStatus {
    /// No server has taken the bucket yet.
    #[default]
    Pending,
    /// A server has taken the bucket.
    Running,
    /// The bucket is compacted. A committed snapshot holds the result, unless none was to be taken.
    Succeeded,
    /// The bucket's error says why.
    Failed,
    /// The operation stopped before the bucket had ended.
    Cancelled,
}

impl fmt::Display for BucketStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Phase {
    Waiting,
    #[default]
    Inspecting,
    Compacting,
    Snapshotting,
    Committing,
    Publishing,
    CleaningUp,
}
