//! The run on one locked database: open, compact each column family, verify, clean up.

use std::fs;

use dredge_core::picker::{Note, Report};
use dredge_core::{Error, ErrorCode, Result};

use super::families::FamilyRuns;
use super::progress::ProgressFile;
use super::tidy::{remove_orphans, remove_replayed_wals, tidy};
use super::verify::Verifier;
use super::working::RunState;
use super::{CompactRequest, FamilyReport, Preparation, Summary, Supervision};
use crate::Warning;
use crate::errors::{Doing, EMBED};
use crate::folder::disk::Ownership;
use crate::folder::{Database, SCRATCH_DB, WORK_FOLDER, disk, trim_manifest};
use crate::options::Version;
use crate::scratch_db::{Publisher, ScratchDb};
use crate::setup::about;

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
    let worked = run.work(scratch_db, &state);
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
    fn work(&self, scratch_db: ScratchDb, state: &RunState) -> Result<bool> {
        let database = self.database();
        let setup = &self.prepared.setup;
        self.refuse_wide_columns_beside_blobs(&scratch_db)?;
        if self.request.verify && state.progress.lock().digests.is_empty() {
            state.progress.lock().digests = self.verifier().digests(&scratch_db, database)?;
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

        let Self { prepared, request, supervision } = *self;
        FamilyRuns { prepared, request, supervision, state }.run_all(scratch_db)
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
        let begun = begun.map(|(picked, position)| FamilyReport {
            name: picked.family.label(),
            engine: progress.engine.clone(),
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
