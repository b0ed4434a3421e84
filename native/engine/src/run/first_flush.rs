//! The flush with which OPTIMIZE and RECLAIM begin.

use std::time::{Duration, Instant};

use dredge_core::Result;
use dredge_core::lsm::LsmSettings;
use dredge_core::picker::{RunPhase, Wait, WaitKind};

use super::RunContext;
use super::gate::StepGate;
use super::stats::RunStats;
use crate::flush::flush_bytes;
use crate::{Flush, wait_before_flush};

/// A queued flush needs a moment to start. After this long, something holds it back.
const START_TIME: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_millis(2);
/// RocksDB's words for a flush that it turned down, unharmed.
const WRITES_STOPPED: &str = "Writes have been stopped";

/// A flush adds a file to L0 and cannot be stopped, so it waits as a step does.
pub(super) fn flush(
    context: &RunContext,
    settings: &LsmSettings,
    gate: &mut StepGate,
    stats: &mut RunStats,
) -> Result<()> {
    while !context.control.is_stopped() {
        let bytes = flush_bytes(context.family)?;
        let wait = (gate.writers(settings)?)
            .or(gate.host(bytes)?)
            .or(wait_before_flush(context.family, context.limits)?)
            .or(Queue::of(context)?.is_stalled.then(stalled));
        let wait = match wait {
            Some(wait) => wait,
            None => {
                stats.enter(RunPhase::Inspecting, None);
                gate.occupy(0, bytes);
                let flushed = match settings.has_atomic_flush {
                    true => context.compactor.flush(Flush::AllFamilies),
                    false => start_and_watch(context, gate, stats),
                };
                gate.occupy(0, 0);
                match flushed {
                    // Writes can stop between the gate's look and the call.
                    Err(error) if error.message.contains(WRITES_STOPPED) => writes_stopped(),
                    other => return other,
                }
            }
        };
        stats.enter(RunPhase::Waiting, Some(wait.clone()));
        gate.sleep(&wait)?;
    }
    Ok(())
}

/// RocksDB's own wait would never end while its program has paused background work.
fn start_and_watch(context: &RunContext, gate: &mut StepGate, stats: &mut RunStats) -> Result<()> {
    let errors = Queue::of(context)?.errors;
    context.compactor.flush(Flush::Start)?;
    let start = Instant::now();
    let version = Queue::of(context)?.version;
    while !context.control.is_stopped() {
        let queue = Queue::of(context)?;
        if queue.memtables == 0 {
            break;
        }
        // Newer memtables can keep the queue from ever being empty, and only RocksDB has the error.
        if queue.version != version && !queue.is_stalled || queue.errors > errors {
            return context.compactor.flush(Flush::Wait);
        }
        if queue.is_stalled && start.elapsed() > START_TIME {
            stats.enter(RunPhase::Waiting, Some(stalled()));
            gate.sleep(&stalled())?;
        } else {
            context.control.sleep(POLL);
        }
    }
    Ok(())
}

/// The memtables that are full and not yet flushed.
struct Queue {
    memtables: u64,
    is_stalled: bool,
    errors: u64,
    version: u64,
}

impl Queue {
    fn of(context: &RunContext) -> Result<Self> {
        let [version, memtables, pending, running, errors] = context
            .properties([
                "rocksdb.current-super-version-number",
                "rocksdb.num-immutable-mem-table",
                "rocksdb.mem-table-flush-pending",
                "rocksdb.num-running-flushes",
                "rocksdb.background-errors",
            ])?
            .map(Option::unwrap_or_default);
        Ok(Self { memtables, is_stalled: pending > 0 && running == 0, errors, version })
    }
}

fn stalled() -> Wait {
    let reason = "RocksDB does not flush; its background work may be paused".into();
    Wait { kind: WaitKind::Writers, reason }
}

fn writes_stopped() -> Wait {
    Wait { kind: WaitKind::Writers, reason: "RocksDB has stopped its writers".into() }
}
