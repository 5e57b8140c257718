//! What a value looks like. A few looks rule out a secret, even under a name such as `password`.

use super::MASK;

const SWITCHES: [&str; 12] =
    ["", "true", "false", "yes", "no", "on", "off", "none", "null", "~", "required", "optional"];

/// Values of fields such as `auth`, which choose a way to log in.
const MODES: &str = "always anonymous basic bearer digest disabled enabled iam jwt kubernetes ldap md5 mtls never \
    oauth oauth2 oidc password plain rbac saml scram-sha-256 scram-sha-512 simple tls token trust webhook";

/// How public keys, certificates and the addresses of secrets in a store begin.
const PUBLIC_STARTS: [&str; 9] = [
    "-----BEGIN CERTIFICATE",
    "-----BEGIN PGP PUBLIC",
    "-----BEGIN PUBLIC",
    "arn:aws",
    "ecdsa-sha2-",
    "op://",
    "ref+vault://",
    "ssh-ed25519 ",
    "ssh-rsa ",
];

/// Whether `value` cannot be a secret: it is a switch, a placeholder, a file's path or a public key.
pub fn is_harmless(value: &str) -> bool {
    let value = value.trim();
    let value =
        ["Bearer ", "Basic ", "token "].iter().find_map(|scheme| value.strip_prefix(scheme)).unwrap_or(value);
    value == MASK
        || SWITCHES.iter().any(|switch| switch.eq_ignore_ascii_case(value))
        || PUBLIC_STARTS.iter().any(|start| value.starts_with(start))
        || is_placeholder(value)
        || is_path(value)
}

/// Whether `value` could be the name of an object, a label or a key in a Secret.
pub fn is_name(value: &str) -> bool {
    value.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_./".contains(&byte)) && !looks_random(value)
}

/// Whether `value` is a way to log in, a small number or a short duration.
pub fn is_setting(value: &str) -> bool {
    let digits = value.strip_suffix(['s', 'm', 'h', 'd']).unwrap_or(value);
    let is_amount = (1..=3).contains(&digits.len()) && digits.bytes().all(|byte| byte.is_ascii_digit());
    is_amount || MODES.split(' ').any(|mode| mode.eq_ignore_ascii_case(value))
}

/// Whether `value` is one word of small letters. Such a word turns up elsewhere by chance.
pub fn is_plain_word(value: &str) -> bool {
    value.bytes().all(|byte| byte.is_ascii_lowercase())
}

/// Whether `value` has a long stretch in which letters and digits take turns, as generated keys do.
pub fn looks_random(value: &str) -> bool {
    let is_mixed = |stretch: &str| {
        let turns =
            stretch.as_bytes().windows(2).filter(|pair| pair[0].is_ascii_digit() != pair[1].is_ascii_digit());
        stretch.len() >= 16 && turns.count() >= 3
    };
    value
        .split(|character: char| !character.is_ascii_alphanumeric() && !"+=".contains(character))
        .any(is_mixed)
}

/// Whether a shell, Kubernetes or a template engine puts the real value in the place of `value`.
fn is_placeholder(value: &str) -> bool {
    let pairs = [("$(", ")"), ("${", "}"), ("{{", "}}"), ("$__env{", "}"), ("$__file{", "}")];
    let inside = pairs.iter().find_map(|(open, close)| value.strip_prefix(open)?.strip_suffix(close));
    if let Some(inside) = inside {
        // A default, a literal or an `echo` may give the value away.
        return !inside.contains([':', '"', '\'', '=', ')', '}']) && !inside.contains("echo");
    }
    let is_variable = |name: &str| {
        name.starts_with(|first: char| first.is_ascii_uppercase())
            && name.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_')
    };
    ["%s", "{}", "...", "…", "VALUE"].contains(&value) || value.strip_prefix('$').is_some_and(is_variable)
}

/// Base64 can start with a slash too, but it has capitals.
fn is_path(value: &str) -> bool {
    let is_path_byte =
        |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"-_./".contains(&byte);
    value.strip_prefix('/').is_some_and(|rest| rest.contains('/') && rest.bytes().all(is_path_byte))
        && !looks_random(value)
}
