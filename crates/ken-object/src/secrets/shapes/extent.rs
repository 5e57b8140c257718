//! Where the value of a setting starts, and how far it reaches. If the syntax leaves that open, it reaches further.

use std::ops::Range;

use crate::secrets::names::Secrecy;
use crate::secrets::values;

/// How far to look ahead for a clue, which keeps the whole search linear.
pub const LOOKAHEAD: usize = 160;

/// The line that is being read.
#[derive(Clone, Copy)]
pub struct Line {
    pub start: usize,
    /// The offset of its line feed, or the end of the text.
    pub end: usize,
    /// No word has come yet, so a setting here has the line to itself.
    pub is_at_start: bool,
    /// A bracket has come, so a comma can end a value.
    pub is_in_brackets: bool,
}

impl Line {
    /// The line that holds `offset`.
    pub fn at(text: &str, offset: usize) -> Line {
        let bytes = text.as_bytes();
        let start = bytes[..offset].iter().rposition(|byte| *byte == b'\n').map_or(0, |before| before + 1);
        let end = offset + bytes[offset..].iter().take_while(|byte| **byte != b'\n').count();
        Line { start, end, is_at_start: start == offset, is_in_brackets: start != offset }
    }
}

/// A word or a quoted string that may name a setting.
#[derive(Clone)]
pub struct Name {
    /// Without its quotes.
    pub range: Range<usize>,
    pub is_quoted: bool,
}

