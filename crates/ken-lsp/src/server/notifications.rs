//! What the editor tells of its files and of the disk.

use std::io::{self, Write};

use lsp_server::{Notification, Request};
use lsp_types::notification::{
    DidChangeTextDocument, DidChangeWatchedFiles, DidChangeWorkspaceFolders, DidCloseTextDocument,
    DidOpenTextDocument, DidSaveTextDocument, Initialized, Notification as Kind,
};
use lsp_types::request::{RegisterCapability, Request as _};
use serde_json::{Value, json};

use super::Server;

const WATCHED: [&str; 4] = ["**/*.k", "**/kcl.mod", "**/kcl.mod.lock", "**/kcl.yaml"];

impl<W: Write> Server<W> {
    pub(super) fn take_notice(&mut self, Notification { method, params }: Notification) -> io::Result<()> {
        let is_yaml = params["textDocument"]["uri"].as_str().is_some_and(ken_source::path::is_yaml);
        let taken = match method.as_str() {
            Initialized::METHOD if self.client.watches_files => return self.ask_to_watch(),
            DidOpenTextDocument::METHOD if is_yaml => read::<DidOpenTextDocument>(params).map(|opened| {
                let key = self.open_manifest(opened.text_document);
                self.queue(key);
            }),
            DidChangeTextDocument::METHOD if is_yaml => {
                read::<DidChangeTextDocument>(params).map(|changed| {
                    if let Some(key) = self.change_manifest(changed) {
                        self.queue(key);
                    }
                })
            }
            DidOpenTextDocument::METHOD => read::<DidOpenTextDocument>(params).map(|opened| {
                let path = self.workspace.open(opened.text_document);
                self.note_edit(path);
            }),
            DidChangeTextDocument::METHOD => read::<DidChangeTextDocument>(params).map(|changed| {
                let path = self.workspace.change(&changed.text_document, changed.content_changes);
                self.note_edit(path);
            }),
            DidCloseTextDocument::METHOD => match read::<DidCloseTextDocument>(params) {
                Ok(closed) if is_yaml => return self.close_manifest(&closed.text_document.uri),
                Ok(closed) => return self.close(&closed.text_document.uri),
                Err(error) => Err(error),
            },
            DidChangeWorkspaceFolders::METHOD => read::<DidChangeWorkspaceFolders>(params).map(|changed| {
                changed.event.removed.iter().for_each(|folder| self.workspace.remove_root(&folder.uri));
                changed.event.added.iter().for_each(|folder| self.workspace.add_root(&folder.uri));
            }),
            DidSaveTextDocument::METHOD | DidChangeWatchedFiles::METHOD => {
                self.note_change(None);
                Ok(())
            }
            _ => Ok(()),
        };
        taken.or_else(|error| self.log(format!("`{method}` was passed over: {error}")))
    }

    fn note_edit(&mut self, path: Option<String>) {
        let Some(path) = path else { return };
        self.note_change(Some(&path));
        self.queue(path);
    }

    /// Queues a file to be checked before all that were edited earlier.
    fn queue(&mut self, path: String) {
        self.edited.retain(|other| *other != path);
        self.edited.push(path);
    }

    /// Marks the open files that a change of `path` may affect. Without a path, anything may have changed.
    fn note_change(&mut self, path: Option<&str>) {
        let folder = path.map(ken_source::path::parent);
        let is_affected = |open: &&str| {
            let reads =
                self.read_folders.get(*open).zip(folder).is_none_or(|(read, folder)| read.contains(folder));
            reads || self.affected.iter().any(|other| other == open)
        };
        self.affected = self.workspace.open_paths().filter(is_affected).map(str::to_owned).collect();
    }

    fn close(&mut self, uri: &lsp_types::Uri) -> io::Result<()> {
        let Some(path) = self.workspace.close(uri) else { return Ok(()) };
        self.edited.retain(|other| *other != path);
        self.read_folders.remove(&path);
        self.note_change(Some(&path));
        self.publish(&path, Default::default())
    }

    fn ask_to_watch(&mut self) -> io::Result<()> {
        let registration = json!({
            "id": "files",
            "method": DidChangeWatchedFiles::METHOD,
            "registerOptions": {"watchers": WATCHED.map(|pattern| json!({"globPattern": pattern}))},
        });
        let params = json!({"registrations": [registration]});
        self.send(Request::new(1.into(), RegisterCapability::METHOD.to_owned(), params))
    }
}

fn read<N: Kind>(params: Value) -> serde_json::Result<N::Params> {
    serde_json::from_value(params)
}
