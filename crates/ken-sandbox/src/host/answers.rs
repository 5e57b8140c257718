//! Answers a worker's questions from the host's [`Files`], which alone decide what a program may see.

use std::cell::RefCell;
use std::collections::BTreeSet;

use ken::{Diagnostic, Files, Input};
use ken_source::{DirEntry, FileError, path};
use serde_json::Value;

use super::process::Process;
use crate::Error;
use crate::wire::{Content, Entry, Kind, Question, Unread};

/// Finds the CRD of an `apiVersion` and a kind.
pub type Lookup<'a> = dyn FnMut(&str, &str) -> Result<Option<Value>, String> + 'a;
type Opened = Result<Input, Box<Diagnostic>>;

/// The host's state while it answers the questions of one order.
pub struct Answers<'a> {
    open: Option<Box<dyn FnOnce() -> Opened + 'a>>,
    opened: Option<Opened>,
    /// The programs between which the worker may switch.
    others: Vec<Option<Input>>,
    lookup: Box<Lookup<'a>>,
    /// The last listing, until the worker has said which entries it takes.
    listed: Option<(String, Vec<Entry>)>,
}

impl<'a> Answers<'a> {
    /// `open` is called when the worker first asks about the program.
    pub fn new(open: impl FnOnce() -> Opened + 'a, lookup: Box<Lookup<'a>>) -> Answers<'a> {
        Answers { open: Some(Box::new(open)), opened: None, others: Vec::new(), lookup, listed: None }
    }

    /// Answers for the first of `programs`, until the worker switches to another.
    pub fn of_programs(programs: Vec<Option<Input>>) -> Answers<'a> {
        let opened = programs.first().cloned().flatten().map(Ok);
        Answers { open: None, opened, others: programs, lookup: Box::new(|_, _| Ok(None)), listed: None }
    }

    /// Why the program could not be opened.
    pub fn failure(self) -> Option<Box<Diagnostic>> {
        self.opened?.err()
    }

    /// Answers one question of `worker`.
    pub fn answer(&mut self, question: Question<'_>, worker: &mut Process) -> Result<(), Error> {
        match question {
            Question::Project => worker.send(&self.input().map(|input| input.project.clone())),
            Question::Switch(index) => {
                self.opened = self.others.get(index).cloned().flatten().map(Ok);
                Ok(())
            }
            Question::Read(path) => {
                match self.with_files(path, |files| Ok((files.read(path)?, files.display_name(path)))) {
                    Ok((bytes, name)) => {
                        worker.send(&Ok::<_, Unread>(Content { bytes: &bytes, display_name: &name }))
                    }
                    Err(error) => worker.send(&Err::<Content, _>(error)),
                }
            }
            Question::List(path) => {
                let listing = self.with_files(path, |files| list_without_choosing(files, path));
                worker.send(&listing)?;
                self.listed = listing.ok().map(|entries| (path.to_owned(), entries));
                Ok(())
            }
            Question::Chosen(marks) => {
                let (path, entries) = self.listed.take().unwrap_or_default();
                let marked = entries.iter().zip(marks).filter(|(_, mark)| **mark != 0);
                let chosen: BTreeSet<&DirEntry> = marked.map(|(entry, _)| &entry.0).collect();
                if !chosen.is_empty() {
                    let _ = self
                        .with_files(&path, |files| files.list_where(&path, &|entry| chosen.contains(entry)));
                }
                Ok(())
            }
            Question::Kind(path) => worker.send(&self.with_files(path, |files| files.kind(path).map(Kind))),
            Question::DisplayName(path) => {
                let name = self.with_files(path, |files| Ok(files.display_name(path)));
                worker.send(&name.as_deref().unwrap_or(path))
            }
            Question::Definition { api_version, kind } => {
                let definition = (self.lookup)(api_version, kind).map_err(Error::Lookup)?;
                worker.send(&definition.map(|definition| definition.to_string()))
            }
        }
    }

    fn input(&mut self) -> Option<&Input> {
        if let Some(open) = self.open.take() {
            self.opened = Some(open());
        }
        self.opened.as_ref()?.as_ref().ok()
    }

    /// [`Files`] may count on paths that are absolute and normalised. A worker is not trusted with that.
    fn with_files<T>(
        &mut self,
        path: &str,
        work: impl FnOnce(&dyn Files) -> Result<T, FileError>,
    ) -> Result<T, Unread> {
        if path::join("/", path) != path {
            return Err(Unread(FileError::Outside));
        }
        work(&*self.input().ok_or(Unread(FileError::NotFound))?.files).map_err(Unread)
    }
}

/// A receipt records only the entries that a program takes, and only the worker can tell which those are.
fn list_without_choosing(files: &dyn Files, path: &str) -> Result<Vec<Entry>, FileError> {
    let entries = RefCell::new(Vec::new());
    files.list_where(path, &|entry| {
        entries.borrow_mut().push(Entry(entry.clone()));
        false
    })?;
    Ok(entries.into_inner())
}
