//! Making sure that an instance's final value satisfies its schema.
//!
//! Inside another instance, one may lack required attributes for a while, or be edited by later entries of
//! a config. Both are looked at when the outermost instance is done, and again in the output.

use ken_source::{Diagnostic, Span, Str};

use super::Vm;
use super::fault::Context;
use super::instance::{Instantiation, Source};
use crate::ir::Plan;
use crate::value::{Dict, Validity, Value};
use crate::{Result, codes};

#[derive(Default)]
pub struct Unsettled {
    /// How many instances are being made or configured.
    pub making: usize,
    /// How many of those have their config, and are being worked out.
    pub working: usize,
    /// An instance has become incomplete or edited since the outermost began.
    pub pending: bool,
    pub ever: bool,
}

/// The slot of a required attribute that has no value.
#[inline]
pub fn missing_attribute(plan: &Plan, instance: &Dict) -> Option<usize> {
    let is_missing =
        |slot: &usize| instance.lookup(plan.blank.entries()[*slot].key()).is_none_or(Value::is_nullish);
    plan.required.iter().map(|slot| *slot as usize).find(is_missing)
}

#[cold]
pub fn missing(schema: &str, plan: &Plan, slot: usize, site: Span) -> Diagnostic {
    let name = plan.blank.entries()[slot].key();
    Diagnostic::error(codes::MISSING_ATTRIBUTE, format!("`{schema}` requires the attribute `{name}`"))
        .at(site, format!("`{name}` has no value here"))
        .at(plan.attributes[slot].span, "it is declared here")
        .with_path([name.as_str()])
        .hint(format!("set it, as in `{name} = ...`; None and Undefined do not count"))
}

impl Vm<'_> {
    #[inline]
    pub(super) fn while_making<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.unsettled.making += 1;
        let result = work(self);
        self.unsettled.making -= 1;
        result
    }

    pub(super) fn note_unsettled(&mut self, validity: Validity) -> Validity {
        (self.unsettled.pending, self.unsettled.ever) = (true, true);
        validity
    }

    /// Records that `dict`, if it is an instance, was changed without being made again.
    #[inline]
    pub(super) fn note_edit(&mut self, dict: &Dict) {
        if let Some(instance) = &dict.instance {
            instance.validity.set(self.note_unsettled(Validity::Edited));
        }
    }

    #[inline]
    pub(super) fn settle_if_outermost(&mut self, made: &Dict) -> Result<()> {
        if self.unsettled.making == 0 && std::mem::take(&mut self.unsettled.pending) {
            self.settle_dict(made, 0)?;
        }
        Ok(())
    }

    /// For a dict that has become an instance outside any schema's body, as the argument of a lambda does.
    pub(super) fn settle_if_no_attribute(&mut self, made: &Dict) -> Result<()> {
        if self.unsettled.working == 0 && self.unsettled.pending { self.settle_dict(made, 0) } else { Ok(()) }
    }

    /// For an argument of the outermost instance.
    pub(super) fn settle_if_pending(&mut self, value: &Value) -> Result<()> {
        if self.unsettled.making == 1 && self.unsettled.pending { self.settle(value) } else { Ok(()) }
    }

    pub(super) fn settle(&mut self, value: &Value) -> Result<()> {
        self.settle_value(value, 0)
    }

    fn settle_value(&mut self, value: &Value, depth: usize) -> Result<()> {
        self.meter.visit(depth)?;
        match value {
            Value::Dict(dict) => self.settle_dict(dict, depth),
            Value::List(list) => (0..)
                .zip(list.iter())
                .try_for_each(|(at, item)| self.settle_value(item, depth + 1).inside(|| at)),
            _ => Ok(()),
        }
    }

    fn settle_dict(&mut self, dict: &Dict, depth: usize) -> Result<()> {
        let validity = dict.instance.as_ref().map(|instance| (instance, instance.validity.get()));
        match validity {
            Some((_, Validity::Sound)) => return Ok(()),
            Some((instance, Validity::Edited)) => {
                let schema = &instance.schema;
                let arguments = instance.arguments.as_ref();
                let site = instance.site.span();
                let checked = self.make(Instantiation {
                    schema,
                    arguments,
                    config: dict,
                    source: Source::Final,
                    site,
                })?;
                self.settle_dict(&checked, depth)?;
            }
            Some((instance, Validity::Incomplete)) => {
                let plan = self.linker.plan(&instance.schema)?;
                if let Some(slot) = missing_attribute(&plan, dict) {
                    // An instance may be merged from many places, so the error also shows how far it got.
                    let last_set = dict.entries().iter().rfind(|entry| !entry.value.is_nullish());
                    let error =
                        Err(missing(&instance.schema.name.name, &plan, slot, instance.site.span()).into());
                    let Some(entry) = last_set else { return error };
                    return error.via(entry.origin.span(), || {
                        format!("the last attribute that it has, `{}`", entry.key())
                    });
                }
            }
            _ => {
                for (key, value) in dict.iter() {
                    if let Err(error) = self.settle_value(value, depth + 1) {
                        let declaration = self.declaration_of(dict, key);
                        return Err(error)
                            .inside(|| key.to_string())
                            .via(declaration, || format!("as `{key}`"));
                    }
                }
            }
        }
        if let Some((instance, _)) = validity {
            instance.validity.set(Validity::Sound);
        }
        Ok(())
    }

    /// The attribute or index signature that lets `key` into an instance.
    fn declaration_of(&mut self, dict: &Dict, key: &Str) -> Span {
        let plan = dict.instance.as_ref().and_then(|instance| self.linker.plan(&instance.schema).ok());
        let declared = plan.and_then(|plan| match plan.blank.position(key) {
            Some(slot) => Some(plan.attributes[slot].span),
            None => plan.index_signature.as_ref().map(|signature| signature.span),
        });
        declared.unwrap_or(Span::NONE)
    }
}
