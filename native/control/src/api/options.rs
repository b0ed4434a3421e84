//! The options of an operation. [`OPTIONS`] also gives the command its flags, and the manual its
//! tables: after a change, run `./dev generate`.

use std::collections::BTreeSet;
use std::fmt;
use std::time::Duration;

use dredge_core::picker::{DEFAULT_DISK_BUDGET, DEFAULT_MAX_WAIT};
use dredge_core::time::Moment;
use dredge_core::units::{
    format_duration, format_exact_size, millis, parse_rate_limit, parse_size,
};
use dredge_core::window::Window;
use dredge_core::{Error, Result, quoted, units};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::filter::{parse_buckets, parse_servers};
use super::pairs::pairs;
use super::{BucketFilter, Grouping, MinGain, OperationId};

const LAYOUT_WORDS: [&str; 8] =
    ["compress", "bloom", "filter", "index", "format", "block", "layout", "rocksdb"];

const MAX_TYPOS: usize = 2;
const DAY_MS: u64 = 24 * 60 * 60 * 1000;
pub(crate) const MAX_DURATION_MS: u64 = 30 * DAY_MS;
const EVERY_MS: std::ops::RangeInclusive<u64> = 1000..=365 * DAY_MS;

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
    #[serde(default, skip_serializing_if = "BucketFilter::is_empty")]
    pub filter: BucketFilter,
    /// Only a schedule has this and a window. Its operations have neither.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub every_ms: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub window: Option<Window>,
    #[serde(skip)]
    pub grouping: Grouping,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Call {
    Inspect,
    Compact,
    Schedule,
}

const EVERY_CALL: &[Call] = &[Call::Inspect, Call::Compact, Call::Schedule];
const WORK: &[Call] = &[Call::Compact, Call::Schedule];

