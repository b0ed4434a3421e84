//! One checker for each promise. They compare the records with what really happened.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use dredge_control::api::{CompactionInfo, OperationId, Request, RequestKey, ServerId, Stop};
use dredge_control::records::{
    Assignment, BucketResult, Node, Operation, Outcome, Plan, Reservation, ResultFile, Slot,
    SlotId, Txn, Write,
};
use dredge_core::ErrorCode;
use dredge_core::envelope::decode;
use dredge_core::time::Millis;

use crate::fluss::{BucketId, Fluss, Storage, id_of};

pub const CYCLE_MS: u64 = 100;
const MAX_RECORD_BYTES: usize = 4096;

/// What the seeds must reach between them, or the simulation proves less than it seems to.
pub const EVENTS: [&str; 35] = [
    "lost request",
    "lost reply",
    "late write",
    "identical request",
    "refused request",
    "results read back",
    "noted snapshot found",
    "noted snapshot missing",
    "segment",
    "declined",
    "success",
    "success without a snapshot",
    "snapshot tried again",
    "saved unfinished",
    "paused",
    "resumed",
    "continued",
    "interrupted while paused",
    "preempted",
    "cancelled bucket",
    "abandoned",
    "interrupted",
    "dropped",
    "failing server",
    "results without a file",
    "not proved",
    "state erased",
    "erased",
    "work in a window",
    "second round",
    "round goes on",
    "set aside",
    "dropped while running",
    "schedule done",
    "turn ended",
];

pub type WorkerId = i64;

#[derive(Default)]
pub struct Checks {
    pub violation: Option<(u8, String)>,
    pub seen: BTreeSet<&'static str>,
    pub fingerprint: u64,
    pub operations: BTreeMap<OperationId, Operation>,
    plans: BTreeMap<OperationId, (RequestKey, Plan)>,
    dispatched: BTreeMap<OperationId, BTreeSet<u32>>,
    started: BTreeMap<OperationId, BTreeSet<u32>>,
    working: BTreeMap<WorkerId, Working>,
    reservations: BTreeMap<SlotId, Reservation>,
    /// How many buckets each server has failed.
    failures: BTreeMap<(OperationId, ServerId), u32>,
}

struct Working {
    assignment: Assignment,
    process: i64,
}

impl Checks {
    pub fn saw(&mut self, event: &'static str) {
        self.seen.insert(event);
    }

    pub fn require(&mut self, promise: u8, holds: bool, why: impl FnOnce() -> String) {
        if !holds && self.violation.is_none() {
            self.violation = Some((promise, why()));
        }
    }

    pub fn planned(&mut self, id: OperationId, key: RequestKey, plan: Plan) {
        self.plans.insert(id, (key, plan));
    }

    pub fn answered(&mut self, request: &Request, id: &OperationId) {
        let is_identical = self.operations[id].request == *request;
        self.require(1, is_identical, || format!("a different request was given {id}"));
    }

    pub fn status_read(&mut self, status: &CompactionInfo) {
        let CompactionInfo { total, pending, running, succeeded, failed, cancelled, .. } = status;
        let adds_up = *total == pending + running + succeeded + failed + cancelled;
        self.require(4, adds_up, || format!("the counts do not add up: {status:?}"));
    }

    pub fn work_started(
        &mut self,
        worker: WorkerId,
        assignment: &Assignment,
        bucket: BucketId,
        (process, threads): (i64, u32),
        is_connected: bool,
    ) {
        let Assignment { operation, target, .. } = assignment;
        let planned = self.plans[operation].1.target(target.index).map(|target| id_of(&target));
        self.require(2, planned == Some(bucket), || format!("{bucket:?} is not in the plan"));

        let beside: Vec<_> = self.working.values().filter(|w| w.process == process).collect();
        let is_twice = beside.iter().any(|other| id_of(&other.assignment.target) == bucket);
        let has_thread = beside.len() < threads as usize;
        self.require(3, has_thread && !is_twice, || format!("{target} starts beside too much"));

        let is_durable = self.dispatched.get(operation).is_some_and(|d| d.contains(&target.index));
        let is_first = self.started.entry(operation.clone()).or_default().insert(target.index);
        self.require(4, is_durable && is_first, || format!("{target} starts without a dispatch"));

        self.require(10, is_connected, || "a disconnected server starts steps".to_owned());
        self.working.insert(worker, Working { assignment: assignment.clone(), process });
    }

