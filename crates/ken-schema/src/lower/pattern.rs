//! Translates patterns into the syntax of KCL's `regex` module, keeping their meaning.

use std::iter::Peekable;
use std::str::Chars;

use super::Dialect;

/// Translates a pattern, or gives `None` if KCL has no equivalent. Kubernetes' patterns are Go's, and the others are
/// JavaScript's. In both, `\d` and `\w` mean ASCII, and much is plain text that KCL would take for an operator.
pub fn translate(pattern: &str, dialect: Dialect) -> Option<regex::Regex> {
    let mut translator = Translator { rest: pattern.chars().peekable(), out: String::new(), dialect };
    translator.all()?;
    regex::Regex::new(&translator.out).ok()
}

struct Translator<'a> {
    rest: Peekable<Chars<'a>>,
    out: String,
    dialect: Dialect,
}

enum Escape {
    Character,
    Class,
}

impl Translator<'_> {
    fn is_go(&self) -> bool {
        matches!(self.dialect, Dialect::Crd | Dialect::Go)
    }

    fn all(&mut self) -> Option<()> {
        while let Some(character) = self.rest.next() {
            match character {
                '\\' => _ = self.escape(false)?,
                '[' => self.class()?,
                '{' => match self.repetition() {
                    Some(count) => self.copy(count, '{'),
                    None => self.literal('{'),
                },
                '}' | ']' => self.literal(character),
                _ => self.out.push(character),
            }
        }
        Some(())
    }

    fn literal(&mut self, character: char) {
        self.out += &regex::escape(character.encode_utf8(&mut [0; 4]));
    }

    fn copy(&mut self, count: usize, first: char) {
        self.out.push(first);
        self.out.extend(self.rest.by_ref().take(count));
    }

    /// How many characters follow `{` in a `{2}`, `{2,}` or `{2,5}`.
    fn repetition(&self) -> Option<usize> {
        let inside: String = self
            .rest
            .clone()
            .take_while(|character| character.is_ascii_digit() || *character == ',')
            .collect();
        let closed = self.rest.clone().nth(inside.len()) == Some('}');
        (closed
            && inside.starts_with(|first: char| first.is_ascii_digit())
            && inside.matches(',').count() < 2)
            .then_some(inside.len() + 1)
    }

    fn escape(&mut self, in_class: bool) -> Option<Escape> {
        let letter = self.rest.next()?;
        let members = match letter.to_ascii_lowercase() {
            'd' => Some("0-9"),
            'w' => Some("0-9A-Za-z_"),
            's' if self.is_go() => Some(r"\t\n\f\r "),
            's' => Some(r"\s"),
            _ => None,
        };
        match (members, letter) {
            (Some(members), 'a'..='z') if in_class => self.out += members,
            (Some(members), 'a'..='z') => self.out += &format!("[{members}]"),
            (Some(members), _) => self.out += &format!("[^{members}]"),
            (None, 'p' | 'P' | 'x' | 'u') => {
                let count = match (self.rest.peek()?, letter) {
                    ('{', _) => self.rest.clone().position(|character| character == '}')? + 1,
                    (_, 'x') => 2,
                    (_, 'u') => 4,
                    _ => 1,
                };
                self.out.push('\\');
                self.copy(count, letter);
                return Some(if matches!(letter, 'p' | 'P') { Escape::Class } else { Escape::Character });
            }
            (None, 'n' | 'r' | 't' | 'f' | 'v' | 'A' | 'z') => self.out.extend(['\\', letter]),
            (None, _) if letter.is_ascii_alphanumeric() => return None,
            (None, _) => self.literal(letter),
        }
        Some(if members.is_some() { Escape::Class } else { Escape::Character })
    }

    fn class(&mut self) -> Option<()> {
        self.out.push('[');
        self.out.extend(self.rest.next_if_eq(&'^'));
        let mut is_first = true;
        loop {
            let start = match self.rest.next()? {
                ']' if !is_first => break,
                ']' if !self.is_go() => return None,
                character => self.member(character)?,
            };
            is_first = false;
            let mut ahead = self.rest.clone();
            if matches!(start, Escape::Character) && ahead.next() == Some('-') && ahead.next()? != ']' {
                self.copy(0, '-');
                let end = self.rest.nth(1)?;
                if matches!(self.member(end)?, Escape::Class) {
                    return None;
                }
            }
        }
        self.out.push(']');
        Some(())
    }

    fn member(&mut self, character: char) -> Option<Escape> {
        if character == '\\' {
            return self.escape(true);
        }
        if character == '[' && self.is_go() && self.rest.peek() == Some(&':') {
            let name = self
                .rest
                .clone()
                .skip(1)
                .take_while(|character| character.is_ascii_lowercase() || *character == '^')
                .count();
            if self.rest.clone().skip(name + 1).take(2).eq([':', ']']) {
                self.copy(name + 3, '[');
                return Some(Escape::Class);
            }
        }
        match character {
            '[' | ']' | '^' | '-' | '&' | '~' => self.literal(character),
            _ => self.out.push(character),
        }
        Some(Escape::Character)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_the_meaning_of_go_patterns() {
        for (pattern, good, bad) in [
            (r"^[\w-.]+$", "a-b.c", "é"),
            (r"^\S+\D$", "a\u{a0}٣", "a b"),
            (r"^[a&&b[]+$", "a&[", "c"),
            (r"^\<a{,2}\>$", "<a{,2}>", "aa"),
            (r"^[]a-c-]{2,3}$", "]-b", "]-bb"),
            (r"^[+--]\/[[:digit:]]\pL$", ",/1é", "./1é"),
            (r"^[^\s/]+$", "a\u{2003}", "a\t"),
        ] {
            let regex = translate(pattern, Dialect::Crd).unwrap();
            assert!(regex.is_match(good) && !regex.is_match(bad), "{pattern} became {regex}");
        }
    }

    #[test]
    fn gives_up_on_what_has_no_equal() {
        for pattern in ["(?!a)b", r"(a)\1", r"\bword", "[^]", "(", "[a", "\\", r"\x"] {
            assert!(translate(pattern, Dialect::JsonSchema).is_none(), "{pattern}");
        }
    }
}
