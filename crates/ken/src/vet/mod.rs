//! Checks data against a KCL schema, by making it an instance whose spans are those of the data file.

mod exact;

use std::sync::Arc;

use ken_source::kept_schemas::Link;
use ken_source::{Diagnostic, SourceFile, Span, Str, with_large_stack};
use ken_syntax::ast::{self, Expr, ExprKind, Literal};
use ken_types::{Depth, File, ImportTarget, PackageId, Program};
use ken_yaml::{Data, Dialect, Node};
use rustc_hash::FxHashSet;

pub use self::exact::vet_against;
use crate::pipeline::{evaluate_loaded, load, static_faults};
use crate::{Input, Options, Report, codes};

/// What the data must be.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Expectation {
    /// By default, the first schema of the entries.
    pub schema: Option<String>,
    /// The variable in which the program sees the data. By default, `value`.
    pub variable: Option<String>,
}

/// Checks each YAML or JSON document in `data` against a schema of the program, as `kcl vet` does. A list
/// is checked item by item. If `ken import` made the schema, the data is held to the source that it kept.
///
/// `data` must be in the input's source map. The output is empty if all is well.
pub fn vet(input: &Input, options: &Options, data: &[Arc<SourceFile>], expectation: &Expectation) -> Report {
    with_large_stack(|| {
        let vetter = load(input, &options.overrides)
            .and_then(|program| Vetter::new(program, options, expectation).map_err(|error| vec![*error]));
        let mut vetter = match vetter {
            Ok(vetter) => vetter,
            Err(diagnostics) => return Report { diagnostics, ..Report::default() },
        };
        data.iter().for_each(|file| vetter.vet(file));
        let mut report = vetter.report;
        report.output = (!report.diagnostics.iter().any(Diagnostic::is_error)).then(String::new);
        report
    })
}

struct Vetter<'a> {
    program: Program,
    options: &'a Options,
    /// The type that the data must have, as the entries name it.
    schema: Str,
    source: Option<exact::Source>,
    /// Whether the code has anything to add to the verdict of `source`.
    runs_code: bool,
    variable: Str,
    report: Report,
    /// A fault in the code itself shows with every document, and is told once.
    told: FxHashSet<Diagnostic>,
}

impl<'a> Vetter<'a> {
    fn new(
        program: Program,
        options: &'a Options,
        expectation: &Expectation,
    ) -> Result<Vetter<'a>, Box<Diagnostic>> {
        let schema = choose_schema(&program, expectation.schema.as_deref())?;
        let mut report = Report::default();
        let source = home_of(&program, &schema).and_then(|(code, name)| {
            exact::source_of(&program, code, name)
                .map_err(|warning| report.diagnostics.push(*warning))
                .ok()?
        });
        let is_generated = |file: &File| Link::of(file.source.text()).is_some();
        let runs_code = source.as_ref().is_none_or(|source| source.code_is_stricter)
            || !program.package(PackageId::MAIN).files.iter().all(is_generated);
        let variable = match &expectation.variable {
            Some(named) => named.as_str(),
            None if runs_code => usual_variable(&program),
            None => VARIABLE,
        };
        let variable = variable.into();
        Ok(Vetter {
            program,
            options,
            schema,
            source,
            runs_code,
            variable,
            report,
            told: FxHashSet::default(),
        })
    }

    fn vet(&mut self, file: &SourceFile) {
        let told_before = self.report.diagnostics.len();
        match documents(file) {
            Ok(documents) => documents.iter().for_each(|document| self.vet_document(document, file.span())),
            Err(fault) => self.report.diagnostics.push(*fault),
        }
        let has_fault = self.report.diagnostics[told_before..].iter().any(Diagnostic::is_error);
        if let Some((code, _)) = home_of(&self.program, &self.schema).filter(|_| !has_fault) {
            self.report.diagnostics.extend(exact::against_crds(&self.program, code, file));
        }
    }

    fn vet_document(&mut self, document: &Node<'_>, file: Span) {
        let faults =
            self.source.as_ref().map(|source| exact::judge(&source.schema, document, &|_| Span::NONE));
        if let Some(faults) = faults.filter(|faults| !faults.is_empty() || !self.runs_code) {
            return self.report.diagnostics.extend(faults);
        }
        let verdict = match self.value_of(document) {
            Ok(value) => evaluate_with(&mut self.program, &self.variable, value, self.options),
            Err(error) => Report { diagnostics: vec![*error], ..Report::default() },
        };
        let new = verdict.diagnostics.into_iter().filter(|fault| self.told.insert(fault.clone()));
        self.report.diagnostics.extend(new.map(|fault| point_at_data(fault, file)));
        self.report.printed.push_str(&verdict.printed);
    }

    /// `document` as an instance of the schema, or a list of them.
    fn value_of(&self, document: &Node<'_>) -> Result<Expr, Box<Diagnostic>> {
        let is_alias =
            home_of(&self.program, &self.schema).is_some_and(|(code, name)| declares_alias(code, name));
        if self.source.is_some() && (is_alias || document.as_map().is_none()) {
            return Ok(literal(document));
        }
        let Some(items) = document.as_list() else { return instance(document, &self.schema) };
        let items = items.iter().map(|item| instance(item, &self.schema).map(ast::Item::Value));
        Ok(Expr { kind: ExprKind::List(items.collect::<Result<_, _>>()?), span: document.span })
    }
}

