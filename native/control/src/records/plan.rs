//! The buckets of an operation, fixed by id at submission.

use std::collections::{BTreeMap, BTreeSet};

use dredge_core::{Error, Result};
use serde::{Deserialize, Serialize};

use super::{BucketResult, Group, Outcome, Saved, Target};
use crate::api::{LeftOut, LeftOutReason};

const MAX_BUCKETS: usize = 1_000_000;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Plan {
    entries: Vec<PlanEntry>,
    /// By index: where earlier operations left off.
    #[serde(default)]
    pub resumes: BTreeMap<u32, Box<Saved>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct PlanEntry {
    group: Group,
    first_index: u32,
    buckets: Vec<u32>,
}

/// A plan, and the count of what its selectors did not choose.
#[derive(Clone, Debug, Default)]
pub struct Choice {
    pub plan: Plan,
    pub left_out: LeftOut,
}

impl Choice {
    /// Leaves out the buckets for which `judge` gives a reason.
    pub fn narrow(&mut self, mut judge: impl FnMut(&Target) -> Option<LeftOutReason>) {
        self.plan = self.plan.only(|target| self.left_out.passes(judge(target)));
    }
}

impl Plan {
    pub fn add(&mut self, group: Group, buckets: Vec<u32>) -> Result<()> {
        if self.total() as usize + buckets.len() > MAX_BUCKETS {
            return Err(Error::invalid(
                "The scope has more than 1,000,000 buckets, the limit of one operation. Compact \
                 its databases, tables or partitions one after another.",
            ));
        }
        if !buckets.is_empty() {
            self.entries.push(PlanEntry { group, first_index: self.total(), buckets });
        }
        Ok(())
    }

    /// Adds one bucket of another plan.
    pub fn push(&mut self, target: Target, resume: Option<Box<Saved>>) {
        let first_index = self.total();
        self.resumes.extend(resume.map(|saved| (first_index, saved)));
        match self.entries.last_mut().filter(|last| last.group == target.group) {
            Some(last) => last.buckets.push(target.bucket),
            None => self.entries.push(PlanEntry {
                group: target.group,
                first_index,
                buckets: vec![target.bucket],
            }),
        }
    }

    /// The plan that continues this one, given this one's `results` by index.
    pub fn unfinished(&self, results: &BTreeMap<u32, BucketResult>) -> Self {
        let mut rest = Self::default();
        for target in self.targets() {
            let result = results.get(&target.index);
            if result.is_none_or(|result| result.outcome != Outcome::Succeeded) {
                let saved = result.and_then(|result| result.saved.as_ref());
                let resume = saved.or(self.resumes.get(&target.index)).cloned();
                rest.push(target, resume);
            }
        }
        rest
    }

    /// The plan that repeats this erasure. Its verdict stands for the whole scope, so it has all
    /// the buckets that are there `now`. Those that were not erased yet come first.
    pub fn repeated(&self, results: &BTreeMap<u32, BucketResult>, now: &Self) -> Self {
        let is_erased = |it: &Target| results.get(&it.index).is_some_and(|it| it.erasure.is_some());
        let erased: BTreeSet<_> = self.targets().filter(is_erased).map(|it| it.id()).collect();
        let mut targets: Vec<Target> = now.targets().collect();
        targets.sort_by_key(|target| erased.contains(&target.id()));
        let mut all = Self::default();
        targets.into_iter().for_each(|target| all.push(target, None));
        all
    }

    /// The buckets that `is_kept` accepts, numbered afresh.
    pub fn only(&self, mut is_kept: impl FnMut(&Target) -> bool) -> Self {
        let mut kept = Self::default();
        for target in self.targets().filter(|target| is_kept(target)) {
            let resume = self.resumes.get(&target.index).cloned();
            kept.push(target, resume);
        }
        kept
    }

    pub fn targets(&self) -> impl Iterator<Item = Target> {
        (0..self.total()).filter_map(|index| self.target(index))
    }

    pub fn total(&self) -> u32 {
        self.entries.last().map_or(0, |last| {
            last.first_index.saturating_add(u32::try_from(last.buckets.len()).unwrap_or(u32::MAX))
        })
    }

    pub fn target(&self, index: u32) -> Option<Target> {
        let position = self.entries.partition_point(|entry| entry.first_index <= index);
        let entry = self.entries.get(position.checked_sub(1)?)?;
        let bucket = *entry.buckets.get(index.checked_sub(entry.first_index)? as usize)?;
        Some(Target { index, group: entry.group.clone(), bucket })
    }
}
