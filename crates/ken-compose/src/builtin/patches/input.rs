//! Reads the input of a step: its resources, with their patch sets spelt out.

use std::collections::HashMap;
use std::rc::Rc;

use ken_krm::Fields;
use ken_source::FieldPath;
use ken_validate::Fault;
use serde_json::Value as Json;

use super::connection::{Detail, SecretReference};
use super::patch::{OF_RESOURCES, OF_THE_ENVIRONMENT, Patch};
use super::readiness::Check;
use crate::builtin::{Dialect, Result, needed, needed_text, optional_object};
use crate::codes::BAD_COMPOSITION;

/// The input of a step.
pub struct Patches {
    pub(super) templates: Vec<Template>,
    pub(super) of_environment: Vec<Patch>,
    pub(super) secret: SecretReference,
    pub(super) dialect: Dialect,
}

/// One entry of `resources`.
pub(super) struct Template {
    pub name: String,
    /// Without a base, the template patches the resource of an earlier step.
    pub base: Option<Json>,
    /// Each is one patch, or a patch set that other templates share.
    pub patches: Vec<Rc<[Patch]>>,
    pub details: Vec<Detail>,
    pub checks: Vec<Check>,
    /// Where its `base` is, or would be.
    pub at: FieldPath,
}

type PatchSets = HashMap<String, Rc<[Patch]>>;

impl Patches {
    /// Reads and checks a step's input.
    pub fn read(input: &Json, dialect: Dialect) -> Result<Patches> {
        let root = Fields::root(input)?;
        let own = ["resources", "patchSets", "environment", SecretReference::KEY];
        root.only(&[&["apiVersion", "kind", "metadata"], &own])?;
        let read_each = |parent: &Fields, routes| -> Result<Vec<Patch>> {
            parent.objects("patches")?.iter().map(|patch| Patch::read(patch, routes, dialect)).collect()
        };
        let mut sets = PatchSets::new();
        for set in root.objects("patchSets")? {
            set.only(&[&["name", "patches"]])?;
            sets.insert(needed_text(&set, "name")?, read_each(&set, &OF_RESOURCES[..])?.into());
        }
        let of_environment =
            read_each(&optional_object(&root, "environment", &["patches"])?, &OF_THE_ENVIRONMENT)?;
        let mut templates = Vec::new();
        for (position, fields) in root.objects("resources")?.iter().enumerate() {
            templates.push(Template::read(fields, position, &sets, dialect)?);
        }
        if of_environment.is_empty() {
            needed(&root, "resources", templates.first())?;
        }
        Ok(Patches { templates, of_environment, secret: SecretReference::read(&root)?, dialect })
    }
}

impl Template {
    fn read(fields: &Fields, position: usize, sets: &PatchSets, dialect: Dialect) -> Result<Template> {
        fields.only(&[&["name", "base", "patches", "connectionDetails", "readinessChecks"]])?;
        fields.object("base")?;
        let written = Some(fields.text("name")?.to_owned()).filter(|name| !name.is_empty());
        let made_up = (dialect == Dialect::Native).then(|| format!("resource-{position}"));
        let mut patches = Vec::new();
        for patch in fields.objects("patches")? {
            patches.push(match patch.text("type")? {
                "PatchSet" => patch_set(&patch, sets)?,
                _ => Rc::from([Patch::read(&patch, &OF_RESOURCES, dialect)?]),
            });
        }
        let details = fields.objects("connectionDetails")?;
        Ok(Template {
            name: needed(fields, "name", written.or(made_up))?,
            base: fields.get("base").cloned(),
            patches,
            details: details.iter().map(|detail| Detail::read(detail, dialect)).collect::<Result<_>>()?,
            checks: Check::read_all(fields, dialect)?,
            at: fields.path_to("base"),
        })
    }
}

fn patch_set(patch: &Fields, sets: &PatchSets) -> Result<Rc<[Patch]>> {
    patch.only(&[&Patch::FIELDS])?;
    let name = needed_text(patch, "patchSetName")?;
    sets.get(&name).cloned().ok_or_else(|| {
        let message = format!("there is no patch set `{name}`");
        Fault::new(BAD_COMPOSITION, patch.path_to("patchSetName"), message).suggest(&name, sets.keys()).into()
    })
}
