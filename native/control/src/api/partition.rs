//! The syntax of the `partition` argument: `dt < 2026-12-19, region = eu`.

use std::fmt;

use dredge_core::{Error, Result, quoted};
use itertools::Itertools;

use super::quotes::{QUOTES, unquote};
use super::some_of;

/// Fluss names a partition by joining its values with this.
pub(crate) const NAME_SEPARATOR: char = '$';
/// No value can hold one, but a key can hold any character.
const SEPARATORS: [char; 2] = [',', '/'];
const OLDER_THAN: &str = "older than";

/// Longer spellings come before those that they begin with. The first of each is the canonical one.
const COMPARISONS: [(&str, Comparison); 7] = [
    ("!=", Comparison::NotEqual),
    ("<>", Comparison::NotEqual),
    ("<=", Comparison::AtMost),
    (">=", Comparison::AtLeast),
    ("<", Comparison::Below),
    (">", Comparison::Above),
    ("=", Comparison::Equal),
];

/// A partition is chosen if all conditions hold.
#[derive(Debug, PartialEq, Eq)]
pub struct PartitionFilter(pub(crate) Vec<Condition>);

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Condition {
    pub key: String,
    pub comparison: Comparison,
    pub value: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Comparison {
    Equal,
    Above,
    AtLeast,
    Below,
    AtMost,
    NotEqual,
}

impl PartitionFilter {
    /// With a table's `keys` known, a key needs no quotes, and `2026-01-01$eu` works too.
    pub fn parse(text: &str, keys: &[String]) -> Result<Self> {
        if keys.is_empty() {
            return Err(Error::invalid(format!(
                "partition {} was given, but the table is not partitioned. Leave partition out.",
                quoted(text)
            )));
        }
        let mut conditions = match find_comparison(text) {
            Some(_) => conditions(text, Some(keys))?,
            None => from_name(text, keys)?,
        };
        conditions.sort_by_key(|condition| keys.iter().position(|key| *key == condition.key));
        Ok(Self(conditions))
    }

    pub fn parse_for_any_table(text: &str) -> Result<Self> {
        conditions(text, None).map(Self)
    }

    /// Whether it only names values, as an operator does who expects such a partition to exist.
    pub fn is_a_name(&self) -> bool {
        self.0.iter().all(|condition| condition.comparison == Comparison::Equal)
    }

    pub fn keys(&self) -> impl Iterator<Item = &String> {
        self.0.iter().map(|condition| &condition.key).dedup()
    }

    /// Whether `typed` means the filter whose own spelling is `canonical`.
    pub(super) fn canonicalizes_to(typed: &str, canonical: &str) -> bool {
        let mut keys = Vec::new();
        let mut rest = canonical;
        while let Some((condition, after)) = take_condition(rest, None) {
            keys.push(condition.key);
            rest = after;
        }
        keys.dedup();
        typed == canonical
            || Self::parse(typed, &keys).is_ok_and(|filter| filter.to_string() == canonical)
    }
}

/// The one spelling that equal filters share.
impl fmt::Display for PartitionFilter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.0.iter().format(","))
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { key, comparison, value } = self;
        let sign = COMPARISONS.iter().find(|(_, it)| it == comparison).map_or("", |it| it.0);
        let is_plain = key.chars().all(|c| c.is_alphanumeric() || "_-".contains(c));
        match QUOTES.into_iter().find(|quote| !is_plain && !key.contains(*quote)) {
            Some(quote) => write!(f, "{quote}{key}{quote}{sign}{value}"),
            None => write!(f, "{key}{sign}{value}"),
        }
    }
}

fn from_name(text: &str, keys: &[String]) -> Result<Vec<Condition>> {
    let values: Vec<&str> = unquote(text).split(NAME_SEPARATOR).map(str::trim).collect();
    if values.len() > keys.len() || !values.iter().all(|value| is_readable(value)) {
        return Err(malformed(text, Some(keys)));
    }
    let equal = |(key, value): (&String, &str)| Condition {
        key: key.clone(),
        comparison: Comparison::Equal,
        value: value.to_owned(),
    };
    Ok(keys.iter().zip(values).map(equal).collect())
}

