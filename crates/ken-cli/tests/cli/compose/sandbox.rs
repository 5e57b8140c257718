//! Under `--sandbox`, a worker composes, and the result is the same.

use super::{AUTO_READY, composition, kcl_step, project};
use crate::sandbox::the_same;
use crate::scratch::assert_has;

const DIFF: &str = "diff --xr xr.yaml --xrd xrd.yaml composition.yaml new.yaml";

#[test]
fn a_diff_of_compositions_is_the_same() {
    let scratch = project("items = [config('a', {tier = 'low'}), config('b', {})]");
    let from_files = kcl_step("more", "").split("source:").next().unwrap().to_owned() + "source: ./more\n";
    let new = |code: &str| composition(&(kcl_step("make", code) + &from_files + AUTO_READY));
    scratch.write("more/main.k", "import file\nprint(file.read('note'))\nitems = []");
    scratch.write("more/note", "from a file");
    let run = |flags: &str| the_same(|sandbox| scratch.ken(&format!("{DIFF} {flags} {sandbox}")));

    scratch.write("new.yaml", new("items = [config('a', {tier = oxr.spec.tier})]"));
    let changed = run("--fail-on delete");
    assert_eq!(changed.code, Some(3), "{}", changed.stderr);
    for part in ["+ basic", "set at new.yaml:26", "ConfigMap apps/shop/b"] {
        assert_has(&changed.stdout, part);
    }
    assert_has(&changed.stderr, "from a file");

    scratch.write("other/main.k", "items = [1]");
    assert_has(&run("--source more=other").stderr, "other/main.k");
    scratch.write("new.yaml", new("items = [config('a', {host = 'db.${oxr.spec.zone}'})]"));
    assert_has(&run("").stderr, "error[undefined-in-text]");
    std::fs::remove_dir_all(scratch.path("more")).unwrap();
    assert_eq!(run("").code, Some(2));
}

#[test]
fn a_compose_case_is_the_same() {
    let scratch = project("items = [config('a', {tier = 'low'})]");
    scratch.write(
        "ken-test.yaml",
        "cases: [{name: a, command: compose xr.yaml composition.yaml, golden: out.yaml}]",
    );
    scratch.ken("test --sandbox --update").output();
    assert_eq!(scratch.read("out.yaml"), scratch.compose("").output());
    scratch.write("out.yaml", scratch.read("out.yaml").replace("low", "high"));
    assert_has(&the_same(|sandbox| scratch.ken(&format!("test {sandbox}"))).stdout, "composition.yaml:26");
}

#[test]
fn steps_run_in_the_worker_and_none_over_the_network() {
    let scratch = project("items = []");
    let endless = "items = [1 for a in range(9999) for b in range(9999) for c in range(9999) if a < 0]";
    scratch.write("new.yaml", composition(&kcl_step("make", endless)));
    let stopped = scratch.ken(&format!("{DIFF} --sandbox --timeout 1 --max-steps 9000G"));
    assert_has(&stopped.stderr, "error[sandbox-limit]");

    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let refused = scratch.ken(&format!("{DIFF} --sandbox --function kcl={}", listener.local_addr().unwrap()));
    assert_has(&refused.stderr, "the sandbox has no network");
    assert!(listener.accept().is_err());
}
