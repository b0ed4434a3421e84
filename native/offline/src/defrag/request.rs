//! What `defrag` is asked to do.

use std::path::PathBuf;

use dredge_core::Mode;

use crate::{CompactRequest, Overrides, WantedEngine};

/// In the output folder. It holds all that is temporary.
pub(super) const SCRATCH: &str = ".defrag.dredge";

#[derive(Clone, Debug)]
pub struct DefragRequest {
    /// Oldest first.
    pub checkpoints: Vec<PathBuf>,
    pub output: PathBuf,
    /// Empty for all keys.
    pub prefix: Vec<u8>,
    /// The most checkpoints to write in this run.
    pub limit: usize,
    /// For a base.
    pub engine: WantedEngine,
    pub threads: usize,
    pub overrides: Overrides,
}

impl DefragRequest {
    /// The compaction that makes a base.
    pub(super) fn for_base(&self) -> CompactRequest {
        let overrides = Overrides { is_checkpoint: true, ..self.overrides.clone() };
        CompactRequest {
            engine: self.engine,
            resume: false,
            overrides,
            ..CompactRequest::new(Mode::Reclaim, self.threads)
        }
    }
}
