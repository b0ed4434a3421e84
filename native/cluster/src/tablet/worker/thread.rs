//! A worker's thread: it carries out each order on its bucket.

use std::sync::Arc;
use std::sync::mpsc::Receiver;
use std::time::Duration;

use dredge_control::api::{Erasure, Options, Request};
use dredge_control::records::Assignment;
use dredge_control::rules::executor::{Order, WorkerReply};
use dredge_core::picker::{Bookmark, ResumePoint, Witnesses};
use dredge_core::units::format_size;
use dredge_core::{Error, ErrorCode, Result};
use dredge_engine::{Job, Limits, RunContext, RunControl};
use tracing::{info, warn};

use super::WorkerContext;
use super::host::{ErasureStart, ServerHost};
use super::snapshotter::Snapshotter;
use crate::fluss::{Fluss, Tablet};
use crate::tablet::family::{read_lsm, with_family};

const PAUSE_POLL: Duration = Duration::from_millis(100);

pub(super) struct WorkerThread {
    assignment: Assignment,
    limits: Arc<Limits>,
    shared: Arc<WorkerContext>,
    /// Of the order that is being carried out.
    control: Arc<RunControl>,
    reply: Box<dyn Fn(WorkerReply) + Send>,
    snapshotter: Snapshotter,
    erases: bool,
    /// Set when the bucket is opened.
    erasing: Option<ErasureStart>,
    is_running: bool,
}

/// Closes the bucket on every way out, a panic included.
struct CloseOnDrop<'a>(&'a dyn Fluss);

impl Drop for CloseOnDrop<'_> {
    fn drop(&mut self) {
        if let Err(error) = self.0.close() {
            warn!("A bucket was not cleaned up fully. {error}");
        }
    }
}

/// The executor hears of a worker's exit whatever its cause. One that never got a thread has not
/// failed: its bucket is declined, and offered again.
impl Drop for WorkerThread {
    fn drop(&mut self) {
        if self.is_running {
            (self.reply)(WorkerReply::Failed(Error::internal(
                "The thread for it ended unexpectedly. The server's log says why.",
            )));
        }
        (self.reply)(WorkerReply::Closed);
    }
}

impl WorkerThread {
    pub fn new(
        assignment: Assignment,
        options: Options,
        limits: Arc<Limits>,
        shared: Arc<WorkerContext>,
        reply: impl Fn(WorkerReply) + Send + 'static,
    ) -> Self {
        Self {
            snapshotter: Snapshotter::new(assignment.clone(), limits.clone(), shared.clone()),
            assignment,
            limits,
            shared,
            control: Arc::default(),
            reply: Box::new(reply),
            erases: options.erases,
            erasing: None,
            is_running: false,
        }
    }

    pub fn run(mut self, fluss: &dyn Fluss, orders: &Receiver<(Order, Arc<RunControl>)>) {
        self.is_running = true;
        let held = CloseOnDrop(fluss);
        let Assignment { operation, target, .. } = self.assignment.clone();
        let opened = self.open(fluss);
        if let Some(error) = opened.as_ref().err().filter(|e| e.code != ErrorCode::Interrupted) {
            warn!("Operation {operation} cannot open {target}. {error}");
        }
        (self.reply)(opened.unwrap_or_else(WorkerReply::Failed));
        for (order, control) in orders {
            self.control = control;
            let outcome = match order {
                Order::Compact(request, position) => {
                    self.compact(fluss, &request, position.map(|p| *p))
                }
                Order::Pause => self.pause(fluss),
                Order::Snapshot => self.snapshotter.snapshot(fluss, &self.control),
                Order::Commit => self.snapshotter.commit(fluss),
                Order::Clear(slot, erasure) => {
                    if let Some(clearer) = &self.shared.clearer {
                        clearer.clear(&self.assignment, slot, erasure, &self.control);
                    }
                    Ok(WorkerReply::Cleared)
                }
                Order::Close => break,
            };
            (self.reply)(outcome.unwrap_or_else(|error| {
                if error.code != ErrorCode::SnapshotFailed {
                    warn!("Operation {operation} failed in {target}. {error}");
                    return WorkerReply::Failed(error);
                }
                warn!("Operation {operation} has not saved {target} yet, because {error}.");
                // Fluss takes its own snapshots until the next try.
                WorkerReply::Failed(self.snapshotter.end(fluss).err().unwrap_or(error))
            }));
        }
        drop(held);
        self.snapshotter.discard_upload(fluss);
        self.is_running = false;
    }

