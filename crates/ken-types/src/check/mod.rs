//! The type checker.
//!
//! Typing is gradual: what cannot be known is `any`, and is left to the evaluator, which checks every
//! annotation again. Inference must never be sharper than reference KCL's where that could refuse a program
//! which runs, so in doubt it gives `any`.
//!
//! A package's top-level statements are checked when one of its names is first used, and a schema's body
//! once something has needed its attributes. That is what keeps a run from parsing schemas it never reaches.
//!
//! For example, with `replicas: int` in the schema `App`:
//!
//! ```text
//! App {replicas = "2"}            refused: a `str` is never an `int`
//! App {replicas = option("n")}    left to the evaluator: the value is `any`
//! ```

mod access;
mod analysis;
mod annotation;
mod assignment;
mod call;
mod collection;
mod config;
mod cursor;
mod definition;
mod expression;
mod fit;
mod globals;
mod key;
mod lambda;
mod library;
mod loose;
mod mismatch;
mod names;
mod offers;
mod operator;
mod scope;
mod shape;
mod statement;

use std::collections::VecDeque;
use std::rc::Rc;

use ken_source::{Diagnostic, Severity, Span, Str};
use rustc_hash::{FxHashMap, FxHashSet};

use self::analysis::Notes;
pub use self::analysis::{Analysis, Mention};
pub use self::cursor::{Call, Cursor, Site};
use self::globals::Globals;
pub use self::offers::{Offer, OfferKind};
use self::scope::Scope;
use self::shape::{Lineage, Shape};
use crate::ty::{Naming, SchemaId, Ty, Types};
use crate::{PackageId, Program, codes};

/// How much of a program to check.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    /// The main package, and of the others what a run can reach. Errors only.
    Reachable,
    /// Every definition of the main package and of the packages that it uses, with warnings.
    Everything,
}

/// The program's faults, in the order of their places.
pub fn check(program: &Program, depth: Depth) -> Vec<Diagnostic> {
    Checker::new(program, depth).run()
}

/// Each suggestion searches all candidates, so only the first faults get one.
const MOST_SUGGESTIONS: usize = 200;

/// The type that an expression's place calls for.
#[derive(Clone, Copy)]
struct Want {
    ty: Ty,
    /// Where the type is written.
    declared: Span,
    /// Whether the expression alone decides the value. One branch of several only has its configs checked.
    firm: bool,
}

impl Want {
    const ANY: Want = Want { ty: Ty::ANY, declared: Span::NONE, firm: false };

    fn new(ty: Ty, declared: Span) -> Want {
        Want { ty, declared, firm: true }
    }

    fn as_hint(self) -> Want {
        Want { firm: false, ..self }
    }
}

enum Task {
    Package(PackageId),
    Definition(SchemaId),
}

struct Checker<'p> {
    program: &'p Program,
    depth: Depth,
    types: Types,
    scope: Scope,
    /// Indexed by [`PackageId`], and filled in on first use.
    globals: Vec<Option<Globals<'p>>>,
    /// `None` for a definition that does not parse.
    shapes: FxHashMap<SchemaId, Option<Rc<Shape>>>,
    lineages: FxHashMap<SchemaId, Rc<Lineage>>,
    /// Definitions whose ancestors have been searched for a cycle.
    searched: FxHashSet<SchemaId>,
    fitting: FxHashMap<(Ty, Ty), bool>,
    library: FxHashMap<(&'static str, Str), Ty>,
    tasks: VecDeque<Task>,
    /// How many packages, aliases and shapes are being worked out inside one another.
    nesting: u32,
    /// The names of the main package's imports that something uses.
    used_imports: FxHashSet<Str>,
    /// Kept only for an editor.
    notes: Option<Box<Notes>>,
    /// The offset that an editor asks about, or 0, which is in no file.
    cursor: u32,
    diagnostics: Vec<Diagnostic>,
}

