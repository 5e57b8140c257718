//! String methods. Like `len`, they count in bytes.

use ken_source::Str;

use super::{Call, format};
use crate::Result;
use crate::value::Value;

table! { "str.";
    "capitalize" () => |call| map(call, capitalize);
    "chars" () => |call| receiver(call).and_then(|text| call.collect(text.chars().map(Str::from)));
    "count" (sub, start, end) => count;
    "endswith" (val, start, end) => |call| has_affix(call, |text, affix| text.ends_with(affix));
    "find" (sub, start, end) => |call| Ok(find(call, End::Left)?.unwrap_or(-1).into());
    "format" (; ..) => |call| receiver(call).and_then(|text| format::format(call, &text));
    "index" (sub, start, end) => |call| index(call, End::Left);
    "isalnum" () => |call| consists_of(call, char::is_alphanumeric);
    "isalpha" () => |call| consists_of(call, char::is_alphabetic);
    "isdigit" () => |call| consists_of(call, |c| matches!(c, '0'..='9' | '⁰' | '¹' | '²' | '³' | '⁴'..='⁹'));
    "islower" () => |call| has_only_case(call, char::is_lowercase, char::is_uppercase);
    "isspace" () => |call| consists_of(call, |c| c.is_whitespace() || matches!(c, '\x1C'..='\x1F'));
    "istitle" () => istitle;
    "isupper" () => |call| has_only_case(call, char::is_uppercase, char::is_lowercase);
    "join" (iter) => join;
    "lower" () => |call| change_case(call, u8::is_ascii_uppercase, str::to_lowercase);
    "lstrip" (chars) => |call| strip(call, &[End::Left]);
    "removeprefix" (prefix) => |call| remove(call, End::Left);
    "removesuffix" (suffix) => |call| remove(call, End::Right);
    "replace" (old, new, count) => replace;
    "rfind" (sub, start, end) => |call| Ok(find(call, End::Right)?.unwrap_or(-1).into());
    "rindex" (sub, start, end) => |call| index(call, End::Right);
    "rsplit" (sep, maxsplit) => |call| split(call, End::Right);
    "rstrip" (chars) => |call| strip(call, &[End::Right]);
    "split" (sep, maxsplit) => |call| split(call, End::Left);
    "splitlines" (keepends) => splitlines;
    "startswith" (val, start, end) => |call| has_affix(call, |text, affix| text.starts_with(affix));
    "strip" (chars) => |call| strip(call, &[End::Left, End::Right]);
    "title" () => |call| map(call, title);
    "upper" () => |call| change_case(call, u8::is_ascii_lowercase, str::to_uppercase);
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum End {
    Left,
    Right,
}

fn unread_receiver(call: &Call<'_>) -> Result<Str> {
    match &call.receiver {
        Some(Value::Str(text)) => Ok(text.clone()),
        _ => call.refuse("is a method of strings"),
    }
}

fn receiver(call: &mut Call<'_>) -> Result<Str> {
    let text = unread_receiver(call)?;
    call.meter().scan(text.len())?;
    Ok(text)
}

fn map(call: &mut Call<'_>, change: fn(&str) -> String) -> Result<Value> {
    let text = unread_receiver(call)?;
    // Other characters are looked up in tables, and may triple in size.
    call.meter().reserve(text.len(), if text.is_ascii() { 2 } else { 16 })?;
    Ok(change(&text).into())
}

/// Text that has nothing to change is shared, not copied.
fn change_case(
    call: &mut Call<'_>,
    changes: impl Fn(&u8) -> bool,
    change: fn(&str) -> String,
) -> Result<Value> {
    let text = receiver(call)?;
    if text.bytes().all(|byte| byte.is_ascii() && !changes(&byte)) {
        Ok(text.into())
    } else {
        map(call, change)
    }
}

fn capitalize(text: &str) -> String {
    let mut characters = text.chars();
    let first = characters.next().into_iter().flat_map(char::to_uppercase);
    first.collect::<String>() + &characters.as_str().to_lowercase()
}

/// The letters that stand for two, such as `ǅ`, have a title case of their own.
fn digraph_title(character: char) -> Option<char> {
    ['ǅ', 'ǈ', 'ǋ', 'ǲ'].into_iter().find(|title| u32::from(*title).abs_diff(character.into()) <= 1)
}

fn is_cased(character: char) -> bool {
    character.is_lowercase() || character.is_uppercase() || digraph_title(character).is_some()
}

fn title(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    let mut in_word = false;
    for character in text.chars() {
        if in_word {
            out.extend(character.to_lowercase());
        } else if let Some(title) = digraph_title(character) {
            out.push(title);
        } else {
            let mut upper = character.to_uppercase();
            out.extend(upper.next());
            out.extend(upper.flat_map(char::to_lowercase));
        }
        in_word = is_cased(character);
    }
    out
}

fn istitle(call: &mut Call<'_>) -> Result<Value> {
    let text = receiver(call)?;
    let mut in_word = false;
    for character in text.chars() {
        if is_cased(character) && character.is_lowercase() != in_word {
            return Ok(false.into());
        }
        in_word = is_cased(character);
    }
    Ok(text.contains(is_cased).into())
}

fn consists_of(call: &mut Call<'_>, test: fn(char) -> bool) -> Result<Value> {
    let text = receiver(call)?;
    Ok((!text.is_empty() && text.chars().all(test)).into())
}

fn has_only_case(call: &mut Call<'_>, wanted: fn(char) -> bool, other: fn(char) -> bool) -> Result<Value> {
    let text = receiver(call)?;
    Ok((text.contains(wanted) && !text.contains(other)).into())
}

/// The whole characters between the `start` and `end` arguments, and their offset. None if those cross.
fn window<'a>(call: &Call<'_>, text: &'a str) -> Result<Option<(usize, &'a str)>> {
    let length = text.len() as i64;
    let offset = |index: i64| if index < 0 { (index + length).max(0) } else { index };
    let start = call.optional(1, Call::int)?.map_or(0, offset);
    let end = call.optional(2, Call::int)?.map_or(length, offset).min(length);
    if start > end {
        return Ok(None);
    }
    let start = text.ceil_char_boundary(start as usize);
    Ok(text.get(start..text.floor_char_boundary(end as usize)).map(|part| (start, part)))
}

