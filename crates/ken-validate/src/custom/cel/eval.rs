//! Runs a checked expression, counting its cost as the server does.

use std::sync::Arc;

use ken_source::FieldPath;
use rustc_hash::FxHashMap;

use super::ast::{Access, Expr, Form, Item, Loop, LoopKind};
use super::library::{self, Function, Price};
use super::trace::Trace;
use super::value::{Failure, Map, Outcome, Value};
use crate::custom::text::PaidPatterns;

/// The server's limits on one rule, and on all the rules of one object.
const RULE_COST_LIMIT: u64 = 1_000_000;
const OBJECT_COST_LIMIT: u64 = 10_000_000;
/// A limit on the real work for one object, in values visited. Some steps that the server prices low are slow on
/// large values.
const OBJECT_WORK_LIMIT: u64 = 200_000_000;
/// The limit on the summed depths of declared variables that use one another. It bounds the stack.
const DEEPEST_VARIABLES: usize = 500;

/// What the rules of one object have used so far.
#[derive(Default)]
pub(crate) struct Budget {
    cost: u64,
    work: u64,
    patterns: PaidPatterns,
}

pub(super) struct Machine<'a> {
    /// The inputs, then the variables of the loops that are running.
    variables: Vec<Value>,
    input_count: usize,
    budget: &'a mut Budget,
    cost_limit: u64,
    /// The expressions of an admission policy's variables, or why one cannot run.
    declared: &'a [Result<Expr, String>],
    /// The declared variables that were needed so far, each with the field that it read last.
    computed: FxHashMap<usize, (Outcome, Option<FieldPath>)>,
    /// The depths of the declared variables that are being computed, added up.
    depth: usize,
    pub trace: Trace,
}

/// The state of `&&`, `||`, `all` and `exists`, in which a deciding value outweighs an earlier failure.
struct Decision {
    decided_by: bool,
    failure: Option<Failure>,
}

