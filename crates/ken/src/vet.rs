//! Checks data against a KCL schema, by making it an instance whose spans are those of the data file.

use std::sync::Arc;

use ken_source::{Diagnostic, SourceFile, Span, Str, with_large_stack};
use ken_syntax::ast::{self, Expr, ExprKind, Literal};
use ken_types::{PackageId, Program};
use ken_yaml::{Data, Dialect, Node};
use rustc_hash::FxHashSet;

use crate::pipeline::{evaluate_loaded, load};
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
/// is checked item by item. `data` must be in the input's source map. The output is empty if all is well.
pub fn vet(input: &Input, options: &Options, data: &[Arc<SourceFile>], expectation: &Expectation) -> Report {
    with_large_stack(|| {
        let prepared = load(input, &options.overrides).and_then(|program| {
            let schema =
                choose_schema(&program, expectation.schema.as_deref()).map_err(|error| vec![*error])?;
            Ok((program, schema))
        });
        let (mut program, schema) = match prepared {
            Ok(prepared) => prepared,
            Err(diagnostics) => return Report { diagnostics, ..Report::default() },
        };
        let variable = expectation.variable.as_deref().unwrap_or("value");
        let (mut report, mut seen) = (Report::default(), FxHashSet::default());
        for file in data {
            for value in values(file, &schema) {
                let verdict = match value {
                    Ok(value) => evaluate_with(&mut program, variable, value, options),
                    Err(error) => Report { diagnostics: vec![*error], ..Report::default() },
                };
                // A fault in the code itself shows with every document.
                let new = verdict.diagnostics.into_iter().filter(|fault| seen.insert(fault.clone()));
                report.diagnostics.extend(new.map(|fault| point_at_data(fault, file.span())));
                report.printed.push_str(&verdict.printed);
            }
        }
        report.output = (!report.diagnostics.iter().any(Diagnostic::is_error)).then(String::new);
        report
    })
}

/// Each document of `file` as an instance of `schema`, or a list of them.
fn values(file: &SourceFile, schema: &str) -> Vec<Result<Expr, Box<Diagnostic>>> {
    let value = |document: &Node| {
        let Some(items) = document.as_list() else { return instance(document, schema) };
        let items = items.iter().map(|item| instance(item, schema).map(ast::Item::Value));
        Ok(Expr { kind: ExprKind::List(items.collect::<Result<_, _>>()?), span: document.span })
    };
    match ken_yaml::read(file, Dialect::CORE) {
        Err(error) => vec![Err(error)],
        Ok(documents) if documents.iter().all(Node::is_null) => {
            vec![Err(Diagnostic::error(codes::BAD_DATA, format!("{} holds no data", file.name())).into())]
        }
        Ok(documents) => documents.iter().filter(|document| !document.is_null()).map(value).collect(),
    }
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
        program.definition(PackageId::MAIN, *index as u32).is_ok_and(|it| it.kind == ast::SchemaKind::Schema)
    };
    let mut schemas = (0..definitions.len()).filter(is_schema).map(|index| &definitions[index].name);
    let error = match named {
        // The checker knows what an imported package or a rule holds.
        Some(name) if name.contains('.') || definitions.iter().any(|it| it.name == name) => {
            return Ok(name.into());
        }
        Some(name) => Diagnostic::error(codes::NO_SCHEMA, format!("the code has no schema `{name}`"))
            .suggest(name, schemas),
        None => match schemas.next() {
            Some(first) => return Ok(first.clone()),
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
        ast::Entry::Pair(ast::Pair { key, op: ast::EntryOp::Union, value: literal(&entry.value) })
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
