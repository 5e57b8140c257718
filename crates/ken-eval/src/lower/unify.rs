//! Repeated `name: Schema {...}` statements at top level, which declare one instance together.

use ken_source::Str;
use ken_syntax::ast::{self, EntryOp, ExprKind, Literal, StmtKind};
use rustc_hash::FxHashMap;

use super::expr::dotted;

/// The name and config entries of `name: Schema {...}` or `name = Schema {...}`.
fn declaration(statement: &ast::Stmt) -> Option<(&ast::Name, &[ast::Entry])> {
    let (name, value) = match &statement.kind {
        StmtKind::Unify { target, value } => (target, value),
        StmtKind::Assign { targets, value, .. } => match targets.as_slice() {
            [target] if target.path.is_empty() => (&target.name, value),
            _ => return None,
        },
        _ => return None,
    };
    let ExprKind::Instance(instance) = &value.kind else { return None };
    let ExprKind::Config(entries) = &instance.config.kind else { return None };
    Some((name, entries))
}

/// At top level, `name: Schema {...}` continues the declaration before it: the configs become one, which
/// stands where the last did. This maps the last statement of each such run to the run's configs, and the
/// others to nothing.
pub fn unification_groups<'s>(statements: &[&'s ast::Stmt]) -> FxHashMap<usize, Vec<&'s [ast::Entry]>> {
    let mut groups: FxHashMap<usize, Vec<&[ast::Entry]>> = FxHashMap::default();
    let mut latest: FxHashMap<&str, (usize, &[ast::Entry])> = FxHashMap::default();
    for (index, statement) in statements.iter().enumerate() {
        let Some((name, entries)) = declaration(statement) else { continue };
        if let Some((before, their_entries)) = latest.insert(&name.text, (index, entries))
            && matches!(statement.kind, StmtKind::Unify { .. })
        {
            let mut group = groups.insert(before, Vec::new()).unwrap_or_else(|| vec![their_entries]);
            group.push(entries);
            groups.insert(index, group);
        }
    }
    groups
}

pub fn joined(last: &ast::Stmt, configs: &[&[ast::Entry]]) -> ast::Stmt {
    let mut statement = last.clone();
    if let StmtKind::Unify { value: ast::Expr { kind: ExprKind::Instance(instance), .. }, .. } =
        &mut statement.kind
    {
        instance.config.kind = ExprKind::Config(by_key(configs.concat()));
    }
    statement
}

/// Brings the entries of each key together where its first stood, and drops those that a later `=` replaces.
/// Conditions, spreads and computed keys all count as one key. So a later block's value is also the one that
/// the earlier block's entries read.
fn by_key(entries: Vec<ast::Entry>) -> Vec<ast::Entry> {
    let mut places: FxHashMap<Option<Str>, usize> = FxHashMap::default();
    let mut groups: Vec<Vec<ast::Entry>> = Vec::new();
    for mut entry in entries {
        let mut key = None;
        let mut replaces = false;
        if let ast::Entry::Pair(pair) = &mut entry {
            let path = match &pair.key.kind {
                ExprKind::Literal(Literal::Str(text)) => Some(vec![(text, pair.key.span)]),
                _ => dotted(&pair.key, false),
            };
            replaces = pair.op == EntryOp::Override && path.as_ref().is_some_and(|path| path.len() == 1);
            key = path.map(|path| path[0].0.clone());
            let config = match &mut pair.value.kind {
                ExprKind::Instance(instance) => &mut instance.config.kind,
                other => other,
            };
            if let ExprKind::Config(inner) = config {
                *inner = by_key(std::mem::take(inner));
            }
        }
        let place = *places.entry(key).or_insert(groups.len());
        groups.resize_with(groups.len().max(place + 1), Vec::new);
        if replaces {
            groups[place].clear();
        }
        groups[place].push(entry);
    }
    groups.into_iter().flatten().collect()
}
