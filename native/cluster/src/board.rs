//! Where a server's driver posts how it is doing, for other threads to read.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use dredge_core::protocol::View;
use dredge_core::protocol::metrics::Metric;
use serde::Serialize;
use tracing::warn;

#[derive(Clone, Default)]
pub struct Board(Arc<Mutex<Notice>>);

#[derive(Clone, Default, Serialize)]
pub struct Notice {
    pub is_ready: bool,
    pub metrics: Vec<Metric>,
    /// What keeps a connected server from working.
    #[serde(skip)]
    pub obstacle: Option<String>,
}

impl Board {
    pub fn post(&self, is_connected: bool, metrics: Vec<Metric>) {
        let mut notice = self.notice();
        notice.is_ready = is_connected && notice.obstacle.is_none();
        notice.metrics = metrics;
    }

    /// A server is not ready while it follows a record that a newer one wrote.
    pub fn check(&self, view: &View) {
        let obstacle = view.check_understood().err().map(|error| error.message);
        let mut notice = self.notice();
        if let Some(new) = obstacle.as_ref().filter(|_| notice.obstacle != obstacle) {
            warn!("{new}");
        }
        notice.obstacle = obstacle;
    }

    pub fn read(&self) -> Notice {
        self.notice().clone()
    }

    fn notice(&self) -> MutexGuard<'_, Notice> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
