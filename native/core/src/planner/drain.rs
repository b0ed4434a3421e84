//! Empties L0 of the files that were there at the start, oldest first.

use super::{Plan, StepKind, View, split};
use crate::lsm::Closure;

/// `None` when it is the sweep's turn: L0 is drained, or the base level must be emptied first.
pub(super) fn plan(view: &View) -> Option<Plan> {
    let (lsm, target, base) = (view.lsm, view.target(), view.lsm.base_level());
    let old = view.old_l0_files();
    let oldest = |count: usize, output_level| {
        let files = lsm.level(0).len();
        Closure::of_run(lsm, 0, files - count..files, output_level)
    };
    let largest = |output_level, step_bytes| {
        (1..=old)
            .filter_map(|count| oldest(count, output_level))
            .take_while(|closure| view.fits(closure, step_bytes))
            .last()
    };
    let smallest = oldest(old.min(1), base)?;

    // Going straight to the target saves a rewrite, unless the same files lie under every step.
    let direct = largest(target, view.bounds.step_bytes).filter(|closure| {
        closure.runs()[0].len() == old || closure.bytes_in_level(0) >= closure.bytes() / 2
    });
    if let Some(closure) = direct {
        return Some(view.offer(StepKind::Drain, &closure, lsm.file_bytes(target)));
    }

    let mut under = smallest.runs()[base].clone();
    let swept = |index: usize| lsm.level(base)[index].span.first < view.sweep.end;
    let sweep_makes_room = base < target
        && under.any(|index| view.is_due(base, index) && swept(index))
        && view.claimed.is_empty();
    if sweep_makes_room && !view.fits_disk(&smallest) {
        return None;
    }
    // Each step rewrites the base level, so it brings at least as much from L0 if it can.
    let step_bytes = view.bounds.step_bytes.max(smallest.bytes_in_level(base).saturating_mul(2));
    let closure = largest(base, step_bytes).unwrap_or(smallest);
    let is_last = closure.runs()[0].len() == old;
    let file_bytes =
        if is_last { split::narrow_file_bytes(view, &closure) } else { lsm.file_bytes(base) };
    Some(view.offer(StepKind::Drain, &closure, file_bytes))
}
