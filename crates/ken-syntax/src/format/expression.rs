//! Expressions, and the members of lists and configs.

use ken_source::Span;

use super::page::Page;
use crate::ast::*;

/// A statement, a list's item or a config's entry.
pub(super) trait Member: Sized {
    /// It may leave out a leading `if`, `*` or `**`, which is on the same line.
    fn extent(&self, page: &Page<'_>) -> Span;
    fn print(&self, page: &mut Page<'_>);
    fn branches(&self) -> Option<&If<Self>>;

    fn can_start_line(&self, _: &Page<'_>) -> bool {
        true
    }

    fn print_all(page: &mut Page<'_>, members: &[Self]) {
        members.iter().for_each(|member| page.line(member.extent(page), |page| member.print(page)));
    }
}

fn extent_of_branches<T: Member>(branches: &If<T>, page: &Page<'_>) -> Span {
    let first = branches.branches.first().map_or(Span::NONE, |branch| branch.condition.span);
    let last = branches.otherwise.last().or_else(|| branches.branches.last()?.body.last());
    last.map_or(first, |last| first.to(last.extent(page)))
}

impl Member for Item {
    fn extent(&self, page: &Page<'_>) -> Span {
        match self {
            Item::Value(value) | Item::Spread(value) => value.span,
            Item::If(branches) => extent_of_branches(branches, page),
        }
    }

    fn print(&self, page: &mut Page<'_>) {
        match self {
            Item::Value(value) => page.expr(value),
            Item::Spread(value) => page.enclosed("*", "", |page| page.expr(value)),
            Item::If(branches) => page.branches(branches),
        }
    }

    fn branches(&self) -> Option<&If<Item>> {
        if let Item::If(branches) = self { Some(branches) } else { None }
    }
}

impl Member for Entry {
    fn extent(&self, page: &Page<'_>) -> Span {
        match self {
            Entry::Pair(pair) => pair.key.span.to(pair.value.span),
            Entry::Spread(value) => value.span,
            Entry::If(branches) => extent_of_branches(branches, page),
        }
    }

    fn print(&self, page: &mut Page<'_>) {
        match self {
            Entry::Pair(pair) => page.pair(pair),
            Entry::Spread(value) => page.enclosed("**", "", |page| page.expr(value)),
            Entry::If(branches) => page.branches(branches),
        }
    }

    fn branches(&self) -> Option<&If<Entry>> {
        if let Entry::If(branches) = self { Some(branches) } else { None }
    }
}

impl Page<'_> {
    pub fn name(&mut self, name: &Name) {
        self.copy(name.span);
    }

    pub fn dotted(&mut self, name: &DottedName) {
        self.separated(&name.parts, ".", Self::name);
    }

    pub fn enclosed(&mut self, open: &str, close: &str, inside: impl FnOnce(&mut Self)) {
        self.write(open);
        inside(self);
        self.write(close);
    }

    pub fn optional<T>(&mut self, prefix: &str, part: &Option<T>, print: impl FnOnce(&mut Self, &T)) {
        if let Some(part) = part {
            self.write(prefix);
            print(self, part);
        }
    }

    pub fn expr(&mut self, expr: &Expr) {
        match &expr.kind {
            ExprKind::Literal(_) | ExprKind::Interpolation(_) | ExprKind::Name(_) | ExprKind::Error => {
                self.copy(expr.span);
            }
            ExprKind::Paren(inner) => self.enclosed("(", ")", |page| page.expr(inner)),
            ExprKind::Unary(op, operand) => self.enclosed(unary_symbol(*op), "", |page| page.expr(operand)),
            ExprKind::Binary(op, left, right) => {
                self.expr(left);
                self.operation(op.symbol(), right);
            }
            ExprKind::Logic(op, left, right) => {
                self.expr(left);
                self.operation(if *op == LogicOp::And { "and" } else { "or" }, right);
            }
            ExprKind::Compare(first, rest) => {
                self.expr(first);
                rest.iter().for_each(|(op, operand)| self.operation(compare_symbol(*op), operand));
            }
            ExprKind::Cast(value, ty) => {
                self.expr(value);
                self.write(" as ");
                self.ty(ty);
            }
            ExprKind::Conditional { then, condition, otherwise } => {
                self.expr(then);
                self.operation("if", condition);
                self.operation("else", otherwise);
            }
            ExprKind::Select { value, name, optional } => {
                self.expr(value);
                self.write(if *optional { "?." } else { "." });
                self.name(name);
            }
            ExprKind::Index { value, index, optional } => {
                self.expr(value);
                self.enclosed(if *optional { "?[" } else { "[" }, "]", |page| page.expr(index));
            }
            ExprKind::Slice { value, bounds, optional } => {
                self.expr(value);
                self.enclosed(if *optional { "?[" } else { "[" }, "]", |page| {
                    page.separated(&bounds[..], ":", |page, bound| page.optional("", bound, Self::expr));
                });
            }
            ExprKind::Call { callee, args } => {
                self.expr(callee);
                self.arguments(args, callee.span.end, expr.span.end);
            }
            ExprKind::List(items) => self.members(["[", "]"], items, expr.span, false),
            ExprKind::Config(entries) => {
                let wraps_config = matches!(
                    entries[..],
                    [Entry::Pair(Pair { value: Expr { kind: ExprKind::Config(_), .. }, .. })]
                );
                self.members(["{", "}"], entries, expr.span, wraps_config);
            }
            ExprKind::ListComprehension(item, clauses) => {
                let head = (item.extent(self), item.branches().is_some());
                self.comprehension(["[", "]"], expr.span, head, |page| item.print(page), clauses);
            }
            ExprKind::DictComprehension(pair, clauses) => {
                let head = (pair.key.span.to(pair.value.span), false);
                self.comprehension(["{", "}"], expr.span, head, |page| page.pair(pair), clauses);
            }
            ExprKind::Instance(instance) => {
                self.dotted(&instance.schema);
                if !instance.args.is_empty() {
                    self.arguments(&instance.args, instance.schema.span.end, instance.config.span.start);
                }
                self.write(" ");
                self.expr(&instance.config);
            }
            ExprKind::Quantifier(quantifier) => self.quantifier(quantifier, expr.span),
            ExprKind::Lambda(lambda) => self.lambda(lambda, expr.span),
        }
    }

    fn operation(&mut self, symbol: &str, operand: &Expr) {
        self.enclosed(" ", " ", |page| page.write(symbol));
        self.expr(operand);
    }

    fn pair(&mut self, pair: &Pair) {
        self.expr(&pair.key);
        let is_shorthand = pair.key.span == pair.value.span;
        if !is_shorthand {
            self.write(match pair.op {
                EntryOp::Union => ": ",
                EntryOp::Override => " = ",
                EntryOp::Insert => " += ",
            });
            self.expr(&pair.value);
        }
    }

    /// Whether a comment stands in `whole` but in none of its `parts`.
    fn has_comment_among(&self, whole: Span, parts: impl IntoIterator<Item = Span>) -> bool {
        let mut start = whole.start;
        let mut parts = parts.into_iter();
        parts.any(|part| self.has_comment(std::mem::replace(&mut start, part.end), part.start))
            || self.has_comment(start, whole.end)
    }

    /// Brackets with their content on the lines between. `inside` is the source from bracket to bracket.
    fn broken(&mut self, [open, close]: [&str; 2], inside: Span, content: impl FnOnce(&mut Self)) {
        self.write(open);
        self.end_line_after(inside.start + 1);
        self.indented(|page| {
            content(page);
            page.comments_before(inside.end);
        });
        self.write(close);
    }

    /// They stay on the opening bracket's line if they all start there.
    fn members<T: Member>(&mut self, brackets: [&str; 2], members: &[T], span: Span, always_broken: bool) {
        let below = |member: &T| {
            member.branches().is_some() || !self.on_one_line(span.start, member.extent(self).start)
        };
        let extents = members.iter().map(|member| member.extent(self));
        if always_broken || members.iter().any(below) || self.has_comment_among(span, extents) {
            self.broken(brackets, span, |page| T::print_all(page, members));
        } else {
            self.enclosed(brackets[0], brackets[1], |page| {
                page.separated(members, ", ", |page, member| member.print(page))
            });
        }
    }

    pub fn branches<T: Member>(&mut self, branches: &If<T>) {
        let mut end = 0;
        for (index, branch) in branches.branches.iter().enumerate() {
            if index > 0 {
                self.comments_before(branch.condition.span.start);
            }
            self.enclosed(if index == 0 { "if " } else { "elif " }, ":", |page| page.expr(&branch.condition));
            end = self.block(branch.condition.span.end, &branch.body);
        }
        if !branches.otherwise.is_empty() {
            let keyword = self.next_code(end);
            self.comments_before(keyword);
            self.write("else:");
            self.block(keyword + "else".len() as u32, &branches.otherwise);
        }
    }

    /// Returns where the block ends in the source.
    fn block<T: Member>(&mut self, header_end: u32, body: &[T]) -> u32 {
        let last = body.last().map_or(Span::NONE, |last| last.extent(self));
        if matches!(body, [only] if !only.can_start_line(self)) {
            self.write(" ");
            T::print_all(self, body);
            return last.end;
        }
        self.end_line_after(header_end);
        self.indented(|page| {
            T::print_all(page, body);
            page.comments_closing(last.end, page.column_of(last.start));
        });
        last.end
    }

    /// Arguments are put on one line, unless comments stand between them.
    pub fn arguments(&mut self, args: &[Arg], callee_end: u32, end: u32) {
        let extent =
            |arg: &Arg| arg.name.as_ref().map_or(arg.value.span, |name| name.span.to(arg.value.span));
        let argument = |page: &mut Self, arg: &Arg| {
            if let Some(name) = &arg.name {
                page.enclosed("", "=", |page| page.name(name));
            }
            page.expr(&arg.value);
        };
        let span = Span::new(self.next_code(callee_end), end);
        if !self.has_comment_among(span, args.iter().map(extent)) {
            return self.enclosed("(", ")", |page| page.separated(args, ", ", argument));
        }
        self.broken(["(", ")"], span, |page| {
            args.iter().for_each(|arg| {
                page.line(extent(arg), |page| page.enclosed("", ",", |page| argument(page, arg)))
            });
        });
    }

    /// A comprehension is put on one line, unless its item is an `if` or comments stand between its parts.
    fn comprehension(
        &mut self,
        brackets: [&str; 2],
        span: Span,
        (head, always_broken): (Span, bool),
        print_head: impl FnOnce(&mut Self),
        clauses: &[Clause],
    ) {
        let extent =
            |clause: &Clause| clause.first.span.to(clause.filters.last().unwrap_or(&clause.source).span);
        if always_broken
            || self.has_comment_among(span, std::iter::once(head).chain(clauses.iter().map(extent)))
        {
            self.broken(brackets, span, |page| {
                page.line(head, print_head);
                clauses.iter().for_each(|clause| page.line(extent(clause), |page| page.clause(clause)));
            });
        } else {
            self.enclosed(brackets[0], brackets[1], |page| {
                print_head(page);
                clauses.iter().for_each(|clause| page.enclosed(" ", "", |page| page.clause(clause)));
            });
        }
    }

    fn clause(&mut self, clause: &Clause) {
        self.loop_head("for ", &clause.first, &clause.second, &clause.source);
        clause.filters.iter().for_each(|filter| self.operation("if", filter));
    }

    fn loop_head(&mut self, keyword: &str, first: &Name, second: &Option<Name>, source: &Expr) {
        self.write(keyword);
        self.name(first);
        self.optional(", ", second, Self::name);
        self.operation("in", source);
    }

    fn quantifier(&mut self, quantifier: &Quantifier, span: Span) {
        let keyword = match quantifier.op {
            QuantifierOp::All => "all ",
            QuantifierOp::Any => "any ",
            QuantifierOp::Filter => "filter ",
            QuantifierOp::Map => "map ",
        };
        self.loop_head(keyword, &quantifier.first, &quantifier.second, &quantifier.source);
        let test = |page: &mut Self| {
            page.expr(&quantifier.test);
            page.optional(" if ", &quantifier.guard, Self::expr);
        };
        let braces = Span::new(self.next_code(quantifier.source.span.end), span.end);
        let extent = quantifier.test.span.to(quantifier.guard.as_ref().unwrap_or(&quantifier.test).span);
        if self.on_one_line(braces.start, extent.start) {
            self.enclosed(" {", "}", test);
        } else {
            self.broken([" {", "}"], braces, |page| page.line(extent, test));
        }
    }
}

fn unary_symbol(op: UnaryOp) -> &'static str {
    match op {
        UnaryOp::Plus => "+",
        UnaryOp::Minus => "-",
        UnaryOp::Invert => "~",
        UnaryOp::Not => "not ",
    }
}

fn compare_symbol(op: CompareOp) -> &'static str {
    match op {
        CompareOp::Equal => "==",
        CompareOp::NotEqual => "!=",
        CompareOp::Less => "<",
        CompareOp::LessOrEqual => "<=",
        CompareOp::Greater => ">",
        CompareOp::GreaterOrEqual => ">=",
        CompareOp::In => "in",
        CompareOp::NotIn => "not in",
        CompareOp::Is => "is",
        CompareOp::IsNot => "is not",
    }
}
