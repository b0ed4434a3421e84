//! The step loop.

use std::time::{Duration, Instant};

use dredge_core::lsm::Span;
use dredge_core::planner::{
    Bounds, Census, Pace, Phase, Plan, Planner, Position, Report, Step, Sweep, Wait, WaitKind,
};
use dredge_core::{Error, ErrorCode, Mode, Result};

use super::admission::Admission;
use super::first_flush::flush;
use super::ledger::Ledger;
use super::listing::Listing;
use super::steps::{Ended, Running, Steps};
use super::{Context, Outcome};
use crate::inventory::Inventory;

/// How often an idle thread looks for work while other steps run.
const POLL: Duration = Duration::from_millis(50);

struct Driver<'scope, 'a> {
    context: &'a Context<'a>,
    inventory: Inventory<'a>,
    admission: Admission<'a>,
    ledger: Ledger<'a>,
    listing: Listing,
    planner: Planner,
    pace: Pace,
    steps: Steps<'scope, 'a>,
    /// Files that the next step will probably take, to verify while there is nothing else to do.
    upcoming: Vec<u64>,
    /// Whether a step has ended since the host was last told the position.
    has_moved: bool,
}

enum Attempt {
    /// Something has changed: look again at once.
    Again,
    Wait(Wait),
    Stop,
    Done,
}

pub(super) fn run<'a>(context: &'a Context<'a>) -> Result<Outcome> {
    let Context { job, control, .. } = context;
    let fresh = || Position {
        report: Report { mode: job.mode, ..Report::default() },
        ..Position::default()
    };
    let Position { sweep, bytes_done, report } = job.resume.clone().unwrap_or_else(fresh);
    if report.mode != job.mode {
        let message = format!("A run of {} cannot continue one of {}.", job.mode, report.mode);
        return Err(Error::invalid(message));
    }
    let mut ledger = Ledger::new(control, report, bytes_done);
    let mut admission = Admission::new(context);
    let mut inventory = Inventory::open(context.bucket)?;
    if sweep.is_none() && job.mode != Mode::Migrate {
        flush(context, inventory.settings(), &mut admission, &mut ledger)?;
    }
    // Stopped now, it may not have flushed, so what it sees is no place to continue from.
    let has_begun = sweep.is_some() || !control.is_stopped();
    inventory.measure_blobs()?;
    let listing = Listing::take(context, &mut inventory)?;
    let planner = Planner::new(sweep.unwrap_or_else(|| {
        ledger.report.before = Census::of(&listing.lsm);
        Sweep::begin(job.mode, &listing.lsm)
    }));
    admission.check_run(&planner, &listing.lsm)?;
    let bytes_to_do = planner.bytes_to_do(&listing.lsm);
    ledger.expect(bytes_to_do);
    if bytes_to_do > 0 {
        inventory.verify_blobs(control)?;
    }

    std::thread::scope(|scope| {
        let (pace, steps, upcoming) =
            (Pace::new(&listing.lsm), Steps::new(scope, context, inventory.folder()), Vec::new());
        let mut driver = Driver {
            context,
            inventory,
            admission,
            ledger,
            listing,
            planner,
            pace,
            steps,
            upcoming,
            has_moved: false,
        };
        let finished = driver.work()?;
        driver.conclude(finished, has_begun)
    })
}

impl Driver<'_, '_> {
    /// True if all work is done, false if it was stopped.
    fn work(&mut self) -> Result<bool> {
        self.ledger.enter(Phase::Compacting, None);
        loop {
            while let Some((running, ended)) = self.steps.next_ended(Duration::ZERO) {
                self.complete(running, ended)?;
            }
            let stopped = self.context.control.is_stopped();
            if stopped && self.steps.is_idle() {
                return Ok(false);
            }
            if !stopped && self.steps.running().len() < self.context.threads() {
                match self.attempt()? {
                    Attempt::Again => continue,
                    Attempt::Done => return Ok(true),
                    Attempt::Stop if self.steps.is_idle() => return Ok(false),
                    Attempt::Wait(wait) if self.steps.is_idle() => {
                        self.note_position()?;
                        self.ledger.enter(Phase::Waiting, Some(wait.clone()));
                        self.admission.sleep(&wait)?;
                        continue;
                    }
                    Attempt::Stop | Attempt::Wait(_) => {}
                }
            }
            self.note_position()?;
            if let Some(number) = self.upcoming.pop().filter(|_| !stopped) {
                // A failure shows again, and is reported, if a step really takes this file.
                drop(self.inventory.verify(number));
            } else if let Some((running, ended)) = self.steps.next_ended(POLL) {
                self.complete(running, ended)?;
            }
        }
    }

