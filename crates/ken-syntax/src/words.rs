//! Names as they are spelt in source, for an editor.

use ken_source::{SourceFile, Span};

use crate::lexer::lex;
use crate::token::Kind;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Word {
    Name,
    /// A keyword that can be a config's key as it is, such as `type`.
    Keyword,
    /// A keyword that needs a `$` to be a key, such as `filter`.
    Reserved,
}

impl Word {
    /// `None` unless all of `text` is one word.
    pub fn of(text: &str) -> Option<Word> {
        use Kind::{All, Any, Elif, Else, False, Filter, For, If, Lambda, Map, Name, Not, True, Undefined};
        let tokens = lex(text, 1).tokens;
        let whole = Span::new(1, 1 + text.len() as u32);
        let only = tokens.first().filter(|token| token.kind.is_word() && token.span == whole)?;
        Some(match only.kind {
            Name => Word::Name,
            All | Any | Filter | Map | Lambda | If | Elif | Else | For | Not => Word::Reserved,
            True | False | Kind::None | Undefined => Word::Reserved,
            _ => Word::Keyword,
        })
    }
}

/// Each name and keyword of the code, in order, without its `$`.
pub fn words(file: &SourceFile) -> impl Iterator<Item = (Span, &str)> {
    let words = lex(file.text(), file.base()).tokens.into_iter().filter(|token| token.kind.is_word());
    words.map(|token| (token.span, file.slice(token.span).trim_start_matches('$')))
}

/// Each place where `name` is a word of the code, with or without a `$`.
pub fn occurrences(file: &SourceFile, name: &str) -> Vec<Span> {
    words(file).filter(|(_, word)| *word == name).map(|(span, _)| span).collect()
}
