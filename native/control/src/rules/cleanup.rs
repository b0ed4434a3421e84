//! Which old operations, request ids and remote folders to remove.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use dredge_core::time::Millis;

use crate::api::OperationId;
use crate::records::IdempotencyRecord;

/// A plan is written before its operation is claimed, so a young folder without a record may be
/// about to get one.
const ORPHAN_AGE_MS: u64 = 60 * 60 * 1000;
/// Identical requests share an operation, so there can be more request ids than operations.
const MAX_IDEMPOTENCY_RECORDS: usize = 10_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Retention {
    pub time_ms: u64,
    /// Longer, because the verdict becomes ERASED only when the changelog has expired.
    pub erasure_time_ms: u64,
    /// Of erasures, and as many others.
    pub operations: usize,
}

/// An operation's record, as far as its expiry depends on it.
pub struct Kept {
    pub id: OperationId,
    pub write_time: Millis,
    pub is_erasure: bool,
}

impl Retention {
    pub fn expired(
        &self,
        mut operations: Vec<Kept>,
        active: Option<&OperationId>,
        now: Millis,
    ) -> Vec<OperationId> {
        operations.sort_by_key(|kept| Reverse((Some(&kept.id) == active, kept.write_time)));
        let (erasures, others) = operations.into_iter().partition(|kept| kept.is_erasure);
        let expired_of = |operations: Vec<Kept>, time_ms: u64| {
            operations.into_iter().enumerate().filter(move |(rank, kept)| {
                *rank >= self.operations || now.saturating_sub(kept.write_time) > time_ms
            })
        };
        (expired_of(erasures, self.erasure_time_ms).chain(expired_of(others, self.time_ms)))
            .map(|(_, kept)| kept.id)
            .filter(|id| Some(id) != active)
            .collect()
    }
}

/// A damaged record is `None`. `kept` must have been listed after the `records`.
pub fn expired_idempotency_records<K>(
    mut records: Vec<(K, Option<IdempotencyRecord>)>,
    kept: &BTreeSet<OperationId>,
) -> Vec<K> {
    records.sort_by_key(|(_, record)| Reverse(record.as_ref().map(|record| record.time)));
    let is_of_use = |record: &IdempotencyRecord| kept.contains(&record.operation);
    let ranked = records.into_iter().enumerate();
    ranked
        .filter(|(rank, (_, record))| {
            *rank >= MAX_IDEMPOTENCY_RECORDS || !record.as_ref().is_some_and(is_of_use)
        })
        .map(|(_, (key, _))| key)
        .collect()
}

/// Whether the remote folder of an id that has no record can go.
pub fn is_abandoned(id: &OperationId, now: Millis) -> bool {
    id.time().is_some_and(|time| now.saturating_sub(time) > ORPHAN_AGE_MS)
}
