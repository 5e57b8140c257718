mod cases;
mod contracts;
mod invariants;
mod lambdas;
mod policy;
mod results;

use crate::scratch::{KEN, Run, Scratch, assert_has};

const SHOP: &str = r#"_labels = {app = "web"}
_password = option("password") or "correct-horse"

deployment = {
    apiVersion = "apps/v1"
    kind = "Deployment"
    metadata.name = "web"
    spec.replicas = option("replicas") or 1
    spec.selector.matchLabels = _labels
    spec.template.metadata.labels = _labels
    spec.template.spec.containers = [{name = "web", image = "web:1", args = ["--key", _password]}]
}

secret = {
    apiVersion = "v1"
    kind = "Secret"
    metadata.name = "keys"
    stringData.first = _password
}
"#;

impl Run {
    /// Standard output, after checking for exit code 1.
    #[track_caller]
    fn failures(self) -> String {
        assert_eq!(self.code, Some(1), "{}{}", self.stdout, self.stderr);
        self.stdout
    }
}

/// The lines of the checks, without the headings, explanations and totals.
fn verdicts(log: &str) -> Vec<&str> {
    let is_verdict = |line: &&str| [": PASS", ": FAIL", ": ERROR"].iter().any(|end| line.ends_with(end));
    log.lines().filter(|line| !line.starts_with(' ')).filter(is_verdict).collect()
}

#[test]
fn a_new_project_has_tests_that_can_fail() {
    let scratch = Scratch::new(&[]);
    scratch.ken("init --schemas").output();
    scratch.ken("check").output();
    scratch.ken("fmt --check ./...").output();
    assert_eq!(verdicts(&scratch.ken("test").output()).len(), 2);
    let program = scratch.read("main.k");
    scratch.write("main.k", program.replace("data.LOG", "metadata.namespace = 'kube-system'\n    data.LOG"));
    assert_eq!(scratch.ken("test -D env=prod").failures().lines().last(), Some("FAIL: 2/2"));
}

/// The script compares ken with reference KCL on whatever suites it is given: here, the project's own.
#[test]
fn the_shipped_suites_pass_on_reference_kcl_too() {
    let repository = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let scratch =
        Scratch::new(&[("edges/main.k", "_x = 1\nschema A:\n    n: int = 1\n    check:\n        n > 0\n")]);
    scratch.write("edges/z.k", "_x = 3");
    scratch.write("edges/a_test.k", lambdas::EDGES);
    scratch.ken("init new").output();
    for shipped in ["examples/intent-platform", "examples/terraform-seam", "stdlib/ken"] {
        std::fs::create_dir_all(scratch.path(shipped)).unwrap();
        let mut copy = scratch.command("cp", shipped);
        assert!(copy.arg("-R").arg(repository.join(shipped).join(".")).arg(".").status().unwrap().success());
    }
    let script = repository.join("tests/compare-test-suites");
    let Some(run) = scratch.python("import kcl_lib", &[script.to_str().unwrap(), ".", "--bin", KEN]) else {
        return;
    };
    assert_eq!(run.code, Some(0), "{}{}", run.stdout, run.stderr);
    for suite in ["edges: 6 pass, 2 fail", "new: 1 pass", "ken: 9 pass", "tests: 4 pass", "seam: 4 pass"] {
        assert_has(&run.stdout, &format!("{suite}\n"));
    }
}
