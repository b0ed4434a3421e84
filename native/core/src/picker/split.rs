//! Narrows upper files, so that a slice drags in only what lies right under it.

use super::context::PickContext;
use super::{Pick, StepKind};
use crate::lsm::{CompactionInputs, Key};

/// Enough rounds to get from a full file to single keys. More mean that RocksDB undoes them.
const SPLIT_ROUNDS: u32 = 5;
const MAX_SPLITS: u32 = 16;
/// Every output file costs a sync.
const MIN_PIECES: u64 = 12;
const MAX_PIECES: u64 = 128;
const MAX_SINGLE_KEY_PIECES: u64 = 4096;
/// The small files of a cut between two keys take about as long to write as this many bytes.
const CLEAN_CUT_COST_BYTES: u64 = 4 << 20;

/// Splits the upper file of `slice` that has the most under it, if that is at least `min_bytes`.
/// `None` if no split would help.
pub(super) fn widest(
    context: &PickContext,
    slice: &CompactionInputs,
    min_bytes: u64,
) -> Option<Pick> {
    // A file across the border of two files below is worth cutting only when nothing else fits.
    let min_files_under = if context.fits_disk(slice) { 3 } else { 2 };
    let (level, index) = widest_file(context, slice, min_files_under)?;
    let range = &context.lsm.level(level)[index].range;
    (bytes_under(context, level, &range.first, &range.last) >= min_bytes)
        .then(|| split(context, level, index))?
}

/// Works towards a clean cut after `slice`, by splitting an upper file that reaches across its end,
/// if all such splits together cost less than the `waste_bytes` of an unclean cut.
pub(super) fn at_edge(
    context: &PickContext,
    slice: &CompactionInputs,
    waste_bytes: u64,
) -> Option<Pick> {
    let across = |level: usize| {
        let index = context.lsm.overlapping(level, slice.last, slice.last).last()?;
        let reaches_over = context.lsm.level(level)[index].range.last > *slice.last;
        (reaches_over && context.needs_compaction(level, index)).then_some((level, index))
    };
    let files: Vec<_> = (1..context.target()).filter_map(across).collect();
    let cost = |(level, index): &(usize, usize)| {
        let possible =
            can_split(context, *level, *index, 1) && splits_in(context, *level) < SPLIT_ROUNDS;
        possible.then(|| context.lsm.level(*level)[*index].bytes + CLEAN_CUT_COST_BYTES)
    };
    if files.iter().map(cost).sum::<Option<u64>>()? >= waste_bytes {
        return None;
    }
    // The deepest goes first: the files above it must end before its next piece begins.
    files.last().and_then(|(level, index)| split(context, *level, *index))
}

fn widest_file(
    context: &PickContext,
    slice: &CompactionInputs,
    min_files_under: usize,
) -> Option<(usize, usize)> {
    let uppers = slice.runs()[..context.target()].iter().enumerate();
    uppers
        .flat_map(|(level, run)| run.clone().map(move |index| (level, index)))
        .filter(|(level, index)| can_split(context, *level, *index, min_files_under))
        .max_by_key(|(level, index)| {
            let range = &context.lsm.level(*level)[*index].range;
            bytes_under(context, *level, &range.first, &range.last)
        })
}

/// The output file size that leaves a slice a good choice of edges among the files written.
pub(super) fn narrow_file_bytes(context: &PickContext, inputs: &CompactionInputs) -> u64 {
    let usual = context.lsm.file_bytes(inputs.output_level());
    match pieces(context, inputs) {
        0 | 1 => usual,
        pieces => (inputs.bytes() / pieces).clamp(1, usual),
    }
}

fn pieces(context: &PickContext, inputs: &CompactionInputs) -> u64 {
    let under = bytes_under(context, inputs.output_level(), inputs.first, inputs.last);
    let under_a_piece =
        (context.limits.step_bytes / 16).max(context.lsm.file_bytes(context.target()) / 2);
    (under / under_a_piece.max(1)).min(MAX_PIECES)
}

fn split(context: &PickContext, level: usize, index: usize) -> Option<Pick> {
    let one_file =
        |output_level| CompactionInputs::of_run(context.lsm, level, index..index + 1, output_level);
    if splits_in(context, level) >= SPLIT_ROUNDS {
        let push = one_file(level + 1)?;
        if context.fits_disk(&push) {
            return Some(context.offer(StepKind::Push, &push, narrow_file_bytes(context, &push)));
        }
    }
    let inputs = one_file(level)?;
    let properties = &context.lsm.level(level)[index].properties;
    // A size limit is noticed only after a block and the key that follows it.
    let file_bytes = if properties.data_blocks <= 2 && properties.entries <= MAX_SINGLE_KEY_PIECES {
        0
    } else {
        (properties.data_bytes / pieces(context, &inputs).max(MIN_PIECES)).max(1)
    };
    Some(context.offer(StepKind::Split, &inputs, file_bytes))
}

fn can_split(context: &PickContext, level: usize, index: usize, min_files_under: usize) -> bool {
    let file = &context.lsm.level(level)[index];
    let files_under = |l| context.lsm.overlapping(l, &file.range.first, &file.range.last).len();
    file.range.first != file.range.last
        && !context.history.indivisible.contains(&file.number)
        && splits_in(context, level) < MAX_SPLITS
        && (level + 1..=context.target()).any(|l| files_under(l) >= min_files_under)
}

fn bytes_under(context: &PickContext, level: usize, first: &Key, last: &Key) -> u64 {
    let in_level =
        |level| context.lsm.bytes_of(level, &context.lsm.overlapping(level, first, last));
    (level + 1..=context.target()).map(in_level).sum()
}

fn splits_in(context: &PickContext, level: usize) -> u32 {
    context.history.splits.get(&level).copied().unwrap_or(0)
}
