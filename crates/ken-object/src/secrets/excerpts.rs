//! Source lines for a review, without whatever a secret could be made from.
//!
//! A line that sets a harmless field can also hold a literal that reaches a Secret joined, escaped or encoded,
//! where no search for the Secret's value finds it. So a literal stays only if its text is shown anyway.

use std::cell::RefCell;

use ken_source::{SourceMap, Span};

use super::{Secrets, SourceSecrets, shapes};

/// A longer line is data or generated, and no help to a reader.
const REACH: usize = 400;
/// A number with fewer digits is a count or an index.
const SHORTEST_SECRET_NUMBER: usize = 4;

/// Quotes lines of the sources that made some objects.
pub struct Excerpts<'a> {
    secrets: &'a Secrets,
    sources: &'a SourceMap,
    by_text: RefCell<SourceSecrets<'a>>,
}

impl<'a> Excerpts<'a> {
    /// `secrets` are those of the objects.
    pub fn new(secrets: &'a Secrets, sources: &'a SourceMap) -> Excerpts<'a> {
        Excerpts { secrets, sources, by_text: RefCell::new(SourceSecrets::new(sources)) }
    }

    /// The line on which `span` starts, unless it [holds a secret](Excerpts::holds_secret) or is very long. If the
    /// objects have any secret, it keeps only the literals that `is_public` knows to be shown anyway.
    pub fn line(&self, span: Span, is_public: impl Fn(&str) -> bool) -> Option<String> {
        let line = self.line_around(span).filter(|line| !self.is_secret(*line))?;
        let text = self.sources.snippet(line);
        if self.secrets.places.is_empty() { Some(text) } else { redact(&text, is_public) }
    }

    /// Whether the line on which `span` starts sets a secret field or holds a secret value. A very long one may.
    pub fn holds_secret(&self, span: Span) -> bool {
        !span.is_none() && self.line_around(span).is_none_or(|line| self.is_secret(line))
    }

    fn line_around(&self, span: Span) -> Option<Span> {
        let file = self.sources.file_at(span.start)?;
        let (before, after) = file.text().split_at_checked((span.start - file.base()) as usize)?;
        let head = before.bytes().rev().take(REACH).take_while(|byte| *byte != b'\n').count();
        let tail = after.bytes().take(REACH).take_while(|byte| *byte != b'\n').count();
        (head.max(tail) < REACH).then(|| Span::new(span.start - head as u32, span.start + tail as u32))
    }

    fn is_secret(&self, line: Span) -> bool {
        let Secrets { known, places, .. } = self.secrets;
        let next_place = places.get(places.partition_point(|place| *place < line.start));
        let text = self.sources.snippet(line);
        let strings = text.split(['"', '\'']);
        let words =
            text.split(|character: char| character.is_whitespace() || ",:={}[]()".contains(character));
        next_place.is_some_and(|place| *place <= line.end)
            || !known.find(&text).is_empty()
            || strings.chain(words).any(|part| known.is_short_value(part))
            || !shapes::find(&text).is_empty()
            // With no secret in the objects, no literal is redacted, so the lines around this one must be asked.
            || places.is_empty() && self.by_text.borrow_mut().holds_secret(line)
    }
}

/// Whether all the data on the line on which `span` starts `is_public`, so that it can be quoted as it is.
pub fn shows_only(span: Span, sources: &SourceMap, is_public: impl Fn(&str) -> bool) -> bool {
    let Some(file) = sources.file_at(span.start) else { return false };
    let line = file.slice(file.whole_lines(Span::point(span.start)));
    if line.len() > REACH {
        return false;
    }
    if file.name().ends_with(".k") {
        return redact(line, is_public).is_some_and(|kept| line.starts_with(&kept));
    }
    // In YAML any word may be data, but for the key that the line starts with.
    let data = line.split_once(": ").or(line.split_once(" = ")).map_or(line, |(_, data)| data);
    let mut words =
        data.split(|character: char| character.is_whitespace() || "\"',:{}[]".contains(character));
    words.all(|word| word == "-" || is_public(word))
}

/// `line` without its comment, and with `…` for each string and long number that is not `is_public`. `None` if the
/// line may begin inside a string.
fn redact(line: &str, is_public: impl Fn(&str) -> bool) -> Option<String> {
    let before_long_string = line.trim_end().trim_end_matches(['"', '\'', '\\']);
    if before_long_string.contains("\"\"\"") || before_long_string.contains("'''") {
        return None;
    }
    let mut shown = String::new();
    let mut rest = line;
    while let Some(at) = rest.find(['"', '\'', '#']) {
        let (code, from_quote) = rest.split_at(at);
        let (quote, tail) = from_quote.split_at(1);
        shown += &without_numbers(code, &is_public);
        if quote == "#" {
            return Some(shown);
        }
        let mut is_escaped = false;
        let end = tail.find(|character: char| {
            let ends = !is_escaped && quote.starts_with(character);
            is_escaped = !is_escaped && character == '\\';
            ends
        });
        let literal = &tail[..end.unwrap_or(tail.len())];
        let is_kept =
            code.ends_with("option(") || fixed_parts(literal).all(|part| part.is_empty() || is_public(part));
        shown.extend([quote, if is_kept { literal } else { "…" }, end.map_or("", |_| quote)]);
        rest = end.map_or("", |end| &tail[end + 1..]);
    }
    Some(shown + &without_numbers(rest, &is_public))
}

fn without_numbers(code: &str, is_public: &impl Fn(&str) -> bool) -> String {
    let is_gap = |character: char| !character.is_alphanumeric() && character != '_';
    let redact_word = |piece: &str| {
        let word = piece.trim_end_matches(is_gap);
        let is_long_number =
            word.len() >= SHORTEST_SECRET_NUMBER && word.bytes().all(|byte| byte.is_ascii_digit());
        if is_long_number && !is_public(word) { piece.replacen(word, "…", 1) } else { piece.to_owned() }
    };
    code.split_inclusive(is_gap).map(redact_word).collect()
}

/// The text of a string, without the plain names that are put into it.
fn fixed_parts(literal: &str) -> impl Iterator<Item = &str> {
    let is_name =
        |text: &str| text.chars().all(|character| character.is_alphanumeric() || "_.".contains(character));
    literal.split("${").enumerate().map(move |(index, part)| match part.split_once('}') {
        Some((name, after)) if index > 0 && is_name(name) => after,
        _ => part,
    })
}

#[cfg(test)]
mod tests {
    use super::redact;

    #[test]
    fn only_public_text_stays() {
        for (line, expected) in [
            (r#"a = "web" if b == 'x#' else "é\"y" # z"#, Some(r#"a = "web" if b == '…' else "…" "#)),
            (
                r#"a = "${b.c}web" + "${f('x')}" + option("d")"#,
                Some(r#"a = "${b.c}web" + "…" + option("d")"#),
            ),
            ("a = [80, 4711 + 1, x1234]", Some("a = [80, … + 1, x1234]")),
            (r#"a = "unclosed"#, Some(r#"a = "…"#)),
            (r#"a = """"#, Some(r#"a = """"#)),
            (r#"end of a text""", a = 1"#, None),
        ] {
            assert_eq!(redact(line, |text| text == "web").as_deref(), expected);
        }
    }
}
