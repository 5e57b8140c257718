//! Finds the tests and invariants of a file without running it.

use std::collections::BTreeSet;

use ken_source::{Diagnostic, SourceFile, Span};
use ken_syntax::ast::{Expr, ExprKind, Lambda, Literal, Name};

use super::tree::{assignments, split_docstring};

/// What a lambda is for, going by the start of its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Test,
    Invariant,
}

/// A word that a check lists, such as the id of a guarantee that it holds.
#[derive(Clone, Debug)]
pub struct Claim {
    pub id: String,
    pub span: Span,
}

/// A test or an invariant, as its file has it.
#[derive(Clone, Debug)]
pub struct Declared {
    pub role: Role,
    pub name: String,
    pub span: Span,
    pub claims: Vec<Claim>,
}

/// The file's tests and invariants in order, or its syntax errors.
///
/// A name counts whatever it is given, and also under an `if`. Only a run can tell whether it holds a lambda.
pub fn declared(file: &SourceFile) -> Result<Vec<Declared>, Vec<Diagnostic>> {
    let parsed = ken_syntax::parse(file);
    if !parsed.errors.is_empty() {
        return Err(parsed.errors);
    }
    let mut seen = BTreeSet::new();
    let declare = |(name, value): (&Name, &Expr)| {
        let role = match name.text.split_once('_')?.0 {
            "test" => Role::Test,
            "invariant" => Role::Invariant,
            _ => return None,
        };
        if is_fixture(name, value, file) || !seen.insert(name.text.to_string()) {
            return None;
        }
        let claims = match &value.kind {
            ExprKind::Lambda(lambda) => listed("Holds:", lambda, file),
            _ => Vec::new(),
        };
        Some(Declared { role, name: name.text.to_string(), span: name.span, claims })
    };
    Ok(assignments(&parsed.module.body).into_iter().filter_map(declare).collect())
}

/// Whether this is data that the file uses elsewhere, such as a table named `test_cases`.
fn is_fixture(name: &Name, value: &Expr, file: &SourceFile) -> bool {
    let is_data = matches!(
        value.kind,
        ExprKind::List(_)
            | ExprKind::Config(_)
            | ExprKind::Instance(_)
            | ExprKind::Literal(Literal::Str(_) | Literal::Int(_) | Literal::Float(_))
    );
    let words = file.text().split(|character: char| !character.is_alphanumeric() && character != '_');
    is_data && words.filter(|word| name.text == *word).nth(1).is_some()
}

/// The words after `label`, to the end of its line in the docstring.
pub fn listed(label: &str, lambda: &Lambda, file: &SourceFile) -> Vec<Claim> {
    let Some(docstring) = split_docstring(lambda).0 else { return Vec::new() };
    let mut claims = Vec::new();
    let mut offset = docstring.start;
    let mut is_listing = false;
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
