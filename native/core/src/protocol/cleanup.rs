//! Which old operations, receipts and remote folders to remove.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::{Millis, OperationId, Receipt};

/// A plan is written before its operation is claimed, so a young folder without a record may be
/// about to get one.
const ORPHAN_AGE_MS: u64 = 60 * 60 * 1000;
/// Identical requests share an operation, so there can be more receipts than operations.
const MAX_RECEIPTS: usize = 10_000;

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

/// A damaged receipt is `None`. `kept` must have been listed after `receipts`.
pub fn expired_receipts<K>(
    mut receipts: Vec<(K, Option<Receipt>)>,
    kept: &BTreeSet<OperationId>,
) -> Vec<K> {
    receipts.sort_by_key(|(_, receipt)| Reverse(receipt.as_ref().map(|receipt| receipt.time)));
    let is_of_use = |receipt: &Receipt| kept.contains(&receipt.operation);
    let ranked = receipts.into_iter().enumerate();
    ranked
        .filter(|(rank, (_, receipt))| {
            *rank >= MAX_RECEIPTS || !receipt.as_ref().is_some_and(is_of_use)
        })
        .map(|(_, (key, _))| key)
        .collect()
}

/// Whether the remote folder of an id that has no record can go.
pub fn is_abandoned(id: &OperationId, now: Millis) -> bool {
    id.time().is_some_and(|time| now.saturating_sub(time) > ORPHAN_AGE_MS)
}
