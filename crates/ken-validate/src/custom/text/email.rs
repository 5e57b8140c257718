//! The `email` format.

use std::net::IpAddr;
use std::sync::LazyLock;

use regex::Regex;

/// One mailbox of RFC 5322, with or without a display name, as Go's `net/mail` takes it.
static MAILBOX: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let letter = r#"[^\x00-\x20\x7f()<>\[\]:;@\\,".]"#;
    let quoted = r#"(?:[^\x00-\x08\x0a-\x1f\x7f"\\]|\\[^\x00-\x08\x0a-\x1f\x7f])"#;
    let dotted = format!(r"{letter}+(?:\.{letter}+)*");
    let address = format!(r#"[ \t]*(?:{dotted}|"{quoted}+")@[ \t]*(?:{dotted}|\[([^\[\]]*)\])"#);
    let comments = r"[ \t]*(?:\([^()]*\)[ \t]*)*";
    let name = format!(r#"(?:{letter}|\.|"{quoted}*"|[ \t])*{comments}"#);
    Regex::new(&format!("^(?:{address}|{name}<{address}>){comments}$")).ok()
});

pub(super) fn is_email(text: &str) -> bool {
    // A group, `team: a@b;`, counts if it has one member.
    let mailbox =
        text.strip_suffix(';').and_then(|group| group.split_once(':')).map_or(text, |(_, member)| member);
    let found = MAILBOX.as_ref().and_then(|pattern| pattern.captures(mailbox));
    found.is_some_and(|found| {
        found.iter().skip(1).flatten().all(|literal| literal.as_str().parse::<IpAddr>().is_ok())
    })
}
