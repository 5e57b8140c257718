//! `--results`. The Python package's tests cover the way from a real pytest and a real cluster.

use super::SHOP;
use crate::scratch::{Scratch, assert_has};

const CONTRACT: &str = "notValidatedLocally: [{id: runs, statement: It runs.}, It scales.]";

/// JUnit XML with one test, which has these properties and this further content.
fn junit(properties: &[(&str, &str)], content: &str) -> String {
    let property = |(name, value): &(&str, &str)| format!("<property name='ken.{name}' value='{value}'/>");
    let properties: String = properties.iter().map(property).collect();
    format!(
        "<?xml version='1.0'?>\n<testsuites><testsuite timestamp='2026-03-01T10:00:00Z'><testcase name='other'><failure/>\
         </testcase><testcase name='test_up'><properties>{properties}</properties>{content}</testcase></testsuite></testsuites>"
    )
}

#[test]
fn the_promise_gets_the_verdict_of_its_test() {
    let scratch = Scratch::new(&[("contract.yaml", CONTRACT), ("main.k", SHOP)]);
    let said = "Ready &lt;b&gt; postgres://shop:hunter2-pass@db";
    let properties = [("holds", "runs"), ("context", "staging"), ("observed", said)];
    for (content, verdict, words, shown) in [
        ("", "PASS", "passed", "Passed"),
        ("<failure message='assert hunter2-pass'/>", "FAIL", "failed", "Failed"),
        ("<error/><skipped/>", "FAIL", "failed", "Failed"),
        ("<skipped/>", "SKIP", "was not run", "Skipped"),
    ] {
        scratch.write("r.xml", format!("\u{feff}{}", junit(&properties, content).replace('\n', "\r\n")));
        let run = scratch.ken("test --results r.xml");
        assert_eq!(run.code, Some((verdict == "FAIL").into()), "{}", run.stderr);
        let ending = format!(
            "Promises: 1 {verdict}\n\nNot validated locally:\n  {verdict}  runs: It runs.\n        \
             test_up {words} on staging at 2026-03-01T10:00:00Z\n          \
             Ready <b> postgres://shop:(secret)@db\n  - It scales.\n"
        );
        assert!(run.stdout.ends_with(&ending), "{}", run.stdout);
        let page = scratch.ken("report --results r.xml").output();
        assert_has(&page, &format!("{shown} on staging at 2026-03-01T10:00:00Z."));
        assert_has(&page, "Ready &lt;b&gt;");
        assert!(!page.contains("hunter2"));
    }
    assert!(scratch.ken("test --allow-empty").output().ends_with("  - It runs.\n  - It scales.\n"));
}

#[test]
fn a_result_counts_only_for_its_own_contract() {
    let scratch = Scratch::new(&[
        ("contract.yaml", CONTRACT),
        ("test_up.py", ""),
        ("a/contract.yaml", CONTRACT),
        ("a/test_up.py", ""),
        ("b/contract.yaml", CONTRACT),
        (".git/HEAD", ""),
    ]);
    let properties = [("holds", "runs"), ("contract", "a/contract.yaml"), ("place", "test_up.py:1")];
    scratch.write("r.xml", junit(&properties, ""));
    let log = scratch.ken("test ./... --results r.xml").output();
    assert_has(&log, "Promises: 1 PASS\n");
    assert_has(&log, "(a/contract.yaml):\n  PASS");
    assert_has(&scratch.ken("test b --results r.xml").failures(), "no test in r.xml belongs to a contract");

    std::fs::remove_dir_all(scratch.path(".git")).unwrap();
    assert_has(&scratch.ken("test b --results r.xml").failures(), "no test in r.xml belongs to a contract");
}

#[test]
fn results_that_cannot_count_are_refused() {
    let scratch = Scratch::new(&[("contract.yaml", CONTRACT), ("main.k", SHOP)]);
    let whole = junit(&[("holds", "runs")], "");
    let deep = "<testsuite>".repeat(200_000);
    let entities = "<!DOCTYPE a [<!ENTITY b 'c'>]><testsuite><testcase name='&b;'/></testsuite>";
    for text in ["", "{}", "<html/>", &whole[..whole.len() - 13], &whole[..whole.len() - 3], &deep, entities]
    {
        scratch.write("r.xml", text);
        assert_has(&scratch.ken("test --results r.xml").error("bad-results"), "r.xml is not JUnit XML");
    }
    scratch.write("r.xml", junit(&[], ""));
    assert_has(&scratch.ken("test --results r.xml").failures(), "no test in r.xml names a promise");
    scratch.ken("report --results r.xml").error("bad-results");
    scratch.write("r.xml", junit(&[("holds", "run")], ""));
    assert_has(&scratch.ken("test --results r.xml").failures(), "did you mean `runs`?");
}

#[test]
fn a_local_test_cannot_hold_what_only_a_cluster_shows() {
    let test = "test_a = lambda {\n    \"\"\"Holds: runs\"\"\"\n    assert True\n}\n";
    let scratch = Scratch::new(&[("contract.yaml", CONTRACT), ("a_test.k", test)]);
    assert_has(&scratch.ken("test").failures(), "test_a names `runs`, which is not validated locally");
}