impl Decision {
    /// Takes in one operand's outcome, and tells whether it decides the result.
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

impl<'a> Machine<'a> {
    /// A machine that reads `inputs` and charges `budget`.
    pub fn new(inputs: Vec<Value>, budget: &'a mut Budget) -> Machine<'a> {
        Machine {
            input_count: inputs.len(),
            variables: inputs,
            budget,
            cost_limit: 0,
            declared: &[],
            computed: FxHashMap::default(),
            depth: 0,
            trace: Trace::default(),
        }
    }

    /// Gives the machine the variables of an admission policy. Each is computed once, when it is first needed.
    pub fn declaring(self, declared: &'a [Result<Expr, String>]) -> Machine<'a> {
        Machine { declared, ..self }
    }

    /// Runs one whole expression.
    pub fn run(&mut self, root: &Expr) -> Outcome {
        self.cost_limit = OBJECT_COST_LIMIT.min(self.budget.cost.saturating_add(RULE_COST_LIMIT));
        self.eval(root)
    }

    /// What the server has charged so far.
    pub fn cost(&self) -> u64 {
        self.budget.cost
    }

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
            Form::Variable(slot) => {
                self.pay(1)?;
                self.trace.note_value(&self.variables[*slot]);
                self.variables[*slot].read()
            }
            Form::Declared(position) => self.pay(2).and_then(|()| self.declared_variable(*position)),
            Form::Select { operand, field, how, .. } => {
                let container = self.eval(operand)?;
                self.pay(u64::from(*how != Access::Test))?;
                let key = Value::text(field);
                self.trace.note_access(&container, &key);
                access(&container, &key, *how)
            }
            Form::Index { operand, index, is_optional } => {
                let container = self.eval(operand)?;
                let key = self.eval(index)?;
                self.pay(1).and_then(|()| self.work(key.weight()))?;
                self.trace.note_access(&container, &key);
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
            Form::Loop(the_loop) => self.in_loop(the_loop),
        }
    }

    fn declared_variable(&mut self, position: usize) -> Outcome {
        let (outcome, last_read) = match self.computed.get(&position) {
            Some(known) => known.clone(),
            None => {
                let earlier_read = self.trace.last_read.take();
                let outcome = self.compute(position);
                let computed = (outcome, std::mem::replace(&mut self.trace.last_read, earlier_read));
                self.computed.insert(position, computed.clone());
                computed
            }
        };
        if last_read.is_some() {
            self.trace.last_read = last_read;
        }
        outcome
    }

    /// Computes a declared variable. It cannot see the caller's loop variables, and has its own cost limit.
    fn compute(&mut self, position: usize) -> Outcome {
        let root = self.declared[position].as_ref().map_err(|reason| Failure::Unsupported(reason.clone()))?;
        if self.depth + root.depth > DEEPEST_VARIABLES {
            return Err(Failure::Unsupported(
                "its variables are nested more deeply than ken allows".to_owned(),
            ));
        }
        let loop_variables = self.variables.split_off(self.input_count);
        let allowance = self.cost_limit.saturating_sub(self.budget.cost);
        self.depth += root.depth;
        let outcome = self.run(root);
        self.depth -= root.depth;
        self.cost_limit = OBJECT_COST_LIMIT.min(self.budget.cost.saturating_add(allowance));
        self.variables.extend(loop_variables);
        outcome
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
    fn with<T>(
        &mut self,
        the_loop: &Loop,
        (key, value): &(Value, Value),
        step: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = self.variables.len();
        self.variables.extend([key, value].into_iter().skip(2 - the_loop.variables.len()).cloned());
        let result = step(self);
        self.variables.truncate(outer);
        result
    }

    fn in_loop(&mut self, the_loop: &Loop) -> Outcome {
        let range = self.eval(&the_loop.range)?;
        let is_over_optional = matches!(the_loop.kind, LoopKind::OptMap | LoopKind::OptFlatMap);
        let rounds: Box<dyn Iterator<Item = (Value, Value)>> = match &range {
            Value::Optional(None) if is_over_optional => return Ok(range),
            Value::Optional(Some(inner)) if is_over_optional => {
                let result = self
                    .with(the_loop, &(Value::Null, Value::clone(inner)), |this| this.eval(&the_loop.body))?;
                return Ok(if the_loop.kind == LoopKind::OptMap {
                    Value::optional(Some(result))
                } else {
                    result
                });
            }
            _ if is_over_optional => return Err(Failure::NoOverload),
            Value::List(list) => Box::new((0..).map(Value::Int).zip(list.items.iter().cloned())),
            Value::Map(map) if the_loop.variables.len() == 2 => Box::new(map.entries().cloned()),
            Value::Map(map) => Box::new(map.entries().map(|(key, _)| (Value::Null, key.clone()))),
            _ => return Err(Failure::NoOverload),
        };
        self.pay(1)?;
        match the_loop.kind {
            LoopKind::All | LoopKind::Exists => self.decide(the_loop, rounds),
            _ => self.gather(the_loop, rounds),
        }
    }

    fn decide(&mut self, the_loop: &Loop, rounds: impl Iterator<Item = (Value, Value)>) -> Outcome {
        let mut decision = Decision { decided_by: the_loop.kind == LoopKind::Exists, failure: None };
        let range = self.trace.last_read.clone();
        let mut failed_at = None;
        for round in rounds {
            self.pay(the_loop.kind.round_cost()).and_then(|()| self.work(1))?;
            if decision.take(self.with(the_loop, &round, |this| this.condition(&the_loop.body)))? {
                return Ok(Value::Bool(decision.decided_by));
            }
            if decision.failure.is_some() && failed_at.is_none() {
                failed_at = self.trace.last_read.clone();
            }
        }
        // Unless one round failed, no item is more to blame than the others.
        self.trace.last_read = failed_at.or(range);
        decision.undecided()
    }

    fn gather(&mut self, the_loop: &Loop, rounds: impl Iterator<Item = (Value, Value)>) -> Outcome {
        let mut items = Vec::new();
        let mut sortable = Vec::new();
        let mut map = Map::default();
        let mut hits = 0;
        let range = self.trace.last_read.clone();
        let mut first_kept = None;
        for round in rounds {
            let mut filter_read = None;
            let result = self.with(the_loop, &round, |this| match &the_loop.filter {
                Some(filter) if !this.condition(filter)? => Ok(None),
                _ => {
                    filter_read = this.trace.last_read.clone();
                    this.eval(&the_loop.body).map(Some)
                }
            });
            let Some(result) = result? else { continue };
            if the_loop.filter.is_some() && first_kept.is_none() {
                first_kept = filter_read;
            }
            let is_miss = the_loop.kind == LoopKind::ExistsOne && matches!(result, Value::Bool(false));
            self.pay(if is_miss { 0 } else { the_loop.kind.round_cost() })?;
            match (the_loop.kind, result) {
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
        // A filter usually collects the offenders, and the first of them is the one to show.
        self.trace.last_read = first_kept.or(range);
        match the_loop.kind {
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
            usize::try_from(*index).ok().and_then(|position| list.items.get(position))
        }
        (Value::List(list), Value::Uint(index)) => {
            usize::try_from(*index).ok().and_then(|position| list.items.get(position))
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
