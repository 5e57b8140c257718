//! Gives scalars their types.

use std::borrow::Cow;

use base64::Engine;

use crate::{Data, Scalars};

/// The value of a scalar. `tag` is the name of a standard tag, such as `str` for `!!str`.
pub(crate) fn resolve<'a>(
    text: Cow<'a, str>,
    is_plain: bool,
    tag: Option<&str>,
    scalars: Scalars,
) -> Result<Data<'a>, String> {
    let typed = |text: &str| match scalars {
        Scalars::Kubernetes => kubernetes(text),
        Scalars::Kustomize => kustomize(text),
        Scalars::Core => core(text),
        Scalars::Kcl => kcl(text),
    };
    Ok(match tag {
        None if is_plain => typed(&text).unwrap_or(Data::Text(text)),
        Some(tag @ ("null" | "bool" | "int" | "float")) => match (tag, typed(&text)) {
            ("null", Some(data @ Data::Null))
            | ("bool", Some(data @ Data::Bool(_)))
            | ("int", Some(data @ Data::Int(_)))
            | ("float", Some(data @ Data::Float(_))) => data,
            ("float", Some(Data::Int(number))) => Data::Float(number as f64),
            _ => return Err(format!("this value does not fit its tag `!!{tag}`")),
        },
        Some("binary") if scalars.is_go() => {
            let bytes = base64::engine::general_purpose::STANDARD
                .decode(text.replace('\n', ""))
                .map_err(|_| "a `!!binary` value must be base64")?;
            Data::Text(Cow::Owned(String::from_utf8_lossy(&bytes).into_owned()))
        }
        _ => Data::Text(text),
    })
}

/// A float as it arrives at the server, which sees `1` where the file says `1.0`.
pub(crate) fn as_json(number: f64) -> Result<Data<'static>, String> {
    if !number.is_finite() {
        return Err("Kubernetes has no infinite or not-a-number values".to_owned());
    }
    let is_whole = number.fract() == 0.0 && number.abs() < i64::MAX as f64;
    Ok(if is_whole { Data::Int(number as i64) } else { Data::Float(number) })
}

/// The words that both dialects share.
fn word(text: &str) -> Option<Data<'static>> {
    Some(match text {
        "" | "~" | "null" | "Null" | "NULL" => Data::Null,
        "true" | "True" | "TRUE" => Data::Bool(true),
        "false" | "False" | "FALSE" => Data::Bool(false),
        ".nan" | ".NaN" | ".NAN" => Data::Float(f64::NAN),
        ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => Data::Float(f64::INFINITY),
        "-.inf" | "-.Inf" | "-.INF" => Data::Float(f64::NEG_INFINITY),
        _ => return None,
    })
}

fn kubernetes(text: &str) -> Option<Data<'static>> {
    match text {
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" => Some(Data::Bool(true)),
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" => Some(Data::Bool(false)),
        _ => kustomize(text),
    }
}

fn kustomize(text: &str) -> Option<Data<'static>> {
    word(text).or_else(|| match text.as_bytes().first()? {
        b'.' => float(text),
        b'+' | b'-' | b'0'..=b'9' if text.contains('_') => go_number(&text.replace('_', "")),
        b'+' | b'-' | b'0'..=b'9' => go_number(text),
        _ => None,
    })
}

fn go_number(text: &str) -> Option<Data<'static>> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', _, ..] => (8, &unsigned[1..]),
        _ => (10, unsigned),
    };
    integer(digits, radix, text.starts_with('-')).or_else(|| float(text))
}

fn core(text: &str) -> Option<Data<'static>> {
    word(text).or_else(|| match text.as_bytes() {
        [b'0', b'x', ..] => integer(&text[2..], 16, false),
        [b'0', b'o', ..] => integer(&text[2..], 8, false),
        [b'+' | b'-' | b'.' | b'0'..=b'9', ..] => text.parse().ok().map(Data::Int).or_else(|| float(text)),
        _ => None,
    })
}

fn kcl(text: &str) -> Option<Data<'static>> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let radix = match unsigned.as_bytes() {
        [b'0', b'x', ..] => 16,
        [b'0', b'o', ..] => 8,
        [b'0', b'b', ..] => 2,
        [b'0', rest @ ..] if !rest.is_empty() && rest.iter().all(u8::is_ascii_digit) => return None,
        _ => return core(text),
    };
    integer(&unsigned[2..], radix, text.starts_with('-'))
}

fn integer(digits: &str, radix: u32, is_negative: bool) -> Option<Data<'static>> {
    if digits.starts_with('+') {
        return None;
    }
    let magnitude = i128::from(u64::from_str_radix(digits, radix).ok()?);
    let number = if is_negative { -magnitude } else { magnitude };
    Some(i64::try_from(number).map_or(Data::Float(number as f64), Data::Int))
}

/// Rust also parses `inf` and `nan`. Those, and numbers too large for a float, stay text.
fn float(text: &str) -> Option<Data<'static>> {
    text.parse().ok().filter(|number: &f64| number.is_finite()).map(Data::Float)
}

/// The string that kubectl makes of a float key: Go's shortest form of a 32-bit float.
pub(crate) fn float_key(number: f64) -> String {
    if !(number as f32).is_finite() {
        return if number.is_nan() {
            ".nan"
        } else if number > 0.0 {
            ".inf"
        } else {
            "-.inf"
        }
        .to_owned();
    }
    let scientific = format!("{:e}", number as f32);
    match scientific.split_once('e').and_then(|(digits, power)| Some((digits, power.parse::<i32>().ok()?))) {
        Some((digits, power)) if !(-4..6).contains(&power) => format!("{digits}e{power:+03}"),
        _ => (number as f32).to_string(),
    }
}
