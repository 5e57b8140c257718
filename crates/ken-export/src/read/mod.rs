//! Reads a program's schemas into the [`Model`].

mod attributes;
mod checks;
mod constants;
mod types;

use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::Arc;

use ken::{Input, Json, Options};
use ken_source::{Diagnostic, Span};
use ken_syntax::ast::{self, Decorator, DottedName, SchemaDef, SchemaKind};
use ken_syntax::docstring::{self, Docstring};
use ken_types::{Depth, PackageId, Program};

use self::constants::Constants;
use crate::model::{Deprecation, Info, Model, Schema, SchemaId};
use crate::{Result, codes};

/// The most layers of one schema. The evaluator refuses a schema with more.
const MOST_LAYERS: usize = 2000;

#[derive(Clone, Copy, PartialEq, Eq)]
struct Definition {
    package: PackageId,
    index: u32,
}

/// One definition's share of a schema: its own, a parent's or a mixin's.
struct Layer {
    package: PackageId,
    syntax: Rc<SchemaDef>,
    docstring: Docstring,
}

struct Reader<'a> {
    model: &'a mut Model,
    constants: Constants,
    /// What the main package is called in the model.
    main_name: &'a str,
    /// Schemas that have a place in the model, and are still to be read.
    pending: VecDeque<(SchemaId, Definition)>,
}

impl Model {
    /// Adds `schema`, or else all schemas of the entries. `package` is the dotted name of the entries' package, if
    /// the model is to hold several.
    pub fn add(
        &mut self,
        input: &Input,
        options: &Options,
        package: &str,
        schema: Option<&str>,
    ) -> Result<()> {
        let program =
            Program::load(Rc::clone(&input.files), Arc::clone(&input.sources), input.project.clone())?;
        let mut faults = ken_types::check(&program, Depth::Reachable);
        faults.retain(|fault| fault.is_error() && !is_in_statement(fault.span(), &program));
        if !faults.is_empty() {
            return Err(faults);
        }
        let files = &program.package(PackageId::MAIN).files;
        let docs = files
            .iter()
            .filter_map(|file| Some(file.source.slice(ken_syntax::parse(&file.source).module.doc?)));
        self.package_docs
            .insert(package.to_owned(), docs.map(docstring::text).collect::<Vec<_>>().join("\n\n"));

        let constants = Constants::new(program, options.limits);
        let mut reader = Reader { model: self, constants, main_name: package, pending: VecDeque::new() };
        for definition in reader.roots(schema)? {
            let id = reader.enlist(definition);
            reader.model.roots.push(id);
        }
        reader.read_pending()
    }
}

/// Whether `span` is in code that only a run needs. A folder of several programs has faults there if it is read as one.
fn is_in_statement(span: Span, program: &Program) -> bool {
    let statements = program.package(PackageId::MAIN).files.iter().flat_map(|file| &file.statements);
    let mut code = statements.filter(|statement| !matches!(statement.kind, ast::StmtKind::TypeAlias { .. }));
    code.any(|statement| (statement.span.start..statement.span.end).contains(&span.start))
}

