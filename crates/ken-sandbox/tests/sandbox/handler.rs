//! What the tests' workers do for a call: evaluate, or misbehave as a broken evaluator might.

use std::hint::black_box;
use std::io::{Read, Write};
use std::os::unix::process::CommandExt;
use std::sync::Arc;
use std::time::Duration;

use ken::diagnostics::{self, Style};
use ken::{Compiled, Diagnostic, Input, Options, SourceMap};
use ken_sandbox::{Call, Error, Sandbox, Worker};

pub const CALL: Call =
    Call { key: "", overrides: &[], payload: b"run 0", timeout: Duration::MAX, most_reply_bytes: 1 << 20 };

pub fn worker() -> Worker {
    Sandbox::new().worker(Arc::default())
}

pub fn program(code: &str) -> Result<Input, Box<Diagnostic>> {
    Ok(Input::from_memory([("main.k", code)], &["main.k"]))
}

/// Has `worker` carry out `order` with the program `code`.
pub fn tell(worker: &mut Worker, code: &str, order: &str) -> Result<String, Error> {
    let reply = worker.call(Call { key: code, payload: order.as_bytes(), ..CALL }, || program(code))?;
    Ok(String::from_utf8(reply).unwrap())
}

pub fn make(
    setup: &[u8],
) -> impl FnMut(Result<&Compiled, &[Diagnostic]>, &SourceMap, &[u8]) -> Vec<u8> + use<> {
    let setup = setup.to_vec();
    move |compiled, sources, payload| match (
        compiled,
        str::from_utf8(payload).unwrap().split_once(' ').unwrap(),
    ) {
        (Err(errors), _) => diagnostics::text(errors, sources, Style::default()).into(),
        (Ok(compiled), ("run", argument)) => {
            let mut options = Options::default();
            options.arguments.push(("n".into(), argument.into()));
            let report = compiled.run(&options);
            report
                .output
                .unwrap_or_else(|| diagnostics::text(&report.diagnostics, sources, Style::default()))
                .into()
        }
        (_, ("setup", _)) => setup.clone(),
        (_, (order, argument)) => misbehave(order, argument).into(),
    }
}

pub fn misbehave(order: &str, argument: &str) -> String {
    match order {
        "read" => return std::fs::read_to_string(argument).unwrap(),
        "write" => std::fs::write(argument, "written").unwrap(),
        "connect" => drop(std::net::TcpStream::connect(argument).unwrap()),
        "exec" => panic!("{}", std::process::Command::new(argument).exec()),
        "thread" => std::thread::spawn(|| ()).join().unwrap(),
        "environment" => return std::env::vars_os().count().to_string(),
        "panic" => panic!("{argument}"),
        "spin" => loop {
            black_box(());
        },
        "hold" => std::mem::forget(black_box(vec![1_u8; argument.parse().unwrap()])),
        "reserve" => std::mem::forget(black_box(Vec::<u8>::with_capacity(argument.parse().unwrap()))),
        "reply" => return "x".repeat(argument.parse().unwrap()),
        "send" => {
            send(&argument.split(' ').map(|byte| byte.parse().unwrap()).collect::<Vec<u8>>());
            return misbehave("spin", "");
        }
        // The question that `Files::read` asks, with a path that was not normalised.
        "ask" => {
            let question = [&[2, 1, argument.len() as u8], argument.as_bytes()].concat();
            send(&[&(question.len() as u64).to_le_bytes(), question.as_slice()].concat());
            let mut answer = [0; 256];
            let length = std::io::stdin().read(&mut answer).unwrap();
            return String::from_utf8_lossy(&answer[..length]).into_owned();
        }
        _ => panic!("there is no order {order}"),
    }
    String::new()
}

fn send(bytes: &[u8]) {
    std::io::stdout().write_all(bytes).and_then(|()| std::io::stdout().flush()).unwrap();
}
