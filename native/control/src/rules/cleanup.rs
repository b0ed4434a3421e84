//! Which old operations, receipts and remote folders to remove.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use dredge_core::time::Millis;

use crate::api::OperationId;
use crate::records::IdempotencyRecord;

/// A plan is written before its operation is claimed, so a young folder without a record may be
/// about to get one.
const ORPHAN_AGE_MS: u64 = 60 * 60 * 1000;
/// Identical requests share an operation, so there can be more receipts than operations.
const MAX_IDEMPOTENCY_RECORDS: usize = 10_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Retention {
    pub time_ms: u64,
    pub operations: usize,
}

impl Retention {
    /// `operations` has the time at which each record was last written.
    pub fn expired(
        &self,
        mut operations: Vec<(OperationId, Millis)>,
        active: Option<&OperationId>,
        now: Millis,
    ) -> Vec<OperationId> {
        operations.sort_by_key(|(id, time)| Reverse((Some(id) == active, *time)));
        let ranked = operations.into_iter().enumerate();
        ranked
            .filter(|(rank, (_, time))| {
                *rank >= self.operations || now.saturating_sub(*time) > self.time_ms
            })
            .map(|(_, (id, _))| id)
            .filter(|id| Some(id) != active)
            .collect()
    }
}

/// A damaged receipt is `None`. `kept` must have been listed after `idempotencies`.
pub fn expired_idempotency_records<K>(
    mut idempotencies: Vec<(K, Option<IdempotencyRecord>)>,
    kept: &BTreeSet<OperationId>,
) -> Vec<K> {
    idempotencies.sort_by_key(|(_, idempotency)| {
        Reverse(idempotency.as_ref().map(|idempotency| idempotency.time))
    });
    let is_of_use = |idempotency: &IdempotencyRecord| kept.contains(&idempotency.operation);
    let ranked = idempotencies.into_iter().enumerate();
    ranked
        .filter(|(rank, (_, idempotency))| {
            *rank >= MAX_IDEMPOTENCY_RECORDS || !idempotency.as_ref().is_some_and(is_of_use)
        })
        .map(|(_, (key, _))| key)
        .collect()
}

/// Whether the remote folder of an id that has no record can go.
pub fn is_abandoned(id: &OperationId, now: Millis) -> bool {
    id.time().is_some_and(|time| now.saturating_sub(time) > ORPHAN_AGE_MS)
}
