use crate::scratch::{KEN, Run, Scratch, assert_has};

/// A program that is valid for Kubernetes 1.34, and for no earlier release.
pub const NEWEST_KIND: &str =
    "class = {apiVersion = 'resource.k8s.io/v1', kind = 'DeviceClass', metadata.name = 'gpu', spec = {}}";

#[test]
fn a_flag_wins_over_the_cluster_even_if_it_is_the_default() {
    let scratch = Scratch::new(&[("main.k", NEWEST_KIND)]);
    let plugin = |flags: &[&str]| {
        let mut command = scratch.command(KEN, "");
        Run::from(command.env("KUBE_VERSION", "1.32").arg("argocd").args(flags).output().unwrap())
    };
    assert_eq!(plugin(&[]).code, Some(1));
    assert_has(&plugin(&["--kube-version", "1.34"]).output(), "kind: DeviceClass");
}

#[test]
fn a_budget_takes_a_kubernetes_quantity() {
    let scratch = Scratch::new(&[("main.k", "a = len([n for n in range(2000)])")]);
    assert_eq!(scratch.ken("run --max-memory 1.5Gi").output(), "a: 2000\n");
    assert_has(&scratch.ken("run --max-steps 1.5k").error("budget-exceeded"), "1500");
}

#[test]
fn wrong_usage_exits_with_2_and_no_output() {
    let scratch = Scratch::new(&[("main.k", "a = 1")]);
    for args in ["", "rnu", "run --sort", "run --format xml", "run --max-steps many", "run -D"] {
        let run = scratch.ken(args);
        assert_eq!((run.code, run.stdout.as_str()), (Some(2), ""), "ken {args}");
    }
}

#[test]
fn help_and_version_go_to_standard_output() {
    let scratch = Scratch::new(&[]);
    assert_has(&scratch.ken("run --help").output(), "--path_selector");
    assert_eq!(scratch.ken("--version").output(), concat!("ken ", env!("CARGO_PKG_VERSION"), "\n"));
}

#[test]
fn a_malformed_option_is_a_faulty_input() {
    let scratch = Scratch::new(&[("main.k", "a = 1")]);
    for option in ["-D key", "-D key=", "-D =hunter2", "-E k8s"] {
        assert!(!scratch.ken(&format!("run {option}")).error("bad-option").contains("hunter2"));
    }
}

#[test]
fn a_missing_entry_gets_a_suggestion() {
    let scratch = Scratch::new(&[("main.k", "a = 1"), ("empty/a_test.k", "")]);
    assert_has(&scratch.ken("run mian.k").error("no-input"), "did you mean `main.k`?");
    assert_has(&scratch.ken("run empty").error("no-input"), "no KCL file in empty");
    assert_has(&scratch.ken_with_stdin("run - -Y none.yaml", "a = 1").error("no-input"), "none.yaml");
}

#[test]
fn an_output_file_keeps_its_content_after_an_error() {
    let scratch = Scratch::new(&[("main.k", "a = ("), ("out.yaml", "old")]);
    scratch.ken("run -o out.yaml").error("syntax");
    assert_eq!(scratch.read("out.yaml"), "old");
}

#[test]
fn a_new_project_renders_and_an_old_one_is_kept() {
    let scratch = Scratch::new(&[("old/app.k", "a = 1"), ("older/kcl.mod", "# mine")]);
    scratch.ken("init 'my \"app'").output();
    assert_has(&scratch.ken("render 'my \"app' -D env=prod").output(), "LOG_LEVEL: info");
    assert_eq!(scratch.ken("init old").stderr, "created old/kcl.mod\n");
    assert_eq!(scratch.ken("init older").stderr, "created older/main.k\ncreated older/main_test.k\n");
    assert_eq!(scratch.read("older/kcl.mod"), "# mine");
}

#[test]
fn bash_completes_flags() {
    let scratch = Scratch::new(&[]);
    let script = scratch.ken("completions bash").output()
        + "\nCOMP_WORDS=(ken render --allow-e); COMP_CWORD=2; _ken ken --allow-e render; echo ${COMPREPLY[@]}";
    let run = Run::from(scratch.command("bash", "").args(["-c", &script]).output().unwrap());
    assert_eq!(run.output(), "--allow-empty\n");
}
