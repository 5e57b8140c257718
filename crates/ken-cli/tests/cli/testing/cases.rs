use super::{SHOP, verdicts};
use crate::scratch::{KEN, Run, Scratch, assert_has};
use crate::usage::NEWEST_KIND;

fn project(cases: &str) -> Scratch {
    Scratch::new(&[("app/main.k", SHOP), ("app/ken-test.yaml", &format!("cases: [{cases}]"))])
}

#[test]
fn update_writes_what_the_command_prints_and_then_nothing() {
    let scratch =
        project("{name: big, command: render -D replicas=3}, {name: data, command: [run, -S, _labels, -H]}");
    assert_has(&scratch.ken("test app").failures(), "there is no golden file app/golden/big.yaml");
    assert!(!scratch.path("app/golden").exists());
    assert_has(&scratch.ken("test app --update -D replicas=9").output(), "wrote app/golden/big.yaml");
    assert_eq!(scratch.read("app/golden/big.yaml"), scratch.ken("render app -D replicas=3").output());
    assert_eq!(scratch.read("app/golden/data.yaml"), "app: web\n");

    let saved =
        format!("\u{feff}# Reviewed.\n---\n{}---", scratch.read("app/golden/big.yaml")).replace('\n', "\r\n");
    scratch.write("app/golden/big.yaml", &saved);
    assert!(!scratch.ken("test app --update").output().contains("wrote"));
    assert_eq!(scratch.read("app/golden/big.yaml"), saved);

    scratch.write("app/main.k", SHOP.replace("spec.replicas", "spec.replcas"));
    assert_has(&scratch.ken("test app --update").failures(), "app/main.k:8:");
    assert_eq!(scratch.read("app/golden/big.yaml"), saved);
}

#[test]
fn a_diff_names_the_line_and_hides_secrets() {
    let scratch = project("{name: objects, command: render}, {name: data, command: run}");
    scratch.ken("test app --update").output();
    scratch.write("app/main.k", SHOP.replace("correct-horse", "battery-staple").replace("or 1", "or 2"));
    let log = scratch.ken("test app --junit out.xml").failures();
    assert_has(&log, "@ spec.replicas\n    # set at app/main.k:8");
    assert_has(&log, "  -     replicas: 1\n  +     replicas: 2\n");
    assert_has(&log, "+     first: (secret) changed");
    for text in [log, scratch.read("out.xml")] {
        assert!(!text.contains("horse") && !text.contains("staple"), "{text}");
    }
    scratch.write("app/golden/objects.yaml", "<<<<<<< ours\nfirst: correct-horse\n=======\n: [");
    let log = scratch.ken("test app --run objects").failures();
    assert!(log.contains("app/golden/objects.yaml:") && !log.contains("horse"), "{log}");
}

#[test]
fn a_change_in_the_masked_part_of_a_text_is_marked() {
    let scratch = project("{name: data, command: run}");
    scratch.write("app/main.k", "url = 'postgres://shop:correct-horse@db/shop'");
    scratch.ken("test app --update").output();
    scratch.write("app/main.k", "url = 'postgres://shop:battery-staple@db/shop'");
    assert_has(&scratch.ken("test app").failures(), "+ url: postgres://shop:(secret)@db/shop changed");
}

#[test]
fn order_and_types_count() {
    let scratch = project("{name: a, command: render}");
    scratch.write("app/main.k", SHOP.replace("\"web:1\"", "\"on\""));
    let output = scratch.ken("render app").output();
    let (first, second) = output.split_once("---\n").unwrap();
    for (golden, shown) in [
        (format!("{second}---\n{first}"), "- kind: Secret"),
        (output.replace("'on'", "on"), "- true"),
        (output.replace("replicas: 1", "replicas: '1'"), "replicas"),
        (String::new(), "+ kind: Deployment"),
    ] {
        assert_ne!(golden, output);
        scratch.write("app/golden/a.yaml", golden);
        assert_has(&scratch.ken("test app").failures(), shown);
    }
}

#[test]
fn a_refusal_must_be_the_expected_one() {
    let scratch = project(
        "{name: right, command: render -D replicas=-1, fails: spec.replicas}, \
         {name: in-source, command: render -D replicas=-1, fails: or 1}, \
         {name: succeeds, command: render, fails: a}, \
         {name: no-file, command: render gone.k, fails: gone.k}, \
         {name: no-flag, command: render --nope, fails: nope}",
    );
    let expected =
        ["case[right]: PASS", "case[in-source]: FAIL", "case[succeeds]: FAIL", "case[no-file]: FAIL"];
    assert_eq!(
        verdicts(&scratch.ken("test app").failures()),
        [&expected[..], &["case[no-flag]: ERROR"]].concat()
    );
}

