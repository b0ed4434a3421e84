//! A run: inspect, then pick, admit and start steps until the picker has none left.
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

pub use context::RunContext;
pub use driver::run;
pub use job::{Job, RunOutcome};
pub use write_behind::start_writeback;
