//! The step loop.

use std::time::{Duration, Instant};

use dredge_core::lsm::KeyRange;
use dredge_core::picker::{
    LsmStats, Pick, Picker, Report, ResumePoint, RunPhase, Step, StepLimits, StepSizer, Sweep,
    Wait, WaitKind,
};
use dredge_core::{Error, ErrorCode, Mode, Result};

use super::first_flush::flush;
use super::gate::StepGate;
use super::listing::{self, Listing};
use super::stats::RunStats;
use super::steps::{EndedStep, RunningStep, Steps};
use super::{RunContext, RunOutcome};
use crate::cache::TablePropertiesCache;

/// How often an idle thread looks for work while other steps run.
const POLL: Duration = Duration::from_millis(50);

struct Driver<'scope, 'a> {
    context: &'a RunContext<'a>,
    cache: TablePropertiesCache<'a>,
    gate: StepGate<'a>,
    stats: RunStats<'a>,
    listing: Listing,
    picker: Picker,
    sizer: StepSizer,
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

/// Blocks until the work is done, stopped or has failed. No step outlives the call.
pub fn run<'a>(context: &'a RunContext<'a>) -> Result<RunOutcome> {
    let RunContext { job, control, .. } = context;
    let fresh = || ResumePoint {
        report: Report { mode: job.mode, ..Report::default() },
        ..ResumePoint::default()
    };
    let ResumePoint { sweep, bytes_done, report } = job.resume.clone().unwrap_or_else(fresh);
    if report.mode != job.mode {
        let message = format!("A run of {} cannot continue one of {}.", job.mode, report.mode);
        return Err(Error::invalid(message));
    }
    let mut stats = RunStats::new(control, report, bytes_done);
    let mut gate = StepGate::new(context);
    let mut cache = TablePropertiesCache::open(context.family)?;
    if sweep.is_none() && job.mode != Mode::Migrate {
        flush(context, cache.settings(), &mut gate, &mut stats)?;
    }
    // A run that is stopped here may not have flushed. It must not be resumed from this listing.
    let has_begun = sweep.is_some() || !control.is_stopped();
    cache.measure_blobs()?;
    let listing = Listing::take(context, &mut cache)?;
    let picker = Picker::new(sweep.unwrap_or_else(|| {
        stats.report.before = LsmStats::of(&listing.lsm);
        Sweep::begin(job.mode, &listing.lsm)
    }));
    gate.check_run(&picker, &listing.lsm)?;
    let bytes_to_do = picker.bytes_to_do(&listing.lsm);
    stats.expect(bytes_to_do);
    if bytes_to_do > 0 {
        cache.verify_blobs(control)?;
    }

