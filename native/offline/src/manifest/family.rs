//! One column family, as its MANIFEST describes it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use dredge_core::lsm::Settings;
use dredge_engine::LiveFile;
use itertools::Itertools;

use super::edit::{Blobs, Edit, Table};
use crate::folder::Name;

#[derive(Clone, Debug, Default)]
pub(crate) struct Family {
    pub id: u64,
    pub name: Vec<u8>,
    pub comparator: Vec<u8>,
    /// WALs before this one hold nothing that is not in the files.
    pub log_number: u64,
    pub tables: BTreeMap<u64, Table>,
    /// What each blob file holds, and how much of that is dead.
    blobs: BTreeMap<u64, (Blobs, Blobs)>,
}

impl Family {
    pub(super) fn new(id: u64, name: &[u8]) -> Self {
        Self { id, name: name.to_vec(), ..Self::default() }
    }

    pub(super) fn apply(&mut self, edit: Edit) {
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

    /// The number of files and their bytes, for each level in use.
    pub fn levels(&self) -> BTreeMap<usize, (u64, u64)> {
        let mut levels = BTreeMap::<usize, (u64, u64)>::new();
        for table in self.tables.values() {
            let (files, bytes) = levels.entry(table.level).or_default();
            (*files, *bytes) = (*files + 1, bytes.saturating_add(table.bytes));
        }
        levels
    }

    /// In RocksDB's own order.
    pub fn listing(&self, folder: &Path) -> Vec<LiveFile> {
        let sorted = self.tables.values().sorted_by_key(|table| {
            let age = (table.epoch, table.largest_seqno, table.smallest_seqno, table.number);
            let keys = (&table.span.first, &table.span.last);
            (table.level, (table.level > 0).then_some(keys), Reverse(age))
        });
        let live = |table: &Table| LiveFile {
            path: Name::Table(table.number).within(folder),
            level: table.level,
            bytes: table.bytes,
            first: table.span.first.clone(),
            last: table.span.last.clone(),
            smallest_seqno: table.smallest_seqno,
            largest_seqno: table.largest_seqno,
            busy: false,
        };
        sorted.map(live).collect()
    }

    /// The level that RocksDB would compact L0 into.
    pub fn base_level(&self, settings: &Settings) -> usize {
        if !settings.dynamic_levels {
            return 1;
        }
        let (levels, last) = (self.levels(), settings.levels.saturating_sub(1));
        let largest = levels.range(1..).map(|(_, (_, bytes))| *bytes).max().unwrap_or(0);
        let first_used = levels.range(1..).next().map_or(last, |(level, _)| last.min(*level));
        let size = |level| largest as f64 / settings.level_multiplier.powi((last - level) as i32);
        let fits = |level: &usize| size(*level) <= settings.level_base_bytes as f64;
        (1..=first_used).rev().find(fits).unwrap_or(1)
    }
}
