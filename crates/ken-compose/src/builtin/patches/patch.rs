//! One patch: it reads fields of one object, transforms their value, and writes that into another.

use ken_krm::Fields;
use ken_source::{FieldPath, Step};
use ken_validate::Fault;
use serde_json::Value as Json;

use super::go;
use super::text::format_values;
use super::transform::Transform;
use crate::builtin::{
    Dialect, Result, failure, field, is_required, needed, needed_object, needed_text, optional_object,
};

/// An object that a patch reads or writes. It reads what is observed, and writes what is desired.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Composite,
    Environment,
    /// The composed resource, or the reference to the connection secret.
    Resource,
}

/// What a patch's `type` stands for.
#[derive(Clone, Copy)]
pub struct Route {
    pub from: Side,
    pub to: Side,
    pub combines: bool,
}

const fn copy(from: Side, to: Side) -> Route {
    Route { from, to, combines: false }
}

const fn combine(from: Side, to: Side) -> Route {
    Route { from, to, combines: true }
}

/// The types of a resource's patches. In each of these lists, the first is the default.
pub const OF_RESOURCES: [(&str, Route); 8] = [
    ("FromCompositeFieldPath", copy(Side::Composite, Side::Resource)),
    ("CombineFromComposite", combine(Side::Composite, Side::Resource)),
    ("ToCompositeFieldPath", copy(Side::Resource, Side::Composite)),
    ("CombineToComposite", combine(Side::Resource, Side::Composite)),
    ("FromEnvironmentFieldPath", copy(Side::Environment, Side::Resource)),
    ("CombineFromEnvironment", combine(Side::Environment, Side::Resource)),
    ("ToEnvironmentFieldPath", copy(Side::Resource, Side::Environment)),
    ("CombineToEnvironment", combine(Side::Resource, Side::Environment)),
];

pub const OF_THE_ENVIRONMENT: [(&str, Route); 6] = [
    ("FromCompositeFieldPath", copy(Side::Composite, Side::Environment)),
    ("ToEnvironmentFieldPath", copy(Side::Composite, Side::Environment)),
    ("CombineFromComposite", combine(Side::Composite, Side::Environment)),
    ("ToCompositeFieldPath", copy(Side::Environment, Side::Composite)),
    ("FromEnvironmentFieldPath", copy(Side::Environment, Side::Composite)),
    ("CombineToComposite", combine(Side::Environment, Side::Composite)),
];

pub const OF_THE_SECRET: [(&str, Route); 2] = [OF_RESOURCES[0], OF_RESOURCES[1]];

/// One patch of a resource, of the environment or of the connection secret.
pub struct Patch {
    pub route: Route,
    /// The fields that it reads. It does nothing unless all are there.
    from: Vec<FieldPath>,
    /// The format that makes one value of them, if it combines.
    format: Option<String>,
    transforms: Vec<Transform>,
    to: FieldPath,
    /// How to merge with the existing value. `None` replaces it.
    merge: Option<Merge>,
    pub is_required: bool,
    /// The place in the input that names the fields to read.
    pub at: FieldPath,
}

#[derive(Clone, Copy)]
struct Merge {
    keeps_values: bool,
    appends: bool,
}

impl Patch {
    pub const FIELDS: [&str; 7] =
        ["type", "fromFieldPath", "combine", "toFieldPath", "transforms", "policy", "patchSetName"];

    /// Reads a patch. `routes` are the types that it may have.
    pub fn read(fields: &Fields, routes: &[(&str, Route)], dialect: Dialect) -> Result<Patch> {
        fields.only(&[&Patch::FIELDS])?;
        let route = fields.choice("type", routes)?.unwrap_or(routes[0].1);
        let source = |fields: &Fields| needed(fields, "fromFieldPath", field::read(fields, "fromFieldPath")?);
        let to = field::read(fields, "toFieldPath")?;
        let (from, format, to) = if route.combines {
            let combine = needed_object(fields, "combine", &["variables", "strategy", "string"])?;
            needed(&combine, "strategy", combine.choice("strategy", &[("string", ())])?)?;
            let variables = combine.objects("variables")?;
            needed(&combine, "variables", variables.first())?;
            variables.iter().try_for_each(|variable| variable.only(&[&["fromFieldPath"]]))?;
            let format = needed_text(&needed_object(&combine, "string", &["fmt"])?, "fmt")?;
            (
                variables.iter().map(source).collect::<Result<_>>()?,
                Some(format),
                needed(fields, "toFieldPath", to)?,
            )
        } else {
            let from = source(fields)?;
            (vec![from.clone()], None, to.unwrap_or(from))
        };
        let transforms = fields.objects("transforms")?;
        let transforms = transforms.iter().map(|transform| Transform::read(transform, dialect));
        let merge_key = if dialect == Dialect::Native { "mergeOptions" } else { "toFieldPath" };
        let policy = optional_object(fields, "policy", &["fromFieldPath", merge_key])?;
        Ok(Patch {
            route,
            from,
            format,
            transforms: transforms.collect::<Result<_>>()?,
            to,
            merge: Merge::read(&policy)?,
            is_required: is_required(&policy, "fromFieldPath", false)?,
            at: fields.path_to(if route.combines { "combine" } else { "fromFieldPath" }),
        })
    }

