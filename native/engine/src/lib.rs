//! Compacts one column family in bounded steps, through whatever implements [`Bucket`].

pub mod blob;
mod bucket;
pub mod coding;
mod control;
mod flush;
mod inventory;
mod limits;
mod look;
pub mod options;
mod run;
pub mod sst;

pub use bucket::{Bucket, Flush, Identity, LiveFile, file_number, shown};
pub use control::Control;
pub use flush::wait_before_flush;
pub use limits::Limits;
pub use look::{look, look_ahead_of_flush};
pub use run::{Job, Outcome, run};
