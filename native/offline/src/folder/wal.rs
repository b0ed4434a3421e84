//! Finds the write-ahead logs that still count.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use dredge_core::Result;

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
        let place = told.or(inside.as_deref()).unwrap_or(folder);

        let oldest = Self::oldest_needed(manifest, options)?;
        let mut files = Name::all_in(place)?;
        files.retain(|name| matches!(name, Name::Wal(number) if *number >= oldest));
        let mut bytes = 0;
        for path in files.iter().map(|name| name.within(place)) {
            bytes += fs::metadata(&path).doing("read", &path)?.len();
        }
        let elsewhere = named.filter(|_| told.is_none() && inside.is_none() && files.is_empty());
        Ok(Self { folder: place.to_owned(), files, bytes, elsewhere })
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
