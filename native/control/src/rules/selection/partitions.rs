//! Compares partitions' values with a condition: as dates, as numbers, or as text.

use std::cmp::Ordering;

use dredge_core::period::{LocalTime, Period};
use dredge_core::{Error, Result, quoted};
use itertools::Itertools;

use crate::api::{Comparison, Condition};

const DATE_SEPARATORS: [char; 3] = ['-', '_', '.'];
/// That of `202612`. A shorter number that could be a year or a quarter is often something else.
const SURE_DATE_BYTES: usize = 6;

/// For each of one key's `values`, whether the condition holds. `now` is asked for a relative date.
pub(super) fn judge(
    condition: &Condition,
    values: &[&str],
    now: impl Fn() -> Result<LocalTime>,
) -> Result<Vec<bool>> {
    let Condition { comparison, value: wanted, .. } = condition;
    let each = |holds: &dyn Fn(&str) -> bool| Ok(values.iter().map(|it| holds(it)).collect());
    let as_text = |value: &str| comparison.of(value.cmp(wanted));
    // So `1` never also means `01` where both exist, and a partition can be named `today`.
    if values.is_empty() || !comparison.is_ordering() && values.contains(&wanted.as_str()) {
        return each(&as_text);
    }
    if let Some(unclear) = values.iter().find(|value| is_unclear_date(value)) {
        let has_year_first = widths(wanted).is_some_and(|widths| widths[0] == 4);
        let is_spelt_alike = spelling(wanted).eq(spelling(unclear));
        return match is_spelt_alike && (has_year_first || !comparison.is_ordering()) {
            true => each(&as_text),
            false => Err(not_dates(condition, unclear)),
        };
    }
    let period = match Period::parse_relative(wanted) {
        Some(relative) => Some(relative.at(now()?)),
        None => Period::parse(wanted),
    };
    let kinds = ValueKinds::of(values);
    if let Some(period) = period.filter(|_| kinds.are_dates()) {
        return each(&|value| match Period::parse(value) {
            Some(date) => comparison.of_periods(&date, &period),
            None => *comparison == Comparison::NotEqual,
        });
    }
    check_plain(condition, period, values, &kinds)?;
    each(&|value| match number(value).zip(number(wanted)) {
        Some((value, wanted)) => comparison.of(value.cmp(&wanted)),
        None => as_text(value),
    })
}

/// One key's values, by whether they read as dates.
struct ValueKinds<'a> {
    dates: Vec<&'a str>,
    others: Vec<&'a str>,
    other_numbers: usize,
}

impl<'a> ValueKinds<'a> {
    fn of(values: &[&'a str]) -> Self {
        let (dates, others): (Vec<&str>, Vec<&str>) =
            values.iter().partition(|value| Period::parse(value).is_some());
        let other_numbers = others.iter().filter(|value| number(value).is_some()).count();
        Self { dates, others, other_numbers }
    }

    /// Ids can look like dates here and there, and dates can have `0` or `unknown` among them.
    fn are_dates(&self) -> bool {
        let Self { dates, other_numbers, .. } = self;
        let sure = dates.iter().filter(|date| date.len() >= SURE_DATE_BYTES).count();
        dates.iter().any(|date| number(date).is_none())
            || sure >= (*other_numbers).max(1)
            || *other_numbers == 0 && dates.iter().map(|date| date.len()).dedup().count() == 1
    }
}

/// Refuses what would be compared wrongly as numbers or as text.
fn check_plain(
    condition: &Condition,
    period: Option<Period>,
    values: &[&str],
    kinds: &ValueKinds,
) -> Result<()> {
    let Condition { comparison, value: wanted, .. } = condition;
    let is_number = number(wanted).is_some();
    // An equality that does not match chooses nothing, and so is safe.
    if *comparison == Comparison::Equal && !is_unclear_date(wanted) {
        return Ok(());
    }
    let ValueKinds { dates, others, other_numbers } = kinds;
    if let Some(date) = dates.first().filter(|_| kinds.are_dates()) {
        let could_be_ids = date.len() < SURE_DATE_BYTES || *other_numbers >= dates.len();
        if !(is_number && could_be_ids && number(date).is_some()) {
            return Err(not_a_date(condition, date));
        }
    }
    if let Some((period, other)) = period.zip(others.first()) {
        let lacks_century = |value: &&str| {
            Period::parse(&format!("20{value}")).is_some_and(|it| it.is_at_most_a_day())
        };
        if !is_number || period.is_at_most_a_day() && values.iter().all(lacks_century) {
            return Err(not_dates(condition, other));
        }
    }
    let is_a_value = wanted.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c));
    let in_other_case = values.iter().any(|value| value.eq_ignore_ascii_case(wanted));
    if !is_a_value || in_other_case && !comparison.is_ordering() {
        return Err(Error::invalid(format!(
            "partition: {} is no value of {}. Values are case-sensitive, and each needs a \
             condition of its own, as in 'region != eu, region != us'.",
            quoted(wanted),
            quoted(&condition.key)
        )));
    }
    Ok(())
}

