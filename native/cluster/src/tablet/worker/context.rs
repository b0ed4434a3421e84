//! What all workers of a server share.

use crate::storage::Uploads;
use crate::tablet::clearer::Clearer;

pub struct WorkerContext {
    /// Whether the server has its place in ZooKeeper right now.
    pub is_connected: Box<dyn Fn() -> bool + Send + Sync>,
    pub task_threads: u32,
    pub uploads: Uploads,
    /// Tests of a worker have none.
    pub clearer: Option<Clearer>,
}
