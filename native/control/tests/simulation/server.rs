//! A TabletServer process: the executor's rules, and workers that take their time.

use std::collections::BTreeMap;

use dredge_control::api::{Erasure, Revision, ServerId};
use dredge_control::records::{Assignment, BucketProgress, ServerRegistration, Snapshot};
use dredge_control::rules::executor::{Executor, ExecutorAction, JobId, Order, WorkerReply};
use dredge_core::picker::{ResumePoint, Wait, WaitKind};
use dredge_core::{Error, ErrorCode};

use crate::calendar::work_starts;
use crate::checks::{CYCLE_MS, WorkerId};
use crate::fluss::{BucketId, id_of};
use crate::link::{Link, State};
use crate::world::{Env, Sabotage};

pub struct ServerProcess {
    id: ServerId,
    process: i64,
    threads: u32,
    rules: Executor,
    pub link: Link,
    workers: BTreeMap<JobId, Worker>,
}

struct Worker {
    id: WorkerId,
    assignment: Assignment,
    bucket: BucketId,
    epoch: Option<u32>,
    task: Option<Task>,
    is_interrupted: bool,
    is_stuck: bool,
    has_started: bool,
    steps: u64,
    is_finished: bool,
    snapshot: i64,
    log_end: i64,
    erases: bool,
    /// Whether the latest upload, and whether a committed one, holds the erasure.
    is_upload_erased: bool,
    is_erased: bool,
}

enum Task {
    Open,
    Obey(Order),
    Answer(WorkerReply),
}

impl ServerProcess {
    pub fn start(id: ServerId, threads: u32, env: &mut Env) -> Self {
        let process = env.fluss.new_id();
        let registration = ServerRegistration {
            incarnation: format!("t{process}"),
            threads: threads + u32::from(env.is(Sabotage::ExtraThread)),
            layout: String::new(),
            revision: Revision::CURRENT,
        };
        let cycle_ms = if env.is(Sabotage::PublishEveryChange) { 0 } else { CYCLE_MS };
        let rules = Executor::new(id, registration, cycle_ms);
        Self {
            id,
            process,
            threads,
            rules,
            link: Link::new(Some(id), env),
            workers: BTreeMap::new(),
        }
    }

    pub fn kill(self, env: &mut Env) {
        self.link.disconnect(env);
        self.workers.values().for_each(|worker| env.checks.worker_exited(worker.id));
    }

    pub fn has_workers(&self) -> bool {
        !self.workers.is_empty()
    }

    pub fn step(&mut self, env: &mut Env) {
        self.step_workers(env);
        let zk = match self.link.step(env) {
            State::Busy => return,
            State::Disconnected if !env.is(Sabotage::IgnoreDisconnection) => None,
            _ => Some(&self.link.zk),
        };
        for action in self.rules.next(zk, env.now) {
            match action {
                ExecutorAction::Commit(txn) => self.link.commit(txn),
                ExecutorAction::Open(job, assignment, options) => {
                    self.workers.insert(job, Worker::new(assignment, options.erases, env));
                }
                ExecutorAction::Interrupt(job) => {
                    let worker = self.workers.get_mut(&job).unwrap();
                    worker.is_interrupted = true;
                    let is_committing = matches!(worker.task, Some(Task::Obey(Order::Commit)));
                    env.checks.interrupted(is_committing);
                }
                ExecutorAction::Order(job, order) => self.order(job, order, env),
            }
        }
    }