impl Reader<'_> {
    fn roots(&self, named: Option<&str>) -> Result<Vec<Definition>> {
        let definitions = &self.constants.program.package(PackageId::MAIN).definitions;
        let Some(named) = named else {
            let all =
                (0..definitions.len() as u32).map(|index| Definition { package: PackageId::MAIN, index });
            let is_schema = |definition: &Definition| {
                self.syntax(*definition).is_ok_and(|syntax| syntax.kind == SchemaKind::Schema)
            };
            return Ok(all.filter(is_schema).collect());
        };
        let parts = named.split('.').map(|part| ast::Name { text: part.into(), span: Span::NONE }).collect();
        match self.definition_named(PackageId::MAIN, &DottedName { parts, span: Span::NONE }) {
            Some(definition) => Ok(vec![definition]),
            None => {
                let error = Diagnostic::error(codes::NO_SCHEMA, format!("the code has no schema `{named}`"));
                Err(vec![error.suggest(named, definitions.iter().map(|definition| &definition.name))])
            }
        }
    }

    /// Gives a definition its place in the model, and queues it to be read.
    fn enlist(&mut self, definition: Definition) -> SchemaId {
        let package = self.constants.program.package(definition.package);
        let declared = &package.definitions[definition.index as usize];
        let file = package.files[declared.file as usize].source.name().to_owned();
        let next = SchemaId(self.model.schemas.len());
        let id = *self.model.known.entry((file, declared.name.clone())).or_insert(next);
        if id == next {
            let package = if definition.package == PackageId::MAIN { self.main_name } else { &package.name };
            let name = declared.name.clone();
            self.model.schemas.push(Schema {
                name,
                package: package.to_owned(),
                span: declared.name_span,
                ..Schema::default()
            });
            self.pending.push_back((id, definition));
        }
        id
    }

    /// Reads all attributes before any check, since a check may look into an attribute's own schema.
    fn read_pending(&mut self) -> Result<()> {
        let mut read = Vec::new();
        while let Some((id, definition)) = self.pending.pop_front() {
            let mut layers = Vec::new();
            let own = self.add_layers(definition, 0, &mut layers)?;
            self.read_heading(id, &layers[own]);
            self.read_attributes(id, &layers);
            read.push((id, layers));
        }
        for (id, layers) in read {
            self.model.schemas[id.0].checks = self.checks(id, &layers);
        }
        Ok(())
    }

    /// Adds the layers in the order that they run: the parent's, the schema's own, then its mixins'. Gives the
    /// position of its own.
    fn add_layers(&self, definition: Definition, depth: usize, layers: &mut Vec<Layer>) -> Result<usize> {
        let syntax = self.syntax(definition)?;
        if depth.max(layers.len()) >= MOST_LAYERS {
            let message =
                format!("`{}` inherits from itself, or from over {MOST_LAYERS} schemas", syntax.name.text);
            return Err(vec![
                Diagnostic::error(codes::CANNOT_EXPORT, message).at(syntax.name.span, "defined here"),
            ]);
        }
        let add_named = |name: &DottedName, layers: &mut Vec<Layer>| {
            let inherited = self.definition_named(definition.package, name).ok_or_else(|| {
                let message = format!("only a run can tell what `{}` inherits", syntax.name.text);
                vec![Diagnostic::error(codes::CANNOT_EXPORT, message).at(name.span, "name a schema here")]
            })?;
            self.add_layers(inherited, depth + 1, layers).map(drop)
        };
        syntax.parents.iter().try_for_each(|parent| add_named(parent, layers))?;
        let own = layers.len();
        let docstring =
            syntax.doc.map(|span| Docstring::read(&self.constants.program.sources.snippet(span), &syntax));
        layers.push(Layer {
            package: definition.package,
            syntax: Rc::clone(&syntax),
            docstring: docstring.unwrap_or_default(),
        });
        syntax.mixins.iter().try_for_each(|mixin| add_named(mixin, layers))?;
        Ok(own)
    }

    fn read_heading(&mut self, id: SchemaId, own: &Layer) {
        let doc = self.doc(Some(&own.docstring.summary), own.syntax.span);
        let parent = own.syntax.parents.first().map(|parent| self.text(parent.span));
        let deprecation = self.deprecation(own.package, &own.syntax.decorators);
        let info = self.info(own.package, &own.syntax.decorators);
        let schema = &mut self.model.schemas[id.0];
        let examples = own.docstring.examples.clone();
        *schema = Schema { doc, examples, parent, deprecation, info, ..std::mem::take(schema) };
    }

    fn syntax(&self, definition: Definition) -> Result<Rc<SchemaDef>> {
        self.constants.program.definition(definition.package, definition.index).map_err(|error| vec![*error])
    }

    /// The code in `span`, on one line.
    fn text(&self, span: Span) -> String {
        let code = self.constants.program.sources.snippet(span);
        code.lines().map(|line| line.trim().trim_end_matches('\\').trim_end()).collect::<Vec<_>>().join(" ")
    }

    /// The text from a docstring, or else the comment above `span`.
    fn doc(&self, from_docstring: Option<&String>, span: Span) -> String {
        let comment = || {
            let file = self.constants.program.sources.file_at(span.start)?;
            Some(docstring::comment_above(&file, span)).filter(|comment| !comment.ends_with("DO NOT EDIT."))
        };
        from_docstring.filter(|doc| !doc.is_empty()).cloned().or_else(comment).unwrap_or_default()
    }

    fn deprecation(&mut self, package: PackageId, decorators: &[Decorator]) -> Option<Deprecation> {
        let decorator = decorators.iter().find(|decorator| decorator.name.parts[0].text == "deprecated")?;
        let mut argument = |position: usize, name: &str| {
            let is_meant = |(index, arg): &(usize, &ast::Arg)| {
                arg.name.as_ref().map_or(*index == position, |given| given.text == name)
            };
            let (_, arg) = decorator.args.iter().enumerate().find(is_meant)?;
            self.constants.value(package, &arg.value)
        };
        let mut note = "Deprecated".to_owned();
        if let Some(Json::String(version)) = argument(0, "version") {
            note += &format!(" since version {version}");
        }
        if let Some(Json::String(reason)) = argument(1, "reason") {
            note += &format!(": {}", reason.trim_end_matches('.'));
        }
        Some(Deprecation { note: note + ".", is_strict: argument(2, "strict") != Some(Json::Bool(false)) })
    }

    /// An argument that is not a constant reads as null, which no setting takes.
    fn info(&mut self, package: PackageId, decorators: &[Decorator]) -> Vec<Info> {
        let mut info = Vec::new();
        for decorator in decorators.iter().filter(|decorator| decorator.name.parts[0].text == "info") {
            let named = decorator.args.iter().filter_map(|arg| {
                let name = arg.name.as_ref()?.text.to_string();
                Some((name, self.constants.value(package, &arg.value).unwrap_or_default()))
            });
            info.push(Info { span: decorator.span, arguments: named.collect() });
        }
        info
    }
}
