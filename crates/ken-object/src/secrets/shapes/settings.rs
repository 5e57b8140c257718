//! Finds the values of secret settings in text of any syntax: YAML, JSON, INI, TOML, XML, dotenv, KCL, a shell
//! command or a connection string. The text may be broken, or a template, so nothing parses it.
//!
//! One pass reads the words and quoted strings. If one has a secret's name and a separator follows, `extent` says
//! how far the value reaches, and the pass goes on after it. Any other quoted string is searched as a text of its
//! own. In `curl -H "X-Api-Key: abc" --retry=3`, the word `--retry` has a separator but no secret's name. The
//! string is searched, and there `X-Api-Key` has both, which gives `abc`.

use std::ops::Range;

use super::extent::{self, Extent, LOOKAHEAD, Line, Name, Separator};
use super::nested;
use crate::secrets::names::{self, Secrecy};

/// A value, and how secret its name says that it is. [`Secrecy::covers`] has the last word.
pub struct Setting {
    pub range: Range<usize>,
    pub secrecy: Secrecy,
}

/// Tells whether a name is secret for a reason that only the caller knows. It also hears whether the name stands
/// at the very start of its line.
pub type AlsoSecret<'a> = Option<&'a dyn Fn(&str, bool) -> bool>;

/// The settings in `text` that may be secret.
pub fn find(text: &str, also_secret: AlsoSecret<'_>) -> Vec<Setting> {
    if also_secret.is_none() && !names::has_stem(text) {
        return Vec::new();
    }
    let mut scanner = Scanner {
        text,
        also_secret,
        line: Line::at(text, 0),
        pair: Pair::default(),
        document: Document::starting(text),
        found: Vec::new(),
    };
    let mut offset = 0;
    while offset < text.len() {
        offset = scanner.step(offset);
    }
    scanner.found
}

struct Scanner<'a> {
    text: &'a str,
    also_secret: AlsoSecret<'a>,
    line: Line,
    pair: Pair,
    document: Document,
    found: Vec<Setting>,
}

/// The halves seen so far of an item such as `{name: DB_PASSWORD, value: …}`. Either may come first.
#[derive(Default)]
struct Pair {
    secrecy: Option<Secrecy>,
    value: Option<(Name, Separator, Line)>,
}

/// Decides whether `data` is that of a Secret. It is if the document has the word, unless a ConfigMap just began.
struct Document {
    mentions_secret: bool,
    is_in_config_map: bool,
}

impl Document {
    /// The YAML document at the start of `text`, or all of any other text.
    fn starting(text: &str) -> Document {
        let document = text.split("\n---").next().unwrap_or(text);
        let mut after_mentions = document.split("Secret").skip(1);
        let mentions_secret = after_mentions.any(|after| !after.starts_with(char::is_alphanumeric));
        Document { mentions_secret, is_in_config_map: false }
    }

    fn note(&mut self, word: &str) {
        if word.ends_with("ConfigMap") {
            self.is_in_config_map = true;
        } else if word == "apiVersion" || word.ends_with("Secret") {
            self.is_in_config_map = false;
        }
    }

    fn secrecy_of_data(&mut self) -> Secrecy {
        let is_secret = self.mentions_secret && !std::mem::take(&mut self.is_in_config_map);
        if is_secret { Secrecy::Data } else { Secrecy::Public }
    }
}

