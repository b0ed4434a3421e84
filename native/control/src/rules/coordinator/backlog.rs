//! The buckets that are not dispatched yet, each following its current leader.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use dredge_core::time::Millis;
use dredge_core::{Error, ErrorCode};

use super::{Location, strikes};
use crate::api::{Revision, ServerId};
use crate::records::{BucketResult, Operation, Outcome, Plan, Saved, Target, ZkState};

const LOOKUP_BATCH: usize = 1000;
const MIN_RETRY_MS: u64 = 200;
const MAX_RETRY_MS: u64 = 10_000;

pub(super) fn accepts_work(server: ServerId, operation: &Operation, zk: &ZkState) -> bool {
    zk.registration(server).is_some() && !strikes::is_banned(operation, server)
}

/// Every bucket is in exactly one of `to_look_up`, `looking_up`, `queues` and `failures`.
pub(super) struct Backlog {
    plan: Plan,
    to_look_up: BTreeSet<(Millis, u32)>,
    looking_up: Vec<u32>,
    queues: BTreeMap<ServerId, VecDeque<u32>>,
    failures: VecDeque<BucketResult>,
    /// How long a bucket has waited for a leader that would take it, and who declined it last.
    /// Time in a queue does not count: there it waits for other buckets.
    stuck: BTreeMap<u32, (u64, Option<ServerId>)>,
}

/// What a round took out of the backlog.
#[derive(Default)]
pub(super) struct Taken {
    offers: Vec<(ServerId, u32)>,
    failures: Vec<BucketResult>,
}

impl Backlog {
    pub fn new(plan: Plan, done: &BTreeSet<u32>, operation: &Operation, zk: &ZkState) -> Self {
        let in_slots: BTreeSet<u32> = zk
            .slots_of(&operation.id)
            .filter_map(|(_, slot, _)| Some(slot.assignment()?.target.index))
            .collect();
        let pending = (0..plan.total()).filter(|i| !done.contains(i) && !in_slots.contains(i));
        Self {
            to_look_up: pending.map(|index| (0, index)).collect(),
            plan,
            looking_up: Vec::new(),
            queues: BTreeMap::new(),
            failures: VecDeque::new(),
            stuck: BTreeMap::new(),
        }
    }

    pub fn due_for_lookup(
        &mut self,
        operation: &Operation,
        zk: &ZkState,
        now: Millis,
    ) -> Option<Vec<Target>> {
        let closed = self.queues.extract_if(.., |id, _| !accepts_work(*id, operation, zk));
        let stranded: Vec<u32> = closed.flat_map(|(_, queue)| queue).collect();
        self.look_up_again(stranded);
        while self.looking_up.len() < LOOKUP_BATCH
            && self.to_look_up.first().is_some_and(|(due, _)| *due <= now)
        {
            self.looking_up.extend(self.to_look_up.pop_first().map(|(_, index)| index));
        }
        let targets: Vec<Target> =
            self.looking_up.iter().filter_map(|index| self.plan.target(*index)).collect();
        (!targets.is_empty()).then_some(targets)
    }

    /// `None` if the lookup failed.
    pub fn take_locations(
        &mut self,
        locations: Option<Vec<(u32, Location, Revision)>>,
        operation: &Operation,
        zk: &ZkState,
        now: Millis,
    ) {
        let found = locations.into_iter().flatten();
        let locations: BTreeMap<_, _> =
            found.map(|(index, location, needed)| (index, (location, needed))).collect();
        for index in std::mem::take(&mut self.looking_up) {
            match locations.get(&index) {
                None => drop(self.to_look_up.insert((now + MIN_RETRY_MS, index))),
                Some((Location::Dropped, _)) => self.fail(index, &dropped(), now),
                Some((Location::NoLeader, _)) => {
                    self.wait(index, None, &no_leader(), operation, now)
                }
                Some(&(Location::Leader(server), _))
                    if let Some(error) = self.bar(index, server, operation) =>
                {
                    self.fail(index, &error, now);
                }
                Some(&(Location::Leader(server), _)) if zk.registration(server).is_none() => {
                    self.wait(index, None, &not_running(server), operation, now);
                }
                Some(&(Location::Leader(server), needed))
                    if zk.registration(server).is_some_and(|found| found.revision < needed) =>
                {
                    self.fail(index, &too_old(server), now);
                }
                Some(&(Location::Leader(server), _)) => {
                    if self.stuck.get(&index).is_some_and(|(_, by)| *by != Some(server)) {
                        self.stuck.remove(&index);
                    }
                    self.queues.entry(server).or_default().push_back(index);
                }
            }
        }
    }

