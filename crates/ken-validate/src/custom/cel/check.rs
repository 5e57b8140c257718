//! Resolves names and functions, and gives every expression its type.

use std::sync::Arc;

use indexmap::IndexMap;
use ken_source::nearest;

use super::CompileError;
use super::ast::{Access, Expr, Form, Item, Loop, LoopKind};
use super::library::{self, Function};
use super::types::Type;
use super::value::Value;
use crate::custom::text::Pattern;

pub(super) const TYPE_NAMES: [&str; 15] = [
    "bool",
    "bytes",
    "double",
    "int",
    "list",
    "map",
    "null_type",
    "optional_type",
    "string",
    "type",
    "uint",
    "google.protobuf.Duration",
    "google.protobuf.Timestamp",
    "net.IP",
    "net.CIDR",
];
const LARGEST_TYPE: usize = 500;

pub(super) struct Facts {
    pub uses_old_self: bool,
    pub since: u8,
}

type Checked<T = Type> = Result<T, CompileError>;

/// Type-checks `root` in place. `declared` holds the fields of `variables`, which only an admission policy has.
pub(super) fn check(
    root: &mut Expr,
    inputs: &[(&str, Type)],
    declared: Option<&IndexMap<String, Type>>,
) -> Checked<Facts> {
    let mut checker = Checker {
        variables: inputs.iter().map(|(name, ty)| ((*name).to_owned(), ty.clone())).collect(),
        declared,
        open_format_calls: 0,
        facts: Facts { uses_old_self: false, since: 0 },
    };
    checker.check(root)?;
    Ok(checker.facts)
}

struct Checker<'a> {
    variables: Vec<(String, Type)>,
    declared: Option<&'a IndexMap<String, Type>>,
    /// How many calls of `format` are being checked. Only inside one may a literal mix types.
    open_format_calls: usize,
    facts: Facts,
}

