//! Works out the status of an operation and of its buckets from the records.

mod bucket;
mod words;

use std::collections::BTreeSet;

use dredge_core::envelope::damaged;
use dredge_core::time::Millis;

use super::forecast::Forecast;
use crate::api::{BucketInfo, CompactionInfo, CompactionStatus, Mark, Options, Stop};
use crate::records::{End, Operation, Outcome, Slot, ZkState};

impl CompactionInfo {
    /// `zk` must have been read after `operation`, or a result could be counted twice.
    pub fn new(operation: &Operation, zk: &ZkState, now: Millis) -> Self {
        let end = end_of(operation, zk);
        let mut tally = operation.tally.clone();
        let mut executions = Vec::new();
        let mut last_progress_time = None;
        let mut bytes_left = Vec::new();
        let mut is_at_rest = true;
        for (id, slot, _) in zk.slots_of(&operation.id).filter(|_| end.is_none()) {
            match slot {
                Slot::Finished(_, result) => tally.add(result),
                Slot::Reserved(assignment, reservation) => {
                    tally.bytes_read += reservation.progress.bytes_read;
                    tally.bytes_written += reservation.progress.bytes_written;
                    tally.effort.add(assignment.effort_in(&reservation.progress));
                    bytes_left.push(reservation.progress.bytes_left());
                    is_at_rest &= reservation.progress.is_paused();
                    last_progress_time = last_progress_time.max(Some(reservation.progress_time));
                    executions.push(BucketInfo::running(
                        &assignment.target,
                        id.server,
                        reservation,
                    ));
                }
                _ => {}
            }
        }
        let last_progress_time = last_progress_time.max(tally.last_result_time);
        let running = u32::try_from(executions.len()).unwrap_or(u32::MAX);
        let mut pending = operation.total.saturating_sub(tally.ended() + running);
        match end.as_ref().map(left_over) {
            Some(Outcome::Failed(error)) if pending > 0 => {
                tally.failed += std::mem::take(&mut pending);
                tally.first_error.get_or_insert(error);
            }
            Some(_) => tally.cancelled += std::mem::take(&mut pending),
            None => {}
        }

        let active = zk.active().map(|(active, _)| active).filter(|_| end.is_none());
        let stop = active.and_then(|active| active.stop_at(now));
        let pause_requested = stop.is_none() && active.is_some_and(|active| active.is_paused);
        let state = match &end {
            Some(End { stop: Some(Stop::Failed(_)), .. }) if tally.failed > 0 => {
                CompactionStatus::Failed
            }
            Some(_) if tally.cancelled + tally.abandoned > 0 => CompactionStatus::Cancelled,
            Some(_) if tally.failed > 0 => CompactionStatus::Failed,
            Some(_) => CompactionStatus::Succeeded,
            None if stop.is_some_and(|stop| !matches!(stop, Stop::Failed(_))) => {
                CompactionStatus::Cancelling
            }
            None if pause_requested && is_at_rest => CompactionStatus::Paused,
            None if pending == operation.total => CompactionStatus::Pending,
            None => CompactionStatus::Running,
        };
        let forecast = Forecast::new(&tally, &bytes_left, pending, now);
        let paced_since = (active.filter(|active| active.allows_steps(now)))
            .map(|active| active.mark.unwrap_or(Mark::start(active.create_time)));
        let options = &operation.request.options;
        let rate = active.map_or(operation.last_rate, |active| active.rate);
        let servers: BTreeSet<_> = zk.slots.keys().map(|slot| slot.server).collect();
        let servers_at_work = (servers.len() as u64).min((tally.ended() + running).into());
        let total_rate = rate.map(|rate| rate.saturating_mul(servers_at_work.max(1)));
        let (database_name, table_name) = operation.request.scope.names();
        Self {
            operation_id: operation.id.clone(),
            compaction_type: operation.request.mode,
            compaction_status: state,
            database_name,
            table_name,
            partition_name: operation.request.scope.partition().map(str::to_owned),
            create_time: operation.create_time,
            total: operation.total,
            pending,
            running,
            succeeded: tally.succeeded,
            failed: tally.failed,
            cancelled: tally.cancelled,
            last_progress_time,
            observed_time: now,
            persisted_time: operation.persisted_time.max(last_progress_time.unwrap_or(0)),
            efficiency: tally.efficiency(),
            first_error: tally.first_error,
            current_executions: executions,
            bytes_before: tally.bytes_before,
            bytes_after: tally.bytes_after,
            bytes_read: tally.bytes_read,
            bytes_written: tally.bytes_written,
            end_time: end.as_ref().map(|end| end.time),
            end_reason: end
                .and_then(|end| end.stop)
                .filter(|_| state == CompactionStatus::Cancelled),
            options: Options { rate, ..options.clone() }.to_string(),
            submitter: operation.submitter.clone(),
            bytes_done: tally.effort.bytes_done,
            bytes_remaining: forecast.bytes_left,
            bytes_per_second: paced_since.map(|mark| forecast.bytes_per_second(mark)),
            estimated_end_time: paced_since.and_then(|mark| forecast.end_time(mark, total_rate)),
            deadline: active.map(|active| active.deadline()),
            pause_requested,
            target_layout: operation.layout.clone(),
            stale_files: tally.stale_files,
            automatic: operation.is_automatic,
            without_snapshot: tally.without_snapshot,
            erasure: options.erases,
            left_out: operation.left_out.total(),
            left_out_reasons: operation.left_out.reasons(),
            schedule_name: operation.schedule.clone(),
            mark: forecast.now,
        }
    }
}

/// An operation that has not ended and is not active was displaced by a damaged record.
fn end_of(operation: &Operation, zk: &ZkState) -> Option<End> {
    let is_active = zk.active().is_some_and(|(active, _)| active.id == operation.id);
    if operation.end.is_some() || is_active {
        return operation.end.clone();
    }
    let error = match zk.active_node.as_ref().map(|stored| &stored.value) {
        Some(Err(error)) => error.clone(),
        _ => damaged("ZooKeeper record 'active'", "it lost this operation"),
    };
    Some(End { time: operation.persisted_time, stop: Some(Stop::Failed(error)) })
}

/// What an end means for the buckets that were never dispatched.
fn left_over(end: &End) -> Outcome {
    match &end.stop {
        Some(Stop::Failed(error)) => Outcome::Failed(error.clone()),
        _ => Outcome::Cancelled,
    }
}
