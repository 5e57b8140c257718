//! What surrounds the expression that is being checked.

use ken_source::{FieldPath, Span, Str};
use ken_syntax::ast::Name;
use rustc_hash::FxHashMap;

use crate::PackageId;
use crate::ty::{SchemaId, Ty};

#[derive(Clone, Copy)]
pub(super) struct Variable {
    /// What a read gives.
    pub ty: Ty,
    /// What a new value must fit.
    pub bound: Ty,
    /// The annotation, if there is one.
    pub declared: Span,
    /// The name, where it is first given.
    pub span: Span,
}

impl Variable {
    /// A variable whose reads and writes both have the type `ty`.
    pub fn new(ty: Ty, declared: Span, span: Span) -> Variable {
        Variable { ty, bound: ty, declared, span }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Parameter,
    /// The variable of a comprehension or a quantifier.
    Loop,
    /// Assigned in a lambda or a schema's body.
    Assigned,
    /// An earlier key of an enclosing config.
    Sibling,
    /// A `type` statement in a lambda.
    Alias,
}

pub(super) struct Local {
    name: Str,
    pub role: Role,
    pub variable: Variable,
    /// The local of the same name that this one hides.
    hidden: Option<usize>,
    /// This local, or one that it hides, if that is a loop's variable.
    loop_variable: Option<usize>,
}

impl Local {
    /// Whether this local shadows another of the same name.
    pub fn hides_another(&self) -> bool {
        self.hidden.is_some()
    }
}

pub(super) enum Step {
    Key(Str),
    Index(usize),
    /// An item or entry whose place is not known.
    Each,
}

pub(super) struct Scope {
    pub package: PackageId,
    /// The definition whose body this is.
    pub schema: Option<SchemaId>,
    /// Where the innermost lambda's locals begin, if there is one.
    pub lambda: Option<usize>,
    /// Whether a later merge may still give an instance the attributes that it lacks.
    pub may_be_partial: bool,
    /// The attribute whose value this is.
    pub path: Vec<Step>,
    locals: Vec<Local>,
    innermost: FxHashMap<Str, usize>,
}

impl Scope {
    /// The scope at the top level of `package`.
    pub fn new(package: PackageId) -> Scope {
        Scope {
            package,
            schema: None,
            lambda: None,
            may_be_partial: false,
            path: Vec::new(),
            locals: Vec::new(),
            innermost: FxHashMap::default(),
        }
    }

    /// Whether this is outside any schema and any lambda.
    pub fn is_top_level(&self) -> bool {
        self.schema.is_none() && self.lambda.is_none()
    }

    /// Adds a local, which shadows any other of its name.
    pub fn bind(&mut self, name: &Str, role: Role, variable: Variable) {
        let hidden = self.innermost.insert(name.clone(), self.locals.len());
        let loop_variable = match role {
            Role::Loop => Some(self.locals.len()),
            Role::Sibling => hidden.and_then(|hidden| self.locals[hidden].loop_variable),
            _ => None,
        };
        self.locals.push(Local { name: name.clone(), role, variable, hidden, loop_variable });
    }

    /// Adds a local that has no annotation.
    pub fn bind_inferred(&mut self, name: &Name, role: Role, ty: Ty) {
        self.bind(&name.text, role, Variable::new(ty, Span::NONE, name.span));
    }

    /// A mark to which [`Scope::release`] can return.
    pub fn mark(&self) -> usize {
        self.locals.len()
    }

    /// Forgets the locals that were bound since `mark`.
    pub fn release(&mut self, mark: usize) {
        for local in self.locals.drain(mark..).rev() {
            match local.hidden {
                Some(hidden) => self.innermost.insert(local.name, hidden),
                None => self.innermost.remove(&local.name),
            };
        }
    }

    /// The innermost local with this name.
    pub fn local(&self, name: &str) -> Option<&Local> {
        self.innermost.get(name).map(|index| &self.locals[*index])
    }

    /// As [`Scope::local`], to change the local.
    pub fn local_mut(&mut self, name: &str) -> Option<&mut Local> {
        self.innermost.get(name).map(|index| &mut self.locals[*index])
    }

    /// A local of the innermost lambda or body, not one that it captures.
    pub fn own_local(&self, name: &str) -> Option<&Local> {
        let index = *self.innermost.get(name)?;
        (index >= self.lambda.unwrap_or(0)).then(|| &self.locals[index])
    }

    /// Whether `name` is the variable of a loop in the innermost lambda. A config's keys do not hide it.
    pub fn is_loop_variable(&self, name: &str) -> bool {
        let local = self.innermost.get(name).map(|index| &self.locals[*index]);
        local.and_then(|local| local.loop_variable).is_some_and(|index| index >= self.lambda.unwrap_or(0))
    }

    /// The names of all the locals.
    pub fn local_names(&self) -> impl Iterator<Item = &Str> {
        self.locals.iter().map(|local| &local.name)
    }

    /// The path of the value that is being checked, as in `spec.containers[0].image`.
    pub fn field_path(&self) -> Option<FieldPath> {
        let steps = self.path.iter().map(|step| match step {
            Step::Key(key) => key.as_str().into(),
            Step::Index(index) => ken_source::Step::Index(*index),
            Step::Each => ken_source::Step::Each,
        });
        matches!(self.path.first(), Some(Step::Key(_))).then(|| steps.collect())
    }
}