impl Checker<'_> {
    fn check(&mut self, expr: &mut Expr) -> Checked {
        self.resolve_name(expr);
        let at = expr.at;
        let fail = |message: String| CompileError::new(at, message);
        expr.ty = match &mut expr.form {
            Form::Literal(value) => type_of_literal(value),
            Form::Variable(slot) => self.variables[*slot].1.clone(),
            Form::Declared(position) => {
                self.declared.map_or(Type::Dyn, |declared| declared[*position].clone())
            }
            Form::Name(name) => {
                let known = self.variables.iter().map(|(name, _)| name);
                return Err(fail(format!("`{name}` is not defined{}", did_you_mean(name, known))));
            }
            Form::Select { operand, field, how, .. } => {
                select(&self.check(operand)?, field, *how).map_err(fail)?
            }
            Form::Index { operand, index, is_optional } => {
                let container = self.check(operand)?;
                let key = self.check(index)?;
                element(&container, &key, *is_optional)
                    .ok_or_else(|| fail(format!("{container} cannot be indexed by {key}")))?
            }
            Form::Call { name, is_method, arguments, candidates } => {
                self.call(at, name, is_method, arguments, candidates)?
            }
            Form::Logic { terms, .. } => {
                terms.iter_mut().try_for_each(|term| self.condition(term))?;
                Type::Bool
            }
            Form::Choice(parts) => {
                let [condition, when_true, when_false] = &mut **parts;
                self.condition(condition)?;
                let first = self.check(when_true)?;
                let second = self.check(when_false)?;
                first
                    .join(&second)
                    .ok_or_else(|| fail(format!("one branch is {first} and the other {second}")))?
            }
            Form::List(items) => {
                let types = items.iter_mut().map(|item| self.item(item)).collect::<Checked<_>>()?;
                Type::list(self.common_type(types).map_err(fail)?)
            }
            Form::Map(entries) => {
                let types = entries.iter_mut().map(|(key, item)| Ok((self.check(key)?, self.item(item)?)));
                let (keys, values) = types.collect::<Checked<(Vec<_>, Vec<_>)>>()?;
                Type::map(self.common_type(keys).map_err(fail)?, self.common_type(values).map_err(fail)?)
            }
            Form::Loop(the_loop) => self.in_loop(the_loop)?,
        };
        if expr.ty.is_larger_than(LARGEST_TYPE) {
            return Err(fail("the type of this value is too complex".to_owned()));
        }
        Ok(expr.ty.clone())
    }

    fn resolve_name(&mut self, expr: &mut Expr) {
        if let Form::Name(name) = &expr.form
            && let Some(slot) = self.variables.iter().rposition(|(variable, _)| variable == name)
        {
            self.facts.uses_old_self |= name == "oldSelf";
            expr.form = Form::Variable(slot);
        } else if let Some(name) = TYPE_NAMES.iter().find(|name| spells(expr, name)) {
            expr.form = Form::Literal(Value::Type(name));
        } else if let Form::Select { operand, field, how, .. } = &mut expr.form
            && spells(operand, "variables")
            && self.variables.iter().all(|(variable, _)| variable != "variables")
            && let Some(position) = self.declared.and_then(|declared| declared.get_index_of(field))
        {
            if *how == Access::Plain {
                expr.form = Form::Declared(position);
            } else {
                // `has(variables.a)` computes `a` and then finds it, just as `has({'a': variables.a}.a)` does.
                let leaf = |form| Expr { form, at: operand.at, depth: 1, ty: Type::Dyn };
                let value = Item { value: leaf(Form::Declared(position)), is_optional: false };
                operand.form = Form::Map(vec![(leaf(Form::Literal(Value::text(field))), value)]);
            }
        }
    }

    fn condition(&mut self, expr: &mut Expr) -> Checked<()> {
        let ty = self.check(expr)?;
        ty.join(&Type::Bool)
            .map(drop)
            .ok_or_else(|| CompileError::new(expr.at, format!("expected bool, found {ty}")))
    }

    fn item(&mut self, item: &mut Item) -> Checked {
        let ty = self.check(&mut item.value)?;
        if item.is_optional { inside_optional(&item.value) } else { Ok(ty) }
    }

    fn common_type(&self, types: Vec<Type>) -> Result<Type, String> {
        types.into_iter().try_fold(Type::Open, |common, next| {
            if self.open_format_calls == 0 && !common.is_same_as(&next) {
                return Err(format!("a literal cannot mix {common} and {next}"));
            }
            Ok(common.join(&next).unwrap_or(Type::Dyn))
        })
    }

    fn call(
        &mut self,
        at: usize,
        name: &mut String,
        is_method: &mut bool,
        arguments: &mut Vec<Expr>,
        candidates: &mut Vec<&'static Function>,
    ) -> Checked {
        // `sets.contains(a, b)` parses as a method of something called `sets`.
        if *is_method
            && let Some(Form::Name(prefix)) = arguments.first().map(|receiver| &receiver.form)
            && !library::named(&format!("{prefix}.{name}")).is_empty()
        {
            (*name, *is_method) = (format!("{prefix}.{name}"), false);
            arguments.remove(0);
        }
        let is_format = usize::from(name == "format");
        self.open_format_calls += is_format;
        let types = arguments.iter_mut().map(|argument| self.check(argument)).collect::<Checked<Vec<_>>>()?;
        self.open_format_calls -= is_format;

        let mut result = None;
        for function in library::named(name).iter().filter(|function| function.is_method == *is_method) {
            if let Some(gives) = function.result_for(&types) {
                candidates.push(function);
                result = Some(if result.is_none_or(|earlier| earlier == gives) { gives } else { Type::Dyn });
            }
        }
        self.facts.since =
            self.facts.since.max(candidates.iter().map(|overload| overload.since).min().unwrap_or(0));
        let result = result.ok_or_else(|| CompileError::new(at, no_function(name, &types)))?;
        check_literals(name, *is_method, arguments, candidates)
            .map_err(|message| CompileError::new(at, message))?;
        Ok(result)
    }

    fn in_loop(&mut self, the_loop: &mut Loop) -> Checked {
        let range = self.check(&mut the_loop.range)?;
        let (key, value) = match &range {
            _ if matches!(the_loop.kind, LoopKind::OptMap | LoopKind::OptFlatMap) => {
                (Type::Dyn, inside_optional(&the_loop.range)?)
            }
            Type::List(item) => (Type::Int, Type::clone(item)),
            Type::Map(key, value) if the_loop.variables.len() == 2 => (Type::clone(key), Type::clone(value)),
            Type::Map(key, _) => (Type::Dyn, Type::clone(key)),
            Type::Dyn | Type::Open => (Type::Dyn, Type::Dyn),
            _ => return Err(CompileError::new(the_loop.range.at, format!("{range} is not a list or a map"))),
        };
        let outer = self.variables.len();
        let types = [key.clone(), value].into_iter().skip(2 - the_loop.variables.len());
        self.variables.extend(the_loop.variables.iter().cloned().zip(types));
        let since = if the_loop.kind == LoopKind::SortBy {
            34
        } else if the_loop.variables.len() == 2 {
            32
        } else {
            0
        };
        self.facts.since = self.facts.since.max(since);
        if let Some(filter) = &mut the_loop.filter {
            self.condition(filter)?;
        }
        let body = &mut the_loop.body;
        let result = match the_loop.kind {
            LoopKind::All | LoopKind::Exists | LoopKind::ExistsOne => {
                self.condition(body).map(|()| Type::Bool)?
            }
            LoopKind::Collect => Type::list(self.check(body)?),
            LoopKind::TransformMap => Type::map(key, self.check(body)?),
            LoopKind::TransformMapEntry => (self.check(body)?.join(&Type::map(Type::Open, Type::Open)))
                .ok_or_else(|| CompileError::new(body.at, "expected a map"))?,
            LoopKind::SortBy => self.check(body).map(|_| range)?,
            LoopKind::OptMap => Type::optional(self.check(body)?),
            LoopKind::OptFlatMap => Type::optional(self.check(body).and_then(|_| inside_optional(body))?),
        };
        self.variables.truncate(outer);
        Ok(result)
    }
}

