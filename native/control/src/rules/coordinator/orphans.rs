//! Dispatched buckets whose executor will not report: it is gone, or was given up.

use std::collections::BTreeMap;

use dredge_core::time::Millis;
use dredge_core::{Error, ErrorCode};

use super::CoordinatorAction;
use crate::records::{ActiveOperation, BucketResult, Figures, Outcome, Slot, SlotId, ZkState};

/// How long after the deadline running work may take to stop and save itself.
pub(super) const GRACE_MS: u64 = 10 * 60 * 1000;
/// The wait before a slot counts as orphaned. In that time a commit under way can land, the list
/// of servers can catch up, and healthy work can stop by itself.
const SETTLING_MS: u64 = 1000;

#[derive(Default)]
pub(super) struct OrphanedSlots {
    orphans: BTreeMap<SlotId, OrphanedSlot>,
    asked: Option<SlotId>,
}

struct OrphanedSlot {
    /// What is known holds for this version of the slot only.
    version: i32,
    is_gone: bool,
    due: Millis,
    is_committed: Option<bool>,
}

impl OrphanedSlots {
    /// Finds the orphaned slots, and asks about a snapshot that one of them may have committed.
    pub fn question(
        &mut self,
        zk: &ZkState,
        active: &ActiveOperation,
        now: Millis,
    ) -> Option<CoordinatorAction> {
        let is_overdue = now >= active.deadline().saturating_add(GRACE_MS);
        let mut known = std::mem::take(&mut self.orphans);
        let mut question = None;
        for (id, slot, version) in zk.slots_of(&active.id) {
            let Slot::Reserved(assignment, reservation) = slot else { continue };
            let owner = zk.registration(id.server).map(|registration| &registration.incarnation);
            let is_gone = owner != Some(&reservation.incarnation);
            if !is_gone && !is_overdue && !active.is_abandoning {
                continue;
            }
            let due = if is_overdue && !is_gone { now } else { now + SETTLING_MS };
            let orphan = (known.remove(&id).filter(|orphan| orphan.version == version))
                .unwrap_or(OrphanedSlot { version, is_gone, due, is_committed: None });
            if let Some(snapshot) =
                reservation.commit_intent.as_ref().and_then(|intent| intent.snapshot)
                && orphan.is_committed.is_none()
                && now >= orphan.due
            {
                self.asked = Some(id);
                question =
                    Some(CoordinatorAction::FindSnapshot(assignment.target.clone(), snapshot.id));
            }
            self.orphans.insert(id, orphan);
        }
        question
    }

    /// `None` if Fluss could not be asked.
    pub fn take_answer(&mut self, is_committed: Option<bool>, now: Millis) {
        if let Some(orphan) = self.asked.take().and_then(|id| self.orphans.get_mut(&id)) {
            orphan.is_committed = is_committed;
            if is_committed.is_none() {
                orphan.due = now + SETTLING_MS;
            }
        }
    }

    /// The result to record in the executor's place, once it is known.
    pub fn settle(
        &self,
        id: SlotId,
        slot: &Slot,
        version: i32,
        active: &ActiveOperation,
        now: Millis,
    ) -> Option<BucketResult> {
        let Slot::Reserved(assignment, reservation) = slot else { return None };
        let orphan = self
            .orphans
            .get(&id)
            .filter(|orphan| orphan.version == version && now >= orphan.due)?;
        let noted = match &reservation.commit_intent {
            Some(intent) if orphan.is_committed? => Some(intent),
            _ => None,
        };
        // Unfinished work counts as cancelled if its server went while the operation was stopping.
        let has_stopped = orphan.is_gone && active.stop_at(now).is_some();
        if let Some(intent) =
            noted.filter(|intent| intent.outcome == Outcome::Succeeded || has_stopped)
        {
            return Some(intent.clone());
        }
        let server = id.server;
        let error = if orphan.is_gone {
            Error::new(
                ErrorCode::Interrupted,
                format!(
                    "Server {server} stopped or lost its ZooKeeper session before the work was \
                     finished. The bucket's rows are safe; go on with the option 'continue={}'.",
                    active.id
                ),
            )
        } else {
            Error::new(
                ErrorCode::Abandoned,
                format!(
                    "Server {server} did not stop for operation {}, and its work \
                     was abandoned. Check that server's log and its remote storage.",
                    active.id
                ),
            )
        };
        let outcome = Outcome::failed(&assignment.target, &error);
        let saved =
            noted.and_then(|intent| intent.saved.clone()).or_else(|| reservation.saved.clone());
        Some(BucketResult {
            figures: saved.as_ref().map(|saved| Figures::of(&saved.position.report)),
            snapshot: saved.as_ref().map(|saved| saved.snapshot),
            saved,
            effort: assignment.effort_in(&reservation.progress),
            server: Some(server),
            start_time: Some(reservation.start_time),
            ..BucketResult::bare(assignment.target.index, outcome, now)
        })
    }
}
