//! The lines behind a change, as a diff shows them.

use ken_object::{Excerpts, Object, Secrets};
use ken_source::provenance::{Event, EventKind};
use ken_source::{FieldPath, Location, SourceMap, Span};

use super::code::Code;
use crate::Objects;
use crate::trace::{self, Follower, OriginKind, changed_sources};

/// A literal, an argument or a file that is behind a change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin {
    pub kind: OriginKind,
    /// For an argument, the call that read it. For a file, its start.
    pub place: Location,
    /// The lines that the value passed on its way to the field.
    pub through: Vec<Location>,
    /// Whether only the old side has this origin.
    pub is_old: bool,
    /// Whether the origin went into a condition or a key that chose the value, and not into the value itself.
    pub is_choice: bool,
    /// The origin's line, if it is KCL and safe to show.
    pub excerpt: Option<String>,
}

/// Finds the origins of changes, and quotes their lines.
pub struct Lines<'a> {
    code: Code<'a>,
    /// Whether both sides are known to have been given the same arguments.
    has_same_arguments: bool,
    sources: &'a SourceMap,
    secrets: &'a Secrets,
    excerpts: Excerpts<'a>,
    follower: Follower,
}

/// One changed field.
pub struct ChangedField<'a> {
    /// The object and the path, on the old and on the new side.
    pub sides: [Option<(&'a Object, &'a FieldPath)>; 2],
    /// The old and the new value as they are shown, unless one is secret.
    pub shown: Option<Vec<String>>,
}

impl ChangedField<'_> {
    /// The index of the side to show: the new one, or the old one if the field is removed.
    fn side(&self) -> usize {
        usize::from(self.sides[1].is_some())
    }

    /// Where the field was set.
    pub fn place(&self) -> Span {
        self.sides[self.side()].map_or(Span::NONE, |(object, path)| object.place_of(path))
    }
}

impl<'a> Lines<'a> {
    /// Prepares to trace the changes between `sides`.
    pub fn new(sides: [&'a Objects; 2], sources: &'a SourceMap, secrets: &'a Secrets) -> Lines<'a> {
        let [old_inputs, new_inputs] = sides.map(|side| side.secret_inputs.iter().map(|input| &input.data));
        Lines {
            has_same_arguments: new_inputs.len() > 0 && old_inputs.eq(new_inputs),
            code: Code::of(sides),
            sources,
            secrets,
            excerpts: Excerpts::new(secrets, sources),
            follower: Follower::default(),
        }
    }

    /// The line on which `span` starts, if it is KCL and safe to show for `field`.
    pub fn excerpt(&self, span: Span, field: &ChangedField) -> Option<String> {
        let shown = field.shown.as_ref()?;
        if !self.code.holds(span) {
            return None;
        }
        let line = self.excerpts.line(span, |text| shown.iter().any(|value| value.contains(text)))?;
        Some(line.trim().to_owned())
    }

    /// The origins of a change, the best first. There are none if no program made the field, or if the field's own
    /// line is the origin.
    pub fn origins(&self, field: &ChangedField) -> Vec<Origin> {
        let side = field.side();
        let trace = |side: usize| {
            let (object, path) = field.sides[side]?;
            Some((object.trace(path)?, object.place_of(path)))
        };
        let Some((traced, place)) = trace(side) else { return Vec::new() };
        let has_changed = |source: &Event| match source.kind {
            EventKind::Argument => self.has_same_arguments.then_some(false),
            _ => self.code.is_edited(side, source.span),
        };
        let mut changed = changed_sources(&self.follower, &traced, place, has_changed, || trace(1 - side));
        changed.origins.retain(|origin| !origin.is_at(place, self.sources));
        let is_old = side == 0 || changed.is_on_other_side;
        let choice = changed.choice.filter(|choice| !choice.is_at(place, self.sources));
        let values = changed.origins.into_iter().filter_map(|origin| self.located(origin, field));
        let choice = choice.and_then(|choice| self.located(choice, field));
        let choice =
            choice.map(|choice| Origin { is_choice: true, is_old: side == 0, through: Vec::new(), ..choice });
        values.map(|origin| Origin { is_old, ..origin }).chain(choice).collect()
    }

    fn located(&self, origin: trace::Origin, field: &ChangedField) -> Option<Origin> {
        let trace::Origin { kind, span, through } = origin;
        Some(Origin {
            excerpt: if kind == OriginKind::Literal { self.excerpt(span, field) } else { None },
            kind: match kind {
                OriginKind::Argument(name) => OriginKind::Argument(self.secrets.scrub(&name)),
                other => other,
            },
            place: self.sources.locate(span.start)?,
            through: through.iter().filter_map(|step| self.sources.locate(step.start)).collect(),
            is_old: false,
            is_choice: false,
        })
    }
}
