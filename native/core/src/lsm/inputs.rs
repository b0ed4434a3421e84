//! The files that RocksDB really compacts when it is asked for some of them.

use std::ops::Range;

use super::{Covered, File, Key, Lsm};

/// The same rows can come out a little larger, in other blocks and files.
const MARGIN: f64 = 1.03;
/// RocksDB allocates each output file in full, and this much more, before it writes to it.
const PREALLOCATED_SHARE: f64 = 0.1;

/// A set of files that `CompactFiles` takes as it is, without adding any.
#[derive(Clone, Debug)]
pub struct CompactionInputs<'a> {
    lsm: &'a Lsm,
    /// One run of files for each level, down to the output level.
    runs: Vec<Range<usize>>,
    pub first: &'a Key,
    pub last: &'a Key,
}

impl<'a> CompactionInputs<'a> {
    /// Widens `runs`, whose last entry is the output level, by RocksDB's rule: each level adds
    /// every file that touches the keys gathered in it and above it. A run in L0 must already
    /// include all older files if it leaves L0. `None` if no file was chosen.
    pub fn of(lsm: &'a Lsm, runs: Vec<Range<usize>>) -> Option<Self> {
        let inputs = Self::widened(lsm, runs)?;
        if lsm.settings().is_universal { inputs.holding_oldest_run() } else { Some(inputs) }
    }

    /// Universal compaction leaves a level alone only while one of its files is being compacted.
    /// It could otherwise merge the deepest level on the step's way into the step's output level,
    /// and RocksDB 6 would not notice that the two outputs overlap. So a step that has no file
    /// there takes a neighbour along.
    fn holding_oldest_run(self) -> Option<Self> {
        let lsm = self.lsm;
        let level = (0..self.runs.len()).rfind(|level| !lsm.level(*level).is_empty())?;
        if !self.runs[level].is_empty() {
            return Some(self);
        }
        let files = lsm.level(level);
        let gap = self.runs[level].start;
        let neighbours = gap.saturating_sub(1)..files.len().min(gap + 1);
        let smaller = neighbours.min_by_key(|index| files[*index].bytes)?;
        let mut runs = self.runs;
        runs[level] = smaller..smaller + 1;
        Self::widened(lsm, runs)
    }

    fn widened(lsm: &'a Lsm, mut runs: Vec<Range<usize>>) -> Option<Self> {
        let mut keys: Option<(&Key, &Key)> = None;
        let widen = |keys: Option<(&'a Key, &'a Key)>, file: &'a File| {
            let (first, last) = keys.unwrap_or((&file.range.first, &file.range.last));
            Some((first.min(&file.range.first), last.max(&file.range.last)))
        };
        for (level, run) in runs.iter_mut().enumerate() {
            if level == 0 {
                keys = lsm.level(0)[run.clone()].iter().fold(keys, widen);
                continue;
            }
            // Neighbours can share a key, so one file can bring in a chain of them.
            loop {
                let files = &lsm.level(level)[run.clone()];
                keys = files.first().into_iter().chain(files.last()).fold(keys, widen);
                let Some((first, last)) = keys else { break };
                let touched = lsm.overlapping(level, first, last);
                if touched == *run {
                    break;
                }
                *run = touched;
            }
        }
        keys.map(|(first, last)| Self { lsm, runs, first, last })
    }

    /// All that a step takes to compact one run of files in `level` into `output_level`.
    pub fn of_run(
        lsm: &'a Lsm,
        level: usize,
        run: Range<usize>,
        output_level: usize,
    ) -> Option<Self> {
        let mut runs = vec![0..0; output_level + 1];
        *runs.get_mut(level)? = run;
        Self::of(lsm, runs)
    }

    /// The least that a step with this file takes, once nothing else is in its way.
    pub fn of_l0_file_alone(lsm: &'a Lsm, index: usize, output_level: usize) -> Option<Self> {
        let range = &lsm.level(0).get(index)?.range;
        let mut runs = vec![0..0; output_level + 1];
        runs[0] = index..index + 1;
        Some(Self { lsm, runs, first: &range.first, last: &range.last })
    }

    pub fn runs(&self) -> &[Range<usize>] {
        &self.runs
    }

    pub fn output_level(&self) -> usize {
        self.runs.len() - 1
    }

    pub fn files(&self) -> impl Iterator<Item = &'a File> {
        let lsm = self.lsm;
        self.runs.iter().enumerate().flat_map(move |(level, run)| &lsm.level(level)[run.clone()])
    }

    pub fn file_count(&self) -> usize {
        self.runs.iter().map(Range::len).sum()
    }

    pub fn bytes(&self) -> u64 {
        (0..self.runs.len()).map(|level| self.bytes_in_level(level)).sum()
    }

    pub fn bytes_in_level(&self, level: usize) -> u64 {
        self.lsm.bytes_of(level, &self.runs[level])
    }

    /// A guess at the bytes that lie at or after `key`, L0 aside.
    pub fn bytes_from(&self, key: &Key) -> u64 {
        let in_level = |(level, run): (usize, &Range<usize>)| {
            let start = self.lsm.overlapping(level, key, self.last).start.max(run.start);
            let Some(cut) = self.lsm.level(level)[..run.end].get(start) else { return 0 };
            let whole = self.lsm.bytes_of(level, &(start + 1..run.end));
            whole + (cut.bytes as f64 * cut.range.share_from(key)) as u64
        };
        self.runs.iter().enumerate().skip(1).map(in_level).sum()
    }

    /// The extra disk that compacting these files may take: the output, before the input goes.
    pub fn disk_bytes(&self) -> u64 {
        let output = self.output_bytes();
        // The rows that a range deletion leaves may be those with all the large values.
        let dropped: u64 = self.files().map(|file| self.dropped_bytes(file)).sum();
        let blobs = (output + dropped as f64) * (self.lsm.blob_growth() - 1.0);
        let is_cut = self.output_level() > 0 || !self.lsm.settings().is_universal;
        let limit = if is_cut { self.lsm.file_bytes(self.output_level()) } else { u64::MAX };
        let file_bytes = (limit as f64).min(output * MARGIN).max(1.0);
        let files = (output * MARGIN / file_bytes).ceil();
        ((files + PREALLOCATED_SHARE) * file_bytes + blobs * MARGIN) as u64
    }

    /// RocksDB allocates an output file by the size of the input. So where range deletions drop
    /// much of that, the limit on a file's size must say how little is left.
    pub fn limit_file_bytes(&self, file_bytes: u64) -> u64 {
        if self.files().all(|file| self.dropped_bytes(file) == 0) {
            return file_bytes;
        }
        file_bytes.min((self.output_bytes() * MARGIN) as u64 + 1)
    }

    /// At most, without blobs.
    fn output_bytes(&self) -> f64 {
        let layout = self.lsm.layout_for(self.output_level());
        let kept = |file: &File| 1.0 - self.dropped_bytes(file) as f64 / file.bytes.max(1) as f64;
        self.files().map(|file| file.bytes_in(layout) as f64 * kept(file)).sum()
    }

    fn dropped_bytes(&self, file: &File) -> u64 {
        let is_taken = |covered: &Covered| self.files().any(|newer| newer.number == covered.by);
        file.covered.filter(is_taken).map_or(0, |covered| covered.proved_bytes)
    }
}
