//! A part of every day, by the clocks of one time zone. It may reach across midnight.

use std::fmt;
use std::ops::Range;

use jiff::ToSpan;
use jiff::civil::{Date, Time};
use jiff::tz::{AmbiguousOffset, TimeZone};
use serde::{Deserialize, Serialize};

use crate::time::{Millis, TimeOfDay, millis, split_zone, timestamp, zone};
use crate::{Error, Result, quoted};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Window {
    opens: TimeOfDay,
    closes: TimeOfDay,
}

impl Window {
    pub fn parse(name: &str, text: &str) -> Result<Self> {
        let refuse = |problem: &str| {
            Error::invalid(format!(
                "{name} {} {problem}. Write it as 22:00-06:00 Europe/Berlin.",
                quoted(text)
            ))
        };
        let not_one = || refuse("is not two different times of day");
        let (opens, rest) = text.split_once(['-', '–']).ok_or_else(not_one)?;
        let (closes, typed_zone) = split_zone(rest).ok_or_else(not_one)?;
        let zone = zone(typed_zone).map_err(refuse)?;
        let zone_name = zone.iana_name().unwrap_or(typed_zone);
        let closes = if closes == "24:00" { "00:00" } else { closes };
        match [opens.trim(), closes].map(|clock| TimeOfDay::parse(clock, zone_name)) {
            [Some(opens), Some(closes)] if opens != closes => Ok(Self { opens, closes }),
            _ => Err(not_one()),
        }
    }

    /// The opening that holds `time`, or else the next one.
    pub fn at_or_after(&self, time: Millis) -> Range<Millis> {
        self.first_from(time).map_or(Millis::MAX..Millis::MAX, |(_, span)| span)
    }

    /// When it opens this many days after the opening that holds `time`. They are days of the
    /// calendar, so some have 23 or 25 hours.
    pub fn opens_days_after(&self, time: Millis, days: i32) -> Millis {
        let later = self.first_from(time).and_then(|(day, _)| {
            let days = jiff::Span::new().try_days(days).ok()?;
            self.on(day.checked_add(days).ok()?)
        });
        later.map_or(Millis::MAX, |span| span.start)
    }

    fn first_from(&self, time: Millis) -> Option<(Date, Range<Millis>)> {
        let today = timestamp(time).to_zoned(zone(&self.opens.zone).ok()?).date();
        let days = today.yesterday().ok()?.series(1.day());
        days.map_while(|day| Some((day, self.on(day)?)))
            .find(|(_, span)| !span.is_empty() && span.end > time)
    }

    /// Empty on a day whose clocks skip all of it.
    fn on(&self, day: Date) -> Option<Range<Millis>> {
        let zone = zone(&self.opens.zone).ok()?;
        let (opens, closes) = (self.opens.clock(), self.closes.clock());
        let last_day = if closes < opens { day.tomorrow().ok()? } else { day };
        Some(reached(&zone, day, opens)?..reached(&zone, last_day, closes)?)
    }
}

/// When the clocks first show this time, or jump over it.
fn reached(zone: &TimeZone, day: Date, clock: Time) -> Option<Millis> {
    let time = zone.to_ambiguous_timestamp(day.to_datetime(clock));
    let earlier = time.earlier().ok()?;
    Some(millis(match time.offset() {
        AmbiguousOffset::Gap { .. } => zone.following(earlier).next()?.timestamp(),
        _ => earlier,
    }))
}

/// Text that [`Window::parse`] reads back.
impl fmt::Display for Window {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [opens, closes] = [&self.opens, &self.closes].map(|time| {
            let clock = time.clock();
            clock.strftime(if clock.second() == 0 { "%H:%M" } else { "%T" })
        });
        write!(f, "{opens}-{closes} {}", self.opens.zone)
    }
}
