//! Keeps a run's accounts: its report, its progress, and the files that it has replaced.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use dredge_core::lsm::Lsm;
use dredge_core::picker::{Report, RunPhase, Step, Wait};
use dredge_core::units::millis;
use dredge_core::{Error, ErrorCode, Result};

use super::steps::{StepInputs, StepOutput};
use crate::RunControl;
use crate::cache::TablePropertiesCache;

pub(super) struct RunStats<'a> {
    control: &'a RunControl,
    pub report: Report,
    pub bytes_done: u64,
    bytes_left: u64,
    /// What the progress shows of running steps, beyond `bytes_done`.
    bytes_shown: u64,
    pub inputs: BTreeSet<u64>,
    outputs: BTreeSet<u64>,
    /// Of the files that this run has replaced, those with another hard link.
    pub linked_bytes: u64,
    /// Replaced files that were still on disk at the last look.
    held: Vec<(PathBuf, u64)>,
    phase: RunPhase,
    phase_start: Instant,
    planning: Duration,
}

impl<'a> RunStats<'a> {
    pub fn new(control: &'a RunControl, report: Report, bytes_done: u64) -> Self {
        control.update(|progress| {
            progress.phase = RunPhase::Inspecting;
            progress.waiting = None;
            progress.bytes_done += bytes_done;
            progress.bytes_total += bytes_done;
            progress.bytes_read += report.bytes_read;
            progress.bytes_written += report.bytes_written;
        });
        Self {
            control,
            report,
            bytes_done,
            bytes_left: 0,
            bytes_shown: 0,
            inputs: BTreeSet::new(),
            outputs: BTreeSet::new(),
            linked_bytes: 0,
            held: Vec::new(),
            phase: RunPhase::Inspecting,
            phase_start: Instant::now(),
            planning: Duration::ZERO,
        }
    }

    pub fn expect(&mut self, bytes: u64) {
        self.bytes_left = bytes;
        self.control.update(|progress| progress.bytes_total += bytes);
    }

    pub fn enter(&mut self, phase: RunPhase, waiting: Option<Wait>) {
        let spent = millis(self.phase_start.elapsed());
        self.phase_start += Duration::from_millis(spent);
        let total = match self.phase {
            RunPhase::Inspecting => &mut self.report.inspecting_ms,
            RunPhase::Waiting => &mut self.report.waiting_ms,
            RunPhase::Compacting => &mut self.report.compacting_ms,
        };
        *total += spent;
        self.phase = phase;
        self.control.update(|progress| {
            progress.phase = phase;
            progress.waiting = waiting;
        });
    }

    /// Lets the progress move within a long step.
    pub fn show_running(&mut self, bytes: u64) {
        let more = bytes.min(self.bytes_left).saturating_sub(self.bytes_shown);
        self.bytes_shown += more;
        self.control.update(|progress| progress.bytes_done += more);
    }

    pub fn note_planning(&mut self, took: Duration) {
        self.planning += took;
    }

    pub fn look_at_inputs(&self, step: &Step, cache: &TablePropertiesCache) -> StepInputs {
        let mut inputs = StepInputs::default();
        for number in &step.inputs {
            let Some(path) = cache.path(*number) else { continue };
            let Ok(metadata) = fs::metadata(path) else { continue };
            let bytes = metadata.len();
            inputs.files.push((path.to_owned(), bytes));
            inputs.linked_bytes += if metadata.nlink() > 1 { bytes } else { 0 };
            inputs.original_bytes += if self.outputs.contains(number) { 0 } else { bytes };
        }
        inputs
    }

    pub fn note_completed(
        &mut self,
        step: &Step,
        inputs: StepInputs,
        output: &StepOutput,
        took: Duration,
    ) {
        let report = &mut self.report;
        report.steps += 1;
        report.longest_step_ms = report.longest_step_ms.max(millis(took));
        report.bytes_read += step.input_bytes;
        report.bytes_written += output.bytes;
        report.files_rewritten += step.inputs.len() as u64;
        report.held_by_links_bytes += inputs.linked_bytes;
        self.linked_bytes += inputs.linked_bytes;
        self.inputs.extend(&step.inputs);
        self.outputs.extend(&output.numbers);
        self.held.extend(inputs.files);
        self.control.update(|progress| {
            progress.bytes_read += step.input_bytes;
            progress.bytes_written += output.bytes;
        });
        self.advance(inputs.original_bytes);
    }

    /// What replaced files still take in the folder, for an iterator or another compaction.
    pub fn held_bytes(&mut self) -> u64 {
        // With a rate for deletions, RocksDB first renames a file.
        self.held.retain(|(path, _)| path.exists() || path.with_extension("sst.trash").exists());
        self.held.iter().map(|(_, bytes)| bytes).sum()
    }

    /// A step has worked if its inputs are gone, whatever RocksDB returned.
    pub fn check_replaced(&self, lsm: &Lsm) -> Result<()> {
        match lsm.files().find(|file| self.inputs.contains(&file.number)) {
            None => Ok(()),
            Some(file) => Err(Error::new(
                ErrorCode::StepFailed,
                format!(
                    "RocksDB reported that it compacted file {}, but the file is still live. See \
                     the database's LOG file.",
                    file.number
                ),
            )),
        }
    }

    pub fn close(&mut self, finished: bool) {
        if finished {
            self.advance(u64::MAX);
        }
        self.enter(RunPhase::Inspecting, None);
        self.report.planning_ms += millis(self.planning);
        self.report.held_by_iterators_bytes = self.held_bytes();
    }

    fn advance(&mut self, bytes: u64) {
        let bytes = bytes.min(self.bytes_left);
        self.bytes_left -= bytes;
        self.bytes_done += bytes;
        let shown = bytes.min(self.bytes_shown);
        self.bytes_shown -= shown;
        self.control.update(|progress| progress.bytes_done += bytes - shown);
    }
}
