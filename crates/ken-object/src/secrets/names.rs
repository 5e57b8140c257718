//! What the name of a field, a variable, a flag or a header says of its value.
//!
//! A name is cut into words, so that `clientSecret`, `CLIENT_SECRET` and `client.secret` are one name. Its end
//! decides: `dbPassword` is a password, and `passwordFile` is a file. The lists below are words with spaces between.

use std::sync::LazyLock;

use super::clues::Clues;
use super::values;

/// How secret a value is, going by where it stands. The later in this list, the more secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Secrecy {
    /// Nothing says that it is secret.
    Public,
    /// A bare `key`. It is nearly always a map's key, so it is secret only if it looks random.
    Key,
    /// As `existingSecret`. It should name a Secret or a key in one, and is secret if it is no name.
    Reference,
    /// As `dsn`. It should be an address, of which only the login is secret, and is secret if it is none.
    Address,
    /// As `STRIPE_KEY` or `auth`. A scalar is secret, and a map is not.
    Doubtful,
    /// As `cookieSecret`, and the parts of a credential. All of it is secret, unless it is what a Secret is called.
    Likely,
    /// As `password`. All of it is secret.
    Credential,
    /// The data of a Secret. All of it is secret, whatever it looks like.
    Data,
}

/// Each name that is not public holds one of these, which rules out most names at once.
const STEMS: &str = "auth bearer connection cookie cred dockerconfig dsn jwt key kubeconfig mnemonic otp pass pepper pin psk pw \
    salt secret sig stringdata token webhook";

/// How the names of credentials end, also when their words are run together.
const CREDENTIAL_ENDINGS: &str = "credential keybase mnemonic pass passcode passphrase passwd password pwd \
    secretid token";
/// As [`CREDENTIAL_ENDINGS`], but too short to count unless they are a word of their own.
const CREDENTIAL_WORDS: &str = "cred pin psk pw";
const DOUBTFUL_ENDINGS: &str = "accesskeyid authorization basicauth dockerconfigjson kubeconfig masterauth \
    slackwebhook webhookurl";
const DOUBTFUL_WORDS: &str = "auth bearer cookie jwt otp pepper salt sig signature";
/// Names that only happen to end like a credential.
const LOOKALIKES: &str = "bypass cgipass compass donkey grpcpass hockey hotkey monkey oauth proxypass turkey \
    turnkey valkey wsgipass";

/// What makes a `…Key` a credential.
const CREDENTIAL_KEYS: &str = "access account admin aes api auth cipher client crypt crypto decryption deploy \
    encryption fernet gossip hmac jwt licence license master preshared priv private secret session shared sign \
    signing ssl tls unseal";
/// What makes a `…Key` the name of an entry in a Secret.
const ENTRY_KEYS: &str = "ca cert certificate connectionsecret credential database key password \
    passwordsecret port ref remote url username";
/// What makes a `…Key` the key of a map, a table or a record, or one that is meant to be seen.
const PUBLIC_KEYS: &str = "affinity annotation attribute authorized cache config content data date field file \
    foreign group hostname id index keep kms label level log map mapping merge message metric name network object output \
    parameter partition path project pub public query range record remove role route s3 selector severity sort \
    source subject tag taint target task time timestamp toleration topic topology type unique value";
/// What makes a `…Secret` the name of a Secret.
const NAMED_SECRETS: &str = "ca cacert cert certificate config configuration connection credential external from \
    password pull push sealed ssl tls to";

/// Words for the form of a value. `privateKeyPem` is as secret as `privateKey`.
const FORMS: &str = "b64 base64 content data default env hash hex json literal pem plain plaintext raw string text \
    txt val value var yaml yml";
/// Words for what is said about a secret, as in `passwordFile`, or `algorithm` below `privateKey`.
const DETAILS: &str = "algorithm annotation arn aud audience authentication backend cidr claim class command count \
    day description dir directory domain duration enabled encoding endpoint engine expiration expiry field file \
    filename flow format from generation generator header id interval issuer item kind label len length less \
    lifespan lifetime limit location manager method minute mode mount name namespace optional param parameter path \
    period policy prefix provider py ref reference regex region required review rotation scheme scope second \
    selector sh size source spec status stdin store strategy suffix template time timeout ttl type uri url usage \
    validity version volume";
