//! The worker's side of the sandbox: it confines itself, and then carries out the host's orders.

mod cache;
#[cfg(feature = "checks")]
mod check;
#[cfg_attr(not(target_os = "linux"), path = "unconfined.rs")]
mod confine;
mod link;
mod orders;

use std::rc::Rc;
use std::sync::Arc;

use ken::{Compiled, Diagnostic, Input, Project, SourceMap};

use self::cache::Cache;
use self::link::{HostFiles, ask, decode, receive, send};
use crate::WORKER_NAME;
use crate::task::TaskHandler;
use crate::wire::{Message, Order, Question};

type NoHandler = fn(Result<&Compiled, &[Diagnostic]>, &SourceMap, &[u8]) -> Vec<u8>;

/// If this process was started as a worker, serves its host and never returns. Call it first in `main`.
pub fn become_worker_if_asked() {
    start(None::<fn(&[u8]) -> NoHandler>, None);
}

/// As [`become_worker_if_asked`], for a binary that delegates [`Task`](crate::Task)s.
#[doc(hidden)]
pub fn become_worker_for_tasks(handler: TaskHandler) {
    start(None::<fn(&[u8]) -> NoHandler>, Some(handler));
}

/// As [`become_worker_if_asked`], for a binary that has [`Worker`](crate::Worker)s.
///
/// `make_handler` is given the worker's setup. The handler turns the payload of each [`Call`](crate::Call)
/// into its reply, given the program or its errors, and the texts that diagnostics point into. Both run
/// confined: a thread, a file or a socket ends the worker.
pub fn become_worker_if_asked_with<H>(make_handler: impl FnOnce(&[u8]) -> H)
where
    H: FnMut(Result<&Compiled, &[Diagnostic]>, &SourceMap, &[u8]) -> Vec<u8>,
{
    start(Some(make_handler), None);
}

fn start<H>(make_handler: Option<impl FnOnce(&[u8]) -> H>, task_handler: Option<TaskHandler>)
where
    H: FnMut(Result<&Compiled, &[Diagnostic]>, &SourceMap, &[u8]) -> Vec<u8>,
{
    if std::env::args_os().next().is_none_or(|name| name != WORKER_NAME) {
        return;
    }
    std::panic::set_hook(Box::new(|panic| {
        send(&Message::Panicked(&panic.location().map(ToString::to_string).unwrap_or_default()));
        std::process::exit(1);
    }));
    // The first look at the stack reads /proc, so it comes before the filter.
    ken_source::with_large_stack(|| {
        if let Err(reason) = confine::confine(decode(&receive())) {
            refuse(&reason);
        }
        send(&Message::Confined);
        match (decode(&receive()), make_handler) {
            (Order::Render(order), _) => orders::render(*order),
            #[cfg(feature = "checks")]
            (Order::Check(order), _) => check::check(*order),
            (Order::Transform(order), _) => orders::transform(*order),
            (Order::Task(order), _) => match task_handler {
                Some(handler) => orders::task(*order, handler),
                None => refuse("this program's workers take no tasks"),
            },
            (Order::Judge(order), _) => orders::judge(*order),
            (Order::Probe(probe), _) => {
                probe.attempt();
                send(&Message::Replied(&[]));
            }
            (Order::Serve { cache, setup }, Some(make)) => serve(Cache::new(cache), make(setup)),
            _ => refuse("this program's workers take no calls"),
        }
        std::process::exit(0)
    })
}

fn refuse(reason: &str) -> ! {
    send(&Message::Refused(reason));
    std::process::exit(1)
}

/// The host's program, unless the host cannot open it.
fn input() -> Option<Input> {
    let project = decode::<Option<Project>>(&ask(Question::Project))?;
    Some(Input { files: Rc::new(HostFiles::default()), project, sources: Arc::default() })
}

fn serve(
    mut cache: Cache,
    mut handler: impl FnMut(Result<&Compiled, &[Diagnostic]>, &SourceMap, &[u8]) -> Vec<u8>,
) {
    loop {
        let frame = receive();
        let Order::Call { key, overrides, payload } = decode(&frame) else { return };
        let name = (key.to_owned(), overrides);
        let reply = match cache.get(&name) {
            Some(compiled) => handler(Ok(compiled), &compiled.program().sources, payload),
            None => match input() {
                Some(input) => match Compiled::new(&input, &name.1) {
                    Ok(compiled) => handler(Ok(cache.insert(name, compiled)), &input.sources, payload),
                    // Not cached, since the cause may be a file that could not be read just then.
                    Err(errors) => handler(Err(&errors), &input.sources, payload),
                },
                None => Vec::new(),
            },
        };
        send(&Message::Replied(&reply));
    }
}
