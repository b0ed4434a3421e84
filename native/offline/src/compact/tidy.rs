//! Frees the space in a database's folder that no step frees.

use std::path::Path;

use dredge_core::Result;
use dredge_core::units::format_size;
use dredge_format::FileName;

use super::CompactRequest;
use crate::folder::{Database, Part, SCRATCH_DB, WORK_FOLDER, disk, parts};
use crate::scratch_db::{Publisher, ScratchDb};
use crate::setup::Setup;
use crate::{Space, Warning};

/// After the last step.
pub(super) fn tidy(folder: &Path, request: &CompactRequest) -> Result<Vec<Warning>> {
    let read = || Database::read(folder, request.wal_dir.as_deref());
    let mut database = read()?;
    let is_whole = !database.has_torn_manifest()?;
    let has_unlisted_blobs = parts(&database)?
        .iter()
        .any(|(part, path, _)| *part == Part::Unlisted && is_blob_in_manifest(&database, path));
    if is_whole && (database.manifest.is_long() || has_unlisted_blobs) {
        renew_manifest(&database, request)?;
        database = read()?;
    }
    let bytes = remove(&database, |part| match part {
        Part::Unlisted => is_whole,
        Part::OldLog | Part::OldOptions => request.tidy,
        _ => false,
    })?;

    let mut warnings = Warning::on_space(&database, &Space::of(&database)?)?;
    if bytes > 0 {
        let message =
            format!("{} of files that were no longer used are removed.", format_size(bytes));
        warnings.push(Warning::new("LEFTOVERS_REMOVED", message));
    }
    Ok(warnings)
}

/// Files that were being handed over or removed when a run crashed.
pub(super) fn remove_orphans(database: &Database) -> Result<()> {
    let is_whole = !database.has_torn_manifest()?;
    remove(database, |part| part == Part::Unlisted && is_whole).map(drop)
}

/// Once their writes are in published files.
pub(super) fn remove_replayed_wals(database: &Database) -> Result<()> {
    let wal = &database.wal;
    if database.options.keeps_old_wals()? || !wal.folder.starts_with(&database.folder) {
        return Ok(());
    }
    wal.files.iter().try_for_each(|name| disk::remove(&name.within(&wal.folder)))
}

/// Our RocksDB starts each MANIFEST with just the live files.
fn renew_manifest(database: &Database, request: &CompactRequest) -> Result<()> {
    let mut setup = Setup::of(database, &request.overrides)?;
    setup.unread_wal = Some("the run has dealt with it".into());
    let place = database.folder.join(WORK_FOLDER).join(SCRATCH_DB);
    let scratch_db = ScratchDb::open(database, &setup, &place)?;
    Publisher::new(database, &scratch_db)?.publish()
}

/// Gives the bytes removed.
fn remove(database: &Database, is_unwanted: impl Fn(Part) -> bool) -> Result<u64> {
    let mut unwanted = parts(database)?;
    unwanted.retain(|(part, path, _)| is_unwanted(*part) && !is_blob_in_manifest(database, path));
    if !unwanted.is_empty() {
        // A crash may have come before the change that made them unwanted was durable.
        disk::sync(&database.current.within(&database.folder))?;
        disk::sync(&database.folder)?;
    }
    unwanted.iter().map(|(_, path, bytes)| disk::remove(path).map(|()| bytes)).sum()
}

/// No record says that a blob file is dead, so only one that a new MANIFEST lacks is sure to be.
fn is_blob_in_manifest(database: &Database, path: &Path) -> bool {
    let Some(FileName::Blob(number)) = FileName::of(path) else { return false };
    database.manifest.families.values().any(|family| family.names_blob(number))
}
