//! Compacts one column family in bounded steps. It lists the files through a [`ColumnFamily`],
//! changes them through a [`Compactor`], and asks a [`Host`] before each step.

mod cache;
mod compactor;
mod control;
mod errors;
mod family;
mod flush;
mod host;
mod limits;
pub mod options_file;
mod read_lsm;
mod run;

pub use compactor::{Compactor, Flush};
pub use control::RunControl;
pub use family::{ColumnFamily, FamilyLocation, LiveFile, file_number};
pub use flush::wait_before_flush;
pub use host::{Host, NoHost};
pub use limits::Limits;
pub use read_lsm::{read_lsm, read_lsm_with_memtables};
pub use run::{Job, RunContext, RunOutcome, run, start_writeback};
