//! Finds the CRD of a kind that the gate was not given one for.

use std::cell::RefCell;
use std::collections::BTreeSet;

use ken_object::json;
use ken_source::{Diagnostic, path, stored_crds};
use ken_types::Program;
use ken_validate::Validator;
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value as Json;

use super::{Gate, contained};

thread_local! {
    /// The stored CRDs that programs which share their imports have read on this thread, by their texts.
    static SHARED: RefCell<FxHashMap<Vec<u8>, Validator>> = RefCell::default();
}

/// The CRDs that `ken import` keeps beside the code that a program has loaded.
#[derive(Clone, Copy)]
pub struct ImportedCrds<'a> {
    pub(crate) program: &'a Program,
    pub(crate) cache: &'a RefCell<CrdCache>,
}

/// What was read for a program so far. A server runs one program many times, and a CRD is large.
#[derive(Default)]
pub(crate) struct CrdCache {
    found: Validator,
    sought: FxHashSet<(String, String)>,
}

impl Gate<'_> {
    /// Whether [`Gate::find_definitions`] may learn anything from an object of this type.
    pub(crate) fn may_need_definitions(&self, api_version: &str, kind: &str) -> bool {
        let group = json::group_and_version(api_version).0;
        let is_sought = || self.sought.contains(&(group.to_owned(), kind.to_owned()));
        contained::is_holder(group, kind) || !(self.validator.has_schema(api_version, kind) || is_sought())
    }

    /// Looks for the CRDs of `object`, and of any manifest in it.
    pub(crate) fn find_definitions(&mut self, object: &Json) {
        self.find_definition(object);
        if let Some(manifest) = contained::manifest(object) {
            self.find_definition(manifest);
        }
    }

    /// Asks the host's lookup, which may be a cluster, and then each program's imports. It asks once for a kind.
    pub(super) fn find_definition(&mut self, object: &Json) {
        let (api_version, kind) = json::type_of(object);
        let group = json::group(object);
        if self.validator.has_schema(api_version, kind)
            || !self.sought.insert((group.to_owned(), kind.to_owned()))
        {
            return;
        }
        if let Some(definition) = self.validator.look_up(object) {
            self.validator.add_definition(&definition);
            return;
        }
        // An import does not install a CRD, and a snapshot has all that are installed.
        if self.validator.served_api().is_some() {
            return;
        }
        for imports in &self.imports {
            match imports.teach(&mut self.validator, group, kind) {
                Ok(true) => return,
                Ok(false) => {}
                Err(error) if self.rules.uses_schemas() => self.findings.add(*error),
                Err(_) => {}
            }
        }
    }
}

impl ImportedCrds<'_> {
    /// Gives `validator` the CRD of a kind, and tells whether there is one.
    fn teach(&self, validator: &mut Validator, group: &str, kind: &str) -> Result<bool, Box<Diagnostic>> {
        let mut cache = self.cache.borrow_mut();
        let key = (group.to_owned(), kind.to_owned());
        if !cache.sought.contains(&key) {
            if let Some(stored) = self.read(group, kind)? {
                cache.found.adopt(&stored, group, kind);
            }
            cache.remember(key);
        }
        Ok(validator.adopt(&cache.found, group, kind))
    }

    /// A validator that knows only the stored CRD of a kind.
    fn read(&self, group: &str, kind: &str) -> Result<Option<Validator>, Box<Diagnostic>> {
        let files = &*self.program.files;
        let code = self.program.packages.iter().flat_map(|package| &package.files);
        let folders: BTreeSet<&str> = code.map(|file| path::parent(&file.path)).collect();
        let Some(path) = folders.into_iter().find_map(|folder| stored_crds::find(files, folder, group, kind))
        else {
            return Ok(None);
        };
        let unreadable = |reason: String| {
            let message = format!("cannot read {}: {reason}", files.display_name(&path));
            Diagnostic::error(ken_types::codes::CANNOT_READ, message).hint("run `ken import` again")
        };
        let content = files.read(&path).map_err(|error| unreadable(error.to_string()))?;
        let is_shared = self.program.project.shares_imports;
        if is_shared && let Some(known) = SHARED.with_borrow(|shared| shared.get(&content).cloned()) {
            return Ok(Some(known));
        }
        let text = content.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&content);
        let definition: Json = serde_json::from_slice(text).map_err(|error| unreadable(error.to_string()))?;
        let mut validator = Validator::default();
        validator.add_definition(&definition);
        if is_shared {
            SHARED.with_borrow_mut(|shared| shared.insert(content, validator.clone()));
        }
        Ok(Some(validator))
    }
}

impl CrdCache {
    /// A program can make kinds up from its input, so the list of those that were sought is bounded.
    fn remember(&mut self, kind: (String, String)) {
        const MOST_KINDS: usize = 1024;
        if self.sought.len() < MOST_KINDS {
            self.sought.insert(kind);
        }
    }
}
