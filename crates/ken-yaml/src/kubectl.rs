//! Refuses YAML that kubectl cannot parse.
//!
//! ken's parser follows YAML 1.2. kubectl cuts a file at each line that starts with `---`, and gives the pieces to a
//! YAML 1.1 parser with limits of its own. So `{url: /a?b}` is good YAML that no cluster will ever see. [`Syntax`]
//! follows the parser's events, and looks at the text of each token and at the gap before it.

use std::ops::Range;

use granit_parser::{Event, ScalarStyle, StructureStyle};
use ken_source::{Diagnostic, Span};

use crate::{Data, Node, Section, codes};

/// The characters beside LF that kubectl takes as line breaks, each with a usual line break of its length.
const ODD_BREAKS: [(&str, &str); 4] =
    [("\r", "\n"), ("\u{85}", "\r\n"), ("\u{2028}", " \r\n"), ("\u{2029}", " \r\n")];
const LONGEST_KEY: usize = 1024;
const QUOTE_IT: &str = "put the text in quotes";

type Outcome = Result<(), Box<Diagnostic>>;

/// Checks the events of one section, in their order.
pub(crate) struct Syntax<'a> {
    section: Section<'a>,
    has_tabs: bool,
    /// Where the last token ended.
    end: usize,
    /// If that token was a plain scalar, the indentation of the block around it.
    after_plain: Option<usize>,
    /// The block collections that are open, outermost first.
    blocks: Vec<Block>,
    /// How many brackets and braces are open.
    flow_depth: usize,
    documents: usize,
}

struct Block {
    column: usize,
    is_list: bool,
}

