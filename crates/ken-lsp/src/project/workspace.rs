//! The editor's folders and open files. Paths here are real: absolute, with no link among their folders.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use ken_source::path;
use lsp_types::{
    TextDocumentContentChangeEvent, TextDocumentItem, TextDocumentPositionParams, Uri,
    VersionedTextDocumentIdentifier,
};

use super::Document;
use crate::text::{BYTE_ORDER_MARK, edited};
use crate::uri;

/// A search ends after this many files and folders, as the editor may have opened a whole disk.
const MOST_SEARCHED: usize = 200_000;

/// The editor's folders and open files.
#[derive(Clone)]
pub struct Workspace {
    pub stores: Vec<PathBuf>,
    /// How far a project's own files may reach.
    pub reach: ken_project::Reach,
    /// Each folder as the editor names it, by its real path.
    roots: BTreeMap<String, String>,
    documents: BTreeMap<String, Rc<Document>>,
}

impl Workspace {
    pub fn new(stores: Vec<PathBuf>, reach: ken_project::Reach) -> Workspace {
        Workspace { stores, reach, roots: BTreeMap::new(), documents: BTreeMap::new() }
    }

    pub fn add_root(&mut self, uri: &Uri) {
        self.roots.extend(uri::to_path(uri).map(|named| (real_folder(&named), named)));
    }

    pub fn remove_root(&mut self, uri: &Uri) {
        self.roots.retain(|_, named| Some(&*named) != uri::to_path(uri).as_ref());
    }

    /// Adds an open document, and returns its path.
    pub fn open(&mut self, item: TextDocumentItem) -> Option<String> {
        let path = self.path_of(&item.uri)?;
        self.put(Document::new(path.clone(), item.uri, Some(item.version), item.text));
        Some(path)
    }

    /// Applies the editor's changes to an open document, and returns its path.
    pub fn change(
        &mut self,
        id: &VersionedTextDocumentIdentifier,
        changes: Vec<TextDocumentContentChangeEvent>,
    ) -> Option<String> {
        let old = self.opened(&id.uri)?;
        let typed = edited(&old.typed, changes);
        self.put(Document::new(old.path.clone(), old.uri.clone(), Some(id.version), typed));
        Some(old.path.clone())
    }

    /// Forgets an open document, and returns its path.
    pub fn close(&mut self, uri: &Uri) -> Option<String> {
        self.documents.remove_entry(&self.opened(uri)?.path).map(|(path, _)| path)
    }

    fn put(&mut self, document: Document) {
        self.documents.insert(document.path.clone(), Rc::new(document));
    }

    /// A copy in which `document` stands in for the file at its path.
    pub fn with(&self, document: &Rc<Document>) -> Workspace {
        let mut copy = self.clone();
        copy.documents.insert(document.path.clone(), Rc::clone(document));
        copy
    }

    pub fn open_paths(&self) -> impl Iterator<Item = &str> {
        self.documents
            .values()
            .filter(|document| document.version.is_some())
            .map(|document| document.path.as_str())
    }

    /// The paths of the open documents that are files, saved or not.
    pub fn open_files(&self) -> impl Iterator<Item = &str> {
        self.documents.values().filter(|document| !document.is_loose).map(|document| document.path.as_str())
    }

    pub fn document(&self, path: &str) -> Option<&Rc<Document>> {
        self.documents.get(path)
    }

    /// A document keeps its path while it is open, whatever becomes of the links to it.
    fn opened(&self, uri: &Uri) -> Option<Rc<Document>> {
        let same_uri = self.documents.values().find(|document| document.uri == *uri);
        same_uri.or_else(|| self.document(&self.path_of(uri)?)).cloned()
    }

    /// The file as the editor has it, or else as the disk does.
    pub fn find(&self, uri: &Uri) -> Option<Rc<Document>> {
        self.opened(uri).or_else(|| self.read(&self.path_of(uri)?))
    }

