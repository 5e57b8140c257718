//! What can be typed at the cursor. The checker knows what there is; this spells it as the place needs.

use std::ops::Range;
use std::rc::Rc;

use ken_syntax::Word;
use ken_types::{Cursor, Offer, OfferKind, Site};
use lsp_types::{
    CompletionItem, CompletionItemKind, CompletionList, CompletionParams, Documentation, TextEdit,
};
use rustc_hash::FxHashSet;

use super::declared::{Declared, Docs};
use super::markup::markup;
use super::{imports, is_word_character, symbols};
use crate::client::Client;
use crate::project::{Loaded, Workspace};

/// With more offers than this, only those that match the typed text are sent, and the editor asks again as it grows.
const MOST_ITEMS: usize = 500;
const VALUE_WORDS: [&str; 9] =
    ["True", "False", "None", "Undefined", "lambda", "all", "any", "filter", "map"];
const STATEMENT_WORDS: [&str; 11] =
    ["if", "elif", "else", "assert", "import", "schema", "type", "mixin", "protocol", "rule", "check"];
const TYPE_WORDS: [&str; 5] = ["str", "int", "float", "bool", "any"];

/// The completions at a position: an import's path, or the checker's offers and the keywords.
pub fn completion(
    workspace: &Workspace,
    client: Client,
    params: &CompletionParams,
) -> Option<CompletionList> {
    let (document, offset) = workspace.find_offset(&params.text_document_position)?;
    if let Some(items) = imports::completion(workspace, client, &document, offset) {
        return Some(CompletionList { is_incomplete: false, items });
    }
    let loaded = Loaded::of(workspace, &Rc::new(document.with_gap(offset)));
    let Cursor { site, mut offers, .. } = Cursor::at(&loaded.program, loaded.offset(offset)?);
    let Some((site, span)) = site else { return Some(CompletionList::default()) };
    let text = document.text();
    let slot = Slot::new(text.as_str(), loaded.place(span)?.bytes, offset, site)?;

    let mut seen = FxHashSet::default();
    offers.retain(|offer| seen.insert((offer.kind == OfferKind::Text, offer.name.clone())));
    let is_incomplete = offers.len() > MOST_ITEMS;
    if is_incomplete {
        offers.retain(|offer| symbols::matches(&text.as_str()[slot.replaced.start..offset], &offer.name));
    }
    let docs = Docs::new(&loaded.program);
    let offered = offers.iter().take(MOST_ITEMS).filter_map(|offer| {
        let (label, new_text) = slot.spell(offer)?;
        let doc = match offer.builtin {
            Some(builtin) => builtin.doc(),
            None => Declared::at(&loaded.program, offer.definition)
                .map(|declared| docs.of(&declared))
                .unwrap_or_default(),
        };
        let doc = (!doc.is_empty()).then(|| markup("", &doc, client.completes_in_markdown));
        let detail = if offer.kind == OfferKind::Required {
            format!("{} (required)", offer.ty)
        } else {
            offer.ty.clone()
        };
        let kind = Some(kind_of(offer, site));
        let documentation = doc.map(Documentation::MarkupContent);
        Some((
            CompletionItem { label, kind, detail: Some(detail), documentation, ..Default::default() },
            new_text,
        ))
    });
    let starts_line = text.line_before(slot.replaced.start).trim().is_empty();
    let keywords =
        slot.keywords(starts_line).filter(|word| !seen.contains(&(false, (*word).to_owned()))).map(|word| {
            let kind = Some(CompletionItemKind::KEYWORD);
            (CompletionItem { label: word.to_owned(), kind, ..Default::default() }, word.to_owned())
        });
    let range = text.range(&slot.replaced);
    let items = offered.chain(keywords).enumerate().map(|(rank, (item, new_text))| CompletionItem {
        sort_text: Some(format!("{rank:04}")),
        filter_text: Some(item.label.trim_matches('"').to_owned()).filter(|bare| *bare != item.label),
        text_edit: Some(TextEdit { range, new_text }.into()),
        ..item
    });
    Some(CompletionList { is_incomplete, items: items.collect() })
}

/// The name or the string that is being typed.
struct Slot {
    site: Site,
    replaced: Range<usize>,
    /// Inside a string: its quote, and whether it has the closing one.
    string: Option<(char, bool)>,
    /// Whether an `=` comes next.
    has_operator: bool,
}

