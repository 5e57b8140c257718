//! Go's regular expressions, run by the `regex` crate.
//!
//! The two differ at the edges. In Go `\d`, `\w`, `\s` and `\b` are ASCII, a stray `{` is a literal, `[` and
//! `&&` mean nothing inside a class, and `\<` is `<`. So a pattern is rewritten with every literal spelt out.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::sync::OnceLock;

use ken_regex::{Extent, Scanner, Size};
use regex::{Regex, RegexBuilder};

const MOST_REPEATS: u32 = 1000;
const COMPILED_BYTES: usize = 64 << 20;
/// Patterns that compile to fewer bytes than this are free, since their size is in proportion to their text.
const SMALLEST_PAID_BYTES: usize = 128 << 10;
/// A search that takes fewer steps even at worst is not worth counting exactly.
const FEWEST_COUNTED_STEPS: usize = 100_000;
/// How far to look for the end of a class such as `[:alpha:]`, so that the search stays linear.
const LONGEST_CLASS_NAME: usize = 256;
const POSIX_CLASSES: [&str; 14] = [
    "alnum", "alpha", "ascii", "blank", "cntrl", "digit", "graph", "lower", "print", "punct", "space",
    "upper", "word", "xdigit",
];

/// A pattern that is compiled when first used.
pub(crate) struct Pattern {
    source: String,
    size: OnceLock<Size>,
    regex: OnceLock<Result<Regex, PatternError>>,
}

/// The matches that a search looks for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Matches {
    First,
    All,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum PatternError {
    Invalid(&'static str),
    /// Go accepts the pattern, but it is too large for ken to compile.
    TooLarge,
}

impl Pattern {
    /// A pattern in Go's syntax. Nothing is checked or compiled yet.
    pub fn new(source: &str) -> Pattern {
        Pattern { source: source.to_owned(), size: OnceLock::new(), regex: OnceLock::new() }
    }

    /// The pattern as it was written.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// Checks that Go accepts the pattern, without compiling it.
    pub fn check(&self) -> Result<(), &'static str> {
        translate(&self.source).map(drop)
    }

    /// The compiled pattern.
    pub fn regex(&self) -> Result<&Regex, PatternError> {
        let compile = || {
            let translated = translate(&self.source).map_err(PatternError::Invalid)?;
            RegexBuilder::new(&translated).size_limit(COMPILED_BYTES).build().or(Err(PatternError::TooLarge))
        };
        self.regex.get_or_init(compile).as_ref().map_err(|error| *error)
    }

    /// The size of the compiled pattern. An invalid pattern counts as an empty one.
    fn size(&self) -> Size {
        *self.size.get_or_init(|| Size::of(&translate(&self.source).unwrap_or_default()))
    }

    /// The steps that it takes to compile the pattern. They also bound the memory that the result holds.
    pub fn steps_to_compile(&self) -> u64 {
        self.size().steps_to_compile().max(self.size().bytes_compiled() / 2).max(self.source.len()) as u64
    }

    /// The steps that a search of `text` will take, or any number above `allowance` if it takes more than that.
    /// They do not depend on earlier searches, so neither does an object's verdict.
    pub fn steps(&self, text: &str, matches: Matches, allowance: u64) -> u64 {
        let allowance = usize::try_from(allowance).unwrap_or(usize::MAX);
        let searches = if matches == Matches::All { text.len() + 1 } else { 1 };
        let at_worst = text.len().saturating_mul(self.size().parts()).saturating_mul(searches) / 8;
        if at_worst < FEWEST_COUNTED_STEPS || self.size().steps_to_compile() > allowance {
            return at_worst as u64;
        }
        let searching = self.count_steps(text, matches, allowance).unwrap_or(usize::MAX);
        self.size().steps_to_compile().saturating_add(searching) as u64
    }

    fn count_steps(&self, text: &str, matches: Matches, allowance: usize) -> Option<usize> {
        // A pattern that cannot be compiled never searches.
        let scanner =
            translate(&self.source).ok().and_then(|translated| Scanner::new(&translated, COMPILED_BYTES));
        let Some(mut scanner) = scanner else { return Some(0) };
        let mut steps = 0;
        let mut from = 0;
        while from <= text.len() {
            let scan = scanner.scan(text, from, Extent::First, allowance.checked_sub(steps)?).ok()?;
            steps += scan.steps;
            let Some(end) = scan.end else { break };
            if matches != Matches::All {
                break;
            }
            from = if end > from { end } else { end + text[end..].chars().next().map_or(1, char::len_utf8) };
        }
        Some(steps)
    }
}

