//! Narrows upper files, so that a slice drags in only what lies right under it.

use super::{Plan, StepKind, View};
use crate::lsm::Closure;

/// Enough rounds to get from a full file to single keys. More mean that RocksDB undoes them.
const SPLITS_BEFORE_PUSH: u32 = 5;
const MAX_SPLITS: u32 = 16;
/// Every output file costs a sync.
const MAX_PIECES: u64 = 128;
const MAX_SINGLE_KEY_PIECES: u64 = 4096;

/// Splits the upper file of `slice` that has the most under it. `None` if no split would help.
pub(super) fn widest(view: &View, slice: &Closure) -> Option<Plan> {
    // A file across the border of two files below is worth cutting only when nothing else fits.
    let min_files_under = if view.fits_disk(slice) { 3 } else { 2 };
    let uppers = slice.runs()[..view.target()].iter().enumerate();
    let (level, index, _) = uppers
        .flat_map(|(level, run)| run.clone().map(move |index| (level, index)))
        .filter(|(level, index)| can_split(view, *level, *index, min_files_under))
        .map(|(level, index)| (level, index, bytes_right_under(view, level, index)))
        .max_by_key(|(.., bytes)| *bytes)?;
    split(view, level, index)
}

/// Splits the file that forces the right edge of `slice`, if that costs less than `saving`.
pub(super) fn at_edge(view: &View, slice: &Closure, saving: u64) -> Option<Plan> {
    let level = slice.runs().iter().position(|run| !run.is_empty())?;
    let index = slice.runs()[level].end - 1;
    let cheap = view.lsm.level(level)[index].bytes < saving;
    (cheap && splits_in(view, level) == 0 && can_split(view, level, index, 3))
        .then(|| split(view, level, index))?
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
    let under: u64 = (closure.output_level() + 1..=view.target())
        .map(|l| view.lsm.bytes_of(l, &view.lsm.overlapping(l, closure.first, closure.last)))
        .sum();
    let under_a_piece = (view.bounds.step_bytes / 16).max(view.lsm.file_bytes(view.target()) / 2);
    (under / under_a_piece.max(1)).min(MAX_PIECES)
}

fn split(view: &View, level: usize, index: usize) -> Option<Plan> {
    let one_file = |output_level| Closure::of_run(view.lsm, level, index..index + 1, output_level);
    if splits_in(view, level) >= SPLITS_BEFORE_PUSH {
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
        (contents.data_bytes / pieces(view, &closure).max(3)).max(1)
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

fn bytes_right_under(view: &View, level: usize, index: usize) -> u64 {
    let span = &view.lsm.level(level)[index].span;
    (level + 1..=view.target())
        .map(|l| view.lsm.bytes_of(l, &view.lsm.overlapping(l, &span.first, &span.last)))
        .sum()
}

fn splits_in(view: &View, level: usize) -> u32 {
    view.history.splits.get(&level).copied().unwrap_or(0)
}
