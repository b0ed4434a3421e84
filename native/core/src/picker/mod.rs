//! Chooses the next bounded step from a listing of the live files. `docs/engine.md` has the why.

mod analysis;
mod bookmark;
mod context;
mod drain;
mod estimate;
mod history;
mod migrate;
mod pressure;
mod progress;
mod report;
mod sizer;
mod slice;
mod split;
mod step;
mod sweep;
mod universal;
mod witnesses;

use std::collections::BTreeSet;
use std::time::Duration;

use crate::lsm::{File, KeyRange, Lsm};
use crate::{Mode, Result};
use context::PickContext;
use history::History;

pub use analysis::LsmAnalysis;
pub use bookmark::Bookmark;
pub use estimate::Estimate;
pub use pressure::{Backoff, Pressure};
pub use progress::{RunPhase, RunProgress, Wait, WaitKind};
pub use report::{LsmStats, Note, Report, ResumePoint};
pub use sizer::StepSizer;
pub use step::{Pick, Step, StepKind, StepLimits};
pub use sweep::Sweep;
pub use witnesses::Witnesses;

pub const DEFAULT_DISK_BUDGET: u64 = 1 << 30;
pub const DEFAULT_MAX_WAIT: Duration = Duration::from_secs(30 * 60);

#[derive(Clone, Debug)]
pub struct Picker {
    sweep: Sweep,
    history: History,
}

impl Picker {
    /// Starts or continues `sweep`.
    pub fn new(sweep: Sweep) -> Self {
        Self { sweep, history: History::default() }
    }

    pub fn sweep(&self) -> &Sweep {
        &self.sweep
    }

    /// `claimed` are the key ranges of the steps that `lsm` does not show as complete.
    pub fn next(&mut self, lsm: &Lsm, limits: StepLimits, claimed: &[KeyRange]) -> Result<Pick> {
        if self.sweep.follow_levels(lsm) && self.sweep.mode == Mode::Migrate {
            // A level's compression depends on which levels are in use.
            self.history.finished.clear();
        }
        if self.sweep.mode == Mode::Migrate {
            return migrate::pick(&self.context(lsm, limits, claimed));
        }
        if self.sweep.target_level == 0 {
            return Ok(universal::merge_l0(&self.context(lsm, limits, claimed)));
        }
        loop {
            if self.sweep.draining {
                match drain::pick(&self.context(lsm, limits, claimed)) {
                    Some(pick) => return Ok(pick),
                    None => {
                        let is_put_off = self.context(lsm, limits, claimed).old_l0_files() > 0;
                        self.sweep.draining = false;
                        self.sweep.needs_second_pass = is_put_off;
                    }
                }
            }
            match self.next_in_lanes(lsm, limits, claimed) {
                Pick::Done if !claimed.is_empty() => return Ok(Pick::Busy),
                Pick::Done if self.sweep.needs_second_pass => self.sweep.start_over(),
                pick => return Ok(pick),
            }
        }
    }

    /// Records that `step` replaced its inputs with the files numbered `outputs`.
    pub fn completed(&mut self, step: &Step, outputs: &[u64]) {
        let history = &mut self.history;
        if step.kind == StepKind::Split {
            *history.splits.entry(step.output_level).or_default() += 1;
            if outputs.len() <= step.inputs.len() {
                history.indivisible.extend(outputs);
            }
            return;
        }
        history.splits.clear();
        if step.kind == StepKind::Rewrite || step.output_level >= self.sweep.target_level {
            history.finished.extend(outputs);
        }
        if let Some(swept) = &step.swept {
            self.sweep.advance(swept);
        }
    }

    /// A guess at the files that the steps after the `running` ones will take, in order.
    pub fn upcoming<'a>(
        &self,
        lsm: &Lsm,
        limits: StepLimits,
        running: impl Iterator<Item = &'a Step>,
    ) -> Vec<u64> {
        let mut ahead = Self::new(self.sweep.clone());
        let mut taken = BTreeSet::new();
        for step in running {
            ahead.completed(step, &step.inputs);
            taken.extend(&step.inputs);
        }
        ahead.context(lsm, limits, &[]).upcoming(&taken)
    }

    /// The bytes that the remaining steps are expected to take in, each byte counted once.
    pub fn bytes_to_do(&self, lsm: &Lsm) -> u64 {
        self.context(lsm, StepLimits::UNLIMITED, &[]).bytes_to_do()
    }

    /// The extra disk of the largest step that is sure to come, and that cannot be divided.
    pub fn unbounded_disk_bytes(&self, lsm: &Lsm) -> u64 {
        universal::unbounded_disk_bytes(&self.context(lsm, StepLimits::UNLIMITED, &[]))
    }

    /// Whether L0 is merged into the target level file by file, each step larger than the last.
    pub fn has_growing_drains(&self, lsm: &Lsm) -> bool {
        self.sweep.mode != Mode::Migrate
            && !lsm.settings().auto_compactions
            && lsm.base_level() == self.sweep.target_level
            && self.context(lsm, StepLimits::UNLIMITED, &[]).old_l0_files() > 1
    }

    /// Our own output that still holds dead rows, because a RocksDB snapshot can see them.
    pub fn pinned<'a>(&self, lsm: &'a Lsm) -> impl Iterator<Item = &'a File> {
        lsm.files().filter(|file| {
            self.sweep.mode != Mode::Migrate
                && self.history.finished.contains(&file.number)
                && !file.is_clean()
        })
    }

    fn next_in_lanes(&mut self, lsm: &Lsm, limits: StepLimits, claimed: &[KeyRange]) -> Pick {
        let mut index = 0;
        loop {
            let Some(lane) = self.sweep.lanes.get(index) else {
                if self.sweep.lanes.is_empty() {
                    return Pick::Done;
                }
                // Under universal compaction, one step could fill a level that another relies on
                // being empty.
                let may_fork =
                    self.sweep.lanes.len() < limits.lanes && !lsm.settings().is_universal;
                if may_fork && self.sweep.fork(lsm, limits.step_bytes) {
                    continue;
                }
                return Pick::Busy;
            };
            match slice::pick(&self.context(lsm, limits, claimed), lane) {
                Pick::Done => drop(self.sweep.lanes.remove(index)),
                Pick::Busy => index += 1,
                pick => return pick,
            }
        }
    }

    fn context<'a>(
        &'a self,
        lsm: &'a Lsm,
        limits: StepLimits,
        claimed: &'a [KeyRange],
    ) -> PickContext<'a> {
        PickContext { lsm, limits, claimed, sweep: &self.sweep, history: &self.history }
    }
}
