//! What a tool may do, and what is shown of its errors.

use std::ffi::OsStr;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use ken_repo::tool::{self, Permissions, ToolError};

use crate::repository::object;
use crate::scratch::Scratch;
use crate::servers::{answer, serve, wait_for};

const FREE: Permissions = Permissions { is_offline: false, sandbox: None };
const OFFLINE: Permissions = Permissions { is_offline: true, sandbox: None };
const SANDBOX: Permissions = Permissions { is_offline: false, sandbox: Some(Duration::from_secs(120)) };

fn run(
    program: &str,
    arguments: &[&str],
    folder: &Scratch,
    permissions: Permissions,
) -> Result<String, ToolError> {
    let arguments: Vec<_> = arguments.iter().map(OsStr::new).collect();
    let output = tool::run(program, &arguments, &folder.path(""), permissions)?;
    Ok(String::from_utf8(output).unwrap())
}

fn shell(line: &str, folder: &Scratch, permissions: Permissions) -> Result<String, ToolError> {
    run("/bin/sh", &["-ec", line], folder, permissions)
}

#[test]
fn a_missing_tool_is_named() {
    let error =
        run("no-such-tool", &[], &Scratch::new(&[]), FREE).unwrap_err().explain("no-such-tool", "build web");
    assert_eq!(error.code.0, "missing-tool");
    assert_eq!(error.message, "ken needs `no-such-tool` to build web, and it is not on PATH");
}

#[test]
fn offline_and_the_sandbox_keep_a_tool_and_its_children_from_the_network() {
    if !crate::has("kustomize") || !crate::has("git") {
        return;
    }
    let requests = Arc::new(AtomicUsize::new(0));
    let counter = Arc::clone(&requests);
    let host = serve(move |_| {
        counter.fetch_add(1, SeqCst);
        answer(200, &[], object("ConfigMap", "remote", ""))
    });
    let folder = Scratch::new(&[("kustomization.yaml", &format!("resources: ['http://{host}/a.yaml']"))]);
    for permissions in [OFFLINE, SANDBOX] {
        assert!(matches!(run("kustomize", &["build"], &folder, permissions), Err(ToolError::Refused(_))));
        assert!(shell(&format!("git ls-remote http://{host}/a.git; true"), &folder, permissions).is_err());
    }
    assert_eq!(requests.load(SeqCst), 0);
    // The thread that asked is as free as before.
    assert!(run("kustomize", &["build"], &folder, FREE).unwrap().contains("remote"));
}

#[test]
fn in_the_sandbox_a_tool_reads_its_folder_and_writes_its_home() {
    let folder = Scratch::new(&[("input", "inside")]);
    let other = Scratch::new(&[("private", "outside")]);
    let private = other.path("private").display().to_string();
    std::os::unix::fs::symlink(&private, folder.path("link")).unwrap();
    assert_eq!(shell("cat input > ~/copy; cat ~/copy", &folder, SANDBOX).unwrap(), "inside");
    for line in ["cat link", "ls ..", "echo > input", "mkdir new", "chmod 600 link", &format!("rm {private}")]
    {
        assert!(matches!(shell(line, &folder, SANDBOX), Err(ToolError::Refused(_))), "{line}");
    }
    assert_eq!(shell("cat link", &folder, OFFLINE).unwrap(), "outside");
    assert_eq!(folder.read("input"), "inside");
}

#[test]
fn in_the_sandbox_a_tool_inherits_no_variable() {
    let listed = run("/usr/bin/env", &[], &Scratch::new(&[]), SANDBOX).unwrap();
    let names: Vec<_> = listed.lines().map(|line| line.split('=').next().unwrap()).collect();
    assert_eq!(names, ["HOME", "PATH", "TMPDIR"]);
}

#[test]
fn a_tool_is_stopped_at_its_limits_and_leaves_no_child() {
    let folder = Scratch::new(&[]);
    let stopped =
        |line: &str, permissions| shell(line, &folder, permissions).unwrap_err().explain("sh", "run").message;
    let hurried = Permissions { sandbox: Some(Duration::from_millis(200)), ..FREE };
    assert_eq!(
        stopped("sleep 600 & sleep 600", hurried),
        "sh could not run: it was stopped at its time limit of 200ms"
    );
    assert_eq!(stopped("yes", FREE), "sh could not run: it printed more than 256 MiB");
    let child = shell("sleep 600 & echo $!", &folder, SANDBOX).unwrap();
    wait_for("the child's end", || {
        let state = std::fs::read_to_string(format!("/proc/{}/stat", child.trim())).unwrap_or_default();
        (state.is_empty() || state.contains(") Z ")).then_some(())
    });
}

#[test]
fn an_error_of_kustomize_quotes_no_secret() {
    if !crate::has("kustomize") {
        return;
    }
    let secret = object("Secret", "db", "stringData: {motto: marmalade}");
    let patch = "patches:\n- patch: |\n    stringData:\n      motto: marmalade\n";
    for (kustomization, resource) in [
        ("resources: [a.yaml]", secret.replace("name: db,", "")),
        ("resources: [a.yaml]", secret.replace("kind: Secret,", "")),
        (
            "resources: [a.yaml]",
            secret.replace("apiVersion: v1, kind: Secret,", "").replace("stringData", "spec"),
        ),
        ("resources: [a.yaml]", secret.replace("name: db", "name: [db]")),
        (&format!("resources: [a.yaml]\n{patch}"), object("ConfigMap", "a", "")),
        ("resources: [a.yaml]\nsecretGenerator: [{name: a, literals: marmalade-jam}]", secret.clone()),
        ("secretGenerator: [{name: a, literals: [marmalade]}]", String::new()),
        ("secretGenerator: [{name: a, literals: [a=marmalade, a=marmalade]}]", String::new()),
    ] {
        let folder = Scratch::new(&[("kustomization.yaml", kustomization), ("a.yaml", &resource)]);
        let error =
            run("kustomize", &["build"], &folder, OFFLINE).unwrap_err().explain("kustomize", "build web");

        assert!(!error.message.contains("marmala") && error.message.len() > 50, "{}", error.message);
    }
}

/// `PATH` cannot be changed within a process, so this test runs itself again.
#[test]
fn a_shim_picks_its_version_by_the_working_directory() {
    if std::env::var_os("HAS_SHIMS").is_some() {
        assert_eq!(run("greet", &[], &Scratch::new(&[]), OFFLINE).unwrap(), "version 2\n");
        let error = run("greet", &[], &Scratch::new(&[]), SANDBOX).unwrap_err().explain("greet", "run");
        return assert!(error.message.contains("shim"), "{}", error.message);
    }
    let project = Scratch::new(&[
        ("mise.toml", "2"),
        ("bin/mise", "#!/bin/sh\nversion=$(cat mise.toml) && echo $PWD/installs/$version/$2\n"),
        ("installs/2/greet", "#!/bin/sh\necho version 2\n"),
    ]);
    project.shell("chmod +x bin/mise installs/2/greet; mkdir shims; ln -s ../bin/mise shims/greet");
    let mut again = project.command(std::env::current_exe().unwrap().to_str().unwrap(), "");
    again.arg("a_shim_picks").env("HAS_SHIMS", "1").env("PATH", "shims:/usr/bin:/bin");
    let report = String::from_utf8(again.output().unwrap().stdout).unwrap();
    assert!(report.contains("ok. 1 passed"), "{report}");
}
