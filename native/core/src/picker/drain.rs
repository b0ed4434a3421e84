//! Empties L0 of the files that were there at the start, oldest first.

use super::context::PickContext;
use super::{Pick, StepKind, split};
use crate::lsm::CompactionInputs;

/// Of a step through all levels, over the smallest that L0 allows. A stop waits for the step.
const MAX_GROWTH: u64 = 4;

/// `None` when it is the sweep's turn: L0 is drained, or the base level must be emptied first.
pub(super) fn pick(context: &PickContext) -> Option<Pick> {
    let lsm = context.lsm;
    let target = context.target();
    let base = context.lsm.base_level();
    let old = context.old_l0_files();
    let oldest = |count: usize, output_level| {
        let files = lsm.level(0).len();
        CompactionInputs::of_run(lsm, 0, files - count..files, output_level)
    };
    let largest = |output_level, step_bytes| {
        (1..=old)
            .filter_map(|count| oldest(count, output_level))
            .take_while(|inputs| context.fits(inputs, step_bytes))
            .last()
    };
    let smallest = oldest(old.min(1), base)?;

    // Going straight to the target saves a rewrite, unless the same files lie under every step.
    let direct = largest(target, context.limits.step_bytes).filter(|inputs| {
        inputs.runs()[0].len() == old || inputs.bytes_in_level(0) >= inputs.bytes() / 2
    });
    // A step that must be long anyway goes through all levels, and writes each byte once.
    let is_long = smallest.bytes() > context.limits.step_bytes && !context.limits.has_rate;
    let through_all = oldest(old, target).filter(|inputs| {
        is_long && context.fits(inputs, smallest.bytes().saturating_mul(MAX_GROWTH))
    });
    if let Some(inputs) = through_all.or(direct) {
        return Some(context.offer(StepKind::Drain, &inputs, lsm.file_bytes(target)));
    }

    let mut under = smallest.runs()[base].clone();
    let swept = |index: usize| lsm.level(base)[index].range.first < context.sweep.end;
    let sweep_makes_room = base < target
        && under.any(|index| context.needs_compaction(base, index) && swept(index))
        && context.claimed.is_empty();
    if sweep_makes_room && !context.fits_disk(&smallest) {
        return None;
    }
    // Each step rewrites the base level, so it brings at least as much from L0 if it can.
    let step_bytes = context.limits.step_bytes.max(smallest.bytes_in_level(base).saturating_mul(2));
    let inputs = largest(base, step_bytes).unwrap_or(smallest);
    let is_last = inputs.runs()[0].len() == old;
    let file_bytes =
        if is_last { split::narrow_file_bytes(context, &inputs) } else { lsm.file_bytes(base) };
    Some(context.offer(StepKind::Drain, &inputs, file_bytes))
}
