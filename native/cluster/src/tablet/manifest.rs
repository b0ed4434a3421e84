//! The MANIFEST of a live database. It keeps the first and last key of every file that the database
//! has had since it was opened, and RocksJava has no call that begins a new one.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Seek};
use std::os::unix::fs::FileExt;
use std::path::Path;

use dredge_core::{Error, ErrorCode, Result, shown};
use dredge_engine::{ColumnFamily, file_number};
use dredge_format::FileName;
use dredge_format::manifest::{Manifest, Scrubber};

/// Its name, and what it says.
pub fn read(db: &Path) -> io::Result<(FileName, Manifest)> {
    let name = current(db)?;
    Ok((name, Manifest::read(File::open(name.within(db))?)?))
}

/// Overwrites the keys of dead files with zeros, and gives what the MANIFEST says.
///
/// RocksDB only appends to the file, so it is not disturbed. A checkpoint copies the file, so none
/// may be taken meanwhile. `set_whole` is told while a record could be half written.
pub fn scrub(
    family: &dyn ColumnFamily,
    set_whole: &dyn Fn(bool) -> Result<()>,
) -> Result<Manifest> {
    let db = family.location()?.folder;
    let unread = |cause| unreadable(&db, cause);
    let path = current(&db).map_err(unread)?.within(&db);
    let file = File::options().read(true).write(true).open(&path).map_err(unread)?;
    let manifest = Manifest::read(&file).map_err(unread)?;
    // RocksDB writes a record before it applies it, and a checkpoint can still end before that one.
    // This call also fails if the file that was opened is already that of another leadership.
    let in_use = family.live_files()?;
    let mut dead_files = manifest.replaced.clone();
    let listed = in_use.iter().filter_map(|file| file_number(&file.path));
    for number in listed.chain(manifest.tables().map(|table| table.number)) {
        dead_files.remove(&number);
    }

    // A first pass meets all that could be wrong with the file, before anything is written.
    let mut has_keys = false;
    let mut scrubber = Scrubber::new(&file, dead_files.clone()).map_err(unread)?;
    while scrubber.next_patch().map_err(unread)?.is_some() {
        has_keys = true;
    }
    if has_keys {
        set_whole(false)?;
        overwrite(&file, dead_files).map_err(|cause| half_written(&path, &cause))?;
        set_whole(true)?;
    }
    Ok(manifest)
}

fn overwrite(mut file: &File, dead_files: BTreeSet<u64>) -> io::Result<()> {
    let mut scrubber = Scrubber::new(file, dead_files)?;
    while let Some(patch) = scrubber.next_patch()? {
        file.write_all_at(&patch.bytes, patch.offset)?;
    }
    file.sync_data()?;
    file.rewind()?;
    Manifest::read(file).map(drop)
}

fn current(db: &Path) -> io::Result<FileName> {
    FileName::in_current(&fs::read(db.join("CURRENT"))?)
        .ok_or_else(|| io::Error::new(ErrorKind::InvalidData, "CURRENT does not name one"))
}

fn unreadable(db: &Path, cause: io::Error) -> Error {
    let (code, advice) = match cause.kind() {
        ErrorKind::Unsupported => (ErrorCode::Unsupported, "Use a Dredge that knows this RocksDB."),
        _ => (ErrorCode::StepFailed, "Check the server's disk."),
    };
    let db = shown(db);
    Error::new(code, format!("Cannot clear the MANIFEST in {db} of keys: {cause}. {advice}"))
}

fn half_written(path: &Path, cause: &io::Error) -> Error {
    Error::new(
        ErrorCode::StepFailed,
        format!(
            "Cannot write {}: {cause}. So that no snapshot copies a damaged MANIFEST, this leader \
             takes no more of the bucket. Its rows are safe. Check the disk, and restart the \
             server.",
            shown(path)
        ),
    )
}