    /// Starts a step if one may start.
    fn attempt(&mut self) -> Result<Attempt> {
        let held = self.ledger.held_bytes();
        self.admission.occupy(held, self.steps.running().map(|step| step.disk_bytes).sum());
        let disk_bytes = self.admission.disk_bytes(self.inventory.folder())?;
        let step = match self.plan(disk_bytes)? {
            Plan::Step(step) => step,
            Plan::Done => return Ok(Attempt::Done),
            Plan::TooLarge { disk_bytes } => {
                return Ok(Attempt::Wait(self.admission.too_large(disk_bytes, &self.listing.lsm)?));
            }
            Plan::Busy => return Ok(self.busy()),
        };
        let linked = self.ledger.linked_bytes;
        let is_over_budget = linked + step.disk_bytes > self.context.limits.disk_budget();
        if self.context.job.stops_for_hard_links && linked > 0 && is_over_budget {
            return Ok(Attempt::Stop);
        }
        if let Some(wait) = self.obstacle(&step)? {
            return Ok(Attempt::Wait(wait));
        }
        // A rate only spaces the steps. Each would still take a whole core from the host.
        if self.context.limits.rate().is_some() {
            self.context.bucket.lower_priority();
        }
        // Verifying takes time, in which the files may change: plan again afterwards.
        if self.verify(&step)? {
            return Ok(Attempt::Again);
        }
        if let Some(wait) = self.admission.admit(&step, held, disk_bytes) {
            return Ok(Attempt::Wait(wait));
        }
        self.ledger.enter(Phase::Compacting, None);
        // RocksDB does not say how much of the blob files a step moves, so this estimate stands.
        let blob_bytes = step.input_bytes as f64 * (self.listing.lsm.blob_growth() - 1.0);
        self.context.limits.charge(2.0 * blob_bytes);
        let inputs = self.ledger.look_at_inputs(&step, &self.inventory);
        let has_spare_disk = self.context.limits.reserved_disk() <= disk_bytes / 2;
        self.steps.start(step, inputs, has_spare_disk)?;
        self.look_ahead(disk_bytes);
        Ok(Attempt::Again)
    }

    fn plan(&mut self, disk_bytes: u64) -> Result<Plan> {
        let start = Instant::now();
        if !self.listing.is_usable(self.context)? {
            self.relist()?;
        }
        let running = self.steps.running().map(|step| &step.span);
        let claimed: Vec<Span> = running.chain(self.listing.changed()).cloned().collect();
        let plan = self.planner.next(&self.listing.lsm, self.bounds(disk_bytes), &claimed);
        self.ledger.note_planning(start.elapsed());
        plan
    }

    fn relist(&mut self) -> Result<()> {
        self.listing = Listing::take(self.context, &mut self.inventory)?;
        self.ledger.check_replaced(&self.listing.lsm)
    }

    fn bounds(&self, disk_bytes: u64) -> Bounds {
        let (threads, rate) = (self.context.threads(), self.context.limits.rate());
        let bounds =
            self.pace.bounds(&self.listing.lsm, self.planner.sweep(), threads, rate, disk_bytes);
        Bounds { lanes: self.listing.lanes(threads), ..bounds }
    }

    fn busy(&mut self) -> Attempt {
        let outdated = !self.listing.changed().is_empty();
        // A compaction that gives up its files leaves no trace in the version counter.
        if outdated || self.steps.is_idle() {
            self.listing.discard();
        }
        if outdated {
            return Attempt::Again;
        }
        Attempt::Wait(conflict())
    }

    fn obstacle(&self, step: &Step) -> Result<Option<Wait>> {
        if let Some(wait) = self.admission.rate() {
            return Ok(Some(wait));
        }
        match self.admission.writers(self.inventory.settings())? {
            Some(wait) => Ok(Some(wait)),
            None => self.admission.host(step.disk_bytes),
        }
    }

