//! A schedule's unfinished buckets: when each is tried again, and when it is set aside.

use std::collections::BTreeMap;

use dredge_core::ErrorCode;
use dredge_core::time::Millis;

use crate::api::BucketId;
use crate::records::{Attempts, Backlog, Plan, Saved, ScheduleState, Target};

/// The waits are 5 s, 20 s, 80 s, 5 min and 21 min.
const FIRST_RETRY_MS: u64 = 5000;
const RETRY_FACTOR: u64 = 4;
const MAX_TRIES: u32 = 6;
/// For an error that only a change by a person can mend.
const MAX_TRIES_IF_LASTING: u32 = 3;
const MAX_NAMED: usize = 10;
/// The oldest are forgotten first.
const MAX_COMPACTED: usize = 2000;

/// A [`Backlog`] while it changes.
pub(super) struct Pending {
    pub plan: Plan,
    pub attempts: BTreeMap<BucketId, Attempts>,
    pub compacted: Vec<(BucketId, i64)>,
}

impl From<Backlog> for Pending {
    fn from(Backlog { plan, attempts, compacted }: Backlog) -> Self {
        Self { plan, attempts: attempts.into_iter().collect(), compacted }
    }
}

impl Pending {
    pub fn saved_work(&self) -> BTreeMap<BucketId, Box<Saved>> {
        let resumes = self.plan.resumes.iter();
        resumes
            .filter_map(|(at, saved)| Some((self.plan.target(*at)?.id(), saved.clone())))
            .collect()
    }

    /// `None` if it gets no further try in this round.
    pub fn retry_time(&self, bucket: BucketId) -> Option<Millis> {
        self.attempts.get(&bucket).map_or(Some(0), |attempts| attempts.retry_time)
    }

    pub fn note_dispatch(&mut self, bucket: BucketId, has_progressed: bool) {
        let attempts = self.attempts.entry(bucket).or_default();
        if has_progressed {
            *attempts = Attempts::default();
        }
        attempts.was_dispatched = true;
        attempts.retry_time = Some(0);
    }

    pub fn note_failure(&mut self, bucket: BucketId, code: ErrorCode, now: Millis) {
        // These two say that a server is in trouble, which may pass.
        let may_pass = code.is_retryable()
            || matches!(code, ErrorCode::ServerFailing | ErrorCode::NotInstalled);
        let attempts = self.attempts.entry(bucket).or_default();
        attempts.failures += 1;
        if attempts.failures >= if may_pass { MAX_TRIES } else { MAX_TRIES_IF_LASTING } {
            attempts.retry_time = None;
            attempts.set_aside_for = Some(code.to_string());
        } else {
            let wait_ms = FIRST_RETRY_MS * RETRY_FACTOR.pow(attempts.failures - 1);
            attempts.retry_time = Some(now + wait_ms);
        }
    }

    /// Also puts its sums into the `state`.
    pub fn close(mut self, state: &mut ScheduleState) -> Backlog {
        let tried = |target: Target| Some((self.attempts.get(&target.id())?.clone(), target));
        let tried: Vec<(Attempts, Target)> = self.plan.targets().filter_map(tried).collect();
        let set_aside =
            tried.iter().filter_map(|(it, target)| Some((target, it.set_aside_for.as_ref()?)));
        state.set_aside = set_aside.clone().count() as u32;
        state.set_aside_names =
            set_aside.take(MAX_NAMED).map(|(target, code)| format!("{target}: {code}.")).collect();
        state.remaining = self.plan.total() - state.set_aside;
        state.retry_time = self.plan.targets().filter_map(|it| self.retry_time(it.id())).min();

        self.compacted.drain(..self.compacted.len().saturating_sub(MAX_COMPACTED));
        // An erasure does not look here, so the keys that an older server saved must not stay.
        self.plan.resumes.retain(|_, saved| !saved.forget_keys());
        let attempts = tried.into_iter().map(|(it, target)| (target.id(), it)).collect();
        Backlog { plan: self.plan, attempts, compacted: self.compacted }
    }
}
