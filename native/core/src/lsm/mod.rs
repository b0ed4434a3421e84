//! One column family's files, as the picker sees them.

mod blobs;
mod file;
mod inputs;
mod key;
mod layout;
mod range_deletion;
mod settings;

use std::ops::Range;

use crate::{Error, Result};

pub use blobs::BlobFiles;
pub use file::{Covered, File, TableProperties};
pub(crate) use inputs::CompactionInputs;
pub use key::{Key, KeyRange};
pub use layout::{Compression, Filter, Index, Layout};
pub use range_deletion::RangeDeletion;
pub use settings::LsmSettings;

/// No real file has this number.
const UNFLUSHED: u64 = 0;
/// A file is tiny if more than this many would fit in one of the target size.
const TINY_FILES_PER_FILE: u64 = 8;

#[derive(Clone, Debug)]
pub struct Lsm {
    settings: LsmSettings,
    base_level: usize,
    blobs: BlobFiles,
    levels: Vec<Vec<File>>,
    /// For each level, the bytes in front of each file, and then the level's total.
    offsets: Vec<Vec<u64>>,
}

impl Lsm {
    /// `files` come in RocksDB's own order: L0 newest first, the other levels by key.
    pub fn new(
        settings: LsmSettings,
        base_level: usize,
        blobs: BlobFiles,
        files: impl IntoIterator<Item = File>,
    ) -> Result<Self> {
        let mut levels = vec![Vec::<File>::new(); settings.levels];
        let mut offsets = vec![vec![0u64]; settings.levels];
        for file in files {
            let (Some(level), Some(offsets)) =
                (levels.get_mut(file.level), offsets.get_mut(file.level))
            else {
                return Err(misplaced(&file, "lies below the last level that the options name"));
            };
            if file.level > 0 && level.last().is_some_and(|left| left.range.last > file.range.first)
            {
                return Err(misplaced(&file, "is not in bytewise order with its neighbour"));
            }
            offsets.push(offsets[level.len()].saturating_add(file.bytes));
            level.push(file);
        }
        // Universal compaction counts no base level, and chooses compression as if it were L1.
        let base_level = if settings.is_universal { 1 } else { base_level.max(1) };
        let base_level = base_level.min(settings.levels.saturating_sub(1));
        Ok(Self { settings, base_level, blobs, levels, offsets })
    }

    pub fn settings(&self) -> &LsmSettings {
        &self.settings
    }

    /// For a compactor that can drop a step at any moment.
    pub fn with_stoppable_steps(mut self) -> Self {
        self.settings.has_stoppable_steps = true;
        self
    }

    /// The same column family with other files.
    pub(crate) fn with_files(&self, files: impl IntoIterator<Item = File>) -> Result<Self> {
        let mut lsm = Self::new(self.settings.clone(), self.base_level, self.blobs, files)?;
        let sizes: Vec<u64> = lsm.offsets.iter().filter_map(|o| o.last().copied()).collect();
        if lsm.settings.dynamic_levels {
            lsm.base_level = lsm.base_level.min(lsm.settings.base_level(&sizes));
        }
        Ok(lsm)
    }

    pub fn blobs(&self) -> BlobFiles {
        self.blobs
    }

    /// As it will about be once the memtables, which hold so many entries, are flushed.
    /// `bytes` is what those entries take in memory.
    pub fn with_unflushed(&self, entries: u64, deletions: u64, bytes: u64) -> Result<Self> {
        let stored = |count: fn(&File) -> u64| self.files().map(count).fold(0, u64::saturating_add);
        let row_bytes = match stored(File::puts) {
            0 => bytes / entries.max(1),
            puts => stored(|file| file.bytes - file.tombstone_bytes()) / puts,
        };
        let first = self.files().map(|file| &file.range.first).min().cloned().unwrap_or_default();
        let last = self.files().map(|file| &file.range.last).max().cloned().unwrap_or_default();
        let seqno = self.files().map(|file| file.largest_seqno).max().unwrap_or(0);
        let bytes = (entries.saturating_sub(deletions).saturating_mul(row_bytes))
            .saturating_add(deletions.saturating_mul(File::tombstone_size(&first)));
        let flushed = File {
            number: UNFLUSHED,
            level: 0,
            bytes,
            range: KeyRange { first, last },
            smallest_seqno: seqno.saturating_add(1),
            largest_seqno: seqno.saturating_add(entries),
            being_compacted: false,
            covered: None,
            properties: TableProperties {
                entries,
                deletions,
                data_bytes: bytes,
                raw_bytes: bytes,
                layout: self.settings.layout(0, self.base_level, false),
                ..TableProperties::default()
            },
        };
        self.with_files((entries > 0).then_some(flushed).into_iter().chain(self.files().cloned()))
    }

