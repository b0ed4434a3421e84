//! A job's side of its slot: what the slot still holds for it, and the writes to it.

use dredge_core::time::Millis;

use crate::api::Stop;
use crate::records::{
    ActiveOperation, Assignment, BucketProgress, BucketResult, Node, Reservation,
    ServerRegistration, Slot, SlotId, Txn, ZkState,
};

pub(super) struct JobContext<'a> {
    pub zk: Option<&'a ZkState>,
    pub is_registered: bool,
    pub registration: &'a ServerRegistration,
    pub cycle_ms: u64,
    pub now: Millis,
}

pub(super) struct SlotClaim {
    pub slot: SlotId,
    pub assignment: Assignment,
}

impl SlotClaim {
    /// The job's operation while it is the active one, and the version of the node that says so.
    pub fn active<'a>(&self, context: &JobContext<'a>) -> Option<(&'a ActiveOperation, i32)> {
        context.zk?.active().filter(|(active, _)| active.id == self.assignment.operation)
    }

    pub fn offer_version(&self, context: &JobContext) -> Option<i32> {
        match context.zk?.slot(self.slot)? {
            (Slot::Offered(assignment), version) if *assignment == self.assignment => Some(version),
            _ => None,
        }
    }

    /// This job's reservation, while the slot still holds it.
    pub fn reservation<'a>(&self, context: &JobContext<'a>) -> Option<(&'a Reservation, i32)> {
        match context.zk?.slot(self.slot)? {
            (Slot::Reserved(assignment, reservation), version)
                if *assignment == self.assignment
                    && reservation.incarnation == context.registration.incarnation =>
            {
                Some((reservation, version))
            }
            _ => None,
        }
    }

    pub fn is_paused(&self, context: &JobContext) -> bool {
        self.active(context).is_some_and(|(active, _)| active.is_paused)
    }

    /// Whether no step will ever start again.
    pub fn is_stopping(&self, context: &JobContext) -> bool {
        self.must_drop_work(context)
            || self.active(context).is_some_and(|(active, _)| active.stop_at(context.now).is_some())
    }

    /// At the deadline the work so far is saved. After a cancel, or once the slot is lost, nothing
    /// new starts.
    pub fn must_drop_work(&self, context: &JobContext) -> bool {
        let may_save = |(active, _): (&ActiveOperation, i32)| {
            matches!(active.stop, None | Some(Stop::Deadline)) && !active.is_abandoning
        };
        context.zk.is_some()
            && (self.reservation(context).is_none() || !self.active(context).is_some_and(may_save))
    }

    /// The write that dispatches the bucket. `None` while steps may not start.
    pub fn reserve(&self, context: &JobContext) -> Option<Txn> {
        let now = context.now;
        let (_, active_version) = self
            .active(context)
            .filter(|(active, _)| context.is_registered && active.allows_steps(now))?;
        let reservation = Reservation {
            incarnation: context.registration.incarnation.clone(),
            start_time: now,
            progress: BucketProgress { phase_time: now, ..BucketProgress::default() },
            progress_time: now,
            commit_intent: None,
            saved: None,
        };
        Some(
            self.update(reservation, self.offer_version(context)?)
                .check(Node::Active, active_version),
        )
    }

    pub fn update(&self, reservation: Reservation, version: i32) -> Txn {
        self.write(&Slot::Reserved(self.assignment.clone(), reservation), version)
    }

    /// Publishes the result, or declines a bucket that was not dispatched. `None` once the slot
    /// no longer holds this job.
    pub fn finish(&self, result: &BucketResult, context: &JobContext) -> Option<Txn> {
        let assignment = self.assignment.clone();
        Some(match result.server {
            Some(_) => self
                .write(&Slot::Finished(assignment, result.clone()), self.reservation(context)?.1),
            None => self.write(&Slot::Declined(assignment), self.offer_version(context)?),
        })
    }

    fn write(&self, slot: &Slot, version: i32) -> Txn {
        Txn::default().put(Node::Slot(self.slot), slot, Some(version))
    }
}
