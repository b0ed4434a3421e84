//! Compacts one column family in bounded steps, through whatever implements [`ColumnFamily`].

pub mod blob;
mod cache;
pub mod coding;
mod control;
mod family;
mod flush;
mod limits;
pub mod options;
mod read_lsm;
mod run;
pub mod sst;

pub use control::RunControl;
pub use family::{ColumnFamily, FamilyLocation, Flush, LiveFile, file_number, shown};
pub use flush::wait_before_flush;
pub use limits::Limits;
pub use read_lsm::{read_lsm, read_lsm_with_memtables};
pub use run::{Job, RunOutcome, run};
