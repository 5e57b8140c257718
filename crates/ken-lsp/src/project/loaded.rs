//! The program that a file belongs to, and the way from its spans to the editor's places.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use ken_source::{Diagnostic, SourceFile, SourceMap, Span};
use ken_types::codes::UNKNOWN_NAME;
use ken_types::{Analysis, Depth, File, PackageId, Program, Project};
use lsp_types::Location;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Document, Layout, Workspace};
use crate::text::Text;

/// A part of a file, the same in every program that reads the file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    pub path: String,
    /// In the text before it was mended.
    pub bytes: Range<usize>,
}

/// A program that was loaded for one file, despite any errors.
pub struct Loaded {
    pub layout: Layout,
    pub program: Program,
    pub errors: Vec<Diagnostic>,
    /// If the file was loaded without those beside it: where it clashes with them, and how.
    pub clash: Option<(Option<Place>, String)>,
    /// The files that are not open, once a position in them was needed.
    texts: RefCell<FxHashMap<String, Text>>,
}

impl Loaded {
    pub fn of(workspace: &Workspace, document: &Rc<Document>) -> Loaded {
        Loaded::from(Layout::of(workspace, document))
    }

    /// Loads the program. A folder is one package, unless it is huge or its files clash, and the file needs no other.
    pub fn from(layout: Layout) -> Loaded {
        let load =
            |project: Project| Program::load_despite_errors(layout.files.clone(), Arc::default(), project);
        let load_alone = || load(Project { entries: vec![layout.entry.clone()], ..layout.project.clone() });
        let stands_alone = |(program, _): &(Program, _)| {
            ken_types::check(program, Depth::Reachable).iter().all(|fault| fault.code != UNKNOWN_NAME)
        };
        let spared = layout.is_huge().then(load_alone).filter(stands_alone);
        let (program, errors) = spared.unwrap_or_else(|| load(layout.project.clone()));
        let may_part = !layout.is_declared && program.package(PackageId::MAIN).files.len() > 1;
        let together = if may_part { ken_types::check(&program, Depth::Reachable) } else { Vec::new() };
        let alone = together.iter().any(|fault| is_between_entries(fault, &program)).then(load_alone);
        let mut loaded = Loaded { layout, program, errors, clash: None, texts: RefCell::default() };
        let Some((program, errors)) = alone else { return loaded };

        let identity = |fault: &Diagnostic, program: &Program| {
            (fault.code, loaded.place_in(fault.span(), &program.sources))
        };
        let known: FxHashSet<_> = together.iter().map(|fault| identity(fault, &loaded.program)).collect();
        if ken_types::check(&program, Depth::Reachable)
            .iter()
            .all(|fault| known.contains(&identity(fault, &program)))
        {
            let own = loaded.file().map(|file| file.source.span()).unwrap_or_default();
            let mut clashes = together.iter().filter(|fault| is_between_entries(fault, &loaded.program));
            let clash = clashes.find_map(|fault| {
                let label =
                    fault.labels.iter().find(|label| (own.start..=own.end).contains(&label.span.start))?;
                Some((loaded.place(label.span), fault.message.clone()))
            });
            loaded.program = program;
            loaded.errors = errors;
            loaded.clash = clash;
        }
        loaded
    }

    pub fn analysis(&self) -> Analysis<'_> {
        Analysis::of(&self.program, Depth::Reachable)
    }

    pub fn workspace(&self) -> &Workspace {
        &self.layout.files.workspace
    }

    pub fn entries(&self) -> &[File] {
        &self.program.package(PackageId::MAIN).files
    }

    /// The file that this program was loaded for.
    pub fn file(&self) -> Option<&File> {
        self.entries().iter().find(|file| file.path == self.layout.entry)
    }

    /// Where an offset of that file's text is in the program.
    pub fn offset(&self, offset: usize) -> Option<u32> {
        let source = &self.file()?.source;
        Some(source.base() + self.workspace().document(source.name())?.mended().from_original(offset) as u32)
    }

    pub fn place(&self, span: Span) -> Option<Place> {
        self.place_in(span, &self.program.sources)
    }

    /// The place of `span` in `sources`, which hold open files as they were mended.
    pub fn place_in(&self, span: Span, sources: &SourceMap) -> Option<Place> {
        let file = sources.file_at(span.start)?;
        let local = |offset: u32| (offset.clamp(span.start, file.span().end) - file.base()) as usize;
        let original = |offset: u32| match self.workspace().document(file.name()) {
            Some(document) => document.mended().to_original(local(offset)),
            None => local(offset),
        };
        Some(Place { path: file.name().to_owned(), bytes: original(span.start)..original(span.end) })
    }

    /// What the user wrote under `span`.
    pub fn written(&self, span: Span) -> String {
        let typed = |place: Place| {
            Some(self.workspace().document(&place.path)?.text().as_str().get(place.bytes)?.to_owned())
        };
        self.place(span).and_then(typed).unwrap_or_else(|| self.program.sources.snippet(span))
    }

    pub fn range(&self, place: &Place) -> Option<lsp_types::Range> {
        if let Some(document) = self.workspace().document(&place.path) {
            return Some(document.text().range(&place.bytes));
        }
        let mut texts = self.texts.borrow_mut();
        if !texts.contains_key(&place.path) {
            let file = self.source_named(&place.path)?;
            texts.insert(place.path.clone(), Text::verbatim(file.text().to_owned()));
        }
        Some(texts.get(&place.path)?.range(&place.bytes))
    }

    pub fn location(&self, place: &Place) -> Option<Location> {
        Some(Location::new(self.workspace().uri_of(&place.path)?, self.range(place)?))
    }

    fn source_named(&self, path: &str) -> Option<Arc<SourceFile>> {
        let mut all =
            [&self.program.sources, &self.layout.sources].into_iter().flat_map(|sources| sources.files());
        all.find(|file| file.name() == path)
    }
}

fn is_between_entries(fault: &Diagnostic, program: &Program) -> bool {
    let entries = &program.package(PackageId::MAIN).files;
    let holder = |span: Span| {
        entries.iter().position(|file| (file.source.base()..=file.source.span().end).contains(&span.start))
    };
    let mut holders = fault.labels.iter().filter_map(|label| holder(label.span));
    holders.next().is_some_and(|first| holders.any(|other| other != first))
}
