//! What clients are told of one bucket of an operation.

use std::fmt;

use dredge_core::Error;
use dredge_core::time::Millis;
use serde::{Deserialize, Serialize};

use crate::api::ServerId;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct BucketInfo {
    pub database_name: String,
    pub table_name: String,
    pub partition_name: Option<String>,
    pub table_id: i64,
    pub partition_id: Option<i64>,
    pub bucket: u32,
    pub bucket_status: BucketStatus,
    pub server_id: Option<ServerId>,
    pub phase: Option<Phase>,
    pub waiting_reason: Option<String>,
    pub start_time: Option<Millis>,
    pub end_time: Option<Millis>,
    pub bytes_done: Option<u64>,
    pub bytes_total: Option<u64>,
    #[serde(flatten)]
    pub figures: Option<Figures>,
    pub snapshot_id: Option<i64>,
    pub log_offset: Option<i64>,
    pub efficiency: Option<f64>,
    pub error: Option<Error>,
    pub phase_time: Option<Millis>,
    pub covered_log_offset: Option<i64>,
    pub no_snapshot_reason: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum BucketStatus {
    Pending,
    Running,
    Succeeded,
    Failed,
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

/// What the steps did to one bucket, in earlier operations too. Sizes count live SST files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Figures {
    pub bytes_before: u64,
    pub bytes_after: u64,
    pub bytes_read: u64,
    pub bytes_written: u64,
    pub files_before: u64,
    pub files_after: u64,
    pub files_rewritten: u64,
    pub tombstones_before: u64,
    pub tombstones_after: u64,
    #[serde(default)]
    pub stale_files_before: u64,
    #[serde(default)]
    pub stale_files_after: u64,
}
