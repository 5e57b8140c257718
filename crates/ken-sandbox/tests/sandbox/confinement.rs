//! What the kernel keeps from a worker, and what a host does not believe of it.

use std::io::{BufRead, BufReader, ErrorKind, Write};
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};
use std::rc::Rc;
use std::time::Duration;
use std::{env, fs};

use ken::{Files, Input};
use ken_sandbox::{Call, Error, Sandbox};
use ken_source::{DirEntry, FileError, FileKind};
use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};

use crate::handler::{CALL, misbehave, program, tell, worker};
use crate::{eventually, has_ended, status};

crate::tests![
    the_kernel_stops_open,
    the_kernel_stops_socket,
    the_kernel_stops_exec_and_threads,
    a_worker_inherits_nothing_and_has_limits,
    a_busy_worker_dies_with_its_host,
    a_worker_outlives_the_thread_that_started_it,
    the_self_test_fails_unless_the_kernel_enforces_the_filter,
    a_program_that_is_no_worker_is_refused,
    malformed_replies_end_the_worker,
    paths_from_a_worker_must_be_normalised,
    a_panic_gives_its_place_and_not_its_message,
];

/// Some tests need a host that they can kill, or take seccomp from.
pub fn become_host_if_asked() {
    let Ok(role) = env::var("SANDBOX_TEST_HOST") else { return };
    let say = |line: String| writeln!(std::io::stdout(), "{line}").unwrap();
    if let Ok(errno) = role.parse() {
        let (rules, architecture) =
            ([(libc::SYS_seccomp, Vec::new())], env::consts::ARCH.try_into().unwrap());
        let filter =
            SeccompFilter::new(rules.into(), SeccompAction::Allow, SeccompAction::Errno(errno), architecture);
        seccompiler::apply_filter(&BpfProgram::try_from(filter.unwrap()).unwrap()).unwrap();
        say(Sandbox::new().self_test().unwrap_err().to_string());
    } else {
        let mut worker = worker();
        tell(&mut worker, "", "run 0").unwrap();
        say(worker.id().unwrap().to_string());
        tell(&mut worker, "", "spin ").unwrap_err();
    }
    std::process::exit(0);
}

fn host(role: &str) -> Command {
    let mut command = Command::new(env::current_exe().unwrap());
    command.env("SANDBOX_TEST_HOST", role).stdout(Stdio::piped());
    command
}

#[track_caller]
fn assert_killed(order: &str) {
    let error = tell(&mut worker(), "", order).unwrap_err();
    assert_eq!(
        error.to_string(),
        "the sandboxed worker was killed by the kernel for a forbidden system call"
    );
}

fn the_kernel_stops_open() {
    let folder = tempfile::tempdir().unwrap();
    let [old, new] = ["old", "new"].map(|name| folder.path().join(name).display().to_string());
    fs::write(&old, "private").unwrap();
    assert_killed(&format!("read {old}"));
    assert_killed(&format!("write {new}"));
    assert!(!fs::exists(&new).unwrap());
    assert_eq!(misbehave("read", &old), "private", "the same code works outside the sandbox");
}

fn the_kernel_stops_socket() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    listener.set_nonblocking(true).unwrap();
    assert_killed(&format!("connect {address}"));
    assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
    misbehave("connect", &address);
    eventually(|| listener.accept().is_ok());
}

fn the_kernel_stops_exec_and_threads() {
    let folder = tempfile::tempdir().unwrap();
    let (script, mark) = (folder.path().join("script"), folder.path().join("script.ran"));
    fs::write(&script, "#!/bin/sh\n: > \"$0.ran\"\n").unwrap();
    fs::set_permissions(&script, fs::Permissions::from_mode(0o755)).unwrap();
    assert_killed(&format!("exec {}", script.display()));
    assert!(!mark.exists());
    assert!(Command::new(&script).status().unwrap().success() && mark.exists());
    assert_killed("thread ");
}

fn a_worker_inherits_nothing_and_has_limits() {
    let inherited = tempfile::tempfile().unwrap();
    rustix::io::fcntl_setfd(&inherited, rustix::io::FdFlags::empty()).unwrap();
    let mut worker = worker();
    assert_eq!(tell(&mut worker, "", "environment ").unwrap(), "0");
    let id = worker.id().unwrap();
    for (field, value) in [("Name", "ken-sandbox"), ("Seccomp", "2"), ("NoNewPrivs", "1"), ("Threads", "1")] {
        assert_eq!(status(id, field).unwrap(), value);
    }
    let limits = fs::read_to_string(format!("/proc/{id}/limits")).unwrap();
    let hard =
        |name| limits.lines().find_map(|line| line.strip_prefix(name)?.split_whitespace().nth(1)).unwrap();
    assert_eq!((hard("Max cpu time"), hard("Max core file size"), hard("Max open files")), ("122", "0", "0"));
    assert!(hard("Max address space").parse::<u64>().is_ok());
    match fs::read_dir(format!("/proc/{id}/fd")) {
        Ok(descriptors) => {
            let links: Vec<_> = descriptors.map(|it| fs::read_link(it.unwrap().path()).unwrap()).collect();
            assert!(
                links.len() == 3 && links.iter().all(|it| it.to_string_lossy().starts_with("pipe:")),
                "{links:?}"
            );
        }
        // Only root may look into a process that cannot be dumped.
        Err(error) => assert_eq!(error.kind(), ErrorKind::PermissionDenied),
    }
}

