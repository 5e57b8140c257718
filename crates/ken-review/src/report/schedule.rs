//! A CronJob's schedule in words: `30 9 * * 1-5` is "Every Monday to Friday at 09:30".

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use super::html::{capitalised, listed};

const DAYS: [&str; 7] = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];
const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
/// More times of day than this are told as a pattern.
const MOST_TIMES: usize = 6;

/// One of the five fields of a schedule.
struct Field {
    values: Vec<usize>,
    /// Whether it is written as `*`. For days, that differs from a list of all of them.
    is_star: bool,
}

/// The schedule in words. `None` if it cannot be read, as when it is a variable that is still to be filled in.
pub fn in_words(schedule: &str) -> Option<String> {
    let schedule = schedule.trim();
    if let Some((_, rest)) = schedule.split_once("TZ=") {
        let (zone, rest) = rest.split_once(' ')?;
        return Some(format!("{}, {zone} time", in_words(rest)?));
    }
    if let Some(period) = schedule.strip_prefix("@every ") {
        return Some(format!("Every {}", period_in_words(period.trim())?));
    }
    let schedule = match schedule {
        "@yearly" | "@annually" => "0 0 1 1 *",
        "@monthly" => "0 0 1 * *",
        "@weekly" => "0 0 * * 0",
        "@daily" | "@midnight" => "0 0 * * *",
        "@hourly" => "0 * * * *",
        fields => fields,
    };
    let [minutes, hours, dates, months, days] = schedule.split_whitespace().collect::<Vec<_>>()[..] else {
        return None;
    };
    let time =
        time_of_day(&Field::read(minutes, 0..=59, &[])?.values, &Field::read(hours, 0..=23, &[])?.values);
    let mut when = days_in_words(&Field::read(dates, 1..=31, &[])?, &Field::read(days, 0..=6, &DAYS)?);
    let months = Field::read(months, 1..=12, &MONTHS)?.values;
    if months.len() < MONTHS.len() {
        when += &format!(" in {}", runs(&months, |month| MONTHS[month - 1].to_owned()));
    }
    Some(capitalised(&match (when.as_str(), time.starts_with("at ")) {
        (_, true) => format!("{when} {time}"),
        ("every day", false) => time,
        _ => format!("{when}, {time}"),
    }))
}

impl Field {
    /// `names` stand for the first values of `bounds`, by their first three letters.
    fn read(written: &str, bounds: RangeInclusive<usize>, names: &[&str]) -> Option<Field> {
        let value = |word: &str| {
            let named = names.iter().position(|name| name[..3].eq_ignore_ascii_case(word));
            named
                .map(|position| position + bounds.start())
                .or(word.parse().ok())
                .filter(|value| bounds.contains(value))
        };
        let mut values = BTreeSet::new();
        let mut is_star = false;
        for item in written.split(',') {
            let (range, step) = match item.split_once('/') {
                Some((range, step)) => (range, Some(step.parse().ok().filter(|step| *step > 0)?)),
                None => (item, None),
            };
            let range = match range.split_once('-') {
                _ if ["*", "?"].contains(&range) => {
                    is_star |= step.unwrap_or(1) == 1;
                    bounds.clone()
                }
                Some((first, last)) => value(first)?..=value(last)?,
                None if step.is_some() => value(range)?..=*bounds.end(),
                None => value(range)?..=value(range)?,
            };
            values.extend(range.step_by(step.unwrap_or(1)));
        }
        (!values.is_empty()).then(|| Field { values: values.into_iter().collect(), is_star })
    }
}

/// If both fields are limited, a day needs to match only one.
fn days_in_words(dates: &Field, days: &Field) -> String {
    let weekly = format!("every {}", runs(&days.values, |day| DAYS[day].to_owned()));
    let noun = if dates.values.len() == 1 { "day" } else { "days" };
    let monthly = format!("on {noun} {} of the month", runs(&dates.values, |date| date.to_string()));
    match (dates.is_star, days.is_star) {
        (true, true) => "every day".to_owned(),
        (true, false) => weekly,
        (false, true) => monthly,
        (false, false) => format!("{monthly} and also {weekly}"),
    }
}

