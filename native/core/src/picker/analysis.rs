//! What a column family holds, what each mode would gain there, and which one is worth running.

use serde::{Deserialize, Serialize};

use super::{Estimate, LsmStats};
use crate::lsm::Lsm;
use crate::{Mode, Result};

/// A smaller share of dead bytes, or of tombstones, is normal in a healthy database.
const WORTH_RECLAIMING: f64 = 0.1;
/// A RECLAIM that rewrites all files reaches this when it frees a fifth of them.
const MAX_WRITTEN_PER_FREED: u64 = 4;
/// RocksDB's own flushes leave a few tiny files in every healthy database.
const MANY_TINY_FILES: u64 = 32;
/// The share of tiny files from which OPTIMIZE is advised.
const WORTH_MERGING: f64 = 0.5;

/// Analyses add up, so that one can also stand for a table or a database.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LsmAnalysis {
    #[serde(rename = "census")]
    pub stats: LsmStats,
    pub entries: u64,
    /// Those that lie beside another one, and so can be merged.
    pub tiny_files: u64,
    pub stale_bytes: u64,
    pub optimize: Estimate,
    pub reclaim: Estimate,
    pub migrate: Estimate,
}

impl LsmAnalysis {
    /// The files do not show which rows were overwritten. Without the owner's count of
    /// `live_rows`, only deleted rows are taken as dead.
    pub fn of(lsm: &Lsm, live_rows: Option<u64>, disk_budget: u64) -> Result<Self> {
        let tiny_in =
            |level| (0..lsm.level(level).len()).filter(move |i| lsm.is_in_tiny_run(level, *i));
        let estimate = |mode| Estimate::of(lsm, mode, live_rows, disk_budget);
        Ok(Self {
            stats: LsmStats::of(lsm),
            entries: lsm.files().fold(0, |sum, file| sum.saturating_add(file.properties.entries)),
            tiny_files: (0..=lsm.deepest_level()).flat_map(tiny_in).count() as u64,
            stale_bytes: lsm.files().filter(|file| lsm.is_stale(file)).map(|file| file.bytes).sum(),
            optimize: estimate(Mode::Optimize)?,
            reclaim: estimate(Mode::Reclaim)?,
            migrate: estimate(Mode::Migrate)?,
        })
    }

    /// Lowers the estimates for a compaction filter that drops this share of the live rows.
    /// Gives the bytes of those rows.
    pub fn note_expired(&mut self, share: f64) -> u64 {
        let before = self.reclaim.bytes_freed;
        self.optimize.drop_share(share);
        self.reclaim.drop_share(share);
        self.reclaim.bytes_freed - before
    }

    pub fn add(&mut self, other: &Self) {
        self.stats.add(other.stats);
        self.entries = self.entries.saturating_add(other.entries);
        self.tiny_files += other.tiny_files;
        self.stale_bytes += other.stale_bytes;
        self.optimize.add(other.optimize);
        self.reclaim.add(other.reclaim);
        self.migrate.add(other.migrate);
    }

    pub fn estimate(&self, mode: Mode) -> Estimate {
        match mode {
            Mode::Optimize => self.optimize,
            Mode::Reclaim => self.reclaim,
            Mode::Migrate => self.migrate,
        }
    }

    /// Of all entries.
    pub fn tombstone_share(&self) -> f64 {
        self.stats.tombstones as f64 / self.entries.max(1) as f64
    }

    /// Of all files, and 0 unless there are many.
    pub fn tiny_share(&self) -> f64 {
        match self.tiny_files {
            ..MANY_TINY_FILES => 0.0,
            tiny_files => tiny_files as f64 / self.stats.files.max(1) as f64,
        }
    }

    /// `None` if no mode is worth running.
    pub fn advice(&self) -> Option<Mode> {
        // `live_bytes` leaves out blob files, and the estimate does not.
        let Estimate { bytes_freed, bytes_new, .. } = self.reclaim;
        let bytes = self.stats.live_bytes.max(bytes_freed.saturating_add(bytes_new));
        let dead_share = bytes_freed as f64 / bytes.max(1) as f64;
        let pays = bytes_new <= bytes_freed.saturating_mul(MAX_WRITTEN_PER_FREED);
        if pays && dead_share.max(self.tombstone_share()) >= WORTH_RECLAIMING {
            Some(Mode::Reclaim)
        } else if self.tiny_share() >= WORTH_MERGING {
            Some(Mode::Optimize)
        } else {
            (self.stale_bytes > 0).then_some(Mode::Migrate)
        }
    }
}
