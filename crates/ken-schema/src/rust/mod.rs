//! Writes the model as serde types, by way of typify. They need the crates `serde` and `serde_json`.
//!
//! A value that is read and written again stays the same: nothing is defaulted, and an empty list or a null
//! stays apart from a field that is not there.

mod names;
mod nulls;

use std::collections::HashMap;
use std::error::Error;

use ken_source::Diagnostic;
use serde_json::{Map, Value, json};

use crate::document::At;
use crate::model::{Body, DefinitionId, Field, Kind, Limits, Model, Record, Shape};
use crate::naming::{self, Unique};
use crate::notes::Notes;
use crate::{GeneratedFile, MARK, Options, Result, Source, codes};
use names::StandIns;

/// Names that the generated code, or the code that serde derives for it, takes from the prelude.
const RESERVED: [&str; 12] =
    ["Self", "Option", "Some", "Result", "Ok", "Err", "String", "Vec", "Box", "Default", "From", "Into"];

/// A module for each version of each CRD, and otherwise one file, since the types refer to each other.
pub fn write(
    model: &Model,
    source: Source,
    options: &Options,
    notes: &mut Notes,
) -> Result<Vec<GeneratedFile>> {
    let file = |path: String, code: &str| GeneratedFile::code(path, format!("// {MARK}\n\n{code}"));
    let modules = model.modules();
    if source != Source::Crd {
        let ids: Vec<_> = (0..model.definitions.len()).map(DefinitionId).collect();
        let stem = match (source, modules.keys().next()) {
            (Source::JsonSchema | Source::Go | Source::Data, Some(only)) if modules.len() == 1 => &only.stem,
            _ => "mod",
        };
        return Ok(vec![file(format!("{stem}.rs"), &types(model, &ids, source, options, notes)?)]);
    }
    let mut files = Vec::new();
    let mut index = String::new();
    let mut stems = Unique::default();
    for (module, ids) in modules {
        let stem = stems.take(&module.stem);
        let code = types(model, &ids, source, options, notes)?;
        if options.single_file {
            let indented: String =
                code.lines().map(|line| format!("    {line}").trim_end().to_owned() + "\n").collect();
            index += &format!("pub mod {stem} {{\n{indented}}}\n");
        } else {
            index += &format!("pub mod {stem};\n");
            files.push(file(format!("{stem}.rs"), &code));
        }
    }
    files.push(file("mod.rs".to_owned(), &index));
    Ok(files)
}

fn types(
    model: &Model,
    ids: &[DefinitionId],
    source: Source,
    options: &Options,
    notes: &mut Notes,
) -> Result<String> {
    let mut writer = Writer { with_docs: !options.no_docs, ..Writer::default() };
    for name in RESERVED {
        writer.taken.take(name);
    }
    // A CRD has a module to itself, so its types need not spell out its group and version.
    let root = if source == Source::Crd { ids.first().map(|id| model.get(*id).name.as_str()) } else { None };
    for id in ids {
        let definition = model.get(*id);
        let name = match (root, source) {
            (Some(root), _) => shorten(&definition.name, root, &definition.module.stem),
            (None, Source::Kubernetes) => {
                let folder = &definition.module.folder;
                naming::pascal(&folder[folder.len().saturating_sub(2)..].join(".")) + &definition.name
            }
            _ => definition.name.clone(),
        };
        let name = writer.taken.take(&naming::type_name(&name));
        let stand_in = writer.stand_ins.for_type(&name);
        if let Body::Alias(shape) = &definition.body {
            writer.aliases.push((shape.clone(), stand_in.clone()));
        }
        writer.definitions.insert(*id, (stand_in, name));
    }
    for id in ids {
        let definition = model.get(*id);
        let (stand_in, name) = writer.definitions[id].clone();
        let mut schema = match &definition.body {
            Body::Record(record) => writer.record(record, &name, notes),
            Body::Alias(shape) => writer.unnamed(shape, &name),
        };
        writer.describe(&mut schema, definition.doc.as_deref());
        writer.schemas.insert(stand_in, schema);
    }
    generate(writer).map_err(|error| {
        vec![Diagnostic::error(
            codes::CANNOT_GENERATE,
            format!("cannot make Rust types of these schemas: {error}"),
        )]
    })
}

/// `GroupIoV1WidgetSpec` gives `WidgetSpec`. The prefix has the letters of the file's stem.
pub fn shorten(name: &str, root: &str, stem: &str) -> String {
    let prefix = stem.trim_end_matches("_swagger").replace('_', "");
    match name.split_at_checked(prefix.len()) {
        Some((start, rest)) if start.eq_ignore_ascii_case(&prefix) => format!("{root}{rest}"),
        _ => name.to_owned(),
    }
}

fn generate(Writer { schemas, stand_ins, nulls, .. }: Writer) -> std::result::Result<String, Box<dyn Error>> {
    let mut settings = typify::TypeSpaceSettings::default();
    settings.with_map_type("::std::collections::BTreeMap");
    // An `f64` would write 300 as 300.0.
    settings.with_conversion(
        serde_json::from_value(json!({"type": "number"}))?,
        "::serde_json::Number",
        std::iter::empty(),
    );
    let mut space = typify::TypeSpace::new(&settings);
    space.add_root_schema(serde_json::from_value(json!({"definitions": schemas}))?)?;
    let file = syn::parse2(stand_ins.restore_names(nulls.keep(space.to_stream())?))?;
    Ok(stand_ins.restore_docs(&prettyplease::unparse(&file)))
}

