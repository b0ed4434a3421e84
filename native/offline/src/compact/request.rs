//! What `compact` is asked to do, and how its caller follows it.

use std::path::{Path, PathBuf};

use dredge_core::Mode;
use dredge_engine::{Limits, RunControl};

use crate::{OptionChange, Overrides, WantedEngine, Warning};

#[derive(Clone, Debug)]
pub struct CompactRequest {
    pub mode: Mode,
    /// All if empty.
    pub column_families: Vec<String>,
    pub changes: Vec<OptionChange>,
    pub engine: WantedEngine,
    pub threads: usize,
    pub verify: bool,
    pub resume: bool,
    pub wal_dir: Option<PathBuf>,
    pub overrides: Overrides,
    /// Also removes old LOG and OPTIONS files.
    pub tidy: bool,
}

impl CompactRequest {
    pub fn new(mode: Mode, threads: usize) -> Self {
        Self {
            mode,
            column_families: Vec::new(),
            changes: Vec::new(),
            engine: WantedEngine::Auto,
            threads,
            verify: false,
            resume: true,
            wal_dir: None,
            overrides: Overrides::default(),
            tidy: false,
        }
    }
}

/// Where a compacted copy goes.
pub struct OutputFolder<'a> {
    pub folder: &'a Path,
    /// Real paths of databases that get a copy of their own, even if they lie inside this one.
    pub others: &'a [PathBuf],
}

/// What limits, stops and watches the work.
#[derive(Clone, Copy)]
pub struct Supervision<'a> {
    pub limits: &'a Limits,
    /// A new one for each database.
    pub control: &'a RunControl,
    pub observer: &'a dyn Observer,
}

pub trait Observer: Sync {
    /// The control's progress does not yet count `later_bytes`, the work that comes after this.
    fn begins(&self, activity: &str, later_bytes: u64);

    /// For what should not wait for the summary, which has it too.
    fn warns(&self, warning: &Warning);
}
