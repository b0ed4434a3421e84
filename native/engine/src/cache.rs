//! Turns a list of live files into an `Lsm`, and reads each file's properties only once.

use std::collections::HashMap;
use std::fs;
use std::io::{self, BufReader, ErrorKind};
use std::path::{Path, PathBuf};

use dredge_core::lsm::{
    BlobFiles, File, KeyRange, Lsm, LsmSettings, RangeDeletion, TableProperties,
};
use dredge_core::{Error, ErrorCode, Result, shown};
use dredge_format::{FileName, blob, sst};

use crate::errors::{damaged, dropped, unreadable};
use crate::{ColumnFamily, Compactor, LiveFile, RunControl, file_number};

pub(crate) struct TablePropertiesCache<'a> {
    family: &'a dyn ColumnFamily,
    settings: LsmSettings,
    /// Where the SST files are.
    folder: PathBuf,
    blobs: BlobFiles,
    known: HashMap<u64, CachedFile>,
}

struct CachedFile {
    path: PathBuf,
    properties: TableProperties,
    range_deletions: Vec<RangeDeletion>,
    verified: bool,
}

impl<'a> TablePropertiesCache<'a> {
    pub fn open(family: &'a dyn ColumnFamily) -> Result<Self> {
        let folder = family.location()?.folder;
        let settings = family.settings()?;
        Ok(Self { family, settings, folder, blobs: BlobFiles::default(), known: HashMap::new() })
    }

    pub fn measure_blobs(&mut self) -> Result<()> {
        let sizes =
            || blob_files(&self.folder).filter_map(|path| Some(path.metadata().ok()?.len()));
        let counted = self.property("rocksdb.live-blob-file-size")?;
        self.blobs = BlobFiles {
            bytes: counted.unwrap_or_else(|| sizes().sum()),
            garbage_bytes: self.property("rocksdb.live-blob-file-garbage-size")?,
        };
        Ok(())
    }

    pub fn settings(&self) -> &LsmSettings {
        &self.settings
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// As they were last measured.
    pub fn blobs(&self) -> BlobFiles {
        self.blobs
    }

    /// The path of a file in the latest listing.
    pub fn path(&self, number: u64) -> Option<&Path> {
        self.known.get(&number).map(|known| known.path.as_path())
    }

    pub fn list(&mut self) -> Result<Lsm> {
        // A compaction can remove a file between the listing and our look at it, but only once.
        let mut missing = Vec::new();
        'listing: loop {
            let listing = self.family.live_files()?;
            if listing.is_empty() {
                self.check_not_dropped()?;
            }
            let base_level = self.property("rocksdb.base-level")?;
            let mut files = Vec::with_capacity(listing.len());
            for live in listing {
                let number = number_of(&live.path)?;
                match self.properties(number, &live.path)? {
                    Some(properties) => files.push(model(live, number, properties)),
                    None if missing.contains(&number) => {
                        return Err(damaged(&live.path, "it is missing"));
                    }
                    None => {
                        missing.push(number);
                        continue 'listing;
                    }
                }
            }
            self.forget_all_but(&files);
            let base_level = base_level.map_or(1, |level| level as usize);
            let mut lsm = Lsm::new(self.settings.clone(), base_level, self.blobs, files)?;
            self.mark_covered(&mut lsm)?;
            return lsm.check_mergeable().map(|()| lsm);
        }
    }

    /// RocksDB leaves a dropped column family out of its listing, while its handle keeps the files.
    pub fn check_not_dropped(&self) -> Result<()> {
        let has_files = || Ok(self.property("rocksdb.live-sst-files-size")? > Some(0));
        if has_files()? && self.family.live_files()?.is_empty() && has_files()? {
            return Err(dropped());
        }
        Ok(())
    }

    fn mark_covered(&self, lsm: &mut Lsm) -> Result<()> {
        let has_any = self.known.values().any(|known| !known.range_deletions.is_empty());
        // A snapshot may still see the rows, and a step then keeps them.
        if has_any && self.property("rocksdb.num-snapshots")?.unwrap_or(0) == 0 {
            let known = |number| self.known.get(&number);
            lsm.mark_covered(
                |number| known(number).map_or(&[], |known| &known.range_deletions),
                |from, to| self.family.bytes_between(from, to),
            )?;
        }
        Ok(())
    }

