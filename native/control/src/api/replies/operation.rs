//! What clients are told of an operation.

use std::fmt;

use dredge_core::time::Millis;
use dredge_core::{Error, Mode};
use serde::{Deserialize, Serialize};

use super::BucketInfo;
use crate::api::OperationId;

/// The state of an operation. SUCCEEDED, FAILED and CANCELLED are final.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum CompactionStatus {
    /// Accepted. No bucket has started.
    Pending,
    /// Under way.
    Running,
    /// Every running bucket has stopped at a step and saved its work. Until then the status stays
    /// RUNNING, with `pause_requested` set. The deadline runs on.
    Paused,
    /// Cancelled or out of time, and a bucket is still stopping.
    Cancelling,
    /// Every bucket succeeded.
    Succeeded,
    /// A bucket failed. A failed bucket does not stop the others.
    Failed,
    /// Stopped before every bucket had ended, or some work was abandoned.
    Cancelled,
}

impl fmt::Display for CompactionStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// An operation as one server saw it at one moment.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct CompactionInfo {
    /// The id that the other calls take.
    pub operation_id: OperationId,
    /// The mode.
    #[doc(alias = "mode")]
    pub compaction_type: Mode,
    /// The [status](#following-and-steering).
    #[doc(alias = "status")]
    pub compaction_status: CompactionStatus,
    /// The scope's database, or `*` if it reaches beyond one.
    pub database_name: String,
    /// The scope's table, or its list of tables.
    pub table_name: Option<String>,
    /// The scope's partitions.
    pub partition_name: Option<String>,
    /// When the operation was submitted.
    pub create_time: Millis,
    /// Its chosen buckets: pending, running, succeeded, failed and cancelled ones together.
    pub total: u32,
    /// The buckets that have not started.
    pub pending: u32,
    /// The buckets that a server has taken.
    pub running: u32,
    /// The buckets that have succeeded.
    pub succeeded: u32,
    /// The buckets that have failed.
    pub failed: u32,
    /// The buckets that were cancelled.
    pub cancelled: u32,
    /// When any bucket last moved forward.
    pub last_progress_time: Option<Millis>,
    /// When the server put this answer together.
    pub observed_time: Millis,
    /// When the state that this answer shows was last saved.
    pub persisted_time: Millis,
    /// The code and message of the first failure.
    pub first_error: Option<Error>,
    /// The running buckets. SQL shows each as `shop.orders bucket 3 on server 1: COMPACTING 40% for
    /// 12 s`.
    pub current_executions: Vec<BucketInfo>,
    /// Live SST bytes of the succeeded buckets, before their compaction.
    pub bytes_before: u64,
    /// Live SST bytes of the succeeded buckets, after their compaction.
    pub bytes_after: u64,
    /// What the compaction has read so far, with the saved work that it continues.
    pub bytes_read: u64,
    /// What the compaction has written so far, with the saved work that it continues.
    pub bytes_written: u64,
    /// When the operation ended. Absent until then.
    pub end_time: Option<Millis>,
    /// Why the operation was cancelled: REQUESTED, DEADLINE or PREEMPTED.
    pub end_reason: Option<Stop>,
    /// The options in effect, defaults included.
    pub options: String,
    /// The principal that submitted the operation.
    pub submitter: String,
    /// The share of the buckets' time, 0 to 1, spent on their own work and not on coordination.
    pub efficiency: Option<f64>,
    /// The input that this operation has dealt with, each byte counted once.
    pub bytes_done: u64,
    /// An estimate of the rest. Pending buckets count as average ones.
    pub bytes_remaining: u64,
    /// Bytes read and written, on average since the start, the last resume or the last change of
    /// rate. Absent while paused or stopping.
    pub bytes_per_second: Option<u64>,
    /// The end at that pace. Absent until there is a pace, and while paused or stopping.
    pub estimated_end_time: Option<Millis>,
    /// While the operation is active, the earlier of `timeout` and `stop-at`.
    pub deadline: Option<Millis>,
    /// True from a pause until the resume, also before the status has become PAUSED.
    pub pause_requested: bool,
    /// The layout that a MIGRATE aims at.
    pub target_layout: Option<String>,
    /// How many files of the ended buckets differed from the servers' layout.
    pub stale_files: u64,
    /// True if a schedule started the operation. It then makes way for a person's.
    pub automatic: bool,
    /// How many of the succeeded buckets have a `no_snapshot_reason`.
    #[serde(default)]
    pub without_snapshot: u32,
    /// True if the operation [erases](erasure.md). Its report has the verdict.
    pub erasure: bool,
    /// How many buckets the [selectors](selectors.md) have left out.
    #[serde(default)]
    pub left_out: u64,
    /// Why, as in `12 below min-gain, 4 in excluded tables`.
    pub left_out_reasons: Option<String>,
    /// The schedule that started the operation.
    pub schedule_name: Option<String>,
    #[serde(skip)]
    pub(crate) mark: Mark,
}

/// Why an operation ends before all its buckets have.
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
