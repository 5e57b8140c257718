//! A template's text as a tree.

use super::{bad_template, check_nesting};
use crate::Result;
use crate::value::Value;

pub(super) enum Node<'a> {
    Text(&'a str),
    Output {
        tag: Tag<'a>,
        escapes: bool,
    },
    Block {
        tag: Tag<'a>,
        body: Vec<Node<'a>>,
        otherwise: Vec<Node<'a>>,
    },
    /// `{{#*inline "name"}}`
    Definition {
        tag: Tag<'a>,
        body: Vec<Node<'a>>,
    },
    /// `{{> name}}`, with what stands before it when it has its line to itself.
    Partial {
        tag: Tag<'a>,
        indent: &'a str,
    },
}

/// `name argument key=value as |binding|`
#[derive(Default)]
pub(super) struct Tag<'a> {
    pub name: &'a str,
    pub arguments: Vec<Argument<'a>>,
    pub named: Vec<(&'a str, Argument<'a>)>,
    pub bindings: Vec<&'a str>,
    pub line: usize,
}

pub(super) enum Argument<'a> {
    Literal(Value),
    Path(&'a str),
    Call(Tag<'a>),
}

enum Token<'a> {
    Node(Node<'a>),
    Open(Tag<'a>),
    Define(Tag<'a>),
    /// With the block that it opens, as in `{{else if x}}`.
    Else(Option<Tag<'a>>),
    Close(&'a str),
    Comment,
}

pub(super) fn parse(source: &str) -> Result<Vec<Node<'_>>> {
    let mut scanner = Scanner { source, rest: source, line: 1, counted: 0 };
    let mut tokens = scanner.tokens()?.into_iter();
    match nodes(&mut tokens, 0)? {
        (nodes, None) => Ok(nodes),
        (_, Some((_, line))) => Err(bad_template(line, "this tag belongs to no open block")),
    }
}

/// A token and its line.
type Placed<'a> = (Token<'a>, usize);
type Tokens<'a> = std::vec::IntoIter<Placed<'a>>;

/// The nodes up to an `else`, a closing tag or the end, and that token.
fn nodes<'a>(tokens: &mut Tokens<'a>, depth: usize) -> Result<(Vec<Node<'a>>, Option<Placed<'a>>)> {
    check_nesting(depth)?;
    let mut found = Vec::new();
    while let Some((token, line)) = tokens.next() {
        match token {
            Token::Node(node) => found.push(node),
            Token::Comment => {}
            Token::Open(tag) => found.push(block(tokens, tag.name, tag, depth)?),
            Token::Define(tag) => {
                if let Node::Block { tag, body, .. } = block(tokens, tag.name, tag, depth)? {
                    found.push(Node::Definition { tag, body });
                }
            }
            Token::Else(_) | Token::Close(_) => return Ok((found, Some((token, line)))),
        }
    }
    Ok((found, None))
}

fn block<'a>(tokens: &mut Tokens<'a>, closer: &str, tag: Tag<'a>, depth: usize) -> Result<Node<'a>> {
    let (body, end) = nodes(tokens, depth + 1)?;
    let (otherwise, end) = match end {
        Some((Token::Else(Some(chained)), _)) => {
            return Ok(Node::Block {
                tag,
                body,
                otherwise: vec![block(tokens, closer, chained, depth + 1)?],
            });
        }
        Some((Token::Else(None), _)) => nodes(tokens, depth + 1)?,
        end => (Vec::new(), end),
    };
    match end {
        Some((Token::Close(name), _)) if name == closer => Ok(Node::Block { tag, body, otherwise }),
        _ => Err(bad_template(tag.line, format!("this block is not closed by {{{{/{closer}}}}}"))),
    }
}

struct Scanner<'a> {
    source: &'a str,
    rest: &'a str,
    line: usize,
    /// The offset up to which `line` has counted.
    counted: usize,
}

const BLANKS: [char; 2] = [' ', '\t'];

impl<'a> Scanner<'a> {
    fn offset(&self) -> usize {
        self.source.len() - self.rest.len()
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn take(&mut self, length: usize) -> &'a str {
        let taken;
        (taken, self.rest) = self.rest.split_at(length);
        taken
    }

    fn skip_spaces(&mut self) {
        self.rest = self.rest.trim_start();
    }

    fn expect(&mut self, wanted: &str) -> Result<()> {
        if self.eat(wanted) { Ok(()) } else { Err(bad_template(self.line, format!("`{wanted}` is missing"))) }
    }

    fn tokens(&mut self) -> Result<Vec<Placed<'a>>> {
        let mut tokens = Vec::new();
        while let Some(at) = self.rest.find("{{") {
            let mut text = self.take(at);
            let start = self.offset();
            self.line += self.source[self.counted..start].matches('\n').count();
            self.counted = start;
            if let Some(unescaped) = text.strip_suffix('\\') {
                text = unescaped;
                if !text.ends_with('\\') {
                    tokens
                        .extend([text, self.take(2)].map(|text| (Token::Node(Node::Text(text)), self.line)));
                    continue;
                }
            }
            self.take(2);
            if self.eat("~") {
                text = text.trim_end();
            }
            let mut token = self.token()?;
            let trims_after = self.eat("~");
            self.expect("}}")?;
            if !matches!(token, Token::Node(Node::Output { .. })) && self.skip_own_line(start) {
                let kept = text.trim_end_matches(BLANKS);
                if let Token::Node(Node::Partial { indent, .. }) = &mut token {
                    *indent = &text[kept.len()..];
                }
                text = kept;
            }
            if trims_after {
                self.skip_spaces();
            }
            tokens.extend([(Token::Node(Node::Text(text)), self.line), (token, self.line)]);
        }
        tokens.push((Token::Node(Node::Text(self.rest)), self.line));
        Ok(tokens)
    }

    /// Passes the end of the line, if the tag that began at `start` is all that the line holds.
    fn skip_own_line(&mut self, start: usize) -> bool {
        let before = self.source[..start].trim_end_matches(BLANKS);
        let after = self.rest.trim_start_matches(BLANKS);
        let next_line = after.strip_prefix("\r\n").or(after.strip_prefix('\n'));
        next_line
            .filter(|_| before.is_empty() || before.ends_with('\n'))
            .map(|rest| self.rest = rest)
            .is_some()
    }

    /// What is between the braces.
    fn token(&mut self) -> Result<Token<'a>> {
        self.skip_spaces();
        if self.eat("!") {
            let dashes = if self.eat("--") { "--" } else { "" };
            self.take(self.rest.find(&format!("{dashes}}}}}")).unwrap_or(0));
            self.expect(dashes)?;
            return Ok(Token::Comment);
        }
        Ok(if self.eat("#*") {
            Token::Define(self.tag(0)?)
        } else if self.eat("#") {
            Token::Open(self.tag(0)?)
        } else if self.eat("/") {
            Token::Close(self.tag(0)?.name)
        } else if self.eat(">") {
            Token::Node(Node::Partial { tag: self.tag(0)?, indent: "" })
        } else if self.eat("{") {
            let tag = self.tag(0)?;
            self.expect("}")?;
            Token::Node(Node::Output { tag, escapes: false })
        } else if self.eat("^") || self.peek_word() == "else" && self.eat("else") {
            self.skip_spaces();
            Token::Else(if self.peek_word().is_empty() { None } else { Some(self.tag(0)?) })
        } else {
            let escapes = !self.eat("&");
            Token::Node(Node::Output { tag: self.tag(0)?, escapes })
        })
    }

    /// A name, a number or a path, in which `[...]` may hold anything.
    fn peek_word(&self) -> &'a str {
        let mut in_brackets = false;
        let end = self.rest.find(|character: char| {
            let was_inside = in_brackets;
            in_brackets = if in_brackets { character != ']' } else { character == '[' };
            !(was_inside
                || character.is_alphanumeric()
                || !character.is_ascii()
                || "[_-$:./@".contains(character))
        });
        &self.rest[..end.unwrap_or(self.rest.len())]
    }

    fn word(&mut self) -> Result<&'a str> {
        self.skip_spaces();
        match self.take(self.peek_word().len()) {
            "" => Err(bad_template(self.line, "a name or a value is missing")),
            word => Ok(word),
        }
    }

    fn tag(&mut self, depth: usize) -> Result<Tag<'a>> {
        check_nesting(depth)?;
        let mut tag = Tag { name: self.word()?, line: self.line, ..Tag::default() };
        loop {
            self.skip_spaces();
            if self.rest.is_empty() || self.rest.starts_with(['}', '~', ')']) {
                return Ok(tag);
            }
            let word = self.peek_word();
            let after = self.rest[word.len()..].trim_start();
            if let (Some(rest), "as") = (after.strip_prefix('|'), word) {
                self.rest = rest;
                tag.bindings = self.take(rest.find('|').unwrap_or(0)).split_whitespace().take(2).collect();
                self.expect("|")?;
            } else if let Some(rest) = after.strip_prefix('=').filter(|_| !word.is_empty()) {
                self.rest = rest.trim_start();
                tag.named.push((word, self.argument(depth)?));
            } else {
                tag.arguments.push(self.argument(depth)?);
            }
        }
    }

    fn argument(&mut self, depth: usize) -> Result<Argument<'a>> {
        if self.eat("(") {
            let tag = self.tag(depth + 1)?;
            return self.expect(")").map(|()| Argument::Call(tag));
        }
        if self.rest.starts_with(['"', '\'']) {
            return self.string().map(|text| Argument::Literal(text.into()));
        }
        let word = self.word()?;
        Ok(Argument::Literal(match serde_json::from_str(word) {
            Ok(serde_json::Value::Null) => Value::None,
            Ok(serde_json::Value::Bool(flag)) => flag.into(),
            Ok(serde_json::Value::Number(number)) => {
                number.as_i64().map_or_else(|| number.as_f64().unwrap_or(0.0).into(), Value::Int)
            }
            _ => return Ok(Argument::Path(word)),
        }))
    }

    fn string(&mut self) -> Result<String> {
        let quote = self.take(1);
        let mut is_escaped = false;
        let end = self.rest.find(|character: char| {
            let ends = !is_escaped && quote.starts_with(character);
            is_escaped = !is_escaped && character == '\\';
            ends
        });
        let text = self.take(end.unwrap_or(0));
        self.expect(quote)?;
        let text = if quote == "'" { &text.replace("\\'", "'").replace('"', "\\\"") } else { text };
        serde_json::from_str(&format!("\"{text}\""))
            .map_err(|_| bad_template(self.line, "a string is malformed"))
    }
}
