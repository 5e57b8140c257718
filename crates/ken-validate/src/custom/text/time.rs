//! Durations, dates and times, as the API server parses them.

use chrono::{DateTime, FixedOffset, NaiveDate};

use crate::syntax::is_digits;

const SECOND: i64 = 1_000_000_000;

/// The units of a lenient duration: exact names, the start of a long name, and nanoseconds.
const UNITS: [(&[&str], &str, i64); 8] = [
    (&["ns"], "nano", 1),
    (&["us", "µs"], "micro", 1_000),
    (&["ms"], "milli", 1_000_000),
    (&["s"], "sec", SECOND),
    (&["m"], "min", 60 * SECOND),
    (&["h", "hr"], "hour", 3_600 * SECOND),
    (&["d"], "day", 86_400 * SECOND),
    (&["w", "wk"], "week", 604_800 * SECOND),
];

fn split_while(text: &str, belongs: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(|character| !belongs(character)).unwrap_or(text.len()))
}

/// The nanoseconds in a duration as Go writes them, such as `1h30m`.
pub(crate) fn duration(text: &str) -> Option<i64> {
    let is_numeric = |character: char| character.is_ascii_digit() || character == '.';
    let mut rest = text.strip_prefix(['+', '-']).unwrap_or(text);
    let mut total = 0i128;
    if rest == "0" {
        return Some(0);
    }
    loop {
        let (amount, after) = split_while(rest, is_numeric);
        let (unit, after) = split_while(after, |character| !is_numeric(character));
        let unit = if unit == "\u{3bc}s" { "us" } else { unit };
        let (.., scale) = UNITS[..6].iter().find(|(names, ..)| unit != "hr" && names.contains(&unit))?;
        amount.parse::<f64>().ok()?;
        let (whole, fraction) = amount.split_once('.').unwrap_or((amount, ""));
        total += i128::from(format!("0{whole}").parse::<u64>().ok()?.checked_mul(scale.unsigned_abs())?);
        total += (format!("0.{fraction}").parse::<f64>().ok()? * *scale as f64).round() as i128;
        if after.is_empty() {
            return i64::try_from(if text.starts_with('-') { -total } else { total }).ok();
        }
        rest = after;
    }
}

/// The `duration` format, which also takes any text with an amount and a unit in it, such as `3 days`.
pub(crate) fn lenient_duration(text: &str) -> Option<i64> {
    duration(text).or_else(|| {
        let mut rest = text;
        let mut total = None;
        while let Some(start) = rest.find(|character: char| character.is_ascii_digit()) {
            let (amount, after) = split_while(&rest[start..], |character| character.is_ascii_digit());
            let (unit, after) =
                split_while(after.trim_ascii_start(), |letter| letter.is_ascii_alphabetic() || letter == 'µ');
            let unit = unit.to_lowercase();
            let known =
                UNITS.iter().find(|(names, long, _)| names.contains(&&*unit) || unit.starts_with(long));
            if let Some((.., scale)) = known {
                total =
                    Some(amount.parse::<i64>().ok()?.wrapping_mul(*scale).wrapping_add(total.unwrap_or(0)));
            }
            rest = after;
        }
        total
    })
}

/// The numbers in `text`, if it has exactly these widths with `separator` between.
fn numbers<const N: usize>(text: &str, separator: char, widths: [usize; N]) -> Option<[u32; N]> {
    let mut parts = text.split(separator);
    let mut numbers = [0; N];
    for (number, width) in numbers.iter_mut().zip(widths) {
        *number = parts.next().filter(|part| part.len() == width && is_digits(part))?.parse().ok()?;
    }
    parts.next().is_none().then_some(numbers)
}

pub(crate) fn date(text: &str) -> Option<NaiveDate> {
    let [year, month, day] = numbers(text, '-', [4, 2, 2])?;
    NaiveDate::from_ymd_opt(year.cast_signed(), month, day)
}

/// A time of day without its zone, and the zone's offset in minutes.
fn split_zone(text: &str, utc: char) -> Option<(&str, i32)> {
    if let Some(clock) = text.strip_suffix(utc) {
        return Some((clock, 0));
    }
    let (clock, zone) = text.rsplit_once(['+', '-'])?;
    let [hours, minutes] = numbers(zone, ':', [2, 2])?;
    let sign = if text[clock.len()..].starts_with('-') { -1 } else { 1 };
    Some((clock, sign * (hours * 60 + minutes).cast_signed()))
}

/// An RFC 3339 time.
pub(crate) fn timestamp(text: &str) -> Option<DateTime<FixedOffset>> {
    let (day, time) = text.split_once('T')?;
    let (clock, offset) = split_zone(time, 'Z')?;
    let (clock, fraction) = clock.split_once(['.', ',']).unwrap_or((clock, "0"));
    let [hour, minute, second] = numbers(clock, ':', [2, 2, 2]).or_else(|| numbers(clock, ':', [1, 2, 2]))?;
    if !is_digits(fraction) {
        return None;
    }
    let nanosecond = format!("{fraction:0<9.9}").parse().ok()?;
    date(day)?
        .and_hms_nano_opt(hour, minute, second, nanosecond)?
        .and_local_timezone(FixedOffset::east_opt(offset * 60)?)
        .single()
}

/// The `date-time` format. It ignores case, takes any character as the decimal point, and stops at a second `T`.
pub(crate) fn is_date_time(text: &str) -> bool {
    let lower = text.to_lowercase();
    let mut parts = lower.split('t');
    let mut is_valid = || {
        date(parts.next()?)?;
        let (clock, fraction) = split_zone(parts.next()?, 'z')?.0.split_at_checked(8)?;
        let [hour, minute, second] = numbers(clock, ':', [2, 2, 2])?;
        let mut fraction = fraction.chars();
        let has_valid_fraction =
            fraction.next().is_none_or(|point| point != '\n' && is_digits(fraction.as_str()));
        Some(hour < 24 && minute < 60 && second < 60 && has_valid_fraction)
    };
    is_valid() == Some(true)
}