    std::thread::scope(|scope| {
        let sizer = StepSizer::new(&listing.lsm);
        let steps = Steps::new(scope, context, cache.folder());
        let upcoming = Vec::new();
        let mut driver = Driver {
            context,
            cache,
            gate,
            stats,
            listing,
            picker,
            sizer,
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
        self.stats.enter(RunPhase::Compacting, None);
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
                    Attempt::Done => return self.pay_for_last_steps().map(|()| true),
                    Attempt::Stop if self.steps.is_idle() => return Ok(false),
                    Attempt::Wait(wait) if self.steps.is_idle() => {
                        self.save_resume_point()?;
                        self.stats.enter(RunPhase::Waiting, Some(wait.clone()));
                        self.gate.sleep(&wait)?;
                        continue;
                    }
                    Attempt::Stop | Attempt::Wait(_) => {}
                }
            }
            self.save_resume_point()?;
            let running = self.steps.original_share() * self.context.compactor.bytes_read() as f64;
            self.stats.show_running(running as u64);
            if let Some(number) = self.upcoming.pop().filter(|_| !stopped) {
                // A failure shows again, and is reported, if a step really takes this file.
                drop(self.cache.verify(number, self.context.compactor));
            } else if let Some((running, ended)) = self.steps.next_ended(POLL) {
                self.complete(running, ended)?;
            }
        }
    }

    /// A step is paid for after it starts, so a short run would otherwise exceed the rate.
    fn pay_for_last_steps(&mut self) -> Result<()> {
        self.save_resume_point()?;
        self.gate.occupy(self.stats.held_bytes(), 0);
        let is_paid = self.context.limits.watch_debt();
        while !self.stats.inputs.is_empty() && !is_paid() && !self.context.control.is_stopped() {
            let Some(wait) = self.gate.rate() else { break };
            self.stats.enter(RunPhase::Waiting, Some(wait.clone()));
            self.gate.sleep(&wait)?;
            // Only a call shows that the owner has closed the database meanwhile.
            listing::version(self.context)?;
        }
        Ok(())
    }

    /// Starts a step if one may start.
    fn attempt(&mut self) -> Result<Attempt> {
        let held = self.stats.held_bytes();
        self.gate.occupy(held, self.steps.running().map(|step| step.disk_bytes).sum());
        let disk_bytes = self.gate.disk_bytes(self.cache.folder())?;
        let step = match self.pick(disk_bytes)? {
            Pick::Step(step) => step,
            Pick::Done => return Ok(Attempt::Done),
            Pick::TooLarge { disk_bytes } => {
                return Ok(Attempt::Wait(self.gate.too_large(disk_bytes, &self.listing.lsm)?));
            }
            Pick::Busy => return Ok(self.busy()),
        };
        let linked = self.stats.linked_bytes;
        let is_over_budget = linked + step.disk_bytes > self.context.limits.disk_budget();
        if self.context.job.stops_for_hard_links && linked > 0 && is_over_budget {
            return Ok(Attempt::Stop);
        }
        if let Some(wait) = self.obstacle(&step)? {
            return Ok(Attempt::Wait(wait));
        }
        // A rate only spaces the steps. Each would still take a whole core from the host.
        if self.context.limits.rate().is_some() {
            self.context.compactor.lower_priority();
        }
        // Verifying takes time, in which the files may change: pick again afterwards.
        if self.verify(&step)? {
            return Ok(Attempt::Again);
        }
        if let Some(wait) = self.gate.admit(&step, held, disk_bytes) {
            return Ok(Attempt::Wait(wait));
        }
        self.stats.enter(RunPhase::Compacting, None);
        // RocksDB does not say how much of the blob files a step moves, so this estimate stands.
        let blob_bytes = step.input_bytes as f64 * (self.listing.lsm.blob_growth() - 1.0);
        self.context.limits.charge(2.0 * blob_bytes);
        let inputs = self.stats.look_at_inputs(&step, &self.cache);
        let has_spare_disk = self.context.limits.reserved_disk() <= disk_bytes / 2;
        self.steps.start(step, inputs, has_spare_disk)?;
        self.look_ahead(disk_bytes);
        Ok(Attempt::Again)
    }

    fn pick(&mut self, disk_bytes: u64) -> Result<Pick> {
        let start = Instant::now();
        if !self.listing.is_usable(self.context)? {
            self.relist()?;
        }
        let running = self.steps.running().map(|step| &step.range);
        let claimed: Vec<KeyRange> = running.chain(self.listing.changed()).cloned().collect();
        let pick = self.picker.next(&self.listing.lsm, self.step_limits(disk_bytes), &claimed);
        self.stats.note_planning(start.elapsed());
        pick
    }

    fn relist(&mut self) -> Result<()> {
        self.listing = Listing::take(self.context, &mut self.cache)?;
        self.stats.check_replaced(&self.listing.lsm)
    }

    fn step_limits(&self, disk_bytes: u64) -> StepLimits {
        let threads = self.context.threads();
        let rate = self.context.limits.rate();
        let step_limits =
            self.sizer.limits(&self.listing.lsm, self.picker.sweep(), threads, rate, disk_bytes);
        StepLimits { lanes: self.listing.lanes(threads), ..step_limits }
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
        if let Some(wait) = self.gate.rate() {
            return Ok(Some(wait));
        }
        match self.gate.writers(self.cache.settings())? {
            Some(wait) => Ok(Some(wait)),
            None => self.gate.host(step.disk_bytes),
        }
    }

    /// True if there was anything to verify.
    fn verify(&mut self, step: &Step) -> Result<bool> {
        let RunContext { compactor, control, .. } = self.context;
        let unverified = self.unverified(step);
        if !unverified.is_empty() {
            self.stats.enter(RunPhase::Compacting, None);
        }
        for number in &unverified {
            if control.is_stopped() || !self.cache.verify(*number, *compactor)? {
                self.listing.discard();
                break;
            }
        }
        Ok(!unverified.is_empty())
    }

    fn unverified(&self, step: &Step) -> Vec<u64> {
        step.inputs.iter().copied().filter(|number| !self.cache.is_verified(*number)).collect()
    }

    fn look_ahead(&mut self, disk_bytes: u64) {
        // Under a rate there is time to spare, and reading early would make the load uneven.
        if self.context.limits.rate().is_none() {
            let start = Instant::now();
            let step_limits = self.step_limits(disk_bytes);
            self.upcoming =
                self.picker.upcoming(&self.listing.lsm, step_limits, self.steps.running());
            self.upcoming.retain(|number| !self.cache.is_verified(*number));
            self.upcoming.reverse();
            self.stats.note_planning(start.elapsed());
        }
    }

    fn complete(
        &mut self,
        running: RunningStep,
        EndedStep { result, took }: EndedStep,
    ) -> Result<()> {
        let RunningStep { step, inputs, .. } = running;
        // RocksJava cannot even name the status with which a step then fails.
        if result.as_ref().is_err_and(|error| error.code != ErrorCode::Interrupted) {
            self.cache.check_not_dropped()?;
        }
        let Some(output) = result? else {
            self.gate.settle(&step, 0);
            self.listing.discard();
            // Counts as waiting, so that endless conflicts end the run too.
            return self.gate.sleep(&conflict());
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
        self.gate.settle(&step, step.input_bytes + output.bytes);
        self.gate.note_completed(took);
        self.sizer.observe(&step, took, output.l0_growth, self.cache.settings());
        self.picker.completed(&step, &output.numbers);
        self.listing.note_completed(&step);
        self.stats.note_completed(&step, inputs, &output, took);
        self.has_moved = true;
        Ok(())
    }

    /// Saving can take the host a while, so it waits until the next steps have started.
    fn save_resume_point(&mut self) -> Result<()> {
        if !std::mem::take(&mut self.has_moved) {
            return Ok(());
        }
        self.stats.enter(RunPhase::Compacting, None);
        self.context.host.save(&|| ResumePoint {
            sweep: Some(self.picker.sweep().clone()),
            bytes_done: self.stats.bytes_done,
            report: self.stats.report.clone(),
        })
    }

    fn conclude(mut self, finished: bool, has_begun: bool) -> Result<RunOutcome> {
        self.stats.enter(RunPhase::Inspecting, None);
        if !self.listing.changed().is_empty() {
            self.relist()?;
        }
        let blobs_before = self.cache.blobs();
        self.cache.measure_blobs()?;
        let blobs = self.cache.blobs();
        self.stats.close(finished);

        let RunStats { mut report, bytes_done, inputs, .. } = self.stats;
        let lsm = &self.listing.lsm;
        report.after = LsmStats::of(lsm);
        // What an earlier run left pinned lies behind the cursor, and still holds its dead rows.
        let pinned_bytes: u64 = self.picker.pinned(lsm).map(|file| file.bytes).sum();
        report.pinned_bytes = (report.pinned_bytes + pinned_bytes).min(report.after.live_bytes);
        report.blob_garbage_bytes = blobs.garbage_bytes.unwrap_or(0);
        report.blob_bytes_freed += blobs_before.bytes.saturating_sub(blobs.bytes);
        let has_filter = lsm.settings().has_compaction_filter;
        report.explain(finished, has_filter, blobs.may_hold_much_garbage());
        let sweep = has_begun.then(|| self.picker.sweep().clone());
        Ok(RunOutcome { finished, position: ResumePoint { sweep, bytes_done, report }, inputs })
    }
}

fn conflict() -> Wait {
    Wait { kind: WaitKind::Conflict, reason: "RocksDB is compacting the next files itself".into() }
}