    /// Work may go on only from where a committed snapshot holds it.
    pub fn continued(&mut self, steps: u64, saved: &[u64]) {
        if steps > 0 {
            self.saw("continued");
            self.require(5, saved.contains(&steps), || format!("no snapshot holds {steps} steps"));
        }
    }

    pub fn zookeeper_needed(&mut self, is_connected: bool) {
        self.require(10, is_connected, || "a disconnected server snapshots or commits".to_owned());
    }

    pub fn interrupted(&mut self, is_committing: bool) {
        self.require(10, !is_committing, || "a commit is interrupted".to_owned());
    }

    pub fn worker_exited(&mut self, worker: WorkerId) {
        self.working.remove(&worker);
    }

    pub fn file_written(&mut self, name: &str, is_new: bool) {
        self.require(7, is_new, || format!("the file {name} is written twice"));
    }

    pub fn applied(&mut self, txn: &Txn, fluss: &Fluss, storage: &Storage, now: Millis) {
        for (node, write) in &txn.writes {
            let (Write::Create { bytes } | Write::Set { bytes, .. }) = write else { continue };
            let mut hasher = DefaultHasher::new();
            (self.fingerprint, bytes).hash(&mut hasher);
            self.fingerprint = hasher.finish();
            self.require(7, bytes.len() <= MAX_RECORD_BYTES, || format!("{node:?} is too large"));
            match node {
                Node::Slot(id) => self.slot_written(*id, decode("slot", bytes).unwrap(), fluss),
                Node::Operation(_) => {
                    self.operation_written(
                        decode("operation", bytes).unwrap(),
                        fluss,
                        storage,
                        now,
                    );
                }
                _ => {}
            }
        }
    }

    fn slot_written(&mut self, id: SlotId, slot: Slot, fluss: &Fluss) {
        match (self.reservations.remove(&id), slot) {
            (None, Slot::Reserved(Assignment { operation, target, .. }, reservation)) => {
                let is_first = self.dispatched.entry(operation).or_default().insert(target.index);
                self.require(4, is_first, || format!("{target} is dispatched again"));
                self.reservations.insert(id, reservation);
            }
            (Some(old), Slot::Reserved(_, new)) => {
                let is_due = new.progress_time >= old.progress_time + CYCLE_MS;
                let is_paused = new.progress.is_paused();
                self.seen.extend(is_paused.then_some("paused"));
                self.require(
                    8,
                    is_due
                        || new.commit_intent != old.commit_intent
                        || is_paused != old.progress.is_paused(),
                    || "progress is too frequent".into(),
                );
                self.reservations.insert(id, new);
            }
            (_, Slot::Finished(assignment, result)) => {
                let has_exited = !self.working.values().any(|w| w.assignment == assignment);
                self.require(6, has_exited, || format!("{assignment:?} ends while it still runs"));
                self.check_snapshot(&assignment.operation, &result, fluss);
                *self.failures.entry((assignment.operation, id.server)).or_default() +=
                    u32::from(matches!(result.outcome, Outcome::Failed(_)));
            }
            (_, Slot::Declined(_)) => self.saw("declined"),
            _ => {}
        }
    }

    fn operation_written(&mut self, new: Operation, fluss: &Fluss, storage: &Storage, now: Millis) {
        let others = || self.operations.values().filter(|other| other.id != new.id);
        let is_alone = others().all(|other| other.end.is_some());
        let is_once = others().all(|other| self.plans[&other.id].0 != self.plans[&new.id].0);
        self.require(1, is_alone, || "two operations are active".to_owned());
        self.require(1, is_once, || "one request started two operations".to_owned());
        if new.end.is_some() {
            self.check_results(&new, fluss, storage, now);
        }
        let old = self.operations.insert(new.id.clone(), new);
        self.require(9, old.is_none_or(|old| old.end.is_none()), || "an end is undone".to_owned());
    }

