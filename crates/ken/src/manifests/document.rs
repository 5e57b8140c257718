//! Finds the objects in a document, and points their faults at the lines that set the fields.

use ken_source::{Diagnostic, SourceFile, Span};
use ken_validate::{Blame, FieldPath, Report, Validator};
use ken_yaml::{Data, Dialect, Node, Step};
use serde_json::Value as Json;

use super::{LENIENT, Part};
use crate::render::Identity;

/// More faults than this in one object come of one mistake.
const MOST_FAULTS: usize = 500;

#[derive(Default)]
pub struct Verdict {
    pub errors: Vec<Diagnostic>,
    /// Warnings about what was not checked, each after its reason.
    pub gaps: Vec<(String, Diagnostic)>,
    pub valid: usize,
    pub invalid: usize,
    pub not_fully_checked: usize,
}

pub fn objects(part: &Part<'_>) -> Result<Vec<Json>, Box<Diagnostic>> {
    let mut objects = Vec::new();
    for document in read(part, LENIENT)? {
        each_object(&document, None, &mut |_, json| objects.push(json));
    }
    Ok(objects)
}

pub fn vet(part: &Part<'_>, validator: &Validator) -> Verdict {
    let mut verdict = Verdict::default();
    let documents = read(part, Dialect::KUBERNETES).unwrap_or_else(|fault| {
        verdict.errors.push(*fault);
        // A repeated key need not hide the other faults.
        read(part, LENIENT).unwrap_or_default()
    });
    let is_unreadable = !verdict.errors.is_empty();
    for document in &documents {
        each_object(document, None, &mut |node, json| verdict.add(node, &json, validator.validate(&json)));
    }
    if is_unreadable {
        (verdict.valid, verdict.not_fully_checked, verdict.invalid) = (0, 0, verdict.invalid.max(1));
    }
    if !verdict.errors.is_empty() || !verdict.gaps.is_empty() {
        let warnings = verdict.gaps.iter_mut().map(|(_, warning)| warning);
        hide_secrets(part, &documents, verdict.errors.iter_mut().chain(warnings));
    }
    verdict
}

fn read<'a>(part: &Part<'a>, dialect: Dialect) -> Result<Vec<Node<'a>>, Box<Diagnostic>> {
    part.section.read(dialect).map_err(|mut fault| {
        let nearby = part.file.slice(whole_lines(part.file, part.section.span()));
        fault.hide_excerpts = ["Secret", "secret", "stringData"].iter().any(|word| nearby.contains(word));
        fault
    })
}

fn text<'n>(node: &'n Node<'_>, path: &[&str]) -> &'n str {
    path.iter().try_fold(node, |node, key| node.get(key)).and_then(Node::as_str).unwrap_or_default()
}