/// What stands between a name and its value.
#[derive(Clone, Copy)]
pub struct Separator {
    syntax: Syntax,
    /// The offset at which the value starts.
    pub value: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Syntax {
    /// `name: value`
    Colon,
    /// `name = value`, and other operators.
    Assignment,
    /// `NAME=value`, without spaces.
    Variable,
    /// `--name value`, also as two items of a list.
    Flag,
    /// `name value`, alone on a line of a file.
    Directive,
    /// `<name>value</name>`
    Element,
    /// `option("name") or value`, `getenv("name", value)` and `"name=" + value`.
    Expression,
}

impl Separator {
    /// The separator that follows `name`, if one does.
    pub fn after(text: &str, name: &Name, line: Line) -> Option<Separator> {
        let word = &text[name.range.clone()];
        let before = &text[..name.range.start - usize::from(name.is_quoted)];
        let after = &text[name.range.end + usize::from(name.is_quoted)..];
        let separator = |syntax: Syntax, rest: &str| {
            Some(Separator { syntax, value: text.len() - rest.trim_start_matches([' ', '\t']).len() })
        };
        if let Some(rest) = after.strip_prefix('>').filter(|_| before.ends_with('<')) {
            return separator(Syntax::Element, rest);
        }
        // Base64 ends so, and its last letters can spell a name by chance.
        if after.starts_with("==") && !after[2..].starts_with(['"', '\'']) {
            return None;
        }
        let spaced = after.strip_prefix([']', '?']).unwrap_or(after).trim_start_matches([' ', '\t']);
        if let Some(rest) =
            [":=", "=>", "==", "!=", "+=", "|="].iter().find_map(|sign| spaced.strip_prefix(sign))
        {
            return separator(Syntax::Assignment, rest);
        }
        if let Some(rest) = spaced.strip_prefix('=') {
            if spaced.len() == after.len() && !(line.is_at_start && rest.starts_with(' ')) {
                return Some(Separator { syntax: Syntax::Variable, value: text.len() - rest.len() });
            }
            return separator(Syntax::Assignment, rest);
        }
        let is_in_file = line.start > 0 || line.end < text.len();
        let starts_line_of_file = line.is_at_start && is_in_file;
        if let Some(rest) = spaced.strip_prefix(':') {
            // An image's tag and the parts of an ARN follow a colon directly.
            let is_apart = rest.is_empty() || rest.starts_with([' ', '\t', '\r', '\n', '"', '\'', '{', '[']);
            let is_property = starts_line_of_file
                && word.contains(['.', '_'])
                && !word.contains('/')
                && !rest.starts_with(char::is_numeric);
            return if is_apart || is_property || name.is_quoted || is_header(word) {
                separator(Syntax::Colon, rest)
            } else {
                None
            };
        }
        // Without a sign after it, this word is the kind.
        if word == "Secret" || word == "Secrets" {
            return None;
        }
        if name.is_quoted {
            let operators: &[&str] = match word.chars().next_back() {
                Some('=' | ' ') => &["+"],
                _ if before.ends_with('(') && !word.starts_with('-') => &[",", ") or "],
                _ => &[],
            };
            if let Some(rest) = operators.iter().find_map(|operator| spaced.strip_prefix(operator)) {
                return separator(Syntax::Expression, rest);
            }
        }
        if word.starts_with('-') && word.ends_with(|last: char| last.is_ascii_alphanumeric()) {
            let rest = after.trim_start_matches([' ', '\t', '\r', '\n', ',', '\\']);
            let rest = rest.strip_prefix("- ").unwrap_or(rest);
            let is_value = rest.len() < after.len() && !rest.trim_start_matches(['"', '\'']).starts_with('-');
            return if is_value { separator(Syntax::Flag, rest) } else { None };
        }
        if starts_line_of_file && after.starts_with([' ', '\t']) {
            return separator(Syntax::Directive, after);
        }
        None
    }
}

/// A value.
pub enum Extent {
    /// `range` is without quotes. The search goes on at `end`.
    Scalar { range: Range<usize>, end: usize },
    /// A map or a list, in brackets or indented.
    Nested(Range<usize>),
}

impl Extent {
    /// None if what follows is no value, or a map that is not secret as a whole.
    pub fn of(text: &str, name: &Name, separator: Separator, line: Line, secrecy: Secrecy) -> Option<Extent> {
        let start = separator.value;
        let line = if start > line.end { Line::at(text, start) } else { line };
        let rest = text[start..line.end].trim_end();
        let column = name.range.start.saturating_sub(line.start + usize::from(name.is_quoted));
        let scalar = |end: usize| Some(Extent::Scalar { range: start..end, end });
        let nested = |end_in: &dyn Fn(&str) -> usize| {
            let is_secret =
                secrecy.covers_entries() && !(secrecy == Secrecy::Likely && is_object(text, start, end_in));
            is_secret.then(|| Extent::Nested(start..end_in(text)))
        };
        match separator.syntax {
            // A value that can only be a name is one word.
            _ if secrecy < Secrecy::Doubtful => word(text, start, line),
            Syntax::Element => {
                let end = start + text[start..].find('<')?;
                let is_escaped = text[end..].starts_with("<![CDATA[");
                if is_escaped {
                    scalar(line.end.max(end))
                } else {
                    text[end..].starts_with("</").then(|| scalar(end))?
                }
            }
            Syntax::Expression | Syntax::Directive if secrecy < Secrecy::Likely => None,
            _ if rest.starts_with(['"', '\'']) => Some(quoted(text, start)),
            Syntax::Directive if rest.contains([' ', '\t', '(', '{']) => None,
            Syntax::Directive | Syntax::Expression => scalar(start + rest.len()),
            Syntax::Flag => scalar(start + shell_word(rest, false)),
            Syntax::Variable if rest.starts_with([' ', '\t']) => None,
            _ if opens_brackets(rest) => nested(&|text| brackets_end(text, start)),
            Syntax::Variable if line.is_at_start && !is_command(rest) => scalar(start + rest.len()),
            Syntax::Variable => {
                let is_in_connection_string = text[..name.range.start].trim_end().ends_with(';');
                scalar(start + shell_word(rest, is_in_connection_string))
            }
            Syntax::Colon if rest.is_empty() || rest.starts_with("# ") => {
                nested(&|text| block_end(text, line.end, column, true))
            }
            _ if is_block_header(rest) => {
                let end = block_end(text, line.end, column, false);
                Some(Extent::Scalar { range: end - text[line.end..end].trim_start().len()..end, end })
            }
            _ if line.is_at_start && rest.ends_with(['{', '[']) => {
                nested(&|text| block_end(text, line.end, column, false))
            }
            _ if line.is_at_start => scalar(block_end(text, line.end, column, false).max(start)),
            Syntax::Colon if !line.is_in_brackets && is_prose(rest) => None,
            _ => scalar(start + rest[..entry_end(rest)].trim_end().len()),
        }
    }
}

/// Whether `byte` can be part of a name such as `--db.password` or `example.com/token`.
pub fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_-./".contains(&byte)
}