impl<'a> Syntax<'a> {
    /// Checks the lines that kubectl looks at before it parses.
    pub(crate) fn new(section: Section<'a>) -> Result<Syntax<'a>, Box<Diagnostic>> {
        let syntax = Syntax {
            section,
            has_tabs: section.text.contains('\t'),
            end: 0,
            after_plain: None,
            blocks: Vec::new(),
            flow_depth: 0,
            documents: 0,
        };
        syntax.check_separators()?;
        syntax.check_opening()?;
        Ok(syntax)
    }

    /// Checks the next event, which stands at `bytes` and starts in `column`.
    pub(crate) fn take(&mut self, event: &Event<'_>, bytes: Range<usize>, column: usize) -> Outcome {
        if let Event::Scalar { tag: Some(_), .. }
        | Event::SequenceStart { tag: Some(_), .. }
        | Event::MappingStart { tag: Some(_), .. } = event
        {
            self.check_tag()?;
        }
        match event {
            Event::Scalar { value, tag: Some(tag), .. } if tag.suffix() == "timestamp" && !is_date(value) => {
                return self.refuse(bytes, "this value does not fit its tag `!!timestamp`", "remove the tag");
            }
            Event::Scalar { value, style, .. } => self.scalar(value, style, bytes)?,
            Event::Alias { .. } => self.pass(bytes)?,
            Event::Anchor { name, .. } => self.check_anchor(name, bytes)?,
            Event::SequenceStart { style, .. } | Event::MappingStart { style, .. } => {
                if *style == StructureStyle::Flow || self.flow_depth > 0 {
                    self.pass(bytes)?;
                    self.flow_depth += 1;
                } else {
                    let is_list = matches!(event, Event::SequenceStart { .. });
                    let column = if is_list { self.list_column(bytes.start, column) } else { column };
                    self.blocks.push(Block { column, is_list });
                }
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                if self.flow_depth > 0 {
                    self.pass(bytes)?;
                    self.flow_depth -= 1;
                } else {
                    self.blocks.pop();
                }
            }
            Event::DocumentStart { .. } => {
                self.documents += 1;
                if self.documents > 1 {
                    return self.refuse(
                        bytes,
                        "it drops what follows `...`",
                        "write `---` in place of `...`",
                    );
                }
            }
            Event::StreamEnd { .. } => self.check_tabs(self.section.text.len())?,
            _ => {}
        }
        Ok(())
    }

    /// The column of a block list whose event starts at the byte `start`, in `column`. A list that is not indented
    /// below its key has its event after its first `-`, and not at it.
    fn list_column(&self, start: usize, column: usize) -> usize {
        let Some(map) = self.blocks.last().filter(|block| !block.is_list) else { return column };
        let below_key = self.section.text.as_bytes().get(start.saturating_sub(column) + map.column);
        if below_key == Some(&b'-') { map.column } else { column }
    }

    /// How far the further lines of a scalar must be indented here.
    fn indentation(&self) -> usize {
        self.blocks.last().map_or(0, |block| block.column + 1)
    }

    fn check_separators(&self) -> Outcome {
        let text = self.section.text;
        let later_lines = memchr::memmem::find_iter(text.as_bytes(), "\n---").map(|at| at + 1);
        for start in std::iter::once(0).chain(later_lines) {
            let line = line_at(text, start);
            let Some(rest) = line.strip_prefix("---") else { continue };
            let is_comment = rest.starts_with([' ', '\t']) && rest.trim_start().starts_with('#');
            if !rest.trim().is_empty() && !is_comment {
                let reason = "a line that starts with `---` can hold nothing more than a comment";
                return self.refuse(start..start + line.len(), reason, "move the rest to the next line");
            }
        }
        Ok(())
    }

    /// Looks at the first line that is no comment and no separator.
    fn check_opening(&self) -> Outcome {
        let mut lines = lines_in(self.section.text, 0..self.section.text.len());
        let is_content = |line: &str| !line.starts_with("---") && !without_comment(line).trim().is_empty();
        let Some((start, line)) = lines.find(|(_, line)| is_content(line)) else { return Ok(()) };
        let bytes = start..start + line.len();
        if line.starts_with('%') {
            return self.refuse(bytes, "it takes no directive", "remove this line");
        }
        if without_comment(line).trim_end() == "..." {
            return self.refuse(bytes, "`...` ends a document that has not begun", "remove this line");
        }
        Ok(())
    }

    fn scalar(&mut self, value: &str, style: &ScalarStyle, bytes: Range<usize>) -> Outcome {
        let is_plain = matches!(style, ScalarStyle::Plain { .. });
        // A value that is left out is no token.
        if matches!(style, ScalarStyle::Plain { implicit: true, .. }) || is_plain && value.is_empty() {
            return Ok(());
        }
        match style {
            ScalarStyle::DoubleQuoted { .. } => self.check_escapes(bytes.clone())?,
            ScalarStyle::Literal { .. } | ScalarStyle::Folded { .. } if self.has_tabs => {
                self.check_block_start(value, &bytes)?;
                self.check_further_lines(bytes.clone(), self.block_text_indentation(value, &bytes))?;
            }
            ScalarStyle::Plain { .. } if self.has_tabs => {
                self.check_further_lines(bytes.clone(), self.indentation())?;
            }
            _ => {}
        }
        if self.flow_depth > 0 {
            if is_plain {
                self.check_plain_in_flow(bytes.clone())?;
            }
            self.check_key_in_flow(bytes.clone())?;
        }
        self.pass(bytes)?;
        if is_plain {
            self.after_plain = Some(self.indentation());
        }
        Ok(())
    }

    /// Moves past a token.
    fn pass(&mut self, token: Range<usize>) -> Outcome {
        if token.is_empty() || token.start < self.end {
            return Ok(());
        }
        self.check_tabs(token.start)?;
        self.end = token.end;
        self.after_plain = None;
        Ok(())
    }

    /// A tab cannot stand where a key could begin. The blank lines after a plain scalar belong to that, and there a
    /// tab only has to be indented far enough.
    fn check_tabs(&self, until: usize) -> Outcome {
        if !self.has_tabs {
            return Ok(());
        }
        let text = self.section.text;
        let mut after_plain = self.after_plain;
        for (start, line) in lines_in(text, self.end..until) {
            // A block of text takes the spaces at the start of the line after it.
            let earlier = text[..start].trim_end_matches(' ');
            let is_whole_line = earlier.is_empty() || earlier.ends_with('\n');
            if is_whole_line && let Some((before, _)) = line.split_once('\t') {
                let is_refused = match after_plain {
                    Some(indentation) if before.trim().is_empty() => before.len() < indentation,
                    _ => {
                        self.flow_depth == 0
                            && before.split(' ').all(|word| ["", "-", "?", ":"].contains(&word))
                    }
                };
                if is_refused {
                    return self.refuse_tab(start + before.len());
                }
            }
            if !line.trim().is_empty() {
                after_plain = None;
            }
        }
        Ok(())
    }

    /// Without a number in its header, a block's first line sets its indentation, and a tab there is taken for that.
    fn check_block_start(&self, value: &str, bytes: &Range<usize>) -> Outcome {
        if !value.trim_start_matches('\n').starts_with('\t') {
            return Ok(());
        }
        let mut lines = lines_in(self.section.text, self.end..bytes.end);
        let header = lines.find_map(|(_, line)| without_comment(line).split_once(['|', '>']));
        if header.is_some_and(|(_, rest)| rest.contains(|character: char| character.is_ascii_digit())) {
            return Ok(());
        }
        let tab = lines.find_map(|(start, line)| Some(start + line.find('\t')?)).unwrap_or(bytes.start);
        self.refuse(tab..tab + 1, "a block of text starts with a tab", "give its indentation, as in `|2`")
    }

    /// How many spaces a block of text drops from each line, going by its first line.
    fn block_text_indentation(&self, value: &str, bytes: &Range<usize>) -> usize {
        let spaces = |line: &str| line.len() - line.trim_start_matches(' ').len();
        let text = self.section.text;
        let line_start = text[..bytes.start].rfind('\n').map_or(0, |at| at + 1);
        let first_line = lines_in(text, line_start..bytes.end).find(|(_, line)| !line.trim().is_empty());
        let kept = value.split('\n').find(|line| !line.trim().is_empty());
        first_line.zip(kept).map_or(0, |((_, written), kept)| spaces(written).saturating_sub(spaces(kept)))
    }

    /// No tab may stand in the `indentation` of a scalar's lines, not even of a blank one.
    fn check_further_lines(&self, bytes: Range<usize>, indentation: usize) -> Outcome {
        for (start, line) in lines_in(self.section.text, bytes).skip(1) {
            let rest = line.trim_start_matches(' ');
            if rest.starts_with('\t') && line.len() - rest.len() < indentation {
                return self.refuse_tab(start + line.len() - rest.len());
            }
        }
        Ok(())
    }

    fn refuse_tab(&self, at: usize) -> Outcome {
        self.refuse(at..at + 1, "a tab cannot stand here", "use spaces")
    }

    fn check_escapes(&self, bytes: Range<usize>) -> Outcome {
        let mut rest = &self.section.text[bytes.clone()];
        while let Some((_, escape)) = rest.split_once('\\') {
            let start = bytes.end - escape.len() - 1;
            match escape.as_bytes() {
                [b'/', ..] => return self.refuse(start..start + 2, "`\\/` is no escape there", "write `/`"),
                [b'u', b'd' | b'D', b'8'..=b'9' | b'a'..=b'f' | b'A'..=b'F', ..] => {
                    let hint = "write the character itself, or `\\U` and its eight digits";
                    return self.refuse(
                        start..start + 6,
                        "it takes surrogate pairs only in JSON files",
                        hint,
                    );
                }
                _ => rest = escape.strip_prefix('\\').unwrap_or(escape),
            }
        }
        Ok(())
    }

    fn check_plain_in_flow(&self, bytes: Range<usize>) -> Outcome {
        let written = &self.section.text[bytes.clone()];
        if written.contains('?') {
            return self.refuse(bytes, "text between brackets or braces cannot hold a bare `?`", QUOTE_IT);
        }
        if written.starts_with(':') {
            return self.refuse(bytes, "text between brackets or braces cannot start with `:`", QUOTE_IT);
        }
        if let [b':', b',' | b'[' | b']' | b'{' | b'}', ..] = self.section.text.as_bytes()[bytes.end..] {
            let hint = "put a space after it, or put the text in quotes";
            return self.refuse(bytes.end..bytes.end + 1, "it takes this `:` as a part of the text", hint);
        }
        Ok(())
    }

    /// Unless `?` announces a key, it is only recognised by a `:` nearby on the same line.
    fn check_key_in_flow(&self, bytes: Range<usize>) -> Outcome {
        let text = self.section.text;
        let mut rest = text[bytes.end..].trim_ascii_start();
        while rest.starts_with('#') {
            rest = rest[line_at(rest, 0).len()..].trim_ascii_start();
        }
        if !rest.starts_with(':') {
            return Ok(());
        }
        // The key begins with its anchor or its tag.
        let mut gap = lines_in(text, self.end..bytes.start);
        let property = gap.find_map(|(start, line)| Some(start + without_comment(line).find(['&', '!'])?));
        let key = &text[property.unwrap_or(bytes.start)..text.len() - rest.len()];
        let is_near = !key.contains('\n') && key.chars().nth(LONGEST_KEY).is_none();
        let mut gap = lines_in(text, self.end..bytes.start);
        if is_near || gap.any(|(_, line)| without_comment(line).contains('?')) {
            return Ok(());
        }
        let reason = format!("a key and its `:` must be on one line, within {LONGEST_KEY} characters");
        self.refuse(bytes, &reason, "join the lines, or write `? ` before the key")
    }

    fn check_anchor(&self, name: &str, bytes: Range<usize>) -> Outcome {
        if self.section.text[bytes.end..].starts_with(['[', '{']) {
            return self.refuse(bytes, "an anchor must end with a space", "add one");
        }
        if name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte)) {
            return Ok(());
        }
        self.refuse(bytes, "an anchor's name can hold only letters, digits, `-` and `_`", "rename it")
    }

    /// Checks the first tag after the last token.
    fn check_tag(&self) -> Outcome {
        let text = self.section.text;
        let mut start = self.end;
        loop {
            let Some(distance) = text[start..].find(['!', '#']) else { return Ok(()) };
            start += distance;
            if text[start..].starts_with('!') {
                break;
            }
            start += line_at(text, start).len();
        }
        let tag = text[start..].split_ascii_whitespace().next().unwrap_or_default();
        if tag.starts_with("!<") || !tag.contains([',', '[', ']', '{', '}', '#']) {
            return Ok(());
        }
        self.refuse(
            start..start + tag.len(),
            "a tag must end with a space",
            "add one, or put the text in quotes",
        )
    }

    fn refuse(&self, bytes: Range<usize>, reason: &str, hint: &str) -> Outcome {
        let base = self.section.base;
        Err(refusal(Span::new(base + bytes.start as u32, base + bytes.end as u32), reason, hint))
    }
}

