//! The steps that universal compaction leaves no way to bound. A sorted run in L0 is one file of
//! any size, and RocksDB can only take a file whole.

use super::{Plan, StepKind, View};
use crate::Mode;
use crate::lsm::Closure;

/// With `num_levels=1` there is nowhere to move data to, so one step merges all the old files.
pub(super) fn merge_l0(view: &View) -> Plan {
    match old_l0(view) {
        Some(closure) => view.offer(StepKind::Rewrite, &closure, view.lsm.file_bytes(0)),
        None if view.claimed.is_empty() => Plan::Done,
        None => Plan::Busy,
    }
}

/// The extra disk that the largest of these steps takes, whatever comes before it.
pub(super) fn unbounded_disk_bytes(view: &View) -> u64 {
    let lsm = view.lsm;
    if !lsm.settings().is_universal {
        return 0;
    }
    if view.target() == 0 && view.sweep.mode != Mode::Migrate {
        return old_l0(view).map_or(0, |closure| closure.disk_bytes());
    }
    let output_level = if view.sweep.mode == Mode::Migrate { 0 } else { lsm.base_level() };
    let due = (0..lsm.level(0).len()).filter(|index| view.is_due(0, *index));
    let alone = due.filter_map(|index| Closure::of_l0_file_alone(lsm, index, output_level));
    alone.map(|closure| closure.disk_bytes()).max().unwrap_or(0)
}

fn old_l0<'a>(view: &View<'a>) -> Option<Closure<'a>> {
    let files = view.lsm.level(0).len();
    Closure::of_run(view.lsm, 0, files - view.old_l0_files()..files, 0)
}
