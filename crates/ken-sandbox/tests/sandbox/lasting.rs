//! Workers that take many calls.

use std::sync::Arc;
use std::time::Duration;

use ken::{Diagnostic, Input};
use ken_sandbox::{Call, Error, Sandbox, Worker};
use rustix::process::{Pid, Signal, kill_process};

use crate::handler::{CALL, program, tell, worker};
use crate::{eventually, has_ended, status};

crate::tests![
    a_program_is_opened_once_and_carries_nothing_over,
    overrides_are_part_of_a_programs_name,
    the_cache_drops_what_was_used_longest_ago,
    files_are_read_anew_for_each_call,
    faults_leave_the_worker_running,
    a_killed_worker_fails_one_call_at_most,
    a_runaway_holds_up_no_other_worker,
    memory_is_limited,
    a_worker_that_has_grown_is_replaced,
    memory_stays_flat,
];

const COUNTING: &str = r#"
schema Bag:
    items: [int] = [0]
    check:
        len(items) < 3, "too full"
_bag = Bag {}
made = len(Bag.instances())
_bag.items += [option("n")]
assert option("n") != 13, "unlucky"
items = _bag.items
"#;

/// Whether the program had to be opened.
fn misses(worker: &mut Worker, key: &str) -> bool {
    let mut opened = false;
    let open = || {
        opened = true;
        program("a = 1")
    };
    assert_eq!(worker.call(Call { key, ..CALL }, open).unwrap(), b"a: 1\n");
    opened
}

fn a_program_is_opened_once_and_carries_nothing_over() {
    let mut lasting = worker();
    assert_eq!([misses(&mut lasting, "a"), misses(&mut lasting, "a")], [true, false]);
    assert_eq!(tell(&mut lasting, COUNTING, "run 1").unwrap(), "made: 1\nitems:\n- 0\n- 1\n");
    for order in ["run 2", "run 13", "run 3", "run text", "run 4"] {
        assert_eq!(tell(&mut lasting, COUNTING, order), tell(&mut worker(), COUNTING, order));
    }
}

fn overrides_are_part_of_a_programs_name() {
    let mut worker = worker();
    for (overrides, output) in [(vec![], "a: 1\n"), (vec!["a=2".to_owned()], "a: 2\n"), (vec![], "a: 1\n")] {
        assert_eq!(
            worker.call(Call { overrides: &overrides, ..CALL }, || program("a = 1")).unwrap(),
            output.as_bytes()
        );
    }
}

fn the_cache_drops_what_was_used_longest_ago() {
    let mut room_for_two = Sandbox::new();
    room_for_two.cache = 40 << 10;
    let mut worker = room_for_two.worker(Arc::default());
    let missed = ["a", "b", "a", "c", "a", "b"].map(|key| misses(&mut worker, key));
    assert_eq!(missed, [true, true, false, true, false, true]);
}

fn files_are_read_anew_for_each_call() {
    let mut worker = worker();
    for text in ["one", "two"] {
        let files = [("main.k", "import file\ntext = file.read('data')"), ("data", text)];
        let reply = worker.call(CALL, || Ok(Input::from_memory(files, &["main.k"])));
        assert_eq!(reply.unwrap(), format!("text: {text}\n").as_bytes());
    }
}

fn faults_leave_the_worker_running() {
    let mut worker = worker();
    assert!(tell(&mut worker, "a = 1\nb = c", "run 0").unwrap().contains("main.k:2:5"));
    let id = worker.id();
    let fault = Box::new(Diagnostic::error(ken_source::Code("cannot-read"), "gone"));
    assert_eq!(worker.call(CALL, || Err(fault.clone())), Err(Error::Input(fault)));
    assert!(misses(&mut worker, CALL.key));
    assert_eq!(worker.id(), id);
}

fn a_killed_worker_fails_one_call_at_most() {
    let kill = |id: u32| kill_process(Pid::from_raw(id as i32).unwrap(), Signal::KILL).unwrap();
    let setup = "s".repeat(200_000);
    let mut worker = Sandbox::new().worker(setup.as_bytes().into());
    assert_eq!(tell(&mut worker, "", "setup ").unwrap(), setup);
    let idle = worker.id().unwrap();
    kill(idle);
    eventually(|| has_ended(idle));
    assert_eq!(tell(&mut worker, "", "setup ").unwrap(), setup);

    let busy = worker.id().unwrap();
    let open = || {
        kill(busy);
        program("")
    };
    let error = worker.call(Call { key: "new", ..CALL }, open).unwrap_err();
    assert_eq!(error.to_string(), "the sandboxed worker ended without an answer (signal: 9 (SIGKILL))");
    assert_eq!(tell(&mut worker, "", "setup ").unwrap(), setup);

    let last = worker.id().unwrap();
    drop(worker);
    assert_eq!(status(last, "State"), None, "not even a zombie is left");
}

fn a_runaway_holds_up_no_other_worker() {
    let (mut runaway, timeout) = (worker(), Duration::from_secs(2));
    misses(&mut runaway, CALL.key);
    let id = runaway.id().unwrap();
    std::thread::scope(|scope| {
        let stopped =
            scope.spawn(|| runaway.call(Call { payload: b"spin ", timeout, ..CALL }, || program("")));
        let mut other = worker();
        while !stopped.is_finished() {
            assert_eq!(tell(&mut other, "a = 1", "run 0").unwrap(), "a: 1\n");
            std::thread::sleep(Duration::from_millis(50));
        }
        assert_eq!(stopped.join().unwrap(), Err(Error::TimedOut(timeout)));
    });
    assert!(has_ended(id) && misses(&mut runaway, CALL.key));
}

fn memory_is_limited() {
    let mut sandbox = Sandbox::new();
    sandbox.memory = 64 << 20;
    // The host sees the first, and the kernel refuses the second.
    for order in ["hold 1500000000", "reserve 4000000000"] {
        assert_eq!(tell(&mut sandbox.worker(Arc::default()), "", order), Err(Error::OutOfMemory(64 << 20)));
    }
}

fn a_worker_that_has_grown_is_replaced() {
    let mut worker = worker();
    tell(&mut worker, "", "hold 300000000").unwrap();
    assert_eq!(worker.id(), None);
}

fn memory_stays_flat() {
    let mut small_cache = Sandbox::new();
    small_cache.cache = 200 << 10;
    let mut worker = small_cache.worker(Arc::default());
    let mut kibibytes_after = |calls: std::ops::Range<usize>| {
        for n in calls {
            let code = if n % 8 == 0 { format!("# {n}{COUNTING}") } else { COUNTING.to_owned() };
            tell(&mut worker, &code, &format!("run {}", n % 20)).unwrap();
        }
        let id = worker.id().unwrap();
        (id, status(id, "RssAnon").unwrap().trim_end_matches(" kB").parse::<usize>().unwrap())
    };
    let (warm, later) = (kibibytes_after(0..500), kibibytes_after(500..4500));
    assert!(warm.0 == later.0 && later.1 < warm.1 + 128, "{warm:?} grew to {later:?}");
}