/// The documents of `file` that are not empty. A `null` that is spelt out is data.
fn documents(file: &SourceFile) -> Result<Vec<Node<'_>>, Box<Diagnostic>> {
    let mut documents = ken_yaml::read(file, Dialect::CORE)?;
    documents
        .retain(|node| !node.is_null() || ["null", "Null", "NULL", "~"].contains(&file.slice(node.span)));
    if documents.is_empty() {
        return Err(Diagnostic::error(codes::BAD_DATA, format!("{} holds no data", file.name())).into());
    }
    Ok(documents)
}

/// The variable in which the code sees the data, unless another is named.
const VARIABLE: &str = "value";

/// An attribute that is not set reads as the variable of its name. So if the code spells `value`, and yet compiles
/// without such a variable, the data goes under a name that the code does not have.
fn usual_variable(program: &Program) -> &'static str {
    let files = &program.package(PackageId::MAIN).files;
    let is_spelt = |name: &str| {
        let mut words = files.iter().flat_map(|file| {
            file.source.text().split(|character: char| !character.is_alphanumeric() && character != '_')
        });
        words.any(|word| word == name)
    };
    if !is_spelt(VARIABLE) || static_faults(program, Depth::Reachable).iter().any(Diagnostic::is_error) {
        return VARIABLE;
    }
    ["data", "document"].into_iter().find(|name| !is_spelt(name)).unwrap_or("vetted_data")
}

/// The file that defines the type which the entries call `schema`, and its name there.
fn home_of<'p, 'n>(program: &'p Program, schema: &'n str) -> Option<(&'p File, &'n str)> {
    let main = program.package(PackageId::MAIN);
    let (package, name) = match schema.split_once('.') {
        None => (main, schema),
        Some((import, name)) => match main.imports.get(import)?.target {
            ImportTarget::Package(id) => (program.package(id), name),
            ImportTarget::System(_) => return None,
        },
    };
    let file = match package.definition_names.get(name) {
        Some(index) => &package.files[package.definitions[*index as usize].file as usize],
        None => package.files.iter().find(|file| declares_alias(file, name))?,
    };
    Some((file, name))
}

fn declares_alias(file: &File, name: &str) -> bool {
    file.statements.iter().any(
        |statement| matches!(&statement.kind, ast::StmtKind::TypeAlias { name: own, .. } if own.text == name),
    )
}

/// Evaluates the program as if its last line were `variable = value`.
fn evaluate_with(program: &mut Program, variable: &str, value: Expr, options: &Options) -> Report {
    let span = Span::point(value.span.start);
    let target = ast::Target { name: ast::Name { text: variable.into(), span }, path: Vec::new(), span };
    if let Some(statements) = last_statements(program) {
        statements
            .push(ast::Stmt { kind: ast::StmtKind::Assign { targets: vec![target], ty: None, value }, span });
    }
    let report = evaluate_loaded(program, options, |_, _| Ok(String::new()));
    last_statements(program).and_then(Vec::pop);
    report
}

