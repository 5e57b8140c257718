//! The test runner, called in process, in a folder other than the process's own.
#![allow(clippy::unwrap_used, reason = "tests fail by panicking")]

use std::fs;

use ken_compose::{Inputs, Job, Validation};
use ken_host::{Host, Invocation, Messages, Outcome};
use ken_runner::{Command, Plan, Setup};
use ken_test::cases::{self, Case};
use serde_json::json;
use tempfile::TempDir;

const ACCOUNT: &str =
    "account = {apiVersion = 'v1', kind = 'ServiceAccount', metadata.name = option('name') or 'web'}";

/// Here a case's one argument is its invocation, as JSON.
fn read_case(case: &Case) -> Outcome<Command> {
    let invocation =
        case.arguments.first().map(|text| serde_json::from_str(text).unwrap()).unwrap_or_default();
    Ok(match case.command {
        cases::Command::Run => Command::Run(invocation),
        cases::Command::Render => Command::Render(invocation),
        cases::Command::Compose => Command::Compose(Box::new(Job {
            invocation,
            inputs: Inputs { composites: vec!["xr.yaml".into()], ..Inputs::default() },
            validation: Validation::Refuse,
            extras: Default::default(),
            annotate: false,
        })),
    })
}

fn project(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    fs::create_dir(folder.path().join("app")).unwrap();
    files.iter().for_each(|(name, text)| fs::write(folder.path().join("app").join(name), text).unwrap());
    folder
}

/// Each check's name and verdict, with the file and line of its first error.
fn verdicts(folder: &TempDir, invocation: serde_json::Value, update: bool) -> Vec<String> {
    let host = Host::new(folder.path()).unwrap();
    let invocation: Invocation = serde_json::from_value(invocation).unwrap();
    let mut setup = Setup::new(&host, invocation, read_case).unwrap();
    setup.update = update;
    let plan = Plan::of(&["./...".into()], &|_, _| true, &setup, &mut Messages::default()).unwrap();
    let checks = plan.run(&setup, |_| Ok(())).unwrap().checks;
    let line = |check: ken_test::Check| {
        let finding = check.finding.unwrap();
        let place = finding.diagnostics.first().and_then(|error| host.sources.locate(error.span().start));
        let place = place.map(|place| format!(" at {}:{}", place.file, place.line)).unwrap_or_default();
        format!("{} {}{place}", check.name, finding.verdict.name())
    };
    checks.into_iter().map(line).collect()
}

#[test]
fn tests_get_the_arguments_of_the_run_and_cases_do_not() {
    let checks = "test_name = lambda {\n    assert account.metadata.name == 'run'\n}\n\
                  invariant_name = lambda object {\n    assert object.metadata.name == 'web'\n}";
    let cases = r#"cases:
      - {name: plain, command: render, golden: false}
      - {name: own, command: [render, '{"arguments": [["name", "own"]]}'], golden: false}"#;
    let folder = project(&[("main.k", ACCOUNT), ("a_test.k", checks), ("ken-test.yaml", cases)]);
    assert_eq!(
        verdicts(&folder, json!({"arguments": [["name", "run"]]}), false),
        [
            "test_name PASS",
            "case[plain] PASS",
            "invariant_name[plain] PASS",
            "case[own] PASS",
            "invariant_name[own] FAIL at app/main.k:1"
        ]
    );
}

#[test]
fn a_case_inherits_only_the_budgets_that_it_does_not_set() {
    let cases = r#"cases:
      - {name: inherits, command: run, golden: false}
      - {name: own, command: [run, '{"budgets": {"steps": 200000000}}'], golden: false}"#;
    let folder = project(&[("main.k", "a = [n for n in range(1000)]"), ("ken-test.yaml", cases)]);
    let found = verdicts(&folder, json!({"budgets": {"steps": 100}}), false);
    assert_eq!(found, ["case[inherits] FAIL at app/main.k:1", "case[own] PASS"]);
}

#[test]
fn a_composition_keeps_its_golden_file() {
    let composition = "{apiVersion: apiextensions.crossplane.io/v1, kind: Composition, metadata: {name: app}, spec: {\
        compositeTypeRef: {apiVersion: a.io/v1, kind: XApp}, mode: Pipeline, pipeline: [{step: make, \
        functionRef: {name: function-kcl}, input: {kind: KCLInput, spec: {source: ./main.k}}}]}}";
    let folder = project(&[
        ("main.k", &format!("_{ACCOUNT}\nitems = [_account]")),
        ("xr.yaml", "{apiVersion: a.io/v1, kind: XApp, metadata: {name: shop, namespace: apps}}"),
        ("composition.yaml", composition),
        ("ken-test.yaml", r#"cases: [{name: new, command: [compose, '{"entries": ["composition.yaml"]}']}]"#),
    ]);
    assert_eq!(verdicts(&folder, json!({}), false), ["case[new] FAIL at app/ken-test.yaml:1"]);
    assert_eq!(verdicts(&folder, json!({}), true), ["case[new] PASS"]);
    assert!(
        fs::read_to_string(folder.path().join("app/golden/new.yaml"))
            .unwrap()
            .contains("kind: ServiceAccount")
    );
    assert_eq!(verdicts(&folder, json!({}), false), ["case[new] PASS"]);
}