/// Makes the plain JSON Schema that typify is at home with: every type has a name, and none has limits.
#[derive(Default)]
struct Writer {
    with_docs: bool,
    stand_ins: StandIns,
    nulls: nulls::Nulls,
    taken: Unique,
    /// Each definition's stand-in and name.
    definitions: HashMap<DefinitionId, (String, String)>,
    /// The aliases with their stand-ins. The model spells an alias out wherever it is used, and here it gets its name
    /// back.
    aliases: Vec<(Shape, String)>,
    schemas: Map<String, Value>,
    /// The unions of plain scalars, which all fields share, by name.
    scalar_unions: HashMap<String, Value>,
}

impl Writer {
    fn describe(&mut self, schema: &mut Value, doc: Option<&str>) {
        if self.with_docs
            && let Some(doc) = doc
        {
            schema["description"] = self.stand_ins.for_doc(doc).into();
        }
    }

    fn record(&mut self, record: &Record, name: &str, notes: &mut Notes) -> Value {
        let mut taken = Unique::default();
        if record.rest.is_some() {
            taken.take("extra");
        }
        let mut properties = Map::new();
        let mut required = Vec::new();
        for field in &record.fields {
            note_losses(field, notes);
            let stand_in = self.stand_ins.for_field(&field.name, &mut taken);
            let is_required =
                field.required && (field.default.is_none() || field.shape.limits.values.len() == 1);
            let nullable = field.shape.nullable || !is_required;
            let name = format!("{name}{}", naming::pascal(&field.name));
            let mut schema = self.schema(&Shape { nullable, ..field.shape.clone() }, &name);
            self.describe(&mut schema, field.doc.as_deref());
            if !is_required {
                self.nulls.note(&stand_in, &field.shape);
            }
            required.extend(is_required.then(|| stand_in.clone()));
            properties.insert(stand_in, schema);
        }
        record.choices.iter().for_each(|choice| notes.unchecked("which fields go together", &choice.at));
        let rest =
            record.rest.as_ref().map_or(json!(false), |rest| self.schema(rest, &format!("{name}Extra")));
        json!({"type": "object", "properties": properties, "required": required, "additionalProperties": rest})
    }

    fn schema(&mut self, shape: &Shape, name: &str) -> Value {
        let schema = match (&shape.kind, scalar_union_name(shape)) {
            (_, Some(name)) => {
                let known = self.scalar_unions.remove(&name).unwrap_or_else(|| self.named(shape, &name));
                self.scalar_unions.entry(name).or_insert(known).clone()
            }
            (Kind::Union(_), _) => self.named(shape, name),
            (Kind::String, _) if !shape.limits.values.is_empty() => self.named(shape, name),
            _ => self.unnamed(shape, name),
        };
        if shape.nullable { json!({"oneOf": [schema, {"type": "null"}]}) } else { schema }
    }

    fn named(&mut self, shape: &Shape, name: &str) -> Value {
        let is_same = |alias: &Shape| alias.kind == shape.kind && alias.limits == shape.limits;
        if let Some((_, stand_in)) = self.aliases.iter().find(|(alias, _)| is_same(alias)) {
            return reference(stand_in);
        }
        let name = self.taken.take(name);
        let stand_in = self.stand_ins.for_type(&name);
        let schema = self.unnamed(shape, &name);
        self.schemas.insert(stand_in.clone(), schema);
        reference(&stand_in)
    }

    fn unnamed(&mut self, shape: &Shape, name: &str) -> Value {
        match &shape.kind {
            Kind::Any | Kind::Nothing => json!({}),
            Kind::Bool => json!({"type": "boolean"}),
            Kind::Integer => json!({"type": "integer", "format": "int64"}),
            Kind::Number => json!({"type": "number"}),
            Kind::String if shape.limits.values.is_empty() => json!({"type": "string"}),
            Kind::String => {
                let mut taken = Unique::default();
                let values = shape.limits.values.iter().filter_map(Value::as_str);
                let values: Vec<_> =
                    values.map(|value| self.stand_ins.for_variant(value, &mut taken)).collect();
                json!({"type": "string", "enum": values})
            }
            Kind::List(item) => json!({"type": "array", "items": self.schema(item, &format!("{name}Item"))}),
            Kind::Map(value) => {
                json!({"type": "object", "additionalProperties": self.schema(value, &format!("{name}Value"))})
            }
            Kind::Object => json!({"type": "object"}),
            Kind::Record(id) => {
                self.definitions.get(id).map_or(json!({}), |(stand_in, _)| reference(stand_in))
            }
            Kind::Union(members) => {
                let members: Vec<_> =
                    members.iter().map(|member| self.schema(member, &format!("{name}Text"))).collect();
                json!({"oneOf": members})
            }
        }
    }
}

/// `IntOrString`, and the like.
fn scalar_union_name(shape: &Shape) -> Option<String> {
    let Kind::Union(members) = &shape.kind else { return None };
    let words = members.iter().map(|member| match member.kind {
        Kind::Bool => Some("Bool"),
        Kind::Integer => Some("Int"),
        Kind::Number => Some("Number"),
        Kind::String if member.limits.values.is_empty() => Some("String"),
        _ => None,
    });
    Some(words.collect::<Option<Vec<_>>>()?.join("Or"))
}

fn reference(stand_in: &str) -> Value {
    json!({"$ref": format!("#/definitions/{stand_in}")})
}

fn note_losses(field: &Field, notes: &mut Notes) {
    let has_limits = |shape: &Shape| {
        shape.limits != Limits::default() && (shape.kind != Kind::String || shape.limits.values.is_empty())
    };
    if field.shape.contains(&has_limits) {
        notes.unchecked("bounds, lengths and patterns", &field.at);
    }
    if field.default.is_some() && field.shape.limits.values.len() != 1 {
        notes.left_out("the Rust types fill in no defaults", &At::default());
    }
}
