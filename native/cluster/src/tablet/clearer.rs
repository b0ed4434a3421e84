//! Has an erased bucket's other copies cleared: by every TabletServer, and in remote storage.

use std::time::{Duration, Instant};

use dredge_control::api::{Command, Erasure};
use dredge_control::records::{Assignment, SlotId};
use dredge_control::rules::erasure::Unseen;
use dredge_core::{Error, Result};
use dredge_engine::RunControl;
use serde::de::IgnoredAny;
use tokio::runtime::Handle;
use tracing::warn;

use crate::snapshot_cleaner::SnapshotCleaner;
use crate::zookeeper::ZooKeeper;

const SERVER_LIMIT: Duration = Duration::from_secs(30);
/// The coordinator's clean-up goes on with what is left in remote storage after this.
const LIMIT: Duration = Duration::from_secs(120);
const POLL: Duration = Duration::from_millis(5);

#[derive(Clone)]
pub struct Clearer {
    pub runtime: Handle,
    pub zookeeper: ZooKeeper,
    pub cleaner: SnapshotCleaner,
}

impl Clearer {
    /// For a worker's thread. It only logs what it could not clear, since the report looks itself.
    pub fn clear(
        &self,
        assignment: &Assignment,
        slot: SlotId,
        erasure: Erasure,
        control: &RunControl,
    ) {
        let (clearer, assignment) = (self.clone(), assignment.clone());
        let task = self.runtime.spawn(async move {
            let outcomes =
                tokio::join!(clearer.on_servers(slot), clearer.in_storage(&assignment, erasure));
            for error in <[_; 2]>::from(outcomes).into_iter().filter_map(Result::err) {
                let Assignment { operation, target, .. } = &assignment;
                warn!("Operation {operation} has not cleared every copy of {target}. {error}");
            }
        });
        let start = Instant::now();
        while !task.is_finished() && !control.is_stopped() && start.elapsed() < LIMIT {
            std::thread::sleep(POLL);
        }
        task.abort();
    }

    async fn on_servers(&self, SlotId { server, lane }: SlotId) -> Result<()> {
        let command = Command::ClearCopies { server, lane };
        let zookeeper = self.zookeeper.current()?;
        let peers = &self.cleaner.peers;
        for (id, answer) in peers.ask_about_disks(&zookeeper, &command, SERVER_LIMIT).await? {
            if let Err::<IgnoredAny, _>(Unseen::Failed(error)) = answer {
                return Err(Error::unavailable(format!("On server {id}: {error}")));
            }
        }
        Ok(())
    }

    async fn in_storage(&self, assignment: &Assignment, erasure: Erasure) -> Result<()> {
        let folder = self.cleaner.uploads.folder(assignment, erasure.snapshot_id);
        self.cleaner.clean(&self.zookeeper.current()?, folder, true).await.map(drop)
    }
}