/// The large patterns that one object has paid for. An object pays even for a pattern that an earlier object had
/// compiled.
#[derive(Default)]
pub(crate) struct PaidPatterns(BTreeSet<*const Pattern>);

impl PaidPatterns {
    /// The steps that the object still owes for compiling `pattern`.
    pub fn pay(&mut self, pattern: &Pattern) -> u64 {
        let is_due = pattern.size().bytes_compiled() >= SMALLEST_PAID_BYTES && self.0.insert(pattern);
        if is_due { pattern.steps_to_compile() } else { 0 }
    }
}

type Translated<T = ()> = Result<T, &'static str>;

/// What a repetition would apply to.
#[derive(Clone, Copy)]
enum Last {
    Nothing,
    /// An operand, and how many times counted repetitions inside it multiply its parts.
    Operand(u32),
    Repetition,
}

enum Escape {
    Character(char),
    /// In the syntax of the `regex` crate.
    Class(String),
}

struct Translator<'a> {
    rest: &'a str,
    output: String,
    last: Last,
    /// For the whole and for each open group, the largest multiple within it.
    multiples: Vec<u32>,
}

fn translate(source: &str) -> Translated<String> {
    let mut translator =
        Translator { rest: source, output: String::new(), last: Last::Nothing, multiples: vec![1] };
    while let Some(character) = translator.next() {
        translator.last = translator.piece(character)?;
    }
    if translator.multiples.len() == 1 { Ok(translator.output) } else { Err("a `(` is not closed") }
}

/// Go knows general categories by their short names and scripts by their full ones, and no other property.
fn unicode_property(name: &str) -> Option<String> {
    const SHORT_SCRIPTS: [&str; 9] = ["Ahom", "Cham", "Kawi", "Lisu", "Miao", "Modi", "Newa", "Thai", "Toto"];
    let is_spelt_out = name.starts_with(|first: char| first.is_ascii_uppercase())
        && name.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_')
        && (name.len() != 4 || SHORT_SCRIPTS.contains(&name));
    let property = if name.len() <= 2 || name == "Any" { name.to_owned() } else { format!("Script={name}") };
    (is_spelt_out && Regex::new(&format!(r"\p{{{property}}}")).is_ok()).then_some(property)
}

/// Flags such as `is-m`, with each once. Go allows repeats, and turning a flag off wins.
fn distinct_flags(written: &str) -> Option<String> {
    const FLAGS: &str = "imsU";
    let (on, off) = written.split_once('-').unwrap_or((written, ""));
    let is_valid = on.chars().chain(off.chars()).all(|flag| FLAGS.contains(flag)) && !written.ends_with('-');
    let kept_on = FLAGS.chars().filter(|flag| on.contains(*flag) && !off.contains(*flag));
    let turned_off = FLAGS.chars().filter(|flag| off.contains(*flag));
    is_valid.then(|| kept_on.chain((!off.is_empty()).then_some('-')).chain(turned_off).collect())
}

