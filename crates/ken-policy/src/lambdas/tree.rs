//! Searches in the syntax tree.

use ken_source::Span;
use ken_syntax::ast::{Entry, Expr, ExprKind, If, Item, Lambda, Literal, Name, Stmt, StmtKind, StringPart};

/// The statements of `body` in order, with those under an `if` in place of it.
pub fn flattened(body: &[Stmt]) -> Vec<&Stmt> {
    let mut all = Vec::new();
    for statement in body {
        match &statement.kind {
            StmtKind::If(choice) => all.extend(branches(choice).flat_map(flattened)),
            _ => all.push(statement),
        }
    }
    all
}

/// The bodies of an `if` and of each `elif` and `else`.
pub fn branches(choice: &If<Stmt>) -> impl Iterator<Item = &[Stmt]> {
    choice.branches.iter().map(|branch| &branch.body[..]).chain([&choice.otherwise[..]])
}

/// Each variable that `body` assigns as a whole, with the value that it is given.
pub fn assignments(body: &[Stmt]) -> Vec<(&Name, &Expr)> {
    let mut found = Vec::new();
    for statement in flattened(body) {
        if let StmtKind::Assign { targets, value, .. } = &statement.kind {
            let variables = targets.iter().filter(|target| target.path.is_empty());
            found.extend(variables.map(|target| (&target.name, value)));
        }
    }
    found
}

/// The lambda that is written at `span`, also if it is inside another.
pub fn lambda_at(body: &[Stmt], span: Span) -> Option<&Lambda> {
    flattened(body).into_iter().find_map(|statement| match &statement.kind {
        StmtKind::Assign { value, .. } | StmtKind::Update { value, .. } => lambda_in(value, span),
        StmtKind::Expr(values) => values.iter().find_map(|value| lambda_in(value, span)),
        _ => None,
    })
}

fn lambda_in(expression: &Expr, span: Span) -> Option<&Lambda> {
    match &expression.kind {
        _ if span.start < expression.span.start || expression.span.end < span.end => None,
        ExprKind::Lambda(lambda) if expression.span == span => Some(lambda),
        ExprKind::Lambda(lambda) => lambda_at(&lambda.body, span),
        _ => operands(expression).into_iter().find_map(|operand| lambda_in(operand, span)),
    }
}

/// Where the lambda's docstring is, and its other statements.
pub fn split_docstring(lambda: &Lambda) -> (Option<Span>, &[Stmt]) {
    if let [Stmt { kind: StmtKind::Expr(values), .. }, rest @ ..] = &lambda.body[..]
        && let [value] = &values[..]
        && let ExprKind::Literal(Literal::Str(_)) | ExprKind::Interpolation(_) = value.kind
    {
        return (Some(value.span), rest);
    }
    (None, &lambda.body)
}

/// The parts of `expression` in which a field is likely to be read, or a lambda to be written.
pub fn operands(expression: &Expr) -> Vec<&Expr> {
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
