//! Checks the names in a scope, and finds its buckets.

use std::collections::BTreeMap;

use dredge_control::api::{
    BucketFilter, LeftOutReason, PartitionFilter, Request, Resource, Scope, TablePattern, nearest,
    some_of,
};
use dredge_control::records::{Choice, Group, Plan, Target};
use dredge_control::rules::coordinator::Location;
use dredge_control::rules::selection::{TableChoice, TableShape, check_names};
use dredge_core::time::Millis;
use dredge_core::{Error, ErrorCode, Result, quoted};

use super::{Catalog, DATABASES, FlussTable};
use crate::zookeeper::ZkConnection;

/// Tables and partitions are read in batches, so that a scope beyond the limit is refused early.
const GROUP_BATCH: usize = 256;
const LOOKUP_BATCH: usize = 4096;

impl Catalog<'_> {
    /// The scope in its one spelling. Fails if one of its names matches nothing, and then offers
    /// the nearest that the caller `may_see`.
    pub async fn canonicalize(
        &self,
        scope: &Scope,
        may_see: &dyn Fn(&Resource) -> bool,
    ) -> Result<Scope> {
        let databases = self.0.children(DATABASES).await?;
        let mut named = scope.resources().into_iter().filter_map(|resource| resource.database);
        if let Some(missing) = named.find(|name| !databases.contains(name)) {
            let resource = |name: &String| Resource { database: Some(name.clone()), table: None };
            let seen = databases.into_iter().filter(|name| may_see(&resource(name))).collect();
            return Err(not_found(format!(
                "database '{missing}' does not exist. Names are case-sensitive.{}",
                nearest(&missing, seen)
            )));
        }
        if let Scope::Cluster | Scope::Database { .. } = scope {
            return Ok(scope.clone());
        }
        let list = scope.tables();
        check_names(&list, &self.table_names(scope).await?, &|it| may_see(&it.resource()))?;
        let mut partition_keys = Vec::new();
        for name in list.included.iter().filter(|name| name.is_exact()) {
            match self.table(&name.database, &name.table).await? {
                Some(table) if table.has_primary_key => partition_keys = table.partition_keys,
                Some(_) => {
                    return Err(Error::invalid(format!(
                        "table '{name}' is a log table, which has no RocksDB state to compact. \
                         Name a table with a primary key."
                    )));
                }
                None => return Err(not_found(format!("table '{name}' does not exist any more."))),
            }
        }
        let mut canonical = scope.clone();
        if let Scope::Table { partition: Some(text), .. } = &mut canonical {
            *text = PartitionFilter::parse(text, &partition_keys)?.to_string();
        }
        Ok(canonical)
    }

    /// The scope's primary-key buckets, of the tables that exist `now`.
    async fn choose(&self, scope: &Scope, now: Millis) -> Result<Choice> {
        let list = scope.tables();
        let mut names = self.table_names(scope).await?;
        names.retain(|name| list.includes(&name.database, &name.table));
        let mut choice = Choice::default();
        for batch in names.chunks(GROUP_BATCH) {
            let reads: Vec<_> =
                batch.iter().map(|it| self.table(&it.database, &it.table)).collect();
            for table in ZkConnection::all(reads).await?.iter().flatten() {
                if table.has_primary_key {
                    self.add_table(&mut choice, table, scope, now).await?;
                }
            }
        }
        Ok(choice)
    }

    /// As [`Self::choose`], but fails if the scope has no bucket, chosen or not.
    pub async fn choose_some(&self, scope: &Scope, now: Millis) -> Result<Choice> {
        let choice = self.choose(scope, now).await?;
        if choice.plan.total() == 0 && choice.left_out.is_empty() {
            return Err(self.why_empty(scope).await?);
        }
        Ok(choice)
    }

    /// For a schedule. The tables of a database or a list may be still to come.
    pub async fn choose_for_round(&self, request: &Request, now: Millis) -> Result<Choice> {
        let is_watched = request.options.every_ms.is_some();
        let mut choice = match &request.scope {
            scope @ Scope::Table { .. } if is_watched => self.choose_some(scope, now).await?,
            scope => self.choose(scope, now).await?,
        };
        self.narrow(&mut choice, &request.options.filter).await.map(|()| choice)
    }

    async fn why_empty(&self, scope: &Scope) -> Result<Error> {
        if let Scope::Table { database, table: name, partition } = scope {
            let Some(table) = self.table(database, name).await? else {
                return Ok(not_found(format!(
                    "table '{database}.{name}' does not exist any more."
                )));
            };
            if let Some(partition) = partition {
                return Ok(not_found(format!(
                    "partition {} does not exist in table '{database}.{name}'. Its partitions are \
                     {}.",
                    quoted(partition),
                    some_of(&self.partition_names(&table).await?)
                )));
            }
        }
        Ok(Error::invalid(format!(
            "There is no primary-key bucket in {scope}, so nothing to compact. Name a scope that \
             has a primary-key table, with a partition if it is partitioned."
        )))
    }

    /// Applies the options `bucket` and `server`.
    pub async fn narrow(&self, choice: &mut Choice, filter: &BucketFilter) -> Result<()> {
        if !filter.buckets.is_empty() {
            choice.narrow(|target| filter.judge_number(target));
        }
        if filter.servers.is_empty() {
            return Ok(());
        }
        let mut leaders = BTreeMap::new();
        for first in (0..choice.plan.total()).step_by(LOOKUP_BATCH) {
            let indexes = (first..choice.plan.total()).take(LOOKUP_BATCH);
            let batch: Vec<Target> =
                indexes.filter_map(|index| choice.plan.target(index)).collect();
            for (index, location) in self.locate(&batch).await? {
                if let Location::Leader(leader) = location {
                    leaders.insert(index, leader);
                }
            }
        }
        choice.narrow(|target| filter.judge_leader(leaders.get(&target.index).copied()));
        Ok(())
    }

    /// All tables of the databases that the scope reaches.
    async fn table_names(&self, scope: &Scope) -> Result<Vec<TablePattern>> {
        let included = scope.tables().included;
        let mut names = Vec::new();
        for database in self.0.children(DATABASES).await? {
            if included.iter().any(|pattern| pattern.matches_database(&database)) {
                let tables = self.0.children(&format!("{DATABASES}/{database}/tables")).await?;
                names.extend(tables.iter().map(|table| TablePattern::new(&database, table)));
            }
        }
        Ok(names)
    }

    async fn add_table(
        &self,
        Choice { plan, left_out }: &mut Choice,
        table: &FlussTable,
        scope: &Scope,
        now: Millis,
    ) -> Result<()> {
        let partitions = self.partition_names(table).await?;
        let shape = TableShape {
            database: &table.group.database,
            name: &table.group.table,
            partition_keys: &table.partition_keys,
            partitions: &partitions,
            time_zone: table.time_zone.as_deref(),
        };
        match shape.choose(scope, now)? {
            TableChoice::LeftOut(reason) => {
                let groups = if table.partition_keys.is_empty() { 1 } else { partitions.len() };
                left_out.add(reason, groups as u64 * table.buckets);
            }
            TableChoice::Whole => add(plan, [self.with_buckets(table.group.clone()).await?])?,
            TableChoice::Partitions { chosen, left_out: others } => {
                left_out.add(LeftOutReason::OtherPartition, others as u64 * table.buckets);
                for batch in chosen.chunks(GROUP_BATCH) {
                    let reads: Vec<_> = batch.iter().map(|it| self.partition(table, it)).collect();
                    add(plan, ZkConnection::all(reads).await?)?;
                }
            }
        }
        Ok(())
    }
}

/// Groups that were dropped while we read are `None`.
fn add(plan: &mut Plan, groups: impl IntoIterator<Item = Option<(Group, Vec<u32>)>>) -> Result<()> {
    groups.into_iter().flatten().try_for_each(|(group, buckets)| plan.add(group, buckets))
}

fn not_found(message: String) -> Error {
    Error::new(ErrorCode::ScopeNotFound, message)
}
