//! The rules for schemas, mixins, protocols and rules themselves.

use ken_source::{Diagnostic, Span, Str};
use ken_syntax::ast::{self, Decorator, SchemaKind, StmtKind};
use rustc_hash::FxHashMap;

use super::annotation::dotted;
use super::scope::{Role, Step};
use super::shape::{Link, Shape};
use super::{Checker, Want};
use crate::codes;
use crate::ty::{Kind, Parameter, SchemaId, Signature, Ty};

impl Checker<'_> {
    pub(super) fn check_definition(&mut self, id: SchemaId) {
        let Some(shape) = self.shape(id) else { return };
        self.in_package(id.package, |this| {
            let ty = this.types.make(Kind::Schema(id));
            this.mention(shape.syntax.name.span, ty, shape.syntax.name.span);
            this.decorators(&shape.syntax.decorators);
            this.check_links(&shape);
            this.check_for_cycle(id);
            if shape.syntax.kind == SchemaKind::Protocol {
                this.check_protocol(&shape.syntax);
            }
            this.scope.schema = Some(id);
            this.scope.may_be_partial = true;
            this.check_body(&shape);
        });
    }

    fn check_links(&mut self, shape: &Shape) {
        for parent in &shape.parents {
            match (shape.kind, self.kind_of(*parent)) {
                (SchemaKind::Rule, Some(SchemaKind::Schema | SchemaKind::Mixin | SchemaKind::Protocol)) => {
                    self.bad_link(parent.span, "a rule can inherit only from rules", "this is no rule");
                }
                (_, Some(SchemaKind::Mixin)) => {
                    let label = "list it in the body instead, as `mixin [...]`";
                    self.bad_link(parent.span, "a mixin cannot be inherited from", label);
                }
                (_, Some(SchemaKind::Protocol)) => {
                    let label = "only a mixin or a rule can name a protocol, after `for`";
                    self.bad_link(parent.span, "a protocol cannot be inherited from", label);
                }
                _ => {}
            }
        }
        for (mixin, name) in shape.mixins.iter().zip(&shape.syntax.mixins) {
            let is_named_so = name.parts.last().is_some_and(|last| last.text.ends_with("Mixin"));
            if !is_named_so || self.kind_of(*mixin).is_some_and(|kind| kind != SchemaKind::Mixin) {
                let message = format!("`{}` cannot be used as a mixin", dotted(name));
                self.bad_link(mixin.span, &message, "a mixin's name must end in `Mixin`");
            }
        }
        let Some(host) = shape.host else { return };
        if !matches!(shape.kind, SchemaKind::Mixin | SchemaKind::Rule) {
            self.bad_link(host.span, "only a mixin or a rule can be `for` a protocol", "remove this");
        } else if self.kind_of(host).is_some_and(|kind| kind != SchemaKind::Protocol) {
            self.bad_link(host.span, "a protocol must follow `for`", "this is no protocol");
        }
    }

    fn kind_of(&mut self, link: Link) -> Option<SchemaKind> {
        Some(self.shape(link.target?)?.kind)
    }

    fn bad_link(&mut self, span: Span, message: &str, label: &str) {
        self.report(Diagnostic::error(codes::BAD_INHERITANCE, message).at(span, label));
    }

    /// Searches each definition's parents once, however many descend from it.
    fn check_for_cycle(&mut self, start: SchemaId) {
        if !self.searched.insert(start) {
            return;
        }
        // Each definition on the way up, and how many of its parents have been followed.
        let mut trail = vec![(start, 0)];
        let mut positions = FxHashMap::from_iter([(start, 0)]);
        while let Some((id, followed)) = trail.last_mut() {
            let Some(link) = self.shape(*id).and_then(|shape| shape.parents.get(*followed).copied()) else {
                positions.remove(id);
                trail.pop();
                continue;
            };
            *followed += 1;
            let Some(parent) = link.target else { continue };
            if let Some(position) = positions.get(&parent) {
                return self.report_cycle(&trail[*position..]);
            }
            if self.searched.insert(parent) {
                positions.insert(parent, trail.len());
                trail.push((parent, 0));
            }
        }
    }

    fn report_cycle(&mut self, ring: &[(SchemaId, usize)]) {
        let names: Vec<&str> =
            ring.iter().chain(ring.first()).map(|(id, _)| &**self.schema_name(*id)).collect();
        let message = format!("`{}` inherits from itself, in the cycle {}", names[0], names.join(" -> "));
        let mut error = Diagnostic::error(codes::BAD_INHERITANCE, message);
        for (id, followed) in ring {
            let link = self.shape(*id).and_then(|shape| shape.parents.get(followed - 1).copied());
            error = error.at(link.map_or(Span::NONE, |link| link.span), "inherited here");
        }
        self.report(error);
    }

    fn check_protocol(&mut self, syntax: &ast::SchemaDef) {
        if !syntax.name.text.ends_with("Protocol") {
            let error = Diagnostic::error(codes::BAD_DEFINITION, "a protocol's name must end in `Protocol`");
            self.report(error.at(syntax.name.span, format!("call it `{}Protocol`", syntax.name.text)));
        }
        let is_allowed = |kind: &StmtKind| matches!(kind, StmtKind::Attribute(_) | StmtKind::Expr(_));
        let statements = syntax
            .body
            .iter()
            .filter(|statement| !is_allowed(&statement.kind))
            .map(|statement| statement.span);
        if let Some(span) = statements.chain(syntax.checks.iter().map(|check| check.span)).next() {
            let error = Diagnostic::error(codes::BAD_DEFINITION, "a protocol can only declare attributes");
            self.report(error.at(span, "move this to a mixin").at(syntax.name.span, "in this protocol"));
        }
    }

    fn check_body(&mut self, shape: &Shape) {
        let syntax = &shape.syntax;
        self.bind_parameters(&syntax.params, &shape.constructor.params);
        let key_name = syntax.index_signature.as_ref().and_then(|index| index.key_name.as_ref());
        for name in syntax.params.iter().map(|param| &param.name).chain(key_name) {
            if let Some(attribute) = shape.attributes.get(&name.text) {
                let message = format!("`{}` is already the name of an attribute", name.text);
                let error = Diagnostic::error(codes::DUPLICATE_NAME, message).at(name.span, "rename this");
                self.report(error.at(attribute.span, "the attribute"));
            }
        }
        if let (Some(written), Some(index)) = (&syntax.index_signature, shape.index) {
            if !self.types.members(index.key.ty).all(|member| self.types.base(member) == Ty::STR) {
                let message = format!("the keys of a schema are text, not {}", self.show(index.key.ty));
                let error =
                    Diagnostic::error(codes::BAD_TYPE, message).at(written.key.span, "write `str` here");
                self.report(error.at(syntax.name.span, "in this schema"));
            }
            if let Some(name) = key_name {
                self.scope.bind_inferred(name, Role::Parameter, Ty::STR);
            }
            if let Some(default) = &written.default {
                self.require(default, index.value, written.span);
            }
        }
        for statement in &syntax.body {
            match &statement.kind {
                StmtKind::Attribute(attribute) => self.check_attribute(shape, attribute),
                _ => _ = self.statement(statement),
            }
        }
        syntax.checks.iter().for_each(|check| self.assertion(check));
    }

    fn check_attribute(&mut self, shape: &Shape, written: &ast::Attribute) {
        let name = &written.name;
        let Some(first) = shape.attributes.get(&name.text) else { return };
        let is_first = first.span == name.span;
        let want = if is_first { first.want } else { Want::new(self.resolve(&written.ty), written.ty.span) };
        self.mention(name.span, want.ty, name.span);
        self.decorators(&written.decorators);

        let lineage = self.lineage(shape.id);
        let mut ancestors = lineage.shapes[..lineage.ancestors].iter().skip(1);
        let earlier = if is_first {
            ancestors.find_map(|ancestor| ancestor.attributes.get(&name.text))
        } else {
            Some(first)
        };
        if let Some(earlier) = earlier {
            // A variable in the place of a type says nothing, so it cannot be said to widen one.
            let is_variable = want.ty == Ty::ANY && matches!(written.ty.kind, ast::TypeKind::Named(_));
            if !is_variable && !self.narrows(want.ty, earlier.want.ty) {
                let before = self.show(earlier.want.ty);
                let now = self.show(want.ty);
                let message = format!("the type of `{}` cannot change from {before} to {now}", name.text);
                let error = Diagnostic::error(codes::TYPE_MISMATCH, message)
                    .at(name.span, "declared again here")
                    .at(earlier.span, "first declared here")
                    .with_mismatch(before, now)
                    .hint("a later declaration can only narrow the type");
                self.report(error);
            } else if written.optional && !earlier.optional {
                let message = format!("`{}` is required, and cannot be made optional", name.text);
                let error =
                    Diagnostic::error(codes::BAD_INHERITANCE, message).at(name.span, "remove the `?`");
                self.report(error.at(earlier.span, "required here"));
            }
        }
        let covers_all = shape.syntax.index_signature.as_ref().is_some_and(|index| !index.others_only);
        if let Some(index) = shape.index.filter(|index| covers_all && !self.narrows(want.ty, index.value.ty))
        {
            let wanted = self.show(index.value.ty);
            let found = self.show(want.ty);
            let message = format!("`{}` is {found}, but every attribute here must be {wanted}", name.text);
            let error = Diagnostic::error(codes::TYPE_MISMATCH, message)
                .at(name.span, "declared here")
                .at(index.value.declared, "by this index signature")
                .with_mismatch(wanted, found)
                .hint("write the signature as `[...str]` to leave declared attributes out of it");
            self.report(error);
        }
        if let Some((op, default)) = &written.default {
            self.scope.path.push(Step::Key(name.text.clone()));
            let found = self.require(default, want, name.span);
            if let (Some(op), Ty::STR | Ty::FLOAT | Ty::BOOL) = (op, want.ty) {
                self.binary(*op, want.ty, found, name.span.to(default.span));
            }
            self.scope.path.pop();
        }
    }

    fn decorators(&mut self, decorators: &[Decorator]) {
        for decorator in decorators {
            let name = dotted(&decorator.name);
            let optional =
                |(name, ty)| Parameter { name: Some(Str::from(name)), ty, required: false, span: Span::NONE };
            match name.as_str() {
                "deprecated" => {
                    let params =
                        [("version", Ty::STR), ("reason", Ty::STR), ("strict", Ty::BOOL)].map(optional);
                    self.arguments(
                        &name,
                        &Signature::new(params.into(), Ty::ANY),
                        &decorator.args,
                        decorator.span,
                    );
                }
                "info" => self.unchecked_arguments(&decorator.args),
                _ => self.report(
                    Diagnostic::error(codes::UNKNOWN_NAME, format!("there is no decorator `@{name}`"))
                        .at(decorator.name.span, "not found")
                        .suggest(&name, ["deprecated", "info"])
                        .hint("the decorators are `@deprecated` and `@info`"),
                ),
            }
        }
    }
}
