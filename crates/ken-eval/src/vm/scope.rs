//! The state of a package, or of an instance being made: which statements have run, and what they gave.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use ken_source::{Str, gauge};
use rustc_hash::FxHashSet;

use crate::ir::Block;
use crate::value::{Dict, Entry, Value};

pub struct Scope {
    pub(super) block: Rc<Block>,
    pub(super) is_package: bool,
    pub(super) nodes: RefCell<Vec<Progress>>,
    pub(super) variables: RefCell<Vec<VariableState>>,
    /// The config's keys that the schema does not declare.
    pub(super) extras: RefCell<Option<Dict>>,
    /// The node whose code is running, or one past the last.
    pub(super) current: Cell<u32>,
    /// Every node before this one has run.
    pub(super) in_order: Cell<u32>,
    /// The stack depth of the outermost running node that a cut cycle led back to. `order.rs` has an example.
    pub(super) cycle_start: Cell<usize>,
    /// Nodes, each with a variable that it must go on reading as it was so far.
    pub(super) cut_reads: RefCell<FxHashSet<(u32, u32)>>,
    pub(super) captured: Cell<bool>,
}

#[derive(Clone, Default)]
pub enum Progress {
    #[default]
    Pending,
    /// With the depth of the stack at which it began.
    Running(usize),
    /// It needs the given node, which was running.
    Blocked(u32),
    /// Its branch was not taken.
    Skipped,
    Chose(u32),
    /// With its variable's value after it, if it sets one.
    Done(Value),
}

#[derive(Clone, Default)]
pub struct VariableState {
    /// Its final value, once that is known.
    pub value: Option<Value>,
    /// What the instance's config says of it.
    pub given: Option<Entry>,
    /// The config alone decides it, so its statements do nothing.
    pub fixed: bool,
    /// How many of its first setters have run.
    pub finished: u32,
    /// A statement read its value so far, and so may have built on what the config inserted.
    pub read_so_far: bool,
}

fn footprint(block: &Block) -> usize {
    size_of::<Scope>()
        + block.nodes.len() * size_of::<Progress>()
        + block.variables.len() * size_of::<VariableState>()
}

impl Scope {
    pub(super) fn new(block: &Rc<Block>, is_package: bool) -> Rc<Scope> {
        gauge::add(footprint(block));
        Rc::new(Scope {
            block: Rc::clone(block),
            is_package,
            nodes: RefCell::new(vec![Progress::Pending; block.nodes.len()]),
            variables: RefCell::new(vec![VariableState::default(); block.variables.len()]),
            extras: RefCell::new(None),
            current: Cell::new(block.nodes.len() as u32),
            in_order: Cell::new(0),
            cycle_start: Cell::new(usize::MAX),
            cut_reads: RefCell::default(),
            captured: Cell::new(false),
        })
    }

    #[inline]
    pub(super) fn final_value(&self, variable: u32) -> Option<Value> {
        self.variables.borrow()[variable as usize].value.clone()
    }

    pub(super) fn is_final(&self, variable: u32) -> bool {
        self.variables.borrow()[variable as usize].value.is_some()
    }

    #[inline]
    pub(super) fn variable<T>(&self, variable: u32, change: impl FnOnce(&mut VariableState) -> T) -> T {
        change(&mut self.variables.borrow_mut()[variable as usize])
    }

    pub(super) fn set_final(&self, variable: u32, value: Value) {
        drop(self.variable(variable, |state| state.value.replace(value)));
    }

    #[inline]
    pub(super) fn progress(&self, node: u32) -> Progress {
        self.nodes.borrow()[node as usize].clone()
    }

    #[inline]
    pub(super) fn replace_progress(&self, node: u32, progress: Progress) -> Progress {
        std::mem::replace(&mut self.nodes.borrow_mut()[node as usize], progress)
    }

    pub(super) fn started_at(&self, node: u32) -> Option<usize> {
        if let Progress::Running(depth) = self.nodes.borrow().get(node as usize)? {
            Some(*depth)
        } else {
            None
        }
    }

    pub(super) fn extra(&self, key: &Str) -> Option<Value> {
        self.extras.borrow().as_ref()?.lookup(key).cloned()
    }

    /// The latest of the variable's setters before `node` that has given a value.
    pub(super) fn last_done(&self, variable: u32, node: u32) -> Option<u32> {
        let setters = &self.block.variables[variable as usize].setters;
        let before = &setters[..setters.partition_point(|setter| *setter < node)];
        before
            .iter()
            .rev()
            .copied()
            .find(|setter| matches!(self.nodes.borrow()[*setter as usize], Progress::Done(_)))
    }

    /// The latest value that the variable has had.
    pub(super) fn peek(&self, variable: u32) -> Option<Value> {
        self.final_value(variable).or_else(|| match self.progress(self.last_done(variable, u32::MAX)?) {
            Progress::Done(value) => Some(value),
            _ => None,
        })
    }

    /// Changes the value that a read of the variable now sees.
    pub(super) fn overwrite(&self, variable: u32, value: Value) {
        if self.is_final(variable) {
            self.set_final(variable, value);
        } else if let Some(setter) = self.last_done(variable, self.current.get()) {
            self.replace_progress(setter, Progress::Done(value));
        }
    }

    pub(super) fn empty(&self) {
        drop((self.nodes.take(), self.variables.take(), self.extras.take()));
    }
}

impl Drop for Scope {
    fn drop(&mut self) {
        gauge::remove(footprint(&self.block));
    }
}
