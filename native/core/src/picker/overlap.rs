//! Keeps short the output that two neighbouring slices both write.
//!
//! Where an upper file begins inside a slice's keys, the next slice takes this one's last output
//! file again. `CompactFiles` cannot cut at a key, only at a size. So the output's size is foreseen
//! from the slice before, and the file size is chosen to leave a small last file.

use super::context::PickContext;
use super::split::CLEAN_CUT_COST_BYTES;
use super::sweep::Lane;
use crate::lsm::CompactionInputs;

/// The share of its input that a lane's last slice kept.
#[derive(Clone, Copy, Debug)]
pub(super) struct Survival {
    share: f64,
    /// How far that was from the share before it.
    drift: f64,
}

impl Survival {
    const FIRST_DRIFT: f64 = 0.01;
    const LEAST_ERROR: f64 = 0.01;

    pub fn new(input_bytes: u64, output_bytes: u64, earlier: Option<Self>) -> Self {
        let share = output_bytes as f64 / input_bytes.max(1) as f64;
        let drift = earlier.map_or(Self::FIRST_DRIFT, |earlier| (share - earlier.share).abs());
        Self { share, drift }
    }
}

/// The end of a slice over which upper files still lie.
#[derive(Clone, Copy)]
pub(super) struct BoundaryOverlap {
    /// The bytes under those files.
    overhang_bytes: u64,
    /// `None` where no cut is aimed.
    survival: Option<Survival>,
}

impl BoundaryOverlap {
    pub fn new(context: &PickContext, lane: &Lane, overhang_bytes: u64) -> Self {
        // A missed aim wastes a whole file, so with large files a clean cut is the better buy.
        let is_worth_aiming = half_a_file(context) <= CLEAN_CUT_COST_BYTES;
        let survival =
            context.history.survivals.get(&lane.from).copied().filter(|_| is_worth_aiming);
        Self { overhang_bytes, survival }
    }

    /// Output that the next slice will write again.
    pub fn waste_bytes(self, context: &PickContext, slice: &CompactionInputs) -> u64 {
        self.overhang_bytes + self.margin_bytes(context, slice).unwrap_or(half_a_file(context))
    }

    /// The file size at which a file should end just before the overhang. `None` if the output is
    /// too uncertain or too small for that. The slice's `settled` bytes will not shrink again.
    pub fn file_bytes(
        self,
        context: &PickContext,
        slice: &CompactionInputs,
        settled: u64,
    ) -> Option<u64> {
        let output = settled + ((slice.bytes() - settled) as f64 * self.survival?.share) as u64;
        let body = output.checked_sub(self.overhang_bytes + self.margin_bytes(context, slice)?)?;
        // RocksDB compares the limit with a file's data blocks alone.
        let data: f64 = slice.files().map(|file| file.properties.data_bytes as f64).sum();
        let body = (body as f64 * (data / slice.bytes().max(1) as f64).min(1.0)) as u64;
        let files = body.div_ceil(context.lsm.file_bytes(context.target()));
        (body > half_a_file(context)).then(|| body / files)
    }

    /// A cut that comes too late wastes a whole file, so it is aimed this much early.
    fn margin_bytes(self, context: &PickContext, slice: &CompactionInputs) -> Option<u64> {
        let error = Survival::LEAST_ERROR + self.survival?.drift;
        Some((slice.bytes() as f64 * error) as u64).filter(|margin| *margin < half_a_file(context))
    }
}

/// What lies in front of the overhang, on average, in a file that was cut anywhere.
fn half_a_file(context: &PickContext) -> u64 {
    context.lsm.file_bytes(context.target()) / 2
}
