//! What each name in the source means, for an editor.

use ken_source::{Diagnostic, Span};
use ken_syntax::ast::Name;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Checker, Cursor, Depth};
use crate::Program;
use crate::stdlib::{Declaration, Module};
use crate::ty::{Kind, Naming, Ty, Types};

/// A name in the source, and what it turned out to mean.
#[derive(Clone, Copy, Debug)]
pub struct Mention {
    pub span: Span,
    /// Where the name is defined. It is [`Span::NONE`] for a built-in, and where only a run can tell.
    pub definition: Span,
    ty: Ty,
}

/// What the checker keeps only for an editor.
#[derive(Default)]
pub(super) struct Notes {
    mentions: Vec<Mention>,
    /// The first name of each config key that is spelt out.
    keys: Vec<Mention>,
    builtins: FxHashMap<Span, Declaration>,
    pub cursor: Cursor,
}

/// A check that remembers the meaning of each name, attribute and config key. It warns of the main package
/// at any depth.
pub struct Analysis<'p> {
    pub diagnostics: Vec<Diagnostic>,
    program: &'p Program,
    types: Types,
    /// The mentions, sorted by place. A name with several meanings is here once for each.
    mentions: Vec<Mention>,
    keys: FxHashSet<Span>,
    builtins: FxHashMap<Span, Declaration>,
}

impl<'p> Analysis<'p> {
    /// Checks `program` to `depth`, and keeps what each name means.
    pub fn of(program: &'p Program, depth: Depth) -> Analysis<'p> {
        let mut checker = Checker::new(program, depth);
        checker.notes = Some(Box::default());
        let diagnostics = checker.run();
        let Notes { mut mentions, keys, builtins, .. } = *checker.notes.unwrap_or_default();
        // A key that no schema declares is its own definition.
        let known: FxHashSet<Span> = mentions.iter().map(|mention| mention.span).collect();
        mentions.extend(keys.iter().filter(|key| !known.contains(&key.span)));
        let mut seen = FxHashSet::default();
        mentions.retain(|mention| seen.insert((mention.span, mention.definition)));
        mentions.sort_by_key(|mention| mention.span);
        let keys = keys.iter().map(|key| key.span).collect();
        Analysis { diagnostics, program, types: checker.types, mentions, keys, builtins }
    }

    /// All the mentions, sorted by place.
    pub fn mentions(&self) -> &[Mention] {
        &self.mentions
    }

    /// The meanings of the name that `offset` is in or at the end of. Under a union it may have several.
    pub fn mentions_at(&self, offset: u32) -> &[Mention] {
        let before = &self.mentions[..self.mentions.partition_point(|mention| mention.span.start <= offset)];
        match before.last().filter(|mention| offset <= mention.span.end) {
            Some(last) => &before[before.partition_point(|mention| mention.span < last.span)..],
            None => &[],
        }
    }

    /// The type of a mention, as it is written in KCL.
    pub fn type_of(&self, mention: &Mention) -> String {
        self.types.show(mention.ty, self.program, Naming::Short)
    }

    /// The declaration of the built-in that a mention names, if it names one.
    pub fn builtin(&self, mention: &Mention) -> Option<Declaration> {
        if mention.definition.is_none() { self.builtins.get(&mention.span).copied() } else { None }
    }

    /// Whether the name at `span` begins a config's key.
    pub fn is_key(&self, span: Span) -> bool {
        self.keys.contains(&span)
    }
}

impl Checker<'_> {
    /// Notes that the name at `span` has the type `ty`, and hands that on.
    pub(super) fn mention(&mut self, span: Span, ty: Ty, definition: Span) -> Ty {
        if let Some(notes) = &mut self.notes {
            notes.mentions.push(Mention { span, ty, definition });
        }
        ty
    }

    pub(super) fn mention_key(&mut self, span: Span, ty: Ty) {
        if let Some(notes) = &mut self.notes {
            notes.keys.push(Mention { span, ty: self.types.widen(ty), definition: span });
        }
    }

    pub(super) fn mention_builtin(&mut self, span: Span, module: &Module, name: &str) {
        if let Some(notes) = &mut self.notes {
            notes.builtins.extend(module.declaration(name).map(|declaration| (span, declaration)));
        }
    }

    /// Once a new local's value is checked: in `a = a + 1` the second `a` may be an outer name.
    pub(super) fn mention_outer(&mut self, name: &Name) {
        let Some(notes) = &self.notes else { return };
        let in_value = notes.mentions.iter().rev().take_while(|mention| mention.span.start > name.span.start);
        let reads: Vec<Span> =
            in_value.filter(|mention| mention.definition == name.span).map(|mention| mention.span).collect();
        for span in reads {
            if let Some((ty, definition)) = self.beyond_locals(&name.text, span) {
                self.mention(span, ty, definition);
            }
        }
    }

    /// Notes each attribute that `name` may be of a union. Its type is left to the evaluator.
    pub(super) fn mention_in_union(&mut self, union: Ty, name: &Name) {
        if self.notes.is_some() {
            for member in self.types.members(union) {
                if let Kind::Instance(id) = *self.types.kind(member)
                    && let Some((ty, definition)) = self.member(id, &name.text)
                {
                    self.mention(name.span, ty, definition);
                }
            }
        }
    }
}
