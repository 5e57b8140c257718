//! Records what a render sees of the world.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use ken::{Files, SourceMap, digest};
use ken_source::{DirEntry, FileError, FileKind, path};

use crate::format::{Inputs, Override, target};

pub const ABSENT: &str = "absent";
/// A file whose name mattered, but not its content.
const FILE: &str = "file";
const FOLDER: &str = "folder";
const UNREADABLE: &str = "unreadable";
const SEALED: &str = "sealed:";

/// A data file below this size may be a password and nothing else, which a plain digest would give away.
const GUESSABLE: usize = 256;

enum Seen {
    State(&'static str),
    Code {
        /// The digest in the receipt.
        public: String,
        /// Another digest, which the receipt does not hold. The [`Seal`] is made from these.
        private: String,
    },
    Data(String),
    ShortData(Vec<u8>),
}

/// All that one render depended on.
pub struct Trace {
    /// What the program looked at.
    pub recorder: Rc<Recorder>,
    /// The files that ken read for itself: kcl.mod, its lock, settings and CRDs.
    pub setup: Inputs,
    /// The virtual folders that the program could see.
    pub mounts: Vec<String>,
    /// The arguments that no file holds.
    pub arguments: Vec<(String, String)>,
    /// The overrides that no file holds.
    pub overrides: Vec<String>,
}

/// Files that note every question which a program asks of them.
pub struct Recorder {
    inner: Rc<dyn Files>,
    seen: RefCell<BTreeMap<String, Seen>>,
}

/// Makes digests against which a guess can be tested only by someone who has the program's code.
pub struct Seal(String);

impl Seal {
    /// The sealed digest of each argument, by its name.
    pub fn arguments(&self, arguments: &[(String, String)]) -> BTreeMap<String, String> {
        arguments.iter().map(|(name, value)| (name.clone(), self.digest(name, value.as_bytes()))).collect()
    }

    /// The target and the sealed digest of each override.
    pub fn overrides(&self, overrides: &[String]) -> Vec<Override> {
        let sealed = |text: &String| {
            let path = target(text);
            Override { path: path.to_owned(), digest: self.digest(path, text.as_bytes()) }
        };
        overrides.iter().map(sealed).collect()
    }

    fn digest(&self, name: &str, value: &[u8]) -> String {
        digest(format!("{}\n{}\n{}", self.0, digest(name), digest(value))).replacen("sha256:", SEALED, 1)
    }
}

/// Whether an input's state is a sealed digest.
pub fn is_sealed(state: &str) -> bool {
    state.starts_with(SEALED)
}

/// Whether an input's state is a digest, and not a word such as `absent`.
pub fn is_digest(state: &str) -> bool {
    state.contains(':')
}

/// Whether `path` names a KCL file.
pub fn is_code(path: &str) -> bool {
    path.ends_with(".k")
}

impl Recorder {
    /// Passes every question on to `inner`.
    pub fn new(inner: Rc<dyn Files>) -> Recorder {
        Recorder { inner, seen: RefCell::default() }
    }

    /// All that was seen so far.
    pub(crate) fn inputs(&self) -> (Inputs, Seal) {
        let seen = self.seen.borrow();
        let parts = seen.values().filter_map(|seen| match seen {
            Seen::Code { private, .. } => Some(private.as_str()),
            _ => None,
        });
        let seal = Seal(digest(parts.collect::<String>()));
        let state = |path: &str, seen: &Seen| match seen {
            Seen::State(state) => (*state).to_owned(),
            Seen::Code { public: digest, .. } | Seen::Data(digest) => digest.clone(),
            Seen::ShortData(content) => seal.digest(path, content),
        };
        (seen.iter().map(|(path, seen)| (path.clone(), state(path, seen))).collect(), seal)
    }

    fn note(&self, path: &str, found: Result<FileKind, &FileError>) {
        let state = match found {
            Ok(FileKind::File) => FILE,
            Ok(FileKind::Folder) => FOLDER,
            Err(FileError::NotFound) => ABSENT,
            Err(_) => UNREADABLE,
        };
        self.seen.borrow_mut().entry(path.to_owned()).or_insert(Seen::State(state));
    }
}

impl Files for Recorder {
    fn read(&self, path: &str) -> Result<Vec<u8>, FileError> {
        let content = self.inner.read(path).inspect_err(|error| self.note(path, Err(error)))?;
        // Code counts as the parser sees it, so that a checkout with CRLF has the same receipt.
        let code = if is_code(path) { SourceMap::new().add(path, content.as_slice()).ok() } else { None };
        let seen = match code {
            Some(code) => Seen::Code {
                public: digest(code.text()),
                private: digest(format!("ken seal\n{}", code.text())),
            },
            None if content.len() < GUESSABLE => Seen::ShortData(content.clone()),
            None => Seen::Data(digest(&content)),
        };
        self.seen.borrow_mut().insert(path.to_owned(), seen);
        Ok(content)
    }

    fn list(&self, path: &str) -> Result<Vec<DirEntry>, FileError> {
        self.list_where(path, &|_| true)
    }

    fn list_where(&self, path: &str, wanted: &dyn Fn(&DirEntry) -> bool) -> Result<Vec<DirEntry>, FileError> {
        let entries = self.inner.list_where(path, wanted).inspect_err(|error| self.note(path, Err(error)))?;
        entries.iter().for_each(|entry| self.note(&path::join(path, &entry.name), Ok(entry.kind)));
        Ok(entries)
    }

    fn kind(&self, path: &str) -> Result<FileKind, FileError> {
        let kind = self.inner.kind(path);
        self.note(path, kind.as_ref().copied());
        kind
    }

    fn display_name(&self, path: &str) -> String {
        self.inner.display_name(path)
    }
}