fn count(call: &mut Call<'_>) -> Result<Value> {
    let text = unread_receiver(call)?;
    let sub = call.text(0)?;
    let Some((_, part)) = window(call, &text)? else { return Ok(Value::Int(0)) };
    call.meter().scan(part.len())?;
    let count = part.matches(&*sub).count();
    call.meter().steps(count)?;
    Ok(Value::Int(count as i64))
}

fn find(call: &mut Call<'_>, from: End) -> Result<Option<i64>> {
    let text = unread_receiver(call)?;
    let sub = call.text(0)?;
    let Some((start, part)) = window(call, &text)? else { return Ok(None) };
    let at = if from == End::Left { part.find(&*sub) } else { part.rfind(&*sub) };
    let read = at.map_or(part.len(), |at| if from == End::Left { at } else { part.len() - at });
    call.meter().scan(read)?;
    Ok(at.map(|at| (start + at) as i64))
}

fn index(call: &mut Call<'_>, from: End) -> Result<Value> {
    find(call, from)?.map(Value::Int).ok_or_else(|| {
        call.misused("did not find the substring").hint("`find` and `rfind` give -1 in this case").into()
    })
}

fn has_affix(call: &mut Call<'_>, test: fn(&str, &str) -> bool) -> Result<Value> {
    let text = unread_receiver(call)?;
    let affix = call.text(0)?;
    Ok(window(call, &text)?.is_some_and(|(_, part)| test(part, &affix)).into())
}

fn join(call: &mut Call<'_>) -> Result<Value> {
    let separator = unread_receiver(call)?;
    let items = call.items(0)?;
    let mut out = String::with_capacity(64);
    Call::write_joined(call.meter(), &items, &separator, &mut out)?;
    Ok(out.into())
}

fn part_of(whole: &Str, part: &str) -> Value {
    if part.len() == whole.len() { whole.clone().into() } else { part.into() }
}

