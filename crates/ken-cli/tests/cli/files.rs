//! What a program can read, and how output is written.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Stdio;

use crate::scratch::{KEN, Run, Scratch, assert_has};

fn module_beside_a_private_file() -> Scratch {
    Scratch::new(&[("app/kcl.mod", ""), ("app/data/motd.txt", "hello"), ("private/key.k", "key = 'hunter2'")])
}

fn read(scratch: &Scratch, path: &str) -> Run {
    scratch.write("app/main.k", format!("import file\ntext = file.read('{path}')"));
    scratch.ken("run app")
}

#[track_caller]
fn assert_refused(run: Run, reason: &str) {
    assert_eq!((run.code, run.stdout.as_str()), (Some(1), ""));
    assert_has(&run.stderr, reason);
    assert!(!run.stderr.contains("hunter2"));
}

#[test]
fn paths_and_links_that_lead_outside_are_refused() {
    let scratch = module_beside_a_private_file();
    symlink("../private/key.k", scratch.path("app/file-link")).unwrap();
    symlink(scratch.path("private"), scratch.path("app/folder_link")).unwrap();
    symlink("../private/absent", scratch.path("app/dangling")).unwrap();
    let absolute = scratch.path("private/key.k");
    for path in ["../private/key.k", absolute.to_str().unwrap(), "file-link", "folder_link/key.k", "dangling"]
    {
        assert_refused(read(&scratch, path), "outside");
    }
    scratch.write("app/main.k", "import folder_link\nkey = folder_link.key");
    assert_refused(scratch.ken("run app"), "outside");
    scratch.write("app/main.k", "import data\na = 1");
    symlink("../../private/key.k", scratch.path("app/data/key.k")).unwrap();
    assert_refused(scratch.ken("run app"), "outside");
    assert_refused(scratch.ken("run app/data/key.k"), "outside");
}

#[test]
fn links_inside_the_module_are_followed() {
    let scratch = module_beside_a_private_file();
    symlink("data", scratch.path("app/alias")).unwrap();
    symlink("alias/motd.txt", scratch.path("app/motd")).unwrap();
    symlink("nobody@host.1234", scratch.path("app/.#main.k")).unwrap();
    symlink("app", scratch.path("checkout")).unwrap();
    for path in ["alias/motd.txt", "motd"] {
        assert_eq!(read(&scratch, path).output(), "text: hello\n");
    }
    assert_eq!(scratch.ken("run checkout/main.k").output(), "text: hello\n");
}

#[test]
fn endless_links_and_pipes_are_errors_and_not_waits() {
    let scratch = module_beside_a_private_file();
    symlink("loop", scratch.path("app/loop")).unwrap();
    assert_refused(read(&scratch, "loop"), "links");
    assert!(scratch.command("mkfifo", "app").arg("pipe").status().unwrap().success());
    assert_refused(read(&scratch, "pipe"), "a pipe or a device");
    assert_refused(scratch.ken("run app/pipe"), "a pipe or a device");
}

#[test]
fn output_does_not_depend_on_where_the_module_is() {
    let program = "import file\npaths = [file.current(), file.modpath(), file.workdir()]";
    let scratch = Scratch::new(&[("one/kcl.mod", ""), ("one/dev/main.k", program)]);
    assert_eq!(
        scratch.ken_in("one/dev", "run").output(),
        "paths:\n- /module/dev/main.k\n- /module\n- /module/dev\n"
    );
    assert_eq!(scratch.ken("run one/dev").output(), "paths:\n- /module/dev/main.k\n- /module\n- /module\n");
}

#[test]
fn a_file_saved_on_windows_gives_the_same_output() {
    let scratch = Scratch::new(&[
        ("main.k", "\u{feff}a = '''x\r\ny'''\r\nif a:\r\n    b = 1"),
        ("kcl.mod", "\u{feff}[package]\r\n"),
    ]);
    assert_eq!(scratch.ken("run").output(), "a: |-\n  x\n  y\nb: 1\n");
}

#[test]
fn an_output_file_keeps_its_link_and_permissions() {
    let scratch = Scratch::new(&[("main.k", "a = 1"), ("out/real.yaml", "old")]);
    fs::set_permissions(scratch.path("out/real.yaml"), Permissions::from_mode(0o600)).unwrap();
    symlink("out/real.yaml", scratch.path("link.yaml")).unwrap();
    assert_eq!(scratch.ken("run -o link.yaml").output(), "");
    assert_eq!(scratch.read("out/real.yaml"), "a: 1\n");
    assert_eq!(fs::metadata(scratch.path("out/real.yaml")).unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(fs::read_dir(scratch.path("out")).unwrap().count(), 1);
    assert_has(&scratch.ken("run -o absent/out.yaml").error("cannot-write"), "create its folder");
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_an_error() {
    let scratch = Scratch::new(&[("main.k", "a = 1")]);
    let full = File::options().write(true).open("/dev/full").unwrap();
    let run = Run::from(scratch.command(KEN, "").arg("run").stdout(full).output().unwrap());
    assert_has(&run.error("cannot-write"), "No space left");
}

#[test]
fn a_reader_that_has_gone_is_no_error() {
    let scratch = Scratch::new(&[("main.k", "a = range(100000)")]);
    let mut child =
        scratch.command(KEN, "").arg("run").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let run = Run::from(child.wait_with_output().unwrap());
    assert_eq!((run.code, run.stderr.as_str()), (Some(0), ""));
}

/// The cap is 1 GiB, and the stack that a build for debugging reserves on top of a release's.
#[test]
#[cfg(target_os = "linux")]
fn under_a_memory_cap_the_budget_speaks_first() {
    let scratch = Scratch::new(&[("main.k", "a = len('x' * 500000000)")]);
    File::create(scratch.path("sparse.yaml")).unwrap().set_len(3 << 30).unwrap();
    let cap = if cfg!(debug_assertions) { 7 << 18 } else { 1 << 20 };
    let capped = |args: &str| {
        let script = format!("ulimit -v {cap}; MIMALLOC_ARENA_RESERVE=64MiB exec \"$0\" {args}");
        Run::from(scratch.command("bash", "").args(["-c", &script, KEN]).output().unwrap())
    };
    assert_has(&capped("run").error("budget-exceeded"), &format!("memory budget of {}", cap * 256));
    assert_has(&capped("vet sparse.yaml").error("cannot-read"), "larger than 1 GiB");

    // A second large stack may not fit, and the one thread then does all the work.
    let many = "items = [{apiVersion = 'v1', kind = 'Secret', metadata.name = 's${n}'} for n in range(400)]";
    scratch.write("many.k", many);
    let manifests = capped("render many.k").output().to_owned();
    assert_eq!(manifests.matches("kind: Secret").count(), 400);
    scratch.write("many.yaml", manifests);
    capped("vet many.yaml").output();
}
