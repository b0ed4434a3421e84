//! What the picker is told, and what it answers.

use super::sweep::Lane;
use crate::lsm::{KeyRange, Layout};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StepLimits {
    /// The input to aim at. A step that cannot be divided may be larger.
    pub step_bytes: u64,
    /// The extra disk that no step may exceed.
    pub disk_bytes: u64,
    /// How many separate key ranges may be swept side by side.
    pub lanes: usize,
    /// A rate only spaces the steps, so each should be as small as it can be.
    pub has_rate: bool,
}

impl StepLimits {
    pub(super) const UNLIMITED: Self =
        Self { step_bytes: u64::MAX, disk_bytes: u64::MAX, lanes: 1, has_rate: false };

    /// RocksDB checks each input against each live file while it holds the database's mutex.
    pub(super) const MAX_FILES: usize = 1000;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Pick {
    Step(Step),
    /// What remains is being compacted, by RocksDB or by a claimed step.
    Busy,
    /// The smallest possible step needs this much extra disk.
    TooLarge {
        disk_bytes: u64,
    },
    Done,
}

/// One `CompactFiles` call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    pub kind: StepKind,
    /// File numbers. RocksDB adds none to them.
    pub inputs: Vec<u64>,
    pub output_level: usize,
    /// Of the output.
    pub layout: Layout,
    /// The size at which output is cut; 0 gives a file for each key.
    pub file_bytes: u64,
    pub range: KeyRange,
    pub input_bytes: u64,
    pub disk_bytes: u64,
    /// The keys that are done once this step is.
    pub(super) swept: Option<Lane>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepKind {
    /// Moves the oldest files out of L0.
    Drain,
    /// Cuts a wide file into narrow ones, in its own level.
    Split,
    /// Moves a wide file one level down, when RocksDB keeps undoing its splits.
    Push,
    /// Merges a key range of all levels into the target level.
    Slice,
    /// Writes files again in their own level: stale ones, or all of a database with one level.
    Rewrite,
}
