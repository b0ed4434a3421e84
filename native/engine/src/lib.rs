//! Compacts one column family in bounded steps, through whatever implements [`ColumnFamily`].

mod cache;
mod control;
mod errors;
mod family;
mod flush;
mod limits;
pub mod options_file;
mod read_lsm;
mod run;

pub use control::RunControl;
pub use family::{ColumnFamily, FamilyLocation, Flush, LiveFile, file_number};
pub use flush::wait_before_flush;
pub use limits::Limits;
pub use read_lsm::{read_lsm, read_lsm_with_memtables};
pub use run::{Job, RunOutcome, run};
