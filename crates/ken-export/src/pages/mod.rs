//! Writes a reference page: an index, and for each schema its text, attributes, checks and examples.

mod markup;

use indexmap::IndexMap;
use ken::Json;

pub use self::markup::Markup;
use self::markup::{Block, Inline, prose};
use crate::Result;
use crate::json_schema::description;
use crate::model::{Attribute, Initial, Model, Schema, SchemaId, Type};

const COLUMNS: [&str; 5] = ["Attribute", "Type", "Required", "Default", "Description"];

/// What goes on a reference page.
#[derive(Clone, Debug, Default)]
pub struct PageOptions {
    pub title: String,
    pub markup: Markup,
    /// Leaves out deprecated schemas and attributes.
    pub ignore_deprecated: bool,
}

struct Writer<'a> {
    model: &'a Model,
    options: &'a PageOptions,
    /// The anchor of each schema that has a section. Imported schemas have none, since a library would swamp the
    /// page.
    anchors: IndexMap<SchemaId, String>,
}

impl Model {
    /// One page for the schemas that were added, and for those of the same packages that they use.
    pub fn page(&self, options: &PageOptions) -> Result<String> {
        self.first_root()?;
        let mut packages: IndexMap<&str, Vec<SchemaId>> =
            self.package_docs.keys().map(|name| (name.as_str(), Vec::new())).collect();
        let mut anchors = IndexMap::new();
        let names = self.unique_names();
        let ids = self.roots.iter().copied().chain((0..self.schemas.len()).map(SchemaId));
        for id in ids.filter(|id| !options.ignore_deprecated || self.schema(*id).deprecation.is_none()) {
            let package = self.schema(id).package.as_str();
            let is_shown = self.roots.contains(&id) || packages.contains_key(package);
            if is_shown && anchors.insert(id, names[id.0].clone()).is_none() {
                packages.entry(package).or_default().push(id);
            }
        }
        packages.retain(|_, schemas| !schemas.is_empty());

        let writer = Writer { model: self, options, anchors };
        let package_doc = |name: &str| paragraphs(self.package_docs.get(name).map_or("", String::as_str));
        let mut blocks = vec![Block::Heading(1, options.title.clone(), None)];
        blocks.extend(package_doc(""));
        blocks.push(Block::List(
            packages.iter().map(|(name, schemas)| writer.index_line(name, schemas)).collect(),
        ));
        for (name, schemas) in &packages {
            if !name.is_empty() {
                blocks.push(Block::Heading(2, format!("Package {name}"), None));
                blocks.extend(package_doc(name));
            }
            schemas
                .iter()
                .for_each(|id| writer.section(*id, if name.is_empty() { 2 } else { 3 }, &mut blocks));
        }
        Ok(options.markup.page(&options.title, &blocks))
    }
}

