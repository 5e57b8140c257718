//! Where numbers and strings end, and what they stand for.

use std::borrow::Cow;
use std::num::IntErrorKind;

use ken_source::{Diagnostic, Span};

use crate::ast::Literal;
use crate::codes::{BAD_NUMBER, BAD_STRING};

const UNITS: [&str; 14] = ["n", "u", "m", "k", "K", "M", "G", "T", "P", "Ki", "Mi", "Gi", "Ti", "Pi"];

/// The length of the number that `text` starts with, letters stuck to it included.
pub(crate) fn number_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let digits = |from: usize| from + run(&bytes[from..], |byte| byte.is_ascii_digit() || *byte == b'_');
    let mut end = digits(0);
    // `1.a` selects from 1, and `1..` is two dots.
    let selects = |byte: &u8| !byte.is_ascii_digit() && (word(byte) || *byte == b'.');
    if bytes.get(end) == Some(&b'.') && !bytes.get(end + 1).is_some_and(selects) {
        end = digits(end + 1);
    }
    if let [b'e' | b'E', b'+' | b'-', ..] = bytes[end..] {
        end += 2;
    }
    end + run(&bytes[end..], word)
}

fn run(bytes: &[u8], wanted: impl Fn(&u8) -> bool) -> usize {
    bytes.iter().take_while(|byte| wanted(byte)).count()
}

/// The value of a number token. `negated` takes in the `-` before it, which the smallest integer needs.
pub(crate) fn number(text: &str, negated: bool, span: Span) -> Result<Literal, Box<Diagnostic>> {
    let fault = |message: &str, hint: &str| {
        Box::new(Diagnostic::error(BAD_NUMBER, format!("`{text}` {message}")).at(span, "").hint(hint))
    };
    let malformed =
        || fault("is not a number", "write it like 12, 1.5, 2e3, 0x1F or 512Mi, or quote it as text");
    let (radix, body) = match text.as_bytes() {
        [b'0', b'x', ..] => (16, &text[2..]),
        [b'0', b'o', ..] => (8, &text[2..]),
        [b'0', b'b', ..] => (2, &text[2..]),
        [b'0', b'0'..=b'9' | b'_', ..] => (8, &text[1..]),
        _ => (10, text),
    };
    let length = run(body.as_bytes(), |byte| char::from(*byte).is_digit(radix.max(10)) || *byte == b'_');
    let (digits, suffix) = body.split_at(length);
    if radix == 10 && suffix.starts_with(['.', 'e', 'E']) {
        let (float, letters) = text.split_at(text.len() - after_float(text).len());
        return match without_separators(float).parse::<f64>() {
            Ok(value) if value.is_infinite() => {
                Err(fault("overflows a float", "the largest is about 1.8e308"))
            }
            Ok(_) if UNITS.iter().any(|unit| unit.eq_ignore_ascii_case(letters)) => Err(fault(
                "has a unit after a fraction",
                "use a whole number of a smaller unit (1536Mi for 1.5Gi), or quote it as text",
            )),
            // Generated checks in published packages have `4.294967295e+09ports`, where the letters mean nothing.
            Ok(_) if !letters.is_empty() && !float.contains("e+") => {
                Err(fault("has letters after a fraction", "remove them, or quote it as text"))
            }
            Ok(value) => Ok(Literal::Float(value)),
            Err(_) => Err(malformed()),
        };
    }
    if digits.ends_with('_') || digits.contains("__") {
        return Err(malformed());
    }
    let too_large = || fault("does not fit in a 64-bit integer", "write it as a float, or quote it as text");
    let magnitude =
        u64::from_str_radix(&without_separators(digits), radix).map_err(|error| match error.kind() {
            IntErrorKind::PosOverflow => too_large(),
            _ if body.len() + 1 == text.len() => {
                fault("is not an octal number", "a leading 0 means base 8: drop the 0, or quote it as text")
            }
            _ => malformed(),
        })?;
    let signed = if negated { -i128::from(magnitude) } else { i128::from(magnitude) };
    let value = i64::try_from(signed).map_err(|_| too_large())?;
    match UNITS.iter().find(|unit| **unit == suffix) {
        Some(unit) => Ok(Literal::Unit(value, unit)),
        None if suffix.is_empty() => Ok(Literal::Int(value)),
        None if suffix.starts_with('.') => Err(malformed()),
        None => {
            let hint = format!("the units are {}; quote anything else as text", UNITS.join(", "));
            Err(Box::new(fault("has an unknown unit", &hint).suggest(suffix, UNITS)))
        }
    }
}

/// The letters stuck to the end of a float. The reference drops them.
pub(crate) fn after_float(text: &str) -> &str {
    let digit = |letter: char| letter.is_ascii_digit() || matches!(letter, '_' | '.');
    let rest = text.trim_start_matches(digit);
    let exponent = rest.strip_prefix(['e', 'E']);
    exponent.map_or(rest, |exponent| exponent.trim_start_matches(['+', '-']).trim_start_matches(digit))
}

fn without_separators(digits: &str) -> Cow<'_, str> {
    if digits.contains('_') { digits.replace('_', "").into() } else { digits.into() }
}

