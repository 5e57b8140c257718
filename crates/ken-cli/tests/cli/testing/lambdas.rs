use super::verdicts;
use crate::scratch::{Scratch, assert_has};

/// What counts as a test, and as a failure, is as in reference KCL for these.
pub const EDGES: &str = r#"import runtime

_x = 2
test_files_come_last = lambda {
    assert _x == 2
}
test_false_is_no_failure = lambda {
    result = False
    assert not result
}
test_default = lambda n = 1 {
    assert n == 1
}
test_one = test_two = lambda {
    assert A {}.n == 2 - 1
}
test_caught = lambda {
    assert "failed" in runtime.catch(lambda {
        assert False, "it failed"
    })
}
test_check = lambda {
    A {n = 0}
}
test_index = lambda {
    [1][len("ab")]
}
_test_private = lambda {
    assert False
}
"#;

fn test(name: &str, body: &str) -> String {
    format!("test_{name} = lambda {{\n    {}\n}}\n", body.replace('\n', "\n    "))
}

#[test]
fn a_false_condition_fails_without_its_assert() {
    for (body, verdict) in [
        ("1 + 1 == 2", "PASS"),
        ("1 + 1 == 3", "FAIL"),
        ("(all n in [1] { n > 1 })", "FAIL"),
        ("bool(0)", "FAIL"),
        ("is_right = 1 > 2", "FAIL"),
        ("1 > 2\nassert True", "FAIL"),
        ("2 > 1\nassert True", "PASS"),
        ("if True:\n    (1 > 2)\nassert True", "FAIL"),
        ("if False:\n    1 > 2\nassert True", "PASS"),
        ("[n > 1 for n in [1, 2]]", "FAIL"),
        ("labels = {a = 'b'}\nlabels?.team?.startswith('x')", "FAIL"),
        ("is_big = lambda n {\n    n > 5\n}\nassert not is_big(1)", "PASS"),
        ("print((lambda { False })())", "PASS"),
    ] {
        let run = Scratch::new(&[("a_test.k", &test("a", body))]).ken("test");
        assert_eq!(verdicts(&run.stdout), [format!("test_a: {verdict}")], "{body}\n{}", run.stdout);
    }
}

#[test]
fn every_name_is_run_or_refused() {
    let code = "import shared

test_imported = shared.fails
test_made = shared.expects(1)
test_table = [1, 2]
test_unused_table = [3]
test_forgotten_lambda = len(test_table) == 2
if len(test_table) == 2:
    test_reached = lambda {
        assert False
    }
else:
    test_passed_over = lambda {
        assert True
    }
";
    let shared = "fails = lambda {\n    1 > 2\n}\nexpects = lambda n {\n    lambda {\n        assert n == 1\n    }\n}\n";
    let scratch = Scratch::new(&[("kcl.mod", ""), ("a_test.k", code), ("shared/checks.k", shared)]);
    assert_eq!(
        verdicts(&scratch.ken("test").failures()),
        [
            "test_imported: FAIL",
            "test_made: PASS",
            "test_unused_table: ERROR",
            "test_forgotten_lambda: ERROR",
            "test_reached: FAIL",
            "test_passed_over: ERROR"
        ]
    );
}

#[test]
fn no_test_is_a_failure_unless_it_is_allowed() {
    let scratch = Scratch::new(&[("main.k", "a = 1")]);
    assert_has(&scratch.ken("test ./...").error("no-tests"), "--allow-empty");
    assert_eq!(scratch.ken("test --allow-empty").output(), "");
}

#[test]
fn paths_and_patterns_choose_the_tests() {
    let (a, b, c) =
        (test("a", "assert x == 1"), test("b", "1"), test("c", "assert file.read('d.txt') == 'sub'"));
    let scratch = Scratch::new(&[
        ("kcl.mod", "[profile]\nentries = ['sub/other.k']"),
        ("kcl.yaml", "kcl_cli_configs: {overrides: [x=2]}"),
        ("_x.k", "x = 1"),
        ("a_test.k", &a),
        ("b_test.k", &b),
        ("sub/other.k", "import file"),
        ("sub/c_test.k", &c),
        ("sub/d.txt", "sub"),
        ("vendor/p/v_test.k", "broken("),
        (".hidden/h_test.k", "broken("),
    ]);
    let chosen =
        |args: &str| verdicts(&scratch.ken(&format!("test {args}")).output()).join(" ").replace(": PASS", "");
    assert_eq!(chosen(""), "test_a test_b");
    assert_eq!(chosen("./..."), "test_a test_b test_c");
    assert_eq!(chosen("sub . sub/... ./sub/"), "test_a test_b test_c");
    assert_eq!(chosen("b_test.k"), "test_b");
    assert_eq!(chosen("./... --run '_[ac]$'"), "test_a test_c");
    assert_eq!(verdicts(&scratch.ken("test -Y kcl.yaml").failures())[0], "test_a: FAIL");
    scratch.ken("test --run nothing").error("no-tests");
    scratch.ken("test missing").error("cannot-read");
    assert_eq!([scratch.ken("test --run '('").code, scratch.ken("test _x.k").code], [Some(2); 2]);
}

