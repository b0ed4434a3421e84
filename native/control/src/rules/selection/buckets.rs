//! Judges one bucket by its number, its leader, its last write and its gain.

use std::collections::BTreeMap;

use dredge_core::time::Millis;
use dredge_core::{Error, Mode, Result};

use crate::api::{BucketAnalysis, BucketFilter, LeftOutReason, MinGain, Request, ServerId};
use crate::records::{Choice, Target};

/// A bucket as its leader showed it.
#[derive(Clone, Debug)]
pub struct Sighting {
    pub target: Target,
    pub leader: Option<ServerId>,
    /// An error's message says why it was not seen.
    pub analysis: Result<BucketAnalysis>,
}

/// Of two buckets, the one with the greater gain goes first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Gain {
    pub bytes_freed: u64,
    /// What a mode that frees nothing is there for.
    pub other: u64,
}

impl Sighting {
    pub fn gain(&self, mode: Mode) -> Gain {
        let Ok(BucketAnalysis { lsm, .. }) = &self.analysis else { return Gain::default() };
        let other = if mode == Mode::Migrate { lsm.stale_bytes } else { lsm.tiny_files };
        Gain { bytes_freed: lsm.estimate(mode).bytes_freed, other }
    }
}

impl BucketFilter {
    /// Whether it needs each bucket's analysis.
    pub fn looks_inside(&self) -> bool {
        self.idle_ms.is_some() || self.min_gain.is_some()
    }

    pub fn judge_number(&self, target: &Target) -> Option<LeftOutReason> {
        let is_chosen = self.buckets.is_empty() || self.buckets.contains(&target.bucket);
        (!is_chosen).then_some(LeftOutReason::OtherBucket)
    }

    pub fn judge_leader(&self, leader: Option<ServerId>) -> Option<LeftOutReason> {
        let is_chosen =
            self.servers.is_empty() || leader.is_some_and(|it| self.servers.contains(&it));
        (!is_chosen).then_some(LeftOutReason::OtherServer)
    }

    /// Why the bucket is left out, if it is.
    pub fn judge(&self, sighting: &Sighting, mode: Mode, now: Millis) -> Option<LeftOutReason> {
        let Ok(analysis) = &sighting.analysis else {
            return self.looks_inside().then_some(LeftOutReason::Unseen);
        };
        match (self.idle_ms, analysis.last_write) {
            (Some(_), None) => return Some(LeftOutReason::Unseen),
            (Some(idle_ms), Some(time)) if now.saturating_sub(time) < idle_ms => {
                return Some(LeftOutReason::NotIdle);
            }
            _ => {}
        }
        let freed = sighting.gain(mode).bytes_freed;
        let least = match self.min_gain? {
            MinGain::Bytes(bytes) => bytes,
            MinGain::Share(share) => share.of(analysis.lsm.stats.live_bytes),
        };
        (freed < least.max(1)).then_some(LeftOutReason::SmallGain)
    }
}

/// Applies a person's request to its buckets, as their leaders show them.
pub struct BucketJudge<'a> {
    request: &'a Request,
    reasons: BTreeMap<u32, LeftOutReason>,
    first_unseen: Option<String>,
}

impl<'a> BucketJudge<'a> {
    pub fn new(request: &'a Request) -> Self {
        Self { request, reasons: BTreeMap::new(), first_unseen: None }
    }

    pub fn see(&mut self, sighting: &Sighting, now: Millis) {
        let reason = self.request.options.filter.judge(sighting, self.request.mode, now);
        self.reasons.extend(reason.map(|reason| (sighting.target.index, reason)));
        if let (Err(error), None) = (&sighting.analysis, &self.first_unseen) {
            self.first_unseen = Some(format!("{}: {error}", sighting.target));
        }
    }

    /// A success with no bucket says that nothing was worth it, so all must have been seen.
    pub fn narrow(self, choice: &mut Choice) -> Result<()> {
        choice.narrow(|target| self.reasons.get(&target.index).copied());
        match self.first_unseen.filter(|_| choice.plan.total() == 0) {
            None => Ok(()),
            Some(unseen) => Err(Error::unavailable(format!(
                "No bucket was chosen, and not all could be seen. Try again. The first was {unseen}"
            ))),
        }
    }
}
