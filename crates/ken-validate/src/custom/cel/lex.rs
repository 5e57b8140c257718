//! Splits a CEL expression into tokens.

use super::CompileError;
use super::value::Value;

#[derive(Clone)]
pub(super) enum Token<'a> {
    Name(&'a str),
    Symbol(&'static str),
    /// An integer without its sign. Whether it is in range depends on the sign.
    Int(u64),
    Literal(Value),
    End,
}

const SYMBOLS: [&str; 24] = [
    "==", "!=", "<=", ">=", "&&", "||", "<", ">", "!", "+", "-", "*", "/", "%", "?", ":", ".", ",", "(", ")",
    "[", "]", "{", "}",
];

/// Tokens with their offsets. The last is [`Token::End`].
pub(super) fn tokens(source: &str) -> Result<Vec<(Token<'_>, usize)>, CompileError> {
    let mut tokens = Vec::new();
    let mut rest = source;
    loop {
        rest = rest.trim_ascii_start();
        let at = source.len() - rest.len();
        if rest.is_empty() {
            tokens.push((Token::End, at));
            return Ok(tokens);
        }
        if rest.starts_with("//") {
            rest = rest.split_once('\n').map_or("", |(_, after)| after);
            continue;
        }
        let (token, length) = token(rest).map_err(|message| CompileError::new(at, message))?;
        tokens.push((token, at));
        rest = &rest[length..];
    }
}

type Lexed<'a> = Result<(Token<'a>, usize), &'static str>;

fn token(rest: &str) -> Lexed<'_> {
    if matches!(rest.as_bytes(), [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..]) {
        return number(rest);
    }
    let word = &rest[..run(rest, |byte| byte.is_ascii_alphanumeric() || *byte == b'_')];
    if rest[word.len()..].starts_with(['"', '\''])
        && ["", "r", "b", "br"].contains(&&*word.to_ascii_lowercase())
    {
        let (value, length) =
            quoted(&rest[word.len()..], word.contains(['r', 'R']), word.contains(['b', 'B']))?;
        return Ok((Token::Literal(value), word.len() + length));
    }
    let token = match word {
        "" => {
            let symbol =
                SYMBOLS.iter().find(|symbol| rest.starts_with(**symbol)).ok_or("unexpected character")?;
            return Ok((Token::Symbol(symbol), symbol.len()));
        }
        "true" | "false" => Token::Literal(Value::Bool(word == "true")),
        "null" => Token::Literal(Value::Null),
        "in" => Token::Symbol("in"),
        _ => Token::Name(word),
    };
    Ok((token, word.len()))
}

fn run(text: &str, belongs: impl Fn(&u8) -> bool) -> usize {
    text.bytes().take_while(belongs).count()
}

fn number(rest: &str) -> Lexed<'_> {
    let digits_at = |start: usize| run(rest.get(start..).unwrap_or_default(), u8::is_ascii_digit);
    let (radix, start, mut end) = match rest.strip_prefix("0x") {
        Some(digits) => (16, 2, 2 + run(digits, u8::is_ascii_hexdigit)),
        None => (10, 0, digits_at(0)),
    };
    let whole_end = end;
    if radix == 10 && rest[end..].starts_with('.') && digits_at(end + 1) > 0 {
        end += 1 + digits_at(end + 1);
    }
    if radix == 10 && rest[end..].starts_with(['e', 'E']) {
        let power = end + 1 + usize::from(rest[end + 1..].starts_with(['+', '-']));
        if digits_at(power) > 0 {
            end = power + digits_at(power);
        }
    }
    if end > whole_end {
        let number = rest[..end]
            .parse()
            .ok()
            .filter(|double: &f64| double.is_finite())
            .ok_or("the number is too large")?;
        return Ok((Token::Literal(Value::Double(number)), end));
    }
    let number = u64::from_str_radix(&rest[start..end], radix).map_err(|_| "invalid integer")?;
    if rest[end..].starts_with(['u', 'U']) {
        return Ok((Token::Literal(Value::Uint(number)), end + 1));
    }
    Ok((Token::Int(number), end))
}

fn quoted(text: &str, is_raw: bool, is_bytes: bool) -> Result<(Value, usize), &'static str> {
    let quote = if text.starts_with("'''") || text.starts_with(r#"""""#) { &text[..3] } else { &text[..1] };
    let mut rest = &text[quote.len()..];
    let mut bytes = Vec::new();
    while !rest.starts_with(quote) {
        let next = rest.chars().next().filter(|next| quote.len() == 3 || !matches!(next, '\n' | '\r'));
        let mut character = next.ok_or("the string does not end")?;
        rest = &rest[character.len_utf8()..];
        if character == '\\' && !is_raw {
            let (code, length) = escape(rest, is_bytes).ok_or("the string has an invalid escape")?;
            rest = &rest[length..];
            if is_bytes {
                bytes.push(code as u8);
                continue;
            }
            character = code;
        }
        bytes.extend(character.encode_utf8(&mut [0; 4]).bytes());
    }
    let value =
        if is_bytes { Value::Bytes(bytes.into()) } else { Value::text(String::from_utf8_lossy(&bytes)) };
    Ok((value, text.len() - rest.len() + quote.len()))
}

/// The character that the escape after a backslash stands for, and the length of the escape.
fn escape(rest: &str, is_bytes: bool) -> Option<(char, usize)> {
    let code = |start: usize, end: usize, radix: u32| {
        let digits = rest.get(start..end).filter(|digits| !digits.starts_with('+'))?;
        Some((char::from_u32(u32::from_str_radix(digits, radix).ok()?)?, end))
    };
    let simple = match rest.chars().next()? {
        'x' | 'X' => return code(1, 3, 16),
        'u' if !is_bytes => return code(1, 5, 16),
        'U' if !is_bytes => return code(1, 9, 16),
        '0'..='3' => return code(0, 3, 8),
        'a' => '\x07',
        'b' => '\x08',
        'f' => '\x0c',
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'v' => '\x0b',
        itself @ ('\\' | '\'' | '"' | '`' | '?') => itself,
        _ => return None,
    };
    Some((simple, 1))
}
