//! One bucket on one server: open, reserve, compact, snapshot, note, commit, close, publish.

use super::{Action, JobId, Order, Reply};
use crate::protocol::{
    Assignment, BucketResult, Control, Incarnation, Millis, Node, Outcome, Phase, Progress,
    Reservation, Slot, SlotId, Snapshot, Stop, Txn, View,
};
use crate::{Error, ErrorCode};

/// Fluss takes no snapshot of its own while ours waits for ZooKeeper, so that wait is short.
const NOTE_LIMIT_MS: u64 = 60_000;
/// Each try at a snapshot may upload the whole bucket, so they get rarer.
const MIN_REST_MS: u64 = 500;
const MAX_REST_MS: u64 = 60_000;

pub(super) struct Context<'a> {
    pub view: Option<&'a View>,
    pub is_present: bool,
    pub incarnation: &'a Incarnation,
    pub cycle_ms: u64,
    pub now: Millis,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Stage {
    // The worker is carrying out an order.
    Opening,
    Compacting,
    Snapshotting,
    Committing,
    Closing,
    // The worker waits for its next order.
    Reserving,
    Compacted,
    /// Between two tries at the snapshot.
    Resting,
    Noting,
    Ended,
    // The worker has exited.
    Publishing,
    Over,
}

pub(super) struct Job {
    pub slot: SlotId,
    pub assignment: Assignment,
    stage: Stage,
    stage_since: Millis,
    idle_since: Millis,
    /// The result if the job ended now. It has a server once the bucket is dispatched.
    result: BucketResult,
    is_finished: bool,
    uploaded: Option<Snapshot>,
    /// Since when snapshots have failed, and why the latest did.
    snapshot_trouble: Option<(Millis, Error)>,
    max_wait_ms: u64,
    is_interrupted: bool,
    progress: Progress,
    published_at: Millis,
}

impl Job {
    pub fn new(slot: SlotId, assignment: Assignment, idle_since: Millis) -> Self {
        Self {
            slot,
            result: BucketResult::bare(assignment.target.index, Outcome::Cancelled, 0),
            assignment,
            stage: Stage::Opening,
            stage_since: idle_since,
            idle_since,
            is_finished: false,
            uploaded: None,
            snapshot_trouble: None,
            max_wait_ms: 0,
            is_interrupted: false,
            progress: Progress::default(),
            published_at: 0,
        }
    }

    pub fn is_over(&self) -> bool {
        self.stage == Stage::Over
    }

    /// When this job's thread last did useful work.
    pub fn idle_since(&self) -> Millis {
        self.idle_since
    }

    pub fn take_progress(&mut self, progress: Progress) {
        self.progress = progress;
    }

