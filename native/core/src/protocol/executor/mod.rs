//! A TabletServer's rules: which offer to take, and when.
//!
//! The driver calls [`Executor::next`] after every change, carries out the actions in order, and
//! reads again the nodes that a commit named. Each job has a worker thread, which obeys
//! [`Order`]s one at a time and answers each with a [`Reply`].

mod job;

use std::collections::{BTreeMap, VecDeque};

use super::{
    Assignment, Figures, Millis, Node, OperationId, Outcome, Presence, Progress, ServerId, Slot,
    SlotId, Snapshot, Txn, View,
};
use crate::Error;
use crate::request::{Options, Request};
use job::{Context, Job};

pub type JobId = u64;

#[derive(Debug, PartialEq)]
pub enum Action {
    Commit(Txn),
    /// Start a worker. It takes hold of the bucket, changes nothing, and replies `Opened`.
    Open(JobId, Assignment, Options),
    Order(JobId, Order),
    /// Cut the running order short. A commit cannot be cut short.
    Interrupt(JobId),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Order {
    Compact(Request),
    /// Take a snapshot, verify it and upload it. If this or the commit fails as `SnapshotFailed`,
    /// the worker lets go of that snapshot, and the message is a clause that can follow "because".
    Snapshot,
    Commit,
    /// Discard a snapshot that was not offered for commit, let go of the bucket, and exit.
    Close,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Reply {
    Opened,
    /// `work_ms` leaves out the time spent waiting.
    Compacted {
        figures: Figures,
        is_finished: bool,
        work_ms: u64,
    },
    Uploaded(Snapshot),
    Committed,
    Closed,
    /// A snapshot was cut short by an `Interrupt`.
    Interrupted,
    Failed(Error),
}

pub struct Executor {
    server: ServerId,
    presence: Presence,
    cycle_ms: u64,
    has_announced: bool,
    /// A job is a permit: it stays until its worker has exited, whatever became of its slot.
    jobs: BTreeMap<JobId, Job>,
    jobs_made: JobId,
    /// When threads that have not been given new work finished their last.
    idle_since: VecDeque<(OperationId, Millis)>,
}

impl Executor {
    /// `cycle_ms` is the least time between two publications of a job's routine progress.
    pub fn new(server: ServerId, presence: Presence, cycle_ms: u64) -> Self {
        Self {
            server,
            presence,
            cycle_ms,
            has_announced: false,
            jobs: BTreeMap::new(),
            jobs_made: 0,
            idle_since: VecDeque::new(),
        }
    }

    /// `view` is `None` while the server is not connected to ZooKeeper.
    pub fn next(&mut self, view: Option<&View>, now: Millis) -> Vec<Action> {
        let mut actions = Vec::new();
        actions.extend(view.and_then(|view| self.announce(view)).map(Action::Commit));
        let is_present = view.is_some_and(|view| self.is_present(view));
        let incarnation = &self.presence.incarnation;
        let context = Context { view, is_present, incarnation, cycle_ms: self.cycle_ms, now };
        for (id, job) in &mut self.jobs {
            actions.extend(job.next(*id, &context));
        }
        for (_, job) in self.jobs.extract_if(.., |_, job| job.is_over()) {
            let idle_since = job.idle_since();
            self.idle_since.push_back((job.assignment.operation, idle_since));
        }
        if let Some(view) = view.filter(|_| is_present) {
            while let Some(action) = self.take_offer(view, now) {
                actions.push(action);
            }
            actions.extend(self.decline_if_stuck(view).map(Action::Commit));
        }
        actions
    }

    pub fn take_reply(&mut self, id: JobId, reply: Reply, now: Millis) {
        if let Some(job) = self.jobs.get_mut(&id) {
            job.take_reply(reply, now);
        }
    }

    /// What the steps of a job have done so far.
    pub fn take_progress(&mut self, id: JobId, progress: Progress) {
        if let Some(job) = self.jobs.get_mut(&id) {
            job.take_progress(progress);
        }
    }

    /// Whether steps may start: otherwise the coordinator may be giving this server's work up.
    pub fn is_present(&self, view: &View) -> bool {
        view.presence(self.server) == Some(&self.presence)
    }

    fn announce(&mut self, view: &View) -> Option<Txn> {
        let node = Node::Server(self.server);
        self.has_announced |= self.is_present(view);
        let txn = match view.servers.get(&self.server) {
            None => Txn::default(),
            // A killed process's node outlives it by a session timeout. Replacing it only at
            // start-up keeps two live processes with one id from taking turns.
            Some(old) if !self.has_announced => Txn::default().delete(node.clone(), old.version),
            Some(_) => return None,
        };
        Some(txn.put(node, &self.presence, None))
    }

    fn take_offer(&mut self, view: &View, now: Millis) -> Option<Action> {
        let (control, _) = view.control().filter(|(control, _)| control.stop_at(now).is_none())?;
        if self.jobs.len() >= self.presence.threads as usize {
            return None;
        }
        let mut offers: Vec<(SlotId, &Assignment)> = Vec::new();
        for (id, slot, _) in view.slots_of(&control.id).filter(|(id, ..)| id.server == self.server)
        {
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

        self.idle_since.retain(|(operation, _)| *operation == control.id);
        let idle_since = self.idle_since.pop_front().map_or(control.create_time, |(_, time)| time);
        self.jobs_made += 1;
        self.jobs.insert(self.jobs_made, Job::new(slot, assignment.clone(), idle_since));
        Some(Action::Open(self.jobs_made, assignment.clone(), control.request.options.clone()))
    }

    /// Abandoned work keeps its thread and its bucket, perhaps for ever. Giving back the offers
    /// that it blocks lets `max-wait` end their wait.
    fn decline_if_stuck(&self, view: &View) -> Option<Txn> {
        let (control, _) = view.control()?;
        let abandoned = || {
            self.jobs.values().filter(|job| {
                view.slot(job.slot).and_then(|(slot, _)| slot.assignment()) != Some(&job.assignment)
            })
        };
        let has_no_thread = abandoned().count() >= self.presence.threads as usize;
        view.slots_of(&control.id).find_map(|(id, slot, version)| {
            let Slot::Offered(offer) = slot else { return None };
            let is_blocked = has_no_thread
                || abandoned().any(|job| job.assignment.target.is_same_bucket(&offer.target));
            let declined = Slot::Declined(offer.clone());
            (id.server == self.server && is_blocked)
                .then(|| Txn::default().put(Node::Slot(id), &declined, Some(version)))
        })
    }

    fn is_working_on(&self, offer: &Assignment) -> bool {
        self.jobs.values().any(|job| job.assignment.target.is_same_bucket(&offer.target))
    }
}
