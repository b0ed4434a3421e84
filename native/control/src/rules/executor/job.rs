//! One bucket on one server: open, reserve, compact, snapshot, commit, close, publish.
//!
//! A pause goes from the commit back to compacting, and releasing old snapshots back to the
//! snapshot. An erasure clears the bucket's other copies before it closes.

use dredge_core::picker::{Wait, WaitKind};
use dredge_core::time::Millis;
use dredge_core::{Error, ErrorCode, quoted};

use super::claim::{JobContext, SlotClaim};
use super::work::BucketWork;
use super::{ExecutorAction, JobId, Order, WorkerReply};
use crate::api::Phase;
use crate::records::{Assignment, BucketProgress, BucketResult, Outcome, Reservation, SlotId, Txn};

/// Fluss takes no snapshot of its own while ours waits for ZooKeeper, so that wait is short.
const INTENT_TIMEOUT_MS: u64 = 60_000;
/// Each try at a snapshot may upload the whole bucket, so they get rarer.
const MIN_REST_MS: u64 = 500;
const MAX_REST_MS: u64 = 60_000;
/// A hiccup at the deadline should not cost the whole night's work.
const SAVING_GRACE_MS: u64 = 60_000;

#[derive(Clone, Copy, Debug, PartialEq)]
enum JobStage {
    // The worker is carrying out an order.
    Opening,
    Compacting,
    Paused,
    Snapshotting,
    Committing,
    Clearing,
    Closing,
    // The worker waits for its next order.
    Reserving,
    /// Dispatched, and not in the middle of anything.
    Deciding,
    /// Between two tries at the snapshot.
    Resting,
    RecordingIntent,
    Ended,
    // The worker has exited.
    Publishing,
    Over,
}

struct SnapshotTrouble {
    since: Millis,
    /// What the bucket fails as, if the latest cause lasts.
    code: ErrorCode,
    wait: Wait,
}

pub(super) struct BucketJob {
    pub claim: SlotClaim,
    stage: JobStage,
    stage_since: Millis,
    idle_since: Millis,
    work: BucketWork,
    snapshot_trouble: Option<SnapshotTrouble>,
    max_wait_ms: u64,
    is_interrupted: bool,
    /// As the steps last reported it.
    steps: BucketProgress,
    progress: BucketProgress,
    published_at: Millis,
}

impl BucketJob {
    pub fn new(slot: SlotId, assignment: Assignment, idle_since: Millis) -> Self {
        Self {
            work: BucketWork::new(assignment.target.index),
            claim: SlotClaim { slot, assignment },
            stage: JobStage::Opening,
            stage_since: idle_since,
            idle_since,
            snapshot_trouble: None,
            max_wait_ms: 0,
            is_interrupted: false,
            steps: BucketProgress::default(),
            progress: BucketProgress::default(),
            published_at: 0,
        }
    }

    pub fn is_over(&self) -> bool {
        self.stage == JobStage::Over
    }

    pub fn is_busy(&self) -> bool {
        self.work.result.server.is_some() && self.progress.phase != Phase::Waiting
    }

    pub fn result(&self) -> &BucketResult {
        &self.work.result
    }

    pub fn progress(&self) -> &BucketProgress {
        &self.progress
    }

    /// When this job's thread last did useful work.
    pub fn idle_since(&self) -> Millis {
        self.idle_since
    }

    pub fn take_progress(&mut self, progress: BucketProgress) {
        // Steps that go on after a pause start from zero, for a moment.
        if progress.bytes_done >= self.steps.bytes_done
            && progress.bytes_read >= self.steps.bytes_read
        {
            self.work.result.effort = self.claim.assignment.effort_in(&progress);
            self.steps = progress;
        }
    }

