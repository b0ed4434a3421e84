//! The schedule that the `dredge.auto.*` settings define.

use dredge_core::time::Millis;
use dredge_core::window::Window;
use dredge_core::{Mode, Result};

use crate::api::{BucketAnalysis, Options, Request, Scope, Share, TableList};
use crate::records::{
    AutoChoice, AutoState, Backlog, Creator, Definition, Schedule, ScheduleState,
};
use crate::rules::selection::Gain;

pub const BUILT_IN_NAME: &str = "dredge.auto";

#[derive(Clone, Debug, PartialEq)]
pub struct AutoSettings {
    /// `None` is off.
    pub interval_ms: Option<u64>,
    pub choice: AutoChoice,
    pub timeout_ms: u64,
    pub rate: Option<u64>,
    pub window: Option<Window>,
    pub tables: TableList,
}

impl Default for AutoSettings {
    fn default() -> Self {
        let threshold = Share::new(0.3);
        Self {
            interval_ms: None,
            choice: AutoChoice { threshold, min_gain_bytes: 16 << 20, max_buckets: 32 },
            timeout_ms: 3_600_000,
            rate: Some(20 << 20),
            window: None,
            tables: Scope::Cluster.tables(),
        }
    }
}

impl AutoSettings {
    pub fn definition(&self) -> Result<Option<Definition>> {
        let Self { interval_ms: every_ms, choice, timeout_ms, rate, window, tables } = self.clone();
        let options = Options { every_ms, timeout_ms, rate, window, ..Options::default() };
        let request =
            Request { mode: Mode::Reclaim, scope: Scope::simplest(tables, None)?, options };
        Ok(every_ms.map(|_| Definition { request, auto: Some(choice) }))
    }
}

impl AutoChoice {
    /// `None` if the bucket is not worth it.
    pub(super) fn gain(&self, analysis: &BucketAnalysis) -> Option<Gain> {
        let BucketAnalysis { lsm, snapshot_bytes, has_unflushed_rows, expired, .. } = *analysis;
        // RocksDB may have shrunk the bucket by itself, and Fluss does not snapshot an idle one.
        let bytes = lsm.stats.live_bytes.max(snapshot_bytes);
        let bytes_freed = bytes - lsm.stats.live_bytes + lsm.reclaim.bytes_freed;
        // While rows are being overwritten some are always dead, and RocksDB sees to those itself.
        let dead_bytes = if has_unflushed_rows { 0 } else { bytes_freed };
        let dead_bytes = dead_bytes.max(expired.map_or(0, |expired| expired.bytes));
        let threshold = self.threshold.as_f64();
        let is_dead = dead_bytes >= self.threshold.of(bytes) || lsm.tombstone_share() >= threshold;
        (is_dead && bytes_freed >= self.min_gain_bytes || lsm.tiny_share() >= threshold)
            .then_some(Gain { bytes_freed, other: lsm.tiny_files })
    }
}

/// It goes on where the background service of an older coordinator left off.
pub(super) fn adopt(definition: Definition, older: AutoState, now: Millis) -> (Schedule, Backlog) {
    let state = ScheduleState {
        round_time: Some(older.last_run).filter(|time| *time > 0),
        is_unsettled: older.is_unsettled && older.operation.is_some(),
        operation: older.operation.map(|id| (id, older.last_run)),
        ..ScheduleState::default()
    };
    let creator = Creator { name: BUILT_IN_NAME.to_owned(), session: None };
    let schedule = Schedule::new(BUILT_IN_NAME, definition, creator, now);
    (Schedule { state, ..schedule }, Backlog { compacted: older.tried, ..Backlog::default() })
}