fn last_statements(program: &mut Program) -> Option<&mut Vec<ast::Stmt>> {
    Some(&mut program.packages.first_mut()?.files.last_mut()?.statements)
}

fn choose_schema(program: &Program, named: Option<&str>) -> Result<Str, Box<Diagnostic>> {
    let definitions = &program.package(PackageId::MAIN).definitions;
    let is_schema = |index: &usize| {
        program
            .definition(PackageId::MAIN, *index as u32)
            .is_ok_and(|schema| schema.kind == ast::SchemaKind::Schema)
    };
    let schemas = (0..definitions.len()).filter(is_schema).map(|index| &definitions[index]);
    let is_generated =
        |name: &str| home_of(program, name).is_some_and(|(code, _)| Link::of(code.source.text()).is_some());
    // Generated code says itself which of its types is the root.
    let first_in = |(index, file): (usize, &File)| match Link::of(file.source.text()) {
        Some(link) => Some(link.root.into()),
        None => {
            schemas.clone().find(|schema| schema.file as usize == index).map(|schema| schema.name.clone())
        }
    };
    let error = match named {
        // The checker knows what an imported package or a rule holds.
        Some(name)
            if name.contains('.')
                || is_generated(name)
                || definitions.iter().any(|definition| definition.name == name) =>
        {
            return Ok(name.into());
        }
        Some(name) => Diagnostic::error(codes::NO_SCHEMA, format!("the code has no schema `{name}`"))
            .suggest(name, schemas.clone().map(|schema| &schema.name)),
        None => match program.package(PackageId::MAIN).files.iter().enumerate().find_map(first_in) {
            Some(first) => return Ok(first),
            None => Diagnostic::error(codes::NO_SCHEMA, "the code has no schema to check the data against")
                .hint("define one, or name an imported one as in `-s models.User`"),
        },
    };
    Err(error.into())
}

fn instance(node: &Node, schema: &str) -> Result<Expr, Box<Diagnostic>> {
    if node.as_map().is_none() {
        let error = Diagnostic::error(codes::BAD_DATA, format!("this cannot be a `{schema}`"));
        return Err(error.at(node.span, "").with_mismatch("a map", node.describe()).into());
    }
    let span = Span::point(node.span.start);
    let parts = schema.split('.').map(|part| ast::Name { text: part.into(), span }).collect();
    let instance =
        ast::Instance { schema: ast::DottedName { parts, span }, args: Vec::new(), config: literal(node) };
    Ok(Expr { kind: ExprKind::Instance(Box::new(instance)), span: node.span })
}

fn literal(node: &Node) -> Expr {
    let text = |text: &str| ExprKind::Literal(Literal::Str(text.into()));
    let pair = |entry: &ken_yaml::Entry| {
        let key = Expr { kind: text(&entry.key), span: entry.key_span };
        // Merged into a default, a list would gain the default's last items.
        let op = if entry.value.as_list().is_some() { ast::EntryOp::Override } else { ast::EntryOp::Union };
        ast::Entry::Pair(ast::Pair { key, op, value: literal(&entry.value) })
    };
    let kind = match &node.data {
        Data::Null => ExprKind::Literal(Literal::None),
        Data::Bool(flag) => ExprKind::Literal(Literal::Bool(*flag)),
        Data::Int(number) => ExprKind::Literal(Literal::Int(*number)),
        Data::Float(number) => ExprKind::Literal(Literal::Float(*number)),
        Data::Text(content) => text(content),
        Data::List(items) => {
            ExprKind::List(items.iter().map(|item| ast::Item::Value(literal(item))).collect())
        }
        Data::Map(entries) => ExprKind::Config(entries.iter().map(pair).collect()),
    };
    Expr { kind, span: node.span }
}

/// The data is what is under test, so its place comes first, before that of the rule that it breaks.
fn point_at_data(mut diagnostic: Diagnostic, data: Span) -> Diagnostic {
    let is_in_data = |label: &ken_source::Label| (data.start..=data.end).contains(&label.span.start);
    if let Some(index) = diagnostic.labels.iter().position(is_in_data) {
        diagnostic.labels[..=index].rotate_right(1);
    } else if let Some(index) = diagnostic.trace.iter().position(is_in_data) {
        diagnostic.labels.insert(0, diagnostic.trace.remove(index));
    }
    diagnostic
}
