//! The options of an operation. [`OPTIONS`] also gives the command its flags, and the manual its
//! tables: after a change, run `./dev generate`.

use std::fmt;
use std::time::Duration;

use dredge_core::picker::{DEFAULT_DISK_BUDGET, DEFAULT_MAX_WAIT};
use dredge_core::time::Moment;
use dredge_core::units::{format_duration, format_exact_size, parse_rate_limit, parse_size};
use dredge_core::{Error, Result, quoted, units};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::OperationId;
use super::pairs::pairs;

const LAYOUT_WORDS: [&str; 8] =
    ["compress", "bloom", "filter", "index", "format", "block", "layout", "rocksdb"];

const MAX_TYPOS: usize = 2;
const DAY_MS: u64 = 24 * 60 * 60 * 1000;
pub(crate) const MAX_DURATION_MS: u64 = 30 * DAY_MS;

/// Stored with each operation, so a new field needs `serde(default)`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Options {
    /// Bytes read and written per second, on each server. `None` is no limit.
    pub rate: Option<u64>,
    /// Extra bytes of disk, on each server.
    pub disk_budget: u64,
    pub timeout_ms: u64,
    pub max_wait_ms: u64,
    pub stop_at: Option<Moment>,
    /// The ended operation whose unfinished buckets this one takes.
    pub continues: Option<OperationId>,
    #[serde(default)]
    pub releases_snapshots: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub erases: bool,
}

pub struct OptionSpec {
    pub name: &'static str,
    pub kind: OptionKind,
    pub default: Option<&'static str>,
    /// For `--help`, without a full stop.
    pub help: &'static str,
    /// What the manual adds to that.
    pub details: &'static str,
    /// Whether it changes what `inspect` shows.
    pub is_for_inspect: bool,
    read: fn(&mut Options, name: &str, value: &str) -> Result<()>,
    /// `None` to leave it out.
    write: fn(&Options) -> Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OptionKind {
    Size,
    Duration,
    Time,
    Id,
    Name,
    Flag,
}

/// In the order of the `options` column.
pub const OPTIONS: &[OptionSpec] = &[
    OptionSpec {
        name: "rate",
        kind: OptionKind::Size,
        default: Some("unlimited"),
        help: "Bytes read and written per second, on each server",
        details: "A step is paid for by a wait after it, so an operation of few steps runs faster.",
        is_for_inspect: false,
        read: |options, name, value| parse_rate_limit(name, value).map(|rate| options.rate = rate),
        write: |options| options.rate.map(format_exact_size),
    },
    OptionSpec {
        name: "disk-budget",
        kind: OptionKind::Size,
        default: Some("1gb"),
        help: "Extra local disk that the work may take, on each server",
        details: "",
        is_for_inspect: true,
        read: |options, name, value| parse_size(name, value).map(|size| options.disk_budget = size),
        write: |options| Some(format_exact_size(options.disk_budget)),
    },
    OptionSpec {
        name: "timeout",
        kind: OptionKind::Duration,
        default: Some("24h"),
        help: "Save the work so far, and end as cancelled, after this time",
        details: "At most `30d`, which is the default with `stop-at`.",
        is_for_inspect: false,
        read: |options, name, value| duration_ms(name, value).map(|ms| options.timeout_ms = ms),
        write: |options| Some(format_duration(Duration::from_millis(options.timeout_ms))),
    },
    OptionSpec {
        name: "max-wait",
        kind: OptionKind::Duration,
        default: Some("30min"),
        help: "Fail a bucket that has waited this long for disk, writers, a leader or its snapshot",
        details: "",
        is_for_inspect: false,
        read: |options, name, value| duration_ms(name, value).map(|ms| options.max_wait_ms = ms),
        write: |options| Some(format_duration(Duration::from_millis(options.max_wait_ms))),
    },
    OptionSpec {
        name: "stop-at",
        kind: OptionKind::Time,
        default: None,
        help: "As timeout, at a time with its zone, such as '06:00 Europe/Berlin'",
        details: "That means the next such time. `2030-01-31T06:00+01:00` also names the day.",
        is_for_inspect: false,
        read: |options, name, text| Moment::parse(name, text).map(|at| options.stop_at = Some(at)),
        write: |options| options.stop_at.as_ref().map(Moment::to_string),
    },
    OptionSpec {
        name: "continue",
        kind: OptionKind::Id,
        default: None,
        help: "Take the buckets that this ended operation did not finish, or repeat an erasure",
        details: "Its mode and its scope apply, and each bucket goes on from where it was saved. \
                  Dropped buckets are left out, and with none left the operation succeeds. An \
                  erasure is repeated for its whole scope, as that is now.",
        is_for_inspect: false,
        read: |options, _, value| OperationId::parse(value).map(|id| options.continues = Some(id)),
        write: |options| options.continues.as_ref().map(OperationId::to_string),
    },
    OptionSpec {
        name: "request-id",
        kind: OptionKind::Name,
        default: None,
        help: "A name of your own. Giving it again starts nothing new",
        details: "The answer is the first operation, even after its end. A different request with \
                  that name is refused.",
        is_for_inspect: false,
        // It names a submission, and is no part of the request.
        read: |_, _, _| Ok(()),
        write: |_| None,
    },
    OptionSpec {
        name: "release-snapshots",
        kind: OptionKind::Flag,
        default: Some("false"),
        help: "Also make Fluss drop each bucket's older snapshots, and so the old remote files",
        details: "",
        is_for_inspect: false,
        read: |options, name, value| flag(name, value).map(|on| options.releases_snapshots = on),
        write: |options| options.releases_snapshots.then(|| "true".to_owned()),
    },
    OptionSpec {
        name: "erase",
        kind: OptionKind::Flag,
        default: Some("false"),
        help: "Also clear every other copy of the deleted rows' state, for the report's verdict",
        details: "It needs RECLAIM, and includes `release-snapshots`. See [Erasing](erasure.md).",
        is_for_inspect: false,
        read: |options, name, value| flag(name, value).map(|on| options.erases = on),
        write: |options| options.erases.then(|| "true".to_owned()),
    },
];

impl Default for Options {
    fn default() -> Self {
        let max_wait_ms = units::millis(DEFAULT_MAX_WAIT);
        Self {
            rate: None,
            disk_budget: DEFAULT_DISK_BUDGET,
            timeout_ms: DAY_MS,
            max_wait_ms,
            stop_at: None,
            continues: None,
            releases_snapshots: false,
            erases: false,
        }
    }
}

impl Options {
    /// Also gives the `request-id`.
    pub fn parse(text: &str) -> Result<(Self, Option<&str>)> {
        let mut options = Self::default();
        let pairs = pairs(text)?;
        for (name, value) in &pairs {
            (find(name)?.read)(&mut options, name, value)?;
        }
        // The default must not cut short a time that was asked for.
        if options.stop_at.is_some() && !pairs.contains_key("timeout") {
            options.timeout_ms = MAX_DURATION_MS;
        }
        if options.erases && !options.releases_snapshots && pairs.contains_key("release-snapshots")
        {
            return Err(Error::invalid(
                "erase=true contradicts release-snapshots=false: the old snapshots hold the \
                 deleted rows. Leave one of them out.",
            ));
        }
        options.releases_snapshots |= options.erases;
        Ok((options, pairs.get("request-id").copied()))
    }

