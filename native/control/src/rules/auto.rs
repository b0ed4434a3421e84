//! The background service's rules: when it runs, and which buckets it takes.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use dredge_core::time::{Millis, Moment, Window};
use dredge_core::{ErrorCode, Mode};
use wildmatch::WildMatch;

use crate::api::{BucketAnalysis, BucketId, Options, Request, Scope, Stop};
use crate::records::{AutoState, BucketResult, End, Group, Outcome, Plan, Target};

/// After an operator has preempted a run, none starts for this long.
const COURTESY_MS: u64 = 60_000;
/// Bounds the record. The oldest are forgotten first.
const MAX_TRIED: usize = 2000;

#[derive(Clone, Debug, PartialEq)]
pub struct AutoSettings {
    /// `None` is off.
    pub interval_ms: Option<u64>,
    pub threshold: f64,
    pub min_gain_bytes: u64,
    pub max_buckets: usize,
    pub timeout_ms: u64,
    pub rate: Option<u64>,
    pub window: Option<Window>,
    pub include: Vec<String>,
    pub exclude: Vec<String>,
}

impl Default for AutoSettings {
    fn default() -> Self {
        Self {
            interval_ms: None,
            threshold: 0.3,
            min_gain_bytes: 16 << 20,
            max_buckets: 32,
            timeout_ms: 3_600_000,
            rate: Some(20 << 20),
            window: None,
            include: vec!["*.*".to_owned()],
            exclude: Vec::new(),
        }
    }
}

/// A bucket that is worth compacting.
#[derive(Debug)]
pub struct Candidate {
    target: Target,
    /// Changes when the bucket is written, or more of its rows expire. It is the log offset of a
    /// bucket with no expired rows.
    stamp: i64,
    gain_bytes: u64,
    tiny_files: u64,
}

impl AutoSettings {
    /// The request to make `now`, if a run is due. `last_end` is that of the state's operation.
    pub fn due(&self, state: &AutoState, last_end: Option<&End>, now: Millis) -> Option<Request> {
        let interval_ms = self.interval_ms?;
        let not_before = match last_end {
            Some(End { time, stop: Some(Stop::Preempted) }) => time.saturating_add(COURTESY_MS),
            Some(End { time, stop: Some(Stop::Requested) }) => time.saturating_add(interval_ms),
            _ => 0,
        };
        if now < state.last_run.saturating_add(interval_ms).max(not_before) {
            return None;
        }
        let stop_at = match &self.window {
            Some(window) => Some(Moment::At(window.open_until(now)?)),
            None => None,
        };
        let options =
            Options { rate: self.rate, timeout_ms: self.timeout_ms, stop_at, ..Options::default() };
        Some(Request { mode: Mode::Reclaim, scope: Scope::Cluster, options })
    }

    pub fn covers(&self, group: &Group) -> bool {
        let name = format!("{}.{}", group.database, group.table);
        let matches = |patterns: &[String]| {
            patterns.iter().any(|pattern| WildMatch::new(pattern).matches(&name))
        };
        matches(&self.include) && !matches(&self.exclude)
    }

    pub fn candidate(&self, target: Target, analysis: &BucketAnalysis) -> Option<Candidate> {
        let BucketAnalysis { lsm, log_offset, snapshot_bytes, has_unflushed_rows, expired } =
            *analysis;
        let expired = expired.unwrap_or_default();
        // RocksDB may have shrunk the bucket by itself, and Fluss does not snapshot an idle one.
        let bytes = lsm.stats.live_bytes.max(snapshot_bytes);
        let gain_bytes = bytes - lsm.stats.live_bytes + lsm.reclaim.bytes_freed;
        // While rows are being overwritten some are always dead, and RocksDB sees to those itself.
        let gain_share =
            if has_unflushed_rows { 0.0 } else { gain_bytes as f64 / bytes.max(1) as f64 };
        let expired_share = expired.bytes as f64 / bytes.max(1) as f64;
        let dead_share = lsm.tombstone_share().max(gain_share).max(expired_share);
        let is_worth_it = dead_share >= self.threshold && gain_bytes >= self.min_gain_bytes
            || lsm.tiny_share() >= self.threshold;
        is_worth_it.then_some(Candidate {
            target,
            stamp: log_offset.wrapping_add(expired.latest),
            gain_bytes,
            tiny_files: lsm.tiny_files,
        })
    }
}

impl AutoState {
    /// Takes in the end of the last operation. A bucket that was never dispatched, or was only
    /// stopped or moved, has not had its try.
    pub fn settle(&mut self, plan: &Plan, results: &BTreeMap<u32, BucketResult>) {
        let is_a_try = |result: &BucketResult| match &result.outcome {
            Outcome::Succeeded => true,
            Outcome::Failed(error) => {
                result.server.is_some() && error.code != ErrorCode::Interrupted
            }
            Outcome::Cancelled => false,
        };
        let untried =
            plan.targets().filter(|target| !results.get(&target.index).is_some_and(is_a_try));
        let untried: BTreeSet<BucketId> = untried.map(|target| target.id()).collect();
        self.tried.retain(|(bucket, _)| !untried.contains(bucket));
        self.is_unsettled = false;
    }

    /// The plan of the next run, the largest gain first. Buckets that keep coming back go after all
    /// others. A bucket goes on where `unfinished` has it.
    pub fn choose(
        &mut self,
        mut candidates: Vec<Candidate>,
        unfinished: &Plan,
        limit: usize,
    ) -> Plan {
        let tried: BTreeMap<BucketId, i64> = self.tried.iter().copied().collect();
        candidates.retain(|candidate| tried.get(&candidate.target.id()) != Some(&candidate.stamp));
        candidates.sort_by_key(|candidate| {
            (
                tried.contains_key(&candidate.target.id()),
                Reverse((candidate.gain_bytes, candidate.tiny_files)),
            )
        });

        let saved = unfinished.resumes.iter();
        let mut saved: BTreeMap<_, _> = saved
            .filter_map(|(index, saved)| Some((unfinished.target(*index)?.id(), saved)))
            .collect();
        let mut plan = Plan::default();
        for Candidate { target, stamp, .. } in candidates.into_iter().take(limit) {
            let id = target.id();
            let resume = saved.remove(&id);
            self.tried.retain(|(bucket, _)| *bucket != id);
            // Resumed work skips the rows written since it began. Those may need another run.
            self.tried.push((id, resume.map_or(stamp, |saved| saved.covered_offset)));
            plan.push(target, resume.cloned());
        }
        self.tried.drain(..self.tried.len().saturating_sub(MAX_TRIED));
        plan
    }
}
