use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use ken_object::{MASK, Secrets, SecretsBuilder};

use crate::object;

fn knowing(values: &[&str]) -> Secrets {
    let mut builder = SecretsBuilder::default();
    values.iter().for_each(|value| builder.add_value(value));
    builder.build()
}

#[test]
fn a_copy_is_found_in_base64_at_any_offset() {
    for seed in 0..300 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut text = |lengths: std::ops::Range<usize>| -> String {
            (0..random.usize(lengths)).map(|_| random.char('!'..='~')).collect()
        };
        let secret = text(6..40);
        let around = format!("{}{secret}{}", text(0..90), text(0..90));
        let standard = STANDARD.encode(&around);
        let lines: Vec<_> =
            standard.as_bytes().chunks(64).map(|line| str::from_utf8(line).unwrap()).collect();
        let secrets = knowing(&[&secret]);
        for encoded in [lines.join("\n  "), URL_SAFE_NO_PAD.encode(&around), format!("v1/{standard}")] {
            assert_eq!(secrets.scrub(&format!("a: {encoded}")), format!("a: {MASK}"), "seed {seed}");
        }
    }
}

#[test]
fn a_copy_is_found_escaped_cut_or_overlapping() {
    let long = (0..300).map(|number| format!("x{number}")).collect::<String>();
    let secrets = knowing(&["a\"b c/d'e", &long, "abcdefgh", "efghijkl"]);
    for copy in
        [r#"a\"b c/d'e"#, "a%22b%20c%2Fd%27e", "a\"b c/d''e", &long, &long[..60], &long[..80], "abcdefghijkl"]
    {
        assert_eq!(secrets.scrub(&format!("<{copy}>")), format!("<{MASK}>"));
    }
}

#[test]
fn a_short_value_is_masked_only_as_a_word_of_a_message() {
    let secrets = knowing(&["4711"]);
    assert_eq!(secrets.scrub("4711"), "4711");
    assert_eq!(secrets.scrub_words("(4711) 47110 NDcxMQ=="), "((secret)) 47110 (secret)");
}

#[test]
fn copies_are_masked_in_texts_numbers_and_keys() {
    let source = object(
        "{kind: Secret, data: {a: MTIzNDU2Nzg=}, url: 'db://a:hush-word@db', b: 'db://a:postgres@db'}",
    );
    let copies = object("{a: 12345678, b: x-hush-word, hush-word: c, image: 'postgres:16'}");
    let expected = object("{a: (secret), b: x-(secret), (secret): c, image: 'postgres:16'}");
    assert_eq!(Secrets::of([&source]).mask(&copies.data), expected.data);
}

#[test]
fn an_argument_is_secret_by_its_name_or_its_shape() {
    let mut builder = SecretsBuilder::default();
    for (name, value) in
        [("dbPassword", "hush-one"), ("params", r#"{"token": "hush-two"}"#), ("zone", "north-1")]
    {
        builder.add_argument(name, value);
    }
    assert_eq!(builder.build().scrub("hush-one hush-two north-1"), "(secret) (secret) north-1");
}

#[test]
fn many_values_are_found_in_one_pass() {
    let values: Vec<String> = (0..10_000).map(|number| format!("hush-{number}-word")).collect();
    let secrets = knowing(&values.iter().map(String::as_str).collect::<Vec<_>>());
    assert_eq!(secrets.scrub(&values.join(" ")), vec![MASK; values.len()].join(" "));
}
