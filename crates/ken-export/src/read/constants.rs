//! The values of defaults and bounds, such as `4 * 1024` or `limits.MOST`, from the evaluator.
//!
//! A program's top level may need arguments that an export does not have. So each expression is evaluated in a
//! program that has lost all statements but those which the expression leads to.

use std::rc::Rc;

use ken::Json;
use ken_eval::output::{Filter, to_json};
use ken_eval::{Limits, Meter, Settings};
use ken_source::{Span, Str};
use ken_syntax::ast::{Expr, ExprKind, Literal, Name, Stmt, StmtKind, Target};
use ken_types::{Import, ImportTarget, PackageId, Program};
use rustc_hash::{FxHashMap, FxHashSet};

/// The variable that receives the value. No KCL name has a space, so it hides none.
const RESULT: &str = "exported value";
const OWNER: &str = "exported package";

/// Evaluates the constant expressions of one program.
pub struct Constants {
    pub program: Program,
    limits: Limits,
    /// The words of each file so far, by its first offset.
    words: FxHashMap<u32, Rc<[(Span, Str)]>>,
    /// The main package's statements. The program itself keeps only the type aliases.
    statements: Vec<Stmt>,
    /// For each name, those of `statements` that assign to it.
    assignments: FxHashMap<Str, Vec<usize>>,
    values: FxHashMap<Span, Option<Json>>,
}

impl Constants {
    /// Takes over `program`, and sets the statements of its main package aside.
    pub fn new(mut program: Program, limits: Limits) -> Constants {
        let mut statements = Vec::new();
        for file in &mut program.packages[0].files {
            let is_code = |statement: &mut Stmt| !matches!(statement.kind, StmtKind::TypeAlias { .. });
            statements.extend(file.statements.extract_if(.., is_code));
        }
        let mut assignments: FxHashMap<Str, Vec<usize>> = FxHashMap::default();
        for (index, statement) in statements.iter().enumerate() {
            for name in statement.assigned_names() {
                assignments.entry(name.text.clone()).or_default().push(index);
            }
        }
        let (words, values) = Default::default();
        Constants { program, limits, words, statements, assignments, values }
    }

    /// The names and keywords in `span`.
    pub fn words_in(&mut self, span: Span) -> Vec<Str> {
        let Some(file) = self.program.sources.file_at(span.start) else { return Vec::new() };
        let read = || ken_syntax::words(&file).map(|(span, word)| (span, word.into())).collect();
        let words = self.words.entry(file.base()).or_insert_with(read);
        let first = words.partition_point(|(word, _)| word.start < span.start);
        words[first..]
            .iter()
            .take_while(|(word, _)| word.end <= span.end)
            .map(|(_, word)| word.clone())
            .collect()
    }

    /// The statements at the top level of `package` that assign to `name`.
    fn assignments_to(&self, package: PackageId, name: &str) -> Vec<&Stmt> {
        if package == PackageId::MAIN {
            return self
                .assignments
                .get(name)
                .into_iter()
                .flatten()
                .map(|index| &self.statements[*index])
                .collect();
        }
        let statements = self.program.package(package).files.iter().flat_map(|file| &file.statements);
        statements
            .filter(|statement| statement.assigned_names().iter().any(|assigned| assigned.text == name))
            .collect()
    }

    /// Whether the top level of `package` assigns to `name`.
    pub fn is_variable(&self, package: PackageId, name: &str) -> bool {
        !self.assignments_to(package, name).is_empty()
    }

    /// The code that a top-level variable ends up with, if its last assignment is a plain one.
    pub fn final_code(&self, package: PackageId, name: &str) -> Option<&Expr> {
        match &self.assignments_to(package, name).last()?.kind {
            StmtKind::Assign { targets, value, .. }
                if targets.iter().all(|target| target.path.is_empty()) =>
            {
                Some(value)
            }
            _ => None,
        }
    }

    /// The value of `expression` at the top level of `package`. `None` if that fails, asks for an argument, or is no data.
    pub fn value(&mut self, package: PackageId, expression: &Expr) -> Option<Json> {
        match &expression.kind {
            ExprKind::Literal(literal) => return data_of(literal),
            ExprKind::Lambda(_) => return None,
            _ => {}
        }
        if let Some(known) = self.values.get(&expression.span) {
            return known.clone();
        }
        let value = self.evaluate(package, expression);
        self.values.insert(expression.span, value.clone());
        value
    }

    fn evaluate(&mut self, package: PackageId, expression: &Expr) -> Option<Json> {
        let span = expression.span;
        let mut added = vec![(package, assignment(expression.clone()))];
        if package == PackageId::MAIN {
            added.splice(..0, self.needed_by(span).into_iter().map(|statement| (package, statement)));
        } else {
            let import = Import { name: OWNER.into(), target: ImportTarget::Package(package), span };
            self.program.packages[0].imports.insert(OWNER.into(), import);
            let value = Box::new(Expr { kind: ExprKind::Name(OWNER.into()), span });
            let kind = ExprKind::Select { value, name: Name { text: RESULT.into(), span }, optional: false };
            added.push((PackageId::MAIN, assignment(Expr { kind, span })));
        }
        let owners: Vec<PackageId> = added.iter().map(|(owner, _)| *owner).collect();
        for (owner, statement) in added {
            self.last_statements(owner)?.push(statement);
        }
        let evaluation =
            ken_eval::evaluate(&self.program, &Settings { limits: self.limits, ..Settings::default() });
        for owner in owners {
            self.last_statements(owner)?.pop();
        }
        let outcome = evaluation.result.ok().filter(|outcome| outcome.asked_options.is_empty())?;
        let value = outcome.variables.get(RESULT).filter(|value| Filter::default().shows_value(value))?;
        to_json(value, Filter::default(), &mut Meter::new(self.limits)).ok()
    }

    fn last_statements(&mut self, package: PackageId) -> Option<&mut Vec<Stmt>> {
        Some(&mut self.program.packages[package.0 as usize].files.last_mut()?.statements)
    }

    /// The main package's statements that the code in `span` may lead to, in order.
    fn needed_by(&mut self, span: Span) -> Vec<Stmt> {
        let mut needed = Vec::new();
        let mut seen = FxHashSet::default();
        let mut pending = vec![span];
        while let Some(span) = pending.pop() {
            for word in self.words_in(span).into_iter().filter(|word| seen.insert(word.clone())) {
                let assignments = self.assignments.get(&word).into_iter().flatten();
                needed.extend(assignments.clone());
                pending.extend(assignments.map(|index| self.statements[*index].span));
                let main = self.program.package(PackageId::MAIN);
                pending.extend(
                    main.definition_names.get(&word).map(|index| main.definitions[*index as usize].span),
                );
            }
        }
        needed.sort_unstable();
        needed.dedup();
        needed.into_iter().map(|index: usize| self.statements[index].clone()).collect()
    }
}

/// A literal as JSON, if JSON can hold it.
pub fn data_of(literal: &Literal) -> Option<Json> {
    match literal {
        Literal::None => Some(Json::Null),
        Literal::Bool(flag) => Some((*flag).into()),
        Literal::Int(number) => Some((*number).into()),
        Literal::Float(number) => number.is_finite().then(|| (*number).into()),
        Literal::Str(text) => Some(text.as_str().into()),
        Literal::Undefined | Literal::Unit(..) => None,
    }
}

fn assignment(value: Expr) -> Stmt {
    let span = value.span;
    let target = Target { name: Name { text: RESULT.into(), span }, path: Vec::new(), span };
    Stmt { kind: StmtKind::Assign { targets: vec![target], ty: None, value }, span }
}
