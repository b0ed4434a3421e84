//! Finds the write-ahead logs that still count.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use dredge_core::{Error, Result};
use dredge_engine::shown;

use super::Name;
use crate::errors::{Doing, damaged};
use crate::manifest::{Manifest, log};
use crate::options::OptionsFile;

#[derive(Clone, Debug)]
pub(crate) struct Wal {
    pub folder: PathBuf,
    /// Oldest first.
    pub files: Vec<Name>,
    pub bytes: u64,
    /// Where the OPTIONS file says that they are, if that is outside and none was found inside.
    pub elsewhere: Option<PathBuf>,
}

impl Wal {
    /// An OPTIONS file names the place of the original's WALs, also in a copy. So that name counts
    /// only inside the database's `folder`, and another place only when it is `told`.
    pub fn find(
        folder: &Path,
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
        let Some(told) = told.filter(|told| *told != own.folder) else {
            let elsewhere =
                named.filter(|_| told.is_none() && inside.is_none() && own.files.is_empty());
            return Ok(Self { elsewhere, ..own });
        };
        // A flush of the wrong WALs would make the owner skip its own.
        let problem = if own.bytes > 0 {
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

    fn within(folder: &Path, oldest: u64) -> Result<Self> {
        let mut files = Name::all_in(folder)?;
        files.retain(|name| matches!(name, Name::Wal(number) if *number >= oldest));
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

    /// RocksDB drops all writes after a damaged one without a word, and a flush would make that
    /// final. Only the very end may be torn: that write was never confirmed.
    pub fn verify(&self, mut visit: impl FnMut(&[u8])) -> Result<()> {
        let mut torn: Option<PathBuf> = None;
        for path in self.files.iter().map(|name| name.within(&self.folder)) {
            let mut reader = log::Reader::new(File::open(&path).doing("read", &path)?);
            while let Some(record) = reader.next_record().doing("read", &path)? {
                visit(&record);
                if let Some(earlier) = torn {
                    return Err(damaged(&earlier, "it is cut short, and a later WAL holds writes"));
                }
            }
            torn = torn.or(reader.is_torn().then_some(path));
        }
        Ok(())
    }
}
