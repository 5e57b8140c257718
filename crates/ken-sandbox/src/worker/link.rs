//! The pipes to the host. A worker without a host has nothing to do, so any fault here ends it.

use std::cell::RefCell;
use std::io::{self, Write};
use std::sync::atomic::{AtomicUsize, Ordering};

use ken_source::{DirEntry, FileError, FileKind, Files};
use serde::Deserialize;

use crate::wire::{self, Content, Entry, FileResult, Kind, Message, Question};

/// Standard output without its buffer, which would search each frame for line ends.
struct Output;

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        Ok(rustix::io::write(rustix::stdio::stdout(), bytes)?)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub fn send(message: &Message<'_>) {
    if wire::send(&mut Output, message).is_err() {
        std::process::exit(1);
    }
}

pub fn receive() -> Vec<u8> {
    wire::receive(&mut io::stdin().lock(), usize::MAX).unwrap_or_else(|error| {
        if error.kind() == io::ErrorKind::OutOfMemory {
            let _ = io::stderr().write_all(crate::host::ALLOCATION_FAILED.as_bytes());
        }
        std::process::exit(1)
    })
}

pub fn decode<'a, T: Deserialize<'a>>(frame: &'a [u8]) -> T {
    wire::decode(frame).unwrap_or_else(|| std::process::exit(1))
}

pub fn ask(question: Question<'_>) -> Vec<u8> {
    send(&Message::Question(question));
    receive()
}

/// The files of the program that the host is asking about.
#[derive(Default)]
pub struct HostFiles {
    /// Its index among the programs of the order.
    program: usize,
    /// The path and display name of the last file that was read.
    last: RefCell<Option<(String, String)>>,
}

impl HostFiles {
    /// The files of one of the host's several programs.
    pub fn of_program(program: usize) -> HostFiles {
        HostFiles { program, ..HostFiles::default() }
    }

    fn ask(&self, question: Question<'_>) -> Vec<u8> {
        static CURRENT_PROGRAM: AtomicUsize = AtomicUsize::new(0);
        if CURRENT_PROGRAM.swap(self.program, Ordering::Relaxed) != self.program {
            send(&Message::Question(Question::Switch(self.program)));
        }
        ask(question)
    }
}

impl Files for HostFiles {
    fn read(&self, path: &str) -> Result<Vec<u8>, FileError> {
        let frame = self.ask(Question::Read(path));
        let content = decode::<FileResult<Content>>(&frame).map_err(|error| error.0)?;
        self.last.replace(Some((path.to_owned(), content.display_name.to_owned())));
        Ok(content.bytes.to_vec())
    }

    fn list(&self, path: &str) -> Result<Vec<DirEntry>, FileError> {
        self.list_where(path, &|_| true)
    }

    fn list_where(&self, path: &str, wanted: &dyn Fn(&DirEntry) -> bool) -> Result<Vec<DirEntry>, FileError> {
        let entries =
            decode::<FileResult<Vec<Entry>>>(&self.ask(Question::List(path))).map_err(|error| error.0)?;
        let marks: Vec<u8> = entries.iter().map(|entry| wanted(&entry.0).into()).collect();
        send(&Message::Question(Question::Chosen(&marks)));
        Ok(entries.into_iter().zip(marks).filter(|(_, mark)| *mark != 0).map(|(entry, _)| entry.0).collect())
    }

    fn kind(&self, path: &str) -> Result<FileKind, FileError> {
        decode::<FileResult<Kind>>(&self.ask(Question::Kind(path)))
            .map(|kind| kind.0)
            .map_err(|error| error.0)
    }

    fn display_name(&self, path: &str) -> String {
        match &*self.last.borrow() {
            Some((read, name)) if read == path => name.clone(),
            _ => decode(&self.ask(Question::DisplayName(path))),
        }
    }
}
