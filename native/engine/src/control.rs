//! Watching and stopping a run from other threads.

use std::time::Duration;

use dredge_core::picker::RunProgress;
use parking_lot::{Condvar, Mutex};

/// Runs that use one `RunControl` after another add to the same progress.
#[derive(Debug, Default)]
pub struct RunControl {
    state: Mutex<ControlState>,
    stopped: Condvar,
}

#[derive(Debug, Default)]
struct ControlState {
    stopped: bool,
    progress: RunProgress,
}

impl RunControl {
    /// Asks the run to end after the steps that are running, or at once if it is waiting.
    pub fn stop(&self) {
        self.state.lock().stopped = true;
        self.stopped.notify_all();
    }

    pub fn is_stopped(&self) -> bool {
        self.state.lock().stopped
    }

    pub fn progress(&self) -> RunProgress {
        self.state.lock().progress.clone()
    }

    pub(crate) fn update(&self, change: impl FnOnce(&mut RunProgress)) {
        change(&mut self.state.lock().progress);
    }

    pub(crate) fn sleep(&self, duration: Duration) {
        self.stopped.wait_while_for(&mut self.state.lock(), |state| !state.stopped, duration);
    }
}
