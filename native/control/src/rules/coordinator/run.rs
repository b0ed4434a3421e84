//! The coordinator's work on one operation: which action comes next.

use dredge_core::time::Millis;
use dredge_core::{Error, ErrorCode};

use super::backlog::Backlog;
use super::journal::Journal;
use super::orphans::{GRACE_MS, OrphanedSlots};
use super::round::{Draft, Round};
use super::{CoordinatorAction, Observation};
use crate::api::Stop;
use crate::records::{ActiveOperation, Operation, Txn, ZkState};
use crate::rules::admission::stop;

const STORAGE_RETRY_MS: u64 = 1000;
/// Such a file does not change. It waits for a newer coordinator, a cancel or the deadline.
const NEWER_FILE_RETRY_MS: u64 = 60_000;

pub(super) struct OperationRun {
    /// The stored record that the fields below were built from. Every round replaces it by
    /// compare-and-set, so a round that rests on outdated fields fails.
    operation: Operation,
    version: i32,
    final_snapshots: u32,
    journal: Journal,
    backlog: Option<Backlog>,
    orphans: OrphanedSlots,
    round: Option<(Round, RoundStage)>,
    storage_trouble: Option<StorageTrouble>,
    /// The plan and the results are not read before this time.
    load_at: Millis,
    located_last: bool,
}

#[derive(PartialEq)]
enum RoundStage {
    Writing,
    Written,
    Sent,
}

struct StorageTrouble {
    error: Error,
    since: Millis,
    retry_at: Millis,
}

impl OperationRun {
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
            orphans: OrphanedSlots::default(),
            round: None,
            storage_trouble: None,
            load_at: 0,
            located_last: false,
        }
    }

    /// Learns from the stored record whether the last round applied. `None` if the record has
    /// changed in a way that this run cannot explain.
    pub fn catch_up(mut self, stored: &Operation, version: i32, now: Millis) -> Option<Self> {
        if let Some((round, _)) = self.round.take_if(|(_, stage)| *stage == RoundStage::Sent) {
            if round.operation == *stored {
                self.apply(round, version, now);
            } else {
                self.undo(round);
            }
        }
        (self.operation.id == stored.id && self.version == version).then_some(self)
    }

    pub fn next(
        &mut self,
        zk: &ZkState,
        fence: Txn,
        token: String,
        now: Millis,
    ) -> Option<CoordinatorAction> {
        let (active, _) = zk.active()?;
        if let Some((round, stage @ RoundStage::Written)) = &mut self.round {
            *stage = RoundStage::Sent;
            return Some(CoordinatorAction::Commit(round.txn.clone()));
        }
        if active.stop.is_none() {
            if let Some(reason) = self.reason_to_stop(active, now) {
                let txn = stop(zk.active_node.as_ref()?, active, reason);
                return Some(CoordinatorAction::Commit(fence.then(txn)));
            }
            if self.backlog.is_none() {
                return self.load(now);
            }
        }
        if let Some(question) = self.orphans.question(zk, active, now) {
            return Some(question);
        }
        // Taking turns keeps a large plan's lookups from holding up results, and the reverse.
        self.located_last = !self.located_last;
        if self.located_last {
            self.locate(zk, now).or_else(|| self.start_round(zk, fence, token, now))
        } else {
            self.start_round(zk, fence, token, now).or_else(|| self.locate(zk, now))
        }
    }

    pub fn failures_in_commit(&self) -> &[Error] {
        match &self.round {
            Some((round, RoundStage::Sent)) => &round.failures,
            _ => &[],
        }
    }

    pub fn observe(&mut self, answer: Observation, zk: &ZkState, now: Millis) {
        match answer {
            Observation::Plan(Ok(plan)) => self.journal.take_plan(plan),
            Observation::Results(Ok(file)) => self.journal.take_file(file),
            Observation::Written(Ok(())) => {
                self.storage_trouble = None;
                if let Some((_, stage)) = &mut self.round {
                    *stage = RoundStage::Written;
                }
            }
            Observation::Plan(Err(error)) | Observation::Results(Err(error))
                if error.is_from_newer_version() =>
            {
                self.storage_trouble = None;
                self.load_at = now + NEWER_FILE_RETRY_MS;
            }
            Observation::Plan(Err(error))
            | Observation::Results(Err(error))
            | Observation::Written(Err(error)) => {
                let since = self.storage_trouble.as_ref().map_or(now, |trouble| trouble.since);
                let retry_at = now + STORAGE_RETRY_MS;
                self.storage_trouble = Some(StorageTrouble { error, since, retry_at });
                if let Some((round, _)) = self.round.take() {
                    self.undo(round);
                }
            }
            Observation::Located(locations) => {
                if let Some(backlog) = &mut self.backlog {
                    backlog.take_locations(locations.ok(), &self.operation, zk, now);
                }
            }
            Observation::Snapshot(found) => self.orphans.take_answer(found.ok(), now),
        }
        if self.backlog.is_none()
            && let Some((plan, done)) = self.journal.finish_loading()
        {
            self.storage_trouble = None;
            self.backlog = Some(Backlog::new(plan, &done, &self.operation, zk));
        }
    }

    fn reason_to_stop(&self, active: &ActiveOperation, now: Millis) -> Option<Stop> {
        let trouble = self.storage_trouble.as_ref().filter(|_| self.gave_up_storage(active, now));
        active.stop_at(now).or_else(|| Some(Stop::Failed(trouble?.error.clone())))
    }

    /// An operation must end even if remote storage never comes back.
    fn gave_up_storage(&self, active: &ActiveOperation, now: Millis) -> bool {
        self.storage_trouble.as_ref().is_some_and(|trouble| {
            trouble.error.code != ErrorCode::Unavailable
                || active.is_abandoning
                || now.saturating_sub(trouble.since) >= active.request.options.max_wait_ms
                || now >= active.deadline().saturating_add(GRACE_MS)
        })
    }

    fn may_use_storage(&self, now: Millis) -> bool {
        self.storage_trouble.as_ref().is_none_or(|trouble| now >= trouble.retry_at)
    }

    fn load(&self, now: Millis) -> Option<CoordinatorAction> {
        let is_due = self.may_use_storage(now) && now >= self.load_at;
        self.journal.next_read(&self.operation.id).filter(|_| is_due)
    }

    fn locate(&mut self, zk: &ZkState, now: Millis) -> Option<CoordinatorAction> {
        zk.active().filter(|(active, _)| active.stop.is_none() && !active.is_paused)?;
        self.backlog
            .as_mut()?
            .due_for_lookup(&self.operation, zk, now)
            .map(CoordinatorAction::Locate)
    }

    fn start_round(
        &mut self,
        zk: &ZkState,
        fence: Txn,
        token: String,
        now: Millis,
    ) -> Option<CoordinatorAction> {
        let (active, _) = zk.active()?;
        let without_file = active.stop.is_some() && self.gave_up_storage(active, now);
        let may_fold = without_file || self.may_use_storage(now);

        let mut draft = Draft::new(zk, active, self.operation.clone(), now);
        if may_fold {
            draft.collect_results(&self.orphans, self.backlog.as_mut());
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
                (
                    CoordinatorAction::WriteResults(id, name.clone(), file.clone()),
                    RoundStage::Writing,
                )
            }
            None => (CoordinatorAction::Commit(round.txn.clone()), RoundStage::Sent),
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