/// A name that starts so is a switch or a count, as `--no-password` and `max_tokens` are.
const SWITCHES: &str = "disable enable max min no num skip use";

/// Anything longer is text, and no name.
const LONGEST_NAME: usize = 320;

impl Secrecy {
    /// What `name` says by itself.
    pub fn of_name(name: &str) -> Secrecy {
        if name.len() > LONGEST_NAME || !has_stem(name) {
            return Secrecy::Public;
        }
        if is_checksum_of_secret(name) {
            return Secrecy::Likely;
        }
        let mut words = words(name);
        if words.first().is_some_and(|first| is_listed(SWITCHES, first)) {
            return Secrecy::Public;
        }
        if words.concat().ends_with("stringdata") {
            return Secrecy::Data;
        }
        if ends_in(&words.concat(), "connectionstring dsn") {
            return Secrecy::Address;
        }
        while words.pop_if(|last| is_listed(FORMS, last)).is_some() {}
        by_ending(&words).unwrap_or_else(|| by_middle(&words))
    }

    /// Whether `value` is secret where it stands.
    pub fn covers(self, value: &str) -> bool {
        match self {
            Secrecy::Public => false,
            Secrecy::Data => true,
            _ if values::is_harmless(value) => false,
            Secrecy::Key => values::looks_random(value),
            Secrecy::Reference => !values::is_name(value),
            Secrecy::Address => !value.contains([':', '=']),
            Secrecy::Doubtful => !values::is_setting(value),
            Secrecy::Likely | Secrecy::Credential => true,
        }
    }

    /// Whether the entries of a map that stands here are secret too.
    pub fn covers_entries(self) -> bool {
        self >= Secrecy::Likely
    }

    /// Whether the value may as well be the name of a Secret.
    pub fn may_be_a_name(self) -> bool {
        matches!(self, Secrecy::Doubtful | Secrecy::Likely)
    }
}

/// Whether `text` has a part of any name that is not public.
pub fn has_stem(text: &str) -> bool {
    static CLUES: LazyLock<Clues> = LazyLock::new(|| Clues::new(STEMS.split_whitespace()));
    CLUES.are_in(text)
}

/// Whether `name`, below a credential, says something about it and is no part of it.
pub fn is_detail(name: &str) -> bool {
    words(name).last().is_some_and(|last| is_listed(DETAILS, last))
}

/// Whether `name` means nothing without the name above it, as `key` in `encryption: {key: …}`.
pub fn is_generic(name: &str) -> bool {
    name == "key" || name == "keys"
}

/// A short secret can be guessed from an annotation such as `checksum/secret`.
fn is_checksum_of_secret(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    name.contains("secret") && (name.contains("checksum") || name.contains("hash"))
}

/// The words of `name` after its last `/`, in lower case and in the singular, without numbers at their ends.
fn words(name: &str) -> Vec<String> {
    let name = name.rsplit('/').next().unwrap_or(name).as_bytes();
    let mut spaced = String::with_capacity(name.len() + 4);
    for (index, byte) in name.iter().enumerate() {
        let follows_capital = index > 0 && name[index - 1].is_ascii_uppercase();
        // The `K` of `APIKey` starts a word. The `A` of `rootCAs` does not.
        let leads_word =
            name.get(index + 1..index + 3).is_some_and(|next| next.iter().all(u8::is_ascii_lowercase));
        if byte.is_ascii_uppercase() && (!follows_capital || leads_word) {
            spaced.push(' ');
        }
        spaced.push(if byte.is_ascii_alphanumeric() { char::from(byte.to_ascii_lowercase()) } else { ' ' });
    }
    spaced.split_whitespace().map(base_form).filter(|word| !word.is_empty()).collect()
}

