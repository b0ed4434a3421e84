//! The coordinator's rules: offer buckets, fold results, settle lost work, end the operation.
//!
//! The driver calls [`Coordinator::next`], carries out the action, passes any answer to
//! [`Coordinator::observe`], and reads again the nodes that a commit named. All that the
//! coordinator remembers can be rebuilt from ZooKeeper and remote storage.

mod action;
mod backlog;
mod journal;
mod orphans;
mod round;
mod run;
mod strikes;

use dredge_core::time::Millis;
use dredge_core::{Error, Result};

use super::admission::stop;
use crate::api::{Revision, Stop};
use crate::records::{Incarnation, LeaderNode, Node, Slot, Stored, Txn, ZkState};
use run::OperationRun;

pub use action::{CoordinatorAction, Location, Observation};

pub struct Coordinator {
    incarnation: Incarnation,
    retained_snapshots: u32,
    tokens_made: u64,
    run: Option<OperationRun>,
}

impl Coordinator {
    /// `retained_snapshots` is Fluss's `kv.snapshot.num-retained`.
    pub fn new(incarnation: Incarnation, retained_snapshots: u32) -> Self {
        Self { incarnation, retained_snapshots, tokens_made: 0, run: None }
    }

    /// `None` means: wait for a change or for the next control cycle.
    pub fn next(&mut self, zk: &ZkState, now: Millis) -> Option<CoordinatorAction> {
        let Some(fence) = self.fence(zk) else {
            self.run = None;
            return self.become_leader(zk).map(CoordinatorAction::Commit);
        };
        if zk.check_understood().is_err() {
            // A newer Dredge is running this operation, or will come back to it.
            self.run = None;
            return None;
        }
        if let Some(repair) = repair(zk, fence.clone()) {
            self.run = None;
            return Some(CoordinatorAction::Commit(repair));
        }
        let Some((active, _)) = zk.active() else {
            self.run = None;
            return None;
        };
        let (_, stored) = zk.operation.as_ref().filter(|(id, _)| *id == active.id)?;
        let Stored { version, value: Ok(operation) } = stored.as_ref()? else { return None };

        let Some(mut run) = self.run.take().and_then(|run| run.catch_up(operation, *version, now))
        else {
            self.run =
                Some(OperationRun::new(operation.clone(), *version, self.retained_snapshots));
            return Some(CoordinatorAction::Reread);
        };
        self.tokens_made += 1;
        let token = format!("{}-{}", self.incarnation, self.tokens_made);
        let action = run.next(zk, fence, token, now);
        self.run = Some(run);
        action
    }

    pub fn observe(&mut self, answer: Observation, zk: &ZkState, now: Millis) {
        if let Some(run) = &mut self.run {
            run.observe(answer, zk, now);
        }
    }

    /// The bucket failures that the latest commit from [`Self::next`] would record.
    pub fn failures_in_commit(&self) -> &[Error] {
        self.run.as_ref().map_or(&[], OperationRun::failures_in_commit)
    }

    /// The start of every write: it fails once another coordinator has taken the leader node.
    /// `None` while this one does not hold it.
    pub fn fence(&self, zk: &ZkState) -> Option<Txn> {
        let is_mine = |stored: &&Stored<LeaderNode>| {
            stored.value.as_ref().is_ok_and(|holder| holder.incarnation == self.incarnation)
        };
        zk.leader.as_ref().filter(is_mine)?;
        Some(Txn::default().check(Node::Epoch, zk.epoch.as_ref()?.version))
            .filter(|_| zk.epoch.as_ref().filter(is_mine).is_some())
    }

    /// For a coordinator that Fluss has made a standby. `None` if it is not the leader.
    pub fn resign(&mut self, zk: &ZkState) -> Option<Txn> {
        self.run = None;
        let leader = zk.leader.as_ref()?;
        let is_mine =
            leader.value.as_ref().is_ok_and(|leader| leader.incarnation == self.incarnation);
        // A leader node always has version 0. Only the epoch shows that it is still ours.
        let fence = Txn::default().check(Node::Epoch, zk.epoch.as_ref()?.version);
        is_mine.then(|| fence.delete(Node::Leader, leader.version))
    }

    fn become_leader(&self, zk: &ZkState) -> Option<Txn> {
        let me = LeaderNode { incarnation: self.incarnation.clone(), revision: Revision::CURRENT };
        let txn = match &zk.leader {
            None => Txn::default(),
            // The leader node is ours but the epoch is not: someone changed or damaged that node.
            Some(leader) if leader.value.as_ref() == Ok(&me) => {
                Txn::default().delete(Node::Leader, leader.version)
            }
            Some(_) => return None,
        };
        let epoch_version = zk.epoch.as_ref().map(|stored| stored.version);
        Some(txn.put(Node::Leader, &me, None).put(Node::Epoch, &me, epoch_version))
    }
}

/// Clears what a damaged record leaves behind, so that it costs one operation and no more.
fn repair(zk: &ZkState, fence: Txn) -> Option<Txn> {
    let active_node = zk.active_node.as_ref()?;
    let vacate = |txn: Txn| txn.then(active_node.replace(None));
    let active = match &active_node.value {
        Err(_) => return Some(vacate(fence)),
        Ok(active_node) => active_node.active.as_ref(),
    };
    if let Some((active, (id, record))) = active.zip(zk.operation.as_ref())
        && active.id == *id
        && record.as_ref().is_none_or(|stored| stored.value.is_err())
    {
        return Some(vacate(fence));
    }

    let is_stray = |slot: &Result<Slot>| match slot {
        Ok(Slot::Free) => false,
        Ok(slot) => !active.is_some_and(|active| slot.belongs_to(&active.id)),
        Err(_) => true,
    };
    let (id, stray) = zk.slots.iter().find(|(_, stored)| is_stray(&stored.value))?;
    let txn = fence.put(Node::Slot(*id), &Slot::Free, Some(stray.version));
    Some(match (active, &stray.value) {
        // The slot's bucket may have been dispatched, and we cannot tell which bucket it was.
        (Some(active), Err(error)) => {
            txn.then(stop(active_node, active, Stop::Failed(error.clone())))
        }
        _ => txn.check(Node::Active, active_node.version),
    })
}
