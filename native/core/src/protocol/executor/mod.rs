//! A TabletServer's rules: which offer to take, and when.
//!
//! The driver calls [`Executor::next`] after every change, carries out the actions in order, and
//! reads again the nodes that a commit named. Each job has a worker thread, which obeys
//! [`Order`]s one at a time and answers each with a [`Reply`].

mod hold;
mod job;
mod meter;
mod work;

use std::collections::{BTreeMap, VecDeque};

use super::metrics::Metric;
use super::{
    Assignment, Millis, Node, OperationId, Outcome, Presence, Progress, ServerId, Slot, SlotId,
    Snapshot, Txn, View, Witnesses,
};
use crate::Error;
use crate::planner::{Position, Wait};
use crate::request::{Options, Request};

use hold::Context;
use job::Job;
use meter::Meter;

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
    /// Run steps, from the start or from a position.
    Compact(Request, Option<Box<Position>>),
    /// Do nothing until interrupted, and fail if the bucket gets another leader epoch meanwhile.
    Pause,
    /// Take a snapshot, verify it and upload it. If this or the commit fails as `SnapshotFailed`,
    /// the worker lets go of that snapshot, and the message is a clause that can follow "because".
    Snapshot,
    /// Afterwards Fluss takes its own snapshots again.
    Commit,
    /// Discard a snapshot that was not offered for commit, let go of the bucket, and exit.
    Close,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Reply {
    /// The bucket holds every change below this offset of its changelog.
    Opened {
        log_offset: i64,
        /// Whether it has the witnesses of the work that the assignment resumes.
        holds_saved_work: bool,
    },
    /// `work_ms` leaves out the time spent waiting.
    Compacted {
        position: Box<Position>,
        witnesses: Witnesses,
        is_finished: bool,
        work_ms: u64,
    },
    Uploaded(Snapshot),
    /// The snapshot cannot begin yet. It is ordered again, for as long as `max-wait` allows.
    Postponed(Wait),
    /// None is to be taken, for this reason.
    NoSnapshot(String),
    Committed,
    Closed,
    /// A snapshot or a pause was cut short by an `Interrupt`.
    Interrupted,
    Failed(Error),
}

pub struct Executor {
    server: ServerId,
    presence: Presence,
    cycle_ms: u64,
    meter: Meter,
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
            meter: Meter::default(),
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
        let context =
            Context { view, is_present, presence: &self.presence, cycle_ms: self.cycle_ms, now };
        for (id, job) in &mut self.jobs {
            actions.extend(job.next(*id, &context));
        }
        for (_, job) in self.jobs.extract_if(.., |_, job| job.is_over()) {
            self.meter.note_ended(job.result());
            let idle_since = job.idle_since();
            self.idle_since.push_back((job.hold.assignment.operation, idle_since));
        }
        if let Some(view) = view.filter(|_| is_present) {
            while let Some(action) = self.take_offer(view, now) {
                actions.push(action);
            }
            actions.extend(self.decline_if_stuck(view).map(Action::Commit));
        }
        self.meter.note_busy(self.jobs.values().filter(|job| job.is_busy()).count(), now);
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

    /// Always the same ones, in the same order.
    pub fn metrics(&self, now: Millis) -> Vec<Metric> {
        let running: Vec<&Job> = self.jobs.values().collect();
        self.meter.metrics(&running, self.presence.threads, now)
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
        let (control, _) = view.control().filter(|(control, _)| control.allows_steps(now))?;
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
        let options = Options { rate: control.rate, ..control.request.options.clone() };
        Some(Action::Open(self.jobs_made, assignment.clone(), options))
    }

    /// Abandoned work keeps its thread and its bucket, perhaps for ever. Giving back the offers
    /// that it blocks lets `max-wait` end their wait.
    fn decline_if_stuck(&self, view: &View) -> Option<Txn> {
        let (control, _) = view.control()?;
        let abandoned = || {
            self.jobs.values().filter(|job| {
                view.slot(job.hold.slot).and_then(|(slot, _)| slot.assignment())
                    != Some(&job.hold.assignment)
            })
        };
        let has_no_thread = abandoned().count() >= self.presence.threads as usize;
        view.slots_of(&control.id).find_map(|(id, slot, version)| {
            let Slot::Offered(offer) = slot else { return None };
            let is_blocked = has_no_thread
                || abandoned().any(|job| job.hold.assignment.target.is_same_bucket(&offer.target));
            let declined = Slot::Declined(offer.clone());
            (id.server == self.server && is_blocked)
                .then(|| Txn::default().put(Node::Slot(id), &declined, Some(version)))
        })
    }

    fn is_working_on(&self, offer: &Assignment) -> bool {
        self.jobs.values().any(|job| job.hold.assignment.target.is_same_bucket(&offer.target))
    }
}
