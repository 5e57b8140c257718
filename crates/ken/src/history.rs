//! Turns the trace of a run into the explanation of one field.

use std::rc::Rc;

use ken_eval::trace::Trace;
use ken_eval::value::Value;
use ken_review::explain::{Explanation, Fact, Role};
use ken_review::trace::{MOST_EVENTS, Source, Trail, argument_name, choices, leaves, line_of};
use ken_source::provenance::{EventId, EventKind, FieldId, Provenance, Relation, Traced};
use ken_source::{FieldPath, Span};
use rustc_hash::FxHashSet;
use serde_json::Value as Json;

/// The most lines in one section.
const MOST_FACTS: usize = 30;
/// The most conditions and keys that are looked into.
const MOST_CHOICES: usize = 100;

/// A run that was traced with its values.
pub struct History {
    provenance: Rc<Provenance>,
    /// The rest of the trace.
    trace: Trace,
}

impl History {
    pub fn new(mut trace: Trace) -> History {
        History { provenance: Rc::new(std::mem::take(&mut trace.provenance)), trace }
    }

    /// How the field at `path` in `object` got its value.
    pub fn explain(&self, object: FieldId, path: &FieldPath) -> Explanation {
        let provenance = &*self.provenance;
        let mut explanation = Explanation::default();
        let field = self.nearest(object, path);
        let own = provenance.field(field.field).event;
        explanation.set_at = self.fact(own, 0);

        let around = [field.field].into_iter().chain(provenance.ancestors(field.field));
        let replaced = around.flat_map(|holder| self.trace.replaced(provenance.field(holder).event));
        explanation.overrode = replaced.map(|earlier| self.fact(*earlier, 0)).collect();

        let trail = Trail::new(provenance, &leaves(&field), MOST_EVENTS);
        let mut sources = Section::new(self, explanation.set_at.span);
        sources.add_sources(&trail, own, 0);

        let mut conditions = Section::new(self, Span::NONE);
        let mut checked: Vec<EventId> = [own].into_iter().chain(trail.events()).collect();
        let (choices, _) = choices(&field, MOST_EVENTS);
        conditions.is_cut = choices.len() > MOST_CHOICES;
        for choice in choices.into_iter().take(MOST_CHOICES) {
            let trail = Trail::new(provenance, &[choice], MOST_EVENTS);
            conditions.add_choice(&trail, choice);
            checked.extend(trail.events());
        }

        let mut seen = FxHashSet::default();
        let checks =
            checked.iter().flat_map(|event| self.trace.checks(*event)).filter(|check| seen.insert(**check));
        explanation.checks = checks.take(MOST_FACTS).copied().collect();
        explanation.checks.sort_unstable();
        explanation.cut = trail.is_cut || sources.is_cut || conditions.is_cut;
        explanation.sources = sources.facts;
        explanation.conditions = conditions.facts;
        explanation
    }

    /// Each value that was read to work out `fields`, or that one of those replaced. Conditions do not count.
    pub fn values_behind<'f>(&self, fields: impl Iterator<Item = (FieldId, &'f FieldPath)>) -> Vec<Json> {
        let mut waiting: Vec<EventId> =
            fields.flat_map(|(object, path)| leaves(&self.nearest(object, path))).collect();
        let mut seen = FxHashSet::default();
        let mut values = Vec::new();
        while let Some(event) = waiting.pop() {
            if self.provenance.event(event).kind != EventKind::Condition && seen.insert(event) {
                values.extend(scalar(self.trace.value(event)));
                let causes = self
                    .provenance
                    .causes(event)
                    .iter()
                    .filter(|cause| cause.relation != Relation::Container);
                waiting.extend(
                    causes.map(|cause| cause.event).chain(self.trace.replaced(event).iter().copied()),
                );
            }
        }
        values
    }

    /// The deepest part of `path` that exists.
    fn nearest(&self, object: FieldId, path: &FieldPath) -> Traced {
        let mut prefixes = (0..=path.steps().len()).rev().map(|length| &path.steps()[..length]);
        let field = prefixes.find_map(|prefix| self.provenance.follow(object, prefix)).unwrap_or(object);
        Traced { provenance: Rc::clone(&self.provenance), field }
    }

    fn fact(&self, id: EventId, depth: usize) -> Fact {
        let event = self.provenance.event(id);
        let role = match event.kind {
            EventKind::Default => Role::Default,
            EventKind::Argument => Role::Argument(argument_name(&self.provenance, id), true),
            EventKind::MissingArgument => Role::Argument(argument_name(&self.provenance, id), false),
            EventKind::File => Role::File,
            EventKind::Data if event.span.end > event.span.start => Role::Data,
            EventKind::Condition => Role::Condition,
            _ => Role::Set,
        };
        let value = scalar(self.trace.value(id))
            .filter(|_| !matches!(event.kind, EventKind::Template | EventKind::File));
        Fact { role, span: event.span, value, depth, is_step: false }
    }

    fn line(&self, span: Span) -> Span {
        line_of(span, &self.provenance.sources)
    }
}