fn a_busy_worker_dies_with_its_host() {
    let mut host = host("busy").spawn().unwrap();
    let id = BufReader::new(host.stdout.take().unwrap()).lines().next().unwrap().unwrap().parse().unwrap();
    // An idle worker would end anyway, at the end of its pipe.
    let user_ticks = || {
        let fields = fs::read_to_string(format!("/proc/{id}/stat")).unwrap();
        fields.split(' ').nth(13).unwrap().parse::<u64>().unwrap()
    };
    let before = user_ticks();
    eventually(|| user_ticks() > before + 5);
    host.kill().and_then(|()| host.wait()).unwrap();
    eventually(|| has_ended(id));
}

fn a_worker_outlives_the_thread_that_started_it() {
    let start = || {
        let mut worker = worker();
        tell(&mut worker, "", "run 0").unwrap();
        worker
    };
    let mut worker = std::thread::spawn(start).join().unwrap();
    let id = worker.id();
    std::thread::sleep(Duration::from_millis(100));
    tell(&mut worker, "", "run 0").unwrap();
    assert_eq!(worker.id(), id);
}

fn the_self_test_fails_unless_the_kernel_enforces_the_filter() {
    Sandbox::new().self_test().unwrap();
    let verdict = |errno: i32| String::from_utf8(host(&errno.to_string()).output().unwrap().stdout).unwrap();
    assert!(verdict(libc::ENOSYS).starts_with("cannot start a sandbox: cannot install its seccomp filter"));
    assert_eq!(verdict(0), "cannot start a sandbox: the kernel lets a worker call `open`\n");
}

fn a_program_that_is_no_worker_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let (missing, silent) = (folder.path().join("missing"), folder.path().join("silent"));
    fs::write(&silent, "#!/bin/sh\n").unwrap();
    fs::set_permissions(&silent, fs::Permissions::from_mode(0o755)).unwrap();
    for program in [missing, silent] {
        assert!(matches!(Sandbox::with_program(program).self_test(), Err(Error::Unavailable(_))));
    }
}

fn malformed_replies_end_the_worker() {
    let mut worker = worker();
    let (endless, unknown, cut_short) =
        ("255 255 255 255 255 255 255 127", "1 0 0 0 0 0 0 0 99", "2 0 0 0 0 0 0 0 4 9");
    for order in [format!("send {endless}"), format!("send {unknown}"), format!("send {cut_short}")] {
        assert!(matches!(tell(&mut worker, "", &order), Err(Error::BadReply(_))), "{order}");
        assert_eq!(worker.id(), None);
    }
    assert_eq!(tell(&mut worker, "", "reply 1048576").unwrap().len(), CALL.most_reply_bytes);
    assert!(matches!(tell(&mut worker, "", "reply 1048577"), Err(Error::BadReply(_))));
    let half_a_frame =
        Call { payload: b"send 9 0 0 0 0 0 0 0 4", timeout: Duration::from_millis(200), ..CALL };
    assert!(matches!(worker.call(half_a_frame, || program("")), Err(Error::TimedOut(_))));
}

/// Gives the path itself as the content of any file.
struct Trusting;

impl Files for Trusting {
    fn read(&self, path: &str) -> Result<Vec<u8>, FileError> {
        Ok(format!("# content of {path}").into())
    }

    fn list(&self, _: &str) -> Result<Vec<DirEntry>, FileError> {
        Ok(Vec::new())
    }

    fn kind(&self, _: &str) -> Result<FileKind, FileError> {
        Ok(FileKind::File)
    }
}

fn paths_from_a_worker_must_be_normalised() {
    let is_read = |path: &str| {
        let (order, open) =
            (format!("ask {path}"), || Ok(Input { files: Rc::new(Trusting), ..program("")? }));
        let answer = worker().call(Call { payload: order.as_bytes(), ..CALL }, open).unwrap();
        String::from_utf8(answer).unwrap().contains("content of")
    };
    assert!(is_read("/module/data"));
    assert!(!["/module/../data", "data", "/module//data", ""].into_iter().any(is_read));
}

fn a_panic_gives_its_place_and_not_its_message() {
    let error = tell(&mut worker(), "", "panic hunter2").unwrap_err().to_string();
    assert!(
        error.contains("panicked at") && error.contains("handler.rs") && !error.contains("hunter2"),
        "{error}"
    );
}
