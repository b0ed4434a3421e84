//! The year, quarter, month, day, hour or moment that a text names, such as `202612` or `today-7d`.

use jiff::civil::{Date, DateTime};
use jiff::{Span, ToSpan};

use crate::time::{Millis, timestamp, zone};
use crate::{Error, Result, quoted};

/// Other numbers are not taken for years.
const YEARS: std::ops::RangeInclusive<i32> = 1900..=2099;

/// It ends just before `end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Period {
    pub start: DateTime,
    pub end: DateTime,
}

/// What the clocks of a time zone show.
#[derive(Clone, Copy)]
pub struct LocalTime(DateTime);

impl LocalTime {
    pub fn new(now: Millis, zone_name: &str) -> Result<Self> {
        let zone = zone(zone_name).map_err(|_| {
            Error::invalid(format!(
                "The time zone {} is unknown, so a relative date has no meaning. Give the date.",
                quoted(zone_name)
            ))
        })?;
        Ok(Self(timestamp(now).to_zoned(zone).datetime()))
    }
}

impl Period {
    /// The year comes first. The parts are separated, or have the widths of Fluss's automatic
    /// partitions: `2026`, `20264`, `202612`, `20261219` and `2026121923`.
    pub fn parse(text: &str) -> Option<Self> {
        let mut parts: Vec<&str> = text.split(['-', '_', '.', '/', ' ', 'T', ':']).collect();
        let is_digits = |part: &&str| part.bytes().all(|byte| byte.is_ascii_digit());
        let first = *parts.first().filter(|_| parts.iter().all(is_digits))?;
        if let (5, 1) = (first.len(), parts.len()) {
            let (year, quarter) = first.split_at(4);
            let quarter: i32 = quarter.parse().ok()?;
            return Self::from_parts(&[year.parse().ok()?, quarter * 3 - 2], 3.months());
        }
        let pairs = (4..first.len()).step_by(2).map(|at| first.get(at..at + 2));
        let run_together: Option<Vec<&str>> = [first.get(..4)].into_iter().chain(pairs).collect();
        parts.splice(..1, run_together?);
        // Fluss ends a timestamp with the fraction of a second.
        if parts.len() == 7 {
            parts.pop();
        }
        let numbers: Option<Vec<i32>> = parts.iter().map(|part| part.parse().ok()).collect();
        let lengths = [1.year(), 1.month(), 1.day(), 1.hour(), 1.minute(), 1.second()];
        Self::from_parts(&numbers?, *lengths.get(parts.len() - 1)?)
    }

    /// `today`, `yesterday`, `today-7d`, `now-6h` or `2 months ago`, in any letter case.
    pub fn parse_relative(text: &str) -> Option<RelativePeriod> {
        let text = text.trim().to_ascii_lowercase();
        let span = |text: &str| text.trim().parse::<Span>().ok().filter(|it| it.is_positive());
        let before = |word: &str| span(text.strip_prefix(word)?.trim_start().strip_prefix('-')?);
        let (ago, is_day) = match text.as_str() {
            "now" => (Span::new(), false),
            "today" => (Span::new(), true),
            "yesterday" => (1.day(), true),
            _ if text.starts_with("now") => (before("now")?, false),
            _ if text.starts_with("today") => (before("today").filter(is_whole_days)?, true),
            _ => span(text.strip_suffix("ago")?).map(|it| (it, is_whole_days(&it)))?,
        };
        Some(RelativePeriod { ago, is_day })
    }

    pub fn is_at_most_a_day(&self) -> bool {
        self.end.duration_since(self.start).as_hours() <= 24
    }

    fn from_parts(parts: &[i32], length: Span) -> Option<Self> {
        let year = *parts.first().filter(|year| YEARS.contains(year))?;
        let part = |at: usize, absent| i8::try_from(*parts.get(at).unwrap_or(&absent)).ok();
        let date = Date::new(year.try_into().ok()?, part(1, 1)?, part(2, 1)?).ok()?;
        let time = jiff::civil::Time::new(part(3, 0)?, part(4, 0)?, part(5, 0)?, 0).ok()?;
        let start = date.to_datetime(time);
        Some(Self { start, end: start.checked_add(length).ok()? })
    }
}

#[derive(Clone, Copy)]
pub struct RelativePeriod {
    ago: Span,
    is_day: bool,
}

impl RelativePeriod {
    pub fn at(self, LocalTime(now): LocalTime) -> Period {
        let time = now.saturating_sub(self.ago);
        if self.is_day {
            let start = time.start_of_day();
            Period { start, end: start.saturating_add(1.day()) }
        } else {
            Period { start: time, end: time.saturating_add(1.nanosecond()) }
        }
    }
}

fn is_whole_days(span: &Span) -> bool {
    span.years(0).months(0).weeks(0).days(0).is_zero()
}
