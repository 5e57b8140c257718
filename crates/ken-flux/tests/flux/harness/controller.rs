//! A running ken-flux.

use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, ExitStatus};

use serde_json::Value as Json;
use tempfile::NamedTempFile;

use super::{eventually, text};

pub struct Controller {
    child: Child,
    log: NamedTempFile,
}

/// Dropping it is `kill -9`.
impl Drop for Controller {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
        if std::thread::panicking() {
            let log = self.log();
            let end = &log[log.floor_char_boundary(log.len().saturating_sub(4000))..];
            std::io::stderr().write_all(format!("The controller's log ends:\n{end}").as_bytes()).ok();
        }
    }
}

impl Controller {
    pub fn start(mut command: Command) -> Controller {
        let log = NamedTempFile::new().unwrap();
        Controller { child: command.stderr(log.reopen().unwrap()).spawn().unwrap(), log }
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.log.path()).unwrap()
    }

    /// The lines of the log that have this message.
    pub fn logged(&self, message: &str) -> Vec<Json> {
        let log = self.log();
        let whole_lines = log.split_inclusive('\n').filter(|line| line.ends_with('\n'));
        let lines = whole_lines.map(|line| serde_json::from_str::<Json>(line).unwrap());
        lines.filter(|line| text(&line["message"]).starts_with(message)).collect()
    }

    pub fn reconciles(&self, run: &str) -> usize {
        self.logged("reconciled").iter().filter(|line| line["name"] == run).count()
    }

    /// The response to a request at the address that a flag has chosen.
    pub fn get(&self, flag: &str, path: &str) -> String {
        String::from_utf8(self.get_bytes(flag, path)).unwrap()
    }

    pub fn get_bytes(&self, flag: &str, path: &str) -> Vec<u8> {
        let find = || self.logged("listening").into_iter().find(|line| line["flag"] == flag);
        let mut stream =
            TcpStream::connect(text(&eventually(|| find().ok_or(self.log()))["address"])).unwrap();
        write!(stream, "GET {path} HTTP/1.0\r\n\r\n").unwrap();
        let mut response = Vec::new();
        stream.read_to_end(&mut response).map(|_| response).unwrap()
    }

    pub fn signal(&self, name: &str) {
        signal(name, &self.child.id().to_string());
    }

    pub fn terminate(&mut self) -> ExitStatus {
        self.signal("TERM");
        self.ended()
    }

    pub fn ended(&mut self) -> ExitStatus {
        eventually(|| self.child.try_wait().unwrap().ok_or("it still runs".to_owned()))
    }

    /// Kills the worker that this controller has running, once it has one.
    pub fn kill_worker(&self) {
        let parent = format!("\nPPid:\t{}\n", self.child.id());
        let is_child = |process: &fs::DirEntry| {
            fs::read_to_string(process.path().join("status")).is_ok_and(|it| it.contains(&parent))
        };
        let worker = eventually(|| {
            fs::read_dir("/proc").unwrap().flatten().find(is_child).ok_or("no worker".to_owned())
        });
        signal("KILL", &worker.file_name().to_string_lossy());
    }
}

fn signal(name: &str, pid: &str) {
    assert!(Command::new("sh").args(["-c", "kill -s $0 $1", name, pid]).status().unwrap().success());
}
