//! Holds the reader of manifests against the real kubectl.
#![allow(clippy::disallowed_methods, clippy::disallowed_types, reason = "these tests run kubectl")]

use std::collections::HashMap;
use std::io::Write;
use std::net::TcpListener;
use std::process::Command;
use std::{env, fs};

use ken_yaml::Dialect;
use serde_json::{Value, json};

use crate::{fault, read};

/// Good YAML that kubectl refuses, each with the place of ken's error.
const REFUSED: &[(&str, &str)] = &[
    ("a: {url: /b?c}", "1:10"),
    ("a: [b, :80]", "1:8"),
    ("a: {b\n  : c}", "1:5"),
    ("a: \"b\\\\\\/c\"", "1:8"),
    ("a: \"\\ud83d\\ude00\"", "1:5"),
    ("a: b\n\t\nc: d", "2:1"),
    ("a: b\n\t\n  c", "2:1"),
    ("a: 'b'\n  \t# c", "2:3"),
    ("a:\n-\tb", "2:2"),
    ("a: |\n  \tb", "2:3"),
    ("a: |\n  b\n \t\nc: d", "3:2"),
    ("a: b\n--- {c: d}", "2:1"),
    ("a: b\n----: c", "2:1"),
    ("a: b\n---\n...", "3:1"),
    ("a: &b.c d", "1:4"),
    ("a: &b [{c: d}]\ne: {<<: *b}", "2:9"),
    ("a: [!!null]", "1:5"),
    ("a: !!timestamp soon", "1:16"),
    ("a: b\u{2028}c", "1:5"),
    ("18446744073709551615: a", "1:1"),
];

/// What looks like one of `REFUSED`, and is fine.
const ACCEPTED: &[&str] = &[
    "a: /b?c",
    "a: {url: \"/b?c\", d: http://e:80}",
    "a: {? b\n  : c}",
    "a: \"b\\\\/c\"",
    "a: 'b\\/c'",
    "a:\tb\t# c\t",
    "a: b\n \t\nc: d",
    "a:\n- b\n \t\nc: d",
    "a: [b,\n  \tc]",
    "a: |2\n  \tb",
    "a: |\n  b\n  \tc\n  \t\n  ---",
    "a: &b-c_1 {d: e}\nf: {<<: [*b-c_1]}",
    "a: !!timestamp 2030-01-31",
    "a: \"b\u{2028}c\"",
    "a: b\n...\n--- # c",
];

const SOUND: &[&str] = &[
    "a:\n  - b\n  - c: d\n    e: f\n",
    "a:\n- - b\n  - c\n-\n  d\n",
    "a: {b: c, \"d\": [e, 'f']}\n",
    "a: {\n  b: c,\n  d: [\n    e\n  ]\n}\n",
    "a: |\n  b\n  c\nd: >-\n  e\n\n  f\n# g\n",
    "a: \"b\\n\n  c\"\nd: 'e\n  f'\n",
    "a: b\n  c\n\nd: e # f\n",
    "a: &x\n  b: !!str c\nd:\n  <<: *x\n",
    "? a\n: b\n",
];

const DAMAGE: &[&str] = &[
    "", "\t", "\n\t", "\n \t", "\n  \t", " ", "\n", "?", "? ", ":", ": ", ",", "-", "- ", "#", " #", "&",
    "&y ", "*x", "!", "!t ", "|", ">", "\"", "'", "\\", "\\/", "%", "@", "[", "]", "{", "}", "\n---",
    "\n...\n", ".", "é", "\u{7f}", "<<",
];

#[test]
fn what_kubectl_cannot_parse_is_refused_at_its_place() {
    for (text, place) in REFUSED {
        assert_eq!(fault(text), format!("invalid-yaml {place}"), "{text:?}");
        assert!(read(text, Dialect::KUBERNETES_DATA).is_ok(), "{text:?}");
    }
    for text in ACCEPTED {
        assert_eq!(read(text, Dialect::KUBERNETES), read(text, Dialect::KUBERNETES_DATA), "{text:?}");
    }
    assert_eq!(fault("a: [b:]"), "invalid-yaml 1:6");
    assert_eq!(fault("%YAML 1.1\n---\na: b"), "invalid-yaml 1:1");
    assert_eq!(fault("a: b\n...\nc: d"), "invalid-yaml 3:1");
    assert_eq!(fault("{\"a\": 1e999}"), "invalid-yaml 1:7");
    let repeated = |name: &str| format!("[{}]", [name; 30].join(", "));
    let aliases = format!("a: &a {}\nb: &b {}\nc: {}", repeated("x"), repeated("*a"), repeated("*b"));
    assert!(fault(&aliases).starts_with("yaml-limit"));
}