    /// True if there was anything to verify.
    fn verify(&mut self, step: &Step) -> Result<bool> {
        let unverified = self.unverified(step);
        if !unverified.is_empty() {
            self.ledger.enter(Phase::Compacting, None);
        }
        for number in &unverified {
            if self.context.control.is_stopped() || !self.inventory.verify(*number)? {
                self.listing.discard();
                break;
            }
        }
        Ok(!unverified.is_empty())
    }

    fn unverified(&self, step: &Step) -> Vec<u64> {
        step.inputs.iter().copied().filter(|number| !self.inventory.is_verified(*number)).collect()
    }

    fn look_ahead(&mut self, disk_bytes: u64) {
        // Under a rate there is time to spare, and reading early would make the load uneven.
        if self.context.limits.rate().is_none() {
            let start = Instant::now();
            let bounds = self.bounds(disk_bytes);
            self.upcoming = self.planner.upcoming(&self.listing.lsm, bounds, self.steps.running());
            self.upcoming.retain(|number| !self.inventory.is_verified(*number));
            self.upcoming.reverse();
            self.ledger.note_planning(start.elapsed());
        }
    }

    fn complete(&mut self, running: Running, Ended { result, took }: Ended) -> Result<()> {
        let Running { step, inputs, .. } = running;
        // RocksJava cannot even name the status with which a step then fails.
        if result.as_ref().is_err_and(|error| error.code != ErrorCode::Interrupted) {
            self.inventory.check_not_dropped()?;
        }
        let Some(output) = result? else {
            self.admission.settle(&step, 0);
            self.listing.discard();
            // Counts as waiting, so that endless conflicts end the run too.
            return self.admission.sleep(&conflict());
        };
        tracing::debug!(
            "{:?} of {} files into L{}: read {} bytes, wrote {} in {} files, took {took:.2?}",
            step.kind,
            step.inputs.len(),
            step.output_level,
            step.input_bytes,
            output.bytes,
            output.numbers.len(),
        );
        self.admission.settle(&step, step.input_bytes + output.bytes);
        self.admission.note_completed(took);
        self.pace.observe(&step, took, output.l0_growth, self.inventory.settings());
        self.planner.completed(&step, &output.numbers, output.bytes);
        self.listing.note_completed(&step);
        self.ledger.note_completed(&step, inputs, &output, took);
        self.has_moved = true;
        Ok(())
    }

    /// Saving can take the host a while, so it waits until the next steps have started.
    fn note_position(&mut self) -> Result<()> {
        if !std::mem::take(&mut self.has_moved) {
            return Ok(());
        }
        self.ledger.enter(Phase::Compacting, None);
        self.context.bucket.note_position(&|| Position {
            sweep: Some(self.planner.sweep().clone()),
            bytes_done: self.ledger.bytes_done,
            report: self.ledger.report.clone(),
        })
    }

    fn conclude(mut self, finished: bool, has_begun: bool) -> Result<Outcome> {
        self.ledger.enter(Phase::Inspecting, None);
        if !self.listing.changed().is_empty() {
            self.relist()?;
        }
        let blobs_before = self.inventory.blobs();
        self.inventory.measure_blobs()?;
        let blobs = self.inventory.blobs();
        self.ledger.close(finished);

        let Ledger { mut report, bytes_done, inputs, .. } = self.ledger;
        let lsm = &self.listing.lsm;
        report.after = Census::of(lsm);
        // What an earlier run left pinned lies behind the cursor, and still holds its dead rows.
        let pinned_bytes: u64 = self.planner.pinned(lsm).map(|file| file.bytes).sum();
        report.pinned_bytes = (report.pinned_bytes + pinned_bytes).min(report.after.live_bytes);
        report.blob_garbage_bytes = blobs.garbage_bytes.unwrap_or(0);
        report.blob_bytes_freed += blobs_before.bytes.saturating_sub(blobs.bytes);
        let has_filter = lsm.settings().has_compaction_filter;
        report.explain(finished, has_filter, blobs.may_hold_much_garbage());
        let sweep = has_begun.then(|| self.planner.sweep().clone());
        Ok(Outcome { finished, position: Position { sweep, bytes_done, report }, inputs })
    }
}

fn conflict() -> Wait {
    Wait { kind: WaitKind::Conflict, reason: "RocksDB is compacting the next files itself".into() }
}
