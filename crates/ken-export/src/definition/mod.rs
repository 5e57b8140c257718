//! Writes CRDs and Crossplane's XRDs.
//!
//! A server refuses a whole definition if one rule does not compile or could cost too much. So ken's validator judges
//! the definition first, and each check that would be refused is left out, with the server's reason.

mod cel;
mod heading;
mod structural;

use indexmap::IndexMap;
use ken::{Fault, Json, Validator};
use ken_source::{Diagnostic, is_slip};
use rustc_hash::FxHashSet;
use serde_json::json;

use self::heading::{Heading, Version};
use self::structural::{Form, Part, Writer};
use crate::model::Model;
use crate::{Exported, Result, codes};

/// Which kind of object defines a custom resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DefinitionKind {
    Crd,
    Xrd,
}

/// Names for a resource whose schema gives none. They also override those that it gives.
#[derive(Clone, Debug, Default)]
pub struct Naming {
    /// The API version, as in `example.com/v1`.
    pub api_version: Option<String>,
    pub kind: Option<String>,
}

/// One definition that is being made.
struct Draft<'a> {
    model: &'a Model,
    heading: &'a Heading<'a>,
    validator: &'a Validator,
    /// The parts that the server is known to take together.
    taken: FxHashSet<Part>,
    refused: Vec<(Part, Fault)>,
}

impl Model {
    /// A definition for each kind among the schemas that have a fixed `apiVersion` and `kind`. If there is none, the
    /// first schema is defined. `validator` stands for the cluster.
    pub fn definitions(
        &self,
        kind: DefinitionKind,
        naming: &Naming,
        validator: &Validator,
    ) -> Result<Exported<Vec<Json>>> {
        self.refuse_misspelt_settings()?;
        // ken has no schema for an XRD itself, but judges the CRDs that come from it.
        let validator = &validator.clone().allow_unknown_kinds(true);
        let mut all = Exported { value: Vec::new(), warnings: Vec::new() };
        for heading in heading::all(self, kind, naming, &mut all.warnings)? {
            let draft = Draft {
                model: self,
                heading: &heading,
                validator,
                taken: FxHashSet::default(),
                refused: Vec::new(),
            };
            let Exported { value, mut warnings } = draft.finish()?;
            warnings.retain(|warning| !all.warnings.contains(warning));
            all.value.push(value);
            all.warnings.extend(warnings);
        }
        Ok(all)
    }

    /// Refuses misspelt arguments of `@info`. Other tools use it too, so only a name that is nearly one of ken's is a
    /// fault.
    fn refuse_misspelt_settings(&self) -> Result<()> {
        let known = structural::field_settings().chain(heading::SETTINGS);
        let of_attributes = self
            .schemas
            .iter()
            .flat_map(|schema| schema.attributes.values())
            .flat_map(|attribute| &attribute.info);
        for info in self.schemas.iter().flat_map(|schema| &schema.info).chain(of_attributes) {
            for name in info.arguments.keys().filter(|name| known.clone().all(|known| known != *name)) {
                if let Some(meant) = known.clone().find(|known| is_slip(name, known)) {
                    let error =
                        Diagnostic::error(codes::CANNOT_EXPORT, format!("`@info` has no setting `{name}`"));
                    return Err(vec![error.at(info.span, "given here").suggest(name, [meant])]);
                }
            }
        }
        Ok(())
    }
}

impl<'a> Draft<'a> {
    fn finish(mut self) -> Result<Exported<Json>> {
        let mut writer = Writer::new(self.model, None, self.heading.format());
        let whole = self.write(&mut writer)?;
        if self.first_fault(&whole).is_none() {
            return Ok(writer.notes.attach_to(whole));
        }
        // Keywords come first, since limits such as `maxItems` are what makes a rule cheap enough.
        let mut checks: IndexMap<Part, _> = writer.parts.into_iter().collect();
        checks.sort_by_key(|(_, form), _| *form == Form::Rule);
        if let Some(fault) = self.fault_with(&[])? {
            let message = format!("a cluster would refuse the {}: {fault}", self.heading.format());
            let mut error = Diagnostic::error(codes::CANNOT_EXPORT, message)
                .at(self.heading.span(), "it is made from this schema");
            error.hints.extend(fault.hint);
            return Err(vec![error]);
        }
        self.take_what_fits(&checks.keys().copied().collect::<Vec<_>>())?;

        let mut writer = Writer::new(self.model, Some(&self.taken), self.heading.format());
        let definition = self.write(&mut writer)?;
        for (part @ (span, _), fault) in &self.refused {
            if [Form::Keywords, Form::Rule].iter().all(|form| !self.taken.contains(&(*span, *form))) {
                let mut reason = format!("a cluster would refuse it: {}", fault.message);
                if fault.message.contains("cost") {
                    reason += ". Limit the `len` of what it reads, and of the lists around it";
                }
                writer.notes.lacks_check(checks[part], &reason);
            }
        }
        Ok(writer.notes.attach_to(definition))
    }

    /// Keeps all of `parts` if the server accepts them together, and otherwise tries each half.
    fn take_what_fits(&mut self, parts: &[Part]) -> Result<()> {
        match (self.fault_with(parts)?, parts) {
            (None, _) | (_, []) => self.taken.extend(parts),
            (Some(fault), [only]) => self.refused.push((*only, fault)),
            (Some(_), _) => {
                let (first, second) = parts.split_at(parts.len() / 2);
                self.take_what_fits(first)?;
                self.take_what_fits(second)?;
            }
        }
        Ok(())
    }

    fn fault_with(&self, parts: &[Part]) -> Result<Option<Fault>> {
        let chosen = self.taken.iter().chain(parts).copied().collect();
        let definition = self.write(&mut Writer::new(self.model, Some(&chosen), self.heading.format()))?;
        Ok(self.first_fault(&definition))
    }

    fn first_fault(&self, definition: &Json) -> Option<Fault> {
        self.validator.validate(definition).faults.into_iter().next()
    }

    fn write(&self, writer: &mut Writer<'_>) -> Result<Json> {
        let schema = |version: &Version| {
            if version.is_whole {
                return writer.resource(version.schema);
            }
            let spec = writer.object(version.schema, false)?;
            let mut root = json!({"type": "object", "required": ["spec"], "properties": {"spec": spec}});
            if let Some(description) = root["properties"]["spec"].get("description").cloned() {
                root["description"] = description;
            }
            Ok(root)
        };
        self.heading.around(self.heading.versions.iter().map(schema).collect::<Result<_>>()?)
    }
}
