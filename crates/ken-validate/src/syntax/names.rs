//! Names, keys and label values.

use super::Form;

pub(crate) const DNS_LABEL: Form = Form::name(
    "a DNS label",
    "at most 63 lower-case letters, digits and '-', with a letter or digit at each end",
    is_dns_label,
);
pub(crate) const DNS_LABEL_FROM_LETTER: Form = Form::name(
    "a DNS label that starts with a letter",
    "at most 63 lower-case letters, digits and '-', starting with a letter and not ending in '-'",
    |text| is_dns_label(text) && text.starts_with(|first: char| first.is_ascii_lowercase()),
);
pub(crate) const SUBDOMAIN: Form = Form::name(
    "a DNS name",
    "at most 253 lower-case letters, digits, '-' and '.', with a letter or digit at each end and beside each '.'",
    is_subdomain,
);
pub(crate) const HOST: Form = Form::name(
    "a host name",
    "a DNS name of lower-case letters, digits, '-' and '.', with no port; it may start with \"*.\"",
    |text| text.len() <= 253 && is_subdomain(text.strip_prefix("*.").unwrap_or(text)),
);
pub(crate) const ROOTED_SUBDOMAIN: Form =
    Form::name("a DNS name", "lower-case letters, digits, '-' and '.', with no scheme or port", |text| {
        is_subdomain(text.strip_suffix('.').unwrap_or(text))
    });
pub(crate) const QUALIFIED: Form = Form::name(
    "a qualified name",
    "at most 63 letters, digits, '-', '_' and '.', with a letter or digit at each end, after an optional \
     lower-case DNS name and '/'",
    is_qualified,
);
pub(crate) const LABEL_KEY: Form = Form { what: "a valid label key", ..QUALIFIED };
pub(crate) const ANNOTATION_KEY: Form = Form {
    what: "a valid annotation key",
    accepts: |text| is_qualified(text) || is_qualified(&text.to_lowercase()),
    ..QUALIFIED
};
pub(crate) const LABEL_VALUE: Form = Form::value(
    "a valid label value",
    "at most 63 letters, digits, '-', '_' and '.', with a letter or digit at each end",
    |text| text.is_empty() || is_label_word(text),
);
pub(crate) const PORT_NAME: Form = Form::name(
    "a port name",
    "at most 15 lower-case letters, digits and single inner '-', with at least one letter",
    |text| {
        text.len() <= 15
            && is_dns_label(text)
            && !text.contains("--")
            && text.bytes().any(|byte| byte.is_ascii_lowercase())
    },
);
pub(crate) const PATH_SEGMENT: Form =
    Form::name("usable as a name", "text without '/' or '%', other than \".\" and \"..\"", |text| {
        !matches!(text, "." | "..") && !text.contains(['/', '%'])
    });
pub(crate) const DATA_KEY: Form = Form::name(
    "a valid data key",
    "at most 253 letters, digits, '-', '_' and '.', neither \".\" nor starting with \"..\"",
    |text| {
        (1..=253).contains(&text.len())
            && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_' | b'.'))
            && text != "."
            && !text.starts_with("..")
    },
);
pub(crate) const DOMAIN_AND_PATH: Form = Form::name(
    "a path under a domain",
    "a DNS name, '/' and a path, such as \"example.com/controller\"",
    |text| {
        let is_path_byte = |byte: u8| byte.is_ascii_alphanumeric() || b"/-._~%!$&'()*+,;=:".contains(&byte);
        text.split_once('/').is_some_and(|(domain, path)| {
            is_subdomain(domain) && !path.is_empty() && path.bytes().all(is_path_byte)
        })
    },
);
pub(crate) const DRIVER: Form =
    Form::name("a driver name", "a DNS name of at most 63 characters, in either case", |text| {
        text.len() <= 63 && is_subdomain(&text.to_lowercase())
    });
pub(crate) const IDENTIFIER: Form =
    Form::name("an identifier", "letters, digits and '_', not starting with a digit", |text| {
        text.starts_with(|first: char| !first.is_ascii_digit())
            && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    });

