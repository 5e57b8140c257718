//! Runs a checked expression, counting its cost as the server does.

use std::sync::Arc;

use super::ast::{Access, Expr, Form, Item, Loop, LoopKind};
use super::library::{self, Function, Price};
use super::value::{Failure, Map, Outcome, Value};
use crate::custom::text::PaidPatterns;

/// The server's limits on one rule, and on all the rules of one object.
const RULE_COST_LIMIT: u64 = 1_000_000;
const OBJECT_COST_LIMIT: u64 = 10_000_000;
/// Some steps that the server prices low take long on large values. This bounds them, in values visited.
const OBJECT_WORK_LIMIT: u64 = 200_000_000;

/// What the rules of one object have used so far.
#[derive(Default)]
pub(crate) struct Budget {
    cost: u64,
    work: u64,
    patterns: PaidPatterns,
}

pub(super) fn run(root: &Expr, subject: Value, old_subject: Value, budget: &mut Budget) -> Outcome {
    let cost_limit = OBJECT_COST_LIMIT.min(budget.cost.saturating_add(RULE_COST_LIMIT));
    Machine { variables: vec![subject, old_subject], budget, cost_limit }.eval(root)
}

struct Machine<'a> {
    variables: Vec<Value>,
    budget: &'a mut Budget,
    cost_limit: u64,
}

/// The state of `&&`, `||`, `all` and `exists`, in which a deciding value outweighs an earlier failure.
struct Decision {
    decided_by: bool,
    failure: Option<Failure>,
}

impl Decision {
    /// Whether `outcome` settles it.
    fn take(&mut self, outcome: Outcome<bool>) -> Outcome<bool> {
        match outcome {
            Ok(value) => return Ok(value == self.decided_by),
            Err(Failure::TooCostly) => return Err(Failure::TooCostly),
            Err(unknown @ Failure::Unsupported(_)) => self.failure = Some(unknown),
            Err(failure) => _ = self.failure.get_or_insert(failure),
        }
        Ok(false)
    }

    fn undecided(self) -> Outcome {
        self.failure.map_or(Ok(Value::Bool(!self.decided_by)), Err)
    }
}

