//! RocksDB's numbered files in a folder.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use dredge_core::Result;
use dredge_format::manifest::Manifest;
use dredge_format::{FileName, log};

use crate::errors::{Doing, damaged};

/// Inside the database while a run is unfinished. RocksDB ignores it.
pub(crate) const WORK_FOLDER: &str = ".dredge";
/// In the work folder.
pub(crate) const SCRATCH_DB: &str = "workshop";

pub(crate) fn names_in(folder: &Path) -> Result<Vec<FileName>> {
    let mut names = Vec::new();
    for entry in fs::read_dir(folder).doing("list", folder)? {
        names.extend(entry.doing("list", folder)?.file_name().to_str().and_then(FileName::parse));
    }
    names.sort();
    Ok(names)
}

pub(crate) fn current_manifest(folder: &Path) -> Result<FileName> {
    let path = folder.join("CURRENT");
    let mut bytes = Vec::new();
    File::open(&path)
        .and_then(|file| file.take(100).read_to_end(&mut bytes))
        .doing("read", &path)?;
    FileName::in_current(&bytes).ok_or_else(|| damaged(&path, "it does not name a MANIFEST"))
}

pub(crate) fn read_manifest(path: &Path) -> Result<Manifest> {
    File::open(path).and_then(Manifest::read).doing("read", path)
}

/// Removes a record that was cut off at the end.
pub(crate) fn trim_manifest(path: &Path) -> io::Result<()> {
    let mut reader = log::Reader::new(File::open(path)?);
    while reader.next_record()?.is_some() {}
    let file = File::options().write(true).open(path)?;
    file.set_len(reader.end()).and_then(|()| file.sync_all())
}
