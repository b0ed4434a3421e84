//! The background service: inspects the cluster when a run is due, and starts an operation.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use dredge_control::api::{Request, RequestKey, Revision};
use dredge_control::records::{
    ActiveNode, AutoState, BucketResult, Node, Operation, Plan, Stored, Txn,
};
use dredge_control::rules::admission::{Admission, Submission};
use dredge_control::rules::auto::AutoSettings;
use dredge_core::{ErrorCode, Result};
use tracing::{info, warn};

use crate::clock::{new_id, now};
use crate::fluss::{Catalog, Peers, analyze};
use crate::storage::Storage;
use crate::zookeeper::ZkConnection;

const SUBMITTER: &str = "dredge.auto";
const ANALYSIS_TIMEOUT: Duration = Duration::from_secs(600);

pub struct Auto {
    pub settings: AutoSettings,
    pub zookeeper: ZkConnection,
    pub storage: Storage,
    pub peers: Peers,
    /// Fails once another coordinator has taken the leader node.
    pub fence: Txn,
}

impl Auto {
    /// Call it while no operation is active. False if it waits for servers that are not ready.
    pub async fn run_if_due(&self) -> Result<bool> {
        let stored = self.zookeeper.read::<AutoState>(&Node::Auto).await?;
        let version = stored.as_ref().map(|stored| stored.version);
        let mut state = match stored.map(|stored| stored.value) {
            Some(Err(error)) if error.is_from_newer_version() => return Err(error),
            found => found.and_then(Result::ok).unwrap_or_default(),
        };
        let last = match &state.operation {
            Some(id) => self.zookeeper.read::<Operation>(&Node::Operation(id.clone())).await?,
            None => None,
        };
        if let Some(error) = last.as_ref().and_then(Stored::newer) {
            return Err(error.clone());
        }
        let last = last.and_then(|stored| stored.value.ok());
        let remember = |txn: Txn, state: &AutoState| {
            txn.then(self.fence.clone()).put(Node::Auto, state, version)
        };
        if state.is_unsettled {
            // At once, since the operation may have expired by the next run.
            let (plan, results) = self.outcome(last.as_ref()).await?;
            state.settle(&plan, &results);
            return self.zookeeper.commit(&remember(Txn::default(), &state)).await.map(|_| true);
        }
        let last_end = last.as_ref().and_then(|last| last.end.as_ref());
        let Some(request) = self.settings.due(&state, last_end, now()) else { return Ok(true) };
        let servers = Catalog(&self.zookeeper).live_servers().await?;
        if !servers.all_understand(Revision::AUTOMATIC_OPERATIONS) {
            return Ok(false);
        }

        state.last_run = now();
        let plan = self.choose(&mut state, last.as_ref(), &request).await?;
        if plan.total() == 0 {
            return self.zookeeper.commit(&remember(Txn::default(), &state)).await.map(|_| true);
        }
        let id = new_id();
        let key = RequestKey::new(&id.to_string())?;
        let submission =
            Submission { key, request, submitter: SUBMITTER.to_owned(), is_automatic: true };
        let active = self.zookeeper.read::<ActiveNode>(&Node::Active).await?;
        // An operator came first, or the window has closed. The next run looks at everything anew.
        let Ok(Admission::Vacant(vacancy)) = submission.admit(active.as_ref(), now()) else {
            return Ok(true);
        };
        self.storage.write_plan(&id, &plan).await?;
        state.operation = Some(id.clone());
        state.is_unsettled = true;
        let claim = submission.claim(&vacancy, id.clone(), plan.total(), None, now());
        if self.zookeeper.commit(&remember(claim, &state)).await? {
            info!("Operation {id} is automatic: RECLAIM of {} buckets.", plan.total());
        }
        Ok(true)
    }

    async fn choose(
        &self,
        state: &mut AutoState,
        last: Option<&Operation>,
        request: &Request,
    ) -> Result<Plan> {
        let catalog = Catalog(&self.zookeeper);
        let (last_plan, results) = self.outcome(last).await?;
        let unfinished = last_plan.unfinished(&results);
        let all = match catalog.plan(&request.scope).await {
            Err(error) if error.code == ErrorCode::InvalidArgument => return Ok(Plan::default()),
            all => all?.only(|target| self.settings.covers(&target.group)),
        };
        let mut candidates = Vec::new();
        let mut unseen = 0;
        let mut unknown = 0;
        let budget = request.options.disk_budget;
        let deadline = Instant::now() + ANALYSIS_TIMEOUT;
        analyze(&self.zookeeper, &self.peers, &all, budget, deadline, &mut |target, analysis| {
            match analysis {
                Ok(analysis) => {
                    unknown += u32::from(analysis.expired.is_none());
                    candidates.extend(self.settings.candidate(target, &analysis));
                }
                Err(_) => unseen += 1,
            }
        })
        .await?;
        let plan = state.choose(candidates, &unfinished, self.settings.max_buckets);
        info!(
            "The background service chose {} of {} buckets, and could not see {unseen}.",
            plan.total(),
            all.total()
        );
        if unknown > 0 {
            warn!(
                "The share of expired rows is unknown in {unknown} buckets, so the background \
                 service may pass over some that need a RECLAIM. inspect names their tables."
            );
        }
        Ok(plan)
    }

    /// Empty for an operation whose records are gone or damaged.
    async fn outcome(
        &self,
        operation: Option<&Operation>,
    ) -> Result<(Plan, BTreeMap<u32, BucketResult>)> {
        let Some(operation) = operation else { return Ok(Default::default()) };
        let plan = self.storage.read_plan(&operation.id);
        let results = self.storage.results(operation, |_| true);
        match tokio::try_join!(plan, results) {
            Err(error) if error.code == ErrorCode::DamagedRecord => {
                warn!("The background service goes on without its last results. {error}");
                Ok(Default::default())
            }
            outcome => outcome,
        }
    }
}
