//! One transaction of the coordinator: fold results, free slots, make offers, perhaps end.

use std::collections::BTreeMap;

use dredge_core::Error;
use dredge_core::time::Millis;

use super::backlog::{Backlog, Taken, accepts_work};
use super::journal::Journal;
use super::orphans::OrphanedSlots;
use super::strikes;
use crate::api::ServerId;
use crate::records::{
    ActiveOperation, Assignment, BucketResult, End, Node, Operation, Outcome, ResultFile, Slot,
    SlotId, Txn, ZkState,
};

/// Caps a transaction, far below ZooKeeper's limit of 1 MB.
const MAX_SLOTS_PER_TXN: usize = 100;
const MAX_RESULTS_PER_FILE: usize = 1000;

pub(super) struct Round {
    /// To be written before `txn`, which points to it.
    pub file: Option<(String, ResultFile)>,
    pub txn: Txn,
    pub operation: Operation,
    pub failures: Vec<Error>,
    /// Goes back to the backlog if the round does not apply.
    pub taken: Taken,
    /// These go back if it does.
    pub withdrawn: Vec<u32>,
    pub declined: Vec<(u32, ServerId)>,
}

pub(super) struct Draft<'a> {
    zk: &'a ZkState,
    active: &'a ActiveOperation,
    now: Millis,
    operation: Operation,
    slots: BTreeMap<SlotId, Slot>,
    results: Vec<BucketResult>,
    taken: Taken,
    withdrawn: Vec<u32>,
    declined: Vec<(u32, ServerId)>,
}

impl<'a> Draft<'a> {
    pub fn new(
        zk: &'a ZkState,
        active: &'a ActiveOperation,
        operation: Operation,
        now: Millis,
    ) -> Self {
        Self {
            zk,
            active,
            now,
            operation,
            slots: BTreeMap::new(),
            results: Vec::new(),
            taken: Taken::default(),
            withdrawn: Vec::new(),
            declined: Vec::new(),
        }
    }

    pub fn collect_results(&mut self, orphans: &OrphanedSlots, backlog: Option<&mut Backlog>) {
        let mut dispatched = Vec::new();
        for (id, slot, version) in self.zk.slots_of(&self.active.id) {
            let result = match slot {
                Slot::Finished(_, result) => Some(result.clone()),
                _ => orphans.settle(id, slot, version, self.active, self.now),
            };
            if let Some((result, assignment)) = result.zip(slot.assignment())
                && self.set(id, Slot::Free)
            {
                dispatched.push((result, &assignment.target));
            }
        }
        dispatched.sort_by_key(|(result, _)| result.end_time);
        for (result, target) in dispatched {
            strikes::record(&mut self.operation, target, &result);
            self.results.push(result);
        }
        if let Some(backlog) = backlog {
            let room = MAX_RESULTS_PER_FILE - self.results.len();
            self.results.extend(backlog.take_failures(room, &mut self.taken));
        }
        for result in &self.results {
            self.operation.tally.add(result);
        }
    }

    pub fn take_back_offers(&mut self) {
        for (id, slot, _) in self.zk.slots_of(&self.active.id) {
            match slot {
                Slot::Declined(assignment) if self.set(id, Slot::Free) => {
                    self.declined.push((assignment.target.index, id.server));
                }
                Slot::Offered(assignment)
                    if !self.may_keep(id.server, assignment) && self.set(id, Slot::Free) =>
                {
                    self.withdrawn.push(assignment.target.index);
                }
                _ => {}
            }
        }
    }

    pub fn make_offers(&mut self, backlog: &mut Backlog, final_snapshots: u32) {
        for &server in self.zk.servers.keys() {
            let Some(registration) =
                self.zk.registration(server).filter(|_| self.wants_work(server))
            else {
                continue;
            };
            // One more than the server can run, so that a thread finds its next bucket waiting.
            for lane in 0..=registration.threads {
                let id = SlotId { server, lane };
                if !self.is_free(id) || !self.has_room_for(id) {
                    continue;
                }
                let offer = backlog.take_offer(server, &self.operation, &mut self.taken);
                let Some((target, resume)) = offer else {
                    break;
                };
                let operation = self.active.id.clone();
                let unknown = Default::default();
                let assignment = Assignment { operation, target, final_snapshots, resume, unknown };
                self.set(id, Slot::Offered(assignment));
            }
        }
    }

    /// `None` if there is nothing to write. Without a journal, results are only counted.
    pub fn finish(
        mut self,
        fence: Txn,
        journal: Option<&Journal>,
        token: String,
        operation_version: i32,
    ) -> Option<Round> {
        let ends = self.is_over();
        if !ends && self.slots.is_empty() && self.results.is_empty() {
            return None;
        }
        let mut txn = fence;
        if ends {
            self.operation.end = Some(End { time: self.now, stop: self.active.stop.clone() });
            self.operation.last_rate = self.active.rate;
            txn = txn.then(self.zk.active_node.as_ref()?.replace(None));
        }
        let failures = self.results.iter().filter_map(|result| match &result.outcome {
            Outcome::Failed(error) => Some(error.clone()),
            _ => None,
        });
        let failures = failures.collect();
        let file = journal
            .filter(|_| !self.results.is_empty())
            .map(|journal| (token.clone(), journal.file_for(self.results)));
        if file.is_some() {
            self.operation.results = Some(token.clone());
        }
        self.operation.token = token;
        self.operation.persisted_time = self.now;
        let node = Node::Operation(self.operation.id.clone());
        txn = txn.put(node, &self.operation, Some(operation_version));
        for (id, slot) in &self.slots {
            txn = txn.put(Node::Slot(*id), slot, self.zk.slots.get(id).map(|old| old.version));
        }
        Some(Round {
            file,
            txn,
            operation: self.operation,
            failures,
            taken: self.taken,
            withdrawn: self.withdrawn,
            declined: self.declined,
        })
    }

    fn is_over(&self) -> bool {
        let is_drained = self.zk.slots_of(&self.active.id).all(|(id, ..)| self.is_free(id));
        let has_all_results = self.operation.tally.ended() >= self.operation.total;
        is_drained && (has_all_results || self.active.stop.is_some())
    }

    fn wants_work(&self, server: ServerId) -> bool {
        self.active.stop.is_none()
            && !self.active.is_paused
            && accepts_work(server, &self.operation, self.zk)
    }

    fn may_keep(&self, server: ServerId, offer: &Assignment) -> bool {
        self.wants_work(server) && strikes::bar(&self.operation, server, &offer.target).is_none()
    }

    fn is_free(&self, id: SlotId) -> bool {
        match (self.slots.get(&id), self.zk.slots.get(&id)) {
            (Some(slot), _) => *slot == Slot::Free,
            (None, Some(stored)) => stored.value == Ok(Slot::Free),
            (None, None) => true,
        }
    }

    fn has_room_for(&self, id: SlotId) -> bool {
        self.slots.len() < MAX_SLOTS_PER_TXN || self.slots.contains_key(&id)
    }

    /// False if the transaction is full. The next round then gets to that slot.
    fn set(&mut self, id: SlotId, slot: Slot) -> bool {
        let has_room = self.has_room_for(id);
        if has_room {
            self.slots.insert(id, slot);
        }
        has_room
    }
}
