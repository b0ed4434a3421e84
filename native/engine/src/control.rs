//! Watching and stopping a run from other threads.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use dredge_core::picker::RunProgress;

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
        self.state().stopped = true;
        self.stopped.notify_all();
    }

    pub fn is_stopped(&self) -> bool {
        self.state().stopped
    }

    pub fn progress(&self) -> RunProgress {
        self.state().progress.clone()
    }

    pub(crate) fn update(&self, change: impl FnOnce(&mut RunProgress)) {
        change(&mut self.state().progress);
    }

    pub(crate) fn sleep(&self, duration: Duration) {
        drop(self.stopped.wait_timeout_while(self.state(), duration, |state| !state.stopped));
    }

    fn state(&self) -> MutexGuard<'_, ControlState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
