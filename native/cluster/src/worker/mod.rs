//! A thread that holds one bucket and obeys the executor's orders.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

use dredge_core::planner::{self, Report};
use dredge_core::protocol::executor::{Order, Reply};
use dredge_core::protocol::{Assignment, Figures, Phase, Progress, Snapshot};
use dredge_core::request::Request;
use dredge_core::units::format_size;
use dredge_core::{Error, ErrorCode, Result};
use dredge_engine::{Control, Job, Limits, file_number};
use tracing::{info, warn};

use crate::host::{Fluss, LocalSnapshot, Threads};

const POLL: Duration = Duration::from_millis(20);

/// What all workers of a server may read.
pub struct Shared {
    /// Whether the server has its place in ZooKeeper right now.
    pub is_connected: Box<dyn Fn() -> bool + Send + Sync>,
    pub task_threads: u32,
}

/// The executor's end of a worker. Dropping it makes the worker stop and clean up.
pub struct Worker {
    orders: Sender<Order>,
    signals: Arc<Signals>,
}

#[derive(Default)]
struct Signals {
    steps: Control,
    is_interrupted: AtomicBool,
}

impl Worker {
    pub fn start(
        threads: &dyn Threads,
        assignment: Assignment,
        limits: Arc<Limits>,
        shared: Arc<Shared>,
        reply: impl Fn(Reply) + Send + 'static,
    ) -> Self {
        let (orders, inbox) = channel();
        let signals = Arc::new(Signals::default());
        let work = Work {
            assignment,
            limits,
            shared,
            signals: signals.clone(),
            reply: Box::new(reply),
            inputs: BTreeSet::new(),
            max_wait: Duration::ZERO,
            has_exited_well: false,
        };
        threads.lend(Box::new(move |fluss| work.run(fluss, &inbox)));
        Self { orders, signals }
    }

    pub fn order(&self, order: Order) {
        self.signals.is_interrupted.store(false, Ordering::SeqCst);
        // A worker that has died has also replied that it has.
        drop(self.orders.send(order));
    }

    pub fn interrupt(&self) {
        self.signals.is_interrupted.store(true, Ordering::SeqCst);
        self.signals.steps.stop();
    }

    pub fn progress(&self) -> Progress {
        let planner::Progress {
            phase,
            waiting,
            bytes_done,
            bytes_total,
            bytes_read,
            bytes_written,
        } = self.signals.steps.progress();
        let phase = match phase {
            planner::Phase::Inspecting => Phase::Inspecting,
            planner::Phase::Waiting => Phase::Waiting,
            planner::Phase::Compacting => Phase::Compacting,
        };
        let waiting_reason = waiting.map(|wait| wait.reason);
        Progress { phase, waiting_reason, bytes_done, bytes_total, bytes_read, bytes_written }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.interrupt();
    }
}

struct Work {
    assignment: Assignment,
    limits: Arc<Limits>,
    shared: Arc<Shared>,
    signals: Arc<Signals>,
    reply: Box<dyn Fn(Reply) + Send>,
    /// The files that the steps replaced.
    inputs: BTreeSet<u64>,
    max_wait: Duration,
    has_exited_well: bool,
}

/// Closes the bucket on every way out, a panic included.
struct Held<'a>(&'a dyn Fluss);

impl Drop for Held<'_> {
    fn drop(&mut self) {
        if let Err(error) = self.0.close() {
            warn!("A bucket was not cleaned up fully. {error}");
        }
    }
}

/// The executor hears of a worker's exit whatever its cause, even if it never got a thread.
impl Drop for Work {
    fn drop(&mut self) {
        if !self.has_exited_well {
            (self.reply)(Reply::Failed(Error::new(
                ErrorCode::Internal,
                "The thread that worked on it ended unexpectedly. See the server's log, and \
                 report this as a bug in Dredge.",
            )));
        }
        (self.reply)(Reply::Closed);
    }
}

