//! A database's folder, read without RocksDB and without changing anything in it.

pub(crate) mod disk;
mod files;
mod find;
mod foreign;
mod lock;
mod space;
mod wal;

use std::fs;
use std::path::{Path, PathBuf};

use dredge_core::Result;
use dredge_format::FileName;
use dredge_format::manifest::Manifest;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use crate::errors::damaged;
use crate::options::OptionsFile;
use disk::Ownership;

pub(crate) use files::{
    SCRATCH_DB, WORK_FOLDER, current_manifest, names_in, read_manifest, trim_manifest,
};
pub use find::{Search, databases_under};
pub(crate) use lock::{Locks, claim};
pub use space::Space;
pub(crate) use space::{Part, parts};
pub(crate) use wal::{Scan, Wal};

pub(crate) struct Database {
    /// With all links resolved.
    pub folder: PathBuf,
    pub current: FileName,
    pub manifest: Manifest,
    pub options: OptionsFile,
    pub wal: Wal,
    /// For new files.
    pub ownership: Ownership,
}

/// Changes whenever the rows may have.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Fingerprint {
    pub last_sequence: u64,
    pub wal_bytes: u64,
    /// A hash of the column families' names, and of their files' numbers, sizes and first keys.
    files: u64,
}

impl Database {
    pub fn locate(path: &Path) -> Result<PathBuf> {
        find::recognise(path)
    }

    /// `folder` comes from [`Self::locate`].
    pub fn read(folder: &Path, wal_dir: Option<&Path>) -> Result<Self> {
        // The version comes first: a newer one may well have written what looks like damage.
        let options = OptionsFile::read(folder)?;
        let current = current_manifest(folder)?;
        let path = current.within(folder);
        if !path.exists() {
            return Err(damaged(&path, "it is missing"));
        }
        let manifest = read_manifest(&path)?;
        let wal = Wal::find(folder, current, &manifest, &options, wal_dir)?;
        let ownership = Ownership::of(&path)?;
        Ok(Self { folder: folder.to_owned(), current, manifest, options, wal, ownership })
    }

    /// The files of a change that was cut off are unlisted, and may be all that is left of some
    /// rows. An older MANIFEST counts too, since Dredge may have replaced it.
    pub fn has_torn_manifest(&self) -> Result<bool> {
        let is_older =
            |name: &FileName| matches!(name, FileName::Manifest(_)) && *name < self.current;
        let is_torn =
            |name: FileName| read_manifest(&name.within(&self.folder)).is_ok_and(|m| m.is_torn);
        Ok(self.manifest.is_torn
            || names_in(&self.folder)?.into_iter().filter(is_older).any(is_torn))
    }

    pub fn fingerprint(&self) -> Fingerprint {
        let mut files = Xxh3::new();
        for family in self.manifest.families.values() {
            files.update(&family.name);
            for table in family.tables.values() {
                files.update([table.number, table.bytes].map(u64::to_le_bytes).as_flattened());
                files.update(&table.range.first.0);
            }
        }
        let last_sequence = self.manifest.last_sequence;
        let wal_bytes = self.wal.bytes;
        Fingerprint { last_sequence, wal_bytes, files: files.digest() }
    }

    /// The number of the newest write, in the files or in a WAL that can be read.
    pub fn last_sequence(&self) -> Result<u64> {
        Ok(self.manifest.last_sequence.max(self.wal.scan()?.writes.last_sequence))
    }

    /// Of the files that hold rows: SST files, blob files and WALs.
    pub fn bytes(&self) -> u64 {
        let sizes = self
            .manifest
            .live_files()
            .into_iter()
            .filter_map(|name| Some(fs::metadata(name.within(&self.folder)).ok()?.len()));
        sizes.sum::<u64>() + self.wal.bytes
    }
}
