//! `-O a.b=1`: changes to the main package's trees, made before it is checked. No file is written.

mod edit;
mod slips;
mod spec;

use ken_source::{Diagnostic, SourceMap, Span, Str};

use self::edit::{Change, Editor, bodies, key_path, may_hold};
use crate::ast::*;
use crate::codes::UNMATCHED_OVERRIDE;

/// Applies `specs` in order to the top-level statements of the main package's `files`. `declared` holds the
/// package's other names: its imports and definitions. Returns errors and warnings.
pub fn apply_overrides(
    files: &mut [&mut Vec<Stmt>],
    declared: &[Str],
    specs: &[String],
    sources: &SourceMap,
) -> Vec<Diagnostic> {
    let mut faults = Vec::new();
    for (index, text) in specs.iter().enumerate() {
        let mut variables = Vec::new();
        files.iter().for_each(|body| assigned_names(body, &mut variables));
        let is_bound = |name: &str| variables.iter().chain(declared).any(|bound| *bound == name);
        let read = sources
            .add(format!("<override {}>", index + 1), text.as_str())
            .map_err(|error| vec![error.into()])
            .and_then(|source| Ok((spec::read(&source, &is_bound)?, source.span())));
        let (spec, span) = match read {
            Ok(read) => read,
            Err(errors) => {
                faults.extend(errors);
                continue;
            }
        };
        if let Some(error) = slips::misspelling(files, &spec.path, sources) {
            faults.push(error);
            continue;
        }
        let variable = &spec.path[0];
        let change = spec.change.as_ref().map(|(op, value)| (*op, value));
        let deleted = apply(files, &spec.path, change, span);
        if !variables.contains(&variable.text) {
            let effect = if change.is_some() { "adds it" } else { "does nothing" };
            let message = format!("there is no variable `{}`, so the override {effect}", variable.text);
            let warning = Diagnostic::warning(UNMATCHED_OVERRIDE, message).at(variable.span, "");
            faults.push(warning.suggest(&variable.text, &variables));
        } else if change.is_none() && !deleted {
            faults.push(
                Diagnostic::warning(UNMATCHED_OVERRIDE, "the override finds nothing to delete")
                    .at(span, "the variable's own text does not set this")
                    .hint("for a value that comes from a default or from another variable, set it to `Undefined`"),
            );
        }
    }
    faults
}

/// Returns whether something was deleted.
fn apply(files: &mut [&mut Vec<Stmt>], path: &[Name], change: Change<'_>, span: Span) -> bool {
    if let Some(parts) = change.and_then(merged_parts) {
        for (keys, pair) in parts {
            apply(files, &[path, &keys].concat(), Some((pair.op, &pair.value)), span);
        }
        return false;
    }
    let mut editor = Editor { change, span, deleted: false };
    let variable = &path[0];
    let mut names = Vec::new();
    files.iter().for_each(|body| assigned_names(body, &mut names));
    let writes = names.iter().filter(|name| **name == variable.text).count();
    let unifications =
        files.iter_mut().flat_map(|body| body.iter_mut()).filter_map(|statement| match &mut statement.kind {
            StmtKind::Unify { target, value } if target.text == variable.text => Some(value),
            _ => None,
        });
    // Of equals, the last.
    let last_unification = unifications.max_by_key(|value| may_hold(value, &path[1..]));
    let start = match last_unification {
        Some(value) if editor.appends() => {
            editor.value(value, &path[1..]);
            return false;
        }
        // A private variable may be assigned many times, and each could build on the one before.
        _ if editor.appends() && writes > 1 && variable.text.starts_with('_') => {
            Expr { kind: ExprKind::Name(variable.text.clone()), span: variable.span }
        }
        _ if writes > 0 || change.is_none() => {
            files.iter_mut().for_each(|body| statements(&mut editor, body, path));
            return editor.deleted;
        }
        _ if path.len() > 1 => editor.empty_config(),
        _ => {
            editor.change = change.map(|(_, value)| (EntryOp::Override, value));
            editor.empty_config()
        }
    };
    let mut value = start;
    editor.value(&mut value, &path[1..]);
    if let Some(body) = files.last_mut() {
        body.push(assignment(variable.clone(), None, value, span));
    }
    false
}

