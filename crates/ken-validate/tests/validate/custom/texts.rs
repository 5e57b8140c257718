//! Formats and patterns, on samples and on slips of them.

use serde_json::{Map, Value, json};

use super::{Comparison, crd, object, resource, validator};
use crate::mutation::setting;
use crate::server::{CRDS, Server};

const FORMATS: [(&str, &[&str]); 25] = [
    ("bsonobjectid", &["507f1f77bcf86cd799439011"]),
    ("byte", &["aGk=", "+/+/", "YQ==", ""]),
    ("cidr", &["10.0.0.0/8", "010.0.0.1/08", "2001:db8::/32"]),
    ("creditcard", &["4111 1111 1111 1111", "378282246310005", "3530111333300000"]),
    ("date", &["2024-02-29", "2023-12-01"]),
    ("date-time", &["2024-02-29T23:59:59Z", "2024-01-01t00:00:00.5-08:00"]),
    ("duration", &["1h30m", "3 days", "0", "-.5s", "1wk"]),
    ("email", &["a.b@example.com", "A B <a@b>", "\"a b\"@c", "a@[1.2.3.4]", "é@b (c)"]),
    ("hexcolor", &["#ff8800", "F80"]),
    ("hostname", &["a-b.example.com", "a-b", "localhost", "é+.co"]),
    ("int32", &["x"]),
    ("ipv4", &["10.0.0.1", "010.0.0.255", "::ffff:1.2.3.4"]),
    ("ipv6", &["2001:db8::1", "::", "::ffff:1.2.3.4", "1:2:3:4:5:6:7:8"]),
    ("isbn", &["0-306-40615-2", "978-0321751041"]),
    ("isbn10", &["080442957X"]),
    ("isbn13", &["978 0321751041"]),
    ("k8s-short-name", &["a"]),
    ("mac", &["01:23:45:67:89:ab", "01-23-45-67-89-AB-cd-ef", "0123.4567.89ab"]),
    ("rgbcolor", &["rgb(255, 0,10)"]),
    ("ssn", &["123-45-6789", "123456789"]),
    ("uri", &["https://u:p@a.b:80/c%20d?e#f", "/a", "mailto:a", "http://[::1]:1/", "*", "//a"]),
    ("uuid", &["123e4567-e89b-12d3-a456-426614174000"]),
    ("uuid3", &["123e4567e89b32d30456426614174000"]),
    ("uuid4", &["123e4567-e89b-42d3-A456-426614174000"]),
    ("uuid5", &["123e4567-e89b-52d3-8456-426614174000"]),
];

/// Where Go's syntax or meaning is not that of the `regex` crate, and their neighbours.
const PATTERNS: [(&str, &[&str]); 18] = [
    (r"^\d+\w\s$", &["1a ", "٣a ", "1é ", "1a\u{a0}", "1a\u{b}"]),
    (r"^[\D][^\W][\S]$", &["٣a\u{a0}", "aé."]),
    (r"\bé|a\B", &["é", "aé", "ab"]),
    (r"^a{,2}b{1,2}{c}$", &["a{,2}bb{c}", "ab{c}"]),
    (r"^[\w-.]+[a-c-e]$", &["a.--", "ad"]),
    (r"^[a[b&&c~~]+]$", &["[&~]", "a"]),
    (r"^[]a][^]a]$", &["]b", "a]"]),
    (r"^[+--][--/]$", &[",.", "a."]),
    (r"^\<\/\_\ \>$", &["</_ >"]),
    (r"^\Qa.b\E+\101\x41\x{e9}\0?$", &["a.bbAAé", "axbAAé"]),
    (r"^[[:alpha:][:^ascii:]]\pL\p{Greek}\P{Lu}\p{^N}$", &["aéαaa", "1éαaa"]),
    (r"(?ii)^k(?i-i:a)(?s:.).$", &["Ka\na", "KA\na", "ka\n\n"]),
    (r"^(?P<a>x)(?<a>y)(|z)*?$", &["xyzz", "xy\n"]),
    (r"(?m)^b$", &["a\nb\n", "a\rb"]),
    (r"\Aa|b\z", &["ac", "cb\n"]),
    (r"^(a{1,30}){2,30}$", &["aaa", "a"]),
    (r"^*a$+", &["a"]),
    (r"^.{0,1000}$", &["é", "\n"]),
];

