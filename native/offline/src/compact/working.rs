//! A closed folder as the step loop sees it. Steps run in a scratch DB, and are then published.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use dredge_core::lsm::{Key, LsmSettings};
use dredge_core::picker::{ResumePoint, Step};
use dredge_core::{ErrorCode, Result};
use dredge_engine::{ColumnFamily, Compactor, FamilyLocation, Flush, Host, LiveFile};
use dredge_format::manifest::Family;
use parking_lot::Mutex;
use rocksdb::Range;

use super::progress::ProgressFile;
use crate::column_family::{ClosedFamily, live_files};
use crate::folder::Database;
use crate::native::NativeCompactor;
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
    pub state: &'a RunState,
    pub worker: Worker<'a>,
}

pub(super) enum Worker<'a> {
    RocksDb {
        scratch_db: &'a ScratchDb,
        has_dynamic_levels: bool,
    },
    Native {
        compactor: NativeCompactor<'a>,
        /// What a step did not understand, as a clause.
        obstacle: &'a OnceLock<String>,
    },
}

impl ScratchFamily<'_> {
    fn closed(&self) -> ClosedFamily<'_> {
        ClosedFamily { database: self.database, family: self.family }
    }

    fn property(&self, name: &str) -> Result<Option<u64>> {
        let steps = self.state.steps.load(Ordering::SeqCst);
        match (name, &self.worker) {
            ("rocksdb.current-super-version-number", _) => Ok(Some(steps)),
            // RocksDB counts no base level under universal compaction.
            ("rocksdb.base-level", Worker::RocksDb { has_dynamic_levels: false, .. }) => Ok(None),
            // Until our steps have run, nothing has counted it.
            ("rocksdb.live-blob-file-garbage-size", _)
                if !self.closed().counts_blob_garbage() && steps == 0 =>
            {
                Ok(None)
            }
            (
                "rocksdb.base-level"
                | "rocksdb.live-blob-file-size"
                | "rocksdb.live-blob-file-garbage-size",
                _,
            ) => self.measure(name),
            // The others are about writers, and there are none.
            _ => Ok(None),
        }
    }

    fn measure(&self, name: &str) -> Result<Option<u64>> {
        match &self.worker {
            Worker::RocksDb { scratch_db, .. } => {
                let value =
                    scratch_db.db.property_int_value_cf(scratch_db.handle(self.family)?, name);
                value.map_err(|error| scratch_db.failure(error.as_ref()))
            }
            Worker::Native { compactor, .. } => {
                let family = &compactor.scratch_db.family(self.family.id)?;
                Ok(ClosedFamily { family, ..self.closed() }.properties(&[name])?.pop().flatten())
            }
        }
    }
}

impl ColumnFamily for ScratchFamily<'_> {
    fn location(&self) -> Result<FamilyLocation> {
        self.closed().location()
    }

    fn settings(&self) -> Result<LsmSettings> {
        let has_stoppable_steps = matches!(self.worker, Worker::Native { .. });
        Ok(LsmSettings { has_stoppable_steps, ..self.closed().settings()? })
    }

    fn live_files(&self) -> Result<Vec<LiveFile>> {
        let publisher = self.state.publisher.lock();
        let family = publisher.manifest()?.families.get(&self.family.id);
        Ok(family.map(|family| live_files(family, &self.database.folder)).unwrap_or_default())
    }

    fn properties(&self, names: &[&str]) -> Result<Vec<Option<u64>>> {
        names.iter().map(|name| self.property(name)).collect()
    }

    fn bytes_between(&self, from: &Key, to: &Key) -> Result<u64> {
        match &self.worker {
            Worker::RocksDb { scratch_db, .. } => {
                let handle = scratch_db.handle(self.family)?;
                let range = Range::new(&from.0, &to.0);
                Ok(scratch_db.db.get_approximate_sizes_cf(handle, &[range]).iter().sum())
            }
            Worker::Native { compactor, .. } => compactor.bytes_between(from, to),
        }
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
        let outputs = match &self.worker {
            Worker::RocksDb { scratch_db, .. } => {
                scratch_db.compact(self.family, step, subcompactions)?
            }
            Worker::Native { compactor, obstacle } => {
                compactor.compact(step).inspect_err(|error| {
                    if error.code == ErrorCode::Unsupported {
                        obstacle.get_or_init(|| error.message.clone());
                    }
                })?
            }
        };
        let mut publisher = self.state.publisher.lock();
        publisher.publish()?;
        self.state.steps.fetch_add(1, Ordering::SeqCst);
        Ok(outputs.iter().map(|name| name.within(&self.database.folder)).collect())
    }

    fn bytes_read(&self) -> u64 {
        match &self.worker {
            Worker::RocksDb { .. } => 0,
            Worker::Native { compactor, .. } => compactor.bytes_read.load(Ordering::Relaxed),
        }
    }
}

impl Host for ScratchFamily<'_> {
    fn save(&self, position: &dyn Fn() -> ResumePoint) -> Result<()> {
        self.state.save(self.database, |progress| progress.position = Some(position()))
    }
}
