//! The name that each symbol has in the one scope of a flattened program.
//!
//! A package's symbol keeps its name only if every word of that spelling in the result means it, so that nothing can
//! hide it and it hides nothing. Its variables also become private, since they would otherwise be a part of the output.
//!
//! An attribute that is not set reads as the top-level variable of its name. So a variable
//! that its own package may read in that way keeps its name, and one that another package would is renamed.

use indexmap::IndexMap;
use ken_source::{Diagnostic, Span};
use ken_syntax::Word;
use ken_types::{Analysis, PackageId, Program};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Result;
use super::items::{Item, Symbol, is_selected, mentions_in};
use crate::codes::CANNOT_BUNDLE;

/// The name of each symbol in the flattened program.
pub type Names = IndexMap<Symbol, String>;

/// If a program has this variable, the function takes nothing else of its output.
const ITEMS: &str = "items";

/// Chooses a name for each symbol of `items`. Fails if no choice keeps the program's meaning.
pub fn choose(program: &Program, analysis: &Analysis, items: &[Item]) -> Result<Names> {
    let other_words = other_words(items);
    let mut names = kept_names(items, &other_words)?;
    let mut taken: FxHashSet<String> =
        names.values().cloned().chain(other_words.into_iter().flatten().map(str::to_owned)).collect();
    let types: FxHashSet<&Symbol> = items.iter().filter_map(|item| item.type_name.as_ref()).collect();
    for symbol in symbols(items) {
        if !names.contains_key(symbol) {
            let is_free = |name: &String| !taken.contains(name) && Word::of(name) == Some(Word::Name);
            let free = candidates(symbol, types.contains(symbol), program).find(is_free).unwrap_or_default();
            taken.insert(free.clone());
            names.insert(symbol.clone(), free);
        }
    }
    refuse_reflection(analysis, items, types.iter().any(|symbol| *symbol.name() != *names[*symbol]))?;
    Ok(names)
}

fn symbols(items: &[Item]) -> impl Iterator<Item = &Symbol> {
    items.iter().flat_map(|item| &item.references).map(|reference| &reference.symbol)
}

fn refusal(span: Span, message: String, hint: &str) -> Vec<Diagnostic> {
    vec![Diagnostic::error(CANNOT_BUNDLE, message).at(span, "used here").hint(hint)]
}

/// The symbols whose names stay whatever else is spelt so: the program's own, and those that a read may fall back to.
fn kept_names(items: &[Item], other_words: &[FxHashSet<&str>]) -> Result<Names> {
    let all: FxHashSet<&Symbol> = symbols(items).collect();
    let has_items = all.contains(&Symbol::Member(PackageId::MAIN, ITEMS.into()));
    let is_unseen = |name: &str| name.starts_with('_') || has_items && name != ITEMS;
    // For each name that may fall back, a place in each package where it does.
    let mut readers: FxHashMap<&str, IndexMap<PackageId, Span>> = FxHashMap::default();
    for item in items {
        for name in &item.fallbacks {
            readers.entry(&name.text).or_default().entry(item.package).or_insert(name.span);
        }
    }

    let mut names = Names::new();
    let mut taken = FxHashSet::default();
    for symbol in symbols(items) {
        let Symbol::Member(package, name) = symbol else { continue };
        let readers = readers.get(name.as_str());
        let own_read = readers.and_then(|readers| readers.get(package)).copied();
        let foreign_read = readers
            .and_then(|readers| readers.iter().find(|(reader, _)| *reader != package))
            .map(|(_, span)| *span);
        let is_main = *package == PackageId::MAIN;
        if names.contains_key(symbol)
            || own_read.is_none() && (!is_main || foreign_read.is_some() && is_unseen(name))
        {
            continue;
        }
        let is_hidden_in = |(item, words): (&Item, &FxHashSet<&str>)| {
            words.contains(name.as_str())
                && item
                    .references
                    .iter()
                    .any(|reference| reference.is_qualified && reference.symbol == *symbol)
        };
        let would_show = !is_main && !is_unseen(name);
        let clashes = !taken.insert(name) || would_show || items.iter().zip(other_words).any(is_hidden_in);
        let culprit = if clashes { foreign_read.or(own_read).or(Some(Span::NONE)) } else { foreign_read };
        if let Some(span) = culprit {
            let message = format!("in one file, `{name}` could mean another variable than it does now");
            return Err(refusal(span, message, &format!("rename the top-level variable `{name}`")));
        }
        names.insert(symbol.clone(), name.to_string());
    }
    Ok(names)
}

/// The names that a symbol could get, best first.
fn candidates(symbol: &Symbol, is_type: bool, program: &Program) -> impl Iterator<Item = String> {
    let name = symbol.name().as_str();
    let (plain, longer) = match symbol {
        Symbol::System(_) => (name.to_owned(), format!("_{name}")),
        Symbol::Member(package, _) => {
            let path = program.package(*package).name.as_str();
            let folder = path
                .rsplit('.')
                .next()
                .unwrap_or(path)
                .replace(|letter: char| !letter.is_alphanumeric(), "_");
            let folder = folder.trim_matches('_');
            let bare = name.trim_start_matches('_');
            if is_type {
                (name.to_owned(), format!("{folder}_{name}"))
            } else {
                (format!("_{bare}"), format!("_{folder}_{bare}"))
            }
        }
    };
    // A number goes in front, because the end of a name can make it a mixin's or a protocol's.
    [plain, longer.clone()].into_iter().chain((2..).map(move |number| format!("_{number}_{longer}")))
}

/// For each item, the words that are no references, such as keys, attributes and local variables.
fn other_words(items: &[Item]) -> Vec<FxHashSet<&str>> {
    let mut files: FxHashMap<u32, Vec<(Span, &str)>> = FxHashMap::default();
    let mut found = Vec::new();
    for item in items {
        let words = files.entry(item.file.base()).or_insert_with(|| ken_syntax::words(&item.file).collect());
        let first = words.partition_point(|(span, _)| span.start < item.span.start);
        let is_other = |span: &Span| {
            let earlier = item.references.partition_point(|reference| reference.span.start <= span.start);
            item.references[..earlier].last().is_none_or(|reference| reference.span.end < span.end)
        };
        let inside = words[first..].iter().take_while(|(span, _)| span.end <= item.span.end);
        found.push(inside.filter(|(span, _)| is_other(span)).map(|(_, word)| *word).collect());
    }
    found
}

/// Refuses code that asks for the name or the package of a schema, which flattening changes.
fn refuse_reflection(analysis: &Analysis, items: &[Item], has_renamed_types: bool) -> Result<()> {
    if items.iter().all(|item| item.package == PackageId::MAIN) {
        return Ok(());
    }
    for item in items {
        // Generated checks ask only whether a value is a string, a list and so on.
        let is_generated = item.is_generated();
        for mention in mentions_in(analysis, item.span).iter().filter(|mention| mention.definition.is_none())
        {
            let name = item.file.slice(mention.span);
            let hint = match (name, is_selected(&item.file, mention.span)) {
                ("instances", true) => "collect the instances in a list",
                ("typeof", false)
                    if has_renamed_types && !is_generated
                        || item.file.slice(item.span).contains("full_name") =>
                {
                    "tell the schemas apart by an attribute, such as `kind`"
                }
                _ => continue,
            };
            return Err(refusal(
                mention.span,
                format!("`{name}` tells packages apart, and a bundle has only one"),
                hint,
            ));
        }
    }
    Ok(())
}
