//! What `spec.source` holds: code, or the place of code.

use std::ops::Range;

/// The meaning of a `spec.source`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source<'a> {
    Inline(&'a str),
    /// A file or a folder, from the working directory.
    Path(&'a str),
    /// In a registry, a git repository or on a web server.
    Remote(&'a str),
}

const REMOTE_PREFIXES: [&str; 7] =
    ["oci://", "http://", "https://", "git::", "github.com", "gitlab.com/", "bitbucket.org/"];

impl<'a> Source<'a> {
    /// The name of the file that holds inline code.
    pub const INLINE_FILE: &'static str = "prog.k";

    /// Classifies `text` by its prefix. A location loses the line break that a YAML block leaves at its end.
    pub fn of(text: &'a str) -> Source<'a> {
        if text.starts_with(['.', '/']) {
            Source::Path(text.trim_end())
        } else if REMOTE_PREFIXES.iter().any(|prefix| text.starts_with(prefix)) {
            Source::Remote(text.trim_end())
        } else {
            Source::Inline(text)
        }
    }
}

/// The logins and keys that the URLs in `text` hold.
pub fn passwords_in(text: &str) -> impl Iterator<Item = &str> {
    let whole = secret_parts(text).into_iter().map(|part| text[part].trim_end_matches('@'));
    whole.map(|login| login.split_once(':').map_or(login, |(_, password)| password))
}

/// `text` without the logins and keys that its URLs hold.
pub fn without_passwords(text: &str) -> String {
    let mut kept = String::new();
    let mut from = 0;
    for part in secret_parts(text) {
        kept.push_str(&text[from.min(part.start)..part.start]);
        from = from.max(part.end);
    }
    kept + &text[from..]
}

/// Each `user:password@`, and the value of each query parameter that does not choose a version.
fn secret_parts(text: &str) -> Vec<Range<usize>> {
    if !text.contains("://") && matches!(Source::of(text), Source::Remote(_)) {
        return query_values(text.trim_end(), 0);
    }
    let mut parts = Vec::new();
    let mut end = 0;
    while let Some(at) = text[end..].find("://") {
        let start = end + at + "://".len();
        let url = text[start..]
            .split(|character: char| character.is_whitespace() || character == '"' || character == '\'')
            .next();
        let url = url.unwrap_or_default();
        end = start + url.len();
        parts.extend(end_of_login(url).map(|last| start..start + last + 1));
        parts.extend(query_values(url, start));
    }
    parts
}

fn end_of_login(url: &str) -> Option<usize> {
    let authority = url.split('/').next().unwrap_or_default();
    // What follows a colon and is no port is the start of a password with a slash in it.
    let is_port = |text: &str| text.parse::<u16>().is_ok() || text.ends_with(']');
    let is_cut = authority.rsplit_once(':').is_some_and(|(_, after)| !is_port(after));
    match authority.rfind('@') {
        None if is_cut => url.find('@'),
        found => found,
    }
}

fn query_values(url: &str, start: usize) -> Vec<Range<usize>> {
    const PUBLIC: [&str; 7] = ["tag", "ref", "commit", "branch", "digest", "depth", "archive"];
    let Some((before, query)) = url.split_once('?') else { return Vec::new() };
    let mut values = Vec::new();
    let mut offset = start + before.len() + 1;
    for parameter in query.split('&') {
        if let Some((name, _)) = parameter.split_once('=').filter(|(name, _)| !PUBLIC.contains(name)) {
            values.push(offset + name.len() + 1..offset + parameter.len());
        }
        offset += parameter.len() + 1;
    }
    values
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_prefix_chooses_the_kind() {
        assert_eq!(Source::of("./main.k\n"), Source::Path("./main.k"));
        assert_eq!(Source::of("github.com/a/b"), Source::Remote("github.com/a/b"));
        assert_eq!(Source::of("gitlab = 1\n"), Source::Inline("gitlab = 1\n"));
    }

    #[test]
    fn urls_lose_logins_and_keys_and_keep_versions() {
        let text = "a = { git = \"https://me:p@ss@h/r?ref=v1&sshkey=KEY\" }\nb = 'oci://h/r@sha256:0'";
        assert_eq!(passwords_in(text).collect::<Vec<_>>(), ["p@ss", "KEY"]);
        assert_eq!(
            without_passwords(text),
            "a = { git = \"https://h/r?ref=v1&sshkey=\" }\nb = 'oci://h/r@sha256:0'"
        );
        for (location, public) in [
            ("oci://me:ab/cd@h/r", "oci://h/r"),
            ("oci://h:5000/r@sha256:0", "oci://h:5000/r@sha256:0"),
            ("git::git@h:a/r?sshkey=KEY&ref=v1\n", "git::git@h:a/r?sshkey=&ref=v1\n"),
        ] {
            assert_eq!(without_passwords(location), public);
        }
    }
}