impl<'p> Checker<'p> {
    fn new(program: &'p Program, depth: Depth) -> Checker<'p> {
        Checker {
            program,
            depth,
            types: Types::new(),
            scope: Scope::new(PackageId::MAIN),
            globals: program.packages.iter().map(|_| None).collect(),
            shapes: FxHashMap::default(),
            lineages: FxHashMap::default(),
            searched: FxHashSet::default(),
            fitting: FxHashMap::default(),
            library: FxHashMap::default(),
            tasks: VecDeque::from([Task::Package(PackageId::MAIN)]),
            nesting: 0,
            used_imports: FxHashSet::default(),
            notes: None,
            cursor: 0,
            diagnostics: Vec::new(),
        }
    }

    fn run(&mut self) -> Vec<Diagnostic> {
        while let Some(task) = self.tasks.pop_front() {
            match task {
                Task::Package(id) => self.check_package(id),
                Task::Definition(id) => self.check_definition(id),
            }
        }
        self.warn_of_unused_imports();
        let mut diagnostics = std::mem::take(&mut self.diagnostics);
        self.program.sort_by_place(&mut diagnostics);
        diagnostics.dedup_by(|later, first| later.span() == first.span() && later.message == first.message);
        diagnostics
    }

    fn warn_of_unused_imports(&mut self) {
        for import in self.program.package(PackageId::MAIN).files.iter().flat_map(|file| &file.imports) {
            if self.gives_warnings() && !self.used_imports.contains(&import.name) {
                let message = format!("`{}` is imported but never used", import.name);
                self.report(
                    Diagnostic::warning(codes::UNUSED_IMPORT, message).at(import.span, "remove this"),
                );
            }
        }
    }

    /// Other packages may be someone else's, so only the main one is warned of.
    fn gives_warnings(&self) -> bool {
        (self.depth == Depth::Everything || self.notes.is_some()) && self.scope.package == PackageId::MAIN
    }

    /// Does `work` at the top level of `package`, whatever was being checked. `None` if that nests too deep.
    fn in_package<T>(&mut self, package: PackageId, work: impl FnOnce(&mut Self) -> T) -> Option<T> {
        const DEEPEST: u32 = 64;
        if self.nesting >= DEEPEST {
            return None;
        }
        let outer = std::mem::replace(&mut self.scope, Scope::new(package));
        self.nesting += 1;
        let result = work(self);
        self.nesting -= 1;
        self.scope = outer;
        Some(result)
    }

    /// Checks a place that reference KCL passes over, such as the index into a value of unknown type. Programs
    /// with faults there do run, so the faults are only warnings, and are errors once a run meets them.
    fn leniently<T>(&mut self, place: Span, work: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.diagnostics.len();
        let result = work(self);
        for mut fault in self.diagnostics.split_off(before) {
            let is_inside = (place.start..place.end).contains(&fault.span().start);
            if is_inside && fault.code != codes::IMPURE {
                fault.severity = Severity::Warning;
            }
            if fault.is_error() || self.gives_warnings() {
                self.report(fault);
            }
        }
        result
    }

    fn report(&mut self, diagnostic: Diagnostic) {
        self.diagnostics.push(diagnostic);
    }

    /// Reports a fault of an expression, whose type is then unknown.
    fn fail(&mut self, diagnostic: Diagnostic) -> Ty {
        self.report(diagnostic);
        Ty::ANY
    }

    fn may_suggest(&self) -> bool {
        self.diagnostics.len() < MOST_SUGGESTIONS
    }

    fn show(&self, ty: Ty) -> String {
        self.types.show(ty, self.program, Naming::Short)
    }

    /// A value's type for a message. The value itself is left out, since it may be a secret.
    fn show_found(&self, ty: Ty) -> String {
        let ty = if ty == Ty::NONE { ty } else { self.types.widen(ty) };
        self.show(ty)
    }

    fn schema_name(&self, id: SchemaId) -> &'p Str {
        &self.program.package(id.package).definitions[id.index as usize].name
    }
}
