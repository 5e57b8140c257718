//! Config literals and instances.

use ken_source::{Diagnostic, Span, Str};
use ken_syntax::ast::{Entry, EntryOp, Expr, ExprKind, Instance, Literal, Name, Pair};
use rustc_hash::FxHashSet;

use super::annotation::dotted;
use super::key::Key;
use super::scope::{Role, Step};
use super::{Checker, Want};
use crate::codes;
use crate::ty::{Field, Kind, SchemaId, Ty};

/// A larger record is not copied into the dicts that unpack it, so that a chain of them costs linear time.
const MOST_UNPACKED_FIELDS: usize = 128;

/// The keys of a config as far as they have been read. `None` once only a run can tell them.
type Fields = Option<Vec<Field>>;

impl Checker<'_> {
    /// A config that was held to `want` gets a type that fits it, so that no fault is reported twice.
    pub(super) fn config(&mut self, entries: &[Entry], want: Want) -> Ty {
        let is_held = self.has_keys(want.ty);
        let mut fields = (!is_held).then(|| Vec::with_capacity(entries.len()));
        let mark = self.scope.mark();
        let outer = self.scope.may_be_partial;
        self.scope.may_be_partial = outer || may_merge(entries) || self.has_index_signature(want.ty);
        self.entries(entries, if is_held { want } else { Want::ANY }, &mut fields);
        self.scope.may_be_partial = outer;
        self.scope.release(mark);
        match fields {
            Some(fields) if !fields.is_empty() => self.types.record_of(fields),
            None if !is_held => Ty::OPEN_DICT,
            _ => Ty::ANY_DICT,
        }
    }

    /// Whether `ty` may be a schema with an index signature, whose default is merged into each entry.
    fn has_index_signature(&mut self, ty: Ty) -> bool {
        self.types.members(ty).any(|member| match *self.types.kind(member) {
            Kind::Instance(id) => self.lineage(id).index().is_some(),
            _ => false,
        })
    }

    fn entries(&mut self, entries: &[Entry], want: Want, fields: &mut Fields) {
        for (position, entry) in entries.iter().enumerate() {
            match entry {
                Entry::Pair(pair) => {
                    if self.is_at_cursor(pair.key.span) {
                        self.offer_keys(&pair.key, entries, want);
                    }
                    let is_asked = self.is_at_cursor(pair.value.span);
                    let want = if is_asked { self.narrowed(want, entries) } else { want };
                    self.pair(pair, want, fields);
                }
                Entry::Spread(value) => self.spread(value, want, fields, position + 1 == entries.len()),
                Entry::If(choice) => {
                    *fields = None;
                    self.branches(choice, |this, body| this.entries(body, want, &mut None));
                }
            }
        }
    }

    fn pair(&mut self, pair: &Pair, want: Want, fields: &mut Fields) {
        let depth = self.scope.path.len();
        let is_loop_key = self.is_loop_key(&pair.key);
        let key = if is_loop_key { None } else { Key::of(&pair.key) };
        let mut value_want = match &key {
            Some(key) => {
                let want = self.descend(want, &key.names, pair.key.span);
                if key.is_indexed && pair.op != EntryOp::Insert { Want::ANY } else { want }
            }
            None => {
                self.scope.path.push(Step::Each);
                if is_loop_key && matches!(pair.key.kind, ExprKind::Select { .. } | ExprKind::Index { .. }) {
                    Want::ANY
                } else {
                    self.computed_key(&pair.key);
                    self.any_entry_want(want)
                }
            }
        };
        if value_want.ty == Ty::ANY && self.is_at_cursor(pair.value.span) {
            value_want = self.want_under(want, &pair.key);
        }
        let found = self.require(&pair.value, value_want, pair.key.span);
        if pair.op == EntryOp::Insert && (found == Ty::NONE || !self.fits(found, Ty::ANY_LIST)) {
            let found = self.show_found(found);
            let error =
                Diagnostic::error(codes::BAD_OPERAND, format!("`+=` in a config adds a list, not {found}"));
            self.report(error.at(pair.value.span, "put this in `[...]`"));
        }
        self.scope.path.truncate(depth);

        let Some(Key { names, is_indexed }) = key else { return *fields = None };
        let Some(name) = names.first() else { return };
        let is_plain = names.len() == 1 && !is_indexed && pair.op != EntryOp::Insert;
        let ty = if is_plain && found != Ty::NONE { found } else { Ty::ANY };
        self.scope.bind_inferred(name, Role::Sibling, ty);
        self.mention_key(name.span, ty);
        if let Some(fields) = fields {
            let ty = if names.len() > 1 { Ty::OPEN_DICT } else { ty };
            fields.push(Field { name: name.text.clone(), ty, span: name.span });
        }
    }

    fn spread(&mut self, value: &Expr, want: Want, fields: &mut Fields, is_last: bool) {
        let ty = self.aside(value);
        if let Kind::Record(index) = *self.types.kind(ty)
            && let record = self.types.record(index)
            && record.fields.len() <= MOST_UNPACKED_FIELDS
        {
            if matches!(value.kind, ExprKind::Name(_)) && self.is_schema_want(want) {
                record.fields.iter().for_each(|field| self.unpacked_field(field, want, value.span, is_last));
            }
            fields.iter_mut().for_each(|fields| fields.extend(record.fields.iter().cloned()));
            return;
        }
        *fields = None;
        if self.is_schema_want(want)
            && let &Kind::Instance(id) = self.types.kind(ty)
            && let Some(shape) = self.shape(id)
        {
            for name in shape.required.iter().take(MOST_UNPACKED_FIELDS) {
                let field = Field { name: name.clone(), ty: Ty::ANY, span: value.span };
                self.unpacked_field(&field, want, Span::NONE, false);
            }
        }
        let may_unpack = |member: Ty| {
            use Kind::{Any, Dict, Instance, None, Record, Schema};
            matches!(self.types.kind(member), Any | None | Dict(..) | Record(_) | Instance(_) | Schema(_))
        };
        if !self.types.is_unknown(ty) && !self.types.members(ty).all(may_unpack) {
            let found = self.show_found(ty);
            let error = Diagnostic::error(codes::BAD_OPERAND, format!("`**` cannot unpack {found}"));
            self.report(error.at(value.span, "this must be a dict or an instance"));
        }
    }

    fn is_schema_want(&self, want: Want) -> bool {
        matches!(self.types.kind(want.ty), Kind::Instance(_))
    }

    /// A later entry may replace the field's value, but cannot take its key away.
    fn unpacked_field(&mut self, field: &Field, want: Want, spread: Span, is_final: bool) {
        if field.name.starts_with('_') {
            return;
        }
        self.scope.path.push(Step::Key(field.name.clone()));
        let error = match self.entry_want(want, &Name { text: field.name.clone(), span: field.span }) {
            Err(error) => Some(*error),
            Ok(want) if is_final && !self.fits(field.ty, want.ty) => {
                Some(self.mismatch(codes::TYPE_MISMATCH, field.ty, want, field.span))
            }
            Ok(_) => None,
        };
        self.diagnostics.extend(error.map(|error| error.at(spread, "unpacked here")));
        self.scope.path.pop();
    }

    pub(super) fn instance(&mut self, instance: &Instance, span: Span) -> Ty {
        let ty = match &instance.schema.parts[..] {
            [root, rest @ ..] => {
                let root = match rest.first() {
                    Some(member) => self.name_before(&root.text, root.span, &member.text),
                    None => self.name(&root.text, root.span),
                };
                rest.iter().fold(root, |ty, name| self.select(ty, name))
            }
            [] => Ty::ANY,
        };
        let kind = self.types.kind(ty).clone();
        if matches!(kind, Kind::Any | Kind::Union(_)) {
            return self.leniently(span, |this| {
                this.unchecked_arguments(&instance.args);
                this.infer(&instance.config, Want::ANY);
                Ty::ANY
            });
        }
        if !matches!(kind, Kind::Schema(_)) {
            self.unchecked_arguments(&instance.args);
        }
        let result = match kind {
            Kind::Schema(id) => {
                self.check_required(id, instance);
                self.construct(id, &instance.args, span)
            }
            Kind::Instance(_) => ty,
            Kind::Dict(..) | Kind::Record(_) => Ty::ANY_DICT,
            _ => {
                let found = self.show_found(ty);
                let message =
                    format!("`{}` is not a schema, so `{{...}}` cannot follow it", dotted(&instance.schema));
                self.fail(
                    Diagnostic::error(codes::NOT_CALLABLE, message)
                        .at(instance.schema.span, format!("this is {found}")),
                )
            }
        };
        if matches!(instance.config.kind, ExprKind::DictComprehension(..)) {
            let error =
                Diagnostic::error(codes::BAD_OPERAND, "an instance takes entries, not a comprehension");
            self.report(error.at(instance.config.span, "unpack it, as in `{**{k: v for ...}}`"));
        }
        let want = Want::new(result, Span::NONE);
        self.infer(&instance.config, if self.is_schema_want(want) { want } else { Want::ANY });
        result
    }

    /// Reports required attributes that nothing can still supply. The evaluator finds the other cases.
    fn check_required(&mut self, id: SchemaId, instance: &Instance) {
        let ExprKind::Config(entries) = &instance.config.kind else { return };
        let lineage = self.lineage(id);
        let Some(shape) = lineage.shapes.first().filter(|shape| !shape.required.is_empty()) else { return };
        let is_plain = lineage.shapes.len() == 1 && !lineage.is_open && shape.index.is_none();
        if self.scope.may_be_partial || !is_plain {
            return;
        }
        let head = |entry: &Entry| match entry {
            Entry::Pair(pair) if !self.is_loop_key(&pair.key) => head_of(&pair.key).cloned(),
            _ => None,
        };
        let Some(given) = entries.iter().map(head).collect::<Option<FxHashSet<Str>>>() else { return };
        // A misspelt key has its own error, which explains the missing one.
        if !given.iter().all(|name| shape.attributes.contains_key(name)) {
            return;
        }
        const MOST_NAMED: usize = 8;
        let missing: Vec<&Str> =
            shape.required.iter().filter(|name| !given.contains(*name)).take(MOST_NAMED).collect();
        let Some(first) = missing.first() else { return };
        let names: Vec<String> = missing.iter().map(|name| format!("`{name}`")).collect();
        let noun = if missing.len() == 1 { "attribute" } else { "attributes" };
        let message = format!("`{}` lacks the required {noun} {}", self.schema_name(id), names.join(", "));
        let declared = shape.attributes.get(*first).map_or(Span::NONE, |attribute| attribute.span);
        let mut error = Diagnostic::error(codes::MISSING_ATTRIBUTE, message)
            .at(instance.schema.span, format!("set `{first}` in this instance"))
            .at(declared, "declared without `?` or a default");
        self.scope.path.push(Step::Key((*first).clone()));
        error.path = self.scope.field_path();
        self.scope.path.pop();
        self.report(error);
    }
}

/// The first name of a key that is spelt out.
fn head_of(key: &Expr) -> Option<&Str> {
    match &key.kind {
        ExprKind::Name(name) | ExprKind::Literal(Literal::Str(name)) => Some(name),
        ExprKind::Select { value, optional: false, .. } => head_of(value),
        _ => None,
    }
}

/// Whether two entries may add to the same value.
fn may_merge(entries: &[Entry]) -> bool {
    let mut heads = FxHashSet::default();
    entries.len() > 1
        && !entries.iter().all(|entry| match entry {
            Entry::Pair(pair) => head_of(&pair.key).is_some_and(|head| heads.insert(head.as_str())),
            _ => false,
        })
        || matches!(entries, [Entry::If(_)])
}
