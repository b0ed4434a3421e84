//! How large the next step may be.

use std::time::Duration;

use super::pressure::l0_limit;
use super::{Step, StepKind, StepLimits, Sweep};
use crate::lsm::{Lsm, LsmSettings};

/// Learns from each step how many bytes make a step of the right length.
#[derive(Clone, Debug)]
pub struct StepSizer {
    step_bytes: u64,
    /// Keeps the peak of extra disk from following the machine's best moment in a long run.
    ceiling: u64,
    is_measured: bool,
}

impl StepSizer {
    /// A step that is an eighth larger and a quarter slower than expected still ends in 2 s.
    const AIM: Duration = Duration::from_millis(1400);
    /// What one fast core compacts in that time, before compression.
    const MAX_RAW_BYTES: f64 = (320 << 20) as f64;
    const BEST_COMPRESSION: f64 = 0.02;
    const WORST_COMPRESSION: f64 = 0.6;
    /// A slice of fewer files is mostly edge, and its edges are written twice.
    const MIN_FILES: u64 = 3;
    /// Large files get clean cuts. A step then needs only half as many, and this much more.
    const LARGE_FILES_MARGIN: u64 = 16 << 20;
    /// Where no stop waits for a step, its size only decides how much work a kill can lose.
    const STOPPABLE_BYTES: u64 = 1 << 30;

    pub fn new(lsm: &Lsm) -> Self {
        if lsm.settings().has_stoppable_steps {
            let step_bytes = Self::STOPPABLE_BYTES;
            return Self { step_bytes, ceiling: step_bytes, is_measured: false };
        }
        let raw_bytes: f64 = lsm.files().map(|file| file.properties.raw_bytes as f64).sum();
        let compression = lsm.bytes() as f64 / raw_bytes.max(1.0);
        let compression = compression.clamp(Self::BEST_COMPRESSION, Self::WORST_COMPRESSION);
        let ceiling = (Self::MAX_RAW_BYTES * compression) as u64;
        // The first step must be short on a slow core too.
        Self { step_bytes: ceiling / 3, ceiling, is_measured: false }
    }

    /// For one of `threads` steps that share the `rate` and `disk_bytes`, in one lane each.
    pub fn limits(
        &self,
        lsm: &Lsm,
        sweep: &Sweep,
        threads: usize,
        rate: Option<u64>,
        disk_bytes: u64,
    ) -> StepLimits {
        // Steps are sized in SST bytes, and blobs come on top.
        let without_blobs = |bytes| (bytes as f64 / lsm.blob_growth()) as u64;
        let file_bytes = without_blobs(lsm.file_bytes(sweep.target_level()));
        let rate = rate.map(|rate| without_blobs(rate / threads as u64));
        // A step keeps the inputs of the steps beside it on disk until it ends.
        let share = disk_bytes / (2 * threads as u64 - 1);
        StepLimits {
            step_bytes: self.step_bytes(file_bytes, rate).min(share),
            disk_bytes,
            lanes: threads,
            has_rate: rate.is_some(),
        }
    }

    /// At a `rate`, a step reads and writes two seconds' worth.
    pub fn step_bytes(&self, file_bytes: u64, rate: Option<u64>) -> u64 {
        let of_small_files = Self::MIN_FILES * file_bytes;
        let of_large_files = of_small_files / 2 + Self::LARGE_FILES_MARGIN;
        let floor = of_small_files.min(of_large_files);
        self.step_bytes.min(rate.unwrap_or(u64::MAX)).max(floor)
    }

    /// `l0_growth` is the number of files that piled up in L0 while the step ran.
    pub fn observe(&mut self, step: &Step, took: Duration, l0_growth: u64, settings: &LsmSettings) {
        if settings.has_stoppable_steps {
            return;
        }
        let by_time = Self::AIM.as_secs_f64() / took.as_secs_f64().max(1e-3);
        let room = settings.l0_slowdown_trigger.saturating_sub(l0_limit(settings)).max(1);
        let by_writers = match l0_growth {
            growth if growth > 1 && settings.auto_compactions => room as f64 / 2.0 / growth as f64,
            _ => f64::INFINITY,
        };
        let scale = by_time.min(by_writers);
        let fitting = ((step.input_bytes as f64 * scale) as u64).clamp(1, self.step_bytes * 2);
        // Other steps are mostly fixed cost, and say little unless they took too long.
        let is_typical = matches!(step.kind, StepKind::Slice | StepKind::Rewrite)
            && step.input_bytes >= self.step_bytes / 2;
        if scale < 1.0 {
            self.step_bytes = self.step_bytes.min(fitting);
        } else if is_typical {
            // Move halfway to the measured size. The first measurement replaces the guess.
            let known = if self.is_measured { self.step_bytes } else { fitting };
            self.step_bytes = known.midpoint(fitting).min(self.ceiling);
            self.is_measured = true;
        }
    }
}
