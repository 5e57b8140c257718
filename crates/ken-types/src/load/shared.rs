//! The imported files that programs with one source map have in common.
//!
//! A syntax tree points into the source map, so the map holds such a file once, and each thread parses it once: trees
//! cannot move between threads. Entries are never shared, because overrides change their trees.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::{Arc, Weak};

use ken_source::{Diagnostic, SourceError, SourceFile, SourceMap, Span, with_large_stack};
use ken_syntax::Outline;
use ken_syntax::ast::SchemaDef;
use rustc_hash::{FxHashMap, FxHashSet};

thread_local! {
    static PARSED: RefCell<Parsed> = RefCell::default();
}

/// What this thread has parsed of the source map that it last worked on.
#[derive(Default)]
struct Parsed {
    sources: Weak<SourceMap>,
    /// By the offsets at which the files start.
    files: FxHashMap<u32, Rc<SharedSyntax>>,
}

impl Drop for Parsed {
    fn drop(&mut self) {
        // Dropping a tree recurses as deep as it nests, and this may run as a thread with a small stack ends.
        if !self.files.is_empty() {
            with_large_stack(|| self.files.clear());
        }
    }
}

/// The trees of one imported file.
pub(crate) struct SharedSyntax {
    pub outline: Outline,
    /// The definitions that some program has needed.
    definitions: RefCell<FxHashMap<Span, Rc<SchemaDef>>>,
}

impl SharedSyntax {
    /// The trees of `file`, which is in `sources`.
    pub fn of(file: &SourceFile, sources: &Arc<SourceMap>) -> Rc<SharedSyntax> {
        PARSED.with_borrow_mut(|parsed| {
            if !std::ptr::eq(parsed.sources.as_ptr(), Arc::as_ptr(sources)) {
                *parsed = Parsed { sources: Arc::downgrade(sources), files: FxHashMap::default() };
            }
            let parse =
                || SharedSyntax { outline: ken_syntax::outline(file), definitions: RefCell::default() };
            Rc::clone(parsed.files.entry(file.base()).or_insert_with(|| Rc::new(parse())))
        })
    }

    /// As [`ken_syntax::parse_definition`].
    pub fn definition(&self, file: &SourceFile, span: Span) -> Result<Rc<SchemaDef>, Vec<Diagnostic>> {
        if let Some(known) = self.definitions.borrow().get(&span) {
            return Ok(Rc::clone(known));
        }
        let syntax = ken_syntax::parse_definition(file, span)?;
        self.definitions.borrow_mut().insert(span, Rc::clone(&syntax));
        Ok(syntax)
    }
}

/// The shared files of one program, by the offsets at which they start.
#[derive(Default)]
pub(super) struct SharedSources(FxHashSet<u32>);

impl SharedSources {
    /// Adds the file that comes after `previous` in its package.
    ///
    /// An earlier copy serves only if it keeps two things true that hold for new ones. No two files of a program have
    /// the same offsets, even if it imports a file both alone and with its folder. And a package's files are in the
    /// order of their offsets, by which the checker tells which of two assignments comes first.
    pub fn add(
        &mut self,
        sources: &SourceMap,
        name: String,
        content: Vec<u8>,
        previous: Option<&SourceFile>,
    ) -> Result<Arc<SourceFile>, SourceError> {
        let floor = previous.map_or(0, SourceFile::base);
        let is_usable = |file: &SourceFile| file.base() > floor && !self.0.contains(&file.base());
        let file = sources.add_shared(name, content, is_usable)?;
        self.0.insert(file.base());
        Ok(file)
    }
}
