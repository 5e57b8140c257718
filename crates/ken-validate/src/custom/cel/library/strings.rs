//! Strings and regular expressions. Positions count characters.

use regex::Regex;

use super::{Library, Price, Run, room_for, template};
use crate::custom::cel::value::Value::{Bool, Int, List, Text};
use crate::custom::cel::value::{Failure, Outcome, Value};
use crate::custom::text::{Pattern, PatternError};

const OUTSIDE: &str = "the position is outside the string";

pub(super) fn declare(library: &mut Library) {
    library.add(
        "string:contains(string) bool",
        Price::Contains,
        run!([Text(text), Text(part)] => Bool(text.contains(&**part))),
    );
    library.add(
        "string:startsWith(string) bool",
        Price::Affix,
        run!([Text(text), Text(part)] => Bool(text.starts_with(&**part))),
    );
    library.add(
        "string:endsWith(string) bool",
        Price::Affix,
        run!([Text(text), Text(part)] => Bool(text.ends_with(&**part))),
    );
    library.add(
        "string:lowerAscii() string",
        Price::Rewrite(1),
        run!([Text(text)] => Value::text(text.to_ascii_lowercase())),
    );
    library.add(
        "string:upperAscii() string",
        Price::Rewrite(1),
        run!([Text(text)] => Value::text(text.to_ascii_uppercase())),
    );
    library.add("string:trim() string", Price::Rewrite(1), run!([Text(text)] => Value::text(text.trim())));
    library.add(
        "strings.quote(string) string",
        Price::Rewrite(2),
        run!([Text(text)] => Value::text(quote(text))),
    );
    let format: Run = run!([Text(text), List(list)] => Value::text(template::fill(text, &list.items)?));
    library.add("string:format(list<dyn>) string", Price::Scan, format);
    positions(library);
    pieces(library);
    patterns(library);
}

fn positions(library: &mut Library) {
    let character: Run = run!([Text(text), Int(at)] => {
        Value::text(text[offset(text, *at)?..].chars().take(1).collect::<String>())
    });
    library.add("string:charAt(int) string", Price::Unit, character);
    let substring: Run = run! {
        [Text(text), Int(start)] => Value::text(&text[offset(text, *start)?..]),
        [Text(text), Int(start), Int(end)] => {
            let range = offset(text, *start)?..offset(text, *end)?;
            Value::text(text.get(range).ok_or("the range ends before it starts")?)
        },
    };
    library.add(
        "string:substring(int) string; string:substring(int, int) string",
        Price::Rewrite(1),
        substring,
    );
    let first: Run = run! {
        [Text(text), Text(part)] => position(text, text.find(&**part)),
        [Text(text), Text(part), Int(from)] => search_from(text, part, *from, |start| {
            text[start..].find(&**part).map(|found| start + found)
        })?,
    };
    library.add("string:indexOf(string) int; string:indexOf(string, int) int", Price::Traverse, first);
    let last: Run = run! {
        [Text(text), Text(part)] => position(text, text.rfind(&**part)),
        [Text(text), Text(part), Int(from)] => search_from(text, part, *from, |start| {
            text[..text.floor_char_boundary(start + part.len())].rfind(&**part)
        })?,
    };
    library.add("string:lastIndexOf(string) int; string:lastIndexOf(string, int) int", Price::Traverse, last);
}

fn offset(text: &str, position: i64) -> Outcome<usize> {
    let mut offsets = text.char_indices().map(|(offset, _)| offset).chain([text.len()]);
    Ok(usize::try_from(position).ok().and_then(|position| offsets.nth(position)).ok_or(OUTSIDE)?)
}

fn position(text: &str, offset: Option<usize>) -> Value {
    offset.map_or(Int(-1), |offset| Value::count(text[..offset].chars().count()))
}

fn search_from(text: &str, part: &str, from: i64, search: impl Fn(usize) -> Option<usize>) -> Outcome {
    match offset(text, from) {
        _ if part.is_empty() => Ok(Int(from)),
        Ok(start) if start < text.len() => Ok(position(text, search(start))),
        _ if from < 0 => Err(OUTSIDE.into()),
        _ => Ok(Int(-1)),
    }
}

