//! From what a caller typed to the buckets that it means.

use std::time::Instant;

use dredge_control::api::{Arguments, Request, Scope};
use dredge_control::records::{Choice, Operation};
use dredge_control::rules::selection::BucketJudge;
use dredge_core::{Error, Result};

use super::Service;
use crate::clock::now;
use crate::fluss::{Catalog, Right, analyze};

impl Service<'_> {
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
        let catalog = Catalog(&self.zookeeper);
        if !request.options.filter.servers.is_empty() {
            catalog.live_servers().await?.check_up(&request.options.filter.servers)?;
        }
        let may_see = |resource: &_| self.caller.may(Right::Describe, resource).unwrap_or(false);
        match earlier {
            Some(earlier) if earlier.request.scope == request.scope => Ok(request.scope.clone()),
            _ => catalog.canonicalize(&request.scope, &may_see).await,
        }
    }

    /// By all that needs no look at the buckets themselves.
    pub(super) async fn choose(
        &self,
        request: &Request,
        earlier: Option<&Operation>,
    ) -> Result<Choice> {
        let catalog = Catalog(&self.zookeeper);
        let mut choice = match earlier {
            Some(earlier) => self.continuation(request, earlier).await?,
            None => catalog.choose_some(&request.scope, now()).await?,
        };
        catalog.narrow(&mut choice, &request.options.filter).await.map(|()| choice)
    }

    /// Applies `idle-for` and `min-gain`.
    pub(super) async fn look_inside(
        &self,
        choice: &mut Choice,
        request: &Request,
        deadline: Instant,
    ) -> Result<()> {
        if !request.options.filter.looks_inside() {
            return Ok(());
        }
        let mut judge = BucketJudge::new(request);
        let (peers, budget) = (&self.context.peers, request.options.disk_budget);
        let see = &mut |sighting| judge.see(&sighting, now());
        analyze(&self.zookeeper, peers, &choice.plan, budget, deadline, see).await?;
        judge.narrow(choice)
    }

    async fn continuation(&self, request: &Request, earlier: &Operation) -> Result<Choice> {
        let storage = &self.context.storage;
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
            let all = Catalog(&self.zookeeper).choose_some(&request.scope, now()).await?;
            return Ok(Choice { plan: plan.repeated(&results, &all.plan), ..all });
        }
        // If all of them were dropped, the continuation succeeds with no bucket.
        let plan = Catalog(&self.zookeeper).without_dropped(&plan.unfinished(&results)).await?;
        Ok(Choice { plan, ..Choice::default() })
    }
}
