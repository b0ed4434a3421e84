//! Requests between servers, about the copies of buckets on this server's disks.

use dredge_control::api::{BucketId, Response, Scope, ServerId};
use dredge_control::records::{Node, Slot, SlotId, ZkState};
use dredge_core::{Error, Result, quoted};

use super::Service;
use crate::fluss::Right;
use crate::tablet::copies;

impl Service<'_> {
    pub(super) async fn find_unused_folders(&self) -> Result<Response> {
        self.tablet_server(Right::Describe)?;
        let found = self.context.bucket_pool.call(|fluss| copies::unused_sizes(fluss.replicas()));
        found.await.map(Response::UnusedFolders)
    }

    pub(super) async fn find_copies(
        &self,
        buckets: Vec<(BucketId, Option<i64>)>,
    ) -> Result<Response> {
        let server = self.tablet_server(Right::Describe)?;
        let pool = &self.context.bucket_pool;
        let found = pool.call(move |fluss| copies::find(fluss.replicas(), server, &buckets));
        found.await.map(Response::Copies)
    }

    /// The request only points to a slot. What is removed follows from the active operation.
    pub(super) async fn clear_copies(&self, slot: SlotId) -> Result<Response> {
        self.tablet_server(Right::Alter)?;
        let mut zk = ZkState::default();
        self.zookeeper.read_into(&mut zk, &[Node::Active, Node::Slot(slot)]).await?;
        let erased = zk.active().zip(zk.slot(slot)).and_then(|((active, _), (slot, _))| {
            let Slot::Reserved(assignment, reservation) = slot else { return None };
            let erasure = reservation.commit_intent.as_ref()?.erasure?;
            (assignment.operation == active.id).then_some((assignment.clone(), erasure))
        });
        let (assignment, erasure) =
            erased.ok_or_else(|| Error::invalid("That slot holds no bucket that is erased."))?;
        let operation = self.operation(&assignment.operation).await?;
        let who = format!("Operation {} by {}", operation.id, quoted(&operation.submitter));
        let bucket = assignment.target.id();
        let pool = &self.context.bucket_pool;
        pool.call(move |fluss| copies::clear(fluss.replicas(), bucket, erasure, &who)).await?;
        Ok(Response::Cleared {})
    }

    /// Buckets are named by id here, so the caller needs the right on all of them.
    fn tablet_server(&self, right: Right) -> Result<ServerId> {
        self.require(right, &Scope::Cluster)?;
        self.context.server.ok_or_else(|| Error::invalid("A coordinator has no buckets."))
    }
}