    pub fn take_reply(&mut self, reply: WorkerReply, now: Millis) {
        let next = match reply {
            WorkerReply::Opened { log_offset, position } => {
                let saved = self.claim.assignment.resume.as_ref().filter(|_| position.is_some());
                self.work.begin(saved.map_or(log_offset, |saved| saved.covered_offset), position);
                JobStage::Reserving
            }
            WorkerReply::Compacted { position, witnesses, bookmark, is_finished, work_ms } => {
                self.work.note_steps(position, witnesses, bookmark, is_finished);
                self.work.result.work_ms += work_ms;
                JobStage::Deciding
            }
            WorkerReply::Uploaded(snapshot, erasure) => {
                self.work.note_upload(snapshot, erasure);
                JobStage::RecordingIntent
            }
            WorkerReply::Committed => {
                self.work.note_commit();
                self.snapshot_trouble = None;
                JobStage::Deciding
            }
            WorkerReply::NoSnapshot(reason) => {
                self.work.note_no_snapshot(reason);
                self.snapshot_trouble = None;
                JobStage::Deciding
            }
            WorkerReply::Cleared => JobStage::Ended,
            WorkerReply::Interrupted => JobStage::Deciding,
            WorkerReply::Postponed(wait) => {
                self.note_trouble(ErrorCode::WaitExceeded, wait, now);
                JobStage::Resting
            }
            WorkerReply::Failed(Error {
                code: code @ ErrorCode::SnapshotFailed, message, ..
            }) => {
                self.note_trouble(code, Wait { kind: WaitKind::Snapshot, reason: message }, now);
                JobStage::Resting
            }
            WorkerReply::Failed(error) if self.stage != JobStage::Closing => {
                self.note_failure(&error);
                // Only a lost leadership is declined. Any other cause would meet every retry too.
                let is_to_report =
                    self.stage == JobStage::Opening && error.code != ErrorCode::Interrupted;
                if is_to_report { JobStage::Reserving } else { JobStage::Ended }
            }
            WorkerReply::Closed | WorkerReply::Failed(_) => JobStage::Publishing,
        };
        self.enter(next, now);
    }

    pub fn next(&mut self, id: JobId, context: &JobContext) -> Vec<ExecutorAction> {
        let is_paused = self.claim.is_paused(context);
        let is_stopping = self.claim.is_stopping(context);
        let must_drop_work = self.claim.must_drop_work(context);
        let must_interrupt = match self.stage {
            JobStage::Compacting => is_paused || is_stopping,
            JobStage::Paused => is_stopping || context.zk.is_some() && !is_paused,
            JobStage::Snapshotting | JobStage::Clearing => must_drop_work,
            _ => false,
        };
        let order = match self.stage {
            JobStage::Reserving => self.begin(context),
            JobStage::Deciding | JobStage::Resting | JobStage::RecordingIntent
                if must_drop_work =>
            {
                Some(Order::Close)
            }
            JobStage::Deciding => self.decide(context),
            JobStage::Resting => self.rest(context),
            JobStage::RecordingIntent => self.commit_if_recorded(context),
            JobStage::Ended => Some(Order::Close),
            _ => None,
        };
        let mut actions = Vec::from_iter(order.map(|order| self.give(id, order, context.now)));
        if must_interrupt && !std::mem::replace(&mut self.is_interrupted, true) {
            actions.push(ExecutorAction::Interrupt(id));
        }
        self.update_progress(context.now);
        actions.extend(self.write(context).map(ExecutorAction::Commit));
        actions
    }

    fn begin(&mut self, context: &JobContext) -> Option<Order> {
        context.zk?;
        let Some((reservation, _)) = self.claim.reservation(context) else {
            // An earlier try may yet apply, so the job stays until the offer is withdrawn.
            return self.claim.offer_version(context).is_none().then_some(Order::Close);
        };
        self.note_dispatch(reservation);
        self.published_at = context.now;
        self.progress = reservation.progress.clone();
        let has_opened = self.work.result.outcome == Outcome::Cancelled;
        let Some((active, _)) = self.claim.active(context).filter(|_| has_opened) else {
            return Some(Order::Close);
        };
        if active.layout.as_ref().is_some_and(|layout| *layout != context.registration.layout) {
            let server = self.claim.slot.server;
            let layout = quoted(&context.registration.layout);
            return self.fail(
                ErrorCode::LayoutsDiffer,
                format!(
                    "Server {server} writes files as {layout}, which is not the operation's \
                     target_layout. Give all servers the same kv.rocksdb.* settings, and run \
                     MIGRATE again."
                ),
            );
        }
        self.max_wait_ms = active.request.options.max_wait_ms;
        self.work.erases = active.request.options.erases;
        self.enter(JobStage::Deciding, context.now);
        self.decide(context)
    }

