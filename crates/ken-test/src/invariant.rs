//! Lambdas that must hold for the objects of a render.

use std::collections::BTreeSet;

use ken_eval::Caller;
use ken_eval::value::{Dict, Str, Value};
use ken_object::{Object, Secrets};
use ken_source::{Diagnostic, Span, with_large_stack};
use ken_syntax::ast::{Expr, ExprKind, Item, Lambda, Name, Stmt, StmtKind};
use serde_json::Value as Json;
use strsim::osa_distance;

use crate::declared::{listed, split_docstring};
use crate::{Claim, Finding, Package, Result, codes, culprits};

/// The parameter for which an invariant is called once with each object.
const EACH: &str = "object";
/// The parameter that takes the list of all objects.
const ALL: &str = "objects";

impl Package {
    /// The spans of `objects` must be in the source map into which the package was loaded.
    pub fn invariant(&self, name: &str, objects: &[Object]) -> Finding {
        with_large_stack(|| self.hold(name, objects)).unwrap_or_else(|error| Finding::error([*error]))
    }

    fn hold(&self, name: &str, objects: &[Object]) -> Result<Finding> {
        let (name, lambda) = self.lambda(name)?;
        let takes = |wanted: &str| lambda.params.iter().any(|param| param.name.text == wanted);
        let file = self.program().sources.file_at(name.span.start);
        let kinds = file.map(|file| listed("Kinds:", lambda, &file)).unwrap_or_default();
        check_shape(name, lambda, &kinds)?;
        let is_meant =
            |object: &Object| kinds.is_empty() || kinds.iter().any(|it| object.data["kind"] == it.id);
        refuse_misspelt(&kinds, objects)?;
        if !kinds.is_empty() && !objects.iter().any(is_meant) {
            return Ok(Finding { detail: "no object is of its kinds\n".to_owned(), ..Finding::default() });
        }
        let mut caller = Caller::new(self.program(), &self.settings);
        caller.variables()?;
        // The render has already told what the top level prints.
        caller.take_printed();

        let values: Vec<Value> = objects.iter().map(|object| value_of(&object.data)).collect();
        let all = (Str::from(ALL), Value::from(values.clone()));
        let rounds: Vec<_> = match takes(EACH) {
            true => objects.iter().map(Some).zip(values).filter(|(it, _)| it.is_some_and(is_meant)).collect(),
            false => vec![(None, Value::None)],
        };
        let mut broken = Vec::new();
        for (object, value) in rounds {
            let explained = (broken.len() < culprits::MOST_EXPLAINED).then_some(objects);
            let fault = match self.call(&mut caller, name, &[(EACH.into(), value), all.clone()], explained) {
                Ok(result) => judge(&result, name, &lambda.body)?,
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

/// A kind that no object has may be right, as in a rule for every Ingress that there may one day be. But a slip for
/// a kind that is there would let those objects pass unchecked.
fn refuse_misspelt(kinds: &[Claim], objects: &[Object]) -> Result<()> {
    let mut unlisted: BTreeSet<_> = objects.iter().map(Object::kind).collect();
    let absent: Vec<_> = kinds.iter().filter(|kind| !unlisted.contains(kind.id.as_str())).collect();
    unlisted.retain(|present| kinds.iter().all(|kind| kind.id != *present));
    for Claim { id, span } in absent {
        if let Some(meant) = unlisted.iter().find(|present| is_slip(id, present)) {
            let mut error = Diagnostic::error(codes::BAD_TEST, format!("no object is a `{id}`"))
                .at(*span, "")
                .hint("if that kind is right, test `object.kind` in the body and not with `Kinds:`");
            error.suggestion = Some((*meant).to_owned());
            return Err(error.into());
        }
    }
    Ok(())
}

/// Whether `written` is `kind` in another case or in the plural, or one letter away from it.
fn is_slip(written: &str, kind: &str) -> bool {
    // Short kinds can be one letter apart, as `Role` and `Rule` are. So are an XR and its claim.
    const SHORTEST: usize = 6;
    let written = written.to_lowercase();
    let kind = kind.to_lowercase();
    let is_claim_or_xr = written.strip_prefix('x') == Some(&kind) || kind.strip_prefix('x') == Some(&written);
    let is_plural = ["s", "es"].iter().any(|ending| written.strip_suffix(ending) == Some(&kind));
    written == kind
        || is_plural
        || (kind.len() >= SHORTEST && !is_claim_or_xr && osa_distance(&written, &kind) == 1)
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
        StmtKind::If(choice) => {
            let bodies = choice.branches.iter().map(|branch| &branch.body).chain([&choice.otherwise]);
            bodies.into_iter().find_map(|body| dropped_condition(body, false))
        }
        _ => None,
    })
}

/// Assignments alone judge nothing.
fn can_fail(body: &[Stmt]) -> bool {
    !body.iter().all(|statement| matches!(statement.kind, StmtKind::Assign { .. }))
}

/// An invariant that ends in a condition holds only if that is True. Otherwise a forgotten `assert` would
/// make a rule that cannot fail.
fn judge(result: &Value, name: &Name, body: &[Stmt]) -> Result<Option<Diagnostic>> {
    let Some(last @ Stmt { kind: StmtKind::Expr(values), .. }) = body.last() else { return Ok(None) };
    let is_condition = !values.iter().all(only_calls);
    let holds = |value: &Value| match value {
        Value::Bool(flag) => Some(*flag),
        _ => value.is_nullish().then_some(!is_condition),
    };
    let verdict = match result.as_list() {
        Some(items) if !is_condition => items.iter().try_fold(true, |all, item| Some(all & holds(item)?)),
        _ => holds(result),
    };
    match verdict {
        Some(true) => Ok(None),
        Some(false) => {
            let error = Diagnostic::error(codes::INVARIANT_BROKEN, format!("`{}` does not hold", name.text));
            Ok(Some(error.at(last.span, "this is not True")))
        }
        None => {
            let message = format!("the invariant `{}` gives {}", name.text, result.described());
            let error = Diagnostic::error(codes::BAD_TEST, message).at(last.span, "this is no verdict");
            Err(error.hint("end in an `assert`, or in a condition that is True or False").into())
        }
    }
}

/// Whether this calls helpers, which may assert and give nothing.
fn only_calls(value: &Expr) -> bool {
    match &value.kind {
        ExprKind::ListComprehension(item, _) => matches!(&**item, Item::Value(item) if only_calls(item)),
        kind => matches!(kind, ExprKind::Call { .. }),
    }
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

#[cfg(test)]
mod tests {
    use super::is_slip;

    #[test]
    fn a_near_kind_that_exists_is_no_slip() {
        for (written, kind) in [("Deploymnet", "Deployment"), ("pod", "Pod"), ("Ingresses", "Ingress")] {
            assert!(is_slip(written, kind), "{written}");
        }
        for (written, kind) in [("Role", "Rule"), ("XNetwork", "Network"), ("TCPRoute", "TLSRoute")] {
            assert!(!is_slip(written, kind), "{written}");
        }
    }
}
