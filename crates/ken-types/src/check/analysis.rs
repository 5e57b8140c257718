//! What an editor asks about a place in the source.

use ken_source::{Diagnostic, Span};

use super::{Checker, Depth};
use crate::Program;
use crate::ty::{Naming, Ty, Types};

/// A name in the source, and what it turned out to mean.
pub(super) struct Mention {
    span: Span,
    ty: Ty,
    definition: Span,
}

/// A check that remembers the meaning of each name, attribute and config key.
pub struct Analysis<'p> {
    pub diagnostics: Vec<Diagnostic>,
    program: &'p Program,
    types: Types,
    /// Sorted by place. Names do not overlap.
    mentions: Vec<Mention>,
}

impl<'p> Analysis<'p> {
    pub fn of(program: &'p Program, depth: Depth) -> Analysis<'p> {
        let mut checker = Checker::new(program, depth);
        checker.mentions = Some(Vec::new());
        let diagnostics = checker.run();
        let mut mentions = checker.mentions.unwrap_or_default();
        mentions.sort_by_key(|mention| mention.span);
        Analysis { diagnostics, program, types: checker.types, mentions }
    }

    /// The type of the name at `offset`, as it is written in KCL.
    pub fn type_at(&self, offset: u32) -> Option<String> {
        Some(self.types.show(self.mention_at(offset)?.ty, self.program, Naming::Short))
    }

    /// Where the name at `offset` is defined. Built-ins have no such place.
    pub fn definition_at(&self, offset: u32) -> Option<Span> {
        Some(self.mention_at(offset)?.definition).filter(|span| !span.is_none())
    }

    fn mention_at(&self, offset: u32) -> Option<&Mention> {
        let after = self.mentions.partition_point(|mention| mention.span.start <= offset);
        self.mentions[..after].last().filter(|mention| offset <= mention.span.end)
    }
}

impl Checker<'_> {
    /// Notes that the name at `span` has the type `ty`, and hands that on.
    pub(super) fn mention(&mut self, span: Span, ty: Ty, definition: Span) -> Ty {
        if let Some(mentions) = &mut self.mentions {
            mentions.push(Mention { span, ty, definition });
        }
        ty
    }
}
