//! Types at run time: checking a value, and turning dicts into the instances that a type asks for.

use std::rc::Rc;

use ken_source::{Diagnostic, Label, Span, Str};

use super::Vm;
use super::fault::Context;
use super::instance::{Instantiation, Source};
use super::settle::{missing, missing_attribute};
use crate::ir::Type;
use crate::value::{Dict, Schema, Value};
use crate::{Error, Result, codes};

/// In steps. Making one means finding the nearest valid name.
const COST_OF_AN_ERROR: usize = 100;

#[cold]
fn mismatch(value: &Value, ty: &Type, span: Span) -> Error {
    // A value is shown only where the type lists the choices: anywhere else it may be a secret.
    let found = if ty.lists_values() { value.brief() } else { value.type_name().to_owned() };
    let error = Diagnostic::error(codes::TYPE_MISMATCH, format!("expected {ty}, found {found}"));
    let error = error.at(span, "this value").with_mismatch(ty.to_string(), found);
    let (Value::Str(text), Type::Union(members)) = (value, ty) else { return error.into() };
    let choices = members
        .iter()
        .filter_map(|member| if let Type::Literal(choice) = member { choice.as_str() } else { None });
    error.suggest(text, choices).into()
}

/// Points a mismatch at the innermost declaration that it breaks.
pub fn declared_at(error: &mut Diagnostic, span: Span) {
    if error.code == codes::TYPE_MISMATCH
        && error.labels.len() == 1
        && error.labels[0].span.start != span.start
    {
        error.labels.push(Label { span, message: "the type is declared here".to_owned() });
    }
}

/// The verdict, if it takes no look inside the value.
#[inline]
fn fits_at_a_glance(value: &Value, ty: &Type) -> Option<bool> {
    match (ty, value) {
        (Type::Any, _)
        | (_, Value::None | Value::Undefined | Value::Missing(_))
        | (Type::Str, Value::Str(_))
        | (Type::Int | Type::Float, Value::Int(_))
        | (Type::Float, Value::Float(_))
        | (Type::Bool, Value::Bool(_))
        | (Type::Unit, Value::Unit(_))
        | (Type::Function, Value::Function(_)) => Some(true),
        (Type::Literal(only), _) => Some(match (only, value) {
            (Value::Str(only), Value::Str(text)) => only == text,
            (Value::Int(only), Value::Int(number)) => only == number,
            (Value::Float(only), Value::Float(number)) => only == number,
            (Value::Bool(only), Value::Bool(flag)) => only == flag,
            (Value::Unit(only), Value::Unit(unit)) => only == unit,
            _ => false,
        }),
        (Type::Schema(schema), Value::Dict(dict)) => {
            dict.instance.as_ref().filter(|instance| instance.schema.id == schema.id).map(|_| true)
        }
        (Type::Dict(_), Value::Dict(dict)) => dict.instance.as_ref().map(|_| false),
        (Type::List(_), Value::List(_)) | (Type::Union(_), _) => None,
        _ => Some(false),
    }
}