/// The error for text at `span` that kubectl does not take.
pub(crate) fn refusal(span: Span, reason: &str, hint: &str) -> Box<Diagnostic> {
    let message = format!("kubectl cannot read this: {reason}");
    Box::new(Diagnostic::error(codes::INVALID_YAML, message).at(span, "here").hint(hint))
}

/// Refuses one of [`ODD_BREAKS`] where a line break would change more than white space.
///
/// `documents` were read from `section`, and `read` reads another section in the same way.
pub(crate) fn check_line_breaks(
    section: Section<'_>,
    documents: &[Node<'_>],
    read: impl for<'a> Fn(Section<'a>) -> Result<Vec<Node<'a>>, Box<Diagnostic>>,
) -> Outcome {
    if section.text.is_ascii() && !section.text.contains('\r') {
        return Ok(());
    }
    let Some(first) = ODD_BREAKS.iter().filter_map(|(odd, _)| section.text.find(odd)).min() else {
        return Ok(());
    };
    let text = ODD_BREAKS.iter().fold(section.text.to_owned(), |text, (odd, usual)| text.replace(odd, usual));
    if read(Section { text: &text, ..section }).is_ok_and(|others| are_alike(documents, &others)) {
        return Ok(());
    }
    let reason = "it takes this invisible character as a line break";
    let hint = "remove the character, or write it as an escape between double quotes";
    Err(refusal(Span::point(section.base + first as u32), reason, hint))
}