/// `a:{b = 1, c += [2]}` is `a.b=1` and `a.c+=[2]`, which never conflict with what is there.
fn merged_parts((op, value): (EntryOp, &Expr)) -> Option<Vec<(Vec<Name>, &Pair)>> {
    match (op, &value.kind) {
        (EntryOp::Union, ExprKind::Config(entries)) if !entries.is_empty() => entries
            .iter()
            .map(|entry| match entry {
                Entry::Pair(pair) => Some((key_path(&pair.key)?, pair)),
                _ => None,
            })
            .collect(),
        _ => None,
    }
}

fn assignment(name: Name, ty: Option<Type>, value: Expr, span: Span) -> Stmt {
    let targets = vec![Target { span: name.span, name, path: Vec::new() }];
    Stmt { kind: StmtKind::Assign { targets, ty, value }, span }
}

fn assigned_names(body: &[Stmt], names: &mut Vec<Str>) {
    for statement in body {
        match &statement.kind {
            StmtKind::Assign { targets, .. } => {
                names.extend(targets.iter().map(|target| target.name.text.clone()))
            }
            StmtKind::Update { target: Target { name, .. }, .. } | StmtKind::Unify { target: name, .. } => {
                names.push(name.text.clone());
            }
            StmtKind::If(branches) => {
                branches.branches.iter().for_each(|branch| assigned_names(&branch.body, names));
                assigned_names(&branches.otherwise, names);
            }
            _ => {}
        }
    }
}

/// What is left of `path` below `target`, if it leads through it.
fn below<'p>(target: &Target, path: &'p [Name]) -> Option<&'p [Name]> {
    let (steps, rest) = path[1..].split_at_checked(target.path.len())?;
    let same = |(step, name): (&Step, &Name)| match step {
        Step::Field(Name { text, .. })
        | Step::Index(Expr { kind: ExprKind::Literal(Literal::Str(text)), .. }) => *text == name.text,
        Step::Index(_) => false,
    };
    (target.name.text == path[0].text && target.path.iter().zip(steps).all(same)).then_some(rest)
}

fn statements(editor: &mut Editor<'_>, body: &mut Vec<Stmt>, path: &[Name]) {
    let deletes = editor.change.is_none();
    for Stmt { mut kind, span } in std::mem::take(body) {
        match &mut kind {
            StmtKind::Assign { targets, ty, value } => {
                // In `a = b = 1`, a change to one must leave the other alone.
                let named: Vec<Target> =
                    targets.extract_if(.., |target| below(target, path).is_some()).collect();
                for target in named {
                    let rest = below(&target, path).unwrap_or_default();
                    let mut value = value.clone();
                    if deletes && rest.is_empty() {
                        editor.deleted = true;
                    } else {
                        editor.value(&mut value, rest);
                        let kind = StmtKind::Assign { targets: vec![target], ty: ty.clone(), value };
                        body.push(Stmt { kind, span });
                    }
                }
                if targets.is_empty() {
                    continue;
                }
            }
            StmtKind::Update { target, op, value } => match below(target, path) {
                Some([_, ..]) if *op != BinaryOp::BitOr => {}
                Some([]) if !matches!((*op, editor.change), (BinaryOp::BitOr, Some((EntryOp::Union, _)))) => {
                    editor.deleted = true;
                    continue;
                }
                Some(rest) => editor.value(value, rest),
                None => {}
            },
            StmtKind::Unify { target, value } if target.text == path[0].text => {
                if deletes && path.len() == 1 {
                    editor.deleted = true;
                    continue;
                }
                editor.value(value, &path[1..]);
                if !matches!(value.kind, ExprKind::Instance(_)) {
                    body.push(assignment(target.clone(), None, value.clone(), span));
                    continue;
                }
            }
            StmtKind::If(branches) => bodies(branches).for_each(|body| statements(editor, body, path)),
            _ => {}
        }
        body.push(Stmt { kind, span });
    }
}
