//! A job's side of its slot: what the slot still holds for it, and the writes to it.

use crate::protocol::{
    Assignment, BucketResult, Control, Millis, Node, Presence, Progress, Reservation, Slot, SlotId,
    Stop, Txn, View,
};

pub(super) struct Context<'a> {
    pub view: Option<&'a View>,
    pub is_present: bool,
    pub presence: &'a Presence,
    pub cycle_ms: u64,
    pub now: Millis,
}

pub(super) struct Hold {
    pub slot: SlotId,
    pub assignment: Assignment,
}

impl Hold {
    /// The job's operation while it is the active one, and the version of the node that says so.
    pub fn control<'a>(&self, context: &Context<'a>) -> Option<(&'a Control, i32)> {
        context.view?.control().filter(|(control, _)| control.id == self.assignment.operation)
    }

    pub fn offer_version(&self, context: &Context) -> Option<i32> {
        match context.view?.slot(self.slot)? {
            (Slot::Offered(assignment), version) if *assignment == self.assignment => Some(version),
            _ => None,
        }
    }

    /// This job's reservation, while the slot still holds it.
    pub fn reservation<'a>(&self, context: &Context<'a>) -> Option<(&'a Reservation, i32)> {
        match context.view?.slot(self.slot)? {
            (Slot::Reserved(assignment, reservation), version)
                if *assignment == self.assignment
                    && reservation.incarnation == context.presence.incarnation =>
            {
                Some((reservation, version))
            }
            _ => None,
        }
    }

    pub fn is_paused(&self, context: &Context) -> bool {
        self.control(context).is_some_and(|(control, _)| control.is_paused)
    }

    /// Whether no step will ever start again.
    pub fn is_stopping(&self, context: &Context) -> bool {
        self.must_drop_work(context)
            || self
                .control(context)
                .is_some_and(|(control, _)| control.stop_at(context.now).is_some())
    }

    /// At the deadline the work so far is saved. After a cancel, or once the slot is lost, nothing
    /// new starts.
    pub fn must_drop_work(&self, context: &Context) -> bool {
        let may_save = |(control, _): (&Control, i32)| {
            matches!(control.stop, None | Some(Stop::Deadline)) && !control.is_abandoning
        };
        context.view.is_some()
            && (self.reservation(context).is_none() || !self.control(context).is_some_and(may_save))
    }

    /// The dispatch. `None` while it cannot be made.
    pub fn reserve(&self, context: &Context) -> Option<Txn> {
        let now = context.now;
        let (_, active_version) = self
            .control(context)
            .filter(|(control, _)| context.is_present && control.allows_steps(now))?;
        let reservation = Reservation {
            incarnation: context.presence.incarnation.clone(),
            start_time: now,
            progress: Progress { phase_time: now, ..Progress::default() },
            progress_time: now,
            note: None,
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
    pub fn finish(&self, result: &BucketResult, context: &Context) -> Option<Txn> {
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