/// Unwraps a `List`, or a typed one such as `PodList`, whose items need not repeat their type.
fn each_object(node: &Node<'_>, list: Option<&Node<'_>>, visit: &mut impl FnMut(&Node<'_>, Json)) {
    let kind = text(node, &["kind"]);
    let is_list = kind == "List" || (kind.ends_with("List") && text(node, &["metadata", "name"]).is_empty());
    match node.get("items").map(|items| &items.data) {
        Some(Data::List(items)) if is_list => {
            items.iter().for_each(|item| each_object(item, Some(node), visit))
        }
        Some(Data::Null) if is_list => {}
        _ if node.is_null() && list.is_none() => {}
        _ => {
            let mut json = node.to_json();
            if let (Some(list), Json::Object(fields)) = (list, &mut json)
                && let Some(kind) = text(list, &["kind"]).strip_suffix("List").filter(|kind| !kind.is_empty())
            {
                fields.entry("apiVersion").or_insert(text(list, &["apiVersion"]).into());
                fields.entry("kind").or_insert(kind.into());
            }
            visit(node, json);
        }
    }
}

impl Verdict {
    fn add(&mut self, object: &Node<'_>, json: &Json, report: Report) {
        *match (report.faults.is_empty(), report.unchecked.is_empty()) {
            (true, true) => return self.valid += 1,
            (true, false) => &mut self.not_fully_checked,
            (false, _) => &mut self.invalid,
        } += 1;
        let identity = Identity {
            group: "",
            kind: json["kind"].as_str().unwrap_or_default(),
            namespace: text(object, &["metadata", "namespace"]),
            name: text(object, &["metadata", "name"]),
        };
        let about = |mut diagnostic: Diagnostic| {
            if !identity.kind.is_empty() {
                diagnostic.message = format!("{identity}: {}", diagnostic.message);
            }
            diagnostic
        };

        let (first, left_out) = (self.errors.len(), report.faults.len().saturating_sub(MOST_FAULTS));
        self.errors.extend(report.faults.into_iter().take(MOST_FAULTS).map(|fault| {
            let span = place(object, &fault.path, fault.blame);
            about(fault.into_diagnostic(span, ""))
        }));
        self.errors[first..].sort_by_key(|error| error.span().start);
        if let Some(last) = self.errors.last_mut().filter(|_| left_out > 0) {
            last.hints.push(format!("this object has {left_out} more faults"));
        }
        self.gaps.extend(report.unchecked.into_iter().take(MOST_FAULTS).map(|gap| {
            let span = place(object, &gap.path, Blame::Key);
            (gap.reason.clone(), about(crate::render::not_checked(gap, span)))
        }));
    }
}

/// What to underline: a scalar itself, and otherwise its key. For a missing field, what should hold it.
fn place(object: &Node<'_>, path: &FieldPath, blame: Blame) -> Span {
    let steps = path.steps().iter().map(|step| match step {
        ken_validate::Step::Key(key) => Step::Key(key),
        ken_validate::Step::Index(index) => Step::Index(*index),
    });
    let found = object.locate(steps);
    let node = found.node;
    match (found.key, &node.data) {
        (None, Data::Map(entries)) => {
            let heading = node.entry("kind").filter(|_| std::ptr::eq(node, object)).or(entries.first());
            heading.map_or(node.span, |entry| entry.key_span)
        }
        (None, _) => node.span,
        (Some(key), Data::Map(_) | Data::List(_) | Data::Null) => key,
        // An alias's value stands at its anchor, which is before the key.
        (Some(key), _) if blame == Blame::Key || !found.exact || node.span.start < key.end => key,
        (Some(_), _) => node.span,
    }
}

/// Marks the diagnostics that share a line with a Secret, wherever in the documents one is embedded.
fn hide_secrets<'d>(
    part: &Part<'_>,
    documents: &[Node<'_>],
    diagnostics: impl Iterator<Item = &'d mut Diagnostic>,
) {
    let (mut secrets, mut pending): (Vec<Span>, Vec<_>) = (Vec::new(), documents.iter().rev().collect());
    while let Some(node) = pending.pop() {
        match &node.data {
            Data::Map(_) if is_secret(node) => match secrets.last() {
                Some(last) if last.start <= node.span.start && node.span.end <= last.end => {}
                _ => secrets.push(whole_lines(part.file, node.span)),
            },
            Data::Map(entries) => pending.extend(entries.iter().rev().map(|entry| &entry.value)),
            Data::List(items) => pending.extend(items.iter().rev()),
            _ => {}
        }
    }
    // JSON objects can follow one another on one line, and the others cannot be seen from here.
    let own = part.section.span();
    let shares_lines = part.section.text().trim_start().starts_with('{')
        && part.file.slice(whole_lines(part.file, own)).trim() != part.section.text().trim();
    for diagnostic in diagnostics {
        let span = diagnostic.span();
        diagnostic.hide_excerpts |=
            shares_lines || secrets.iter().any(|it| it.start <= span.end && span.start <= it.end);
    }
}

/// A reference such as `{kind: Secret, name: tls}` is none. One with a misspelt kind may well be.
fn is_secret(node: &Node<'_>) -> bool {
    let kind = text(node, &["kind"]);
    let may_be_secret = matches!(kind, "" | "Secret") || ken_source::nearest(kind, ["Secret"]).is_some();
    node.get("stringData").is_some()
        || (may_be_secret && node.get("data").is_some())
        || (may_be_secret && !kind.is_empty() && node.get("metadata").is_some())
}

fn whole_lines(file: &SourceFile, span: Span) -> Span {
    let before = file.slice(Span::new(file.base(), span.start));
    let after = file.slice(Span::new(span.end, file.span().end));
    let start = before.rfind('\n').map_or(0, |line_break| line_break + 1);
    Span::new(file.base() + start as u32, span.end + after.find('\n').unwrap_or(after.len()) as u32)
}
