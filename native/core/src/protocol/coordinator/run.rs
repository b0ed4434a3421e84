//! The coordinator's work on one operation: which action comes next.

use super::backlog::Backlog;
use super::journal::Journal;
use super::losses::{GRACE_MS, Losses};
use super::round::{Draft, Round};
use super::{Action, Answer};
use crate::protocol::control::stop;
use crate::protocol::{Control, Millis, Operation, Stop, Txn, View};
use crate::{Error, ErrorCode};

const STORAGE_RETRY_MS: u64 = 1000;
/// Such a file does not change. It waits for a newer coordinator, a cancel or the deadline.
const NEWER_FILE_RETRY_MS: u64 = 60_000;

pub(super) struct Run {
    /// The record that the fields below agree with. Every round replaces it by compare-and-set,
    /// so a round built on a wrong memory cannot apply.
    operation: Operation,
    version: i32,
    final_snapshots: u32,
    journal: Journal,
    backlog: Option<Backlog>,
    losses: Losses,
    round: Option<(Round, Stage)>,
    storage_trouble: Option<StorageTrouble>,
    /// The plan and the results are not read before this time.
    load_at: Millis,
    located_last: bool,
}

#[derive(PartialEq)]
enum Stage {
    Writing,
    Written,
    Sent,
}

struct StorageTrouble {
    error: Error,
    since: Millis,
    retry_at: Millis,
}

impl Run {
    pub fn new(operation: Operation, version: i32, retained_snapshots: u32) -> Self {
        Self {
            final_snapshots: if operation.request.options.releases_snapshots {
                retained_snapshots
            } else {
                1
            },
            journal: Journal::new(&operation),
            operation,
            version,
            backlog: None,
            losses: Losses::default(),
            round: None,
            storage_trouble: None,
            load_at: 0,
            located_last: false,
        }
    }

    /// Learns from the stored record whether the last round applied. `None` if the record has
    /// changed in a way that this run cannot explain.
    pub fn catch_up(mut self, stored: &Operation, version: i32, now: Millis) -> Option<Self> {
        if let Some((round, _)) = self.round.take_if(|(_, stage)| *stage == Stage::Sent) {
            if round.operation == *stored {
                self.apply(round, version, now);
            } else {
                self.undo(round);
            }
        }
        (self.operation.id == stored.id && self.version == version).then_some(self)
    }

    pub fn next(&mut self, view: &View, fence: Txn, token: String, now: Millis) -> Option<Action> {
        let (control, _) = view.control()?;
        if let Some((round, stage @ Stage::Written)) = &mut self.round {
            *stage = Stage::Sent;
            return Some(Action::Commit(round.txn.clone()));
        }
        if control.stop.is_none() {
            if let Some(reason) = self.reason_to_stop(control, now) {
                let txn = stop(view.active.as_ref()?, control, reason);
                return Some(Action::Commit(fence.then(txn)));
            }
            if self.backlog.is_none() {
                return self.load(now);
            }
        }
        if let Some(question) = self.losses.question(view, control, now) {
            return Some(question);
        }
        // Taking turns keeps a large plan's lookups from holding up results, and the reverse.
        self.located_last = !self.located_last;
        if self.located_last {
            self.locate(view, now).or_else(|| self.start_round(view, fence, token, now))
        } else {
            self.start_round(view, fence, token, now).or_else(|| self.locate(view, now))
        }
    }

    pub fn failures_in_commit(&self) -> &[Error] {
        match &self.round {
            Some((round, Stage::Sent)) => &round.failures,
            _ => &[],
        }
    }

