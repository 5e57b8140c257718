//! Programs that run away, and workers that die.

use std::fs;

use serde_json::{Value as Json, json};

use crate::harness::{Scratch, Server, eventually, giving};

/// One program, whose work is the square of `n`.
pub fn spinning(n: u64) -> Json {
    let count = giving("len([1 for _ in _all if all x in _all {x >= 0}])");
    json!({"source": format!("_all = range(min(option('params').n, 100000))\n{count}"), "params": {"n": n}})
}

fn workers_of(server: &Server) -> Vec<String> {
    let parent = format!("PPid:\t{}\n", server.process.0.id());
    let processes = fs::read_dir("/proc").unwrap().map(|entry| entry.unwrap().path());
    let is_worker = |status: String| status.contains(&parent) && !status.contains("zombie");
    let own = processes.filter(|folder| fs::read_to_string(folder.join("status")).is_ok_and(is_worker));
    own.map(|folder| folder.file_name().unwrap().to_string_lossy().into_owned()).collect()
}

#[test]
fn runaways_hold_up_neither_another_program_nor_their_own() {
    let scratch = Scratch::new();
    let mut server = scratch.serve("--workers 1 --max-steps 1T");
    let id = server.process.0.id();
    std::thread::scope(|scope| {
        // More than there are workers for. Each would take hours.
        let runaway = || drop(server.try_call(crate::harness::request(spinning(1_000_000))));
        let runaways: Vec<_> = (0..5).map(|_| scope.spawn(runaway)).collect();
        let answers = scope.spawn(|| {
            eventually(|| (server.metric("busy_workers") >= 3).then_some(()));
            [json!({"source": giving("1")}), spinning(3)].map(|spec| server.value(spec))
        });
        let (answers, most) = (answers.join(), workers_of(&server).len());
        let have_ended = runaways.iter().any(|call| call.is_finished());
        scratch.run("kill", &format!("-KILL {id}"));
        assert_eq!(answers.unwrap(), [Ok(json!(1)), Ok(json!(3))]);
        assert!(!have_ended && most <= 4, "{most} workers");
    });
    server.process.0.wait().unwrap();
}

#[test]
fn a_budget_stops_a_program_and_names_its_line() {
    let scratch = Scratch::new();
    let server = scratch.serve("--max-steps 1M --max-memory 4Mi --max-output 1000");
    server.assert_fatal(spinning(10_000), &["step budget", "prog.k:2"]);
    server.assert_fatal(json!({"source": giving("'x' * 8000000")}), &["memory budget", "prog.k:1"]);
    server.assert_fatal(json!({"source": giving("'x' * 2000")}), &["--max-output"]);
    assert_eq!(server.value(spinning(3)), Ok(json!(3)));
}

#[test]
fn a_worker_is_confined_and_its_death_is_fatal_to_its_own_call_alone() {
    let scratch = Scratch::new();
    let server = scratch.serve("--max-steps 1T");
    assert_eq!(server.value(spinning(2)), Ok(json!(2)));
    let [worker] = &workers_of(&server)[..] else { panic!("not one worker") };
    assert!(fs::read_to_string(format!("/proc/{worker}/status")).unwrap().contains("Seccomp:\t2"));
    std::thread::scope(|scope| {
        let call = scope.spawn(|| server.value(spinning(1_000_000)));
        let is_running =
            || fs::read_to_string(format!("/proc/{worker}/status")).unwrap().contains("(running)");
        eventually(|| (server.metric("busy_workers") == 1 && is_running()).then_some(()));
        scratch.run("kill", &format!("-KILL {worker}"));
        assert!(call.join().unwrap().unwrap_err().contains("worker-failed"));
    });
    assert_eq!(server.value(spinning(3)), Ok(json!(3)));
}
