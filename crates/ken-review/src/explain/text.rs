//! An explanation, for a terminal.

use std::fmt::Write;

use ken_object::json::at;
use ken_object::{Excerpts, MASK, Object, Secrets, may_hold_secret};
use ken_source::{FieldPath, SourceMap, Span};
use serde_json::Value as Json;

use super::{Explanation, Fact, Role};

const LONGEST_VALUE: usize = 100;

struct Page<'a> {
    out: String,
    secrets: &'a Secrets,
    secret_sources: &'a [Json],
    excerpts: Excerpts<'a>,
    sources: &'a SourceMap,
    /// Whether the field is secret. Then its sources and the values that it replaced are secret too.
    is_secret: bool,
    /// The depth of the secret fact whose steps or sources are being listed.
    below_secret: Option<usize>,
    /// The object as it may be shown.
    public: String,
}

/// The `explanation` of one `field` of `object`, without any secret.
pub fn text(
    object: &Object,
    field: &FieldPath,
    explanation: &Explanation,
    secrets: &Secrets,
    sources: &SourceMap,
) -> String {
    let value = &secrets.mask_at(&object.data, field);
    let mut page = Page {
        out: String::new(),
        secrets,
        secret_sources: &explanation.secret_sources,
        excerpts: Excerpts::new(secrets, sources),
        sources,
        is_secret: value != at(&object.data, field.steps()).unwrap_or(&Json::Null),
        below_secret: None,
        public: secrets.mask(&object.data).to_string(),
    };
    page.line(0, &format!("{}: {field} = {}", object.identity(), shortened(value)));

    page.facts("It follows these inputs", &explanation.inputs);
    page.facts("It comes from", &explanation.sources);
    let heading =
        if explanation.set_at.role == Role::Default { "It is a schema's default" } else { "It was set at" };
    page.places(heading, &[explanation.set_at.span]);
    page.facts("It overrode", &explanation.overrode);
    page.facts("It depends on these conditions", &explanation.conditions);
    page.places("These types and checks held", &explanation.checks);
    if explanation.cut {
        page.line(0, "\nMore went into it than is shown. Ask about a field inside it for the rest.");
    }
    page.out
}

/// A masked value on one line.
pub(super) fn shortened(value: &Json) -> String {
    let text = if value == MASK { MASK.to_owned() } else { value.to_string() };
    if text.len() <= LONGEST_VALUE {
        text
    } else {
        format!("{}...", &text[..text.floor_char_boundary(LONGEST_VALUE)])
    }
}

impl Page<'_> {
    fn hides(&self) -> bool {
        self.is_secret || self.below_secret.is_some()
    }

    fn line(&mut self, depth: usize, text: &str) {
        let _ = writeln!(self.out, "{}{text}", "  ".repeat(depth));
    }

    fn heading(&mut self, heading: &str) {
        self.below_secret = None;
        self.line(0, &format!("\n{heading}:"));
    }

    fn places(&mut self, heading: &str, spans: &[Span]) {
        if !spans.is_empty() {
            self.heading(heading);
        }
        spans.iter().for_each(|span| self.place(1, "", *span, true));
    }

    /// Writes a list of facts. A source is secret if any of its steps is, since the source went into that step.
    fn facts(&mut self, heading: &str, facts: &[Fact]) {
        if !facts.is_empty() {
            self.heading(heading);
        }
        for way in facts.chunk_by(|_, next| next.is_step) {
            let depth = way[0].depth;
            let is_secret = way.iter().any(|fact| self.is_secret_value(fact));
            self.below_secret =
                self.below_secret.filter(|outer| *outer < depth).or(is_secret.then_some(depth));
            way.iter().for_each(|fact| self.fact(fact));
        }
    }

    fn place(&mut self, depth: usize, lead: &str, span: Span, is_quoted: bool) {
        let place = self
            .sources
            .locate(span.start)
            .map_or("an unknown place".to_owned(), |at| format!("{}:{}", at.file, at.line));
        let source = if is_quoted && !self.hides() {
            self.excerpts.line(span, |text| self.public.contains(text))
        } else {
            None
        };
        let source = source.map(|line| format!("  | {}", line.trim())).unwrap_or_default();
        self.line(depth, &format!("{lead}{place}{source}"));
    }

    /// Whether the value of `fact` is a secret, went into one, or stands where one does.
    fn is_secret_value(&self, fact: &Fact) -> bool {
        let Some(value) = fact.value.as_ref().filter(|value| value.is_string() || value.is_number()) else {
            return false;
        };
        let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let is_suspect = match &fact.role {
            Role::Argument(name, _) | Role::Input(name) if may_hold_secret(name) => true,
            _ => self.secret_sources.contains(value) || self.excerpts.holds_secret(fact.span),
        };
        self.secrets.is_in(&text) || is_suspect && !self.public.contains(&text)
    }

    fn fact(&mut self, fact: &Fact) {
        let value = fact.value.as_ref().map(|value| match value {
            Json::Bool(_) if fact.role == Role::Condition => value.to_string(),
            _ if self.hides() => MASK.to_owned(),
            _ => shortened(value),
        });
        let lead = match (&fact.role, value) {
            (Role::File, _) => {
                let file = self.sources.file_at(fact.span.start);
                return self.line(
                    fact.depth + 1,
                    &format!("the file {}", file.as_ref().map_or("", |file| file.name())),
                );
            }
            (Role::Argument(name, true), Some(value)) => format!("-D {name}={value}, read at "),
            (Role::Argument(name, true), None) => format!("-D {name}, read at "),
            (Role::Argument(name, false), Some(value)) => format!("{value}, as -D {name} was not given, at "),
            (Role::Argument(name, false), None) => format!("-D {name} was not given, at "),
            (Role::Input(name), Some(value)) => format!("{value}, {name}, at "),
            (Role::Input(name), None) => format!("{name}, at "),
            (Role::Default, Some(value)) => format!("the default {value} at "),
            (Role::Default, None) => "the default at ".to_owned(),
            (Role::Overridden, Some(value)) => format!("which overrode {value} at "),
            (Role::Overridden, None) => "which overrode ".to_owned(),
            (Role::Condition | Role::Set | Role::Data, Some(value)) => format!("{value} at "),
            (Role::Condition | Role::Set | Role::Data, None) => String::new(),
        };
        let is_passed_on = fact.is_step && fact.role != Role::Overridden;
        let lead = if is_passed_on { format!("then {lead}") } else { lead };
        // Only in KCL can the other literals of a line be told from the code, and be left out.
        self.place(fact.depth + 1, &lead, fact.span, fact.role != Role::Data);
    }
}
