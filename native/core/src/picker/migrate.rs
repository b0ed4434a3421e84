//! Rewrites each stale file once, in its own level.

use super::context::PickContext;
use super::{Pick, StepKind};
use crate::lsm::CompactionInputs;
use crate::{Error, ErrorCode, Result};

pub(super) fn pick(context: &PickContext) -> Result<Pick> {
    check_outputs(context)?;
    let lsm = context.lsm;
    let mut pick = if context.claimed.is_empty() { Pick::Done } else { Pick::Busy };
    for level in 0..=lsm.deepest_level() {
        let files = lsm.level(level).len();
        for start in (0..files).filter(|index| context.needs_compaction(level, *index)) {
            // Output into L0 is never cut, so its files go one by one.
            let limit = if level == 0 { start + 1 } else { files };
            let mut runs = (start..limit)
                .take_while(|index| context.needs_compaction(level, *index))
                .filter_map(|last| CompactionInputs::of_run(lsm, level, start..last + 1, level));
            let Some(smallest) = runs.next().filter(|inputs| context.is_free(inputs)) else {
                pick = Pick::Busy;
                continue;
            };
            let larger = runs
                .take_while(|c| context.fits(c, context.limits.step_bytes) && context.is_free(c));
            let inputs = larger.last().unwrap_or(smallest);
            return Ok(context.offer(StepKind::Rewrite, &inputs, lsm.file_bytes(level)));
        }
    }
    Ok(pick)
}

fn check_outputs(context: &PickContext) -> Result<()> {
    let ours = |number| context.history.finished.contains(number);
    match context
        .lsm
        .files()
        .find(|file| ours(&file.number) && context.lsm.is_wrongly_written(file))
    {
        None => Ok(()),
        Some(file) => Err(Error::new(
            ErrorCode::StillStale,
            format!(
                "File {} in L{} was just rewritten, yet it has {} where the OPTIONS file asks for \
                 {}. If the options changed during the run, run MIGRATE again.",
                file.number,
                file.level,
                file.properties.layout,
                context.lsm.layout_for(file.level)
            ),
        )),
    }
}