    /// The new rate in the text of `set_compaction`.
    pub fn parse_change(text: &str) -> Result<Option<u64>> {
        let pairs = pairs(text)?;
        let other = pairs.keys().find(|name| *name != "rate");
        match (other.map(|name| find(name)).transpose()?, pairs.get("rate")) {
            (None, Some(value)) => parse_rate_limit("rate", value),
            _ => Err(Error::invalid(
                "Only the rate can change while an operation runs: give 'rate=10mb' or \
                 'rate=unlimited'. For other options, pause it, cancel it, and start another with \
                 'continue=<id>'.",
            )),
        }
    }
}

/// Text that [`Options::parse`] reads back as the same options.
impl fmt::Display for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pair = |spec: &OptionSpec| Some(format!("{}={}", spec.name, (spec.write)(self)?));
        f.write_str(&OPTIONS.iter().filter_map(pair).join(","))
    }
}

fn find(name: &str) -> Result<&'static OptionSpec> {
    OPTIONS.iter().find(|spec| spec.name == name).ok_or_else(|| unknown(name))
}

fn flag(name: &str, value: &str) -> Result<bool> {
    value.to_ascii_lowercase().parse().map_err(|_| {
        Error::invalid(format!("{name} must be true or false, but is {}.", quoted(value)))
    })
}

fn duration_ms(name: &str, value: &str) -> Result<u64> {
    let millis = units::millis(units::parse_duration(name, value)?);
    if millis > MAX_DURATION_MS {
        return Err(Error::invalid(format!(
            "{name} can be 30d at most, but is {}.",
            quoted(value)
        )));
    }
    Ok(millis)
}

fn unknown(name: &str) -> Error {
    let typed = quoted(name);
    if LAYOUT_WORDS.iter().any(|word| name.contains(word)) {
        return Error::invalid(format!(
            "options: {typed} asks for a file layout, which comes from the servers' settings. \
             Change kv.rocksdb.* in server.yaml, restart the servers, then run MIGRATE."
        ));
    }
    let names = || OPTIONS.iter().map(|spec| spec.name);
    let near = names().find(|known| strsim::damerau_levenshtein(name, known) <= MAX_TYPOS);
    let hint = near.map(|known| format!(" Did you mean '{known}'?")).unwrap_or_default();
    Error::invalid(format!("Unknown option {typed}.{hint} The options are {}.", names().join(", ")))
}
