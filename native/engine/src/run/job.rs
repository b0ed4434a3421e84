//! What a run is asked to do, and what comes of it.

use std::collections::BTreeSet;
use std::time::Duration;

use dredge_core::Mode;
use dredge_core::picker::{DEFAULT_MAX_WAIT, Report, ResumePoint};

#[derive(Clone, Debug)]
pub struct Job {
    pub mode: Mode,
    /// How many steps may run at once, on disjoint key ranges.
    pub threads: usize,
    /// How long the run may wait between two steps for anything but the rate.
    pub max_wait: Duration,
    /// Where a stopped run ended. The database must hold that run's work, and be in the same mode.
    pub resume: Option<ResumePoint>,
    /// Stops before replaced files that a checkpoint still links to would exceed the disk budget.
    /// It is for a caller that can then replace the checkpoint, and go on.
    pub stops_for_hard_links: bool,
}

impl Job {
    pub fn new(mode: Mode) -> Self {
        Self {
            mode,
            threads: 1,
            max_wait: DEFAULT_MAX_WAIT,
            resume: None,
            stops_for_hard_links: false,
        }
    }
}

#[derive(Clone, Debug)]
pub struct RunOutcome {
    /// False if [`RunControl::stop`] or [`Job::stops_for_hard_links`] ended the run first.
    pub finished: bool,
    pub position: ResumePoint,
    /// The numbers of the files that this run's steps replaced. None of them is live any more.
    pub inputs: BTreeSet<u64>,
}

impl RunOutcome {
    pub fn report(&self) -> &Report {
        &self.position.report
    }
}