pub(crate) fn is_lower_alphanumeric(byte: u8) -> bool {
    byte.is_ascii_lowercase() || byte.is_ascii_digit()
}

/// Whether `text` is not empty, starts and ends with `is_edge` bytes, and has only those or `inner` between.
#[inline]
pub(crate) fn is_word(text: impl AsRef<[u8]>, is_edge: impl Fn(u8) -> bool, inner: &[u8]) -> bool {
    let bytes = text.as_ref();
    bytes.first().zip(bytes.last()).is_some_and(|(first, last)| is_edge(*first) && is_edge(*last))
        && bytes.iter().all(|byte| is_edge(*byte) || inner.iter().any(|allowed| allowed == byte))
}

pub(crate) fn is_dns_label(text: &str) -> bool {
    text.len() <= 63 && is_word(text, is_lower_alphanumeric, b"-")
}

/// Unlike DNS itself, Kubernetes does not limit the parts to 63 bytes.
pub(crate) fn is_subdomain(text: &str) -> bool {
    let mut previous = b'.';
    for byte in text.bytes() {
        match byte {
            b'a'..=b'z' | b'0'..=b'9' => {}
            b'-' if previous != b'.' => {}
            b'.' if is_lower_alphanumeric(previous) => {}
            _ => return false,
        }
        previous = byte;
    }
    text.len() <= 253 && is_lower_alphanumeric(previous)
}

/// A DNS name of at least `parts` parts.
pub(crate) fn is_domain(text: &str, parts: usize) -> bool {
    is_subdomain(text) && text.split('.').count() >= parts
}

/// Labels are most of the text that validation reads, and a table reads them fastest.
static IN_LABEL: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0u8;
    while byte.is_ascii() {
        table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_' | b'.');
        byte += 1;
    }
    table
};

/// The text before the label word that ends `text`, if one does.
fn before_label_word(text: &str) -> Option<&str> {
    let start = text.bytes().rposition(|byte| !IN_LABEL[usize::from(byte)]).map_or(0, |other| other + 1);
    let (before, word) = text.split_at_checked(start)?;
    let word = word.as_bytes();
    (word.len() <= 63 && word.first()?.is_ascii_alphanumeric() && word.last()?.is_ascii_alphanumeric())
        .then_some(before)
}

fn is_label_word(text: &str) -> bool {
    before_label_word(text).is_some_and(str::is_empty)
}

pub(crate) fn is_qualified(text: &str) -> bool {
    before_label_word(text)
        .is_some_and(|before| before.is_empty() || before.strip_suffix('/').is_some_and(is_subdomain))
}

/// Whether `prefix` can start a name of this form. As on the server, the byte before a final '-' is not checked.
pub(crate) fn is_prefix_of(form: &Form, prefix: &str) -> bool {
    match prefix.strip_suffix('-').and_then(|rest| rest.get(..rest.len().checked_sub(1)?)) {
        Some(start) => (form.accepts)(&format!("{start}a")),
        None => (form.accepts)(prefix),
    }
}

/// The group and version of an `apiVersion`, unless it has too many parts.
pub(crate) fn group_and_version(api_version: &str) -> Option<(&str, &str)> {
    let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
    (!version.contains('/')).then_some((group, version))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_readers_agree_with_the_definitions_on_all_short_texts() {
        let subdomain = |text: &str| text.split('.').all(|part| is_word(part, is_lower_alphanumeric, b"-"));
        let word = |text: &str| is_word(text, |byte| byte.is_ascii_alphanumeric(), b"-_.");
        let mut texts = vec![String::new()];
        for _ in 0..6 {
            for text in &texts {
                let qualified =
                    text.split_once('/').map_or(word(text), |(prefix, name)| subdomain(prefix) && word(name));
                let quick = (is_subdomain(text), is_label_word(text), is_qualified(text));
                assert_eq!(quick, (subdomain(text), word(text), qualified), "{text}");
            }
            texts = texts
                .iter()
                .flat_map(|text| "a0A-_./é".chars().map(move |next| format!("{text}{next}")))
                .collect();
        }
    }
}
