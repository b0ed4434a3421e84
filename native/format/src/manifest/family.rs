//! One column family, as its MANIFEST describes it.

use std::collections::{BTreeMap, BTreeSet};

use super::FileMetadata;
use super::edit::{Blobs, HIDDEN_ALIAS, VersionEdit};
use crate::options::HIDDEN_FAMILY;

#[derive(Clone, Debug, Default)]
pub struct Family {
    pub id: u64,
    pub name: Vec<u8>,
    pub comparator: Vec<u8>,
    /// WALs before this one hold nothing that is not in the files.
    pub log_number: u64,
    pub tables: BTreeMap<u64, FileMetadata>,
    /// What each blob file holds, and how much of that is dead.
    blobs: BTreeMap<u64, (Blobs, Blobs)>,
}

impl Family {
    pub(super) fn new(id: u64, name: &[u8]) -> Self {
        Self { id, name: name.to_vec(), ..Self::default() }
    }

    pub(super) fn apply(&mut self, edit: VersionEdit) {
        self.log_number = self.log_number.max(edit.log_number);
        if let Some(comparator) = edit.comparator {
            self.comparator = comparator;
        }
        for number in &edit.deleted {
            self.tables.remove(number);
        }
        self.tables.extend(edit.added.into_iter().map(|table| (table.number, table)));
        let added = edit.added_blobs.into_iter();
        self.blobs.extend(added.map(|(number, all)| (number, (all, Blobs::default()))));
        for (number, more) in edit.dead_blobs {
            if let Some((_, dead)) = self.blobs.get_mut(&number) {
                dead.count = dead.count.saturating_add(more.count);
                dead.bytes = dead.bytes.saturating_add(more.bytes);
            }
        }
    }

    pub fn label(&self) -> String {
        String::from_utf8_lossy(&self.name).into_owned()
    }

    /// Numbers and sizes. No edit removes a blob file: it goes when no SST file can refer to it.
    pub fn live_blobs(&self) -> Vec<(u64, u64)> {
        let linked: BTreeSet<u64> = self.tables.values().map(|table| table.oldest_blob).collect();
        let oldest = linked.iter().find(|number| **number > 0).unwrap_or(&u64::MAX);
        let live = self
            .blobs
            .range(oldest..)
            .filter(|(number, (all, dead))| linked.contains(number) || dead.count < all.count);
        live.map(|(number, (all, _))| (*number, all.bytes)).collect()
    }

    pub fn blob_bytes(&self) -> u64 {
        self.live_blobs().iter().fold(0, |sum, (_, bytes)| sum.saturating_add(*bytes))
    }

    /// The dead values in the live blob files, as far as the owner's compactions have counted them.
    pub fn blob_garbage(&self) -> u64 {
        let dead = |(number, _): &(u64, u64)| Some(self.blobs.get(number)?.1.bytes);
        self.live_blobs().iter().filter_map(dead).fold(0, u64::saturating_add)
    }

    /// Whether any edit has added this blob file.
    pub fn names_blob(&self, number: u64) -> bool {
        self.blobs.contains_key(&number)
    }

    pub fn is_hidden(&self) -> bool {
        self.name == HIDDEN_FAMILY
    }

    pub fn scratch_name(&self) -> String {
        String::from_utf8_lossy(if self.is_hidden() { HIDDEN_ALIAS } else { &self.name }).into()
    }

    /// The number of files and their bytes, for each level in use.
    pub fn levels(&self) -> BTreeMap<usize, (u64, u64)> {
        let mut levels = BTreeMap::<usize, (u64, u64)>::new();
        for table in self.tables.values() {
            let (files, bytes) = levels.entry(table.level).or_default();
            *files += 1;
            *bytes = bytes.saturating_add(table.bytes);
        }
        levels
    }
}
