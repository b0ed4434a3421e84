//! What clients are told of a schedule.

use std::fmt;

use dredge_core::Mode;
use dredge_core::time::Millis;
use serde::Serialize;

use crate::api::OperationId;

/// The state of a schedule. Only one without `every` ends as DONE or FAILED.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum ScheduleStatus {
    /// It has no operation now. `waiting_reason` says why.
    Waiting,
    /// One of its operations is active.
    Running,
    /// Every bucket that it chose has succeeded, or was dropped.
    Done,
    /// It has set some buckets aside, and has done all others.
    Failed,
}

impl fmt::Display for ScheduleStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// A schedule as one server saw it at one moment.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ScheduleInfo {
    /// The name that it was given. The built-in one is `dredge.auto`.
    pub name: String,
    /// WAITING, RUNNING, DONE or FAILED.
    #[doc(alias = "status")]
    pub schedule_status: ScheduleStatus,
    /// The mode of its operations.
    #[doc(alias = "mode")]
    pub compaction_type: Mode,
    /// The scope's database, or `*` if it reaches beyond one.
    pub database_name: String,
    /// The scope's table, or its list of tables.
    pub table_name: Option<String>,
    /// The scope's partitions.
    pub partition_name: Option<String>,
    /// The options in effect, defaults included.
    pub options: String,
    /// The principal that added it, and whose rights it runs with.
    pub creator: String,
    /// When it was added.
    pub create_time: Millis,
    /// Why it has no operation now.
    pub waiting_reason: Option<String>,
    /// The earliest time at which it starts work again. Absent while it runs, and after its end.
    pub next_start_time: Option<Millis>,
    /// How many rounds it has started.
    pub rounds: u64,
    /// Its running operation, or else its latest.
    pub operation_id: Option<OperationId>,
    /// What became of its latest operation, or of its latest try to start one.
    pub last_result: Option<String>,
    /// When that was.
    pub last_result_time: Option<Millis>,
    /// When it last made progress or found nothing to do, with no failure.
    pub last_success_time: Option<Millis>,
    /// What all its ended operations have freed on the leaders' disks.
    pub bytes_freed: u64,
    /// The chosen buckets that are not finished yet, without those that are set aside.
    pub remaining_buckets: u32,
    /// How many buckets it has set aside because they keep failing.
    pub set_aside_buckets: u32,
    /// The first 10 of those, each with its error's code.
    pub set_aside: Vec<String>,
    /// True if it [has stopped succeeding](schedules.md#when-it-fails).
    pub failing: bool,
}
