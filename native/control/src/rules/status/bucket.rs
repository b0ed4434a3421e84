//! One bucket of an operation.

use std::collections::BTreeMap;
use std::ops::Range;

use dredge_core::{Error, ErrorCode};

use super::{end_of, left_over};
use crate::api::{BucketInfo, BucketStatus, ServerId};
use crate::records::{
    BucketResult, Operation, Outcome, Plan, Reservation, Slot, Target, ZkState, efficiency,
};

impl BucketInfo {
    /// The buckets at `indexes` of the plan. `folded` has those of them that are in result files.
    pub fn page(
        operation: &Operation,
        zk: &ZkState,
        plan: &Plan,
        folded: &BTreeMap<u32, BucketResult>,
        indexes: Range<u32>,
    ) -> Vec<Self> {
        let end = end_of(operation, zk);
        let in_slots: BTreeMap<u32, (ServerId, &Slot)> = zk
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
                 could not be written. The operation's own status still has their counts.",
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
            ..Self::default()
        }
    }

    pub(super) fn running(target: &Target, server: ServerId, reservation: &Reservation) -> Self {
        let progress = &reservation.progress;
        Self {
            bucket_status: BucketStatus::Running,
            server_id: Some(server),
            phase: Some(progress.phase),
            phase_time: Some(progress.phase_time),
            snapshot_id: reservation.saved.as_ref().map(|saved| saved.snapshot.id),
            waiting_reason: progress.waiting_reason.clone(),
            start_time: Some(reservation.start_time),
            bytes_done: Some(progress.bytes_done),
            bytes_total: Some(progress.bytes_total),
            ..Self::pending(target)
        }
    }

    fn ended(target: &Target, result: &BucketResult) -> Self {
        let (bucket_status, error) = match &result.outcome {
            Outcome::Succeeded => (BucketStatus::Succeeded, None),
            Outcome::Failed(error) => (BucketStatus::Failed, Some(error.clone())),
            Outcome::Cancelled => (BucketStatus::Cancelled, None),
        };
        let figures = result.figures;
        Self {
            bucket_status,
            server_id: result.server,
            start_time: result.start_time,
            end_time: Some(result.end_time),
            bytes_before: figures.map(|figures| figures.bytes_before),
            bytes_after: figures.map(|figures| figures.bytes_after),
            bytes_read: figures.map(|figures| figures.bytes_read),
            bytes_written: figures.map(|figures| figures.bytes_written),
            files_before: figures.map(|figures| figures.files_before),
            files_after: figures.map(|figures| figures.files_after),
            files_rewritten: figures.map(|figures| figures.files_rewritten),
            tombstones_before: figures.map(|figures| figures.tombstones_before),
            tombstones_after: figures.map(|figures| figures.tombstones_after),
            stale_files_before: figures.map(|figures| figures.stale_files_before),
            stale_files_after: figures.map(|figures| figures.stale_files_after),
            snapshot_id: result.snapshot.map(|snapshot| snapshot.id),
            log_offset: result.snapshot.map(|snapshot| snapshot.log_offset),
            efficiency: efficiency(result.work_ms, result.overhead_ms),
            error,
            covered_log_offset: result.covered_offset,
            no_snapshot_reason: result.no_snapshot_reason.clone(),
            erasure: result.erasure,
            ..Self::pending(target)
        }
    }
}
