#![allow(clippy::panic, clippy::unwrap_used, reason = "tests fail by panicking")]

mod editor_grammar;
mod errors;
mod format;
mod generate;
mod grammar;
mod limits;
mod mend;
mod outline;
mod overrides;
mod trees;

use std::fmt::Debug;
use std::sync::{Arc, LazyLock};

use ken_source::{SourceFile, SourceMap};
use ken_syntax::ast::Module;
use regex::Regex;

/// A file that does not start at the first offset, so that no test passes by confusing the two.
fn file(text: &str) -> Arc<SourceFile> {
    let sources = SourceMap::new();
    sources.add("first.k", "first = 1\n").unwrap();
    sources.add("main.k", text).unwrap()
}

#[track_caller]
fn module(text: &str) -> Module {
    let file = file(text);
    let parsed = ken_syntax::parse(&file);
    if let Some(error) = parsed.errors.first() {
        panic!("{}: {}\n{text}", file.locate(error.span().start), error.message);
    }
    parsed.module
}

/// A tree without its places.
fn shape(tree: &impl Debug) -> String {
    static SPAN: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"Span \{[^}]*\}").unwrap());
    SPAN.replace_all(&format!("{tree:?}"), "").into_owned()
}
