//! Completes the path of an `import`.

use std::collections::BTreeMap;
use std::rc::Rc;

use ken_source::{FileKind, Files, path};
use ken_syntax::Word;
use ken_types::stdlib;
use lsp_types::{CompletionItem, CompletionItemKind, Documentation, TextEdit};

use super::is_word_character;
use super::markup::markup;
use crate::client::Client;
use crate::project::{Document, Layout, Workspace};

/// The packages that can continue the path at `offset`. Returns `None` unless that is in the path of an `import`.
pub fn completion(
    workspace: &Workspace,
    client: Client,
    document: &Rc<Document>,
    offset: usize,
) -> Option<Vec<CompletionItem>> {
    let line = document.text().line_before(offset);
    let typed = line.strip_prefix("import")?.strip_prefix([' ', '\t'])?.trim_start();
    if !typed.chars().all(|character| is_word_character(character) || character == '.') {
        return None;
    }
    let dots = typed.len() - typed.trim_start_matches('.').len();
    let (above, last) = typed[dots..].rsplit_once('.').unwrap_or(("", &typed[dots..]));
    let route = above.replace('.', "/");
    let layout = Layout::of(workspace, document);
    let (first, rest) = route.split_once('/').unwrap_or((&route, ""));
    let project = &layout.project;
    let folder = match project.dependencies.iter().find(|dependency| dependency.name == first) {
        _ if dots > 0 => path::join(path::parent(&layout.entry), &("../".repeat(dots - 1) + &route)),
        Some(dependency) => path::join(&dependency.root, rest),
        None => path::join(&project.root, &route),
    };

    // Each name, with what it is and its documentation.
    let mut found = BTreeMap::new();
    for entry in layout.files.list(&folder).unwrap_or_default() {
        let is_other = path::join(&folder, &entry.name) != layout.entry && !entry.name.ends_with("_test.k");
        let (name, what) = match (entry.kind, entry.name.strip_suffix(".k")) {
            (FileKind::Folder, _) => (entry.name.as_str(), "folder"),
            (FileKind::File, Some(name)) if is_other => (name, "file"),
            _ => continue,
        };
        found.entry(name.to_owned()).or_insert((what, None));
    }
    if dots == 0 && route.is_empty() {
        found.extend(project.dependencies.iter().map(|package| (package.name.clone(), ("dependency", None))));
        found.extend(
            project.missing.iter().map(|package| (package.name.clone(), ("dependency, not installed", None))),
        );
        found.extend(
            stdlib::modules().map(|module| (module.name.to_owned(), ("system module", Some(module.doc())))),
        );
    }
    let range = document.text().range(&(offset - last.len()..offset));
    let items = found.into_iter().filter(|(name, _)| Word::of(name).is_some()).map(|(name, (what, doc))| {
        CompletionItem {
            label: name.clone(),
            kind: Some(CompletionItemKind::MODULE),
            detail: Some(what.to_owned()),
            documentation: doc
                .map(|doc| Documentation::MarkupContent(markup("", &doc, client.completes_in_markdown))),
            text_edit: Some(TextEdit { range, new_text: name }.into()),
            ..Default::default()
        }
    });
    Some(items.collect())
}
