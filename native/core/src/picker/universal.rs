//! The steps that universal compaction leaves no way to bound. A sorted run in L0 is one file of
//! any size, and RocksDB can only take a file whole.

use super::context::PickContext;
use super::{Pick, StepKind};
use crate::Mode;
use crate::lsm::CompactionInputs;

/// With `num_levels=1` there is nowhere to move data to, so one step merges all the old files.
pub(super) fn merge_l0(context: &PickContext) -> Pick {
    match old_l0(context) {
        Some(inputs) => context.offer(StepKind::Rewrite, &inputs, context.lsm.file_bytes(0)),
        None if context.claimed.is_empty() => Pick::Done,
        None => Pick::Busy,
    }
}

/// The extra disk that the largest of these steps takes, whatever comes before it.
pub(super) fn unbounded_disk_bytes(context: &PickContext) -> u64 {
    let lsm = context.lsm;
    if !lsm.settings().is_universal {
        return 0;
    }
    if context.target() == 0 && context.sweep.mode != Mode::Migrate {
        return old_l0(context).map_or(0, |inputs| inputs.disk_bytes());
    }
    let output_level = if context.sweep.mode == Mode::Migrate { 0 } else { lsm.base_level() };
    let due = (0..lsm.level(0).len()).filter(|index| context.needs_compaction(0, *index));
    let alone =
        due.filter_map(|index| CompactionInputs::of_l0_file_alone(lsm, index, output_level));
    alone.map(|inputs| inputs.disk_bytes()).max().unwrap_or(0)
}

fn old_l0<'a>(context: &PickContext<'a>) -> Option<CompactionInputs<'a>> {
    let files = context.lsm.level(0).len();
    CompactionInputs::of_run(context.lsm, 0, files - context.old_l0_files()..files, 0)
}