fn base_form(word: &str) -> String {
    if ["b64", "base64", "s3"].contains(&word) {
        return word.to_owned();
    }
    let word = word.trim_end_matches(|character: char| character.is_ascii_digit());
    let is_singular = ["ss", "us", "aes", "tls", "kms"].iter().any(|ending| word.ends_with(ending));
    match word.strip_suffix("ies") {
        Some("cook") => "cookie".to_owned(),
        Some(stem) => format!("{stem}y"),
        None if is_singular => word.to_owned(),
        None => word.strip_suffix('s').unwrap_or(word).to_owned(),
    }
}

fn by_ending(words: &[String]) -> Option<Secrecy> {
    let last = words.last()?;
    let joined = words.concat();
    if ends_in(&joined, LOOKALIKES) {
        return None;
    }
    if let Some(qualifier) = Qualifier::before("secret", words, &joined) {
        let is_reference = qualifier.joined.contains("existing") || qualifier.is_in(NAMED_SECRETS);
        return Some(if is_reference { Secrecy::Reference } else { Secrecy::Likely });
    }
    if let Some(qualifier) = Qualifier::before("key", words, &joined) {
        return Some(of_key(&qualifier));
    }
    if ends_in(&joined, CREDENTIAL_ENDINGS) || is_listed(CREDENTIAL_WORDS, last) {
        return Some(Secrecy::Credential);
    }
    (ends_in(&joined, DOUBTFUL_ENDINGS) || is_listed(DOUBTFUL_WORDS, last)).then_some(Secrecy::Doubtful)
}

fn of_key(qualifier: &Qualifier<'_>) -> Secrecy {
    if qualifier.joined.is_empty() {
        Secrecy::Key
    } else if qualifier.joined.contains("existingsecret") || qualifier.is_in(ENTRY_KEYS) {
        Secrecy::Reference
    } else if qualifier.is_in(CREDENTIAL_KEYS) {
        Secrecy::Credential
    } else if qualifier.is_in(PUBLIC_KEYS) {
        Secrecy::Key
    } else {
        Secrecy::Doubtful
    }
}

/// A credential's name may go on, as `DB_PASSWORD_PROD` does. That is in doubt, unless a detail follows.
fn by_middle(words: &[String]) -> Secrecy {
    for (index, word) in words.iter().enumerate().rev() {
        if by_ending(&words[..=index]).is_some_and(Secrecy::covers_entries) {
            return Secrecy::Doubtful;
        }
        if is_listed(DETAILS, word) {
            return Secrecy::Public;
        }
        if let Some((_, rest)) = word.split_once("password").or(word.split_once("secret")) {
            let is_about_one = rest.is_empty() || ends_in(rest, DETAILS);
            return if is_about_one { Secrecy::Public } else { Secrecy::Doubtful };
        }
    }
    Secrecy::Public
}

/// What stands before the last word of a name: `image pull` in `imagePullSecret`.
struct Qualifier<'a> {
    joined: &'a str,
    last_word: &'a str,
}

impl<'a> Qualifier<'a> {
    fn before(ending: &str, words: &'a [String], joined: &'a str) -> Option<Qualifier<'a>> {
        let joined = joined.strip_suffix(ending)?;
        let last_word = match words {
            [.., before, last] if last == ending => before,
            [.., last] => last.strip_suffix(ending).unwrap_or_default(),
            [] => "",
        };
        Some(Qualifier { joined, last_word })
    }

    /// A short entry must be a whole word, or the `ca` of a certificate would be found in `replica`.
    fn is_in(&self, list: &str) -> bool {
        let matches = |entry: &str| {
            self.last_word == entry || (entry.len() > 3 || entry == "api") && self.joined.ends_with(entry)
        };
        list.split(' ').any(matches)
    }
}

fn is_listed(list: &str, word: &str) -> bool {
    list.split(' ').any(|entry| entry == word)
}

fn ends_in(text: &str, endings: &str) -> bool {
    endings.split(' ').any(|ending| text.ends_with(ending))
}
