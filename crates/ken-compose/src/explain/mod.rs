//! Why a field of a composed resource, or of an XR's status, has its value.

mod inputs;

use std::rc::Rc;

use ken::Diagnostic;
use ken::diagnostics::harmless;
use ken_object::Secrets;
use ken_review::explain::{self, Explanation, Fact, Line, Role, codes::NO_SUCH_OBJECT};
use ken_source::FieldPath;

use crate::composed::{Composed, Rendering};
use crate::origin::Setter;
use crate::part::Part;
use crate::pipeline::Runner;
use ken_object::json::{at, name, namespace, text};

/// One object of the output, with the rendering of its XR.
type Found<'a> = (&'a Rc<Rendering>, Part<&'a str>);

impl Composed {
    /// Explains `field` of `object`, which is `Kind/name` or a composition resource name, optionally after its kind and
    /// XR.
    pub fn explain(&self, object: &str, field: &str) -> Result<String, Box<Diagnostic>> {
        let (rendering, part) = self.find(object)?;
        let field = explain::find_field(rendering.data_of(part), field)?;
        let (explanation, note) = self.history(rendering, part, &field)?;
        let objects = rendering.objects();
        let secrets = Secrets::of(
            objects
                .iter()
                .chain(self.secrets.iter().map(|secret| &**secret))
                .chain([&*rendering.composite.written]),
        );
        let mut text = explain::text(&rendering.object(part), &field, &explanation, &secrets, &self.sources);
        text.extend(note.map(|note| format!("\n{note}\n")));
        Ok(text.lines().map(|line| harmless(line) + "\n").collect())
    }

    /// Lists the fields of the XRs and their resources that follow from `line`.
    pub fn explain_uses(&self, line: &Line) -> Result<String, Box<Diagnostic>> {
        let objects: Vec<_> = self.renderings.iter().flat_map(Rendering::objects).collect();
        let composites = self.renderings.iter().map(|rendering| &*rendering.composite.written);
        let secrets =
            Secrets::of(objects.iter().chain(self.secrets.iter().map(|secret| &**secret)).chain(composites));
        let text = explain::uses(&objects, line, &secrets, &self.sources)?;
        Ok(text.lines().map(|line| harmless(line) + "\n").collect())
    }

    fn history(
        &self,
        rendering: &Rendering,
        part: Part<&str>,
        field: &FieldPath,
    ) -> Result<(Explanation, Option<String>), Box<Diagnostic>> {
        let setter = rendering.setter(part, field);
        let mut steps = rendering.changes(part, field.steps());
        let mut explanation = Explanation::default();
        explanation.set_at.span = rendering.place(&setter, field);
        let is_patched = |step: usize| matches!(rendering.pipeline.runners[step], Runner::Patches(_));
        let note = match setter {
            Setter::Kcl { kcl, run, document } => {
                explanation = kcl.history(run, document, field)?;
                // Every input comes through this one argument. The inputs themselves say more.
                for fact in explanation.sources.iter_mut().chain(&mut explanation.conditions) {
                    if matches!(&fact.role, Role::Argument(name, _) if name.split(['.', '[']).next() == Some("params"))
                    {
                        *fact = Fact { role: Role::Set, value: None, ..*fact };
                    }
                }
                if let Some(step) = steps.pop() {
                    explanation.inputs = inputs::followed(self, rendering, part, field, step, &explanation);
                }
                None
            }
            Setter::Step(_) if steps.last().is_some_and(|step| is_patched(*step)) => {
                if let Some(step) = steps.pop() {
                    explanation.inputs = inputs::followed(self, rendering, part, field, step, &explanation);
                }
                None
            }
            Setter::Step(_) => {
                let step =
                    steps.pop().and_then(|position| rendering.pipeline.composition.steps().nth(position));
                step.map(|step| {
                    format!("Step `{}` set it, from its input or by means that ken cannot see.", step.name())
                })
            }
            Setter::Observed(_) => {
                Some("The resource exists, so Crossplane keeps this as it was observed.".to_owned())
            }
            Setter::Crossplane => Some("Crossplane sets this itself, for the XR at that place.".to_owned()),
        };
        explanation.overrode.extend(steps.into_iter().rev().map(|step| {
            let value = rendering.run.steps[step].data_of(part).and_then(|data| at(data, field.steps()));
            let value = value.filter(|value| !value.is_object() && !value.is_array()).cloned();
            Fact {
                span: rendering.place(&rendering.setter_in(step, part, field), field),
                value,
                ..Fact::default()
            }
        }));
        Ok((explanation, note))
    }

    /// The one object that `wanted` names. Case counts only if some object is spelt exactly so.
    fn find(&self, wanted: &str) -> Result<Found<'_>, Box<Diagnostic>> {
        const MOST_LISTED: usize = 8;
        let all = || {
            self.renderings.iter().flat_map(|rendering| rendering.parts().map(move |part| (rendering, part)))
        };
        let matching = |is_same: fn(&str, &str) -> bool| {
            all()
                .filter(|object| spellings(*object).iter().any(|name| is_same(name, wanted)))
                .collect::<Vec<_>>()
        };
        let mut found = matching(str::eq);
        if found.is_empty() {
            found = matching(str::eq_ignore_ascii_case);
        }
        let error = match found[..] {
            [only] => return Ok(only),
            [] => {
                let shortest =
                    all().take(MOST_LISTED).filter_map(|object| spellings(object).into_iter().next());
                Diagnostic::error(NO_SUCH_OBJECT, format!("the Composition gives no object `{wanted}`"))
                    .suggest(wanted, all().flat_map(spellings))
                    .hint(format!("name one such as {}", shortest.collect::<Vec<_>>().join(", ")))
            }
            _ => {
                let fullest = found.iter().take(MOST_LISTED).filter_map(|object| spellings(*object).pop());
                Diagnostic::error(NO_SUCH_OBJECT, format!("{} objects are called `{wanted}`", found.len()))
                    .hint(format!("name one in full: {}", fullest.collect::<Vec<_>>().join(", ")))
            }
        };
        Err(error.into())
    }
}

/// The names of an object. The shortest is first, and the one that `ken diff` shows is last.
fn spellings((rendering, part): Found) -> Vec<String> {
    let data = rendering.data_of(part);
    let composite = &rendering.composite;
    let in_full = |data: &serde_json::Value, own: &str| {
        let kind = text(&data["kind"]);
        match namespace(data) {
            "" => vec![format!("{kind}/{own}")],
            home => vec![format!("{kind}/{own}"), format!("{kind}/{home}/{own}")],
        }
    };
    let Part::Resource(key) = part else {
        return [in_full(&composite.written.data, name(&composite.written.data)), in_full(data, name(data))]
            .concat();
    };
    let mut names = vec![key.to_owned(), format!("{}/{key}", text(&data["kind"]))];
    if !name(data).is_empty() {
        names.extend(in_full(data, name(data)));
    }
    for owner in [name(&composite.written.data), composite.route()] {
        names.push(format!("{owner}/{key}"));
        names.extend(in_full(data, &format!("{owner}/{key}")));
    }
    names
}
