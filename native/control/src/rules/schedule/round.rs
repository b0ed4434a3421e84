//! Chooses the buckets of a schedule's next operation, in a new round or in one that goes on.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use dredge_core::time::{Millis, Moment};
use dredge_core::{ErrorCode, Result};

use super::backlog::Pending;
use super::{Change, Turn};
use crate::api::{BucketId, LeftOutReason, OperationId, Request, RequestKey, Scope};
use crate::records::{
    ActiveNode, Backlog, Choice, Definition, LastResult, Plan, Schedule, Stored, Target,
};
use crate::rules::admission::{Admission, Submission};
use crate::rules::selection::{Gain, Sighting};

pub struct Round<'a> {
    turn: &'a Turn,
    is_new: bool,
    has_unseen: bool,
    layout: Option<String>,
    pending: Pending,
    /// The stored backlog if it has no bucket. Most rounds leave such a one as it is.
    at_rest: Option<Backlog>,
    compacted: BTreeMap<BucketId, i64>,
    /// Of the buckets that were looked at.
    findings: BTreeMap<BucketId, std::result::Result<Finding, LeftOutReason>>,
}

#[derive(Clone, Copy, Default)]
struct Finding {
    gain: Gain,
    /// Changes when the bucket is written, or more of its rows expire. It is the log offset of a
    /// bucket with no expired rows.
    stamp: Option<i64>,
}

impl<'a> Round<'a> {
    /// The `backlog` is `None` if it is lost. All buckets are then chosen anew, and so they are
    /// when a MIGRATE's layout has changed.
    pub fn new(turn: &'a Turn, backlog: Option<Backlog>, layout: Option<String>) -> Self {
        let schedule = &turn.schedule;
        let backlog = backlog.filter(|_| schedule.state.layout == layout);
        let is_due = schedule.next_round_time().is_some_and(|time| time <= turn.time);
        let is_new = is_due || backlog.is_none();
        let at_rest = backlog.as_ref().filter(|backlog| backlog.plan.total() == 0).cloned();
        let mut pending = Pending::from(backlog.unwrap_or_default());
        if is_new {
            // A bucket that is set aside gets one more try in each round.
            pending.attempts.values_mut().for_each(|it| it.retry_time = it.retry_time.or(Some(0)));
        }
        let compacted = pending.compacted.iter().copied().collect();
        Self {
            turn,
            is_new,
            has_unseen: false,
            layout,
            pending,
            at_rest,
            compacted,
            findings: BTreeMap::new(),
        }
    }

    /// The buckets to go on with. `None` in a new round, which takes those of the scope.
    pub fn unfinished(&self) -> Option<&Plan> {
        (!self.is_new).then_some(&self.pending.plan)
    }

    /// Whether each bucket is to be shown to [`Self::see`].
    pub fn needs_analysis(&self) -> bool {
        let Definition { request, auto } = &self.turn.schedule.definition;
        if self.is_fixed() {
            return self.pending.attempts.values().any(|attempts| attempts.is_unseen);
        }
        let is_ranked = self.is_new && request.options.every_ms.is_some();
        is_ranked || auto.is_some() || request.options.filter.looks_inside()
    }

    pub fn see(&mut self, sighting: &Sighting, now: Millis) {
        let bucket = sighting.target.id();
        if !self.is_fixed() || self.pending.attempts.get(&bucket).is_some_and(|it| it.is_unseen) {
            self.findings.insert(bucket, self.judge(sighting, now));
        }
    }

    /// `all` has the scope's buckets, or the unfinished ones that still exist. Gives `None` if a
    /// person came first, or the window has closed.
    pub fn start(
        mut self,
        all: Choice,
        active_node: Option<&Stored<ActiveNode>>,
        id: OperationId,
        now: Millis,
    ) -> Result<Option<Change>> {
        let turn = self.turn;
        let choice = self.choose(all, now);
        let mut schedule = turn.schedule.clone();
        let has_failures = self.pending.plan.total() > 0;
        let backlog = self.pending.close(&mut schedule.state);
        schedule.state.hold = None;
        if self.is_new {
            schedule.state.rounds += 1;
            schedule.state.round_time = Some(turn.time);
            schedule.state.layout = self.layout.clone();
        }
        if choice.plan.total() == 0 {
            if self.has_unseen {
                schedule.state.failures_in_a_row += 1;
            } else if !has_failures {
                schedule.note_success(now);
            }
            // While failed buckets wait, the last result has their error.
            if self.has_unseen || !has_failures {
                let reasons = choice.left_out.reasons().map(|it| format!(" Left out: {it}."));
                let text = format!("It found no bucket to compact.{}", reasons.unwrap_or_default());
                schedule.state.last_result = Some(LastResult { time: now, text });
            }
            return Ok(Some(match self.at_rest.filter(|earlier| *earlier == backlog) {
                Some(_) => {
                    Change { id, backlog: None, plan: None, txn: turn.write(&schedule), schedule }
                }
                None => turn.change(schedule, backlog, id),
            }));
        }

        let submission = Submission {
            key: RequestKey::new(&id.to_string())?,
            request: request_of(turn),
            submitter: schedule.creator.name.clone(),
            schedule: Some(schedule.name.clone()),
        };
        let Ok(Admission::Vacant(vacancy)) = submission.admit(active_node, now) else {
            return Ok(None);
        };
        schedule.state.operation = Some((id.clone(), now));
        schedule.state.is_unsettled = true;
        let claim = submission.claim(&vacancy, id.clone(), &choice, self.layout, now);
        let change = turn.change(schedule, backlog, id);
        Ok(Some(Change { plan: Some(choice.plan), txn: change.txn.then(claim), ..change }))
    }

