//! What changes a column family.

use std::path::{Path, PathBuf};

use dredge_core::Result;
use dredge_core::picker::Step;
use serde::Serialize;

/// Carries out the steps that the engine picks. Several threads call it at once.
///
/// A failure that RocksDB reports is a `StepFailed` with RocksDB's own words, which the engine
/// reads. Once the database has been closed, every call fails as `Interrupted`.
pub trait Compactor: Sync {
    /// Writes the memtables to SST files.
    fn flush(&self, how: Flush) -> Result<()>;

    /// Checks an SST file's checksums outside the database, which must not learn of any damage.
    fn verify(&self, file: &Path) -> Result<()>;

    /// Replaces the step's inputs, in the column family's own compression. Gives the new files.
    ///
    /// Once the run is stopped, it may drop the step unharmed, and fail as `Interrupted`.
    fn compact(&self, step: &Step, subcompactions: usize) -> Result<Vec<PathBuf>>;

    /// How much of their inputs the running steps have read, if it can tell.
    fn bytes_read(&self) -> u64 {
        0
    }

    /// Asks that later calls leave the processors to the host's own work.
    fn lower_priority(&self) {}
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Flush {
    /// May return while the memtables are only queued.
    Start,
    Wait,
    /// Waits, and takes every column family of the database at once.
    AllFamilies,
}
