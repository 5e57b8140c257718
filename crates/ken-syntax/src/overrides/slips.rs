//! Finds an override whose path is misspelt, and which would so add a key beside the one that was meant.

use ken_source::{Diagnostic, SourceMap, is_slip};

use super::edit::key_path;
use crate::ast::*;
use crate::codes::UNMATCHED_OVERRIDE;

/// The error for a name of `path` that the program's text lacks, if it has one there that is one slip away.
/// A key in brackets and quotes is taken as it is.
pub(super) fn misspelling(
    files: &[&mut Vec<Stmt>],
    path: &[Name],
    sources: &SourceMap,
) -> Option<Diagnostic> {
    let mut search =
        Search { path, written: vec![Vec::new(); path.len()], is_in_instance: vec![false; path.len()] };
    files.iter().for_each(|body| search.statements(body));
    let is_written = |depth: &usize| search.written[*depth].iter().any(|name| name.text == path[*depth].text);
    let depth = (0..path.len()).find(|depth| !is_written(depth))?;
    let name = &path[depth];
    // A schema may declare an attribute that no config sets, and refuses a misspelt one by itself.
    if search.is_in_instance[depth] || sources.snippet(name.span).starts_with('[') {
        return None;
    }
    let meant = search.written[depth].iter().find(|known| is_slip(&name.text, &known.text))?;
    let error = Diagnostic::error(UNMATCHED_OVERRIDE, format!("there is no `{}` to override", name.text))
        .at(meant.span, format!("the program has `{}`", meant.text))
        .suggest(&name.text, [&meant.text]);
    Some(if depth == 0 {
        error
    } else {
        error.hint(format!("to add the key, write it as `[\"{}\"]`", name.text))
    })
}

/// What the program's text has along a path. Both lists have an item for each name of the path.
struct Search<'a> {
    path: &'a [Name],
    /// The variables or keys that are written where the path has that name.
    written: Vec<Vec<Name>>,
    /// Whether that place is inside an instance, or a variable with a schema for its type.
    is_in_instance: Vec<bool>,
}

impl Search<'_> {
    fn statements(&mut self, body: &[Stmt]) {
        for statement in body {
            match &statement.kind {
                StmtKind::Assign { targets, ty, value } => {
                    let is_instance = ty.as_ref().is_some_and(|ty| matches!(ty.kind, TypeKind::Named(_)));
                    for target in targets {
                        if is_instance && target.name.text == self.path[0].text {
                            self.is_in_instance[1..].fill(true);
                        }
                        self.keyed(&target_path(target), value, 0);
                    }
                }
                StmtKind::Update { target, value, .. } => self.keyed(&target_path(target), value, 0),
                StmtKind::Unify { target, value } => self.keyed(std::slice::from_ref(target), value, 0),
                StmtKind::If(choice) => {
                    choice.branches.iter().for_each(|branch| self.statements(&branch.body));
                    self.statements(&choice.otherwise);
                }
                _ => {}
            }
        }
    }

    /// Visits `keys = value`, whose first key stands at `depth`.
    fn keyed(&mut self, keys: &[Name], value: &Expr, depth: usize) {
        for (depth, key) in (depth..self.path.len()).zip(keys) {
            self.written[depth].push(key.clone());
            if key.text != self.path[depth].text {
                return;
            }
        }
        if depth + keys.len() < self.path.len() {
            self.value(value, depth + keys.len());
        }
    }

    fn value(&mut self, value: &Expr, depth: usize) {
        match &value.kind {
            ExprKind::Config(entries) => self.entries(entries, depth),
            ExprKind::Instance(instance) => {
                self.is_in_instance[depth..].fill(true);
                self.value(&instance.config, depth);
            }
            ExprKind::Paren(inner) => self.value(inner, depth),
            ExprKind::Conditional { then: left, otherwise: right, .. }
            | ExprKind::Binary(BinaryOp::BitOr, left, right) => {
                self.value(left, depth);
                self.value(right, depth);
            }
            _ => {}
        }
    }

    fn entries(&mut self, entries: &[Entry], depth: usize) {
        for entry in entries {
            match entry {
                Entry::Pair(pair) => {
                    if let Some(keys) = key_path(&pair.key) {
                        self.keyed(&keys, &pair.value, depth);
                    }
                }
                Entry::Spread(spread) => self.value(spread, depth),
                Entry::If(choice) => {
                    choice.branches.iter().for_each(|branch| self.entries(&branch.body, depth));
                    self.entries(&choice.otherwise, depth);
                }
            }
        }
    }
}

/// The names that a target starts with: `a`, `b` and `c` for `a.b["c"][0]`.
fn target_path(target: &Target) -> Vec<Name> {
    let keys = target.path.iter().map_while(|step| match step {
        Step::Field(name) => Some(name.clone()),
        Step::Index(Expr { kind: ExprKind::Literal(Literal::Str(text)), span }) => {
            Some(Name { text: text.clone(), span: *span })
        }
        Step::Index(_) => None,
    });
    std::iter::once(target.name.clone()).chain(keys).collect()
}
