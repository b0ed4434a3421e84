//! Starts an operation, at most once for each request id.

use std::time::{Duration, Instant};

use dredge_control::api::{Arguments, OperationId, Request, RequestKey, Revision, Scope};
use dredge_control::records::{IdempotencyRecord, LeaderNode, Node, Operation, Plan, Target};
use dredge_control::rules::admission::{Admission, Submission};
use dredge_control::rules::coordinator::Location;
use dredge_control::rules::servers::LiveServers;
use dredge_core::{Error, Mode, Result};
use tracing::info;

use super::Service;
use crate::clock::{new_id, now};
use crate::fluss::{Catalog, Right};

/// Fluss and Dredge each have a ZooKeeper session, and one comes up a moment before the other.
const READINESS_TIMEOUT: Duration = Duration::from_secs(3);
const POLL: Duration = Duration::from_millis(200);
const LOOKUP_BATCH: usize = 1000;

impl Service<'_> {
    pub(super) async fn submit(&self, arguments: &Arguments) -> Result<OperationId> {
        let key = arguments.key()?;
        let (request, earlier) = self.understand(arguments, Right::Alter).await?;
        // A repeated request gets its operation even if the table has been dropped since.
        if let Some(first) = self.answer_to(&key).await?
            && request.repeats(&first.request)
        {
            return Ok(first.id);
        }
        let scope = self.canonicalize(&request, earlier.as_ref()).await?;
        let request = Request { scope, ..request };
        let submitter = self.caller.principal().to_owned();
        self.start_or_find(
            &Submission { key, request, submitter, is_automatic: false },
            earlier.as_ref(),
        )
        .await
    }

    /// Also gives the operation that the request continues. It looks up no name, so that a refusal
    /// says nothing about what exists.
    pub(super) async fn understand(
        &self,
        arguments: &Arguments,
        right: Right,
    ) -> Result<(Request, Option<Operation>)> {
        let earlier = match arguments.continues()? {
            Some(id) => Some(self.permitted(right, Some(id.to_string())).await?),
            None => None,
        };
        let request = arguments.request(earlier.as_ref().map(|earlier| &earlier.request))?;
        self.require(right, &request.scope).map(|()| (request, earlier))
    }

    /// A continuation has its buckets by id, so its scope need not exist any more.
    pub(super) async fn canonicalize(
        &self,
        request: &Request,
        earlier: Option<&Operation>,
    ) -> Result<Scope> {
        match earlier {
            Some(earlier) if earlier.request.scope == request.scope => Ok(request.scope.clone()),
            _ => Catalog(&self.zookeeper).canonicalize(&request.scope).await,
        }
    }

    pub(super) async fn plan(
        &self,
        request: &Request,
        earlier: Option<&Operation>,
    ) -> Result<Plan> {
        let catalog = Catalog(&self.zookeeper);
        let storage = &self.context.storage;
        let Some(earlier) = earlier else { return catalog.plan(&request.scope).await };
        request.check_continues(&earlier.request)?;
        // It may have ended, with more results, since it was read.
        let earlier = self.operation(&earlier.id).await?;
        let is_erasure = request.options.erases;
        if earlier.tally.succeeded == earlier.total && !is_erasure {
            return Err(Error::invalid(format!(
                "Nothing is left to continue: every bucket of operation {} has succeeded. Leave \
                 out 'continue' to compact them again.",
                earlier.id
            )));
        }
        // A bucket whose result was never saved is compacted again.
        let (results, _) = storage.saved_results(&earlier, |_| true).await?;
        let plan = storage.read_plan(&earlier.id).await?;
        if is_erasure {
            return Ok(plan.repeated(&results, &catalog.plan(&request.scope).await?));
        }
        // If all of them were dropped, the continuation succeeds with no bucket.
        catalog.without_dropped(&plan.unfinished(&results)).await
    }

    /// Clean-up removes a plan that loses the race to become active.
    async fn start_or_find(
        &self,
        submission: &Submission,
        earlier: Option<&Operation>,
    ) -> Result<OperationId> {
        let request @ Request { mode, scope, options } = &submission.request;
        loop {
            // Read in this order, so that we see an earlier try that has just become active.
            let active = self.zookeeper.read(&Node::Active).await?;
            match self.answer_to(&submission.key).await? {
                Some(first) if first.request == *request => return Ok(first.id),
                Some(first) => return Err(reused(&first.id)),
                None => {}
            }
            match submission.admit(active.as_ref(), now())? {
                Admission::Join(txn) => drop(self.zookeeper.commit(&txn).await?),
                Admission::Preempt(txn) => {
                    // Only a request that could start is worth stopping for.
                    self.prepare(request, earlier).await?;
                    if self.zookeeper.commit(&txn).await? {
                        info!("The automatic operation makes way for {}.", self.caller_name());
                    }
                }
                Admission::Vacant(vacancy) => {
                    let (plan, layout) = self.prepare(request, earlier).await?;
                    if options.erases {
                        self.forget_old_keys(&plan).await?;
                    }
                    let id = new_id();
                    let total = plan.total();
                    self.context.storage.write_plan(&id, &plan).await?;
                    let claim = submission.claim(&vacancy, id.clone(), total, layout, now());
                    if self.zookeeper.commit(&claim).await? {
                        let caller = self.caller_name();
                        info!(
                            "Operation {id} by {caller}: {mode} of {scope}, {total} buckets, \
                             {options}."
                        );
                    }
                }
            }
        }
    }

    /// The plan, and the layout that a MIGRATE aims at. Fails unless the servers can carry it out.
    async fn prepare(
        &self,
        request: &Request,
        earlier: Option<&Operation>,
    ) -> Result<(Plan, Option<String>)> {
        self.read_slots().await?;
        let plan = self.plan(request, earlier).await?;
        let start = Instant::now();
        let servers = loop {
            let servers = Catalog(&self.zookeeper).live_servers().await?;
            match self.check_leaders(&plan, &servers).await {
                Ok(()) => break servers,
                Err(error) if start.elapsed() >= READINESS_TIMEOUT => return Err(error),
                Err(_) => tokio::time::sleep(POLL).await,
            }
        };
        if request.options.erases {
            let leader = self.zookeeper.read::<LeaderNode>(&Node::Leader).await?;
            let coordinator = leader.and_then(|stored| Some(stored.value.ok()?.revision));
            servers.require("erase", Revision::ERASURE, coordinator)?;
        }
        let layout = if request.mode == Mode::Migrate { servers.common_layout()? } else { None };
        earlier.map_or(Ok(()), |earlier| earlier.check_same_layout(layout.as_deref()))?;
        Ok((plan, layout))
    }

    async fn check_leaders(&self, plan: &Plan, servers: &LiveServers) -> Result<()> {
        let mut targets = plan.targets().peekable();
        while !servers.is_complete() && targets.peek().is_some() {
            let batch: Vec<Target> = targets.by_ref().take(LOOKUP_BATCH).collect();
            for (target, (_, location)) in
                batch.iter().zip(Catalog(&self.zookeeper).locate(&batch).await?)
            {
                if let Location::Leader(leader) = location {
                    servers.check_leader(target, leader)?;
                }
            }
        }
        Ok(())
    }

    /// The operation that has already answered this request id.
    async fn answer_to(&self, key: &RequestKey) -> Result<Option<Operation>> {
        match self.zookeeper.read::<IdempotencyRecord>(&Node::Idempotency(key.clone())).await? {
            Some(stored) => self.operation(&stored.value?.operation).await.map(Some),
            None => Ok(None),
        }
    }
}

fn reused(id: &OperationId) -> Error {
    Error::invalid(format!(
        "This request-id was used for a different request, operation {id}. Give each request a \
         request-id of its own."
    ))
}
