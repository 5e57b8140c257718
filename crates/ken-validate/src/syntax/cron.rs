//! The schedule of a CronJob.

use crate::custom::text::time;
use crate::node::quote;

struct Column {
    name: &'static str,
    first: i64,
    last: i64,
    /// Words for the values from `first` up.
    words: &'static [&'static str],
}

const MONTHS: &[&str] = &["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const WEEKDAYS: &[&str] = &["sun", "mon", "tue", "wed", "thu", "fri", "sat"];
const COLUMNS: [Column; 5] = [
    Column { name: "minute", first: 0, last: 59, words: &[] },
    Column { name: "hour", first: 0, last: 23, words: &[] },
    Column { name: "day of the month", first: 1, last: 31, words: &[] },
    Column { name: "month", first: 1, last: 12, words: MONTHS },
    Column { name: "day of the week", first: 0, last: 6, words: WEEKDAYS },
];
const MACROS: [&str; 7] = ["@yearly", "@annually", "@monthly", "@weekly", "@daily", "@midnight", "@hourly"];

/// Checks a schedule. The error says why it is invalid.
pub(crate) fn check(schedule: &str) -> Result<(), String> {
    if let Some(duration) = schedule.strip_prefix("@every ") {
        return time::duration(duration)
            .is_some()
            .then_some(())
            .ok_or("@every needs a duration such as 1h30m".into());
    }
    if schedule.starts_with('@') {
        let known = || format!("the macros are {} and @every", MACROS.join(", "));
        return MACROS.contains(&schedule).then_some(()).ok_or_else(known);
    }
    let count = schedule.split_whitespace().count();
    if count != COLUMNS.len() {
        return Err(format!("it has {count} fields, and needs minute, hour, day, month and weekday"));
    }
    for (text, column) in schedule.split_whitespace().zip(&COLUMNS) {
        if let Some(term) = text.split(',').find(|term| !term.is_empty() && column.read(term).is_none()) {
            let Column { name, first, last, .. } = column;
            return Err(format!("{} is no {name} or rising range within {first} to {last}", quote(term)));
        }
    }
    Ok(())
}

impl Column {
    /// Reads `*`, `N` or `N-M`, with an optional `/STEP`.
    fn read(&self, term: &str) -> Option<()> {
        let (range, step) = term.split_once('/').unwrap_or((term, "1"));
        step.parse::<i64>().ok().filter(|step| *step > 0)?;
        let (low, high) = range.split_once('-').unwrap_or((range, range));
        (matches!(low, "*" | "?") || self.value(low)? <= self.value(high)?).then_some(())
    }

    fn value(&self, text: &str) -> Option<i64> {
        let named = self.words.iter().zip(self.first..).find(|(word, _)| word.eq_ignore_ascii_case(text));
        let value = named.map(|(_, value)| value).or_else(|| text.parse().ok())?;
        (self.first..=self.last).contains(&value).then_some(value)
    }
}

#[cfg(test)]
mod tests {
    use super::check;

    #[test]
    fn reads_ranges_steps_and_words() {
        for schedule in ["*/5 0-6/2 1,15 JAN-mar ?", "5/10 * 31 2 sun", "@every 90s", " * * * * * "] {
            assert_eq!(check(schedule), Ok(()), "{schedule}");
        }
        for schedule in
            ["*/0 * * * *", "5-1 * * * *", "* * 0 * *", "* * L * *", "* * * * 7", "@reboot", "1-2-3 * * * *"]
        {
            assert!(check(schedule).is_err(), "{schedule}");
        }
    }
}