/// The end of the name that starts at `start`.
pub fn name_end(text: &str, start: usize) -> usize {
    start + text.as_bytes()[start..].iter().take_while(|byte| is_name_byte(**byte)).count()
}

/// The offset of the quote that closes the one at `open`.
pub fn closing_quote(text: &str, open: usize) -> Option<usize> {
    let bytes = text.as_bytes();
    let mut offset = open + 1;
    while offset < bytes.len() && bytes[offset] != bytes[open] {
        offset += if bytes[offset] == b'\\' { 2 } else { 1 };
    }
    (offset < bytes.len()).then_some(offset)
}

/// Whether `rest` of a line opens a YAML block scalar, as `|-` does.
pub fn is_block_header(rest: &str) -> bool {
    rest.starts_with(['|', '>']) && rest.len() <= 3 && !rest.contains(char::is_alphabetic)
}

/// The end of the last line after `line_end` that is indented by more than `column`. YAML lets the items of a list
/// stand in the column of their key, and `has_items` takes those in too.
pub fn block_end(text: &str, line_end: usize, column: usize, has_items: bool) -> usize {
    let Some(below) = text.get(line_end + 1..) else { return line_end.min(text.len()) };
    let mut end = line_end;
    let mut start = line_end + 1;
    for line in below.split_inclusive('\n') {
        let content = line.trim_start_matches([' ', '\t']);
        let indent = line.len() - content.len();
        let is_inside = indent > column || has_items && indent == column && content.starts_with("- ");
        if !content.trim().is_empty() {
            if !is_inside {
                break;
            }
            end = start + line.trim_end().len();
        }
        start += line.len();
    }
    end
}

fn is_header(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    name.starts_with("x-") || name.ends_with("password") || name.ends_with("authorization")
}

/// Whether the map at `start` is a whole Secret, as in `secret = {kind = "Secret", …}`. Only its data is secret.
fn is_object(text: &str, start: usize, end_in: &dyn Fn(&str) -> usize) -> bool {
    let near = &text[..text.floor_char_boundary(start + LOOKAHEAD)];
    let opening = &near[start..end_in(near).max(start)];
    ["apiVersion", "Secret {", "\"Secret\"", "'Secret'", "lambda"].iter().any(|clue| opening.contains(clue))
}

fn word(text: &str, start: usize, line: Line) -> Option<Extent> {
    let start = start + usize::from(text[start..].starts_with(['"', '\'']));
    let near = &text[start..text.floor_char_boundary(line.end.min(start + LOOKAHEAD))];
    let end = start
        + near
            .find(|character: char| character.is_whitespace() || "\"',;&{}[]()".contains(character))
            .unwrap_or(near.len());
    // The rest of a long key belongs to it.
    let end = if values::looks_random(&text[start..end]) { name_end(text, end) } else { end };
    Some(Extent::Scalar { range: start..end, end })
}

/// A string, which may span lines. If more is joined to it, the rest of its last line counts too.
fn quoted(text: &str, open: usize) -> Extent {
    let (inside, end) = match ["\"\"\"", "'''"].iter().find(|quotes| text[open..].starts_with(**quotes)) {
        Some(quotes) => {
            let close = text[open + 3..].find(quotes).map_or(text.len(), |length| open + 3 + length);
            (open + 3..close, close + 3)
        }
        None => {
            let close = closing_quote(text, open).unwrap_or(text.len());
            (open + 1..close, close + 1)
        }
    };
    let end = end.min(text.len());
    let after = &text[end..];
    let is_joined = after.starts_with(|next: char| next.is_alphanumeric() || "\"'.".contains(next))
        || [" + ", "+", " % ", " if ", " or "].iter().any(|operator| after.starts_with(operator));
    if is_joined {
        let end = end + after.find('\n').unwrap_or(after.len());
        return Extent::Scalar { range: open..end, end };
    }
    Extent::Scalar { range: inside, end }
}

