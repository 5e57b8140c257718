//! URLs as Go's `net/url` reads them. The `url` crate follows the browsers' standard, which repairs and
//! rewrites where this refuses or keeps.

use std::collections::BTreeMap;
use std::net::Ipv6Addr;

#[derive(Default, PartialEq)]
pub(crate) struct Url {
    pub scheme: String,
    pub user: Option<String>,
    /// The host, with its port.
    pub host: String,
    path: String,
    pub query: String,
    pub fragment: String,
    pub length: usize,
}

impl Url {
    /// Whether `text` is an absolute URL or an absolute path. A `#` is not special here.
    pub fn is_request_uri(text: &str) -> bool {
        Url::read(text, true).is_some()
    }

    /// Parses a URL as Go's `url.Parse` does.
    pub fn parse(text: &str) -> Option<Url> {
        let (rest, fragment) = text.split_once('#').unwrap_or((text, ""));
        decode(fragment)?;
        Some(Url { fragment: fragment.to_owned(), ..Url::read(rest, false)? })
    }

    fn read(text: &str, is_request: bool) -> Option<Url> {
        if text.bytes().any(|byte| byte.is_ascii_control()) || text.starts_with(':') {
            return None;
        }
        let is_scheme = |scheme: &str| {
            scheme.starts_with(|first: char| first.is_ascii_alphabetic()) && consists_of(scheme, "+-.")
        };
        let (scheme, rest) =
            text.split_once(':').filter(|(scheme, _)| is_scheme(scheme)).unwrap_or(("", text));
        let (mut rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        let mut url = Url {
            scheme: scheme.to_lowercase(),
            query: query.to_owned(),
            length: text.len(),
            ..Url::default()
        };
        if !rest.starts_with('/') && !scheme.is_empty() {
            return Some(url);
        }
        if !rest.starts_with('/') && is_request && text != "*" {
            return None;
        }
        let may_have_host = !scheme.is_empty() || !(is_request || rest.starts_with("///"));
        if let Some(after) = rest.strip_prefix("//")
            && may_have_host
        {
            let authority;
            (authority, rest) = after.split_at(after.find('/').unwrap_or(after.len()));
            let (user, host) =
                authority.rsplit_once('@').map_or((None, authority), |(user, host)| (Some(user), host));
            if user.is_some_and(|user| !consists_of(user, "-._:~!$&'()*+,;=%@") || decode(user).is_none()) {
                return None;
            }
            (url.user, url.host) = (user.map(str::to_owned), read_host(host)?);
        }
        decode(rest)?;
        url.path = rest.to_owned();
        Some(url)
    }

    /// The host's name and its port. The port is empty if there is none.
    pub fn hostname_and_port(&self) -> (&str, &str) {
        let (name, port) =
            self.host.rsplit_once(':').filter(|(_, port)| is_port(port)).unwrap_or((&self.host, ""));
        (name.strip_prefix('[').and_then(|name| name.strip_suffix(']')).unwrap_or(name), port)
    }

    /// The path with its special characters escaped.
    pub fn escaped_path(&self) -> String {
        if consists_of(&self.path, "-_.~$&+,/:;=@!'()*[]%") {
            return self.path.clone();
        }
        let escape = |byte: u8| {
            if byte.is_ascii_alphanumeric() || b"-_.~$&+,/:;=@".contains(&byte) {
                char::from(byte).to_string()
            } else {
                format!("%{byte:02X}")
            }
        };
        decode(&self.path).unwrap_or_default().into_iter().map(escape).collect()
    }

    /// The query's values by name. Malformed pairs are left out.
    pub fn parameters(&self) -> BTreeMap<String, Vec<String>> {
        let text = |part: &str| Some(String::from_utf8_lossy(&decode(&part.replace('+', " "))?).into_owned());
        let mut parameters: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for pair in self.query.split('&').filter(|pair| !pair.is_empty() && !pair.contains(';')) {
            let (name, value) = pair.split_once('=').unwrap_or((pair, ""));
            if let Some((name, value)) = text(name).zip(text(value)) {
                parameters.entry(name).or_default().push(value);
            }
        }
        parameters
    }
}

fn consists_of(text: &str, punctuation: &str) -> bool {
    text.chars().all(|character| character.is_ascii_alphanumeric() || punctuation.contains(character))
}

fn is_port(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

fn read_host(host: &str) -> Option<String> {
    let has_valid_port = match host.rsplit_once('[') {
        Some((_, bracketed)) => {
            let (address, port) = bracketed.rsplit_once(']')?;
            address.split("%25").next()?.parse::<Ipv6Addr>().ok()?;
            port.is_empty() || port.strip_prefix(':').is_some_and(is_port)
        }
        None => host.rsplit_once(':').is_none_or(|(_, port)| is_port(port)),
    };
    // Only `%` itself and bytes beyond ASCII may be escaped in a host.
    let escapes_ascii = host.split('%').skip(1).any(|after| after < "8" && !after.starts_with("25"));
    let ascii: String = host.chars().filter(char::is_ascii).collect();
    let is_valid = has_valid_port && !escapes_ascii && consists_of(&ascii, "-_.~!$&'()*+,;=:[]<>\"%");
    if !is_valid {
        return None;
    }
    decode(host).map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
}

fn decode(text: &str) -> Option<Vec<u8>> {
    let mut parts = text.split('%');
    let mut bytes = parts.next()?.as_bytes().to_vec();
    for part in parts {
        let (digits, rest) = part.split_at_checked(2).filter(|(digits, _)| !digits.starts_with('+'))?;
        bytes.push(u8::from_str_radix(digits, 16).ok()?);
        bytes.extend(rest.bytes());
    }
    Some(bytes)
}
