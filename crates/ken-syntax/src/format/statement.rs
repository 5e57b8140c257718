//! Statements and definitions.

use ken_source::Span;

use super::expression::Member;
use super::page::Page;
use crate::ast::*;
use crate::literal::Quoted;

impl Member for Stmt {
    fn extent(&self, _: &Page<'_>) -> Span {
        self.span
    }

    fn can_start_line(&self, page: &Page<'_>) -> bool {
        !page.source(self.span).starts_with(['+', '-'])
    }

    fn print_all(page: &mut Page<'_>, body: &[Stmt]) {
        page.statements(body);
    }

    fn print(&self, page: &mut Page<'_>) {
        page.statement(self);
    }

    fn branches(&self) -> Option<&If<Stmt>> {
        if let StmtKind::If(branches) = &self.kind { Some(branches) } else { None }
    }
}

impl Page<'_> {
    pub fn module(&mut self, module: &Module) {
        if let Some(doc) = module.doc {
            self.line(doc, |page| page.copy(doc));
            let apart =
                |first: &Stmt| self.line_of(doc.start) == 0 || self.has_blank_line(doc.end, first.span.start);
            if module.body.first().is_some_and(apart) {
                self.blank_line();
            }
        }
        // On the first line, a long string that is the file's output would be its docstring.
        if let (None, [only]) = (module.doc, &module.body[..])
            && Quoted::new(self.source(only.span)).is_long()
            && self.line_of(only.span.start) > 0
            && !self.has_comment(0, only.span.start)
        {
            self.blank_line();
        }
        self.statements(&module.body);
    }

    /// Something that takes a line of its own, with the comments above and beside it.
    pub fn line(&mut self, span: Span, print: impl FnOnce(&mut Self)) {
        self.comments_before(span.start);
        print(self);
        self.end_line_after(span.end);
    }

    pub fn statements(&mut self, body: &[Stmt]) {
        let mut previous: Option<&Stmt> = None;
        for statement in body {
            if previous.is_some_and(|previous| self.stand_apart(previous, statement)) {
                self.blank_line();
            }
            self.line(statement.span, |page| page.statement(statement));
            match &statement.kind {
                StmtKind::Schema(definition) if definition.kind != SchemaKind::Rule => self.blank_line(),
                StmtKind::If(branches) if branches.otherwise.is_empty() => self.blank_line(),
                _ => {}
            }
            previous = Some(statement);
        }
    }

    /// Where a blank line of the source is kept, and where one is put. These are the reference's habits.
    fn stand_apart(&self, first: &Stmt, second: &Stmt) -> bool {
        match &first.kind {
            StmtKind::Import(_) if !matches!(second.kind, StmtKind::Import(_)) => true,
            StmtKind::Schema(_) | StmtKind::If(_) | StmtKind::Unify { .. } => false,
            StmtKind::Attribute(attribute)
                if attribute.optional || self.source(first.span).starts_with(['@', '"', '\'']) =>
            {
                false
            }
            _ if matches!(&second.kind, StmtKind::Schema(schema) if !schema.decorators.is_empty()) => true,
            _ => self.has_blank_line(first.span.end, second.span.start),
        }
    }

    fn statement(&mut self, statement: &Stmt) {
        match &statement.kind {
            StmtKind::Import(import) => {
                self.write("import ");
                self.write(&".".repeat(import.leading_dots));
                self.dotted(&import.path);
                self.optional(" as ", &import.alias, Self::name);
            }
            StmtKind::TypeAlias { name, ty } => {
                self.write("type ");
                self.name(name);
                self.write(" = ");
                self.ty(ty);
            }
            StmtKind::Assign { targets, ty, value } => {
                for (index, target) in targets.iter().enumerate() {
                    self.target(target);
                    if index == 0 {
                        self.optional(": ", ty, Self::ty);
                    }
                    self.write(" = ");
                }
                self.expr(value);
            }
            StmtKind::Update { target, op, value } => {
                self.target(target);
                self.assignment(Some(*op), value);
            }
            StmtKind::Unify { target, value } => {
                self.name(target);
                self.write(": ");
                self.expr(value);
            }
            StmtKind::Attribute(attribute) => self.attribute(attribute),
            StmtKind::Expr(values) => self.separated(values, ", ", Self::expr),
            StmtKind::Assert(check) => {
                self.write("assert ");
                self.check(check);
            }
            StmtKind::If(branches) => self.branches(branches),
            StmtKind::Schema(definition) => self.definition(definition),
        }
    }

    fn assignment(&mut self, op: Option<BinaryOp>, value: &Expr) {
        self.write(" ");
        self.write(op.map_or("", BinaryOp::symbol));
        self.write("= ");
        self.expr(value);
    }

    fn target(&mut self, target: &Target) {
        self.name(&target.name);
        for step in &target.path {
            match step {
                Step::Field(name) => {
                    self.write(".");
                    self.name(name);
                }
                Step::Index(index) => self.enclosed("[", "]", |page| page.expr(index)),
            }
        }
    }

    fn check(&mut self, check: &Check) {
        self.expr(&check.test);
        self.optional(" if ", &check.guard, Self::expr);
        self.optional(", ", &check.message, Self::expr);
    }

    fn decorators(&mut self, decorators: &[Decorator], decorated: Span) {
        for decorator in decorators {
            self.line(decorator.span, |page| {
                page.write("@");
                page.dotted(&decorator.name);
                page.arguments(&decorator.args, decorator.name.span.end, decorator.span.end);
            });
        }
        self.comments_before(decorated.start);
    }

    fn attribute(&mut self, attribute: &Attribute) {
        self.decorators(&attribute.decorators, attribute.name.span);
        self.double_quoted(attribute.name.span);
        self.write(if attribute.optional { "?: " } else { ": " });
        self.ty(&attribute.ty);
        if let Some((op, value)) = &attribute.default {
            self.assignment(*op, value);
        }
    }

    fn definition(&mut self, definition: &SchemaDef) {
        self.decorators(&definition.decorators, definition.name.span);
        self.write(match definition.kind {
            SchemaKind::Schema => "schema ",
            SchemaKind::Mixin => "mixin ",
            SchemaKind::Protocol => "protocol ",
            SchemaKind::Rule => "rule ",
        });
        self.name(&definition.name);
        if !definition.params.is_empty() {
            self.enclosed("[", "]", |page| page.separated(&definition.params, ", ", Self::parameter));
        }
        if !definition.parents.is_empty() {
            self.enclosed("(", ")", |page| page.separated(&definition.parents, ", ", Self::dotted));
        }
        self.optional(" for ", &definition.host, Self::dotted);
        self.write(":");
        self.indented(|page| page.definition_body(definition));
    }

    fn definition_body(&mut self, definition: &SchemaDef) {
        if let Some(doc) = definition.doc {
            self.line(doc, |page| page.copy(doc));
        }
        self.mixins(&definition.mixins);
        let signature = definition.index_signature.as_ref();
        // The index signature goes first, unless that would take it past a comment.
        let stays = signature.filter(|signature| self.has_comment(0, self.next_code(signature.span.end)));
        let above =
            |statement: &Stmt| stays.is_some_and(|signature| statement.span.start < signature.span.start);
        let (above, below) = definition.body.split_at(definition.body.partition_point(above));
        self.statements(above);
        if let Some(signature) = signature {
            self.line(signature.span, |page| page.index_signature(signature));
        }
        self.statements(below);
        let checks = |page: &mut Self| {
            definition.checks.iter().for_each(|check| page.line(check.span, |page| page.check(check)));
            if let Some(last) = definition.checks.last() {
                page.comments_closing(last.span.end, page.column_of(last.span.start));
            }
        };
        if definition.kind == SchemaKind::Rule {
            checks(self);
        } else if !definition.checks.is_empty() {
            self.blank_line();
            self.write("check:");
            self.indented(checks);
        } else if let Some(last) = definition.body.last() {
            self.comments_closing(definition.span.end, self.column_of(last.span.start));
        }
    }

    fn mixins(&mut self, mixins: &[DottedName]) {
        let Some(last) = mixins.last() else { return };
        self.write("mixin [");
        self.indented(|page| {
            for mixin in mixins {
                page.line(mixin.span, |page| {
                    page.dotted(mixin);
                    page.write(if mixin.span == last.span { "" } else { "," });
                });
            }
            page.comments_before(page.next_code(last.span.end));
        });
        self.write("]");
        self.end_line_after(self.next_code(last.span.end) + 1);
    }

    fn index_signature(&mut self, signature: &IndexSignature) {
        self.write("[");
        if let Some(name) = &signature.key_name {
            self.name(name);
            self.write(": ");
        }
        self.write(if signature.others_only { "..." } else { "" });
        self.ty(&signature.key);
        self.write("]: ");
        self.ty(&signature.value);
        self.optional(" = ", &signature.default, Self::expr);
    }

    pub fn parameter(&mut self, parameter: &Param) {
        self.name(&parameter.name);
        self.optional(": ", &parameter.ty, Self::ty);
        self.optional(" = ", &parameter.default, Self::expr);
    }

    pub fn ty(&mut self, ty: &Type) {
        let inner = |page: &mut Self, ty: &Option<Box<Type>>| ty.iter().for_each(|ty| page.ty(ty));
        match &ty.kind {
            TypeKind::Named(name) => self.dotted(name),
            TypeKind::List(item) => self.enclosed("[", "]", |page| inner(page, item)),
            TypeKind::Dict(key, value) => self.enclosed("{", "}", |page| {
                inner(page, key);
                page.write(":");
                inner(page, value);
            }),
            TypeKind::Union(members) => self.separated(members, " | ", Self::ty),
            TypeKind::Function(params, returns) => {
                self.enclosed("(", ")", |page| page.separated(params, ", ", Self::ty));
                self.optional(" -> ", returns, |page, returns| page.ty(returns));
            }
            _ => self.double_quoted(ty.span),
        }
    }

    /// Copies a token, and changes its single quotes if nothing in it would then need an escape.
    fn double_quoted(&mut self, token: Span) {
        let content = self.source(token).strip_prefix('\'').and_then(|rest| rest.strip_suffix('\''));
        match content.filter(|content| !content.contains(['"', '\'', '\\', '$'])) {
            Some(content) => self.enclosed("\"", "\"", |page| page.write(content)),
            None => self.copy(token),
        }
    }
}
