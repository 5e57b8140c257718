//! Finding out why a field has its value, by running the program again with its history kept.

use std::collections::HashSet;

use ken_eval::output::{self, Document};
use ken_eval::trace::{EventId, EventKind, Trace};
use ken_eval::value::{Entry, Value};
use ken_eval::{Meter, Outcome, Settings};
use ken_object::SecretsBuilder;
use ken_review::explain::{self, Explanation, Fact, Role};
use ken_source::{Diagnostic, FieldPath, Span};
use ken_types::Program;
use ken_validate::Validator;
use serde_json::Value as Json;

use super::{Admission, find, render_objects};
use crate::diagnostics::harmless;
use crate::pipeline::{evaluate, settings};
use crate::written::values_along;
use crate::{Input, Options, Rendered, Report, Rules};

/// Says where one field of one rendered object got its value. `object` is `Kind/name` or
/// `Kind/namespace/name`, and `field` a path such as `spec.replicas`.
pub fn explain(input: &Input, options: &Options, validator: Validator, object: &str, field: &str) -> Report {
    evaluate(input, options, |program, outcome, diagnostics| {
        let mut admission = Admission::new(validator, Rules::Full, true);
        admission.run(program, outcome, options, diagnostics)?;
        if diagnostics.iter().any(Diagnostic::is_error) {
            return Ok(String::new());
        }
        let objects = admission.kept.unwrap_or_default();
        let position = explain::find_object(&objects, object)?;
        let object = &objects[position];
        let field = explain::find_field(&object.data, field)?;
        let mut secrets = SecretsBuilder::default();
        options.arguments.iter().for_each(|(name, value)| secrets.add_argument(name, value));
        let secret_fields: Vec<_> = objects.iter().map(|object| secrets.add_object(object)).collect();

        let (outcome, trace, mut meter) = run_traced(program, options)?;
        let plan = output::plan(&outcome, &options.output(), &mut meter)?;
        let documents = find::objects(&plan, &mut meter)?.documents;
        let mut explanation = history_of(documents.get(position), &field, &trace);
        let secret_entries = documents.iter().zip(&secret_fields).flat_map(|(document, fields)| {
            fields.iter().filter_map(|field| entries_on(document, field).first().copied())
        });
        explanation.secret_sources = values_behind(secret_entries, &trace);
        let text = explain::text(object, &field, &explanation, &secrets.build(), &input.sources);
        Ok(text.lines().map(|line| harmless(line) + "\n").collect())
    })
}

/// As [`render()`](super::render()), with the source of each field as a comment. The format is always YAML.
pub fn render_annotated(input: &Input, options: &Options, validator: Validator) -> Report {
    let options = &Options { format: crate::Format::Yaml, ..options.clone() };
    let Rendered { output, objects, mut diagnostics, printed, .. } =
        render_objects(input, options, validator, Rules::Full);
    let annotated = output.map(|yaml| explain::annotate(&yaml, &objects, &input.sources));
    let output = annotated.and_then(|annotated| annotated.map_err(|error| diagnostics.push(*error)).ok());
    Report { output, diagnostics, printed }
}

/// Runs the program with its history kept, and gives that of a field of the document that `choose` finds.
pub fn history(
    program: &Program,
    options: &Options,
    field: &FieldPath,
    choose: impl FnOnce(&Outcome, &mut Meter) -> ken_eval::Result<Option<Document>>,
) -> ken_eval::Result<Explanation> {
    let (outcome, trace, mut meter) = run_traced(program, options)?;
    Ok(history_of(choose(&outcome, &mut meter)?.as_ref(), field, &trace))
}

fn run_traced(program: &Program, options: &Options) -> ken_eval::Result<(Outcome, Trace, Meter)> {
    // The program has already run within its budgets. Its history takes more of both.
    let mut limits = options.limits;
    limits.steps = limits.steps.saturating_mul(4);
    limits.memory = limits.memory.saturating_mul(4);
    let (outcome, trace) = ken_eval::evaluate_traced(program, &Settings { limits, ..settings(options) })?;
    Ok((outcome, trace, Meter::new(limits)))
}

fn history_of(object: Option<&Document>, field: &FieldPath, trace: &Trace) -> Explanation {
    let entries = object.map(|object| entries_on(object, field)).unwrap_or_default();
    Gatherer { trace, seen: HashSet::new(), explanation: Explanation::default() }.gather(&entries)
}

