//! One bucket on one server: open, reserve, compact, snapshot, note, commit, close, publish.
//!
//! A pause goes from the commit back to compacting, and releasing old snapshots back to the
//! snapshot.

use super::hold::{Context, Hold};
use super::work::Work;
use super::{Action, JobId, Order, Reply};
use crate::planner::{Wait, WaitKind};
use crate::protocol::{
    Assignment, BucketResult, Millis, Outcome, Phase, Progress, Reservation, SlotId, Txn,
};
use crate::{Error, ErrorCode, quoted};

/// Fluss takes no snapshot of its own while ours waits for ZooKeeper, so that wait is short.
const NOTE_LIMIT_MS: u64 = 60_000;
/// Each try at a snapshot may upload the whole bucket, so they get rarer.
const MIN_REST_MS: u64 = 500;
const MAX_REST_MS: u64 = 60_000;
/// A hiccup at the deadline should not cost the whole night's work.
const SAVING_GRACE_MS: u64 = 60_000;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Stage {
    // The worker is carrying out an order.
    Opening,
    Compacting,
    Paused,
    Snapshotting,
    Committing,
    Closing,
    // The worker waits for its next order.
    Reserving,
    /// Dispatched, and not in the middle of anything.
    Deciding,
    /// Between two tries at the snapshot.
    Resting,
    Noting,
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

pub(super) struct Job {
    pub hold: Hold,
    stage: Stage,
    stage_since: Millis,
    idle_since: Millis,
    work: Work,
    snapshot_trouble: Option<SnapshotTrouble>,
    max_wait_ms: u64,
    is_interrupted: bool,
    /// As the steps last reported it.
    steps: Progress,
    progress: Progress,
    published_at: Millis,
}

impl Job {
    pub fn new(slot: SlotId, assignment: Assignment, idle_since: Millis) -> Self {
        Self {
            work: Work::new(assignment.target.index),
            hold: Hold { slot, assignment },
            stage: Stage::Opening,
            stage_since: idle_since,
            idle_since,
            snapshot_trouble: None,
            max_wait_ms: 0,
            is_interrupted: false,
            steps: Progress::default(),
            progress: Progress::default(),
            published_at: 0,
        }
    }

    pub fn is_over(&self) -> bool {
        self.stage == Stage::Over
    }

    pub fn is_busy(&self) -> bool {
        self.work.result.server.is_some() && self.progress.phase != Phase::Waiting
    }

    pub fn result(&self) -> &BucketResult {
        &self.work.result
    }

    pub fn progress(&self) -> &Progress {
        &self.progress
    }

    /// When this job's thread last did useful work.
    pub fn idle_since(&self) -> Millis {
        self.idle_since
    }

    pub fn take_progress(&mut self, progress: Progress) {
        // Steps that go on after a pause start from zero, for a moment.
        if progress.bytes_done >= self.steps.bytes_done
            && progress.bytes_read >= self.steps.bytes_read
        {
            self.work.result.effort = self.hold.assignment.effort_in(&progress);
            self.steps = progress;
        }
    }

    pub fn take_reply(&mut self, reply: Reply, now: Millis) {
        let next = match reply {
            Reply::Opened { log_offset, holds_saved_work } => {
                let resume = self.hold.assignment.resume.as_deref();
                self.work.begin(log_offset, resume.filter(|_| holds_saved_work));
                Stage::Reserving
            }
            Reply::Compacted { position, witnesses, is_finished, work_ms } => {
                self.work.note_steps(position, witnesses, is_finished);
                self.work.result.work_ms += work_ms;
                Stage::Deciding
            }
            Reply::Uploaded(snapshot) => {
                self.work.uploaded = Some(snapshot);
                Stage::Noting
            }
            Reply::Committed => {
                self.work.note_commit();
                self.snapshot_trouble = None;
                Stage::Deciding
            }
            Reply::NoSnapshot(reason) => {
                self.work.note_no_snapshot(reason);
                self.snapshot_trouble = None;
                Stage::Deciding
            }
            Reply::Interrupted => Stage::Deciding,
            Reply::Postponed(wait) => {
                self.note_trouble(ErrorCode::WaitExceeded, wait, now);
                Stage::Resting
            }
            Reply::Failed(Error { code: code @ ErrorCode::SnapshotFailed, message, .. }) => {
                self.note_trouble(code, Wait { kind: WaitKind::Snapshot, reason: message }, now);
                Stage::Resting
            }
            Reply::Failed(error) if self.stage != Stage::Closing => {
                self.note_failure(&error);
                // Only a lost leadership is declined. Any other cause would meet every retry too.
                let is_to_report =
                    self.stage == Stage::Opening && error.code != ErrorCode::Interrupted;
                if is_to_report { Stage::Reserving } else { Stage::Ended }
            }
            Reply::Closed | Reply::Failed(_) => Stage::Publishing,
        };
        self.enter(next, now);
    }

    pub fn next(&mut self, id: JobId, context: &Context) -> Vec<Action> {
        let (is_paused, is_stopping) =
            (self.hold.is_paused(context), self.hold.is_stopping(context));
        let must_drop_work = self.hold.must_drop_work(context);
        let must_interrupt = match self.stage {
            Stage::Compacting => is_paused || is_stopping,
            Stage::Paused => is_stopping || context.view.is_some() && !is_paused,
            Stage::Snapshotting => must_drop_work,
            _ => false,
        };
        let order = match self.stage {
            Stage::Reserving => self.begin(context),
            Stage::Deciding | Stage::Resting | Stage::Noting if must_drop_work => {
                Some(Order::Close)
            }
            Stage::Deciding => self.decide(context),
            Stage::Resting => self.rest(context),
            Stage::Noting => self.commit_if_noted(context),
            Stage::Ended => Some(Order::Close),
            _ => None,
        };
        let mut actions = Vec::from_iter(order.map(|order| self.give(id, order, context.now)));
        if must_interrupt && !std::mem::replace(&mut self.is_interrupted, true) {
            actions.push(Action::Interrupt(id));
        }
        self.update_progress(context.now);
        actions.extend(self.write(context).map(Action::Commit));
        actions
    }

    fn begin(&mut self, context: &Context) -> Option<Order> {
        context.view?;
        let Some((reservation, _)) = self.hold.reservation(context) else {
            // An earlier try may yet apply, so the job stays until the offer is withdrawn.
            return self.hold.offer_version(context).is_none().then_some(Order::Close);
        };
        self.work.result.server = Some(self.hold.slot.server);
        self.work.result.start_time = Some(reservation.start_time);
        (self.published_at, self.progress) = (context.now, reservation.progress.clone());
        let has_opened = self.work.result.outcome == Outcome::Cancelled;
        let Some((control, _)) = self.hold.control(context).filter(|_| has_opened) else {
            return Some(Order::Close);
        };
        if control.layout.as_ref().is_some_and(|layout| *layout != context.presence.layout) {
            let (server, layout) = (self.hold.slot.server, quoted(&context.presence.layout));
            return self.fail(
                ErrorCode::LayoutsDiffer,
                format!(
                    "Server {server} writes files as {layout}, which is not the operation's \
                     target_layout. Give all servers the same kv.rocksdb.* settings, and run \
                     MIGRATE again."
                ),
            );
        }
        self.max_wait_ms = control.request.options.max_wait_ms;
        self.enter(Stage::Deciding, context.now);
        self.decide(context)
    }

    fn decide(&mut self, context: &Context) -> Option<Order> {
        let request = self.hold.control(context).map(|(control, _)| &control.request);
        let (is_paused, is_stopping) =
            (self.hold.is_paused(context), self.hold.is_stopping(context));
        let needs_snapshot = self.work.needs_snapshot(self.hold.assignment.final_snapshots);
        if needs_snapshot && context.is_present {
            return Some(Order::Snapshot);
        }
        if needs_snapshot {
            // Fluss asks ZooKeeper for a snapshot's id while it holds the bucket's write lock.
            let reason = "the server is not connected to ZooKeeper".to_owned();
            let wait = Wait { kind: WaitKind::Snapshot, reason };
            self.note_trouble(ErrorCode::Interrupted, wait, context.now);
            self.enter(Stage::Resting, context.now);
            return None;
        }
        if self.work.is_finished || is_stopping {
            return Some(Order::Close);
        }
        let request = request?;
        if is_paused {
            return Some(Order::Pause);
        }
        context.is_present.then(|| Order::Compact(request.clone(), self.work.position.clone()))
    }

    /// A restart of Fluss's coordinator, or a hiccup of remote storage, fails every snapshot in the
    /// cluster for a while. Giving up at once would have every server banned within seconds.
    fn rest(&mut self, context: &Context) -> Option<Order> {
        if !self.work.has_unsaved_steps() {
            if self.hold.is_stopping(context) {
                return Some(Order::Close);
            }
            if self.hold.is_paused(context) {
                self.snapshot_trouble = None;
                return Some(Order::Pause);
            }
        }
        let SnapshotTrouble { since, code, wait } = self.snapshot_trouble.as_ref()?;
        let pause = (self.stage_since.saturating_sub(*since) / 2).clamp(MIN_REST_MS, MAX_REST_MS);
        let is_late = self.hold.control(context).is_some_and(|(control, _)| {
            context.now >= control.deadline().saturating_add(SAVING_GRACE_MS)
        });
        if is_late || context.now.saturating_sub(*since) >= self.max_wait_ms {
            let advice = match wait.kind {
                WaitKind::Snapshot => "Check ZooKeeper, remote storage and the coordinator.",
                _ if is_late => "Try again once that has changed, or allow a longer timeout.",
                _ => "Try again once that has changed, or allow a longer wait.",
            };
            return self.fail(*code, format!("Gave up, because {}. {advice}", wait.reason));
        }
        (context.is_present && context.now >= self.stage_since + pause).then_some(Order::Snapshot)
    }

    /// The commit waits for a durable note, from which the coordinator can finish our record.
    fn commit_if_noted(&mut self, context: &Context) -> Option<Order> {
        if context.now.saturating_sub(self.stage_since) > NOTE_LIMIT_MS {
            let message = "The server lost ZooKeeper before it could commit its snapshot.";
            return self.fail(ErrorCode::Interrupted, message.to_owned());
        }
        let (reservation, _) = self.hold.reservation(context).filter(|_| context.is_present)?;
        self.missing_note(reservation).is_none().then_some(Order::Commit)
    }

    /// An earlier try leaves its own note.
    fn missing_note(&self, reservation: &Reservation) -> Option<BucketResult> {
        let noted = reservation.note.as_ref().map(|note| note.snapshot);
        Some(self.work.result_if_committed()).filter(|note| noted != Some(note.snapshot))
    }

    fn write(&mut self, context: &Context) -> Option<Txn> {
        match self.stage {
            Stage::Opening | Stage::Over => return None,
            Stage::Reserving => return self.hold.reserve(context),
            // The worker has exited, so an ended bucket holds nothing on its server.
            Stage::Publishing => {
                let txn = self.hold.finish(&self.work.result, context);
                if txn.is_none() && context.view.is_some() {
                    self.stage = Stage::Over;
                }
                return txn;
            }
            _ => {}
        }
        let (old, version) = self.hold.reservation(context)?;
        let note = (self.stage == Stage::Noting && context.is_present)
            .then(|| self.missing_note(old))
            .flatten();
        let is_due = context.now.saturating_sub(self.published_at) >= context.cycle_ms;
        let is_urgent = note.is_some() || old.progress.is_paused() != self.progress.is_paused();
        if !is_urgent && (!is_due || old.progress == self.progress) {
            return None;
        }
        self.published_at = context.now;
        let reservation = Reservation {
            progress: self.progress.clone(),
            progress_time: context.now,
            note: note.or_else(|| old.note.clone()),
            saved: self.work.result.saved.clone(),
            ..old.clone()
        };
        Some(self.hold.update(reservation, version))
    }

    fn update_progress(&mut self, now: Millis) {
        let steps = &self.steps;
        let waiting = |kind, reason: &str| (Phase::Waiting, Some(kind), Some(reason.to_owned()));
        let (phase, waiting_kind, waiting_reason) = match (self.stage, &self.snapshot_trouble) {
            (Stage::Compacting, _) => {
                (steps.phase, steps.waiting_kind, steps.waiting_reason.clone())
            }
            (Stage::Paused, _) => waiting(WaitKind::Paused, "the operation is paused"),
            (Stage::Resting, Some(SnapshotTrouble { wait, .. })) => {
                waiting(wait.kind, &wait.reason)
            }
            (Stage::Opening | Stage::Reserving | Stage::Deciding | Stage::Resting, _) => return,
            (Stage::Snapshotting, _) => (Phase::Snapshotting, None, None),
            (Stage::Noting | Stage::Committing, _) => (Phase::Committing, None, None),
            (Stage::Ended | Stage::Closing, _) => (Phase::CleaningUp, None, None),
            (Stage::Publishing | Stage::Over, _) => (Phase::Publishing, None, None),
        };
        let is_same = (phase, waiting_kind) == (self.progress.phase, self.progress.waiting_kind);
        let phase_time = if is_same { self.progress.phase_time } else { now };
        self.progress = Progress { phase, phase_time, waiting_kind, waiting_reason, ..*steps };
    }

    fn fail(&mut self, code: ErrorCode, message: String) -> Option<Order> {
        self.note_failure(&Error::new(code, message));
        Some(Order::Close)
    }

    fn note_failure(&mut self, error: &Error) {
        let Assignment { operation, target, .. } = &self.hold.assignment;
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

    fn give(&mut self, id: JobId, order: Order, now: Millis) -> Action {
        let stage = match order {
            Order::Compact(..) => Stage::Compacting,
            Order::Pause => Stage::Paused,
            Order::Snapshot => Stage::Snapshotting,
            Order::Commit => Stage::Committing,
            Order::Close => Stage::Closing,
        };
        self.enter(stage, now);
        self.is_interrupted = false;
        Action::Order(id, order)
    }

    /// Books the time of the stage that ends. The steps report their own, without their waits.
    fn enter(&mut self, stage: Stage, now: Millis) {
        let spent = now.saturating_sub(self.stage_since);
        match self.stage {
            Stage::Compacting | Stage::Paused | Stage::Resting => self.idle_since = now,
            Stage::Snapshotting | Stage::Committing => {
                self.work.result.work_ms += spent;
                self.idle_since = now;
            }
            _ => self.work.result.overhead_ms += spent,
        }
        self.work.result.end_time = now;
        (self.stage, self.stage_since) = (stage, now);
    }
}
