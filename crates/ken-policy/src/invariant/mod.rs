//! Lambdas that must hold for some objects. `ken test` and the gate both run them here.

mod breach;
mod kinds;
mod narrow;
mod reads;
mod subjects;
mod verdict;

use std::cell::{LazyCell, RefCell};
use std::collections::HashMap;

use ken_eval::Caller;
use ken_eval::codes::{ASSERT_FAILED, BUDGET_EXCEEDED};
use ken_eval::value::Value;
use ken_object::Object;
use ken_source::{Diagnostic, FieldPath, Span};
use ken_syntax::ast::{Lambda, Name};
use ken_validate::Validator;
use serde_json::Value as Json;

pub use self::breach::{Breach, identity, origin};
use self::narrow::Ending;
pub use self::subjects::Subjects;
use self::subjects::value_of;
use crate::lambdas::tree::split_docstring;
use crate::lambdas::{Claim, Lambdas, listed};
use crate::{Result, codes};

/// The parameter for which an invariant is called once with each object.
const EACH: &str = "object";
/// The parameter that takes the list of all objects.
const ALL: &str = "objects";
/// The parameter that takes the XR. With it, an invariant sees the objects of one XR at a time.
const XR: &str = "xr";

/// For this many breaches of an invariant, a failed `assert` tells what it compared.
pub const MOST_EXPLAINED: usize = 5;
/// The calls that may go into the search for one offending field, and for those of all breaches of an invariant.
const MOST_PROBES: usize = 100;
const MOST_PROBES_IN_ALL: usize = 2000;

/// An invariant that can be called, and can fail.
pub struct Invariant<'p> {
    lambdas: Lambdas<'p>,
    name: &'p Name,
    lambda: &'p Lambda,
    /// The kinds to which the docstring limits the invariant.
    kinds: Vec<Claim>,
    /// The fields that the code at each place reads. Finding them parses a file.
    fields_read: RefCell<HashMap<Span, Vec<FieldPath>>>,
}

/// The result of checking some objects against an invariant.
pub struct Held {
    /// The breaches, in the order of the objects.
    pub breaches: Vec<Breach>,
    /// What the calls gave to `print`. It may hold secrets.
    pub printed: String,
}

