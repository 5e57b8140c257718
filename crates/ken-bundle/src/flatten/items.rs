//! The top-level statements and definitions that a program leads to, and the names of packages in each.

use std::rc::Rc;
use std::sync::Arc;

use ken_source::{Diagnostic, SourceFile, Span, Str};
use ken_syntax::ast::{Name, SchemaDef, Stmt, StmtKind};
use ken_types::{Analysis, ImportTarget, Mention, PackageId, Program};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Result;
use crate::codes::CANNOT_BUNDLE;

/// What a name at the top level stands for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Symbol {
    /// A variable, a definition or a type alias.
    Member(PackageId, Str),
    System(Str),
}

/// A top-level statement or a definition.
pub struct Item {
    pub package: PackageId,
    pub file: Arc<SourceFile>,
    /// Whole lines, without the last line's end.
    pub span: Span,
    pub schema: Option<Rc<SchemaDef>>,
    /// The name of a definition or a type alias.
    pub type_name: Option<Symbol>,
    /// Each place in the item that names a symbol, including those that it defines, in order.
    pub references: Vec<Reference>,
    /// The names in it that may be unset where they are read, such as an optional attribute. KCL then takes the
    /// variable of that name at the top level, if there is one.
    pub fallbacks: Vec<Name>,
}

/// One place in the code that names a symbol.
pub struct Reference {
    pub span: Span,
    pub symbol: Symbol,
    /// Written as `package.name`, all of which `span` covers.
    pub is_qualified: bool,
}

#[derive(Clone, Copy)]
enum Code<'p> {
    Statement(&'p Stmt),
    /// Indexes its package's definitions.
    Definition(u32),
}

/// An item that is not read yet.
#[derive(Clone, Copy)]
struct Candidate<'p> {
    package: PackageId,
    file: usize,
    span: Span,
    code: Code<'p>,
}

#[derive(Default)]
struct Index<'p> {
    /// The items that give each symbol its meaning.
    candidates: FxHashMap<Symbol, Vec<Candidate<'p>>>,
    /// The symbol of each name that defines one.
    symbols: FxHashMap<Span, Symbol>,
    imports: FxHashMap<Span, &'p ImportTarget>,
    /// What runs whenever its package is used: all statements of the main one, and the assertions of any other.
    unconditional: FxHashMap<PackageId, Vec<Candidate<'p>>>,
}

impl Item {
    /// Whether a tool wrote its file, as `ken import` and `kcl import` say at the top.
    pub fn is_generated(&self) -> bool {
        self.file.text().lines().take(4).any(|line| line.contains("DO NOT EDIT"))
    }
}

impl Symbol {
    /// The symbol's name in its own package.
    pub fn name(&self) -> &Str {
        let (Symbol::Member(_, name) | Symbol::System(name)) = self;
        name
    }
}

/// The items that the program needs, in an order in which they can be written: each package after those that it
/// imports, and its own items in their original order.
pub fn in_use(program: &Program, analysis: &Analysis) -> Result<Vec<Item>> {
    let mut index = Index::of(program);
    let mut pending = index.unconditional.remove(&PackageId::MAIN).unwrap_or_default();
    let mut seen = FxHashSet::default();
    let mut found = Vec::new();
    while let Some(candidate) = pending.pop() {
        if !seen.insert(candidate.span) {
            continue;
        }
        let item = index.read(candidate, program, analysis)?;
        for reference in &item.references {
            pending.extend(index.candidates.remove(&reference.symbol).unwrap_or_default());
        }
        for name in &item.fallbacks {
            pending.extend(
                index.candidates.remove(&Symbol::Member(item.package, name.text.clone())).unwrap_or_default(),
            );
        }
        pending.extend(index.unconditional.remove(&candidate.package).unwrap_or_default());
        found.push((candidate, item));
    }
    let mut ranks = FxHashMap::default();
    rank(program, PackageId::MAIN, &mut FxHashSet::default(), &mut ranks);
    found.sort_by_key(|(candidate, _)| {
        (ranks.get(&candidate.package).copied(), candidate.file, candidate.span)
    });
    Ok(found.into_iter().map(|(_, item)| item).collect())
}

