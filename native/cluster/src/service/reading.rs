//! The status of operations and of their buckets.

use dredge_control::api::{BucketInfo, CompactionInfo, OperationId, Response};
use dredge_control::records::{Node, Operation, Plan, ZkState};
use dredge_core::{Error, Result};
use tracing::warn;

use super::Service;
use crate::clock::now;
use crate::fluss::Right;
use crate::zookeeper::ZkConnection;

/// A reply of this many buckets is about 2 MB, and a report of them twice that.
const PAGE: u32 = 2500;
const MAX_CONSISTENT_READS: usize = 3;

impl Service<'_> {
    pub(super) async fn status(&self, id: &OperationId) -> Result<CompactionInfo> {
        let (operation, zk) = self.with_slots(self.operation(id).await?).await?;
        Ok(CompactionInfo::new(&operation, &zk, now()))
    }

    /// Those that the caller may describe, newest first.
    pub(super) async fn list(&self) -> Result<Vec<CompactionInfo>> {
        let nodes = self.zookeeper.nodes_in(Node::OPERATIONS).await?;
        let reads = nodes.iter().map(|node| self.zookeeper.read::<Operation>(node));
        let mut operations = Vec::new();
        for stored in ZkConnection::all(reads).await?.into_iter().flatten() {
            match stored.value {
                Ok(operation) if self.may(Right::Describe, &operation.request.scope)? => {
                    match self.with_slots(operation).await {
                        Ok((operation, zk)) => {
                            operations.push(CompactionInfo::new(&operation, &zk, now()));
                        }
                        Err(error) if error.is_from_newer_version() => leave_out(&error),
                        Err(error) => return Err(error),
                    }
                }
                Ok(_) => {}
                Err(error) => leave_out(&error),
            }
        }
        operations.sort_by_key(|status| std::cmp::Reverse(status.create_time));
        Ok(operations)
    }

    pub(super) async fn buckets(&self, operation: Operation, offset: u32) -> Result<Response> {
        let (operation, zk) = self.with_slots(operation).await?;
        let (_, buckets) = self.page(&operation, &zk, offset).await?;
        let next_offset = offset.checked_add(PAGE).filter(|next| *next < operation.total);
        Ok(Response::Buckets { buckets, next_offset })
    }

    pub(super) async fn page(
        &self,
        operation: &Operation,
        zk: &ZkState,
        offset: u32,
    ) -> Result<(Plan, Vec<BucketInfo>)> {
        let storage = &self.context.storage;
        let plan = storage.read_plan(&operation.id).await?;
        let indexes = offset..offset.saturating_add(PAGE).min(operation.total);
        let folded = storage.results(operation, |index| indexes.contains(&index)).await?;
        let buckets = BucketInfo::page(operation, zk, &plan, &folded, indexes);
        Ok((plan, buckets))
    }

    /// Adds the slots to a record, and reads both again if the coordinator wrote in between. After
    /// a few tries it gives what it has. A bucket may then still show as pending in this reply.
    pub(super) async fn with_slots(
        &self,
        mut operation: Operation,
    ) -> Result<(Operation, ZkState)> {
        let mut tries = 0;
        loop {
            if operation.end.is_some() {
                return Ok((operation, ZkState::default()));
            }
            let zk = self.read_slots().await?;
            let again = self.operation(&operation.id).await?;
            tries += 1;
            if again == operation || (again.end.is_none() && tries >= MAX_CONSISTENT_READS) {
                return Ok((operation, zk));
            }
            operation = again;
        }
    }

    /// With the active node. Fails if a newer server wrote any of them.
    pub(super) async fn read_slots(&self) -> Result<ZkState> {
        let mut zk = ZkState::default();
        let mut nodes = self.zookeeper.slots().await?;
        nodes.push(Node::Active);
        self.zookeeper.read_into(&mut zk, &nodes).await?;
        zk.check_understood().map(|()| zk)
    }
}

fn leave_out(error: &Error) {
    warn!("An operation is left out of a list. {error}");
}
