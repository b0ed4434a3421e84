//! Compacts the column families one after another, each with its engine.

use std::sync::OnceLock;
use std::time::Duration;

use dredge_core::lsm::Lsm;
use dredge_core::picker::{Picker, Sweep};
use dredge_core::{Error, ErrorCode, Result, quoted};
use dredge_engine::{Job, RunContext};

use super::working::{RunState, ScratchFamily, Worker};
use super::{CompactRequest, FamilyReport, Picked, Preparation, Supervision};
use crate::folder::{Database, SCRATCH_DB, WORK_FOLDER};
use crate::native::{EngineChoice, NativeCompactor};
use crate::scratch_db::{ClosedScratchDb, Publisher, ScratchDb};
use crate::setup::about;
use crate::{EngineReport, WantedEngine};

/// Nothing here frees disk but our own steps, so a longer wait would not help.
const MAX_WAIT: Duration = Duration::from_secs(3);

pub(super) struct FamilyRuns<'a> {
    pub prepared: &'a Preparation,
    pub request: &'a CompactRequest,
    pub supervision: Supervision<'a>,
    pub state: &'a RunState,
}

/// One engine at a time writes the scratch DB's MANIFEST.
enum Scratch {
    Open(ScratchDb),
    Closed(ClosedScratchDb),
}

impl FamilyRuns<'_> {
    /// False if it was stopped.
    pub fn run_all(&self, scratch_db: ScratchDb) -> Result<bool> {
        let picked = &self.prepared.picked;
        let bytes_to_do = |Picked { lsm, .. }: &Picked| {
            Picker::new(Sweep::begin(self.request.mode, lsm)).bytes_to_do(lsm)
        };
        let sizes: Vec<u64> = picked.iter().map(bytes_to_do).collect();
        let done = self.state.progress.lock().finished.len();
        let mut scratch = Scratch::Open(scratch_db);
        for (index, own) in picked.iter().enumerate().skip(done) {
            let activity = format!("compacting {}", quoted(&own.family.label()));
            self.supervision.observer.begins(&activity, sizes[index + 1..].iter().sum());
            let finished;
            (scratch, finished) = self.run_one(scratch, own).map_err(|e| about(&own.family, e))?;
            self.state.publisher.lock().remove_dead()?;
            if !finished {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn run_one(&self, scratch: Scratch, picked: &Picked) -> Result<(Scratch, bool)> {
        let EngineChoice::Native(options) = &picked.engine else {
            return self.run_rocksdb(scratch, picked, picked.engine.report());
        };
        let scratch_db = match scratch {
            Scratch::Open(scratch_db) => scratch_db.close()?,
            Scratch::Closed(scratch_db) => scratch_db,
        };
        let compactor = NativeCompactor {
            folder: &self.prepared.database.folder,
            scratch_db: &scratch_db,
            family: &picked.family,
            options,
            mode: self.request.mode,
            threads: self.request.threads,
            control: self.supervision.control,
            bytes_read: 0.into(),
        };
        // Only reading a file's blocks shows what kinds of entry it has.
        let obstacle = OnceLock::new();
        let worker = Worker::Native { compactor, obstacle: &obstacle };
        let finished = self.run_steps(picked, worker, 1, picked.engine.report());
        let scratch = Scratch::Closed(scratch_db);
        match obstacle.into_inner() {
            None => Ok((scratch, finished?)),
            Some(reason) if self.request.engine == WantedEngine::Auto => {
                self.run_rocksdb(scratch, picked, EngineReport::rocksdb(reason))
            }
            Some(reason) => Err(Error::new(
                ErrorCode::StepFailed,
                format!(
                    "The native engine cannot go on, because {reason}. The database is intact. \
                     Run the same command with --engine auto."
                ),
            )),
        }
    }

    fn run_rocksdb(
        &self,
        scratch: Scratch,
        picked: &Picked,
        engine: EngineReport,
    ) -> Result<(Scratch, bool)> {
        let scratch_db = match scratch {
            Scratch::Open(scratch_db) => scratch_db,
            Scratch::Closed(closed) => self.reopen(closed)?,
        };
        let has_dynamic_levels = picked.lsm.settings().dynamic_levels;
        let worker = Worker::RocksDb { scratch_db: &scratch_db, has_dynamic_levels };
        let finished = self.run_steps(picked, worker, self.steps_at_once(&picked.lsm), engine)?;
        Ok((Scratch::Open(scratch_db), finished))
    }

    /// RocksDB starts a new MANIFEST, so it needs a new publisher.
    fn reopen(&self, closed: ClosedScratchDb) -> Result<ScratchDb> {
        drop(closed);
        let Preparation { database, setup, .. } = self.prepared;
        let now = Database::read(&database.folder, self.request.wal_dir.as_deref())?;
        let place = now.folder.join(WORK_FOLDER).join(SCRATCH_DB);
        let scratch_db = ScratchDb::open(&now, setup, &place)?;
        *self.state.publisher.lock() = Publisher::new(&now, &scratch_db)?;
        self.state.save(database, |_| {})?;
        Ok(scratch_db)
    }

    fn steps_at_once(&self, lsm: &Lsm) -> usize {
        // A step of less than two files is mostly edge, and written twice.
        let file_bytes = lsm.file_bytes(lsm.deepest_level()).min(lsm.bytes() / 8).max(1);
        let steps_in_budget = self.supervision.limits.disk_budget() / (2 * file_bytes);
        // A step also keeps the inputs of the steps beside it on disk.
        let fitting = steps_in_budget.div_ceil(2).try_into().unwrap_or(usize::MAX);
        self.request.threads.min(fitting)
    }

    fn run_steps(
        &self,
        Picked { family, .. }: &Picked,
        worker: Worker,
        threads: usize,
        engine: EngineReport,
    ) -> Result<bool> {
        let Self { prepared: Preparation { database, .. }, state, .. } = self;
        let Supervision { limits, control, .. } = self.supervision;
        state.progress.lock().engine = engine.clone();
        let job = Job {
            mode: self.request.mode,
            threads,
            max_wait: MAX_WAIT,
            resume: state.progress.lock().position.clone(),
            stops_for_hard_links: false,
        };
        let column_family = ScratchFamily { database, family, state, worker };
        let outcome = dredge_engine::run(&RunContext {
            family: &column_family,
            compactor: &column_family,
            host: &column_family,
            job: &job,
            limits,
            control,
        })?;
        let finished = outcome.finished;
        let position = outcome.position;
        state.save(database, |progress| match finished {
            true => {
                let name = family.label();
                progress.finished.push(FamilyReport { name, engine, report: position.report });
                progress.position = None;
            }
            false => progress.position = Some(position),
        })?;
        Ok(finished)
    }
}
