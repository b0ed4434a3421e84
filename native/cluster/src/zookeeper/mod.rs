//! ZooKeeper: a session that renews itself, reads and transactions, and a watched cache.

mod cache;
mod config;
mod connection;
mod session;

pub use cache::{Interest, ZkCache};
pub use config::ZooKeeperConfig;
pub use connection::{ZkConnection, ZkEntry};
pub use session::ZooKeeper;
