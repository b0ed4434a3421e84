//! Figures for Fluss's metric registry. Every name and label is a constant, so their number is
//! fixed.

use dredge_core::picker::WaitKind;
use dredge_core::time::Millis;
use serde::Serialize;

use crate::api::{CompactionInfo, CompactionStatus, Phase, ScheduleStatus};
use crate::records::{Schedule, Stored, ZkState};

pub(super) const PHASES: [(Phase, &str); 7] = [
    (Phase::Waiting, "waiting"),
    (Phase::Inspecting, "inspecting"),
    (Phase::Compacting, "compacting"),
    (Phase::Snapshotting, "snapshotting"),
    (Phase::Committing, "committing"),
    (Phase::Publishing, "publishing"),
    (Phase::CleaningUp, "cleaning_up"),
];

pub(super) const WAITS: [(WaitKind, &str); 7] = [
    (WaitKind::Rate, "rate"),
    (WaitKind::Disk, "disk"),
    (WaitKind::Writers, "writers"),
    (WaitKind::Conflict, "conflict"),
    (WaitKind::Host, "server"),
    (WaitKind::Snapshot, "snapshot"),
    (WaitKind::Paused, "paused"),
];

const STATES: [(CompactionStatus, &str); 7] = [
    (CompactionStatus::Pending, "pending"),
    (CompactionStatus::Running, "running"),
    (CompactionStatus::Paused, "paused"),
    (CompactionStatus::Cancelling, "cancelling"),
    (CompactionStatus::Succeeded, "succeeded"),
    (CompactionStatus::Failed, "failed"),
    (CompactionStatus::Cancelled, "cancelled"),
];

const SCHEDULE_STATES: [(ScheduleStatus, &str); 4] = [
    (ScheduleStatus::Waiting, "waiting"),
    (ScheduleStatus::Running, "running"),
    (ScheduleStatus::Done, "done"),
    (ScheduleStatus::Failed, "failed"),
];

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Metric {
    pub name: &'static str,
    /// Its key and value.
    pub label: Option<[&'static str; 2]>,
    pub value: f64,
}

impl Metric {
    pub(super) fn new(name: &'static str, value: f64) -> Self {
        Self { name, label: None, value }
    }

    pub(super) fn by(self, key: &'static str, value: &'static str) -> Self {
        Self { label: Some([key, value]), ..self }
    }
}

/// Always the same metrics, in the same order. `failed_buckets` counts those of all operations.
pub fn of_coordinator(zk: &ZkState, failed_buckets: u64, now: Millis) -> Vec<Metric> {
    [of_operation(zk, failed_buckets, now), of_schedules(zk, now)].concat()
}

fn of_schedules(zk: &ZkState, now: Millis) -> Vec<Metric> {
    let sum = |name, read: &dyn Fn(&Schedule) -> f64| {
        Metric::new(name, zk.readable_schedules().fold(0.0, |sum, (_, it, _)| sum + read(it)))
    };
    let is_failing =
        |it: &&Stored<Schedule>| it.value.as_ref().map_or(true, |it| it.is_failing(now));
    let mut metrics = vec![
        Metric::new("failingSchedules", zk.schedules.values().filter(is_failing).count() as f64),
        sum("scheduleBytesFreed", &|it| it.state.bytes_freed as f64),
        sum("scheduleRemainingBuckets", &|it| it.state.remaining.into()),
        sum("scheduleSetAsideBuckets", &|it| it.state.set_aside.into()),
    ];
    metrics.extend(SCHEDULE_STATES.map(|(state, label)| {
        sum("schedules", &|it| (it.status() == state).into()).by("state", label)
    }));
    metrics
}

/// Of the active operation, or else of the last one that this state has seen.
fn of_operation(zk: &ZkState, failed_buckets: u64, now: Millis) -> Vec<Metric> {
    let status = zk.operation().map(|operation| CompactionInfo::new(operation, zk, now));
    let metric = |name, read: &dyn Fn(&CompactionInfo) -> f64| {
        Metric::new(name, status.as_ref().map_or(0.0, read))
    };
    let buckets = |result, count: fn(&CompactionInfo) -> u32| {
        metric("buckets", &|s| count(s).into()).by("result", result)
    };
    let mut metrics = vec![
        metric("bytesRead", &|status| status.bytes_read as f64),
        metric("bytesWritten", &|status| status.bytes_written as f64),
        metric("bytesRemaining", &|status| status.bytes_remaining as f64),
        metric("efficiency", &|status| status.efficiency.unwrap_or(0.0)),
        Metric::new("failedBuckets", failed_buckets as f64),
        buckets("pending", |status| status.pending),
        buckets("running", |status| status.running),
        buckets("succeeded", |status| status.succeeded),
        buckets("failed", |status| status.failed),
        buckets("cancelled", |status| status.cancelled),
    ];
    metrics.extend(STATES.map(|(state, label)| {
        metric("operation", &|status| (status.compaction_status == state).into()).by("state", label)
    }));
    metrics
}
