//! The status page.

use dredge_core::time::Millis;
use serde::Serialize;

/// One line of the status page.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct OverviewRow {
    /// SERVER, OPERATION, SCHEDULE or FAILURE.
    pub kind: &'static str,
    /// The server, the operation's id, or the schedule's name.
    pub name: String,
    /// As `server_status`, `compaction_status` or `schedule_status` has it.
    pub status: String,
    /// Why a server is not ready, how far an operation is, why a schedule is idle, or what failed.
    pub detail: Option<String>,
    /// What became of a schedule's latest operation.
    pub last_result: Option<String>,
    /// When that was, or when a failed operation ended.
    pub last_result_time: Option<Millis>,
    /// By a schedule's ended operations, or by an operation's succeeded buckets.
    pub bytes_freed: Option<u64>,
    /// When a schedule starts work again, at the earliest.
    pub next_start_time: Option<Millis>,
    /// When the active operation ends at its present pace.
    pub estimated_end_time: Option<Millis>,
}
