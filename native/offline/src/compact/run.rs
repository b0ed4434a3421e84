//! The run on one locked database: open, compact each column family, verify, clean up.

use std::collections::BTreeMap;
use std::fs;
use std::time::Duration;

use dredge_core::lsm::Lsm;
use dredge_core::planner::{Note, Planner, Report, Sweep};
use dredge_core::{Error, ErrorCode, Mode, Result, quoted};
use dredge_engine::Job;

use super::progress::Progress;
use super::working::{Books, WorkingBucket};
use super::{FamilyReport, Preparation, Request, Summary, Supervision};
use crate::Remark;
use crate::errors::Doing;
use crate::folder::disk::{self, Ownership};
use crate::folder::{Database, Name, WORK_FOLDER};
use crate::manifest::Family;
use crate::setup::{Setup, about};
use crate::workshop::rows::{Digest, KeyRange, Reading};
use crate::workshop::{Publisher, Workshop};

/// Nothing here frees disk but our own steps, so a longer wait would not help.
const MAX_WAIT: Duration = Duration::from_secs(3);

struct Run<'a> {
    prepared: &'a Preparation,
    request: &'a Request,
    supervision: Supervision<'a>,
}

pub(super) fn in_place(
    mut prepared: Preparation,
    request: &Request,
    supervision: Supervision,
) -> Result<Summary> {
    let work = prepared.database.folder.join(WORK_FOLDER);
    let follows_crash = work.exists();
    let saved = match request.resume.then(|| Progress::load(request, &prepared.database)) {
        Some(Ok(saved)) => saved,
        Some(Err(problem)) => {
            let message = format!("The progress file {problem}. Starting again.");
            prepared.notes.push(Remark::new("STARTED_AGAIN", message));
            None
        }
        None => None,
    };
    if let Some(saved) = &saved {
        prepared.notes.push(Remark::new("RESUMED", "Going on from where an earlier run stopped."));
        let stale_below = &mut prepared.database.options.stale_below;
        *stale_below = saved.first_number.min(*stale_below);
    }
    let urgent = ["STARTED_AGAIN", "RESUMED"];
    let urgent = prepared.notes.iter().filter(|note| urgent.contains(&note.code));
    urgent.for_each(|note| supervision.observer.remarks(note));

    let run = Run { prepared: &prepared, request, supervision };
    let resumed = saved.is_some();
    let (workshop, books) = run.open(saved, follows_crash).inspect_err(|_| {
        if !follows_crash {
            drop(disk::remove(&work));
        }
    })?;
    let worked = run.work(&workshop, &books);
    let worked = worked.and_then(|finished| books.publisher().remove_dead().map(|()| finished));
    drop(workshop);
    let outcome = worked.and_then(|finished| run.conclude(&books, finished));
    let (finished, verified_rows) = match outcome {
        Err(error) if error.code == ErrorCode::Interrupted => (false, None),
        other => other.inspect_err(|_| run.forget_if_nothing_done(&books))?,
    };
    if finished {
        disk::remove(&work)?;
    }
    let bytes_after =
        Database::read(&prepared.database.folder, request.wal_dir.as_deref())?.bytes();
    let progress = books.progress();
    let column_families = run.reports(&progress);
    let mut total = Report { mode: request.mode, ..Report::default() };
    column_families.iter().for_each(|family| total.add(&family.report));
    let (bytes_before, notes) = (progress.bytes_before, prepared.notes.clone());
    Ok(Summary {
        finished,
        resumed,
        bytes_before,
        bytes_after,
        total,
        column_families,
        verified_rows,
        notes,
    })
}

