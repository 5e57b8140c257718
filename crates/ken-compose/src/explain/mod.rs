//! Why a field of a composed resource, or of an XR's status, has its value.

mod inputs;

use std::rc::Rc;

use ken::Diagnostic;
use ken::diagnostics::harmless;
use ken_object::{Object, Secrets};
use ken_review::explain::{self, Explanation, Fact, Role};
use ken_source::{Code, FieldPath};

use crate::composed::{Composed, Rendering};
use crate::origin::Setter;
use ken_object::json::{at, name, namespace, text};

const NO_SUCH_OBJECT: Code = Code("no-such-object");

type Part<'a> = (&'a Rc<Rendering>, Option<&'a str>);

impl Composed {
    /// `object` is a composition resource name, which may follow its kind and its XR's name, or `Kind/name`.
    pub fn explain(&self, object: &str, field: &str) -> Result<String, Box<Diagnostic>> {
        let (rendering, key) = self.find(object)?;
        let field = explain::find_field(rendering.part(key), field)?;
        let (explanation, note) = self.history(rendering, key, &field)?;
        let objects: Vec<Object> = rendering.keys().map(|key| rendering.object(key)).collect();
        let secrets = Secrets::of(
            objects.iter().chain(self.secrets.iter().map(|it| &**it)).chain([&*rendering.composite.written]),
        );
        let mut text = explain::text(&rendering.object(key), &field, &explanation, &secrets, &self.sources);
        text.extend(note.map(|note| format!("\n{note}\n")));
        Ok(text.lines().map(|line| harmless(line) + "\n").collect())
    }

    fn history(
        &self,
        rendering: &Rendering,
        key: Option<&str>,
        field: &FieldPath,
    ) -> Result<(Explanation, Option<String>), Box<Diagnostic>> {
        let (setter, mut steps) = (rendering.setter(key, field), rendering.changes(key, field.steps()));
        let mut explanation = Explanation::default();
        explanation.set_at.span = rendering.place(&setter, field);
        let note = match setter {
            Setter::Kcl { kcl, run, document } => {
                explanation = kcl.history(run, document, field)?;
                // Every input comes through this one argument. The inputs themselves say more.
                for facts in [&mut explanation.sources, &mut explanation.conditions] {
                    facts.retain(|fact| !matches!(&fact.role, Role::Argument(name, _) if name == "params"));
                }
                if let Some(step) = steps.pop() {
                    explanation.inputs = inputs::followed(self, rendering, (key, field), step, &explanation);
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
            let value = rendering.run.steps[step].part(key).and_then(|part| at(part, field.steps()));
            let value = value.filter(|it| !it.is_object() && !it.is_array()).cloned();
            Fact {
                span: rendering.place(&rendering.setter_in(step, key, field), field),
                value,
                ..Fact::default()
            }
        }));
        Ok((explanation, note))
    }

    fn find(&self, wanted: &str) -> Result<Part<'_>, Box<Diagnostic>> {
        let all = || self.renderings.iter().flat_map(|it| it.keys().map(move |key| (it, key)));
        let matching = |is_same: fn(&str, &str) -> bool| {
            all().filter(|part| spellings(*part).iter().any(|name| is_same(name, wanted))).collect::<Vec<_>>()
        };
        let found = Some(matching(str::eq))
            .filter(|it| !it.is_empty())
            .unwrap_or_else(|| matching(str::eq_ignore_ascii_case));
        let some = |parts: &mut dyn Iterator<Item = Part>, form: fn(Vec<String>) -> Option<String>| {
            parts.take(8).filter_map(|part| form(spellings(part))).collect::<Vec<_>>().join(", ")
        };
        Err(Box::new(match found[..] {
            [only] => return Ok(only),
            [] => Diagnostic::error(NO_SUCH_OBJECT, format!("the Composition gives no object `{wanted}`"))
                .suggest(wanted, all().flat_map(spellings))
                .hint(format!("name one such as {}", some(&mut all(), |names| names.into_iter().next()))),
            _ => Diagnostic::error(NO_SUCH_OBJECT, format!("{} objects are called `{wanted}`", found.len()))
                .hint(format!(
                    "name one in full: {}",
                    some(&mut found.iter().copied(), |mut names| names.pop())
                )),
        }))
    }
}

/// The shortest is first, and the one that `ken diff` shows is last.
fn spellings((rendering, key): Part) -> Vec<String> {
    let (data, composite) = (rendering.part(key), &rendering.composite);
    let in_full = |data: &serde_json::Value, own: &str| {
        let kind = text(&data["kind"]);
        let home = Some(namespace(data)).filter(|it| !it.is_empty());
        [format!("{kind}/{own}")]
            .into_iter()
            .chain(home.map(|home| format!("{kind}/{home}/{own}")))
            .collect::<Vec<_>>()
    };
    let Some(key) = key else {
        return [in_full(&composite.written.data, name(&composite.written.data)), in_full(data, name(data))]
            .concat();
    };
    let mut names = vec![key.to_owned(), format!("{}/{key}", text(&data["kind"]))];
    names.extend(in_full(data, name(data)).into_iter().filter(|_| !name(data).is_empty()));
    for owner in [name(&composite.written.data), name(&composite.data)] {
        names.push(format!("{owner}/{key}"));
        names.extend(in_full(data, &format!("{owner}/{key}")));
    }
    names
}
