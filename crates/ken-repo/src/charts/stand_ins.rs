//! Makes a template give the same output each time.
//!
//! Helm has no seed and no fixed clock. Masking what differs between two runs would also hide a real change that is
//! mixed with the noise, as in the checksum of a Secret with one generated key. So in the copy that helm gets, each
//! call of such a function becomes a call of others, whose result depends only on the arguments:
//!
//! ```text
//! {{ bcrypt .Values.password | b64enc }}
//! {{ list .Values.password|toJson|sha256sum|list|last | b64enc }}
//! ```
//!
//! Only names are replaced, and helm still does all evaluation. No replacement has a quote, a line break or `: `, so
//! it can stand in any YAML text, and lines keep their numbers.

use std::ops::Range;

/// Ends each replacement, and changes nothing. If helm prints it, the text was data and no template.
pub const MARK: &str = "|list|last";

/// Prints as many characters as its last argument says.
const LETTERS: &str = "printf `%.[2]*[1]s` (repeat 1024 `r4nd0m`)";
const DIGITS: &str = "printf `%.[2]*[1]s` (repeat 4096 `1`)";
const HASH: &str = "|toJson|sha256sum";
const CERTIFICATE: &str = "|toJson|sha256sum|dict `Key` `generated-key` `Cert`";

/// Each function, what replaces its name, and what follows its arguments.
const CALLS: [(&str, &str, &str); 18] = [
    ("randAlphaNum", LETTERS, ""),
    ("randAlpha", "printf `%.[2]*[1]s` (repeat 1024 `rAnDoM`)", ""),
    ("randAscii", LETTERS, ""),
    ("randBytes", LETTERS, "|b64enc"),
    ("randNumeric", DIGITS, ""),
    ("randInt", "min", "|int"),
    ("shuffle", "print", ""),
    ("keys", "keys", "|sortAlpha"),
    ("bcrypt", "list", HASH),
    ("htpasswd", "list", "|toJson|sha256sum|print `user:`"),
    ("encryptAES", "list", HASH),
    ("genPrivateKey", "list", HASH),
    ("genCA", "list", CERTIFICATE),
    ("genCAWithKey", "list", CERTIFICATE),
    ("genSelfSignedCert", "list", CERTIFICATE),
    ("genSelfSignedCertWithKey", "list", CERTIFICATE),
    ("genSignedCert", "list", CERTIFICATE),
    ("genSignedCertWithKey", "list", CERTIFICATE),
];

/// The functions that take no argument, and what stands for each.
const CONSTANTS: [(&str, &str); 2] = [
    ("now", "toDate `2006-01-02T15:04:05Z07:00` `2000-01-01T00:00:00Z`"),
    ("uuidv4", "print `00000000-0000-4000-8000-000000000000`"),
];

/// The functions that vary and have no stand-in.
const UNSTEADY: [&str; 2] = ["ago", "values"];

/// The replacements that one text needs.
#[derive(Default)]
pub struct Scan {
    edits: Vec<(Range<usize>, String)>,
    /// Whether its output may vary even with the stand-ins.
    pub may_still_vary: bool,
}

impl Scan {
    /// Finds the calls in `text` that need stand-ins.
    pub fn of(text: &str) -> Scan {
        let mut scan = Scan::default();
        let mut next = 0;
        while let Some(found) = text[next..].find("{{") {
            next += found + 2;
            let earlier = scan.edits.len();
            match scan.action(text, next) {
                Some(end) => next = end,
                None => scan.edits.truncate(earlier),
            }
        }
        scan
    }

    /// `text`, which was scanned, with the stand-ins. None if it needs none.
    pub fn rewrite(&self, text: &str) -> Option<String> {
        self.edits.first()?;
        let mut rewritten = String::new();
        let mut copied = 0;
        for (range, replacement) in &self.edits {
            rewritten.extend([&text[copied..range.start], replacement]);
            copied = range.end;
        }
        Some(rewritten + &text[copied..])
    }

