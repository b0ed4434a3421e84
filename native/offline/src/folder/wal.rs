//! Finds the write-ahead logs that still count.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use dredge_core::{Error, Result, shown};
use dredge_format::manifest::Manifest;
use dredge_format::wal::Writes;
use dredge_format::{FileName, log};

use crate::errors::Doing;
use crate::folder::names_in;
use crate::options::{OptionsFile, Version};

#[derive(Clone, Debug)]
pub(crate) struct Wal {
    pub folder: PathBuf,
    /// Oldest first.
    pub files: Vec<FileName>,
    pub bytes: u64,
    /// Where the OPTIONS file says that they are, if that is outside and may be true.
    pub elsewhere: Option<PathBuf>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Scan {
    pub writes: Writes,
    /// Why only the owner can tell which writes count: a clause that can follow "because".
    pub doubt: Option<String>,
    /// The owner may read writes that [`Self::writes`] lacks.
    pub is_opaque: bool,
}

impl Wal {
    /// An OPTIONS file names the place of the original's WALs, also in a copy. So that name counts
    /// only inside the database's `folder`, and another place only when it is `told`.
    pub fn find(
        folder: &Path,
        current: FileName,
        manifest: &Manifest,
        options: &OptionsFile,
        told: Option<&Path>,
    ) -> Result<Self> {
        let named = options.wal_dir()?;
        let inside = named.as_ref().filter(|path| path.is_absolute());
        let inside = inside.and_then(|path| fs::canonicalize(path).ok());
        let inside = inside.filter(|path| path.starts_with(folder));
        let oldest = Self::oldest_needed(manifest, options)?;
        let own = Self::within(inside.as_deref().unwrap_or(folder), oldest)?;
        let outside = named.as_ref().filter(|_| inside.is_none());
        let elsewhere =
            outside.filter(|path| !own.is_in_use_despite(path, current, options.version));
        let told = match told {
            Some(told) if told != own.folder => told,
            None if elsewhere.is_some() => {
                let elsewhere = elsewhere.cloned();
                return Ok(Self { files: Vec::new(), bytes: 0, elsewhere, ..own });
            }
            _ => return Ok(own),
        };
        // A flush of the wrong WALs would make the owner skip its own.
        let problem = if own.bytes > 0 && elsewhere.is_none() {
            format!("the database has writes in a WAL in {}", shown(&own.folder))
        } else if named.is_none() {
            "the OPTIONS file names no separate WAL folder".into()
        } else if told != folder && told.join("CURRENT").exists() {
            "it holds another database".into()
        } else {
            return Self::within(told, oldest);
        };
        Err(Error::invalid(format!(
            "{} is not this database's WAL folder: {problem}. Leave out --wal-dir.",
            shown(told)
        )))
    }

    /// Whether the WALs in the database's folder count, though its OPTIONS file names another.
    /// They do in a copy, and do not if they are left from before the owner set `wal_dir`.
    fn is_in_use_despite(&self, named: &Path, current: FileName, version: Version) -> bool {
        let newest = self.files.last().map(|name| name.number());
        if newest.is_some() && !self.folder.join("IDENTITY").exists() {
            // A checkpoint, which has never been opened.
            return true;
        }
        // A relative path starts where the owner runs, so what lies there cannot be seen.
        let is_database = named.is_absolute() && named.join("CURRENT").exists();
        let is_old_own_path = is_database || newest.is_none() && self.folder.ends_with(named);
        if version < Version::NAMES_ONLY_OTHER_WAL_FOLDERS && is_old_own_path {
            return true;
        }
        let Some(newest) = newest else { return false };
        // Each opening starts a WAL and a MANIFEST, in either order.
        let is_of_last_opening = newest + 1 >= current.number();
        let has_newer = Self::within(named, newest + 1).is_ok_and(|wal| !wal.files.is_empty());
        is_of_last_opening && (is_database || !has_newer)
    }

    fn within(folder: &Path, oldest: u64) -> Result<Self> {
        let mut files = names_in(folder)?;
        files.retain(|name| matches!(name, FileName::Wal(number) if *number >= oldest));
        let mut bytes = 0;
        for path in files.iter().map(|name| name.within(folder)) {
            bytes += fs::metadata(&path).doing("read", &path)?.len();
        }
        Ok(Self { folder: folder.to_owned(), files, bytes, elsewhere: None })
    }

    fn oldest_needed(manifest: &Manifest, options: &OptionsFile) -> Result<u64> {
        let unflushed = manifest.families.values().map(|family| family.log_number).min();
        let has_prepared_writes = options.database()?.is_on("allow_2pc");
        Ok(manifest.oldest_log.max(unflushed.filter(|_| !has_prepared_writes).unwrap_or(0)))
    }

    /// Reads every WAL as far as it can be read.
    pub fn scan(&self) -> Result<Scan> {
        let mut scan = Scan::default();
        for name in &self.files {
            let path = name.within(&self.folder);
            let mut reader = log::Reader::new(File::open(&path).doing("read", &path)?);
            let problem = loop {
                match reader.next_record() {
                    _ if reader.has_unknown_record() => {
                        scan.is_opaque = true;
                        break Some(format!("{name} is compressed, recycled or of a newer form"));
                    }
                    Ok(Some(batch)) if scan.writes.add(&batch).is_none() => {
                        scan.is_opaque = true;
                        break Some(format!("{name} holds a kind of write that is not known"));
                    }
                    Ok(Some(_)) => {}
                    // An owner that meets a torn WAL rejects files that are newer than it.
                    Ok(None) => break reader.is_torn().then(|| format!("{name} is cut short")),
                    Err(e) if e.kind() == ErrorKind::InvalidData => {
                        break Some(format!("in {name}, {e}"));
                    }
                    Err(e) => return Err(e).doing("read", &path),
                }
            };
            scan.doubt = scan.doubt.or(problem);
        }
        Ok(scan)
    }
}