impl Work {
    fn run(mut self, fluss: &dyn Fluss, orders: &Receiver<Order>) {
        let held = Held(fluss);
        let Assignment { operation, target } = self.assignment.clone();
        let opened = fluss.open(&target);
        if let Some(error) = opened.as_ref().err().filter(|e| e.code != ErrorCode::Interrupted) {
            warn!("Operation {operation} cannot open {target}. {error}");
        }
        (self.reply)(opened.map_or_else(Reply::Failed, |()| Reply::Opened));
        for order in orders {
            let outcome = match order {
                Order::Compact(request) => self.compact(fluss, &request),
                Order::Snapshot => self.snapshot(fluss),
                Order::Commit => fluss.commit_snapshot().map(|()| Reply::Committed),
                Order::Close => break,
            };
            (self.reply)(outcome.unwrap_or_else(|error| {
                if error.code != ErrorCode::SnapshotFailed {
                    warn!("Operation {operation} failed in {target}. {error}");
                    return Reply::Failed(error);
                }
                warn!("Operation {operation} has not saved {target} yet, because {error}.");
                // Fluss takes its own snapshots until the next try.
                Reply::Failed(fluss.end_snapshot().err().unwrap_or(error))
            }));
        }
        drop(held);
        self.has_exited_well = true;
    }

    fn compact(&mut self, fluss: &dyn Fluss, request: &Request) -> Result<Reply> {
        self.max_wait = Duration::from_millis(request.options.max_wait_ms);
        let job = Job { max_wait: self.max_wait, ..Job::new(request.mode) };
        let (shared, budget) = (&*self.shared, request.options.disk_budget);
        let outcome =
            fluss.compact(&job, &self.limits, &self.signals.steps, &|guards, step_bytes| {
                if !(shared.is_connected)() {
                    return Some("the server is not connected to ZooKeeper".to_owned());
                }
                // The server's other threads may be starting steps like this one.
                guards.reason_to_wait(
                    step_bytes.saturating_mul(shared.task_threads.into()).min(budget),
                )
            })?;

        let report = outcome.report();
        let Assignment { operation, target } = &self.assignment;
        info!(
            "Operation {operation}: {} steps took {target} from {} to {}{}.",
            report.steps,
            format_size(report.before.live_bytes),
            format_size(report.after.live_bytes),
            if outcome.finished { "" } else { ", and were stopped" }
        );
        let reply = Reply::Compacted {
            figures: figures(report),
            is_finished: outcome.finished,
            work_ms: report.inspecting_ms + report.compacting_ms,
        };
        self.inputs = outcome.inputs;
        Ok(reply)
    }

    fn snapshot(&self, fluss: &dyn Fluss) -> Result<Reply> {
        let Some(LocalSnapshot { id, files }) = self.begin_snapshot(fluss)? else {
            return Ok(Reply::Interrupted);
        };
        let is_input = |name: &&String| {
            file_number(Path::new(name)).is_some_and(|number| self.inputs.contains(&number))
        };
        if let Some(name) = files.iter().find(is_input) {
            return Err(unfit(id, &format!("it still holds the replaced file {name}")));
        }
        while !self.is_interrupted() {
            if let Some(upload) = fluss.upload_snapshot(POLL)? {
                if upload.committed_log_offset > Some(upload.log_offset) {
                    return Err(unfit(id, "it covers less of the log than the latest one"));
                }
                return Ok(Reply::Uploaded(Snapshot { id, log_offset: upload.log_offset }));
            }
        }
        Ok(Reply::Interrupted)
    }

    /// `None` if interrupted.
    fn begin_snapshot(&self, fluss: &dyn Fluss) -> Result<Option<LocalSnapshot>> {
        let start = Instant::now();
        while !self.is_interrupted() {
            if (self.shared.is_connected)()
                && let Some(snapshot) = fluss.begin_snapshot()?
            {
                return Ok(Some(snapshot));
            }
            if start.elapsed() > self.max_wait {
                return Err(Error::new(
                    ErrorCode::WaitExceeded,
                    "No snapshot could begin within max-wait: ZooKeeper was gone, or Fluss's own snapshot \
                     did not end. Check the server's log for \
                     'snapshot': Fluss stops snapshotting a bucket after 'Fail to init snapshot', \
                     until its leader restarts.",
                ));
            }
            std::thread::sleep(POLL);
        }
        Ok(None)
    }

    fn is_interrupted(&self) -> bool {
        self.signals.is_interrupted.load(Ordering::SeqCst)
    }
}

fn unfit(id: i64, why: &str) -> Error {
    Error::new(ErrorCode::SnapshotFailed, format!("snapshot {id} was discarded: {why}"))
}

fn figures(report: &Report) -> Figures {
    Figures {
        bytes_before: report.before.live_bytes,
        bytes_after: report.after.live_bytes,
        bytes_read: report.bytes_read,
        bytes_written: report.bytes_written,
        files_before: report.before.files,
        files_after: report.after.files,
        files_rewritten: report.files_rewritten,
        tombstones_before: report.before.tombstones,
        tombstones_after: report.after.tombstones,
    }
}

#[cfg(test)]
mod tests;
