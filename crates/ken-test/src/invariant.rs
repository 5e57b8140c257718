//! Lambdas that must hold for the objects of a render.

use ken::Validator;
use ken_eval::Caller;
use ken_eval::value::{Dict, Str, Value};
use ken_object::{Object, Secrets};
use ken_source::{Diagnostic, Span, with_large_stack};
use ken_syntax::ast::{Expr, ExprKind, Lambda, Name, Stmt, StmtKind};
use ken_types::Program;
use serde_json::Value as Json;

use crate::answer::{Answer, only_calls};
use crate::declared::listed;
use crate::kinds::require_known;
use crate::tree::{branches, flattened, split_docstring};
use crate::{Claim, Finding, Package, Result, codes, culprits};

/// The parameter for which an invariant is called once with each object.
const EACH: &str = "object";
/// The parameter that takes the list of all objects.
const ALL: &str = "objects";

impl Package {
    /// Holds `objects` to the invariant `name`. Their spans must be in the source map into which the package was
    /// loaded. `schemas` tells which kinds exist.
    pub fn invariant(&self, name: &str, objects: &[Object], schemas: &Validator) -> Finding {
        with_large_stack(|| self.hold(name, objects, schemas))
            .unwrap_or_else(|error| Finding::error([*error]))
    }

    fn hold(&self, name: &str, objects: &[Object], schemas: &Validator) -> Result<Finding> {
        let name = self.variable(name)?;
        let mut caller = Caller::new(self.program(), &self.settings);
        let lambda = self.lambda(&caller, name)?;
        // The render has already told what the top level prints.
        caller.take_printed();

        let takes = |wanted: &str| lambda.params.iter().any(|param| param.name.text == wanted);
        let file =
            split_docstring(lambda).0.and_then(|docstring| self.program().sources.file_at(docstring.start));
        let kinds = file.map(|file| listed("Kinds:", lambda, &file)).unwrap_or_default();
        check_shape(name, lambda, &kinds)?;
        require_known(&kinds, objects, schemas, self.program())?;
        let is_meant =
            |object: &Object| kinds.is_empty() || kinds.iter().any(|kind| object.kind() == kind.id);
        if !kinds.is_empty() && !objects.iter().any(is_meant) {
            return Ok(Finding { detail: "no object is of its kinds\n".to_owned(), ..Finding::default() });
        }

        let values: Vec<Value> = objects.iter().map(|object| value_of(&object.data)).collect();
        let all = (Str::from(ALL), Value::from(values.clone()));
        let rounds: Vec<_> = match takes(EACH) {
            true => objects.iter().map(Some).zip(values).filter(|(it, _)| it.is_some_and(is_meant)).collect(),
            false => vec![(None, Value::None)],
        };
        let mut broken = Vec::new();
        for (object, value) in rounds {
            let explained = (broken.len() < culprits::MOST_EXPLAINED).then_some(objects);
            let arguments = [(EACH.into(), value), all.clone()];
            let fault = match self.call(&mut caller, name, lambda, &arguments, explained) {
                Ok(answers) => judge(&answers, name, lambda, self.program())?,
                Err(error) => Some(*error),
            };
            // A runaway would run away again with every object.
            let is_last = fault.as_ref().is_some_and(|fault| fault.code == ken_eval::codes::BUDGET_EXCEEDED);
            broken.extend(fault.map(|fault| (object, fault)));
            if is_last {
                break;
            }
        }
        let (printed, mut finding) = (caller.take_printed(), Finding::default());
        if !broken.is_empty() || !printed.is_empty() {
            let secrets = Secrets::of(objects);
            finding = if broken.is_empty() {
                finding
            } else {
                culprits::tell(broken, &secrets, &self.program().sources)
            };
            finding.printed = secrets.scrub_words(&printed);
        }
        Ok(finding)
    }
}