impl Scanner<'_> {
    /// Reads what starts at `offset`, and gives the offset after it.
    fn step(&mut self, offset: usize) -> usize {
        let bytes = self.text.as_bytes();
        if offset > self.line.end {
            self.line = Line::at(self.text, offset);
            if self.text[self.line.start..].starts_with("---") {
                self.document = Document::starting(&self.text[self.line.start..]);
            }
        }
        match bytes[offset] {
            b'"' | b'\'' | b'`' => self.string(offset),
            byte if extent::is_name_byte(byte) => {
                let end = extent::name_end(self.text, offset);
                self.setting(Name { range: offset..end, is_quoted: false }).unwrap_or(end)
            }
            bracket @ (b'{' | b'}' | b'[') => {
                self.line.is_at_start = false;
                self.line.is_in_brackets = true;
                if bracket != b'[' {
                    self.pair = Pair::default();
                }
                offset + 1
            }
            _ => offset + 1,
        }
    }

    fn string(&mut self, open: usize) -> usize {
        let before = self.text.as_bytes()[..open].last();
        let is_apostrophe = before.is_some_and(|byte| byte.is_ascii_alphanumeric() || *byte == b'\\');
        let close =
            if is_apostrophe { None } else { extent::closing_quote(&self.text[..self.line.end], open) };
        let Some(close) = close else { return open + 1 };
        // Backticks quote code in a message, and never a key.
        if self.text.as_bytes()[open] != b'`'
            && let Some(end) = self.setting(Name { range: open + 1..close, is_quoted: true })
        {
            return end;
        }
        self.search_string(open + 1..close);
        close + 1
    }

    /// Searches what a string means, so that the `\n` in `"a: b\npassword: c"` starts a line.
    fn search_string(&mut self, inside: Range<usize>) {
        let written = &self.text[inside.clone()];
        if !names::has_stem(written) {
            return;
        }
        let (meant, escapes) = unescaped(written);
        let in_text =
            |offset: usize| inside.start + offset + escapes.partition_point(|escape| *escape < offset);
        for Setting { range, secrecy } in find(&meant, None) {
            self.found.push(Setting { range: in_text(range.start)..in_text(range.end), secrecy });
        }
    }

    /// If `name` starts a secret setting, takes its value and gives the offset after that.
    fn setting(&mut self, name: Name) -> Option<usize> {
        let word = &self.text[name.range.clone()];
        let line = self.line;
        if word == "-" && line.is_at_start {
            self.pair = Pair::default();
        } else if !["export", "ENV", "set"].contains(&word) {
            self.line.is_at_start = false;
        }
        self.document.note(word);
        let separator = Separator::after(self.text, &name, line)?;
        let secrecy = match word {
            "name" | "key" => self.label(word, separator),
            "value" => {
                self.pair.value = Some((name.clone(), separator, line));
                self.pair.secrecy.take()?
            }
            "secretKey" if self.is_near("remoteRef", name.range.start) => Secrecy::Reference,
            _ => self.secrecy_of(word, name.range.start == line.start),
        };
        self.take(&name, separator, line, secrecy)
    }

    fn is_near(&self, word: &str, offset: usize) -> bool {
        let reach = [offset.saturating_sub(LOOKAHEAD), offset + LOOKAHEAD];
        let [start, end] = reach.map(|bound| self.text.floor_char_boundary(bound));
        self.text[start..end].contains(word)
    }

    fn secrecy_of(&mut self, word: &str, is_at_margin: bool) -> Secrecy {
        // KCL sets one entry with `stringData.pin = …`.
        let has_part = |wanted: &str| word.split('.').any(|part| part == wanted);
        let by_place = if has_part("stringData") {
            Secrecy::Data
        } else if has_part("data") {
            self.document.secrecy_of_data()
        } else if self.also_secret.is_some_and(|is_secret| is_secret(word, is_at_margin)) {
            Secrecy::Likely
        } else {
            Secrecy::Public
        };
        by_place.max(Secrecy::of_name(word))
    }

    /// Notes what a pair's `name` or `key` calls its value, and gives the secrecy of that field itself.
    fn label(&mut self, word: &str, separator: Separator) -> Secrecy {
        let start = separator.value + usize::from(self.text[separator.value..].starts_with(['"', '\'']));
        let secrecy = Secrecy::of_name(&self.text[start..extent::name_end(self.text, start)]);
        self.pair.secrecy = Some(secrecy);
        if let Some((name, separator, line)) = self.pair.value.take() {
            self.take(&name, separator, line, secrecy);
        }
        Secrecy::of_name(word)
    }

    fn take(&mut self, name: &Name, separator: Separator, line: Line, secrecy: Secrecy) -> Option<usize> {
        if secrecy == Secrecy::Public {
            return None;
        }
        match Extent::of(self.text, name, separator, line, secrecy)? {
            Extent::Scalar { range, end } => {
                // A value that is shown may hold settings of its own.
                if secrecy < Secrecy::Doubtful && !secrecy.covers(&self.text[range.clone()]) {
                    return None;
                }
                self.found.extend((!range.is_empty()).then_some(Setting { range, secrecy }));
                Some(end)
            }
            Extent::Nested(range) => {
                self.found.extend(nested::values(self.text, range.clone(), secrecy));
                Some(range.end)
            }
        }
    }
}

/// `written` without its common escapes, and the offset in that of each character that had one.
fn unescaped(written: &str) -> (String, Vec<usize>) {
    let mut meant = String::with_capacity(written.len());
    let mut escapes = Vec::new();
    let mut characters = written.chars().peekable();
    while let Some(character) = characters.next() {
        let escaped = characters.next_if(|next| character == '\\' && "nrt\"'\\".contains(*next));
        escapes.extend(escaped.map(|_| meant.len()));
        meant.push(match escaped {
            Some('n') => '\n',
            Some('r' | 't') => ' ',
            Some(other) => other,
            None => character,
        });
    }
    (meant, escapes)
}
