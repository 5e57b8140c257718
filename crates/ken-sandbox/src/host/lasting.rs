//! A worker that compiles each program once, and evaluates it for many calls.

use std::sync::Arc;
use std::time::{Duration, Instant};

use ken::{Diagnostic, Input};

use super::Sandbox;
use super::answers::Answers;
use super::process::{Process, TICK};
use crate::Error;
use crate::wire::{Message, Order};

/// The kernel counts CPU time over a process's whole life. So a process is replaced after this much work, and its CPU
/// limit is this plus one call's timeout.
const WORKING_LIFE: Duration = Duration::from_secs(60);
/// A process that holds this much more than twice its cache between calls is replaced, to free the memory.
const SLACK: usize = 64 << 20;

/// Takes one call at a time. Its process starts with the first call, is replaced when it has died or grown
/// old or large, and is killed when this is dropped.
pub struct Worker {
    sandbox: Sandbox,
    setup: Arc<[u8]>,
    running: Option<Running>,
}

struct Running {
    process: Process,
    worked: Duration,
    /// When to look at its memory next, in time worked.
    next_look: Duration,
}

/// One evaluation by a [`Worker`].
#[derive(Clone, Copy)]
pub struct Call<'a> {
    /// Names the program. It must differ whenever the files or the project do.
    pub key: &'a str,
    pub overrides: &'a [String],
    /// The data for the handler.
    pub payload: &'a [u8],
    /// The time limit. [`Sandbox::timeout`] applies if it is shorter.
    pub timeout: Duration,
    /// The size limit of the handler's reply.
    pub most_reply_bytes: usize,
}

impl Worker {
    pub(super) fn new(sandbox: Sandbox, setup: Arc<[u8]>) -> Worker {
        Worker { sandbox, setup, running: None }
    }

    /// The id of its process, if it has one now.
    pub fn id(&self) -> Option<u32> {
        self.running.as_ref().map(|running| running.process.id())
    }

    /// The handler's reply. `open` is called only if the program is not in the cache, or reads a file.
    pub fn call(
        &mut self,
        call: Call<'_>,
        open: impl FnOnce() -> Result<Input, Box<Diagnostic>>,
    ) -> Result<Vec<u8>, Error> {
        const ENVELOPE: usize = 16;
        let started = Instant::now();
        let alive = self.running.take().and_then(|mut running| running.process.is_alive().then_some(running));
        let mut running = match alive {
            Some(running) => running,
            None => self.start()?,
        };
        running.process.allow(call.timeout.min(self.sandbox.timeout));

        let order = Order::Call { key: call.key, overrides: call.overrides.to_vec(), payload: call.payload };
        let mut answers = Answers::new(open, Box::new(|_, _| Ok(None)));
        let most = call.most_reply_bytes;
        let reply =
            running.process.order(&order, most.saturating_add(ENVELOPE), &mut answers, |message| {
                let Message::Replied(reply) = message else { return None };
                Some(reply.to_vec())
            })?;
        if reply.len() > most {
            return Err(Error::BadReply(format!("more than the limit of {most} bytes")));
        }
        running.worked += started.elapsed();
        self.running = self.is_fit(&mut running).then_some(running);
        match answers.failure() {
            Some(fault) => Err(Error::Input(fault)),
            None => Ok(reply),
        }
    }

    fn start(&self) -> Result<Running, Error> {
        let mut process = Process::start(&self.sandbox, WORKING_LIFE)?;
        process.send(&Order::Serve { cache: self.sandbox.cache, setup: &self.setup })?;
        Ok(Running { process, worked: Duration::ZERO, next_look: TICK })
    }

    fn is_fit(&self, running: &mut Running) -> bool {
        if running.worked < running.next_look {
            return true;
        }
        running.next_look = running.worked + TICK;
        // What the handler makes of its setup may be many times as large.
        let needed = self.sandbox.cache.saturating_mul(2).saturating_add(self.setup.len().saturating_mul(16));
        running.worked < WORKING_LIFE
            && running.process.resident_bytes() <= needed.saturating_add(SLACK).min(self.sandbox.memory)
    }
}
