//! What clients are told. Field names are the public column names.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::Serialize;

use super::format::damaged;
use super::{
    BucketResult, End, Figures, Millis, Operation, OperationId, Outcome, Phase, Plan, Reservation,
    ServerId, Slot, Stop, Target, View,
};
use crate::{Error, ErrorCode, Mode};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum State {
    Pending,
    Running,
    Cancelling,
    Succeeded,
    Failed,
    Cancelled,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct OperationStatus {
    pub operation_id: OperationId,
    pub compaction_type: Mode,
    pub compaction_status: State,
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
    pub current_executions: Vec<BucketStatus>,
    pub bytes_before: u64,
    pub bytes_after: u64,
    pub bytes_read: u64,
    pub bytes_written: u64,
    pub end_time: Option<Millis>,
    pub end_reason: Option<Stop>,
    pub options: String,
    pub submitter: String,
    pub efficiency: Option<f64>,
}

impl OperationStatus {
    /// `view` must have been read after `operation`, or a result could be counted twice.
    pub fn new(operation: &Operation, view: &View, now: Millis) -> Self {
        let end = end_of(operation, view);
        let mut tally = operation.tally.clone();
        let mut executions = Vec::new();
        let mut last_progress_time = None;
        for (id, slot, _) in view.slots_of(&operation.id).filter(|_| end.is_none()) {
            match slot {
                Slot::Finished(_, result) => tally.add(result),
                Slot::Reserved(assignment, reservation) => {
                    tally.bytes_read += reservation.progress.bytes_read;
                    tally.bytes_written += reservation.progress.bytes_written;
                    last_progress_time = last_progress_time.max(Some(reservation.progress_time));
                    executions.push(BucketStatus::running(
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

        let is_stopping = view.control().is_some_and(|(control, _)| {
            matches!(control.stop_at(now), Some(Stop::Requested | Stop::Deadline))
        });
        let state = match &end {
            Some(End { stop: Some(Stop::Failed(_)), .. }) if tally.failed > 0 => State::Failed,
            Some(_) if tally.cancelled > 0 => State::Cancelled,
            Some(_) if tally.failed > 0 => State::Failed,
            Some(_) => State::Succeeded,
            None if is_stopping => State::Cancelling,
            None if pending == operation.total => State::Pending,
            None => State::Running,
        };
        let (database, table, partition) = operation.request.scope.names();
        Self {
            operation_id: operation.id.clone(),
            compaction_type: operation.request.mode,
            compaction_status: state,
            database_name: database.to_owned(),
            table_name: table.map(str::to_owned),
            partition_name: partition.map(str::to_owned),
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
            first_error: tally.first_error,
            current_executions: executions,
            bytes_before: tally.bytes_before,
            bytes_after: tally.bytes_after,
            bytes_read: tally.bytes_read,
            bytes_written: tally.bytes_written,
            end_time: end.as_ref().map(|end| end.time),
            end_reason: end.and_then(|end| end.stop).filter(|_| state == State::Cancelled),
            options: operation.request.options.to_string(),
            submitter: operation.submitter.clone(),
            efficiency: efficiency(tally.work_ms, tally.overhead_ms),
        }
    }
}

/// An operation that has not ended and is not active lost its place to a damaged record.
fn end_of(operation: &Operation, view: &View) -> Option<End> {
    let is_active = view.control().is_some_and(|(control, _)| control.id == operation.id);
    if operation.end.is_some() || is_active {
        return operation.end.clone();
    }
    let error = match view.active.as_ref().map(|stored| &stored.value) {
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

fn efficiency(work_ms: u64, overhead_ms: u64) -> Option<f64> {
    (work_ms > 0).then(|| work_ms as f64 / (work_ms + overhead_ms) as f64)
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct BucketStatus {
    pub database_name: String,
    pub table_name: String,
    pub partition_name: Option<String>,
    pub table_id: i64,
    pub partition_id: Option<i64>,
    pub bucket: u32,
    pub bucket_status: State,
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
}

impl BucketStatus {
    /// The buckets at `indexes` of the plan. `folded` has those of them that are in result files.
    pub fn page(
        operation: &Operation,
        view: &View,
        plan: &Plan,
        folded: &BTreeMap<u32, BucketResult>,
        indexes: Range<u32>,
    ) -> Vec<Self> {
        let end = end_of(operation, view);
        let in_slots: BTreeMap<u32, (ServerId, &Slot)> = view
            .slots_of(&operation.id)
            .filter(|_| end.is_none())
            .filter_map(|(id, slot, _)| Some((slot.assignment()?.target.index, (id.server, slot))))
            .collect();
        let status = |target: Target| match (folded.get(&target.index), in_slots.get(&target.index))
        {
            (Some(result), _) | (_, Some((_, Slot::Finished(_, result)))) => {
                Self::ended(&target, result)
            }
            (_, Some((server, Slot::Reserved(_, reservation)))) => {
                Self::running(&target, *server, reservation)
            }
            _ => match &end {
                Some(end) => Self::ended(&target, &BucketResult::bare(0, left_over(end), end.time)),
                None => Self::pending(&target),
            },
        };
        indexes.filter_map(|index| plan.target(index)).map(status).collect()
    }

    /// For an operation whose result files hold fewer results than it counts.
    pub fn lost_results(operation: &Operation) -> Error {
        Error::new(
            ErrorCode::DamagedRecord,
            format!(
                "Some bucket results of operation {} were never saved, because remote storage \
                 could not be written. get_compaction still has their counts.",
                operation.id
            ),
        )
    }

    fn pending(target: &Target) -> Self {
        Self {
            database_name: target.group.database.clone(),
            table_name: target.group.table.clone(),
            partition_name: target.group.partition.clone(),
            table_id: target.group.table_id,
            partition_id: target.group.partition_id,
            bucket: target.bucket,
            bucket_status: State::Pending,
            server_id: None,
            phase: None,
            waiting_reason: None,
            start_time: None,
            end_time: None,
            bytes_done: None,
            bytes_total: None,
            figures: None,
            snapshot_id: None,
            log_offset: None,
            efficiency: None,
            error: None,
        }
    }

    fn running(target: &Target, server: ServerId, reservation: &Reservation) -> Self {
        let progress = &reservation.progress;
        Self {
            bucket_status: State::Running,
            server_id: Some(server),
            phase: Some(progress.phase),
            waiting_reason: progress.waiting_reason.clone(),
            start_time: Some(reservation.start_time),
            bytes_done: Some(progress.bytes_done),
            bytes_total: Some(progress.bytes_total),
            ..Self::pending(target)
        }
    }

    fn ended(target: &Target, result: &BucketResult) -> Self {
        let (bucket_status, error) = match &result.outcome {
            Outcome::Succeeded => (State::Succeeded, None),
            Outcome::Failed(error) => (State::Failed, Some(error.clone())),
            Outcome::Cancelled => (State::Cancelled, None),
        };
        Self {
            bucket_status,
            server_id: result.server,
            start_time: result.start_time,
            end_time: Some(result.end_time),
            figures: result.figures,
            snapshot_id: result.snapshot.map(|snapshot| snapshot.id),
            log_offset: result.snapshot.map(|snapshot| snapshot.log_offset),
            efficiency: efficiency(result.work_ms, result.overhead_ms),
            error,
            ..Self::pending(target)
        }
    }
}
