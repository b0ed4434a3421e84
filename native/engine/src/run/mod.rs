//! A run: inspect, then plan, admit and start steps until the planner has none left.
//!
//! The calling thread decides everything. Each step runs on a thread of its own, so that the next
//! one can be verified meanwhile, or run beside it.

mod context;
mod driver;
mod first_flush;
mod gate;
mod job;
mod listing;
mod stats;
mod steps;
mod write_behind;

use dredge_core::Result;

use crate::{ColumnFamily, Limits, RunControl};
use context::RunContext;

pub use job::{Job, RunOutcome};

/// Blocks until the work is done, stopped or has failed. No step outlives the call.
pub fn run(
    family: &dyn ColumnFamily,
    job: &Job,
    limits: &Limits,
    control: &RunControl,
) -> Result<RunOutcome> {
    driver::run(&RunContext { family, job, limits, control })
}
