//! The options that choose among a scope's buckets, and the count of those that are left out.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use dredge_core::units::{format_exact_size, parse_share, parse_size};
use dredge_core::{Error, Result, quoted};
use serde::{Deserialize, Serialize};

use super::{BucketNumber, ServerId};

const MAX_IDS: usize = 100;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct BucketFilter {
    pub idle_ms: Option<u64>,
    pub min_gain: Option<MinGain>,
    /// Empty for all.
    pub buckets: BTreeSet<BucketNumber>,
    pub servers: BTreeSet<ServerId>,
}

impl BucketFilter {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MinGain {
    Bytes(u64),
    Share(Share),
}

/// In millionths, so that equal shares compare equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Share(u32);

impl Share {
    const WHOLE: f64 = 1e6;

    pub fn new(share: f64) -> Self {
        Self((share * Self::WHOLE).round().max(1.0) as u32)
    }

    pub fn as_f64(self) -> f64 {
        f64::from(self.0) / Self::WHOLE
    }

    pub fn of(self, amount: u64) -> u64 {
        (amount as f64 * f64::from(self.0) / Self::WHOLE).ceil() as u64
    }
}

impl fmt::Display for Share {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}%", f64::from(self.0) * 100.0 / Self::WHOLE)
    }
}

impl MinGain {
    /// A bare number could be a share, a percentage or bytes.
    pub(super) fn parse(name: &str, text: &str) -> Result<Self> {
        let gain = match text.chars().last() {
            Some('%') => parse_share(text).map(|share| Self::Share(Share::new(share))),
            Some(last) if last.is_alphabetic() => parse_size(name, text).ok().map(Self::Bytes),
            _ => None,
        };
        gain.ok_or_else(|| {
            Error::invalid(format!(
                "{name} must be a share up to 100%, such as 20%, or a size with its unit, such as \
                 64mb, but is {}.",
                quoted(text)
            ))
        })
    }
}

impl fmt::Display for MinGain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bytes(bytes) => f.write_str(&format_exact_size(*bytes)),
            Self::Share(share) => share.fmt(f),
        }
    }
}

/// From `3`, `3 5` or `3, 5`.
pub(super) fn parse_buckets(name: &str, text: &str) -> Result<BTreeSet<u32>> {
    parse_ids(name, text, "")
}

/// By id, or as the list of servers names them: `tablet-3`.
pub(super) fn parse_servers(name: &str, text: &str) -> Result<BTreeSet<u32>> {
    parse_ids(name, text, "tablet-")
}

fn parse_ids(name: &str, text: &str, prefix: &str) -> Result<BTreeSet<u32>> {
    let lower = text.to_ascii_lowercase();
    let words = lower.split([',', ' ']).filter(|word| !word.is_empty());
    let id = |word: &str| word.strip_prefix(prefix).unwrap_or(word).parse().ok();
    let ids: Option<BTreeSet<u32>> = words.map(id).collect();
    ids.filter(|ids| (1..=MAX_IDS).contains(&ids.len())).ok_or_else(|| {
        Error::invalid(format!(
            "{name} must be an id, such as 3, or up to {MAX_IDS} of them, such as 3 5, but is {}.",
            quoted(text)
        ))
    })
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LeftOutReason {
    Excluded,
    NoPartitionKey,
    OtherPartition,
    OtherBucket,
    OtherServer,
    NotIdle,
    SmallGain,
    Unchanged,
    BeyondMaxBuckets,
    Unseen,
}

impl LeftOutReason {
    /// It follows a number of buckets.
    fn words(self) -> &'static str {
        match self {
            Self::Excluded => "in excluded tables",
            Self::NoPartitionKey => "in tables that lack the partition key",
            Self::OtherPartition => "in other partitions",
            Self::OtherBucket => "with other numbers",
            Self::OtherServer => "led by other servers",
            Self::NotIdle => "written within idle-for",
            Self::SmallGain => "below min-gain",
            Self::Unchanged => "unchanged since their last compaction",
            Self::BeyondMaxBuckets => "beyond dredge.auto.max-buckets",
            Self::Unseen => "that their leader did not show (inspect says why)",
        }
    }
}

/// How many buckets were left out. The reasons are stored in words, so that any server can show one
/// that it does not know.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LeftOut(BTreeMap<String, u64>);

impl LeftOut {
    pub fn add(&mut self, reason: LeftOutReason, buckets: u64) {
        if buckets > 0 {
            *self.0.entry(reason.words().to_owned()).or_default() += buckets;
        }
    }

    /// Counts one bucket if there is a `reason`, and says whether the bucket is chosen.
    pub fn passes(&mut self, reason: Option<LeftOutReason>) -> bool {
        reason.inspect(|reason| self.add(*reason, 1)).is_none()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn total(&self) -> u64 {
        self.0.values().fold(0, |sum, buckets| sum.saturating_add(*buckets))
    }

    /// As in `12 below min-gain, 4 in excluded tables`.
    pub fn reasons(&self) -> Option<String> {
        let reasons = self.0.iter().map(|(words, buckets)| format!("{buckets} {words}"));
        Some(reasons.collect::<Vec<_>>().join(", ")).filter(|_| !self.is_empty())
    }
}

/// What one row of an inspection stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Grouping {
    #[default]
    Table,
    Partition,
    Bucket,
    Server,
}

impl Grouping {
    pub(super) fn parse(name: &str, text: &str) -> Result<Self> {
        match text.to_ascii_lowercase().trim_end_matches('s') {
            "table" => Ok(Self::Table),
            "partition" => Ok(Self::Partition),
            "bucket" => Ok(Self::Bucket),
            "server" => Ok(Self::Server),
            _ => Err(Error::invalid(format!(
                "{name} must be table, partition, bucket or server, but is {}.",
                quoted(text)
            ))),
        }
    }
}
