//! A column family of a closed database, as the engine can list it.

use std::path::{Path, PathBuf};

use dredge_core::lsm::{Key, Settings};
use dredge_core::planner::Step;
use dredge_core::{Error, ErrorCode, Result};
use dredge_engine::{Bucket, Identity, LiveFile};

use crate::folder::Database;
use crate::manifest::Family;

/// Answers from the MANIFEST alone, so it needs no RocksDB and no right to write.
pub(crate) struct ClosedBucket<'a> {
    pub database: &'a Database,
    pub family: &'a Family,
}

impl Bucket for ClosedBucket<'_> {
    fn identity(&self) -> Result<Identity> {
        let column_family = Key(self.family.name.clone());
        Ok(Identity { folder: self.database.folder.clone(), column_family })
    }

    fn settings(&self) -> Result<Settings> {
        self.database.options.settings(self.family)
    }

    fn live_files(&self) -> Result<Vec<LiveFile>> {
        Ok(self.family.listing(&self.database.folder))
    }

    fn properties(&self, names: &[&str]) -> Result<Vec<Option<u64>>> {
        let value = |name: &&str| match *name {
            "rocksdb.base-level" => Ok(Some(self.family.base_level(&self.settings()?) as u64)),
            "rocksdb.live-blob-file-size" => Ok(Some(self.family.blob_bytes())),
            _ => Ok(None),
        };
        names.iter().map(value).collect()
    }

    fn flush(&self) -> Result<()> {
        Err(not_open())
    }

    fn verify(&self, _file: &Path) -> Result<()> {
        Err(not_open())
    }

    fn compact(&self, _step: &Step, _subcompactions: usize) -> Result<Vec<PathBuf>> {
        Err(not_open())
    }
}

fn not_open() -> Error {
    Error::new(ErrorCode::Internal, "The database is only being looked at.")
}
