//! Finds the fields of its object that a line of an invariant reads.

use ken_source::{FieldPath, SourceMap, Span};
use ken_syntax::ast::{Entry, Expr, ExprKind, Item, Literal, Stmt, StmtKind, StringPart};

/// The parameter through which an invariant sees one object.
const OBJECT: &str = "object";

/// These say which object it is, and are never what is wrong with it.
const IDENTITY: [&str; 4] = ["apiVersion", "kind", "metadata.name", "metadata.namespace"];

/// The fields that the code under `span` reads, from left to right.
pub fn fields_read(span: Span, sources: &SourceMap) -> Vec<FieldPath> {
    // The fault may be in a helper of any package, so its file is parsed again. Only a few faults are explained.
    let Some(file) = sources.file_at(span.start) else { return Vec::new() };
    let mut search = Search { span, found: Vec::new() };
    search.statements(&ken_syntax::parse(&file).module.body);
    search.found.retain(|path| !path.is_root() && !IDENTITY.contains(&path.to_string().as_str()));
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

/// The path that `expression` is, as `object.spec?.ports[0]["name"]` is one.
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

/// The parts of `expression` that a condition is likely to read a field in.
fn operands(expression: &Expr) -> Vec<&Expr> {
    match &expression.kind {
        ExprKind::Paren(value)
        | ExprKind::Unary(_, value)
        | ExprKind::Cast(value, _)
        | ExprKind::Select { value, .. }
        | ExprKind::Slice { value, .. } => vec![value],
        ExprKind::Binary(_, left, right) | ExprKind::Logic(_, left, right) => vec![left, right],
        ExprKind::Index { value, index, .. } => vec![value, index],
        ExprKind::Conditional { then, condition, otherwise } => vec![then, condition, otherwise],
        ExprKind::Compare(first, rest) => {
            [&**first].into_iter().chain(rest.iter().map(|(_, side)| side)).collect()
        }
        ExprKind::Call { callee, args } => {
            // In `object.spec.image.startswith("a")`, the last name is a method and no field.
            let subject: &Expr =
                if let ExprKind::Select { value, .. } = &callee.kind { value } else { callee };
            [subject].into_iter().chain(args.iter().map(|argument| &argument.value)).collect()
        }
        ExprKind::Quantifier(quantifier) => {
            [&quantifier.source, &quantifier.test].into_iter().chain(&quantifier.guard).collect()
        }
        ExprKind::List(items) => items.iter().filter_map(value_of_item).collect(),
        ExprKind::ListComprehension(item, clauses) => {
            value_of_item(item).into_iter().chain(clauses.iter().map(|clause| &clause.source)).collect()
        }
        ExprKind::DictComprehension(pair, clauses) => {
            [&pair.value].into_iter().chain(clauses.iter().map(|clause| &clause.source)).collect()
        }
        ExprKind::Config(entries) => entries.iter().filter_map(value_of_entry).collect(),
        ExprKind::Instance(instance) => vec![&instance.config],
        ExprKind::Interpolation(parts) => parts.iter().filter_map(value_of_part).collect(),
        ExprKind::Literal(_) | ExprKind::Name(_) | ExprKind::Lambda(_) | ExprKind::Error => Vec::new(),
    }
}

fn value_of_item(item: &Item) -> Option<&Expr> {
    match item {
        Item::Value(value) | Item::Spread(value) => Some(value),
        Item::If(_) => None,
    }
}

fn value_of_entry(entry: &Entry) -> Option<&Expr> {
    match entry {
        Entry::Pair(pair) => Some(&pair.value),
        Entry::Spread(value) => Some(value),
        Entry::If(_) => None,
    }
}

fn value_of_part(part: &StringPart) -> Option<&Expr> {
    match part {
        StringPart::Value(value, _) => Some(value),
        StringPart::Text(_) => None,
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