#[test]
fn the_output_is_the_same_on_any_number_of_threads() {
    let scratch = Scratch::new(&[]);
    for folder in 0..4 {
        // The first tests are the slowest.
        let body = |at: usize| format!("print(len([i for i in range({})]))\nassert {at} != 3", 20_000 >> at);
        let tests: String = (0..6).map(|at| test(&format!("n{at}"), &body(at))).collect();
        scratch.write(&format!("p{folder}/a_test.k"), tests);
    }
    for flags in ["", "--fail-fast"] {
        let alone = scratch.ken(&format!("test ./... -j 1 {flags}")).failures();
        assert_eq!(scratch.ken(&format!("test ./... -j 8 {flags}")).failures(), alone);
        assert_has(&alone, "== p0\ntest_n0: PASS\n  print: 20000\ntest_n1: PASS\n  print: 10000\n");
        let totals = if flags.is_empty() {
            "PASS: 20/24\nFAIL: 4/24\n"
        } else {
            "PASS: 3/24\nFAIL: 1/24\nSKIPPED: 20/24\n"
        };
        assert!(alone.ends_with(totals), "{alone}");
    }
}

#[test]
fn tests_share_neither_values_nor_budgets() {
    let fresh = "assert len(A.instances()) == 0\na = A {}\nassert len([i for i in range(1500)]) == 1500";
    let tests: String = (0..20).map(|at| test(&format!("n{at}"), fresh)).collect();
    let endless = test("endless", "[i for i in range(1000) for j in range(1000)]");
    let scratch = Scratch::new(&[("main.k", "schema A:\n    n: int = 1"), ("a_test.k", &(endless + &tests))]);
    let log = scratch.ken("test -j 1 --max-steps 20k").failures();
    assert_has(&log, "test_endless: FAIL\n  error[budget-exceeded]");
    assert!(log.ends_with("PASS: 20/21\nFAIL: 1/21\n"), "{log}");
}

#[test]
fn a_broken_package_fails_its_own_tests_and_is_told_once() {
    let tests = test("a", "1") + &test("b", "1");
    let scratch = Scratch::new(&[
        ("bad/main.k", "x: str = 1"),
        ("bad/a_test.k", &tests),
        ("good/a_test.k", &tests),
        ("unparsed/a_test.k", "test_a = lambda {"),
    ]);
    let log = scratch.ken("test ./...").failures();
    assert_eq!(
        verdicts(&log),
        ["test_a: ERROR", "test_b: ERROR", "test_a: PASS", "test_b: PASS", "a_test.k: ERROR"]
    );
    assert_eq!(log.matches("error[type-mismatch]").count(), 1, "{log}");
    scratch.ken("test unparsed --run other").failures();
    assert_has(&scratch.ken("test bad --error-format github").stderr, "::error file=bad/main.k,line=1");
}

#[test]
fn a_failed_comparison_shows_its_sides_but_no_secret() {
    let told = |body: &str| {
        let scratch = Scratch::new(&[("main.k", super::SHOP), ("a_test.k", &test("a", body))]);
        scratch.ken("test -D password=battery-staple").failures()
    };
    assert_has(&told("assert 2 == deployment.spec.replicas"), "expected: 2\n    found: 1\n");
    assert_has(
        &told("assert _labels == {app = 'web', b = [1]}"),
        "path: b\n    expected: [1]\n    found: nothing\n",
    );
    assert_has(&told("assert deployment.spec.replicas > 1"), "found: 1 on the left, and 1 on the right");
    assert_eq!(told("assert [print('once')] == []").matches("print: once").count(), 1);
    for body in [
        "assert secret.stringData.first == 'a'",
        "x = _password\nassert x == 'a', x",
        "assert deployment.spec.template.spec.containers[0].args == []",
        "assert 'a' in deployment.spec.template.spec.containers",
        "s = {kind = 'Secret', data.a = 'battery' + '-local'}\nassert s.data.a == 'a'",
        "s = {kind = 'Secret', data.a = 'battery' + '-local'}\nassert s == s | {data.a = 'a'}",
    ] {
        let log = told(body);
        assert!(!log.contains("battery-"), "{log}");
    }
}

#[test]
fn junit_is_read_back_with_all_text_intact() {
    let tests = test("a", r#"print("<b>\x00]]>")"#)
        + &test("b", r#"assert False, "a \"&\n<b>\uffff""#)
        + &test("c", "1");
    let scratch = Scratch::new(&[("a&<\"b/a_test.k", &tests)]);
    let log = scratch.ken("test ./... --fail-fast --junit out.xml").failures();
    assert_eq!(verdicts(&log), ["test_a: PASS", "test_b: FAIL"]);
    assert!(scratch.ken("test ./... --junit -").failures().starts_with("<?xml"));
    let script = "from xml.etree.ElementTree import parse\n\
                  root = parse('out.xml').getroot()\n\
                  print([root.get(it) for it in ['tests', 'failures', 'errors', 'skipped']], root[0].get('name'))\n\
                  for case in root[0]: print(case.get('line'), case[0].tag, ascii(case[0].get('message') or case[0].text))";
    let Some(run) = scratch.python("import xml", &["-c", script]) else { return };
    let expected = r#"['3', '1', '0', '1'] a&<"b
1 system-out '<b>\u2400]]>\n'
4 failure 'a "&\n<b>\ufffd'
7 skipped 'an earlier test failed'
"#;
    assert_eq!(run.output(), expected);
}
