//! What a scope takes of one table.

use dredge_core::period::LocalTime;
use dredge_core::time::Millis;
use dredge_core::{Error, ErrorCode, Result, quoted};

use super::partitions::judge;
use crate::api::{
    LeftOutReason, NAME_SEPARATOR, PartitionFilter, Scope, TableList, TablePattern, nearest,
    no_such_key,
};

/// What Fluss's metadata says of a table.
pub struct TableShape<'a> {
    pub database: &'a str,
    pub name: &'a str,
    pub partition_keys: &'a [String],
    pub partitions: &'a [String],
    /// Where its days begin.
    pub time_zone: Option<&'a str>,
}

#[derive(Debug, PartialEq)]
pub enum TableChoice<'a> {
    LeftOut(LeftOutReason),
    /// It is not partitioned.
    Whole,
    /// Who names one table's partition has not left out the others, so they are not counted.
    Partitions {
        chosen: Vec<&'a String>,
        left_out: usize,
    },
}

impl<'a> TableShape<'a> {
    /// The scope includes this table.
    pub fn choose(&self, scope: &Scope, now: Millis) -> Result<TableChoice<'a>> {
        let tables = scope.tables();
        if tables.excludes(self.database, self.name) {
            return Ok(TableChoice::LeftOut(LeftOutReason::Excluded));
        }
        let filter = match scope {
            Scope::Table { partition: Some(text), .. } => {
                PartitionFilter::parse(text, self.partition_keys)?
            }
            Scope::Tables { partition: Some(text), .. } => {
                PartitionFilter::parse_for_any_table(text)?
            }
            _ if self.partition_keys.is_empty() => return Ok(TableChoice::Whole),
            _ => {
                let chosen = self.partitions.iter().collect();
                return Ok(TableChoice::Partitions { chosen, left_out: 0 });
            }
        };
        let table = format!("table '{}.{}'", self.database, self.name);
        if let Some(key) = filter.keys().find(|key| !self.partition_keys.contains(key)) {
            let is_mistyped = self.partition_keys.iter().any(|it| it.eq_ignore_ascii_case(key));
            return match is_mistyped || tables.names(self.database, self.name) {
                true => Err(no_such_key(&table, key, self.partition_keys)),
                false => Ok(TableChoice::LeftOut(LeftOutReason::NoPartitionKey)),
            };
        }
        let in_table = |error: Error| Error::new(error.code, format!("In {table}, {error}"));
        let chosen = self.matching(&filter, now).map_err(in_table)?;
        let is_named = matches!(scope, Scope::Table { .. }) && filter.is_a_name();
        let left_out = if is_named { 0 } else { self.partitions.len() - chosen.len() };
        Ok(TableChoice::Partitions { chosen, left_out })
    }

    fn matching(&self, filter: &PartitionFilter, now: Millis) -> Result<Vec<&'a String>> {
        let mut are_chosen = vec![true; self.partitions.len()];
        for condition in &filter.0 {
            let position =
                self.partition_keys.iter().take_while(|it| **it != condition.key).count();
            let values: Vec<&str> = (self.partitions.iter())
                .map(|name| name.split(NAME_SEPARATOR).nth(position).unwrap_or(""))
                .collect();
            let now = || LocalTime::new(now, self.time_zone.unwrap_or("UTC"));
            for (is_chosen, holds) in are_chosen.iter_mut().zip(judge(condition, &values, now)?) {
                *is_chosen &= holds;
            }
        }
        let chosen = self.partitions.iter().zip(are_chosen).filter(|(_, is_chosen)| *is_chosen);
        Ok(chosen.map(|(name, _)| name).collect())
    }
}

/// Refuses a name that matches none of the tables that exist. Only those that the caller `may_see`
/// are offered in its place.
pub fn check_names(
    list: &TableList,
    existing: &[TablePattern],
    may_see: &dyn Fn(&TablePattern) -> bool,
) -> Result<()> {
    let refuse = |pattern: &TablePattern, problem: &str, among: &[&TablePattern]| {
        let typed = pattern.to_string();
        let names = among.iter().filter(|it| may_see(it)).map(ToString::to_string).collect();
        let offer = nearest(&typed, names);
        let message =
            format!("table {} {problem}. Names are case-sensitive.{offer}", quoted(&typed));
        Err(Error::new(ErrorCode::ScopeNotFound, message))
    };
    let all: Vec<&TablePattern> = existing.iter().collect();
    for pattern in &list.included {
        if !existing.iter().any(|it| pattern.matches(&it.database, &it.table)) {
            let problem = if pattern.is_exact() { "does not exist" } else { "matches no table" };
            return refuse(pattern, problem, &all);
        }
    }
    // A mistyped exclusion would widen the scope. One with a * may be for tables that come and go.
    let included: Vec<_> =
        all.into_iter().filter(|it| list.includes(&it.database, &it.table)).collect();
    match list.excluded.iter().find(|it| it.is_exact() && !included.contains(it)) {
        Some(pattern) => {
            refuse(pattern, "is excluded, but is none of the chosen tables", &included)
        }
        None => Ok(()),
    }
}