/// Whether a map or a list starts here. `{{ a }}` is a template, and `{SHA}abc` is a password.
fn opens_brackets(rest: &str) -> bool {
    let near = &rest[..rest.floor_char_boundary(LOOKAHEAD)];
    match near.split_once(['}', ']']) {
        _ if !near.starts_with(['{', '[']) || near.starts_with("{{") => false,
        Some((inside, after)) => {
            let is_closed = after.is_empty() || after.starts_with([' ', ',', '}', ']', ')']);
            is_closed && (inside.starts_with('[') || inside.len() == 1 || inside.contains([':', '=', '*']))
        }
        None => true,
    }
}

/// The offset after the bracket that closes the one at `open`.
fn brackets_end(text: &str, open: usize) -> usize {
    let bytes = text.as_bytes();
    let mut depth = 0_usize;
    let mut offset = open;
    while offset < bytes.len() {
        match bytes[offset] {
            b'{' | b'[' => depth += 1,
            b'}' | b']' if depth <= 1 => return offset + 1,
            b'}' | b']' => depth -= 1,
            b'"' | b'\'' if !bytes[offset - 1].is_ascii_alphanumeric() => {
                offset = closing_quote(text, offset).unwrap_or(bytes.len());
            }
            _ => {}
        }
        offset += 1;
    }
    bytes.len()
}

/// The length of a placeholder such as `$(cat a)` at the start of `rest`, which may hold spaces and brackets.
fn placeholder_end(rest: &str) -> usize {
    let pairs = [("$(", ")"), ("${", "}"), ("{{", "}}"), ("{", "}")];
    let closer = pairs.iter().find(|(open, _)| rest.starts_with(open)).map(|(_, close)| *close);
    closer.map_or(0, |close| rest.find(close).map_or(rest.len(), |offset| offset + close.len()))
}

/// The length of the value at the start of `rest`. It ends at a space, or where the next setting of a connection
/// string or a query begins.
fn shell_word(rest: &str, has_spaces: bool) -> usize {
    let is_end = |(offset, character): &(usize, char)| match character {
        ' ' | '\t' => !has_spaces && !rest[..*offset].ends_with('\\'),
        ';' | '&' | ',' => starts_setting(&rest[offset + 1..]),
        _ => false,
    };
    let skipped = placeholder_end(rest);
    rest.char_indices()
        .skip_while(|(offset, _)| *offset < skipped)
        .find(is_end)
        .map_or(rest.len(), |(end, _)| end)
}

/// Whether `rest` is empty, or starts like `User Id=`.
fn starts_setting(rest: &str) -> bool {
    let name = rest.bytes().take(32).take_while(|byte| is_name_byte(*byte) || *byte == b' ').count();
    rest.is_empty() || name > 1 && rest[name..].starts_with('=')
}

/// Whether more than the value follows a variable, as in `PGPASSWORD=abc psql -h db`. In a dotenv file, the
/// value is all of the line.
fn is_command(rest: &str) -> bool {
    let is_shell = |word: &str| {
        word.starts_with(['-', '/', '.', '$', '"', '\'', '&', '|', ';', '\\']) || word.contains('=')
    };
    let after = &rest[shell_word(rest, false)..];
    after.starts_with([';', '&', ',']) || after.split_whitespace().any(is_shell) && !after.contains(" #")
}

/// Whether a sentence goes on here, as in `invalid token: it has expired`.
fn is_prose(rest: &str) -> bool {
    let near = &rest[..rest.floor_char_boundary(LOOKAHEAD)];
    near.split_once(' ').is_some_and(|(first, _)| values::is_plain_word(first) || first.starts_with('`'))
}

/// The length of the value of an entry between brackets.
fn entry_end(rest: &str) -> usize {
    let skipped = placeholder_end(rest);
    let mut depth = 0_usize;
    for (offset, character) in rest[skipped..].char_indices() {
        match character {
            '(' | '[' | '{' => depth += 1,
            ',' | '}' | ']' if depth == 0 => return skipped + offset,
            ')' | ']' | '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    rest.len()
}
