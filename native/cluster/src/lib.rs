//! Runs `core`'s cluster rules inside a Fluss server, over ZooKeeper and remote storage.

mod auto;
mod board;
mod catalog;
mod chore;
mod cleaner;
mod clock;
mod coordinator;
mod executor;
mod expiry;
pub mod host;
mod peers;
mod pool;
mod self_test;
mod server;
mod service;
mod snapshots;
mod storage;
mod survey;
mod worker;
mod zookeeper;

pub use board::MetricsSnapshot;
pub use self_test::self_test;
pub use server::{Role, Server, ServerConfig};
