//! Loads a KCL package as a policy.
//!
//! A project's invariants share their package with its program, which may need arguments that `ken vet` does not
//! have. So of the files without an invariant, only the statements run whose names the invariants lead to.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

use ken_eval::Settings;
use ken_source::{Diagnostic, Files, SourceMap, Span, with_large_stack};
use ken_syntax::ast::{Stmt, StmtKind};
use ken_types::{Depth, Program, Project};

use crate::invariant::Invariant;
use crate::lambdas::tree::flattened;
use crate::lambdas::{Declared, Lambdas, Role, declared};

/// A package that is loaded and type-checked, with its invariants in order.
pub(crate) struct Package {
    pub program: Program,
    pub invariants: Vec<Declared>,
}

/// The names of the invariants in the main package of `project`, if each can be called and can fail.
///
/// This evaluates the package, and so asks `files` for all that the gate will need of it.
pub fn invariants_of(
    files: Rc<dyn Files>,
    sources: Arc<SourceMap>,
    project: Project,
    settings: &Settings,
) -> Result<Vec<String>, Vec<Diagnostic>> {
    with_large_stack(|| {
        let Package { program, invariants } = Package::load(files, sources, project)?;
        let lambdas = Lambdas { program: &program, settings };
        let caller = lambdas.caller();
        for invariant in &invariants {
            Invariant::find(lambdas, &caller, &invariant.name).map_err(|error| vec![*error])?;
        }
        Ok(invariants.into_iter().map(|invariant| invariant.name).collect())
    })
}

impl Package {
    /// Loads and type-checks a package, and finds its invariants.
    pub fn load(
        files: Rc<dyn Files>,
        sources: Arc<SourceMap>,
        project: Project,
    ) -> Result<Package, Vec<Diagnostic>> {
        let mut program = Program::load(files, sources, project)?;
        let mut invariants: Vec<Declared> = Vec::new();
        let mut roots = Vec::new();
        for file in program.packages.iter().take(1).flat_map(|main| &main.files) {
            let (own, tests): (Vec<_>, Vec<_>) =
                declared(&file.source)?.into_iter().partition(|lambda| lambda.role == Role::Invariant);
            if !own.is_empty() {
                let is_test = |statement: &Stmt| matches!(assigned(statement)[..], [name] if tests.iter().any(|test| test.name == name));
                roots.extend(
                    file.statements
                        .iter()
                        .filter(|statement| !is_test(statement))
                        .map(|statement| statement.span),
                );
            }
            for invariant in own {
                if invariants.iter().all(|earlier| earlier.name != invariant.name) {
                    invariants.push(invariant);
                }
            }
        }
        keep_only_needed(&mut program, roots);
        let mut faults = ken_types::check(&program, Depth::Reachable);
        faults.retain(Diagnostic::is_error);
        if faults.is_empty() { Ok(Package { program, invariants }) } else { Err(faults) }
    }
}

/// Drops each statement of the main package that is not among `roots`, and that they do not lead to.
///
/// It goes by the words of the source, so it may keep too much and never too little.
fn keep_only_needed(program: &mut Program, roots: Vec<Span>) {
    let Some(main) = program.packages.first_mut() else { return };
    let mut places: HashMap<&str, Vec<Span>> = HashMap::new();
    for statement in main.files.iter().flat_map(|file| &file.statements) {
        assigned(statement).into_iter().for_each(|name| places.entry(name).or_default().push(statement.span));
    }
    let mut needed = HashSet::new();
    // The checker looks at every schema, so what they name must stay too.
    let mut waiting: Vec<_> =
        main.definitions.iter().map(|definition| definition.span).chain(roots).collect();
    while let Some(span) = waiting.pop() {
        if needed.insert(span) {
            let text = program.sources.snippet(span);
            waiting.extend(names_in(&text).filter_map(|name| places.remove(name)).flatten());
        }
    }
    for file in &mut main.files {
        file.statements.retain(|statement| needed.contains(&statement.span));
    }
}

/// The names that `statement` gives a value or a meaning.
fn assigned(statement: &Stmt) -> Vec<&str> {
    let mut names = Vec::new();
    for inner in flattened(std::slice::from_ref(statement)) {
        match &inner.kind {
            StmtKind::Assign { targets, .. } => names.extend(targets.iter().map(|target| &target.name)),
            StmtKind::Update { target, .. } => names.push(&target.name),
            StmtKind::Unify { target: name, .. } | StmtKind::TypeAlias { name, .. } => names.push(name),
            _ => {}
        }
    }
    names.into_iter().map(|name| name.text.as_str()).collect()
}

/// The words of `code` that may name a variable. One that follows a dot is an attribute.
fn names_in(code: &str) -> impl Iterator<Item = &str> {
    let chains = code.split(|character: char| !character.is_alphanumeric() && !"_.".contains(character));
    chains.filter_map(|chain| chain.split('.').next())
}