impl Comparison {
    fn is_ordering(self) -> bool {
        !matches!(self, Self::Equal | Self::NotEqual)
    }

    fn of(self, order: Ordering) -> bool {
        match self {
            Self::Equal => order.is_eq(),
            Self::NotEqual => order.is_ne(),
            Self::Below => order.is_lt(),
            Self::AtMost => order.is_le(),
            Self::Above => order.is_gt(),
            Self::AtLeast => order.is_ge(),
        }
    }

    /// It must hold for all of the partition's time. So this month is not before today.
    fn of_periods(self, partition: &Period, wanted: &Period) -> bool {
        let is_before = partition.end <= wanted.start;
        let is_after = partition.start >= wanted.end;
        let is_inside = partition.start >= wanted.start && partition.end <= wanted.end;
        match self {
            // A date that was cut short must not choose a whole month.
            Self::Equal => partition == wanted || is_inside && wanted.is_at_most_a_day(),
            Self::NotEqual => is_before || is_after,
            Self::Below => is_before,
            Self::AtMost => partition.end <= wanted.end,
            Self::Above => is_after,
            Self::AtLeast => partition.start >= wanted.start,
        }
    }
}

/// Its whole part, and its fraction in units of 10^-18. Fluss writes the point as `_`.
fn number(text: &str) -> Option<(i128, i128)> {
    const DIGITS: usize = 18;
    let (whole, fraction) = text.split_once(['.', '_']).unwrap_or((text, "0"));
    let is_fraction = fraction.len() <= DIGITS && fraction.bytes().all(|it| it.is_ascii_digit());
    let fraction: i128 = format!("{fraction:0<DIGITS$}").parse().ok().filter(|_| is_fraction)?;
    Some((whole.parse().ok()?, if whole.starts_with('-') { -fraction } else { fraction }))
}

/// Such as `03-04-2026`, whose day or month may be first, or the week `2026-51`.
fn is_unclear_date(text: &str) -> bool {
    match widths(text).as_deref() {
        _ if number(text).is_some() => false,
        Some([1 | 2, 1 | 2, 4] | [1 | 2, 4] | [2, 2, 2]) => true,
        Some([4, 2]) => Period::parse(text).is_none(),
        _ => false,
    }
}

/// Of its groups of digits, if it has nothing else.
fn widths(text: &str) -> Option<Vec<usize>> {
    let digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit()).then_some(part.len());
    text.split(DATE_SEPARATORS).map(digits).collect()
}

fn spelling(text: &str) -> impl Iterator<Item = char> {
    text.chars().map(|c| if c.is_ascii_digit() { '0' } else { c })
}

fn not_a_date(Condition { key, value, .. }: &Condition, example: &str) -> Error {
    Error::invalid(format!(
        "partition: the values of {} are dates, such as {}, and {} is none. Write the year first, \
         as in 2026-12-19, or write today-7d or 'older than 2 months'.",
        quoted(key),
        quoted(example),
        quoted(value)
    ))
}

fn not_dates(Condition { key, value, .. }: &Condition, example: &str) -> Error {
    Error::invalid(format!(
        "partition: {} cannot be compared with the values of {}, since {} is no date with the \
         year first. Choose these partitions with = or !=, as they are spelt.",
        quoted(value),
        quoted(key),
        quoted(example)
    ))
}