fn strip(call: &mut Call<'_>, ends: &[End]) -> Result<Value> {
    let text = receiver(call)?;
    let mut set: Option<Vec<char>> = call.optional(0, Call::str)?.map(|set| set.chars().collect());
    if let Some(set) = &mut set {
        call.meter().steps(set.len())?;
        set.sort_unstable();
    }
    let strips =
        |c: char| set.as_ref().map_or_else(|| c.is_whitespace(), |set| set.binary_search(&c).is_ok());
    let rest = ends.iter().fold(text.as_str(), |rest, end| match end {
        End::Left => rest.trim_start_matches(strips),
        End::Right => rest.trim_end_matches(strips),
    });
    Ok(part_of(&text, rest))
}

fn remove(call: &mut Call<'_>, end: End) -> Result<Value> {
    let text = receiver(call)?;
    let affix = if call.value(0)?.is_nullish() { Str::default() } else { call.text(0)? };
    let rest = if end == End::Left { text.strip_prefix(&*affix) } else { text.strip_suffix(&*affix) };
    Ok(part_of(&text, rest.unwrap_or(&text)))
}

/// A count that may be left out or negative, to mean no limit.
fn limit(call: &Call<'_>, index: usize) -> Result<usize> {
    Ok(call.optional(index, Call::int)?.and_then(|count| count.try_into().ok()).unwrap_or(usize::MAX))
}

fn replace(call: &mut Call<'_>) -> Result<Value> {
    let text = receiver(call)?;
    let old = call.text_or_empty(0)?;
    let new = call.text_or_empty(1)?;
    let count = text.matches(&*old).take(limit(call, 2)?).count();
    if count == 0 {
        call.meter().written_flaw = None;
        return Ok(text.into());
    }
    call.meter().steps(count)?;
    call.meter().reserve(count.saturating_mul(new.len()).saturating_add(text.len()), 1)?;
    Ok(text.replacen(&*old, &new, count).into())
}

fn split(call: &mut Call<'_>, from: End) -> Result<Value> {
    let text = receiver(call)?;
    let splits = limit(call, 1)?;
    let separator = call.optional(0, Call::str)?;
    call.meter().scan(separator.as_ref().map_or(0, |separator| separator.len()))?;
    let mut pieces = match (separator, from) {
        (Some(separator), End::Left) if separator.len() == 1 => {
            let byte = separator.as_bytes()[0];
            call.collect(text.splitn(splits.saturating_add(1), |character| character == char::from(byte)))?
        }
        (Some(separator), End::Left) => call.collect(text.splitn(splits.saturating_add(1), &*separator))?,
        (Some(separator), End::Right) => call.collect(text.rsplitn(splits.saturating_add(1), &*separator))?,
        (None, _) => call.collect(words(&text, splits, from))?,
    };
    if let (Value::List(pieces), End::Right) = (&mut pieces, from) {
        std::rc::Rc::make_mut(pieces).reverse();
    }
    Ok(pieces)
}

fn words(mut rest: &str, mut splits: usize, from: End) -> impl Iterator<Item = &str> {
    let is_space = |character: char| matches!(character, ' ' | '\t'..='\r');
    std::iter::from_fn(move || {
        let cut;
        (rest, cut) = if from == End::Left {
            let rest = rest.trim_start_matches(is_space);
            (rest, rest.split_once(is_space))
        } else {
            let rest = rest.trim_end_matches(is_space);
            (rest, rest.rsplit_once(is_space).map(|(rest, word)| (word, rest)))
        };
        let word;
        (word, rest) = cut.filter(|_| splits > 0).unwrap_or((rest, ""));
        splits = splits.saturating_sub(1);
        (!word.is_empty()).then_some(word)
    })
}

fn splitlines(call: &mut Call<'_>) -> Result<Value> {
    let text = receiver(call)?;
    let keeps_ends = call.flag(0);
    let mut rest = text.as_str();
    call.collect(std::iter::from_fn(|| {
        let end = rest.find(['\n', '\r']).unwrap_or(rest.len());
        let next = if rest[end..].starts_with("\r\n") { end + 2 } else { rest.len().min(end + 1) };
        let line = &rest[..if keeps_ends { next } else { end }];
        rest = &rest[next..];
        (next > 0).then_some(line)
    }))
}