#[test]
fn nothing_is_accepted_that_kubectl_refuses_or_reads_otherwise() {
    let setting = |name: &str| env::var(name).ok().map(|value| value.parse::<u64>().unwrap());
    let mut random = fastrand::Rng::with_seed(setting("KEN_SEED").unwrap_or(1));
    let mutants = (0..setting("KEN_MUTANTS").unwrap_or(1000)).map(|_| mutant(&mut random));
    let listed = REFUSED.iter().map(|(text, _)| text).chain(ACCEPTED).map(|text| format!("{text}\n"));
    let manifests: Vec<String> = (listed.chain(mutants).enumerate())
        .map(|(number, body)| format!("apiVersion: a.io/v1\nkind: A\nmetadata: {{name: '{number}'}}\n{body}"))
        .collect();
    let Some(by_kubectl) = read_by_kubectl(&manifests) else { return };

    for (number, text) in manifests.iter().enumerate() {
        let expected = by_kubectl.get(&number);
        if number < REFUSED.len() + ACCEPTED.len() {
            assert_eq!(expected.is_some(), number >= REFUSED.len(), "{text:?}");
        }
        let Ok(Value::Array(documents)) = read(text, Dialect::KUBERNETES) else { continue };
        // The gate refuses a further document, since that is no object.
        if documents[1..].iter().all(Value::is_null) {
            assert_eq!(Some(&documents[0]), expected, "{text:?}");
        }
    }
}

fn mutant(random: &mut fastrand::Rng) -> String {
    let mut text = (*random.choice(SOUND).unwrap()).to_owned();
    for _ in 0..random.usize(1..=3) {
        let start = text.floor_char_boundary(random.usize(..text.len()));
        let end = text.ceil_char_boundary(start + random.usize(..=1));
        text.replace_range(start..end, random.choice(DAMAGE).unwrap());
    }
    text
}

/// The object in each of `manifests` that kubectl reads without an error, by its number.
fn read_by_kubectl(manifests: &[String]) -> Option<HashMap<usize, Value>> {
    let folder = tempfile::tempdir().unwrap();
    for (number, text) in manifests.iter().enumerate() {
        fs::write(folder.path().join(format!("{number}.yaml")), text).unwrap();
    }
    // `--local` asks no server. Should it try, it finds only this port.
    let port = TcpListener::bind("127.0.0.1:0").unwrap();
    let config = json!({
        "current-context": "a",
        "contexts": [{"name": "a", "context": {"cluster": "a"}}],
        "clusters": [{"name": "a", "cluster": {"server": format!("http://{}", port.local_addr().unwrap())}}],
    });
    fs::write(folder.path().join("config"), config.to_string()).unwrap();
    let arguments = "--kubeconfig config label --local -o json -f . absent-".split(' ');
    let Ok(output) = Command::new("kubectl").args(arguments).current_dir(folder.path()).output() else {
        assert!(env::var_os("CI").is_none(), "kubectl must be on PATH");
        std::io::stderr().write_all(b"\nSKIPPED: comparing YAML needs kubectl on PATH\n").unwrap();
        return None;
    };
    let mut objects = HashMap::new();
    for object in serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>() {
        let mut object = object.unwrap();
        let name = object["metadata"]["name"].take();
        object["metadata"] = json!({"name": name});
        objects.insert(name.as_str().unwrap().parse().unwrap(), object);
    }
    for before_suffix in String::from_utf8_lossy(&output.stderr).split(".yaml") {
        let number = before_suffix.rsplit(|character: char| !character.is_ascii_digit()).next();
        objects.remove(&number.and_then(|number| number.parse().ok()).unwrap_or(usize::MAX));
    }
    Some(objects)
}