    /// Scans the action whose content starts at `start`, and tells where it ends. None if it is not one.
    fn action(&mut self, text: &str, start: usize) -> Option<usize> {
        if text[start..].trim_start_matches('-').trim_start().starts_with("/*") {
            return Some(start + text[start..].find("*/")?);
        }
        // For each open bracket, what must follow the command that is being read there.
        let mut endings: Vec<Option<&str>> = vec![None];
        let mut token_end = start;
        loop {
            let rest = text[token_end..].trim_start();
            let at = text.len() - rest.len();
            let is_last = rest.starts_with("}}") || rest.starts_with("-}}");
            if (is_last || rest.starts_with(['|', ')']))
                && let Some(ending) = endings.last_mut()?.take()
            {
                self.edits.push((token_end..token_end, format!("{ending}{MARK}")));
            }
            if is_last {
                return Some(at);
            }
            let token = &rest[..token_length(rest)?];
            let name = token.split('.').next().unwrap_or_default();
            if token == "(" {
                endings.push(None);
            } else if token == ")" {
                endings.pop();
            } else if let Some((_, constant)) = CONSTANTS.iter().find(|(known, _)| *known == name) {
                self.edits.push((at..at + name.len(), format!("({constant}{MARK})")));
            } else if let Some((_, head, ending)) = CALLS.iter().find(|(known, ..)| *known == token) {
                self.edits.push((at..at + token.len(), (*head).to_owned()));
                *endings.last_mut()? = Some(ending);
            } else {
                // A string may be a template for `tpl`.
                let is_template = token.contains("{{") && !Scan::of(token).edits.is_empty();
                self.may_still_vary |= is_template || UNSTEADY.contains(&token);
            }
            token_end = at + token.len();
        }
    }
}

/// The length of the string, the word or the sign with which `text` starts. None for what no action can hold.
fn token_length(text: &str) -> Option<usize> {
    let is_word = |character: char| character.is_alphanumeric() || "_.$".contains(character);
    match text.chars().next()? {
        '{' => None,
        '`' => Some(text[1..].find('`')? + 2),
        // A template in a quoted YAML text has its own quotes escaped.
        '\\' if text.starts_with("\\\"") => Some(text[2..].lines().next()?.find("\\\"")? + 4),
        quote @ ('"' | '\'') => {
            let mut is_escaped = false;
            let is_closing = |character: char| {
                let closes = character == quote && !is_escaped;
                is_escaped = character == '\\' && !is_escaped;
                closes || character == '\n'
            };
            let end = text[1..].find(is_closing)? + 1;
            text[end..].starts_with(quote).then_some(end + 1)
        }
        first if is_word(first) => Some(text.find(|character| !is_word(character)).unwrap_or(text.len())),
        sign => Some(sign.len_utf8()),
    }
}

#[cfg(test)]
mod tests {
    use super::Scan;

    fn rewritten(text: &str) -> Option<String> {
        Scan::of(text).rewrite(text)
    }

    #[test]
    fn a_call_ends_at_its_own_pipe_or_bracket() {
        assert_eq!(
            rewritten(r#"{{- range (keys (pick . "|" | default $x)) -}} {{ .a | shuffle -}}"#).unwrap(),
            r#"{{- range (keys (pick . "|" | default $x)|sortAlpha|list|last) -}} {{ .a | print|list|last -}}"#,
        );
    }

    #[test]
    fn what_is_no_call_stays() {
        for text in [
            "now {{ .Values.now }} {{ $keys }} {{ (.a).keys }} keys",
            r#"{{ "now \" now" }} {{ `now` }} {{/* now }} {{ now */}}"#,
            "{{ now",
            "{{ ) keys }}",
            "{{ 'é",
        ] {
            assert_eq!(rewritten(text), None, "{text}");
        }
    }
}
