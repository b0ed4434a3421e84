//! Adds, lists and drops schedules. The coordinator runs them.

use dredge_control::api::{Arguments, Call, Request, Response, Revision, ScheduleInfo, Scope};
use dredge_control::records::{Creator, Definition, Node, Schedule, ScheduleId, Stored, ZkState};
use dredge_control::rules::schedule::{Addition, add, check_name, find, removal};
use dredge_core::{Result, quoted};
use tracing::info;

use super::Service;
use crate::clock::{new_id, now};
use crate::fluss::{Catalog, Right};

impl Service<'_> {
    pub(super) async fn add_schedule(
        &self,
        name: Option<&str>,
        arguments: &Arguments,
    ) -> Result<Response> {
        let name = check_name(name)?;
        arguments.check_fit(Call::Schedule)?;
        let (request, _) = self.understand(arguments, Right::Alter).await?;
        let session = Some(self.caller.session()?);
        let creator = Creator { name: self.caller.principal().to_owned(), session };
        let mut new = Schedule::new(name, Definition { request, auto: None }, creator, now());
        let mut is_checked = false;
        loop {
            let folder_version = self.zookeeper.entry(&Node::Schedules).await?.map(|it| it.version);
            let zk = self.read_schedules().await?;
            match add(&zk, folder_version, &new, new_id())? {
                // Also if one of its tables has been dropped since.
                Addition::Exists(schedule) => {
                    return Ok(Response::Schedule(Box::new(ScheduleInfo::new(
                        schedule,
                        &zk,
                        now(),
                    ))));
                }
                Addition::Write(_) if !is_checked => {
                    new.definition.request.scope = self.check_schedule(&new.definition).await?;
                    is_checked = true;
                }
                Addition::Write(txn) => {
                    if self.zookeeper.commit(&txn).await? {
                        let (name, caller) = (quoted(name), self.caller_name());
                        let request = &new.definition.request;
                        let (mode, scope, options) =
                            (request.mode, &request.scope, &request.options);
                        info!("Schedule {name} by {caller}: {mode} of {scope}, {options}.");
                    }
                }
            }
        }
    }

    /// Those that the caller may describe, by name.
    pub(super) async fn schedules(&self) -> Result<Vec<ScheduleInfo>> {
        let zk = self.read_schedules().await?;
        let mut schedules = Vec::new();
        for (id, stored) in &zk.schedules {
            if self.may(Right::Describe, scope_of(stored))? {
                schedules.push(status(id, stored, &zk));
            }
        }
        schedules.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(schedules)
    }

    pub(super) async fn drop_schedule(&self, name: Option<&str>) -> Result<Response> {
        let name = check_name(name)?;
        let may_see = |it: &Schedule| {
            self.may(Right::Describe, &it.definition.request.scope).unwrap_or(false)
        };
        loop {
            let zk = self.read_schedules().await?;
            let (id, stored) = find(&zk, name, may_see)?;
            self.require(Right::Alter, scope_of(stored))?;
            if self.zookeeper.commit(&removal(&zk, id, stored)).await? {
                info!("Schedule {} is dropped by {}.", quoted(name), self.caller_name());
                return Ok(Response::Schedule(Box::new(status(id, stored, &zk))));
            }
        }
    }

    /// Refuses now what would fail in each round. Gives the scope in its one spelling.
    async fn check_schedule(&self, Definition { request, .. }: &Definition) -> Result<Scope> {
        let scope = self.canonicalize(request, None).await?;
        self.require_revision("A schedule", Revision::SELECTORS).await?;
        let canonical = Request { scope, ..request.clone() };
        match request.options.every_ms {
            Some(_) => drop(Catalog(&self.zookeeper).choose_for_round(&canonical, now()).await?),
            None => drop(self.choose(&canonical, None).await?),
        }
        Ok(canonical.scope)
    }

    /// Then the leader node and the active node.
    async fn read_schedules(&self) -> Result<ZkState> {
        let mut zk = ZkState::default();
        let mut nodes = self.zookeeper.nodes_in(Node::SCHEDULES).await?;
        nodes.extend([Node::Leader, Node::Active]);
        self.zookeeper.read_into(&mut zk, &nodes).await.map(|()| zk)
    }
}

fn scope_of(stored: &Stored<Schedule>) -> &Scope {
    stored.value.as_ref().map_or(&Scope::Cluster, |schedule| &schedule.definition.request.scope)
}

fn status(id: &ScheduleId, stored: &Stored<Schedule>, zk: &ZkState) -> ScheduleInfo {
    match &stored.value {
        Ok(schedule) => ScheduleInfo::new(schedule, zk, now()),
        Err(error) => ScheduleInfo::unreadable(id, error),
    }
}
