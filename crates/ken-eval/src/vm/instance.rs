//! Makes instances of schemas.
//!
//! ```text
//! schema Web:
//!     replicas: int = 1
//!     workers: int = replicas * 2
//!
//! small = Web {}
//! large = small | {replicas = 4}
//! ```
//!
//! For `small`, `work_out` runs the body's statements, and the config has the last word after each. A schema that only
//! declares attributes takes the quicker `fill_in`. Each entry of the result records whether a config set it.
//!
//! The merge makes `large` again from those entries alone, and so `workers` follows, and is 8. An instance may lack a
//! required attribute while a later merge can still supply it. `settle.rs` refuses it once none can.

use std::cell::Cell;
use std::rc::Rc;

use ken_source::{Diagnostic, Span, Str};

use super::call::{Named, Positional};
use super::fault::{Context, fault};
use super::merge::Merge;
use super::progress::Callee;
use super::scope::Progress;
use super::{Env, Scope, Vm};
use crate::ir::{Action, Call, Deprecation, Expr, Plan};
use crate::trace::origin_of;
use crate::value::{Arguments, Dict, Entry, Function, Instance, Op, Schema, Validity, Value};
use crate::{Result, codes};

/// What the dict that an instance is made from stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    /// A config, to be merged over the defaults.
    Config,
    /// An instance that was merged into. What was configured stays, and the rest is worked out again.
    Merged,
    /// An instance that is only to be checked. Every attribute stays.
    Final,
}

impl Source {
    fn includes(self, entry: &Entry, plan: &Plan) -> bool {
        match self {
            Source::Config => true,
            Source::Merged => entry.configured,
            Source::Final => {
                plan.blank.position(entry.key()).is_some()
                    || (entry.configured && !entry.value.is_undefined())
            }
        }
    }

    /// Whether the entry's value is the attribute's, whatever the defaults are.
    fn fixes(self, entry: &Entry) -> bool {
        self != Source::Config || entry.op == Op::Override
    }
}

/// One instance to be made.
#[derive(Clone, Copy)]
pub struct Instantiation<'r> {
    pub schema: &'r Rc<Schema>,
    pub arguments: Option<&'r Rc<Arguments>>,
    pub config: &'r Dict,
    pub source: Source,
    pub site: Span,
}

pub fn unknown_attribute(schema: &Schema, plan: &Plan, name: &str) -> Diagnostic {
    Diagnostic::error(codes::UNKNOWN_ATTRIBUTE, format!("`{}` has no attribute `{name}`", schema.name.name))
        .suggest(name, plan.blank.iter().map(|(key, _)| key))
}

fn or_site(entry: &Entry, site: Span) -> Span {
    if entry.origin.0 == 0 { site } else { entry.origin.span() }
}

