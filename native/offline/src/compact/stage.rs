//! A database in the making, beside the place where it will appear in one step.

use std::ffi::OsString;
use std::fs::{self, File};
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};

use dredge_core::{Error, ErrorCode, Result, shown};
use dredge_engine::RunControl;
use dredge_format::FileName;
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;
use xxhash_rust::xxh3::xxh3_64;

use super::CompactRequest;
use super::progress::ProgressFile;
use crate::errors::Doing;
use crate::folder::disk::Ownership;
use crate::folder::{Database, Fingerprint, WORK_FOLDER, claim, disk, names_in};
use crate::{Warning, record};

pub(crate) struct StagingFolder {
    target: PathBuf,
    /// Holds the database and a note on its source.
    place: PathBuf,
    _lock: File,
}

#[derive(PartialEq, Serialize, Deserialize)]
struct Origin {
    folder: String,
    fingerprint: Fingerprint,
    /// A hash of the OPTIONS file, with the changes asked for.
    options: u64,
}

impl StagingFolder {
    /// In `.NAME.dredge`, with what an earlier run left there.
    pub fn beside(target: &Path, source: &Database) -> Result<Self> {
        let target = check_target(target, source)?;
        Self::at(&place_beside(&target), &target)
    }

    /// `place` must be on the file system of `target`.
    pub fn at(place: &Path, target: &Path) -> Result<Self> {
        fs::create_dir_all(place).doing("create", place)?;
        Ok(Self { _lock: claim(place)?, target: target.to_owned(), place: place.to_owned() })
    }

    pub fn folder(&self) -> PathBuf {
        self.place.join("database")
    }

    /// Makes it a copy of `source` whose SST and blob files are links, unless it is one already.
    /// Says so if it had to drop an earlier run's work.
    pub fn stand_in_for(
        &self,
        source: &Database,
        others: &[PathBuf],
        request: &CompactRequest,
    ) -> Result<Option<Warning>> {
        let note = self.place.join("origin.json");
        let folder = source.folder.to_string_lossy().into_owned();
        let origin = Origin {
            folder,
            fingerprint: source.fingerprint(),
            options: xxh3_64(&source.options.text),
        };
        let problem = match record::read::<Origin>(&note) {
            _ if !request.resume => None,
            Ok(Some(noted)) if noted == origin && self.folder().exists() => {
                if !request.verify || self.has_progress_of(request) {
                    return Ok(None);
                }
                // It could only be compared with itself.
                Some("lacks the source's digests, which --verify needs".into())
            }
            Ok(Some(_)) => Some("is of another database, state or options".into()),
            Ok(None) => None,
            Err(problem) => Some(format!("has a record that {problem}")),
        };
        disk::remove(&note)?;
        self.start(source, others)?;
        let folder = self.folder();
        let ownership = source.ownership.if_possible();
        for name in source.manifest.live_files() {
            symlink(name.within(&source.folder), name.within(&folder))
                .doing("write in", &folder)?;
        }
        let wals = source.wal.files.iter().map(|name| (*name, &source.wal.folder));
        for (name, from) in wals.chain([(source.current, &source.folder)]) {
            ownership.copy(&name.within(from), &name.within(&folder), &self.place)?;
        }
        disk::sync(&folder)?;
        record::write(&note, &origin, ownership)?;
        Ok(problem.map(|problem: String| {
            Warning::new("STARTED_AGAIN", format!("The unfinished copy {problem}. Starting again."))
        }))
    }

    fn has_progress_of(&self, request: &CompactRequest) -> bool {
        self.read().is_ok_and(|copy| matches!(ProgressFile::load(request, &copy), Ok(Some(_))))
    }

    pub fn read(&self) -> Result<Database> {
        Database::read(&self.folder(), Some(&self.folder()))
    }

    /// Empties it, and copies all of `source` but its numbered files, its lock and `others`.
    pub fn start(&self, source: &Database, others: &[PathBuf]) -> Result<()> {
        let root = &source.folder;
        let copy = self.folder();
        disk::remove(&copy)?;
        let is_left_out = |path: &Path| {
            let name = path.strip_prefix(root).ok().and_then(Path::to_str).unwrap_or_default();
            ["LOCK", WORK_FOLDER].contains(&name)
                || FileName::parse(name).is_some()
                || path != root && others.iter().any(|other| other == path)
        };
        let walk = WalkDir::new(root).into_iter();
        let mut folders = Vec::new();
        for entry in walk.filter_entry(|entry| !is_left_out(entry.path())) {
            let entry = entry.doing("list", root)?;
            let from = entry.path();
            let kind = entry.file_type();
            let to = copy.join(from.strip_prefix(root).unwrap_or(from));
            // RocksDB's own files must not stay links: the copy would follow the original's
            // changes.
            let is_own = entry.depth() == 1 && is_rocksdbs(&entry.file_name().to_string_lossy());
            if kind.is_dir() {
                fs::create_dir(&to).doing("create", &to)?;
                Ownership::of(from)?.if_possible().give(&to)?;
                folders.push(to);
            } else if kind.is_file() || is_own {
                Ownership::of(from)?.if_possible().copy(from, &to, &self.place)?;
            } else if kind.is_symlink() {
                fs::read_link(from).and_then(|link| symlink(link, &to)).doing("copy", from)?;
            }
        }
        folders.iter().try_for_each(|folder| disk::sync(folder))
    }

