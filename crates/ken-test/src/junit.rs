//! A test run as JUnit XML.
//!
//! The XML is written directly. `quick-junit` would bring `chrono` and `uuid` into a pure crate, for timestamps and run
//! ids that this output leaves out.

use std::time::Duration;

use ken::diagnostics::{self, Style, harmless};
use ken_review::contract::{self, Contract, Promise};
use ken_source::{Diagnostic, SourceMap, Span};

use crate::text::{explanation, observed};
use crate::{Check, Verdict};

struct TestCase {
    name: String,
    span: Span,
    time: Duration,
    problem: Option<Problem>,
    output: String,
}

struct Problem {
    /// `failure`, `error` or `skipped`.
    element: &'static str,
    message: String,
    body: String,
}

/// One `testsuite` for each folder and each contract. A check that has no finding is skipped.
pub fn xml(
    checks: &[Check],
    contracts: &[Contract],
    faults: &[Diagnostic],
    sources: &SourceMap,
    style: Style,
) -> String {
    let style = Style { colour: false, ..style };
    let mut suites: Vec<(&str, Vec<TestCase>, String)> = Vec::new();
    for checks in checks.chunk_by(|left, right| left.suite == right.suite) {
        let cases = checks.iter().map(|check| of_check(check, sources, style));
        suites.push((&checks[0].suite, cases.collect(), String::new()));
    }
    for contract in contracts {
        let unvalidated =
            contract.untested().into_iter().map(|sentence| format!("Not validated locally: {sentence}\n"));
        suites.push((&contract.file, contract.promises().map(of_promise).collect(), unvalidated.collect()));
    }
    let of_fault = |fault: &Diagnostic| {
        let body = diagnostics::text(std::slice::from_ref(fault), sources, style);
        let problem = Some(Problem { element: "error", message: fault.message.clone(), body });
        TestCase {
            name: fault.message.clone(),
            span: fault.span(),
            time: Duration::ZERO,
            problem,
            output: String::new(),
        }
    };
    if !faults.is_empty() {
        suites.push(("contracts", faults.iter().map(of_fault).collect(), String::new()));
    }

    let all = totals(suites.iter().flat_map(|(_, cases, _)| cases));
    let mut xml =
        format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"ken test\" {all}>\n");
    for (name, cases, output) in &suites {
        xml += &format!("  <testsuite name=\"{}\" {}>\n", attribute(name), totals(cases.iter()));
        xml.extend(cases.iter().map(|case| case.xml(name, sources)));
        xml += &system_out(output, "    ");
        xml += "  </testsuite>\n";
    }
    xml + "</testsuites>\n"
}

fn of_check(check: &Check, sources: &SourceMap, style: Style) -> TestCase {
    let finding = check.finding.clone().unwrap_or_default();
    let problem = |element| {
        let message = finding.diagnostics.first().map(|first| first.message.clone()).unwrap_or_default();
        Some(Problem { element, message, body: explanation(&finding, sources, style) })
    };
    let problem = match check.finding.as_ref().map(|finding| finding.verdict) {
        Some(Verdict::Pass) => None,
        Some(Verdict::Fail) => problem("failure"),
        Some(Verdict::Error) => problem("error"),
        None => Some(Problem {
            element: "skipped",
            message: "an earlier test failed".into(),
            body: String::new(),
        }),
    };
    TestCase {
        name: check.name.clone(),
        span: check.span,
        time: finding.time,
        problem,
        output: finding.printed,
    }
}

fn of_promise(promise: &Promise) -> TestCase {
    let verdict = promise.verdict();
    let message = format!("{}: {}", verdict.name(), promise.reasons().join("; "));
    let problem = (verdict != contract::Verdict::Pass).then(|| {
        let element = if verdict == contract::Verdict::Fail { "failure" } else { "skipped" };
        Problem { element, message, body: String::new() }
    });
    let name = if promise.id.is_empty() { &promise.statement } else { &promise.id };
    TestCase {
        name: name.clone(),
        span: promise.span,
        time: Duration::ZERO,
        problem,
        output: [promise.statement.clone()]
            .into_iter()
            .chain(observed(promise))
            .collect::<Vec<_>>()
            .join("\n"),
    }
}

impl TestCase {
    fn xml(&self, suite: &str, sources: &SourceMap) -> String {
        let place = sources.locate(self.span.start);
        let place = place
            .map(|location| format!(" file=\"{}\" line=\"{}\"", attribute(&location.file), location.line));
        let name = attribute(&self.name);
        let suite = attribute(suite);
        let time = self.time.as_secs_f64();
        let start =
            format!("name=\"{name}\" classname=\"{suite}\"{} time=\"{time:.3}\"", place.unwrap_or_default());
        let problem = self.problem.as_ref().map(|Problem { element, message, body }| {
            format!("      <{element} message=\"{}\">{}</{element}>\n", attribute(message), escaped(body))
        });
        match problem.unwrap_or_default() + &system_out(&self.output, "      ") {
            inside if inside.is_empty() => format!("    <testcase {start}/>\n"),
            inside => format!("    <testcase {start}>\n{inside}    </testcase>\n"),
        }
    }
}

fn totals<'a>(cases: impl Iterator<Item = &'a TestCase> + Clone) -> String {
    let [failures, errors, skipped] = ["failure", "error", "skipped"].map(|element| {
        cases
            .clone()
            .filter(|case| case.problem.as_ref().is_some_and(|problem| problem.element == element))
            .count()
    });
    let tests = cases.clone().count();
    let time = cases.map(|case| case.time).sum::<Duration>().as_secs_f64();
    format!(
        "tests=\"{tests}\" failures=\"{failures}\" errors=\"{errors}\" skipped=\"{skipped}\" time=\"{time:.3}\""
    )
}

fn system_out(text: &str, indent: &str) -> String {
    if text.is_empty() {
        String::new()
    } else {
        format!("{indent}<system-out>{}</system-out>\n", escaped(text))
    }
}

/// XML has no way to write control characters, nor U+FFFE and U+FFFF.
fn escaped(text: &str) -> String {
    let text = harmless(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

fn attribute(text: &str) -> String {
    escaped(text).replace('"', "&quot;").replace('\n', "&#10;").replace('\t', "&#9;")
}
