//! What a TabletServer says to the engine before each step.

use std::sync::OnceLock;

use dredge_core::Result;
use dredge_engine::Host;

use super::WorkerContext;
use crate::fluss::LiveFamily;

pub(super) struct ServerHost<'a> {
    pub family: &'a dyn LiveFamily,
    pub shared: &'a WorkerContext,
    pub disk_budget: u64,
    pub erasing: Option<&'a ErasureStart>,
}

/// An erasure's steps wait until they can drop every row that was deleted before it began.
pub(super) struct ErasureStart {
    pub log_end_offset: i64,
    pub leader_epoch: i32,
    /// RocksDB's latest write, once it had all of that log.
    pub sequence: OnceLock<u64>,
}

impl ErasureStart {
    fn reason_to_wait(&self, family: &dyn LiveFamily) -> Result<Option<&'static str>> {
        let writes = family.writes()?;
        if writes.log_offset.max(0) < self.log_end_offset {
            return Ok(Some("the bucket's followers have yet to confirm its last writes"));
        }
        let sequence = *self.sequence.get_or_init(|| writes.sequence);
        let snapshots = ["rocksdb.num-snapshots", "rocksdb.oldest-snapshot-sequence"];
        let is_pinned = match family.properties(&snapshots)?[..] {
            [Some(0), _] => false,
            [_, oldest] => oldest < Some(sequence),
            _ => true,
        };
        Ok(is_pinned.then_some("a scan that began before the erasure still sees deleted rows"))
    }
}

impl Host for ServerHost<'_> {
    fn reason_to_wait(&self, disk_bytes: u64) -> Result<Option<String>> {
        let guards = self.family.guards()?;
        if !(self.shared.is_connected)() {
            return Ok(Some("the server is not connected to ZooKeeper".to_owned()));
        }
        if let Some(start) = self.erasing
            && let Some(reason) = start.reason_to_wait(self.family)?
        {
            return Ok(Some(reason.to_owned()));
        }
        // The server's other threads may be starting steps like this one.
        let of_all_threads = disk_bytes.saturating_mul(self.shared.task_threads.into());
        Ok(guards.reason_to_wait(of_all_threads.min(self.disk_budget)))
    }
}
