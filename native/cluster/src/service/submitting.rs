//! Starts an operation, at most once for each request id.

use dredge_core::protocol::control::{Admission, Submission};
use dredge_core::protocol::{Node, Operation, OperationId, Receipt};
use dredge_core::request::{Arguments, Request, RequestKey, Scope};
use dredge_core::{Error, Result};
use tracing::info;

use super::Service;
use crate::catalog::Catalog;
use crate::clock::now;
use crate::host::Right;

impl Service<'_> {
    pub(super) async fn submit(&self, arguments: &Arguments) -> Result<OperationId> {
        let (request, key) = arguments.parse()?;
        // Before any lookup, so that a refusal says nothing about what exists.
        self.require(Right::Alter, &request.scope)?;
        let scope = match Catalog(&self.zookeeper).spell(&request.scope).await {
            Ok(scope) => scope,
            // A repeated request gets its operation even if the table has been dropped since.
            Err(error) => {
                let place = |scope: &Scope| {
                    let (database, table, _) = scope.names();
                    (database.to_owned(), table.map(str::to_owned))
                };
                let earlier = self
                    .answer_to(&key)
                    .await?
                    .filter(|earlier| place(&earlier.request.scope) == place(&request.scope));
                return earlier.map(|operation| operation.id).ok_or(error);
            }
        };
        let submitter = self.caller.principal().to_owned();
        self.start_or_find(&Submission { key, request: Request { scope, ..request }, submitter })
            .await
    }

    /// Clean-up removes a plan that loses the race for the place.
    async fn start_or_find(&self, submission: &Submission) -> Result<OperationId> {
        let Request { mode, scope, options } = &submission.request;
        loop {
            // In this order: if an earlier try claims the place meanwhile, its receipt is seen.
            let active = self.zookeeper.read(&Node::Active).await?;
            match self.answer_to(&submission.key).await? {
                Some(earlier) if earlier.request == submission.request => return Ok(earlier.id),
                Some(earlier) => return Err(reused(&earlier.id)),
                None => {}
            }
            match submission.admit(active.as_ref(), now())? {
                Admission::Join(txn) => drop(self.zookeeper.commit(&txn).await?),
                Admission::Vacant(vacancy) => {
                    let plan = Catalog(&self.zookeeper).plan(scope).await?;
                    let (id, total) = (new_id(), plan.total());
                    self.storage.write_plan(&id, &plan).await?;
                    let claim = submission.claim(&vacancy, id.clone(), total, now());
                    if self.zookeeper.commit(&claim).await? {
                        let caller = self.caller_name();
                        info!(
                            "Operation {id} by {caller}: {mode} of {scope}, {total} buckets, {options}."
                        );
                    }
                }
            }
        }
    }

    /// The operation that has already answered this request id.
    async fn answer_to(&self, key: &RequestKey) -> Result<Option<Operation>> {
        match self.zookeeper.read::<Receipt>(&Node::Receipt(key.clone())).await? {
            Some(stored) => self.operation(&stored.value?.operation).await.map(Some),
            None => Ok(None),
        }
    }
}

fn new_id() -> OperationId {
    let [_, _, _, _, _, _, random @ ..] = uuid::Uuid::new_v4().into_bytes();
    OperationId::new(now(), &random)
}

fn reused(id: &OperationId) -> Error {
    Error::invalid(format!(
        "This request-id was used for a different request, operation {id}. Give each request a \
         request-id of its own."
    ))
}
