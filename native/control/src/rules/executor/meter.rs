//! What a TabletServer has done since it started, and how busy it has been lately.

use std::collections::BTreeMap;

use dredge_core::time::Millis;

use super::job::BucketJob;
use crate::records::{BucketProgress, BucketResult, Tally};
use crate::rules::metrics::{Metric, PHASES, WAITS};

const WINDOW_SECONDS: u64 = 60;

#[derive(Default)]
pub(super) struct Meter {
    ended: Tally,
    /// For each recent second, the milliseconds that threads worked in it.
    busy_ms: BTreeMap<u64, u64>,
    busy_threads: u64,
    counted_until: Millis,
}

impl Meter {
    pub fn note_ended(&mut self, result: &BucketResult) {
        if result.server.is_some() {
            self.ended.add(result);
        }
    }

    pub fn note_busy(&mut self, threads: usize, now: Millis) {
        let mut from = self.counted_until.max(window_start(now));
        while from < now && self.busy_threads > 0 {
            let until = now.min((from + 1).next_multiple_of(1000));
            *self.busy_ms.entry(from / 1000).or_default() += (until - from) * self.busy_threads;
            from = until;
        }
        self.busy_ms.retain(|second, _| *second >= window_start(now) / 1000);
        self.busy_threads = threads as u64;
        self.counted_until = now;
    }

    pub fn metrics(&self, jobs: &[&BucketJob], threads: u32, now: Millis) -> Vec<Metric> {
        let dispatched = || jobs.iter().filter(|job| job.result().server.is_some());
        let running: Vec<&BucketProgress> = dispatched().map(|job| job.progress()).collect();
        let mut effort = self.ended.effort;
        dispatched().for_each(|job| effort.add(job.result().effort));
        let available_ms = (now - window_start(now)).max(1) * u64::from(threads);
        let busy_share = self.busy_ms.values().sum::<u64>() as f64 / available_ms as f64;

        let Tally { succeeded, failed, cancelled, .. } = self.ended;
        let results = [
            ("running", running.len() as u32),
            ("succeeded", succeeded),
            ("failed", failed),
            ("cancelled", cancelled),
        ];
        let mut metrics = vec![
            Metric::new("bytesRead", effort.bytes_read as f64),
            Metric::new("bytesWritten", effort.bytes_written as f64),
            Metric::new(
                "bytesRemaining",
                running.iter().map(|progress| progress.bytes_left()).sum::<u64>() as f64,
            ),
            Metric::new("threadBusyShare", busy_share.min(1.0)),
            Metric::new("efficiency", self.ended.efficiency().unwrap_or(0.0)),
        ];
        metrics.extend(
            results
                .map(|(result, count)| Metric::new("buckets", count.into()).by("result", result)),
        );
        metrics.extend(PHASES.map(|(phase, label)| {
            let since = running
                .iter()
                .filter(|progress| progress.phase == phase)
                .map(|p| p.phase_time)
                .min();
            Metric::new("seconds", now.saturating_sub(since.unwrap_or(now)) as f64 / 1e3)
                .by("phase", label)
        }));
        metrics.extend(WAITS.map(|(kind, label)| {
            let waiting = running.iter().filter(|progress| progress.waiting_kind == Some(kind));
            Metric::new("waitingBuckets", waiting.count() as f64).by("reason", label)
        }));
        metrics
    }
}

/// The window begins at a whole second.
fn window_start(now: Millis) -> Millis {
    (now / 1000).saturating_sub(WINDOW_SECONDS) * 1000
}
