//! Secrets that have a form of their own: logins in URLs, private keys, the tokens of well-known services.

use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use regex::bytes::{Regex, RegexBuilder};

use crate::secrets::clues::Clues;
use crate::secrets::values;

/// One form of secret.
struct Pattern {
    /// Each match holds one of these. They spare most texts the search, and most runs the compilation.
    clues: &'static [&'static str],
    /// Its first group is the secret.
    regex: &'static str,
}

const PATTERNS: [Pattern; 20] = [
    // postgres://app:SECRET@db
    Pattern { clues: &["@"], regex: r#"://[^\s/:"']*:([^\s/"]+)@"# },
    // The same with a slash in the password, which `http://host:80/a@b` is not.
    Pattern { clues: &["@"], regex: r#"://[^\s/:@"'\[]*:([0-9]*[^\s0-9/"'@$,;][^\s"'@]*)@"# },
    // The address of a database has no `@` in its path, so there the password may start with a slash or a number.
    Pattern {
        clues: &["@"],
        regex: r#"\b(?:amqp|mariadb|mongodb|mysql|postgres|redis|smtp|sqlserver)[\w+]*://[^\s/:@"]*:([^\s"@?,]+)@"#,
    },
    // https://SECRET@git.example.com, where a login without a password is a token.
    Pattern { clues: &["@"], regex: r#"\b(?:https?|oci)://([^\s/:@"']+)@"# },
    // Under any scheme, a long login is one too.
    Pattern { clues: &["@"], regex: r#"://([\w-]{20,})(?::[^\s/@"]*)?@"# },
    // app:SECRET@tcp(db:3306)/shop
    Pattern { clues: &["@tcp(", "@unix("], regex: r#"\w:([^\s"'/][^\s"']*)@(?:tcp|unix)\("# },
    // app:SECRET@db:5432 and app:SECRET@git.example.com:repo, but not `user:ann@example.com` or `web:1@sha256:12ab`.
    Pattern {
        clues: &["@"],
        regex: r#"(?:^|[\s="'])[\w.-]+:([^\s"'/@:][^\s"'@]*)@[\w.-]+(?::[0-9]{2,5}\b|/\w|\.\w+:\w)"#,
    },
    // jdbc:oracle:thin:app/SECRET@db
    Pattern { clues: &[":thin:"], regex: r":thin:\w+/([^\s@]+)@" },
    Pattern {
        clues: &["PRIVATE KEY"],
        regex: r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----\s*((?s:.)*?)\s*(?:-----END|$)",
    },
    // The token has more than small letters, which "Bearer tokens" has not.
    Pattern { clues: &["Bearer ", "bearer "], regex: r"[Bb]earer +([a-z]*[A-Z0-9_.~+/=-][\w.~+/=-]{2,})" },
    Pattern { clues: &["Basic "], regex: r"\bBasic +([A-Za-z0-9+/]+[A-Z0-9][A-Za-z0-9+/]{5,}=*)" },
    // GitHub, GitLab, Slack, Stripe, OpenAI, Google, Vault, age, AWS, and JSON Web Tokens.
    Pattern {
        clues: &[
            "ghp_", "gho_", "ghs_", "ghu_", "ghr_", "_pat_", "glpat-", "xox", "k_live_", "k_test_", "sk-",
            "AIza", "hvs.", "AGE-SEC", "AKIA", "eyJ",
        ],
        regex: concat!(
            r"\b((?:gh[posur]_|github_pat_|glpat-|xox[a-z]-|[sr]k_(?:live|test)_|sk-(?:proj|ant)-|AIza|hvs\.)[\w-]{16,}",
            r"|sk-[A-Za-z0-9]{32,}|AGE-SECRET-KEY-\w+|AKIA[A-Z0-9]{16}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)",
        ),
    },
    // Whoever knows the address of a chat's webhook can post to it.
    Pattern {
        clues: &["hooks.slack.com", "/api/webhooks/", "/webhookb2/"],
        regex: r"(?:hooks\.slack\.com/\w+|discord(?:app)?\.com/api/webhooks|/webhookb2)/([\w/@-]+)",
    },
    // The hash of a password, as in an htpasswd file.
    Pattern {
        clues: &["$2a$", "$2b$", "$2y$", "$apr1$", "$argon2", "$5$", "$6$"],
        regex: r"(\$(?:2[aby]|apr1|argon2\w*|[56])\$[\w./$=,+]{16,})",
    },
    // What SOPS writes in place of a value. It shows the value's length, and tells a reader nothing else.
    Pattern { clues: &["ENC[AES256_GCM,"], regex: r"(ENC\[AES256_GCM,[^\s\]]*\])" },
    // CREATE USER app WITH PASSWORD 'SECRET'
    Pattern {
        clues: &["PASSWORD '", "password '", " BY '", " by '"],
        regex: r"(?i)\b(?:identified (?:with \w+ )?by|password) '([^'\n]+)'",
    },
    // A line of a .netrc file.
    Pattern { clues: &[" password "], regex: r"\blogin +\S+\s+password +(\S+)" },
    // proxy_set_header Authorization "SECRET";
    Pattern {
        clues: &["_header "],
        regex: r#"(?i)_header +[\w-]*(?:authorization|api-key|secret|token) +["']?([^\s"'$;][^"';\n]*)"#,
    },
    // echo SECRET | docker login --password-stdin
    Pattern {
        clues: &["--password-stdin"],
        regex: r#"\becho +(?:-n +)?["']?([^\s"'|]+)["']? *\|[^\n|;&]*--password-stdin"#,
    },
    // Programs that take a password after a flag of one letter.
    Pattern {
        clues: &["mysql", "mariadb", "sshpass", "login ", "mongo", "redis-cli", "curl "],
        regex: concat!(
            r"\b(?:(?:mysql|mariadb)\w*(?: [^\n|;&]*?)? -p",
            r"|(?:sshpass|login|mongo\w*)(?: [^\n|;&]*?)? -p +",
            r"|redis-cli(?: [^\n|;&]*?)? -a +",
            r#"|curl(?: [^\n|;&]*?)? (?:-u|--user) +["']?[^\s:]+:)["']?([^\s"']+)"#,
        ),
    },
];

/// The secrets in `text`, in no order.
pub fn find(text: &str) -> Vec<Range<usize>> {
    static REGEXES: [OnceLock<Option<Regex>>; PATTERNS.len()] = [const { OnceLock::new() }; PATTERNS.len()];
    let mut found = Vec::new();
    for index in with_clues_in(text) {
        let Some(regex) = REGEXES[index].get_or_init(|| compile(&PATTERNS[index])) else { continue };
        let secrets = regex.captures_iter(text.as_bytes()).filter_map(|groups| Some(groups.get(1)?.range()));
        found.extend(
            secrets.filter(|range| text.get(range.clone()).is_some_and(|value| !values::is_harmless(value))),
        );
    }
    found
}

/// The positions in [`PATTERNS`] of those that may match.
fn with_clues_in(text: &str) -> impl Iterator<Item = usize> {
    static CLUES: LazyLock<Clues> =
        LazyLock::new(|| Clues::new(PATTERNS.iter().flat_map(|pattern| pattern.clues).copied()));
    let candidates = if CLUES.are_in(text) { 0..PATTERNS.len() } else { 0..0 };
    candidates.filter(move |index| PATTERNS[*index].clues.iter().any(|clue| text.contains(clue)))
}

fn compile(pattern: &Pattern) -> Option<Regex> {
    RegexBuilder::new(pattern.regex).unicode(false).build().ok()
}

#[cfg(test)]
mod tests {
    use super::{PATTERNS, compile};

    #[test]
    fn every_pattern_compiles_and_has_one_group() {
        for pattern in &PATTERNS {
            assert_eq!(compile(pattern).map(|regex| regex.captures_len()), Some(2), "{}", pattern.regex);
        }
    }
}
