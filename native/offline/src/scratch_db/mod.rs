//! Our RocksDB, opened on a private stand-in for the owner's database.
//!
//! RocksDB changes a folder just by opening it: it writes its own OPTIONS and LOG, trims WALs, and
//! deletes what it takes for leftovers. So it only ever sees a folder of links to the SST files and
//! copies of the rest. A [`Publisher`] hands its results over.

mod closed;
mod cursor;
mod ffi;
mod publisher;
pub(crate) mod rows;
mod scan;
mod temp_folder;

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use dredge_core::picker::Step;
use dredge_core::{Error, ErrorCode, Result, quoted, shown};
use dredge_engine::RunControl;
use dredge_format::FileName;
use dredge_format::manifest::{Family, Manifest};
use rocksdb::{
    BlockBasedOptions, Cache, ColumnFamily, ColumnFamilyDescriptor, DB, InfoLogger, LogLevel,
    Options,
};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::errors::{Doing, damaged, stopped};
use crate::folder::{Database, disk, names_in};
use crate::options::Version;
use crate::options::translated::TranslatedOptions;
use crate::setup::Setup;
use temp_folder::TempFolder;

pub(crate) use closed::ClosedScratchDb;
pub(crate) use publisher::Publisher;

/// With the limits below, this keeps memory from growing with the database.
const CACHE_BYTES: usize = 64 << 20;
const DATABASE_OPTIONS: &str = "max_open_files=200;db_write_buffer_size=134217728;\
    max_file_opening_threads=1;skip_stats_update_on_db_open=true;\
    bytes_per_sync=1048576;wal_recovery_mode=kTolerateCorruptedTailRecords;\
    max_manifest_file_size=1125899906842624;manifest_preallocation_size=65536;\
    max_bgerror_resume_count=0;stats_dump_period_sec=0;stats_persist_period_sec=0;\
    enforce_single_del_contracts=false;listeners={dredge.NoRecovery};";
/// Nothing may happen but what Dredge asks for.
const FAMILY_OPTIONS: &str = "disable_auto_compactions=true;ttl=0;periodic_compaction_seconds=0;";

pub(crate) struct ScratchDb {
    pub db: DB,
    /// Declared after `db`, so that it is removed after RocksDB has closed.
    place: TempFolder,
    origin: PathBuf,
    cache: Cache,
    /// Every file that it writes has a number above this one.
    pub first_number: u64,
}

impl ScratchDb {
    /// Makes the folder `place` anew, and replays the WALs there if `setup` allows it.
    pub fn open(database: &Database, setup: &Setup, place: &Path) -> Result<Self> {
        ffi::register_classes();
        allow_many_open_files();
        disk::remove(place)?;
        fs::create_dir(place).doing("create", place)?;
        let place = TempFolder(place.to_owned());
        if let Some(parent) = place.0.parent() {
            disk::Ownership::of(parent)?.if_possible().give(&place.0)?;
        }
        let first_number = link_files(&place.0, database, setup.unread_wal.is_none())?;

        let failure = |error: rocksdb::Error| explain(error.as_ref(), &place.0, &database.folder);
        let has_id = database.manifest.database_id.is_some();
        let text = format!("{DATABASE_OPTIONS}{}write_dbid_to_manifest={has_id}", setup.database);
        let mut options = Options::default().get_options_from_string(text).map_err(failure)?;
        options.set_info_logger(InfoLogger::new_callback_logger(LogLevel::Header, |_, _| {}));
        let cache = Cache::new_lru_cache(CACHE_BYTES);
        let mut families = Vec::new();
        for family in database.manifest.families.values() {
            let options = family_options(setup.family(family)?, &cache).map_err(failure)?;
            families.push(ColumnFamilyDescriptor::new(family.scratch_name(), options));
        }
        let db = DB::open_cf_descriptors(&options, &place.0, families).map_err(failure)?;
        Ok(Self { db, place, origin: database.folder.clone(), cache, first_number })
    }

    /// Keeps the folder, and a [`Publisher`] can go on with it.
    pub fn close(self) -> Result<ClosedScratchDb> {
        let identity = self.db.get_db_identity().map_err(|error| self.failure(error.as_ref()))?;
        drop(self.db);
        ClosedScratchDb::new(self.place, identity, self.first_number)
    }

    pub fn folder(&self) -> &Path {
        &self.place.0
    }

    pub fn handle(&self, family: &Family) -> Result<&ColumnFamily> {
        self.db.cf_handle(&family.scratch_name()).ok_or_else(|| {
            let message = format!("The column family {} is not open.", quoted(&family.label()));
            Error::internal(message)
        })
    }

