//! Lists, comprehensions and quantifiers.

use ken_source::{Diagnostic, Span};
use ken_syntax::ast::{Clause, Expr, Item, Name, Pair, Quantifier, QuantifierOp};

use super::scope::{Role, Step};
use super::{Checker, Want};
use crate::codes;
use crate::ty::{Kind, Ty};

/// What one item of a list literal adds to it.
struct Element {
    ty: Ty,
    span: Span,
    /// Its index in the list, if no item before it may add more or fewer than one.
    index: Option<usize>,
}

impl Checker<'_> {
    pub(super) fn list(&mut self, items: &[Item], want: Want, span: Span) -> Ty {
        let item_want = self.item_want(want);
        let mut elements = Vec::with_capacity(items.len());
        let mut index = Some(0);
        for item in items {
            if !matches!(item, Item::Value(_)) {
                index = None;
            }
            elements.push(self.item(item, item_want, index));
            index = index.map(|index| index + 1);
        }
        self.list_of(&elements, item_want, span)
    }

    pub(super) fn list_comprehension(
        &mut self,
        item: &Item,
        clauses: &[Clause],
        want: Want,
        span: Span,
    ) -> Ty {
        let item_want = self.item_want(want);
        let element = self.within(clauses, |this| this.item(item, item_want, None));
        self.list_of(&[element], item_want, span)
    }

    pub(super) fn item_want(&mut self, want: Want) -> Want {
        let items = self.types.members(want.ty).filter_map(|member| match self.types.kind(member) {
            Kind::List(item) => Some(*item),
            _ => None,
        });
        let items: Vec<Ty> = items.collect();
        // Of several list types, the whole list must fit one, which only the caller can see.
        let firm = want.firm && items.len() == 1 && !self.types.is_unknown(want.ty);
        Want { ty: self.types.union(&items), declared: want.declared, firm }
    }

    fn item(&mut self, item: &Item, want: Want, index: Option<usize>) -> Element {
        self.scope.path.push(index.map_or(Step::Each, Step::Index));
        let (ty, span) = match item {
            Item::Value(value) => (self.infer(value, want), value.span),
            Item::Spread(value) => (self.spread_items(value), value.span),
            Item::If(choice) => {
                self.scope.path.pop();
                self.branches(choice, |this, body| {
                    body.iter().for_each(|item| _ = this.item(item, want.as_hint(), None))
                });
                return Element { ty: Ty::ANY, span: Span::NONE, index };
            }
        };
        self.scope.path.pop();
        Element { ty, span, index }
    }

    fn list_of(&mut self, elements: &[Element], want: Want, span: Span) -> Ty {
        let item = self.types.join(elements.iter().map(|element| element.ty));
        if !want.firm || elements.iter().any(|element| element.ty == Ty::ANY) {
            return self.types.list(item);
        }
        for element in elements {
            if !self.fits(element.ty, want.ty) {
                self.scope.path.push(element.index.map_or(Step::Each, Step::Index));
                let error = self.mismatch(codes::TYPE_MISMATCH, element.ty, want, element.span);
                self.report(self.with_site(error, span));
                self.scope.path.pop();
            }
        }
        Ty::ANY_LIST
    }

    fn spread_items(&mut self, value: &Expr) -> Ty {
        let ty = self.aside(value);
        if ty == Ty::NONE || self.types.is_unknown(ty) {
            return Ty::ANY;
        }
        let has_text = self.types.members(ty).any(|member| self.types.base(member) == Ty::STR);
        match self.loop_types(ty) {
            Some(types) if !has_text => types.alone,
            _ => {
                let found = self.show_found(ty);
                let error = Diagnostic::error(codes::BAD_OPERAND, format!("`*` cannot unpack {found}"));
                self.fail(error.at(value.span, "this must be a list, a dict or an instance"))
            }
        }
    }

    pub(super) fn dict_comprehension(&mut self, pair: &Pair, clauses: &[Clause], want: Want) -> Ty {
        let value_want = self.any_entry_want(want);
        let value = self.within(clauses, |this| {
            this.computed_key(&pair.key);
            this.scope.path.push(Step::Each);
            let value = this.infer(&pair.value, value_want.as_hint());
            this.scope.path.pop();
            value
        });
        let value = self.types.widen(value);
        // Values under one key are merged, so a record's keys are not sure.
        let value = if self.dict_parts(value).is_some() { Ty::ANY_DICT } else { value };
        self.types.make(Kind::Dict(Ty::ANY, value))
    }

    pub(super) fn quantifier(&mut self, quantifier: &Quantifier) -> Ty {
        let mark = self.scope.mark();
        let source = self.bind_loop(&quantifier.first, quantifier.second.as_ref(), &quantifier.source);
        quantifier.guard.iter().for_each(|guard| _ = self.aside(guard));
        let result = self.aside(&quantifier.test);
        self.scope.release(mark);
        match quantifier.op {
            QuantifierOp::All | QuantifierOp::Any => Ty::BOOL,
            QuantifierOp::Map => self.types.list(result),
            QuantifierOp::Filter => match self.types.kind(source) {
                Kind::List(_) | Kind::Dict(..) => source,
                Kind::Record(_) => Ty::OPEN_DICT,
                _ => Ty::ANY,
            },
        }
    }

    fn within<T>(&mut self, clauses: &[Clause], body: impl FnOnce(&mut Self) -> T) -> T {
        let mark = self.scope.mark();
        for clause in clauses {
            self.bind_loop(&clause.first, clause.second.as_ref(), &clause.source);
            clause.filters.iter().for_each(|filter| _ = self.aside(filter));
        }
        let result = body(self);
        self.scope.release(mark);
        result
    }

    /// Binds a loop's variables, and gives the type of what it runs over.
    fn bind_loop(&mut self, first: &Name, second: Option<&Name>, source: &Expr) -> Ty {
        let ty = self.aside(source);
        let types = self.loop_types(ty).unwrap_or_else(|| {
            let found = self.show_found(ty);
            let error = Diagnostic::error(codes::BAD_OPERAND, format!("a loop cannot run over {found}"))
                .at(source.span, "this must be a list, a dict, an instance or a text");
            let is_count = self.types.base(ty) == Ty::INT;
            self.report(if is_count {
                error.hint("to count up to a number, write `range(n)`")
            } else {
                error
            });
            LoopTypes::UNKNOWN
        });
        let first_ty = if second.is_some() { types.key } else { types.alone };
        for (name, ty) in [(first, first_ty)].into_iter().chain(second.map(|name| (name, types.value))) {
            self.mention(name.span, ty, name.span);
            self.scope.bind_inferred(name, Role::Loop, ty);
        }
        ty
    }

    fn loop_types(&self, ty: Ty) -> Option<LoopTypes> {
        let indexed = |item| LoopTypes { alone: item, key: Ty::INT, value: item };
        let keyed = |key, value| LoopTypes { alone: key, key, value };
        Some(match self.types.kind(self.types.base(ty)) {
            Kind::Str => indexed(Ty::STR),
            Kind::List(item) => indexed(*item),
            Kind::Dict(key, value) => keyed(*key, *value),
            Kind::Record(index) => keyed(Ty::STR, self.if_uniform(self.types.record(*index).values)),
            Kind::Instance(_) => keyed(Ty::STR, Ty::ANY),
            Kind::Any | Kind::Schema(_) => LoopTypes::UNKNOWN,
            Kind::Union(members)
                if members.contains(&Ty::ANY)
                    || members.iter().all(|member| self.loop_types(*member).is_some()) =>
            {
                LoopTypes::UNKNOWN
            }
            _ => return None,
        })
    }
}

/// The types of the variable in `for x in`, and of the two in `for key, value in`.
struct LoopTypes {
    alone: Ty,
    key: Ty,
    value: Ty,
}

impl LoopTypes {
    const UNKNOWN: LoopTypes = LoopTypes { alone: Ty::ANY, key: Ty::ANY, value: Ty::ANY };
}
