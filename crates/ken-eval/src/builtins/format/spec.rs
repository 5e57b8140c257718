//! What follows the `:` of a field: `[[fill]align][sign][#][0][width][,_][.precision][type]`.

use super::{bad_format, quoted};
use crate::output::text;
use crate::value::Value;
use crate::{Meter, Result};

/// The most digits that Rust's formatter takes.
const MAX_PRECISION: usize = u16::MAX as usize - 8;

#[derive(Default)]
struct Spec {
    fill: Option<char>,
    align: Option<char>,
    sign: Option<char>,
    alternate: bool,
    width: usize,
    grouping: Option<char>,
    precision: Option<usize>,
    kind: Option<char>,
}

fn eat(rest: &mut &str, among: &str) -> Option<char> {
    let character = rest.chars().next().filter(|character| among.contains(*character))?;
    *rest = &rest[1..];
    Some(character)
}

fn eat_number(rest: &mut &str) -> Option<usize> {
    let digits;
    (digits, *rest) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
    (!digits.is_empty()).then(|| digits.parse().unwrap_or(usize::MAX))
}

impl Spec {
    fn parse(mut rest: &str) -> Option<Spec> {
        const ALIGNS: &str = "<>=^";
        let mut spec = Spec::default();
        let mut characters = rest.chars();
        if let Some(fill) =
            characters.next().filter(|_| characters.as_str().starts_with(|c| ALIGNS.contains(c)))
        {
            (spec.fill, rest) = (Some(fill), characters.as_str());
        }
        let rest = &mut rest;
        spec.align = eat(rest, ALIGNS);
        spec.sign = eat(rest, "+- ").filter(|sign| *sign != '-');
        spec.alternate = eat(rest, "#").is_some();
        if eat(rest, "0").is_some() && spec.fill.is_none() {
            (spec.fill, spec.align) = (Some('0'), spec.align.or(Some('=')));
        }
        spec.width = eat_number(rest).unwrap_or(0);
        spec.grouping = eat(rest, ",_");
        if eat(rest, ".").is_some() {
            spec.precision = Some(eat_number(rest).filter(|digits| *digits <= MAX_PRECISION)?);
        }
        spec.kind = eat(rest, "bdoxXneEfFgGs%");
        rest.is_empty().then_some(spec)
    }

    fn int(&self, number: i64) -> Option<String> {
        let magnitude = number.unsigned_abs();
        let (prefix, digits) = match self.kind {
            None | Some('d' | 'n') => return Some(self.grouped(&magnitude.to_string(), 3)),
            Some('b') => ("0b", format!("{magnitude:b}")),
            Some('o') => ("0o", format!("{magnitude:o}")),
            Some('x') => ("0x", format!("{magnitude:x}")),
            Some('X') => ("0x", format!("{magnitude:X}")),
            _ => return self.float(magnitude as f64),
        };
        Some(format!("{}{}", if self.alternate { prefix } else { "" }, self.grouped(&digits, 4)))
    }

    fn float(&self, magnitude: f64) -> Option<String> {
        let precision = self.precision.unwrap_or(6);
        let text = match self.kind {
            Some('b' | 'd' | 'o' | 'x' | 'X' | 's') => return None,
            _ if !magnitude.is_finite() => magnitude.to_string().to_lowercase(),
            Some('f' | 'F') => format!("{magnitude:.precision$}"),
            Some('%') => format!("{:.precision$}%", magnitude * 100.0),
            Some('e' | 'E') => signed_exponent(&format!("{magnitude:.precision$e}")),
            Some(_) => general(magnitude, precision.max(1)),
            None => signed_exponent(&format!("{magnitude:?}")),
        };
        let (whole, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
        let text = self.grouped(whole, 3) + rest;
        Some(if self.kind.is_some_and(char::is_uppercase) { text.to_uppercase() } else { text })
    }

    fn grouped(&self, digits: &str, size: usize) -> String {
        let mut out = String::with_capacity(digits.len());
        for (index, digit) in digits.chars().enumerate() {
            out.extend(self.grouping.filter(|_| index > 0 && (digits.len() - index).is_multiple_of(size)));
            out.push(digit);
        }
        out
    }
}

/// Turns Rust's `1e-7` into `1e-07`.
fn signed_exponent(text: &str) -> String {
    match text.split_once('e').and_then(|(digits, power)| Some((digits, power.parse::<i32>().ok()?))) {
        Some((digits, power)) => format!("{digits}e{power:+03}"),
        None => text.to_owned(),
    }
}

/// The `g` form: `digits` significant digits, without trailing zeros.
fn general(magnitude: f64, digits: usize) -> String {
    let trim = |text: &str| {
        if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.') } else { text }.to_owned()
    };
    let scientific = format!("{magnitude:.*e}", digits - 1);
    let (mantissa, power) = scientific.split_once('e').unwrap_or((&scientific, "0"));
    match power.parse::<i64>().unwrap_or(0) {
        power if (-4..digits as i64).contains(&power) => {
            trim(&format!("{magnitude:.*}", (digits as i64 - 1 - power) as usize))
        }
        power => format!("{}e{power:+03}", trim(mantissa)),
    }
}

/// Appends a string or a number as `written` asks.
pub(super) fn write(value: &Value, written: &str, out: &mut String, meter: &mut Meter) -> Result<()> {
    let misfit =
        || bad_format(format!("the spec {}, which does not fit a {}", quoted(written), value.type_name()));
    let spec = Spec::parse(written).ok_or_else(misfit)?;
    meter.steps(16 + spec.precision.unwrap_or(0))?;
    let (is_negative, body) = match value {
        Value::Int(number) => (*number < 0, spec.int(*number)),
        Value::Float(number) => (number.is_sign_negative(), spec.float(number.abs())),
        Value::Str(text)
            if matches!(spec.kind, None | Some('s')) && spec.align != Some('=') && spec.sign.is_none() =>
        {
            text::pay_for_text(text, out, meter)?;
            (false, Some(text.chars().take(spec.precision.unwrap_or(usize::MAX)).collect()))
        }
        _ => (false, None),
    };
    let body = body.ok_or_else(misfit)?;
    let is_text = value.as_str().is_some();
    let sign = if is_negative { Some('-') } else { spec.sign };
    let padding = spec.width.saturating_sub(body.chars().count() + usize::from(sign.is_some()));
    let fill = spec.fill.unwrap_or(' ');
    meter.reserve(padding.saturating_add(body.len()), fill.len_utf8())?;
    let (before, between) = match spec.align.unwrap_or(if is_text { '<' } else { '>' }) {
        '<' => (0, 0),
        '^' => (padding / 2, 0),
        '=' => (0, padding),
        _ => (padding, 0),
    };
    let fills = |count| std::iter::repeat_n(fill, count);
    out.extend(fills(before).chain(sign).chain(fills(between)));
    out.push_str(&body);
    out.extend(fills(padding - before - between));
    Ok(())
}
