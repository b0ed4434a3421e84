//! The run on one locked database: open, compact each column family, verify, clean up.

use std::fs;
use std::time::Duration;

use dredge_core::lsm::Lsm;
use dredge_core::picker::{Note, Picker, Report, Sweep};
use dredge_core::{Error, ErrorCode, Mode, Result, quoted};
use dredge_engine::{Job, RunContext};

use super::progress::ProgressFile;
use super::tidy::{remove_orphans, remove_replayed_wals, tidy};
use super::verify::Verifier;
use super::working::{RunState, ScratchFamily};
use super::{CompactRequest, FamilyReport, Preparation, Summary, Supervision};
use crate::Warning;
use crate::errors::{Doing, EMBED};
use crate::folder::disk::Ownership;
use crate::folder::{Database, SCRATCH_DB, WORK_FOLDER, disk, trim_manifest};
use crate::options::Version;
use crate::scratch_db::{Publisher, ScratchDb};
use crate::setup::about;

/// Nothing here frees disk but our own steps, so a longer wait would not help.
const MAX_WAIT: Duration = Duration::from_secs(3);

struct FolderRun<'a> {
    prepared: &'a Preparation,
    request: &'a CompactRequest,
    supervision: Supervision<'a>,
}

pub(super) fn in_place(
    mut prepared: Preparation,
    request: &CompactRequest,
    supervision: Supervision,
) -> Result<Summary> {
    let work = prepared.database.folder.join(WORK_FOLDER);
    let follows_crash = work.exists();
    if prepared.database.manifest.is_torn && ProgressFile::wrote_manifest_of(&prepared.database) {
        // A step of ours that was cut off has removed nothing, so its files hold no rows alone.
        let path = prepared.database.current.within(&prepared.database.folder);
        trim_manifest(&path).doing("write", &path)?;
        prepared.database.manifest.is_torn = false;
    }
    let saved = match request.resume.then(|| ProgressFile::load(request, &prepared.database)) {
        Some(Ok(saved)) => saved,
        Some(Err(problem)) => {
            let message = format!("The progress file {problem}. Starting again.");
            prepared.notes.push(Warning::new("STARTED_AGAIN", message));
            None
        }
        None => None,
    };
    if let Some(saved) = &saved {
        prepared.notes.push(Warning::new("RESUMED", "Going on from where an earlier run stopped."));
        let stale_below = &mut prepared.database.options.stale_below;
        *stale_below = saved.first_number.min(*stale_below);
    }
    let urgent = ["STARTED_AGAIN", "RESUMED"];
    let urgent = prepared.notes.iter().filter(|note| urgent.contains(&note.code));
    urgent.for_each(|note| supervision.observer.warns(note));

    let run = FolderRun { prepared: &prepared, request, supervision };
    let resumed = saved.is_some();
    let (scratch_db, state) = run.open(saved, follows_crash).inspect_err(|_| {
        if !follows_crash {
            drop(disk::remove(&work));
        }
    })?;
    let worked = run.work(&scratch_db, &state);
    let worked =
        worked.and_then(|finished| state.publisher.lock().remove_dead().map(|()| finished));
    drop(scratch_db);
    let outcome = worked.and_then(|finished| run.conclude(&state, finished));
    let (finished, verified_rows) = match outcome {
        Err(error) if error.code == ErrorCode::Interrupted => (false, None),
        other => other.inspect_err(|_| run.forget_if_nothing_done(&state))?,
    };
    let mut notes = prepared.notes.clone();
    if finished {
        // First, because it names a MANIFEST that may now be replaced.
        disk::remove(&ProgressFile::path(&prepared.database.folder))?;
        notes.extend(tidy(&prepared.database.folder, request)?);
        disk::remove(&work)?;
    }
    let bytes_after =
        Database::read(&prepared.database.folder, request.wal_dir.as_deref())?.bytes();
    let progress = state.progress.lock();
    let column_families = run.reports(&progress);
    let mut total = Report { mode: request.mode, ..Report::default() };
    column_families.iter().for_each(|family| total.add(&family.report));
    let not_verified = if verified_rows.is_some() { run.verifier().gaps() } else { Vec::new() };
    Ok(Summary {
        finished,
        resumed,
        bytes_before: progress.bytes_before,
        bytes_after,
        total,
        column_families,
        verified_rows,
        not_verified,
        notes,
    })
}

