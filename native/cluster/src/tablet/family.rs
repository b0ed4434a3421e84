//! Lets the engine work on the open bucket's RocksDB.

use dredge_core::Result;
use dredge_core::lsm::Lsm;

use crate::fluss::{Fluss, LiveFamily};

/// Fluss deletes a closed bucket's files, which the engine would take for damage. So a lost
/// leadership replaces any other error.
pub fn with_family<T>(
    fluss: &dyn Fluss,
    work: impl FnOnce(&dyn LiveFamily) -> Result<T>,
) -> Result<T> {
    work(&*fluss.family()?).map_err(|error| fluss.check_leader().err().unwrap_or(error))
}

/// The files as they will be after a flush. It changes nothing.
pub fn read_lsm(fluss: &dyn Fluss) -> Result<Lsm> {
    with_family(fluss, |family| dredge_engine::read_lsm_with_memtables(family))
}
