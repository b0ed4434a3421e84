//! The questions that every kind of step asks: what is due, what is free, what fits.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::history::History;
use super::sweep::Lane;
use super::{Pick, Step, StepKind, StepLimits, Sweep};
use crate::Mode;
use crate::lsm::{CompactionInputs, File, KeyRange, Lsm};

pub(super) struct PickContext<'a> {
    pub lsm: &'a Lsm,
    pub limits: StepLimits,
    pub claimed: &'a [KeyRange],
    pub sweep: &'a Sweep,
    pub history: &'a History,
}

impl PickContext<'_> {
    pub fn target(&self) -> usize {
        self.sweep.target_level
    }

    /// Whether the file at `index` of `level` must be rewritten for its own sake.
    pub fn needs_compaction(&self, level: usize, index: usize) -> bool {
        let file = &self.lsm.level(level)[index];
        let unfinished = || !self.history.finished.contains(&file.number);
        if file.smallest_seqno > self.sweep.newest_seqno {
            return false;
        }
        match self.sweep.mode {
            Mode::Migrate => self.lsm.is_stale(file) && unfinished(),
            _ if level < self.target() => true,
            _ if level == 0 && self.has_several_old_l0_files() => true,
            mode => {
                let dirty = mode == Mode::Reclaim && !file.is_clean() || self.sweep.moves_blobs;
                let filtered = self.lsm.settings().has_compaction_filter;
                (dirty || filtered || self.lsm.is_in_tiny_run(level, index)) && unfinished()
            }
        }
    }

    /// Matters where L0 is the only level.
    fn has_several_old_l0_files(&self) -> bool {
        let second_oldest = self.lsm.level(0).iter().nth_back(1);
        second_oldest.is_some_and(|file| file.smallest_seqno <= self.sweep.newest_seqno)
    }

    /// How many files, counted from the oldest, must leave L0.
    pub fn old_l0_files(&self) -> usize {
        let count = self.lsm.level(0).len();
        (0..count).find(|index| self.needs_compaction(0, *index)).map_or(0, |newest| count - newest)
    }

    pub fn is_claimed(&self, inputs: &CompactionInputs) -> bool {
        self.claimed.iter().any(|range| range.touches(inputs.first, inputs.last))
    }

    pub fn is_free(&self, inputs: &CompactionInputs) -> bool {
        !self.is_claimed(inputs) && !inputs.files().any(|file| file.being_compacted)
    }

    pub fn fits_disk(&self, inputs: &CompactionInputs) -> bool {
        inputs.disk_bytes() <= self.limits.disk_bytes
    }

    pub fn fits(&self, inputs: &CompactionInputs, step_bytes: u64) -> bool {
        inputs.bytes() <= step_bytes
            && inputs.file_count() <= StepLimits::MAX_FILES
            && self.fits_disk(inputs)
    }

    /// The step that compacts `inputs`, if it can run now.
    pub fn offer(&self, kind: StepKind, inputs: &CompactionInputs, file_bytes: u64) -> Pick {
        let disk_bytes = inputs.disk_bytes();
        if !self.is_free(inputs) {
            return Pick::Busy;
        }
        if disk_bytes > self.limits.disk_bytes {
            // Once the claimed steps show, there may be a smaller way.
            return if self.claimed.is_empty() {
                Pick::TooLarge { disk_bytes }
            } else {
                Pick::Busy
            };
        }
        Pick::Step(Step {
            kind,
            inputs: inputs.files().map(|file| file.number).collect(),
            output_level: inputs.output_level(),
            layout: self.lsm.layout_for(inputs.output_level()),
            file_bytes: inputs.limit_file_bytes(file_bytes),
            range: KeyRange { first: inputs.first.clone(), last: inputs.last.clone() },
            input_bytes: inputs.bytes(),
            disk_bytes,
            swept: None,
        })
    }

    pub fn bytes_to_do(&self) -> u64 {
        let in_l0 = (0..self.lsm.level(0).len()).filter(|index| self.needs_compaction(0, *index));
        let in_l0: Vec<&File> = in_l0.map(|index| &self.lsm.level(0)[index]).collect();
        let below = self.sweep.lanes.iter().flat_map(|lane| self.work_in(lane));
        let drained = in_l0.iter().flat_map(|file| self.under(file));
        let mut counted = BTreeSet::new();
        let files = in_l0.iter().copied().chain(drained).chain(below);
        files.filter(|file| counted.insert(file.number)).map(|file| file.bytes).sum()
    }

    /// About a step's worth of files from the start of each of the first lanes.
    pub fn upcoming(&self, taken: &BTreeSet<u64>) -> Vec<u64> {
        let mut upcoming = Vec::new();
        for lane in self.sweep.lanes.iter().take(2) {
            let mut bytes = 0;
            let files = self.work_in(lane).filter(|file| !taken.contains(&file.number));
            let files = files.take(StepLimits::MAX_FILES).take_while(|file| {
                bytes += file.bytes;
                bytes - file.bytes <= self.limits.step_bytes
            });
            upcoming.extend(files.map(|file| file.number));
        }
        upcoming
    }

    /// The files below L0 that the steps in `lane` will take, by first key.
    fn work_in(&self, lane: &Lane) -> impl Iterator<Item = &File> {
        let in_level = |level: usize| {
            let run = self.lsm.overlapping(level, &lane.from, &lane.to);
            let run =
                run.filter(move |i| self.needs_compaction(level, *i) || self.is_covered(level, *i));
            run.map(move |index| &self.lsm.level(level)[index])
        };
        let levels: Vec<_> = (1..=self.target()).map(in_level).collect();
        levels.into_iter().kmerge_by(|a, b| a.range.first < b.range.first)
    }

    /// Whether a slice will take the file along with a due one above it.
    fn is_covered(&self, level: usize, index: usize) -> bool {
        let KeyRange { first, last } = &self.lsm.level(level)[index].range;
        let has_due =
            |l| self.lsm.overlapping(l, first, last).any(|index| self.needs_compaction(l, index));
        self.sweep.mode != Mode::Migrate && (1..level).any(has_due)
    }

    fn under(&self, file: &File) -> &[File] {
        if self.sweep.mode == Mode::Migrate || self.target() == 0 {
            return &[];
        }
        let run = self.lsm.overlapping(self.target(), &file.range.first, &file.range.last);
        &self.lsm.level(self.target())[run]
    }
}
