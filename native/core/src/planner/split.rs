//! Narrows upper files, so that a slice drags in only what lies right under it.

use super::{Plan, StepKind, View};
use crate::lsm::{Closure, Key};

/// Enough rounds to get from a full file to single keys. More mean that RocksDB undoes them.
const SPLIT_ROUNDS: u32 = 5;
const MAX_SPLITS: u32 = 16;
/// Every output file costs a sync.
const MIN_PIECES: u64 = 12;
const MAX_PIECES: u64 = 128;
const MAX_SINGLE_KEY_PIECES: u64 = 4096;
/// The small files of a cut between two keys take about as long to write as this many bytes.
pub(super) const CLEAN_CUT_COST_BYTES: u64 = 4 << 20;

/// Splits the upper file of `slice` that has the most under it, if that is at least `min_bytes`.
/// `None` if no split would help.
pub(super) fn widest(view: &View, slice: &Closure, min_bytes: u64) -> Option<Plan> {
    // A file across the border of two files below is worth cutting only when nothing else fits.
    let min_files_under = if view.fits_disk(slice) { 3 } else { 2 };
    let (level, index) = widest_file(view, slice, min_files_under)?;
    let span = &view.lsm.level(level)[index].span;
    (bytes_under(view, level, &span.first, &span.last) >= min_bytes)
        .then(|| split(view, level, index))?
}

/// Works towards a clean cut after `slice`, by splitting an upper file that reaches across its end,
/// if all such splits together cost less than the `waste_bytes` of an unclean cut.
pub(super) fn at_edge(view: &View, slice: &Closure, waste_bytes: u64) -> Option<Plan> {
    let across = |level: usize| {
        let index = view.lsm.overlapping(level, slice.last, slice.last).last()?;
        let reaches_over = view.lsm.level(level)[index].span.last > *slice.last;
        (reaches_over && view.is_due(level, index)).then_some((level, index))
    };
    let files: Vec<_> = (1..view.target()).filter_map(across).collect();
    let cost = |(level, index): &(usize, usize)| {
        let possible = can_split(view, *level, *index, 1) && splits_in(view, *level) < SPLIT_ROUNDS;
        possible.then(|| view.lsm.level(*level)[*index].bytes + CLEAN_CUT_COST_BYTES)
    };
    if files.iter().map(cost).sum::<Option<u64>>()? >= waste_bytes {
        return None;
    }
    // The deepest goes first: the files above it must end before its next piece begins.
    files.last().and_then(|(level, index)| split(view, *level, *index))
}

fn widest_file(view: &View, slice: &Closure, min_files_under: usize) -> Option<(usize, usize)> {
    let uppers = slice.runs()[..view.target()].iter().enumerate();
    uppers
        .flat_map(|(level, run)| run.clone().map(move |index| (level, index)))
        .filter(|(level, index)| can_split(view, *level, *index, min_files_under))
        .max_by_key(|(level, index)| {
            let span = &view.lsm.level(*level)[*index].span;
            bytes_under(view, *level, &span.first, &span.last)
        })
}

/// The output file size that leaves a slice a good choice of edges among the files written.
pub(super) fn narrow_file_bytes(view: &View, closure: &Closure) -> u64 {
    let usual = view.lsm.file_bytes(closure.output_level());
    match pieces(view, closure) {
        0 | 1 => usual,
        pieces => (closure.bytes() / pieces).clamp(1, usual),
    }
}

fn pieces(view: &View, closure: &Closure) -> u64 {
    let under = bytes_under(view, closure.output_level(), closure.first, closure.last);
    let under_a_piece = (view.bounds.step_bytes / 16).max(view.lsm.file_bytes(view.target()) / 2);
    (under / under_a_piece.max(1)).min(MAX_PIECES)
}

fn split(view: &View, level: usize, index: usize) -> Option<Plan> {
    let one_file = |output_level| Closure::of_run(view.lsm, level, index..index + 1, output_level);
    if splits_in(view, level) >= SPLIT_ROUNDS {
        let push = one_file(level + 1)?;
        if view.fits_disk(&push) {
            return Some(view.offer(StepKind::Push, &push, narrow_file_bytes(view, &push)));
        }
    }
    let closure = one_file(level)?;
    let contents = &view.lsm.level(level)[index].contents;
    // A size limit is noticed only after a block and the key that follows it.
    let file_bytes = if contents.data_blocks <= 2 && contents.entries <= MAX_SINGLE_KEY_PIECES {
        0
    } else {
        (contents.data_bytes / pieces(view, &closure).max(MIN_PIECES)).max(1)
    };
    Some(view.offer(StepKind::Split, &closure, file_bytes))
}

fn can_split(view: &View, level: usize, index: usize, min_files_under: usize) -> bool {
    let file = &view.lsm.level(level)[index];
    let files_under = |l| view.lsm.overlapping(l, &file.span.first, &file.span.last).len();
    file.span.first != file.span.last
        && !view.history.indivisible.contains(&file.number)
        && splits_in(view, level) < MAX_SPLITS
        && (level + 1..=view.target()).any(|l| files_under(l) >= min_files_under)
}

fn bytes_under(view: &View, level: usize, first: &Key, last: &Key) -> u64 {
    let in_level = |level| view.lsm.bytes_of(level, &view.lsm.overlapping(level, first, last));
    (level + 1..=view.target()).map(in_level).sum()
}

fn splits_in(view: &View, level: usize) -> u32 {
    view.history.splits.get(&level).copied().unwrap_or(0)
}
