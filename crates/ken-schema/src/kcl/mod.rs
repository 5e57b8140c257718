//! Writes the model as KCL that needs no other package and runs on reference KCL too. It is laid out as
//! `ken fmt` would, so that formatting a project does not make an import stale.

mod checks;
pub mod data;
pub mod literal;
pub mod project;
mod unions;

use std::collections::BTreeMap;
use std::rc::Rc;

use crate::lower::Output;
use crate::model::{Body, Definition, DefinitionId, Field, Kind, Model, Module, Record, Shape};
use crate::notes::Notes;
use crate::{GeneratedFile, MARK, Options, exact};

/// Makes the changes to the model that only KCL needs. Names are settled after it.
pub fn prepare(out: &mut Output, options: &Options) {
    unions::untangle(&mut out.model, &mut out.notes);
    if options.single_file {
        let module =
            Rc::new(Module { folder: Vec::new(), stem: options.file_stem.clone().unwrap_or_default() });
        out.model.definitions.iter_mut().for_each(|definition| definition.module = Rc::clone(&module));
        out.bundle.take_if(|_| options.file_stem.is_none());
    }
    rename_false_protocols(&mut out.model);
}

/// The code, and the source that is kept beside it.
pub fn write(out: &mut Output, options: &Options) -> Vec<GeneratedFile> {
    let (mut files, links) = exact::keep(out);
    for (module, ids) in out.model.modules() {
        let mut writer = Writer {
            model: &out.model,
            module,
            with_docs: !options.no_docs,
            notes: &mut out.notes,
            needs: checks::Needs::default(),
            imports: BTreeMap::new(),
        };
        let folder: String = module.folder.iter().map(|folder| format!("{folder}/")).collect();
        let path = format!("{folder}{}.k", module.stem);
        let link = links.get(module).map_or("", String::as_str);
        let text = format!("# {MARK}\n{link}{}", writer.file(&ids));
        let input =
            ids.iter().find_map(|id| out.origins.get(id)).map(|origin| origin.at.file_name().to_owned());
        out.made_from.extend(input.map(|input| (path.clone(), [input].into())));
        files.push(GeneratedFile::code(path, text));
    }
    files
}

/// Renames the schemas whose names end in `Protocol`. KCL treats those as protocols, which may have nothing but
/// attributes.
fn rename_false_protocols(model: &mut Model) {
    for definition in model.definitions.iter_mut().filter(|definition| definition.name.ends_with("Protocol"))
    {
        if let Body::Record(record) = &definition.body
            && (rest_of(record).is_some()
                || !checks::of(record, &mut Default::default(), &mut Notes::default()).is_empty())
        {
            definition.name += "Schema";
        }
    }
}

struct Writer<'a> {
    model: &'a Model,
    module: &'a Module,
    with_docs: bool,
    notes: &'a mut Notes,
    needs: checks::Needs,
    /// The alias of each folder that the file refers to, by its relative path.
    imports: BTreeMap<String, String>,
}

