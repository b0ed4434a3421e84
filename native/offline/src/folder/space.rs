//! What each file in a database's folder is.

use std::path::{Path, PathBuf};

use dredge_core::Result;
use dredge_format::FileName;
use serde::Serialize;
use walkdir::WalkDir;

use super::Database;

/// The sizes of all files at and below the folder. They add up to `total`.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Space {
    pub total: u64,
    pub live_sst: u64,
    pub live_blobs: u64,
    pub blob_garbage: u64,
    pub wals: u64,
    pub archived_wals: u64,
    /// RocksDB's own files that the database no longer lists.
    pub unlisted: u64,
    pub manifest: u64,
    pub logs: u64,
    pub others: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Part {
    LiveSst,
    Blob,
    Wal,
    ArchivedWal,
    Unlisted,
    Manifest,
    Log,
    OldLog,
    OldOptions,
    Other,
}

/// What each file is, and its size. Links are not followed. What cannot be listed is left out.
pub(crate) fn parts(database: &Database) -> Result<Vec<(Part, PathBuf, u64)>> {
    let Database { folder, current, manifest, options, wal, .. } = database;
    let live = manifest.live_files();
    let keeps_old_wals = options.keeps_old_wals()? || wal.elsewhere.is_some();
    let part = |path: &Path| {
        let text = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
        let is_in = |place: &Path| path.parent() == Some(place);
        match FileName::parse(text) {
            Some(name @ FileName::Wal(_)) if is_in(&wal.folder) => {
                if keeps_old_wals || wal.files.contains(&name) { Part::Wal } else { Part::Unlisted }
            }
            Some(FileName::Wal(_)) if is_in(&wal.folder.join("archive")) => Part::ArchivedWal,
            _ if !is_in(folder) => Part::Other,
            Some(name @ FileName::Table(_)) if live.contains(&name) => Part::LiveSst,
            Some(name @ FileName::Blob(_)) if live.contains(&name) => Part::Blob,
            Some(name) if name == *current => Part::Manifest,
            Some(FileName::Wal(_)) => Part::Other,
            Some(_) => Part::Unlisted,
            None if text.strip_suffix(".trash").and_then(FileName::parse).is_some() => {
                Part::Unlisted
            }
            None if text.strip_suffix(".dbtmp").is_some_and(is_options) => Part::Unlisted,
            None if text == "LOG" => Part::Log,
            None if has_number_after(text, "LOG.old.") => Part::OldLog,
            None if is_options(text) && path != options.path => Part::OldOptions,
            None => Part::Other,
        }
    };
    let files = WalkDir::new(folder).into_iter().flatten().filter(|e| !e.file_type().is_dir());
    let sized = files.filter_map(|entry| Some((entry.metadata().ok()?.len(), entry.into_path())));
    Ok(sized.map(|(bytes, path)| (part(&path), path, bytes)).collect())
}

fn is_options(name: &str) -> bool {
    has_number_after(name, "OPTIONS-")
}

fn has_number_after(name: &str, prefix: &str) -> bool {
    name.strip_prefix(prefix).is_some_and(|number| number.parse::<u64>().is_ok())
}

impl Space {
    pub(crate) fn of(database: &Database) -> Result<Self> {
        let mut space = Self::default();
        for (part, _, bytes) in parts(database)? {
            space.total += bytes;
            let sum = match part {
                Part::LiveSst => &mut space.live_sst,
                Part::Blob => &mut space.live_blobs,
                Part::Wal => &mut space.wals,
                Part::ArchivedWal => &mut space.archived_wals,
                Part::Unlisted => &mut space.unlisted,
                Part::Manifest => &mut space.manifest,
                Part::Log | Part::OldLog => &mut space.logs,
                Part::OldOptions | Part::Other => &mut space.others,
            };
            *sum += bytes;
        }
        let garbage = database.manifest.families.values().map(|family| family.blob_garbage());
        space.blob_garbage = garbage.fold(0, u64::saturating_add).min(space.live_blobs);
        space.live_blobs -= space.blob_garbage;
        Ok(space)
    }
}
