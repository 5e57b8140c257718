//! CEL as admission policies and webhooks use it: objects without types, a request, and declared variables.

use std::sync::LazyLock;

use indexmap::IndexMap;
use ken_source::FieldPath;
use serde_json::Value as Json;

use super::ast::Expr;
use super::declaration::{Fields, untyped};
use super::eval::{Budget, Machine};
use super::trace::Trace;
use super::types::Type;
use super::value::{Failure, Map, Value};
use super::{CompileError, check, parse, reads};

/// The names and types of the inputs, in the order of [`Inputs::values`].
static INPUTS: LazyLock<[(&str, Type); 6]> = LazyLock::new(|| {
    [
        ("object", Type::Dyn),
        ("oldObject", Type::Dyn),
        ("params", Type::Dyn),
        ("request", request_type()),
        ("namespaceObject", namespace_type()),
        ("authorizer", Type::Dyn),
    ]
});

/// The variables that a policy declares. Its expressions are compiled and run against them.
#[derive(Default)]
pub(crate) struct Variables {
    types: IndexMap<String, Type>,
    expressions: Vec<Result<Expr, String>>,
}

/// A compiled expression, or the reason why ken cannot run it.
pub(crate) struct Expression {
    root: Result<Expr, String>,
    /// The oldest minor release of Kubernetes whose library has every function that the expression calls.
    pub since: u8,
}

impl Expression {
    /// The name of the type of its result, if it compiles.
    pub fn result_type(&self) -> Option<String> {
        self.root.as_ref().ok().map(|root| root.ty.to_string())
    }
}

impl Variables {
    /// Compiles an expression that may use the variables declared so far.
    pub fn compile(&self, source: &str) -> Expression {
        let compile = || -> Result<Expression, CompileError> {
            let mut root = parse::parse(source)?;
            let facts = check::check(&mut root, &*INPUTS, Some(&self.types))?;
            Ok(Expression { root: Ok(root), since: facts.since })
        };
        compile().unwrap_or_else(|error| Expression {
            root: Err(format!("ken cannot compile it: {}", error.describe(source))),
            since: 0,
        })
    }

    /// Makes `expression` known as `variables.NAME`. Of two with one name, the first counts.
    pub fn declare(&mut self, name: &str, expression: Expression) {
        if !self.types.contains_key(name) {
            let ty = expression.root.as_ref().map_or(Type::Dyn, |root| declared_type(&root.ty));
            self.types.insert(name.to_owned(), ty);
            self.expressions.push(expression.root);
        }
    }

    /// Gives `work` an evaluation with one budget, in which each variable is computed at most once.
    pub fn evaluate<T>(&self, inputs: &Inputs, work: impl FnOnce(&mut Evaluation<'_>) -> T) -> T {
        let mut budget = Budget::default();
        work(&mut Evaluation(Machine::new(inputs.values(), &mut budget).declaring(&self.expressions)))
    }

    /// The values of `object` that `expressions` may read.
    pub fn reads<'a>(&self, expressions: impl Iterator<Item = &'a Expression>) -> Vec<FieldPath> {
        reads::of(
            expressions.filter_map(|expression| expression.root.as_ref().ok()),
            INPUTS.len(),
            &self.expressions,
        )
    }

    /// The field of `object` that `expression` reads last, or the root if it reads none.
    pub fn last_read(&self, expression: &Expression, inputs: &Inputs) -> FieldPath {
        self.evaluate(inputs, |evaluation| {
            evaluation.0.trace = Trace::of(&inputs.object.0);
            // The caller knows the result already.
            let _ = evaluation.run(expression);
            evaluation.0.trace.last_read.take().unwrap_or_default()
        })
    }
}

/// The type that the server records for a variable. It keeps only plain types.
fn declared_type(ty: &Type) -> Type {
    match ty {
        Type::List(item) => Type::list(declared_type(item)),
        Type::Map(key, value) => Type::map(declared_type(key), declared_type(value)),
        Type::Open | Type::Name | Type::Optional(_) | Type::Object(_) | Type::Opaque(_) => Type::Dyn,
        plain => plain.clone(),
    }
}

/// Runs expressions on one request.
pub(crate) struct Evaluation<'a>(Machine<'a>);