/// Each value that was read to work out `entries`, or that one of those replaced. Conditions do not count.
fn values_behind<'e>(entries: impl Iterator<Item = &'e Entry>, trace: &Trace) -> Vec<Json> {
    let mut waiting: Vec<EventId> = entries.filter_map(|entry| trace.event_at(entry.origin)).collect();
    let mut seen = HashSet::new();
    let mut values = Vec::new();
    while let Some(id) = waiting.pop() {
        let event = trace.event(id);
        if event.kind != EventKind::Condition && seen.insert(id) {
            values.extend(event.value.as_ref().and_then(scalar));
            waiting.extend(event.causes.iter().chain(&event.replaced));
        }
    }
    values
}

fn scalar(value: &Value) -> Option<Json> {
    match value {
        Value::None => Some(Json::Null),
        Value::Bool(flag) => Some((*flag).into()),
        Value::Int(number) => Some((*number).into()),
        Value::Float(number) => Some((*number).into()),
        Value::Unit(unit) => Some(unit.value().into()),
        other => other.as_str().map(Into::into),
    }
}

/// The entries on the way to a field, innermost first.
fn entries_on<'o>(object: &'o Document, field: &FieldPath) -> Vec<&'o Entry> {
    let mut entries: Vec<_> = values_along(object, field).filter_map(|(_, entry)| entry).collect();
    entries.reverse();
    entries
}

const MOST_FACTS: usize = 30;

struct Gatherer<'t> {
    trace: &'t Trace,
    seen: HashSet<EventId>,
    explanation: Explanation,
}

impl Gatherer<'_> {
    fn gather(mut self, entries: &[&Entry]) -> Explanation {
        let Some(innermost) = entries.first() else { return self.explanation };
        self.explanation.set_at.span = self.trace.place(innermost.origin);
        let mut conditions = Vec::new();
        if let Some(id) = self.trace.event_at(innermost.origin) {
            self.explanation.set_at = self.fact(id, 0);
            self.explanation.sources = self.causes(id, 0, &mut conditions);
        }
        for id in entries.iter().filter_map(|entry| self.trace.event_at(entry.origin)) {
            let event = self.trace.event(id);
            let replaced: Vec<Fact> = event.replaced.iter().map(|earlier| self.fact(*earlier, 0)).collect();
            self.explanation.overrode.extend(replaced);
            conditions.extend(event.under);
        }
        while let Some(id) = conditions.pop() {
            if self.explanation.conditions.len() >= MOST_FACTS {
                self.explanation.cut = true;
            } else if self.seen.insert(id) {
                let facts = [self.fact(id, 0)].into_iter().chain(self.causes(id, 1, &mut conditions));
                let facts: Vec<Fact> = facts.collect();
                self.explanation.conditions.extend(facts);
            }
        }
        self.explanation
    }

    /// All that went into an event, each after what it fed. Conditions are set aside in `conditions`.
    fn causes(&mut self, root: EventId, depth: usize, conditions: &mut Vec<EventId>) -> Vec<Fact> {
        let mut facts: Vec<Fact> = Vec::new();
        let mut waiting = vec![(root, depth, self.trace.event(root).span)];
        while let Some((id, mut depth, fed)) = waiting.pop() {
            let event = self.trace.event(id);
            if id != root && event.kind == EventKind::Condition {
                conditions.push(id);
                continue;
            }
            if id != root && !self.seen.insert(id) {
                continue;
            }
            let is_argument = matches!(event.kind, EventKind::Argument(..));
            let is_shown = is_argument || (event.kind != EventKind::Link && event.span.start != fed.start);
            // Arguments are what a reader can change, so they are never the part that is cut.
            if is_shown && facts.len() >= MOST_FACTS * (1 + usize::from(is_argument)) {
                self.explanation.cut = true;
            } else if is_shown {
                facts.push(self.fact(id, depth));
                depth += 1;
                facts.extend(
                    event
                        .replaced
                        .iter()
                        .map(|earlier| Fact { role: Role::Overridden, ..self.fact(*earlier, depth) }),
                );
            }
            conditions.extend(event.under);
            let checks = &mut self.explanation.checks;
            let new: Vec<Span> =
                event.checks.iter().copied().filter(|check| !checks.contains(check)).collect();
            checks.extend(new.into_iter().take(MOST_FACTS.saturating_sub(checks.len())));
            let fed = if is_shown { event.span } else { fed };
            waiting.extend(event.causes.iter().rev().map(|cause| (*cause, depth, fed)));
        }
        facts
    }

    fn fact(&self, id: EventId, depth: usize) -> Fact {
        let event = self.trace.event(id);
        let role = match &event.kind {
            EventKind::Set | EventKind::Link => Role::Set,
            EventKind::Default => Role::Default,
            EventKind::Argument(name, is_given) => Role::Argument(name.to_string(), *is_given),
            EventKind::Condition => Role::Condition,
        };
        Fact { role, span: event.span, value: event.value.as_ref().and_then(scalar), depth }
    }
}
