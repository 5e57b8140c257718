//! Follows a field's value back to the literals, arguments and files that it came from, and a line forward to the
//! fields that it reaches. Both read the [`Provenance`](ken_source::provenance::Provenance) of a traced run.

mod changed;
mod choices;
mod trail;
mod uses;

use std::cell::Cell;

use ken_source::provenance::{EventId, EventKind, Provenance, Traced};
use ken_source::{FieldPath, SourceMap, Span, Step};

pub use self::changed::{Changed, changed_sources};
pub use self::choices::choices;
pub use self::trail::{Source, Trail, leaves};
pub use self::uses::{Reach, Use};

/// The most events that are visited for one field.
pub const MOST_EVENTS: usize = 20_000;
/// The most that one [`Follower`] visits at that rate, and the most for one field from then on.
const MOST_EVENTS_IN_ALL: usize = 20_000_000;
const FEWEST_EVENTS: usize = 100;

/// Follows many fields. Each of them may come from all of a program, so together they have a budget.
#[derive(Default)]
pub struct Follower {
    visited: Cell<usize>,
}

impl Follower {
    /// All that the value of `field` came from.
    pub fn trail<'p>(&self, field: &'p Traced) -> Trail<'p> {
        self.trail_of(&field.provenance, &leaves(field))
    }

    /// All that the conditions and keys came from which chose the value of `field`.
    pub fn trail_of_choices<'p>(&self, field: &'p Traced) -> Trail<'p> {
        let (choices, visited) = choices(field, self.allowance());
        self.visited.set(self.visited.get() + visited);
        self.trail_of(&field.provenance, &choices)
    }

    fn trail_of<'p>(&self, provenance: &'p Provenance, roots: &[EventId]) -> Trail<'p> {
        let trail = Trail::new(provenance, roots, self.allowance());
        self.visited.set(self.visited.get() + trail.events().len());
        trail
    }

    fn allowance(&self) -> usize {
        if self.visited.get() < MOST_EVENTS_IN_ALL { MOST_EVENTS } else { FEWEST_EVENTS }
    }
}

/// A place where a value enters a program, and its way from there to a field.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Origin {
    pub kind: OriginKind,
    /// For an argument, the call that read it.
    pub span: Span,
    /// One place for each line that the value passed, in order. The origin's line and the field's are left out.
    pub through: Vec<Span>,
}

/// What stands at an [`Origin`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum OriginKind {
    /// A literal in code, or a value in a data file.
    Literal,
    /// The argument with this name. A part of one has its path too, as in `params.region`.
    Argument(String),
    /// A file that was read whole.
    File,
}

impl Origin {
    /// The origin that `source` of `trail` stands for, for a field that was set at `field`.
    pub fn of(trail: &Trail, source: &Source, field: Span) -> Origin {
        let provenance = trail.provenance();
        let event = provenance.event(source.event);
        let kind = match event.kind {
            EventKind::Argument => OriginKind::Argument(argument_name(provenance, source.event)),
            EventKind::File => OriginKind::File,
            _ => OriginKind::Literal,
        };
        let span = if kind == OriginKind::File { Span::point(event.span.start) } else { event.span };
        let line = |span: Span| line_of(span, &provenance.sources);
        let mut lines = vec![line(span), line(field)];
        let mut through = Vec::new();
        for step in trail.steps(source).map(|step| provenance.event(step).span) {
            if !lines.contains(&line(step)) && through.len() < MOST_STEPS {
                lines.push(line(step));
                through.push(step);
            }
        }
        Origin { kind, span, through }
    }

    /// Whether the origin only repeats that the field was set at `field`.
    pub fn is_at(&self, field: Span, sources: &SourceMap) -> bool {
        self.kind == OriginKind::Literal && self.shares_line_with(field, sources)
    }

    /// Whether the origin starts on the same line as `span`.
    pub fn shares_line_with(&self, span: Span, sources: &SourceMap) -> bool {
        line_of(self.span, sources) == line_of(span, sources)
    }
}

/// The most steps that are shown. A longer way is cut after them.
const MOST_STEPS: usize = 12;

/// The first `most` origins of `sources` that are on different lines.
pub fn origins<'s>(
    trail: &Trail,
    sources: impl IntoIterator<Item = &'s Source>,
    field: Span,
    most: usize,
) -> Vec<Origin> {
    let provenance = trail.provenance();
    let mut lines = Vec::new();
    let on_new_line = sources.into_iter().filter(|source| {
        let line = line_of(provenance.event(source.event).span, &provenance.sources);
        let is_new = !lines.contains(&line);
        if is_new {
            lines.push(line);
        }
        is_new
    });
    on_new_line.take(most).map(|source| Origin::of(trail, source, field)).collect()
}

/// What an event calls the argument that it reads.
pub fn argument_name(provenance: &Provenance, event: EventId) -> String {
    match provenance.arguments.get(&event).map(FieldPath::steps) {
        Some([Step::Key(name)]) => name.clone(),
        steps => FieldPath(steps.unwrap_or_default().to_vec()).to_string(),
    }
}

/// The line on which `span` starts.
pub fn line_of(span: Span, sources: &SourceMap) -> Span {
    sources.file_at(span.start).map_or(Span::NONE, |file| file.whole_lines(Span::point(span.start)))
}