    fn check_results(
        &mut self,
        operation: &Operation,
        fluss: &Fluss,
        storage: &Storage,
        now: Millis,
    ) {
        let id = &operation.id;
        let mut indexes = BTreeSet::new();
        let mut given_up = BTreeSet::new();
        let mut next = operation.results.clone();
        while let Some(name) = next {
            let Ok(file) = storage.read::<ResultFile>(id, &name) else {
                return self.require(7, false, || format!("the file {name} is missing"));
            };
            self.seen.extend(file.is_segment.then_some("segment"));
            for result in &file.results {
                self.require(4, indexes.insert(result.index), || {
                    format!("{result:?} is there twice")
                });
                self.check_snapshot(id, result, fluss);
                self.check_reason(operation, result, fluss, now);
                if let Outcome::Failed(error) = &result.outcome
                    && matches!(error.code, ErrorCode::Abandoned | ErrorCode::Interrupted)
                {
                    given_up.insert(result.index);
                }
                // The coordinator may finish the record of a server that has not heard of it yet.
                given_up.extend(result.snapshot.map(|_| result.index));
            }
            next = file.previous;
        }

        let is_stopped = operation.end.as_ref().is_some_and(|end| end.stop.is_some());
        let stop = operation.end.as_ref().and_then(|end| end.stop.as_ref());
        self.seen.extend((stop == Some(&Stop::Preempted)).then_some("preempted"));
        let counted = operation.tally.ended() as usize;
        if indexes.len() < counted {
            self.saw("results without a file");
            return self.require(7, is_stopped, || "results are missing".to_owned());
        }
        let is_complete = counted == operation.total as usize || is_stopped;
        self.require(7, is_complete && indexes.len() == counted, || {
            "the tally is wrong".to_owned()
        });
        let all_end =
            self.dispatched.get(id).is_none_or(|dispatched| dispatched.is_subset(&indexes));
        self.require(6, all_end, || "a dispatched bucket has no result".to_owned());
        let mut running =
            self.working.values().map(|w| &w.assignment).filter(|a| a.operation == *id);
        let all_exited = running.all(|assignment| given_up.contains(&assignment.target.index));
        self.require(6, all_exited, || "the operation ends while its work still runs".to_owned());
    }

    fn check_snapshot(&mut self, id: &OperationId, result: &BucketResult, fluss: &Fluss) {
        let bucket = id_of(&self.plans[id].1.target(result.index).unwrap());
        let is_final = result.snapshot.map(|snapshot| fluss.snapshot(bucket, snapshot.id));
        let (holds, event) = match (&result.outcome, is_final) {
            (Outcome::Succeeded, None) if fluss.buckets[&bucket].is_never_written => {
                (result.no_snapshot_reason.is_some(), "success without a snapshot")
            }
            (Outcome::Succeeded, _) => (is_final == Some(Some(true)), "success"),
            (Outcome::Failed(_), Some(is_final)) => {
                (is_final == Some(false), "interrupted while paused")
            }
            (_, Some(is_final)) => (is_final == Some(false), "saved unfinished"),
            (Outcome::Cancelled, None) => (true, "cancelled bucket"),
            (Outcome::Failed(_), None) => return,
        };
        self.saw(event);
        self.require(5, holds, || format!("Fluss has no such snapshot: {result:?}"));
    }

    /// A bucket follows its leader: only these causes may end it without a dispatch.
    fn check_reason(
        &mut self,
        operation: &Operation,
        result: &BucketResult,
        fluss: &Fluss,
        now: Millis,
    ) {
        let Outcome::Failed(error) = &result.outcome else { return };
        let bucket = id_of(&self.plans[&operation.id].1.target(result.index).unwrap());
        let has_waited = now - operation.create_time >= operation.request.options.max_wait_ms;
        let options = &operation.request.options;
        let is_late = now - operation.create_time >= options.timeout_ms
            || operation.end.as_ref().is_some_and(|end| end.stop == Some(Stop::Deadline));
        let (holds, event) = match error.code {
            // It could not save its work in the minute after the deadline.
            ErrorCode::WaitExceeded if is_late && result.server.is_some() => {
                (true, "failed bucket")
            }
            ErrorCode::BucketDropped => (fluss.is_dropped(bucket), "dropped"),
            ErrorCode::ServerFailing => {
                let failures = |server| self.failures.get(&(operation.id.clone(), server));
                let has_struck =
                    |server| failures(server).unwrap_or(&0) + operation.tally.abandoned >= 3;
                ((0..3).any(has_struck), "failing server")
            }
            ErrorCode::WaitExceeded | ErrorCode::NotInstalled => (has_waited, "no leader"),
            ErrorCode::Abandoned => (result.server.is_some(), "abandoned"),
            ErrorCode::Interrupted => (result.server.is_some(), "interrupted"),
            _ => (result.server.is_some(), "failed bucket"),
        };
        self.saw(event);
        self.require(4, holds, || format!("a bucket fails without its cause: {result:?}"));
    }
}
