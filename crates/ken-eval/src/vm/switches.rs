//! What a program lists in its output only under a condition. Such an object is switched off, and not forgotten.
//!
//! ```text
//! _extras = [monitor] if watched else []
//! items = [web, *_extras]
//! ```
//!
//! The branch that is not taken never runs, so this reads the code. It starts at `items` and at top-level
//! expressions, and follows the variables that they name: here `web` and `_extras`. Of those that stand in a branch
//! or a loop, here `monitor`, it gathers the values.

use ken_syntax::ast::{LogicOp, QuantifierOp};
use ken_types::PackageId;

use super::{Scope, Vm};
use crate::ir::{Action, Call, Choice, Clause, Expr, Item, Kind, Name, Part, Statement};
use crate::value::{Function, Value};

/// The built-ins whose arguments go into their result as they are. Any other function may only read from them.
const COLLECTORS: [&str; 2] = ["manifests.yaml_stream", "sum"];

struct Search<'a> {
    vm: &'a Vm<'a>,
    main: &'a Scope,
    /// The expressions to look at, each with whether a condition decides if its value is used.
    waiting: Vec<(&'a Expr, bool)>,
    is_followed: Vec<bool>,
    found: Vec<Value>,
}

impl Vm<'_> {
    /// The values that the finished package `main` would output under some condition.
    pub(super) fn switched_values(&self, main: &Scope) -> Vec<Value> {
        let is_followed = vec![false; main.block.variables.len()];
        let mut search = Search { vm: self, main, waiting: Vec::new(), is_followed, found: Vec::new() };
        for node in &main.block.nodes {
            match &node.action {
                Action::Emit(expr) | Action::Discard(expr) => {
                    search.waiting.push((expr, node.guard.is_some()))
                }
                Action::Set(variable, _) if main.block.variables[*variable as usize].name == "items" => {
                    search.follow(*variable);
                }
                _ => {}
            }
        }
        while let Some((expr, is_switched)) = search.waiting.pop() {
            search.expr(expr, is_switched);
        }
        search.found
    }
}

impl<'a> Search<'a> {
    fn follow(&mut self, variable: u32) {
        if std::mem::replace(&mut self.is_followed[variable as usize], true) {
            return;
        }
        let block = &self.main.block;
        for node in block.variables[variable as usize].setters.iter().map(|node| &block.nodes[*node as usize])
        {
            if let Action::Set(_, write) = &node.action {
                self.waiting.push((&write.value, node.guard.is_some()));
            }
        }
    }

    fn expr(&mut self, expr: &'a Expr, is_switched: bool) {
        if is_switched && let Some(value @ (Value::List(_) | Value::Dict(_))) = self.value_of(expr) {
            self.found.push(value);
        }
        match &expr.kind {
            Kind::Read(Name::Global(PackageId::MAIN, variable)) => self.follow(*variable),
            // A constant key picks one part, which `value_of` has found. A computed one may pick any.
            Kind::Select { value, .. } => self.waiting.push((value, false)),
            Kind::Index { value, index, .. } => {
                self.waiting.push((value, !matches!(index.kind, Kind::Constant(_))))
            }
            Kind::Slice { value, .. } => self.waiting.push((value, true)),
            Kind::Cast(value, _) => self.waiting.push((value, is_switched)),
            Kind::Grow(growth) => self.waiting.push((&growth.expr, is_switched)),
            Kind::Binary(_, left, right) => self.add([&**left, right], is_switched),
            Kind::Logic(LogicOp::Or, left, right) => self.add([&**left, right], true),
            Kind::Logic(_, _, right) => self.waiting.push((right, true)),
            Kind::Conditional(parts) => self.add(&parts[1..], true),
            Kind::Call(call) => self.call(call, is_switched),
            Kind::Instance(parts) => self.add([&parts.0.callee, &parts.1], is_switched),
            Kind::List(items) => self.items(items, is_switched),
            Kind::Record(fields) => self.add(fields.iter().map(|field| &field.value), is_switched),
            Kind::Config(config) => self.parts(&config.parts, is_switched),
            Kind::ListComprehension(item, clauses) => {
                self.items(std::slice::from_ref(item), true);
                self.clauses(clauses, is_switched);
            }
            Kind::DictComprehension(pair, clauses) => {
                self.waiting.push((&pair.value, true));
                self.clauses(clauses, is_switched);
            }
            Kind::Quantifier(quantifier) => {
                let filters = quantifier.op == QuantifierOp::Filter || quantifier.guard.is_some();
                self.waiting.push((&quantifier.source.value, is_switched || filters));
            }
            Kind::Lambda(lambda) => self.statements(&lambda.body, false),
            _ => {}
        }
    }

    /// The value of a variable, or of a part of one that constant keys pick.
    fn value_of(&self, expr: &Expr) -> Option<Value> {
        match &expr.kind {
            Kind::Read(Name::Global(package, variable)) => self.vm.packages.scope(*package)?.peek(*variable),
            Kind::Select { value, name, .. } => self.value_of(value)?.as_dict()?.lookup(name).cloned(),
            Kind::Index { value, index, .. } => match (self.value_of(value)?, &index.kind) {
                (Value::Dict(dict), Kind::Constant(Value::Str(key))) => dict.lookup(key).cloned(),
                (Value::List(list), Kind::Constant(Value::Int(at))) => {
                    list.get(usize::try_from(*at).ok()?).cloned()
                }
                _ => None,
            },
            _ => None,
        }
    }

    fn add(&mut self, exprs: impl IntoIterator<Item = &'a Expr>, is_switched: bool) {
        self.waiting.extend(exprs.into_iter().map(|expr| (expr, is_switched)));
    }

    fn call(&mut self, call: &'a Call, is_switched: bool) {
        let collects = matches!(&call.callee.kind, Kind::Constant(Value::Function(function))
            if matches!(**function, Function::Builtin(builtin, _) if COLLECTORS.contains(&builtin.name)));
        self.waiting.push((&call.callee, false));
        self.add(call.args.iter().map(|arg| &arg.value), is_switched && collects);
    }

    fn clauses(&mut self, clauses: &'a [Clause], is_switched: bool) {
        let filters = clauses.iter().any(|clause| !clause.filters.is_empty());
        self.add(clauses.iter().map(|clause| &clause.source.value), is_switched || filters);
    }

    fn items(&mut self, items: &'a [Item], is_switched: bool) {
        for item in items {
            match item {
                Item::Value(value) | Item::Spread(value) => self.waiting.push((value, is_switched)),
                Item::Choice(choice) => bodies(choice).for_each(|body| self.items(body, true)),
            }
        }
    }

    fn parts(&mut self, parts: &'a [Part], is_switched: bool) {
        for part in parts {
            match part {
                Part::Pair(pair) => self.waiting.push((&pair.value, is_switched)),
                Part::Spread(value) => self.waiting.push((value, is_switched)),
                Part::Choice(choice) => bodies(choice).for_each(|body| self.parts(body, true)),
            }
        }
    }

    fn statements(&mut self, statements: &'a [Statement], is_switched: bool) {
        for statement in statements {
            match statement {
                Statement::Expr(value) => self.waiting.push((value, is_switched)),
                Statement::Store(store) => self.waiting.push((&store.write.value, is_switched)),
                Statement::Choice(choice) => bodies(choice).for_each(|body| self.statements(body, true)),
                Statement::Assert(_) => {}
            }
        }
    }
}

fn bodies<T>(choice: &Choice<T>) -> impl Iterator<Item = &Vec<T>> {
    choice.branches.iter().map(|(_, body)| body).chain([&choice.otherwise])
}
