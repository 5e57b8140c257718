//! Who gave a field of the output its value.
//!
//! It is the last step across which the value changed. A step that only hands a resource on is not its author.

use ken::gate::has_field;
use ken_eval::output::Document;
use ken_source::{FieldPath, Span, Step};
use serde_json::Value as Json;

use crate::builtin::patches::Write;
use crate::composed::Rendering;
use crate::part::Part;
use crate::pipeline::{Kcl, KclRun, Runner};
use ken_object::json::{at, existing, list, path};

/// The author of a field's value.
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
    /// Where the deepest part of `field` that exists was set.
    pub fn place_of(&self, part: Part<&str>, field: &FieldPath) -> Span {
        self.place(&self.setter(part, field), field)
    }

    /// Where the first step that has a composed resource wrote it. Its `kind` may be a default in generated code.
    pub fn place_of_resource(&self, key: &str) -> Span {
        let field = path(["metadata"]);
        let first = self.changes(Part::Resource(key), &[]).first().copied();
        self.place(&self.setter_in(first.unwrap_or_default(), Part::Resource(key), &field), &field)
    }

    /// Where `setter` set `field`.
    pub fn place(&self, setter: &Setter, field: &FieldPath) -> Span {
        match setter {
            Setter::Kcl { kcl, run, document } => kcl.place_of(run, document, field),
            Setter::Step(place) | Setter::Observed(place) => *place,
            // Everything that Crossplane adds is derived from the XR.
            Setter::Crossplane => self.composite.written.place(),
        }
    }

    /// The author of `field` of `part` in the output.
    pub fn setter(&self, part: Part<&str>, field: &FieldPath) -> Setter<'_> {
        let desired = self.run.steps.last().and_then(|step| step.data_of(part)).unwrap_or(&Json::Null);
        let is_added = match (at(self.data_of(part), field.steps()), at(desired, field.steps())) {
            (Some(_), None) => true,
            (Some(shown), Some(desired)) => shown != desired && !shown.is_object() && !shown.is_array(),
            (None, _) => false,
        };
        if is_added {
            let is_name =
                ["name", "generateName", "namespace"].iter().any(|name| *field == path(["metadata", name]));
            if let Part::Resource(key) = part
                && let Some(observed) = self.observed.get(key)
                && is_name
                && observed.at(field).is_some()
            {
                return Setter::Observed(observed.place_of(field));
            }
            return Setter::Crossplane;
        }
        let steps = self.changes(part, existing(desired, field.steps()));
        steps.last().map_or(Setter::Crossplane, |step| self.setter_in(*step, part, field))
    }

    /// The steps that changed `field`, in order.
    pub fn changes(&self, part: Part<&str>, field: &[Step]) -> Vec<usize> {
        let after = |step: usize| self.run.steps[step].data_of(part).and_then(|data| at(data, field));
        let is_change =
            |step: &usize| after(*step).is_some() && step.checked_sub(1).and_then(after) != after(*step);
        (0..self.run.steps.len()).filter(is_change).collect()
    }

    /// The author of `field` within the step at `position`: a KCL item, a patch, a base, or else the step as a whole.
    pub fn setter_in(&self, position: usize, part: Part<&str>, field: &FieldPath) -> Setter<'_> {
        let Some(step) = self.pipeline.composition.steps().nth(position) else { return Setter::Crossplane };
        let in_kcl = match (&self.pipeline.runners[position], &self.run.steps[position].kcl) {
            (Runner::Kcl(kcl), Some(run)) => {
                run.parts.get(&part.owned()).map(|documents| (&**kcl, run, documents))
            }
            _ => None,
        };
        let find = |is_wanted: &dyn Fn(&Document) -> bool| {
            let (kcl, run, documents) = in_kcl?;
            documents.iter().rfind(|document| is_wanted(document)).map(|document| Setter::Kcl {
                kcl,
                run,
                document,
            })
        };
        if let Some(by) = patch_behind(&self.run.steps[position].writes, &step.data["input"], part, field) {
            return Setter::Step(step.place_in_input(&by));
        }
        // Both function-kcl and patch-and-transform take a list of named bases.
        let base = [path(["input", "spec", "resources"]), path(["input", "resources"])].into_iter().find_map(
            |way| {
                let index = list(at(step.data, way.steps())?)
                    .iter()
                    .position(|base| matches!(part, Part::Resource(key) if base["name"] == key))?;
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

/// The part of a step's `input` that set `field`, if that was a base or a patch.
fn patch_behind(writes: &[Write], input: &Json, part: Part<&str>, field: &FieldPath) -> Option<FieldPath> {
    let own = || writes.iter().filter(|write| write.part.borrowed() == part);
    let above = own().rfind(|write| field.steps().starts_with(write.field.steps()));
    if let Some(patch) = above.filter(|write| !write.field.is_root()) {
        return Some(patch.by.clone());
    }
    let in_base =
        above.map(|base| base.by.steps().iter().chain(field.steps()).cloned().collect::<FieldPath>());
    // A patch also makes the fields on the way to its own, of which one may be misspelt.
    let below =
        own().find(|write| write.field.steps().starts_with(field.steps())).map(|patch| patch.by.clone());
    in_base.clone().filter(|way| at(input, way.steps()).is_some()).or(below).or(in_base)
}
