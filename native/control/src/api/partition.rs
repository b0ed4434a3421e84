//! The `partition` argument, read against a table's partition keys.

use std::fmt;

use dredge_core::{Error, Result, quoted};

use super::quotes::{QUOTES, unquote};
use super::some_of;

/// Fluss names a partition by joining its values with this.
const NAME_SEPARATOR: char = '$';
/// No value can hold one, but a key can hold any character.
const PAIR_SEPARATORS: [char; 2] = [',', '/'];

/// Values for the leading partition keys, in the table's order.
#[derive(Debug, PartialEq, Eq)]
pub struct PartitionFilter(Vec<(String, String)>);

impl PartitionFilter {
    /// Reads `dt=2026-01-01,region=eu`, `region=eu/dt=2026-01-01` or `2026-01-01$eu`.
    pub fn parse(text: &str, keys: &[String]) -> Result<Self> {
        if keys.is_empty() {
            return Err(Error::invalid(format!(
                "partition {} was given, but the table is not partitioned. Leave partition out.",
                quoted(text)
            )));
        }
        let values = if text.contains('=') { from_pairs(text, keys)? } else { from_name(text) };
        // A separator in a value would read as something else in the filter's own spelling.
        let is_unreadable = |value: &&str| value.is_empty() || value.contains(PAIR_SEPARATORS);
        if values.len() > keys.len() || values.iter().any(is_unreadable) {
            return Err(malformed(text, keys));
        }
        Ok(Self(keys.iter().cloned().zip(values.into_iter().map(str::to_owned)).collect()))
    }

    /// Whether `typed` means the filter whose own spelling is `canonical`.
    pub(super) fn canonicalizes_to(typed: &str, canonical: &str) -> bool {
        let pairs = canonical.split(',').filter_map(|pair| pair.rsplit_once('='));
        let keys: Vec<String> = pairs.map(|(key, _)| key.to_owned()).collect();
        typed == canonical
            || Self::parse(typed, &keys).is_ok_and(|filter| filter.to_string() == canonical)
    }

    pub fn matches(&self, partition_name: &str) -> bool {
        let mut actual = partition_name.split(NAME_SEPARATOR);
        self.0.iter().all(|(_, value)| actual.next() == Some(value))
    }
}

/// The one spelling that equal filters share.
impl fmt::Display for PartitionFilter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pairs: Vec<String> = self.0.iter().map(|(k, v)| format!("{k}={v}")).collect();
        f.write_str(&pairs.join(","))
    }
}

fn from_name(text: &str) -> Vec<&str> {
    unquote(text).split(NAME_SEPARATOR).map(str::trim).collect()
}

fn from_pairs<'a>(text: &'a str, keys: &[String]) -> Result<Vec<&'a str>> {
    // SQL writes PARTITION (dt = 'x'), and people copy that.
    let inner = text.trim().strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    let mut values = vec![None; keys.len()];
    let mut rest = inner.unwrap_or(text);
    loop {
        rest = rest.trim_start_matches(|c: char| c.is_whitespace() || PAIR_SEPARATORS.contains(&c));
        if rest.is_empty() {
            break;
        }
        let (position, after) = take_key(rest, keys).ok_or_else(|| no_key(rest, text, keys))?;
        let value;
        (value, rest) = after.split_once(PAIR_SEPARATORS).unwrap_or((after, ""));
        if values[position].replace(unquote(value)).is_some() {
            return Err(Error::invalid(format!(
                "partition: the key {} is repeated. Give each key once.",
                quoted(&keys[position])
            )));
        }
    }
    let leading: Vec<&str> = values.iter().map_while(|value| *value).collect();
    if values.iter().flatten().count() > leading.len() {
        return Err(Error::invalid(format!(
            "partition {} leaves out the key {}. Only the last keys can be left out; in order, \
             they are {}.",
            quoted(text),
            quoted(&keys[leading.len()]),
            some_of(keys)
        )));
    }
    Ok(leading)
}

/// The position of the key that begins `text`, quoted or not, and what follows its `=`.
fn take_key<'a>(text: &'a str, keys: &[String]) -> Option<(usize, &'a str)> {
    let after = |key: &str| {
        let in_quotes = |quote| {
            let inner = text.strip_prefix(quote)?.trim_start();
            inner.strip_prefix(key.trim())?.trim_start().strip_prefix(quote)
        };
        let after = QUOTES.into_iter().find_map(in_quotes).or(text.strip_prefix(key.trim()))?;
        after.trim_start().strip_prefix('=')
    };
    let found = keys.iter().enumerate().filter_map(|(position, key)| Some((position, after(key)?)));
    // Of the keys `a` and `a=b`, the text `a=b=1` means the longer.
    found.min_by_key(|(_, rest)| rest.len())
}

fn no_key(rest: &str, text: &str, keys: &[String]) -> Error {
    match rest.split_once('=') {
        Some((key, _)) if !key.contains(PAIR_SEPARATORS) => Error::invalid(format!(
            "partition: the table has no partition key {}. Its keys are {}.",
            quoted(unquote(key)),
            some_of(keys)
        )),
        _ => malformed(text, keys),
    }
}

fn malformed(text: &str, keys: &[String]) -> Error {
    Error::invalid(format!(
        "partition {} cannot be read. Write key=value pairs separated by commas, with the keys {}.",
        quoted(text),
        some_of(keys)
    ))
}
