//! Finds the fields of its object that a line of an invariant reads.

use ken_source::{FieldPath, SourceMap, Span};
use ken_syntax::ast::{Expr, ExprKind, Literal, Stmt, StmtKind};

use crate::lambdas::tree::operands;

/// The parameter through which an invariant sees one object.
const OBJECT: &str = "object";

/// The fields that identify an object. They are never blamed.
const IDENTITY: [&str; 4] = ["apiVersion", "kind", "metadata.name", "metadata.namespace"];

/// Whether the field only says which object it is in.
pub fn is_identity(path: &FieldPath) -> bool {
    IDENTITY.contains(&path.to_string().as_str())
}

/// The fields that the code under `span` reads, from left to right.
pub fn fields_read(span: Span, sources: &SourceMap) -> Vec<FieldPath> {
    // The fault may be in a helper of any package, so its file is parsed again.
    let Some(file) = sources.file_at(span.start) else { return Vec::new() };
    let mut search = Search { span, found: Vec::new() };
    search.statements(&ken_syntax::parse(&file).module.body);
    search.found.retain(|path| !path.is_root() && !is_identity(path));
    search.found
}

struct Search {
    span: Span,
    found: Vec<FieldPath>,
}

impl Search {
    fn statements(&mut self, body: &[Stmt]) {
        for statement in body {
            match &statement.kind {
                StmtKind::Assign { value, .. } | StmtKind::Update { value, .. } => self.expression(value),
                StmtKind::Expr(values) => values.iter().for_each(|value| self.expression(value)),
                StmtKind::Assert(check) => {
                    [&check.test].into_iter().chain(&check.guard).for_each(|part| self.expression(part));
                }
                StmtKind::If(choice) => {
                    for branch in &choice.branches {
                        self.expression(&branch.condition);
                        self.statements(&branch.body);
                    }
                    self.statements(&choice.otherwise);
                }
                _ => {}
            }
        }
    }

    fn expression(&mut self, expression: &Expr) {
        if expression.span.end <= self.span.start || self.span.end <= expression.span.start {
            return;
        }
        if let Some(path) = path_of(expression) {
            self.found.push(path);
        } else if let ExprKind::Lambda(lambda) = &expression.kind {
            self.statements(&lambda.body);
        } else {
            operands(expression).into_iter().for_each(|operand| self.expression(operand));
        }
    }
}

/// The path that `expression` spells, if it is one such as `object.spec?.ports[0]["name"]`.
fn path_of(expression: &Expr) -> Option<FieldPath> {
    match &expression.kind {
        ExprKind::Name(name) if name.as_str() == OBJECT => Some(FieldPath::default()),
        ExprKind::Paren(inner) => path_of(inner),
        ExprKind::Select { value, name, .. } => Some(path_of(value)?.join(name.text.as_str())),
        ExprKind::Index { value, index, .. } => match &index.kind {
            ExprKind::Literal(Literal::Str(key)) => Some(path_of(value)?.join(key.as_str())),
            ExprKind::Literal(Literal::Int(index)) => {
                Some(path_of(value)?.join(usize::try_from(*index).ok()?))
            }
            _ => None,
        },
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read_by(condition: &str) -> Vec<String> {
        let sources = SourceMap::new();
        let text =
            format!("invariant = lambda object {{\n    other = object.status\n    assert {condition}\n}}\n");
        let file = sources.add("rule_test.k", text.as_str()).unwrap();
        let start = file.base() + text.find(condition).unwrap() as u32;
        fields_read(Span::new(start, start + condition.len() as u32), &sources)
            .iter()
            .map(ToString::to_string)
            .collect()
    }

    #[test]
    fn a_field_is_found_however_it_is_read() {
        assert_eq!(
            read_by("object.kind == 'Pod' and object.spec?.ports[0].port > 1"),
            ["spec.ports[0].port"]
        );
        assert_eq!(read_by("object.spec.image.startswith('object.data')"), ["spec.image"]);
        assert_eq!(read_by("all route in object['spec'].rules { route.host }"), ["spec.rules"]);
        assert_eq!(read_by("len([other.object.a, object.$type])"), ["type"]);
    }
}