impl Run<'_> {
    fn database(&self) -> &Database {
        &self.prepared.database
    }

    /// Changes nothing of the owner's, apart from removing what a crash of ours left behind.
    fn open(&self, saved: Option<Progress>, follows_crash: bool) -> Result<(Workshop, Books)> {
        let database = self.database();
        let work = database.folder.join(WORK_FOLDER);
        if !follows_crash {
            fs::create_dir(&work).doing("create", &work)?;
        }
        Ownership::of(&database.folder)?.if_possible().give(&work)?;
        let workshop = Workshop::open(database, &self.prepared.setup, &work.join("workshop"))?;
        if follows_crash {
            remove_orphans(database)?;
        }
        let fresh = || Progress::new(self.request, database, workshop.first_number);
        let books = Books::new(Publisher::new(database, &workshop)?, saved.unwrap_or_else(fresh));
        Ok((workshop, books))
    }

    /// False if it was stopped.
    fn work(&self, workshop: &Workshop, books: &Books) -> Result<bool> {
        let (database, Preparation { picked, setup, .. }) = (self.database(), self.prepared);
        if self.request.verify && books.progress().digests.is_empty() {
            books.progress().digests = self.digests(workshop, database)?;
        }
        if self.prepared.options_changed {
            let options = &database.options;
            Ownership::of(&options.path)?.replace(
                &options.path,
                &options.text,
                workshop.folder(),
            )?;
        }
        if setup.unread_wal.is_none() && database.wal.bytes > 0 {
            books.publisher().publish()?;
            remove_replayed_wals(database)?;
        }
        books.save(database, |_| {})?;

        let done = books.progress().finished.len();
        let sizes = picked.iter().map(|(_, lsm)| bytes_to_do(self.request.mode, lsm));
        let sizes: Vec<u64> = sizes.collect();
        for (index, (family, lsm)) in picked.iter().enumerate().skip(done) {
            let activity = format!("compacting {}", quoted(&family.label()));
            self.supervision.observer.begins(&activity, sizes[index + 1..].iter().sum());
            let has_dynamic_levels = lsm.settings().dynamic_levels;
            let bucket = WorkingBucket { database, family, workshop, books, has_dynamic_levels };
            if !self.compact(&bucket, lsm).map_err(|error| about(family, error))? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn compact(&self, bucket: &WorkingBucket, lsm: &Lsm) -> Result<bool> {
        let Supervision { limits, control, .. } = self.supervision;
        // A step of less than two files is mostly edge, and written twice.
        let least = 2 * lsm.file_bytes(lsm.deepest_level()).min(lsm.bytes() / 8).max(1);
        let fitting = (limits.disk_budget() / least).div_ceil(2).try_into().unwrap_or(usize::MAX);
        let job = Job {
            mode: self.request.mode,
            threads: self.request.threads.min(fitting),
            max_wait: MAX_WAIT,
            resume: bucket.books.progress().position.clone(),
            stops_for_hard_links: false,
        };
        let outcome = dredge_engine::run(bucket, &job, limits, control)?;
        let (finished, position) = (outcome.finished, outcome.position);
        bucket.books.save(self.database(), |progress| match finished {
            true => {
                let (name, report) = (bucket.family.label(), position.report);
                progress.finished.push(FamilyReport { name, report });
                progress.position = None;
            }
            false => progress.position = Some(position),
        })?;
        Ok(finished)
    }

    /// After the workshop has closed. Also returns the number of rows verified.
    fn conclude(&self, books: &Books, finished: bool) -> Result<(bool, Option<u64>)> {
        if !finished || !self.request.verify {
            return Ok((finished, None));
        }
        // Read afresh, as the owner will.
        let after = Database::read(&self.database().folder, self.request.wal_dir.as_deref())?;
        let place = after.folder.join(WORK_FOLDER).join("workshop");
        let workshop = Workshop::open(&after, &Setup::of(&after)?, &place)?;
        let (before, after) = (&books.progress().digests, self.digests(&workshop, &after)?);
        match after.iter().find(|(name, digest)| before.get(*name) != Some(digest)) {
            None => Ok((true, Some(after.values().map(|digest| digest.rows).sum()))),
            Some((name, _)) => Err(Error::new(
                ErrorCode::RowsDiffer,
                format!(
                    "The rows of column family {} differ from those before the compaction. Do not \
                     use the result: restore the database from a backup, and please report this.",
                    quoted(name)
                ),
            )),
        }
    }

    fn digests(&self, shop: &Workshop, database: &Database) -> Result<BTreeMap<String, Digest>> {
        let (threads, control) = (self.request.threads, self.supervision.control);
        let reading = Reading { threads, control, refuses_wide_columns: false };
        let is_picked = |family: &&Family| self.prepared.picked.iter().any(|p| p.0.id == family.id);
        let digest = |family: &Family| {
            let activity = format!("reading the rows of {}", quoted(&family.label()));
            self.supervision.observer.begins(&activity, 0);
            Ok((family.label(), reading.digest(shop, family, &KeyRange::default())?))
        };
        database.manifest.families.values().filter(is_picked).map(digest).collect()
    }

    /// A failure before the first step leaves the folder as it was.
    fn forget_if_nothing_done(&self, books: &Books) {
        let (progress, folder) = (books.progress(), &self.database().folder);
        let has_steps = progress.position.is_some()
            || progress.finished.iter().any(|family| family.report.steps > 0);
        if !has_steps && !books.publisher().has_leftovers() {
            drop(disk::remove(&folder.join(WORK_FOLDER)));
        }
    }

    fn reports(&self, progress: &Progress) -> Vec<FamilyReport> {
        let picked = &self.prepared.picked;
        let begun = picked.get(progress.finished.len()).zip(progress.position.as_ref());
        let begun = begun.map(|((family, _), position)| FamilyReport {
            name: family.label(),
            report: position.report.clone(),
        });
        let mut reports: Vec<_> = progress.finished.iter().cloned().chain(begun).collect();
        // Here no filter runs, whether one is set or not, and a remark says so where it matters.
        reports.iter_mut().for_each(|f| f.report.notes.retain(|note| *note != Note::NoFilter));
        reports
    }
}

fn bytes_to_do(mode: Mode, lsm: &Lsm) -> u64 {
    Planner::new(Sweep::begin(mode, lsm)).bytes_to_do(lsm)
}

/// Files that were being handed over or removed at the crash. The owner would remove them too.
fn remove_orphans(database: &Database) -> Result<()> {
    // The crash may have come before the change that made them orphans was durable.
    disk::sync(&database.current.within(&database.folder))?;
    disk::sync(&database.folder)?;
    let live = database.manifest.live_files();
    let is_orphan = |name: &Name| match name {
        Name::Table(_) => !live.contains(name),
        Name::Manifest(_) => *name != database.current,
        _ => false,
    };
    let mut orphans = Name::all_in(&database.folder)?.into_iter().filter(is_orphan);
    orphans.try_for_each(|name| disk::remove(&name.within(&database.folder)))
}

/// Unless the owner archives them, counts them, or may find prepared writes in them.
fn remove_replayed_wals(database: &Database) -> Result<()> {
    let (own, wal) = (database.options.database()?, &database.wal);
    let keeping = ["WAL_ttl_seconds", "WAL_size_limit_MB", "track_and_verify_wals", "allow_2pc"];
    if keeping.iter().any(|name| own.is_set(name)) || !wal.folder.starts_with(&database.folder) {
        return Ok(());
    }
    wal.files.iter().try_for_each(|name| disk::remove(&name.within(&wal.folder)))
}
