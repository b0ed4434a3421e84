//! How much of an operation is left, and when it will end at its present pace.

use dredge_core::time::Millis;

use crate::api::Mark;
use crate::records::Tally;

/// A bucket's dispatch and snapshot take about as long as compacting this much.
const BUCKET_COST_BYTES: u64 = 4 << 20;

pub(super) struct Forecast {
    pub bytes_left: u64,
    pub now: Mark,
    work_left: u64,
}

impl Forecast {
    /// `tally` includes the effort of the running buckets, and `left` has what remains of each.
    /// Nobody has looked at the pending buckets yet, so they count as average ones.
    pub fn new(tally: &Tally, left: &[u64], pending: u32, time: Millis) -> Self {
        let running = left.len() as u64;
        let in_running = left.iter().sum::<u64>();
        let effort = tally.effort;
        let average =
            (effort.bytes_done + in_running) / (u64::from(tally.measured) + running).max(1);
        let bytes_left = in_running.saturating_add(average.saturating_mul(pending.into()));
        Self {
            bytes_left,
            work_left: bytes_left.saturating_add(BUCKET_COST_BYTES * u64::from(pending)),
            now: Mark {
                time,
                work_done: effort.bytes_done + BUCKET_COST_BYTES * u64::from(tally.ended()),
                bytes_moved: effort.bytes_read + effort.bytes_written,
            },
        }
    }

    pub fn bytes_per_second(&self, since: Mark) -> u64 {
        let moved = self.now.bytes_moved.saturating_sub(since.bytes_moved);
        (moved as f64 * 1000.0 / self.elapsed(since)) as u64
    }

    /// `None` until some work has been done since the mark.
    pub fn end_time(&self, since: Mark) -> Option<Millis> {
        let done = self.now.work_done.checked_sub(since.work_done).filter(|done| *done > 0)?;
        let millis = self.work_left as f64 / done as f64 * self.elapsed(since);
        Some(self.now.time.saturating_add(millis.min(1e13) as u64))
    }

    fn elapsed(&self, since: Mark) -> f64 {
        self.now.time.saturating_sub(since.time).max(1) as f64
    }
}

impl Mark {
    pub(super) fn start(time: Millis) -> Self {
        Self { time, ..Self::default() }
    }
}
