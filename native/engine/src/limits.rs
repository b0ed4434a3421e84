//! The rate and the disk budget, which all runs of one process can share.

use std::time::{Duration, Instant};

use dredge_core::picker::DEFAULT_DISK_BUDGET;
use parking_lot::{Mutex, MutexGuard};

/// The time between steps pays too, such as that of a snapshot. A longer pause earns no burst.
const MAX_CREDIT: Duration = Duration::from_secs(2);

#[derive(Debug)]
pub struct Limits {
    disk_budget: u64,
    state: Mutex<LimitsState>,
}

#[derive(Debug)]
struct LimitsState {
    rate: Option<u64>,
    /// Bytes moved that the rate has not yet paid for. Below 0, it has paid in advance.
    debt: f64,
    /// All that it has paid for.
    paid: f64,
    paid_until: Instant,
    reserved_disk: u64,
}

impl Limits {
    /// `rate` is in bytes read plus bytes written per second.
    pub fn new(rate: Option<u64>, disk_budget: u64) -> Self {
        let state = LimitsState {
            rate,
            debt: 0.0,
            paid: 0.0,
            paid_until: Instant::now(),
            reserved_disk: 0,
        };
        Self { disk_budget, state: Mutex::new(state) }
    }

    pub fn disk_budget(&self) -> u64 {
        self.disk_budget
    }

    /// What all runs together take of the budget.
    pub(crate) fn reserved_disk(&self) -> u64 {
        self.state().reserved_disk
    }

    pub fn rate(&self) -> Option<u64> {
        self.state().rate
    }

    /// Also applies to waits that have begun.
    pub fn set_rate(&self, rate: Option<u64>) {
        self.state().rate = rate;
    }

    /// How long until the rate allows another step.
    pub(crate) fn rate_delay(&self) -> Duration {
        let state = self.state();
        let seconds = state.rate.map_or(0.0, |rate| state.debt.max(0.0) / rate.max(1) as f64);
        Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX)
    }

    /// Says whether the rate has paid for all that is charged now. Later charges do not count.
    pub(crate) fn watch_debt(&self) -> impl Fn() -> bool {
        let state = self.state();
        let owed = state.paid + state.debt;
        move || {
            let state = self.state();
            state.debt <= 0.0 || state.paid >= owed
        }
    }

    /// Negative `bytes` give back what an estimate charged too much.
    pub(crate) fn charge(&self, bytes: f64) {
        self.state().debt += bytes;
    }

    pub(crate) fn disk_share(&self) -> DiskShare<'_> {
        DiskShare { limits: self, bytes: 0 }
    }

    fn state(&self) -> MutexGuard<'_, LimitsState> {
        let mut state = self.state.lock();
        let now = Instant::now();
        let seconds = now.duration_since(std::mem::replace(&mut state.paid_until, now));
        let paid = state.rate.map_or(state.debt, |rate| {
            let rate = rate as f64;
            (rate * seconds.as_secs_f64()).min(state.debt + rate * MAX_CREDIT.as_secs_f64())
        });
        state.debt -= paid;
        state.paid += paid;
        state
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self::new(None, DEFAULT_DISK_BUDGET)
    }
}

/// One run's part of the disk budget, given back when dropped.
pub(crate) struct DiskShare<'a> {
    limits: &'a Limits,
    bytes: u64,
}

impl DiskShare<'_> {
    /// Takes `more` only if all runs together then stay within both the budget and `ceiling`.
    pub fn try_grow(&mut self, more: u64, ceiling: u64) -> bool {
        let mut state = self.limits.state();
        let total = state.reserved_disk.saturating_add(more);
        let fits = total <= self.limits.disk_budget.min(ceiling);
        if fits {
            state.reserved_disk = total;
            self.bytes += more;
        }
        fits
    }

    /// Records what the run really occupies.
    pub fn set(&mut self, bytes: u64) {
        let mut state = self.limits.state();
        state.reserved_disk = state.reserved_disk.saturating_sub(self.bytes).saturating_add(bytes);
        self.bytes = bytes;
    }
}

impl Drop for DiskShare<'_> {
    fn drop(&mut self) {
        self.set(0);
    }
}
