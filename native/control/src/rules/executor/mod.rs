//! A TabletServer's rules: which offer to take, and when.
//!
//! The driver calls [`Executor::next`] after every change, carries out the actions in order, and
//! reads again the nodes that a commit named. Each job has a worker thread, which obeys
//! [`Order`]s one at a time and answers each with a [`WorkerReply`].

mod action;
mod claim;
mod job;
mod meter;
mod work;

use std::collections::{BTreeMap, VecDeque};

use dredge_core::time::Millis;

use super::metrics::Metric;
use crate::api::{OperationId, Options, ServerId};
use crate::records::{
    Assignment, BucketProgress, Node, Outcome, ServerRegistration, Slot, SlotId, Txn, ZkState,
};
use claim::JobContext;
use job::BucketJob;
use meter::Meter;

pub use action::{ExecutorAction, JobId, Order, WorkerReply};

pub struct Executor {
    server: ServerId,
    registration: ServerRegistration,
    cycle_ms: u64,
    meter: Meter,
    has_announced: bool,
    /// A job counts against the threads until its worker has exited, even if its slot is gone.
    jobs: BTreeMap<JobId, BucketJob>,
    jobs_made: JobId,
    /// For each idle thread, when it finished its last bucket.
    idle_since: VecDeque<(OperationId, Millis)>,
}

impl Executor {
    /// `cycle_ms` is the least time between two publications of a job's routine progress.
    pub fn new(server: ServerId, registration: ServerRegistration, cycle_ms: u64) -> Self {
        Self {
            server,
            registration,
            cycle_ms,
            meter: Meter::default(),
            has_announced: false,
            jobs: BTreeMap::new(),
            jobs_made: 0,
            idle_since: VecDeque::new(),
        }
    }

    /// `zk` is `None` while the server is not connected to ZooKeeper.
    pub fn next(&mut self, zk: Option<&ZkState>, now: Millis) -> Vec<ExecutorAction> {
        let mut actions = Vec::new();
        actions.extend(zk.and_then(|zk| self.announce(zk)).map(ExecutorAction::Commit));
        let is_registered = zk.is_some_and(|zk| self.is_registered(zk));
        let context = JobContext {
            zk,
            is_registered,
            registration: &self.registration,
            cycle_ms: self.cycle_ms,
            now,
        };
        for (id, job) in &mut self.jobs {
            actions.extend(job.next(*id, &context));
        }
        for (_, job) in self.jobs.extract_if(.., |_, job| job.is_over()) {
            self.meter.note_ended(job.result());
            let idle_since = job.idle_since();
            self.idle_since.push_back((job.claim.assignment.operation, idle_since));
        }
        if let Some(zk) = zk.filter(|_| is_registered) {
            while let Some(action) = self.take_offer(zk, now) {
                actions.push(action);
            }
            actions.extend(self.decline_if_stuck(zk).map(ExecutorAction::Commit));
        }
        self.meter.note_busy(self.jobs.values().filter(|job| job.is_busy()).count(), now);
        actions
    }

    pub fn take_reply(&mut self, id: JobId, reply: WorkerReply, now: Millis) {
        if let Some(job) = self.jobs.get_mut(&id) {
            job.take_reply(reply, now);
        }
    }

    /// What the steps of a job have done so far.
    pub fn take_progress(&mut self, id: JobId, progress: BucketProgress) {
        if let Some(job) = self.jobs.get_mut(&id) {
            job.take_progress(progress);
        }
    }

    /// Always the same ones, in the same order.
    pub fn metrics(&self, now: Millis) -> Vec<Metric> {
        let running: Vec<&BucketJob> = self.jobs.values().collect();
        self.meter.metrics(&running, self.registration.threads, now)
    }

    /// Whether steps may start: otherwise the coordinator may be giving this server's work up.
    pub fn is_registered(&self, zk: &ZkState) -> bool {
        zk.registration(self.server) == Some(&self.registration)
    }

    fn announce(&mut self, zk: &ZkState) -> Option<Txn> {
        let node = Node::Server(self.server);
        self.has_announced |= self.is_registered(zk);
        let txn = match zk.servers.get(&self.server) {
            None => Txn::default(),
            // A killed process's node outlives it by a session timeout. Replacing it only at
            // start-up keeps two live processes with one id from taking turns.
            Some(old) if !self.has_announced => Txn::default().delete(node.clone(), old.version),
            Some(_) => return None,
        };
        Some(txn.put(node, &self.registration, None))
    }

    fn take_offer(&mut self, zk: &ZkState, now: Millis) -> Option<ExecutorAction> {
        let (active, _) = zk.active().filter(|(active, _)| active.allows_steps(now))?;
        if self.jobs.len() >= self.registration.threads as usize {
            return None;
        }
        let mut offers: Vec<(SlotId, &Assignment)> = Vec::new();
        for (id, slot, _) in zk.slots_of(&active.id).filter(|(id, ..)| id.server == self.server) {
            match slot {
                Slot::Offered(assignment) if !self.is_working_on(assignment) => {
                    offers.push((id, assignment));
                }
                // This failure may be the one after which the server gets no more work.
                Slot::Finished(_, result) if matches!(result.outcome, Outcome::Failed(_)) => {
                    return None;
                }
                _ => {}
            }
        }
        let (slot, assignment) = offers.into_iter().min_by_key(|(_, offer)| offer.target.index)?;

        self.idle_since.retain(|(operation, _)| *operation == active.id);
        let idle_since = self.idle_since.pop_front().map_or(active.create_time, |(_, time)| time);
        self.jobs_made += 1;
        self.jobs.insert(self.jobs_made, BucketJob::new(slot, assignment.clone(), idle_since));
        let options = Options { rate: active.rate, ..active.request.options.clone() };
        Some(ExecutorAction::Open(self.jobs_made, assignment.clone(), Box::new(options)))
    }

    /// Abandoned work keeps its thread and its bucket, perhaps for ever. Giving back the offers
    /// that it blocks lets `max-wait` end their wait.
    fn decline_if_stuck(&self, zk: &ZkState) -> Option<Txn> {
        let (active, _) = zk.active()?;
        let abandoned = || {
            self.jobs.values().filter(|job| {
                zk.slot(job.claim.slot).and_then(|(slot, _)| slot.assignment())
                    != Some(&job.claim.assignment)
            })
        };
        let has_no_thread = abandoned().count() >= self.registration.threads as usize;
        zk.slots_of(&active.id).find_map(|(id, slot, version)| {
            let Slot::Offered(offer) = slot else { return None };
            let is_blocked = has_no_thread
                || abandoned().any(|job| job.claim.assignment.target.is_same_bucket(&offer.target));
            let declined = Slot::Declined(offer.clone());
            (id.server == self.server && is_blocked)
                .then(|| Txn::default().put(Node::Slot(id), &declined, Some(version)))
        })
    }

    fn is_working_on(&self, offer: &Assignment) -> bool {
        self.jobs.values().any(|job| job.claim.assignment.target.is_same_bucket(&offer.target))
    }
}
