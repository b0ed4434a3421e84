//! The steps that are running, each on its own thread.

use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::{Builder, Scope};
use std::time::{Duration, Instant};

use dredge_core::picker::{Step, StepKind};
use dredge_core::{Error, ErrorCode, Result};

use super::RunContext;
use super::write_behind::WriteBehind;
use crate::file_number;

/// RocksDB's words for a step that it turned down, unharmed, because its files had changed.
const CONFLICTS: [&str; 5] = [
    "currently being compacted",
    "already being compacted",
    "A running compaction is writing",
    "does not exist in column family",
    "Cannot compact file to up level",
];

pub(super) struct RunningStep {
    id: u64,
    pub step: Step,
    pub inputs: StepInputs,
}

/// A step's input files, as they were just before it.
#[derive(Default)]
pub(super) struct StepInputs {
    pub files: Vec<(PathBuf, u64)>,
    pub linked_bytes: u64,
    /// The part that was not written by this run.
    pub original_bytes: u64,
}

impl StepInputs {
    /// Freeing a large file takes the kernel milliseconds. While it is open here, that falls to
    /// whoever closes it, and RocksDB's call returns sooner.
    fn open_large(&self) -> Vec<fs::File> {
        const LARGE_BYTES: u64 = 1 << 20;
        const MAX_OPEN: usize = 32;
        let large = self.files.iter().filter(|(_, bytes)| *bytes >= LARGE_BYTES);
        large.filter_map(|(path, _)| fs::File::open(path).ok()).take(MAX_OPEN).collect()
    }
}

pub(super) struct EndedStep {
    pub result: Result<Option<StepOutput>>,
    pub took: Duration,
}

/// What a step wrote. A step that met a conflict, or was dropped, has none.
pub(super) struct StepOutput {
    pub numbers: Vec<u64>,
    pub bytes: u64,
    pub l0_growth: u64,
}

pub(super) struct Steps<'scope, 'a> {
    scope: &'scope Scope<'scope, 'a>,
    context: &'a RunContext<'a>,
    running: Vec<RunningStep>,
    started: u64,
    sender: Sender<(u64, EndedStep)>,
    receiver: Receiver<(u64, EndedStep)>,
    /// Tells the write-behind thread whether any step is running.
    busy: Sender<bool>,
}

impl<'scope, 'a> Steps<'scope, 'a> {
    pub fn new(
        scope: &'scope Scope<'scope, 'a>,
        context: &'a RunContext<'a>,
        folder: &Path,
    ) -> Self {
        let (sender, receiver) = channel();
        let (busy, changes) = channel();
        if let Some(watcher) = WriteBehind::watch(folder, context.threads()) {
            let thread = Builder::new().name("dredge-write".into());
            // Not scoped: the kernel takes milliseconds to close a watch, and the run need not
            // wait.
            drop(thread.spawn(move || watcher.run(&changes)));
        }
        Self { scope, context, running: Vec::new(), started: 0, sender, receiver, busy }
    }

    pub fn running(&self) -> impl ExactSizeIterator<Item = &Step> {
        self.running.iter().map(|running| &running.step)
    }

    /// The part of the running steps' inputs that this run did not write.
    pub fn original_share(&self) -> f64 {
        let original: u64 = self.running.iter().map(|step| step.inputs.original_bytes).sum();
        let all: u64 = self.running().map(|step| step.input_bytes).sum();
        original as f64 / all.max(1) as f64
    }

    pub fn is_idle(&self) -> bool {
        self.running.is_empty()
    }

    /// With `has_spare_disk`, the next step may start while this one's inputs are being freed.
    pub fn start(&mut self, step: Step, inputs: StepInputs, has_spare_disk: bool) -> Result<()> {
        let freed_last = if has_spare_disk { inputs.open_large() } else { Vec::new() };
        self.started += 1;
        let id = self.started;
        let context = self.context;
        let sender = self.sender.clone();
        let copy = step.clone();
        let work = move || {
            let start = Instant::now();
            let result = catch_unwind(AssertUnwindSafe(|| compact(context, &copy)))
                .unwrap_or_else(|panic| Err(Error::from_panic(panic.as_ref())));
            // The receiver has gone only if the run is already failing.
            drop(sender.send((id, EndedStep { result, took: start.elapsed() })));
            drop(freed_last);
        };
        Builder::new().name("dredge-step".into()).spawn_scoped(self.scope, work).map_err(|e| {
            Error::new(ErrorCode::Overloaded, format!("Cannot start a thread for a step: {e}."))
        })?;
        self.running.push(RunningStep { id, step, inputs });
        self.announce();
        Ok(())
    }

    pub fn next_ended(&mut self, timeout: Duration) -> Option<(RunningStep, EndedStep)> {
        let (id, ended) = self.receiver.recv_timeout(timeout).ok()?;
        let index = self.running.iter().position(|running| running.id == id)?;
        let running = self.running.remove(index);
        self.announce();
        Some((running, ended))
    }

    fn announce(&self) {
        // There may be no such thread.
        let _ = self.busy.send(!self.is_idle());
    }
}

fn compact(context: &RunContext, step: &Step) -> Result<Option<StepOutput>> {
    let l0_files = || Ok(context.properties(["rocksdb.num-files-at-level0"])?[0].unwrap_or(0));
    // Nothing else can run beside a drain, so it may use all the threads itself.
    let subcompactions = if step.kind == StepKind::Drain { context.threads() } else { 1 };
    let l0_before: u64 = l0_files()?;
    let paths = match context.compactor.compact(step, subcompactions) {
        Ok(paths) => paths,
        Err(error) if error.code == ErrorCode::Interrupted && context.control.is_stopped() => {
            return Ok(None);
        }
        Err(error) if error.code != ErrorCode::StepFailed => return Err(error),
        Err(error) if CONFLICTS.iter().any(|words| error.message.contains(words)) => {
            return Ok(None);
        }
        Err(error) => return Err(failed(step, &error.message)),
    };
    // A background compaction can have taken an output already; it then goes uncounted.
    let size = |path: &PathBuf| fs::metadata(path).map_or(0, |metadata| metadata.len());
    Ok(Some(StepOutput {
        bytes: paths.iter().map(size).sum(),
        // The others are blob files.
        numbers: paths.iter().filter_map(|path| file_number(path)).collect(),
        l0_growth: l0_files()?.saturating_sub(l0_before),
    }))
}

fn failed(step: &Step, cause: &str) -> Error {
    Error::new(
        ErrorCode::StepFailed,
        format!(
            "RocksDB failed to compact {} files into L{}: {cause}. See the database's LOG file.",
            step.inputs.len(),
            step.output_level
        ),
    )
}
