//! Runs the statements of a package or a schema's body in the order in which their values are needed.
//!
//! Each statement is a *node*, and one that assigns to a variable is a *setter* of it. A read sees the variable's final
//! value, so it first runs all the setters. The exception is a read that a later setter depends on. That read sees the
//! *value so far*, which is the one after the last setter above it.
//!
//! # A read looks ahead
//!
//! ```text
//! 0  size = _count
//! 1  _count = 1
//! 2  _count += 2
//! ```
//!
//! Node 0 reads `_count`, and so runs nodes 1 and 2. Node 2 reads its own variable, and gets the value so far. `size` is 3.
//!
//! # A cycle is cut
//!
//! ```text
//! 0  _n = 1
//! 1  double = _n * 2
//! 2  _n = double + 1
//! ```
//!
//! Node 1 reads `_n`, and runs node 2. That reads `double`, whose node is still running. So node 2 is *abandoned*: it
//! fails with [`Blocked`], and will run again later. The read in node 1 catches the failure, and takes the value so far.
//! `double` is 2, and `_n` ends as 3. Without node 0 there would be no value so far, and the cycle would be an error.
//!
//! # All reads on a cycle are cut
//!
//! ```text
//! 0  _a = 1
//! 1  _b = 2
//! 2  _kept = _a
//! 3  _a = _b
//! 4  _b = _kept
//! ```
//!
//! Node 2 runs node 3, which runs node 4, which needs node 2 and is abandoned. The read in node 3 takes the value so far,
//! and node 3 succeeds with `_a = 2`. The read in node 2 must not take that, as node 3 was on a cycle through node 2. So
//! the inner read leaves the stack depth of node 2 in `Scope::cycle_start`. The outer read finds that this is no deeper
//! than itself, and takes the value so far too. `Scope::cut_reads` remembers it, since a second read in node 2 would
//! find node 3 finished, and see no cycle. The two values are swapped, as they would be from top to bottom.

use std::rc::Rc;

use ken_source::{Diagnostic, Label, Span};

use super::fault::Context;
use super::merge::Merge;
use super::scope::Progress;
use super::tracer::Change;
use super::{Env, Scope, Vm};
use crate::ir::{Action, Kind, Node, Type, Write};
use crate::value::{Op, Value};
use crate::{Error, Result, codes};

/// Why a node was abandoned: it needs `node`, which is running.
pub struct Blocked {
    scope: *const Scope,
    node: u32,
    /// The statements abandoned so far, innermost first, each with its name. They make up the cycle, if it is one.
    chain: Vec<(String, Span)>,
}

fn is_same_instance(left: &Value, right: &Value) -> bool {
    matches!((left, right), (Value::Dict(left), Value::Dict(right)) if left.instance.is_some() && Rc::ptr_eq(left, right))
}

