//! The column family options that steps depend on.

use super::{Compression, Layout};

#[derive(Clone, Debug, PartialEq)]
pub struct LsmSettings {
    /// Universal compaction: each file in L0, and each other level as a whole, is a sorted run.
    pub is_universal: bool,
    pub levels: usize,
    pub dynamic_levels: bool,
    pub level_base_bytes: u64,
    pub level_multiplier: f64,
    pub file_base_bytes: u64,
    pub file_multiplier: u64,

    /// Its compression applies where the next two name none.
    pub layout: Layout,
    pub compression_per_level: Vec<Compression>,
    pub bottommost_compression: Option<Compression>,
    /// What a flush may write instead of L0's compression, under universal compaction.
    pub flush_compression: Option<Compression>,
    /// Three ways in which RocksDB leaves a configured filter out of a file.
    pub filters_nothing: bool,
    pub filters_only_prefixes: bool,
    pub skips_bottom_filters: bool,
    /// Files with a lower number are stale, through a change that no file records.
    pub stale_below: u64,

    pub has_compaction_filter: bool,
    pub has_merge_operator: bool,
    /// Compactions move live values out of old blob files.
    pub collects_blobs: bool,
    /// And every blob file counts as old.
    pub collects_all_blobs: bool,
    /// The column families must be flushed together.
    pub has_atomic_flush: bool,

    /// The compactor can drop a step at any moment, so a long one delays no stop.
    pub has_stoppable_steps: bool,

    pub auto_compactions: bool,
    pub l0_compaction_trigger: u64,
    pub l0_slowdown_trigger: u64,
    /// The compaction debt at which writes are delayed; 0 for never.
    pub slowdown_debt_bytes: u64,
}

impl Default for LsmSettings {
    fn default() -> Self {
        Self {
            is_universal: false,
            levels: 7,
            dynamic_levels: false,
            level_base_bytes: 256 << 20,
            level_multiplier: 10.0,
            file_base_bytes: 64 << 20,
            file_multiplier: 1,
            layout: Layout::default(),
            compression_per_level: Vec::new(),
            bottommost_compression: None,
            flush_compression: None,
            filters_nothing: false,
            filters_only_prefixes: false,
            skips_bottom_filters: false,
            stale_below: 0,
            has_compaction_filter: false,
            has_merge_operator: false,
            collects_blobs: false,
            collects_all_blobs: false,
            has_atomic_flush: false,
            has_stoppable_steps: false,
            auto_compactions: true,
            l0_compaction_trigger: 4,
            l0_slowdown_trigger: 20,
            slowdown_debt_bytes: 64 << 30,
        }
    }
}

impl LsmSettings {
    /// The level that RocksDB compacts L0 into, when its levels hold so many bytes.
    pub fn base_level(&self, level_bytes: &[u64]) -> usize {
        if !self.dynamic_levels {
            return 1;
        }
        let last = self.levels.saturating_sub(1);
        let largest = level_bytes.iter().skip(1).max().copied().unwrap_or(0);
        let is_used = |level: &usize| level_bytes.get(*level).is_some_and(|bytes| *bytes > 0);
        let first_used = (1..last).find(is_used).unwrap_or(last);
        let size = |level| largest as f64 / self.level_multiplier.powi((last - level) as i32);
        let fits = |level: &usize| size(*level) <= self.level_base_bytes as f64;
        (1..=first_used).rev().find(fits).unwrap_or(1)
    }

    /// The first level that holds `bytes` without RocksDB moving some of them further down.
    pub(crate) fn level_holding(&self, bytes: u64) -> usize {
        let last = self.levels.saturating_sub(1);
        let capacity = |level: usize| {
            self.level_base_bytes as f64 * self.level_multiplier.powi(level as i32 - 1)
        };
        if self.dynamic_levels || self.is_universal {
            return last;
        }
        (1..last).find(|level| capacity(*level) >= bytes as f64).unwrap_or(last)
    }

    pub(super) fn file_bytes(&self, level: usize, base_level: usize) -> u64 {
        let rank = if self.dynamic_levels { level.saturating_sub(base_level) } else { level };
        let growth = self.file_multiplier.saturating_pow(rank.saturating_sub(1) as u32);
        // The cap keeps sums of a few file sizes from overflowing.
        self.file_base_bytes.saturating_mul(growth).clamp(1, 1 << 50)
    }

    pub(super) fn layout(&self, level: usize, base_level: usize, bottommost: bool) -> Layout {
        let rank = (level + 1).saturating_sub(base_level).min(level);
        let listed = self.compression_per_level.get(rank).or(self.compression_per_level.last());
        let compression = self.bottommost_compression.filter(|_| bottommost).or(listed.copied());
        Layout { compression: compression.unwrap_or(self.layout.compression), ..self.layout }
    }
}
