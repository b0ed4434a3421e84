//! Before revision 3, a stopped bucket's saved work held a few of its keys.

use std::collections::BTreeSet;

use dredge_control::api::{BucketId, OperationId};
use dredge_control::records::{Node, Operation, Plan};
use dredge_core::Result;
use tracing::info;

use super::Service;
use crate::zookeeper::ZkConnection;

impl Service<'_> {
    /// For an erasure that is about to start: no operation is active, and no server is older.
    pub(super) async fn forget_old_keys(&self, plan: &Plan) -> Result<()> {
        let buckets: BTreeSet<BucketId> = plan.targets().map(|target| target.id()).collect();
        let ids = self.context.storage.operations().await?;
        let rewrites: Vec<_> = ids.iter().map(|id| self.forget_keys_in(id, &buckets)).collect();
        ZkConnection::all(rewrites).await.map(drop)
    }

    async fn forget_keys_in(&self, id: &OperationId, buckets: &BTreeSet<BucketId>) -> Result<()> {
        let record = self.zookeeper.read::<Operation>(&Node::Operation(id.clone())).await?;
        let has_no_saved_work = |operation: Operation| {
            operation.tally.succeeded == operation.total
                && operation.request.options.continues.is_none()
                && !operation.is_automatic
        };
        if record.and_then(|stored| stored.value.ok()).is_some_and(has_no_saved_work) {
            return Ok(());
        }
        if let files @ 1.. = self.context.storage.forget_keys(id, buckets).await? {
            let caller = self.caller_name();
            info!("An erasure by {caller} took keys out of {files} files of operation {id}.");
        }
        Ok(())
    }
}
