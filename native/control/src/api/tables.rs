//! A list of tables, with `*` and exclusions: `shop.*, crm.customers, !shop.audit`.

use std::collections::BTreeSet;
use std::fmt;

use dredge_core::{Error, Result, quoted};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use wildmatch::WildMatch;

use super::quotes::{QUOTES, split_outside_quotes, unquote};

pub(super) const ALL: &str = "*";

/// An exclusion wins, wherever it stands.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TableList {
    pub included: BTreeSet<TablePattern>,
    pub excluded: BTreeSet<TablePattern>,
}

/// Apart from `*`, both parts are valid Fluss names, and so are safe in a path.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct TablePattern {
    pub database: String,
    pub table: String,
}

/// One of Fluss's resources: a table, a database, or with neither the cluster.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Resource {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub database: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub table: Option<String>,
}

impl TableList {
    /// `database` completes the names that have none, and is what exclusions alone take from.
    pub fn parse(database: Option<&str>, text: &str) -> Result<Self> {
        let mut list = Self { included: BTreeSet::new(), excluded: BTreeSet::new() };
        for item in split_outside_quotes(text, ',').into_iter().map(str::trim) {
            match item.strip_prefix('!') {
                // It is most often a script's unset variable.
                None if item.is_empty() => {
                    return Err(Error::invalid(format!(
                        "table {} has an empty item. Leave out the spare comma.",
                        quoted(text)
                    )));
                }
                None => list.included.insert(TablePattern::parse(database, item)?),
                Some(item) => {
                    let database = database.filter(|database| *database != ALL);
                    list.excluded.insert(TablePattern::parse(database, item.trim())?)
                }
            };
        }
        match database {
            _ if !list.included.is_empty() => Ok(list),
            Some(_) => {
                list.included.insert(TablePattern::parse(database, ALL)?);
                Ok(list)
            }
            None => Err(Error::invalid(format!(
                "table {} only excludes. Say what to include too, as in '*, !shop.audit'.",
                quoted(text)
            ))),
        }
    }

    pub fn of(pattern: TablePattern) -> Self {
        Self { included: BTreeSet::from([pattern]), excluded: BTreeSet::new() }
    }

    pub fn includes(&self, database: &str, table: &str) -> bool {
        self.included.iter().any(|pattern| pattern.matches(database, table))
    }

    pub fn excludes(&self, database: &str, table: &str) -> bool {
        self.excluded.iter().any(|pattern| pattern.matches(database, table))
    }

    /// Whether the table is named outright.
    pub fn names(&self, database: &str, table: &str) -> bool {
        self.included.contains(&TablePattern::new(database, table))
    }
}

impl TablePattern {
    pub fn new(database: &str, table: &str) -> Self {
        Self { database: database.to_owned(), table: table.to_owned() }
    }

    pub fn parse(database: Option<&str>, text: &str) -> Result<Self> {
        // No Fluss name has a dot, so one pair of quotes around the whole path can only mean the
        // path.
        let whole = unquote(text);
        let path = if whole.contains(QUOTES) { text } else { whole };
        let part = |argument, part: &str| {
            let is_quoted = path != text || part.trim() != unquote(part);
            name(argument, unquote(part), !is_quoted)
        };
        let parts: Vec<&str> = path.split('.').collect();
        let (database, table) = match (database, parts.as_slice()) {
            (None | Some(ALL), [ALL]) => (ALL.to_owned(), ALL),
            (Some(ALL), _) => {
                return Err(Error::invalid(format!(
                    "database '*' is the whole cluster, which contradicts table {}. Give one of \
                     them.",
                    quoted(text)
                )));
            }
            (Some(database), [table] | [ALL, table]) => {
                (name("database", database, false)?, *table)
            }
            (Some(database), [other, _]) if database != unquote(other) => {
                return Err(Error::invalid(format!(
                    "database {} contradicts table {}. Give the database once.",
                    quoted(database),
                    quoted(text)
                )));
            }
            (_, [database, table]) => (part("database", database)?, *table),
            (None, [_]) => {
                return Err(Error::invalid(format!(
                    "table {} has no database. Write 'database.table', or give the database too.",
                    quoted(text)
                )));
            }
            _ => {
                return Err(Error::invalid(format!(
                    "table {} has too many parts. Write 'database.table', without the catalog, \
                     and separate tables with commas.",
                    quoted(text)
                )));
            }
        };
        Ok(Self { database, table: part("table", table)? })
    }

    pub fn is_exact(&self) -> bool {
        !self.database.contains(ALL) && !self.table.contains(ALL)
    }

    /// The least that holds all it could match.
    pub fn resource(&self) -> Resource {
        let database = Some(self.database.clone()).filter(|name| !name.contains(ALL));
        Resource { database, table: self.is_exact().then(|| self.table.clone()) }
    }

    pub fn matches_database(&self, database: &str) -> bool {
        WildMatch::new(&self.database).matches(database)
    }

    pub fn matches(&self, database: &str, table: &str) -> bool {
        self.matches_database(database) && WildMatch::new(&self.table).matches(table)
    }
}

/// The one spelling that equal lists share.
impl fmt::Display for TableList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let excluded = self.excluded.iter().map(|pattern| format!("!{pattern}"));
        f.write_str(&self.included.iter().map(ToString::to_string).chain(excluded).join(", "))
    }
}

impl fmt::Display for TablePattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.database, self.table)
    }
}

pub(super) fn name(argument: &str, text: &str, is_pattern: bool) -> Result<String> {
    const MAX_LENGTH: usize = 200;
    let allowed = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c) || is_pattern && c == '*';
    if (1..=MAX_LENGTH).contains(&text.len()) && text.chars().all(allowed) {
        return Ok(text.to_owned());
    }
    let hint = if text.contains(ALL) { " A * works in `table`, outside quotes." } else { "" };
    Err(Error::invalid(format!(
        "{argument} {} is not a Fluss name. Use 1 to {MAX_LENGTH} letters, digits, '_' and \
         '-'.{hint}",
        quoted(text)
    )))
}
