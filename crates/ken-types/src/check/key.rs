//! The keys of a config, and what the type that it must have says about each.

use ken_source::{Diagnostic, Span};
use ken_syntax::ast::{Expr, ExprKind, Literal, Name, UnaryOp};

use super::scope::Step;
use super::{Checker, Want};
use crate::codes;
use crate::ty::{Constant, Kind, SchemaId, Ty};

/// A key that is spelt out: `a.b.c`, `"a"` or `a.b[0]`.
pub(super) struct Key {
    pub names: Vec<Name>,
    /// Whether the key ends in an index.
    pub is_indexed: bool,
}

impl Key {
    /// Reads a key. `None` if it is computed.
    pub fn of(expr: &Expr) -> Option<Key> {
        let (mut rest, is_indexed) = match &expr.kind {
            ExprKind::Index { value, index, .. } if is_integer(index) => (&**value, true),
            _ => (expr, false),
        };
        let mut names = Vec::new();
        loop {
            match &rest.kind {
                ExprKind::Select { value, name, optional: false } => {
                    names.push(name.clone());
                    rest = value;
                }
                ExprKind::Name(text) | ExprKind::Literal(Literal::Str(text)) => {
                    names.push(Name { text: text.clone(), span: rest.span });
                    names.reverse();
                    return Some(Key { names, is_indexed });
                }
                _ => return None,
            }
        }
    }
}

fn is_integer(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Unary(UnaryOp::Minus | UnaryOp::Plus, operand) => is_integer(operand),
        kind => matches!(kind, ExprKind::Literal(Literal::Int(_))),
    }
}

impl Checker<'_> {
    /// Whether the key begins with a loop's variable, and so stands for that variable's value.
    pub(super) fn is_loop_key(&self, mut key: &Expr) -> bool {
        while let ExprKind::Select { value, .. } | ExprKind::Index { value, .. } = &key.kind {
            key = value;
        }
        matches!(&key.kind, ExprKind::Name(name) if self.scope.is_loop_variable(name))
    }

    pub(super) fn computed_key(&mut self, key: &Expr) {
        let ty = self.aside(key);
        if ty == Ty::NONE || !self.fits(ty, Ty::STR) {
            let found = self.show_found(ty);
            let error = Diagnostic::error(codes::TYPE_MISMATCH, format!("a key must be str, not {found}"))
                .at(key.span, format!("this is {found}"))
                .with_mismatch("str", found)
                .hint("to make text of a value, write `\"${value}\"`");
            self.report(error);
        }
    }

    /// Whether a config can be held to this type key by key.
    pub(super) fn has_keys(&self, ty: Ty) -> bool {
        self.types
            .members(ty)
            .any(|member| matches!(self.types.kind(member), Kind::Instance(_) | Kind::Dict(..)))
    }

    /// What the value must be under a key that is not known.
    pub(super) fn any_entry_want(&mut self, want: Want) -> Want {
        let mut values = Vec::new();
        for member in self.types.members(want.ty) {
            match *self.types.kind(member) {
                Kind::Dict(_, value) => values.push(value),
                Kind::Instance(_) | Kind::Any => return Want::ANY,
                _ => {}
            }
        }
        Want::new(self.one_of(&values), want.declared)
    }

    /// What the value must be under `name`. With a union, one member that has the key is enough.
    pub(super) fn entry_want(&mut self, want: Want, name: &Name) -> Result<Want, Box<Diagnostic>> {
        let mut first = None;
        let mut others = Vec::new();
        for member in self.types.members(want.ty) {
            let found = match *self.types.kind(member) {
                Kind::Dict(key, value) => self.admits(key, name).then_some(Want::new(value, want.declared)),
                Kind::Instance(id) => self.attribute_want(id, name),
                _ => None,
            };
            match first {
                None => first = found,
                Some(_) => others.extend(found.map(|want| want.ty)),
            }
        }
        let Some(first) = first else { return Err(Box::new(self.unknown_key(want, name))) };
        if others.is_empty() {
            return Ok(first);
        }
        others.insert(0, first.ty);
        Ok(Want::new(self.one_of(&others), first.declared))
    }

    fn one_of(&mut self, types: &[Ty]) -> Ty {
        if types.contains(&Ty::ANY) { Ty::ANY } else { self.types.union(types) }
    }

    fn attribute_want(&mut self, id: SchemaId, name: &Name) -> Option<Want> {
        let lineage = self.lineage(id);
        if let Some(attribute) = lineage.attribute(&name.text) {
            self.mention(name.span, attribute.want.ty, attribute.span);
            return Some(attribute.want);
        }
        match lineage.index() {
            Some(index) => self.admits(index.key.ty, name).then_some(index.value),
            None => lineage.is_incomplete.then_some(Want::ANY),
        }
    }

    fn admits(&mut self, key_ty: Ty, name: &Name) -> bool {
        key_ty == Ty::STR || key_ty == Ty::ANY || {
            let key = self.types.make(Kind::Constant(Constant::Str(name.text.clone())));
            self.fits(key, key_ty)
        }
    }

    fn unknown_key(&mut self, want: Want, name: &Name) -> Diagnostic {
        let mut schemas = Vec::new();
        let mut key_want = None;
        for member in self.types.members(want.ty) {
            match *self.types.kind(member) {
                Kind::Dict(key, _) => key_want = Some(Want::new(key, want.declared)),
                Kind::Instance(id) => {
                    schemas.push(id);
                    key_want = key_want.or(self.lineage(id).index().map(|index| index.key));
                }
                _ => {}
            }
        }
        let mut error = match key_want {
            Some(key) => {
                let choices: Vec<Ty> =
                    self.types.members(key.ty).take_while(|_| self.may_suggest()).collect();
                Diagnostic::error(
                    codes::UNKNOWN_ATTRIBUTE,
                    format!("the key `{}` is not allowed here", name.text),
                )
                .at(name.span, "unknown key")
                .at(key.declared, "the keys are declared here")
                .with_mismatch(self.show(key.ty), format!("{:?}", name.text))
                .suggest(&name.text, choices.iter().filter_map(|choice| self.text_of(*choice)))
            }
            None => self.unknown_attribute(&schemas, name),
        };
        let assignment = schemas.iter().find_map(|id| self.lineage(*id).assignment(&name.text));
        if let Some(span) = assignment {
            error.hints =
                vec![format!("to let instances set it, declare it with a type: `{}: ... = ...`", name.text)];
            error = error.at(span, "assigned here, without a type");
        }
        error.path = self.scope.field_path();
        error
    }

    /// What `want` says of the value under a dotted key. The key's steps are left on the path.
    pub(super) fn descend(&mut self, mut want: Want, names: &[Name], site: Span) -> Want {
        for (position, name) in names.iter().enumerate() {
            if !self.has_keys(want.ty) {
                if position > 0 && !self.types.is_unknown(want.ty) {
                    let error = self.mismatch(codes::TYPE_MISMATCH, Ty::OPEN_DICT, want, site);
                    self.report(error);
                }
                want = Want::ANY;
            }
            self.scope.path.push(Step::Key(name.text.clone()));
            if want.ty != Ty::ANY {
                want = self.entry_want(want, name).unwrap_or_else(|error| {
                    self.report(*error);
                    Want::ANY
                });
            }
        }
        want
    }
}
