//! Runs the cluster's rules inside a Fluss server, over ZooKeeper and remote storage.

mod clock;
mod context;
mod coordinator;
pub mod fluss;
mod metrics;
mod permits;
mod server;
mod service;
mod snapshot_cleaner;
mod storage;
mod tablet;
mod zookeeper;

pub use metrics::MetricsSnapshot;
pub use server::{Role, Server, ServerConfig};
pub use tablet::self_test;