impl FolderRun<'_> {
    fn database(&self) -> &Database {
        &self.prepared.database
    }

    /// Changes nothing of the owner's, apart from removing what a crash of ours left behind.
    fn open(
        &self,
        saved: Option<ProgressFile>,
        follows_crash: bool,
    ) -> Result<(ScratchDb, RunState)> {
        let database = self.database();
        let work = database.folder.join(WORK_FOLDER);
        if !follows_crash {
            fs::create_dir(&work).doing("create", &work)?;
        }
        Ownership::of(&database.folder)?.if_possible().give(&work)?;
        let scratch_db = ScratchDb::open(database, &self.prepared.setup, &work.join(SCRATCH_DB))?;
        if follows_crash {
            remove_orphans(database)?;
        }
        let fresh = || ProgressFile::new(self.request, database, scratch_db.first_number);
        let state =
            RunState::new(Publisher::new(database, &scratch_db)?, saved.unwrap_or_else(fresh));
        Ok((scratch_db, state))
    }

    /// False if it was stopped.
    fn work(&self, scratch_db: &ScratchDb, state: &RunState) -> Result<bool> {
        let database = self.database();
        let Preparation { picked, setup, .. } = self.prepared;
        self.refuse_wide_columns_beside_blobs(scratch_db)?;
        if self.request.verify && state.progress.lock().digests.is_empty() {
            state.progress.lock().digests = self.verifier().digests(scratch_db, database)?;
        }
        if self.prepared.options_changed {
            let options = &database.options;
            Ownership::of(&options.path)?.replace(
                &options.path,
                &options.text,
                scratch_db.folder(),
            )?;
        }
        if setup.unread_wal.is_none() && database.wal.bytes > 0 {
            state.publisher.lock().publish()?;
            remove_replayed_wals(database)?;
        }
        state.save(database, |_| {})?;

        let done = state.progress.lock().finished.len();
        let sizes = picked.iter().map(|(_, lsm)| bytes_to_do(self.request.mode, lsm));
        let sizes: Vec<u64> = sizes.collect();
        for (index, (family, lsm)) in picked.iter().enumerate().skip(done) {
            let activity = format!("compacting {}", quoted(&family.label()));
            self.supervision.observer.begins(&activity, sizes[index + 1..].iter().sum());
            let has_dynamic_levels = lsm.settings().dynamic_levels;
            let column_family =
                ScratchFamily { database, family, scratch_db, state, has_dynamic_levels };
            if !self.compact(&column_family, lsm).map_err(|error| about(family, error))? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn compact(&self, column_family: &ScratchFamily, lsm: &Lsm) -> Result<bool> {
        let Supervision { limits, control, .. } = self.supervision;
        // A step of less than two files is mostly edge, and written twice.
        let file_bytes = lsm.file_bytes(lsm.deepest_level()).min(lsm.bytes() / 8).max(1);
        let steps_in_budget = limits.disk_budget() / (2 * file_bytes);
        // A step also keeps the inputs of the steps beside it on disk.
        let fitting = steps_in_budget.div_ceil(2).try_into().unwrap_or(usize::MAX);
        let job = Job {
            mode: self.request.mode,
            threads: self.request.threads.min(fitting),
            max_wait: MAX_WAIT,
            resume: column_family.state.progress.lock().position.clone(),
            stops_for_hard_links: false,
        };
        let outcome = dredge_engine::run(&RunContext {
            family: column_family,
            compactor: column_family,
            host: column_family,
            job: &job,
            limits,
            control,
        })?;
        let finished = outcome.finished;
        let position = outcome.position;
        column_family.state.save(self.database(), |progress| match finished {
            true => {
                let name = column_family.family.label();
                let report = position.report;
                progress.finished.push(FamilyReport { name, report });
                progress.position = None;
            }
            false => progress.position = Some(position),
        })?;
        Ok(finished)
    }

    /// Our RocksDB moves large wide columns into blob files, where these owners cannot read them.
    fn refuse_wide_columns_beside_blobs(&self, scratch_db: &ScratchDb) -> Result<()> {
        let Database { manifest, options, .. } = self.database();
        if !(Version(7, 0)..Version(11, 2)).contains(&options.version) {
            return Ok(());
        }
        let control = self.supervision.control;
        for family in manifest.families.values() {
            if options.family(family)?.is_on("enable_blob_files") {
                self.supervision.observer.begins("looking for wide-column rows", 0);
                if scratch_db.has_wide_columns(&self.prepared.setup, family, control)? {
                    let message = format!(
                        "It has wide-column rows and blob files. Dredge would move columns into \
                         those, where RocksDB {} cannot read them. {EMBED}",
                        options.version
                    );
                    return Err(about(family, Error::unsupported(message)));
                }
            }
        }
        Ok(())
    }

    fn verifier(&self) -> Verifier<'_> {
        let Self { prepared, request, supervision } = *self;
        Verifier { prepared, request, supervision }
    }

    /// After the scratch DB has closed. Also returns the number of rows verified.
    fn conclude(&self, state: &RunState, finished: bool) -> Result<(bool, Option<u64>)> {
        let compare = || self.verifier().compare(&state.progress.lock().digests);
        Ok((finished, (finished && self.request.verify).then(compare).transpose()?))
    }

    /// A failure before the first step leaves the folder as it was.
    fn forget_if_nothing_done(&self, state: &RunState) {
        let progress = state.progress.lock();
        let folder = &self.database().folder;
        let has_steps = progress.position.is_some()
            || progress.finished.iter().any(|family| family.report.steps > 0);
        if !has_steps && !state.publisher.lock().has_leftovers() {
            drop(disk::remove(&folder.join(WORK_FOLDER)));
        }
    }

    fn reports(&self, progress: &ProgressFile) -> Vec<FamilyReport> {
        let picked = &self.prepared.picked;
        let begun = picked.get(progress.finished.len()).zip(progress.position.as_ref());
        let begun = begun.map(|((family, _), position)| FamilyReport {
            name: family.label(),
            report: position.report.clone(),
        });
        let mut reports: Vec<_> = progress.finished.iter().cloned().chain(begun).collect();
        for FamilyReport { report, .. } in &mut reports {
            // Here no filter runs and no snapshot exists. Warnings name filters and kept operands.
            report.notes.retain(|note| !matches!(note, Note::NoFilter | Note::PinnedBySnapshot));
            report.pinned_bytes = 0;
        }
        reports
    }
}

fn bytes_to_do(mode: Mode, lsm: &Lsm) -> u64 {
    Picker::new(Sweep::begin(mode, lsm)).bytes_to_do(lsm)
}
