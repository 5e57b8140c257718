//! Starts workers. The kernel kills a worker when the *thread* that started it ends, and a pool's threads come
//! and go. So one thread, which never ends, starts them all.

use std::io;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Sender};
use std::sync::{Mutex, PoisonError};

use crate::WORKER_NAME;

type Job = (Command, Sender<io::Result<Child>>);

/// Starts `program` as a worker, with pipes and an empty environment.
pub fn spawn(program: &Path) -> io::Result<Child> {
    let mut command = Command::new(program);
    command.arg0(WORKER_NAME).env_clear().stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    // Ctrl-C is for the host, which may want to finish its work first.
    command.process_group(0);
    let (reply, child) = mpsc::channel();
    parent_thread()?.send((command, reply)).map_err(|error| io::Error::other(error.to_string()))?;
    child.recv().map_err(io::Error::other)?
}

fn parent_thread() -> io::Result<Sender<Job>> {
    static JOBS: Mutex<Option<Sender<Job>>> = Mutex::new(None);
    let mut jobs = JOBS.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(jobs) = &*jobs {
        return Ok(jobs.clone());
    }
    let (sender, receiver) = mpsc::channel::<Job>();
    std::thread::Builder::new().name("sandbox-parent".to_owned()).spawn(move || {
        for (mut command, reply) in receiver {
            // Rust sets close-on-exec on its own descriptors, but not on those that the host has inherited.
            close_fds::set_fds_cloexec_threadsafe(3, &[]);
            let _ = reply.send(command.spawn());
        }
    })?;
    Ok(jobs.insert(sender).clone())
}
