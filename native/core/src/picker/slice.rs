//! Takes the next key range of a lane through all levels at once, and chooses where it ends.

use std::ops::Range;

use itertools::Itertools;

use super::context::PickContext;
use super::sweep::Lane;
use super::{Pick, StepKind, StepLimits, split};
use crate::lsm::{CompactionInputs, Key};

/// One way to end the slice.
struct SliceCandidate<'a> {
    inputs: CompactionInputs<'a>,
    /// Where the lane goes on.
    edge: &'a Key,
    /// Output that the next slice will write again. 0 for a clean cut.
    waste_bytes: u64,
}

pub(super) fn pick<'a>(context: &PickContext<'a>, lane: &'a Lane) -> Pick {
    let mut candidates = SliceCandidates::new(context, lane).peekable();
    let Some(smallest) = candidates.next() else { return Pick::Done };
    if context.is_claimed(&smallest.inputs) {
        return Pick::Busy;
    }
    // A little over the aim can be cheaper than a split or a bad edge.
    let step_bytes = context.limits.step_bytes;
    let limit = step_bytes.saturating_add(step_bytes / 8);
    if !context.fits(&smallest.inputs, limit)
        && let Some(split) = split::widest(context, &smallest.inputs, 0)
    {
        return split;
    }

    let mut choices = vec![smallest];
    choices.extend(candidates.peeking_take_while(|SliceCandidate { inputs, .. }| {
        inputs.bytes() <= limit && inputs.file_count() <= StepLimits::MAX_FILES
    }));
    // A file too wide for any slice is split before it cuts this one short.
    let too_wide = candidates.peek().and_then(|next| split::widest(context, &next.inputs, limit));
    if let Some(split @ Pick::Step(_)) = too_wide {
        return split;
    }
    let usable =
        choices.partition_point(|c| context.is_free(&c.inputs) && context.fits_disk(&c.inputs));
    choices.truncate(usable.max(1));
    let by_cost =
        |a: &&SliceCandidate, b: &&SliceCandidate| a.cost(context).total_cmp(&b.cost(context));
    let Some(best) = choices.iter().rev().min_by(by_cost) else { return Pick::Done };
    if let Some(split @ Pick::Step(_)) = split::at_edge(context, &best.inputs, best.waste_bytes) {
        return split;
    }

    let inputs = with_tiny_neighbours(context, &best.inputs);
    let mut pick =
        context.offer(StepKind::Slice, &inputs, context.lsm.file_bytes(context.target()));
    if let Pick::Step(step) = &mut pick {
        step.swept = Some(Lane { from: lane.from.clone(), to: best.edge.clone() });
    }
    pick
}

impl SliceCandidate<'_> {
    /// Bytes wasted for each byte done.
    fn cost(&self, context: &PickContext) -> f64 {
        let file_bytes = context.lsm.file_bytes(context.target());
        let over_aim = self.inputs.bytes().saturating_sub(context.limits.step_bytes);
        // A step's fixed cost favours the larger of two clean cuts.
        let fixed = file_bytes / 4 + 1;
        let done = self.inputs.bytes().saturating_sub(self.waste_bytes).max(1);
        (self.waste_bytes + over_aim / 2 + fixed) as f64 / done as f64
    }
}

/// Takes along a tiny bottom file on either side, so that the run leaves none side by side.
fn with_tiny_neighbours<'a>(
    context: &PickContext<'a>,
    inputs: &CompactionInputs<'a>,
) -> CompactionInputs<'a> {
    let target = context.target();
    let left_over = |index: &usize| {
        context.lsm.level(target).get(*index).is_some_and(|file| context.lsm.is_tiny(file))
            && !context.needs_compaction(target, *index)
    };
    let mut runs = inputs.runs().to_vec();
    let Range { start, end } = runs[target];
    runs[target] =
        start.checked_sub(1).filter(left_over).unwrap_or(start)..end + usize::from(left_over(&end));
    CompactionInputs::of(context.lsm, runs)
        .filter(|wider| context.is_free(wider) && context.fits_disk(wider))
        .unwrap_or_else(|| inputs.clone())
}

