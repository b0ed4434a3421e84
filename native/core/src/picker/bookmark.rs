//! A sweep's place, told by files instead of keys. Keys are users' data, and may be erased later.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::Sweep;
use super::sweep::{Lane, key_after};
use crate::lsm::{Key, Lsm};

/// RocksDB may replace some of them before the sweep goes on.
const FILES_NOTED: usize = 4;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bookmark {
    /// With an empty end, and no lane.
    sweep: Sweep,
    /// The numbers and sizes of the last files before the cursor.
    passed: Vec<(u64, u64)>,
}

impl Bookmark {
    pub fn of(sweep: &Sweep, lsm: &Lsm) -> Self {
        let cursor = sweep.lanes.iter().map(|lane| &lane.from).min().unwrap_or(&sweep.end);
        let passed = lsm.files().filter(|file| file.range.last < *cursor);
        let last = passed.k_largest_by_key(FILES_NOTED, |file| &file.range.last);
        Self {
            sweep: Sweep { end: Key::default(), lanes: Vec::new(), ..sweep.clone() },
            passed: last.map(|file| (file.number, file.bytes)).collect(),
        }
    }

    /// Its cursor is never ahead of the original's. With none of the files left, it starts again.
    pub fn sweep_in(&self, lsm: &Lsm) -> Sweep {
        let passed = lsm.files().filter(|file| self.passed.contains(&(file.number, file.bytes)));
        let lane = Lane { from: key_after(passed), to: key_after(lsm.files()) };
        Sweep {
            end: lane.to.clone(),
            lanes: Vec::from_iter((lane.from < lane.to).then_some(lane)),
            ..self.sweep.clone()
        }
    }
}
