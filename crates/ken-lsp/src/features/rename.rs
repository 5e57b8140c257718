//! Renames a schema, an alias, a variable or a parameter, or refuses if any use of it is in doubt.

use std::collections::HashMap;
use std::path::Path;

use ken_source::Span;
use ken_syntax::{Word, occurrences};
use ken_types::{Analysis, File, Mention};
use lsp_types::{TextDocumentPositionParams, TextEdit, Uri, WorkspaceEdit};

use super::declared::Declared;
use super::navigation::Target;
use crate::project::{Loaded, Place, Workspace};

/// The edits that rename the name at a position to `new`, or the reason for refusing.
pub fn rename(
    workspace: &Workspace,
    at: &TextDocumentPositionParams,
    new: &str,
) -> Result<WorkspaceEdit, String> {
    let nothing = || "there is no schema, alias, variable or parameter here".to_owned();
    let (document, offset) = workspace.find_offset(at).ok_or_else(nothing)?;
    let loaded = Loaded::of(workspace, &document);
    let analysis = loaded.analysis();
    let offset = loaded.offset(offset).ok_or_else(nothing)?;
    let target = Target::at(&loaded, &analysis, offset).ok_or_else(nothing)?.everywhere();
    let definition = analysis.mentions_at(offset).first().ok_or_else(nothing)?.definition;
    let within = match Declared::at(&loaded.program, definition).ok_or_else(nothing)? {
        Declared::Schema(_) | Declared::TopLevel(_) => None,
        Declared::Inner(statement) if !analysis.is_key(definition) => loaded.place(statement),
        Declared::Import(_) => return Err(nothing()),
        _ => return Err("attributes and keys are not renamed: any dict may supply one, unseen".to_owned()),
    };
    check_name(&target.name, new, within.is_none())?;
    let home = &target.definitions[0].path;
    let is_own = loaded.entries().iter().any(|file| file.source.name() == home)
        || !Path::new(home).exists()
        || workspace.saved_files(loaded.layout.module.as_deref()).contains(home);
    if !is_own || workspace.stores.iter().any(|store| Path::new(home).starts_with(store)) {
        return Err(format!("`{}` is defined outside the project, in {home}", target.name));
    }

    let mut renamer = Renamer { target: &target, new, within, changes: Vec::new() };
    let mut outcome = Ok(());
    target.search(&loaded, |loaded, analysis, file| {
        outcome = outcome.clone().and_then(|()| renamer.visit(loaded, analysis, file));
    });
    outcome.map(|()| WorkspaceEdit::new(HashMap::from_iter(renamer.changes)))
}

fn check_name(old: &str, new: &str, is_top_level: bool) -> Result<(), String> {
    if Word::of(new) != Some(Word::Name) || new.starts_with('$') {
        return Err(format!("`{new}` is a keyword, or is no name"));
    }
    let role = |name: &str| (name.starts_with('_'), name.ends_with("Mixin"), name.ends_with("Protocol"));
    if is_top_level && role(old) != role(new) {
        return Err("a leading `_` and the endings `Mixin` and `Protocol` have a meaning, so they must stay"
            .to_owned());
    }
    Ok(())
}

struct Renamer<'a> {
    target: &'a Target,
    new: &'a str,
    /// For a parameter or a local variable, the top-level statement that it lives in.
    within: Option<Place>,
    changes: Vec<(Uri, Vec<TextEdit>)>,
}

impl Renamer<'_> {
    fn visit(&mut self, loaded: &Loaded, analysis: &Analysis<'_>, file: &File) -> Result<(), String> {
        let old = &self.target.name;
        let source = &file.source;
        let is_broken = loaded
            .workspace()
            .read(source.name())
            .is_some_and(|document| !document.mended().changed().is_empty());
        if is_broken && self.within.as_ref().is_none_or(|within| within.path == source.name()) {
            return Err(format!("{} has a syntax error, which may hide a use of `{old}`", source.name()));
        }
        let mut edits = Vec::new();
        for span in occurrences(source, old) {
            let Some(place) = loaded.place(span) else { continue };
            let meanings = analysis.mentions_at(span.start).iter().filter(|mention| mention.span == span);
            let (meant, others): (Vec<&Mention>, Vec<_>) =
                meanings.partition(|mention| self.target.is_meant_by(loaded, mention));
            let before = source.slice(Span::new(source.base(), span.start)).trim_end();
            let after = source.slice(Span::new(span.end, source.span().end)).trim_start();
            let is_label =
                meant.is_empty() && others.is_empty() && after.starts_with('=') && !after.starts_with("==");
            let is_unrelated = analysis.is_key(span) || before.ends_with('.') || is_label;
            let is_in_doubt = match &self.within {
                _ if !meant.is_empty() => !others.is_empty() || analysis.is_key(span),
                // It may name the parameter in a call.
                Some(_) if is_label && !before.ends_with('.') => true,
                Some(within) => !is_unrelated && holds(within, &place),
                // A lambda's own variable of that name may start from the package's.
                None => {
                    !is_unrelated
                        && (self.is_home(loaded) || others.is_empty() || self.shares_an_edit(loaded))
                        && !file.imports.iter().any(|import| covers(import.span, span))
                }
            };
            if is_in_doubt {
                return Err(format!("`{old}` may mean more than one thing at {}", source.locate(span.start)));
            }
            if !meant.is_empty()
                && let Some(range) = loaded.range(&place)
            {
                edits.push(TextEdit { range, new_text: self.new.to_owned() });
            }
        }
        if !edits.is_empty() {
            self.refuse_clash(loaded)?;
            self.changes.extend(loaded.workspace().uri_of(source.name()).map(|uri| (uri, edits)));
        }
        Ok(())
    }

    /// Whether the definition is in the main package of `loaded`.
    fn is_home(&self, loaded: &Loaded) -> bool {
        loaded.entries().iter().any(|file| file.source.name() == self.target.definitions[0].path)
    }

    /// Whether an entry of `loaded` is another program's too, and has been edited for that one.
    fn shares_an_edit(&self, loaded: &Loaded) -> bool {
        let mut uris =
            loaded.entries().iter().filter_map(|file| loaded.workspace().uri_of(file.source.name()));
        uris.any(|uri| self.changes.iter().any(|(edited, _)| *edited == uri))
    }

    /// The new name must mean nothing yet wherever the old one is in scope.
    fn refuse_clash(&self, loaded: &Loaded) -> Result<(), String> {
        if !self.is_home(loaded) {
            return Ok(());
        }
        for file in loaded.entries() {
            let clashes = |span: &Span| {
                let is_member = file.source.slice(Span::new(file.source.base(), span.start)).ends_with('.');
                let is_in_scope =
                    |within: &Place| loaded.place(*span).is_some_and(|place| holds(within, &place));
                let is_import = file.imports.iter().any(|import| import.span.end == span.end);
                (is_import || !is_member) && self.within.as_ref().is_none_or(is_in_scope)
            };
            if let Some(span) = occurrences(&file.source, self.new).into_iter().find(clashes) {
                return Err(format!(
                    "`{}` is in use already, at {}",
                    self.new,
                    file.source.locate(span.start)
                ));
            }
        }
        Ok(())
    }
}

fn holds(outer: &Place, inner: &Place) -> bool {
    outer.path == inner.path && outer.bytes.contains(&inner.bytes.start)
}

fn covers(outer: Span, inner: Span) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}