    pub fn has_unflushed(&self) -> bool {
        self.level(0).first().is_some_and(|file| file.number == UNFLUSHED)
    }

    /// The level that L0 is compacted into.
    pub fn base_level(&self) -> usize {
        self.base_level
    }

    pub fn deepest_level(&self) -> usize {
        self.levels.iter().rposition(|level| !level.is_empty()).unwrap_or(0)
    }

    pub fn level(&self, level: usize) -> &[File] {
        self.levels.get(level).map_or(&[], Vec::as_slice)
    }

    pub fn files(&self) -> impl Iterator<Item = &File> {
        self.levels.iter().flatten()
    }

    pub fn file_count(&self) -> usize {
        self.levels.iter().map(Vec::len).sum()
    }

    pub fn bytes(&self) -> u64 {
        self.offsets.iter().filter_map(|offsets| offsets.last()).sum()
    }

    pub(crate) fn bytes_of(&self, level: usize, files: &Range<usize>) -> u64 {
        self.offsets[level][files.end] - self.offsets[level][files.start]
    }

    /// The files of a level below L0 that touch `first..=last`.
    pub(crate) fn overlapping(&self, level: usize, first: &Key, last: &Key) -> Range<usize> {
        let files = self.level(level);
        let start = files.partition_point(|file| file.range.last < *first);
        start..start + files[start..].partition_point(|file| file.range.first <= *last)
    }

    /// The size at which RocksDB's own compactions into `level` cut their files.
    pub fn file_bytes(&self, level: usize) -> u64 {
        self.settings.file_bytes(level, self.base_level)
    }

    pub fn is_tiny(&self, file: &File) -> bool {
        file.bytes < self.file_bytes(file.level) / TINY_FILES_PER_FILE
    }

    /// A tiny file by itself would come out of a compaction the same.
    pub(crate) fn is_in_tiny_run(&self, level: usize, index: usize) -> bool {
        let tiny = |index| self.level(level).get(index).is_some_and(|file| self.is_tiny(file));
        tiny(index) && (tiny(index + 1) || index.checked_sub(1).is_some_and(tiny))
    }

    /// The layout that a compaction into `level` writes now.
    pub(crate) fn layout_for(&self, level: usize) -> Layout {
        self.settings.layout(level, self.base_level, level >= self.deepest_level())
    }

    /// Whether the options in effect would have written `file` in another layout.
    pub fn is_stale(&self, file: &File) -> bool {
        file.number < self.settings.stale_below || self.differs(file, false)
    }

    /// For a file just written, which gets the benefit of the doubt.
    pub(crate) fn is_wrongly_written(&self, file: &File) -> bool {
        self.differs(file, true)
    }

    /// Compacting merge operands without their operator would stop the database's writes.
    pub fn check_mergeable(&self) -> Result<()> {
        match self.files().find(|file| file.properties.merge_operands > 0) {
            Some(file) if !self.settings.has_merge_operator => Err(Error::unsupported(format!(
                "File {} holds merge operands, but the database was opened without a merge \
                     operator. Open it with the operator that wrote them.",
                file.number
            ))),
            _ => Ok(()),
        }
    }

    fn differs(&self, file: &File, is_new: bool) -> bool {
        let has_keys = file.properties.entries > file.properties.range_deletions;
        let is_bottommost = || {
            let below = file.level + 1..self.levels.len();
            below
                .into_iter()
                .all(|l| self.overlapping(l, &file.range.first, &file.range.last).is_empty())
        };
        // A prefix filter is left out if no key has a prefix.
        let filter_optional = is_new && self.settings.filters_only_prefixes
            || !has_keys
            || self.settings.filters_nothing
            || self.settings.skips_bottom_filters && is_bottommost();
        let own = file.properties.layout;
        let matches = |wanted| {
            own.is_structured_as(wanted, filter_optional)
                && (own.is_compressed_as(wanted) || is_new && own.may_be_compressed_as(wanted))
        };
        // A flush never uses the bottommost compression, even when L0 is all there is.
        let in_l0 = self.settings.layout(0, self.base_level, false);
        let compression = self.settings.flush_compression.unwrap_or(in_l0.compression);
        let is_as_flushed = matches(in_l0) || matches(Layout { compression, ..in_l0 });
        !(matches(self.layout_for(file.level)) || file.level == 0 && is_as_flushed)
    }

    /// How many bytes a step may write for each byte of SST output.
    pub fn blob_growth(&self) -> f64 {
        if self.settings.collects_blobs {
            1.0 + self.blobs.live_bytes() as f64 / self.bytes().max(1) as f64
        } else {
            1.0
        }
    }
}

fn misplaced(file: &File, problem: &str) -> Error {
    Error::unsupported(format!(
        "File {} in L{} {problem}, so the OPTIONS file does not describe this database. \
             Reopen the database to have it written again.",
        file.number, file.level
    ))
}
