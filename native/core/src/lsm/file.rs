//! One SST file.

use super::{Compression, Filter, Key, KeyRange, Layout};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct File {
    pub number: u64,
    pub level: usize,
    pub bytes: u64,
    pub range: KeyRange,
    pub smallest_seqno: u64,
    pub largest_seqno: u64,
    /// A compaction was reading it when it was listed.
    pub being_compacted: bool,
    pub covered: Option<Covered>,
    pub properties: TableProperties,
}

/// The part of a file that the range deletions of newer files cover.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Covered {
    /// The number of such a newer file.
    pub by: u64,
    /// Judged by the keys at its ends.
    pub bytes: u64,
    /// A step that also takes the file `by` is sure to write this much less.
    pub proved_bytes: u64,
}

/// What a file says about itself. RocksDB's listing has these counts only for open files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TableProperties {
    pub entries: u64,
    /// Includes the range deletions.
    pub deletions: u64,
    pub range_deletions: u64,
    pub merge_operands: u64,
    pub data_blocks: u64,
    pub data_bytes: u64,
    /// Keys and values before compression.
    pub raw_bytes: u64,
    pub layout: Layout,
    /// Collectors of the owner have added some.
    pub has_custom_properties: bool,
}

impl File {
    /// Whether the file, lying at the bottom, is proved to hold one live version of each key.
    pub fn is_clean(&self) -> bool {
        self.tombstones() == 0 && self.properties.merge_operands == 0 && self.largest_seqno == 0
    }

    pub fn tombstones(&self) -> u64 {
        self.properties.deletions.max(self.properties.range_deletions)
    }

    pub fn puts(&self) -> u64 {
        self.properties.entries.saturating_sub(self.tombstones())
    }

    /// A guess at the part of the file that its tombstones take.
    pub(crate) fn tombstone_bytes(&self) -> u64 {
        let share = self.tombstones() as f64 / self.properties.entries.max(1) as f64;
        let by_count = ((self.bytes as f64 * share) as u64).min(self.bytes);
        match self.puts() {
            0 => by_count,
            _ => by_count
                .min(self.tombstones().saturating_mul(Self::tombstone_size(&self.range.first))),
        }
    }

    /// A key with its sequence number, less what neighbours share.
    pub(super) fn tombstone_size(key: &Key) -> u64 {
        key.0.len() as u64 / 2 + 8
    }

    /// The most that this file's rows are expected to take once rewritten in `layout`.
    pub(crate) fn bytes_in(&self, layout: Layout) -> u64 {
        let own = &self.properties;
        let mut bytes = self.bytes;
        if ![layout.compression, Compression::None].contains(&own.layout.compression) {
            bytes = bytes.saturating_add(own.raw_bytes.saturating_sub(own.data_bytes));
        }
        if own.layout.filter == Filter::None && layout.filter != Filter::None {
            bytes = bytes.saturating_add(own.entries.saturating_mul(2));
        }
        bytes
    }
}