    /// Which blob files a step will read is not listed anywhere, so this checks them all.
    pub fn verify_blobs(&self, control: &RunControl) -> Result<()> {
        let LsmSettings { collects_blobs, has_compaction_filter, has_merge_operator, .. } =
            self.settings;
        if self.blobs.bytes == 0 || !(collects_blobs || has_compaction_filter || has_merge_operator)
        {
            return Ok(());
        }
        let version = || self.property("rocksdb.current-super-version-number");
        let before = version()?;
        let live_bytes = self.property("rocksdb.live-blob-file-size")?;
        let paths: Vec<PathBuf> = blob_files(&self.folder).collect();
        let found_bytes: u64 =
            paths.iter().filter_map(|path| Some(path.metadata().ok()?.len())).sum();
        let is_short = live_bytes > Some(found_bytes) && version()? == before;
        // Running flushes and compactions write files from this number on.
        let first_unfinished = self.property("rocksdb.min-obsolete-sst-number-to-keep")?;
        for path in paths {
            let number = FileName::of(&path).map(FileName::number);
            let file = fs::File::open(&path).map(|file| BufReader::with_capacity(1 << 16, file));
            match file.and_then(|mut file| blob::verify(&mut file, || control.is_stopped())) {
                Err(e) if e.kind() == ErrorKind::UnexpectedEof && number < first_unfinished => {
                    return Err(damaged(&path, "it is cut short"));
                }
                Err(e) if matches!(e.kind(), ErrorKind::NotFound | ErrorKind::UnexpectedEof) => {}
                Err(e) => return Err(read_failure(&path, e)),
                Ok(()) => {}
            }
        }
        if is_short { Err(damaged(&self.folder, "a blob file is missing")) } else { Ok(()) }
    }

    fn property(&self, name: &str) -> Result<Option<u64>> {
        Ok(self.family.properties(&[name])?.pop().flatten())
    }

    pub fn is_verified(&self, number: u64) -> bool {
        self.known.get(&number).is_some_and(|known| known.verified)
    }

    /// False if the file has gone, so that the listing is out of date.
    pub fn verify(&mut self, number: u64, compactor: &dyn Compactor) -> Result<bool> {
        let Some(known) = self.known.get_mut(&number) else { return Ok(false) };
        match compactor.verify(&known.path) {
            Ok(()) => known.verified = true,
            Err(error) if error.code != ErrorCode::StepFailed => return Err(error),
            Err(error) if known.path.exists() => {
                // RocksDB's class of error tells a bad file from a process out of descriptors.
                let is_damage = !error.message.starts_with("IOError");
                let cause = error.message;
                return Err(if is_damage {
                    damaged(&known.path, &cause)
                } else {
                    unreadable(&known.path, io::Error::other(cause))
                });
            }
            Err(_) => drop(self.known.remove(&number)),
        }
        Ok(self.is_verified(number))
    }

    fn properties(&mut self, number: u64, path: &Path) -> Result<Option<TableProperties>> {
        if let Some(known) = self.known.get(&number) {
            return Ok(Some(known.properties));
        }
        let properties = match fs::File::open(path).and_then(|mut file| sst::read(&mut file)) {
            Ok(properties) => properties,
            Err(e) if e.kind() == ErrorKind::NotFound => return Ok(None),
            Err(e) => return Err(read_failure(path, e)),
        };
        if let Some(folder) = path.parent().filter(|folder| *folder != self.folder) {
            self.folder = folder.to_owned();
        }
        let mut known = CachedFile {
            path: path.to_owned(),
            properties,
            range_deletions: Vec::new(),
            verified: false,
        };
        if properties.range_deletions > 0 {
            // They only improve estimates, and damage shows when the file is verified.
            let read = fs::File::open(path).and_then(|mut file| sst::range_deletions(&mut file));
            known.range_deletions = read.unwrap_or_default();
        }
        self.known.insert(number, known);
        Ok(Some(properties))
    }

    fn forget_all_but(&mut self, files: &[File]) {
        if self.known.len() > files.len() {
            let live = files.iter().filter_map(|file| self.known.remove_entry(&file.number));
            self.known = live.collect();
        }
    }
}

fn number_of(path: &Path) -> Result<u64> {
    file_number(path)
        .ok_or_else(|| Error::internal(format!("RocksDB names {} as an SST file.", shown(path))))
}

fn model(live: LiveFile, number: u64, properties: TableProperties) -> File {
    File {
        number,
        level: live.level,
        bytes: live.bytes,
        range: KeyRange { first: live.first, last: live.last },
        smallest_seqno: live.smallest_seqno,
        largest_seqno: live.largest_seqno,
        being_compacted: live.being_compacted,
        covered: None,
        properties,
    }
}

fn read_failure(path: &Path, cause: io::Error) -> Error {
    match cause.kind() {
        ErrorKind::InvalidData => damaged(path, &cause.to_string()),
        ErrorKind::Unsupported => {
            Error::unsupported(format!("Cannot read {}: {cause}. Upgrade Dredge.", shown(path)))
        }
        _ => unreadable(path, cause),
    }
}

/// Of all column families.
fn blob_files(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "blob"))
}