    fn open(&mut self, fluss: &dyn Fluss) -> Result<WorkerReply> {
        let Assignment { operation, target, resume, .. } = &self.assignment;
        fluss.wake(target.id())?;
        let Tablet { log_offset, log_end_offset, leader_epoch, .. } = fluss.open(target.id())?;
        if self.erases {
            let sequence = Default::default();
            self.erasing = Some(ErasureStart { log_end_offset, leader_epoch, sequence });
            return Ok(WorkerReply::Opened { log_offset: log_end_offset, position: None });
        }
        let position = match resume {
            Some(saved) => saved.position_in(&read_lsm(fluss, &*fluss.family()?)?).map(Box::new),
            None => None,
        };
        if resume.is_some() && position.is_none() {
            info!(
                "Operation {operation} starts {target} again: the files of its saved work are gone."
            );
        }
        Ok(WorkerReply::Opened { log_offset, position })
    }

    fn compact(
        &mut self,
        fluss: &dyn Fluss,
        request: &Request,
        resume: Option<ResumePoint>,
    ) -> Result<WorkerReply> {
        let max_wait = Duration::from_millis(request.options.max_wait_ms);
        self.snapshotter.max_wait = max_wait;
        let work_ms =
            |ResumePoint { report, .. }: &ResumePoint| report.inspecting_ms + report.compacting_ms;
        let earlier_work_ms = resume.as_ref().map_or(0, work_ms);
        let job = Job { max_wait, resume, stops_for_hard_links: true, ..Job::new(request.mode) };
        let outcome = with_family(fluss, |family| {
            let disk_budget = request.options.disk_budget;
            let erasing = self.erasing.as_ref();
            dredge_engine::run(&RunContext {
                family,
                compactor: family,
                host: &ServerHost { family, shared: &self.shared, disk_budget, erasing },
                job: &job,
                limits: &self.limits,
                control: &self.control,
            })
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
        self.snapshotter.replaced.extend(outcome.inputs);
        self.snapshotter.erasure =
            self.erasing.as_ref().filter(|_| outcome.finished).map(|start| {
                let ErasureStart { log_end_offset: log_offset, leader_epoch, .. } = *start;
                Erasure { log_offset, leader_epoch, ..Erasure::default() }
            });
        let newest_input = self.snapshotter.replaced.last().filter(|_| !outcome.finished);
        let (witnesses, bookmark) = match newest_input.zip(outcome.position.sweep.as_ref()) {
            Some((newest_input, sweep)) => {
                let lsm = read_lsm(fluss, &*fluss.family()?)?;
                (Witnesses::of(&lsm, *newest_input), Some(Bookmark::of(sweep, &lsm)))
            }
            None => Default::default(),
        };
        Ok(WorkerReply::Compacted {
            witnesses,
            bookmark,
            work_ms: work_ms(&outcome.position).saturating_sub(earlier_work_ms),
            position: Box::new(outcome.position),
            is_finished: outcome.finished,
        })
    }

    fn pause(&self, fluss: &dyn Fluss) -> Result<WorkerReply> {
        while !self.control.is_stopped() {
            fluss.check_leader()?;
            std::thread::sleep(PAUSE_POLL);
        }
        Ok(WorkerReply::Interrupted)
    }
}
