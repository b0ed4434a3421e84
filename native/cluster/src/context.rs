//! What a server's driver and its requests share.

use std::sync::Arc;

use dredge_control::api::{Greeting, Revision, ServerId};

use crate::MetricsSnapshot;
use crate::fluss::{JvmThreadPool, Peers};
use crate::metrics::SharedMetrics;
use crate::permits::RequestPermits;
use crate::storage::{Storage, Uploads};

#[derive(Clone)]
pub struct ServerContext {
    /// `None` in the coordinator.
    pub server: Option<ServerId>,
    pub storage: Storage,
    pub uploads: Uploads,
    /// Where Fluss puts snapshots, unless it gives each table a folder.
    pub remote: String,
    pub peers: Peers,
    pub report_pool: JvmThreadPool,
    pub bucket_pool: JvmThreadPool,
    pub permits: Arc<RequestPermits>,
    pub layout: String,
    pub metrics: SharedMetrics,
}

impl ServerContext {
    pub fn greeting(&self) -> Greeting {
        let MetricsSnapshot { is_ready, obstacle, .. } = self.metrics.read();
        Greeting {
            version: env!("CARGO_PKG_VERSION").to_owned(),
            layout: self.layout.clone(),
            is_ready,
            obstacle,
            revision: Some(Revision::CURRENT),
        }
    }
}
