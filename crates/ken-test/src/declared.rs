//! Finds the tests and invariants of a `*_test.k` file without running it.

use ken_source::{Diagnostic, SourceFile, Span};
use ken_syntax::ast::{ExprKind, Lambda, Literal, Name, Stmt, StmtKind};

use crate::Claim;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Test,
    Invariant,
}

#[derive(Clone, Debug)]
pub struct Declared {
    pub role: Role,
    pub name: String,
    pub span: Span,
    pub claims: Vec<Claim>,
}

/// The file's tests and invariants in order, or its syntax errors.
pub fn declared(file: &SourceFile) -> Result<Vec<Declared>, Vec<Diagnostic>> {
    let parsed = ken_syntax::parse(file);
    if !parsed.errors.is_empty() {
        return Err(parsed.errors);
    }
    let declare = |(name, lambda): (&Name, &Lambda)| {
        let role = match name.text.split_once('_')?.0 {
            "test" => Role::Test,
            "invariant" => Role::Invariant,
            _ => return None,
        };
        Some(Declared {
            role,
            name: name.text.to_string(),
            span: name.span,
            claims: listed("Holds:", lambda, file),
        })
    };
    Ok(lambdas(&parsed.module.body).filter_map(declare).collect())
}

/// The variables that are given a lambda as it is written. As in `kcl test`, one under an `if` does not count.
pub fn lambdas(statements: &[Stmt]) -> impl Iterator<Item = (&Name, &Lambda)> {
    let assignments = statements.iter().filter_map(|statement| {
        let StmtKind::Assign { targets, value, .. } = &statement.kind else { return None };
        let ExprKind::Lambda(lambda) = &value.kind else { return None };
        Some(targets.iter().filter(|target| target.path.is_empty()).map(|target| (&target.name, &**lambda)))
    });
    assignments.flatten()
}

/// The lambda's statements without its docstring, and where that is.
pub fn split_docstring(lambda: &Lambda) -> (Option<Span>, &[Stmt]) {
    if let [Stmt { kind: StmtKind::Expr(values), .. }, rest @ ..] = &lambda.body[..]
        && let [value] = &values[..]
        && let ExprKind::Literal(Literal::Str(_)) | ExprKind::Interpolation(_) = value.kind
    {
        return (Some(value.span), rest);
    }
    (None, &lambda.body)
}

/// The words after `label`, to the end of its line in the docstring.
pub fn listed(label: &str, lambda: &Lambda, file: &SourceFile) -> Vec<Claim> {
    let Some(docstring) = split_docstring(lambda).0 else { return Vec::new() };
    let (mut claims, mut offset, mut is_listing) = (Vec::new(), docstring.start, false);
    let separators = [' ', '\t', '\n', ',', '"', '\'', ':'];
    for piece in file.slice(docstring).split_inclusive(separators) {
        let id = piece.trim_end_matches(separators).trim_end_matches('.');
        if is_listing && !id.is_empty() {
            claims.push(Claim { id: id.to_owned(), span: Span::new(offset, offset + id.len() as u32) });
        }
        is_listing = piece == label || is_listing && !piece.ends_with('\n');
        offset += piece.len() as u32;
    }
    claims
}
