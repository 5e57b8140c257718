//! Takes the objects of an assembled target through the gate, for a review or a render.

use ken::policy::Policies;
use ken::{Diagnostic, Rules};
use ken_host::Outcome;
use ken_object::{Object, Secrets};
use ken_review::Objects;

use crate::assemble::{Assembly, Insight, Trail};
use crate::checkout::Checkout;

/// The objects of a target, once they have passed the gate.
#[derive(Default)]
pub struct Judged {
    /// The objects, with their origins.
    pub objects: Objects,
    /// The policies that the objects were held to.
    pub policies: Policies,
    /// The text of a render, if the target is one program.
    pub output: Option<String>,
    /// Which of the target's deployers could be followed.
    pub insight: Insight,
}

/// Judges `assembly`. What YAML and tools gave is held to `rules`, and what a program gave to the whole gate.
pub fn judge(assembly: Assembly, checkout: &Checkout, rules: Rules, trail: &mut Trail) -> Outcome<Judged> {
    let Assembly {
        files,
        made,
        from_programs,
        validator,
        code,
        secret_inputs,
        policies,
        rendered,
        insight,
        ..
    } = assembly;
    let diagnostics = &mut trail.messages.diagnostics;
    let mut objects = Objects { program: code, secret_inputs, ..Objects::default() };
    let mut output = None;
    if let Some((text, verdicts)) = rendered {
        objects.items = made;
        objects.schemas = validator;
        objects.policies = verdicts;
        output = Some(text);
    } else {
        let rules = checkout.rules_or(rules);
        let programs_made: Vec<Object> = match rules {
            Rules::Compared => from_programs.iter().map(|position| made[*position].clone()).collect(),
            _ => Vec::new(),
        };
        let (mut items, unreadable) = ken::objects_in(&files, rules);
        items.extend(made);
        let (admitted, faults) = ken::admit_objects(items, validator, rules);
        diagnostics.extend(unreadable.into_iter().chain(faults));
        diagnostics.extend(ken::admit_objects(programs_made, admitted.schemas.clone(), Rules::Full).1);
        objects.items = admitted.items;
        objects.schemas = admitted.schemas;
        if !policies.is_empty() && !diagnostics.iter().any(Diagnostic::is_error) {
            let judgement = checkout.host.judge(&policies, &objects);
            diagnostics.extend(judgement.diagnostics);
            objects.policies = judgement.verdicts;
        }
    }
    mask(diagnostics, &objects.secret_inputs);
    if diagnostics.iter().any(Diagnostic::is_error) {
        return Err(std::mem::take(diagnostics).into());
    }
    Ok(Judged { objects, policies, output, insight })
}

/// Keeps the secrets of `holders` out of `diagnostics`, such as the values that Secrets gave to variables and charts.
pub fn mask<'a>(diagnostics: &mut [Diagnostic], holders: impl IntoIterator<Item = &'a Object>) {
    let mut holders = holders.into_iter().peekable();
    if !diagnostics.is_empty() && holders.peek().is_some() {
        let secrets = Secrets::of(holders);
        diagnostics.iter_mut().for_each(|diagnostic| secrets.mask_diagnostic(diagnostic));
    }
}
