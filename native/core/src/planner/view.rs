//! The questions that every kind of step asks: what is due, what is free, what fits.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::sweep::Lane;
use super::{Bounds, History, Plan, Step, StepKind, Sweep};
use crate::Mode;
use crate::lsm::{Closure, File, Lsm, Span};

pub(super) struct View<'a> {
    pub lsm: &'a Lsm,
    pub bounds: Bounds,
    pub claimed: &'a [Span],
    pub sweep: &'a Sweep,
    pub history: &'a History,
}

impl View<'_> {
    pub fn target(&self) -> usize {
        self.sweep.target_level
    }

    /// Whether the file at `index` of `level` must be rewritten for its own sake.
    pub fn is_due(&self, level: usize, index: usize) -> bool {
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
        (0..count).find(|index| self.is_due(0, *index)).map_or(0, |newest| count - newest)
    }

    pub fn is_claimed(&self, closure: &Closure) -> bool {
        self.claimed.iter().any(|span| span.touches(closure.first, closure.last))
    }

    pub fn is_free(&self, closure: &Closure) -> bool {
        !self.is_claimed(closure) && !closure.files().any(|file| file.busy)
    }

    pub fn fits_disk(&self, closure: &Closure) -> bool {
        closure.disk_bytes() <= self.bounds.disk_bytes
    }

    pub fn fits(&self, closure: &Closure, step_bytes: u64) -> bool {
        closure.bytes() <= step_bytes
            && closure.file_count() <= Bounds::MAX_FILES
            && self.fits_disk(closure)
    }

    /// The step that compacts `closure`, if it can run now.
    pub fn offer(&self, kind: StepKind, closure: &Closure, file_bytes: u64) -> Plan {
        let disk_bytes = closure.disk_bytes();
        if !self.is_free(closure) {
            return Plan::Busy;
        }
        if disk_bytes > self.bounds.disk_bytes {
            // Once the claimed steps show, there may be a smaller way.
            return if self.claimed.is_empty() {
                Plan::TooLarge { disk_bytes }
            } else {
                Plan::Busy
            };
        }
        Plan::Step(Step {
            kind,
            inputs: closure.files().map(|file| file.number).collect(),
            output_level: closure.output_level(),
            file_bytes: closure.limit_file_bytes(file_bytes),
            span: Span { first: closure.first.clone(), last: closure.last.clone() },
            input_bytes: closure.bytes(),
            disk_bytes,
            settled_bytes: self.settled_bytes(closure),
            swept: None,
        })
    }

    fn settled_bytes(&self, closure: &Closure) -> u64 {
        let settled = closure.files().filter(|file| self.history.finished.contains(&file.number));
        settled.map(|file| file.bytes).sum()
    }

    pub fn bytes_to_do(&self) -> u64 {
        let in_l0 = (0..self.lsm.level(0).len()).filter(|index| self.is_due(0, *index));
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
            let files = files.take(Bounds::MAX_FILES).take_while(|file| {
                bytes += file.bytes;
                bytes - file.bytes <= self.bounds.step_bytes
            });
            upcoming.extend(files.map(|file| file.number));
        }
        upcoming
    }

    /// The files below L0 that the steps in `lane` will take, by first key.
    fn work_in(&self, lane: &Lane) -> impl Iterator<Item = &File> {
        let in_level = |level: usize| {
            let run = self.lsm.overlapping(level, &lane.from, &lane.to);
            let run = run.filter(move |i| self.is_due(level, *i) || self.is_covered(level, *i));
            run.map(move |index| &self.lsm.level(level)[index])
        };
        let levels: Vec<_> = (1..=self.target()).map(in_level).collect();
        levels.into_iter().kmerge_by(|a, b| a.span.first < b.span.first)
    }

    /// Whether a slice will take the file along with a due one above it.
    fn is_covered(&self, level: usize, index: usize) -> bool {
        let Span { first, last } = &self.lsm.level(level)[index].span;
        let has_due = |l| self.lsm.overlapping(l, first, last).any(|index| self.is_due(l, index));
        self.sweep.mode != Mode::Migrate && (1..level).any(has_due)
    }

    fn under(&self, file: &File) -> &[File] {
        if self.sweep.mode == Mode::Migrate || self.target() == 0 {
            return &[];
        }
        let run = self.lsm.overlapping(self.target(), &file.span.first, &file.span.last);
        &self.lsm.level(self.target())[run]
    }
}
