//! From a schema's checks and assertions to [`Term`]s.

use std::rc::Rc;

use ken::Json;
use ken_source::{Span, Str};
use ken_syntax::ast::{
    self, Arg, BinaryOp, CompareOp, Expr, ExprKind, Item, Literal, LogicOp, Quantifier, QuantifierOp, Stmt,
    StmtKind, UnaryOp,
};
use ken_types::{ImportTarget, PackageId};
use rustc_hash::FxHashSet;
use serde_json::json;

use super::attributes::own_names;
use super::{Layer, Reader};
use crate::json_schema::logic::takes;
use crate::model::{Check, Initial, SchemaId, Type};
use crate::term::{Arithmetic, Each, Order, Over, Place, Step, Term, TextTest};

/// A term, or why there is none.
type Lowered<T = Term> = Result<T, String>;

/// A longer check is left out, which bounds the work of every later step.
const MOST_TERMS: usize = 500;

struct Lowerer<'a, 'm> {
    reader: &'a mut Reader<'m>,
    schema: SchemaId,
    package: PackageId,
    own_names: &'a FxHashSet<Str>,
    /// The variables of the quantifiers around the expression. One that no format can name has no type.
    variables: Vec<(Str, Option<Type>)>,
    terms: usize,
}

impl Reader<'_> {
    pub(super) fn checks(&mut self, schema: SchemaId, layers: &[Layer]) -> Vec<Check> {
        let own_names = &own_names(layers);
        let mut checks = Vec::new();
        for layer in layers {
            let mut lowerer = Lowerer {
                reader: self,
                schema,
                package: layer.package,
                own_names,
                variables: Vec::new(),
                terms: 0,
            };
            lowerer.add_assertions(&layer.syntax.body, false, &mut checks);
            checks.extend(layer.syntax.checks.iter().map(|check| lowerer.check(check)));
        }
        checks
    }
}

impl Lowerer<'_, '_> {
    fn add_assertions(&mut self, body: &[Stmt], is_conditional: bool, checks: &mut Vec<Check>) {
        for statement in body {
            match &statement.kind {
                StmtKind::Assert(assertion) if is_conditional => {
                    let term =
                        Err("it stands in an `if`: write it in the `check` block, with a guard".to_owned());
                    checks.push(Check { term, ..self.check(assertion) });
                }
                StmtKind::Assert(assertion) => checks.push(self.check(assertion)),
                StmtKind::If(choice) => {
                    choice.branches.iter().for_each(|branch| self.add_assertions(&branch.body, true, checks));
                    self.add_assertions(&choice.otherwise, true, checks);
                }
                _ => {}
            }
        }
    }

    fn check(&mut self, check: &ast::Check) -> Check {
        self.terms = 0;
        let span = Span::new(check.test.span.start, check.guard.as_ref().unwrap_or(&check.test).span.end);
        let message = check.message.as_ref().and_then(|message| self.text(message).ok());
        let term = self.guarded(&check.test, check.guard.as_ref());
        Check { span, written: self.reader.text(span), message, term }
    }

    fn guarded(&mut self, test: &Expr, guard: Option<&Expr>) -> Lowered {
        let test = self.term(test)?;
        Ok(match guard {
            Some(guard) => test.guarded_by(self.term(guard)?),
            None => test,
        })
    }

    fn is_own(&self, name: &Str) -> bool {
        self.own_names.contains(name) || self.variables.iter().any(|(variable, _)| variable == name)
    }

