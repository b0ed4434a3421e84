//! Compares partitions' values with a condition: as dates, as numbers, or as text.

use std::cmp::Ordering;

use dredge_core::period::{LocalTime, Period};
use dredge_core::{Error, Result, quoted};

use crate::api::{Comparison, Condition};

/// For each of one key's `values`, whether the condition holds. `now` is asked for a relative date.
pub(super) fn judge(
    condition: &Condition,
    values: &[&str],
    now: impl Fn() -> Result<LocalTime>,
) -> Result<Vec<bool>> {
    let Condition { comparison, value: wanted, .. } = condition;
    let is_ordering = !matches!(comparison, Comparison::Equal | Comparison::NotEqual);
    // So `1` never also means `01` where both exist, and a partition can be named `today`.
    if !is_ordering && values.contains(&wanted.as_str()) {
        let is_wanted = |value: &&str| (value == wanted) == (*comparison == Comparison::Equal);
        return Ok(values.iter().map(is_wanted).collect());
    }
    let period = match Period::parse_relative(wanted) {
        Some(relative) => Some(relative.at(now()?)),
        None => Period::parse(wanted),
    };
    let dates: Vec<Option<Period>> = values.iter().map(|value| Period::parse(value)).collect();
    // Ids may look like dates here and there. Words beside dates, such as `unknown`, are none.
    let has_other_numbers =
        (values.iter().zip(&dates)).any(|(value, date)| date.is_none() && number(value).is_some());
    let are_dates = dates.iter().any(Option::is_some) && !has_other_numbers;
    if let Some(period) = period.filter(|_| are_dates) {
        let holds = |date: &Option<Period>| match date {
            Some(date) => comparison.of_periods(date, &period),
            None => *comparison == Comparison::NotEqual,
        };
        return Ok(dates.iter().map(holds).collect());
    }

    // An equality that cannot be compared chooses nothing, and so is safe.
    if let Some(example) = values.first().filter(|_| *comparison != Comparison::Equal) {
        let are_days = dates.iter().flatten().any(Period::is_at_most_a_day);
        let is_text = number(wanted).is_none();
        if are_dates && (are_days || is_text && is_ordering) {
            return Err(not_a_date(condition, example));
        }
        let is_day_first = |value: &&&str| is_ordering && has_year_last(value);
        let example =
            values.iter().find(is_day_first).or(period.filter(|_| is_text).map(|_| example));
        if let Some(example) = example {
            return Err(not_dates(condition, example));
        }
    }
    let holds = |value: &&str| {
        let numbers = number(value).zip(number(wanted));
        comparison.of(numbers.map_or_else(|| (*value).cmp(wanted), |(a, b)| a.cmp(&b)))
    };
    Ok(values.iter().map(holds).collect())
}

impl Comparison {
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

/// Such as `03-04-2026`, which does not say whether the day or the month is first.
fn has_year_last(text: &str) -> bool {
    let digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit()).then_some(part.len());
    let widths: Option<Vec<usize>> = text.split(['-', '_', '.']).map(digits).collect();
    matches!(widths.as_deref(), Some([1 | 2, 1 | 2, 4] | [1 | 2, 4]))
}

fn not_a_date(Condition { key, value, .. }: &Condition, example: &str) -> Error {
    Error::invalid(format!(
        "partition: the values of {} are dates, such as {}, and {} is none. Write the year first, \
         as in 2026-12-19, or write today-7d.",
        quoted(key),
        quoted(example),
        quoted(value)
    ))
}

fn not_dates(Condition { key, value, .. }: &Condition, example: &str) -> Error {
    Error::invalid(format!(
        "partition: {} cannot be compared with the values of {}, such as {}. Dredge orders only \
         dates that have the year first. Choose these partitions with = or !=, as they are spelt.",
        quoted(value),
        quoted(key),
        quoted(example)
    ))
}
