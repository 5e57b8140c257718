//! `regex`. Compiling a pattern, keeping it and searching with it all count towards the budgets.

mod cache;
mod pattern;
mod shape;

use std::ops::Range;

use fancy_regex::{Captures, Expander};

pub(in crate::builtins) use self::cache::Patterns;
use self::pattern::Pattern;
use crate::builtins::{Call, codes};
use crate::value::{List, Str, Value};
use crate::{Meter, Result};

table! { "regex.";
    "compile" (pattern) => compile;
    "findall" (string, pattern) => findall;
    "match" (string, pattern) => is_match;
    "replace" (string, pattern, replace, count) => replace;
    "search" (string, pattern) => is_match;
    "split" (string, pattern, maxsplit) => split;
}

/// Compiles the pattern `text`, or finds it in the cache, and runs `search` with it.
fn with_pattern<T>(
    call: &mut Call<'_>,
    text: &Str,
    search: impl FnOnce(&mut Pattern, &mut Meter) -> Result<T>,
) -> Result<T> {
    let mut pattern = Patterns::take(call, text)?;
    let result = search(&mut pattern, call.meter());
    call.runtime.state().patterns.keep(pattern);
    result
}

fn compile(call: &mut Call<'_>) -> Result<Value> {
    let pattern = call.text_or_empty(0)?;
    match with_pattern(call, &pattern, |_, _| Ok(true.into())) {
        Err(error) if error.code == codes::BAD_PATTERN => Ok(false.into()),
        result => result,
    }
}

/// A count where 0 means all.
fn limit(call: &Call<'_>, index: usize) -> Result<usize> {
    let count = call.optional(index, Call::int)?.and_then(|count| count.try_into().ok());
    Ok(count.filter(|count| *count > 0).unwrap_or(usize::MAX))
}

/// Checks apply patterns to fields such as `int | str`, so what is no string counts as empty text.
fn is_match(call: &mut Call<'_>) -> Result<Value> {
    let subject = call.value(0)?.clone();
    let pattern = call.text_or_empty(1)?;
    let text = subject.as_str().unwrap_or_default();
    call.meter().scan(text.len())?;
    with_pattern(call, &pattern, |pattern, meter| pattern.is_match(text, meter)).map(Value::from)
}

/// Each match's text, or with two groups or more, the list of their texts.
fn findall(call: &mut Call<'_>) -> Result<Value> {
    let text = call.text_or_empty(0)?;
    let pattern = call.text_or_empty(1)?;
    let mut found = List::new(Vec::new());
    let add = |captures: &Captures<'_, str>, range: Range<usize>, meter: &mut Meter| {
        let group = |index| {
            let text = captures.get(index).map_or("", |group| group.as_str());
            meter.scan(text.len()).map(|()| Value::from(text))
        };
        found.push(match captures.len() {
            ..=2 => text[range].into(),
            groups => (1..groups).map(group).collect::<Result<Vec<_>>>()?.into(),
        });
        Ok(())
    };
    with_pattern(call, &pattern, |pattern, meter| pattern.each_match(&text, usize::MAX, meter, add))?;
    Ok(Value::List(found.into()))
}

fn replace(call: &mut Call<'_>) -> Result<Value> {
    let text = call.text_or_empty(0)?;
    let pattern = call.text_or_empty(1)?;
    let replacement = call.text_or_empty(2)?;
    let limit = limit(call, 3)?;
    let references = replacement.matches('$').count();
    let mut out = String::new();
    let mut copied = 0;
    let substitute = |captures: &Captures<'_, str>, range: Range<usize>, meter: &mut Meter| {
        let longest_group = captures.iter().flatten().map(|group| group.range().len()).max().unwrap_or(0);
        meter.reserve(references.saturating_mul(longest_group).saturating_add(replacement.len()), 1)?;
        out.push_str(&text[copied..range.start]);
        Expander::default().append_expansion(&mut out, &replacement, captures);
        copied = range.end;
        meter.room_for(out.len())
    };
    with_pattern(call, &pattern, |pattern, meter| pattern.each_match(&text, limit, meter, substitute))?;
    out.push_str(&text[copied..]);
    Ok(out.into())
}

/// As in KCL, `maxsplit` is the number of pieces to keep: the rest of the text is dropped.
fn split(call: &mut Call<'_>) -> Result<Value> {
    let text = call.text_or_empty(0)?;
    let pattern = call.text_or_empty(1)?;
    let limit = limit(call, 2)?;
    let mut pieces = List::new(Vec::new());
    let mut start = 0;
    with_pattern(call, &pattern, |pattern, meter| {
        pattern.each_match(&text, limit, meter, |_, range, _| {
            pieces.push(Value::from(&text[start..range.start]));
            start = range.end;
            Ok(())
        })
    })?;
    if pieces.len() < limit {
        pieces.push(text[start..].into());
    }
    Ok(Value::List(pieces.into()))
}
