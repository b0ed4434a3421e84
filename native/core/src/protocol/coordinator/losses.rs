//! Dispatched buckets whose executor will not report: it is gone, or long past the deadline.

use std::collections::BTreeMap;

use super::Action;
use crate::protocol::{BucketResult, Control, Millis, Outcome, Slot, SlotId, View};
use crate::{Error, ErrorCode};

/// How long after the deadline running work may take to stop and save itself.
pub(super) const GRACE_MS: u64 = 10 * 60 * 1000;
/// Lets a commit that was under way land, and a stale view of the servers catch up.
const SETTLING_MS: u64 = 1000;

#[derive(Default)]
pub(super) struct Losses {
    losses: BTreeMap<SlotId, Loss>,
    asked: Option<SlotId>,
}

struct Loss {
    /// What is known holds for this version of the slot only.
    version: i32,
    is_gone: bool,
    due: Millis,
    is_committed: Option<bool>,
}

impl Losses {
    /// Notes the losses in `view`, and asks about a snapshot that one of them may have committed.
    pub fn question(&mut self, view: &View, control: &Control, now: Millis) -> Option<Action> {
        let is_overdue = now >= control.deadline().saturating_add(GRACE_MS);
        let mut known = std::mem::take(&mut self.losses);
        let mut question = None;
        for (id, slot, version) in view.slots_of(&control.id) {
            let Slot::Reserved(assignment, reservation) = slot else { continue };
            let owner = view.presence(id.server).map(|presence| &presence.incarnation);
            let is_gone = owner != Some(&reservation.incarnation);
            if !is_gone && !is_overdue {
                continue;
            }
            let due = if is_gone { now + SETTLING_MS } else { now };
            let loss = (known.remove(&id).filter(|loss| loss.version == version)).unwrap_or(Loss {
                version,
                is_gone,
                due,
                is_committed: None,
            });
            if let Some(snapshot) = reservation.note.as_ref().and_then(|note| note.snapshot)
                && loss.is_committed.is_none()
                && now >= loss.due
            {
                self.asked = Some(id);
                question = Some(Action::FindSnapshot(assignment.target.clone(), snapshot.id));
            }
            self.losses.insert(id, loss);
        }
        question
    }

    /// `None` if Fluss could not be asked.
    pub fn take_answer(&mut self, is_committed: Option<bool>, now: Millis) {
        if let Some(loss) = self.asked.take().and_then(|id| self.losses.get_mut(&id)) {
            loss.is_committed = is_committed;
            if is_committed.is_none() {
                loss.due = now + SETTLING_MS;
            }
        }
    }

    /// The result to record in the executor's place, once it is known.
    pub fn settle(
        &self,
        id: SlotId,
        slot: &Slot,
        version: i32,
        control: &Control,
        now: Millis,
    ) -> Option<BucketResult> {
        let Slot::Reserved(assignment, reservation) = slot else { return None };
        let loss =
            self.losses.get(&id).filter(|loss| loss.version == version && now >= loss.due)?;
        if let Some(note) = &reservation.note
            && loss.is_committed?
        {
            return Some(note.clone());
        }
        let server = id.server;
        let error = if loss.is_gone {
            Error::new(
                ErrorCode::Interrupted,
                format!(
                    "Server {server} stopped or lost its ZooKeeper session before the work was \
                     committed. The bucket's rows are safe; start a new operation to compact it."
                ),
            )
        } else {
            Error::new(
                ErrorCode::Abandoned,
                format!(
                    "Server {server} did not stop after the deadline of operation {}, and its work \
                     was abandoned. Check that server's log and its remote storage.",
                    control.id
                ),
            )
        };
        let outcome = Outcome::failed(&assignment.target, &error);
        Some(BucketResult {
            server: Some(server),
            start_time: Some(reservation.start_time),
            ..BucketResult::bare(assignment.target.index, outcome, now)
        })
    }
}
