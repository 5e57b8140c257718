//! One worker process. No wait for it outlasts its deadline, whatever it does.

use std::io::{self, BufReader, ErrorKind, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ChildStdin, ChildStdout};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use serde::Serialize;

use super::Sandbox;
use super::answers::Answers;
use super::spawn::spawn;
use crate::Error;
use crate::wire::{self, Confinement, Message, Order};

/// The bound on a frame that holds no result.
pub const SMALL: usize = 1 << 20;
pub const FORBIDDEN_CALL: &str = "was killed by the kernel for a forbidden system call";
/// The start of what Rust prints when an allocation fails.
pub const ALLOCATION_FAILED: &str = "memory allocation of";
/// How often a busy worker's memory is looked at.
pub const TICK: Duration = Duration::from_millis(25);

/// A confined child process, which is killed when this is dropped.
pub struct Process {
    child: Child,
    pipes: BufReader<Pipes>,
}

struct Pipes {
    input: ChildStdin,
    output: ChildStdout,
    watch: Watch,
}

struct Watch {
    id: u32,
    started: Instant,
    timeout: Duration,
    memory: usize,
    next_look: Duration,
}

impl Process {
    /// Starts a worker, and waits until it is confined. It has CPU time for `lifetime` and one more job.
    pub fn start(sandbox: &Sandbox, lifetime: Duration) -> Result<Process, Error> {
        let unavailable = |error| Error::Unavailable(format!("{}: {error}", sandbox.program.display()));
        let mut child = spawn(&sandbox.program).map_err(unavailable)?;
        let (Some(input), Some(output)) = (child.stdin.take(), child.stdout.take()) else {
            return Err(unavailable(ErrorKind::BrokenPipe.into()));
        };
        let Sandbox { timeout, memory, .. } = *sandbox;
        let watch = Watch { id: child.id(), started: Instant::now(), timeout, memory, next_look: TICK };
        let pipes = BufReader::with_capacity(1 << 16, Pipes { input, output, watch });
        let mut process = Process { child, pipes };
        let input = &process.pipes.get_ref().input;
        rustix::io::ioctl_fionbio(input, true).map_err(|error| unavailable(error.into()))?;

        let cpu_seconds = lifetime.saturating_add(timeout).as_secs().min(u32::MAX.into()) + 2;
        let confinement = Confinement { memory: memory as u64, cpu_seconds };
        let greeting = process.send(&confinement).and_then(|()| process.receive(SMALL));
        match greeting.as_deref().map(wire::decode) {
            Ok(Some(Message::Confined)) => Ok(process),
            Ok(other) => Err(unexpected(other)),
            Err(error @ Error::Died(_)) => Err(Error::Unavailable(error.to_string())),
            Err(error) => Err(error.clone()),
        }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn is_alive(&mut self) -> bool {
        matches!(self.child.try_wait(), Ok(None))
    }

    pub fn resident_bytes(&self) -> usize {
        resident_bytes(self.id())
    }

    /// Restarts the deadline with this `timeout`.
    pub fn allow(&mut self, timeout: Duration) {
        let watch = &mut self.pipes.get_mut().watch;
        watch.started = Instant::now();
        watch.timeout = timeout;
        watch.next_look = TICK;
    }

    /// Gives an order, answers the questions that follow, and has `accept` take the result.
    pub fn order<T>(
        &mut self,
        order: &Order<'_>,
        most_bytes: usize,
        answers: &mut Answers<'_>,
        accept: impl FnOnce(Message<'_>) -> Option<T>,
    ) -> Result<T, Error> {
        self.send(order)?;
        loop {
            let frame = self.receive(most_bytes.max(SMALL))?;
            match wire::decode(&frame) {
                Some(Message::Question(question)) if frame.len() <= SMALL => {
                    answers.answer(question, self)?
                }
                Some(result @ (Message::Rendered { .. } | Message::Replied(_))) => {
                    return accept(result).ok_or_else(|| unexpected(None));
                }
                other => return Err(unexpected(other)),
            }
        }
    }

    pub fn send(&mut self, message: &impl Serialize) -> Result<(), Error> {
        wire::send(self.pipes.get_mut(), message).map_err(|error| self.explain(error))
    }

    pub fn receive(&mut self, most_bytes: usize) -> Result<Vec<u8>, Error> {
        wire::receive(&mut self.pipes, most_bytes).map_err(|error| self.explain(error))
    }

    /// Ends the worker, and says why its pipe failed.
    fn explain(&mut self, error: io::Error) -> Error {
        let Watch { timeout, memory, .. } = self.pipes.get_ref().watch;
        // Killing does not change the status of a process that is already ending.
        let _ = self.child.kill();
        let status = self.child.wait();
        match error.kind() {
            ErrorKind::TimedOut => return Error::TimedOut(timeout),
            ErrorKind::OutOfMemory => return Error::OutOfMemory(memory),
            ErrorKind::InvalidData => return Error::BadReply(error.to_string()),
            _ if self.last_words().contains(ALLOCATION_FAILED) => return Error::OutOfMemory(memory),
            _ => {}
        }
        Error::Died(match status.map(|status| (status.signal(), status)) {
            Ok((Some(libc::SIGSYS), _)) => FORBIDDEN_CALL.to_owned(),
            Ok((_, status)) => format!("ended without an answer ({status})"),
            Err(error) => format!("was lost: {error}"),
        })
    }

    /// The worker's standard error, which may hold secrets and is never passed on.
    fn last_words(&mut self) -> String {
        let mut words = Vec::new();
        if let Some(pipe) = self.child.stderr.take()
            && rustix::io::ioctl_fionbio(&pipe, true).is_ok()
        {
            let _ = pipe.take(4096).read_to_end(&mut words);
        }
        String::from_utf8_lossy(&words).into_owned()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn unexpected(message: Option<Message<'_>>) -> Error {
    let short =
        |text: &str| ken::diagnostics::harmless(&text[..text.floor_char_boundary(200)]).replace('\n', " ");
    match message {
        Some(Message::Refused(reason)) => Error::Unavailable(short(reason)),
        Some(Message::Panicked(place)) => Error::Died(format!("panicked at {}", short(place))),
        _ => Error::BadReply("a malformed message".to_owned()),
    }
}

fn resident_bytes(id: u32) -> usize {
    crate::size::of(id, "VmRSS").map_or(0, |bytes| bytes as usize)
}

impl Watch {
    /// Waits until `pipe` is ready or closed. The kernel's own bound is on address space, which an allocator
    /// reserves in large steps, so the memory that is really held is watched from here.
    fn wait(&mut self, pipe: impl AsFd, ready: PollFlags) -> io::Result<()> {
        loop {
            let elapsed = self.started.elapsed();
            if elapsed >= self.next_look {
                self.next_look = elapsed + TICK;
                if resident_bytes(self.id) > self.memory {
                    return Err(ErrorKind::OutOfMemory.into());
                }
            }
            let left = self.timeout.checked_sub(elapsed).ok_or(ErrorKind::TimedOut)?;
            let pause = Timespec::try_from(left.min(TICK)).map_err(io::Error::other)?;
            match poll(&mut [PollFd::new(&pipe, ready)], Some(&pause)) {
                Ok(0) | Err(rustix::io::Errno::INTR) => {}
                result => return Ok(result.map(drop)?),
            }
        }
    }
}

impl Read for Pipes {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.watch.wait(&self.output, PollFlags::IN)?;
        self.output.read(buffer)
    }
}

impl Write for Pipes {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        loop {
            match self.input.write(bytes) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {
                    self.watch.wait(&self.input, PollFlags::OUT)?
                }
                result => return result,
            }
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
