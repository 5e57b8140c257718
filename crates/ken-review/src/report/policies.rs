//! The verdict of each policy, and its waivers.

use super::csv::Finding;
use super::html::{Html, aside, counted, html, lines, number, table};
use super::model::{Model, renamed_place};
use super::promises::in_words;
use crate::policy::{RuleVerdict, WaiverUse};

const RULES: [&str; 4] = ["Result", "Rule", "Policy", "Checked"];
const WAIVERS: [&str; 3] = ["Rule", "Reason", "What it lets pass"];

/// The summary of the policies, and whether it calls for attention.
pub fn summary(verdicts: &[RuleVerdict]) -> (String, bool) {
    let rules = counted(verdicts.len(), "rule", "rules");
    let waived = verdicts.iter().filter(|verdict| waived_objects(verdict) > 0).count();
    let doubtful = verdicts.iter().filter(|verdict| verdict.warned + verdict.unchecked > 0).count();
    match (waived, doubtful) {
        (0, 0) => (format!("{rules}, none broken"), false),
        (0, _) => (format!("{rules}, {} with warnings", number(doubtful)), true),
        _ => (format!("{rules}, {} waived", number(waived)), true),
    }
}

/// Each object that a waiver let pass, and each rule that only warned or could not judge all.
pub fn findings(verdicts: &[RuleVerdict]) -> impl Iterator<Item = Finding<'_>> {
    let mut findings = Vec::new();
    for verdict in verdicts {
        let rule = in_words(&verdict.rule);
        for waiver in &verdict.waivers {
            findings.extend(waiver.objects.iter().map(|object| Finding {
                level: "Waived",
                finding: "Breaks a policy, and has a waiver",
                reason: &waiver.reason,
                field: None,
                detail: format!("{object} breaks the rule {rule}"),
            }));
        }
        for (count, level, finding) in [
            (verdict.warned, "Warned", "Breaks a policy that only warns"),
            (verdict.unchecked, "Not examined", "A policy could not be judged in full"),
        ] {
            let detail = format!("The rule {rule}, for {}", counted(count, "object", "objects"));
            findings.extend((count > 0).then_some(Finding {
                level,
                finding,
                reason: "",
                field: None,
                detail,
            }));
        }
    }
    findings.into_iter()
}

/// The body of the section on policies.
pub fn section(verdicts: &[RuleVerdict], model: &Model) -> Html {
    let waivers = verdicts
        .iter()
        .flat_map(|verdict| verdict.waivers.iter().map(move |waiver| waiver_row(verdict, waiver, model)));
    html!(
        "{}<h3>Waivers</h3>{}",
        table(&RULES, verdicts.iter().map(|verdict| rule_row(verdict, model)), "There are no rules."),
        table(&WAIVERS, waivers, "No rule is waived."),
    )
}

fn waived_objects(verdict: &RuleVerdict) -> usize {
    verdict.waivers.iter().map(|waiver| waiver.objects.len()).sum()
}

fn rule_row(verdict: &RuleVerdict, model: &Model) -> Vec<Html> {
    let waived = waived_objects(verdict);
    let (class, word) = match verdict {
        _ if waived > 0 => ("medium", "Waived"),
        RuleVerdict { unchecked: 1.., .. } => ("medium", "Not fully checked"),
        RuleVerdict { warned: 1.., .. } => ("medium", "Warned"),
        RuleVerdict { applied_to: Some(0), .. } => ("low", "Nothing to check"),
        _ => ("good", "Passed"),
    };
    let applied_to = match verdict.applied_to {
        Some(count) => counted(count, "object", "objects"),
        None => "Every object that it matches".to_owned(),
    };
    let exceptions =
        [(waived, "waived"), (verdict.warned, "warned of"), (verdict.unchecked, "not fully checked")];
    let exceptions = exceptions.into_iter().filter(|(count, _)| *count > 0);
    vec![
        html!("<span class=\"level {}\">{}</span>", class, word),
        html!(
            "<div>{}</div>{}",
            in_words(&verdict.rule),
            aside(format!("{} at {}", verdict.rule, renamed_place(&verdict.place, model.file_names)))
        ),
        html!("{}", (model.file_names)(&verdict.policy)),
        html!(
            "<div>{}</div>{}",
            applied_to,
            lines(exceptions.map(|(count, what)| aside(format!("{} {what}", number(count)))))
        ),
    ]
}

fn waiver_row(verdict: &RuleVerdict, waiver: &WaiverUse, model: &Model) -> Vec<Html> {
    let secrets = model.secrets;
    let scope = if waiver.scope.is_empty() { "every object" } else { &waiver.scope };
    let passed = if waiver.objects.is_empty() {
        aside("Nothing: it is not needed here")
    } else {
        lines(waiver.objects.iter().map(|object| html!("{}", secrets.scrub(object))))
    };
    vec![
        html!("<div>{}</div>{}", in_words(&verdict.rule), aside(format!("for {}", secrets.scrub(scope)))),
        html!(
            "<div>{}</div>{}",
            secrets.scrub(&waiver.reason),
            aside(renamed_place(&waiver.place, model.file_names))
        ),
        passed,
    ]
}
