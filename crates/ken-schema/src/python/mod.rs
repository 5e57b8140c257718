//! Writes the model as pydantic 2 classes. Each file stands alone, and needs only pydantic.
//!
//! A value that is validated and dumped again stays the same: no type is converted, and a dump holds only the fields
//! that were given. Fields keep the names that the source spells, so that one path holds in YAML, KCL and Python.

mod files;
mod text;
mod types;

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use ken_source::SourceFile;

use crate::model::{Body, DefinitionId, Field, Kind, Model, Record, Shape};
use crate::naming::Unique;
use crate::notes::Notes;
use crate::{GeneratedFile, MARK, Options, Role, Source, document};
use files::Files;

const KEY_PATTERNS: &str = "which keys `patternProperties` allows";

/// What each file starts with. The names that it defines start with `_`, which no generated one does.
const PRELUDE: &str = include_str!("prelude.py");

/// Where all goes into one file, the first of `inputs` gives its name.
pub fn write(
    model: &Model,
    source: Source,
    inputs: &[Arc<SourceFile>],
    options: &Options,
    notes: &mut Notes,
) -> Vec<GeneratedFile> {
    let first = inputs.first().map(|file| document::stem_of(file.name()));
    let stem = first.filter(|stem| !stem.starts_with('<')).unwrap_or("api");
    let files = Files::of(model, source, stem, options.single_file);
    let mut generated = Vec::new();
    for (index, file) in files.all.iter().enumerate() {
        let mut writer = Writer {
            model,
            files: &files,
            file: index,
            class_names: file.definitions.iter().map(|id| files.name(*id)).collect(),
            imports: BTreeSet::new(),
            with_docs: !options.no_docs,
            notes,
        };
        let code: String =
            file.definitions.iter().map(|id| format!("\n\n{}", writer.definition(*id))).collect();
        let imports: String = writer.imports.iter().map(|line| format!("\n{line}")).collect();
        let gap = if imports.is_empty() { "" } else { "\n" };
        let prelude = PRELUDE.replacen("import pydantic\n", &format!("import pydantic\n{imports}{gap}"), 1);
        generated.push(GeneratedFile::code(file.path(), format!("# {MARK}\n\n{prelude}{code}")));
    }
    generated.extend(files.packages.iter().map(|folder| GeneratedFile {
        path: format!("{folder}__init__.py"),
        text: format!("# {MARK}\n"),
        role: Role::SharedCode,
    }));
    generated
}

/// Writes the definitions of one file.
struct Writer<'a> {
    model: &'a Model,
    files: &'a Files,
    /// The index of the file in `files`.
    file: usize,
    /// The names of the file's classes. A field with such a name would hide the class from the annotations beside it.
    class_names: HashSet<&'a str>,
    /// The statements that import other generated files.
    imports: BTreeSet<String>,
    with_docs: bool,
    notes: &'a mut Notes,
}