    fn term(&mut self, expression: &Expr) -> Lowered {
        self.terms += 1;
        if self.terms > MOST_TERMS {
            return Err(format!("it has over {MOST_TERMS} parts"));
        }
        match &expression.kind {
            ExprKind::Literal(Literal::Undefined) => return Ok(Term::Undefined),
            ExprKind::Paren(inner) => return self.term(inner),
            // As data, a list would lose its `Undefined`.
            ExprKind::List(items) if items.iter().any(|item| !is_plain_literal(item)) => {
                return self.list(items).or_else(|_| self.constant(expression));
            }
            _ => {}
        }
        if !self.reader.constants.words_in(expression.span).iter().any(|word| self.is_own(word)) {
            return self.constant(expression);
        }
        match &expression.kind {
            ExprKind::Name(_) | ExprKind::Select { .. } => self.place(expression).map(Term::Place),
            ExprKind::Unary(UnaryOp::Not, operand) => Ok(self.term(operand)?.negated()),
            ExprKind::Logic(LogicOp::And, left, right) => Ok(self.term(left)?.and(self.term(right)?)),
            ExprKind::Logic(LogicOp::Or, left, right) => Ok(self.term(left)?.or(self.term(right)?)),
            ExprKind::Conditional { then, condition, otherwise } => {
                let then = self.term(then)?.guarded_by(self.term(condition)?);
                let term = then.and(self.term(condition)?.or(self.term(otherwise)?));
                if term.ty() == Type::Bool { Ok(term) } else { Err(self.unknown(expression)) }
            }
            ExprKind::Compare(first, rest) => self.comparisons(first, rest),
            ExprKind::Binary(op, left, right) => {
                let op = arithmetic(*op).ok_or_else(|| self.unknown(expression))?;
                Ok(Term::Arithmetic(op, self.term(left)?.into(), self.term(right)?.into()))
            }
            ExprKind::Call { callee, args } => {
                self.call(callee, args).unwrap_or_else(|| Err(self.unknown(expression)))
            }
            ExprKind::Quantifier(quantifier) => self.each(quantifier, expression),
            _ => Err(self.unknown(expression)),
        }
    }

    fn unknown(&self, expression: &Expr) -> String {
        format!("`{}` has no counterpart there", self.reader.text(expression.span))
    }

    fn constant(&mut self, expression: &Expr) -> Lowered {
        let variables = &self.variables;
        let is_own = |name: &Str| {
            self.own_names.contains(name) || variables.iter().any(|(variable, _)| variable == name)
        };
        match self.reader.constant(self.package, expression, is_own) {
            Some(Json::Array(items)) => Ok(Term::List(items.into_iter().map(Term::Constant).collect())),
            Some(value) => Ok(Term::Constant(value)),
            None => Err(format!("`{}` is not a constant", self.reader.text(expression.span))),
        }
    }

    fn text(&mut self, expression: &Expr) -> Lowered<String> {
        match self.constant(expression)? {
            Term::Constant(Json::String(text)) => Ok(text),
            _ => Err(self.unknown(expression)),
        }
    }

    fn list(&mut self, items: &[Item]) -> Lowered {
        let item = |item: &Item| match item {
            Item::Value(value) => self.term(value),
            Item::Spread(_) | Item::If(_) => Err("its list is not written out".to_owned()),
        };
        items.iter().map(item).collect::<Lowered<_>>().map(Term::List)
    }

    fn place(&mut self, expression: &Expr) -> Lowered<Place> {
        let (mut place, name, is_safe) = match &expression.kind {
            ExprKind::Paren(inner) => return self.place(inner),
            ExprKind::Name(name) => match self.variables.iter().rfind(|(variable, _)| variable == name) {
                Some((_, Some(ty))) => {
                    return Ok(Place { variable: Some(name.clone()), steps: Vec::new(), ty: ty.clone() });
                }
                Some((_, None)) => return Err(self.unknown(expression)),
                None => {
                    (Place { variable: None, steps: Vec::new(), ty: Type::Schema(self.schema) }, name, false)
                }
            },
            ExprKind::Select { value, name, optional } => (self.place(value)?, &name.text, *optional),
            _ => return Err(self.unknown(expression)),
        };
        let Type::Schema(owner) = place.ty else { return Err(self.unknown(expression)) };
        let attribute =
            self.reader.model.schema(owner).attributes.get(name).ok_or_else(|| self.unknown(expression))?;
        if !attribute.is_public() || matches!(attribute.initial, Initial::Computed(_)) {
            return Err(format!("the schema works out `{name}` itself"));
        }
        let may_be_unset = attribute.is_optional && attribute.default().is_none();
        if may_be_unset
            && place.variable.is_none()
            && place.steps.is_empty()
            && self.reader.constants.is_variable(self.package, name)
        {
            return Err(format!("where `{name}` is not set, KCL reads the top-level variable of that name"));
        }
        place.ty = attribute.ty.clone();
        place.steps.push(Step { attribute: Rc::clone(attribute), is_safe });
        Ok(place)
    }