    pub fn take_reply(&mut self, reply: Reply, now: Millis) {
        let next = match reply {
            Reply::Opened => Stage::Reserving,
            Reply::Compacted { figures, is_finished, work_ms } => {
                self.result.figures = Some(figures);
                self.result.work_ms += work_ms;
                self.is_finished = is_finished;
                Stage::Compacted
            }
            Reply::Uploaded(snapshot) => {
                self.uploaded = Some(snapshot);
                Stage::Noting
            }
            Reply::Committed => {
                self.result = self.result_if_committed();
                Stage::Ended
            }
            Reply::Interrupted => Stage::Ended,
            Reply::Failed(error) if error.code == ErrorCode::SnapshotFailed => {
                let since = self.snapshot_trouble.take().map_or(now, |(since, _)| since);
                self.snapshot_trouble = Some((since, error));
                Stage::Resting
            }
            Reply::Failed(error) if self.stage != Stage::Closing => {
                self.result.outcome = Outcome::failed(&self.assignment.target, &error);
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
        let now = context.now;
        let action = match self.stage {
            Stage::Opening | Stage::Committing | Stage::Closing | Stage::Over => None,
            Stage::Reserving => return self.reserve(id, context),
            Stage::Compacting if self.must_stop_steps(context) => self.interrupt(id),
            Stage::Snapshotting if self.must_drop_work(context) => self.interrupt(id),
            Stage::Compacting | Stage::Snapshotting => None,
            Stage::Compacted if self.is_worth_saving() && !self.must_drop_work(context) => {
                self.snapshot_or_rest(id, context)
            }
            Stage::Resting => self.rest(id, context),
            Stage::Noting if !self.must_drop_work(context) => return self.note(id, context),
            Stage::Compacted | Stage::Noting | Stage::Ended => Some(self.close(id, now)),
            Stage::Publishing => return self.publish(context).into_iter().collect(),
        };
        action.into_iter().chain(self.publish_progress(context)).collect()
    }

    fn reserve(&mut self, id: JobId, context: &Context) -> Vec<Action> {
        let Some(view) = context.view else { return Vec::new() };
        let now = context.now;
        let control = self.control(view).filter(|(control, _)| control.stop_at(now).is_none());
        if let Some((reservation, _)) = self.reservation(context) {
            self.result.server = Some(self.slot.server);
            self.result.start_time = Some(reservation.start_time);
            self.published_at = now;
            let has_opened = self.result.outcome == Outcome::Cancelled;
            let Some((control, _)) = control.filter(|_| has_opened) else {
                return vec![self.close(id, now)];
            };
            self.max_wait_ms = control.request.options.max_wait_ms;
            self.enter(Stage::Compacting, now);
            return vec![Action::Order(id, Order::Compact(control.request.clone()))];
        }
        match (self.offer_version(view), control) {
            (None, _) => vec![self.close(id, now)],
            (Some(version), Some((_, active_version))) if context.is_present => {
                let reservation = Reservation {
                    incarnation: context.incarnation.clone(),
                    start_time: now,
                    progress: Progress::default(),
                    progress_time: now,
                    note: None,
                };
                let slot = Slot::Reserved(self.assignment.clone(), reservation);
                vec![Action::Commit(self.write(&slot, version).check(Node::Active, active_version))]
            }
            // An earlier try may yet apply, so the job stays until the offer is withdrawn.
            (Some(_), _) => Vec::new(),
        }
    }

    /// Fluss asks ZooKeeper for a snapshot's id while it holds the bucket's write lock.
    fn snapshot_or_rest(&mut self, id: JobId, context: &Context) -> Option<Action> {
        if context.is_present {
            return Some(self.snapshot(id, context.now));
        }
        let error = Error::new(ErrorCode::Interrupted, "the server is not connected to ZooKeeper");
        self.snapshot_trouble = Some((context.now, error));
        self.enter(Stage::Resting, context.now);
        None
    }

    fn snapshot(&mut self, id: JobId, now: Millis) -> Action {
        self.is_interrupted = false;
        self.enter(Stage::Snapshotting, now);
        Action::Order(id, Order::Snapshot)
    }

    /// A restart of Fluss's coordinator, or a hiccup of remote storage, fails every snapshot in the
    /// cluster for a while. Giving up at once would have every server banned within seconds.
    fn rest(&mut self, id: JobId, context: &Context) -> Option<Action> {
        let now = context.now;
        let (since, error) = self.snapshot_trouble.as_ref()?;
        let pause = (self.stage_since.saturating_sub(*since) / 2).clamp(MIN_REST_MS, MAX_REST_MS);
        if self.must_drop_work(context) {
            return Some(self.close(id, now));
        }
        if self.must_stop_steps(context) || now.saturating_sub(*since) >= self.max_wait_ms {
            let advice =
                "Check ZooKeeper, remote storage and the coordinator, then start a new operation.";
            let error = Error::new(error.code, format!("Gave up, because {error}. {advice}"));
            self.result.outcome = Outcome::failed(&self.assignment.target, &error);
            return Some(self.close(id, now));
        }
        (context.is_present && now >= self.stage_since + pause).then(|| self.snapshot(id, now))
    }

    /// The commit waits for a durable note, from which the coordinator can finish our record.
    fn note(&mut self, id: JobId, context: &Context) -> Vec<Action> {
        let now = context.now;
        if now.saturating_sub(self.stage_since) > NOTE_LIMIT_MS {
            let error = Error::new(
                ErrorCode::Interrupted,
                "The server lost ZooKeeper before it could commit its snapshot. Start a new \
                 operation when ZooKeeper is back.",
            );
            self.result.outcome = Outcome::failed(&self.assignment.target, &error);
            return vec![self.close(id, now)];
        }
        match self.reservation(context).filter(|_| context.is_present) {
            // An earlier try has left its own note.
            Some((Reservation { note: Some(note), .. }, _)) if note.snapshot == self.uploaded => {
                self.enter(Stage::Committing, now);
                vec![Action::Order(id, Order::Commit)]
            }
            Some((reservation, version)) => {
                let note = Some(self.result_if_committed());
                vec![self.update(Reservation { note, ..reservation.clone() }, version, now)]
            }
            None => Vec::new(),
        }
    }

    /// Runs after the worker has exited, so that an ended bucket holds nothing on its server.
    fn publish(&mut self, context: &Context) -> Option<Action> {
        let assignment = self.assignment.clone();
        let write = match self.result.server {
            Some(_) => (self.reservation(context))
                .map(|(_, version)| (Slot::Finished(assignment, self.result.clone()), version)),
            None => self.offer_version(context.view?).map(|v| (Slot::Declined(assignment), v)),
        };
        if write.is_none() && context.view.is_some() {
            self.stage = Stage::Over;
        }
        write.map(|(slot, version)| Action::Commit(self.write(&slot, version)))
    }

    fn publish_progress(&mut self, context: &Context) -> Option<Action> {
        let (reservation, version) = self.reservation(context)?;
        let is_due = context.now.saturating_sub(self.published_at) >= context.cycle_ms;
        (is_due && reservation.progress != self.current_progress())
            .then(|| self.update(reservation.clone(), version, context.now))
    }

    fn update(&mut self, reservation: Reservation, version: i32, now: Millis) -> Action {
        self.published_at = now;
        let progress = self.current_progress();
        let reservation = Reservation { progress, progress_time: now, ..reservation };
        Action::Commit(self.write(&Slot::Reserved(self.assignment.clone(), reservation), version))
    }

    fn current_progress(&self) -> Progress {
        let phase = match self.stage {
            Stage::Opening | Stage::Reserving | Stage::Compacting => return self.progress.clone(),
            Stage::Compacted | Stage::Snapshotting => Phase::Snapshotting,
            Stage::Resting => Phase::Waiting,
            Stage::Noting | Stage::Committing => Phase::Committing,
            Stage::Ended | Stage::Closing => Phase::CleaningUp,
            Stage::Publishing | Stage::Over => Phase::Publishing,
        };
        let trouble = self.snapshot_trouble.as_ref().filter(|_| self.stage == Stage::Resting);
        let waiting_reason = trouble.map(|(_, error)| error.message.clone());
        Progress { phase, waiting_reason, ..self.progress.clone() }
    }

    fn result_if_committed(&self) -> BucketResult {
        let outcome = if self.is_finished { Outcome::Succeeded } else { Outcome::Cancelled };
        BucketResult { outcome, snapshot: self.uploaded, ..self.result.clone() }
    }

    fn is_worth_saving(&self) -> bool {
        self.is_finished || self.result.figures.is_some_and(|figures| figures.files_rewritten > 0)
    }

    fn must_stop_steps(&self, context: &Context) -> bool {
        let control = context.view.and_then(|view| self.control(view));
        self.must_drop_work(context)
            || control.is_some_and(|(control, _)| control.stop_at(context.now).is_some())
    }

    /// At the deadline the work so far is saved. After a cancel, or once the slot is lost, nothing
    /// new starts.
    fn must_drop_work(&self, context: &Context) -> bool {
        let Some(view) = context.view else { return false };
        let may_save =
            |(control, _): (&Control, i32)| matches!(control.stop, None | Some(Stop::Deadline));
        self.reservation(context).is_none() || !self.control(view).is_some_and(may_save)
    }

    fn interrupt(&mut self, id: JobId) -> Option<Action> {
        (!std::mem::replace(&mut self.is_interrupted, true)).then_some(Action::Interrupt(id))
    }

    fn close(&mut self, id: JobId, now: Millis) -> Action {
        self.enter(Stage::Closing, now);
        Action::Order(id, Order::Close)
    }

    /// Books the time of the stage that ends. The steps report their own, without their waits.
    fn enter(&mut self, stage: Stage, now: Millis) {
        let spent = now.saturating_sub(self.stage_since);
        match self.stage {
            Stage::Compacting => self.idle_since = now,
            Stage::Snapshotting | Stage::Committing => {
                self.result.work_ms += spent;
                self.idle_since = now;
            }
            Stage::Resting => self.idle_since = now,
            _ => self.result.overhead_ms += spent,
        }
        self.result.end_time = now;
        (self.stage, self.stage_since) = (stage, now);
    }

    fn control<'a>(&self, view: &'a View) -> Option<(&'a Control, i32)> {
        view.control().filter(|(control, _)| control.id == self.assignment.operation)
    }

    fn offer_version(&self, view: &View) -> Option<i32> {
        match view.slot(self.slot)? {
            (Slot::Offered(assignment), version) if *assignment == self.assignment => Some(version),
            _ => None,
        }
    }

    /// This job's reservation, while the slot still holds it.
    fn reservation<'a>(&self, context: &Context<'a>) -> Option<(&'a Reservation, i32)> {
        match context.view?.slot(self.slot)? {
            (Slot::Reserved(assignment, reservation), version)
                if *assignment == self.assignment
                    && reservation.incarnation == *context.incarnation =>
            {
                Some((reservation, version))
            }
            _ => None,
        }
    }

    fn write(&self, slot: &Slot, version: i32) -> Txn {
        Txn::default().put(Node::Slot(self.slot), slot, Some(version))
    }
}
