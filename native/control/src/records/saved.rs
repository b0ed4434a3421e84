//! Unfinished work, from which a later operation can go on.

use dredge_core::envelope::encode;
use dredge_core::picker::{ResumePoint, Witnesses};
use serde::{Deserialize, Serialize};

use crate::unknown::{UnknownFields, keep_unknown_fields};

/// Unfinished work that a committed snapshot holds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct Saved {
    pub position: ResumePoint,
    pub covered_offset: i64,
    pub snapshot: Snapshot,
    pub witnesses: Witnesses,
    #[serde(skip)]
    pub unknown: UnknownFields,
}

keep_unknown_fields!(Saved);

impl Saved {
    /// It holds keys, which can have any length, and a transaction carries a hundred of these.
    const MAX_BYTES: usize = 4096;

    /// `None` if it is too large for ZooKeeper. A continuation then starts the bucket again.
    pub(crate) fn bounded(self) -> Option<Box<Self>> {
        (encode(&self).len() <= Self::MAX_BYTES).then(|| Box::new(self))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Snapshot {
    pub id: i64,
    pub log_offset: i64,
}