impl Writer<'_> {
    fn index_line(&self, package: &str, schemas: &[SchemaId]) -> Vec<Inline> {
        let mut line = Vec::new();
        if !package.is_empty() {
            line.extend([Inline::Code(package.to_owned()), text(": ")]);
        }
        for id in schemas {
            line.extend([self.link(*id), text(", ")]);
        }
        line.pop();
        line
    }

    fn section(&self, id: SchemaId, level: usize, blocks: &mut Vec<Block>) {
        let schema = self.model.schema(id);
        blocks.push(Block::Heading(level, schema.name.to_string(), self.anchors.get(&id).cloned()));
        blocks.extend(paragraphs(&description(&schema.doc, schema.deprecation.as_ref()).unwrap_or_default()));
        if let Some(parent) = &schema.parent {
            blocks.push(Block::Paragraph(vec![
                text("It inherits from "),
                Inline::Code(parent.clone()),
                text("."),
            ]));
        }
        let rows = self.rows(schema);
        if !rows.is_empty() {
            blocks.push(Block::Table(&COLUMNS, rows));
        }
        if !schema.checks.is_empty() {
            let checks = schema.checks.iter().map(|check| {
                let message = check.message.iter().map(|message| text(&format!(": {message}")));
                std::iter::once(Inline::Code(check.written.clone())).chain(message).collect()
            });
            blocks.extend([
                Block::Heading(level + 1, "Checks".to_owned(), None),
                Block::List(checks.collect()),
            ]);
        }
        if !schema.examples.is_empty() {
            blocks.extend([
                Block::Heading(level + 1, "Examples".to_owned(), None),
                Block::Code(schema.examples.clone()),
            ]);
        }
    }

    fn rows(&self, schema: &Schema) -> Vec<Vec<Vec<Inline>>> {
        let shown = schema
            .public_attributes()
            .filter(|attribute| !self.options.ignore_deprecated || attribute.deprecation.is_none());
        let mut rows: Vec<_> = shown.map(|attribute| self.row(attribute)).collect();
        if let Some((key, value)) = &schema.others {
            let mut name = vec![text("Any other ")];
            name.extend(self.ty(key));
            rows.push(vec![name, self.ty(value), vec![text("No")], Vec::new(), Vec::new()]);
        }
        rows
    }

    fn row(&self, attribute: &Attribute) -> Vec<Vec<Inline>> {
        let default = match &attribute.initial {
            Initial::Unset => Vec::new(),
            Initial::Constant(value) => vec![Inline::Code(as_kcl(value))],
            Initial::Computed(code) => vec![Inline::Code(code.clone())],
        };
        vec![
            vec![Inline::Code(attribute.name.to_string())],
            self.ty(&attribute.ty),
            vec![text(if attribute.is_required() { "Yes" } else { "No" })],
            default,
            prose(&description(&attribute.doc, attribute.deprecation.as_ref()).unwrap_or_default()),
        ]
    }

    fn link(&self, id: SchemaId) -> Inline {
        let schema = self.model.schema(id);
        match self.anchors.get(&id) {
            Some(anchor) => Inline::Link(schema.name.to_string(), anchor.clone()),
            None => text(format!("{}.{}", schema.package, schema.name).trim_start_matches('.')),
        }
    }

    /// The type as KCL writes it, with a link for each schema.
    fn ty(&self, ty: &Type) -> Vec<Inline> {
        let parts = match ty {
            Type::Any => vec![vec![text("any")]],
            Type::Bool => vec![vec![text("bool")]],
            Type::Int => vec![vec![text("int")]],
            Type::Float => vec![vec![text("float")]],
            Type::Str => vec![vec![text("str")]],
            Type::Literal(value) => vec![vec![text(&as_kcl(value))]],
            Type::Foreign(written) => vec![vec![text(written)]],
            Type::Schema(id) => vec![vec![self.link(*id)]],
            Type::List(item) => vec![vec![text("[")], self.ty(item), vec![text("]")]],
            Type::Dict(key, value) => {
                vec![vec![text("{")], self.ty(key), vec![text(":")], self.ty(value), vec![text("}")]]
            }
            Type::Union(members) => {
                members.iter().flat_map(|member| [vec![text(" | ")], self.ty(member)]).skip(1).collect()
            }
        };
        parts.into_iter().flatten().collect()
    }
}

fn text(content: &str) -> Inline {
    Inline::Text(content.to_owned())
}

fn paragraphs(doc: &str) -> Vec<Block> {
    doc.split("\n\n")
        .filter(|part| !part.trim().is_empty())
        .map(|part| Block::Paragraph(prose(part.trim())))
        .collect()
}

fn as_kcl(value: &Json) -> String {
    match value {
        Json::Null => "None".to_owned(),
        Json::Bool(true) => "True".to_owned(),
        Json::Bool(false) => "False".to_owned(),
        Json::Number(_) | Json::String(_) => value.to_string(),
        Json::Array(items) => format!("[{}]", items.iter().map(as_kcl).collect::<Vec<_>>().join(", ")),
        Json::Object(fields) => {
            let entries =
                fields.iter().map(|(key, field)| format!("{}: {}", Json::from(key.as_str()), as_kcl(field)));
            format!("{{{}}}", entries.collect::<Vec<_>>().join(", "))
        }
    }
}