/// Ever larger slices from a lane's cursor. Each holds all due files that start before its edge.
struct SliceCandidates<'v, 'a> {
    context: &'v PickContext<'a>,
    lane: &'a Lane,
    /// For each level, the lane's files from the next due one on.
    ahead: Vec<Range<usize>>,
    taken: Vec<Range<usize>>,
    ended: bool,
}

impl<'v, 'a> SliceCandidates<'v, 'a> {
    fn new(context: &'v PickContext<'a>, lane: &'a Lane) -> Self {
        let taken = vec![0..0; context.target() + 1];
        let mut this = Self { context, lane, ahead: taken.clone(), taken, ended: false };
        for level in 1..=context.target() {
            this.ahead[level] = context.lsm.overlapping(level, &lane.from, &lane.to);
            this.skip_to_due(level);
        }
        this
    }

    fn skip_to_due(&mut self, level: usize) {
        let run = &mut self.ahead[level];
        run.start = run
            .clone()
            .find(|index| self.context.needs_compaction(level, *index))
            .unwrap_or(run.end);
    }

    /// The first key and the level of the next due file.
    fn peek(&self) -> Option<(&'a Key, usize)> {
        let levels = self.ahead.iter().enumerate().filter(|(_, run)| !run.is_empty());
        levels
            .map(|(level, run)| (&self.context.lsm.level(level)[run.start].range.first, level))
            .min()
            .filter(|(first, _)| **first < self.lane.to)
    }

    fn take_next(&mut self, level: usize) {
        let index = self.ahead[level].start;
        let taken = &mut self.taken[level];
        *taken = if Range::is_empty(taken) { index } else { taken.start }..index + 1;
        self.ahead[level].start += 1;
        self.skip_to_due(level);
    }

    /// Where an upper file begins inside a slice's keys, the next slice writes again all that lies
    /// under that file. It also writes the rest of the output file in which the upper one begins.
    fn waste_bytes(&self, inputs: &CompactionInputs) -> u64 {
        let context = self.context;
        let target = self.context.target();
        let first_left_out = |level: usize| {
            let from = self.ahead[level].start.max(inputs.runs()[level].end);
            let index = (from..self.ahead[level].end)
                .find(|index| context.needs_compaction(level, *index))?;
            Some(&context.lsm.level(level)[index].range.first)
        };
        let half_a_file = context.lsm.file_bytes(target) / 2;
        match (1..target).filter_map(first_left_out).min() {
            Some(key) if key <= inputs.last => inputs.bytes_from(key) + half_a_file,
            _ => 0,
        }
    }

    /// Whether going on to `edge` would take in a good bottom file for no reason.
    fn has_gap_before(&self, inputs: &CompactionInputs, edge: &Key) -> bool {
        let target = self.context.target();
        let beyond = &self.context.lsm.level(target)[inputs.runs()[target].end..];
        beyond
            .iter()
            .take_while(|file| file.range.last < *edge)
            .any(|file| !self.context.lsm.is_tiny(file))
    }
}

impl<'a> Iterator for SliceCandidates<'_, 'a> {
    type Item = SliceCandidate<'a>;

    fn next(&mut self) -> Option<SliceCandidate<'a>> {
        let (start, _) = self.peek().filter(|_| !self.ended)?;
        let start = start.max(&self.lane.from);
        while let Some((_, level)) = self.peek().filter(|(first, _)| *first <= start) {
            self.take_next(level);
        }
        let inputs = CompactionInputs::of(self.context.lsm, self.taken.clone())?;
        let edge = self.peek().map_or(&self.lane.to, |(first, _)| first);
        self.ended = self.has_gap_before(&inputs, edge);
        let waste_bytes = self.waste_bytes(&inputs);
        Some(SliceCandidate { inputs, edge, waste_bytes })
    }
}
