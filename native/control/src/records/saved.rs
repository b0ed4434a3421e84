//! Unfinished work, from which a later operation can go on.

use dredge_core::lsm::Lsm;
use dredge_core::picker::{Bookmark, ResumePoint, Witnesses};
use serde::{Deserialize, Serialize};

use crate::unknown::{UnknownFields, keep_unknown_fields};

/// Unfinished work that a committed snapshot holds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct Saved {
    /// Only revisions before 3 store its sweep, which holds keys.
    pub position: ResumePoint,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bookmark: Option<Bookmark>,
    pub covered_offset: i64,
    pub snapshot: Snapshot,
    pub witnesses: Witnesses,
    #[serde(skip)]
    pub unknown: UnknownFields,
}

keep_unknown_fields!(Saved);

impl Saved {
    /// True if it held any. A continuation then starts the bucket again.
    pub fn forget_keys(&mut self) -> bool {
        self.position.sweep.take().is_some()
    }

    /// `None` if the bucket does not hold the work.
    pub fn position_in(&self, lsm: &Lsm) -> Option<ResumePoint> {
        let sweep = self.bookmark.as_ref().map(|bookmark| bookmark.sweep_in(lsm));
        let sweep = sweep.or_else(|| self.position.sweep.clone());
        self.witnesses.are_in(lsm).then(|| ResumePoint { sweep, ..self.position.clone() })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Snapshot {
    pub id: i64,
    pub log_offset: i64,
}