impl Machine<'_> {
    fn pay(&mut self, cost: u64) -> Outcome<()> {
        self.budget.cost = self.budget.cost.saturating_add(cost);
        if self.budget.cost > self.cost_limit { Err(Failure::TooCostly) } else { Ok(()) }
    }

    fn work(&mut self, amount: u64) -> Outcome<()> {
        self.budget.work = self.budget.work.saturating_add(amount);
        if self.budget.work > OBJECT_WORK_LIMIT {
            return Err(Failure::Unsupported("it takes more work than ken allows".to_owned()));
        }
        Ok(())
    }

    fn eval(&mut self, expr: &Expr) -> Outcome {
        self.work(1)?;
        match &expr.form {
            Form::Literal(value) => Ok(value.clone()),
            Form::Name(name) => Err(format!("`{name}` is not defined").into()),
            Form::Variable(slot) => self.pay(1).and_then(|()| self.variables[*slot].read()),
            Form::Select { operand, field, how, .. } => {
                let container = self.eval(operand)?;
                self.pay(u64::from(*how != Access::Test))?;
                access(&container, &Value::text(field), *how)
            }
            Form::Index { operand, index, is_optional } => {
                let (container, key) = (self.eval(operand)?, self.eval(index)?);
                self.pay(1).and_then(|()| self.work(key.weight()))?;
                access(&container, &key, if *is_optional { Access::Optional } else { Access::Plain })
            }
            Form::Call { name, arguments, candidates, .. } => self.call(name, arguments, candidates),
            Form::Logic { decided_by, terms } => {
                let mut decision = Decision { decided_by: *decided_by, failure: None };
                for term in terms {
                    if decision.take(self.condition(term))? {
                        return Ok(Value::Bool(*decided_by));
                    }
                }
                decision.undecided()
            }
            Form::Choice(parts) => {
                let [condition, when_true, when_false] = &**parts;
                if self.condition(condition)? { self.eval(when_true) } else { self.eval(when_false) }
            }
            Form::List(items) => {
                self.pay(if expr.is_constant() { 0 } else { 10 })?;
                let values = items.iter().filter_map(|item| self.item(item).transpose());
                values.collect::<Outcome<_>>().map(Value::list)
            }
            Form::Map(entries) => {
                self.pay(if expr.is_constant() { 0 } else { 30 })?;
                let mut map = Map::default();
                for (key, item) in entries {
                    if let (key, Some(value)) = (self.eval(key)?, self.item(item)?) {
                        self.work(key.weight())?;
                        map.insert(key, value)?;
                    }
                }
                Ok(Value::Map(Arc::new(map)))
            }
            Form::Loop(it) => self.in_loop(it),
        }
    }

    fn condition(&mut self, expr: &Expr) -> Outcome<bool> {
        match self.eval(expr)? {
            Value::Bool(value) => Ok(value),
            _ => Err(Failure::NoOverload),
        }
    }

    fn item(&mut self, item: &Item) -> Outcome<Option<Value>> {
        match self.eval(&item.value)? {
            value if !item.is_optional => Ok(Some(value)),
            Value::Optional(value) => Ok(value.as_deref().cloned()),
            _ => Err(Failure::NoOverload),
        }
    }

    fn call(&mut self, name: &str, arguments: &[Expr], candidates: &[&Function]) -> Outcome {
        let mut values = Vec::with_capacity(arguments.len());
        for argument in arguments {
            // The fallback of an optional is not evaluated unless it is needed.
            if let ("or" | "orValue", [Value::Optional(Some(value))]) = (name, values.as_slice()) {
                return Ok(if name == "or" {
                    Value::Optional(Some(Arc::clone(value)))
                } else {
                    Value::clone(value)
                });
            }
            values.push(self.eval(argument)?);
        }
        if let Some(Value::Pattern(pattern)) = values.get(1) {
            let compiling = self.budget.patterns.pay(pattern);
            self.work(compiling)?;
        }
        let allowance = OBJECT_WORK_LIMIT.saturating_sub(self.budget.work);
        self.work(
            candidates.iter().map(|function| function.price.work(&values, allowance)).max().unwrap_or(0),
        )?;
        let (function, result) = library::apply(candidates, &values)?;
        let is_set_lookup =
            function.price == Price::InList && arguments.last().is_some_and(Expr::is_constant);
        self.pay(if is_set_lookup { 0 } else { function.price.paid(&values, &result) })?;
        if function.price != Price::Unit {
            self.work(result.weight().saturating_mul(8))?;
        }
        Ok(result)
    }

    /// Runs `step` with the loop's variables set.
    fn with<T>(&mut self, it: &Loop, (key, value): &(Value, Value), step: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.variables.len();
        self.variables.extend([key, value].into_iter().skip(2 - it.variables.len()).cloned());
        let result = step(self);
        self.variables.truncate(outer);
        result
    }

    fn in_loop(&mut self, it: &Loop) -> Outcome {
        let range = self.eval(&it.range)?;
        let is_over_optional = matches!(it.kind, LoopKind::OptMap | LoopKind::OptFlatMap);
        let rounds: Box<dyn Iterator<Item = (Value, Value)>> = match &range {
            Value::Optional(None) if is_over_optional => return Ok(range),
            Value::Optional(Some(inner)) if is_over_optional => {
                let result =
                    self.with(it, &(Value::Null, Value::clone(inner)), |this| this.eval(&it.body))?;
                return Ok(if it.kind == LoopKind::OptMap { Value::optional(Some(result)) } else { result });
            }
            _ if is_over_optional => return Err(Failure::NoOverload),
            Value::List(list) => Box::new((0..).map(Value::Int).zip(list.items.iter().cloned())),
            Value::Map(map) if it.variables.len() == 2 => Box::new(map.entries().cloned()),
            Value::Map(map) => Box::new(map.entries().map(|(key, _)| (Value::Null, key.clone()))),
            _ => return Err(Failure::NoOverload),
        };
        self.pay(1)?;
        match it.kind {
            LoopKind::All | LoopKind::Exists => self.decide(it, rounds),
            _ => self.gather(it, rounds),
        }
    }

    fn decide(&mut self, it: &Loop, rounds: impl Iterator<Item = (Value, Value)>) -> Outcome {
        let mut decision = Decision { decided_by: it.kind == LoopKind::Exists, failure: None };
        for round in rounds {
            self.pay(it.kind.round_cost()).and_then(|()| self.work(1))?;
            if decision.take(self.with(it, &round, |this| this.condition(&it.body)))? {
                return Ok(Value::Bool(decision.decided_by));
            }
        }
        decision.undecided()
    }

    fn gather(&mut self, it: &Loop, rounds: impl Iterator<Item = (Value, Value)>) -> Outcome {
        let (mut items, mut sortable, mut map, mut hits) = (Vec::new(), Vec::new(), Map::default(), 0);
        for round in rounds {
            let result = self.with(it, &round, |this| match &it.filter {
                Some(filter) if !this.condition(filter)? => Ok(None),
                _ => this.eval(&it.body).map(Some),
            });
            let Some(result) = result? else { continue };
            let is_miss = it.kind == LoopKind::ExistsOne && matches!(result, Value::Bool(false));
            self.pay(if is_miss { 0 } else { it.kind.round_cost() })?;
            match (it.kind, result) {
                (LoopKind::Collect, result) => items.push(result),
                (LoopKind::SortBy, key) => sortable.push((key, round.1)),
                (LoopKind::ExistsOne, Value::Bool(is_hit)) => hits += usize::from(is_hit),
                (LoopKind::TransformMap, result) => _ = map.insert(round.0, result)?,
                (LoopKind::TransformMapEntry, Value::Map(entries)) => {
                    for (key, value) in entries.entries() {
                        self.work(key.weight().saturating_mul(8))?;
                        if !map.insert(key.clone(), value.clone())? {
                            return Err("two entries have the same key".into());
                        }
                    }
                }
                _ => return Err(Failure::NoOverload),
            }
        }
        match it.kind {
            LoopKind::ExistsOne => Ok(Value::Bool(hits == 1)),
            LoopKind::Collect => Ok(Value::list(items)),
            LoopKind::SortBy => library::sorted_by_key(sortable),
            _ => Ok(Value::Map(Arc::new(map))),
        }
    }
}