/// Whether `expr` is the dotted name `name`.
fn spells(expr: &Expr, name: &str) -> bool {
    match &expr.form {
        Form::Name(first) => first == name,
        Form::Select { operand, field, how: Access::Plain, .. } => {
            name.rsplit_once('.').is_some_and(|(prefix, last)| last == field && spells(operand, prefix))
        }
        _ => false,
    }
}

fn type_of_literal(value: &Value) -> Type {
    match value {
        Value::Null => Type::Null,
        Value::Type(_) => Type::Name,
        _ => Type::from_signature(value.type_name()),
    }
}

fn inside_optional(expr: &Expr) -> Checked {
    match &expr.ty {
        Type::Optional(inner) => Ok(Type::clone(inner)),
        Type::Dyn | Type::Open => Ok(Type::Dyn),
        other => Err(CompileError::new(expr.at, format!("expected an optional, found {other}"))),
    }
}

/// The type of `operand.field`. An escaped field name is replaced by the schema's own.
fn select(operand: &Type, field: &mut String, how: Access) -> Result<Type, String> {
    let found = match operand {
        Type::Optional(inner) => {
            return select(inner, field, if how == Access::Test { how } else { Access::Optional });
        }
        Type::Map(_, value) => Type::clone(value),
        Type::Dyn | Type::Open => Type::Dyn,
        Type::Object(fields) => {
            let unknown =
                || format!("there is no field `{field}`{}", did_you_mean(field, fields.written_names()));
            let (name, declaration) = fields.find(field).ok_or_else(unknown)?;
            *field = name.to_owned();
            declaration.ty.clone()
        }
        _ => return Err(format!("{operand} has no fields")),
    };
    Ok(match how {
        Access::Plain => found,
        Access::Optional => Type::optional(found),
        Access::Test => Type::Bool,
    })
}

fn element(container: &Type, key: &Type, is_optional: bool) -> Option<Type> {
    let found = match container {
        Type::Optional(inner) => return element(inner, key, true),
        Type::List(item) => key.join(&Type::Int).map(|_| Type::clone(item))?,
        Type::Map(wanted, value) => key.join(wanted).map(|_| Type::clone(value))?,
        Type::Dyn | Type::Open => Type::Dyn,
        _ => return None,
    };
    Some(if is_optional { Type::optional(found) } else { found })
}

/// Refuses the literal arguments that the server refuses when it compiles a rule.
fn check_literals(
    name: &str,
    is_method: bool,
    arguments: &mut [Expr],
    functions: &[&Function],
) -> Result<(), String> {
    match (name, arguments) {
        ("matches" | "find" | "findAll", [_, Expr { form: Form::Literal(literal), .. }, ..]) => {
            if let Value::Text(source) = literal {
                let pattern = Pattern::new(source);
                pattern.check().map_err(|reason| format!("the regular expression is invalid: {reason}"))?;
                *literal = Value::Pattern(Arc::new(pattern));
            }
            Ok(())
        }
        (
            "format",
            [Expr { form: Form::Literal(Value::Text(template)), .. }, Expr { form: Form::List(items), .. }],
        ) => library::check_template(template, items.iter().map(|item| &item.value.ty)),
        (
            "duration" | "timestamp" | "int" | "uint" | "double" | "bool" | "string" | "bytes",
            [Expr { form: Form::Literal(literal), .. }],
        ) if !is_method => match library::apply(functions, std::slice::from_ref(literal)) {
            Ok(_) => Ok(()),
            Err(_) => Err(format!("this is not a valid {name}")),
        },
        _ => Ok(()),
    }
}

fn no_function(name: &str, arguments: &[Type]) -> String {
    if library::named(name).is_empty() {
        return format!("there is no function `{name}`{}", did_you_mean(name, library::names()));
    }
    let arguments: Vec<_> = arguments.iter().map(Type::to_string).collect();
    format!("`{name}` does not apply to ({})", arguments.join(", "))
}

fn did_you_mean<S: AsRef<str>>(wrong: &str, known: impl Iterator<Item = S>) -> String {
    nearest(wrong, known).map(|name| format!(" (did you mean `{}`?)", name.as_ref())).unwrap_or_default()
}
