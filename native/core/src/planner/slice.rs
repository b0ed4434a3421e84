//! Takes the next key range of a lane through all levels at once, and chooses where it ends.

use std::ops::Range;

use itertools::Itertools;

use super::seam::Seam;
use super::sweep::Lane;
use super::{Bounds, Plan, StepKind, View, split};
use crate::lsm::{Closure, Key};

/// One way to end the slice.
struct Candidate<'a> {
    closure: Closure<'a>,
    /// Where the lane goes on.
    edge: &'a Key,
    /// `None` for a clean cut.
    seam: Option<Seam>,
    waste_bytes: u64,
}

pub(super) fn plan<'a>(view: &View<'a>, lane: &'a Lane) -> Plan {
    let mut candidates = Candidates::new(view, lane).peekable();
    let Some(smallest) = candidates.next() else { return Plan::Done };
    if view.is_claimed(&smallest.closure) {
        return Plan::Busy;
    }
    // A little over the aim can be cheaper than a split or a bad edge.
    let step_bytes = view.bounds.step_bytes;
    let limit = step_bytes.saturating_add(step_bytes / 8);
    if !view.fits(&smallest.closure, limit)
        && let Some(split) = split::widest(view, &smallest.closure, 0)
    {
        return split;
    }

    let mut choices = vec![smallest];
    choices.extend(candidates.peeking_take_while(|Candidate { closure, .. }| {
        closure.bytes() <= limit && closure.file_count() <= Bounds::MAX_FILES
    }));
    // A file too wide for any slice is split before it cuts this one short.
    let too_wide = candidates.peek().and_then(|next| split::widest(view, &next.closure, limit));
    if let Some(split @ Plan::Step(_)) = too_wide {
        return split;
    }
    let usable =
        choices.partition_point(|c| view.is_free(&c.closure) && view.fits_disk(&c.closure));
    choices.truncate(usable.max(1));
    let by_cost = |a: &&Candidate, b: &&Candidate| a.cost(view).total_cmp(&b.cost(view));
    let Some(best) = choices.iter().rev().min_by(by_cost) else { return Plan::Done };
    if let Some(split @ Plan::Step(_)) = split::at_edge(view, &best.closure, best.waste_bytes) {
        return split;
    }

    let closure = with_tiny_neighbours(view, &best.closure);
    let mut plan = view.offer(StepKind::Slice, &closure, view.lsm.file_bytes(view.target()));
    if let Plan::Step(step) = &mut plan {
        step.swept = Some(Lane { from: lane.from.clone(), to: best.edge.clone() });
        if let Some(seam) = best.seam
            && let Some(file_bytes) = seam.file_bytes(view, &closure, step.settled_bytes)
            && let file_bytes = closure.limit_file_bytes(file_bytes)
            && let disk_bytes = closure.disk_bytes_in_files_of(file_bytes)
            && disk_bytes <= view.bounds.disk_bytes
        {
            (step.file_bytes, step.disk_bytes) = (file_bytes, step.disk_bytes.max(disk_bytes));
        }
    }
    plan
}

impl Candidate<'_> {
    /// Bytes wasted for each byte done.
    fn cost(&self, view: &View) -> f64 {
        let file_bytes = view.lsm.file_bytes(view.target());
        let over_aim = self.closure.bytes().saturating_sub(view.bounds.step_bytes);
        // A step's fixed cost favours the larger of two clean cuts.
        let fixed = file_bytes / 4 + 1;
        let done = self.closure.bytes().saturating_sub(self.waste_bytes).max(1);
        (self.waste_bytes + over_aim / 2 + fixed) as f64 / done as f64
    }
}

/// Takes along a tiny bottom file on either side, so that the run leaves none side by side.
fn with_tiny_neighbours<'a>(view: &View<'a>, closure: &Closure<'a>) -> Closure<'a> {
    let target = view.target();
    let left_over = |index: &usize| {
        view.lsm.level(target).get(*index).is_some_and(|file| view.lsm.is_tiny(file))
            && !view.is_due(target, *index)
    };
    let mut runs = closure.runs().to_vec();
    let Range { start, end } = runs[target];
    runs[target] =
        start.checked_sub(1).filter(left_over).unwrap_or(start)..end + usize::from(left_over(&end));
    Closure::of(view.lsm, runs)
        .filter(|wider| view.is_free(wider) && view.fits_disk(wider))
        .unwrap_or_else(|| closure.clone())
}

/// Ever larger slices from a lane's cursor. Each holds all due files that start before its edge.
struct Candidates<'v, 'a> {
    view: &'v View<'a>,
    lane: &'a Lane,
    /// For each level, the lane's files from the next due one on.
    ahead: Vec<Range<usize>>,
    taken: Vec<Range<usize>>,
    ended: bool,
}

impl<'v, 'a> Candidates<'v, 'a> {
    fn new(view: &'v View<'a>, lane: &'a Lane) -> Self {
        let taken = vec![0..0; view.target() + 1];
        let mut this = Self { view, lane, ahead: taken.clone(), taken, ended: false };
        for level in 1..=view.target() {
            this.ahead[level] = view.lsm.overlapping(level, &lane.from, &lane.to);
            this.skip_to_due(level);
        }
        this
    }

    fn skip_to_due(&mut self, level: usize) {
        let run = &mut self.ahead[level];
        run.start = run.clone().find(|index| self.view.is_due(level, *index)).unwrap_or(run.end);
    }

    /// The first key and the level of the next due file.
    fn peek(&self) -> Option<(&'a Key, usize)> {
        let levels = self.ahead.iter().enumerate().filter(|(_, run)| !run.is_empty());
        levels
            .map(|(level, run)| (&self.view.lsm.level(level)[run.start].span.first, level))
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

    fn seam(&self, closure: &Closure) -> Option<Seam> {
        let (view, target) = (self.view, self.view.target());
        let first_left_out = |level: usize| {
            let from = self.ahead[level].start.max(closure.runs()[level].end);
            let index = (from..self.ahead[level].end).find(|index| view.is_due(level, *index))?;
            Some(&view.lsm.level(level)[index].span.first)
        };
        let key =
            (1..target).filter_map(first_left_out).min().filter(|key| *key <= closure.last)?;
        Some(Seam::new(view, self.lane, closure.bytes_from(key)))
    }

    /// Whether going on to `edge` would take in a good bottom file for no reason.
    fn has_gap_before(&self, closure: &Closure, edge: &Key) -> bool {
        let target = self.view.target();
        let beyond = &self.view.lsm.level(target)[closure.runs()[target].end..];
        beyond
            .iter()
            .take_while(|file| file.span.last < *edge)
            .any(|file| !self.view.lsm.is_tiny(file))
    }
}

impl<'a> Iterator for Candidates<'_, 'a> {
    type Item = Candidate<'a>;

    fn next(&mut self) -> Option<Candidate<'a>> {
        let (start, _) = self.peek().filter(|_| !self.ended)?;
        let start = start.max(&self.lane.from);
        while let Some((_, level)) = self.peek().filter(|(first, _)| *first <= start) {
            self.take_next(level);
        }
        let closure = Closure::of(self.view.lsm, self.taken.clone())?;
        let edge = self.peek().map_or(&self.lane.to, |(first, _)| first);
        self.ended = self.has_gap_before(&closure, edge);
        let seam = self.seam(&closure);
        let waste_bytes = seam.map_or(0, |seam| seam.waste_bytes(self.view, &closure));
        Some(Candidate { closure, edge, seam, waste_bytes })
    }
}