fn check_shape(name: &Name, lambda: &Lambda, kinds: &[Claim]) -> Result<()> {
    let (_, body) = split_docstring(lambda);
    let is_known = |name: &Name| name.text == EACH || name.text == ALL;
    let stray = lambda.params.iter().find(|param| !is_known(&param.name) && param.default.is_none());
    let bad = |why: &str| Diagnostic::error(codes::BAD_TEST, format!("the invariant `{}` {why}", name.text));
    let parameters =
        format!("take `{EACH}` to be called with each object, `{ALL}` for the list of all, or both");
    let error = match stray {
        Some(param) => bad(&format!("takes `{}`", param.name.text))
            .at(param.name.span, "nothing gives this a value")
            .suggest(&param.name.text, [EACH, ALL])
            .hint(parameters),
        None if !lambda.params.iter().any(|param| is_known(&param.name)) => {
            bad("sees no object").at(name.span, "").hint(parameters)
        }
        None if !kinds.is_empty() && lambda.params.iter().all(|param| param.name.text != EACH) => {
            bad(&format!("names kinds, but does not take `{EACH}`")).at(name.span, "").hint(parameters)
        }
        None if !can_fail(body) => {
            bad("cannot fail").at(name.span, "").hint("write an `assert`, or end in a condition")
        }
        None => match dropped_condition(body, true) {
            Some(span) => {
                bad("drops a condition").at(span, "nothing checks this").hint("write `assert` before it")
            }
            None => return Ok(()),
        },
    };
    Err(error.into())
}

/// An expression whose value goes nowhere. That at the end of the lambda is its verdict.
fn dropped_condition(body: &[Stmt], is_whole: bool) -> Option<Span> {
    let checked = body.len().saturating_sub(usize::from(is_whole));
    body.iter().enumerate().find_map(|(index, statement)| match &statement.kind {
        StmtKind::Expr(values) if index < checked && !values.iter().all(only_calls) => Some(statement.span),
        StmtKind::If(choice) => branches(choice).find_map(|body| dropped_condition(body, false)),
        _ => None,
    })
}

/// Assignments and `print` alone judge nothing.
fn can_fail(body: &[Stmt]) -> bool {
    let prints = |value: &Expr| matches!(&value.kind, ExprKind::Call { callee, .. } if matches!(&callee.kind, ExprKind::Name(name) if *name == "print"));
    flattened(body).into_iter().any(|statement| match &statement.kind {
        StmtKind::Expr(values) => !values.iter().all(prints),
        kind => matches!(kind, StmtKind::Assert(_)),
    })
}

/// The fault of an object for which a condition is not True. A last expression that is neither a condition nor the
/// call of a helper that asserts is a fault of the invariant itself.
fn judge(answers: &[Answer], name: &Name, lambda: &Lambda, program: &Program) -> Result<Option<Diagnostic>> {
    let last = lambda.body.last().filter(|last| matches!(last.kind, StmtKind::Expr(_)));
    let is_last = |answer: &&Answer| last.is_some_and(|last| last.span.start <= answer.span.start);
    if let Some(answer) = answers.iter().filter(is_last).find(|answer| !answer.is_verdict()) {
        let message = format!("the invariant `{}` gives {}", name.text, answer.value.described());
        let error = Diagnostic::error(codes::BAD_TEST, message).at(answer.span, "this is no verdict");
        return Err(error.hint("end in an `assert`, or in a condition that is True or False").into());
    }
    let broken = answers.iter().find(|answer| answer.is_false() || answer.is_missing(program));
    Ok(broken.map(|answer| {
        Diagnostic::error(codes::INVARIANT_BROKEN, format!("`{}` does not hold", name.text))
            .at(answer.span, "this is not True")
    }))
}

fn value_of(data: &Json) -> Value {
    match data {
        Json::Null => Value::None,
        Json::Bool(flag) => Value::Bool(*flag),
        Json::Number(number) => {
            number.as_i64().map_or_else(|| number.as_f64().unwrap_or(0.0).into(), Value::Int)
        }
        Json::String(text) => text.as_str().into(),
        Json::Array(items) => items.iter().map(value_of).collect::<Vec<_>>().into(),
        Json::Object(fields) => {
            let mut dict = Dict::with_capacity(fields.len());
            fields.iter().for_each(|(key, field)| dict.insert(key.as_str(), value_of(field)));
            dict.into()
        }
    }
}
