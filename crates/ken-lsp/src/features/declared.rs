//! What stands at the place where a name is defined, and its documentation.

use std::cell::RefCell;
use std::rc::Rc;

use ken_source::Span;
use ken_syntax::ast::{Expr, ExprKind, Literal, Name, SchemaDef, Stmt, StmtKind};
use ken_syntax::docstring::{Docstring, comment_above, dedented};
use ken_types::{Import, ImportTarget, PackageId, Program, stdlib};
use rustc_hash::FxHashMap;

/// The declaration that defines a name.
pub enum Declared<'p> {
    Schema(Rc<SchemaDef>),
    /// Declared or only assigned in the schema's body.
    Attribute(Rc<SchemaDef>, Name),
    /// A package's variable or alias, and its statement.
    TopLevel(&'p Stmt),
    Import(&'p Import),
    /// A parameter, a variable of a lambda or a loop, or a config's key; and the top-level statement around it.
    Inner(Span),
}

impl Declared<'_> {
    /// The declaration whose name is at `span`.
    pub fn at(program: &Program, span: Span) -> Option<Declared<'_>> {
        let holds = |outer: Span| outer.start <= span.start && span.end <= outer.end;
        let (id, package, file) = program.packages.iter().zip(0..).find_map(|(package, id)| {
            Some((PackageId(id), package, package.files.iter().find(|file| holds(file.source.span()))?))
        })?;
        if let Some(import) = file.imports.iter().find(|import| holds(import.span)) {
            return Some(Declared::Import(import));
        }
        if let Some(index) = package.definitions.iter().position(|definition| holds(definition.span)) {
            let schema = program.definition(id, index as u32).ok()?;
            let member = defined_in(&schema.body).into_iter().find(|(name, _)| name.span == span);
            return Some(match member.map(|(name, _)| name.clone()) {
                Some(name) => Declared::Attribute(schema, name),
                None if schema.name.span == span => Declared::Schema(schema),
                None => Declared::Inner(schema.span),
            });
        }
        let outer = file.statements.iter().find(|statement| holds(statement.span))?;
        let own = defined_in(std::slice::from_ref(outer)).into_iter().find(|(name, _)| name.span == span);
        Some(match own {
            Some((_, statement)) => Declared::TopLevel(statement),
            None => Declared::Inner(outer.span),
        })
    }
}

/// Each name that `body` declares or gives a value, in its `if` blocks too, with the statement that does.
pub fn defined_in(body: &[Stmt]) -> Vec<(&Name, &Stmt)> {
    let mut found = Vec::new();
    for statement in body {
        match &statement.kind {
            StmtKind::Assign { targets, .. } => {
                found.extend(
                    targets
                        .iter()
                        .filter(|target| target.path.is_empty())
                        .map(|target| (&target.name, statement)),
                );
            }
            StmtKind::Unify { target: name, .. } | StmtKind::TypeAlias { name, .. } => {
                found.push((name, statement))
            }
            StmtKind::Attribute(attribute) => found.push((&attribute.name, statement)),
            StmtKind::Schema(schema) => found.push((&schema.name, statement)),
            StmtKind::If(choice) => {
                let bodies = choice.branches.iter().map(|branch| &branch.body).chain([&choice.otherwise]);
                found.extend(bodies.flat_map(|body| defined_in(body)));
            }
            _ => {}
        }
    }
    found
}

/// Reads each docstring once, however many of its attributes are asked for.
pub struct Docs<'p> {
    program: &'p Program,
    read: RefCell<FxHashMap<Span, Rc<Docstring>>>,
}

impl Docs<'_> {
    pub fn new(program: &Program) -> Docs<'_> {
        Docs { program, read: RefCell::default() }
    }

    /// The documentation from a docstring, or else from the comment above. It is empty if there is neither.
    pub fn of(&self, declared: &Declared<'_>) -> String {
        let (doc, start) = match declared {
            Declared::Schema(schema) => (Some(self.docstring(schema).summary.clone()), schema.span),
            Declared::Attribute(schema, name) => {
                (self.docstring(schema).attributes.get(name.text.as_str()).cloned(), name.span)
            }
            Declared::TopLevel(statement) => (lambda_doc(statement), statement.span),
            Declared::Import(Import { target: ImportTarget::System(name), .. }) => {
                return stdlib::module(name).map(|module| module.doc()).unwrap_or_default();
            }
            Declared::Import(_) | Declared::Inner(_) => return String::new(),
        };
        doc.filter(|doc| !doc.is_empty()).or_else(|| self.comment_above(start)).unwrap_or_default()
    }

    fn docstring(&self, schema: &SchemaDef) -> Rc<Docstring> {
        let Some(span) = schema.doc else { return Rc::default() };
        let read = || Rc::new(Docstring::read(&self.program.sources.snippet(span), schema));
        Rc::clone(self.read.borrow_mut().entry(span).or_insert_with(read))
    }

    fn comment_above(&self, span: Span) -> Option<String> {
        let file = self.program.sources.file_at(span.start)?;
        Some(comment_above(&file, span))
    }
}

/// A string that opens a lambda and is not its result.
fn lambda_doc(statement: &Stmt) -> Option<String> {
    let StmtKind::Assign { value: Expr { kind: ExprKind::Lambda(lambda), .. }, .. } = &statement.kind else {
        return None;
    };
    let [Stmt { kind: StmtKind::Expr(values), .. }, _, ..] = &lambda.body[..] else { return None };
    let ExprKind::Literal(Literal::Str(text)) = &values.first()?.kind else { return None };
    Some(dedented(&text.lines().collect::<Vec<_>>()))
}
