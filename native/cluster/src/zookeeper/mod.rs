//! ZooKeeper: a session that renews itself, reads and transactions, and a watched mirror.

mod config;
mod connection;
mod mirror;
mod session;

pub use config::ZooKeeperConfig;
pub use connection::{Connection, Entry};
pub use mirror::{Interest, Mirror};
pub use session::ZooKeeper;
