//! Moves a scratch DB's results into the owner's folder. The owner can open that at any moment.
//!
//! The order is RocksDB's own: new files are durable before the MANIFEST names them, and old files
//! go only once it is durable without them. No file that was there at the start is written to.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::os::unix::fs::{FileExt, symlink};
use std::path::PathBuf;

use dredge_core::{Error, Result};
use dredge_format::manifest::{Follower, Manifest};
use dredge_format::{FileName, log};

use super::ScratchDb;
use crate::errors::Doing;
use crate::folder::disk::Ownership;
use crate::folder::{Database, current_manifest, disk};

pub(crate) struct Publisher {
    folder: PathBuf,
    scratch_db: PathBuf,
    ownership: Ownership,
    /// The owner's, which counts until the first publication.
    original: (FileName, Manifest),
    /// The scratch DB's MANIFEST, whose copy takes the same name.
    name: FileName,
    follower: Follower<File>,
    copy: Option<(File, u64)>,
    /// The SST and blob files that have been handed over and not yet removed.
    present: BTreeSet<FileName>,
    /// After a failure, the follower is ahead of the owner's folder for good.
    failure: Option<Error>,
    has_leftovers: bool,
}

impl Publisher {
    pub fn new(database: &Database, scratch_db: &ScratchDb) -> Result<Self> {
        let name = current_manifest(scratch_db.folder())?;
        if name.number() < scratch_db.first_number {
            return Err(Error::internal("RocksDB has started no new MANIFEST."));
        }
        let path = name.within(scratch_db.folder());
        Ok(Self {
            folder: database.folder.clone(),
            scratch_db: scratch_db.folder().to_owned(),
            ownership: database.ownership,
            original: (database.current, database.manifest.clone()),
            name,
            follower: Follower::new(File::open(&path).doing("read", &path)?),
            copy: None,
            present: database.manifest.live_files(),
            failure: None,
            has_leftovers: false,
        })
    }

    /// What the owner would find now.
    pub fn manifest(&self) -> Result<&Manifest> {
        match (&self.failure, &self.copy) {
            (Some(failure), _) => Err(failure.clone()),
            (None, Some(_)) => Ok(&self.follower.manifest),
            (None, None) => Ok(&self.original.1),
        }
    }

    /// The MANIFEST in effect now, and the one in effect after the next publication.
    pub fn manifest_names(&self) -> [FileName; 2] {
        [if self.copy.is_some() { self.name } else { self.original.0 }, self.name]
    }

    /// Whether a failure has left files in the owner's folder that it may not need.
    pub fn has_leftovers(&self) -> bool {
        self.has_leftovers
    }

    /// Hands over all that the scratch DB has completed.
    pub fn publish(&mut self) -> Result<()> {
        self.manifest()?;
        self.try_publish().inspect_err(|failure| self.failure = Some(failure.clone()))
    }

    fn try_publish(&mut self) -> Result<()> {
        let mut records = Vec::new();
        let mut named = BTreeSet::new();
        let is_first = self.copy.is_none();
        let path = self.name.within(&self.scratch_db);
        while let Some(change) = self.follower.advance().doing("read", &path)? {
            records.extend(change);
            if !is_first {
                // A crash can cut the append short after any of the changes.
                named.extend(self.follower.manifest.live_files());
            }
        }
        if is_first {
            named = self.follower.manifest.live_files();
        }
        let new: Vec<FileName> = named.difference(&self.present).copied().collect();
        self.has_leftovers = true;
        let done = self.add_files(&new).and_then(|()| self.append(&records));
        if let Err(failure) = done.and_then(|()| if is_first { self.switch() } else { Ok(()) }) {
            self.has_leftovers = !self.undo(&new, is_first).unwrap_or(false);
            return Err(failure);
        }
        self.present.extend(new);
        self.remove_dead()?;
        self.has_leftovers = false;
        Ok(())
    }

    fn add_files(&self, names: &[FileName]) -> Result<()> {
        let link = self.scratch_db.join("link");
        for name in names {
            let own = name.within(&self.scratch_db);
            let theirs = name.within(&self.folder);
            self.ownership.give(&own)?;
            fs::hard_link(&own, &theirs).doing("make the hard link", &theirs)?;
            // The scratch DB's name must stay valid, but not keep the file on disk.
            symlink(&theirs, &link).and_then(|()| fs::rename(&link, &own)).doing("link", &own)?;
        }
        if names.is_empty() { Ok(()) } else { disk::sync(&self.folder) }
    }

    fn append(&mut self, records: &[Vec<u8>]) -> Result<()> {
        let path = self.name.within(&self.folder);
        let (file, length) = match &mut self.copy {
            Some(_) if records.is_empty() => return Ok(()),
            Some(copy) => copy,
            none => none.insert((self.ownership.create(&path)?, 0)),
        };
        let bytes = log::encode(*length, records);
        file.write_all_at(&bytes, *length).and_then(|()| file.sync_all()).doing("write", &path)?;
        *length += bytes.len() as u64;
        Ok(())
    }

    fn switch(&self) -> Result<()> {
        disk::sync(&self.folder)?;
        let current = format!("{}\n", self.name);
        self.ownership.replace(
            &self.folder.join("CURRENT"),
            current.as_bytes(),
            &self.scratch_db,
        )?;
        // A torn one stays as the sign that unlisted files may matter, until the owner removes it.
        let (name, manifest) = &self.original;
        if manifest.is_torn { Ok(()) } else { disk::remove(&name.within(&self.folder)) }
    }

    /// Gives the space back, for the owner needs some to open its database. False if too late.
    fn undo(&self, new: &[FileName], is_first: bool) -> Result<bool> {
        let path = self.name.within(&self.folder);
        match &self.copy {
            _ if is_first && current_manifest(&self.folder)? == self.name => return Ok(false),
            Some((file, length)) if !is_first => {
                file.set_len(*length).and_then(|()| file.sync_all()).doing("write", &path)?;
            }
            _ => disk::remove(&path)?,
        }
        new.iter().try_for_each(|name| disk::remove(&name.within(&self.folder))).map(|()| true)
    }

    pub fn remove_dead(&mut self) -> Result<()> {
        let live = self.manifest()?.live_files();
        // No record says that a blob file is dead, so RocksDB must agree with our reckoning.
        let is_certain = |name: &&FileName| {
            matches!(name, FileName::Table(_)) || !name.within(&self.scratch_db).is_symlink()
        };
        let dead: Vec<FileName> =
            self.present.difference(&live).filter(is_certain).copied().collect();
        for name in dead {
            disk::remove(&name.within(&self.folder))?;
            self.present.remove(&name);
        }
        Ok(())
    }
}
