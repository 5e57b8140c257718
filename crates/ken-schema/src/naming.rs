//! Names of schemas and files. They follow `kcl import`, quirks included, since programs spell them out.

use std::collections::HashMap;

/// The words that are written in capitals. The longest are first, so that `HTTPS` wins over `HTTP`.
const INITIALISMS: [&str; 41] = [
    "ASCII", "HTTPS", "GUID", "HTML", "HTTP", "IPv4", "IPv6", "JSON", "SMTP", "UTF8", "UUID", "XMPP", "XSRF",
    "ACL", "API", "CPU", "CSS", "DNS", "EOF", "LHS", "OAI", "QPS", "RAM", "RHS", "RPC", "SLA", "SQL", "SSH",
    "TCP", "TLS", "TTL", "UDP", "UID", "URI", "URL", "XML", "XSS", "ID", "IP", "UI", "VM",
];

/// Last words that make a file special to Go. KCL treats `_test.k` files apart too.
const SPECIAL_ENDINGS: &str = "test aix android darwin dragonfly freebsd hurd illumos js linux nacl netbsd \
    openbsd plan9 solaris windows zos 386 amd64 amd64p32 arm armbe arm64 arm64be mips mipsle mips64 mips64le \
    mips64p32 mips64p32le ppc ppc64 ppc64le riscv riscv64 s390 s390x sparc sparc64 wasm";

/// What a file system takes, less room for a number and an extension.
pub const LONGEST_STEM: usize = 240;

/// The folder for a CRD in whose file name no version is found.
pub const UNKNOWN_VERSION: &str = "unknown";

fn words(name: &str) -> Vec<&str> {
    let mut words = Vec::new();
    let mut start = 0;
    let mut characters = name.char_indices();
    while let Some((at, character)) = characters.next() {
        if character.is_ascii_lowercase() || character.is_ascii_digit() {
            continue;
        }
        words.push(&name[start..at]);
        let rest = &name[at..];
        let initialism = INITIALISMS.iter().find(|word| {
            rest.strip_prefix(**word)
                .is_some_and(|after| !after.starts_with(|letter: char| letter.is_lowercase()))
        });
        start = match (initialism, character) {
            (Some(word), _) => {
                words.push(word);
                characters.nth(word.len() - 2);
                at + word.len()
            }
            (None, 'A'..='Z') => at,
            (None, _) => {
                let spoken = [('@', "At"), ('&', "And"), ('|', "Pipe"), ('$', "Dollar"), ('!', "Bang")];
                words.extend(spoken.iter().filter(|(sign, _)| *sign == character).map(|(_, word)| *word));
                at + character.len_utf8()
            }
        };
    }
    words.push(&name[start..]);
    words.retain(|word| !word.is_empty());
    words
}

/// `helm.toolkit.fluxcd.io` gives `HelmToolkitFluxcdIo`. Only ASCII letters and digits are kept.
pub fn pascal(name: &str) -> String {
    let mut result = String::with_capacity(name.len());
    for word in words(name) {
        if INITIALISMS.iter().any(|initialism| initialism.eq_ignore_ascii_case(word)) {
            result += &word.to_ascii_uppercase();
        } else if word.len() == 1 && !result.is_empty() {
            result += word;
        } else {
            result += &word[..1].to_ascii_uppercase();
            result += &word[1..].to_ascii_lowercase();
        }
    }
    result
}

/// A name for a schema: `name` itself if it is one.
pub fn type_name(name: &str) -> String {
    let usable = name.starts_with(|first: char| first.is_ascii_uppercase())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let name = if usable { name.to_owned() } else { pascal(name) };
    match name.as_str() {
        "True" | "False" | "None" | "Undefined" => name + "Type",
        _ if name.starts_with(|first: char| first.is_ascii_uppercase()) => name,
        _ => format!("Type{name}"),
    }
}

/// A kind keeps even a small first letter, unless KCL has a use for the word.
pub fn kind_name(kind: &str) -> String {
    const TAKEN: [&str; 9] = ["bool", "int", "float", "str", "list", "dict", "len", "typeof", "isunique"];
    let is_free = crate::kcl::literal::identifier(kind).is_some_and(|identifier| identifier == kind)
        && !TAKEN.contains(&kind);
    if is_free { kind.to_owned() } else { type_name(kind) }
}

