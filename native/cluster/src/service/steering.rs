//! Pauses, resumes, changes and cancels an operation.

use std::time::{Duration, Instant};

use dredge_control::api::{CompactionStatus, OperationId};
use dredge_control::records::Node;
use dredge_control::rules::admission::{Steering, steer};
use dredge_core::Result;
use tracing::info;

use super::Service;
use crate::fluss::Right;

/// Usually enough for a step and a snapshot, so that the reply can say PAUSED.
const PAUSE_TIMEOUT: Duration = Duration::from_secs(5);
const POLL: Duration = Duration::from_millis(100);

impl Service<'_> {
    pub(super) async fn steer(&self, id: Option<String>, change: Steering) -> Result<OperationId> {
        let id = self.permitted(Right::Alter, id).await?.id;
        loop {
            let active = self.zookeeper.read(&Node::Active).await?;
            let Some(txn) = steer(active.as_ref(), &self.status(&id).await?, change)? else {
                break;
            };
            if self.zookeeper.commit(&txn).await? {
                info!("Operation {id} is {change} by {}.", self.caller_name());
                break;
            }
        }
        let permit = match change {
            Steering::Pause => self.context.permits.take_to_await_pause(),
            _ => None,
        };
        let start = Instant::now();
        while permit.is_some() && start.elapsed() < PAUSE_TIMEOUT {
            let status = self.status(&id).await?;
            if status.compaction_status == CompactionStatus::Paused || !status.pause_requested {
                break;
            }
            tokio::time::sleep(POLL).await;
        }
        Ok(id)
    }
}
