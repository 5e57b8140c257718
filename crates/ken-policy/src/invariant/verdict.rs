//! What makes an invariant's answer a verdict. One that gives none is an error, and never a pass.

use ken_source::{Diagnostic, Span};
use ken_syntax::ast::{Expr, ExprKind, Lambda, Name, Stmt, StmtKind};
use ken_types::Program;

use super::{ALL, EACH, XR};
use crate::lambdas::tree::{branches, flattened, split_docstring};
use crate::lambdas::{Answer, Claim, only_calls};
use crate::{Result, codes};

/// Refuses an invariant that cannot be called, or cannot fail.
pub fn check_shape(name: &Name, lambda: &Lambda, kinds: &[Claim]) -> Result<()> {
    let (_, body) = split_docstring(lambda);
    let is_known = |name: &Name| [EACH, ALL, XR].contains(&name.text.as_str());
    let stray = lambda.params.iter().find(|param| !is_known(&param.name) && param.default.is_none());
    let bad = |why: &str| Diagnostic::error(codes::BAD_TEST, format!("the invariant `{}` {why}", name.text));
    let parameters =
        format!("take `{EACH}` to be called with each object, `{ALL}` for the list of all, or both");
    let error = match stray {
        Some(param) => bad(&format!("takes `{}`", param.name.text))
            .at(param.name.span, "nothing gives this a value")
            .suggest(&param.name.text, [EACH, ALL, XR])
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

/// A condition whose value is dropped. The last expression of the lambda does not count, since it is the verdict.
fn dropped_condition(body: &[Stmt], is_whole: bool) -> Option<Span> {
    let checked = body.len().saturating_sub(usize::from(is_whole));
    body.iter().enumerate().find_map(|(index, statement)| match &statement.kind {
        StmtKind::Expr(values) if index < checked && !values.iter().all(only_calls) => Some(statement.span),
        StmtKind::If(choice) => branches(choice).find_map(|body| dropped_condition(body, false)),
        _ => None,
    })
}

/// Whether `body` can fail. Assignments and `print` alone judge nothing.
fn can_fail(body: &[Stmt]) -> bool {
    let prints = |value: &Expr| matches!(&value.kind, ExprKind::Call { callee, .. } if matches!(&callee.kind, ExprKind::Name(name) if *name == "print"));
    flattened(body).into_iter().any(|statement| match &statement.kind {
        StmtKind::Expr(values) => !values.iter().all(prints),
        kind => matches!(kind, StmtKind::Assert(_)),
    })
}

/// The fault of an object for which a condition is not True. A last expression that is neither a condition nor the
/// call of a helper that asserts is a fault of the invariant itself.
pub fn judge(
    answers: &[Answer],
    name: &Name,
    lambda: &Lambda,
    program: &Program,
) -> Result<Option<Diagnostic>> {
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
