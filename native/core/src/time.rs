//! Times as people write them. Each needs its zone: the servers' own may differ from the writer's.

use std::fmt;

use jiff::Timestamp;
use jiff::civil::{DateTime, Time};
use jiff::tz::{Offset, TimeZone, TimeZoneDatabase};
use serde::{Deserialize, Serialize};

use crate::{Error, Result, quoted};

/// Milliseconds since 1970.
pub type Millis = u64;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Moment {
    At(Millis),
    /// The next time that the clock shows this.
    Daily(TimeOfDay),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TimeOfDay {
    second: u32,
    pub(crate) zone: String,
}

impl Moment {
    pub fn parse(name: &str, text: &str) -> Result<Self> {
        let refuse = |problem: &str| {
            Error::invalid(format!(
                "{name} {} {problem}. Write it as 06:00 Europe/Berlin, 06:00 UTC or \
                 2030-01-31T06:00+01:00.",
                quoted(text)
            ))
        };
        let (clock, zone_name) = split_zone(text).ok_or_else(|| refuse("is not a time"))?;
        let zone = zone(zone_name).map_err(refuse)?;
        let moment = if clock.contains('-') {
            let zoned = clock.parse::<DateTime>().and_then(|time| time.to_zoned(zone));
            zoned.ok().map(|zoned| Self::At(millis(zoned.timestamp())))
        } else {
            TimeOfDay::parse(clock, zone_name).map(Self::Daily)
        };
        moment.ok_or_else(|| refuse("is not a time"))
    }

    pub fn seen_from(&self, now: Millis) -> Millis {
        match self {
            Self::At(time) => *time,
            Self::Daily(time) => time.next_after(now),
        }
    }
}

impl TimeOfDay {
    pub(crate) fn parse(clock: &str, zone: &str) -> Option<Self> {
        let padding = if clock.find(':') == Some(1) { "0" } else { "" };
        let time: Time = format!("{padding}{clock}").parse().ok()?;
        let second = u32::try_from(time.duration_since(Time::midnight()).as_secs()).ok()?;
        Some(Self { second, zone: zone.to_owned() })
    }

    pub(crate) fn clock(&self) -> Time {
        Time::midnight().wrapping_add(jiff::SignedDuration::from_secs(self.second.into()))
    }

    fn next_after(&self, now: Millis) -> Millis {
        let next = || {
            let zone = zone(&self.zone).ok()?;
            let today = timestamp(now).to_zoned(zone.clone()).date();
            let days = [today, today.tomorrow().ok()?].into_iter();
            let times =
                days.filter_map(|day| day.to_datetime(self.clock()).to_zoned(zone.clone()).ok());
            times.map(|time| millis(time.timestamp())).find(|time| *time > now)
        };
        next().unwrap_or(now)
    }
}

/// Text that [`Moment::parse`] reads back.
impl fmt::Display for Moment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::At(time) => write!(f, "{}", timestamp(*time)),
            Self::Daily(time) => write!(f, "{} {}", time.clock(), time.zone),
        }
    }
}

/// In UTC, to the second.
pub fn format_time(time: Millis) -> String {
    timestamp(time).strftime("%Y-%m-%d %H:%M:%S UTC").to_string()
}

/// The clock's digits end where the zone begins.
pub(crate) fn split_zone(text: &str) -> Option<(&str, &str)> {
    let text = text.trim();
    let colon = text.find(':')?;
    let is_clock = |c: char| c.is_ascii_digit() || c == ':' || c == '.';
    let end = text[colon..].find(|c| !is_clock(c)).map_or(text.len(), |length| colon + length);
    // Java writes +01:00[Europe/Berlin], and either part will do.
    let zone = text[end..].trim().split(['[', ']']).find(|part| !part.is_empty());
    Some((&text[..end], zone.unwrap_or("")))
}

pub(crate) fn zone(name: &str) -> std::result::Result<TimeZone, &'static str> {
    let unknown = "has an unknown time zone";
    match name {
        "" => Err("has no time zone"),
        "Z" | "z" => Ok(TimeZone::UTC),
        _ if name.starts_with(['+', '-']) => {
            let midnight: Timestamp =
                format!("1970-01-01T00:00{name}").parse().map_err(|_| unknown)?;
            let seconds = i32::try_from(-midnight.as_second()).map_err(|_| unknown)?;
            Offset::from_seconds(seconds).map(TimeZone::fixed).map_err(|_| unknown)
        }
        _ => TimeZoneDatabase::bundled().get(name).map_err(|_| unknown),
    }
}

pub(crate) fn timestamp(time: Millis) -> Timestamp {
    Timestamp::from_millisecond(i64::try_from(time).unwrap_or(i64::MAX)).unwrap_or(Timestamp::MAX)
}

pub(crate) fn millis(time: Timestamp) -> Millis {
    u64::try_from(time.as_millisecond()).unwrap_or(0)
}
