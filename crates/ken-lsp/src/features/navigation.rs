//! From a name to its definition, and from there to all its uses.

use ken_source::Span;
use ken_types::{Analysis, File, Import, ImportTarget, Mention};
use lsp_types::{Location, TextDocumentPositionParams};
use rustc_hash::FxHashSet;

use super::declared::Declared;
use crate::project::{Layout, Loaded, Place, Workspace};

/// The import statement at `offset` of the loaded file.
pub fn import_at(loaded: &Loaded, offset: u32) -> Option<&Import> {
    loaded.file()?.imports.iter().find(|import| (import.span.start..=import.span.end).contains(&offset))
}

/// Where the name at a position is defined. For an import, these are the package's files.
pub fn definition(workspace: &Workspace, at: &TextDocumentPositionParams) -> Option<Vec<Location>> {
    let (document, offset) = workspace.find_offset(at)?;
    let loaded = Loaded::of(workspace, &document);
    let offset = loaded.offset(offset)?;
    let spans: Vec<Span> = match import_at(&loaded, offset).map(|import| &import.target) {
        Some(ImportTarget::Package(id)) => {
            loaded.program.package(*id).files.iter().map(|file| Span::point(file.source.base())).collect()
        }
        _ => loaded.analysis().mentions_at(offset).iter().map(|mention| mention.definition).collect(),
    };
    let locations: Vec<_> =
        spans.into_iter().filter_map(|span| loaded.location(&loaded.place(span)?)).collect();
    (!locations.is_empty()).then_some(locations)
}

/// All uses of the name at a position, in every file that can see its definition.
pub fn references(
    workspace: &Workspace,
    at: &TextDocumentPositionParams,
    with_definition: bool,
) -> Option<Vec<Location>> {
    let (document, offset) = workspace.find_offset(at)?;
    let loaded = Loaded::of(workspace, &document);
    let target = Target::at(&loaded, &loaded.analysis(), loaded.offset(offset)?)?;
    let mut found: Vec<Location> = Vec::new();
    if with_definition {
        found.extend(target.definitions.iter().filter_map(|place| loaded.location(place)));
    }
    let mut seen: FxHashSet<Place> = target.definitions.iter().cloned().collect();
    target.search(&loaded, |loaded, analysis, file| {
        let uses = mentions_in(analysis, file).iter().filter(|mention| target.is_meant_by(loaded, mention));
        let places = uses.filter_map(|mention| loaded.place(mention.span));
        found.extend(
            places.filter(|place| seen.insert(place.clone())).filter_map(|place| loaded.location(&place)),
        );
    });
    Some(found)
}

fn mentions_in<'a>(analysis: &'a Analysis<'_>, file: &File) -> &'a [Mention] {
    let all = analysis.mentions();
    let span = file.source.span();
    let start = all.partition_point(|mention| mention.span.start < span.start);
    let end = all.partition_point(|mention| mention.span.start <= span.end);
    &all[start..end]
}

/// What a name stands for.
pub struct Target {
    pub name: String,
    /// The places that define the name. An attribute of a union has several.
    pub definitions: Vec<Place>,
    /// Whether only its own package can name it.
    is_private: bool,
}

impl Target {
    /// What the name at `offset` stands for.
    pub fn at(loaded: &Loaded, analysis: &Analysis<'_>, offset: u32) -> Option<Target> {
        let (name, spans) = match import_at(loaded, offset) {
            Some(import) => {
                let first = loaded.program.package(ken_types::PackageId::MAIN).imports.get(&import.name)?;
                (import.name.to_string(), vec![first.span])
            }
            None => {
                let mentions = analysis.mentions_at(offset);
                let name = loaded.written(mentions.first()?.span).trim_matches(['$', '"', '\'']).to_owned();
                (name, mentions.iter().map(|mention| mention.definition).collect())
            }
        };
        let is_private = spans.iter().all(|span| match Declared::at(&loaded.program, *span) {
            Some(Declared::Inner(_)) => !analysis.is_key(*span),
            declared => matches!(declared, Some(Declared::Import(_))),
        });
        let definitions: Vec<Place> = spans.into_iter().filter_map(|span| loaded.place(span)).collect();
        (!definitions.is_empty() && !name.is_empty()).then_some(Target { name, definitions, is_private })
    }

    /// The same, but searched for in other packages too.
    pub fn everywhere(self) -> Target {
        Target { is_private: false, ..self }
    }

    /// Whether `mention` refers to one of the definitions.
    pub fn is_meant_by(&self, loaded: &Loaded, mention: &Mention) -> bool {
        loaded.place(mention.definition).is_some_and(|place| self.definitions.contains(&place))
    }

    /// Visits each file that contains the name and could refer to this target, as an entry of its own program.
    pub fn search(&self, start: &Loaded, mut visit: impl FnMut(&Loaded, &Analysis<'_>, &File)) {
        let mut visit_entries = |loaded: &Loaded, done: &mut FxHashSet<String>| {
            let analysis = loaded.analysis();
            for file in loaded.entries() {
                if done.insert(file.source.name().to_owned()) && file.source.text().contains(&self.name) {
                    visit(loaded, &analysis, file);
                }
            }
        };
        let workspace = start.workspace();
        let mut done = FxHashSet::default();
        let mut blind = FxHashSet::default();
        visit_entries(start, &mut done);
        if self.is_private {
            return;
        }
        for path in workspace.all_files(start.layout.module.as_deref()) {
            let folder = ken_source::path::parent(&path);
            if done.contains(&path) || blind.contains(folder) {
                continue;
            }
            let Some(document) = workspace.read(&path).filter(|document| document.typed.contains(&self.name))
            else {
                continue;
            };
            let layout = Layout::of(workspace, &document);
            if self.definitions.iter().any(|place| layout.can_see(&place.path)) {
                visit_entries(&Loaded::from(layout), &mut done);
            } else {
                blind.insert(folder.to_owned());
            }
        }
    }
}
