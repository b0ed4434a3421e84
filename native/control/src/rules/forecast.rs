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
        (self.moved(since) * 1000.0 / self.elapsed(since)) as u64
    }

    /// `None` until some work has been done since the mark. `rate` is that of all servers together.
    pub fn end_time(&self, since: Mark, rate: Option<u64>) -> Option<Millis> {
        let done = self.now.work_done.checked_sub(since.work_done).filter(|done| *done > 0)?;
        // A step runs at full speed, and its time under the rate passes afterwards.
        let at_rate = rate.map_or(0.0, |rate| self.moved(since) * 1000.0 / rate.max(1) as f64);
        let taken = self.elapsed(since).max(at_rate);
        let millis = taken - self.elapsed(since) + self.work_left as f64 / done as f64 * taken;
        Some(self.now.time.saturating_add(millis.min(1e13) as u64))
    }

    fn moved(&self, since: Mark) -> f64 {
        self.now.bytes_moved.saturating_sub(since.bytes_moved) as f64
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_end_is_no_sooner_than_the_rate_allows() {
        // A quarter of the work has moved 2,000 bytes in a second.
        let now = Mark { time: 1000, work_done: 1000, bytes_moved: 2000 };
        let forecast = Forecast { bytes_left: 3000, work_left: 3000, now };
        let ends = [None, Some(5000), Some(100)].map(|it| forecast.end_time(Mark::start(0), it));
        assert_eq!(ends, [Some(4000), Some(4000), Some(80_000)]);
    }
}