/// Reads an optional limit on a count. A negative limit means no limit.
fn at_most(limit: &[Value]) -> Outcome<usize> {
    match limit {
        [] => Ok(usize::MAX),
        [Int(limit)] => Ok(usize::try_from(*limit).unwrap_or(usize::MAX)),
        _ => Err(Failure::NoOverload),
    }
}

fn pieces(library: &mut Library) {
    let replace: Run = run!([Text(text), Text(old), Text(new), limit @ ..] => {
        let count = text.matches(&**old).take(at_most(limit)?).count();
        room_for(count.saturating_mul(new.len()))?;
        Value::text(text.replacen(&**old, new, count))
    });
    library.add(
        "string:replace(string, string) string; string:replace(string, string, int) string",
        Price::Replace,
        replace,
    );
    let split: Run =
        run!([Text(text), Text(separator), limit @ ..] => split(text, separator, at_most(limit)?));
    library.add(
        "string:split(string) list<string>; string:split(string, int) list<string>",
        Price::Split,
        split,
    );
    let join: Run = run! {
        [List(list)] => join(&list.items, "")?,
        [List(list), Text(separator)] => join(&list.items, separator)?,
    };
    library.add("list<string>:join() string; list<string>:join(string) string", Price::Join, join);
}

fn split(text: &str, separator: &str, limit: usize) -> Value {
    if !separator.is_empty() {
        return Value::list(text.splitn(limit, separator).map(Value::text).collect());
    }
    let starts: Vec<_> = text.char_indices().map(|(start, _)| start).take(limit).collect();
    let ends = starts.iter().copied().skip(1).chain([text.len()]);
    Value::list(starts.iter().zip(ends).map(|(start, end)| Value::text(&text[*start..end])).collect())
}

fn join(items: &[Value], separator: &str) -> Outcome {
    let texts =
        items.iter().map(|item| if let Text(text) = item { Ok(&**text) } else { Err(Failure::NoOverload) });
    let texts = texts.collect::<Outcome<Vec<_>>>()?;
    room_for(texts.iter().map(|text| text.len() + separator.len()).sum())?;
    Ok(Value::text(texts.join(separator)))
}

pub(super) fn quote(text: &str) -> String {
    let mut quoted = String::from('"');
    for character in text.chars() {
        match "\x07\x08\x0c\n\r\t\x0b\\\"".find(character) {
            Some(position) => quoted.extend(['\\', char::from(b"abfnrtv\\\""[position])]),
            None => quoted.push(character),
        }
    }
    quoted + "\""
}

fn patterns(library: &mut Library) {
    let matches: Run =
        run!([Text(text), pattern] => with_regex(pattern, |regex| Bool(regex.is_match(text)))?);
    library.add("string:matches(string) bool", Price::Matches, matches);
    library.add("matches(string, string) bool", Price::Search, matches);
    let find: Run = run!([Text(text), pattern] => {
        with_regex(pattern, |regex| Value::text(regex.find(text).map_or("", |found| found.as_str())))?
    });
    library.add("string:find(string) string", Price::Find, find);
    let find_all: Run = run!([Text(text), pattern, limit @ ..] => {
        let limit = at_most(limit)?;
        with_regex(pattern, |regex| {
            Value::list(regex.find_iter(text).take(limit).map(|found| Value::text(found.as_str())).collect())
        })?
    });
    library.add(
        "string:findAll(string) list<string>; string:findAll(string, int) list<string>",
        Price::FindAll,
        find_all,
    );
}

fn with_regex(pattern: &Value, search: impl FnOnce(&Regex) -> Value) -> Outcome {
    let run = |pattern: &Pattern| match pattern.regex() {
        Ok(regex) => Ok(search(regex)),
        Err(PatternError::Invalid(reason)) => {
            Err(format!("a regular expression is invalid: {reason}").into())
        }
        Err(PatternError::TooLarge) => {
            Err(Failure::Unsupported("its regular expression is too large".to_owned()))
        }
    };
    match pattern {
        Value::Pattern(pattern) => run(pattern),
        Text(source) => run(&Pattern::new(source)),
        _ => Err(Failure::NoOverload),
    }
}
