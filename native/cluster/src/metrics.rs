//! Where a server's driver posts how it is doing, for other threads to read.

use std::sync::Arc;

use dredge_control::records::ZkState;
use dredge_control::rules::metrics::Metric;
use parking_lot::Mutex;
use serde::Serialize;
use tracing::warn;

#[derive(Clone, Default)]
pub struct SharedMetrics(Arc<Mutex<MetricsSnapshot>>);

#[derive(Clone, Default, Serialize)]
pub struct MetricsSnapshot {
    pub is_ready: bool,
    pub metrics: Vec<Metric>,
    /// What keeps a connected server from working.
    #[serde(skip)]
    pub obstacle: Option<String>,
}

impl SharedMetrics {
    pub fn post(&self, is_connected: bool, metrics: Vec<Metric>) {
        let mut snapshot = self.0.lock();
        snapshot.is_ready = is_connected && snapshot.obstacle.is_none();
        snapshot.metrics = metrics;
    }

    /// A server is not ready while it follows a record that a newer one wrote.
    pub fn check(&self, zk: &ZkState) {
        let obstacle = zk.check_understood().err().map(|error| error.message);
        let mut snapshot = self.0.lock();
        if let Some(new) = obstacle.as_ref().filter(|_| snapshot.obstacle != obstacle) {
            warn!("{new}");
        }
        snapshot.obstacle = obstacle;
    }

    pub fn read(&self) -> MetricsSnapshot {
        self.0.lock().clone()
    }
}
