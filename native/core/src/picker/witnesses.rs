//! Files that show whether a database still holds a stopped run's work.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::lsm::Lsm;

/// The numbers and sizes of a few files that the last steps wrote. Its owner may restore a
/// database from an older copy. One that still has such a file holds the work of those steps.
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
