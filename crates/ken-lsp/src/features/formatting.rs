//! Formats a whole file, as `ken fmt` does.

use lsp_types::{TextEdit, Uri};

use crate::project::Workspace;

/// Formats a file, as one edit from the first changed line to the last. Returns `None` if the file does not parse.
pub fn format(workspace: &Workspace, uri: &Uri) -> Option<Vec<TextEdit>> {
    let document = workspace.find(uri)?;
    let old = document.text().as_str();
    let new = ken_syntax::format(&*document.source()?).ok()?;
    if old == new {
        return Some(Vec::new());
    }
    let same = |(old, new): (&str, &str)| (old == new).then_some(old.len());
    let start: usize = lines(old).zip(lines(&new)).map_while(same).sum();
    let tail: usize = lines(&old[start..]).rev().zip(lines(&new[start..]).rev()).map_while(same).sum();
    let line_end = if document.typed.contains("\r\n") { "\r\n" } else { "\n" };
    let new_text = new[start..new.len() - tail].replace('\n', line_end);
    Some(vec![TextEdit { range: document.text().range(&(start..old.len() - tail)), new_text }])
}

fn lines(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split_inclusive('\n')
}
