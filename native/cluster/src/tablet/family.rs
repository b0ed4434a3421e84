//! Lets the engine work on the open bucket's RocksDB.

use dredge_core::lsm::Lsm;
use dredge_core::{Error, Result};

use crate::fluss::{Fluss, LiveFamily};

pub fn with_family<T>(
    fluss: &dyn Fluss,
    work: impl FnOnce(&dyn LiveFamily) -> Result<T>,
) -> Result<T> {
    work(&*fluss.family()?).map_err(|error| true_cause(fluss, error))
}

/// The files as they will be after a flush. It changes nothing.
pub fn read_lsm(fluss: &dyn Fluss, family: &dyn LiveFamily) -> Result<Lsm> {
    dredge_engine::read_lsm_with_memtables(family).map_err(|error| true_cause(fluss, error))
}

/// Fluss deletes a closed bucket's files, which the engine would take for damage. So a lost
/// leadership replaces any other error.
fn true_cause(fluss: &dyn Fluss, error: Error) -> Error {
    fluss.check_leader().err().unwrap_or(error)
}
