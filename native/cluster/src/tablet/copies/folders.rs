//! Fluss's local folders: `<database>/<table>-<id>/[<partition>-p<id>/]`, with `kv-<bucket>` and
//! `log-<bucket>` inside.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use dredge_control::api::BucketId;
use dredge_core::{Error, Result, shown};
use walkdir::WalkDir;

use crate::fluss::{OpenTablet, snapshot_id};

/// RocksDB's folder, inside the bucket's.
pub(super) const DB: &str = "db";

#[derive(Default)]
pub(super) struct BucketFolders {
    states: Vec<StateFolder>,
    pub logs: Vec<PathBuf>,
}

#[derive(Clone)]
pub(super) struct StateFolder {
    pub path: PathBuf,
    /// The path within its data folder.
    pub name: String,
    pub kind: StateKind,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum StateKind {
    /// Fluss opens this one when the server becomes the leader.
    Tablet,
    /// A tablet's folder that has been renamed for removal, or an outdated checkpoint.
    Garbage,
    /// Such as a person's `kv-0.backup`.
    Unknown,
}

/// The folders of the `wanted` buckets, or else of all.
pub(super) fn find(
    data_folders: &[PathBuf],
    wanted: Option<&BTreeSet<BucketId>>,
) -> Result<BTreeMap<BucketId, BucketFolders>> {
    let wants = |test: &dyn Fn(&BucketId) -> bool| wanted.is_none_or(|ids| ids.iter().any(test));
    let mut all = BTreeMap::<BucketId, BucketFolders>::new();
    for data in data_folders {
        fs::metadata(data).map_err(|cause| unreadable(data, &cause))?;
        for (table_id, table) in tables(data)? {
            if !wants(&|id| id.0 == table_id) {
                continue;
            }
            let mut tablets = Vec::new();
            for (name, path) in folders_in(&table)? {
                match id_after(&name, "-p") {
                    None => tablets.push((None, (name, path))),
                    id if wants(&|it| it.1 == id) => {
                        tablets.extend(folders_in(&path)?.into_iter().map(|found| (id, found)));
                    }
                    Some(_) => {}
                }
            }
            for (partition_id, (name, path)) in tablets {
                let (stem, suffix) = name.split_once('.').unzip();
                let Some((prefix, number)) = stem.unwrap_or(&name).split_once('-') else {
                    continue;
                };
                let Ok(number) = number.parse() else { continue };
                let found = all.entry(BucketId(table_id, partition_id, number)).or_default();
                let kind = match suffix {
                    None => StateKind::Tablet,
                    Some(suffix) if suffix.ends_with(".deleted") => StateKind::Garbage,
                    Some(_) => StateKind::Unknown,
                };
                let name = path.strip_prefix(data).unwrap_or(&path).to_string_lossy().into_owned();
                match prefix {
                    "kv" => found.states.push(StateFolder { path, name, kind }),
                    "log" => found.logs.push(path),
                    _ => {}
                }
            }
        }
    }
    Ok(all)
}

impl BucketFolders {
    pub fn has_state(&self) -> bool {
        !self.states.is_empty()
    }

    /// All but the open `tablet`'s database, and the checkpoints from its latest snapshot on.
    pub fn unused(
        &self,
        tablet: Option<&OpenTablet>,
        latest_snapshot: impl Fn() -> Result<Option<i64>>,
    ) -> Result<Vec<StateFolder>> {
        let mut unused = Vec::new();
        for folder in &self.states {
            if tablet.is_none_or(|tablet| tablet.folder != folder.path) {
                unused.push(folder.clone());
                continue;
            }
            for (name, path) in folders_in(&folder.path)? {
                // RocksDB makes a checkpoint under this other name.
                let kind = match snapshot_id(name.trim_end_matches(".tmp")) {
                    Some(id) if Some(id) < latest_snapshot()? => StateKind::Garbage,
                    None if name != DB => StateKind::Unknown,
                    _ => continue,
                };
                unused.push(StateFolder { path, name: format!("{}/{name}", folder.name), kind });
            }
        }
        Ok(unused)
    }
}

/// The ids of the snapshots whose checkpoints lie in a tablet's folder.
pub(super) fn checkpoints(tablet: &Path) -> Result<BTreeSet<i64>> {
    Ok(folders_in(tablet)?.iter().filter_map(|(name, _)| snapshot_id(name)).collect())
}

/// At any depth. What vanishes meanwhile is left out.
pub(super) fn files_in(folder: &Path) -> Result<Vec<(PathBuf, Metadata)>> {
    let mut files = Vec::new();
    for entry in WalkDir::new(folder).follow_links(true) {
        match entry.and_then(|entry| Ok((entry.metadata()?, entry.into_path()))) {
            Ok((metadata, path)) => files.extend(metadata.is_file().then_some((path, metadata))),
            Err(error) if error.io_error().is_some_and(is_missing) => {}
            Err(error) => return Err(unreadable(folder, &error.into())),
        }
    }
    Ok(files)
}

/// A folder that cannot be read still counts, with no size.
pub(super) fn size_of(folder: &Path) -> u64 {
    files_in(folder).iter().flatten().map(|(_, metadata)| metadata.len()).sum()
}

pub(super) fn unreadable(path: &Path, cause: &io::Error) -> Error {
    Error::unavailable(format!("Cannot read {}: {cause}.", shown(path)))
}

fn tables(data: &Path) -> Result<Vec<(i64, PathBuf)>> {
    let mut tables = Vec::new();
    // Only root can read this one, which a mount point has. No database can have its name.
    for (_, database) in folders_in(data)?.into_iter().filter(|(name, _)| name != "lost+found") {
        let folders = folders_in(&database)?.into_iter();
        tables.extend(folders.filter_map(|(name, path)| Some((id_after(&name, "-")?, path))));
    }
    Ok(tables)
}

/// Links count as what they lead to, as they do for Fluss.
fn folders_in(parent: &Path) -> Result<Vec<(String, PathBuf)>> {
    let entries = match fs::read_dir(parent).and_then(Iterator::collect::<io::Result<Vec<_>>>) {
        Err(cause) if is_missing(&cause) => Vec::new(),
        entries => entries.map_err(|cause| unreadable(parent, &cause))?,
    };
    let named = entries.iter().map(|it| (it.file_name().to_string_lossy().into_owned(), it.path()));
    Ok(named.filter(|(_, path)| !path.is_file()).collect())
}

fn id_after(name: &str, separator: &str) -> Option<i64> {
    name.rsplit_once(separator)?.1.parse().ok()
}

fn is_missing(cause: &io::Error) -> bool {
    cause.kind() == ErrorKind::NotFound
}
