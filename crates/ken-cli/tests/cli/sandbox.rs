//! `--sandbox`. The worker itself is tested in `ken-sandbox`.
#![cfg(target_os = "linux")]

use std::fs;
use std::path::Path;

use crate::scratch::{KEN, Run, Scratch, assert_has};

const MAIN: &str = r#"import file
import lib

print("rendering")
items = [{
    apiVersion = "v1"
    kind = "ConfigMap"
    metadata.name = option("name") or lib.name
    data = {path.split("/")[-1]: file.read(path) for path in file.glob("conf/*.ini")}
    immutable = None
}]
"#;

fn project() -> Scratch {
    Scratch::new(&[
        ("kcl.mod", "[package]\nname = \"app\"\n"),
        ("main.k", MAIN),
        ("lib/names.k", "\u{feff}name = \"web\"\r\n"),
        ("lib/names_test.k", "not code ("),
        ("lib/README.md", "not code"),
        ("conf/a.ini", "a = 1"),
        ("conf/notes.txt", "not chosen"),
    ])
}

#[track_caller]
fn same_both_ways(scratch: &Scratch, folder: &str, args: &str) -> Run {
    the_same(|flag| scratch.ken_in(folder, &format!("render {args} {flag}")))
}

/// Runs a command without the flag and with it.
#[track_caller]
pub fn the_same(run: impl Fn(&str) -> Run) -> Run {
    let [plain, sandboxed] = ["", "--sandbox"].map(run);
    assert_eq!(
        (plain.code, &plain.stdout, &plain.stderr),
        (sandboxed.code, &sandboxed.stdout, &sandboxed.stderr)
    );
    sandboxed
}

#[test]
fn every_flag_gives_what_it_gives_without_the_sandbox() {
    let scratch = project();
    for flags in ["", "--annotate", "--format json -k -n", "-S items --kube-version 1.32 -H"] {
        assert_has(&same_both_ways(&scratch, "", flags).output(), "a = 1");
    }
    assert_eq!(same_both_ways(&scratch, "", "-O items=[] --allow-empty").output(), "");
    same_both_ways(&scratch, "", "--max-steps 5").error("budget-exceeded");
    for format in ["text", "json", "sarif", "github"] {
        let failed = same_both_ways(&scratch, "", &format!("-D name=Not_Valid --error-format {format}"));
        assert_eq!(failed.code, Some(1));
        assert_has(&failed.stderr, "main.k");
    }
}

#[test]
fn a_diff_and_a_report_keep_their_origins_and_hide_their_secrets() {
    let program = |replicas: &str, password: &str| {
        format!(
            "secret = {{apiVersion = 'v1', kind = 'Secret', metadata.name = 'keys', stringData.key = '{password}'}}
quota = {{
    apiVersion = 'v1'
    kind = 'ResourceQuota'
    metadata.name = 'team'
    metadata.annotations.token = option('token')
    spec.hard = {{
        pods = '{replicas}'
    }}
}}"
        )
    };
    let scratch = Scratch::new(&[
        ("old.k", &program("1", "correct-horse")),
        ("new.k", &program("2", "battery-staple")),
    ]);
    for command in ["diff old.k new.k", "diff old.k new.k --format json", "report new.k"] {
        let run = the_same(|flag| scratch.ken(&format!("{command} -D token=hunter2hunter2 {flag}")));
        assert_has(&run.stdout, "new.k");
        assert!(!run.stdout.contains("battery") && !run.stdout.contains("hunter2"), "{}", run.stdout);
    }
}

#[test]
fn tests_cases_and_invariants_give_the_same_log() {
    let scratch = project();
    let checks = "test_name = lambda {\n    assert items[0].metadata.name == 'api'\n}
test_count = lambda {\n    len(items) == 1\n}
invariant_immutable = lambda object {\n    assert object.data['a.ini'] == ''\n}";
    scratch.write("main_test.k", checks);
    scratch.write("ken-test.yaml", "cases: [{name: objects, command: render}, {name: data, command: run}]");
    scratch.ken("test --sandbox --update --run case").output();
    scratch.write("conf/a.ini", "a = 2");
    let log = the_same(|flag| scratch.ken(&format!("test {flag}"))).stdout;
    for part in ["test_count: PASS", "FAIL: 4/5", "is set here", "set at main.k:9"] {
        assert_has(&log, part);
    }
}

#[test]
fn each_program_of_a_krm_function_sees_its_own_files() {
    let program = "import file\nitems = [item | {metadata.labels: {file.read('key'): 'set'}} for item in option('items')]";
    let scratch = Scratch::new(&[
        ("a/main.k", program),
        ("a/key", "first"),
        ("b/main.k", program),
        ("b/key", "second"),
    ]);
    let input = "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: shop # kept\n";
    let run =
        |programs: &str| the_same(|flag| scratch.ken_with_stdin(&format!("krm {programs} {flag}"), input));
    let output = run("a b --validate").output();
    ["first: set", "second: set", "# kept"].into_iter().for_each(|part| assert_has(&output, part));
    run("a missing b").error("no-input");
}