    pub fn take_offer(
        &mut self,
        server: ServerId,
        operation: &Operation,
        taken: &mut Taken,
    ) -> Option<(Target, Option<Box<Saved>>)> {
        let index = loop {
            let index = self.queues.get_mut(&server)?.pop_front()?;
            if self.bar(index, server, operation).is_none() {
                break index;
            }
            // It may have another leader by now.
            self.look_up_again(vec![index]);
        };
        taken.offers.push((server, index));
        Some((self.plan.target(index)?, self.plan.resumes.get(&index).cloned()))
    }

    pub fn take_failures(&mut self, limit: usize, taken: &mut Taken) -> Vec<BucketResult> {
        taken.failures = self.failures.drain(..limit.min(self.failures.len())).collect();
        taken.failures.clone()
    }

    pub fn put_back(&mut self, taken: Taken) {
        for (server, index) in taken.offers.into_iter().rev() {
            self.queues.entry(server).or_default().push_front(index);
        }
        self.failures.extend(taken.failures);
    }

    pub fn look_up_again(&mut self, indexes: Vec<u32>) {
        self.to_look_up.extend(indexes.into_iter().map(|index| (0, index)));
    }

    pub fn declined(&mut self, index: u32, server: ServerId, operation: &Operation, now: Millis) {
        self.wait(index, Some(server), &no_leader(), operation, now);
    }

    fn bar(&self, index: u32, server: ServerId, operation: &Operation) -> Option<Error> {
        strikes::bar(operation, server, &self.plan.target(index)?)
    }

    /// Tries again later, less and less often, until `max-wait` has passed.
    fn wait(
        &mut self,
        index: u32,
        declined_by: Option<ServerId>,
        error: &Error,
        operation: &Operation,
        now: Millis,
    ) {
        let waited = self.stuck.get(&index).map_or(0, |(waited, _)| *waited);
        if waited >= operation.request.options.max_wait_ms {
            return self.fail(index, error, now);
        }
        let delay = (waited / 4).clamp(MIN_RETRY_MS, MAX_RETRY_MS);
        self.stuck.insert(index, (waited + delay, declined_by));
        self.to_look_up.insert((now + delay, index));
    }

    fn fail(&mut self, index: u32, error: &Error, now: Millis) {
        self.stuck.remove(&index);
        if let Some(target) = self.plan.target(index) {
            self.failures.push_back(BucketResult::bare(
                index,
                Outcome::failed(&target, error),
                now,
            ));
        }
    }
}

fn dropped() -> Error {
    Error::new(
        ErrorCode::BucketDropped,
        "Its table or partition was dropped. If it was created again, start a new operation.",
    )
}

fn no_leader() -> Error {
    Error::new(
        ErrorCode::WaitExceeded,
        "No leader took it for all of max-wait: it had none, or that server was still restoring \
         it, or is stuck in abandoned work. Check the TabletServers' logs, then try again.",
    )
}

fn not_running(server: ServerId) -> Error {
    Error::new(
        ErrorCode::NotInstalled,
        format!(
            "Its leader, server {server}, did not run Dredge for all of max-wait. Check that the \
             server is up, and look for 'Dredge' in its log."
        ),
    )
}

fn too_old(server: ServerId) -> Error {
    Error::unsupported(format!(
        "Its leader, server {server}, runs an older Dredge, which can make Fluss repeat this \
             table's auto-increment ids. Upgrade that server, then try again."
    ))
}
