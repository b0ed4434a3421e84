//! Runs `core`'s cluster rules inside a Fluss server, over ZooKeeper and remote storage.

mod catalog;
mod cleaner;
mod clock;
mod coordinator;
mod executor;
pub mod host;
mod server;
mod service;
mod storage;
mod worker;
mod zookeeper;

pub use server::{Role, Server, ServerConfig};