    /// A schedule without `every` keeps the buckets that it has chosen, so that DONE covers them.
    fn is_fixed(&self) -> bool {
        !self.is_new && self.turn.schedule.every_ms().is_none()
    }

    fn judge(
        &self,
        sighting: &Sighting,
        now: Millis,
    ) -> std::result::Result<Finding, LeftOutReason> {
        let Definition { request, auto } = &self.turn.schedule.definition;
        let bucket = sighting.target.id();
        // Its gain may be gone from the leader's disk, and still not be in a snapshot.
        let is_begun = (self.pending.attempts.get(&bucket))
            .is_some_and(|attempts| attempts.was_dispatched && attempts.set_aside_for.is_none());
        match request.options.filter.judge(sighting, request.mode, now) {
            Some(LeftOutReason::SmallGain) if is_begun => {}
            Some(reason) => return Err(reason),
            None => {}
        }
        let is_open = self.is_new && !is_begun;
        let gain = match (auto.filter(|_| is_open), &sighting.analysis) {
            (None, _) => sighting.gain(request.mode),
            (Some(auto), Ok(analysis)) => auto.gain(analysis).ok_or(LeftOutReason::SmallGain)?,
            (Some(_), Err(_)) => return Err(LeftOutReason::Unseen),
        };
        // An estimate that stays high after a compaction must not cause one in every round.
        let goes_by_gain = auto.is_some() || request.options.filter.min_gain.is_some();
        let stamp = (sighting.analysis.as_ref().ok().filter(|_| goes_by_gain))
            .map(|it| it.log_offset.wrapping_add(it.expired.unwrap_or_default().latest));
        if is_open && stamp.is_some() && stamp == self.compacted.get(&bucket).copied() {
            return Err(LeftOutReason::Unchanged);
        }
        Ok(Finding { gain, stamp })
    }

    /// Gives those that start now. They stay in the backlog too, with those that must wait.
    fn choose(&mut self, Choice { plan: all, mut left_out }: Choice, now: Millis) -> Choice {
        let auto = self.turn.schedule.definition.auto;
        let mut ready: Vec<(Target, Finding)> = Vec::new();
        let mut waiting = Vec::new();
        for target in all.targets() {
            let bucket = target.id();
            match self.findings.get(&bucket).copied().unwrap_or(Ok(Finding::default())) {
                _ if self.pending.retry_time(bucket).is_none_or(|time| time > now) => {
                    waiting.push(target);
                }
                Ok(finding) => {
                    self.pending.attempts.entry(bucket).and_modify(|it| it.is_unseen = false);
                    ready.push((target, finding));
                }
                Err(reason) => {
                    left_out.add(reason, 1);
                    if reason == LeftOutReason::Unseen && auto.is_none() {
                        self.pending.note_failure(bucket, ErrorCode::Unavailable, now);
                        self.pending.attempts.entry(bucket).and_modify(|it| it.is_unseen = true);
                        self.has_unseen = true;
                        waiting.push(target);
                    }
                }
            }
        }
        // With a limit, buckets that keep coming back must not crowd out the others.
        ready.sort_by_key(|(target, finding)| {
            let attempts = self.pending.attempts.get(&target.id());
            let is_set_aside = attempts.is_some_and(|it| it.set_aside_for.is_some());
            let has_come_back = auto.is_some() && self.compacted.contains_key(&target.id());
            (is_set_aside, has_come_back, Reverse(finding.gain))
        });
        let limit = auto.map_or(usize::MAX, |auto| auto.max_buckets);
        left_out.add(LeftOutReason::BeyondMaxBuckets, ready.len().saturating_sub(limit) as u64);
        ready.truncate(limit);

        let mut saved = self.pending.saved_work();
        let chosen: BTreeSet<BucketId> = ready.iter().map(|(target, _)| target.id()).collect();
        self.pending.compacted.retain(|(bucket, _)| !chosen.contains(bucket));
        let mut plan = Plan::default();
        for (target, Finding { stamp, .. }) in ready {
            let resume = saved.remove(&target.id());
            // Resumed work skips the rows written since it began. Those may need another round.
            let stamp = stamp.map(|stamp| resume.as_ref().map_or(stamp, |it| it.covered_offset));
            self.pending.compacted.extend(stamp.map(|stamp| (target.id(), stamp)));
            plan.push(target, resume);
        }
        self.pending.plan = plan.clone();
        for target in waiting {
            let resume = saved.remove(&target.id());
            self.pending.plan.push(target, resume);
        }
        Choice { plan, left_out }
    }
}

fn request_of(turn: &Turn) -> Request {
    let schedule @ Schedule { definition, .. } = &turn.schedule;
    let mut request = definition.request.clone();
    let closes = schedule.window().map(|window| window.at_or_after(turn.time).end);
    request.options.stop_at = closes.map(Moment::At);
    request.options.every_ms = None;
    request.options.window = None;
    if definition.auto.is_some() {
        // It also runs beside servers that cannot read a list of tables.
        request.scope = Scope::Cluster;
    }
    request
}