/// Whether the nodes are equal but for white space in their texts.
fn are_alike(left: &[Node<'_>], right: &[Node<'_>]) -> bool {
    left.len() == right.len() && left.iter().zip(right).all(|(left, right)| is_alike(left, right))
}

fn is_alike(left: &Node<'_>, right: &Node<'_>) -> bool {
    match (&left.data, &right.data) {
        (Data::Text(left), Data::Text(right)) => left.split_whitespace().eq(right.split_whitespace()),
        (Data::List(left), Data::List(right)) => are_alike(left, right),
        (Data::Map(left), Data::Map(right)) => {
            let mut pairs = left.iter().zip(right);
            left.len() == right.len()
                && pairs.all(|(left, right)| left.key == right.key && is_alike(&left.value, &right.value))
        }
        (left, right) => left == right,
    }
}

/// Whether `text` starts as a date does, with a year and a dash.
fn is_date(text: &str) -> bool {
    text.split_once('-').is_some_and(|(year, _)| year.len() == 4 && year.parse::<u16>().is_ok())
}

fn line_at(text: &str, start: usize) -> &str {
    text[start..].split('\n').next().unwrap_or_default()
}

/// The lines in a range of `text`, each with its offset. The first and the last may be parts of lines.
fn lines_in(text: &str, range: Range<usize>) -> impl Iterator<Item = (usize, &str)> {
    let mut next = range.start;
    text.get(range).unwrap_or_default().split('\n').map(move |line| {
        let start = next;
        next += line.len() + 1;
        (start, line)
    })
}

/// For a line between tokens, where any `#` starts a comment.
fn without_comment(line: &str) -> &str {
    line.split('#').next().unwrap_or_default()
}