fn time_of_day(minutes: &[usize], hours: &[usize]) -> String {
    if minutes.len() * hours.len() <= MOST_TIMES {
        let times =
            hours.iter().flat_map(|hour| minutes.iter().map(move |minute| format!("{hour:02}:{minute:02}")));
        return format!("at {}", listed(times));
    }
    let often = match (minutes, even_step(minutes, 60)) {
        ([0], _) => "every hour".to_owned(),
        (_, Some(1)) => "every minute".to_owned(),
        (_, Some(step)) => format!("every {step} minutes"),
        _ => format!("every hour at {} minutes past", runs(minutes, |minute| minute.to_string())),
    };
    let first = hours[0];
    let last = hours[hours.len() - 1];
    match (minutes, even_step(hours, 24)) {
        (_, Some(1)) => often,
        ([minute], Some(step)) => format!("every {step} hours from 00:{minute:02}"),
        _ if last - first + 1 == hours.len() => {
            format!(
                "{often} from {first:02}:{:02} to {last:02}:{:02}",
                minutes[0],
                minutes[minutes.len() - 1]
            )
        }
        _ => format!("{often}, but only in the hours of {}", runs(hours, |hour| format!("{hour:02}:00"))),
    }
}

/// The distance between `values`, if they start at 0 and divide `whole` evenly.
fn even_step(values: &[usize], whole: usize) -> Option<usize> {
    let step = *values.get(1)?;
    (whole.is_multiple_of(step) && values.iter().copied().eq((0..whole).step_by(step))).then_some(step)
}

/// As in `1 to 5, 8 and 9`.
fn runs(values: &[usize], name: impl Fn(usize) -> String) -> String {
    let words = |run: &[usize]| match run {
        [first, _, .., last] => vec![format!("{} to {}", name(*first), name(*last))],
        _ => run.iter().copied().map(&name).collect(),
    };
    listed(values.chunk_by(|before, after| before + 1 == *after).flat_map(words))
}

/// `1h30m` as `1 hour and 30 minutes`.
fn period_in_words(period: &str) -> Option<String> {
    let part = |part: &str| {
        let units = [('h', "hour"), ('m', "minute"), ('s', "second")];
        let (count, unit) =
            units.into_iter().find_map(|(letter, unit)| Some((part.strip_suffix(letter)?, unit)))?;
        Some(format!("{count} {unit}{}", if count.parse::<f64>().ok()? == 1.0 { "" } else { "s" }))
    };
    period.split_inclusive(char::is_alphabetic).map(part).collect::<Option<Vec<_>>>().map(listed)
}

#[cfg(test)]
mod tests {
    use super::in_words;

    #[test]
    fn schedules_are_told_in_words() {
        for (schedule, words) in [
            ("0 3 * * 0", "Every Sunday at 03:00"),
            ("30 9 * * mon-FRI", "Every Monday to Friday at 09:30"),
            ("0 6,18 * * ?", "Every day at 06:00 and 18:00"),
            ("* * * * *", "Every minute"),
            ("*/15 * * * *", "Every 15 minutes"),
            ("*/25 * * * *", "Every hour at 0, 25 and 50 minutes past"),
            ("*/10 9-17 * * 6,0", "Every Sunday and Saturday, every 10 minutes from 09:00 to 17:50"),
            ("5 */2 * * *", "Every 2 hours from 00:05"),
            ("*/5 1,22 * * *", "Every 5 minutes, but only in the hours of 01:00 and 22:00"),
            ("0 0 1,15 * 1", "On days 1 and 15 of the month and also every Monday at 00:00"),
            ("0 0 1 jan/6 *", "On day 1 of the month in January and July at 00:00"),
            ("@hourly", "Every hour"),
            ("@every 1h30m", "Every 1 hour and 30 minutes"),
            ("CRON_TZ=UTC @weekly", "Every Sunday at 00:00, UTC time"),
        ] {
            assert_eq!(in_words(schedule).as_deref(), Some(words), "{schedule}");
        }
        for wrong in ["", "${WHEN}", "0 24 * * *", "*/0 * * * *", "5-1 * * * *", "@every é"] {
            assert_eq!(in_words(wrong), None, "{wrong}");
        }
    }
}