impl LoopKind {
    /// What the server charges for each round beside the body: the steps that its macro expands to.
    pub(super) fn round_cost(self) -> u64 {
        match self {
            LoopKind::All | LoopKind::TransformMap => 3,
            LoopKind::Exists => 4,
            LoopKind::ExistsOne | LoopKind::TransformMapEntry => 2,
            LoopKind::Collect | LoopKind::SortBy => 12,
            LoopKind::OptMap | LoopKind::OptFlatMap => 0,
        }
    }
}

/// A field, a map entry or a list item.
fn access(container: &Value, key: &Value, how: Access) -> Outcome {
    let found = match (container, key) {
        (Value::Optional(inner), _) => {
            let how = if how == Access::Test { how } else { Access::Optional };
            return access(inner.as_deref().unwrap_or(&Value::Null), key, how);
        }
        (Value::Map(map), _) => map.get(key),
        (Value::List(list), Value::Int(index)) => {
            usize::try_from(*index).ok().and_then(|it| list.items.get(it))
        }
        (Value::List(list), Value::Uint(index)) => {
            usize::try_from(*index).ok().and_then(|it| list.items.get(it))
        }
        (Value::List(_), _) => return Err(Failure::NoOverload),
        _ => None,
    };
    match (how, found.map(Value::read).transpose()?, key) {
        (Access::Test, found, _) => Ok(Value::Bool(found.is_some())),
        (Access::Optional, found, _) => Ok(Value::optional(found)),
        (Access::Plain, Some(found), _) => Ok(found),
        (Access::Plain, None, Value::Text(name)) => {
            Err(format!("`{}` is not set", name[..name.floor_char_boundary(100)].escape_debug()).into())
        }
        (Access::Plain, None, Value::Int(index)) => Err(format!("there is no item {index}").into()),
        (Access::Plain, None, _) => Err("there is no such key".into()),
    }
}
