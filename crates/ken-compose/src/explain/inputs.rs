//! Which fields of the XR, of other resources and of the context a value follows.
//!
//! A program gets them all in one argument, so its history ends there. But KCL is pure and quick: each field is
//! changed in turn, and the pipeline is run again.

use ken_review::explain::{Explanation, Fact, Role};
use ken_source::{FieldPath, SourceMap, Span, Step};
use serde_json::Value as Json;

use crate::composed::{self, Composed, Rendering};
use crate::part::Part;
use crate::pipeline::{Log, Runner};
use crate::read::composite::Origin;
use ken_object::json::{at, title};

const MOST_TRIES: usize = 400;
const MOST_FACTS: usize = 20;

#[derive(Clone, Copy)]
enum Source<'a> {
    Composite,
    Observed(&'a str),
    Required(usize),
    Context,
}

/// The inputs behind `field` of `part`, which KCL or a patch set in `step`.
pub fn followed(
    composed: &Composed,
    rendering: &Rendering,
    part: Part<&str>,
    field: &FieldPath,
    step: usize,
    history: &Explanation,
) -> Vec<Fact> {
    let runners = &rendering.pipeline.runners[..=step];
    // Never call a remote function with made-up values.
    if runners.iter().any(|runner| matches!(runner, Runner::Remote(_))) {
        return Vec::new();
    }
    let given =
        composed::given(&rendering.composite, &rendering.observed, &composed.cluster, &composed.validator);
    let observed = given.observed.iter().map(|(key, data)| (Source::Observed(key), *data));
    let required =
        given.required.iter().enumerate().map(|(position, data)| (Source::Required(position), *data));
    let sources = [(Source::Composite, given.composite), (Source::Context, given.context)]
        .into_iter()
        .chain(observed)
        .chain(required);
    let mut candidates: Vec<_> = sources
        .flat_map(|(source, data)| leaves(data).into_iter().map(move |leaf| (source, data, leaf)))
        .collect();
    let lines = lines_of(history, &composed.sources);
    let is_read = |leaf: &FieldPath| last_key(leaf).is_some_and(|key| reads(&lines, key));
    candidates.sort_by_cached_key(|(source, _, leaf)| (!is_read(leaf), !matches!(source, Source::Composite)));

    let value = rendering.run.steps[step].data_of(part).and_then(|data| at(data, field.steps()));
    let matters = |(source, data, leaf): &(Source, &Json, FieldPath)| {
        let changed = with_other_value(data, leaf);
        let mut given = given.clone();
        match *source {
            Source::Composite => given.composite = &changed,
            Source::Observed(key) => given.observed.extend([(key, &changed)]),
            Source::Required(position) => given.required[position] = &changed,
            Source::Context => given.context = &changed,
        }
        let run = rendering.pipeline.run(&given, step + 1, &mut Log::default());
        match run.as_ref().and_then(|run| run.steps.last()) {
            Some(last) => last.data_of(part).and_then(|data| at(data, field.steps())) != value,
            // The run failed on the changed value, which proves nothing. Go by whether the source lines read the field.
            None => is_read(leaf),
        }
    };
    let fact = |(source, data, leaf): (Source, &Json, FieldPath)| {
        let (whose, span) = whose(composed, rendering, source, &leaf);
        let is_secret = data["kind"] == "Secret" && leaf.steps().first() != Some(&"metadata".into());
        let value = if is_secret { None } else { at(data, leaf.steps()).cloned() };
        Fact { role: Role::Input(format!("{leaf} {whose}")), span, value, ..Fact::default() }
    };
    candidates.into_iter().take(MOST_TRIES).filter(matters).take(MOST_FACTS).map(fact).collect()
}