/// The facts under one heading.
struct Section<'h> {
    history: &'h History,
    facts: Vec<Fact>,
    /// The lines that have been named. An operand on one of them tells nothing new.
    lines: Vec<Span>,
    /// The events that have been told.
    told: FxHashSet<EventId>,
    /// The events of which it has been told what they replaced.
    with_history: FxHashSet<EventId>,
    is_cut: bool,
}

impl<'h> Section<'h> {
    /// `known` is a place that the reader is told of anyway.
    fn new(history: &'h History, known: Span) -> Section<'h> {
        Section {
            history,
            facts: Vec::new(),
            lines: vec![history.line(known)],
            told: FxHashSet::default(),
            with_history: FxHashSet::default(),
            is_cut: false,
        }
    }

    /// Adds a condition with its sources below it, or the sources of a key.
    fn add_choice(&mut self, trail: &Trail, choice: EventId) {
        let event = self.history.provenance.event(choice);
        if event.kind == EventKind::Condition {
            self.lines.push(self.history.line(event.span));
            let before = self.facts.len();
            self.push(self.history.fact(choice, 0));
            self.add_sources(trail, choice, 1);
            // A loop tests one condition again and again.
            let is_repeated = |fact: &Fact| {
                self.facts[..before].iter().any(|told| told.span == fact.span && told.value == fact.value)
            };
            if matches!(&self.facts[before..], [only] if is_repeated(only)) {
                self.facts.pop();
            }
        } else {
            let named: Vec<_> = trail.sources.iter().filter(|source| !source.is_operand).collect();
            named.into_iter().for_each(|source| self.add_way(trail, source, None, 0));
            self.add_missing_arguments(trail, 0);
        }
    }

    /// Adds the sources of `root`, each with its way there.
    fn add_sources(&mut self, trail: &Trail, root: EventId, depth: usize) {
        let provenance = &self.history.provenance;
        let end = self.history.line(provenance.event(root).span);
        for source in &trail.sources {
            let event = provenance.event(source.event);
            let line = self.history.line(event.span);
            let is_code = matches!(event.kind, EventKind::Literal | EventKind::Template);
            let is_known = is_code && (line == end || source.is_operand && self.lines.contains(&line));
            if !is_known {
                self.add_way(trail, source, Some(end), depth);
            }
        }
        self.add_missing_arguments(trail, depth);
    }

    /// An argument that was not given is no source, but it is what a reader can change.
    fn add_missing_arguments(&mut self, trail: &Trail, depth: usize) {
        for event in trail.events() {
            if self.history.provenance.event(event).kind == EventKind::MissingArgument
                && self.told.insert(event)
            {
                let fact = self.history.fact(event, depth);
                self.push(Fact { value: fact.value.filter(|value| !value.is_null()), ..fact });
            }
        }
    }

    /// Adds `source`, and below it the steps that it took, but for those on the line `end`.
    fn add_way(&mut self, trail: &Trail, source: &Source, end: Option<Span>, depth: usize) {
        let history = self.history;
        if self.told.contains(&source.event) {
            return;
        }
        let start = history.provenance.event(source.event);
        // Events that hand one value on within a line are told as one. The last has all that they replaced.
        let mut way: Vec<(Fact, EventId)> = vec![(history.fact(source.event, depth), source.event)];
        for step in trail.steps(source) {
            let mut fact = Fact { is_step: true, ..history.fact(step, depth + 1) };
            // A file may hold anything, and the field may show no more of it than a hash.
            fact.value.take_if(|_| {
                start.kind == EventKind::File && history.provenance.event(step).digest == start.digest
            });
            let line = history.line(fact.span);
            let is_argument = matches!(fact.role, Role::Argument(..));
            match way.last_mut() {
                Some((last, event))
                    if history.line(last.span) == line
                        && (last.value == fact.value || last.value.is_none()) =>
                {
                    *event = step;
                    if last.role == Role::Set && fact.role != Role::Condition {
                        last.role = fact.role;
                    }
                    last.value = fact.value;
                }
                _ if Some(line) == end && !is_argument => {}
                _ => way.push((fact, step)),
            }
            self.told.insert(step);
        }
        self.told.insert(source.event);
        for (fact, event) in way {
            let line = history.line(fact.span);
            let depth = fact.depth + 1;
            self.lines.push(line);
            self.push(fact);
            if Some(line) != end && self.with_history.insert(event) {
                for earlier in history.trace.replaced(event) {
                    self.push(Fact {
                        role: Role::Overridden,
                        is_step: true,
                        ..history.fact(*earlier, depth)
                    });
                }
            }
        }
    }

    /// Arguments are what a reader can change, so they have more room.
    fn push(&mut self, fact: Fact) {
        let is_argument = matches!(fact.role, Role::Argument(..));
        if self.facts.len() < MOST_FACTS * (1 + usize::from(is_argument)) {
            self.facts.push(fact);
            return;
        }
        self.is_cut = true;
        // A step that is left out may be what shows that the values before it are secret.
        if fact.is_step {
            for earlier in self.facts.iter_mut().rev() {
                earlier.value = None;
                if !earlier.is_step {
                    break;
                }
            }
        }
    }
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