pub struct OptionSpec {
    pub name: &'static str,
    pub kind: OptionKind,
    pub default: Option<&'static str>,
    /// For `--help`, without a full stop.
    pub help: &'static str,
    /// What the manual adds to that.
    pub details: &'static str,
    /// The calls in which it has an effect.
    pub calls: &'static [Call],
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
    Numbers,
    /// What `--help` calls the value.
    Other(&'static str),
}

/// In the order of the `options` column.
pub const OPTIONS: &[OptionSpec] = &[
    OptionSpec {
        name: "rate",
        kind: OptionKind::Size,
        default: Some("unlimited"),
        help: "Bytes read and written per second, on each server",
        details: "Each step runs at full speed and is followed by a wait, the last one too.",
        calls: WORK,
        read: |options, name, value| parse_rate_limit(name, value).map(|rate| options.rate = rate),
        write: |options| options.rate.map(format_exact_size),
    },
    OptionSpec {
        name: "disk-budget",
        kind: OptionKind::Size,
        default: Some("1gb"),
        help: "Extra local disk that the work may take, on each server",
        details: "",
        calls: EVERY_CALL,
        read: |options, name, value| parse_size(name, value).map(|size| options.disk_budget = size),
        write: |options| Some(format_exact_size(options.disk_budget)),
    },
    OptionSpec {
        name: "timeout",
        kind: OptionKind::Duration,
        default: Some("24h"),
        help: "Save the work so far, and end as cancelled, after this time",
        details: "At most `30d`, which is the default with `stop-at`.",
        calls: WORK,
        read: |options, name, value| duration_ms(name, value).map(|ms| options.timeout_ms = ms),
        write: |options| Some(format_ms(options.timeout_ms)),
    },
    OptionSpec {
        name: "max-wait",
        kind: OptionKind::Duration,
        default: Some("30min"),
        help: "Fail a bucket that has waited this long for disk, writers, a leader or its snapshot",
        details: "",
        calls: WORK,
        read: |options, name, value| duration_ms(name, value).map(|ms| options.max_wait_ms = ms),
        write: |options| Some(format_ms(options.max_wait_ms)),
    },
    OptionSpec {
        name: "stop-at",
        kind: OptionKind::Time,
        default: None,
        help: "As timeout, at a time with its zone, such as '06:00 Europe/Berlin'",
        details: "That means the next such time. `2030-01-31T06:00+01:00` also names the day.",
        calls: &[Call::Compact],
        read: |options, name, text| Moment::parse(name, text).map(|at| options.stop_at = Some(at)),
        write: |options| options.stop_at.as_ref().map(Moment::to_string),
    },
    OptionSpec {
        name: "continue",
        kind: OptionKind::Id,
        default: None,
        help: "Take the buckets that this ended operation did not finish, or repeat an erasure",
        details: "Its mode and its scope apply, and each bucket goes on from where it was saved. \
                  Dropped buckets are left out, even if none remains. An erasure is repeated for \
                  its whole scope, as that is now. Any other operation that has succeeded is \
                  refused.",
        calls: &[Call::Compact],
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
        calls: &[Call::Compact],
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
        calls: WORK,
        read: |options, name, value| flag(name, value).map(|on| options.releases_snapshots = on),
        write: |options| options.releases_snapshots.then(|| "true".to_owned()),
    },
    OptionSpec {
        name: "erase",
        kind: OptionKind::Flag,
        default: Some("false"),
        help: "Also clear every other copy of the deleted rows' state, for the report's verdict",
        details: "It needs RECLAIM, and includes `release-snapshots`. See [Erasing](erasure.md).",
        calls: &[Call::Compact],
        read: |options, name, value| flag(name, value).map(|on| options.erases = on),
        write: |options| options.erases.then(|| "true".to_owned()),
    },
    OptionSpec {
        name: "idle-for",
        kind: OptionKind::Duration,
        default: None,
        help: "Choose only buckets that have had no write for this long",
        details: "",
        calls: EVERY_CALL,
        read: |options, name, value| {
            units::parse_duration(name, value).map(|it| options.filter.idle_ms = Some(millis(it)))
        },
        write: |options| options.filter.idle_ms.map(format_ms),
    },
    OptionSpec {
        name: "min-gain",
        kind: OptionKind::Other("SHARE|SIZE"),
        default: None,
        help: "Choose only buckets that would free this share or size, such as 20% or 64mb",
        details: "It goes by the estimates that `inspect` shows for the mode.",
        calls: EVERY_CALL,
        read: |options, name, value| {
            MinGain::parse(name, value).map(|gain| options.filter.min_gain = Some(gain))
        },
        write: |options| options.filter.min_gain.as_ref().map(MinGain::to_string),
    },
    OptionSpec {
        name: "bucket",
        kind: OptionKind::Numbers,
        default: None,
        help: "Choose only the buckets with these numbers, in each table and partition",
        details: "Write `bucket=3`, or `bucket=3 5`.",
        calls: EVERY_CALL,
        read: |options, name, value| {
            parse_buckets(name, value).map(|ids| options.filter.buckets = ids)
        },
        write: |options| format_ids(&options.filter.buckets),
    },
    OptionSpec {
        name: "server",
        kind: OptionKind::Numbers,
        default: None,
        help: "Choose only the buckets that these servers lead at submission",
        details: "",
        calls: EVERY_CALL,
        read: |options, name, value| {
            parse_servers(name, value).map(|ids| options.filter.servers = ids)
        },
        write: |options| format_ids(&options.filter.servers),
    },
    OptionSpec {
        name: "by",
        kind: OptionKind::Other("WHAT"),
        default: Some("table"),
        help: "Give a row for each table, partition, bucket or server",
        details: "Only for inspecting. It gives 10,000 rows at most.",
        calls: &[Call::Inspect],
        read: |options, name, value| Grouping::parse(name, value).map(|by| options.grouping = by),
        write: |_| None,
    },
    OptionSpec {
        name: "every",
        kind: OptionKind::Duration,
        default: None,
        help: "Start a round this often. Without it, a schedule works through its buckets once",
        details: "Only for [schedules](schedules.md). `1s` to `365d`.",
        calls: &[Call::Schedule],
        read: |options, name, value| every_ms(name, value).map(|ms| options.every_ms = Some(ms)),
        write: |options| options.every_ms.map(format_ms),
    },
    OptionSpec {
        name: "window",
        kind: OptionKind::Other("WINDOW"),
        default: None,
        help: "Work only in this part of the day, such as '22:00-06:00 Europe/Berlin'",
        details: "Only for schedules.",
        calls: &[Call::Schedule],
        read: |options, name, text| Window::parse(name, text).map(|it| options.window = Some(it)),
        write: |options| options.window.as_ref().map(Window::to_string),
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
            filter: BucketFilter::default(),
            every_ms: None,
            window: None,
            grouping: Grouping::default(),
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

    /// Refuses an option that the `call` would ignore. An inspection takes all, as a dry run.
    pub fn check_fit(text: &str, call: Call) -> Result<()> {
        for name in pairs(text)?.keys() {
            let remedy = match find(name)?.calls {
                calls if calls.contains(&call) || call == Call::Inspect => continue,
                [Call::Inspect] => "is for inspecting. Leave it out",
                [Call::Schedule] => "is for schedules. Use schedule_compaction, or 'schedule add'",
                _ if name == "stop-at" => "is for one operation. Give a schedule a window",
                _ => "is for one operation, and not for a schedule. Leave it out",
            };
            return Err(Error::invalid(format!("The option {name} {remedy}.")));
        }
        Ok(())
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

fn every_ms(name: &str, value: &str) -> Result<u64> {
    let every_ms = units::parse_duration(name, value).map(millis);
    every_ms.ok().filter(|ms| EVERY_MS.contains(ms)).ok_or_else(|| {
        let value = quoted(value);
        Error::invalid(format!("{name} must be 1s to 365d, such as 6h or 7d, but is {value}."))
    })
}

fn format_ms(ms: u64) -> String {
    format_duration(Duration::from_millis(ms))
}

fn format_ids(ids: &BTreeSet<u32>) -> Option<String> {
    (!ids.is_empty()).then(|| ids.iter().join(" "))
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
    let typos = |known: &&str| strsim::damerau_levenshtein(name, known);
    let near = names().min_by_key(typos).filter(|known| typos(known) <= MAX_TYPOS);
    let hint = near.map(|known| format!(" Did you mean '{known}'?")).unwrap_or_default();
    Error::invalid(format!("Unknown option {typed}.{hint} The options are {}.", names().join(", ")))
}