impl Writer<'_> {
    fn file(&mut self, ids: &[DefinitionId]) -> String {
        let definitions: Vec<_> = ids.iter().map(|id| self.definition(self.model.get(*id))).collect();
        let mut imports = String::from(if self.needs.regex { "import regex as _regex\n" } else { "" });
        imports.extend(self.imports.iter().map(|(path, alias)| format!("import {path} as {alias}\n")));
        let mut helpers = String::from(if self.needs.untyped {
            "_untyped = lambda value -> any {\n    value\n}\n"
        } else {
            ""
        });
        helpers.extend(self.needs.hidden.iter().map(|builtin| format!("_{builtin} = {builtin}\n")));
        let sections =
            [imports, helpers].into_iter().chain(definitions).filter(|section| !section.is_empty());
        sections.collect::<Vec<_>>().join("\n")
    }

    fn definition(&mut self, definition: &Definition) -> String {
        let doc = if self.with_docs { definition.doc.as_deref() } else { None };
        match &definition.body {
            Body::Record(record) => self.schema(&definition.name, doc, record),
            Body::Alias(shape) => {
                let lines = doc.into_iter().flat_map(literal::doc_lines);
                let comment: String =
                    lines.map(|line| format!("# {line}").trim_end().to_owned() + "\n").collect();
                format!("{comment}type {} = {}\n", definition.name, self.type_of(shape))
            }
        }
    }

    fn schema(&mut self, name: &str, doc: Option<&str>, record: &Record) -> String {
        let types: Vec<_> = record.fields.iter().map(|field| self.type_of(&field.shape)).collect();
        let key = if checks::tests_keys(record) { "_key: " } else { "" };
        let rest = rest_of(record).map(|rest| format!("    [{key}...str]: {}\n", self.type_of(&rest)));
        let mut attributes = rest.unwrap_or_default();
        for (field, ty) in record.fields.iter().zip(&types) {
            if field.name.starts_with('_') {
                let message =
                    "KCL takes a property whose name starts with `_` for private, and may not print it";
                self.notes.left_out(message, &field.at);
            }
            let Some(name) = declared_name(field) else {
                self.notes.left_out(
                    "KCL cannot declare a property of this name, so its schema takes any",
                    &field.at,
                );
                continue;
            };
            let mark = if is_required(field) { "" } else { "?" };
            let default = field
                .default
                .as_ref()
                .map(|default| format!(" = {}", literal::value(default)))
                .unwrap_or_default();
            attributes += &format!("    {name}{mark}: {ty}{default}\n");
        }

        let has_docs =
            doc.is_some() || (self.with_docs && record.fields.iter().any(|field| field.doc.is_some()));
        let docstring = match (has_docs, attributes.is_empty()) {
            (true, _) => docstring(doc, &record.fields, &types),
            (false, true) => "    \"\"\"Has no attributes.\"\"\"\n".to_owned(),
            (false, false) => String::new(),
        };
        let mut text = format!("schema {name}:\n{docstring}{attributes}");
        let checks = checks::of(record, &mut self.needs, self.notes);
        if !checks.is_empty() {
            text += "\n    check:\n";
            text.extend(checks.iter().map(|check| format!("        {check}\n")));
        }
        text
    }

    fn type_of(&mut self, shape: &Shape) -> String {
        if is_literal_type(shape) {
            return literal::values(&shape.limits.values, " | ");
        }
        match &shape.kind {
            // A `{str:any}` would refuse an instance of a schema.
            Kind::Any | Kind::Nothing | Kind::Object => "any".to_owned(),
            Kind::Bool => "bool".to_owned(),
            Kind::Integer => "int".to_owned(),
            Kind::Number => "float".to_owned(),
            Kind::String => "str".to_owned(),
            Kind::List(item) => format!("[{}]", self.type_of(item)),
            Kind::Map(value) => format!("{{str:{}}}", self.type_of(value)),
            Kind::Union(members) if is_written_as_any(members) => "any".to_owned(),
            Kind::Union(members) => {
                members.iter().map(|member| self.type_of(member)).collect::<Vec<_>>().join(" | ")
            }
            Kind::Record(id) => self.reference(self.model.get(*id)),
        }
    }

    fn reference(&mut self, target: &Definition) -> String {
        let here = &self.module.folder;
        let there = &target.module.folder;
        let mut name = target.name.clone();
        if here != there {
            // The import is relative, so that it works wherever the package is put.
            let shared = here.iter().zip(there).take_while(|(left, right)| left == right).count();
            let path = ".".repeat(here.len() - shared + 1) + &there[shared..].join(".");
            let alias = there[there.len().saturating_sub(2)..].concat();
            name = format!("{}.{name}", self.imports.entry(path).or_insert(alias));
        }
        // A dict is still checked against the schema, and still takes its order.
        if matches!(&target.body, Body::Record(record) if record.has_twins) { name + " | any" } else { name }
    }
}

/// Whether the shape's values can stand as its type. Those of a number cannot, as `1` would refuse `1.0`.
pub fn is_literal_type(shape: &Shape) -> bool {
    let values = &shape.limits.values;
    !values.is_empty() && values.iter().all(literal::can_be_type) && shape.kind != Kind::Number
}

/// Whether a union takes any object, for which KCL has no other type.
fn is_written_as_any(members: &[Shape]) -> bool {
    members.iter().any(|member| member.kind == Kind::Object)
}

fn declared_name(field: &Field) -> Option<String> {
    literal::attribute(&field.name).filter(|name| !checks::PRIVATE_NAMES.contains(&name.as_str()))
}

fn rest_of(record: &Record) -> Option<Shape> {
    let declares_all = record.fields.iter().all(|field| declared_name(field).is_some());
    if declares_all { record.rest.clone() } else { Some(Shape::default()) }
}

/// Whether the attribute is declared as required. KCL has no attribute that must be given and may be `None`.
fn is_required(field: &Field) -> bool {
    field.required && !field.shape.nullable
}

fn docstring(doc: Option<&str>, fields: &[Field], types: &[String]) -> String {
    let mut lines: Vec<_> = doc.into_iter().flat_map(literal::doc_lines).collect();
    if !fields.is_empty() {
        lines.extend(doc.map(|_| String::new()));
        lines.extend(["Attributes", "----------"].map(str::to_owned));
    }
    for (field, ty) in fields.iter().zip(types) {
        let default = field.default.as_ref().map_or_else(|| "Undefined".to_owned(), literal::value);
        let need = if is_required(field) { "required" } else { "optional" };
        lines.push(format!("{} : {ty}, default is {default}, {need}", literal::key(&field.name)));
        lines.extend(
            field.doc.iter().flat_map(|doc| literal::doc_lines(doc)).map(|line| format!("    {line}")),
        );
    }
    let text: String = lines.iter().map(|line| format!("    {line}").trim_end().to_owned() + "\n").collect();
    format!("    r\"\"\"\n{}    \"\"\"\n", text.replace("\"\"\"", "'''"))
}