    /// False if it was stopped.
    pub fn copy_linked_files(&self, control: &RunControl) -> Result<bool> {
        let folder = self.folder();
        let paths = names_in(&folder)?.into_iter().map(|name| name.within(&folder));
        for path in paths.filter(|path| path.is_symlink()) {
            if control.is_stopped() {
                return Ok(false);
            }
            Ownership::of(&path)?.if_possible().copy(&path, &path, &self.place)?;
        }
        Ok(true)
    }

    /// Removes the copies of the source's WALs, archived ones too.
    pub fn remove_wals(&self, source: &Database) -> Result<()> {
        let root = self.folder();
        let own = root.join(source.wal.folder.strip_prefix(&source.folder).unwrap_or("".as_ref()));
        let places = [root.join("archive"), own.join("archive"), root.clone(), own];
        // The walk follows no link, so it stays inside the stage.
        for entry in WalkDir::new(&root) {
            let entry = entry.doing("list", &root)?;
            let name = FileName::of(entry.path());
            let is_in_place = places.iter().any(|place| entry.path().parent() == Some(place));
            if is_in_place && matches!(name, Some(FileName::Wal(_))) {
                disk::remove(entry.path())?;
            }
        }
        Ok(())
    }

    pub fn complete(self) -> Result<()> {
        let copy = self.read()?;
        if !names_in(&copy.folder)?.iter().any(|name| matches!(name, FileName::Wal(_))) {
            // Some owners take a database without any WAL for damaged.
            copy.ownership.create(&FileName::Wal(copy.manifest.next_file).within(&copy.folder))?;
        }
        disk::sync(&self.folder())?;
        fs::rename(self.folder(), &self.target).doing("create", &self.target)?;
        self.target.parent().map_or(Ok(()), disk::sync)?;
        disk::remove(&self.place)
    }

    /// Drops a copy with which no later run will get further. A damaged file is the source's.
    pub fn blame_source(&self, error: Error, source: &Database) -> Error {
        let final_codes = [ErrorCode::DamagedFile, ErrorCode::Unsupported, ErrorCode::RowsDiffer];
        if !final_codes.contains(&error.code) {
            return error;
        }
        drop(disk::remove(&self.place));
        let [own, theirs] = [&self.folder(), &source.folder].map(|path| shown(path));
        let [own, theirs] = [&own, &theirs].map(|path| path.trim_end_matches('\''));
        Error::new(error.code, error.message.replace(own, theirs))
    }
}

fn place_beside(target: &Path) -> PathBuf {
    let mut name = OsString::from(".");
    name.extend([target.file_name().unwrap_or_default(), WORK_FOLDER.as_ref()]);
    target.with_file_name(name)
}

fn is_rocksdbs(name: &str) -> bool {
    ["CURRENT", "IDENTITY"].contains(&name) || name.starts_with("OPTIONS-")
}

/// The real path of a place where a new database can appear.
pub(super) fn check_target(target: &Path, source: &Database) -> Result<PathBuf> {
    let real = disk::real_path(target)?;
    let place = disk::real_path(&place_beside(&real))?;
    let device = |path: &Path| path.metadata().map(|metadata| metadata.dev()).ok();
    let is_empty = || fs::read_dir(&real).is_ok_and(|mut entries| entries.next().is_none());
    let problem = if real.starts_with(&source.folder) || place.starts_with(&source.folder) {
        "lies inside the database. Name a folder outside it"
    } else if source.folder.starts_with(&place) || source.wal.folder.starts_with(&place) {
        "would be made in a temporary folder that holds the database. Name another folder"
    } else if real.exists() && !is_empty() {
        "exists already. Name a new folder, or remove this one"
    } else if real.exists() && real.parent().and_then(device) != device(&real) {
        "is a mount point. Name a new folder inside it"
    } else {
        return Ok(real);
    };
    Err(Error::invalid(format!("The output {} {problem}.", shown(target))))
}