    fn order(&mut self, job: JobId, order: Order, env: &mut Env) {
        let is_connected = self.link.is_connected(env);
        let worker = self.workers.get_mut(&job).unwrap();
        assert!(worker.task.is_none(), "{order:?} was given to a busy worker");
        if let Order::Compact(..) = order {
            work_starts(&worker.assignment.operation, env);
        }
        match order {
            Order::Compact(_, ref position) if worker.has_started => {
                env.checks.saw("resumed");
                env.checks.zookeeper_needed(is_connected);
                assert_eq!(position.as_ref().unwrap().report.steps, worker.steps);
            }
            Order::Compact(_, ref position) => {
                worker.has_started = true;
                worker.steps = position.as_ref().map_or(0, |position| position.report.steps);
                env.checks.continued(worker.steps, env.fluss.saved_steps(worker.bucket));
                let Worker { id, assignment, bucket, .. } = &*worker;
                let process = (self.process, self.threads);
                env.checks.work_started(*id, assignment, *bucket, process, is_connected);
            }
            Order::Snapshot => {
                env.checks.seen.extend((worker.snapshot >= 0).then_some("snapshot tried again"));
                env.checks.zookeeper_needed(is_connected);
            }
            Order::Commit => env.checks.zookeeper_needed(is_connected),
            Order::Close if env.is(Sabotage::ReportExitEarly) => {
                self.rules.take_reply(job, WorkerReply::Closed, env.now);
            }
            _ => {}
        }
        (worker.task, worker.is_interrupted) = (Some(Task::Obey(order)), false);
    }

    fn step_workers(&mut self, env: &mut Env) {
        self.workers.retain(|job, worker| {
            worker.is_stuck = (worker.is_stuck || env.fault(0.001)) && env.keeps_workers_stuck;
            let is_compacting = matches!(worker.task, Some(Task::Obey(Order::Compact(..))));
            let is_endless = is_compacting && env.endless.contains(&worker.bucket);
            if worker.is_stuck || is_endless || env.fault(0.3) {
                return true;
            }
            let reply = worker.step(self.id, env);
            let progress = BucketProgress {
                bytes_done: worker.steps,
                bytes_total: env.steps_per_bucket,
                ..BucketProgress::default()
            };
            self.rules.take_progress(*job, progress);
            let has_exited = reply == Some(WorkerReply::Closed);
            if has_exited {
                env.checks.worker_exited(worker.id);
            }
            if let Some(reply) = reply {
                self.rules.take_reply(*job, reply, env.now);
            }
            !has_exited
        });
    }
}

impl Worker {
    fn new(assignment: Assignment, erases: bool, env: &mut Env) -> Self {
        let target = &assignment.target;
        let bucket = match env.is(Sabotage::OpenByName) {
            true => (env.fluss.tables[&target.group.table], target.bucket),
            false => id_of(target),
        };
        Self {
            id: env.fluss.new_id(),
            assignment,
            bucket,
            epoch: None,
            task: Some(Task::Open),
            is_interrupted: false,
            is_stuck: false,
            has_started: false,
            steps: 0,
            is_finished: false,
            snapshot: -1,
            log_end: 0,
            erases,
            is_upload_erased: false,
            is_erased: false,
        }
    }

