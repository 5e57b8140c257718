//! The project's contracts, for a reader who does not program.

use std::collections::BTreeSet;

use super::FileNames;
use super::csv::Finding;
use super::html::{Html, alert, aside, counted, html, lines, listed, number, table};
use super::model::renamed_place;
use crate::contract::{Contract, Evidence, Promise, Status, Target, Verdict};
use ken_object::Secrets;

const HEADINGS: [&str; 4] = ["Result", "Promise", "Where it stands", "Automatic tests"];

/// The summary of the contracts, and whether it calls for attention.
pub fn summary(contracts: &[Contract]) -> (String, bool) {
    let tally = Contract::tally(contracts);
    let parts = tally.iter().map(|(verdict, count)| match verdict {
        Verdict::Fail => format!("{} failed", number(*count)),
        Verdict::Gap => counted(*count, "gap", "gaps"),
        Verdict::Part => format!("{} partly met", number(*count)),
        Verdict::Skip => format!("{} not tested", number(*count)),
        Verdict::Pass => format!("{} passed", number(*count)),
    });
    let text = if tally.is_empty() { "None made".to_owned() } else { listed(parts) };
    (text, tally.contains_key(&Verdict::Fail))
}

/// The promises that have failed.
pub fn findings(contracts: &[Contract]) -> impl Iterator<Item = Finding<'_>> {
    let failed =
        contracts.iter().flat_map(Contract::promises).filter(|promise| promise.verdict() == Verdict::Fail);
    failed.map(|promise| Finding {
        level: "Failed",
        finding: "A promise does not hold",
        reason: &promise.statement,
        field: None,
        detail: promise.tests.iter().flat_map(|test| test.culprits.clone()).collect::<Vec<_>>().join("; "),
    })
}

/// `contracts` with their files as the page calls them.
pub fn with_file_names(contracts: &[Contract], file_names: FileNames) -> Vec<Contract> {
    let mut contracts = contracts.to_vec();
    for contract in &mut contracts {
        contract.file = file_names(&contract.file);
        let lists = [&mut contract.guarantees, &mut contract.invariants, &mut contract.not_validated_locally];
        for test in lists.into_iter().flatten().flat_map(|promise| &mut promise.tests) {
            test.place = renamed_place(&test.place, file_names);
        }
    }
    contracts
}

/// The body of the section on contracts.
pub fn section(contracts: &[Contract], secrets: &Secrets) -> Html {
    let sentences = |all: &[String], if_none: &str| match all {
        [] => html!("<p class=\"none\">{}</p>", if_none),
        _ => html!(
            "<ul>{}</ul>",
            all.iter().map(|line| html!("<li>{}</li>", secrets.scrub(line))).collect::<Html>()
        ),
    };
    let one = |contract: &Contract| {
        let mut promises: Vec<_> = contract.promises().collect();
        promises.sort_by_key(|promise| promise.verdict());
        let source =
            if contracts.len() > 1 { html!("<h3>From {}</h3>", contract.file) } else { Html::default() };
        html!(
            "{}{}<h3>Not promised</h3>{}<h3>Not tested: only the real system can show these</h3>{}",
            source,
            table(
                &HEADINGS,
                promises.into_iter().map(|promise| row(promise, secrets)),
                "The authors promise nothing."
            ),
            sentences(&contract.non_guarantees, "The authors list nothing."),
            sentences(
                &contract.untested(),
                if contract.not_validated_locally.is_empty() {
                    "The authors list nothing, which does not mean that there is nothing."
                } else {
                    "All that the authors list has a result above. That does not mean that there is nothing more."
                }
            ),
        )
    };
    contracts.iter().map(one).collect()
}

fn row(promise: &Promise, secrets: &Secrets) -> Vec<Html> {
    let (class, word) = match promise.verdict() {
        Verdict::Fail => ("high", "Failed"),
        Verdict::Gap => ("medium", "Gap"),
        Verdict::Part => ("medium", "Partly met"),
        Verdict::Skip => ("low", "Not tested"),
        Verdict::Pass => ("good", "Passed"),
    };
    let culprits: BTreeSet<_> = promise.tests.iter().flat_map(|test| &test.culprits).collect();
    vec![
        html!("<span class=\"level {}\">{}</span>", class, word),
        html!("<div>{}</div>{}", secrets.scrub(&promise.statement), aside(&promise.id)),
        html!(
            "<div>{}</div>{}{}",
            standing(promise),
            lines(culprits.into_iter().map(|culprit| alert(secrets.scrub(culprit)))),
            observations(promise, secrets)
        ),
        tests(promise),
    ]
}

/// What each test that ran elsewhere saw, and when.
fn observations(promise: &Promise, secrets: &Secrets) -> Html {
    let told = promise.observations().map(|(test, observation)| {
        let result = test.passed.map_or("Skipped", |passed| if passed { "Passed" } else { "Failed" });
        let said = lines(observation.said.iter().map(|line| aside(secrets.scrub(line))));
        html!("{} {}.{}", result, secrets.scrub(&observation.occasion()), said)
    });
    lines(told)
}

fn standing(promise: &Promise) -> String {
    let is_disputed = promise.verdict() == Verdict::Fail;
    let Some((status, target)) = promise.standing else {
        let is_observed = promise.observations().count() == promise.tests.len().max(1);
        return match promise.verdict() {
            Verdict::Fail if is_observed => "Not true when it was tested.",
            Verdict::Pass if is_observed => "True when it was tested. It may have changed since.",
            _ if is_observed => "A test of it was skipped.",
            Verdict::Fail => "Said to be always true, but a test disagrees.",
            Verdict::Pass => "True of everything that was tested.",
            _ => "Said to be always true, with nothing to show it.",
        }
        .to_owned();
    };
    let today = match status {
        Status::Met if promise.is_unproven() => "Said to be met, with nothing to show it.",
        Status::Met if is_disputed => "Said to be met, but a test disagrees.",
        Status::Met => "Met today.",
        Status::Partial if is_disputed => "Said to be partly met, but a test disagrees.",
        Status::Partial => "Partly met today.",
        Status::Unmet => "Not met today.",
    };
    let plan = match (status, target) {
        (Status::Unmet, Target::Drop) => "The authors will withdraw it.",
        (_, Target::Drop) => "The authors will withdraw it, so do not come to rely on it.",
        (Status::Met, _) => "The authors mean to keep it.",
        (_, Target::Keep) => "No change is planned.",
        (_, Target::Commit) => "The authors have committed to meeting it.",
    };
    format!("{today} {plan}")
}

fn tests(promise: &Promise) -> Html {
    let all = promise.tests.len();
    let failed = promise.failed_tests().count();
    let passed = promise.tests.iter().filter(|test| test.passed == Some(true)).count();
    let total = match (all, failed) {
        (0, _) => return aside("None"),
        (_, 0) => html!("{} of {} passed", number(passed), number(all)),
        _ => alert(format!("{} of {} failed", number(failed), number(all))),
    };
    let test = |Evidence { name, place, passed, .. }: &Evidence| {
        let result = passed.map_or("Not run", |passed| if passed { "Passed" } else { "Failed" });
        html!("{}: {} {}", result, in_words(name), aside(place))
    };
    html!(
        "<details class=\"tests\"><summary>{}</summary>{}</details>",
        total,
        lines(promise.tests.iter().map(test))
    )
}

/// `invariant_no_root[prod]` as `no root (prod)`.
pub fn in_words(name: &str) -> String {
    let name = name.strip_prefix("test_").or(name.strip_prefix("invariant_")).unwrap_or(name);
    name.replace('_', " ").replace('[', " (").replace(']', ")")
}