fn slip(text: &str, alphabet: &str, random: &mut fastrand::Rng) -> String {
    let mut characters: Vec<_> = text.chars().collect();
    let start = random.usize(..=characters.len());
    let end = characters.len().min(start + random.usize(..2));
    let new = random
        .choice(alphabet.chars().chain(text.chars()).collect::<Vec<_>>())
        .filter(|_| random.u8(..4) > 0);
    characters.splice(start..end, new);
    characters.into_iter().collect()
}

#[test]
fn formats_and_patterns_match_as_on_the_server() {
    let Some(server) = Server::get() else { return };
    let formats =
        FORMATS.iter().map(|(format, samples)| (json!({"type": "string", "format": format}), samples));
    let patterns =
        PATTERNS.iter().map(|(pattern, samples)| (json!({"type": "string", "pattern": pattern}), samples));
    let fields: Vec<_> = formats.chain(patterns).collect();
    let lists = fields
        .iter()
        .enumerate()
        .map(|(n, (items, _))| (format!("f{n}"), json!({"type": "array", "items": items})));
    let definition = crd("Text", json!({"type": "object", "properties": lists.collect::<Map<_, _>>()}));
    server.install(&definition);

    let ken = validator(server.version(), &definition);
    let mut comparison = Comparison::default();
    let mut random = fastrand::Rng::with_seed(setting("KEN_SEED", 1));
    for (number, (schema, samples)) in fields.iter().enumerate() {
        let slips = samples.iter().cycle().take(setting("KEN_MUTANTS", 600) as usize / 10);
        let slips = slips.map(|sample| slip(sample, "09aFzTé -_.,:;/%@#=+[]<>(\"\\\n", &mut random));
        let texts: Vec<_> = samples.iter().map(|sample| (*sample).to_owned()).chain(slips).collect();
        let spec = |texts: &[String]| object("Text", json!({format!("f{number}"): texts}));
        let complaints = server.dry_run(resource("texts"), &spec(&texts)).err().unwrap_or_default();
        for (index, text) in texts.iter().enumerate() {
            let verdict = if complaints.contains(&format!("spec.f{number}[{index}]:")) {
                Err(String::new())
            } else {
                Ok(())
            };
            comparison.add(&verdict, &ken.validate(&spec(&texts[index..=index])), || {
                format!("{text:?} in {schema}")
            });
        }
    }
    comparison.finish();
}

#[test]
fn patterns_compile_as_on_the_server() {
    let Some(server) = Server::get() else { return };
    let mut random = fastrand::Rng::with_seed(setting("KEN_SEED", 1));
    let slips = PATTERNS.iter().cycle().take(setting("KEN_MUTANTS", 600) as usize);
    let patterns: Vec<_> =
        slips.map(|(pattern, _)| slip(pattern, r"\()[]{}*+?|^-:,=!1xuZ", &mut random)).collect();
    let of_patterns = |patterns: &[String]| -> Value {
        let fields = patterns
            .iter()
            .enumerate()
            .map(|(n, pattern)| (format!("f{n}"), json!({"type": "string", "pattern": pattern})));
        crd("Pattern", json!({"type": "object", "properties": fields.collect::<Map<_, _>>()}))
    };
    let complaints = server.dry_run(CRDS, &of_patterns(&patterns)).unwrap_err();
    let mut comparison = Comparison::default();
    for (index, pattern) in patterns.iter().enumerate() {
        let verdict =
            if complaints.contains(&format!("[f{index}].pattern")) { Err(String::new()) } else { Ok(()) };
        let definition = of_patterns(&patterns[index..=index]);
        let ken = validator(server.version(), &definition);
        comparison.add(&verdict, &ken.validate(&definition), || pattern.clone());
        assert!(
            verdict.is_err() || ken.validate(&object("Pattern", json!({"f0": ""}))).unchecked.is_empty(),
            "{pattern}"
        );
    }
    comparison.finish();
}
