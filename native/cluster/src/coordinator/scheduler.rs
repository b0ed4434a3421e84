//! Carries out one task of the schedules' rules.

use std::time::{Duration, Instant};

use dredge_control::records::{ActiveNode, AutoState, Backlog, Choice, Node, Operation, Schedule};
use dredge_control::rules::schedule::{Change, Ending, Round, Task, Turn};
use dredge_core::{Error, ErrorCode, Result, quoted};
use tracing::{info, warn};

use crate::clock::{new_id, now};
use crate::fluss::{Catalog, Peers, Right, analyze};
use crate::storage::Storage;
use crate::zookeeper::ZkConnection;

const ANALYSIS_TIMEOUT: Duration = Duration::from_secs(600);

pub struct Scheduler {
    pub zookeeper: ZkConnection,
    pub storage: Storage,
    pub peers: Peers,
}

impl Scheduler {
    pub async fn perform(&self, task: Task) -> Result<()> {
        let (outcome, turn) = match task {
            Task::Commit(txn) => return self.zookeeper.commit(&txn).await.map(drop),
            Task::Install(turn) => (self.install(&turn).await, turn),
            Task::Settle(turn) => (self.settle(&turn).await, turn),
            Task::Start(turn) => (self.start(&turn).await, turn),
        };
        if let Err(error) = outcome {
            warn!("Schedule {} will try again. {error}", quoted(&turn.schedule.name));
            self.zookeeper.commit(&turn.fail(&error, now())).await?;
        }
        Ok(())
    }

    async fn install(&self, turn: &Turn) -> Result<()> {
        let older = self.zookeeper.read::<AutoState>(&Node::Auto).await?;
        let older = older.and_then(|stored| stored.value.ok()).unwrap_or_default();
        self.store(turn, turn.install(older, new_id())).await
    }

    async fn settle(&self, turn: &Turn) -> Result<()> {
        let ending = unless_lost(self.ending(&turn.schedule).await)?.flatten();
        let backlog = self.backlog(&turn.schedule).await?;
        self.store(turn, turn.settle(ending, backlog, new_id(), now())).await
    }

    async fn start(&self, turn: &Turn) -> Result<()> {
        let catalog = Catalog(&self.zookeeper);
        let request = &turn.schedule.definition.request;
        self.check_rights(&turn.schedule).await?;
        let layout = turn.check_servers(&catalog.live_servers().await?)?;
        let mut round = Round::new(turn, self.backlog(&turn.schedule).await?, layout);
        let all = match round.unfinished() {
            Some(plan) => {
                Choice { plan: catalog.without_dropped(plan).await?, ..Choice::default() }
            }
            None => catalog.choose_for_round(request, now()).await?,
        };
        if round.needs_analysis() {
            let (budget, deadline) =
                (request.options.disk_budget, Instant::now() + ANALYSIS_TIMEOUT);
            let see = &mut |sighting| round.see(&sighting, now());
            analyze(&self.zookeeper, &self.peers, &all.plan, budget, deadline, see).await?;
        }
        let active = self.zookeeper.read::<ActiveNode>(&Node::Active).await?;
        match round.start(all, active.as_ref(), new_id(), now())? {
            Some(change) => self.store(turn, change).await,
            None => Ok(()),
        }
    }

    async fn check_rights(&self, Schedule { creator, definition, .. }: &Schedule) -> Result<()> {
        let Some(session) = creator.session.clone() else { return Ok(()) };
        let scope = definition.request.scope.clone();
        let may = self.peers.pool.call(move |fluss| {
            scope.is_allowed(|resource| fluss.allows(&session, Right::Alter, resource))
        });
        if may.await? {
            return Ok(());
        }
        Err(Error::new(
            ErrorCode::NotAuthorized,
            format!(
                "Its creator {} has lost ALTER on its scope. Grant it again, or drop the schedule.",
                quoted(&creator.name)
            ),
        ))
    }

    async fn ending(&self, schedule: &Schedule) -> Result<Option<Ending>> {
        let Some((id, _)) = &schedule.state.operation else { return Ok(None) };
        let stored = self.zookeeper.read::<Operation>(&Node::Operation(id.clone())).await?;
        let Some(operation) = stored.map(|stored| stored.value).transpose()? else {
            return Ok(None);
        };
        let plan = self.storage.read_plan(id).await?;
        let (results, _) = self.storage.saved_results(&operation, |_| true).await?;
        Ok(Some(Ending { operation, plan, results }))
    }

    async fn backlog(&self, schedule: &Schedule) -> Result<Option<Backlog>> {
        match &schedule.state.backlog {
            None => Ok(Some(Backlog::default())),
            Some(id) => unless_lost(self.storage.read_backlog(id).await),
        }
    }

    /// Clean-up removes the files of a change that does not apply.
    async fn store(&self, turn: &Turn, change: Change) -> Result<()> {
        let Change { id, backlog, plan, txn, schedule } = change;
        if let Some(backlog) = &backlog {
            self.storage.write_backlog(&id, backlog).await?;
        }
        if let Some(plan) = &plan {
            self.storage.write_plan(&id, plan).await?;
        }
        if !self.zookeeper.commit(&txn).await? {
            return Ok(());
        }
        let (name, state) = (quoted(&schedule.name), &schedule.state);
        match (plan, &state.last_result) {
            (Some(plan), _) => {
                info!("Schedule {name} starts operation {id}: {} buckets.", plan.total())
            }
            (None, Some(last)) => info!("Schedule {name} is {}. {}", schedule.status(), last.text),
            (None, None) => {}
        }
        if state.set_aside > turn.schedule.state.set_aside {
            let names = state.set_aside_names.join(" ");
            warn!("Schedule {name} has set {} buckets aside: {names}", state.set_aside);
        }
        Ok(())
    }
}

fn unless_lost<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(error) if error.code == ErrorCode::DamagedRecord => {
            warn!("A schedule goes on without one of its records. {error}");
            Ok(None)
        }
        outcome => outcome.map(Some),
    }
}
