//! CEL's string formatting, as in `'%s has %d'.format([..])`.

use super::conversions::to_text;
use super::room_for;
use super::strings::quote;
use crate::custom::cel::types::Type;
use crate::custom::cel::value::Value::{
    Bool, Bytes, Double, Duration, Int, List, Map, Null, Text, Timestamp, Uint,
};
use crate::custom::cel::value::{Failure, Outcome, Value};

const TOO_FEW: &str = "the format has more clauses than arguments";

enum Piece<'a> {
    Text(&'a str),
    Clause { verb: char, precision: usize },
}

fn pieces(template: &str) -> Result<Vec<Piece<'_>>, String> {
    let mut pieces = Vec::new();
    let mut rest = template;
    while let Some((text, clause)) = rest.split_once('%') {
        pieces.push(Piece::Text(text));
        let (precision, clause) = match clause.strip_prefix('.') {
            Some(after) => {
                let (digits, clause) = after.split_at(after.bytes().take_while(u8::is_ascii_digit).count());
                (digits.parse::<u8>().or(Err("the format has an invalid precision"))?, clause)
            }
            None => (6, clause),
        };
        pieces.push(match clause.chars().next() {
            Some('%') => Piece::Text("%"),
            Some(verb) if "sdfebxXo".contains(verb) => Piece::Clause { verb, precision: precision.into() },
            _ => return Err("the format has an unknown clause".to_owned()),
        });
        rest = &clause[1..];
    }
    pieces.push(Piece::Text(rest));
    Ok(pieces)
}

/// Checks a literal format against the types of a literal list of arguments.
pub(in crate::custom::cel) fn check_template<'a>(
    template: &str,
    mut arguments: impl Iterator<Item = &'a Type>,
) -> Result<(), String> {
    for piece in pieces(template)? {
        let Piece::Clause { verb, .. } = piece else { continue };
        match (verb, arguments.next().ok_or(TOO_FEW)?) {
            (_, Type::Dyn | Type::Open)
            | ('d' | 'b' | 'x' | 'X' | 'o', Type::Int | Type::Uint)
            | ('f' | 'e', Type::Double | Type::Text)
            | ('b', Type::Bool)
            | ('x' | 'X', Type::Text | Type::Bytes) => {}
            ('s', ty) if !matches!(ty, Type::Object(_) | Type::Opaque(_) | Type::Optional(_)) => {}
            (_, ty) => return Err(format!("`%{verb}` cannot format {ty}")),
        }
    }
    arguments.next().map_or(Ok(()), |_| Err("the format has fewer clauses than arguments".to_owned()))
}

pub(super) fn fill(template: &str, arguments: &[Value]) -> Outcome<String> {
    let mut filled = String::new();
    let mut arguments = arguments.iter();
    for piece in pieces(template)? {
        match piece {
            Piece::Text(text) => filled.push_str(text),
            Piece::Clause { verb, precision } => {
                let argument = arguments.next().ok_or(TOO_FEW)?;
                room_for(filled.len().saturating_add(argument.weight().saturating_mul(8) as usize))?;
                filled.push_str(&clause(verb, precision, argument)?);
            }
        }
    }
    Ok(filled)
}

fn clause(verb: char, precision: usize, value: &Value) -> Outcome<String> {
    let whole = match value {
        Int(number) => Some((if *number < 0 { "-" } else { "" }, number.unsigned_abs())),
        Uint(number) => Some(("", *number)),
        _ => None,
    };
    let hex = |bytes: &[u8]| bytes.iter().map(|byte| format!("{byte:02x}")).collect();
    Ok(match (verb, value, whole) {
        ('s', ..) => plain(value)?,
        ('X', ..) => clause('x', precision, value)?.to_uppercase(),
        ('d', _, Some((sign, size))) => format!("{sign}{size}"),
        ('b', _, Some((sign, size))) => format!("{sign}{size:b}"),
        ('o', _, Some((sign, size))) => format!("{sign}{size:o}"),
        ('x', _, Some((sign, size))) => format!("{sign}{size:x}"),
        ('b', Bool(value), _) => u8::from(*value).to_string(),
        ('x', Text(text), _) => hex(text.as_bytes()),
        ('x', Bytes(bytes), _) => hex(bytes),
        ('f', Double(number), _) if number.is_finite() => with_thousands(&format!("{number:.precision$}")),
        ('f' | 'e', Double(_) | Text(_), _) => {
            return Err(Failure::Unsupported(format!("ken cannot format this number with `%{verb}`")));
        }
        _ => return Err(format!("`%{verb}` cannot format {}", value.type_name()).into()),
    })
}

/// The server formats in the American locale.
fn with_thousands(number: &str) -> String {
    let mut grouped = number.to_owned();
    let first_digit = usize::from(number.starts_with('-'));
    let point = number.find('.').unwrap_or(number.len());
    for position in (first_digit + 1..=point).rev().step_by(3).skip(1) {
        grouped.insert(position, ',');
    }
    grouped
}

fn plain(value: &Value) -> Outcome<String> {
    Ok(match value {
        Null => "null".to_owned(),
        Value::Type(name) => (*name).to_owned(),
        List(list) => format!("[{}]", list.items.iter().map(nested).collect::<Outcome<Vec<_>>>()?.join(", ")),
        Map(map) => {
            let entries = map.entries().map(|(key, value)| Ok((nested(key)?, nested(value)?)));
            let mut entries = entries.collect::<Outcome<Vec<_>>>()?;
            entries.sort();
            let entries: Vec<_> = entries.iter().map(|(key, value)| format!("{key}:{value}")).collect();
            format!("{{{}}}", entries.join(", "))
        }
        _ => to_text(value)?,
    })
}

/// A value inside a list or a map, which is written much as in CEL.
fn nested(value: &Value) -> Outcome<String> {
    Ok(match value {
        Text(text) => quote(text),
        Bytes(_) => format!("b{}", quote(&to_text(value)?)),
        Double(number) => format!("{number:.6}"),
        Timestamp(_) => format!("timestamp({})", quote(&to_text(value)?)),
        Duration(_) => format!("duration({})", quote(&to_text(value)?)),
        _ => plain(value)?,
    })
}
