//! Takes the end of a schedule's operation into its backlog and its state.

use std::collections::{BTreeMap, BTreeSet};

use dredge_core::time::Millis;
use dredge_core::{Error, ErrorCode};

use super::backlog::Pending;
use super::{Change, Turn};
use crate::api::{BucketId, CompactionInfo, OperationId, Stop};
use crate::records::{
    Backlog, BucketResult, LastResult, Operation, Outcome, Plan, Schedule, ZkState,
};

/// An ended operation, as far as it can be read. A bucket with no result is compacted again.
pub struct Ending {
    pub operation: Operation,
    pub plan: Plan,
    pub results: BTreeMap<u32, BucketResult>,
}

#[derive(Default)]
struct Tries {
    has_progress: bool,
    has_failures: bool,
}

impl Turn {
    /// Each of `ending` and `backlog` is `None` if it is lost.
    pub fn settle(
        &self,
        ending: Option<Ending>,
        backlog: Option<Backlog>,
        id: OperationId,
        now: Millis,
    ) -> Change {
        let mut schedule = self.schedule.clone();
        schedule.state.is_unsettled = false;
        schedule.state.hold = None;
        if backlog.is_none() {
            schedule.state.round_time = None;
        }
        let mut pending = Pending::from(backlog.unwrap_or_default());
        let tries = ending.as_ref().map(|ending| pending.take_in(ending, now));
        let backlog = pending.close(&mut schedule.state);
        match ending.zip(tries) {
            Some((ending, tries)) => schedule.note_end(&ending.operation, &tries, now),
            None => {
                let text = "The records of its operation are lost, so its buckets are done again.";
                schedule.hold_after_failure(text, now);
                schedule.state.last_result = Some(LastResult { time: now, text: text.to_owned() });
            }
        }
        self.change(schedule, backlog, id)
    }
}

impl Pending {
    fn take_in(&mut self, Ending { operation, plan, results }: &Ending, now: Millis) -> Tries {
        let mut tries = Tries::default();
        let mut saved = self.saved_work();
        let mut finished = BTreeSet::new();
        let mut dispatched = Vec::new();
        for (target, result) in
            plan.targets().filter_map(|it| results.get(&it.index).map(|result| (it, result)))
        {
            let bucket = target.id();
            if let Outcome::Succeeded
            | Outcome::Failed(Error { code: ErrorCode::BucketDropped, .. }) = result.outcome
            {
                tries.has_progress = true;
                finished.insert(bucket);
                continue;
            }
            if result.server.is_some() {
                let has_progressed = result.saved.is_some() && result.effort.bytes_done > 0;
                tries.has_progress |= has_progressed;
                self.note_dispatch(bucket, has_progressed);
                dispatched.push(bucket);
            }
            saved.extend(result.saved.clone().map(|work| (bucket, work)));
            if let Outcome::Failed(error) = &result.outcome {
                tries.has_failures = true;
                self.note_failure(bucket, error.code, now);
            }
        }
        let planned: BTreeSet<BucketId> = plan.targets().map(|target| target.id()).collect();
        // A timeout that is too short for any progress must not repeat for ever.
        if stop_of(operation) == Some(&Stop::Deadline) && !tries.has_progress && !tries.has_failures
        {
            tries.has_failures = true;
            let stalled =
                if dispatched.is_empty() { Vec::from_iter(planned.clone()) } else { dispatched };
            stalled.into_iter().for_each(|it| self.note_failure(it, ErrorCode::WaitExceeded, now));
        }

        self.compacted.retain(|(it, _)| finished.contains(it) || !planned.contains(it));
        let mut rest = Plan::default();
        for target in self.plan.targets().filter(|target| !finished.contains(&target.id())) {
            let resume = saved.remove(&target.id());
            rest.push(target, resume);
        }
        self.plan = rest;
        tries
    }
}

impl Schedule {
    fn note_end(&mut self, operation: &Operation, tries: &Tries, now: Millis) {
        let status = CompactionInfo::new(operation, &ZkState::default(), now);
        let ended = status.end_time.unwrap_or(now);
        self.state.bytes_freed += status.bytes_freed();
        let rest = if status.cancelled > 0 { " The rest goes on later." } else { "" };
        let text = format!("{}: {}{rest}", status.status_text(), status.summary());
        self.state.last_result = Some(LastResult { time: ended, text });
        if tries.has_failures {
            self.state.failures_in_a_row = self.state.failures_in_a_row.saturating_add(1);
        } else if tries.has_progress {
            self.note_success(ended);
        }

        let options = &operation.request.options;
        let timeout = operation.create_time.saturating_add(options.timeout_ms);
        let stop_time = options.stop_at.as_ref().map(|at| at.seen_from(operation.create_time));
        let ends_round = match stop_of(operation) {
            // By its timeout, and not by its window or the end of its turn.
            Some(Stop::Deadline) => timeout <= ended.min(stop_time.unwrap_or(Millis::MAX)),
            Some(Stop::Requested) => {
                let until = self.period_after(operation.create_time, ended);
                self.state.hold = Some((until, "Its last operation was cancelled.".to_owned()));
                true
            }
            Some(Stop::Preempted) => {
                self.state.preempt_time = Some(ended);
                false
            }
            Some(Stop::Failed(error)) => {
                self.hold_after_failure(&error.message, now);
                false
            }
            None => false,
        };
        if ends_round && self.every_ms().is_some() {
            self.state.retry_time = None;
        }
    }
}

fn stop_of(operation: &Operation) -> Option<&Stop> {
    operation.end.as_ref()?.stop.as_ref()
}
