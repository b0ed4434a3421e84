//! Work that the coordinator repeats beside its rules. One that hangs or fails stops no other.

use dredge_core::time::Millis;
use dredge_core::{Error, Result};
use tokio::task::JoinSet;
use tracing::warn;

use crate::clock::now;

pub struct PeriodicTask {
    name: &'static str,
    interval_ms: u64,
    /// After a run that failed, or left something to do.
    retry_ms: u64,
    /// Gives whether nothing is left to do.
    running: JoinSet<Result<bool>>,
    due: Millis,
    last_error: Option<Error>,
}

impl PeriodicTask {
    pub fn new(name: &'static str, interval_ms: u64, retry_ms: u64) -> Self {
        Self { name, interval_ms, retry_ms, running: JoinSet::new(), due: 0, last_error: None }
    }

    pub fn run_soon(&mut self) {
        self.due = 0;
    }

    pub fn run_if_due<Run>(&mut self, start: impl FnOnce() -> Run)
    where
        Run: Future<Output = Result<bool>> + Send + 'static,
    {
        if let Some(joined) = self.running.try_join_next() {
            let panicked = |panic| Err(Error::internal(format!("{panic}")));
            self.note(joined.unwrap_or_else(panicked));
        }
        if self.running.is_empty() && now() >= self.due {
            self.due = now() + self.interval_ms;
            self.running.spawn(start());
        }
    }

    fn note(&mut self, outcome: Result<bool>) {
        if outcome != Ok(true) {
            self.due = self.due.min(now() + self.retry_ms);
        }
        let error = outcome.err();
        if let Some(new) = error.as_ref().filter(|_| error != self.last_error) {
            warn!("{} is unfinished, and will run again. {new}", self.name);
        }
        self.last_error = error;
    }
}
