//! A scratch DB that RocksDB has closed, so that the native engine can go on with its MANIFEST.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use dredge_core::{Error, Result};
use dredge_format::log;
use dredge_format::manifest::{Family, FileMetadata, Follower, NewTable, Replacement};
use parking_lot::Mutex;
use uuid::Uuid;

use super::temp_folder::TempFolder;
use crate::errors::Doing;
use crate::folder::current_manifest;

pub(crate) struct ClosedScratchDb {
    pub database_id: Vec<u8>,
    pub session_id: String,
    place: TempFolder,
    manifest: PathBuf,
    follower: Mutex<Follower<File>>,
    next_file: AtomicU64,
}

impl ClosedScratchDb {
    /// New files get numbers above `first_number`.
    pub(super) fn new(place: TempFolder, database_id: Vec<u8>, first_number: u64) -> Result<Self> {
        let manifest = current_manifest(&place.0)?.within(&place.0);
        let mut follower = Follower::new(File::open(&manifest).doing("read", &manifest)?);
        catch_up(&mut follower, &manifest)?;
        let next_file = follower.manifest.next_file.max(first_number).saturating_add(1);
        Ok(Self {
            database_id,
            session_id: new_session_id(),
            place,
            manifest,
            follower: follower.into(),
            next_file: next_file.into(),
        })
    }

    pub fn folder(&self) -> &Path {
        &self.place.0
    }

    /// Its files have the epochs that RocksDB adds where the owner's MANIFEST has none.
    pub fn family(&self, id: u64) -> Result<Family> {
        let family = self.follower.lock().manifest.families.get(&id).cloned();
        family.ok_or_else(|| Error::internal("A column family has gone."))
    }

    pub fn new_file_number(&self) -> u64 {
        self.next_file.fetch_add(1, Ordering::SeqCst)
    }

    /// Only the publisher's copy of the record has to be durable.
    pub fn replace(
        &self,
        family: u64,
        inputs: &[FileMetadata],
        level: usize,
        outputs: &[NewTable],
    ) -> Result<()> {
        let mut follower = self.follower.lock();
        let next_file = self.next_file.load(Ordering::SeqCst);
        let record = Replacement { family, inputs, level, outputs, next_file }.encode();
        let append =
            |mut file: File| file.write_all(&log::encode(file.metadata()?.len(), &[record]));
        let file = File::options().append(true).open(&self.manifest);
        file.and_then(append).doing("write", &self.manifest)?;
        catch_up(&mut follower, &self.manifest)
    }
}

fn catch_up(follower: &mut Follower<File>, path: &Path) -> Result<()> {
    while follower.advance().doing("read", path)?.is_some() {}
    Ok(())
}

/// RocksDB reads 20 digits of base 36, and hexadecimal ones are among those.
fn new_session_id() -> String {
    hex::encode_upper(&Uuid::new_v4().as_bytes()[..10])
}
