//! Starts an operation, at most once for each request id.

use std::time::{Duration, Instant};

use dredge_control::api::{Arguments, Call, OperationId, Request, RequestKey, Revision};
use dredge_control::records::{
    Choice, IdempotencyRecord, LeaderNode, Node, Operation, Plan, Target,
};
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
/// For an automatic operation to stop. It leaves a request the time to choose its buckets.
const PREEMPTION_TIMEOUT: Duration = Duration::from_secs(10);
const LOOKUP_BATCH: usize = 1000;

impl Service<'_> {
    pub(super) async fn submit(
        &self,
        arguments: &Arguments,
        deadline: Instant,
    ) -> Result<OperationId> {
        arguments.check_fit(Call::Compact)?;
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
        let submission = Submission { key, request, submitter, schedule: None };
        self.start_or_find(&submission, earlier.as_ref(), deadline).await
    }

    /// Refuses a `feature` while a server that runs Dredge lacks its revision.
    pub(super) async fn require_revision(&self, feature: &str, revision: Revision) -> Result<()> {
        let servers = Catalog(&self.zookeeper).live_servers().await?;
        let leader = self.zookeeper.read::<LeaderNode>(&Node::Leader).await?;
        let coordinator = leader.and_then(|stored| Some(stored.value.ok()?.revision));
        servers.require(feature, revision, coordinator)
    }

    /// Clean-up removes a plan that loses the race to become active.
    async fn start_or_find(
        &self,
        submission: &Submission,
        earlier: Option<&Operation>,
        deadline: Instant,
    ) -> Result<OperationId> {
        let request @ Request { mode, scope, options } = &submission.request;
        let start = Instant::now();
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
                Admission::Wait(busy) if start.elapsed() > PREEMPTION_TIMEOUT => return Err(busy),
                Admission::Wait(_) => tokio::time::sleep(POLL).await,
                Admission::Vacant(vacancy) => {
                    let (mut choice, layout) = self.prepare(request, earlier).await?;
                    self.look_inside(&mut choice, request, deadline).await?;
                    let plan = &choice.plan;
                    if options.erases {
                        self.forget_old_keys(plan).await?;
                    }
                    let id = new_id();
                    let total = plan.total();
                    self.context.storage.write_plan(&id, plan).await?;
                    let claim = submission.claim(&vacancy, id.clone(), &choice, layout, now());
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

    /// The buckets, and the layout that a MIGRATE aims at. Fails unless the servers can do it.
    async fn prepare(
        &self,
        request: &Request,
        earlier: Option<&Operation>,
    ) -> Result<(Choice, Option<String>)> {
        self.read_slots().await?;
        let choice = self.choose(request, earlier).await?;
        let start = Instant::now();
        let servers = loop {
            let servers = Catalog(&self.zookeeper).live_servers().await?;
            match self.check_leaders(&choice.plan, &servers).await {
                Ok(()) => break servers,
                Err(error) if start.elapsed() >= READINESS_TIMEOUT => return Err(error),
                Err(_) => tokio::time::sleep(POLL).await,
            }
        };
        if request.options.erases {
            self.require_revision("erase", Revision::ERASURE).await?;
        }
        if request.has_selectors() {
            self.require_revision("This selector", Revision::SELECTORS).await?;
        }
        let layout = if request.mode == Mode::Migrate { servers.common_layout()? } else { None };
        earlier.map_or(Ok(()), |earlier| earlier.check_same_layout(layout.as_deref()))?;
        Ok((choice, layout))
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
