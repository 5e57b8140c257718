//! The declaration and the documentation of the name under the pointer.

use ken_source::Span;
use ken_syntax::ast::{Expr, ExprKind, Lambda, StmtKind};
use ken_types::{Analysis, ImportTarget, Mention};
use lsp_types::{Hover, HoverContents, TextDocumentPositionParams};

use super::declared::{Declared, Docs, defined_in};
use super::markup::markup;
use super::navigation::import_at;
use crate::client::Client;
use crate::project::{Loaded, Workspace};

const LONGEST_HEADING: usize = 600;

/// Describes the name or the import at a position.
pub fn hover(workspace: &Workspace, client: Client, at: &TextDocumentPositionParams) -> Option<Hover> {
    let (document, offset) = workspace.find_offset(at)?;
    let loaded = Loaded::of(workspace, &document);
    let offset = loaded.offset(offset)?;
    let docs = Docs::new(&loaded.program);
    let (span, mut heading, doc) = match import_at(&loaded, offset) {
        Some(import) => {
            (import.span, module_heading(&loaded, &import.target), docs.of(&Declared::Import(import)))
        }
        None => {
            let analysis = loaded.analysis();
            let mention = analysis.mentions_at(offset).first()?;
            let (heading, doc) = describe(&loaded, &analysis, mention, &docs);
            (mention.span, heading, doc)
        }
    };
    if heading.len() > LONGEST_HEADING {
        heading.replace_range(heading.floor_char_boundary(LONGEST_HEADING).., "…");
    }
    let place = loaded.place(span).filter(|place| !place.bytes.is_empty())?;
    let contents = HoverContents::Markup(markup(&heading, &doc, client.hovers_in_markdown));
    Some(Hover { contents, range: loaded.range(&place) })
}

fn describe(
    loaded: &Loaded,
    analysis: &Analysis<'_>,
    mention: &Mention,
    docs: &Docs<'_>,
) -> (String, String) {
    if let Some(builtin) = analysis.builtin(mention) {
        let impurity = builtin
            .impurity()
            .map(|impurity| format!("\n\nken refuses it: {}. Instead, {}.", impurity.why, impurity.instead));
        return (builtin.signature(), builtin.doc() + &impurity.unwrap_or_default());
    }
    let declared = Declared::at(&loaded.program, mention.definition);
    let heading =
        declared.as_ref().and_then(|declared| heading(loaded, declared, &analysis.type_of(mention)));
    let heading =
        heading.unwrap_or_else(|| format!("{}: {}", loaded.written(mention.span), analysis.type_of(mention)));
    (heading, declared.map(|declared| docs.of(&declared)).unwrap_or_default())
}

/// The declaration as it is written, where that says more than the name and `ty`.
fn heading(loaded: &Loaded, declared: &Declared<'_>, ty: &str) -> Option<String> {
    let first_line = |span: Span| {
        let written = loaded.written(span);
        written.split_once('\n').map_or(written.clone(), |(first, _)| format!("{first}…"))
    };
    match declared {
        Declared::Schema(schema) => {
            let from_keyword = loaded.written(schema.span);
            let header = from_keyword.lines().find(|line| !line.starts_with(['@', ' ', '\t', ')', '#']))?;
            Some(header.rsplit_once(':').map_or(header, |(header, _)| header).to_owned())
        }
        Declared::Attribute(schema, name) => {
            let (_, statement) =
                defined_in(&schema.body).into_iter().find(|(defined, _)| defined.span == name.span)?;
            let StmtKind::Attribute(attribute) = &statement.kind else { return None };
            let end = attribute.default.as_ref().map_or(attribute.ty.span, |(_, default)| default.span);
            Some(first_line(name.span.to(end)))
        }
        Declared::TopLevel(statement) => match &statement.kind {
            StmtKind::TypeAlias { .. } => Some(first_line(statement.span)),
            StmtKind::Assign { value: Expr { kind: ExprKind::Lambda(lambda), .. }, targets, .. } => {
                Some(format!("{}{}", targets.first()?.name.text, signature(loaded, lambda, ty)))
            }
            _ => None,
        },
        Declared::Import(import) => Some(module_heading(loaded, &import.target)),
        Declared::Inner(_) => None,
    }
}

/// `(a: int, b = 1) -> str`. The result is taken from the function's type `ty` if it is not declared.
fn signature(loaded: &Loaded, lambda: &Lambda, ty: &str) -> String {
    let params = lambda.params.iter().map(|param| {
        let default = param.default.as_ref().map(|default| default.span);
        let end = default.or(param.ty.as_ref().map(|ty| ty.span));
        loaded.written(param.name.span.to(end.unwrap_or(param.name.span)))
    });
    let inferred = || ty.rsplit_once(") -> ").map_or("any", |(_, result)| result).to_owned();
    let returns = lambda.returns.as_ref().map_or_else(inferred, |ty| loaded.written(ty.span));
    format!("({}) -> {returns}", params.collect::<Vec<_>>().join(", "))
}

fn module_heading(loaded: &Loaded, target: &ImportTarget) -> String {
    match target {
        ImportTarget::Package(id) => format!("import {}", loaded.program.package(*id).name),
        ImportTarget::System(name) => format!("import {name}"),
    }
}
