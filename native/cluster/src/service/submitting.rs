//! Starts an operation, at most once for each request id.

use dredge_core::protocol::control::{Admission, Submission};
use dredge_core::protocol::{Node, OperationId, Plan, Receipt};
use dredge_core::request::{Arguments, Request, RequestKey};
use dredge_core::{Error, Result};
use tracing::{info, warn};

use super::Service;
use crate::catalog::Catalog;
use crate::clock::now;
use crate::host::Right;

impl Service<'_> {
    pub(super) async fn submit(&self, arguments: &Arguments) -> Result<OperationId> {
        let (mut request, key) = arguments.parse()?;
        // Before any lookup, so that a refusal says nothing about what exists.
        self.require(Right::Alter, &request.scope)?;
        let (scope, plan) = Catalog(&self.zookeeper).resolve(&request.scope).await?;
        request.scope = scope;

        let mut random = [0; 10];
        random.copy_from_slice(&uuid::Uuid::new_v4().as_bytes()[6..]);
        let submission = Submission {
            id: OperationId::new(now(), &random),
            key,
            request,
            submitter: self.caller.principal().to_owned(),
            total: plan.total(),
        };
        self.start_or_find(&submission, &plan).await
    }

    async fn start_or_find(&self, submission: &Submission, plan: &Plan) -> Result<OperationId> {
        let Submission { id, key, request, .. } = submission;
        let mut has_plan = false;
        loop {
            // In this order: if an earlier try claims the place meanwhile, its receipt is seen.
            let active = self.zookeeper.read(&Node::Active).await?;
            if let Some(earlier) = self.receipt(key, request).await? {
                if has_plan
                    && earlier != *id
                    && let Err(error) = self.storage.remove(id).await
                {
                    warn!("Clean-up will remove the unused plan {id}. {error}");
                }
                return Ok(earlier);
            }
            match submission.admit(active.as_ref(), now())? {
                Admission::Join(txn) => drop(self.zookeeper.commit(&txn).await?),
                Admission::Claim(txn) => {
                    if !has_plan {
                        self.storage.write_plan(id, plan).await?;
                        has_plan = true;
                    }
                    if self.zookeeper.commit(&txn).await? {
                        let Request { mode, scope, options } = request;
                        let (total, caller) = (plan.total(), self.caller_name());
                        info!(
                            "Operation {id} by {caller}: {mode} of {scope}, {total} buckets, {options}."
                        );
                    }
                }
            }
        }
    }

    /// The operation that has already answered this request id.
    async fn receipt(&self, key: &RequestKey, request: &Request) -> Result<Option<OperationId>> {
        let Some(stored) = self.zookeeper.read::<Receipt>(&Node::Receipt(key.clone())).await?
        else {
            return Ok(None);
        };
        let id = stored.value?.operation;
        if self.operation(&id).await?.request != *request {
            return Err(Error::invalid(format!(
                "This request-id was used for a different request, operation {id}. Give each \
                 request a request-id of its own."
            )));
        }
        Ok(Some(id))
    }
}