/// Sorted.
fn conditions(text: &str, keys: Option<&[String]>) -> Result<Vec<Condition>> {
    // SQL writes PARTITION (dt = 'x'), and people copy that.
    let inner = text.trim().strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    let mut conditions = Vec::new();
    let mut rest = inner.unwrap_or(text);
    loop {
        rest = rest.trim_start_matches(|c: char| c.is_whitespace() || SEPARATORS.contains(&c));
        if rest.is_empty() && !conditions.is_empty() {
            break;
        }
        let condition;
        (condition, rest) = take_condition(rest, keys).ok_or_else(|| no_key(rest, text, keys))?;
        if !is_readable(&condition.value) {
            return Err(malformed(text, keys));
        }
        conditions.push(condition);
    }
    conditions.sort();
    let equalities = conditions.iter().filter(|it| it.comparison == Comparison::Equal);
    match equalities.map(|condition| &condition.key).duplicates().next() {
        None => Ok(conditions),
        Some(key) => Err(Error::invalid(format!(
            "partition: the key {} is repeated. All conditions must hold, so give it one value, \
             or a range with >= and <=.",
            quoted(key)
        ))),
    }
}

/// Also gives what follows it.
fn take_condition<'a>(text: &'a str, keys: Option<&[String]>) -> Option<(Condition, &'a str)> {
    let (key, after_key) = match keys {
        Some(keys) => take_known_key(text, keys)?,
        None => take_any_key(text)?,
    };
    let (comparison, after) = take_comparison(after_key)?;
    let (value, rest) = after.split_once(SEPARATORS).unwrap_or((after, ""));
    let value = match comparison {
        Some(_) => unquote(value).to_owned(),
        None => format!("{} ago", unquote(value)),
    };
    Some((Condition { key, comparison: comparison.unwrap_or(Comparison::Below), value }, rest))
}

fn take_known_key<'a>(text: &'a str, keys: &[String]) -> Option<(String, &'a str)> {
    let after = |key: &str| {
        let in_quotes = |quote| {
            let inner = text.strip_prefix(quote)?.trim_start();
            inner.strip_prefix(key.trim())?.trim_start().strip_prefix(quote)
        };
        let after = QUOTES.into_iter().find_map(in_quotes).or(text.strip_prefix(key.trim()))?;
        take_comparison(after).map(|_| after)
    };
    let found = keys.iter().filter_map(|key| Some((key.clone(), after(key)?)));
    // Of the keys `a` and `a=b`, the text `a=b=1` means the longer.
    found.min_by_key(|(_, rest)| rest.len())
}

fn take_any_key(text: &str) -> Option<(String, &str)> {
    let in_quotes = |quote| text.strip_prefix(quote)?.split_once(quote);
    let plain = || Some(text.split_at(find_comparison(text)?)).filter(|(key, _)| is_readable(key));
    let (key, after) = QUOTES.into_iter().find_map(in_quotes).or_else(plain)?;
    Some((key.trim().to_owned(), after))
}

/// It is `None` inside for "older than".
fn take_comparison(text: &str) -> Option<(Option<Comparison>, &str)> {
    let text = text.trim_start();
    let sign =
        COMPARISONS.iter().find_map(|(sign, it)| Some((Some(*it), text.strip_prefix(sign)?)));
    let words = text.split_at_checked(OLDER_THAN.len());
    sign.or(words.filter(|it| it.0.eq_ignore_ascii_case(OLDER_THAN)).map(|it| (None, it.1)))
}

fn find_comparison(text: &str) -> Option<usize> {
    text.char_indices().map(|(at, _)| at).find(|at| take_comparison(&text[*at..]).is_some())
}

/// A sign in a value is a slip, as in `a==1` or `a=1 AND b=2`. With `!=`, it would widen the scope.
fn is_readable(text: &str) -> bool {
    !text.is_empty() && !text.contains(SEPARATORS) && !text.contains(['=', '<', '>', '!', '*'])
}

fn no_key(rest: &str, text: &str, keys: Option<&[String]>) -> Error {
    match take_any_key(rest).filter(|(_, after)| take_comparison(after).is_some()).zip(keys) {
        Some(((key, _), keys)) => no_such_key("the table", &key, keys),
        None => malformed(text, keys),
    }
}

pub(crate) fn no_such_key(table: &str, key: &str, keys: &[String]) -> Error {
    Error::invalid(format!(
        "partition: {table} has no partition key {}. Its keys are {}.",
        quoted(key),
        some_of(keys)
    ))
}

fn malformed(text: &str, keys: Option<&[String]>) -> Error {
    let keys = keys.map(|keys| format!(", with the keys {}", some_of(keys))).unwrap_or_default();
    Error::invalid(format!(
        "partition {} cannot be read. Write conditions such as key=value or key<value, separated \
         by commas{keys}. Write a date as 2026-12-19.",
        quoted(text)
    ))
}
