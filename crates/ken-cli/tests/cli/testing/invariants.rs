use super::{SHOP, verdicts};
use crate::scratch::{Run, Scratch, assert_has};

fn invariant(parameters: &str, body: &str) -> String {
    format!("invariant_rule = lambda {parameters} {{\n    {}\n}}\n", body.replace('\n', "\n    "))
}

fn run(parameters: &str, body: &str) -> Run {
    let helper = "_fine = lambda it {\n    assert it.kind\n}\n\
                  _has_team = lambda it {\n    it.metadata.labels?.team?.startswith('a')\n}\n"
        .to_owned();
    Scratch::new(&[("main.k", SHOP), ("a_test.k", &(helper + &invariant(parameters, body)))]).ken("test")
}

#[test]
fn a_failure_names_the_object_and_the_line_that_set_the_field() {
    let log =
        run("object", "assert object.spec.replicas > 1 if object.kind == 'Deployment', 'too few'").failures();
    assert_has(&log, "error[invariant-broken]: Deployment web: too few\n     ╭─[ main.k:8:");
    let log = run("object", "assert object.metadata.labels").failures();
    for part in ["Deployment web is made here", "main.k:6:", "Secret keys: assertion failed", "at main.k:16:"]
    {
        assert_has(&log, part);
    }
    assert_has(&run("object", "assert len(object.spec) > 0").failures(), "]: Secret keys: ");
}

#[test]
fn a_rule_that_could_never_fail_does_not_pass() {
    for (parameters, body, verdict) in [
        ("objects", "len(objects) == 2", "PASS"),
        ("objects", "len(objects) == 3", "FAIL"),
        ("objects, object", "object in objects", "PASS"),
        ("object", "_fine(object)", "PASS"),
        ("objects", "[_fine(it) for it in objects]", "PASS"),
        ("objects", "[bool(it.spec) for it in objects]", "FAIL"),
        ("object", "object.kind == 'Secret' or object.misspelt", "FAIL"),
        ("object", "object.kind.startswith('D')", "FAIL"),
        ("object", "'''Kinds: Deployment, Job'''\nobject.spec.replicas == 1", "PASS"),
        ("object", "'''Kinds: Job, Secret'''\nFalse", "FAIL"),
        ("objects", "[it for it in objects if it.kind == 'Secret']", "ERROR"),
        ("objects", "'''Kinds: Secret'''\nTrue", "ERROR"),
        ("object", "'''Only words'''", "ERROR"),
        ("object", "object.kind == 'Job'\nTrue", "ERROR"),
        ("object", "if object.kind:\n    object.kind == 'Job'\nTrue", "ERROR"),
        ("object", "is_fine = object.kind == 'Job'", "ERROR"),
        ("object", "object.metadata.labels?.team?.startswith('a')", "FAIL"),
        ("object", "_has_team(object)", "FAIL"),
        ("objects", "[_has_team(it) for it in objects]", "FAIL"),
        ("object", "if object.kind == 'Secret':\n    object.kind.startswith('D')\nTrue", "FAIL"),
        ("object", "if object.kind == 'Secret':\n    _fine(object)\nTrue", "PASS"),
        ("object", "if object.kind == 'Secret':\n    is_fine = True\nother = True", "ERROR"),
        ("object", "print(object.kind)", "ERROR"),
        ("object", "'''Kinds: Deployment, Gadget'''\nTrue", "ERROR"),
        ("obj", "True", "ERROR"),
        ("", "True", "ERROR"),
    ] {
        assert_eq!(verdicts(&run(parameters, body).stdout), [format!("invariant_rule: {verdict}")], "{body}");
    }
    let misspelt = run("object", "'''Kinds: Deploymnet'''\nFalse");
    assert_has(&misspelt.failures(), "did you mean `Deployment`?");
    assert_has(&run("object", "'''Kinds: Ingress'''\nFalse").output(), "no object is of its kinds");
}

#[test]
fn an_alias_runs_with_the_kinds_of_its_lambda() {
    let rules =
        "few = lambda object {\n    '''Kinds: Deployment'''\n    assert object.spec.replicas < 3\n}\n";
    let scratch = Scratch::new(&[
        ("kcl.mod", ""),
        ("main.k", SHOP),
        ("rules/rules.k", rules),
        ("a_test.k", "import rules\ninvariant_few = rules.few"),
    ]);
    assert_eq!(verdicts(&scratch.ken("test").output()), ["invariant_few: PASS"]);
    assert_eq!(verdicts(&scratch.ken("test -D replicas=3").failures()), ["invariant_few: FAIL"]);
}

#[test]
fn secret_values_stay_out() {
    for body in ["print(object)\nassert False, str(object)", "assert object == {}", "int(str(object)) > 0"] {
        let log = run("object", body).failures();
        assert!(!log.contains("correct-horse"), "{log}");
    }
}

#[test]
fn each_case_is_checked_with_its_own_arguments() {
    let rule =
        invariant("object", "object.kind == 'Secret' or 1 < option('replicas') <= object.spec.replicas");
    let cases = "cases: [{name: one, command: render -D replicas=1, golden: false}, \
                 {name: two, command: render -D replicas=2, golden: false}, \
                 {name: data, command: run, golden: false}, {name: bad, command: render -D replicas=-1, golden: false}]";
    let scratch = Scratch::new(&[
        ("kcl.mod", ""),
        ("main.k", SHOP),
        ("ken-test.yaml", cases),
        ("tests/a_test.k", &rule),
    ]);
    let log = scratch.ken_in("tests", "test").failures();
    assert_eq!(
        verdicts(&log),
        ["invariant_rule[one]: FAIL", "invariant_rule[two]: PASS", "invariant_rule[bad]: ERROR"]
    );
    assert_has(&log, "─[ ../main.k:8:");

    std::fs::remove_file(scratch.path("ken-test.yaml")).unwrap();
    scratch.write("kcl.yaml", "kcl_options: [{key: replicas, value: 3}]");
    assert_eq!(verdicts(&scratch.ken("test tests").output()), ["invariant_rule: PASS"]);
    scratch.ken("test tests -D replicas=1").failures();
}

#[test]
fn many_failures_are_cut_short_and_a_runaway_stops_at_once() {
    let fleet =
        "items = [{apiVersion = 'v1', kind = 'ConfigMap', metadata.name = 'c${i}'} for i in range(200)]";
    let scratch = Scratch::new(&[("main.k", fleet), ("a_test.k", &invariant("object", "False"))]);
    let log = scratch.ken("test").failures();
    assert_eq!(log.matches("error[").count(), 5);
    assert_has(&log, "also broken by ConfigMap c104 (main.k:1)\n  and by 95 more\n");
    scratch.write("a_test.k", invariant("object", "len([i for i in range(1000) for j in range(1000)]) > 0"));
    let log = scratch.ken("test --max-steps 100k").failures();
    assert!(log.matches("error[budget-exceeded]").count() == 1 && !log.contains("also"), "{log}");
}
