//! Times and time zones.

use super::is_digits;

const ZONES: &str = include_str!("../../../../schemas/time-zones.txt");

pub(crate) fn zones() -> impl Iterator<Item = &'static str> {
    ZONES.lines()
}

/// How many digits follow the seconds, if `text` is an RFC 3339 time.
pub(crate) fn fraction_digits(text: &str) -> Option<usize> {
    let number = |text: &str, widths: &[usize]| -> Option<u32> {
        if is_digits(text) && widths.contains(&text.len()) { text.parse().ok() } else { None }
    };
    let (date, rest) = text.split_once('T')?;
    let (year, month_and_day) = date.split_once('-')?;
    let (month, day) = month_and_day.split_once('-')?;
    let year = number(year, &[4])?;
    let month = number(month, &[2])?;
    let day = number(day, &[2])?;
    let days = match month {
        2 if year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) => 29,
        2 => 28,
        4 | 6 | 9 | 11 => 30,
        1..=12 => 31,
        _ => return None,
    };

    let (clock, offset) =
        rest.strip_suffix('Z').map(|clock| (clock, "00:00")).or(rest.split_once(['+', '-']))?;
    let (offset_hours, offset_minutes) = offset.split_once(':')?;
    let (clock, fraction) = match clock.split_once(['.', ',']) {
        Some((clock, digits)) => (clock, Some(digits)),
        None => (clock, None),
    };
    let (hour, minute_and_second) = clock.split_once(':')?;
    let (minute, second) = minute_and_second.split_once(':')?;
    let is_valid = (1..=days).contains(&day)
        && number(hour, &[1, 2])? < 24
        && number(minute, &[2])? < 60
        && number(second, &[2])? < 60
        && number(offset_hours, &[2])? <= 24
        && number(offset_minutes, &[2])? <= 60
        && fraction.is_none_or(is_digits);
    is_valid.then(|| fraction.map_or(0, str::len))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_need_a_real_date_and_a_zone() {
        assert_eq!(fraction_digits("2024-02-29T23:59:59Z"), Some(0));
        assert_eq!(fraction_digits("2024-01-01T00:00:00.123456-08:00"), Some(6));
        for text in ["", "2023-02-29T00:00:00Z", "2024-01-01", "2024-01-01T00:00:00", "2024-01-01T24:00:00Z"]
        {
            assert_eq!(fraction_digits(text), None, "{text}");
        }
    }
}
