//! Tells databases from other folders, and finds them.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use dredge_core::{Error, ErrorCode, Result, shown};
use dredge_format::FileName;
use walkdir::WalkDir;

use super::{WORK_FOLDER, foreign};
use crate::errors::Doing;
use crate::folder::names_in;

#[derive(Default)]
pub struct Search {
    pub databases: Vec<PathBuf>,
    /// What each folder is that only looks like a database.
    pub skipped: Vec<Error>,
}

/// The databases at or under `root`, by name. Links below `root` are not followed.
pub fn databases_under(root: &Path) -> Result<Search> {
    let real = resolve(root)?;
    refuse_foreign(root, &real)?;
    let mut found = Search::default();
    // Only root may list `lost+found`, which lies at the top of every volume.
    let is_skipped = |name: &std::ffi::OsStr| {
        name == "lost+found" || name.as_encoded_bytes().ends_with(WORK_FOLDER.as_bytes())
    };
    let mut walk = WalkDir::new(root).sort_by_file_name().into_iter().filter_entry(|entry| {
        entry.depth() == 0 || entry.file_type().is_dir() && !is_skipped(entry.file_name())
    });
    while let Some(entry) = walk.next() {
        let place = entry.as_ref().err().and_then(|e| e.path()).unwrap_or(root).to_owned();
        let path = entry.doing("list", &place)?.into_path();
        if let Err(foreign) =
            refuse_foreign(&path, &real.join(path.strip_prefix(root).unwrap_or(&path)))
        {
            found.skipped.push(foreign);
            walk.skip_current_dir();
        } else if is_database(&path) {
            found.databases.push(path);
        }
    }
    if found.databases.is_empty() {
        if let Some(foreign) = found.skipped.pop() {
            return Err(foreign);
        }
        refuse_flink(&real)?;
        let message =
            format!("There is no RocksDB database under {}. Check the path.", shown(root));
        return Err(Error::new(ErrorCode::NotADatabase, message));
    }
    Ok(found)
}

/// The folder's real path, once it is known to be a database that nothing else describes.
pub(super) fn recognise(path: &Path) -> Result<PathBuf> {
    let folder = resolve(path)?;
    refuse_flink(&folder)?;
    refuse_foreign(path, &folder)?;
    if !is_database(&folder) {
        return Err(no_database(path, why_not(&folder)));
    }
    match ["blob_dir", "titandb"].iter().find(|name| folder.join(name).is_dir()) {
        None => Ok(folder),
        Some(name) => Err(Error::unsupported(format!(
            "This database keeps values in {name}/, through a layer on top of RocksDB that Dredge \
             does not know. Compact it with its owner's tools."
        ))),
    }
}

fn refuse_foreign(path: &Path, real: &Path) -> Result<()> {
    foreign::kind(real).map_or(Ok(()), |kind| Err(no_database(path, &format!("it is {kind}"))))
}

fn resolve(path: &Path) -> Result<PathBuf> {
    match fs::canonicalize(path) {
        Ok(folder) if folder.is_dir() => Ok(folder),
        Ok(_) => Err(no_database(path, "it is a file. Name the folder that holds CURRENT")),
        Err(_) if path.try_exists().is_ok() => {
            Err(no_database(path, "it does not exist. Check the path"))
        }
        Err(e) => Err(e).doing("open", path),
    }
}

fn is_database(folder: &Path) -> bool {
    let has_manifest =
        |names: Vec<FileName>| names.iter().any(|n| matches!(n, FileName::Manifest(_)));
    folder.join("CURRENT").is_file() && names_in(folder).map_or(true, has_manifest)
}

fn why_not(folder: &Path) -> &'static str {
    if folder.join("_METADATA").is_file() {
        "it is a snapshot in Fluss's remote storage. Use dredge cluster, or copy each file that \
         its _METADATA lists into one new folder, under the name that local_path gives"
    } else if subfolders(folder, 4)
        .any(|inner| is_database(&inner) && foreign::kind(&inner).is_none())
    {
        "it only holds some. Add --recursive"
    } else {
        "it lacks a CURRENT or a MANIFEST file. Check the path"
    }
}

/// Flink lists each file of a checkpoint by name and size, in records outside RocksDB.
fn refuse_flink(folder: &Path) -> Result<()> {
    const MAGIC: [u8; 4] = [0x49, 0x60, 0x67, 0x2d];
    let has_metadata = |folder: &Path| {
        let mut start = [0; 4];
        let file = File::open(folder.join("_metadata"));
        file.and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == MAGIC
    };
    let is_named = |path: Option<&Path>, prefix: &str| {
        path.and_then(|path| path.file_name()?.to_str()).is_some_and(|n| n.starts_with(prefix))
    };
    let is_local_copy =
        |path: &Path| is_named(Some(path), "chk_") && is_named(path.parent(), "vtx_");
    let is_inside =
        folder.ancestors().take(2).any(|path| has_metadata(path) || is_local_copy(path));
    if is_inside || !is_database(folder) && subfolders(folder, 2).any(|inner| has_metadata(&inner))
    {
        return Err(Error::unsupported(format!(
            "{} belongs to a Flink checkpoint or savepoint, whose metadata lists every file, so \
             changing them would break it. Restore the job from a canonical savepoint, which holds \
             only live rows.",
            shown(folder)
        )));
    }
    Ok(())
}

/// A glance, for a better message.
fn subfolders(folder: &Path, depth: usize) -> impl Iterator<Item = PathBuf> {
    let entries = WalkDir::new(folder).min_depth(1).max_depth(depth).into_iter().take(20_000);
    entries.flatten().filter(|entry| entry.file_type().is_dir()).map(|entry| entry.into_path())
}

fn no_database(path: &Path, because: &str) -> Error {
    let message = format!("{} is not a RocksDB database: {because}.", shown(path));
    Error::new(ErrorCode::NotADatabase, message)
}