/// `HelmRelease` gives `helm_release`.
pub fn file_stem(name: &str) -> String {
    let name = pascal(&pascal(name));
    let mut words = words(&name);
    if name.starts_with(|first: char| first.is_ascii_digit()) || words.is_empty() {
        words.insert(0, "nr");
    }
    let is_special = |word: &&str| SPECIAL_ENDINGS.split(' ').any(|ending| ending.eq_ignore_ascii_case(word));
    if words.last().is_some_and(is_special) {
        words.push("swagger");
    }
    let mut stem = words.join("_").to_ascii_lowercase();
    stem.truncate(LONGEST_STEM);
    stem
}

/// The folder that `kcl import` puts a CRD's file into: the first word with a leading `v`, if it is a version.
pub fn version_folder(stem: &str) -> &str {
    let is_version = |word: &&str| match word.as_bytes() {
        [b'v', b'1'..=b'9'] | b"v10" => true,
        [b'v', b'1'..=b'3', stage @ .., b'1'..=b'5'] => stage == b"alpha" || stage == b"beta",
        _ => false,
    };
    stem.split('_').skip(1).find(|word| word.starts_with('v')).filter(is_version).unwrap_or(UNKNOWN_VERSION)
}

/// A name that an `import` statement can spell: `cert-manager.io` gives `cert_manager_io`.
pub fn importable(name: &str) -> String {
    let mut name = name.replace(|character: char| !character.is_ascii_alphanumeric(), "_");
    name.truncate(LONGEST_STEM);
    if !name.starts_with(|first: char| first.is_ascii_alphabetic()) {
        name.insert(0, 'x');
    }
    // `kcl` passes over these files when it imports a folder.
    if name.ends_with("_test") {
        name.push('_');
    }
    name
}

/// Hands out each name once, and after that with a number.
#[derive(Debug, Default)]
pub struct Unique {
    last_number: HashMap<String, usize>,
}

impl Unique {
    /// Reserves `wanted`, or else `wanted` with the next free number.
    pub fn take(&mut self, wanted: &str) -> String {
        let mut name = wanted.to_owned();
        let mut number = self.last_number.get(wanted).copied().unwrap_or(1);
        while self.last_number.contains_key(&name) {
            number += 1;
            name = format!("{wanted}{number}");
        }
        self.last_number.insert(name.clone(), 1);
        self.last_number.insert(wanted.to_owned(), number);
        name
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_are_named_as_by_kcl_import() {
        for (name, stem, folder) in [
            ("helm.toolkit.fluxcd.io.v2.HelmRelease", "helm_toolkit_fluxcd_io_v2_helm_release", "v2"),
            ("krm.kcl.dev.v1alpha1.KCLInput", "krm_kcl_dev_v1alpha1_k_c_l_input", "v1alpha1"),
            ("a.io.v1.GRPCRoute", "a_io_v1_g_rpc_route", "v1"),
            ("cluster.x-k8s.io.v1beta1.IPPool", "clusterx_k8s_io_v1beta1_ip_pool", "v1beta1"),
            ("x.vault.io.v1.LoadTest", "x_vault_io_v1_load_test_swagger", "unknown"),
            ("vpc.io.v1beta6.HTTPSProxy", "vpc_io_v1beta6_https_proxy", "unknown"),
        ] {
            assert_eq!((file_stem(name).as_str(), version_folder(stem)), (stem, folder));
        }
    }

    #[test]
    fn any_text_gives_a_name() {
        assert_eq!(pascal("ipv6-pool"), "IPV6Pool");
        assert_eq!(pascal("$ref"), "DollarRef");
        let names = ["", "é", "3d", "None", "my-kind", "HTTPRoute"].map(type_name);
        assert_eq!(names, ["Type", "Type", "Type3d", "NoneType", "MyKind", "HTTPRoute"]);
    }

    #[test]
    fn repeats_are_numbered() {
        let mut unique = Unique::default();
        assert_eq!(["A", "A2", "A", "A", "A2"].map(|name| unique.take(name)), ["A", "A2", "A3", "A4", "A22"]);
    }
}