    pub fn observe(&mut self, answer: Answer, view: &View, now: Millis) {
        match answer {
            Answer::Plan(Ok(plan)) => self.journal.take_plan(plan),
            Answer::Results(Ok(file)) => self.journal.take_file(file),
            Answer::Written(Ok(())) => {
                self.storage_trouble = None;
                if let Some((_, stage)) = &mut self.round {
                    *stage = Stage::Written;
                }
            }
            Answer::Plan(Err(error)) | Answer::Results(Err(error))
                if error.is_from_newer_version() =>
            {
                self.storage_trouble = None;
                self.load_at = now + NEWER_FILE_RETRY_MS;
            }
            Answer::Plan(Err(error))
            | Answer::Results(Err(error))
            | Answer::Written(Err(error)) => {
                let since = self.storage_trouble.as_ref().map_or(now, |trouble| trouble.since);
                let retry_at = now + STORAGE_RETRY_MS;
                self.storage_trouble = Some(StorageTrouble { error, since, retry_at });
                if let Some((round, _)) = self.round.take() {
                    self.undo(round);
                }
            }
            Answer::Located(locations) => {
                if let Some(backlog) = &mut self.backlog {
                    backlog.take_locations(locations.ok(), &self.operation, view, now);
                }
            }
            Answer::Snapshot(found) => self.losses.take_answer(found.ok(), now),
        }
        if self.backlog.is_none()
            && let Some((plan, done)) = self.journal.finish_loading()
        {
            self.storage_trouble = None;
            self.backlog = Some(Backlog::new(plan, &done, &self.operation, view));
        }
    }

    fn reason_to_stop(&self, control: &Control, now: Millis) -> Option<Stop> {
        let trouble = self.storage_trouble.as_ref().filter(|_| self.gave_up_storage(control, now));
        control.stop_at(now).or_else(|| Some(Stop::Failed(trouble?.error.clone())))
    }

    /// An operation must end even if remote storage never comes back.
    fn gave_up_storage(&self, control: &Control, now: Millis) -> bool {
        self.storage_trouble.as_ref().is_some_and(|trouble| {
            trouble.error.code != ErrorCode::Unavailable
                || control.is_abandoning
                || now.saturating_sub(trouble.since) >= control.request.options.max_wait_ms
                || now >= control.deadline().saturating_add(GRACE_MS)
        })
    }

    fn may_use_storage(&self, now: Millis) -> bool {
        self.storage_trouble.as_ref().is_none_or(|trouble| now >= trouble.retry_at)
    }

    fn load(&self, now: Millis) -> Option<Action> {
        let is_due = self.may_use_storage(now) && now >= self.load_at;
        self.journal.next_read(&self.operation.id).filter(|_| is_due)
    }

    fn locate(&mut self, view: &View, now: Millis) -> Option<Action> {
        view.control().filter(|(control, _)| control.stop.is_none() && !control.is_paused)?;
        self.backlog.as_mut()?.due_for_lookup(&self.operation, view, now).map(Action::Locate)
    }

    fn start_round(
        &mut self,
        view: &View,
        fence: Txn,
        token: String,
        now: Millis,
    ) -> Option<Action> {
        let (control, _) = view.control()?;
        let without_file = control.stop.is_some() && self.gave_up_storage(control, now);
        let may_fold = without_file || self.may_use_storage(now);

        let mut draft = Draft::new(view, control, self.operation.clone(), now);
        if may_fold {
            draft.collect_results(&self.losses, self.backlog.as_mut());
        }
        draft.take_back_offers();
        if let Some(backlog) = &mut self.backlog {
            draft.make_offers(backlog, self.final_snapshots);
        }
        let journal = (!without_file).then_some(&self.journal);
        let round = draft.finish(fence, journal, token, self.version)?;

        let (action, stage) = match &round.file {
            Some((name, file)) => {
                let id = self.operation.id.clone();
                (Action::WriteResults(id, name.clone(), file.clone()), Stage::Writing)
            }
            None => (Action::Commit(round.txn.clone()), Stage::Sent),
        };
        self.round = Some((round, stage));
        Some(action)
    }

    fn apply(&mut self, round: Round, version: i32, now: Millis) {
        self.operation = round.operation;
        self.version = version;
        if let Some((name, file)) = round.file {
            self.journal.append(name, file);
        }
        if let Some(backlog) = &mut self.backlog {
            backlog.look_up_again(round.withdrawn);
            for (index, server) in round.declined {
                backlog.declined(index, server, &self.operation, now);
            }
        }
    }

    fn undo(&mut self, round: Round) {
        if let Some(backlog) = &mut self.backlog {
            backlog.put_back(round.taken);
        }
    }
}
