//! What clients are told of an operation.

use std::fmt;

use dredge_core::time::Millis;
use dredge_core::{Error, Mode};
use serde::{Deserialize, Serialize};

use super::BucketInfo;
use crate::api::OperationId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum CompactionStatus {
    Pending,
    Running,
    Paused,
    Cancelling,
    Succeeded,
    Failed,
    Cancelled,
}

impl fmt::Display for CompactionStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct CompactionInfo {
    pub operation_id: OperationId,
    pub compaction_type: Mode,
    pub compaction_status: CompactionStatus,
    pub database_name: String,
    pub table_name: Option<String>,
    pub partition_name: Option<String>,
    pub create_time: Millis,
    pub total: u32,
    pub pending: u32,
    pub running: u32,
    pub succeeded: u32,
    pub failed: u32,
    pub cancelled: u32,
    pub last_progress_time: Option<Millis>,
    pub observed_time: Millis,
    pub persisted_time: Millis,
    pub first_error: Option<Error>,
    pub current_executions: Vec<BucketInfo>,
    pub bytes_before: u64,
    pub bytes_after: u64,
    pub bytes_read: u64,
    pub bytes_written: u64,
    pub end_time: Option<Millis>,
    pub end_reason: Option<Stop>,
    pub options: String,
    pub submitter: String,
    pub efficiency: Option<f64>,
    pub bytes_done: u64,
    pub bytes_remaining: u64,
    pub bytes_per_second: Option<u64>,
    pub estimated_end_time: Option<Millis>,
    pub deadline: Option<Millis>,
    pub pause_requested: bool,
    pub target_layout: Option<String>,
    pub stale_files: u64,
    pub automatic: bool,
    pub without_snapshot: u32,
    #[serde(skip)]
    pub(crate) mark: Mark,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Stop {
    Requested,
    Deadline,
    /// An automatic operation makes way for an operator's.
    Preempted,
    /// Dredge's own records cannot be read, so the operation cannot go on.
    Failed(Error),
}

/// Where an operation stood at some time. Its pace is measured from there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mark {
    pub(crate) time: Millis,
    pub(crate) work_done: u64,
    pub(crate) bytes_moved: u64,
}