impl<'p> Invariant<'p> {
    /// The invariant in the variable `name` of the package that `caller` has evaluated.
    pub fn find(lambdas: Lambdas<'p>, caller: &Caller, name: &str) -> Result<Invariant<'p>> {
        let name = lambdas.variable(name)?;
        let lambda = lambdas.lambda(caller, name)?;
        let docstring = split_docstring(lambda).0;
        let file = docstring.and_then(|docstring| lambdas.program.sources.file_at(docstring.start));
        let kinds = file.map(|file| listed("Kinds:", lambda, &file)).unwrap_or_default();
        verdict::check_shape(name, lambda, &kinds)?;
        Ok(Invariant { lambdas, name, lambda, kinds, fields_read: RefCell::default() })
    }

    /// Whether the invariant is called once for each object, and not once for all.
    pub fn takes_each(&self) -> bool {
        self.lambda.params.iter().any(|param| param.name.text == EACH)
    }

    /// Whether the invariant is only for composed resources.
    pub fn takes_xr(&self) -> bool {
        self.lambda.params.iter().any(|param| param.name.text == XR)
    }

    /// Whether the invariant applies to the kind of `object`.
    pub fn applies_to(&self, object: &Object) -> bool {
        self.kinds.is_empty() || self.kinds.iter().any(|kind| object.kind() == kind.id)
    }

    /// Whether the invariant's docstring names kinds.
    pub fn names_kinds(&self) -> bool {
        !self.kinds.is_empty()
    }

    /// Each kind that the invariant names and that neither `objects` nor `schemas` has, with an error for it.
    pub fn unknown_kinds(&self, objects: &[Object], schemas: &Validator) -> Vec<(&str, Diagnostic)> {
        kinds::unknown(&self.kinds, objects, schemas, self.lambdas.program)
    }

    /// Calls the invariant for `subjects`. `is_waived` is asked about each object that breaks it, or about none if it
    /// takes only the list. An error is a fault of the invariant itself.
    pub fn hold(
        &self,
        caller: &mut Caller,
        subjects: &Subjects,
        mut is_waived: impl FnMut(Option<&Object>) -> bool,
    ) -> Result<Held> {
        if !self.takes_xr() {
            return self.hold_together(caller, subjects, &mut is_waived);
        }
        let mut all = Held { breaches: Vec::new(), printed: String::new() };
        for (start, group) in subjects.by_composite() {
            let held = self.hold_together(caller, &group, &mut is_waived)?;
            let has_run_away = held.breaches.iter().any(|breach| breach.fault.code == BUDGET_EXCEEDED);
            let composite =
                group.objects[0].composite.as_deref().map(ken_object::json::title).unwrap_or_default();
            for Breach { object, field, fault } in held.breaches {
                let fault = fault.hint(format!("the XR is {composite}"));
                all.breaches.push(Breach { object: object.map(|position| start + position), field, fault });
            }
            all.printed += &held.printed;
            if has_run_away {
                break;
            }
        }
        Ok(all)
    }

    fn hold_together(
        &self,
        caller: &mut Caller,
        subjects: &Subjects,
        is_waived: &mut dyn FnMut(Option<&Object>) -> bool,
    ) -> Result<Held> {
        let mut rounds = vec![None];
        if self.takes_each() {
            let positions = 0..subjects.judged;
            rounds = positions
                .filter(|position| self.applies_to(&subjects.objects[*position]))
                .map(Some)
                .collect();
        }
        let decoys = LazyCell::new(|| subjects.decoys());
        let mut probes = MOST_PROBES_IN_ALL;
        let mut breaches = Vec::new();
        let mut printed = String::new();
        for position in rounds {
            // The top level, and the calls that looked into the last breach, print nothing of interest.
            caller.take_printed();
            let fault = self.fault_for(caller, subjects, position, false)?;
            printed += &caller.take_printed();
            let Some(mut fault) = fault else { continue };
            // An exceeded budget cannot be waived, and would be exceeded again for every object.
            if fault.code == BUDGET_EXCEEDED {
                breaches.push(Breach { object: position, field: None, fault });
                break;
            }
            if is_waived(position.map(|position| &subjects.objects[position])) {
                continue;
            }
            let is_explained = breaches.len() < MOST_EXPLAINED;
            if is_explained && let Some(explained) = self.fault_for(caller, subjects, position, true)? {
                fault = explained;
            }
            let (object, field) = self.cause(caller, subjects, position, &fault, &mut probes);
            if let Some(decoys) = &*decoys {
                let with_decoys = self.fault_for(caller, decoys, position, is_explained).ok().flatten();
                if with_decoys.as_ref() != Some(&fault) {
                    fault = self.without_values(fault);
                }
            }
            breaches.push(Breach { object, field, fault });
        }
        Ok(Held { breaches, printed })
    }

    /// The fault of the object at `position`, with the copies of secret values masked.
    fn fault_for(
        &self,
        caller: &mut Caller,
        subjects: &Subjects,
        position: Option<usize>,
        is_explained: bool,
    ) -> Result<Option<Diagnostic>> {
        let explained = is_explained.then_some(subjects.objects);
        let mut fault =
            self.call(caller, subjects.value(position), subjects.values.clone(), &subjects.xr, explained)?;
        if let Some(fault) = &mut fault {
            subjects.secrets().mask_diagnostic(fault);
        }
        Ok(fault)
    }

    fn call(
        &self,
        caller: &mut Caller,
        each: Value,
        all: Value,
        xr: &Value,
        explained: Option<&[Object]>,
    ) -> Result<Option<Diagnostic>> {
        let arguments = [(EACH.into(), each), (ALL.into(), all), (XR.into(), xr.clone())];
        match self.lambdas.call(caller, self.name, self.lambda, &arguments, explained) {
            Ok(answers) => verdict::judge(&answers, self.name, self.lambda, self.lambdas.program),
            Err(mut error) => {
                if error.code == ASSERT_FAILED {
                    error.code = codes::INVARIANT_BROKEN;
                }
                Ok(Some(*error))
            }
        }
    }

    /// Reduces `fault` to its places, and to its message if the source has that word for word. This is for a fault
    /// that changes with the secret values, since a mask finds only copies of a secret, and not a part of one or its
    /// digest.
    fn without_values(&self, fault: Diagnostic) -> Diagnostic {
        let file = self.lambdas.program.sources.file_at(fault.span().start);
        let is_written = file.is_some_and(|file| file.text().contains(&fault.message));
        let mut bare = Diagnostic::error(fault.code, format!("`{}` does not hold", self.name.text));
        if is_written {
            bare.message.clone_from(&fault.message);
        }
        bare.at(fault.span(), "").hint("the values are not shown, since they may be secret")
    }

    /// The object and the field that most likely led to `fault`. It takes the calls that it makes from `probes`.
    fn cause(
        &self,
        caller: &mut Caller,
        subjects: &Subjects,
        position: Option<usize>,
        fault: &Diagnostic,
        probes: &mut usize,
    ) -> (Option<usize>, Option<FieldPath>) {
        let floor = probes.saturating_sub(MOST_PROBES);
        let mut probe = |each: Value, all: Value| {
            *probes = probes.checked_sub(1).filter(|left| *left >= floor)?;
            match self.call(caller, each, all, &subjects.xr, None) {
                Ok(None) => Some(Ending::Holds),
                Ok(Some(other)) if other.code == BUDGET_EXCEEDED => {
                    *probes = 0;
                    None
                }
                Ok(Some(other)) if (other.code, other.span()) == (fault.code, fault.span()) => {
                    Some(Ending::SameFault)
                }
                _ => Some(Ending::OtherFault),
            }
        };
        let sources = &self.lambdas.program.sources;
        let condition = sources.snippet(fault.span());
        if let Some(position) = position {
            let mut known = self.fields_read.borrow_mut();
            let read = known.entry(fault.span()).or_insert_with(|| reads::fields_read(fault.span(), sources));
            let mut with_object = |data: &Json| probe(value_of(data), subjects.values.clone());
            let data = &subjects.objects[position].data;
            return (Some(position), narrow::offending_field(data, read, &condition, &mut with_object));
        }

        let mut with_objects = |kept: &[Json]| probe(Value::None, value_of(&kept.into()));
        let mut others: Vec<_> = subjects.objects.iter().map(|object| object.data.clone()).collect();
        let Some(position) = narrow::offending_item(&others, &mut with_objects) else { return (None, None) };
        // A sound object may break a rule about its partners when it is alone. So it is blamed only if the others
        // pass without it.
        let data = others.remove(position);
        if with_objects(&others) != Some(Ending::Holds) {
            return (None, None);
        }
        let mut with_object = |data: &Json| with_objects(std::slice::from_ref(data));
        (Some(position), narrow::offending_field(&data, &[], &condition, &mut with_object))
    }
}
