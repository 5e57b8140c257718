//! Running packages, and what the main one leaves behind.

use std::rc::Rc;

use ken_source::Span;
use ken_types::{PackageId, Program};

use super::fault::Context;
use super::scope::Progress;
use super::{Scope, Vm};
use crate::ir::FrameSize;
use crate::trace::origin_of;
use crate::value::{Dict, Entry, Op, Schema, Value};
use crate::{Lineage, Outcome, Result};

pub struct Packages {
    scopes: Vec<Option<Rc<Scope>>>,
    pub emitted: Vec<(Value, Span)>,
    pub bare_instances: Vec<Span>,
    pub unused_results: Vec<(Value, Span)>,
    /// Every instance made, if the program can ask for them. Keeping them costs memory, and copies.
    made: Option<Vec<Made>>,
}

struct Made {
    instance: Value,
    /// The statement of the main package that made it.
    statement: u32,
}

impl Packages {
    pub fn new(program: &Program) -> Packages {
        let finder = memchr::memmem::Finder::new(".instances");
        let mut files = program.packages.iter().flat_map(|package| &package.files);
        let asks = files.any(|file| finder.find(file.source.text().as_bytes()).is_some());
        Packages {
            scopes: vec![None; program.packages.len()],
            emitted: Vec::new(),
            bare_instances: Vec::new(),
            unused_results: Vec::new(),
            made: asks.then(Vec::new),
        }
    }

    #[inline]
    pub fn scope(&self, package: PackageId) -> Option<&Rc<Scope>> {
        self.scopes[package.0 as usize].as_ref()
    }

    /// For each package that has begun, the statement that is running.
    pub fn running_statements(&self) -> impl Iterator<Item = u32> {
        self.scopes.iter().flatten().map(|scope| scope.current.get())
    }

    /// Whether the program can ask for the instances that it made.
    pub fn keeps_instances(&self) -> bool {
        self.made.is_some()
    }

    fn main_statement(&self) -> u32 {
        let running =
            self.scope(PackageId::MAIN).filter(|main| (main.current.get() as usize) < main.block.nodes.len());
        running.map_or(0, |main| main.current.get())
    }

    pub fn record(&mut self, instance: &Dict, lineage: &mut Lineage) {
        let statement = self.main_statement();
        if let Some(made) = &mut self.made {
            let copy = instance.clone();
            lineage.record(&copy, instance);
            made.push(Made { instance: copy.into(), statement });
        }
    }
}