#[test]
fn a_case_takes_packages_and_budgets_from_the_run() {
    let scratch = project(
        "{name: a, command: run, golden: false}, {name: b, command: run --max-steps 1M, golden: false}",
    );
    scratch.write("app/main.k", "import lib\nx = [lib.n for _ in range(1000)]");
    scratch.write("elsewhere/lib.k", "n = 1");
    let log = scratch.ken("test app -E lib=elsewhere --max-steps 100").failures();
    assert_eq!(verdicts(&log), ["case[a]: FAIL", "case[b]: PASS"]);
}

#[test]
fn a_value_of_a_case_wins_even_if_it_is_the_default() {
    let scratch = project(
        "{name: inherits, command: render, golden: false}, \
         {name: own, command: render --kube-version 1.34 --max-steps 200M, golden: false}",
    );
    scratch.write("app/main.k", NEWEST_KIND);
    for flags in ["--kube-version 1.32", "--max-steps 1"] {
        let log = scratch.ken(&format!("test app {flags}")).failures();
        assert_eq!(verdicts(&log), ["case[inherits]: FAIL", "case[own]: PASS"], "{flags}");
    }
}

#[test]
fn update_overwrites_only_golden_files() {
    for (case, reason) in [
        ("command: render, golden: ../out.yaml", "in this folder or below"),
        ("command: render, golden: .github/ci.yaml", "not hidden"),
        ("command: render, golden: main.k", "must end in"),
        ("command: render, golden: ./ken-test.yaml", "it is an input"),
        ("command: render -Y in.yaml, golden: in.yaml", "it is an input"),
        ("command: render -o main.k", "output file"),
        ("command: render -no main.k", "output file"),
        ("command: render -", "standard input"),
        ("command: fmt", "cannot run `ken fmt`"),
        ("command: render 'a", "quote is not closed"),
        ("command: render}, {name: A, command: run", "twice"),
        ("command: render}, {name: b, command: run, golden: golden//a.yaml", "twice"),
        ("command: render}, {name: ../b, command: run", "cannot be a name"),
    ] {
        let scratch = project(&format!("{{name: a, {case}}}"));
        assert_has(&scratch.ken("test app --update").failures(), reason);
        assert_eq!(
            (scratch.read("app/main.k").as_str(), scratch.path("app").read_dir().unwrap().count()),
            (SHOP, 2)
        );
    }
    let scratch = project("{name: a, command: render}");
    scratch.write("other/a.yaml", "kept: true");
    std::os::unix::fs::symlink("../other", scratch.path("app/golden")).unwrap();
    assert_has(&scratch.ken("test app --update").failures(), "behind a link");
    assert_eq!(scratch.read("other/a.yaml"), "kept: true");
}

#[test]
fn packages_are_fetched_once_and_never_when_offline() {
    let scratch = project("{name: a, command: run, golden: false}");
    scratch.write("lib/kcl.mod", "[package]\nname = 'lib'\nversion = '1.0.0'");
    scratch.write("lib/lib.k", "n = 1");
    let commit = "git init -q && git add . && git -c user.name=t -c user.email=t@example.com commit -qm a && git tag v1";
    assert!(scratch.command("sh", "lib").args(["-c", commit]).status().unwrap().success());
    let dependency = format!("lib = {{ git = 'file://{}', tag = 'v1' }}", scratch.path("lib").display());
    scratch.write("app/kcl.mod", format!("[package]\nname = 'app'\n[dependencies]\n{dependency}"));
    scratch.write("app/main.k", "import lib\nx = lib.n");
    scratch
        .write("app/a_test.k", "test_a = lambda {\n    assert x == 1\n}\ntest_b = lambda {\n    assert x\n}");
    let ken = |flag: &str| {
        Run::from(
            scratch
                .command(KEN, "app")
                .env_remove("KEN_OFFLINE")
                .args(["test", "-j3", flag])
                .output()
                .unwrap(),
        )
    };
    assert_eq!(verdicts(&ken("--offline").failures()), ["test_a: ERROR", "test_b: ERROR", "case[a]: FAIL"]);
    let online = ken("--fail-fast");
    assert_eq!(online.stderr.matches("downloading").count(), 1, "{}", online.stderr);
    assert_eq!(ken("--offline").output(), online.output());
}

#[test]
fn a_suggestion_is_not_the_expected_refusal() {
    let scratch = project("{name: typo, command: run, fails: replicas}");
    scratch.write("app/main.k", "schema A:\n    replicas?: int\na = A {replica = 0}");
    assert_eq!(verdicts(&scratch.ken("test app").failures()), ["case[typo]: FAIL"]);
}
