//! `examples/helm-release`.

use super::{copy, has, repository};
use crate::scratch::{Run, Scratch, assert_has};

const IMPORT: &str = "import -m crd --kind HelmRelease,HelmRepository --no-docs -p flux --check -o app";

fn example() -> Scratch {
    let scratch = Scratch::new(&[]);
    copy(&repository().join("examples/helm-release"), &scratch, "app");
    scratch
}

#[test]
fn slips_are_refused_with_the_way_out() {
    let scratch = example();
    let program = scratch.read("app/main.k");
    for (right, wrong, code, help) in [
        ("interval = \"10m\"", "intervall = \"10m\"", "unknown-attribute", "did you mean `interval`?"),
        ("retries = 3", "retries = \"3\"", "type-mismatch", "must be int, not str"),
        ("\"CreateReplace\"", "\"Replace\"", "type-mismatch", r#""Skip" | "Create" | "CreateReplace""#),
    ] {
        let line = program.lines().position(|line| line.contains(right)).unwrap() + 1;
        scratch.write("app/main.k", program.replace(right, wrong));
        let error = scratch.ken_in("app", "render").error(code);
        assert_has(&error, help);
        assert_has(&error, &format!("main.k:{line}:"));
    }
    scratch.write("app/main.k", program.replace("10m", "10 minutes"));
    assert_has(&scratch.ken_in("app", "render").error("check-failed"), "interval must match");
}

#[test]
fn its_schemas_are_what_flux_gives() {
    let scratch = example();
    scratch.ken(&format!("{IMPORT} app/flux/ken-crds/v1")).output();
    if has("flux", &["--version"]) {
        let install = Run::from(scratch.command("flux", "").args(["install", "--export"]).output().unwrap());
        scratch.ken_with_stdin(IMPORT, &install.output()).output();
    }
}