    /// `a < b <= c` is `a < b and b <= c`.
    fn comparisons(&mut self, first: &Expr, rest: &[(CompareOp, Expr)]) -> Lowered {
        let mut previous = first;
        let mut terms = Vec::new();
        for (op, next) in rest {
            let left = Box::new(self.term(previous)?);
            let right = Box::new(self.term(next)?);
            terms.push(match op {
                CompareOp::Equal | CompareOp::Is => Term::Equal(left, right),
                CompareOp::NotEqual | CompareOp::IsNot => Term::Equal(left, right).negated(),
                CompareOp::Less => Term::Order(Order::Less, left, right),
                CompareOp::LessOrEqual => Term::Order(Order::AtMost, left, right),
                CompareOp::Greater => Term::Order(Order::Greater, left, right),
                CompareOp::GreaterOrEqual => Term::Order(Order::AtLeast, left, right),
                CompareOp::In => Term::In(left, right),
                CompareOp::NotIn => Term::In(left, right).negated(),
            });
            previous = next;
        }
        terms.into_iter().reduce(Term::and).ok_or_else(|| self.unknown(first))
    }

    /// The term for a call. `None` if the function has no term.
    fn call(&mut self, callee: &Expr, args: &[Arg]) -> Option<Lowered> {
        let args: Vec<&Expr> =
            args.iter().map(|arg| arg.name.is_none().then_some(&arg.value)).collect::<Option<_>>()?;
        if let [subject, pattern] = args[..]
            && self.is_regex_match(callee)
        {
            return Some(self.matches(subject, pattern));
        }
        match &callee.kind {
            ExprKind::Name(name) if self.is_builtin(name) => self.builtin(name, &args),
            ExprKind::Select { value, name, optional: false } => {
                let (test, argument) = match (name.text.as_str(), &args[..]) {
                    ("startswith", [start]) => (TextTest::StartsWith, start),
                    ("endswith", [end]) => (TextTest::EndsWith, end),
                    _ => return None,
                };
                Some(
                    self.term(value)
                        .and_then(|subject| Ok(Term::Text(test, subject.into(), self.text(argument)?))),
                )
            }
            _ => None,
        }
    }

    fn is_builtin(&self, name: &Str) -> bool {
        !self.is_own(name) && !self.reader.constants.is_variable(self.package, name)
    }

    /// `kcl import` writes `_regex_match = regex.match`, and calls that.
    fn is_regex_match(&self, callee: &Expr) -> bool {
        let function = match &callee.kind {
            ExprKind::Name(name) if !self.is_own(name) => {
                self.reader.constants.final_code(self.package, name)
            }
            _ => Some(callee),
        };
        let Some(ExprKind::Select { value, name, .. }) = function.map(|function| &function.kind) else {
            return false;
        };
        (name.text == "match" || name.text == "search") && self.is_regex_module(value)
    }

    /// `kcl import` also wraps the subject in `str`, which makes the text `None` or `Undefined` of one that is not set.
    fn matches(&mut self, subject: &Expr, pattern: &Expr) -> Lowered {
        let pattern = self.text(pattern)?;
        let inner = match &subject.kind {
            ExprKind::Call { callee, args } if matches!(&callee.kind, ExprKind::Name(name) if name == "str" && self.is_builtin(name)) => {
                args.first()
            }
            _ => None,
        };
        let Some(inner) = inner else {
            return Ok(Term::Text(TextTest::Matches, self.term(subject)?.into(), pattern));
        };
        let text = self.term(&inner.value)?;
        let if_unset = ["None", "Undefined"].map(|word| takes(&json!({"pattern": pattern}), &word.into()));
        let is_set = is_set(&text);
        let matches = Term::Text(TextTest::Matches, text.into(), pattern);
        match if_unset {
            [Some(true), Some(true)] => Ok(matches.guarded_by(is_set)),
            [Some(false), Some(false)] => Ok(is_set.and(matches)),
            _ => Err(self.unknown(subject)),
        }
    }