impl Vm<'_> {
    /// `callee(args) {config}`
    #[inline(never)]
    pub(super) fn eval_instance(
        &mut self,
        call: &Call,
        config: &Expr,
        env: Env,
        span: Span,
    ) -> Result<Value> {
        let mut callee = self.eval(&call.callee, env)?;
        let mut positional = Positional::new();
        let mut named = Named::new();
        self.eval_args(&call.args, env, &mut positional, &mut named)?;
        let config = self.while_making(|vm| vm.eval(config, env))?;
        if let Value::Function(function) = &callee {
            if let (Function::Schema(schema), Value::Dict(config)) = (&**function, &config) {
                return self
                    .instantiate(schema, Arguments::shared(&positional, &named), config, span)
                    .map(Value::from);
            }
            callee = self.call_value(&callee, &mut positional, &mut named, span)?;
            self.write_backs.clear();
        }
        if !matches!(callee, Value::Dict(_)) {
            return Err(fault(codes::NOT_CALLABLE, format!("a config cannot follow {}", callee.described())));
        }
        self.merge(&mut callee, &config, Merge::operator(span))?;
        Ok(callee)
    }

    pub(super) fn instantiate(
        &mut self,
        schema: &Rc<Schema>,
        arguments: Option<Rc<Arguments>>,
        config: &Dict,
        site: Span,
    ) -> Result<Dict> {
        let instantiation =
            Instantiation { schema, arguments: arguments.as_ref(), config, source: Source::Config, site };
        self.make_and_settle(instantiation).or_else(|error| {
            self.read_as_observed(schema, config, error, |vm| vm.make_and_settle(instantiation))
        })
    }

    /// Makes an instance again after a merge or a write.
    pub(super) fn remake(&mut self, merged: &Dict, site: Span) -> Result<Dict> {
        let Some(Instance { schema, arguments, .. }) = &merged.instance else { return Ok(merged.clone()) };
        let mut made = self.make_and_settle(Instantiation {
            schema,
            arguments: arguments.as_ref(),
            config: merged,
            source: Source::Merged,
            site,
        })?;
        // Its values are whole now, so where it is merged into another they replace, and are not added again.
        made.entries_mut()
            .iter_mut()
            .filter(|entry| entry.configured)
            .for_each(|entry| entry.op = Op::Override);
        Ok(made)
    }

    fn make_and_settle(&mut self, instantiation: Instantiation) -> Result<Dict> {
        let mut made = self.make(instantiation)?;
        made.notes.add_missing(instantiation.config.notes.missing());
        self.add_merged_slips(&mut made, instantiation.config.entries());
        self.state.lineage.record(&made, instantiation.config);
        self.packages.record(&made, &mut self.state.lineage);
        self.settle_if_outermost(&made)
            .via(instantiation.site, || format!("in this `{}`", instantiation.schema.name.name))?;
        Ok(made)
    }

    pub(super) fn make(&mut self, instantiation: Instantiation) -> Result<Dict> {
        let Instantiation { schema, site, .. } = instantiation;
        let plan = self.linker.plan(schema)?;
        self.meter
            .steps(24 + plan.block.nodes.len() + plan.block.variables.len() + instantiation.config.len())?;
        if let Some(deprecation) = plan.deprecated.as_ref().filter(|_| instantiation.source == Source::Config)
        {
            self.report_deprecated(&schema.name.name, deprecation, site)?;
        }
        self.unsettled.working += 1;
        let made = self.while_making(|vm| {
            vm.in_frame(plan.frame, |vm, base| {
                if plan.declarative && plan.recursion.is_none() && !vm.keeps_history() {
                    vm.fill_in(&plan, instantiation, base)
                } else {
                    vm.work_out(&plan, instantiation, base)
                }
            })
        });
        self.unsettled.working -= 1;
        let mut made = made.via(site, || format!("in this `{}`", schema.name.name))?;
        let is_complete = super::settle::missing_attribute(&plan, &made).is_none();
        let extras = match plan.index_signature {
            Some(_) => made.iter().filter(|(key, _)| plan.blank.position(key).is_none()).count() as u32,
            None => 0,
        };
        let validity = Cell::new(if is_complete {
            Validity::Complete
        } else {
            self.note_unsettled(Validity::Incomplete)
        });
        made.instance = Some(Instance {
            schema: Rc::clone(schema),
            arguments: instantiation.arguments.cloned(),
            site: self.tracing(|tracer| tracer.trace.place(site.into())).unwrap_or(site).into(),
            extras,
            validity,
        });
        Ok(made)
    }

    /// The slot of the attribute that a config's entry sets. Without one, the entry joins `extras`.
    #[inline]
    fn place_entry(
        &mut self,
        plan: &Plan,
        instantiation: Instantiation,
        entry: &Entry,
        extras: &mut Option<Dict>,
    ) -> Result<Option<usize>> {
        if !instantiation.source.includes(entry, plan) {
            return Ok(None);
        }
        let Some(slot) = plan.blank.position(entry.key()) else {
            if plan.index_signature.is_none()
                && !plan.open
                && !self.takes_undeclared(plan, instantiation.config, entry.key())
            {
                let error = unknown_attribute(instantiation.schema, plan, entry.key())
                    .with_path([entry.key().as_str()]);
                return Err(error.at(or_site(entry, instantiation.site), "set here").into());
            }
            extras.get_or_insert_default().push(entry.clone());
            return Ok(None);
        };
        if let Some(deprecation) = &plan.attributes[slot].deprecated
            && instantiation.source != Source::Final
            && !entry.value.is_undefined()
        {
            self.report_deprecated(entry.key(), deprecation, or_site(entry, instantiation.site))?;
        }
        Ok(Some(slot))
    }

    #[inline]
    fn convert_attribute(&mut self, value: &mut Value, plan: &Plan, slot: usize, origin: Span) -> Result<()> {
        let attribute = &plan.attributes[slot];
        let Some(ty) = &attribute.ty else { return Ok(()) };
        self.convert(value, ty, origin)
            .inside(|| plan.blank.entries()[slot].key().to_string())
            .amend(|error| super::convert::declared_at(error, attribute.span))
    }

    /// The quick way, for a schema that only declares attributes: no statement has to run.
    fn fill_in(&mut self, plan: &Plan, instantiation: Instantiation, base: usize) -> Result<Dict> {
        let mut made = plan.blank.clone();
        let mut extras = None;
        for entry in instantiation.config.entries() {
            let Some(slot) = self.place_entry(plan, instantiation, entry, &mut extras)? else { continue };
            let target = &mut made.entries_mut()[slot];
            let origin = or_site(entry, instantiation.site);
            if instantiation.source.fixes(entry) {
                target.value = entry.value.clone();
            } else {
                self.apply(&mut target.value, entry, Merge::over_default(origin))?;
            }
            target.op = entry.op;
            target.origin = origin.into();
            target.is_data |= entry.is_data;
            target.configured = true;
        }
        for (slot, entry) in
            made.entries_mut().iter_mut().enumerate().filter(|(_, entry)| !entry.value.is_undefined())
        {
            let origin = entry.origin.span();
            self.convert_attribute(&mut entry.value, plan, slot, origin)?;
        }
        if extras.is_some() || !plan.checks.is_empty() {
            let scope = Scope::new(&plan.block, false);
            (0..).zip(made.iter()).for_each(|(slot, (_, value))| scope.set_final(slot, value.clone()));
            scope.extras.replace(extras);
            self.finish(plan, instantiation, &mut made, Env { base, scope: Some(&scope) })?;
            self.tracing(|tracer| tracer.left(&scope));
        }
        Ok(made)
    }

    /// Runs the schema's statements.
    fn work_out(&mut self, plan: &Plan, instantiation: Instantiation, base: usize) -> Result<Dict> {
        let scope = Scope::new(&plan.block, false);
        let mut extras = None;
        let env = Env { base, scope: Some(&scope) };
        for entry in instantiation.config.entries() {
            let Some(slot) = self.place_entry(plan, instantiation, entry, &mut extras)? else { continue };
            let mut given = entry.clone();
            given.origin = or_site(entry, instantiation.site).into();
            let is_written_into =
                instantiation.source == Source::Config && plan.attributes[slot].is_written_into;
            let is_instance = entry.value.as_dict().is_some_and(|dict| dict.instance.is_some());
            let fixed = instantiation.source.fixes(entry) && !(is_written_into && is_instance);
            scope.variable(slot as u32, |state| {
                state.fixed = fixed;
                state.given = Some(given);
            });
        }
        scope.extras.replace(extras);
        for params in &plan.params {
            for (position, (param, variable)) in params.iter().enumerate() {
                let given = instantiation.arguments.and_then(|arguments| {
                    let named = || {
                        arguments.named.iter().find(|(name, _)| *name == param.name).map(|(_, value)| value)
                    };
                    arguments.positional.get(position).or_else(named)
                });
                // An argument is complete when it is given, as no later merge can reach it.
                let value = self.bind_param(param, None, given.cloned(), env, instantiation.site)?;
                self.settle_if_pending(&value)?;
                scope.set_final(*variable, value);
                self.tracing(|tracer| tracer.parameter(&scope, *variable, position, &param.name));
            }
        }
        let run = |vm: &mut Self| {
            let mut made = vm.run_body_of(plan, &scope)?;
            vm.finish(plan, instantiation, &mut made, env)?;
            vm.tracing(|tracer| tracer.left(&scope));
            Ok(made)
        };
        match &plan.recursion {
            Some(recursion) => self.with_progress(recursion, Callee::Schema, env, instantiation.site, run),
            None => run(self),
        }
    }

    fn run_body_of(&mut self, plan: &Plan, scope: &Rc<Scope>) -> Result<Dict> {
        for slot in 0..plan.attributes.len() {
            let fixed =
                scope.variable(slot as u32, |state| state.given.as_ref().filter(|_| state.fixed).cloned());
            if let Some(Entry { mut value, origin, .. }) = fixed {
                self.convert_attribute(&mut value, plan, slot, origin.span())?;
                scope.set_final(slot as u32, value);
            }
        }
        self.run_block(scope)?;

        let mut order = scope.set_in_order();
        // An attribute whose statements were all passed over still has what the config gave it.
        let is_passed_over = |slot: &u32| {
            scope.variable(*slot, |state| state.given.is_some()) && scope.last_done(*slot, u32::MAX).is_none()
        };
        if order.len() < plan.attributes.len() {
            order.extend(
                (0..plan.attributes.len() as u32).filter(is_passed_over).map(|slot| (slot, Span::NONE)),
            );
        }
        let mut made = Dict::with_capacity(order.len());
        for (slot, span) in order {
            let value = self.read_variable(scope, slot)?;
            let mut entry = scope.variable(slot, |state| match &state.given {
                Some(given) => {
                    let mut entry = given.holding(value);
                    entry.configured = true;
                    entry
                }
                None => {
                    let setters = &plan.block.variables[slot as usize].setters;
                    let has_set = |setter: &u32| {
                        !matches!(plan.block.nodes[*setter as usize].action, Action::Declare(..))
                            && matches!(scope.progress(*setter), Progress::Done(_))
                    };
                    let only_declared = value.is_undefined() && !setters.iter().any(has_set);
                    let key = plan.block.variables[slot as usize].name.clone();
                    Entry::new(key, value, if only_declared { Op::Union } else { Op::Override }, span.into())
                }
            });
            entry.is_data |= plan.blank.entries()[slot as usize].is_data;
            if let Some(tracer) = &mut self.tracer
                && let Some(event) = tracer.variable(scope, slot)
            {
                let attribute = &plan.attributes[slot as usize];
                if attribute.ty.is_some() {
                    tracer.checked(event, attribute.span);
                }
                entry.origin = origin_of(event);
            }
            made.push(entry);
        }
        Ok(made)
    }

    /// Adds the keys that the index signature lets in, and runs the checks.
    fn finish(&mut self, plan: &Plan, instantiation: Instantiation, made: &mut Dict, env: Env) -> Result<()> {
        let Some(scope) = env.scope else { return Ok(()) };
        let given = scope.extras.borrow().clone();
        let mut extras = given.iter().flat_map(Dict::entries).cloned().collect::<Vec<Entry>>();
        let key_variable = plan.index_signature.as_ref().and_then(|signature| signature.key_variable);
        // Reference KCL prints the last key first when the signature names its key. A merge starts from the
        // order in which the keys were given.
        let given_before =
            instantiation.config.instance.as_ref().map_or(0, |instance| instance.extras as usize);
        if let Some(rotated @ [_, ..]) = extras.get_mut(..given_before).filter(|_| key_variable.is_some()) {
            rotated.rotate_left(1);
        }
        for entry in &mut extras {
            // What only an observed resource may have is left out when its instance is checked again.
            entry.configured = plan.index_signature.is_some() || plan.open;
            let Some(signature) = &plan.index_signature else { continue };
            let key = entry.key().clone();
            let origin = or_site(entry, instantiation.site);
            key_variable.inspect(|variable| scope.set_final(*variable, key.clone().into()));
            if let Some(default) = signature.default.as_ref().filter(|_| !instantiation.source.fixes(entry)) {
                let mut value = self.eval(default, env)?;
                self.apply(&mut value, entry, Merge::over_default(origin))?;
                entry.value = value;
            }
            self.check_key(&key, &signature.key, origin)
                .and_then(|()| self.convert(&mut entry.value, &signature.value, origin))
                .inside(|| key.to_string())
                .amend(|error| super::convert::declared_at(error, signature.span))?;
        }
        let keys: Vec<Str> = extras.iter().map(|entry| entry.key().clone()).collect();
        if key_variable.is_some() && !extras.is_empty() {
            extras.rotate_right(1);
        }
        extras.into_iter().for_each(|entry| made.push(entry));
        self.run_checks(plan, instantiation, made, &keys, env)
    }

    #[cold]
    fn report_deprecated(&mut self, name: &str, deprecation: &Deprecation, span: Span) -> Result<()> {
        let since = deprecation
            .version
            .as_ref()
            .map(|version| format!(" since version {version}"))
            .unwrap_or_default();
        let make = if deprecation.strict { Diagnostic::error } else { Diagnostic::warning };
        let mut report = make(codes::DEPRECATED, format!("`{name}` is deprecated{since}"));
        report = report.at(span, "used here").at(deprecation.span, "marked here");
        report.hints.extend(deprecation.reason.iter().map(Str::to_string));
        if deprecation.strict {
            return Err(report.into());
        }
        self.warn(report);
        Ok(())
    }
}
