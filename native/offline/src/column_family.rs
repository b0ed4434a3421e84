//! A column family of a closed database, as the engine can list it.

use std::cmp::Reverse;
use std::path::Path;

use dredge_core::Result;
use dredge_core::lsm::{Key, LsmSettings};
use dredge_engine::{ColumnFamily, FamilyLocation, LiveFile};
use dredge_format::FileName;
use dredge_format::manifest::{Family, FileMetadata};
use itertools::Itertools;

use crate::folder::Database;
use crate::options::Version;

/// Answers from the MANIFEST alone, so it needs no RocksDB and no right to write.
pub(crate) struct ClosedFamily<'a> {
    pub database: &'a Database,
    pub family: &'a Family,
}

impl ClosedFamily<'_> {
    fn base_level(&self) -> Result<usize> {
        let settings = self.settings()?;
        let levels = self.family.levels();
        let bytes = |level| levels.get(&level).map_or(0, |(_, bytes)| *bytes);
        Ok(settings.base_level(&(0..settings.levels).map(bytes).collect::<Vec<_>>()))
    }

    pub fn counts_blob_garbage(&self) -> bool {
        self.database.options.version >= Version(6, 22)
    }
}

impl ColumnFamily for ClosedFamily<'_> {
    fn location(&self) -> Result<FamilyLocation> {
        let column_family = Key(self.family.name.clone());
        Ok(FamilyLocation { folder: self.database.folder.clone(), column_family })
    }

    fn settings(&self) -> Result<LsmSettings> {
        self.database.options.settings(self.family)
    }

    fn live_files(&self) -> Result<Vec<LiveFile>> {
        Ok(live_files(self.family, &self.database.folder))
    }

    fn properties(&self, names: &[&str]) -> Result<Vec<Option<u64>>> {
        let value = |name: &&str| match *name {
            "rocksdb.base-level" => Ok(Some(self.base_level()? as u64)),
            "rocksdb.live-blob-file-size" => Ok(Some(self.family.blob_bytes())),
            "rocksdb.live-blob-file-garbage-size" if self.counts_blob_garbage() => {
                Ok(Some(self.family.blob_garbage()))
            }
            _ => Ok(None),
        };
        names.iter().map(value).collect()
    }
}

/// Of two files in L0, the newer has the larger one.
pub(crate) fn l0_age(table: &FileMetadata) -> impl Ord + use<> {
    (table.epoch, table.largest_seqno, table.smallest_seqno, table.number)
}

/// In RocksDB's own order.
pub(crate) fn live_files(family: &Family, folder: &Path) -> Vec<LiveFile> {
    let sorted = family.tables.values().sorted_by_key(|table| {
        let first = (&table.range.first, Reverse(table.first_tag));
        (table.level, (table.level > 0).then_some(first), Reverse(l0_age(table)))
    });
    let live = |table: &FileMetadata| LiveFile {
        path: FileName::Table(table.number).within(folder),
        level: table.level,
        bytes: table.bytes,
        first: table.range.first.clone(),
        last: table.range.last.clone(),
        smallest_seqno: table.smallest_seqno,
        largest_seqno: table.largest_seqno,
        being_compacted: false,
    };
    sorted.map(live).collect()
}