impl Slot {
    fn new(text: &str, token: Range<usize>, cursor: usize, site: Site) -> Option<Slot> {
        let typed = text.get(token.start..cursor)?;
        let has_operator = text.get(token.end..)?.trim_start_matches(' ').starts_with('=');
        let Some(quote) = typed.chars().next().filter(|first| matches!(first, '"' | '\'')) else {
            // A closing quote makes the editor ask too.
            let follows_value = text[..token.start].ends_with(['"', '\'', ')', ']', '}']);
            let is_name = !follows_value && typed.trim_start_matches('$').chars().all(is_word_character);
            return is_name.then_some(Slot {
                site,
                replaced: token.start..cursor,
                string: None,
                has_operator,
            });
        };
        let is_closed = text.get(cursor..token.end)?.ends_with(quote);
        let replaced = token.start + 1..if is_closed { token.end - 1 } else { cursor };
        let is_short = !text.get(replaced.clone())?.contains([quote, '\n']);
        is_short.then_some(Slot { site, replaced, string: Some((quote, is_closed)), has_operator })
    }

    /// The label and the text to insert, or `None` if the offer cannot be written here.
    fn spell(&self, offer: &Offer) -> Option<(String, String)> {
        let name = &offer.name;
        let quoted = || escape(name, '"').map(|content| format!("\"{content}\""));
        if let Some((quote, is_closed)) = self.string {
            if offer.kind != OfferKind::Text && self.site == Site::Value {
                return None;
            }
            let content = escape(name, quote)?;
            return Some((name.clone(), if is_closed { content } else { format!("{content}{quote}") }));
        }
        let spelt = match (offer.kind, self.site, Word::of(name)) {
            (OfferKind::Text, ..) => return quoted().map(|text| (text.clone(), text)),
            (OfferKind::Value, ..) | (_, Site::Member, Some(_)) => name.clone(),
            (_, _, Some(Word::Name)) | (_, Site::Key, Some(Word::Keyword)) => name.clone(),
            (_, _, Some(_)) => format!("${name}"),
            (_, Site::Key, None) => quoted()?,
            (_, _, None) => return None,
        };
        Some(match offer.kind {
            OfferKind::Parameter if !self.has_operator => (format!("{name}="), format!("{spelt}=")),
            _ => (name.clone(), spelt),
        })
    }

    fn keywords(&self, starts_line: bool) -> impl Iterator<Item = &'static str> {
        let (first, second): (&[&str], &[&str]) = match self.site {
            _ if self.string.is_some() => (&[], &[]),
            Site::Value if starts_line => (&STATEMENT_WORDS, &VALUE_WORDS),
            Site::Value => (&VALUE_WORDS, &[]),
            Site::Type => (&TYPE_WORDS, &[]),
            Site::Key | Site::Member => (&[], &[]),
        };
        first.iter().chain(second).copied()
    }
}

/// Escapes `text` for a string in `quote`s. Returns `None` for a text that only a raw string can hold.
fn escape(text: &str, quote: char) -> Option<String> {
    let escaped = text.chars().map(|character| match character {
        '\\' => "\\\\".to_owned(),
        _ if character == quote => format!("\\{quote}"),
        _ if character.is_control() => format!("\\u{:04x}", u32::from(character)),
        _ => character.to_string(),
    });
    (!text.contains("${")).then(|| escaped.collect())
}

fn kind_of(offer: &Offer, site: Site) -> CompletionItemKind {
    match offer.kind {
        OfferKind::Required | OfferKind::Attribute => CompletionItemKind::FIELD,
        OfferKind::Variable | OfferKind::Parameter => CompletionItemKind::VARIABLE,
        OfferKind::Function if site == Site::Member && offer.builtin.is_some() => CompletionItemKind::METHOD,
        OfferKind::Function => CompletionItemKind::FUNCTION,
        OfferKind::Schema => CompletionItemKind::STRUCT,
        OfferKind::Value if !offer.definition.is_none() => CompletionItemKind::STRUCT,
        OfferKind::Alias => CompletionItemKind::TYPE_PARAMETER,
        OfferKind::Module => CompletionItemKind::MODULE,
        OfferKind::Text | OfferKind::Value => CompletionItemKind::ENUM_MEMBER,
    }
}
