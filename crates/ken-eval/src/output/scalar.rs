//! Numbers, and the style in which YAML holds a string.

use std::fmt::Write;

use ken_source::Diagnostic;

use super::filter::Purpose;
use crate::{Meter, Result, codes};

#[inline]
pub(super) fn write_int(number: i64, out: &mut String) {
    out.push_str(itoa::Buffer::new().format(number));
}

/// With a point and no exponent, however long that is.
pub(super) fn write_decimal(number: f64, out: &mut String) {
    _ = write!(out, "{number}");
    if number.fract() == 0.0 {
        out.push_str(".0");
    }
}

/// What finding a float's digits costs.
pub(super) const STEPS_PER_FLOAT: usize = 16;

pub(super) fn write_json_float(number: f64, out: &mut String, meter: &mut Meter) -> Result<()> {
    require_finite(number)?;
    out.push_str(zmij::Buffer::new().format_finite(number));
    meter.steps(STEPS_PER_FLOAT)
}

pub(super) fn write_yaml_float(
    number: f64,
    purpose: Purpose,
    out: &mut String,
    meter: &mut Meter,
) -> Result<()> {
    require_finite(number)?;
    let mut buffer = zmij::Buffer::new();
    let text = buffer.format_finite(if purpose == Purpose::Run { through_json(number) } else { number });
    match purpose {
        Purpose::Encoding | Purpose::Run => out.extend(text.split('+')),
        Purpose::Cluster if text.contains('.') => out.push_str(text),
        // To YAML 1.1, `1e-9` is a string.
        Purpose::Cluster => out.push_str(&text.replace('e', ".0e")),
    }
    meter.steps(STEPS_PER_FLOAT)
}

/// Reference KCL makes its YAML from JSON, whose digits it reads back as an integer times a power of ten. That is
/// exact for up to 15 digits of ordinary size, and can move a 17th. KCL's own tests expect those digits.
fn through_json(number: f64) -> f64 {
    let mut buffer = zmij::Buffer::new();
    let text = buffer.format_finite(number);
    let (digits, power) = text.split_once('e').unwrap_or((text, "0"));
    let decimals = digits.split_once('.').map_or(0, |(_, decimals)| decimals.len());
    let power = power.parse().unwrap_or(0) - decimals as i32;
    let whole = digits
        .bytes()
        .filter(u8::is_ascii_digit)
        .fold(0u64, |whole, digit| whole * 10 + u64::from(digit - b'0'));
    let ten_to = |power: i32| format!("1e{power}").parse().unwrap_or(f64::NAN);
    let reread = match power {
        -22..=22 if whole < 1 << 53 => number,
        0.. => whole as f64 * ten_to(power),
        -308.. => whole as f64 / ten_to(-power),
        _ => whole as f64 / 1e308 / ten_to(-308 - power),
    };
    if reread.is_finite() { reread.copysign(number) } else { number }
}

pub(super) fn require_finite(number: f64) -> Result<()> {
    if number.is_finite() {
        return Ok(());
    }
    Err(Diagnostic::error(codes::OVERFLOW, format!("{number} cannot be written as YAML or JSON"))
        .hint("test the number with math.isfinite, and write None or a string in its place")
        .into())
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Style {
    Plain,
    Single,
    Double,
    Literal,
}

const COLON_OR_HASH: u8 = 1;
const NEWLINE: u8 = 2;
const CONTROL: u8 = 4;
const NON_ASCII: u8 = 8;

static CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        classes[byte] = match byte as u8 {
            b':' | b'#' => COLON_OR_HASH,
            b'\n' => NEWLINE,
            ..b' ' | 0x7F => CONTROL,
            0x80.. => NON_ASCII,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

/// Unprintable characters, and those that end a line in YAML 1.1 but not in 1.2.
fn needs_escape(character: char) -> bool {
    matches!(character, ..' ' | '\x7F'..='\u{9F}' | '\u{2028}' | '\u{2029}' | '\u{FEFF}' | '\u{FFFE}' | '\u{FFFF}')
}

#[inline]
pub(super) fn style_of(text: &str) -> Style {
    let bytes = text.as_bytes();
    let classes = bytes.iter().fold(0, |classes, byte| classes | CLASSES[usize::from(*byte)]);
    if classes != 0 {
        if classes & CONTROL != 0
            || classes & NON_ASCII != 0
                && text.chars().any(|character| character != '\n' && needs_escape(character))
        {
            return Style::Double;
        }
        if classes & NEWLINE != 0 {
            return if text.ends_with(' ') || text.contains(" \n") { Style::Double } else { Style::Literal };
        }
        if classes & COLON_OR_HASH != 0
            && (text.ends_with(':') || bytes.windows(2).any(|pair| matches!(pair, b": " | b" #")))
        {
            return Style::Single;
        }
    }
    match bytes {
        [] | [.., b' '] | [b'?' | b'~' | b'='] | [b'?', b' ', ..] | b"<<" => Style::Single,
        // Whatever starts like a number is quoted, which covers every dialect's numbers, dates and times.
        [b' '..=b'#' | b'%'..=b'\'' | b'*'..=b'.' | b'0'..=b'9', ..] => Style::Single,
        [b'>' | b'@' | b'[' | b']' | b'`' | b'{'..=b'}', ..] => Style::Single,
        [b'f' | b'F' | b'n' | b'N' | b'o' | b'O' | b't' | b'T' | b'y' | b'Y', ..] if is_keyword(bytes) => {
            Style::Single
        }
        _ => Style::Plain,
    }
}

#[inline]
fn is_keyword(bytes: &[u8]) -> bool {
    let mut lower = [0; 5];
    if bytes.len() > lower.len() {
        return false;
    }
    lower.iter_mut().zip(bytes).for_each(|(lower, byte)| *lower = byte.to_ascii_lowercase());
    matches!(
        &lower[..bytes.len()],
        b"y" | b"n" | b"yes" | b"no" | b"on" | b"off" | b"true" | b"false" | b"null" | b"nil" | b"nan"
    )
}

pub(super) fn write_single_quoted(text: &str, out: &mut String) {
    out.push('\'');
    for piece in text.split_inclusive('\'') {
        out.push_str(piece);
        if piece.ends_with('\'') {
            out.push('\'');
        }
    }
    out.push('\'');
}

pub(super) fn write_double_quoted(text: &str, out: &mut String) {
    out.push('"');
    for character in text.chars() {
        let letter = match character {
            '"' | '\\' => character,
            _ if !needs_escape(character) => {
                out.push(character);
                continue;
            }
            '\0' => '0',
            '\x07' => 'a',
            '\x08' => 'b',
            '\t' => 't',
            '\n' => 'n',
            '\x0B' => 'v',
            '\x0C' => 'f',
            '\r' => 'r',
            '\x1B' => 'e',
            '\u{85}' => 'N',
            '\u{2028}' => 'L',
            '\u{2029}' => 'P',
            ..='\u{FF}' => {
                _ = write!(out, "\\x{:02X}", u32::from(character));
                continue;
            }
            _ => {
                _ = write!(out, "\\u{:04X}", u32::from(character));
                continue;
            }
        };
        out.extend(['\\', letter]);
    }
    out.push('"');
}

#[inline]
pub(super) fn write_spaces(count: usize, out: &mut String) {
    // Copying a fixed length and cutting it back is quicker than copying the right one.
    const SPACES: &str = "                ";
    let end = out.len() + count;
    while out.len() < end {
        out.push_str(SPACES);
    }
    out.truncate(end);
}