impl Vm<'_> {
    #[inline]
    pub(super) fn read_variable(&mut self, scope: &Rc<Scope>, variable: u32) -> Result<Value> {
        match scope.final_value(variable) {
            Some(value) => Ok(value),
            None => self.resolve_variable(scope, variable),
        }
    }

    /// The value that the running node sees of a variable whose final value is not known yet.
    fn resolve_variable(&mut self, scope: &Rc<Scope>, variable: u32) -> Result<Value> {
        let reader = scope.current.get();
        let reading_node = scope.block.nodes.get(reader as usize);
        let setters = &scope.block.variables[variable as usize].setters;
        // After a statement that was passed over, the value so far is `Undefined`.
        let follows_a_setter = setters.first().is_some_and(|first| *first < reader);
        if reading_node.and_then(Node::target) == Some(variable) {
            return match self.value_before(scope, variable, reader, false)? {
                None if scope.is_package && !follows_a_setter => Err(self.block_on(scope, reader)),
                so_far => Ok(so_far.unwrap_or_default()),
            };
        }
        // An argument that a lambda will write into is a part of that write, so it does not look ahead either.
        let is_cut = self.reads_for_writing || scope.cut_reads.borrow().contains(&(reader, variable));
        if is_cut && follows_a_setter && setters.last().is_some_and(|last| *last > reader) {
            return Ok(self.value_before(scope, variable, reader, false)?.unwrap_or_default());
        }
        let finished = scope.variable(variable, |state| state.finished);
        for (count, &setter) in (finished + 1..).zip(&setters[finished as usize..]) {
            self.meter.tick()?;
            let outer_start = scope.cycle_start.replace(usize::MAX);
            let result = self.run_node(scope, setter);
            let start = scope.cycle_start.get();
            scope.cycle_start.set(start.min(outer_start));
            match result {
                // A read further in broke a cycle that this read is on too, as in a swap through a temporary.
                Ok(())
                    if setter > reader
                        && follows_a_setter
                        && scope.started_at(reader).is_some_and(|depth| start <= depth) =>
                {
                    scope.cut_reads.borrow_mut().insert((reader, variable));
                    return Ok(self.value_before(scope, variable, reader, false)?.unwrap_or_default());
                }
                Ok(()) => {
                    scope.variable(variable, |state| state.finished += u32::from(state.finished + 1 == count))
                }
                // An earlier statement that is under way matters only if no later one replaces its value.
                Err(_) if setter < reader && self.is_blocked_in(scope) => self.blocked = None,
                // The setter needs a running node. Cut the cycle here, or leave that to a read further out.
                Err(error) if self.is_blocked_in(scope) => {
                    let blocked = self.blocked.take();
                    let is_own_condition = blocked.as_ref().is_some_and(|blocked| blocked.node == reader)
                        && reading_node.is_some_and(|node| matches!(node.action, Action::Decide(_)));
                    let so_far = match self.value_before(scope, variable, reader, false)? {
                        None => self.value_before(scope, variable, setter, false)?,
                        so_far => so_far,
                    };
                    if so_far.is_none() && !is_own_condition && !follows_a_setter {
                        self.blocked = blocked;
                        return Err(error);
                    }
                    let depth = blocked.and_then(|blocked| scope.started_at(blocked.node));
                    scope.cycle_start.set(scope.cycle_start.get().min(depth.unwrap_or(usize::MAX)));
                    return Ok(so_far.unwrap_or_default());
                }
                Err(error) => return Err(error),
            }
        }
        let end = scope.block.nodes.len() as u32;
        let value = self.value_before(scope, variable, end, false)?.unwrap_or_default();
        if self.is_complete(scope, variable) {
            scope.set_final(variable, value.clone());
        }
        Ok(value)
    }

    /// The variable's value after its last setter before `node`, or else what the config gave. With `take`
    /// the value leaves its setter if nothing can ask for it there again, so that it can grow in place.
    fn value_before(
        &mut self,
        scope: &Rc<Scope>,
        variable: u32,
        node: u32,
        take: bool,
    ) -> Result<Option<Value>> {
        let setters = &scope.block.variables[variable as usize].setters;
        let before = &setters[..setters.partition_point(|setter| *setter < node)];
        for (index, &setter) in before.iter().enumerate().rev() {
            self.meter.tick()?;
            if let Err(error) = self.run_node(scope, setter) {
                // While a default is being worked out, the config's value stands in for it.
                let given =
                    scope.variable(variable, |state| state.given.as_ref().map(|entry| entry.value.clone()));
                if index > 0 || given.is_none() || !self.is_blocked_in(scope) {
                    return Err(error);
                }
                self.blocked = None;
                return Ok(given);
            }
            let Progress::Done(value) = scope.progress(setter) else { continue };
            if take && (setter + 1 == node || scope.in_order.get() == node) {
                scope.replace_progress(setter, Progress::Done(Value::Undefined));
            }
            scope.variable(variable, |state| state.read_so_far = true);
            return Ok(Some(value));
        }
        Ok(scope.variable(variable, |state| {
            state.read_so_far = true;
            state.given.as_ref().map(|entry| entry.value.clone())
        }))
    }

    /// Whether the last setter that was not skipped has given its value.
    fn is_complete(&self, scope: &Scope, variable: u32) -> bool {
        let setters = scope.block.variables[variable as usize].setters.iter().rev();
        let mut states = setters.map(|setter| scope.progress(*setter));
        matches!(states.find(|state| !matches!(state, Progress::Skipped)), None | Some(Progress::Done(_)))
    }

    pub(super) fn is_blocked_in(&self, scope: &Rc<Scope>) -> bool {
        self.blocked.as_ref().is_some_and(|blocked| blocked.scope == Rc::as_ptr(scope))
    }

    #[cold]
    fn block_on(&mut self, scope: &Rc<Scope>, node: u32) -> Error {
        self.blocked = Some(Blocked { scope: Rc::as_ptr(scope), node, chain: Vec::new() });
        let error = Diagnostic::error(codes::CYCLE, "a value depends on itself");
        error.hint("give one of these a value that does not come from the others").into()
    }

    /// Runs the nodes that have not run yet, in order.
    pub(super) fn run_block(&mut self, scope: &Rc<Scope>) -> Result<()> {
        for node in 0..scope.block.nodes.len() as u32 {
            scope.in_order.set(node);
            self.run_node(scope, node)?;
        }
        Ok(())
    }

    /// Runs a node, unless it has run or its branch is not taken. It fails if the node is running, or needs one that is.
    pub(super) fn run_node(&mut self, scope: &Rc<Scope>, index: u32) -> Result<()> {
        let needed = match scope.nodes.borrow()[index as usize] {
            Progress::Pending => None,
            Progress::Running(_) => Some(index),
            Progress::Blocked(other) => Some(other),
            Progress::Skipped | Progress::Chose(_) | Progress::Done(_) => return Ok(()),
        };
        if let Some(needed) = needed.filter(|needed| scope.started_at(*needed).is_some()) {
            return Err(self.block_on(scope, needed));
        }
        let node = &scope.block.nodes[index as usize];
        if let Some(guard) = node.guard {
            self.run_node(scope, guard.node)?;
            if !matches!(scope.progress(guard.node), Progress::Chose(branch) if branch == guard.branch) {
                scope.replace_progress(index, Progress::Skipped);
                return Ok(());
            }
        }
        scope.replace_progress(index, Progress::Running(self.depth));
        let reads_for_writing = std::mem::take(&mut self.reads_for_writing);
        let outer = scope.current.replace(index);
        // What a statement reads is no cause of the one that happened to ask for it.
        let traced = self.tracing(|tracer| {
            let guard = tracer.guard_of(scope, index);
            (tracer.causes.len(), std::mem::replace(&mut tracer.under, guard))
        });
        let run = |vm: &mut Self| {
            vm.in_frame(node.frame, |vm, base| vm.perform(scope, index, Env { base, scope: Some(scope) }))
        };
        let result = if scope.is_package { self.as_top_level(scope, index, run) } else { run(self) };
        scope.current.set(outer);
        self.reads_for_writing = reads_for_writing;
        if let Some((tracer, (mark, under))) = self.tracer.as_mut().zip(traced) {
            if matches!(result, Ok(Progress::Chose(_))) {
                tracer.decided(scope, index);
            }
            tracer.causes.truncate(mark);
            tracer.under = under;
        }
        match result {
            Ok(progress) => drop(scope.replace_progress(index, progress)),
            Err(error) => return Err(self.abandon(scope, index, error)).at(node.span),
        }
        Ok(())
    }

    /// Makes a node that has failed ready to run again. If a cycle has come back to it, the error names that cycle.
    #[cold]
    fn abandon(&mut self, scope: &Rc<Scope>, index: u32, mut error: Error) -> Error {
        const LONGEST_CHAIN: usize = 8;
        let is_own = self.is_blocked_in(scope);
        let needed = self.blocked.as_ref().filter(|_| is_own).map(|blocked| blocked.node);
        scope.replace_progress(
            index,
            needed.filter(|needed| *needed != index).map_or(Progress::Pending, Progress::Blocked),
        );
        let Some(blocked) = &mut self.blocked else { return error };
        let node = &scope.block.nodes[index as usize];
        let name = node.target().map(|variable| &scope.block.variables[variable as usize].name);
        let name = name.map_or_else(|| "a condition".to_owned(), |name| format!("`{name}`"));
        blocked.chain.truncate(LONGEST_CHAIN);
        blocked.chain.push((name.clone(), node.span));
        if let Some(Blocked { chain, .. }) = self.blocked.take_if(|_| needed == Some(index)) {
            let names: Vec<&str> = chain.iter().rev().map(|(name, _)| name.as_str()).collect();
            error.message = format!("a cycle: {} needs {name}", names.join(" needs "));
            let label = |(name, span)| Label { span, message: format!("{name} is worked out here") };
            error.labels = chain.into_iter().rev().map(label).collect();
            error.path = None;
        }
        error
    }

    fn perform(&mut self, scope: &Rc<Scope>, index: u32, env: Env) -> Result<Progress> {
        let node = &scope.block.nodes[index as usize];
        if node.target().is_some_and(|variable| scope.variable(variable, |state| state.fixed)) {
            return Ok(Progress::Done(Value::Undefined));
        }
        match &node.action {
            Action::Decide(conditions) => {
                for (branch, condition) in (0..).zip(conditions) {
                    self.meter.tick()?;
                    if self.holds(condition, env)? {
                        return Ok(Progress::Chose(branch));
                    }
                }
                return Ok(Progress::Chose(conditions.len() as u32));
            }
            Action::Set(variable, write) => {
                return self.set_variable(scope, *variable, index, write, env).map(Progress::Done);
            }
            Action::Declare(variable, ty) => {
                let before = self.value_before(scope, *variable, index, false)?.unwrap_or_default();
                return self.finish_setter(scope, *variable, before, Some(ty), node.span).map(Progress::Done);
            }
            Action::Evaluate(expr) => drop(self.eval(expr, env)?),
            Action::Emit(expr) => {
                let value = self.eval(expr, env)?;
                self.packages.emitted.push((value, expr.span));
                if matches!(expr.kind, Kind::Instance(_)) {
                    self.packages.bare_instances.push(expr.span);
                }
            }
            Action::Discard(expr) => {
                if let value @ (Value::List(_) | Value::Dict(_)) = self.eval(expr, env)? {
                    self.packages.unused_results.push((value, expr.span));
                }
            }
            Action::Assert(check) => self.run_assert(check, env)?,
        }
        Ok(Progress::Done(Value::Undefined))
    }

    fn set_variable(
        &mut self,
        scope: &Rc<Scope>,
        variable: u32,
        index: u32,
        write: &Write,
        env: Env,
    ) -> Result<Value> {
        let given = scope.variable(variable, |state| {
            state.read_so_far = false;
            state.given.clone()
        });
        if let Some(given) = given.as_ref().filter(|given| given.op == Op::Override && write.path.is_empty())
        {
            return self.finish_setter(scope, variable, given.value.clone(), write.ty.as_ref(), write.span);
        }
        let operands = self.eval_operands(write, env)?;
        let mut value = Value::Undefined;
        if !write.replaces() {
            value = self.value_before(scope, variable, index, false)?.unwrap_or_default();
            if scope.is_package && write.ty.is_none() && operands.are_inert(write.mode, &value) {
                self.value_before(scope, variable, index, true)?;
            }
        }
        self.tracing(|tracer| tracer.set(scope, variable, index, operands.span, Change::of_write(write)));
        let edits_given =
            !write.path.is_empty() && given.is_some_and(|given| is_same_instance(&given.value, &value));
        self.write_into(&mut value, operands, write)
            .inside(|| scope.block.variables[variable as usize].name.to_string())?;
        // As in reference KCL, a write into an instance that the config gave changes that instance.
        if edits_given {
            scope.variable(variable, |state| state.given.as_mut().map(|given| given.value = value.clone()));
        }
        self.finish_setter(scope, variable, value, write.ty.as_ref(), write.span)
    }

    /// The config has the last word after each statement, though what it inserts is inserted only once.
    fn finish_setter(
        &mut self,
        scope: &Scope,
        variable: u32,
        mut value: Value,
        ty: Option<&Type>,
        span: Span,
    ) -> Result<Value> {
        let (given, again) = scope.variable(variable, |state| (state.given.clone(), state.read_so_far));
        let name = || scope.block.variables[variable as usize].name.to_string();
        let mut origin = span;
        if let Some(given) = given.filter(|given| !is_same_instance(&given.value, &value)) {
            origin = given.origin.span();
            self.apply(&mut value, &given, Merge::over_default(origin).again(again)).inside(name)?;
        }
        if let Some(ty) = ty {
            self.convert(&mut value, ty, origin)
                .inside(name)
                .via(span, || "the type is declared here".to_owned())?;
        }
        Ok(value)
    }
}
