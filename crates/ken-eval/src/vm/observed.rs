//! What Crossplane gives a program in `option("params")`.
//!
//! A provider adds fields to its resources with each release, and Crossplane adds its own to an XR. So an observed
//! resource, or a part of one, may have more than the schema that it is read through. All other data is held to its
//! schema in full.

use std::rc::Rc;

use ken_source::{Diagnostic, Span, Str, is_slip};

use super::Vm;
use crate::ir::{Plan, Type};
use crate::value::{Dict, Schema, Value, equal};
use crate::{Error, Result, codes};

/// The kind of observed resource that is being made an instance.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Observed {
    /// The XR. A person wrote its spec, so a misspelt attribute is still a fault.
    Composite,
    Other,
}

impl Vm<'_> {
    /// Makes an instance once more after `error`, if that is only about a field of an observed resource.
    #[cold]
    pub(super) fn read_as_observed(
        &mut self,
        schema: &Rc<Schema>,
        config: &Dict,
        error: Error,
        make: impl FnOnce(&mut Self) -> Result<Dict>,
    ) -> Result<Dict> {
        if error.code != codes::UNKNOWN_ATTRIBUTE || self.observed.is_some() {
            return Err(error);
        }
        let plan = self.linker.plan(schema)?;
        let is_for_resources = ["apiVersion", "kind"].iter().all(|name| plan.blank.get(name).is_some());
        let observed = if is_for_resources { self.observed_as(config)? } else { None };
        let Some(observed) = observed.map_or_else(|| self.observed_part(config), |whole| Ok(Some(whole)))?
        else {
            return Err(error);
        };
        self.observed = Some(observed);
        let made = make(self);
        self.observed = None;
        made
    }

    /// Whether `config` is an observed resource, or a copy of one: it has that resource's kind and its very `metadata`.
    fn observed_as(&mut self, config: &Dict) -> Result<Option<Observed>> {
        let (Some(metadata), Some(kind)) =
            (config.get("metadata"), config.get("kind").and_then(Value::as_str))
        else {
            return Ok(None);
        };
        let is_same = |resource: &Value| {
            field(resource, "metadata").is_some_and(|own| own.is_same_collection(metadata))
                && field(resource, "kind").and_then(Value::as_str) == Some(kind)
        };
        let traced = self.tracer.iter().flat_map(|tracer| tracer.inputs.copies_of("params"));
        for params in self.state.parsed_argument("params").into_iter().chain(traced) {
            if field(params, "oxr").is_some_and(is_same) {
                return Ok(Some(Observed::Composite));
            }
            for resource in resources(params) {
                self.meter.tick()?;
                if is_same(resource) {
                    return Ok(Some(Observed::Other));
                }
            }
        }
        Ok(None)
    }

    /// Whether `config` equals a dict in an observed resource, or the XR's `spec`, `status` or `metadata`.
    ///
    /// That counts only where the program itself names the schema. As an attribute of another instance the dict is on
    /// its way out, and in a union its fields are what picks the member.
    fn observed_part(&mut self, config: &Dict) -> Result<Option<Observed>> {
        let params = self
            .state
            .parsed_argument("params")
            .filter(|_| self.unsettled.working == 0 && self.open_unions == 0);
        let Some(params) = params else { return Ok(None) };
        let config = Value::from(config.clone());
        for part in
            ["spec", "status", "metadata"].into_iter().filter_map(|key| field(field(params, "oxr")?, key))
        {
            if equal(part, &config, &mut self.meter)? {
                return Ok(Some(Observed::Composite));
            }
        }
        let mut pending: Vec<&Value> = resources(params).collect();
        while let Some(part) = pending.pop() {
            self.meter.tick()?;
            match part {
                Value::Dict(_) if equal(part, &config, &mut self.meter)? => return Ok(Some(Observed::Other)),
                Value::Dict(dict) => pending.extend(dict.iter().map(|(_, value)| value)),
                Value::List(items) => pending.extend(items.iter()),
                _ => {}
            }
        }
        Ok(None)
    }

    /// Whether an instance takes the entry `key` of `config`, although its schema does not declare it.
    pub(super) fn takes_undeclared(&self, plan: &Plan, config: &Dict, key: &str) -> bool {
        let is_misspelt =
            || plan.blank.iter().any(|(name, _)| is_slip(key, name) && config.get(name).is_none());
        self.observed.is_some_and(|observed| observed == Observed::Other || !is_misspelt())
    }

    /// Does `work` for a union. One of several schemas tells them apart by their attributes, so those stay closed.
    #[inline]
    pub(super) fn choosing_among<T>(&mut self, members: &[Type], work: impl FnOnce(&mut Self) -> T) -> T {
        let observed = self.observed;
        if observed.is_some() && members.iter().filter(|member| matches!(member, Type::Schema(_))).count() > 1
        {
            self.observed = None;
        }
        self.open_unions += 1;
        let result = work(self);
        self.open_unions -= 1;
        self.observed = observed;
        result
    }

    /// Refuses to read a misspelt key of the function's `params`. `ocsd` would read as "nothing exists yet", after
    /// which a program may drop resources.
    #[inline]
    pub(super) fn refuse_misspelt_param(&self, dict: &Dict, key: &Str, span: Span) -> Result<()> {
        if self.state.argument_reads.is_empty() || dict.get("ocds").and(dict.get("oxr")).is_none() {
            return Ok(());
        }
        let Some(meant) = ken_types::params::meant_key(key).filter(|meant| dict.get(meant).is_some()) else {
            return Ok(());
        };
        let mut error =
            Diagnostic::error(codes::UNKNOWN_ATTRIBUTE, format!("the function's `params` have no `{key}`"))
                .at(span, "read here")
                .hint(format!(
                    "if it is a parameter that the step may leave out, test for it with `\"{key}\" in ...`"
                ));
        error.suggestion = Some(meant.to_owned());
        Err(error.into())
    }
}

/// The observed and the required resources.
fn resources(params: &Value) -> impl Iterator<Item = &Value> {
    let groups = ["ocds", "extraResources", "requiredResources"]
        .into_iter()
        .filter_map(|key| field(params, key)?.as_dict());
    let entries = groups
        .flat_map(Dict::iter)
        .flat_map(|(_, entry)| entry.as_list().unwrap_or(std::slice::from_ref(entry)));
    entries.filter_map(|entry| field(entry, "Resource"))
}

fn field<'a>(value: &'a Value, key: &str) -> Option<&'a Value> {
    value.as_dict()?.get(key)
}
