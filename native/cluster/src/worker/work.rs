//! A worker's thread: it carries out each order on its bucket.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use dredge_core::planner::Position;
use dredge_core::protocol::executor::{Order, Reply};
use dredge_core::protocol::{Assignment, Snapshot, Witnesses};
use dredge_core::request::Request;
use dredge_core::units::format_size;
use dredge_core::{Error, ErrorCode, Result};
use dredge_engine::{Control, Job, Limits, file_number};
use tracing::{info, warn};

use super::Shared;
use crate::host::{Fluss, LocalSnapshot};

const POLL: Duration = Duration::from_millis(20);
const PAUSE_POLL: Duration = Duration::from_millis(100);

pub(super) struct Work {
    assignment: Assignment,
    limits: Arc<Limits>,
    shared: Arc<Shared>,
    /// Of the order that is being carried out.
    control: Arc<Control>,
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
    pub fn new(
        assignment: Assignment,
        limits: Arc<Limits>,
        shared: Arc<Shared>,
        reply: impl Fn(Reply) + Send + 'static,
    ) -> Self {
        Self {
            assignment,
            limits,
            shared,
            control: Arc::default(),
            reply: Box::new(reply),
            inputs: BTreeSet::new(),
            max_wait: Duration::ZERO,
            has_exited_well: false,
        }
    }

    pub fn run(mut self, fluss: &dyn Fluss, orders: &Receiver<(Order, Arc<Control>)>) {
        let held = Held(fluss);
        let Assignment { operation, target, .. } = self.assignment.clone();
        let opened = self.open(fluss);
        if let Some(error) = opened.as_ref().err().filter(|e| e.code != ErrorCode::Interrupted) {
            warn!("Operation {operation} cannot open {target}. {error}");
        }
        (self.reply)(opened.unwrap_or_else(Reply::Failed));
        for (order, control) in orders {
            self.control = control;
            let outcome = match order {
                Order::Compact(request, position) => {
                    self.compact(fluss, &request, position.map(|p| *p))
                }
                Order::Pause => self.pause(fluss),
                Order::Snapshot => self.snapshot(fluss),
                Order::Commit => commit(fluss),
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

    fn open(&self, fluss: &dyn Fluss) -> Result<Reply> {
        let Assignment { operation, target, resume, .. } = &self.assignment;
        let log_offset = fluss.open(target.id())?.log_offset;
        let holds_saved_work = match resume {
            Some(saved) => saved.witnesses.are_in(&fluss.look()?),
            None => false,
        };
        if resume.is_some() && !holds_saved_work {
            info!(
                "Operation {operation} starts {target} again: the files of its saved work are gone."
            );
        }
        Ok(Reply::Opened { log_offset, holds_saved_work })
    }

    fn compact(
        &mut self,
        fluss: &dyn Fluss,
        request: &Request,
        resume: Option<Position>,
    ) -> Result<Reply> {
        self.max_wait = Duration::from_millis(request.options.max_wait_ms);
        let work_ms =
            |Position { report, .. }: &Position| report.inspecting_ms + report.compacting_ms;
        let earlier_work_ms = resume.as_ref().map_or(0, work_ms);
        let job = Job { max_wait: self.max_wait, resume, ..Job::new(request.mode) };
        let (shared, budget) = (&*self.shared, request.options.disk_budget);
        let outcome = fluss.compact(&job, &self.limits, &self.control, &|guards, step_bytes| {
            if !(shared.is_connected)() {
                return Some("the server is not connected to ZooKeeper".to_owned());
            }
            // The server's other threads may be starting steps like this one.
            guards.reason_to_wait(step_bytes.saturating_mul(shared.task_threads.into()).min(budget))
        })?;

        let report = outcome.report();
        let Assignment { operation, target, .. } = &self.assignment;
        info!(
            "Operation {operation}: {} steps took {target} from {} to {}{}.",
            report.steps,
            format_size(report.before.live_bytes),
            format_size(report.after.live_bytes),
            if outcome.finished { "" } else { ", and were stopped" }
        );
        self.inputs.extend(outcome.inputs);
        let witnesses = match self.inputs.last().filter(|_| !outcome.finished) {
            Some(newest_input) => Witnesses::of(&fluss.look()?, *newest_input),
            None => Witnesses::default(),
        };
        Ok(Reply::Compacted {
            witnesses,
            work_ms: work_ms(&outcome.position).saturating_sub(earlier_work_ms),
            position: Box::new(outcome.position),
            is_finished: outcome.finished,
        })
    }

    fn pause(&self, fluss: &dyn Fluss) -> Result<Reply> {
        while !self.is_interrupted() {
            fluss.check_leader()?;
            std::thread::sleep(PAUSE_POLL);
        }
        Ok(Reply::Interrupted)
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
                    "No snapshot could begin within max-wait: ZooKeeper was gone, or Fluss's own \
                     snapshot did not end. Check the server's log for \
                     'snapshot': Fluss stops snapshotting a bucket after 'Fail to init snapshot', \
                     until its leader restarts.",
                ));
            }
            std::thread::sleep(POLL);
        }
        Ok(None)
    }

    fn is_interrupted(&self) -> bool {
        self.control.is_stopped()
    }
}

fn unfit(id: i64, why: &str) -> Error {
    Error::new(ErrorCode::SnapshotFailed, format!("snapshot {id} was discarded: {why}"))
}

fn commit(fluss: &dyn Fluss) -> Result<Reply> {
    fluss.commit_snapshot()?;
    // The commit stands whatever comes of this, and closing the bucket tries it again.
    drop(fluss.end_snapshot());
    Ok(Reply::Committed)
}