    fn decide(&mut self, context: &JobContext) -> Option<Order> {
        let request = self.claim.active(context).map(|(active, _)| &active.request);
        let is_paused = self.claim.is_paused(context);
        let is_stopping = self.claim.is_stopping(context);
        let needs_snapshot = self.work.needs_snapshot(self.claim.assignment.final_snapshots);
        if needs_snapshot && context.is_registered {
            return Some(Order::Snapshot);
        }
        if needs_snapshot {
            // Fluss asks ZooKeeper for a snapshot's id while it holds the bucket's write lock.
            let reason = "the server is not connected to ZooKeeper".to_owned();
            let wait = Wait { kind: WaitKind::Snapshot, reason };
            self.note_trouble(ErrorCode::Interrupted, wait, context.now);
            self.enter(JobStage::Resting, context.now);
            return None;
        }
        if let Some(erasure) = self.work.result.erasure.filter(|erasure| erasure.log_offset > 0) {
            return Some(Order::Clear(self.claim.slot, erasure));
        }
        if self.work.is_finished || is_stopping {
            return Some(Order::Close);
        }
        let request = request?;
        if is_paused {
            return Some(Order::Pause);
        }
        context
            .is_registered
            .then(|| Order::Compact(Box::new(request.clone()), self.work.position.clone()))
    }

    /// A restart of Fluss's coordinator, or a hiccup of remote storage, fails every snapshot in the
    /// cluster for a while. Giving up at once would have every server banned within seconds.
    fn rest(&mut self, context: &JobContext) -> Option<Order> {
        if !self.work.has_unsaved_steps() {
            if self.claim.is_stopping(context) {
                return Some(Order::Close);
            }
            if self.claim.is_paused(context) {
                self.snapshot_trouble = None;
                return Some(Order::Pause);
            }
        }
        let SnapshotTrouble { since, code, wait } = self.snapshot_trouble.as_ref()?;
        let pause = (self.stage_since.saturating_sub(*since) / 2).clamp(MIN_REST_MS, MAX_REST_MS);
        let is_late = self.claim.active(context).is_some_and(|(active, _)| {
            context.now >= active.deadline().saturating_add(SAVING_GRACE_MS)
        });
        if is_late || context.now.saturating_sub(*since) >= self.max_wait_ms {
            let advice = match wait.kind {
                WaitKind::Snapshot => "Check ZooKeeper, remote storage and the coordinator.",
                _ if is_late => "Try again once that has changed, or allow a longer timeout.",
                _ => "Try again once that has changed, or allow a longer wait.",
            };
            return self.fail(*code, format!("Gave up, because {}. {advice}", wait.reason));
        }
        (context.is_registered && context.now >= self.stage_since + pause)
            .then_some(Order::Snapshot)
    }

    /// The commit waits for its intent to be stored. If this server dies, the coordinator needs it.
    fn commit_if_recorded(&mut self, context: &JobContext) -> Option<Order> {
        if context.now.saturating_sub(self.stage_since) > INTENT_TIMEOUT_MS {
            let message = "The server lost ZooKeeper before it could commit its snapshot.";
            return self.fail(ErrorCode::Interrupted, message.to_owned());
        }
        let (reservation, _) = self.claim.reservation(context).filter(|_| context.is_registered)?;
        self.missing_intent(reservation).is_none().then_some(Order::Commit)
    }

    /// The intent to store, unless the slot has it. The slot may hold that of an earlier try.
    fn missing_intent(&self, reservation: &Reservation) -> Option<BucketResult> {
        let noted = reservation.commit_intent.as_ref().map(|intent| intent.snapshot);
        Some(self.work.result_if_committed()).filter(|intent| noted != Some(intent.snapshot))
    }

    fn write(&mut self, context: &JobContext) -> Option<Txn> {
        match self.stage {
            JobStage::Opening | JobStage::Over => return None,
            JobStage::Reserving => return self.claim.reserve(context),
            // The worker has exited, so an ended bucket holds nothing on its server.
            JobStage::Publishing => {
                // A worker can exit while the write that reserves its slot is on its way.
                if let Some((reservation, _)) = self.claim.reservation(context) {
                    self.note_dispatch(reservation);
                }
                let txn = self.claim.finish(&self.work.result, context);
                if txn.is_none() && context.zk.is_some() {
                    self.stage = JobStage::Over;
                }
                return txn;
            }
            _ => {}
        }
        let (old, version) = self.claim.reservation(context)?;
        let intent = (self.stage == JobStage::RecordingIntent && context.is_registered)
            .then(|| self.missing_intent(old))
            .flatten();
        let is_due = context.now.saturating_sub(self.published_at) >= context.cycle_ms;
        let is_urgent = intent.is_some() || old.progress.is_paused() != self.progress.is_paused();
        if !is_urgent && (!is_due || old.progress == self.progress) {
            return None;
        }
        self.published_at = context.now;
        let reservation = Reservation {
            progress: self.progress.clone(),
            progress_time: context.now,
            commit_intent: intent.or_else(|| old.commit_intent.clone()),
            saved: self.work.result.saved.clone(),
            ..old.clone()
        };
        Some(self.claim.update(reservation, version))
    }

