//! Collects what a running tool prints, within limits of time and size.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::os::fd::OwnedFd;
use std::process::Child;
use std::time::{Duration, Instant};

use ken_project::reason;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};

use super::ToolError;

/// The most that a tool may print, on each of its two streams.
const LARGEST_OUTPUT: usize = 256 << 20;
/// How often to look whether the tool has ended, while a child of it may still hold its pipes.
const TICK: Timespec = Timespec { tv_sec: 0, tv_nsec: 20_000_000 };

/// Waits for `child` and gives its standard output. With `has_own_group`, none of its children outlives this.
pub fn output_of(mut child: Child, time_limit: Duration, has_own_group: bool) -> Result<Vec<u8>, ToolError> {
    let pipes = [child.stdout.take().map(OwnedFd::from), child.stderr.take().map(OwnedFd::from)];
    let mut streams = pipes.map(|pipe| Stream { pipe: pipe.map(File::from), bytes: Vec::new() });
    let pid = Pid::from_child(&child);
    let outcome = collect(pid, &mut streams, time_limit);
    // The tool is not reaped yet, so its number cannot be another process's.
    if has_own_group {
        let _ = kill_process_group(pid, Signal::KILL);
    }
    let _ = child.kill();
    let status = child.wait();
    let status = outcome.and(status).map_err(|error| ToolError::Stopped(reason(&error)))?;
    let [stdout, stderr] = streams;
    match status.code() {
        Some(0) => Ok(stdout.bytes),
        Some(_) => Err(ToolError::Refused(String::from_utf8_lossy(&stderr.bytes).into_owned())),
        None => Err(ToolError::Stopped(format!("it was killed ({status})"))),
    }
}

/// One of a tool's pipes, until it closes, and what has come through it.
struct Stream {
    pipe: Option<File>,
    bytes: Vec<u8>,
}

impl Stream {
    /// Takes what has arrived, without waiting for more.
    fn read(&mut self) -> io::Result<()> {
        let Some(pipe) = &self.pipe else { return Ok(()) };
        let room = LARGEST_OUTPUT + 1 - self.bytes.len();
        match pipe.take(room as u64).read_to_end(&mut self.bytes) {
            Ok(_) => self.pipe = None,
            Err(error) if error.kind() == ErrorKind::WouldBlock => {}
            Err(error) => return Err(error),
        }
        if self.bytes.len() > LARGEST_OUTPUT {
            return Err(io::Error::other(format!("it printed more than {} MiB", LARGEST_OUTPUT >> 20)));
        }
        Ok(())
    }
}

/// Reads `streams` until the process has ended, and leaves it to be reaped.
fn collect(pid: Pid, streams: &mut [Stream; 2], time_limit: Duration) -> io::Result<()> {
    let started = Instant::now();
    for pipe in streams.iter().filter_map(|stream| stream.pipe.as_ref()) {
        rustix::io::ioctl_fionbio(pipe, true)?;
    }
    loop {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        let has_ended = waitid(WaitId::Pid(pid), options)?.is_some();
        streams.iter_mut().try_for_each(Stream::read)?;
        if has_ended {
            return Ok(());
        }
        if started.elapsed() >= time_limit {
            return Err(io::Error::other(format!("it was stopped at its time limit of {time_limit:?}")));
        }
        let pipes = streams.iter().filter_map(|stream| stream.pipe.as_ref());
        let mut waiting: Vec<_> = pipes.map(|pipe| PollFd::new(pipe, PollFlags::IN)).collect();
        if waiting.is_empty() {
            std::thread::sleep(Duration::from_millis(1));
        } else if let Err(error) = poll(&mut waiting, Some(&TICK))
            && error != Errno::INTR
        {
            return Err(error.into());
        }
    }
}