impl Evaluation<'_> {
    /// Whether a condition is true.
    pub fn holds(&mut self, expression: &Expression) -> Result<bool, Failure> {
        Ok(matches!(self.run(expression)?, Value::Bool(true)))
    }

    /// The text that an expression gives, or None if it gives another type.
    pub fn text(&mut self, expression: &Expression) -> Result<Option<String>, Failure> {
        match self.run(expression)? {
            Value::Text(text) => Ok(Some(text.trim().to_owned())),
            _ => Ok(None),
        }
    }

    /// What the server has charged so far.
    pub fn cost(&self) -> u64 {
        self.0.cost()
    }

    fn run(&mut self, expression: &Expression) -> Result<Value, Failure> {
        self.0.run(expression.root.as_ref().map_err(|reason| Failure::Unsupported(reason.clone()))?)
    }
}

/// What expressions can read. It is cheap to clone.
#[derive(Clone)]
pub(crate) struct Inputs {
    pub object: Data,
    pub old_object: Data,
    pub params: Data,
    pub request: Data,
    pub namespace: Data,
}

impl Inputs {
    fn values(&self) -> Vec<Value> {
        let data = [&self.object, &self.old_object, &self.params, &self.request, &self.namespace];
        let authorizer = Value::Unknown("it asks what the requesting user may do");
        data.into_iter().map(|data| data.0.clone()).chain([authorizer]).collect()
    }
}

/// A JSON value as CEL sees it.
#[derive(Clone)]
pub(crate) struct Data(Value);

/// A field whose value only a cluster knows, unless the object sets it.
#[derive(Clone, Copy)]
pub(crate) struct Gap {
    /// The path to the field. At a list, the path goes on in every item.
    pub keys: &'static [&'static str],
    /// Why an expression that reads the field is not checked.
    pub reason: &'static str,
}

impl Data {
    /// The value of an input that is absent.
    pub const NULL: Data = Data(Value::Null);

    /// Converts `json`, and marks the fields in `gaps` as unknown unless they are set.
    pub fn new(json: &Json, gaps: &[Gap]) -> Data {
        Data(with_gaps(json, gaps))
    }
}

fn with_gaps(json: &Json, gaps: &[Gap]) -> Value {
    match json {
        _ if gaps.is_empty() => untyped(json),
        Json::Array(items) => Value::list(items.iter().map(|item| with_gaps(item, gaps)).collect()),
        Json::Object(fields) => {
            let known = fields.iter().map(|(key, value)| {
                let below = gaps.iter().filter_map(|gap| match gap.keys {
                    [first, rest @ ..] if first == key => Some(Gap { keys: rest, ..*gap }),
                    _ => None,
                });
                (key.as_str(), with_gaps(value, &below.collect::<Vec<_>>()))
            });
            let unknown = gaps.iter().filter_map(|gap| match gap.keys {
                [key] if !fields.contains_key(*key) => Some((*key, Value::Unknown(gap.reason))),
                _ => None,
            });
            Map::of_fields(known.chain(unknown))
        }
        _ => untyped(json),
    }
}

/// An object type, from the names of its fields that are texts, and its other fields.
fn record<const N: usize>(texts: &[&'static str], others: [(&'static str, Type); N]) -> Type {
    Type::Object(Fields::new(texts.iter().map(|name| (*name, Type::Text)).chain(others)))
}

fn request_type() -> Type {
    let kind = record(&["group", "version", "kind"], []);
    let resource = record(&["group", "version", "resource"], []);
    let texts = Type::list(Type::Text);
    let user =
        record(&["username", "uid"], [("groups", texts.clone()), ("extra", Type::map(Type::Text, texts))]);
    let others = [
        ("kind", kind.clone()),
        ("requestKind", kind),
        ("resource", resource.clone()),
        ("requestResource", resource),
        ("userInfo", user),
        ("dryRun", Type::Bool),
        ("options", Type::Dyn),
    ];
    record(&["name", "namespace", "operation", "subResource", "requestSubResource"], others)
}

fn namespace_type() -> Type {
    let finalizers = ("finalizers", Type::list(Type::Text));
    let pairs = Type::map(Type::Text, Type::Text);
    let others = [
        ("labels", pairs.clone()),
        ("annotations", pairs),
        ("creationTimestamp", Type::Timestamp),
        ("deletionTimestamp", Type::Timestamp),
        ("deletionGracePeriodSeconds", Type::Int),
        ("generation", Type::Int),
        finalizers.clone(),
    ];
    let metadata = record(&["name", "generateName", "namespace", "UID", "resourceVersion"], others);
    let condition =
        record(&["status", "type", "message", "reason"], [("lastTransitionTime", Type::Timestamp)]);
    let status = record(&["phase"], [("conditions", Type::list(condition))]);
    record(&[], [("metadata", metadata), ("spec", record(&[], [finalizers])), ("status", status)])
}
