//! How a text must be written for YAML 1.1 to read it back as that text.

use std::fmt::Write;
use std::sync::LazyLock;

use regex::Regex;

pub enum Style {
    Plain,
    Single,
    Double,
    Literal,
}

pub fn style_of(text: &str) -> Style {
    if !text.chars().all(is_printable) {
        return Style::Double;
    }
    if text.contains('\n') {
        return if text.contains(" \n") || text.ends_with(' ') { Style::Double } else { Style::Literal };
    }
    if reads_as_another_type(text) {
        return Style::Double;
    }
    let is_syntax = text.starts_with(|first| " #,[]{}&*!|>'\"%@`".contains(first))
        || ["---", "...", "- ", "? "].iter().any(|start| text.starts_with(start))
        || ["-", "?"].contains(&text)
        || text.ends_with([' ', ':'])
        || text.contains(": ")
        || text.contains(" #");
    if is_syntax { Style::Single } else { Style::Plain }
}

/// What goes between double quotes.
pub fn escaped(text: &str) -> String {
    const NAMED: &str = "\0\x07\x08\t\n\x0b\x0c\r\x1b\"\\\u{85}\u{2028}\u{2029}";
    const NAMES: &str = "0abtnvfre\"\\NLP";
    let mut out = String::with_capacity(text.len());
    for character in text.chars() {
        let name = NAMED.chars().zip(NAMES.chars()).find(|(named, _)| *named == character);
        let _ = match (name, u32::from(character)) {
            (Some((_, name)), _) => write!(out, "\\{name}"),
            _ if is_printable(character) => write!(out, "{character}"),
            (None, code @ ..=0xFF) => write!(out, "\\x{code:02X}"),
            (None, code @ ..=0xFFFF) => write!(out, "\\u{code:04X}"),
            (None, code) => write!(out, "\\U{code:08X}"),
        };
    }
    out
}

fn is_printable(character: char) -> bool {
    matches!(character, '\n' | ' '..='~' | '\u{a0}'..='\u{fffd}')
        && !matches!(character, '\u{2028}' | '\u{2029}' | '\u{feff}')
}

fn reads_as_another_type(text: &str) -> bool {
    const WORDS: [&str; 15] = [
        "", "~", "<<", "null", "y", "yes", "true", "on", "n", "no", "false", "off", ".inf", "+.inf", "-.inf",
    ];
    const NUMBER: &str = r"(?x)^[-+]?(
        0[xX][0-9a-fA-F]+ | 0[oO][0-7]+ | 0[bB][-+]?[01]+ | (\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?
        | [0-9]+(:[0-5]?[0-9])+(\.[0-9]*)?
        | [0-9]{4}-[0-9]{1,2}-[0-9]{1,2}([Tt\ ][0-9]{1,2}:[0-9]{1,2}:[0-9]{1,2}(\.[0-9]+)?(Z|[-+][0-9:]+)?)?
    )$";
    static NUMBERS: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(NUMBER).ok());

    // Only `true`, `True` and `TRUE` count, and no other mix of cases.
    let is_spelling = |word: &&str| {
        let is_upper = |letter: char| letter.is_ascii_uppercase();
        let later = text.trim_start_matches(['+', '-', '.']).get(1..).unwrap_or_default();
        word.eq_ignore_ascii_case(text) && (!later.contains(is_upper) || text == word.to_ascii_uppercase())
    };
    WORDS.iter().any(is_spelling)
        || [".nan", ".NaN", ".NAN"].contains(&text)
        || text.starts_with(|first: char| first.is_ascii_digit() || "+-.".contains(first))
            && NUMBERS.as_ref().is_none_or(|numbers| numbers.is_match(&text.replace('_', "")))
}
