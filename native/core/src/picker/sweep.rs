//! Where a run stands: all that is needed to continue it on the same data.

use serde::{Deserialize, Serialize};

use crate::Mode;
use crate::lsm::{File, Key, Lsm};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sweep {
    pub(super) mode: Mode,
    pub(super) target_level: usize,
    pub(super) base_level: usize,
    /// A file whose rows are all newer than this came after the start, and can stay.
    pub(super) newest_seqno: u64,
    /// Just above the last key at the start. Later keys are not chased.
    pub(super) end: Key,
    pub(super) draining: bool,
    /// Old L0 files were left for later. RocksDB may move them down behind the cursor meanwhile.
    pub(super) needs_second_pass: bool,
    /// The key ranges still to sweep: one, unless work goes on side by side.
    pub(super) lanes: Vec<Lane>,
    /// Every file is rewritten, since a blob file goes only once no file refers to it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) moves_blobs: bool,
}

/// The keys from `from` up to, but without, `to`. `from` is the lane's cursor.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Lane {
    pub from: Key,
    pub to: Key,
}

impl Sweep {
    /// Fixes the extent of the work. For OPTIMIZE and RECLAIM, `lsm` is listed after a flush.
    pub fn begin(mode: Mode, lsm: &Lsm) -> Self {
        let mut sweep = Self {
            mode,
            // In a level too small for the result, RocksDB would at once take it apart again.
            target_level: match mode {
                Mode::Migrate => 0,
                _ => lsm.settings().level_holding(lsm.bytes()),
            },
            base_level: lsm.base_level(),
            newest_seqno: lsm.files().map(|file| file.largest_seqno).max().unwrap_or(0),
            end: key_after(lsm.files()),
            draining: true,
            needs_second_pass: false,
            lanes: Vec::new(),
            moves_blobs: mode == Mode::Reclaim && can_free_blobs(lsm),
        };
        sweep.follow_levels(lsm);
        sweep.start_over();
        sweep
    }

    pub fn mode(&self) -> Mode {
        self.mode
    }

    pub(crate) fn target_level(&self) -> usize {
        self.target_level
    }

    /// Goes deeper when the database has, or tombstones could not be dropped. True on a change.
    pub(super) fn follow_levels(&mut self, lsm: &Lsm) -> bool {
        let before = (self.target_level, self.base_level);
        let floor = if self.mode == Mode::Migrate { 0 } else { self.target_level };
        self.base_level = lsm.base_level();
        self.target_level = floor.max(lsm.deepest_level()).max(self.base_level);
        before != (self.target_level, self.base_level)
    }

    pub(super) fn start_over(&mut self) {
        self.draining = true;
        self.needs_second_pass = false;
        self.lanes = vec![Lane { from: Key::default(), to: self.end.clone() }];
    }

    pub(super) fn advance(&mut self, swept: &Lane) {
        if let Some(lane) = self.lanes.iter_mut().find(|lane| lane.from == swept.from) {
            lane.from = swept.to.clone();
        }
        self.lanes.retain(|lane| lane.from < lane.to);
    }

    /// Halves the fullest lane and puts the new one last. False if none is worth halving.
    pub(super) fn fork(&mut self, lsm: &Lsm, step_bytes: u64) -> bool {
        let runs = |lane: &Lane| -> Vec<_> {
            (1..=self.target_level).map(|l| (l, lsm.overlapping(l, &lane.from, &lane.to))).collect()
        };
        let bytes = |lane: &Lane| runs(lane).iter().map(|(l, run)| lsm.bytes_of(*l, run)).sum();
        let sizes = self.lanes.iter().map(bytes).enumerate();
        let Some((index, total)) = sizes.max_by_key(|(_, bytes): &(_, u64)| *bytes) else {
            return false;
        };
        let lane = &self.lanes[index];
        let mut files: Vec<&File> =
            runs(lane).into_iter().flat_map(|(level, run)| &lsm.level(level)[run]).collect();
        files.sort_by_key(|file| &file.range.first);
        let mut passed = 0;
        let middle = files.iter().find(|file| {
            passed += file.bytes;
            passed - file.bytes >= total / 2
        });
        // Each half should fill at least three quarters of a step.
        let is_worth_halving = total / 3 * 2 > step_bytes;
        match middle.map(|file| file.range.first.clone()) {
            Some(middle) if is_worth_halving && lane.from < middle && middle < lane.to => {
                let to = std::mem::replace(&mut self.lanes[index].to, middle.clone());
                self.lanes.push(Lane { from: middle, to });
                true
            }
            _ => false,
        }
    }
}

/// The smallest key above all of theirs.
pub(super) fn key_after<'a>(files: impl Iterator<Item = &'a File>) -> Key {
    files.map(|file| &file.range.last).max().map(Key::successor).unwrap_or_default()
}

fn can_free_blobs(lsm: &Lsm) -> bool {
    let may_have_dead_rows = |file: &File| !file.is_clean() || file.level < lsm.deepest_level();
    lsm.settings().collects_all_blobs
        && lsm.blobs().bytes > 0
        && (lsm.blobs().may_hold_much_garbage() || lsm.files().any(may_have_dead_rows))
}