impl Vm<'_> {
    pub(super) fn run_main(&mut self) -> Result<Outcome> {
        let scope = self.run_package(PackageId::MAIN)?;
        let mut variables = Dict::new();
        for (variable, origin) in scope.set_in_order() {
            let name = scope.block.variables[variable as usize].name.clone();
            let value = self.read_variable(&scope, variable)?;
            let event = self.tracing(|tracer| tracer.variable(&scope, variable)).flatten();
            variables.push(Entry::new(name, value, Op::Override, event.map_or(origin.into(), origin_of)));
        }
        let outcome = Outcome {
            variables,
            expressions: std::mem::take(&mut self.packages.emitted),
            bare_instances: std::mem::take(&mut self.packages.bare_instances),
            unused_results: std::mem::take(&mut self.packages.unused_results),
            switched: self.switched_values(&scope),
            streams: std::mem::take(&mut self.state.streams),
            argument_reads: std::mem::take(&mut self.state.argument_reads),
            asked_options: std::mem::take(&mut self.state.asked_options),
            lineage: std::mem::take(&mut self.state.lineage),
            doubts: std::mem::take(&mut self.doubts),
        };
        if self.unsettled.ever {
            for (name, value) in outcome.variables.iter().filter(|(name, _)| !name.starts_with('_')) {
                self.settle(value).inside(|| name.to_string())?;
            }
            let streamed = outcome.streams.iter().flat_map(|stream| stream.documents.iter());
            outcome
                .expressions
                .iter()
                .map(|(value, _)| value)
                .chain(streamed)
                .try_for_each(|value| self.settle(value))?;
        }
        Ok(outcome)
    }

    /// Runs the packages that this one names, and then this one. Each runs once.
    fn run_package(&mut self, package: PackageId) -> Result<Rc<Scope>> {
        if let Some(scope) = self.packages.scope(package) {
            return Ok(Rc::clone(scope));
        }
        let (block, mentioned) = self.linker.package(package)?;
        let scope = Scope::new(&block, true);
        self.packages.scopes[package.0 as usize] = Some(Rc::clone(&scope));
        self.in_frame(FrameSize::default(), |vm, _| {
            mentioned.into_iter().try_for_each(|other| vm.run_package(other).map(drop))?;
            vm.run_block(&scope)
        })?;
        Ok(scope)
    }

    #[inline]
    pub(super) fn read_global(&mut self, package: PackageId, variable: u32) -> Result<Value> {
        if let Some(value) = self.packages.scope(package).and_then(|scope| scope.final_value(variable)) {
            return Ok(value);
        }
        let scope = self.run_package(package)?;
        self.read_variable(&scope, variable)
    }

    /// Runs a top-level statement as if nothing else were under way, whichever read asked for it.
    pub(super) fn as_top_level<T>(
        &mut self,
        scope: &Rc<Scope>,
        statement: u32,
        run: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let making = std::mem::take(&mut self.unsettled.making);
        let printed = self.state.printed.len();
        let working = std::mem::take(&mut self.unsettled.working);
        let pending = std::mem::take(&mut self.unsettled.pending);
        let result = self.without_history(run);
        (self.unsettled.making, self.unsettled.working, self.unsettled.pending) = (making, working, pending);
        // An abandoned statement runs again, and must take effect only then.
        if result.is_err() && self.blocked.is_some() {
            self.state.printed.truncate(printed);
            let is_main = self.packages.scope(PackageId::MAIN).is_some_and(|main| Rc::ptr_eq(main, scope));
            if let Some(made) = self.packages.made.as_mut().filter(|_| is_main) {
                self.meter.steps(made.len() / 16)?;
                made.retain(|made| made.statement != statement);
            }
        }
        result
    }

    /// The instances that the statements up to the running one make, in the order of those statements.
    pub(super) fn instances_of(&mut self, schema: &Schema, everywhere: bool) -> Result<Value> {
        let statement = self.packages.main_statement();
        if let Some(main) = self.packages.scope(PackageId::MAIN).cloned() {
            for earlier in main.in_order.get()..statement {
                match self.run_node(&main, earlier) {
                    Err(_) if self.is_blocked_in(&main) => self.blocked = None,
                    other => other?,
                }
            }
        }
        let main_files = &self.linker.program.package(PackageId::MAIN).files;
        let mut found = Vec::new();
        for made in self.packages.made.iter().flatten().filter(|made| made.statement <= statement) {
            self.meter.tick()?;
            let Some(instance) = made.instance.as_dict().and_then(|dict| dict.instance.as_ref()) else {
                continue;
            };
            let holds_site = |file: Span| (file.start..=file.end).contains(&instance.site.0);
            if self.linker.plan(&instance.schema)?.lineage.contains(&schema.id)
                && (everywhere || main_files.iter().any(|file| holds_site(file.source.span())))
            {
                found.push((made.statement, made.instance.clone()));
            }
        }
        found.sort_by_key(|(statement, _)| *statement);
        Ok(found.into_iter().map(|(_, instance)| instance).collect::<Vec<_>>().into())
    }
}

impl Scope {
    /// The variables that were set, in the order of their first setters, each with the place of its last.
    pub(super) fn set_in_order(&self) -> Vec<(u32, Span)> {
        let mut positions = vec![usize::MAX; self.block.variables.len()];
        let mut order: Vec<(u32, Span)> = Vec::with_capacity(positions.len());
        for (node, progress) in self.block.nodes.iter().zip(self.nodes.borrow().iter()) {
            let Some(variable) = node.target().filter(|_| matches!(progress, Progress::Done(_))) else {
                continue;
            };
            match order.get_mut(positions[variable as usize]) {
                Some((_, span)) if matches!(node.action, crate::ir::Action::Set(..)) => *span = node.span,
                None if !self.block.variables[variable as usize].internal => {
                    positions[variable as usize] = order.len();
                    order.push((variable, node.span));
                }
                _ => {}
            }
        }
        order
    }
}
