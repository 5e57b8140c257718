//! The Common Expression Language as the API server runs it for `x-kubernetes-validations`: parsed, checked
//! against the schema's types, priced before it runs, and metered while it does. [`policy`] runs the same language
//! for admission policies.

mod ast;
mod check;
pub(crate) mod condition;
mod declaration;
mod estimate;
mod eval;
mod lex;
mod library;
mod parse;
pub(crate) mod policy;
mod reads;
mod trace;
mod types;
mod untyped;
mod value;

use ken_source::FieldPath;
use serde_json::Value as Json;

use self::ast::Expr;
pub(super) use self::declaration::{Declaration, MAX_REQUEST_BYTES};
pub(super) use self::eval::Budget;
use self::eval::Machine;
pub use self::parse::CEL_RESERVED_WORDS;
pub(crate) use self::parse::PATCH_TYPES;
use self::types::Type;
pub(crate) use self::untyped::{Scope, check_untyped};
pub(crate) use self::value::Failure;
use self::value::Value;
use super::schema::Schema;
use crate::KubeVersion;

#[derive(Clone, Debug)]
pub(super) struct CompileError {
    pub message: String,
    /// A byte offset in the expression.
    pub at: usize,
}

impl CompileError {
    fn new(at: usize, message: impl Into<String>) -> CompileError {
        CompileError { message: message.into(), at }
    }

    /// The message, with the text at which it arose.
    pub fn describe(&self, source: &str) -> String {
        let rest = source.get(self.at..).unwrap_or_default().lines().next().unwrap_or_default();
        match &rest[..rest.floor_char_boundary(30)] {
            "" => format!("{}, at the end", self.message),
            near => format!("{}, at `{near}`", self.message),
        }
    }
}

/// The value that rules see as `self`.
pub(super) struct Subject(Value);

impl Subject {
    /// Converts `json` to the CEL types that `schema` gives it.
    pub fn new(json: &Json, schema: &Schema) -> Subject {
        Subject(declaration::value_of(json, schema))
    }
}

/// A rule or a `messageExpression` that is parsed and type-checked.
pub(super) struct CompiledRule {
    root: Expr,
    old_self_is_optional: bool,
    pub uses_old_self: bool,
    /// The oldest minor release of Kubernetes whose library has every function that the rule calls.
    pub since: u8,
}

impl CompiledRule {
    /// Compiles a `rule`, which must give a bool.
    pub fn condition(
        source: &str,
        subject: &Declaration,
        old_self_is_optional: bool,
    ) -> Result<CompiledRule, CompileError> {
        CompiledRule::compile(source, subject, old_self_is_optional, &Type::Bool)
    }

    /// Compiles a `messageExpression`, which must give a string.
    pub fn message(
        source: &str,
        subject: &Declaration,
        old_self_is_optional: bool,
    ) -> Result<CompiledRule, CompileError> {
        CompiledRule::compile(source, subject, old_self_is_optional, &Type::Text)
    }

    fn compile(
        source: &str,
        subject: &Declaration,
        old_self_is_optional: bool,
        result: &Type,
    ) -> Result<CompiledRule, CompileError> {
        let mut root = parse::parse(source)?;
        let old_self =
            if old_self_is_optional { Type::optional(subject.ty.clone()) } else { subject.ty.clone() };
        let facts = check::check(&mut root, &[("self", subject.ty.clone()), ("oldSelf", old_self)], None)?;
        if root.ty != *result {
            return Err(CompileError::new(0, format!("it must give a {result}, and gives {}", root.ty)));
        }
        Ok(CompiledRule {
            root,
            old_self_is_optional,
            uses_old_self: facts.uses_old_self,
            since: facts.since,
        })
    }

    /// The most that one run can cost, as the server works it out from the schema's size limits.
    pub fn estimate(&self, subject: &Declaration, release: KubeVersion) -> u64 {
        estimate::worst_cost(&self.root, subject, release)
    }

    /// The values below `self` that it may read.
    pub fn reads(&self) -> Vec<FieldPath> {
        reads::of([&self.root], 2, &[])
    }

    /// Whether the condition holds. `old` is the stored value, which a new object does not have.
    pub fn holds(
        &self,
        subject: &Subject,
        old: Option<&Subject>,
        budget: &mut Budget,
    ) -> Result<bool, Failure> {
        Ok(matches!(self.run(subject, old, budget)?, Value::Bool(true)))
    }

    /// Runs a `messageExpression`. None if it gives no text.
    pub fn text(&self, subject: &Subject, budget: &mut Budget) -> Option<String> {
        match self.run(subject, None, budget) {
            Ok(Value::Text(text)) => Some(text.trim().to_owned()),
            _ => None,
        }
    }

    fn run(&self, subject: &Subject, old: Option<&Subject>, budget: &mut Budget) -> Result<Value, Failure> {
        let old = match old.map(|old| old.0.clone()) {
            old if self.old_self_is_optional => Value::optional(old),
            Some(old) => old,
            None => Value::Invalid("there is no `oldSelf`"),
        };
        Machine::new(vec![subject.0.clone(), old], budget).run(&self.root)
    }
}