/// The end of the string whose first quote is at `start`. If it is never closed, the error is where it stops.
pub(crate) fn string_end(bytes: &[u8], start: usize) -> Result<usize, usize> {
    let quote = bytes[start];
    let triple = [quote; 3];
    if bytes[start..].starts_with(&triple) {
        let mut at = start + 3;
        while let Some(found) = bytes.get(at..).and_then(|rest| memchr::memchr2(quote, b'\\', rest)) {
            at += found;
            if bytes[at..].starts_with(&triple) {
                return Ok(at + 3);
            }
            at += if bytes[at] == b'\\' { 2 } else { 1 };
        }
        return Err(bytes.len());
    }
    let mut at = start + 1;
    while let Some(found) = memchr::memchr3(quote, b'\\', b'\n', &bytes[at..]) {
        at += found;
        match bytes[at..] {
            [b'\n', ..] => return Err(at),
            [b'\\', b'\\' | b'"' | b'\'', ..] => at += 2,
            [b'\\', ..] => at += 1,
            _ => return Ok(at + 1),
        }
    }
    Err(bytes.len())
}

/// A string token, taken apart.
pub(crate) struct Quoted<'a> {
    pub raw: bool,
    /// The length of the prefix and the opening quotes.
    pub opening: usize,
    pub content: &'a str,
}

impl Quoted<'_> {
    pub fn new(token: &str) -> Quoted<'_> {
        let raw = token.starts_with(['r', 'R']);
        let quoted = &token[usize::from(raw)..];
        let quotes = if quoted.starts_with("\"\"\"") || quoted.starts_with("'''") { 3 } else { 1 };
        let content = quoted.get(quotes..quoted.len().saturating_sub(quotes)).unwrap_or_default();
        Quoted { raw, opening: usize::from(raw) + quotes, content }
    }

    pub fn is_long(&self) -> bool {
        self.opening >= 3
    }

    /// Only a triple-quoted string that is written on several lines loses its indentation.
    pub fn has_margin(&self) -> bool {
        self.is_long() && self.content.contains('\n')
    }
}

/// The text that a string token without holes stands for.
pub(crate) fn string(token: &str, start: u32) -> Result<Cow<'_, str>, Box<Diagnostic>> {
    let quoted = Quoted::new(token);
    let text = if quoted.raw {
        quoted.content.into()
    } else {
        unescape(quoted.content, start + quoted.opening as u32)?
    };
    Ok(if quoted.has_margin() { without_margin(&text, margin(&text), true).into() } else { text })
}

/// The indentation that a triple-quoted string's lines share, once its escapes are decoded. Blank lines do
/// not count, but indentation before the closing quotes does.
pub(crate) fn margin(text: &str) -> usize {
    let mut lines = text.split('\n');
    let last = lines.next_back().filter(|last| !last.is_empty());
    lines.filter(|line| !line.trim().is_empty()).chain(last).map(indentation).min().unwrap_or(0)
}

fn indentation(line: &str) -> usize {
    run(line.as_bytes(), |byte| matches!(byte, b' ' | b'\t'))
}

/// A stretch of a triple-quoted string, less its margin. The `first` also loses a line break that opens it.
pub(crate) fn without_margin(text: &str, margin: usize, first: bool) -> String {
    let text = text.strip_prefix('\n').filter(|_| first).unwrap_or(text);
    let lines = text.split_inclusive('\n').enumerate();
    lines
        .map(|(index, line)| if index > 0 || first { &line[indentation(line).min(margin)..] } else { line })
        .collect()
}

/// An escape that KCL does not know, such as `\d`, stays as it is written.
pub(crate) fn unescape(content: &str, start: u32) -> Result<Cow<'_, str>, Box<Diagnostic>> {
    if !content.contains('\\') {
        return Ok(content.into());
    }
    let mut text = String::with_capacity(content.len());
    let mut rest = content;
    while let Some((plain, escape)) = rest.split_once('\\') {
        text.push_str(plain);
        let Some(length) = push_escape(escape, &mut text) else {
            let at = start + (content.len() - escape.len()) as u32;
            return Err(Box::new(
                Diagnostic::error(BAD_STRING, format!("this `\\{}` escape is not valid", &escape[..1]))
                    .at(Span::new(at - 1, at + 1), "")
                    .hint("write a character's code in hexadecimal, as \\xE9, \\u00E9 or \\U000000E9")
                    .hint("for a plain backslash write `\\\\`, or make the string raw: r\"...\""),
            ));
        };
        rest = &escape[length..];
    }
    text.push_str(rest);
    Ok(text.into())
}

/// Decodes what follows a backslash, and returns how many bytes of it that took.
fn push_escape(escape: &str, text: &mut String) -> Option<usize> {
    let hexadecimal = |width: usize| {
        let digits =
            escape.get(1..=width).filter(|digits| digits.bytes().all(|byte| byte.is_ascii_hexdigit()))?;
        let letter = match u32::from_str_radix(digits, 16).ok()? {
            0xD800..=0xDFFF => char::REPLACEMENT_CHARACTER,
            code => char::from_u32(code)?,
        };
        Some((letter, width + 1))
    };
    let (letter, length) = match escape.bytes().next() {
        Some(b'\n') => return Some(1),
        Some(byte @ (b'\\' | b'\'' | b'"')) => (char::from(byte), 1),
        Some(b'a') => ('\x07', 1),
        Some(b'b') => ('\x08', 1),
        Some(b'f') => ('\x0c', 1),
        Some(b'n') => ('\n', 1),
        Some(b'r') => ('\r', 1),
        Some(b't') => ('\t', 1),
        Some(b'v') => ('\x0b', 1),
        Some(b'x') => hexadecimal(2)?,
        Some(b'u') => hexadecimal(4)?,
        Some(b'U') => hexadecimal(8)?,
        Some(b'N') => return None,
        Some(b'0'..=b'7') => {
            let length = escape.bytes().take(3).take_while(|byte| matches!(byte, b'0'..=b'7')).count();
            (char::from_u32(u32::from_str_radix(&escape[..length], 8).ok()?)?, length)
        }
        _ => ('\\', 0),
    };
    text.push(letter);
    Some(length)
}
