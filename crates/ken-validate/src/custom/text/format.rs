//! The values of `format` that the server checks in a text. It ignores all others.

use std::net::Ipv6Addr;
use std::sync::LazyLock;

use regex::Regex;

use super::email::is_email;
use super::{Url, time};
use crate::KubeVersion;
use crate::syntax::{encoding, is_digits, names, net};

pub(crate) struct Format {
    name: &'static str,
    /// The format's description, which completes "expected".
    pub expected: &'static str,
    pub accepts: fn(&str) -> bool,
}

const fn format(name: &'static str, expected: &'static str, accepts: fn(&str) -> bool) -> Format {
    Format { name, expected, accepts }
}

macro_rules! matching {
    ($pattern:literal) => {{
        |text: &str| {
            static PATTERN: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new($pattern).ok());
            PATTERN.as_ref().is_some_and(|pattern| pattern.is_match(text))
        }
    }};
}

static FORMATS: [Format; 23] = [
    format("byte", "padded base64 text, not empty", is_base64),
    format("date", "a date such as \"2030-01-31\"", |text| time::date(text).is_some()),
    format("datetime", "a time such as \"2030-01-31T12:00:00Z\"", time::is_date_time),
    format("duration", "a duration such as \"1h30m\"", |text| time::lenient_duration(text).is_some()),
    format("uri", "an absolute URL or path", Url::is_request_uri),
    format("email", "an email address", is_email),
    format("hostname", "a host name", is_hostname),
    format("ipv4", "an IPv4 address", |text| text.contains('.') && net::ip(text).is_some()),
    format("ipv6", "an IPv6 address", |text| text.parse::<Ipv6Addr>().is_ok()),
    format("cidr", "an IP range such as \"10.0.0.0/8\"", net::CIDR.accepts),
    format("mac", "a MAC address", is_mac),
    format("uuid", "a UUID", |text| is_uuid(text, None)),
    format("uuid3", "a UUID of version 3", |text| is_uuid(text, Some(b'3'))),
    format("uuid4", "a UUID of version 4", |text| is_uuid(text, Some(b'4'))),
    format("uuid5", "a UUID of version 5", |text| is_uuid(text, Some(b'5'))),
    format("bsonobjectid", "24 hexadecimal digits", |text| text.len() == 24 && is_hex(text)),
    format("isbn", "an ISBN", |text| is_isbn10(text) || is_isbn13(text)),
    format("isbn10", "an ISBN of 10 digits", is_isbn10),
    format("isbn13", "an ISBN of 13 digits", is_isbn13),
    format("creditcard", "a credit card number", is_card_number),
    format("ssn", "a social security number", matching!("^[0-9]{3}[- ][0-9]{2}[- ][0-9]{4}$")),
    format("hexcolor", "a colour such as \"#ff8800\"", |text| {
        let digits = text.strip_prefix('#').unwrap_or(text);
        matches!(digits.len(), 3 | 6) && is_hex(digits)
    }),
    format("rgbcolor", "a colour such as \"rgb(255, 128, 0)\"", |text| {
        let is_level = |level: &str| level.parse::<u8>().is_ok_and(|number| number.to_string() == level);
        let levels = text.strip_prefix("rgb(").and_then(|rest| rest.strip_suffix(')'));
        levels.is_some_and(|levels| levels.split(',').map(str::trim_ascii).map(is_level).eq([true; 3]))
    }),
];

/// Kubernetes' own forms of name, which custom resources are held to from 1.35 on.
static NAME_FORMATS: [Format; 2] = [
    format("k8sshortname", names::DNS_LABEL.rule, names::DNS_LABEL.accepts),
    format("k8slongname", names::SUBDOMAIN.rule, names::SUBDOMAIN.accepts),
];

/// As [`Format::named`], for the formats that only some releases know.
pub(crate) fn name_format(name: &str, release: KubeVersion) -> Option<&'static Format> {
    NAME_FORMATS.iter().find(|format| release.minor() >= 35 && format.is_named(name))
}