/// Only a worker can be stopped by the clock, so this shows where the program ran.
#[test]
fn every_command_evaluates_in_the_worker() {
    let endless = "items = [1 for a in range(9999) for b in range(9999) for c in range(9999) if a < 0]";
    let scratch =
        Scratch::new(&[("main.k", endless), ("main_test.k", "test_a = lambda {\n    assert True\n}")]);
    for command in ["diff main.k main.k", "report", "test", "krm main.k"] {
        let run = scratch.ken_with_stdin(&format!("{command} --sandbox --timeout 1 --max-steps 9000G"), "");
        assert_has(&(run.stdout + &run.stderr), "error[sandbox-limit]");
    }
}

#[test]
fn the_receipt_is_the_same() {
    let scratch = project();
    let output = scratch.ken("render --receipt plain.json").output();
    assert_eq!(scratch.ken("render --receipt sandboxed.json --sandbox").output(), output);
    assert_eq!(scratch.read("sandboxed.json"), scratch.read("plain.json"));
    assert_has(&scratch.read("sandboxed.json"), "conf/a.ini");
    scratch.ken("verify sandboxed.json").output();
}

#[test]
fn the_examples_render_as_expected() {
    let scratch = Scratch::new(&[]);
    for name in ["helm-release", "intent-platform"] {
        let example = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples").join(name);
        let args = fs::read_to_string(example.join("args")).unwrap_or_default();
        let mut command = scratch.command(KEN, "");
        command.current_dir(&example).args(["render", "--sandbox"]).args(args.split_whitespace());
        let expected = fs::read_to_string(example.join("expected.yaml")).unwrap();
        assert_eq!(Run::from(command.output().unwrap()).output(), expected);
    }
}

#[test]
fn a_link_does_not_lead_out() {
    let (scratch, elsewhere) = (project(), Scratch::new(&[("token", "private")]));
    std::os::unix::fs::symlink(elsewhere.path("token"), scratch.path("conf/b.ini")).unwrap();
    let refused = same_both_ways(&scratch, "", "");
    assert_eq!(refused.code, Some(1));
    assert_has(&refused.stderr, "outside the module");
}

#[test]
fn a_project_cannot_name_files_outside_its_checkout() {
    let manifest =
        |path: &str| format!("[package]\nname = \"app\"\n[dependencies]\nlib = {{ path = \"{path}\" }}\n");
    let scratch = Scratch::new(&[
        ("checkout/.git/HEAD", ""),
        ("checkout/app/kcl.mod", &manifest("../lib")),
        ("checkout/app/main.k", "import lib\nspace = lib.space"),
        ("checkout/app/kcl.yaml", "kcl_cli_configs:\n  output: ../profile\n"),
        ("checkout/lib/main.k", "space = {apiVersion = 'v1', kind = 'Namespace', metadata.name = 'inside'}"),
        ("private/.git/HEAD", ""),
        ("private/main.k", "space = {apiVersion = 'v1', kind = 'Namespace', metadata.name = 'private'}"),
    ]);
    assert_has(&scratch.ken_in("checkout/app", "render --sandbox").output(), "inside");
    assert!(
        !scratch.path("checkout/profile").exists() && !scratch.path("checkout/app/kcl.mod.lock").exists()
    );

    scratch.write("checkout/app/kcl.mod", manifest("../../private"));
    std::os::unix::fs::symlink("../private", scratch.path("checkout/link")).unwrap();
    for (folder, entry) in
        [("checkout/app", ""), ("", "checkout/app"), ("checkout", "link"), ("", "checkout/link")]
    {
        scratch.ken_in(folder, &format!("render --sandbox {entry}")).error("outside-project");
    }
    assert_has(&scratch.ken("render --sandbox checkout/app --within .").output(), "private");

    fs::remove_dir_all(scratch.path("checkout/.git")).unwrap();
    scratch.ken("render --sandbox checkout/app --within checkout").error("outside-project");
}

#[test]
fn a_runaway_is_stopped_and_the_output_file_stays() {
    let endless = "n = [1 for a in range(9999) for b in range(9999) for c in range(9999) if a < 0]";
    let scratch = Scratch::new(&[("main.k", endless), ("out.yaml", "old")]);
    let error = scratch
        .ken("render main.k -o out.yaml --sandbox --timeout 1 --max-steps 9000G")
        .error("sandbox-limit");
    assert_has(&error, "--timeout");
    assert_eq!(scratch.read("out.yaml"), "old");
    assert_eq!(scratch.ken("render main.k --timeout 1").code, Some(2));
}

/// The allocator and the stack make their rarer system calls only under load.
#[test]
fn the_budgets_stop_a_large_or_deep_program_before_the_kernel_does() {
    let large = "_text = 'x' * 10000000\na = [_text + str(n) for n in range(1000)]";
    let deep = "f = lambda n: int -> int {\n    f(n - 1) + 1\n}\na = f(1000000)";
    let scratch = Scratch::new(&[("large.k", large), ("deep.k", deep)]);
    assert_has(
        &scratch.ken("render large.k --sandbox --max-memory 300Mi").error("budget-exceeded"),
        "memory",
    );
    assert_has(&scratch.ken("render deep.k --sandbox --max-depth 30000").error("budget-exceeded"), "depth");
}
