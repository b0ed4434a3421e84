//! Everything that can be known, and refused, before RocksDB is opened.

use std::path::Path;

use dredge_core::lsm::Lsm;
use dredge_core::{Error, Mode, Result, quoted};
use dredge_engine::shown;
use itertools::Itertools;

use super::Request;
use crate::Remark;
use crate::folder::Database;
use crate::manifest::Family;
use crate::options::Version;
use crate::setup::Setup;

pub(crate) struct Preparation {
    /// Its options have the request's changes, which are not yet on disk.
    pub database: Database,
    pub options_changed: bool,
    pub setup: Setup,
    pub picked: Vec<(Family, Lsm)>,
    pub notes: Vec<Remark>,
}

impl Preparation {
    pub fn of(folder: &Path, request: &Request) -> Result<Self> {
        let mut database = Database::read(folder, request.wal_dir.as_deref())?;
        let families = pick(&database, &request.column_families)?;
        let original = database.options.text.clone();
        for (family, change) in families.iter().cartesian_product(&request.changes) {
            change.apply(&mut database.options, family)?;
        }
        if request.mode == Mode::Migrate && request.changes.iter().any(|c| !c.shows_in_files) {
            let newest = database.manifest.tables().map(|table| table.number).max();
            database.options.stale_below = newest.unwrap_or(0).saturating_add(1);
        }
        let setup = Setup::of(&database)?;

        let mut notes = Vec::from_iter(Remark::on_wal(&database, &setup));
        if !request.changes.is_empty() {
            let message = "A program that sets its options in code needs the same change there.";
            notes.push(Remark::new("OPTIONS_CHANGED", message));
        }
        let mut picked = Vec::new();
        for family in families {
            let filter = setup.family(&family)?.compaction_filter.as_deref();
            notes.extend(filter.map(Remark::on_filter).filter(|note| !notes.contains(note)));
            let lsm = setup.admit(&database, &family)?;
            picked.push((family, lsm));
        }
        let options_changed = database.options.text != original;
        Ok(Self { database, options_changed, setup, picked, notes })
    }

    /// Older versions note a WAL path even if it is the database's own, so there it says nothing.
    pub fn wal_outside(&self) -> Option<&Path> {
        let Database { wal, options, .. } = &self.database;
        wal.elsewhere.as_deref().filter(|_| options.version >= Version(6, 23))
    }

    pub fn check_copyable(&self) -> Result<()> {
        let Some(path) = self.wal_outside() else { return Ok(()) };
        Err(Error::invalid(format!(
            "The OPTIONS file puts the WAL in {}, outside the database, and a copy would lack its \
             writes. Give that folder with --wal-dir, or the database's own if it has no WAL.",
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
