use super::{SHOP, verdicts};
use crate::scratch::{Scratch, assert_has};

const ENDING: &str = "\nNot validated locally:\n  - It runs.\n";

fn contract(promises: &[(&str, &str, &str)]) -> String {
    let line =
        |(id, status, target): &_| format!("{{id: {id}, statement: S., status: {status}, target: {target}}}");
    format!(
        "guarantees: [{}]\nnotValidatedLocally: [It runs.]",
        promises.iter().map(line).collect::<Vec<_>>().join(", ")
    )
}

fn holding(name: &str, ids: &str, condition: &str) -> String {
    format!(
        "test_{name} = lambda {{\n    \"\"\"It works.\n\n    Holds: {ids}\n    Not this.\n    \"\"\"\n    assert {condition}\n}}\n"
    )
}

#[test]
fn status_target_and_tests_give_the_verdict() {
    for (status, target, passing, untested) in [
        ("met", "keep", "PASS", "FAIL"),
        ("met", "commit", "PASS", "FAIL"),
        ("met", "drop", "GAP ", "FAIL"),
        ("partial", "keep", "PART", "PART"),
        ("partial", "commit", "PART", "PART"),
        ("partial", "drop", "GAP ", "GAP "),
        ("unmet", "keep", "GAP ", "GAP "),
        ("unmet", "commit", "GAP ", "GAP "),
        ("unmet", "drop", "GAP ", "GAP "),
    ] {
        let scratch = Scratch::new(&[("contract.yaml", &contract(&[("g", status, target)]))]);
        let both = holding("a", "g", "True") + &holding("b", "g", "False");
        for (tests, verdict) in
            [(holding("a", "g", "True"), passing), (String::new(), untested), (both, "FAIL")]
        {
            scratch.write("a_test.k", tests);
            let run = scratch.ken("test --allow-empty");
            assert_has(&run.stdout, &format!("\n  {verdict}  g: S.\n"));
            assert_eq!(run.code, Some((verdict == "FAIL").into()));
            assert_eq!(run.stdout.contains("coming deprecation"), target == "drop" && status != "unmet");
            assert!(run.stdout.ends_with(ENDING) && !run.stdout.contains('%'), "{}", run.stdout);
        }
    }
}

#[test]
fn a_partial_run_passes_no_promise_that_it_did_not_test() {
    let scratch = Scratch::new(&[
        ("kcl.mod", ""),
        ("contract.yaml", &contract(&[("one", "met", "keep"), ("two", "met", "keep")])),
        ("a/a_test.k", &holding("a", "one, two", "not option('break')")),
        ("b/b_test.k", &holding("b", "two", "True")),
        ("c/contract.yaml", &contract(&[("one", "met", "keep")])),
        ("c/c_test.k", &holding("c", "one", "False")),
    ]);
    assert_eq!(verdicts(&scratch.ken("test").output()), ["test_a: PASS", "test_b: PASS"]);
    for (folder, args) in [("", "test --run _a"), ("", "test a"), ("a", "test")] {
        let log = scratch.ken_in(folder, args).output();
        assert_has(&log, "  PASS  one: S.\n  SKIP  two: S.\n        test_b was not run\n");
    }
    assert!(scratch.ken("test --fail-fast -D break=1").failures().ends_with(ENDING));
    let log = scratch.ken("test ./... --junit out.xml").failures();
    assert_has(&log, "Promises: 2 PASS, 1 FAIL\n\nNot validated locally (contract.yaml):");
    assert_has(&scratch.read("out.xml"), "<failure message=\"FAIL: test_c failed\">");
}

#[test]
fn an_unknown_id_fails_the_run() {
    let scratch = Scratch::new(&[
        ("contract.yaml", &contract(&[("backups", "unmet", "commit")])),
        ("main.k", "a = 1"),
        ("a_test.k", &holding("a", "backup", "True")),
        ("ken-test.yaml", "cases: [{name: c, command: run, golden: false, holds: [other]}]"),
    ]);
    let log = scratch.ken("test --junit out.xml").failures();
    for part in ["test_a names `backup`", "a_test.k:4:12", "did you mean `backups`?", "case[c] names `other`"]
    {
        assert_has(&log, part);
    }
    assert!(log.ends_with(ENDING));
    assert_has(&scratch.read("out.xml"), "errors=\"2\"");
}

#[test]
fn a_faulty_contract_is_refused_with_its_place() {
    let twice = contract(&[("a", "met", "keep"), ("a", "met", "keep")]);
    for (text, reason) in [
        (twice.as_str(), "the id `a` is there twice"),
        ("guarantee: []", "did you mean `guarantees`?"),
        ("guarantees: [{id: a, statement: S, status: met}]", "this needs `target`"),
        ("guarantees: [{id: a b, statement: S, status: met, target: keep}]", "cannot be a name"),
        ("guarantees: {}", "must be a list"),
        ("nonGuarantees:\n- Scans: none", "in quotes"),
        ("invariants: [a]\n---\ninvariants: [b]", "one YAML document"),
        ("# Nothing yet.", "is empty"),
    ] {
        assert_has(&Scratch::new(&[("contract.yaml", text)]).ken("test").error("bad-contract"), reason);
    }
}

#[test]
fn a_report_holds_the_contract_to_its_own_objects() {
    let rule = "invariant_small = lambda object {\n    '''Holds: small'''\n    assert (object.spec?.replicas or 0) < 3, 'too many'\n}\n";
    let text =
        contract(&[("small", "met", "keep"), ("old", "met", "drop")]).replace("S.", "<b>correct-horse");
    let tests = rule.to_owned() + &holding("defaults", "old", "deployment.spec.replicas == 1");
    let scratch = Scratch::new(&[("app/main.k", SHOP), ("app/a_test.k", &tests)]);
    assert!(!scratch.ken("report app").output().contains("What is promised"));
    scratch.write("app/contract.yaml", text);
    let page = scratch.ken("report app").output();
    for part in ["1 gap and 1 passed", "&lt;b&gt;(secret)", "will withdraw it", "<li>It runs.</li>"] {
        assert_has(&page, part);
    }
    assert_eq!(scratch.ken("report app/main.k").output(), page);
    let page = scratch.ken("report app -D replicas=3").output();
    for part in [
        "1 failed and 1 gap",
        "Said to be met, but a test disagrees.",
        "Failed: small (this report)",
        "Deployment web: too many",
    ] {
        assert_has(&page, part);
    }
}

#[test]
fn a_test_file_that_does_not_parse_may_hold_any_promise() {
    let scratch = Scratch::new(&[
        ("kcl.mod", ""),
        ("contract.yaml", &contract(&[("g", "met", "keep")])),
        ("a/a_test.k", &holding("a", "g", "True")),
        ("b/b_test.k", &holding("b", "g", "(")),
    ]);
    assert_has(&scratch.ken("test").failures(), "  FAIL  g: S.\n");
    assert_has(&scratch.ken("test a").output(), "  SKIP  g: S.\n");
}