fn rank(
    program: &Program,
    package: PackageId,
    seen: &mut FxHashSet<PackageId>,
    ranks: &mut FxHashMap<PackageId, usize>,
) {
    if !seen.insert(package) {
        return;
    }
    for import in program.package(package).files.iter().flat_map(|file| &file.imports) {
        if let ImportTarget::Package(imported) = import.target {
            rank(program, imported, seen, ranks);
        }
    }
    ranks.insert(package, ranks.len());
}

/// The mentions that start in `span`.
pub fn mentions_in<'a>(analysis: &'a Analysis, span: Span) -> &'a [Mention] {
    let all = analysis.mentions();
    let position = |offset: u32| all.partition_point(|mention| mention.span.start < offset);
    &all[position(span.start)..position(span.end)]
}

fn defined_names(statement: &Stmt) -> Vec<&Name> {
    match &statement.kind {
        StmtKind::TypeAlias { name, .. } => vec![name],
        _ => statement.assigned_names(),
    }
}

impl<'p> Index<'p> {
    fn of(program: &'p Program) -> Index<'p> {
        let mut index = Index::default();
        for (id, package) in (0..).map(PackageId).zip(&program.packages) {
            for (position, definition) in (0..).zip(&package.definitions) {
                let code = Code::Definition(position);
                let candidate =
                    Candidate { package: id, file: definition.file as usize, span: definition.span, code };
                index.define(&definition.name, definition.name_span, candidate);
            }
            for (position, file) in package.files.iter().enumerate() {
                index.imports.extend(file.imports.iter().map(|import| (import.span, &import.target)));
                for statement in &file.statements {
                    let candidate = Candidate {
                        package: id,
                        file: position,
                        span: statement.span,
                        code: Code::Statement(statement),
                    };
                    let names = defined_names(statement);
                    names.iter().for_each(|name| index.define(&name.text, name.span, candidate));
                    let is_check =
                        names.is_empty() && matches!(statement.kind, StmtKind::Assert(_) | StmtKind::If(_));
                    let is_alias = matches!(statement.kind, StmtKind::TypeAlias { .. });
                    if is_check || id == PackageId::MAIN && !is_alias {
                        index.unconditional.entry(id).or_default().push(candidate);
                    }
                }
            }
        }
        index
    }

    fn define(&mut self, name: &Str, span: Span, candidate: Candidate<'p>) {
        let symbol = Symbol::Member(candidate.package, name.clone());
        self.candidates.entry(symbol.clone()).or_default().push(candidate);
        self.symbols.insert(span, symbol);
    }

    fn read(&self, candidate: Candidate, program: &Program, analysis: &Analysis) -> Result<Item> {
        let Candidate { package, span, .. } = candidate;
        let file = Arc::clone(&program.package(package).files[candidate.file].source);
        let mut schema = None;
        let mut is_type = true;
        let defined = match candidate.code {
            Code::Statement(statement) => {
                is_type = matches!(statement.kind, StmtKind::TypeAlias { .. });
                defined_names(statement)
            }
            Code::Definition(index) => {
                vec![&schema.insert(program.definition(package, index).map_err(|error| vec![*error])?).name]
            }
        };
        let own = |name: &&Name| Reference {
            span: name.span,
            symbol: Symbol::Member(package, name.text.clone()),
            is_qualified: false,
        };
        let mut references: Vec<Reference> = defined.iter().map(own).collect();
        let type_name =
            if is_type { references.first().map(|reference| reference.symbol.clone()) } else { None };
        self.add_references(mentions_in(analysis, span), &file, &mut references)?;
        references.sort_by_key(|reference| reference.span);
        references.dedup_by_key(|reference| reference.span);

        // A definition's span may run on over the empty lines below it.
        let written = Span::new(span.start, span.start + file.slice(span).trim_end().len() as u32);
        let written = schema
            .as_ref()
            .map_or(written, |schema| Span::new(span.start, written.end.min(last_offset(schema))));
        let fallbacks = self.fallbacks(analysis, &file, span, schema.as_deref());
        Ok(Item { package, span: file.whole_lines(written), file, schema, type_name, references, fallbacks })
    }

    fn fallbacks(
        &self,
        analysis: &Analysis,
        file: &SourceFile,
        whole: Span,
        schema: Option<&SchemaDef>,
    ) -> Vec<Name> {
        let is_required = |statement: &&Stmt| matches!(&statement.kind, StmtKind::Attribute(attribute) if !attribute.optional);
        let others =
            schema.iter().flat_map(|schema| &schema.body).filter(|statement| !is_required(statement));
        let optional: FxHashSet<Span> = others.flat_map(Stmt::assigned_names).map(|name| name.span).collect();
        let holds = |outer: Span, inner: Span| outer.start <= inner.start && inner.end <= outer.end;
        let may_fall_back = |meanings: &&[Mention]| {
            let Mention { span, definition, .. } = meanings[0];
            let is_read = span != definition && !analysis.is_key(span) && !is_selected(file, span);
            let is_top_level =
                self.symbols.contains_key(&definition) || self.imports.contains_key(&definition);
            let is_inherited = schema.is_some() && !holds(whole, definition) && !is_top_level;

            is_read
                && (meanings.len() > 1
                    || definition.is_none()
                    || is_inherited
                    || optional.contains(&definition))
        };
        let names = mentions_in(analysis, whole)
            .chunk_by(|left, right| left.span == right.span)
            .filter(may_fall_back);
        names
            .map(|meanings| Name {
                text: file.slice(meanings[0].span).trim_start_matches('$').into(),
                span: meanings[0].span,
            })
            .collect()
    }

    fn add_references(
        &self,
        mentions: &[Mention],
        file: &SourceFile,
        references: &mut Vec<Reference>,
    ) -> Result<()> {
        let refuse = |span: Span, message: String, hint: &str| {
            Err(vec![Diagnostic::error(CANNOT_BUNDLE, message).at(span, "").hint(hint)])
        };
        let mut names = mentions.chunk_by(|left, right| left.span == right.span);
        while let Some(meanings) = names.next() {
            let span = meanings[0].span;
            let written = file.slice(span);
            let import = meanings.iter().find_map(|meaning| self.imports.get(&meaning.definition));
            let symbol = meanings.iter().find_map(|meaning| self.symbols.get(&meaning.definition));
            match (import, symbol) {
                _ if is_selected(file, span) => {}
                (Some(_), _) if meanings.len() > 1 => {
                    let message = format!("only a run can tell whether this `{written}` is the package");
                    return refuse(span, message, "give the key or the local variable another name");
                }
                (Some(ImportTarget::System(module)), _) if module == "file" => {
                    return refuse(
                        span,
                        "inline code has no files to read".to_owned(),
                        "write the content into the program, or pass it in the step's `params`",
                    );
                }
                (Some(ImportTarget::System(module)), _) => references.push(Reference {
                    span,
                    symbol: Symbol::System(module.clone()),
                    is_qualified: false,
                }),
                (Some(ImportTarget::Package(owner)), _) => {
                    let member = names.next().map(|next| next[0].span).filter(|member| {
                        matches!(file.slice(Span::new(span.end, member.start)).trim(), "." | "?.")
                    });
                    let Some(member) = member else {
                        return refuse(
                            span,
                            format!("the package `{written}` is used as a value"),
                            "name one of its members",
                        );
                    };
                    let symbol = Symbol::Member(*owner, file.slice(member).trim_start_matches('$').into());
                    references.push(Reference { span: span.to(member), symbol, is_qualified: true });
                }
                (None, Some(symbol)) => {
                    references.push(Reference { span, symbol: symbol.clone(), is_qualified: false })
                }
                (None, None) => {}
            }
        }
        Ok(())
    }
}

/// Whether the name at `span` follows a dot.
pub fn is_selected(file: &SourceFile, span: Span) -> bool {
    file.slice(Span::new(file.base(), span.start)).ends_with('.')
}

/// Where the last part of a definition ends.
fn last_offset(schema: &SchemaDef) -> u32 {
    let parts = schema
        .body
        .iter()
        .map(|statement| statement.span)
        .chain(schema.checks.iter().map(|check| check.span));
    let signature = schema.index_signature.iter().map(|signature| signature.span);
    parts.chain(signature).map(|span| span.end).max().unwrap_or(schema.span.end)
}
