//! Reads a MANIFEST: which column families and files a database has.

mod edit;
mod family;
mod field;
mod record;
mod replacement;
mod scrub;
mod succession;

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Read, Seek};

use crate::coding::malformed;
use crate::{FileName, log};
use edit::{HIDDEN_ALIAS, VersionEdit, decode};

pub use edit::FileMetadata;
pub use family::Family;
pub use replacement::{NewTable, Replacement};
pub use scrub::{Patch, Scrubber};

#[derive(Clone, Debug, Default)]
pub struct Manifest {
    pub families: BTreeMap<u64, Family>,
    pub database_id: Option<Vec<u8>>,
    pub last_sequence: u64,
    pub next_file: u64,
    max_family: u64,
    /// With two-phase commits, WALs from this one on may hold prepared writes.
    pub oldest_log: u64,
    /// SST files that an edit in this MANIFEST has removed or moved.
    pub replaced: BTreeSet<u64>,
    /// It ends inside a change, whose files may be all that is left of some rows.
    pub is_torn: bool,
    edits: usize,
}

impl Manifest {
    fn empty() -> Self {
        Self { families: BTreeMap::from([(0, Family::new(0, b"default"))]), ..Self::default() }
    }

    pub fn read(file: impl Read + Seek) -> io::Result<Self> {
        let mut follower = Follower::new(file);
        while follower.advance()?.is_some() {}
        follower.manifest.is_torn = follower.reader.is_torn() || !follower.waiting.is_empty();
        match follower.manifest.next_file {
            0 => Err(malformed("it is cut short")),
            _ => Ok(follower.manifest),
        }
    }

    /// The same MANIFEST, with the hidden column family under the name that a scratch DB uses.
    pub fn with_hidden_family_renamed(file: impl Read + Seek) -> io::Result<Vec<u8>> {
        let mut reader = log::Reader::new(file);
        let mut records = Vec::new();
        while let Some(mut record) = reader.next_record()? {
            decode(&record)?.name_hidden_family(&mut record, HIDDEN_ALIAS);
            records.push(record);
        }
        Ok(log::encode(0, &records))
    }

    /// Whether it is mostly history. A new one takes a few edits for each column family.
    pub fn is_long(&self) -> bool {
        self.edits > 8 * self.families.len() + 8
    }

    pub fn tables(&self) -> impl Iterator<Item = &FileMetadata> {
        self.families.values().flat_map(|family| family.tables.values())
    }

    /// The SST and blob files that hold the rows.
    pub fn live_files(&self) -> BTreeSet<FileName> {
        let blobs = self.families.values().flat_map(Family::live_blobs);
        let tables = self.tables().map(|table| FileName::Table(table.number));
        tables.chain(blobs.map(|(number, _)| FileName::Blob(number))).collect()
    }

    fn apply(&mut self, edit: VersionEdit) -> io::Result<()> {
        self.edits += 1;
        self.last_sequence = self.last_sequence.max(edit.last_sequence);
        self.next_file = self.next_file.max(edit.next_file);
        self.oldest_log = self.oldest_log.max(edit.oldest_log);
        self.max_family = self.max_family.max(edit.max_family).max(edit.family);
        self.replaced.extend(&edit.deleted);
        if edit.database_id.is_some() {
            self.database_id.clone_from(&edit.database_id);
        }
        if let Some(name) = &edit.added_family {
            self.families.insert(edit.family, Family::new(edit.family, name));
        }
        let Some(family) = self.families.get_mut(&edit.family) else {
            return Err(malformed("it changes a column family that does not exist"));
        };
        if edit.drops_family {
            self.families.remove(&edit.family);
        } else {
            family.apply(edit);
        }
        Ok(())
    }
}

/// Replays a MANIFEST, also while it grows.
pub struct Follower<F> {
    reader: log::Reader<F>,
    pub manifest: Manifest,
    /// The start of an atomic group, which counts only once it is whole.
    waiting: Vec<(VersionEdit, Vec<u8>)>,
}

impl<F: Read + Seek> Follower<F> {
    pub fn new(file: F) -> Self {
        let manifest = Manifest::empty();
        Self { reader: log::Reader::new(file), manifest, waiting: Vec::new() }
    }

    /// Applies the next change, and returns its records in a form that every version reads.
    pub fn advance(&mut self) -> io::Result<Option<Vec<Vec<u8>>>> {
        while let Some(mut record) = self.reader.next_record()? {
            let edit = decode(&record)?;
            edit.make_portable(&mut record);
            let is_whole = edit.left_in_group == 0;
            self.waiting.push((edit, record));
            if is_whole {
                let (edits, records): (Vec<_>, _) = self.waiting.drain(..).unzip();
                edits.into_iter().try_for_each(|edit| self.manifest.apply(edit))?;
                return Ok(Some(records));
            }
        }
        Ok(None)
    }
}
