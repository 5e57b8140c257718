//! Tells which values of an object an expression may read, without running it.
//!
//! `self.ports.all(p, p.port > 0 && has(p.name))` may read `ports[*].port`. That a field is there is no part of its value.

use ken_source::{FieldPath, Step};
use rustc_hash::FxHashSet;

use super::ast::{Access, Expr, Form, Loop, LoopKind};
use super::value::Value;

/// The part of the object that an expression stands for, if it is one.
type Part = Option<FieldPath>;

/// The paths that `expressions` may read of their first input, which is one of `input_count`. `declared` are the
/// variables of an admission policy.
pub(super) fn of<'a>(
    expressions: impl IntoIterator<Item = &'a Expr>,
    input_count: usize,
    declared: &[Result<Expr, String>],
) -> Vec<FieldPath> {
    let mut walk =
        Walk { variables: vec![None; input_count], declared: Vec::new(), read: FxHashSet::default() };
    walk.variables[0] = Some(FieldPath::default());
    for variable in declared {
        let part = variable.as_ref().ok().and_then(|expression| walk.part(expression));
        walk.declared.push((part, std::mem::take(&mut walk.read)));
    }
    expressions.into_iter().for_each(|expression| walk.consume(expression));
    walk.read.into_iter().collect()
}

struct Walk {
    /// The inputs, then the variables of the loops around the expression.
    variables: Vec<Part>,
    /// What each declared variable stands for, and what it reads.
    declared: Vec<(Part, FxHashSet<FieldPath>)>,
    read: FxHashSet<FieldPath>,
}

impl Walk {
    /// Notes that the whole value of `expression` is used.
    fn consume(&mut self, expression: &Expr) {
        let part = self.part(expression);
        self.read.extend(part);
    }

    fn part(&mut self, expression: &Expr) -> Part {
        match &expression.form {
            Form::Literal(_) | Form::Name(_) => {}
            Form::Variable(position) => return self.variables.get(*position)?.clone(),
            Form::Declared(position) => {
                let (part, read) = self.declared.get(*position)?;
                self.read.extend(read.iter().cloned());
                return part.clone();
            }
            Form::Select { operand, field, how, .. } => {
                let container = self.part(operand)?;
                if *how == Access::Test {
                    return None;
                }
                return Some(container.join(field.as_str()));
            }
            Form::Index { operand, index, .. } => {
                self.consume(index);
                let step = match &index.form {
                    Form::Literal(Value::Text(key)) => Step::from(&**key),
                    _ => Step::Each,
                };
                return Some(self.part(operand)?.join(step));
            }
            Form::Call { arguments: operands, .. } | Form::Logic { terms: operands, .. } => {
                operands.iter().for_each(|operand| self.consume(operand));
            }
            Form::Choice(parts) => parts.iter().for_each(|operand| self.consume(operand)),
            Form::List(items) => items.iter().for_each(|item| self.consume(&item.value)),
            Form::Map(entries) => {
                for (key, item) in entries {
                    self.consume(key);
                    self.consume(&item.value);
                }
            }
            Form::Loop(repeated) => self.repeat(repeated),
        }
        None
    }

    fn repeat(&mut self, repeated: &Loop) {
        let mut range = self.part(&repeated.range);
        // The other loops can pass their items on.
        if !matches!(repeated.kind, LoopKind::All | LoopKind::Exists | LoopKind::ExistsOne) {
            self.read.extend(range.take());
        }
        let outer = self.variables.len();
        self.variables.resize(outer + repeated.variables.len(), range.map(|range| range.join(Step::Each)));
        repeated.filter.iter().chain([&repeated.body]).for_each(|operand| self.consume(operand));
        self.variables.truncate(outer);
    }
}
