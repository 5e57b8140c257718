//! What is masked, and what stays readable. In the tables, `HUSH` stands for a secret.
#![allow(clippy::panic, clippy::unwrap_used, reason = "tests fail by panicking")]

mod copies;
mod fields;
mod sources;
mod texts;

use ken_object::{Object, Secrets, read};
use ken_source::SourceMap;
use ken_yaml::Dialect;

fn object(yaml: &str) -> Object {
    let file = SourceMap::new().add("object.yaml", yaml).unwrap();
    let documents = read::documents(&file, Dialect::CORE).unwrap_or_else(|fault| panic!("{yaml}: {fault:?}"));
    Object::without_origins(documents[0].to_json())
}

/// `text` as it is shown if no secret value is known.
fn scrubbed(text: &str) -> String {
    Secrets::of([]).scrub(text)
}

/// Fails with all of `failures` at once.
#[track_caller]
fn assert_none(failures: impl Iterator<Item = String>) {
    let failures: Vec<String> = failures.collect();
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}