impl Writer<'_> {
    fn definition(&mut self, id: DefinitionId) -> String {
        let definition = self.model.get(id);
        let name = self.files.name(id);
        let doc = self.docstring(definition.doc.as_deref().filter(|doc| *doc != name));
        let (head, body) = match &definition.body {
            Body::Alias(Shape { kind: Kind::Record(record), nullable: false, .. }) => {
                (format!("class {name}({}):", self.class_name(*record)), Vec::new())
            }
            Body::Alias(shape) => {
                let root = self.annotation(shape, &Default::default());
                (format!("class {name}(_Base, pydantic.RootModel[{root}]):"), Vec::new())
            }
            Body::Record(record) => {
                let extra = if record.rest.is_some() { "allow" } else { "forbid" };
                (format!("class {name}(_Base, extra=\"{extra}\"):"), self.record(record))
            }
        };
        let mut paragraphs: Vec<_> = [doc].into_iter().chain(body).filter(|text| !text.is_empty()).collect();
        if paragraphs.is_empty() {
            paragraphs.push("    pass\n".to_owned());
        }
        format!("{head}\n{}", paragraphs.join("\n"))
    }

    /// The paragraphs of a class's body.
    fn record(&mut self, record: &Record) -> Vec<String> {
        let attributes = self.attribute_names(record);
        let is_secret =
            record.fields.iter().any(|field| field.name == "kind" && is_pinned_to(field, "Secret"));
        let mut fields = String::new();
        let mut constants = Vec::new();
        for (field, attribute) in record.fields.iter().zip(&attributes) {
            let is_hidden = is_secret && !["apiVersion", "kind"].contains(&field.name.as_str());
            fields += &self.field(field, attribute, is_hidden);
            fields += &self.docstring(field.doc.as_deref());
            if is_constant(field) {
                constants.push(text::string(attribute));
            }
        }
        if let Some(rest) = record.rest.as_ref().filter(|rest| rest.kind != Kind::Any) {
            let rest = self.annotation(rest, &Default::default());
            fields += &format!("    __pydantic_extra__: dict[str, {rest}] = pydantic.Field(init=False)\n");
        }
        record.choices.iter().for_each(|choice| self.notes.unchecked("which fields go together", &choice.at));
        if !record.key_patterns.is_empty() {
            self.notes.unchecked(KEY_PATTERNS, &Default::default());
        }
        let mut paragraphs = vec![fields];
        match &constants[..] {
            [] => {}
            [only] => paragraphs.push(format!("    _constants = ({only},)\n")),
            all => paragraphs.push(format!("    _constants = ({})\n", all.join(", "))),
        }
        paragraphs
    }

    /// A field keeps its name if Python allows that. The others get what is left.
    fn attribute_names(&self, record: &Record) -> Vec<String> {
        let wanted = record.fields.iter().map(|field| {
            let mut name = text::attribute(&field.name);
            while self.class_names.contains(name.as_str()) {
                name.push('_');
            }
            name
        });
        let mut taken = Unique::default();
        // No attribute may be another field's key, or pydantic would take one for the other.
        for field in &record.fields {
            taken.take(&field.name);
        }
        let settled = wanted.zip(&record.fields);
        settled.map(|(name, field)| if name == field.name { name } else { taken.take(&name) }).collect()
    }

    fn field(&mut self, field: &Field, attribute: &str, is_hidden: bool) -> String {
        let is_required = field.required && field.default.is_none();
        // The API server takes a null for a field that is not there, and KCL prints one for `None`.
        let nullable = field.shape.nullable || !field.required;
        let annotation = self.annotation(&Shape { nullable, ..field.shape.clone() }, &field.at);
        // A change to a default list or map would be missing from a dump, so only scalars are filled in.
        let scalar = field.default.as_ref().and_then(text::scalar);
        let lacks_default = !is_required && scalar.is_none();
        let annotation = if lacks_default { types::or_none(annotation) } else { annotation };
        let default = if lacks_default { Some("None".to_owned()) } else { scalar };

        let mut settings = Vec::new();
        if attribute != field.name {
            settings.push(format!("alias={}", text::string(&field.name)));
        }
        if is_hidden {
            settings.push("repr=False".to_owned());
        }
        let value = match default {
            None if settings.is_empty() => String::new(),
            Some(default) if settings.is_empty() => format!(" = {default}"),
            None => format!(" = pydantic.Field({})", settings.join(", ")),
            Some(default) => format!(" = pydantic.Field(default={default}, {})", settings.join(", ")),
        };
        format!("    {attribute}: {annotation}{value}\n")
    }

    /// How this file names the class, which it imports if it has to.
    fn class_name(&mut self, id: DefinitionId) -> String {
        let name = self.files.name(id);
        match self.files.import(self.file, id) {
            Some((statement, module)) => {
                self.imports.insert(statement);
                format!("{module}.{name}")
            }
            None => name.to_owned(),
        }
    }

    fn docstring(&self, doc: Option<&str>) -> String {
        match doc {
            Some(doc) if self.with_docs => text::docstring(doc),
            _ => String::new(),
        }
    }
}

/// Whether the field is required and has one possible value, as `kind` has. A dump always holds it.
fn is_constant(field: &Field) -> bool {
    field.required && field.default.is_some() && field.shape.limits.values.len() == 1
}

fn is_pinned_to(field: &Field, value: &str) -> bool {
    is_constant(field) && field.shape.limits.values[0] == value
}