    /// For writing files that the column family can take in.
    pub fn options(&self, setup: &Setup, family: &Family) -> Result<Options> {
        family_options(setup.family(family)?, &self.cache).map_err(|e| self.failure(e.as_ref()))
    }

    pub fn compact(&self, family: &Family, step: &Step, threads: usize) -> Result<Vec<FileName>> {
        ffi::compact_files(&self.db, self.handle(family)?, step, threads)
            .map_err(|status| self.failure(&status))
    }

    /// Reads every entry of the column family's files, those that the WALs have become included.
    pub fn has_wide_columns(
        &self,
        setup: &Setup,
        family: &Family,
        control: &RunControl,
    ) -> Result<bool> {
        let options = self.options(setup, family)?;
        let name = family.scratch_name();
        let files = self.db.live_files().map_err(|error| self.failure(error.as_ref()))?;
        for file in files.iter().filter(|file| file.column_family_name == name) {
            if control.is_stopped() {
                return Err(stopped());
            }
            let path = self.folder().join(file.name.trim_start_matches('/'));
            if ffi::has_wide_entry(&options, &path).map_err(|status| self.failure(&status))? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub fn failure(&self, status: &str) -> Error {
        explain(status, self.folder(), &self.origin)
    }
}

/// A step or a scan opens every overlapping file at once, and the usual soft limit is 1,024.
fn allow_many_open_files() {
    let maximum = getrlimit(Resource::Nofile).maximum;
    // If this fails, RocksDB's own error names the limit.
    let _ = setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum });
}

/// All column families share one cache, which also holds the indexes and filters.
fn family_options(
    translated: &TranslatedOptions,
    cache: &Cache,
) -> std::result::Result<Options, rocksdb::Error> {
    let mut table = BlockBasedOptions::default();
    table.set_block_cache(cache);
    table.set_cache_index_and_filter_blocks(true);
    let mut options = Options::default();
    options.set_block_based_table_factory(&table);
    options.get_options_from_string(format!("{}{FAMILY_OPTIONS}", translated.text))
}

/// Returns the highest file number in use.
fn link_files(place: &Path, database: &Database, with_wal: bool) -> Result<u64> {
    let Database { folder, current, manifest, wal, .. } = database;
    for name in manifest.live_files() {
        let original = name.within(folder);
        if !original.exists() {
            return Err(damaged(&original, "it is missing"));
        }
        symlink(&original, name.within(place)).doing("link", &original)?;
    }
    let theirs = current.within(folder);
    let own = current.within(place);
    if manifest.families.values().any(Family::is_hidden) {
        let renamed = File::open(&theirs)
            .and_then(Manifest::with_hidden_family_renamed)
            .doing("read", &theirs)?;
        fs::write(own, renamed).doing("write in", place)?;
    } else {
        symlink(theirs, own).doing("link", folder)?;
    }
    fs::write(place.join("CURRENT"), format!("{current}\n")).doing("write in", place)?;

    let identity = Some(folder.join("IDENTITY")).filter(|path| path.exists());
    let wals = wal.files.iter().filter(|_| with_wal).map(|name| name.within(&wal.folder));
    for original in wals.chain(identity) {
        let copy = place.join(original.file_name().unwrap_or_default());
        let mut source = File::open(&original).doing("read", &original)?;
        let copied = File::create_new(&copy).and_then(|mut to| std::io::copy(&mut source, &mut to));
        copied.doing("write", &copy)?;
    }

    // RocksDB numbers new files from above all that it sees, and so above the owner's too.
    let seen = names_in(folder)?.into_iter().chain(wal.files.iter().copied());
    let highest = seen.map(FileName::number).fold(manifest.next_file, u64::max).saturating_add(1);
    File::create(FileName::Temporary(highest).within(place)).doing("write in", place)?;
    Ok(highest)
}

/// RocksDB's words, with its paths turned into the names of the owner's files.
fn explain(status: &str, place: &Path, origin: &Path) -> Error {
    let status = status.replace(&format!("{}/", place.to_string_lossy()), "");
    let words = status.split([' ', ':', ',']);
    let cause = quoted(&status);
    if status.starts_with("Corruption") {
        let file = words.filter_map(FileName::parse).next();
        return damaged(&file.map_or(origin.to_owned(), |name| name.within(origin)), &cause);
    }
    if status.starts_with("IO error") {
        let remedy = if status.contains("No space") { "Free some space" } else { "Mend that" };
        let message = format!(
            "RocksDB failed on the files of {}: {cause}. The database is intact. {remedy}, and run \
             the same command again.",
            shown(origin)
        );
        return Error::new(ErrorCode::IoFailed, message);
    }
    Error::unsupported(format!(
        "RocksDB {} turned this down: {cause}. Correct what it names, or compact the database \
         inside the program that owns it.",
        Version::OURS
    ))
}
