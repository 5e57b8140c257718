//! `regex`. Patterns without look-around or back-references run in linear time. The others backtrack,
//! and pay for it.

use std::cell::OnceCell;
use std::rc::Rc;

use fancy_regex::{Captures, Expander, Regex, RegexBuilder};
use ken_source::{Diagnostic, Str};
use rustc_hash::FxHashMap;

use crate::builtins::call::quoted;
use crate::builtins::{Call, codes};
use crate::value::Value;
use crate::{Error, Meter, Result};

table! { "regex.";
    "compile" (pattern) => |call| match pattern(call, 0) {
        Err(error) if error.code == codes::BAD_PATTERN => Ok(false.into()),
        result => result.map(|_| true.into()),
    };
    "findall" (string, pattern) => findall;
    "match" (string, pattern) => is_match;
    "replace" (string, pattern, replace, count) => replace;
    "search" (string, pattern) => is_match;
    "split" (string, pattern, maxsplit) => split;
}

/// The engine does not tell how far it backtracked. So a search that reaches one of these limits pays
/// for the next, and is tried again.
const BACKTRACK_LIMITS: [usize; 4] = [1 << 8, 1 << 12, 1 << 16, 1 << 20];

/// Of all cached patterns together. The cache starts afresh when it is full.
const MAX_CACHED_WEIGHT: usize = 1 << 17;

#[derive(Default)]
pub(in crate::builtins) struct Patterns {
    by_text: FxHashMap<Str, Rc<Pattern>>,
    weight: usize,
    /// A loop uses one pattern again and again, and this spares it the search.
    latest: Option<Rc<Pattern>>,
}

struct Pattern {
    text: Str,
    weight: usize,
    by_limit: [OnceCell<Regex>; BACKTRACK_LIMITS.len()],
}

/// About the size of the compiled pattern: its length, and what its counted repetitions add.
fn weight_of(text: &str) -> usize {
    let mut groups = Vec::new();
    let (mut weight, mut last_item) = (0usize, 0usize);
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            b'(' => groups.push(weight),
            b')' => last_item = groups.pop().unwrap_or(0),
            b'{' => {
                let bounds = text[at + 1..].split(|c: char| !c.is_ascii_digit()).take(2);
                let count = bounds.filter_map(|bound| bound.parse().ok()).max().unwrap_or(0);
                weight += (weight - last_item).saturating_mul(count).min(MAX_CACHED_WEIGHT);
            }
            // A Unicode class has hundreds of ranges.
            b'w' | b'W' | b'p' | b'P' if text.as_bytes()[..at].ends_with(b"\\") => {
                last_item = weight;
                weight += 16;
            }
            _ => last_item = weight,
        }
        weight += 1;
    }
    weight + 64
}

impl Pattern {
    fn compiled(&self, tier: usize, meter: &mut Meter) -> Result<&Regex> {
        if let Some(regex) = self.by_limit[tier].get() {
            return Ok(regex);
        }
        meter.steps(self.weight.saturating_mul(256))?;
        let regex = RegexBuilder::new(&self.text).backtrack_limit(BACKTRACK_LIMITS[tier]).build().map_err(
            |error| {
                Diagnostic::error(
                    codes::BAD_PATTERN,
                    format!("{} is not a regular expression", quoted(&self.text)),
                )
                .hint(error.to_string())
            },
        )?;
        Ok(self.by_limit[tier].get_or_init(|| regex))
    }

    fn run<T>(
        &self,
        bytes: usize,
        meter: &mut Meter,
        search: impl Fn(&Regex) -> fancy_regex::Result<T>,
    ) -> Result<T> {
        for (tier, limit) in BACKTRACK_LIMITS.into_iter().enumerate() {
            // A search may read far past its match, and each step back may look ahead to the end again.
            meter.steps(
                if tier == 0 { 8 } else { limit }
                    + bytes.saturating_mul(if tier == 0 { 1 } else { limit }) / 1024,
            )?;
            if let Ok(found) = search(self.compiled(tier, meter)?) {
                return Ok(found);
            }
        }
        Err(self.ran_away())
    }

    fn pay_for(&self, bytes: usize, meter: &mut Meter) -> Result<()> {
        meter.scan(bytes.saturating_mul(self.weight / 64))
    }

    fn ran_away(&self) -> Error {
        let message = format!("the pattern {} went past the limit on backtracking", quoted(&self.text));
        Diagnostic::error(crate::codes::BUDGET_EXCEEDED, message)
            .hint("without look-around and back-references, a pattern never backtracks")
            .into()
    }

