//! Unfinished work, from which a later operation can go on.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::Snapshot;
use super::format::encode;
use super::unknown::{UnknownFields, keep_unknown_fields};
use crate::lsm::Lsm;
use crate::picker::ResumePoint;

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

/// The numbers and sizes of a few files that the last steps wrote. Fluss may restore a bucket from
/// an older snapshot, or from its log. A bucket that has one of these files has not been.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Witnesses(Vec<(u64, u64)>);

impl Witnesses {
    /// The deepest files are the last that RocksDB replaces by itself.
    pub fn of(lsm: &Lsm, newest_input: u64) -> Self {
        let new = lsm.files().filter(|file| file.number > newest_input);
        let chosen = new.k_largest_by_key(2, |file| (file.level, file.number));
        Self(chosen.map(|file| (file.number, file.bytes)).collect())
    }

    pub fn are_in(&self, lsm: &Lsm) -> bool {
        lsm.files().any(|file| self.0.contains(&(file.number, file.bytes)))
    }
}
