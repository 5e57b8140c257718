//! Config literals: their keys, and the entries that later entries can read.

use ken_source::{Span, Str};
use ken_syntax::ast::{self, EntryOp, ExprKind, Literal};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Lowerer;
use super::expr::dotted;
use super::names::Role;
use crate::Result;
use crate::ir::{Config, Expr, Field, Key, Kind, Pair, Part, Slot};
use crate::value::{Dict, Entry, Op, Value};

fn op(op: EntryOp) -> Op {
    match op {
        EntryOp::Union => Op::Union,
        EntryOp::Override => Op::Override,
        EntryOp::Insert => Op::Insert,
    }
}

fn integer(expr: &ast::Expr) -> Option<i64> {
    match &expr.kind {
        ExprKind::Literal(Literal::Int(number)) => Some(*number),
        ExprKind::Unary(ast::UnaryOp::Minus, operand) => integer(operand)?.checked_neg(),
        _ => None,
    }
}

impl Lowerer<'_, '_> {
    pub(super) fn config(&mut self, entries: &[ast::Entry], role: Role) -> Result<Kind> {
        let mark = self.bindings.stack.len();
        let mut parts = self.parts(entries, role, mark, true)?;
        let siblings = self.bindings.leave(mark).into_iter();
        let read: FxHashMap<Str, Slot> =
            siblings.filter_map(|sibling| Some((sibling.name, sibling.slot?))).collect();
        if !read.is_empty() {
            mark_siblings(&mut parts, &read);
        }
        Ok(simplest(parts, read.into_values().collect()))
    }

    fn parts(&mut self, entries: &[ast::Entry], role: Role, mark: usize, certain: bool) -> Result<Vec<Part>> {
        let parts = entries.iter().map(|entry| match entry {
            ast::Entry::Spread(value) => self.expr(value).map(Part::Spread),
            ast::Entry::If(choice) => {
                self.choice(choice, |this, body| this.parts(body, role, mark, false)).map(Part::Choice)
            }
            ast::Entry::Pair(pair) => {
                let pair = self.pair(pair)?;
                if let Key::Fixed(key) = &pair.key {
                    match self.bindings.find(key).filter(|index| *index >= mark) {
                        Some(index) => self.bindings.stack[index].certain |= certain,
                        None => _ = self.bind(key, role, None, certain),
                    }
                }
                Ok(Part::Pair(pair))
            }
        });
        parts.collect()
    }

    fn pair(&mut self, pair: &ast::Pair) -> Result<Pair> {
        let (key, index) = match &pair.key.kind {
            ExprKind::Index { value, index, optional: false } if dotted(value, false).is_some() => {
                integer(index).map_or((&pair.key, None), |index| (&**value, Some(index)))
            }
            _ => (&pair.key, None),
        };
        let Some(names) = dotted(key, false) else { return self.computed_pair(pair) };
        let value = self.nested(names.len(), |this| this.expr(&pair.value))?;
        // `a.b.c = value` is `a: {b: {c = value}}`.
        let (last, span) = names[names.len() - 1];
        let key = self.named_key(last, span)?;
        let mut lowered = Pair { key, quoted: false, op: op(pair.op), index, value, sibling: None, span };
        for (name, span) in names.into_iter().rev().skip(1) {
            let value = Expr {
                kind: simplest(vec![Part::Pair(lowered)], Vec::new()),
                span: span.to(pair.value.span),
            };
            let key = self.named_key(name, span)?;
            lowered = Pair { key, quoted: false, op: Op::Union, index: None, value, sibling: None, span };
        }
        Ok(lowered)
    }

    /// A bare name is the key itself, unless it is a loop's variable.
    fn named_key(&mut self, name: &Str, span: Span) -> Result<Key> {
        if !self.is_loop_variable(name) {
            return Ok(Key::Fixed(self.linker.key(name)));
        }
        self.expr(&ast::Expr { kind: ExprKind::Name(name.clone()), span }).map(Key::Computed)
    }

    /// A pair whose key is an expression, as all are in a comprehension.
    pub(super) fn computed_pair(&mut self, pair: &ast::Pair) -> Result<Pair> {
        let key = match &pair.key.kind {
            ExprKind::Literal(Literal::Str(text)) => Key::Fixed(self.linker.quoted_key(text)),
            _ => Key::Computed(self.expr(&pair.key)?),
        };
        let value = self.expr(&pair.value)?;
        Ok(Pair {
            key,
            quoted: true,
            op: op(pair.op),
            index: None,
            value,
            sibling: None,
            span: pair.key.span,
        })
    }
}

fn mark_siblings(parts: &mut [Part], read: &FxHashMap<Str, Slot>) {
    for part in parts {
        match part {
            Part::Pair(Pair { key: Key::Fixed(key), sibling, .. }) => *sibling = read.get(key).copied(),
            Part::Choice(choice) => choice.bodies_mut().for_each(|body| mark_siblings(body, read)),
            _ => {}
        }
    }
}

/// A constant if it can be, or else a record, or else a config that merges its parts one by one.
fn simplest(parts: Vec<Part>, unset: Vec<Slot>) -> Kind {
    let mut keys = FxHashSet::default();
    let is_record = parts.iter().all(|part| match part {
        Part::Pair(Pair { key: Key::Fixed(key), index: None, .. }) => keys.insert(key.as_str()),
        _ => false,
    });
    drop(keys);
    if !is_record {
        return Kind::Config(Box::new(Config { parts, unset }));
    }
    let fields = parts.into_iter().filter_map(|part| {
        let Part::Pair(Pair { key: Key::Fixed(key), quoted, op, value, sibling, span, .. }) = part else {
            return None;
        };
        let mut blank = Entry::new(key, Value::Undefined, op, span.into());
        blank.is_data = quoted;
        Some(Field { blank, value, sibling })
    });
    let fields: Vec<Field> = fields.collect();
    let mut constant = Dict::with_capacity(fields.len());
    for field in &fields {
        let Kind::Constant(value) = &field.value.kind else { return Kind::Record(fields) };
        constant.push(field.blank.holding(value.clone()));
    }
    Kind::Constant(constant.into())
}