    fn builtin(&mut self, name: &str, args: &[&Expr]) -> Option<Lowered> {
        Some(match (name, args) {
            ("len", [value]) => match characters_of(value) {
                Some(text) => self.term(text).map(|text| Term::CharacterCount(text.into())),
                None => self.term(value).map(|value| Term::Length(value.into())),
            },
            ("isunique", [list]) => {
                self.term(list).map(|list| is_set(&list).and(Term::IsUnique(list.into())))
            }
            ("bool", [value]) => self.term(value).map(|value| value.negated().negated()),
            ("multiplyof", [number, factor]) => self.term(number).and_then(|number| {
                let is_set = is_set(&number);
                let remainder =
                    Term::Arithmetic(Arithmetic::Remainder, number.into(), self.term(factor)?.into());
                Ok(is_set.and(Term::Equal(remainder.into(), Term::Constant(0.into()).into())))
            }),
            _ => return None,
        })
    }

    fn is_regex_module(&self, module: &Expr) -> bool {
        let ExprKind::Name(name) = &module.kind else { return false };
        let import = self.reader.constants.program.package(self.package).imports.get(name);
        import.is_some_and(|import| import.target == ImportTarget::System("regex".into()))
    }

    fn each(&mut self, quantifier: &Quantifier, whole: &Expr) -> Lowered {
        let is_all = match quantifier.op {
            QuantifierOp::All => true,
            QuantifierOp::Any => false,
            QuantifierOp::Filter | QuantifierOp::Map => return Err(self.unknown(whole)),
        };
        let source = self.place(&quantifier.source)?;
        let first = &quantifier.first.text;
        let second = quantifier.second.as_ref().map(|name| &name.text);
        let words = self.reader.constants.words_in(Span::new(quantifier.source.span.end, whole.span.end));
        let (over, variable, ty, other) = match (&source.ty, second) {
            (Type::List(item), None) => (Over::Items, first, (**item).clone(), None),
            (Type::List(item), Some(second)) => (Over::Items, second, (**item).clone(), Some(first)),
            (Type::Dict(_, value), Some(second)) if words.contains(second) => {
                (Over::Values, second, (**value).clone(), Some(first))
            }
            (Type::Dict(..), _) => (Over::Keys, first, Type::Str, second),
            _ => return Err(self.unknown(whole)),
        };
        let outer = self.variables.len();
        self.variables.extend(other.map(|name| (name.clone(), None)));
        self.variables.push((variable.clone(), Some(ty)));
        let test = match &quantifier.guard {
            Some(guard) if !is_all => {
                self.term(guard).and_then(|guard| Ok(guard.and(self.term(&quantifier.test)?)))
            }
            guard => self.guarded(&quantifier.test, guard.as_ref()),
        };
        self.variables.truncate(outer);
        Ok(Term::Each(Box::new(Each { is_all, over, variable: variable.clone(), source, test: test? })))
    }
}

/// The term that says `value` is set. It guards the built-ins that give false, and no error, for an unset value.
fn is_set(value: &Term) -> Term {
    if !matches!(value, Term::Place(_)) {
        return Term::Constant(true.into());
    }
    let unset = Term::List(vec![Term::Constant(Json::Null), Term::Undefined]);
    Term::In(value.clone().into(), unset.into()).negated()
}

fn is_plain_literal(item: &Item) -> bool {
    matches!(item, Item::Value(Expr { kind: ExprKind::Literal(literal), .. }) if *literal != Literal::Undefined)
}

fn arithmetic(op: BinaryOp) -> Option<Arithmetic> {
    match op {
        BinaryOp::Add => Some(Arithmetic::Add),
        BinaryOp::Subtract => Some(Arithmetic::Subtract),
        BinaryOp::Multiply => Some(Arithmetic::Multiply),
        BinaryOp::Divide => Some(Arithmetic::Divide),
        BinaryOp::Remainder => Some(Arithmetic::Remainder),
        _ => None,
    }
}

/// `text`, if the expression is `text.chars()`.
fn characters_of(expression: &Expr) -> Option<&Expr> {
    let ExprKind::Call { callee, args } = &expression.kind else { return None };
    let ExprKind::Select { value, name, optional: false } = &callee.kind else { return None };
    (name.text == "chars" && args.is_empty()).then_some(value)
}
