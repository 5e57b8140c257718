#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod kubectl;

use ken_source::{FieldPath, SourceMap};
use ken_yaml::{Data, Dialect};
use serde_json::{Value, json};

/// The documents of `text`, or its fault as `code line:column`.
fn read(text: &str, dialect: Dialect) -> Result<Value, String> {
    let file = SourceMap::new().add("f", text).unwrap();
    match ken_yaml::read(&file, dialect) {
        Ok(documents) => Ok(documents.iter().map(|document| document.to_json()).collect()),
        Err(fault) => {
            let at = file.locate(fault.span().start);
            Err(format!("{} {}:{}", fault.code, at.line, at.column))
        }
    }
}

fn kubernetes(text: &str) -> Value {
    read(text, Dialect::KUBERNETES).unwrap()
}

fn fault(text: &str) -> String {
    read(text, Dialect::KUBERNETES).unwrap_err()
}

#[test]
fn scalars_follow_the_dialect() {
    let cases = [
        ("yes", json!(true), json!("yes")),
        ("N", json!(false), json!("N")),
        ("'yes'", json!("yes"), json!("yes")),
        ("~", json!(null), json!(null)),
        ("0644", json!(420), json!(644)),
        ("089", json!(89), json!(89)),
        ("0o17", json!(15), json!(15)),
        ("-0x1F", json!(-31), json!("-0x1F")),
        ("0b11", json!(3), json!("0b11")),
        ("1_000", json!(1000), json!("1_000")),
        ("1.0", json!(1), json!(1.0)),
        ("1e3", json!(1000), json!(1000.0)),
        ("1_0.5", json!(10.5), json!("1_0.5")),
        (".5", json!(0.5), json!(0.5)),
        ("1e999", json!("1e999"), json!("1e999")),
        ("-inf", json!("-inf"), json!("-inf")),
        ("1:30", json!("1:30"), json!("1:30")),
        ("2024-01-01", json!("2024-01-01"), json!("2024-01-01")),
        ("1.2.3", json!("1.2.3"), json!("1.2.3")),
        ("-9223372036854775808", json!(i64::MIN), json!(i64::MIN)),
        ("18446744073709551615", json!(u64::MAX as f64), json!(u64::MAX as f64)),
        ("!!str 1", json!("1"), json!("1")),
        ("!!int '1'", json!(1), json!(1)),
        ("!!binary aGk=", json!("hi"), json!("aGk=")),
        ("!Ref 1", json!("1"), json!("1")),
    ];
    for (text, in_kubernetes, in_core) in cases {
        assert_eq!(kubernetes(text), json!([in_kubernetes]), "{text}");
        assert_eq!(read(text, Dialect::CORE), Ok(json!([in_core])), "{text}");
    }
}

#[test]
fn kustomize_has_the_numbers_of_kubernetes_but_not_its_words() {
    let read = read("{y: yes, on: 0644, n: 1.0}", Dialect::KUSTOMIZE);
    assert_eq!(read, Ok(json!([{"y": "yes", "on": 420, "n": 1}])));
}

#[test]
fn only_the_core_schema_has_infinity() {
    assert_eq!(fault("a: .inf"), "invalid-yaml 1:4");
    let file = SourceMap::new().add("f", "-.inf").unwrap();
    assert_eq!(ken_yaml::read(&file, Dialect::CORE).unwrap()[0].data, Data::Float(f64::NEG_INFINITY));
}

#[test]
fn keys_become_strings() {
    let text = "on: 1\n0x10: 2\n1.50: 3\n";
    assert_eq!(kubernetes(text), json!([{"true": 1, "16": 2, "1.5": 3}]));
    assert_eq!(read(text, Dialect::CORE), Ok(json!([{"on": 1, "0x10": 2, "1.50": 3}])));
    assert_eq!(kubernetes("1e7: 1"), json!([{"1e+07": 1}]));
    assert_eq!(fault("~: 1"), "invalid-yaml 1:1");
    assert_eq!(fault("a: {{ b }}"), "invalid-yaml 1:5");
}

