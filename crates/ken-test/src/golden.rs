//! Compares an output with the file that keeps it.

use std::sync::Arc;
use std::time::Duration;

use ken::{Rules, Validator};
use ken_object::{MASK, Object, Secrets, read};
use ken_review::Objects;
use ken_review::diff::Diff;
use ken_source::{SourceFile, SourceMap};
use ken_yaml::Dialect;
use serde_json::Value as Json;
use similar::TextDiff;

use crate::Result;

const MOST_LINES: usize = 400;

/// Whether two files hold the same documents in the same order. Comments, layout and the order of keys do
/// not count.
pub fn is_same(golden: &SourceFile, output: &SourceFile) -> bool {
    let data = |file, dialect| {
        documents(file, dialect).ok().map(|all| all.into_iter().map(|document| document.data).collect())
    };
    let both = |dialect| -> [Option<Vec<Json>>; 2] { [data(golden, dialect), data(output, dialect)] };
    // A bare `on` is text to one reader and true to the other.
    golden.text().trim_end_matches('\n') == output.text().trim_end_matches('\n')
        || matches!(both(Dialect::CORE), [Some(old), Some(new)] if old == new)
            && matches!(both(Dialect::KUBERNETES_DATA), [old, new] if old == new)
}

/// How `output` differs from `golden`, with no secret value. With the `rendered` objects it tells which line
/// set each field.
pub fn difference(
    golden: &Arc<SourceFile>,
    output: &SourceFile,
    rendered: Option<&Objects>,
    sources: &SourceMap,
    has_excerpts: bool,
) -> Result<String> {
    let by_object = rendered.and_then(|new| {
        let old =
            ken::read_objects(std::slice::from_ref(golden), Validator::default(), Rules::Baseline).ok()?;
        Some(Diff::between(&old, new, sources).text(false, has_excerpts)).filter(|text| !text.is_empty())
    });
    let text = match by_object {
        Some(text) => text,
        None => by_line(golden, output)?,
    };
    let mut lines: Vec<_> = text.lines().map(|line| format!("{line}\n")).collect();
    if let Some(more) = lines.len().checked_sub(MOST_LINES).filter(|more| *more > 0) {
        lines.splice(MOST_LINES.., [format!("… and {more} more lines\n")]);
    }
    Ok(lines.concat())
}

fn documents(file: &SourceFile, dialect: Dialect) -> Result<Vec<Object>> {
    Ok(read::documents(file, dialect)?.iter().map(read::data).collect())
}

fn by_line(golden: &SourceFile, output: &SourceFile) -> Result<String> {
    let read = |dialect| -> Result<_> { Ok((documents(golden, dialect)?, documents(output, dialect)?)) };
    let (mut old, mut new) = read(Dialect::CORE)?;
    if old.iter().map(|document| &document.data).eq(new.iter().map(|document| &document.data)) {
        (old, new) = read(Dialect::KUBERNETES_DATA)?;
    }
    let secrets = Secrets::of(old.iter().chain(&new));
    let [before, mut after] =
        [&old, &new].map(|all| all.iter().map(|document| secrets.mask(&document.data)).collect::<Vec<_>>());
    for ((old, new), (shown_before, shown)) in old.iter().zip(&new).zip(before.iter().zip(&mut after)) {
        if old.identity() == new.identity() {
            mark_changed_secrets(&old.data, &new.data, shown_before, shown);
        }
    }
    let [before, after] = [before, after].map(|documents| lines(&documents));
    let [old_lines, new_lines] =
        [&before, &after].map(|all| all.iter().map(|(_, line)| line.as_str()).collect::<Vec<_>>());
    // Past this time the diff is longer than it need be, but still right.
    let diff = TextDiff::configure().timeout(Duration::from_secs(5)).diff_slices(&old_lines, &new_lines);
    let mut text = String::new();
    for hunk in diff.grouped_ops(3) {
        let first_change = hunk.iter().find(|op| op.tag() != similar::DiffTag::Equal);
        let document = first_change.and_then(|op| after.get(op.new_range().start).or(after.last()));
        text += &match document.map(|(index, _)| (index + 1, new[*index].identity())) {
            Some((number, identity)) if identity.kind.is_empty() => format!("@ document {number}\n"),
            Some((number, identity)) => format!("@ document {number}: {}\n", identity.to_string().trim_end()),
            None => String::new(),
        };
        for change in hunk.iter().flat_map(|op| diff.iter_changes(op)) {
            text += &format!("{} {}\n", change.tag(), change.value());
        }
    }
    Ok(if text.is_empty() { format!("a {MASK} changed\n") } else { text })
}

/// Each line of the documents as YAML, with the index of its document.
fn lines(documents: &[Json]) -> Vec<(usize, String)> {
    let written =
        documents.iter().map(|data| serde_yaml::to_string(data).unwrap_or_else(|_| data.to_string()));
    let numbered = written.enumerate().flat_map(|(index, text)| {
        let lines = (index > 0).then_some("---").into_iter().chain(text.lines());
        lines.map(|line| (index, line.to_owned())).collect::<Vec<_>>()
    });
    numbered.collect()
}

/// Two masks look alike, so a masked text that covers a change says so. `shown_before` is `old`, masked.
fn mark_changed_secrets(old: &Json, new: &Json, shown_before: &Json, shown: &mut Json) {
    match shown {
        Json::Object(fields) => {
            for (key, field) in fields {
                mark_changed_secrets(&old[key], &new[key], &shown_before[key], field);
            }
        }
        Json::Array(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                mark_changed_secrets(&old[index], &new[index], &shown_before[index], item);
            }
        }
        Json::String(text) if text.contains(MASK) && old != new && shown_before.as_str() == Some(text) => {
            text.push_str(" changed");
        }
        _ => {}
    }
}
