//! Compacts one column family in bounded steps, through whatever implements [`Bucket`].

pub mod blob;
mod bucket;
pub mod coding;
mod control;
mod inventory;
mod limits;
pub mod options;
mod run;
pub mod sst;
mod unflushed;

pub use bucket::{Bucket, Identity, LiveFile, file_number, shown};
pub use control::Control;
pub use dredge_core::planner::Position;
pub use inventory::look;
pub use limits::Limits;
pub use run::{Job, Outcome, run};
pub use unflushed::look_ahead_of_flush;
