//! Where a server's driver posts how it is doing, for other threads to read.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use dredge_core::protocol::metrics::Metric;
use serde::Serialize;

#[derive(Clone, Default)]
pub struct Board(Arc<Mutex<Notice>>);

#[derive(Clone, Default, Serialize)]
pub struct Notice {
    pub is_ready: bool,
    pub metrics: Vec<Metric>,
}

impl Board {
    pub fn post(&self, is_ready: bool, metrics: Vec<Metric>) {
        *self.notice() = Notice { is_ready, metrics };
    }

    pub fn read(&self) -> Notice {
        self.notice().clone()
    }

    fn notice(&self) -> MutexGuard<'_, Notice> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