impl Format {
    /// The format with this name, if the server checks it.
    pub fn named(name: &str) -> Option<&'static Format> {
        FORMATS.iter().find(|format| format.is_named(name))
    }

    /// Dashes in the name do not count: `date-time` is `datetime`.
    fn is_named(&self, name: &str) -> bool {
        self.name.chars().eq(name.chars().filter(|character| *character != '-'))
    }
}

fn is_hex(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

pub(crate) fn is_base64(text: &str) -> bool {
    !text.is_empty() && !text.contains(['\r', '\n']) && encoding::base64(text).is_some()
}

/// Whether `text` is a UUID, of `version` if one is given. Each dash may be left out.
pub(crate) fn is_uuid(text: &str, version: Option<u8>) -> bool {
    let has_layout = matching!("^[[:xdigit:]]{8}(?:-?[[:xdigit:]]{4}){3}-?[[:xdigit:]]{12}$");
    let digits = text.replace('-', "").into_bytes();
    has_layout(text)
        && version.is_none_or(|version| {
            digits[12] == version && (version == b'3' || b"89abAB".contains(&digits[16]))
        })
}

/// Letters and symbols of any script count. A lone label may have a dash only as its second character.
fn is_hostname(text: &str) -> bool {
    let is_word = matching!(r"^[0-9\p{S}\p{L}-]+$");
    let is_label = |label: &str| label.len() <= 63 && is_word(label) && !label.starts_with('-');
    let is_top_level = matching!(r"^\p{L}\p{L}+$");
    let is_valid = match text.rsplit_once('.') {
        None => is_label(text) && !text.chars().skip(2).any(|character| character == '-'),
        Some((labels, last)) => {
            last.len() <= 63
                && is_top_level(last)
                && labels.split('.').all(|label| is_label(label) && !label.ends_with('-'))
        }
    };
    is_valid && text.len() <= 255
}

fn is_mac(text: &str) -> bool {
    [(':', 2), ('-', 2), ('.', 4)].into_iter().any(|(separator, width)| {
        text.split(separator).all(|group| group.len() == width && is_hex(group))
            && matches!(text.split(separator).count() * width / 2, 6 | 8 | 20)
    })
}

fn isbn_digits(text: &str) -> String {
    text.replace(|character: char| character == '-' || character.is_ascii_whitespace(), "")
}

fn weighted_sum(digits: impl Iterator<Item = char>, weigh: impl Fn(usize, usize) -> usize) -> usize {
    digits
        .enumerate()
        .map(|(position, digit)| weigh(position, digit.to_digit(10).unwrap_or(10) as usize))
        .sum()
}

fn is_isbn10(text: &str) -> bool {
    let digits = isbn_digits(text);
    digits.len() == 10
        && is_digits(digits.strip_suffix('X').unwrap_or(&digits))
        && weighted_sum(digits.chars(), |position, digit| (position + 1) * digit).is_multiple_of(11)
}

fn is_isbn13(text: &str) -> bool {
    let digits = isbn_digits(text);
    digits.len() == 13
        && is_digits(&digits)
        && weighted_sum(digits.chars(), |position, digit| (position % 2 * 2 + 1) * digit).is_multiple_of(10)
}

fn is_card_number(text: &str) -> bool {
    let digits: String = text.chars().filter(char::is_ascii_digit).collect();
    let has_issuer = matching!(
        "^(?:4.{12}(?:...)?|5[1-5].{14}|6(?:011|5..).{12}|3[47].{13}|3(?:0[0-5]|[68].).{11}|(?:2131|1800|35...).{11})$"
    );
    let luhn =
        |position: usize, digit: usize| if position % 2 == 1 { digit * 2 % 10 + digit / 5 } else { digit };
    has_issuer(&digits) && weighted_sum(digits.chars().rev(), luhn).is_multiple_of(10)
}
