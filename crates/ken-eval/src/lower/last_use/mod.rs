//! Finds where a lambda can give up a value that it will not read again.
//!
//! A list, dict or string grows in place only if nothing else holds it. So just before an addition, a merge, a call
//! or a write, a lambda releases each place that holds an operand and that no later code reads:
//!
//! ```text
//! lambda acc, x {
//!     names = acc.names + [x]                # releases `acc.names`, which the next line replaces
//!     acc | {names = names, n = acc.n + 1}   # releases `acc`
//! }
//! ```
//!
//! That makes a reducer linear. The body is walked once, from its end to its start, with the set of reads that are
//! still to come. To release is never needed for a right result, so in doubt a place is kept.

mod live;
mod places;

use ken_syntax::ast::BinaryOp;

use self::live::Live;
use self::places::{Aliases, place_of, root_of, slots_of, sources_of};
use crate::ir::{
    Arg, Call, Choice, Clause, Expr, Growth, Item, Key, Kind, LoopSlots, Name, Pair, Part, Place, Statement,
    Step, Store, TextPart,
};
use crate::value::{Function, Value};

/// The built-ins that can reuse an argument that nothing else holds.
const REUSING_BUILTINS: [&str; 2] = ["reduce", "json.merge"];

/// Adds the releases to a lambda's body.
pub fn mark_last_uses(body: &mut [Statement]) {
    let aliases = Aliases::find(body);
    Walk::new(&aliases).statements(body);
}

struct Walk<'a> {
    aliases: &'a Aliases,
    live: Live,
    /// The code may run more than once, as in a loop, so it releases nothing.
    repeats: bool,
    /// The places that were passed to a lambda, which may write into them.
    passed: Vec<Place>,
}

