//! Rewrites each stale file once, in its own level.

use super::{Plan, StepKind, View};
use crate::lsm::Closure;
use crate::{Error, ErrorCode, Result};

pub(super) fn plan(view: &View) -> Result<Plan> {
    check_outputs(view)?;
    let lsm = view.lsm;
    let mut plan = if view.claimed.is_empty() { Plan::Done } else { Plan::Busy };
    for level in 0..=lsm.deepest_level() {
        let files = lsm.level(level).len();
        for start in (0..files).filter(|index| view.is_due(level, *index)) {
            // Output into L0 is never cut, so its files go one by one.
            let limit = if level == 0 { start + 1 } else { files };
            let mut runs = (start..limit)
                .take_while(|index| view.is_due(level, *index))
                .filter_map(|last| Closure::of_run(lsm, level, start..last + 1, level));
            let Some(smallest) = runs.next().filter(|closure| view.is_free(closure)) else {
                plan = Plan::Busy;
                continue;
            };
            let larger =
                runs.take_while(|c| view.fits(c, view.bounds.step_bytes) && view.is_free(c));
            let closure = larger.last().unwrap_or(smallest);
            return Ok(view.offer(StepKind::Rewrite, &closure, lsm.file_bytes(level)));
        }
    }
    Ok(plan)
}

fn check_outputs(view: &View) -> Result<()> {
    let ours = |number| view.history.finished.contains(number);
    match view.lsm.files().find(|file| ours(&file.number) && view.lsm.is_wrongly_written(file)) {
        None => Ok(()),
        Some(file) => Err(Error::new(
            ErrorCode::StillStale,
            format!(
                "File {} in L{} was just rewritten, yet it has {} where the OPTIONS file asks for \
                 {}. If the options changed during the run, run MIGRATE again.",
                file.number,
                file.level,
                file.contents.layout,
                view.lsm.layout_for(file.level)
            ),
        )),
    }
}
