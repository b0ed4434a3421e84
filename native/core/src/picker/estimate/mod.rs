//! Foresees a run by letting the real picker work on a model of the files.

mod model;
mod places;

use serde::{Deserialize, Serialize};

use super::{Pick, Picker, StepSizer, Sweep};
use crate::lsm::Lsm;
use crate::{Mode, Result};
use model::Model;

/// Each step lists every file. Past this many in all, the estimate so far is scaled up.
const MAX_FILES_LISTED: usize = 300_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Estimate {
    /// What the steps take in. A byte that two steps take counts twice.
    pub bytes_rewritten: u64,
    pub bytes_written: u64,
    pub bytes_freed: u64,
    /// The new files that remain, which an incremental snapshot or backup then copies.
    pub bytes_new: u64,
    /// More than the budget if some step cannot fit it.
    pub peak_disk_bytes: u64,
}

impl Estimate {
    pub fn of(lsm: &Lsm, mode: Mode, live_rows: Option<u64>, budget: u64) -> Result<Self> {
        let mut model = Model::of(lsm, live_rows);
        let mut now = model.lsm()?;
        let sizer = StepSizer::new(lsm);
        let mut picker = Picker::new(Sweep::begin(mode, &now));
        let bytes_to_do = picker.bytes_to_do(&now);
        let mut estimate = Self::default();
        let mut disk_bytes = budget;
        let mut listed = 0;
        while listed < MAX_FILES_LISTED {
            listed += now.file_count() + 1;
            let limits = sizer.limits(&now, picker.sweep(), 1, None, disk_bytes);
            match picker.next(&now, limits, &[])? {
                Pick::Step(step) => {
                    let (outputs, bytes) = model.apply(&step, &now);
                    picker.completed(&step, &outputs);
                    estimate.bytes_rewritten += step.input_bytes;
                    estimate.bytes_written += bytes;
                    estimate.peak_disk_bytes = estimate.peak_disk_bytes.max(step.disk_bytes);
                    now = model.lsm()?;
                }
                Pick::TooLarge { disk_bytes: needed } => disk_bytes = needed,
                Pick::Busy | Pick::Done => break,
            }
        }
        let scale = match listed {
            ..MAX_FILES_LISTED => 1.0,
            _ => (bytes_to_do as f64 / model.bytes_replaced().max(1) as f64).max(1.0),
        };
        let scaled = |bytes: u64| (bytes as f64 * scale) as u64;
        let estimate = Self {
            bytes_rewritten: scaled(estimate.bytes_rewritten),
            bytes_written: scaled(estimate.bytes_written),
            bytes_freed: scaled(lsm.bytes().saturating_sub(now.bytes())).min(lsm.bytes()),
            bytes_new: scaled(model.bytes_new()),
            ..estimate
        };
        Ok(if picker.sweep().moves_blobs { estimate.with_blobs_moved(lsm) } else { estimate })
    }

    /// The disk budget to ask for: whole megabytes, with room for an estimate's error.
    pub fn budget_for(peak_disk_bytes: u64) -> u64 {
        (peak_disk_bytes + peak_disk_bytes / 10).next_multiple_of(1 << 20)
    }

    /// Values die at the rate at which their keys do.
    fn with_blobs_moved(self, lsm: &Lsm) -> Self {
        let kept = 1.0 - self.bytes_freed as f64 / lsm.bytes().max(1) as f64;
        let moved = (lsm.blobs().live_bytes() as f64 * kept) as u64;
        Self {
            bytes_rewritten: self.bytes_rewritten + moved,
            bytes_written: self.bytes_written + moved,
            bytes_freed: self.bytes_freed + lsm.blobs().bytes.saturating_sub(moved),
            bytes_new: self.bytes_new + moved,
            ..self
        }
    }

    /// For a run that drops this share of what it would otherwise write.
    pub(super) fn drop_share(&mut self, share: f64) {
        let part = |bytes: u64| ((bytes as f64 * share) as u64).min(bytes);
        self.bytes_freed += part(self.bytes_new);
        self.bytes_new -= part(self.bytes_new);
        self.bytes_written -= part(self.bytes_written);
    }

    /// Adds the estimate of a run that comes after this one.
    pub(super) fn add(&mut self, other: Self) {
        self.bytes_rewritten += other.bytes_rewritten;
        self.bytes_written += other.bytes_written;
        self.bytes_freed += other.bytes_freed;
        self.bytes_new += other.bytes_new;
        self.peak_disk_bytes = self.peak_disk_bytes.max(other.peak_disk_bytes);
    }
}
