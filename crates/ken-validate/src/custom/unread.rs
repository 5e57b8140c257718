//! Files of CRDs and XRDs, each of which is parsed only when an object of its kind comes.
//!
//! A provider's CRDs take tens of megabytes, and a run needs a few of them. A document can define a kind only if its
//! text spells both the group and the kind. So a Bucket of `s3.example.com` costs a search for those two words, and
//! the parsing of the documents that have both. The search relies on no layout, and nothing is kept between runs.

use std::sync::{Arc, Mutex, OnceLock, PoisonError, RwLock};

use ken_object::read;
use ken_source::{Diagnostic, SourceFile};
use ken_yaml::{Bookmark, Dialect, Section};
use memchr::memmem;
use rustc_hash::{FxHashMap, FxHashSet};

use super::kubeconform::SchemaFile;
use super::{Definition, Definitions};

/// How many bytes are parsed right away. That takes a few milliseconds, and reports a broken file early.
const READ_AT_ONCE: usize = 128 << 10;
/// After this many searches everything is parsed, since further searches would cost more than that.
const MOST_SEARCHES: usize = 256;
const LONGEST_TAG: usize = 80;
const DIALECT: Dialect = Dialect { refuse_duplicate_keys: false, ..Dialect::KUBERNETES_DATA };

/// The documents that may be definitions. Of two that define one kind, the later counts.
#[derive(Default)]
pub(super) struct Unread {
    files: Vec<Arc<SourceFile>>,
    parts: Vec<Arc<Part>>,
    schema_files: Vec<Arc<SchemaFile>>,
    /// For each group and kind that was asked for, the position of the part that defines it.
    answers: RwLock<FxHashMap<(String, String), Option<usize>>>,
    /// The words that were searched for. Every document that contains one has been parsed.
    searched_words: Mutex<FxHashSet<String>>,
}

struct Part {
    file: Arc<SourceFile>,
    /// None for all of a JSON file, since only parsing finds the ends of its documents.
    section: Option<Bookmark>,
    may_disguise_names: OnceLock<bool>,
    content: OnceLock<Result<Definitions, Box<Diagnostic>>>,
}

impl Unread {
    /// These documents and then those of `files`.
    pub(super) fn with(&self, files: &[Arc<SourceFile>]) -> Unread {
        let mut all = Unread {
            files: self.files.clone(),
            parts: self.parts.clone(),
            schema_files: self.schema_files.clone(),
            ..Unread::default()
        };
        for file in files {
            if let Some(schema_file) = SchemaFile::of(file) {
                all.schema_files.push(Arc::new(schema_file));
                all.files.push(Arc::clone(file));
                continue;
            }
            let before = all.parts.len();
            all.parts.extend(parts_of(file).filter(|part| part.spells("ResourceDefinition")).map(Arc::new));
            if all.parts.len() > before {
                all.files.push(Arc::clone(file));
            }
        }
        all
    }

    /// Parses the first of the documents that `earlier` lacks, and tells whether those may hold any definition.
    pub(super) fn sample_since(&self, earlier: &Unread) -> Result<bool, Vec<Diagnostic>> {
        let mut room = READ_AT_ONCE;
        let mut may_have_any = self.schema_files.len() > earlier.schema_files.len();
        let mut faults = Vec::new();
        for part in &self.parts[earlier.parts.len()..] {
            let Some(rest) = room.checked_sub(part.text().len()) else {
                may_have_any = true;
                continue;
            };
            room = rest;
            match part.content() {
                Ok(definitions) => may_have_any |= !definitions.groups.is_empty(),
                Err(fault) => faults.push(Diagnostic::clone(fault)),
            }
        }
        if faults.is_empty() { Ok(may_have_any) } else { Err(faults) }
    }

    pub(super) fn files(&self) -> &[Arc<SourceFile>] {
        &self.files
    }

    pub(super) fn schema_file(&self, api_version: &str, kind: &str) -> Option<&SchemaFile> {
        self.schema_files.iter().rfind(|file| file.is_for(api_version, kind)).map(Arc::as_ref)
    }

    /// The definition of a kind. An error says why a document that may be that definition cannot be read.
    pub(super) fn get(&self, group: &str, kind: &str) -> Option<Result<&Arc<Definition>, String>> {
        // No CRD is in the core group, whose empty name every text spells.
        if self.parts.is_empty() || group.is_empty() {
            return None;
        }
        let part = &self.parts[self.position(group, kind)?];
        match part.content() {
            Ok(definitions) => definitions.get(group, kind).map(Ok),
            Err(fault) => Some(Err(format!("{}: {}", part.file.locate(fault.span().start), fault.message))),
        }
    }

