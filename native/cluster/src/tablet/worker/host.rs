//! What a TabletServer says to the engine before each step.

use dredge_core::Result;
use dredge_engine::Host;

use super::WorkerContext;
use crate::fluss::LiveFamily;

pub(super) struct ServerHost<'a> {
    pub family: &'a dyn LiveFamily,
    pub shared: &'a WorkerContext,
    pub disk_budget: u64,
}

impl Host for ServerHost<'_> {
    fn reason_to_wait(&self, disk_bytes: u64) -> Result<Option<String>> {
        let guards = self.family.guards()?;
        if !(self.shared.is_connected)() {
            return Ok(Some("the server is not connected to ZooKeeper".to_owned()));
        }
        // The server's other threads may be starting steps like this one.
        let of_all_threads = disk_bytes.saturating_mul(self.shared.task_threads.into());
        Ok(guards.reason_to_wait(of_all_threads.min(self.disk_budget)))
    }
}
