//! Takes out of a source line whatever a secret could be made from.
//!
//! A line that sets a harmless field can also hold a literal that reaches a Secret joined, escaped or encoded,
//! where no search for the Secret's value finds it. So a literal stays only if its text is shown anyway.

/// `line` without its comment, and with `…` in each string that is not `is_public`. `None` if the line may begin
/// inside a string.
pub fn redact(line: &str, is_public: impl Fn(&str) -> bool) -> Option<String> {
    let before_long_string = line.trim_end().trim_end_matches(['"', '\'', '\\']);
    if before_long_string.contains("\"\"\"") || before_long_string.contains("'''") {
        return None;
    }
    let (mut shown, mut rest) = (String::new(), line);
    while let Some(at) = rest.find(['"', '\'', '#']) {
        let (code, quote, tail) = (&rest[..at], &rest[at..=at], &rest[at + 1..]);
        shown += code;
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
            code.ends_with("option(") || fixed_parts(literal).all(|it| it.is_empty() || is_public(it));
        shown.extend([quote, if is_kept { literal } else { "…" }, end.map_or("", |_| quote)]);
        rest = end.map_or("", |end| &tail[end + 1..]);
    }
    Some(shown + rest)
}

/// The text of a string, without the plain names that are put into it.
fn fixed_parts(literal: &str) -> impl Iterator<Item = &str> {
    let is_name = |text: &str| text.chars().all(|it| it.is_alphanumeric() || "_.".contains(it));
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
            (r#"a = "unclosed"#, Some(r#"a = "…"#)),
            (r#"a = """"#, Some(r#"a = """"#)),
            (r#"end of a text""", a = 1"#, None),
        ] {
            assert_eq!(redact(line, |text| text == "web").as_deref(), expected);
        }
    }
}