    /// The definitions in the documents that contain `word`, and in any others that are already parsed, earliest
    /// first.
    pub(super) fn spelling<'a>(&'a self, word: &str) -> impl Iterator<Item = &'a Definitions> + use<'a> {
        let mut searched = self.searched_words.lock().unwrap_or_else(PoisonError::into_inner);
        if !searched.contains(word) {
            let searches = searched.len() < MOST_SEARCHES;
            for part in self.parts.iter().filter(|part| !searches || part.spells(word)) {
                part.content();
            }
            searched.insert(word.to_owned());
        }
        self.parts.iter().filter_map(|part| part.content.get()?.as_ref().ok())
    }

    fn position(&self, group: &str, kind: &str) -> Option<usize> {
        let key = (group.to_owned(), kind.to_owned());
        let answers = self.answers.read().unwrap_or_else(PoisonError::into_inner);
        if let Some(answer) = answers.get(&key) {
            return *answer;
        }
        let searches = answers.len() < MOST_SEARCHES;
        drop(answers);
        let answer = self.parts.iter().rposition(|part| {
            let is_spelt = || part.spells(group) && part.spells(kind);
            if searches && part.content.get().is_none() && !is_spelt() {
                return false;
            }
            match part.content() {
                Ok(definitions) => definitions.get(group, kind).is_some(),
                Err(_) => is_spelt(),
            }
        });
        self.answers.write().unwrap_or_else(PoisonError::into_inner).insert(key, answer);
        answer
    }
}

fn parts_of(file: &Arc<SourceFile>) -> impl Iterator<Item = Part> {
    let sections = if file.text().trim_ascii_start().starts_with('{') {
        vec![None]
    } else {
        ken_yaml::sections(file).iter().map(|section| Some(section.bookmark())).collect()
    };
    sections.into_iter().map(|section| Part {
        file: Arc::clone(file),
        section,
        may_disguise_names: OnceLock::new(),
        content: OnceLock::new(),
    })
}

impl Part {
    fn text(&self) -> &str {
        self.section.map_or(self.file.text(), |section| section.open(&self.file).text())
    }

    /// False only if no value in the document can hold `name`.
    fn spells(&self, name: &str) -> bool {
        memmem::find(self.text().as_bytes(), name.as_bytes()).is_some()
            || *self.may_disguise_names.get_or_init(|| may_disguise_names(self.text()))
    }

    fn content(&self) -> &Result<Definitions, Box<Diagnostic>> {
        self.content.get_or_init(|| {
            let sections: Vec<Section> = match self.section {
                Some(section) => vec![section.open(&self.file)],
                None => ken_yaml::sections(&self.file),
            };
            let mut definitions = Definitions::default();
            for section in sections {
                read::each_object(&self.file, section, DIALECT, |object, _| {
                    definitions.add(&object.data);
                })?;
            }
            Ok(definitions)
        })
    }
}

/// Whether YAML may hold a name that a search of its text does not find: as `"Buck\x65t"`, broken over two lines by
/// a backslash, or in base64.
fn may_disguise_names(text: &str) -> bool {
    let is_in_names = |character: char| character.is_ascii_alphanumeric() || "-.".contains(character);
    let is_disguise = |backslash: usize| {
        let escape = &text[backslash + 1..];
        let digits = match escape.bytes().next() {
            Some(b'x') => 2,
            Some(b'u') => 4,
            Some(b'U') => 8,
            Some(b'\n' | b'\r') => {
                let next = escape.trim_ascii_start();
                return text[..backslash].ends_with(is_in_names) && !next.starts_with("\\ ");
            }
            _ => return false,
        };
        let code = escape.get(1..=digits).and_then(|digits| u32::from_str_radix(digits, 16).ok());
        code.and_then(char::from_u32).is_some_and(is_in_names)
    };
    let is_binary_tag = |mark: usize| {
        let word: String = text[mark..]
            .chars()
            .take(LONGEST_TAG)
            .take_while(|character| !character.is_whitespace())
            .collect();
        word.contains("binary") || word.contains('%')
    };
    let bytes = text.as_bytes();
    let starts_word = |at: usize| at == 0 || b" \t\n[{,:".contains(&bytes[at - 1]);
    memchr::memchr2_iter(b'\\', b'!', bytes)
        .any(|at| if bytes[at] == b'\\' { is_disguise(at) } else { starts_word(at) && is_binary_tag(at) })
}
