//! The tokens of text that is known to be JSON. YAML is not quite a superset: it limits the length of keys,
//! and forbids some characters that JSON strings may hold.

use std::borrow::Cow;
use std::ops::Range;

pub(crate) enum Token<'a> {
    OpenList,
    OpenMap,
    Close,
    /// None if it holds half of a surrogate pair.
    Quoted(Option<Cow<'a, str>>),
    Bare(&'a str),
}

pub(crate) fn tokens(text: &str) -> impl Iterator<Item = (Token<'_>, Range<usize>)> {
    let is_between = |byte: &u8| byte.is_ascii_whitespace() || matches!(byte, b',' | b':');
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end + text.as_bytes().get(end..)?.iter().position(|byte| !is_between(byte))?;
        let rest = text.get(start..)?;
        let (token, length) = match rest.as_bytes()[0] {
            b'[' => (Token::OpenList, 1),
            b'{' => (Token::OpenMap, 1),
            b']' | b'}' => (Token::Close, 1),
            b'"' => quoted(rest)?,
            _ => {
                let length =
                    rest.bytes().take_while(|byte| !is_between(byte) && !b"]}".contains(byte)).count();
                (Token::Bare(&rest[..length]), length)
            }
        };
        end = start + length;
        Some((token, start..end))
    })
}

fn quoted(text: &str) -> Option<(Token<'_>, usize)> {
    let mut end = 1;
    let mut has_escapes = false;
    loop {
        end += memchr::memchr2(b'"', b'\\', text.as_bytes().get(end..)?)?;
        if text.as_bytes()[end] == b'"' {
            break;
        }
        (end, has_escapes) = (end + 2, true);
    }
    let content = if has_escapes {
        serde_json::from_str(&text[..=end]).ok().map(Cow::Owned)
    } else {
        Some(Cow::Borrowed(&text[1..end]))
    };
    Some((Token::Quoted(content), end + 1))
}
