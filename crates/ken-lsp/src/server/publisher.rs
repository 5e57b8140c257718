//! Decides which diagnostics the editor shows for each file.
//!
//! An open file shows those of its own check. Any other shows what the checks of open files found in it.

use std::collections::{BTreeMap, BTreeSet};

use lsp_types::{Diagnostic, PublishDiagnosticsParams, Uri};

use crate::features::Found;
use crate::project::Workspace;

/// The results of the latest checks, and what the editor has been sent.
#[derive(Default)]
pub struct Publisher {
    /// By the path of the open file whose check it is.
    checks: BTreeMap<String, Found>,
    /// What the editor has for each path, unless that is nothing, and under which URI.
    shown: BTreeMap<String, (Uri, Vec<Diagnostic>)>,
}

impl Publisher {
    /// Takes the result of checking `checked`, and gives what the editor must be told.
    pub fn update(
        &mut self,
        workspace: &Workspace,
        checked: &str,
        found: Found,
    ) -> Vec<PublishDiagnosticsParams> {
        let mut paths: BTreeSet<String> = found.keys().cloned().collect();
        paths.extend(self.checks.remove(checked).into_iter().flat_map(Found::into_keys));
        paths.retain(|path| workspace.document(path).is_none());
        paths.insert(checked.to_owned());
        if !found.is_empty() {
            self.checks.insert(checked.to_owned(), found);
        }
        paths.iter().filter_map(|path| self.news_of(workspace, path)).collect()
    }

    fn news_of(&mut self, workspace: &Workspace, path: &str) -> Option<PublishDiagnosticsParams> {
        let document = workspace.document(path);
        let mut diagnostics = Vec::new();
        for (_, found) in self.checks.iter().filter(|(checked, _)| document.is_none() || *checked == path) {
            let new =
                found.get(path).into_iter().flatten().filter(|diagnostic| !diagnostics.contains(*diagnostic));
            diagnostics.extend(new.cloned().collect::<Vec<_>>());
        }
        let (old_uri, old) = self.shown.remove(path).unzip();
        let uri = match old_uri {
            Some(uri) if document.is_none() => uri,
            _ => workspace.uri_of(path)?,
        };
        if !diagnostics.is_empty() {
            self.shown.insert(path.to_owned(), (uri.clone(), diagnostics.clone()));
        }
        let version = document.and_then(|document| document.version);
        let is_news = document.is_some() || old.unwrap_or_default() != diagnostics;
        is_news.then_some(PublishDiagnosticsParams { uri, diagnostics, version })
    }
}
