//! What the engine needs from a database.

use std::path::{Path, PathBuf};

use dredge_core::Result;
use dredge_core::lsm::{Key, LsmSettings};
use dredge_core::picker::{ResumePoint, Step};
use serde::{Deserialize, Serialize};

use crate::errors::unreadable;
use crate::options_file;

/// One column family of an open RocksDB. Calls come from several threads at once.
///
/// A failure that RocksDB reports is a [`ErrorCode::StepFailed`] whose message holds RocksDB's own
/// words; the engine reads them. A database that has been closed gives
/// [`ErrorCode::Interrupted`].
pub trait ColumnFamily: Sync {
    fn identity(&self) -> Result<FamilyLocation>;

    /// The options in effect.
    fn settings(&self) -> Result<LsmSettings> {
        let FamilyLocation { folder, column_family } = self.identity()?;
        options_file::read(&folder, &column_family.0)
    }

    /// In RocksDB's own order: L0 newest first, the other levels by key.
    fn live_files(&self) -> Result<Vec<LiveFile>>;

    /// Integer properties, in the order of `names`; `None` for one that this RocksDB lacks.
    fn properties(&self, names: &[&str]) -> Result<Vec<Option<u64>>>;

    /// About what the SST files hold from one key up to another. 0 if that cannot be told.
    fn bytes_between(&self, _from: &Key, _to: &Key) -> Result<u64> {
        Ok(0)
    }

    /// Writes the memtables to SST files.
    fn flush(&self, how: Flush) -> Result<()>;

    /// Checks an SST file's checksums outside the database, which must not learn of any damage.
    fn verify(&self, file: &Path) -> Result<()>;

    /// Calls `CompactFiles` with the column family's own compression. Returns the output files.
    fn compact(&self, step: &Step, subcompactions: usize) -> Result<Vec<PathBuf>>;

    /// Asks that the calls from now on leave the processors to the host's own work.
    fn lower_priority(&self) {}

    /// The host's reason, if it has one, why a step that needs this much extra disk must wait.
    /// It is a clause that can follow "because".
    fn guard(&self, _disk_bytes: u64) -> Result<Option<String>> {
        Ok(None)
    }

    /// Called after steps have ended, for a host that saves where a later run could go on. The last
    /// position is in the outcome instead.
    fn note_position(&self, _position: &dyn Fn() -> ResumePoint) -> Result<()> {
        Ok(())
    }

    fn free_disk_bytes(&self, folder: &Path) -> Result<u64> {
        let disk = rustix::fs::statvfs(folder).map_err(|e| unreadable(folder, e.into()))?;
        Ok(disk.f_bavail.saturating_mul(disk.f_frsize))
    }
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

#[derive(Clone, Debug, Deserialize)]
pub struct FamilyLocation {
    /// Where the OPTIONS files are.
    pub folder: PathBuf,
    pub column_family: Key,
}

#[derive(Clone, Debug, Deserialize)]
pub struct LiveFile {
    pub path: PathBuf,
    pub level: usize,
    pub bytes: u64,
    pub first: Key,
    pub last: Key,
    pub smallest_seqno: u64,
    pub largest_seqno: u64,
    pub being_compacted: bool,
}

/// The number of an SST file: 42 for `any/folder/000042.sst`.
pub fn file_number(path: &Path) -> Option<u64> {
    path.file_name()?.to_str()?.strip_suffix(".sst")?.parse().ok()
}
