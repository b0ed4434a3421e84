//! Whether a step may start now: the rate, the writers, the disk and the host all have a say.

use std::path::Path;
use std::time::{Duration, Instant};

use dredge_core::lsm::{Lsm, LsmSettings};
use dredge_core::picker::{Backoff, Estimate, Picker, Pressure, Step, Wait, WaitKind};
use dredge_core::units::{format_duration, format_exact_size, format_size};
use dredge_core::{Error, ErrorCode, Result};

use super::RunContext;
use crate::limits::DiskShare;

/// A new rate takes effect within this time.
const MAX_RATE_PAUSE: Duration = Duration::from_millis(100);
const MIN_PAUSE: Duration = Duration::from_millis(5);
const MAX_PAUSE: Duration = Duration::from_millis(250);

pub(super) struct StepGate<'a> {
    context: &'a RunContext<'a>,
    disk: DiskShare<'a>,
    /// Until when RocksDB's own compactions have their turn.
    turn_ends: Instant,
    /// Since the last step, the rate's waits aside.
    waited: Duration,
}

impl<'a> StepGate<'a> {
    pub fn new(context: &'a RunContext<'a>) -> Self {
        let disk = context.limits.disk_share();
        Self { context, disk, turn_ends: Instant::now(), waited: Duration::ZERO }
    }

    pub fn rate(&self) -> Option<Wait> {
        let limits = self.context.limits;
        let rate = limits.rate().filter(|_| !limits.rate_delay().is_zero())?;
        wait(WaitKind::Rate, format!("the rate is limited to {}/s", format_size(rate)))
    }

    pub fn writers(&self, settings: &LsmSettings) -> Result<Option<Wait>> {
        let [l0_files, stopped, delayed, debt] = self
            .context
            .properties([
                "rocksdb.num-files-at-level0",
                "rocksdb.is-write-stopped",
                "rocksdb.actual-delayed-write-rate",
                "rocksdb.estimate-pending-compaction-bytes",
            ])?
            .map(Option::unwrap_or_default);
        let pressure = Pressure {
            l0_files,
            writes_stopped: stopped > 0,
            writes_delayed: delayed > 0,
            compaction_debt_bytes: debt,
        };
        Ok(match pressure.verdict(settings) {
            Backoff::Until(reason) => wait(WaitKind::Writers, reason),
            Backoff::Briefly if Instant::now() < self.turn_ends => {
                wait(WaitKind::Writers, "RocksDB's own compactions have their turn".into())
            }
            Backoff::Briefly | Backoff::No => None,
        })
    }

    pub fn host(&self, disk_bytes: u64) -> Result<Option<Wait>> {
        let reason = self.context.host.reason_to_wait(disk_bytes)?;
        Ok(reason.and_then(|reason| wait(WaitKind::Host, reason)))
    }

    /// The most extra disk that steps may take. A full disk would stop the database, so half of
    /// what is free stays free.
    pub fn disk_bytes(&self, folder: &Path) -> Result<u64> {
        Ok(self.context.limits.disk_budget().min(self.context.family.free_disk_bytes(folder)? / 2))
    }

    /// The answer to a step that needs more than [`Self::disk_bytes`].
    pub fn too_large(&self, needed: u64, lsm: &Lsm) -> Result<Wait> {
        self.check_budget("The smallest possible next step", needed, lsm)?;
        let reason = format!("the next step needs {} of free disk", format_size(2 * needed));
        Ok(Wait { kind: WaitKind::Disk, reason })
    }

    /// Before the first step, so that no work is spent on a run that cannot end.
    pub fn check_run(&self, picker: &Picker, lsm: &Lsm) -> Result<()> {
        let step = "Under universal compaction a step cannot divide L0, and so";
        self.check_budget(step, picker.unbounded_disk_bytes(lsm), lsm)?;
        if picker.has_growing_drains(lsm) {
            let step = "Unless they overwrite each other's rows, merging the files of L0";
            self.check_budget(step, self.peak_disk_bytes(lsm)?, lsm)?;
        }
        Ok(())
    }

    fn peak_disk_bytes(&self, lsm: &Lsm) -> Result<u64> {
        let RunContext { job, limits, .. } = self.context;
        Ok(Estimate::of(lsm, job.mode, None, limits.disk_budget())?.peak_disk_bytes)
    }

    fn check_budget(&self, step: &str, needed: u64, lsm: &Lsm) -> Result<()> {
        let budget = self.context.limits.disk_budget();
        if needed <= budget {
            return Ok(());
        }
        // Later steps may need more, and the budget should have to be raised only once.
        let enough = Estimate::budget_for(needed.max(self.peak_disk_bytes(lsm)?));
        Err(Error::new(
            ErrorCode::DiskBudgetTooSmall,
            format!(
                "{step} needs {} of extra disk, but the disk budget is {}. Raise it to at \
                 least {}.",
                format_size(needed),
                format_size(budget),
                format_exact_size(enough)
            ),
        ))
    }

    /// `held` is what replaced files still occupy, and `running` what running steps may write.
    pub fn occupy(&mut self, held: u64, running: u64) {
        self.disk.set(held + running);
    }

    /// Takes the step's part of the disk budget and of the rate, unless it must wait for disk.
    pub fn admit(&mut self, step: &Step, held: u64, disk_bytes: u64) -> Option<Wait> {
        // Held files are already missing from the free disk.
        if self.disk.try_grow(step.disk_bytes, disk_bytes.saturating_add(held)) {
            self.context.limits.charge(2.0 * step.input_bytes as f64);
            return None;
        }
        let needed = format_size(step.disk_bytes);
        let holder = match held {
            0 => "other steps".into(),
            _ => format!("{} of replaced files that open iterators hold", format_size(held)),
        };
        let reason = format!("the next step needs {needed} of a disk budget taken up by {holder}");
        wait(WaitKind::Disk, reason)
    }

    /// Corrects the estimate that [`Self::admit`] charged.
    pub fn settle(&self, step: &Step, bytes_moved: u64) {
        self.context.limits.charge(bytes_moved as f64 - 2.0 * step.input_bytes as f64);
    }

    pub fn note_completed(&mut self, took: Duration) {
        self.waited = Duration::ZERO;
        self.turn_ends = Instant::now() + took.min(self.context.job.max_wait / 2);
    }

    /// Sleeps for a moment, and fails once the run has waited for too long.
    pub fn sleep(&mut self, wait: &Wait) -> Result<()> {
        let RunContext { job, limits, control, .. } = self.context;
        if wait.kind == WaitKind::Rate {
            control.sleep(limits.rate_delay().min(MAX_RATE_PAUSE));
            return Ok(());
        }
        if self.waited >= job.max_wait && !control.is_stopped() {
            return Err(Error::new(
                ErrorCode::WaitExceeded,
                format!(
                    "Gave up after waiting for {}, because {}. Try again once that has changed, \
                     or allow a longer wait.",
                    format_duration(job.max_wait),
                    wait.reason
                ),
            ));
        }
        // Most waits are short, and a long one should not keep the database busy with questions.
        let pause = (self.waited / 4).clamp(MIN_PAUSE, MAX_PAUSE);
        let start = Instant::now();
        control.sleep(pause);
        self.waited += start.elapsed();
        Ok(())
    }
}

fn wait(kind: WaitKind, reason: String) -> Option<Wait> {
    Some(Wait { kind, reason })
}
