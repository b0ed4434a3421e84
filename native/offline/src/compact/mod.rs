//! `dredge compact` for one database.

mod preparation;
mod progress;
mod run;
pub(crate) mod stage;
mod tidy;
mod verify;
mod working;

use std::path::{Path, PathBuf};

use dredge_core::picker::{Estimate, LsmAnalysis, Note, Report};
use dredge_core::{Mode, Result, shown};
use dredge_engine::{Limits, RunControl};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::folder::disk::Ownership;
use crate::folder::{Database, Locks};
use crate::{OptionChange, Overrides, Space, Warning};
use stage::StagingFolder;

pub(crate) use preparation::Preparation;

#[derive(Clone, Debug)]
pub struct CompactRequest {
    pub mode: Mode,
    /// All if empty.
    pub column_families: Vec<String>,
    pub changes: Vec<OptionChange>,
    pub threads: usize,
    pub verify: bool,
    pub resume: bool,
    pub wal_dir: Option<PathBuf>,
    pub overrides: Overrides,
    /// Also removes old LOG and OPTIONS files.
    pub tidy: bool,
}

impl CompactRequest {
    pub fn new(mode: Mode, threads: usize) -> Self {
        Self {
            mode,
            column_families: Vec::new(),
            changes: Vec::new(),
            threads,
            verify: false,
            resume: true,
            wal_dir: None,
            overrides: Overrides::default(),
            tidy: false,
        }
    }
}

/// Where a compacted copy goes.
pub struct OutputFolder<'a> {
    pub folder: &'a Path,
    /// Real paths of databases that get a copy of their own, even if they lie inside this one.
    pub others: &'a [PathBuf],
}

/// What limits, stops and watches the work.
#[derive(Clone, Copy)]
pub struct Supervision<'a> {
    pub limits: &'a Limits,
    /// A new one for each database.
    pub control: &'a RunControl,
    pub observer: &'a dyn Observer,
}

pub trait Observer: Sync {
    /// The control's progress does not yet count `later_bytes`, the work that comes after this.
    fn begins(&self, activity: &str, later_bytes: u64);

    /// For what should not wait for the summary, which has it too.
    fn warns(&self, warning: &Warning);
}

#[derive(Debug, Serialize)]
pub struct Summary {
    /// False if the run was stopped. The same request goes on with it.
    pub finished: bool,
    /// The figures then cover the earlier runs too.
    pub resumed: bool,
    /// Of SST files, blob files and WALs.
    pub bytes_before: u64,
    pub bytes_after: u64,
    pub total: Report,
    pub column_families: Vec<FamilyReport>,
    pub verified_rows: Option<u64>,
    /// What that comparison could not cover.
    pub not_verified: Vec<String>,
    pub notes: Vec<Warning>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FamilyReport {
    pub name: String,
    pub report: Report,
}

#[derive(Debug, Serialize)]
pub struct DryRun {
    pub mode: Mode,
    pub live_bytes: u64,
    /// Not a part of the estimates.
    pub wal_bytes: u64,
    pub total: Estimate,
    pub column_families: Vec<FamilyEstimate>,
    pub notes: Vec<Warning>,
}

#[derive(Debug, Serialize)]
pub struct FamilyEstimate {
    pub name: String,
    pub live_bytes: u64,
    pub estimate: Estimate,
}

pub fn compact(
    path: &Path,
    output: Option<&OutputFolder>,
    request: &CompactRequest,
    supervision: Supervision,
) -> Result<Summary> {
    let folder = Database::locate(path)?;
    Locks::check(&folder)?;
    let prepare = || Preparation::of(&folder, request, supervision.limits.disk_budget());
    let Some(output) = output else {
        let _locks = Locks::for_writing(&folder, Ownership::of(&folder.join("CURRENT"))?)?;
        return run::in_place(prepare()?, request, supervision);
    };
    let _locks = Locks::for_reading(&folder)?;
    let source = prepare()?;
    source.check_copyable()?;
    let stage = StagingFolder::beside(output.folder, &source.database)?;
    let summary = into_stage(&source, &stage, output.others, request, supervision)?;
    if summary.finished {
        stage.complete()?;
    }
    Ok(summary)
}

/// Leaves the stage with files of its own once the work is finished.
pub(crate) fn into_stage(
    source: &Preparation,
    stage: &StagingFolder,
    others: &[PathBuf],
    request: &CompactRequest,
    supervision: Supervision,
) -> Result<Summary> {
    supervision.observer.begins("preparing the copy", 0);
    let restart = stage.stand_in_for(&source.database, others, request)?;
    restart.iter().for_each(|warning| supervision.observer.warns(warning));
    let request = CompactRequest { wal_dir: Some(stage.folder()), ..request.clone() };
    let outcome = Preparation::of(&stage.folder(), &request, supervision.limits.disk_budget())
        .and_then(|copy| run::in_place(copy, &request, supervision));
    let mut summary = outcome.map_err(|error| stage.blame_source(error, &source.database))?;

    // Other links to the source's files say nothing about the copy.
    let reports = summary.column_families.iter_mut().map(|family| &mut family.report);
    for report in reports.chain([&mut summary.total]) {
        report.held_by_links_bytes = 0;
        report.notes.retain(|note| *note != Note::HeldByHardLinks);
    }
    if let Some(path) = source.database.wal.elsewhere.as_ref().filter(|_| request.verify) {
        summary.not_verified.push(format!("any writes in {}, which the copy lacks", shown(path)));
    }
    let notes = source.notes.iter().cloned().chain(restart).chain(summary.notes);
    summary.notes = notes.unique().collect();
    if summary.finished {
        supervision.observer.begins("copying the files that stay as they are", 0);
        summary.finished = stage.copy_linked_files(supervision.control)?;
    }
    Ok(summary)
}

/// Refuses what [`compact`] would refuse before it opens RocksDB, and changes nothing.
pub fn dry_run(
    path: &Path,
    output: Option<&OutputFolder>,
    request: &CompactRequest,
    disk_budget: u64,
) -> Result<DryRun> {
    let folder = Database::locate(path)?;
    Locks::check(&folder)?;
    let preparation = Preparation::of(&folder, request, disk_budget)?;
    if let Some(output) = output {
        preparation.check_copyable()?;
        stage::check_target(output.folder, &preparation.database)?;
    }
    let (mut total, mut column_families) = (LsmAnalysis::default(), Vec::new());
    for (family, lsm) in &preparation.picked {
        let survey = LsmAnalysis::of(lsm, None, disk_budget)?;
        let (live_bytes, estimate) = (lsm.bytes(), survey.estimate(request.mode));
        column_families.push(FamilyEstimate { name: family.label(), live_bytes, estimate });
        total.add(&survey);
    }
    let (live_bytes, total) = (total.census.live_bytes, total.estimate(request.mode));
    let mut notes = preparation.notes;
    notes.extend(Warning::on_space(&preparation.database, &Space::of(&preparation.database)?)?);
    if total.peak_disk_bytes > disk_budget {
        let message = "One step needs more than the disk budget. Raise it with --disk-budget.";
        notes.push(Warning::new("DISK_BUDGET_TOO_SMALL", message));
    }
    let wal_bytes = preparation.database.wal.bytes;
    Ok(DryRun { mode: request.mode, live_bytes, wal_bytes, total, column_families, notes })
}
