//! Dispatched buckets whose executor will not report: it is gone, or was given up.

use std::collections::BTreeMap;

use super::Action;
use crate::protocol::{BucketResult, Control, Figures, Millis, Outcome, Slot, SlotId, View};
use crate::{Error, ErrorCode};

/// How long after the deadline running work may take to stop and save itself.
pub(super) const GRACE_MS: u64 = 10 * 60 * 1000;
/// Lets a commit that was under way land, a stale view of the servers catch up, and healthy work
/// stop by itself.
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
            if !is_gone && !is_overdue && !control.is_abandoning {
                continue;
            }
            let due = if is_overdue && !is_gone { now } else { now + SETTLING_MS };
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
        let noted = match &reservation.note {
            Some(note) if loss.is_committed? => Some(note),
            _ => None,
        };
        // Unfinished work is as good as cancelled only if it was stopping anyway, and is not stuck.
        let has_stopped = loss.is_gone && control.stop_at(now).is_some();
        if let Some(note) = noted.filter(|note| note.outcome == Outcome::Succeeded || has_stopped) {
            return Some(note.clone());
        }
        let server = id.server;
        let error = if loss.is_gone {
            Error::new(
                ErrorCode::Interrupted,
                format!(
                    "Server {server} stopped or lost its ZooKeeper session before the work was \
                     finished. The bucket's rows are safe; go on with the option 'continue={}'.",
                    control.id
                ),
            )
        } else {
            Error::new(
                ErrorCode::Abandoned,
                format!(
                    "Server {server} did not stop for operation {}, and its work \
                     was abandoned. Check that server's log and its remote storage.",
                    control.id
                ),
            )
        };
        let outcome = Outcome::failed(&assignment.target, &error);
        let saved = noted.and_then(|note| note.saved.clone()).or_else(|| reservation.saved.clone());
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