    /// Visits up to `limit` matches. An empty match right after another match does not count.
    fn each_match(
        &self,
        text: &str,
        limit: usize,
        meter: &mut Meter,
        mut visit: impl FnMut(&Captures<'_, str>, std::ops::Range<usize>, &mut Meter) -> Result<()>,
    ) -> Result<()> {
        self.pay_for(text.len(), meter)?;
        let (mut from, mut last_end, mut count) = (0, None, 0);
        while from <= text.len() && count < limit {
            let Some(captures) =
                self.run(text.len() - from, meter, |regex| regex.captures_from_pos(text, from))?
            else {
                break;
            };
            let Some(range) = captures.get(0).map(|whole| whole.range()) else { break };
            let range = range.start.max(from)..range.end.max(from);
            from = range.end;
            if range.is_empty() {
                from += text[from..].chars().next().map_or(1, char::len_utf8);
                if last_end == Some(range.end) {
                    continue;
                }
            }
            (last_end, count) = (Some(range.end), count + 1);
            visit(&captures, range, meter)?;
        }
        Ok(())
    }
}

fn pattern(call: &mut Call<'_>, index: usize) -> Result<Rc<Pattern>> {
    let text = call.text_or_empty(index)?;
    let cache = &mut call.runtime.state().patterns;
    if let Some(latest) = cache.latest.as_ref().filter(|latest| latest.text == text) {
        return Ok(latest.clone());
    }
    if let Some(pattern) = cache.by_text.get(&text) {
        return Ok(cache.latest.insert(pattern.clone()).clone());
    }
    let pattern =
        Rc::new(Pattern { weight: weight_of(&text), text: text.clone(), by_limit: Default::default() });
    pattern.compiled(0, call.meter())?;
    let cache = &mut call.runtime.state().patterns;
    if cache.weight + pattern.weight > MAX_CACHED_WEIGHT {
        *cache = Patterns::default();
    }
    cache.weight += pattern.weight;
    cache.by_text.insert(text, pattern.clone());
    Ok(pattern)
}

/// A count where 0 means all.
fn limit(call: &Call<'_>, index: usize) -> Result<usize> {
    let count = call.optional(index, Call::int)?.and_then(|count| count.try_into().ok());
    Ok(count.filter(|count| *count > 0).unwrap_or(usize::MAX))
}

/// Checks apply patterns to fields such as `int | str`, so what is no string counts as empty text.
fn is_match(call: &mut Call<'_>) -> Result<Value> {
    let (subject, pattern) = (call.value(0)?.clone(), pattern(call, 1)?);
    let text = subject.as_str().unwrap_or_default();
    pattern.pay_for(text.len(), call.meter())?;
    Ok(pattern.run(text.len(), call.meter(), |regex| regex.is_match(text))?.into())
}

/// Each match's text, or with two groups or more, the list of their texts.
fn findall(call: &mut Call<'_>) -> Result<Value> {
    let (text, pattern) = (call.text_or_empty(0)?, pattern(call, 1)?);
    let mut found = Vec::new();
    pattern.each_match(&text, usize::MAX, call.meter(), |captures, range, meter| {
        let group = |index| {
            let text = captures.get(index).map_or("", |group| group.as_str());
            meter.scan(text.len()).map(|()| Value::from(text))
        };
        found.push(match captures.len() {
            ..=2 => text[range].into(),
            groups => (1..groups).map(group).collect::<Result<Vec<_>>>()?.into(),
        });
        Ok(())
    })?;
    Ok(found.into())
}

fn replace(call: &mut Call<'_>) -> Result<Value> {
    let (text, pattern, replacement) = (call.text_or_empty(0)?, pattern(call, 1)?, call.text_or_empty(2)?);
    let references = replacement.matches('$').count();
    let (mut out, mut copied) = (String::new(), 0);
    pattern.each_match(&text, limit(call, 3)?, call.meter(), |captures, range, meter| {
        let longest_group = captures.iter().flatten().map(|group| group.range().len()).max().unwrap_or(0);
        meter.reserve(references.saturating_mul(longest_group).saturating_add(replacement.len()), 1)?;
        out.push_str(&text[copied..range.start]);
        Expander::default().append_expansion(&mut out, &replacement, captures);
        copied = range.end;
        meter.room_for(out.len())
    })?;
    out.push_str(&text[copied..]);
    Ok(out.into())
}

/// As in KCL, `maxsplit` is the number of pieces to keep: the rest of the text is dropped.
fn split(call: &mut Call<'_>) -> Result<Value> {
    let (text, pattern, limit) = (call.text_or_empty(0)?, pattern(call, 1)?, limit(call, 2)?);
    let (mut pieces, mut start) = (Vec::new(), 0);
    pattern.each_match(&text, limit, call.meter(), |_, range, _| {
        pieces.push(Value::from(&text[start..range.start]));
        start = range.end;
        Ok(())
    })?;
    if pieces.len() < limit {
        pieces.push(text[start..].into());
    }
    Ok(pieces.into())
}
