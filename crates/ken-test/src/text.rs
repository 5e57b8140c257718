//! A test run as a person reads it.

use ken::diagnostics::{self, Style, harmless};
use ken_review::contract::{self, Contract, Promise};
use ken_source::{Diagnostic, SourceMap};

use crate::{Check, Finding, Verdict};

const RULE_WIDTH: usize = 80;

/// Writes each check as it comes in, and then the ending.
pub struct Log<'a> {
    sources: &'a SourceMap,
    style: Style,
    /// Whether each suite's name stands above its checks.
    has_headings: bool,
    suite: Option<String>,
    /// The last explanation. One fault in a package stops all its tests, and is shown only once.
    last_told: String,
}

impl<'a> Log<'a> {
    /// A log at its start. With `has_headings`, each suite's name stands above its checks.
    pub fn new(sources: &'a SourceMap, style: Style, has_headings: bool) -> Log<'a> {
        Log { sources, style, has_headings, suite: None, last_told: String::new() }
    }

    /// The lines for one finished check.
    pub fn check(&mut self, check: &Check) -> String {
        let Some(finding) = &check.finding else { return String::new() };
        let mut text = String::new();
        if self.has_headings && self.suite.as_ref() != Some(&check.suite) {
            text +=
                &format!("{}== {}\n", if self.suite.is_some() { "\n" } else { "" }, one_line(&check.suite));
            self.suite = Some(check.suite.clone());
        }
        text += &format!("{}: {}\n", one_line(&check.name), self.paint(finding.verdict.name()));
        // With its prefix, no printed line can pass for a verdict or for a command to a CI system.
        text.extend(finding.printed.lines().map(|line| format!("  print: {}\n", harmless(line))));
        if finding.passed() {
            self.last_told.clear();
            return text + &indented(&harmless(&finding.detail));
        }
        let told = indented(&explanation(finding, self.sources, self.style));
        let is_repeated = std::mem::replace(&mut self.last_told, told.clone()) == told;
        text + if is_repeated { "  for the same reason\n" } else { &told }
    }

    /// The contracts, the totals, and last what no local test can show. A check with no finding was skipped.
    pub fn ending(&self, checks: &[Check], contracts: &[Contract], faults: &[Diagnostic]) -> String {
        let mut text: String = contracts.iter().map(|contract| self.contract(contract)).collect();
        if !faults.is_empty() {
            text += &format!("\n{}", diagnostics::text(faults, self.sources, self.style));
        }
        text += &format!("{}\n", "-".repeat(RULE_WIDTH));
        let verdicts: Vec<_> =
            checks.iter().filter_map(|check| Some(check.finding.as_ref()?.verdict)).collect();
        let count =
            |verdict: Verdict| (verdict.name(), verdicts.iter().filter(|found| **found == verdict).count());
        let counts = [Verdict::Pass, Verdict::Fail, Verdict::Error].map(count).into_iter();
        for (name, count) in
            counts.chain([("SKIPPED", checks.len() - verdicts.len())]).filter(|(_, count)| *count > 0)
        {
            text += &format!("{}: {count}/{}\n", self.paint(name), checks.len());
        }
        let tally = Contract::tally(contracts).into_iter().rev();
        let tally: Vec<_> =
            tally.map(|(verdict, count)| format!("{count} {}", self.paint(verdict.name()))).collect();
        if !tally.is_empty() {
            text += &format!("Promises: {}\n", tally.join(", "));
        }
        for contract in contracts {
            let source =
                if contracts.len() > 1 { format!(" ({})", one_line(&contract.file)) } else { String::new() };
            text += &format!("\nNot validated locally{source}:\n");
            if contract.not_validated_locally.is_empty() {
                text += "  the contract lists nothing\n";
            }
            let tested = contract.not_validated_locally.iter().filter(|promise| !promise.tests.is_empty());
            text.extend(tested.map(|promise| self.promise(promise)));
            text += &bullets(&contract.untested());
        }
        text
    }

    fn contract(&self, contract: &Contract) -> String {
        let promises = |all: &[Promise]| all.iter().map(|promise| self.promise(promise)).collect::<String>();
        let parts = [
            ("Guarantees", promises(&contract.guarantees)),
            ("Invariants", promises(&contract.invariants)),
            ("Not guaranteed", bullets(&contract.non_guarantees)),
        ];
        let parts = parts.into_iter().filter(|(_, body)| !body.is_empty());
        let body: String = parts.map(|(title, body)| format!("{title}:\n{body}")).collect();
        format!("\n== {}\n{body}", one_line(&contract.file))
    }

    fn promise(&self, promise: &Promise) -> String {
        let verdict = promise.verdict();
        let padding = if verdict == contract::Verdict::Gap { " " } else { "" };
        let id = if promise.id.is_empty() { String::new() } else { format!("{}: ", promise.id) };
        let line =
            format!("  {}{padding}  {id}{}\n", self.paint(verdict.name()), one_line(&promise.statement));
        let observed = observed(promise);
        // A line that tells when a test failed also tells that it did.
        let is_told = |reason: &String| observed.iter().any(|line| line.starts_with(reason.as_str()));
        let reasons = promise.reasons().into_iter().filter(|reason| !is_told(reason));
        let details = reasons.chain(observed.iter().cloned());
        details.fold(line, |text, detail| text + "        " + &one_line(&detail) + "\n")
    }

    fn paint(&self, verdict: &str) -> String {
        let colour = match verdict {
            _ if !self.style.colour => return verdict.to_owned(),
            "PASS" => 32,
            "FAIL" | "ERROR" => 31,
            _ => 33,
        };
        format!("\x1b[{colour}m{verdict}\x1b[0m")
    }
}

/// A line for each test that ran elsewhere, and below it what the cluster said.
pub(crate) fn observed(promise: &Promise) -> Vec<String> {
    let mut lines = Vec::new();
    for (test, observation) in promise.observations() {
        let result = match test.passed {
            Some(true) => "passed",
            Some(false) => "failed",
            None => "was not run",
        };
        lines.push(format!("{} {result} {}", test.name, observation.occasion()));
        lines.extend(observation.said.iter().map(|said| format!("  {said}")));
    }
    lines
}

/// Why a check did not pass.
pub(crate) fn explanation(finding: &Finding, sources: &SourceMap, style: Style) -> String {
    let line = |line: &str| match (line.trim_start().chars().next(), style.colour) {
        (Some('+'), true) => format!("\x1b[32m{line}\x1b[0m\n"),
        (Some('-'), true) => format!("\x1b[31m{line}\x1b[0m\n"),
        _ => format!("{line}\n"),
    };
    let detail: String = harmless(&finding.detail).lines().map(line).collect();
    diagnostics::text(&finding.diagnostics, sources, style)
        + if detail.is_empty() { "" } else { "\n" }
        + &detail
}

fn indented(text: &str) -> String {
    text.lines().map(|line| if line.is_empty() { "\n".to_owned() } else { format!("  {line}\n") }).collect()
}

fn bullets(sentences: &[String]) -> String {
    sentences.iter().map(|sentence| format!("  - {}\n", one_line(sentence))).collect()
}

fn one_line(text: &str) -> String {
    harmless(text).replace('\n', " ")
}
