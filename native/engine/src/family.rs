//! What the engine reads of a column family.

use std::path::{Path, PathBuf};

use dredge_core::Result;
use dredge_core::lsm::{Key, LsmSettings};
use dredge_format::FileName;
use serde::Deserialize;

use crate::errors::unreadable;
use crate::options_file;

/// Lists one column family, open or closed, and changes nothing. Several threads call it at once.
///
/// Once an open database has been closed, every call fails as `Interrupted`.
pub trait ColumnFamily: Sync {
    fn location(&self) -> Result<FamilyLocation>;

    /// The options in effect.
    fn settings(&self) -> Result<LsmSettings> {
        let FamilyLocation { folder, column_family } = self.location()?;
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

    /// About what the entries in the memtables take. The memtables' own size says little about
    /// that, since it grows by megabytes at a time.
    fn unflushed_bytes(&self) -> Result<u64> {
        Ok(0)
    }

    fn free_disk_bytes(&self, folder: &Path) -> Result<u64> {
        let disk = rustix::fs::statvfs(folder).map_err(|e| unreadable(folder, e.into()))?;
        Ok(disk.f_bavail.saturating_mul(disk.f_frsize))
    }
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
    FileName::of(path).filter(|name| matches!(name, FileName::Table(_))).map(FileName::number)
}
