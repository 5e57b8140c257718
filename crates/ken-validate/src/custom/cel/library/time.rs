//! CEL's functions for timestamps and durations.

use chrono::{DateTime, Datelike, FixedOffset, NaiveDateTime, TimeDelta, Timelike};

use super::{Library, Price, Run};
use crate::custom::cel::value::Value::{Duration, Int, Text, Timestamp};
use crate::custom::cel::value::{Failure, Outcome, Value};
use crate::custom::text::time;

const OUT_OF_RANGE: &str = "the time is out of range";

pub(super) fn declare(library: &mut Library) {
    let to_duration: Run = run! {
        [value @ Duration(_)] => value.clone(),
        [Text(text)] => Duration(time::duration(text).ok_or("the string is not a duration")?),
    };
    library.add_for(&["duration", "string"], "duration(B) duration", Price::Unit, to_duration);
    let to_timestamp: Run = run! {
        [value @ Timestamp(_)] => value.clone(),
        [Text(text)] => in_range(time::timestamp(text).ok_or("the string is not a timestamp")?)?,
        [Int(seconds)] => in_range(DateTime::from_timestamp(*seconds, 0).ok_or(OUT_OF_RANGE)?.into())?,
    };
    library.add_for(&["timestamp", "string", "int"], "timestamp(B) timestamp", Price::Unit, to_timestamp);

    macro_rules! part {
        ($name:literal, $of_time:expr $(, $nanoseconds:expr)?) => {
            let signatures = concat!("timestamp:", $name, "() int; timestamp:", $name, "(string) int");
            let run: Run = run!([Timestamp(time), zone @ ..] => Int($of_time(&local(time.naive_utc(), zone)?).into()));
            library.add(signatures, Price::Unit, run);
            $(
                let run: Run = run!([Duration(span)] => Int(span / $nanoseconds));
                library.add(concat!("duration:", $name, "() int"), Price::Unit, run);
            )?
        };
    }
    part!("getFullYear", Datelike::year);
    part!("getMonth", Datelike::month0);
    part!("getDate", Datelike::day);
    part!("getDayOfMonth", Datelike::day0);
    part!("getDayOfYear", Datelike::ordinal0);
    part!("getDayOfWeek", |time: &NaiveDateTime| time.weekday().num_days_from_sunday());
    part!("getHours", Timelike::hour, 3_600_000_000_000);
    part!("getMinutes", Timelike::minute, 60_000_000_000);
    part!("getSeconds", Timelike::second, 1_000_000_000);
    part!("getMilliseconds", |time: &NaiveDateTime| time.nanosecond() / 1_000_000, 1_000_000);
}

fn in_range(time: DateTime<FixedOffset>) -> Outcome {
    if (1..=9999).contains(&time.naive_utc().year()) { Ok(Timestamp(time)) } else { Err(OUT_OF_RANGE.into()) }
}

pub(super) fn shift(time: DateTime<FixedOffset>, by: TimeDelta) -> Outcome {
    in_range(time.checked_add_signed(by).ok_or(OUT_OF_RANGE)?)
}

fn local(time: NaiveDateTime, zone: &[Value]) -> Outcome<NaiveDateTime> {
    let zone = match zone {
        [] => "UTC",
        [Text(zone)] => zone,
        _ => return Err(Failure::NoOverload),
    };
    if matches!(zone, "" | "UTC") {
        return Ok(time);
    }
    let Some((hours, minutes)) = zone.split_once(':') else {
        return Err(Failure::Unsupported("it needs the rules of a named time zone".to_owned()));
    };
    let number = |text: &str| text.parse::<i16>().map(i64::from).or(Err("the time zone is invalid"));
    let sign = if zone.starts_with('-') { -1 } else { 1 };
    let offset = TimeDelta::minutes(number(hours)? * 60 + sign * number(minutes)?);
    Ok(time.checked_add_signed(offset).ok_or(OUT_OF_RANGE)?)
}