    fn update_progress(&mut self, now: Millis) {
        let steps = &self.steps;
        let waiting = |kind, reason: &str| (Phase::Waiting, Some(kind), Some(reason.to_owned()));
        let (phase, waiting_kind, waiting_reason) = match (self.stage, &self.snapshot_trouble) {
            (JobStage::Compacting, _) => {
                (steps.phase, steps.waiting_kind, steps.waiting_reason.clone())
            }
            (JobStage::Paused, _) => waiting(WaitKind::Paused, "the operation is paused"),
            (JobStage::Resting, Some(SnapshotTrouble { wait, .. })) => {
                waiting(wait.kind, &wait.reason)
            }
            (
                JobStage::Opening | JobStage::Reserving | JobStage::Deciding | JobStage::Resting,
                _,
            ) => return,
            (JobStage::Snapshotting, _) => (Phase::Snapshotting, None, None),
            (JobStage::RecordingIntent | JobStage::Committing, _) => {
                (Phase::Committing, None, None)
            }
            (JobStage::Clearing | JobStage::Ended | JobStage::Closing, _) => {
                (Phase::CleaningUp, None, None)
            }
            (JobStage::Publishing | JobStage::Over, _) => (Phase::Publishing, None, None),
        };
        let is_same = (phase, waiting_kind) == (self.progress.phase, self.progress.waiting_kind);
        let phase_time = if is_same { self.progress.phase_time } else { now };
        self.progress =
            BucketProgress { phase, phase_time, waiting_kind, waiting_reason, ..*steps };
    }

    fn fail(&mut self, code: ErrorCode, message: String) -> Option<Order> {
        self.note_failure(&Error::new(code, message));
        Some(Order::Close)
    }

    fn note_dispatch(&mut self, reservation: &Reservation) {
        self.work.result.server = Some(self.claim.slot.server);
        self.work.result.start_time = Some(reservation.start_time);
    }

    fn note_failure(&mut self, error: &Error) {
        let Assignment { operation, target, .. } = &self.claim.assignment;
        let mut message = error.message.clone();
        if matches!(error.code, ErrorCode::Interrupted | ErrorCode::SnapshotFailed) {
            message +=
                &format!(" Its rows are safe; go on with the option 'continue={operation}'.");
        }
        self.work.note_failure(target, &Error::new(error.code, message));
    }

    fn note_trouble(&mut self, code: ErrorCode, wait: Wait, now: Millis) {
        let since = self.snapshot_trouble.as_ref().map_or(now, |trouble| trouble.since);
        self.snapshot_trouble = Some(SnapshotTrouble { since, code, wait });
    }

    fn give(&mut self, id: JobId, order: Order, now: Millis) -> ExecutorAction {
        let stage = match order {
            Order::Compact(..) => JobStage::Compacting,
            Order::Pause => JobStage::Paused,
            Order::Snapshot => JobStage::Snapshotting,
            Order::Commit => JobStage::Committing,
            Order::Clear(..) => JobStage::Clearing,
            Order::Close => JobStage::Closing,
        };
        self.enter(stage, now);
        self.is_interrupted = false;
        ExecutorAction::Order(id, order)
    }

    /// Books the time of the stage that ends. The steps report their own, without their waits.
    fn enter(&mut self, stage: JobStage, now: Millis) {
        let spent = now.saturating_sub(self.stage_since);
        match self.stage {
            JobStage::Compacting | JobStage::Paused | JobStage::Resting => self.idle_since = now,
            JobStage::Snapshotting | JobStage::Committing | JobStage::Clearing => {
                self.work.result.work_ms += spent;
                self.idle_since = now;
            }
            _ => self.work.result.overhead_ms += spent,
        }
        self.work.result.end_time = now;
        self.stage = stage;
        self.stage_since = now;
    }
}
