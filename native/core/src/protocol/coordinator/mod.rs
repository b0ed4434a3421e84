//! The coordinator's rules: offer buckets, fold results, settle lost work, end the operation.
//!
//! The driver calls [`Coordinator::next`], carries out the action, passes any answer to
//! [`Coordinator::observe`], and reads again the nodes that a commit named. All that the
//! coordinator remembers can be rebuilt from ZooKeeper and remote storage.

mod backlog;
mod journal;
mod losses;
mod round;
mod run;
mod strikes;

use super::control::stop;
use super::{
    Holder, Incarnation, Millis, Node, OperationId, Plan, ResultFile, Revision, ServerId, Slot,
    Stop, Stored, Target, Txn, View,
};
use crate::{Error, Result};
use run::Run;

/// Caps a transaction, far below ZooKeeper's limit of 1 MB.
const MAX_SLOTS_PER_TXN: usize = 100;

#[derive(Debug, PartialEq)]
pub enum Action {
    Commit(Txn),
    /// Read every node again, to see all that earlier coordinators wrote.
    Reread,
    ReadPlan(OperationId),
    ReadResults(OperationId, String),
    WriteResults(OperationId, String, ResultFile),
    Locate(Vec<Target>),
    /// Has Fluss committed the snapshot with this id?
    FindSnapshot(Target, i64),
}

#[derive(Debug)]
pub enum Answer {
    Plan(Result<Plan>),
    Results(Result<ResultFile>),
    Written(Result<()>),
    /// For each bucket: its index, its place, and the revision that its leader must have.
    Located(Result<Vec<(u32, Location, Revision)>>),
    Snapshot(Result<bool>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    Leader(ServerId),
    NoLeader,
    Dropped,
}

pub struct Coordinator {
    incarnation: Incarnation,
    retained_snapshots: u32,
    tokens_made: u64,
    run: Option<Run>,
}

impl Coordinator {
    /// `retained_snapshots` is Fluss's `kv.snapshot.num-retained`.
    pub fn new(incarnation: Incarnation, retained_snapshots: u32) -> Self {
        Self { incarnation, retained_snapshots, tokens_made: 0, run: None }
    }

    /// `None` means: wait for a change or for the next control cycle.
    pub fn next(&mut self, view: &View, now: Millis) -> Option<Action> {
        let Some(fence) = self.fence(view) else {
            self.run = None;
            return self.take_seat(view).map(Action::Commit);
        };
        if view.check_understood().is_err() {
            // A newer Dredge is running this operation, or will come back to it.
            self.run = None;
            return None;
        }
        if let Some(repair) = repair(view, fence.clone()) {
            self.run = None;
            return Some(Action::Commit(repair));
        }
        let Some((control, _)) = view.control() else {
            self.run = None;
            return None;
        };
        let (_, stored) = view.operation.as_ref().filter(|(id, _)| *id == control.id)?;
        let Stored { version, value: Ok(operation) } = stored.as_ref()? else { return None };

        let Some(mut run) = self.run.take().and_then(|run| run.catch_up(operation, *version, now))
        else {
            self.run = Some(Run::new(operation.clone(), *version, self.retained_snapshots));
            return Some(Action::Reread);
        };
        self.tokens_made += 1;
        let token = format!("{}-{}", self.incarnation, self.tokens_made);
        let action = run.next(view, fence, token, now);
        self.run = Some(run);
        action
    }

    pub fn observe(&mut self, answer: Answer, view: &View, now: Millis) {
        if let Some(run) = &mut self.run {
            run.observe(answer, view, now);
        }
    }

    /// Of the buckets that fail if the commit that [`Self::next`] has just given applies.
    pub fn failures_in_commit(&self) -> &[Error] {
        self.run.as_ref().map_or(&[], Run::failures_in_commit)
    }

    /// The start of every write: it fails once another coordinator has taken the seat.
    /// `None` while this one does not hold it.
    pub fn fence(&self, view: &View) -> Option<Txn> {
        let is_mine = |stored: &&Stored<Holder>| {
            stored.value.as_ref().is_ok_and(|holder| holder.incarnation == self.incarnation)
        };
        view.seat.as_ref().filter(is_mine)?;
        Some(Txn::default().check(Node::Epoch, view.epoch.as_ref()?.version))
            .filter(|_| view.epoch.as_ref().filter(is_mine).is_some())
    }

    /// For a coordinator that Fluss has made a standby. `None` if it does not hold the seat.
    pub fn leave_seat(&mut self, view: &View) -> Option<Txn> {
        self.run = None;
        let seat = view.seat.as_ref()?;
        let is_mine = seat.value.as_ref().is_ok_and(|seat| seat.incarnation == self.incarnation);
        // Every seat has version 0, so only the epoch shows that no other has taken it meanwhile.
        let fence = Txn::default().check(Node::Epoch, view.epoch.as_ref()?.version);
        is_mine.then(|| fence.delete(Node::Seat, seat.version))
    }

    fn take_seat(&self, view: &View) -> Option<Txn> {
        let me = Holder { incarnation: self.incarnation.clone(), revision: Revision::CURRENT };
        let txn = match &view.seat {
            None => Txn::default(),
            // The seat is ours but the epoch is not: someone changed or damaged that node.
            Some(seat) if seat.value.as_ref() == Ok(&me) => {
                Txn::default().delete(Node::Seat, seat.version)
            }
            Some(_) => return None,
        };
        let epoch_version = view.epoch.as_ref().map(|stored| stored.version);
        Some(txn.put(Node::Seat, &me, None).put(Node::Epoch, &me, epoch_version))
    }
}

/// Clears what a damaged record leaves behind, so that it costs one operation and no more.
fn repair(view: &View, fence: Txn) -> Option<Txn> {
    let active = view.active.as_ref()?;
    let vacate = |txn: Txn| txn.then(active.replace(None));
    let control = match &active.value {
        Err(_) => return Some(vacate(fence)),
        Ok(active) => active.control.as_ref(),
    };
    if let Some((control, (id, record))) = control.zip(view.operation.as_ref())
        && control.id == *id
        && record.as_ref().is_none_or(|stored| stored.value.is_err())
    {
        return Some(vacate(fence));
    }

    let is_stray = |slot: &Result<Slot>| match slot {
        Ok(Slot::Free) => false,
        Ok(slot) => !control.is_some_and(|control| slot.belongs_to(&control.id)),
        Err(_) => true,
    };
    let (id, stray) = view.slots.iter().find(|(_, stored)| is_stray(&stored.value))?;
    let txn = fence.put(Node::Slot(*id), &Slot::Free, Some(stray.version));
    Some(match (control, &stray.value) {
        // The slot's bucket may have been dispatched, and we cannot tell which bucket it was.
        (Some(control), Err(error)) => txn.then(stop(active, control, Stop::Failed(error.clone()))),
        _ => txn.check(Node::Active, active.version),
    })
}