    fn step(&mut self, server: ServerId, env: &mut Env) -> Option<WorkerReply> {
        let failed = |code| WorkerReply::Failed(Error::new(code, "simulated"));
        let epoch = env.fluss.epoch_at(self.bucket, server);
        let task = self.task.take()?;
        if let Task::Open = task {
            self.epoch = epoch;
        }
        Some(match task {
            Task::Answer(reply) => reply,
            Task::Obey(Order::Close) => WorkerReply::Closed,
            Task::Obey(Order::Clear(_, erasure)) => {
                let copies = &mut env.fluss.buckets.get_mut(&self.bucket).unwrap().copies;
                copies.clear(erasure, || !env.has_faults || env.random.u8(..4) > 0);
                WorkerReply::Cleared
            }
            _ if epoch.is_none() || epoch != self.epoch => failed(ErrorCode::Interrupted),
            Task::Open if env.opening_panics => {
                self.task = Some(Task::Answer(WorkerReply::Closed));
                failed(ErrorCode::Internal)
            }
            Task::Open if env.sick_server == Some(server) && self.bucket.1 == 0 => {
                failed(ErrorCode::Internal)
            }
            Task::Open => {
                let saved = self.assignment.resume.as_ref().filter(|_| !env.loses_snapshots);
                let position = saved.map(|saved| Box::new(saved.position.clone()));
                self.log_end = env.fluss.buckets[&self.bucket].copies.log_end;
                WorkerReply::Opened { log_offset: self.log_end, position }
            }
            Task::Obey(Order::Pause) if self.is_interrupted => WorkerReply::Interrupted,
            Task::Obey(Order::Pause) => {
                self.task = Some(task);
                return None;
            }
            Task::Obey(Order::Compact(..)) if env.sick_server == Some(server) => {
                failed(ErrorCode::StepFailed)
            }
            Task::Obey(Order::Compact(..))
                if let Some(code) = env.sick_tables.get(&self.bucket.0) =>
            {
                failed(*code)
            }
            Task::Obey(Order::Compact(..)) => {
                self.steps += u64::from(!env.needs_no_step);
                self.is_finished =
                    !self.is_interrupted && !env.fault(0.6) && self.steps >= env.steps_per_bucket;
                if !self.is_finished && !self.is_interrupted {
                    self.task = Some(task);
                    return None;
                }
                if self.is_finished {
                    let is_scanned = env.fault(0.1);
                    let bucket = env.fluss.buckets.get_mut(&self.bucket).unwrap();
                    bucket.copies.compact(self.log_end, is_scanned);
                }
                let mut position =
                    Box::new(ResumePoint { bytes_done: self.steps, ..ResumePoint::default() });
                position.report.steps = self.steps;
                WorkerReply::Compacted {
                    position,
                    witnesses: Default::default(),
                    bookmark: None,
                    is_finished: self.is_finished,
                    work_ms: 1,
                }
            }
            Task::Obey(Order::Snapshot) if self.is_interrupted => WorkerReply::Interrupted,
            Task::Obey(Order::Snapshot) if env.fluss.buckets[&self.bucket].is_never_written => {
                WorkerReply::NoSnapshot("simulated".to_owned())
            }
            Task::Obey(Order::Snapshot) if env.is_disk_short || env.fault(0.01) => {
                WorkerReply::Postponed(Wait {
                    kind: WaitKind::Disk,
                    reason: "simulated".to_owned(),
                })
            }
            _ if env.storage.is_down || env.fault(0.03) => failed(ErrorCode::SnapshotFailed),
            Task::Obey(Order::Snapshot) => {
                self.snapshot = env.fluss.new_id();
                let bucket = env.fluss.buckets.get_mut(&self.bucket).unwrap();
                let is_due = self.erases && self.is_finished && !self.is_erased;
                let erasure =
                    is_due.then(|| bucket.copies.scrub()).flatten().map(|next_file| Erasure {
                        log_offset: self.log_end,
                        leader_epoch: bucket.epoch as i32,
                        next_file,
                        ancestor_time: 0,
                        snapshot_id: self.snapshot,
                    });
                self.is_upload_erased = erasure.is_some();
                bucket.copies.upload(self.snapshot);
                WorkerReply::Uploaded(Snapshot { id: self.snapshot, log_offset: 0 }, erasure)
            }
            Task::Obey(Order::Commit) => {
                let bucket = env.fluss.buckets.get_mut(&self.bucket).unwrap();
                let is_whole = !self.erases || self.is_upload_erased || self.is_erased;
                bucket.snapshots.push((self.snapshot, self.is_finished && is_whole));
                bucket.copies.commit(self.snapshot);
                bucket.saved_steps.push(self.steps);
                // Fluss's confirmation comes later, or is lost.
                let is_lost = env.fault(0.03);
                self.is_erased |= self.is_upload_erased && !is_lost;
                let reply = if is_lost {
                    failed(ErrorCode::SnapshotFailed)
                } else {
                    WorkerReply::Committed
                };
                self.task = Some(Task::Answer(reply));
                return None;
            }
        })
    }
}
