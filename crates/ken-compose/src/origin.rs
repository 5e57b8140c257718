//! Who gave a field of the output its value.
//!
//! It is the last step across which the value changed. A step that only hands a resource on is not its author.

use ken::gate::has_field;
use ken_eval::output::Document;
use ken_source::{FieldPath, Span, Step};
use serde_json::Value as Json;

use crate::composed::Rendering;
use crate::pipeline::{Kcl, KclRun, Runner};
use ken_object::json::{at, existing, list, path};

pub enum Setter<'a> {
    Kcl {
        kcl: &'a Kcl,
        run: &'a KclRun,
        document: &'a Document,
    },
    /// A step of which only the Composition's YAML is known.
    Step(Span),
    /// The resource exists, and keeps its name.
    Observed(Span),
    Crossplane,
}

impl Rendering {
    /// Where the deepest part of `field` that exists was set. Without a `key`, it is a field of the XR.
    pub fn place_of(&self, key: Option<&str>, field: &FieldPath) -> Span {
        self.place(&self.setter(key, field), field)
    }

    /// Where the first step that has a composed resource wrote it. Its `kind` may be a default in generated code.
    pub fn place_of_resource(&self, key: &str) -> Span {
        let (field, first) = (path(["metadata"]), self.changes(Some(key), &[]).first().copied());
        self.place(&self.setter_in(first.unwrap_or_default(), Some(key), &field), &field)
    }

    pub fn place(&self, setter: &Setter, field: &FieldPath) -> Span {
        match setter {
            Setter::Kcl { kcl, run, document } => kcl.place_of(run, document, field),
            Setter::Step(place) | Setter::Observed(place) => *place,
            // All that it adds is made from the XR.
            Setter::Crossplane => self.composite.written.place(),
        }
    }

    pub fn setter(&self, key: Option<&str>, field: &FieldPath) -> Setter<'_> {
        let desired = self.run.steps.last().and_then(|step| step.part(key)).unwrap_or(&Json::Null);
        let is_added = match (at(self.part(key), field.steps()), at(desired, field.steps())) {
            (Some(_), None) => true,
            (Some(shown), Some(desired)) => shown != desired && !shown.is_object() && !shown.is_array(),
            (None, _) => false,
        };
        if is_added {
            let is_name =
                ["name", "generateName", "namespace"].iter().any(|name| *field == path(["metadata", name]));
            let observed = key
                .and_then(|key| self.observed.get(key))
                .filter(|it| is_name && at(&it.data, field.steps()).is_some());
            return observed.map_or(Setter::Crossplane, |object| Setter::Observed(object.place_of(field)));
        }
        let steps = self.changes(key, existing(desired, field.steps()));
        steps.last().map_or(Setter::Crossplane, |step| self.setter_in(*step, key, field))
    }

    /// The steps that changed `field`, in order.
    pub fn changes(&self, key: Option<&str>, field: &[Step]) -> Vec<usize> {
        let after = |step: usize| self.run.steps[step].part(key).and_then(|part| at(part, field));
        let is_change =
            |step: &usize| after(*step).is_some() && step.checked_sub(1).and_then(after) != after(*step);
        (0..self.run.steps.len()).filter(is_change).collect()
    }

    pub fn setter_in(&self, position: usize, key: Option<&str>, field: &FieldPath) -> Setter<'_> {
        let Some(step) = self.pipeline.composition.steps().nth(position) else { return Setter::Crossplane };
        let in_kcl = match (&self.pipeline.runners[position], &self.run.steps[position].kcl) {
            (Runner::Kcl(kcl), Some(run)) => {
                run.parts.get(&key.map(str::to_owned)).map(|it| (&**kcl, run, it))
            }
            _ => None,
        };
        let find = |is_wanted: &dyn Fn(&Document) -> bool| {
            let (kcl, run, documents) = in_kcl?;
            documents.iter().rfind(|it| is_wanted(it)).map(|document| Setter::Kcl { kcl, run, document })
        };
        // Both function-kcl and patch-and-transform take a list of named bases.
        let base = [path(["input", "spec", "resources"]), path(["input", "resources"])].into_iter().find_map(
            |way| {
                let index = list(at(step.data, way.steps())?)
                    .iter()
                    .position(|it| key.is_some_and(|key| it["name"] == key))?;
                Some(FieldPath([way.join(index).join("base").steps(), field.steps()].concat()))
            },
        );
        let in_base = base.as_ref().map(|way| Setter::Step(step.place_of(way)));
        let base_has_it = base.is_some_and(|way| at(step.data, way.steps()).is_some());
        let exact = find(&|document| has_field(document, field));
        let near = || find(&|_| true);
        exact
            .or_else(|| if base_has_it { None } else { near() })
            .or(in_base)
            .unwrap_or(Setter::Step(step.place()))
    }
}