impl Walk<'_> {
    fn new(aliases: &Aliases) -> Walk<'_> {
        Walk { aliases, live: Live::default(), repeats: false, passed: Vec::new() }
    }

    /// What to release here, so that the values of `operands` have fewer holders.
    fn release(&mut self, operands: impl IntoIterator<Item = Place>) -> Vec<Place> {
        let mut released: Vec<Place> = Vec::new();
        if self.repeats {
            return released;
        }
        for holder in operands.into_iter().flat_map(|operand| self.aliases.holders_of(operand)) {
            if let Some(dead) = self.live.dead_around(&holder)
                && !released.iter().any(|known| dead.is_within(known))
            {
                released.push(dead);
            }
        }
        released.iter().for_each(|place| self.live.read_keys_of(place));
        released
    }

    fn repeating(&mut self, walk: impl FnOnce(&mut Self)) {
        let before = std::mem::replace(&mut self.repeats, true);
        walk(self);
        self.repeats = before;
    }

    fn statements(&mut self, statements: &mut [Statement]) {
        for statement in statements.iter_mut().rev() {
            match statement {
                Statement::Expr(expr) => self.expr(expr),
                Statement::Store(store) => self.store(store),
                Statement::Choice(choice) => self.choice(choice, Walk::statements),
                // A test runner evaluates a failed assertion again, to show what it compared.
                Statement::Assert(check) => self.repeating(|walk| {
                    walk.expr(&mut check.test);
                    walk.exprs(check.guard.iter_mut().chain(&mut check.message));
                }),
            }
        }
    }

    fn store(&mut self, store: &mut Store) {
        self.live.assign(store.slot);
        if !store.write.replaces() {
            let whole = Place::whole(store.slot);
            self.live.read_except(whole.clone(), places::overwritten_by_store(store));
            let outer = store.before.iter().flat_map(slots_of).filter(|slot| *slot != store.slot);
            outer.for_each(|slot| self.live.read(Place::whole(slot)));
            store.released = self.release([whole]);
        }
        for step in store.write.path.iter_mut().rev() {
            if let Step::Index(index) = step {
                self.expr(index);
            }
        }
        self.expr(&mut store.write.value);
    }

    fn choice<T>(&mut self, choice: &mut Choice<T>, body: fn(&mut Self, &mut [T])) {
        let after = self.live.clone();
        body(self, &mut choice.otherwise);
        for (condition, branch) in choice.branches.iter_mut().rev() {
            let later_branches = std::mem::replace(&mut self.live, after.clone());
            body(self, branch);
            self.live.extend(later_branches);
            self.expr(condition);
        }
    }

    /// `exprs` are in the order in which they run.
    fn exprs<'e>(&mut self, exprs: impl DoubleEndedIterator<Item = &'e mut Expr>) {
        exprs.rev().for_each(|expr| self.expr(expr));
    }

    fn expr(&mut self, expr: &mut Expr) {
        if let Some(place) = place_of(expr) {
            self.live.read(place);
        } else if !self.growth(expr) {
            self.operands(&mut expr.kind);
        }
    }

    fn operands(&mut self, kind: &mut Kind) {
        match kind {
            Kind::Constant(_) | Kind::Literal(_) | Kind::Fault(_) => {}
            Kind::Read(name) => {
                slots_of(name).into_iter().for_each(|slot| self.live.read(Place::whole(slot)))
            }
            Kind::Lambda(code) => {
                code.captures.iter().for_each(|(slot, _)| self.live.read(Place::whole(*slot)))
            }
            Kind::Text(parts) => self.exprs(parts.iter_mut().filter_map(|part| match part {
                TextPart::Value(value, _) => Some(value),
                TextPart::Text(_) => None,
            })),
            Kind::Unary(_, value) | Kind::Cast(value, _) | Kind::Select { value, .. } => self.expr(value),
            Kind::Grow(growth) => self.operands(&mut growth.expr.kind),
            Kind::Binary(_, left, right)
            | Kind::Logic(_, left, right)
            | Kind::Index { value: left, index: right, .. } => {
                self.expr(right);
                self.expr(left);
            }
            Kind::Compare(first, rest) => {
                self.exprs(rest.iter_mut().map(|(_, operand)| operand));
                self.expr(first);
            }
            Kind::Conditional(parts) => {
                let [condition, then, otherwise] = &mut **parts;
                let after = self.live.clone();
                self.expr(otherwise);
                let other_branch = std::mem::replace(&mut self.live, after);
                self.expr(then);
                self.live.extend(other_branch);
                self.expr(condition);
            }
            Kind::Slice { value, bounds, .. } => {
                self.exprs(bounds.iter_mut().flatten());
                self.expr(value);
            }
            Kind::Call(call) => self.call(call),
            Kind::Instance(parts) => {
                let (call, config) = &mut **parts;
                self.expr(config);
                self.exprs(call.args.iter_mut().map(|arg| &mut arg.value));
                self.expr(&mut call.callee);
            }
            Kind::List(items) => self.items(items),
            Kind::Record(fields) => {
                for field in fields.iter_mut().rev() {
                    field.sibling.into_iter().for_each(|slot| self.live.may_change(slot));
                    self.expr(&mut field.value);
                }
            }
            Kind::Config(config) => self.parts(&mut config.parts),
            Kind::ListComprehension(item, clauses) => {
                self.comprehension(clauses, |walk| walk.items(std::slice::from_mut(item)))
            }
            Kind::DictComprehension(pair, clauses) => self.comprehension(clauses, |walk| walk.pair(pair)),
            Kind::Quantifier(quantifier) => self.repeating(|walk| {
                let first_passed = walk.passed.len();
                walk.expr(&mut quantifier.test);
                walk.exprs(quantifier.guard.iter_mut());
                walk.loop_source(&mut quantifier.source, quantifier.slots, first_passed);
            }),
        }
    }

    fn items(&mut self, items: &mut [Item]) {
        for item in items.iter_mut().rev() {
            match item {
                Item::Value(value) | Item::Spread(value) => self.expr(value),
                Item::Choice(choice) => self.choice(choice, Walk::items),
            }
        }
    }

    fn parts(&mut self, parts: &mut [Part]) {
        for part in parts.iter_mut().rev() {
            match part {
                Part::Pair(pair) => self.pair(pair),
                Part::Spread(value) => self.expr(value),
                Part::Choice(choice) => self.choice(choice, Walk::parts),
            }
        }
    }

    fn pair(&mut self, pair: &mut Pair) {
        pair.sibling.into_iter().for_each(|slot| self.live.may_change(slot));
        self.expr(&mut pair.value);
        if let Key::Computed(key) = &mut pair.key {
            self.expr(key);
        }
    }

    fn comprehension(&mut self, clauses: &mut [Clause], body: impl FnOnce(&mut Self)) {
        self.repeating(|walk| {
            let first_passed = walk.passed.len();
            body(walk);
            for clause in clauses.iter_mut().rev() {
                walk.exprs(clause.filters.iter_mut());
                walk.loop_source(&mut clause.source, clause.slots, first_passed);
            }
        });
    }

    /// A lambda that writes into a loop's variable changes what the loop runs over.
    fn loop_source(&mut self, source: &mut Arg, LoopSlots(first, second): LoopSlots, first_passed: usize) {
        let item = second.unwrap_or(first);
        if self.passed[first_passed..].iter().any(|place| place.slot == item) {
            self.written_back(std::slice::from_mut(source));
        }
        self.live.assign(first);
        self.live.assign(item);
        self.expr(&mut source.value);
    }

    fn call(&mut self, call: &mut Call) {
        let builtin = match &call.callee.kind {
            Kind::Constant(Value::Function(function)) => match **function {
                Function::Builtin(builtin, _) => Some(builtin.name),
                _ => None,
            },
            _ => None,
        };
        if builtin.is_none() {
            self.written_back(&mut call.args);
        }
        if builtin.is_none_or(|name| REUSING_BUILTINS.contains(&name)) {
            call.released = self.release(call.args.iter().flat_map(|arg| sources_of(&arg.value)));
        }
        self.exprs(call.args.iter_mut().map(|arg| &mut arg.value));
        self.expr(&mut call.callee);
    }

    /// Steps back over the writes into `args` that a callee may have made. One into `acc.names` finds that place
    /// again, and hands the rest of `acc` on to this lambda's own caller.
    fn written_back(&mut self, args: &mut [Arg]) {
        let first_passed = self.passed.len();
        for Arg { value, .. } in args {
            let Some(root) = root_of(value) else { continue };
            let slots = slots_of(root);
            if let Some(place) = place_of(value) {
                self.live.read_keys_of(&place);
                self.live.read_except(Place::whole(place.slot), vec![place.clone()]);
                self.passed.push(place);
                continue;
            }
            self.passed.extend(slots.into_iter().map(Place::whole));
            if !self.repeats {
                self.repeating(|walk| walk.expr(value));
            }
        }
        self.passed[first_passed..].iter().for_each(|place| self.live.may_change(place.slot));
    }

    /// Walks `expr` and makes it a [`Growth`], if it adds to a value that a local may hold.
    fn growth(&mut self, expr: &mut Expr) -> bool {
        let Some(base) = expr.kind.base_of_growth().filter(|_| !self.repeats && can_grow(&expr.kind)) else {
            return false;
        };
        let released = self.release(sources_of(base));
        let reread = self.reread_base(&mut expr.kind);
        let rereads_base = reread.is_some();
        match (reread, &mut expr.kind) {
            (Some((base, overwritten)), Kind::Binary(_, _, right)) => {
                self.live.read_except(base.clone(), overwritten);
                self.expr(right);
                self.live.read(base);
            }
            (Some((base, overwritten)), Kind::Config(config)) => {
                self.live.read_except(base.clone(), overwritten);
                self.parts(&mut config.parts[1..]);
                self.live.read(base);
            }
            (_, kind) => self.operands(kind),
        }
        if rereads_base || !released.is_empty() {
            let kind = std::mem::replace(&mut expr.kind, Kind::Constant(Value::Undefined));
            let growth = Growth { expr: Expr { kind, span: expr.span }, rereads_base, released };
            expr.kind = Kind::Grow(Box::new(growth));
        }
        true
    }

    /// The base of `acc | {names = ...}` and the parts that it loses, if the entries cannot change the rest of it.
    fn reread_base(&self, kind: &mut Kind) -> Option<(Place, Vec<Place>)> {
        let base = kind.base_of_growth().filter(|base| matches!(root_of(base), Some(Name::Local(_))))?;
        let base = place_of(base).filter(Place::is_fixed)?;
        let overwritten = match kind {
            Kind::Binary(BinaryOp::BitOr, _, right) => places::overwritten_by_merge(&base, right),
            Kind::Config(config) => places::overwritten_by_parts(&base, &config.parts[1..]),
            _ => Vec::new(),
        };
        if overwritten.is_empty() {
            return None;
        }
        let mut trial = Walk::new(self.aliases);
        trial.repeating(|walk| walk.operands(kind));
        let is_harmless = |passed: &Place| {
            !passed.may_overlap(&base)
                || passed.is_fixed() && overwritten.iter().any(|part| passed.is_within(part))
        };
        trial.passed.iter().all(is_harmless).then_some((base, overwritten))
    }
}

/// Whether the evaluator can add the rest of an expression to its base afterwards.
fn can_grow(kind: &Kind) -> bool {
    match kind {
        Kind::Binary(_, _, right) => !matches!(right.kind, Kind::Constant(Value::Int(_) | Value::Float(_))),
        Kind::Config(config) if !config.unset.is_empty() => false,
        // A base of another type is evaluated once more, with the whole expression.
        _ => kind.base_of_growth().is_some_and(has_no_effects),
    }
}

fn has_no_effects(expr: &Expr) -> bool {
    match &expr.kind {
        Kind::Constant(_) | Kind::Literal(_) => true,
        Kind::Logic(_, left, right) => has_no_effects(left) && has_no_effects(right),
        _ => place_of(expr).is_some(),
    }
}