#[test]
fn a_key_cannot_be_set_twice() {
    assert_eq!(fault("a: 1\nb: 2\n'a': 3"), "duplicate-key 3:1");
    let large: String = (0..100).map(|n| format!("k{n}: 0\n")).collect();
    assert_eq!(fault(&format!("{large}k70: 1")), "duplicate-key 101:1");
    assert_eq!(fault("<<: {a: 1}\na: 2\na: 3"), "duplicate-key 3:1");
    let lenient = Dialect { refuse_duplicate_keys: false, ..Dialect::CORE };
    assert_eq!(read("a: 1\nb: 2\na: 3", lenient).unwrap().to_string(), r#"[{"a":3,"b":2}]"#);
}

#[test]
fn merge_keys_and_aliases() {
    let text = "- &a {p: 1, q: 1}\n- &b {q: 2, r: 2}\n- {<<: [*a, *b], r: 3}\n- {p: 0, <<: *a}";
    assert_eq!(kubernetes(text)[0][2], json!({"p": 1, "q": 1, "r": 3}));
    assert_eq!(kubernetes(text)[0][3], json!({"p": 1, "q": 1}));
    assert_eq!(read(text, Dialect::CORE).unwrap()[0][3], json!({"p": 0, "q": 1}));
    assert_eq!(kubernetes("'<<': 1"), json!([{"<<": 1}]));
    assert_eq!(kubernetes("!!str <<: 1"), json!([{"<<": 1}]));
    assert_eq!(fault("<<: 1"), "invalid-yaml 1:5");
    assert_eq!(fault("&a [*a]"), "invalid-yaml 1:5");
    assert_eq!(fault("a: &a 1\n---\nb: *a"), "invalid-yaml 3:4");
}

#[test]
fn expansion_and_nesting_are_bounded() {
    let laughs: String = (1..40).map(|n| format!("- &a{n} [*a{0}, *a{0}]\n", n - 1)).collect();
    assert!(fault(&format!("- &a0 ha\n{laughs}")).starts_with("yaml-limit"));
    let tower: String = (1..300).map(|n| format!("- &a{n} [*a{}]\n", n - 1)).collect();
    assert!(fault(&format!("- &a0 ha\n{tower}")).starts_with("yaml-limit"));
    for opener in ["[", "- ", "{\"a\":"] {
        assert!(fault(&opener.repeat(100_000)).starts_with("yaml-limit"), "{opener}");
    }
}

#[test]
fn streams_of_documents() {
    assert_eq!(kubernetes(""), json!([]));
    assert_eq!(kubernetes("a: 1\n---\n\u{feff}b: 1"), json!([{"a": 1}, {"b": 1}]));
    assert_eq!(kubernetes("# note\n"), json!([]));
    assert_eq!(
        kubernetes("# note\n---\na: 1\n---\n--- # note\nb: |\n  ---\n"),
        json!([{"a": 1}, null, {"b": "---\n"}])
    );
    assert_eq!(read("1\n...\n%YAML 1.1\n# note\n---\n2", Dialect::CORE), Ok(json!([1, 2])));
    assert_eq!(kubernetes("\u{feff}a: |\r\n  b"), json!([{"a": "b\n"}]));
}

#[test]
fn json_is_read_as_json() {
    let text = "{\n\t\"a\":\"\\ud83d\\ude00\\/\",\n\t\"b\"\n\t:[1.5e1]\n}{\"c\":null}\n";
    assert_eq!(kubernetes(text), json!([{"a": "😀/", "b": [15]}, {"c": null}]));
    let beyond_yaml = json!({"k".repeat(2000): ["\u{7f}\u{9f}", "\\", "\"", "", {}, -1, true]});
    assert_eq!(kubernetes(&beyond_yaml.to_string()), json!([beyond_yaml]));
    assert_eq!(fault(r#"{"a": 1, "a": 2}"#), "duplicate-key 1:10");
    assert_eq!(fault(r#"{"a": "\ud83d"}"#), "invalid-yaml 1:7");
    assert!(fault(&format!("[{}1]", "1,".repeat(4_000_000))).starts_with("yaml-limit"));
    assert!(fault(&format!("{}1{}", r#"{"a":"#.repeat(9999), "}".repeat(9999))).starts_with("yaml-limit"));
}

#[test]
fn a_fault_spoils_only_its_section() {
    let file = SourceMap::new().add("f", "a: [\n---\nb: 1\n").unwrap();
    let readable = |section: &ken_yaml::Section| section.read(Dialect::KUBERNETES).is_ok();
    assert_eq!(ken_yaml::sections(&file).iter().map(readable).collect::<Vec<_>>(), [false, true]);
}

#[test]
fn paths_lead_to_places() {
    let file = SourceMap::new().add("f", "é: 1\n---\né: 1\nlist:\n- a: 1\n  b: 'x'\n\nz: {}\n").unwrap();
    let document = &ken_yaml::read(&file, Dialect::KUBERNETES).unwrap()[1];
    let place = document.locate(&FieldPath::from(["list"]).join(0).join("b"));
    assert_eq!(
        (file.slice(place.key.unwrap()), file.slice(place.node.span), place.exact),
        ("b", "'x'", true)
    );
    let place = document.locate(&FieldPath::from(["list"]).join(0).join("c"));
    assert_eq!((place.key, file.slice(place.node.span), place.exact), (None, "a: 1\n  b: 'x'", false));
    assert_eq!(file.slice(document.locate(&["z"].into()).node.span), "{}");
}
