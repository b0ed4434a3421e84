//! Everything that can be known, and refused, before RocksDB is opened.

use std::path::Path;

use dredge_core::lsm::Lsm;
use dredge_core::picker::Estimate;
use dredge_core::units::format_exact_size;
use dredge_core::{Error, Mode, Result, quoted, shown};
use dredge_format::manifest::Family;
use itertools::Itertools;

use super::CompactRequest;
use crate::folder::Database;
use crate::native::EngineChoice;
use crate::options::Version;
use crate::setup::{Setup, about};
use crate::{OptionChange, Warning};

pub(crate) struct Preparation {
    /// Its options have the request's changes, which are not yet on disk.
    pub database: Database,
    pub options_changed: bool,
    pub setup: Setup,
    pub picked: Vec<Picked>,
    pub notes: Vec<Warning>,
}

/// A column family that is to be compacted.
pub(crate) struct Picked {
    pub family: Family,
    pub lsm: Lsm,
    pub engine: EngineChoice,
}

impl Preparation {
    /// RECLAIM frees blob garbage too, unless the budget leaves no room to move the live values.
    pub fn of(folder: &Path, request: &CompactRequest, disk_budget: u64) -> Result<Self> {
        let prepared = Self::with_blobs(folder, request, request.mode == Mode::Reclaim)?;
        let mut peak = 0;
        for Picked { lsm, .. } in &prepared.picked {
            if request.mode == Mode::Reclaim && lsm.blobs().bytes > 0 {
                peak =
                    peak.max(Estimate::of(lsm, request.mode, None, disk_budget)?.peak_disk_bytes);
            }
        }
        if peak <= disk_budget {
            return Ok(prepared);
        }
        let mut prepared = Self::with_blobs(folder, request, false)?;
        let message = format!(
            "Dead values may stay in blob files: moving the live ones takes a --disk-budget of {}.",
            format_exact_size(Estimate::budget_for(peak))
        );
        prepared.notes.push(Warning::new("BLOBS_KEPT", message));
        Ok(prepared)
    }

    fn with_blobs(
        folder: &Path,
        request: &CompactRequest,
        collects_all_blobs: bool,
    ) -> Result<Self> {
        let mut database = Database::read(folder, request.wal_dir.as_deref())?;
        let families = pick(&database, &request.column_families)?;
        let original = database.options.text.clone();
        for family in &families {
            OptionChange::apply_all(&request.changes, &mut database.options, family)?;
        }
        if request.mode == Mode::Migrate && request.changes.iter().any(|c| !c.shows_in_files) {
            let newest = database.manifest.tables().map(|table| table.number).max();
            database.options.stale_below = newest.unwrap_or(0).saturating_add(1);
        }
        database.options.collects_all_blobs = collects_all_blobs;
        let setup = Setup::of(&database, &request.overrides)?;

        let mut notes = Vec::from_iter(Warning::on_wal(&database, &setup));
        notes.extend(Warning::on_fluss_bucket(&database.folder));
        if !request.changes.is_empty() {
            let message = "A program that sets its options in code needs the same change there.";
            notes.push(Warning::new("OPTIONS_CHANGED", message));
        }
        let mut picked = Vec::new();
        for family in families {
            let lsm = setup.admit(&database, &family)?;
            notes.extend(Warning::on_family(&setup, &family, &lsm));
            let engine = EngineChoice::of(request.engine, &database, &setup, &family, &lsm)
                .map_err(|error| about(&family, error))?;
            picked.push(Picked { lsm: engine.adapt(lsm), family, engine });
        }
        let notes = notes.into_iter().unique().collect();
        let options_changed = database.options.text != original;
        Ok(Self { database, options_changed, setup, picked, notes })
    }

    /// The column families whose merge operands stay unmerged.
    pub fn with_kept_operands(&self) -> impl Iterator<Item = &Family> {
        let keeps = |own: &&Picked| self.setup.unmerged_operator(&own.family, &own.lsm).is_some();
        self.picked.iter().filter(keeps).map(|picked| &picked.family)
    }

    /// In a checkpoint of an older version, the path is only where its database lay.
    pub fn wal_outside(&self) -> Option<&Path> {
        let Database { folder, wal, options, .. } = &self.database;
        let is_meant = options.version >= Version::NAMES_ONLY_OTHER_WAL_FOLDERS
            || folder.join("IDENTITY").exists();
        wal.elsewhere.as_deref().filter(|_| is_meant)
    }

    pub fn check_copyable(&self) -> Result<()> {
        let Some(path) = self.wal_outside() else { return Ok(()) };
        Err(Error::invalid(format!(
            "The OPTIONS file puts the WAL in {}, outside the database, and a copy would lack its \
             writes. Give that folder with --wal-dir, or the database's own if its WAL is there.",
            shown(path)
        )))
    }
}

fn pick(database: &Database, names: &[String]) -> Result<Vec<Family>> {
    let all = || database.manifest.families.values();
    if let Some(name) = names.iter().find(|name| all().all(|family| family.label() != **name)) {
        return Err(Error::invalid(format!(
            "There is no column family {}. This database has {}.",
            quoted(name),
            all().map(|family| quoted(&family.label())).join(", ")
        )));
    }
    Ok(all()
        .filter(|family| names.is_empty() || names.contains(&family.label()))
        .cloned()
        .collect())
}