impl Vm<'_> {
    /// `span` is where the value came from.
    #[inline]
    pub(super) fn convert(&mut self, value: &mut Value, ty: &Type, span: Span) -> Result<()> {
        if fits_at_a_glance(value, ty) == Some(true) { Ok(()) } else { self.convert_at(value, ty, span, 0) }
    }

    /// `value as ty`. An instance must be of that very schema, or inherit from it.
    pub(super) fn cast(&mut self, mut value: Value, ty: &Type, span: Span) -> Result<Value> {
        if let (Value::Dict(dict), Type::Schema(schema)) = (&value, ty)
            && dict.instance.is_some()
            && !self.is_instance_of(dict, schema)?
        {
            return Err(mismatch(&value, ty, span));
        }
        self.convert(&mut value, ty, span)?;
        Ok(value)
    }

    pub(super) fn check_key(&mut self, key: &Str, ty: &Type, span: Span) -> Result<()> {
        if ty.lists_values() { self.convert(&mut key.clone().into(), ty, span) } else { Ok(()) }
    }

    fn is_instance_of(&mut self, dict: &Dict, schema: &Schema) -> Result<bool> {
        let Some(instance) = &dict.instance else { return Ok(false) };
        Ok(self.linker.plan(&instance.schema)?.lineage.contains(&schema.id))
    }

    /// After an error the value may be converted in part.
    fn convert_at(&mut self, value: &mut Value, ty: &Type, span: Span, depth: usize) -> Result<()> {
        self.meter.visit(depth)?;
        match (fits_at_a_glance(value, ty), ty, &mut *value) {
            (Some(true), ..) => {}
            (None, Type::List(item), Value::List(_)) if !matches!(**item, Type::Any) => {
                self.convert_once(value, ty, span, |vm, list| vm.convert_items(list, ty, span, depth))?
            }
            (None, Type::Dict(types), Value::Dict(_))
                if types.0.lists_values() || !matches!(types.1, Type::Any) =>
            {
                self.convert_once(value, ty, span, |vm, dict| vm.convert_entries(dict, ty, span, depth))?
            }
            (None, Type::List(_) | Type::Dict(_), _) => {}
            (None, Type::Schema(schema), Value::Dict(dict)) => {
                if let Some(instance) = self.as_instance(dict, schema, span)? {
                    *value = instance;
                }
            }
            (None, Type::Union(members), _) => {
                if let Some(member) =
                    self.choosing_among(members, |vm| vm.as_member(value, ty, members, span, depth))?
                {
                    *value = member;
                }
            }
            _ => return Err(mismatch(value, ty, span)),
        }
        Ok(())
    }

    #[inline]
    fn convert_items(&mut self, value: &mut Value, ty: &Type, span: Span, depth: usize) -> Result<()> {
        let (Value::List(list), Type::List(item)) = (value, ty) else { return Ok(()) };
        let unchecked = list.notes.unchecked(ty, list.len());
        self.meter.steps(unchecked.size_hint().0 / 8)?;
        for at in unchecked {
            let converted = self.converted(&list[at], item, span, depth + 1);
            if let Some(converted) = converted.inside(|| at)? {
                *Rc::make_mut(list).item_mut(at) = converted;
            }
        }
        list.notes.set_checked(ty, list.len());
        Ok(())
    }

    #[inline]
    fn convert_entries(&mut self, value: &mut Value, ty: &Type, span: Span, depth: usize) -> Result<()> {
        let (Value::Dict(dict), Type::Dict(types)) = (value, ty) else { return Ok(()) };
        let unchecked = dict.notes.unchecked(ty, dict.len());
        self.meter.steps(unchecked.size_hint().0)?;
        for at in unchecked {
            let entry = &dict.entries()[at];
            let span = if entry.origin.0 == 0 { span } else { entry.origin.span() };
            let converted = self
                .check_key(entry.key(), &types.0, span)
                .and_then(|()| self.converted(&entry.value, &types.1, span, depth + 1));
            if let Some(converted) = converted.inside(|| entry.key().to_string())? {
                Rc::make_mut(dict).entry_mut(at).value = converted;
            }
        }
        dict.notes.set_checked(ty, dict.len());
        Ok(())
    }

    /// The value as `ty` wants it, or `None` if it is that already.
    #[inline]
    fn converted(&mut self, value: &Value, ty: &Type, span: Span, depth: usize) -> Result<Option<Value>> {
        if fits_at_a_glance(value, ty) == Some(true) {
            return Ok(None);
        }
        let mut copy = value.clone();
        self.convert_at(&mut copy, ty, span, depth)?;
        Ok((!copy.is_same_collection(value) && matches!(copy, Value::List(_) | Value::Dict(_)))
            .then_some(copy))
    }

    fn as_instance(&mut self, dict: &Dict, schema: &Rc<Schema>, site: Span) -> Result<Option<Value>> {
        if dict.instance.is_none() {
            let made = self.instantiate(schema, None, dict, site)?;
            self.settle_if_no_attribute(&made)?;
            return Ok(Some(made.into()));
        }
        // Packages often carry their own copy of a schema, so an instance of another passes if its data does.
        if !self.is_instance_of(dict, schema)? {
            let made = self.make(Instantiation {
                schema,
                arguments: None,
                config: dict,
                source: Source::Final,
                site,
            })?;
            let plan = self.linker.plan(schema)?;
            // No later merge can bring an attribute that the instance's own schema lacks.
            let is_foreign = |slot: &usize| dict.position(plan.blank.entries()[*slot].key()).is_none();
            if let Some(slot) = missing_attribute(&plan, &made).filter(is_foreign) {
                return Err(missing(&schema.name.name, &plan, slot, site).into());
            }
        }
        Ok(None)
    }

    /// Whether a dict differs from a schema in an attribute of one fixed value, such as `kind`. Seeing that first
    /// keeps a union of recursive schemas from being tried in every combination.
    fn has_another_tag(&mut self, value: &Value, member: &Type) -> Result<bool> {
        let (Value::Dict(dict), Type::Schema(schema)) = (value, member) else { return Ok(false) };
        let plan = self.linker.plan(schema)?;
        self.meter.steps(dict.len())?;
        Ok(dict.iter().any(|(key, value)| {
            let ty = plan.blank.position(key).and_then(|slot| plan.attributes[slot].ty.as_ref());
            ty.is_some_and(|ty| matches!(ty, Type::Literal(_)) && fits_at_a_glance(value, ty) == Some(false))
        }))
    }

    /// Converts to the first member whose shape the value has. A failed check of that member is final.
    fn as_member(
        &mut self,
        value: &Value,
        union: &Type,
        members: &[Type],
        span: Span,
        depth: usize,
    ) -> Result<Option<Value>> {
        self.meter.steps(members.len() / 8)?;
        if let Value::Dict(dict) = value
            && dict.instance.is_some()
        {
            for member in members {
                match member {
                    Type::Any => return Ok(None),
                    Type::Schema(schema) if self.is_instance_of(dict, schema)? => return Ok(None),
                    _ => {}
                }
            }
        }
        let mut tried = 0;
        let mut first_error = None;
        let candidates = || members.iter().filter(|member| fits_at_a_glance(value, member) != Some(false));
        let has_choice = candidates().nth(1).is_some();
        for member in candidates() {
            if has_choice && self.has_another_tag(value, member)? {
                continue;
            }
            match self.converted(value, member, span, depth + 1) {
                Err(error) if [codes::TYPE_MISMATCH, codes::UNKNOWN_ATTRIBUTE].contains(&error.code) => {
                    self.meter.steps(COST_OF_AN_ERROR)?;
                    tried += 1;
                    first_error.get_or_insert(error);
                }
                other => return other,
            }
        }
        let is_telling = tried == 1 && matches!(value, Value::List(_) | Value::Dict(_));
        Err(first_error.filter(|_| is_telling).unwrap_or_else(|| mismatch(value, union, span)))
    }
}
