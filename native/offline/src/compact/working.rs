//! RocksDB as the compactor of a closed folder. Steps run in a scratch DB, and are then published.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use dredge_core::Result;
use dredge_core::lsm::{Key, LsmSettings};
use dredge_core::picker::{ResumePoint, Step};
use dredge_engine::{ColumnFamily, Compactor, FamilyLocation, Flush, Host, LiveFile};
use dredge_format::manifest::Family;
use parking_lot::Mutex;
use rocksdb::Range;

use super::progress::ProgressFile;
use crate::column_family::{ClosedFamily, live_files};
use crate::folder::Database;
use crate::record;
use crate::scratch_db::{Publisher, ScratchDb};

/// What the steps of one database share.
pub(super) struct RunState {
    pub publisher: Mutex<Publisher>,
    pub progress: Mutex<ProgressFile>,
    /// Stands in for RocksDB's version counter, which moves before a step is published.
    steps: AtomicU64,
}

impl RunState {
    pub fn new(publisher: Publisher, progress: ProgressFile) -> Self {
        Self { publisher: publisher.into(), progress: progress.into(), steps: 0.into() }
    }

    pub fn save(&self, database: &Database, change: impl FnOnce(&mut ProgressFile)) -> Result<()> {
        let mut progress = self.progress.lock();
        let publisher = self.publisher.lock();
        change(&mut progress);
        progress.note_files(publisher.manifest()?, publisher.manifest_names());
        drop(publisher);
        record::write(&ProgressFile::path(&database.folder), &*progress, database.ownership)
    }
}

pub(super) struct ScratchFamily<'a> {
    pub database: &'a Database,
    pub family: &'a Family,
    pub scratch_db: &'a ScratchDb,
    pub state: &'a RunState,
    pub has_dynamic_levels: bool,
}

impl ScratchFamily<'_> {
    fn closed(&self) -> ClosedFamily<'_> {
        ClosedFamily { database: self.database, family: self.family }
    }
}

impl ColumnFamily for ScratchFamily<'_> {
    fn location(&self) -> Result<FamilyLocation> {
        self.closed().location()
    }

    fn settings(&self) -> Result<LsmSettings> {
        self.closed().settings()
    }

    fn live_files(&self) -> Result<Vec<LiveFile>> {
        let publisher = self.state.publisher.lock();
        let family = publisher.manifest()?.families.get(&self.family.id);
        Ok(family.map(|family| live_files(family, &self.database.folder)).unwrap_or_default())
    }

    fn properties(&self, names: &[&str]) -> Result<Vec<Option<u64>>> {
        let handle = self.scratch_db.handle(self.family)?;
        let value = |name: &&str| match *name {
            "rocksdb.current-super-version-number" => {
                Ok(Some(self.state.steps.load(Ordering::SeqCst)))
            }
            // RocksDB counts no base level under universal compaction.
            "rocksdb.base-level" if !self.has_dynamic_levels => Ok(None),
            // Until our steps have run, nothing has counted it.
            "rocksdb.live-blob-file-garbage-size"
                if !self.closed().counts_blob_garbage()
                    && self.state.steps.load(Ordering::SeqCst) == 0 =>
            {
                Ok(None)
            }
            "rocksdb.base-level"
            | "rocksdb.live-blob-file-size"
            | "rocksdb.live-blob-file-garbage-size" => {
                let value = self.scratch_db.db.property_int_value_cf(handle, *name);
                value.map_err(|error| self.scratch_db.failure(error.as_ref()))
            }
            // The others are about writers, and there are none.
            _ => Ok(None),
        };
        names.iter().map(value).collect()
    }

    fn bytes_between(&self, from: &Key, to: &Key) -> Result<u64> {
        let handle = self.scratch_db.handle(self.family)?;
        let range = Range::new(&from.0, &to.0);
        Ok(self.scratch_db.db.get_approximate_sizes_cf(handle, &[range]).iter().sum())
    }
}

impl Compactor for ScratchFamily<'_> {
    /// Opening the scratch DB has flushed what the WALs held.
    fn flush(&self, _: Flush) -> Result<()> {
        Ok(())
    }

    /// A step checks each block that it reads, and one that fails harms only the scratch DB.
    fn verify(&self, _file: &Path) -> Result<()> {
        Ok(())
    }

    fn compact(&self, step: &Step, subcompactions: usize) -> Result<Vec<PathBuf>> {
        let outputs = self.scratch_db.compact(self.family, step, subcompactions)?;
        let mut publisher = self.state.publisher.lock();
        publisher.publish()?;
        self.state.steps.fetch_add(1, Ordering::SeqCst);
        Ok(outputs.iter().map(|name| name.within(&self.database.folder)).collect())
    }
}

impl Host for ScratchFamily<'_> {
    fn save(&self, position: &dyn Fn() -> ResumePoint) -> Result<()> {
        self.state.save(self.database, |progress| progress.position = Some(position()))
    }
}