impl Translator<'_> {
    fn next(&mut self) -> Option<char> {
        let character = self.rest.chars().next()?;
        self.rest = &self.rest[character.len_utf8()..];
        Some(character)
    }

    fn eat(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }

    fn literal(&mut self, character: char) {
        _ = write!(self.output, "\\x{{{:x}}}", u32::from(character));
    }

    fn note_multiple(&mut self, multiple: u32) {
        if let Some(largest) = self.multiples.last_mut() {
            *largest = multiple.max(*largest);
        }
    }

    fn piece(&mut self, character: char) -> Translated<Last> {
        match character {
            '(' => return self.open_group(),
            ')' => {
                let multiple = match self.multiples.pop() {
                    Some(multiple) if !self.multiples.is_empty() => multiple,
                    _ => return Err("a `)` closes nothing"),
                };
                self.note_multiple(multiple);
                self.output.push(')');
                return Ok(Last::Operand(multiple));
            }
            '|' => {
                self.output.push('|');
                return Ok(Last::Nothing);
            }
            '*' | '+' | '?' => return self.repeat(&character.to_string(), 1),
            '{' => match self.counts()? {
                Some((written, most)) => return self.repeat(&written, most),
                None => self.literal('{'),
            },
            '.' | '^' | '$' => self.output.push(character),
            '[' => self.class()?,
            '\\' => self.escape_outside_class()?,
            _ => self.literal(character),
        }
        Ok(Last::Operand(1))
    }

    fn open_group(&mut self) -> Translated<Last> {
        const UNSUPPORTED: &str = "Go has no look-around, and no flags but `i`, `m`, `s` and `U`";
        let mut flags = String::new();
        if self.eat("?P<") || self.eat("?<") {
            let is_name = |name: &str| {
                !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
            };
            (_, self.rest) =
                self.rest.split_once('>').filter(|(name, _)| is_name(name)).ok_or(UNSUPPORTED)?;
        } else if self.eat("?") {
            let written;
            (written, self.rest) = self.rest.split_at(self.rest.find([':', ')']).ok_or(UNSUPPORTED)?);
            flags = distinct_flags(written).ok_or(UNSUPPORTED)?;

            if self.next() == Some(')') {
                if !flags.is_empty() {
                    _ = write!(self.output, "(?{flags})");
                }
                return Ok(Last::Nothing);
            }
        }
        _ = write!(self.output, "(?{flags}:");
        self.multiples.push(1);
        Ok(Last::Nothing)
    }

    /// After `{`: the repetition as written and its largest count, unless the brace is a literal.
    fn counts(&mut self) -> Translated<Option<(String, u32)>> {
        let length = self.rest.bytes().take_while(|byte| byte.is_ascii_digit() || *byte == b',').count();
        let (inside, after) = self.rest.split_at(length);
        let count = |digits: &str| {
            let is_number = crate::syntax::is_digits(digits) && (digits == "0" || !digits.starts_with('0'));
            is_number.then(|| digits.parse().unwrap_or(u32::MAX))
        };
        let (least, most) = match inside.split_once(',') {
            None => (inside, inside),
            Some((least, "")) => (least, least),
            Some(both) => both,
        };
        let (Some(least), Some(most), Some(rest)) = (count(least), count(most), after.strip_prefix('}'))
        else {
            return Ok(None);
        };
        self.rest = rest;
        if least > most {
            Err("a repetition's counts are reversed")
        } else {
            Ok(Some((format!("{{{inside}}}"), most)))
        }
    }

    fn repeat(&mut self, operator: &str, count: u32) -> Translated<Last> {
        let multiple = match self.last {
            Last::Nothing => return Err("a repetition has nothing to repeat"),
            Last::Repetition => return Err("a repetition follows another"),
            Last::Operand(inner) => inner.saturating_mul(count),
        };
        if multiple > MOST_REPEATS {
            return Err("it repeats more than 1000 times");
        }
        self.note_multiple(multiple);
        self.output.push_str(operator);
        if self.eat("?") {
            self.output.push('?');
        }
        Ok(Last::Repetition)
    }

    fn escape_outside_class(&mut self) -> Translated {
        let assertions = [("A", r"\A"), ("z", r"\z"), ("b", r"(?-u:\b)"), ("B", r"(?-u:\B)")];
        if let Some((_, assertion)) = assertions.into_iter().find(|(letter, _)| self.eat(letter)) {
            self.output.push_str(assertion);
        } else if self.eat("Q") {
            let quoted;
            (quoted, self.rest) = self.rest.split_once(r"\E").unwrap_or((self.rest, ""));
            quoted.chars().for_each(|character| self.literal(character));
        } else {
            match self.escape()? {
                Escape::Character(character) => self.literal(character),
                Escape::Class(class) => self.output.push_str(&class),
            }
        }
        Ok(())
    }

    fn escape(&mut self) -> Translated<Escape> {
        const INVALID: &str = "it has an escape that Go does not know";
        let letter = self.next().ok_or("it ends in a backslash")?;
        let negation = if letter.is_ascii_uppercase() { "^" } else { "" };
        let class = |members: &str| Ok(Escape::Class(format!("[{negation}{members}]")));
        let octal_digits = self.rest.bytes().take(2).take_while(|byte| matches!(byte, b'0'..=b'7')).count();
        let code = match letter {
            'd' | 'D' => return class("0-9"),
            'w' | 'W' => return class("0-9A-Za-z_"),
            's' | 'S' => return class(r"\t\n\f\r "),
            'p' | 'P' => {
                let name = self.braced_or(1).ok_or(INVALID)?;
                let (letter, name) = name.strip_prefix('^').map_or(('p', &*name), |name| ('P', name));
                let property = unicode_property(name).ok_or("it names an unknown Unicode class")?;
                return class(&format!(r"\{letter}{{{property}}}"));
            }
            'x' => self.braced_or(2).and_then(|digits| u32::from_str_radix(&digits, 16).ok()),
            '0'..='7' if letter == '0' || octal_digits > 0 => {
                let digits;
                (digits, self.rest) = self.rest.split_at(octal_digits);
                u32::from_str_radix(&format!("{letter}{digits}"), 8).ok()
            }
            _ if letter.is_ascii() && !letter.is_ascii_alphanumeric() => Some(letter.into()),
            _ => "atnvfr".find(letter).map(|position| b"\x07\t\n\x0b\x0c\r"[position].into()),
        };
        // No text holds a surrogate, so a range that ends among them may as well end just before.
        let code = code.map(|code| if (0xd800..0xe000).contains(&code) { 0xd7ff } else { code });
        code.and_then(char::from_u32).map(Escape::Character).ok_or(INVALID)
    }

    /// The text in braces, or else the next `length` bytes.
    fn braced_or(&mut self, length: usize) -> Option<String> {
        let (text, rest) =
            if self.eat("{") { self.rest.split_once('}')? } else { self.rest.split_at_checked(length)? };
        self.rest = rest;
        Some(text.to_owned())
    }

    fn class(&mut self) -> Translated {
        let opening = if self.eat("^") { "[^" } else { "[" };
        self.output.push_str(opening);
        loop {
            match self.class_member()? {
                Escape::Class(class) => self.output.push_str(&class),
                Escape::Character(low) => {
                    self.literal(low);
                    if !self.rest.starts_with("-]") && self.eat("-") {
                        self.output.push('-');
                        match self.class_member()? {
                            Escape::Character(high) if high >= low => self.literal(high),
                            _ => return Err("a range in a class is invalid"),
                        }
                    }
                }
            }
            if self.eat("]") {
                self.output.push(']');
                return Ok(());
            }
        }
    }

    fn class_member(&mut self) -> Translated<Escape> {
        let nearby = &self.rest[..self.rest.floor_char_boundary(LONGEST_CLASS_NAME)];
        if let Some((name, _)) = nearby.strip_prefix("[:").and_then(|after| after.split_once(":]")) {
            self.rest = &self.rest[name.len() + "[::]".len()..];
            let is_known = POSIX_CLASSES.contains(&name.strip_prefix('^').unwrap_or(name));
            return if is_known {
                Ok(Escape::Class(format!("[:{name}:]")))
            } else {
                Err("it names an unknown class")
            };
        }
        match self.next().ok_or("a `[` is not closed")? {
            '\\' => self.escape(),
            character => Ok(Escape::Character(character)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finding_all_matches_pays_for_each_time_that_it_reads_the_text() {
        let text = "A".repeat(5000);
        let steps = |pattern, matches| Pattern::new(pattern).steps(&text, matches, 200_000);
        assert!(steps("[A-Z]", Matches::All) < 200_000);
        assert!(steps(".*[^A-Z]|[A-Z]", Matches::First) < 200_000);
        assert!(steps(".*[^A-Z]|[A-Z]", Matches::All) > 200_000);
    }
}
