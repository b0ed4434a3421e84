//! `dredge compact` for one database.

mod families;
mod preparation;
mod progress;
mod request;
mod run;
pub(crate) mod stage;
mod summary;
mod tidy;
mod verify;
mod working;

use std::path::{Path, PathBuf};

use dredge_core::picker::{LsmAnalysis, Note};
use dredge_core::{Result, shown};
use itertools::Itertools;

use crate::folder::disk::Ownership;
use crate::folder::{Database, Locks};
use crate::{Space, Warning};
use stage::StagingFolder;

pub(crate) use preparation::{Picked, Preparation};
pub use request::{CompactRequest, Observer, OutputFolder, Supervision};
pub use summary::{DryRun, FamilyEstimate, FamilyReport, Summary};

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
    let mut total = LsmAnalysis::default();
    let mut column_families = Vec::new();
    for Picked { family, lsm, engine } in &preparation.picked {
        let analysis = LsmAnalysis::of(lsm, None, disk_budget)?;
        let live_bytes = lsm.bytes();
        let estimate = analysis.estimate(request.mode);
        let name = family.label();
        let engine = engine.report();
        column_families.push(FamilyEstimate { name, live_bytes, engine, estimate });
        total.add(&analysis);
    }
    let live_bytes = total.stats.live_bytes;
    let total = total.estimate(request.mode);
    let mut notes = preparation.notes;
    notes.extend(Warning::on_space(&preparation.database, &Space::of(&preparation.database)?)?);
    if total.peak_disk_bytes > disk_budget {
        let message = "One step needs more than the disk budget. Raise it with --disk-budget.";
        notes.push(Warning::new("DISK_BUDGET_TOO_SMALL", message));
    }
    let wal_bytes = preparation.database.wal.bytes;
    Ok(DryRun { mode: request.mode, live_bytes, wal_bytes, total, column_families, notes })
}