    pub fn find_offset(&self, at: &TextDocumentPositionParams) -> Option<(Rc<Document>, usize)> {
        let document = self.find(&at.text_document.uri)?;
        let offset = document.text().offset(at.position);
        Some((document, offset))
    }

    pub fn read(&self, path: &str) -> Option<Rc<Document>> {
        self.document(path).cloned().or_else(|| {
            let mut saved = String::from_utf8(ken_project::read_regular(Path::new(path), true).ok()?).ok()?;
            // Editors take the mark off as they open a file.
            saved.drain(..saved.len() - saved.trim_start_matches(BYTE_ORDER_MARK).len());
            Some(Rc::new(Document::new(path.to_owned(), self.uri_of(path)?, None, saved)))
        })
    }

    fn path_of(&self, uri: &Uri) -> Option<String> {
        let Some(named) = uri::to_path(uri) else {
            let folder = self.roots.keys().next().map_or("/", String::as_str);
            return Some(path::join(folder, &format!("<{}>", uri.as_str().replace('/', "%2F"))));
        };
        let is_kcl = !is_project_file(&named);
        is_kcl.then(|| path::join(&real_folder(path::parent(&named)), path::file_name(&named)))
    }

    /// The URI of `real`, through the links that the editor came by. Otherwise the editor would open the file twice.
    pub fn uri_of(&self, real: &str) -> Option<Uri> {
        if let Some(document) = self.document(real) {
            return Some(document.uri.clone());
        }
        let named =
            |(root, named): (&String, &String)| Some(path::join(named, path::relative_to(real, root)?));
        uri::from_path(self.roots.iter().rev().find_map(named).as_deref().unwrap_or(real))
    }

    /// The KCL files that are open, in the editor's folders, or in `module`.
    pub fn all_files(&self, module: Option<&str>) -> BTreeSet<String> {
        let mut files = self.saved_files(module);
        files.extend(self.documents.keys().cloned());
        files
    }

    /// The outermost of the editor's folders that holds `file`.
    pub fn root_of(&self, file: &str) -> Option<&str> {
        self.roots.keys().map(String::as_str).find(|root| path::relative_to(file, root).is_some())
    }

    /// The KCL files on disk in the editor's folders and in `module`. It skips hidden, linked and vendored folders.
    pub fn saved_files(&self, module: Option<&str>) -> BTreeSet<String> {
        let mut files = BTreeSet::new();
        let mut waiting: Vec<String> = self.roots.keys().cloned().chain(module.map(str::to_owned)).collect();
        let mut seen = BTreeSet::new();
        let mut left = MOST_SEARCHED;
        while let Some(folder) = waiting.pop() {
            if !seen.insert(folder.clone()) {
                continue;
            }
            for entry in fs::read_dir(&folder).into_iter().flatten().flatten().take(left) {
                left -= 1;
                let Ok(name) = entry.file_name().into_string() else { continue };
                let is_vendored = || name == "vendor" && super::layout::has(&folder, "kcl.mod");
                if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    if !name.starts_with('.') && !is_vendored() {
                        waiting.push(path::join(&folder, &name));
                    }
                } else if name.ends_with(".k") {
                    files.insert(path::join(&folder, &name));
                }
            }
        }
        files
    }
}

/// The canonical path of a folder, which need not exist yet.
fn real_folder(named: &str) -> String {
    let real = |above: &Path| {
        let rest = path::relative_to(named, above.to_str()?)?;
        Some(path::join(fs::canonicalize(above).ok()?.to_str()?, rest))
    };
    Path::new(named).ancestors().find_map(real).unwrap_or_else(|| named.to_owned())
}

/// An editor may send these files along with the KCL. They are read from the disk, once saved.
fn is_project_file(name: &str) -> bool {
    name.ends_with(".mod") || name.ends_with(".lock") || ken_source::path::is_yaml_or_json(name)
}
