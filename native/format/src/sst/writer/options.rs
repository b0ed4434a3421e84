//! What a new SST file is to look like, and what it says about its origin.

use dredge_core::lsm::Layout;

use crate::sst::checksum::ChecksumType;

/// Each has the meaning of RocksDB's option.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TableOptions {
    /// The index is binary or partitioned.
    pub layout: Layout,
    pub checksum: ChecksumType,
    pub compression_level: i32,
    pub max_compressed_bytes_per_kb: usize,
    pub block_size: usize,
    pub block_size_deviation: usize,
    pub block_restart_interval: usize,
    pub index_block_restart_interval: usize,
    pub shortens_separators: bool,
    pub enable_index_compression: bool,
    pub metadata_block_size: usize,
    pub whole_key_filtering: bool,
    pub prefix: Option<Prefix>,
}

impl TableOptions {
    /// A block of `size` is closed from here on, if the next entry would not fit.
    pub(super) fn nearly_full(&self, size: usize) -> usize {
        match self.block_size_deviation {
            deviation @ ..100 => size.saturating_mul(100 - deviation).div_ceil(100),
            _ => size,
        }
    }
}

/// RocksDB's own prefix extractors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prefix {
    /// Shorter keys have none.
    Fixed(usize),
    Capped(usize),
    WholeKey,
}

impl Prefix {
    const FIXED: &str = "rocksdb.FixedPrefix.";
    const CAPPED: &str = "rocksdb.CappedPrefix.";
    const WHOLE_KEY: &str = "rocksdb.Noop";

    pub fn named(name: &str) -> Option<Self> {
        let length = |start| name.strip_prefix(start)?.parse().ok();
        let whole_key = (name == Self::WHOLE_KEY).then_some(Self::WholeKey);
        length(Self::FIXED)
            .map(Self::Fixed)
            .or(length(Self::CAPPED).map(Self::Capped))
            .or(whole_key)
    }

    pub(super) fn name(self) -> String {
        match self {
            Self::Fixed(length) => format!("{}{length}", Self::FIXED),
            Self::Capped(length) => format!("{}{length}", Self::CAPPED),
            Self::WholeKey => Self::WHOLE_KEY.into(),
        }
    }

    pub(super) fn of(self, key: &[u8]) -> Option<&[u8]> {
        match self {
            Self::Fixed(length) => key.get(..length),
            Self::Capped(length) => key.get(..length).or(Some(key)),
            Self::WholeKey => Some(key),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Provenance {
    pub family_id: u64,
    pub family_name: Vec<u8>,
    pub merge_operator: String,
    pub filter_policy: String,
    /// With the file's number, these two make the keys of its blocks in a cache.
    pub database_id: Vec<u8>,
    pub session_id: String,
    /// Both in seconds since 1970. Periodic and TTL compactions go by them.
    pub oldest_ancestor_time: u64,
    pub creation_time: u64,
}