fn whose(composed: &Composed, rendering: &Rendering, source: Source, leaf: &FieldPath) -> (String, Span) {
    let composite = &rendering.composite;
    match (source, leaf.steps()) {
        (Source::Composite, _) => match composite.origin_of(leaf) {
            Some(Origin::Default(span)) => ("by the XRD's default".to_owned(), span),
            Some(Origin::Written(span)) => (format!("of {}", composite.title()), span),
            None => (format!("of the XR for {}", composite.title()), composite.written.place()),
        },
        (Source::Observed(key), _) => {
            (format!("of the observed `{key}`"), rendering.observed[key].place_of(leaf))
        }
        (Source::Required(position), _) => {
            let object = &composed.cluster.required[position];
            (format!("of the required {}", title(&object.data)), object.place_of(leaf))
        }
        (Source::Context, [Step::Key(key), rest @ ..]) => {
            ("of the context".to_owned(), composed.cluster.context.place_of(key, rest))
        }
        (Source::Context, _) => (String::new(), Span::NONE),
    }
}

/// The paths of all strings, numbers and booleans, except for an object's type and its `managedFields`.
fn leaves(data: &Json) -> Vec<FieldPath> {
    let mut found = Vec::new();
    let mut waiting = vec![(FieldPath::default(), data)];
    while let Some((way, value)) = waiting.pop() {
        match value {
            Json::Object(fields) => {
                let counts = |key: &str| {
                    key != "managedFields" && !(way.is_root() && ["apiVersion", "kind"].contains(&key))
                };
                let fields = fields.iter().rev().filter(|(key, _)| counts(key));
                waiting.extend(fields.map(|(key, field)| (way.clone().join(key.as_str()), field)));
            }
            Json::Array(items) => {
                waiting.extend(items.iter().enumerate().rev().map(|(at, item)| (way.clone().join(at), item)))
            }
            Json::Null => {}
            _ => found.push(way),
        }
    }
    found
}

fn with_other_value(data: &Json, leaf: &FieldPath) -> Json {
    let mut changed = data.clone();
    let value = leaf.steps().iter().try_fold(&mut changed, |value, step| match step {
        Step::Key(key) => value.get_mut(key),
        Step::Index(index) => value.get_mut(index),
        Step::Each => None,
    });
    if let Some(value) = value {
        *value = match &*value {
            Json::Bool(flag) => (!flag).into(),
            // Keep the length, so that base64 stays valid.
            Json::String(text) => {
                let rest = text.char_indices().nth(1).map_or("", |(at, _)| &text[at..]);
                format!("{}{rest}", if text.starts_with('a') { 'b' } else { 'a' }).into()
            }
            number => match number.as_i64() {
                Some(integer) => integer.wrapping_add(1).into(),
                None => (number.as_f64().unwrap_or_default() + 1.0).into(),
            },
        };
    }
    changed
}

fn last_key(leaf: &FieldPath) -> Option<&str> {
    leaf.steps()
        .iter()
        .rev()
        .find_map(|step| if let Step::Key(key) = step { Some(key.as_str()) } else { None })
}

/// The source lines that the history names, each from its place on.
fn lines_of(history: &Explanation, sources: &SourceMap) -> String {
    const LONGEST: usize = 400;
    let facts = history.sources.iter().chain(&history.conditions).chain([&history.set_at]);
    let line = |fact: &Fact| {
        let file = sources.file_at(fact.span.start)?;
        let rest = file.text().get((fact.span.start - file.base()) as usize..)?;
        Some(rest[..rest.floor_char_boundary(LONGEST)].lines().next()?.to_owned() + "\n")
    };
    facts.filter_map(line).collect()
}

/// Whether `lines` select `key`, and do not merely set a field of that name.
fn reads(lines: &str, key: &str) -> bool {
    lines.match_indices(key).any(|(at, _)| {
        let after = &lines[at + key.len()..];
        let is_set =
            after.trim_start_matches(' ').strip_prefix([':', '=']).is_some_and(|rest| !rest.starts_with('='));
        lines[..at].ends_with(['.', '"', '\''])
            && !after.starts_with(|next: char| next.is_alphanumeric() || next == '_')
            && !is_set
    })
}