    /// The value that the patch writes, or None if `source` lacks a field that it reads.
    pub fn value(&self, source: &Json, notes: &mut Vec<Fault>) -> Result<Option<Json>> {
        let mut values = Vec::new();
        for path in &self.from {
            let Some(value) = field::get(source, path).map_err(|why| failure(&self.at, why))? else {
                return Ok(None);
            };
            values.push(value.clone());
        }
        let mut value = match &self.format {
            Some(format) => format_values(format, &values, &self.at.clone().join("string"), notes)?.into(),
            None => values.pop().unwrap_or_default(),
        };
        for (position, transform) in self.transforms.iter().enumerate() {
            value = transform.apply(value, position == 0 && self.format.is_none(), notes)?;
        }
        Ok(Some(go::with_integers(value)))
    }

    /// Puts `value` into `target`, and returns the fields that it wrote.
    pub fn write(&self, value: &Json, target: &mut Json) -> Result<Vec<FieldPath>> {
        let cannot = |why: String| failure(&self.at, format!("the patch cannot write `{}`: {why}", self.to));
        let has_wildcard = self.to.steps().contains(&Step::Each);
        let paths = if has_wildcard { field::expand(target, &self.to) } else { vec![self.to.clone()] };
        if paths.is_empty() {
            return Err(cannot("with `[*]` it writes only fields that exist, and there is none".to_owned()));
        }
        for path in &paths {
            let place = field::place(target, path).map_err(cannot)?;
            let mut value = value.clone();
            match self.merge {
                Some(merge) if !place.is_null() && !value.is_null() => {
                    // Only the outermost list is kept free of repeats.
                    if merge.appends
                        && let (Json::Array(present), Json::Array(added)) = (&*place, &mut value)
                    {
                        added.retain(|item| !present.contains(item));
                    }
                    merge.apply(place, value);
                }
                _ => *place = value,
            }
        }
        Ok(paths)
    }

    /// The fields that it reads, for a message.
    pub fn sources(&self) -> String {
        self.from.iter().map(|path| format!("`{path}`")).collect::<Vec<_>>().join(" and ")
    }
}

impl Merge {
    fn read(policy: &Fields) -> Result<Option<Merge>> {
        let merge = |keeps_values, appends| Some(Merge { keeps_values, appends });
        if policy.get("mergeOptions").is_some() {
            let options = optional_object(policy, "mergeOptions", &["keepMapValues", "appendSlice"])?;
            return Ok(merge(options.flag("keepMapValues")?, options.flag("appendSlice")?));
        }
        let policies = [
            ("Replace", None),
            ("MergeObjects", merge(true, false)),
            ("MergeObjectsAppendArrays", merge(true, true)),
            ("ForceMergeObjects", merge(false, false)),
            ("ForceMergeObjectsAppendArrays", merge(false, true)),
            ("MergeObject", merge(true, false)),
            ("AppendArray", merge(false, true)),
        ];
        Ok(policy.choice("toFieldPath", &policies)?.flatten())
    }

    fn apply(self, present: &mut Json, added: Json) {
        match (present, added) {
            (Json::Object(present), Json::Object(added)) => {
                for (key, value) in added {
                    self.apply(present.entry(key).or_insert(Json::Null), value);
                }
            }
            (Json::Array(present), Json::Array(added)) if self.appends => present.extend(added),
            (present, added) if !self.keeps_values || is_empty(present) => *present = added,
            _ => {}
        }
    }
}

/// Go's zero values count as not set, and so are never kept.
fn is_empty(value: &Json) -> bool {
    match value {
        Json::Null => true,
        Json::Bool(flag) => !flag,
        Json::Number(number) => number.as_f64() == Some(0.0),
        Json::String(text) => text.is_empty(),
        Json::Array(items) => items.is_empty(),
        Json::Object(fields) => fields.is_empty(),
    }
}
