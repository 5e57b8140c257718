//! The names that a file or the whole project defines.

use ken_source::{SourceMap, Span};
use ken_syntax::ast::{Expr, ExprKind, SchemaKind, Stmt, StmtKind};
use lsp_types::{
    DocumentSymbol, DocumentSymbolResponse, Location, Range, SymbolInformation, SymbolKind, Uri,
};
use rustc_hash::FxHashSet;

use super::declared::defined_in;
use crate::client::Client;
use crate::project::{Document, Workspace};

const MOST_IN_WORKSPACE: usize = 256;

/// The outline of one file.
pub fn document_symbols(workspace: &Workspace, client: Client, uri: &Uri) -> Option<DocumentSymbolResponse> {
    let document = workspace.find(uri)?;
    let symbols = symbols_of(&document)?;
    Some(if client.nests_symbols { symbols.into() } else { flattened(symbols, &document.uri).into() })
}

/// Top-level names that have the letters of `query` in order. The shortest, and so closest, come first.
pub fn workspace_symbols(workspace: &Workspace, query: &str) -> Vec<SymbolInformation> {
    let mut found = Vec::new();
    for document in workspace.all_files(None).iter().filter_map(|path| workspace.read(path)) {
        if may_define(&document, query) {
            let symbols =
                symbols_of(&document).into_iter().flatten().filter(|symbol| matches(query, &symbol.name));
            found.extend(symbols.map(|symbol| information(&symbol, &document.uri, None)));
            found.sort_by_key(|symbol| symbol.name.len());
            found.truncate(MOST_IN_WORKSPACE);
        }
    }
    found
}

/// Whether `name` has the letters of `query` in order, in either case.
pub fn matches(query: &str, name: &str) -> bool {
    let mut letters = name.chars().flat_map(char::to_lowercase);
    query.chars().flat_map(char::to_lowercase).all(|wanted| letters.any(|letter| letter == wanted))
}

/// A quick test by the file's outline, which saves parsing most generated files.
fn may_define(document: &Document, query: &str) -> bool {
    let Ok(source) = SourceMap::new().add("", document.typed.as_str()) else { return false };
    let outline = ken_syntax::outline(&source);
    let variables = defined_in(&outline.statements).into_iter().map(|(name, _)| name);
    let mut names = variables.chain(outline.definitions.iter().map(|(name, _)| name));
    !outline.errors.is_empty() || names.any(|name| matches(query, &name.text))
}

fn symbols_of(document: &Document) -> Option<Vec<DocumentSymbol>> {
    let source = SourceMap::new().add("", document.mended().text()).ok()?;
    let original = |offset: u32| document.mended().to_original((offset - source.base()) as usize);
    let range = |span: Span| document.text().range(&(original(span.start)..original(span.end)));
    Some(symbols_in(&ken_syntax::parse(&source).module.body, SymbolKind::VARIABLE, &range))
}

/// A name that is assigned several times is listed at its first place.
fn symbols_in(body: &[Stmt], plain: SymbolKind, range: &impl Fn(Span) -> Range) -> Vec<DocumentSymbol> {
    let mut symbols = Vec::new();
    let mut seen = FxHashSet::default();
    for (name, statement) in defined_in(body) {
        let selection_range = range(name.span);
        let is_written = selection_range.start != selection_range.end && !name.text.trim().is_empty();
        if !is_written || !seen.insert(name.text.as_str()) {
            continue;
        }
        let (kind, children) = match &statement.kind {
            StmtKind::Schema(schema) => {
                let kind = if schema.kind == SchemaKind::Schema {
                    SymbolKind::STRUCT
                } else {
                    SymbolKind::INTERFACE
                };
                (kind, Some(symbols_in(&schema.body, SymbolKind::FIELD, range)))
            }
            StmtKind::TypeAlias { .. } => (SymbolKind::TYPE_PARAMETER, None),
            StmtKind::Assign { value: Expr { kind: ExprKind::Lambda(_), .. }, .. } => {
                (SymbolKind::FUNCTION, None)
            }
            _ => (plain, None),
        };
        #[expect(deprecated, reason = "the struct has no other constructor")]
        symbols.push(DocumentSymbol {
            name: name.text.to_string(),
            detail: None,
            kind,
            tags: None,
            deprecated: None,
            range: range(statement.span),
            selection_range,
            children,
        });
    }
    symbols
}

fn flattened(symbols: Vec<DocumentSymbol>, uri: &Uri) -> Vec<SymbolInformation> {
    let mut flat = Vec::new();
    for symbol in symbols {
        flat.push(information(&symbol, uri, None));
        flat.extend(
            symbol.children.iter().flatten().map(|child| information(child, uri, Some(&symbol.name))),
        );
    }
    flat
}

#[expect(deprecated, reason = "the struct has no other constructor")]
fn information(symbol: &DocumentSymbol, uri: &Uri, container: Option<&str>) -> SymbolInformation {
    SymbolInformation {
        name: symbol.name.clone(),
        kind: symbol.kind,
        tags: None,
        deprecated: None,
        location: Location::new(uri.clone(), symbol.selection_range),
        container_name: container.map(str::to_owned),
    }
}
