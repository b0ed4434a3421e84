//! When Dredge takes no snapshot: where Fluss would take none, or where one could do harm.

use serde::Deserialize;

/// A bucket as a snapshot would record it.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct SnapshotState {
    /// False if `kv.snapshot.interval` turns Fluss's own snapshots off.
    pub is_enabled: bool,
    pub log_offset: i64,
    /// Of the bucket's latest committed snapshot.
    pub committed_log_offset: Option<i64>,
    pub committed_metadata_path: Option<String>,
    /// For each auto-increment column, the next and the last id that the bucket holds in reserve.
    pub id_ranges: Vec<(i64, i64)>,
}

impl SnapshotState {
    /// A clause that can follow "no snapshot, because".
    pub fn reason_to_take_none(&self) -> Option<&'static str> {
        if !self.is_enabled {
            return Some(
                "kv.snapshot.interval turns snapshots off, so a new leader loses the work",
            );
        }
        // Restoring an empty range, Fluss takes the ids that follow it without reserving them. With
        // no snapshot it reserves new ones. Once there is one, another makes no difference.
        let has_no_ids = self.id_ranges.iter().any(|(next, last)| next > last);
        match (self.log_offset, self.committed_log_offset) {
            (0, Some(0)) if !self.id_ranges.is_empty() => Some(
                "the bucket was never written. Its earlier snapshot can make Fluss repeat \
                 auto-increment ids: see 'Upgrading' in the manual's install page",
            ),
            (0, None | Some(0)) => Some("the bucket was never written"),
            (1.., None) if has_no_ids => Some(
                "the bucket has no auto-increment ids in reserve, and its first snapshot could \
                 make Fluss repeat some. Fluss's own next snapshot holds the work",
            ),
            _ => None,
        }
    }

    /// Whether Fluss may take its next periodic snapshot even if nothing is written until then.
    pub fn may_repeat(&self) -> bool {
        self.is_enabled && self.committed_log_offset > Some(0)
    }
}
