//! A program gives output or an error, and its YAML holds the same data as its JSON.

#![no_main]

use ken::{Compiled, Diagnostic, Format, Validator};
use ken_yaml::Dialect;
use serde_json::Value as Json;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| ken_source::with_large_stack(|| check(bytes)));

fn check(bytes: &[u8]) {
    let (input, mut options) = (ken_fuzz::program(bytes), ken_fuzz::options());
    let compiled = match Compiled::new(&input, &[]) {
        Ok(compiled) => compiled,
        Err(errors) => return ken_fuzz::show(&errors, &input.sources),
    };
    let report = compiled.run(&options);
    ken_fuzz::show(&report.diagnostics, &input.sources);
    assert_eq!(report.output.is_none(), report.diagnostics.iter().any(Diagnostic::is_error));
    let Some(yaml) = report.output else { return };
    if yaml.contains("kind") {
        ken_fuzz::show(&ken::render(&input, &options, Validator::default()).diagnostics, &input.sources);
    }

    options.format = Format::Json;
    // The two formats write a stream in different ways.
    let json = compiled.run(&options).output.filter(|_| !bytes.windows(11).any(|word| word == b"yaml_stream"));
    let Some(json) = json.and_then(|text| serde_json::from_str::<Json>(&text).ok()) else { return };
    let (_, file) = ken_fuzz::file("output.yaml", yaml.as_bytes()).expect("the output is text");
    for dialect in [Dialect::CORE, Dialect::KUBERNETES] {
        if let [only] = &ken_yaml::read(&file, dialect).expect("the output is YAML")[..] {
            assert!(is_same(&only.to_json(), &json), "{yaml}\nis not, as {dialect:?},\n{json}");
        }
    }
}

/// Kubernetes reads `1.0` as `1`, and `serde_json` may read a float's last digit wrongly.
fn is_same(left: &Json, right: &Json) -> bool {
    match (left, right) {
        (Json::Number(left), Json::Number(right)) if left.is_f64() || right.is_f64() => left
            .as_f64()
            .zip(right.as_f64())
            .is_some_and(|(left, right)| (left - right).abs() <= left.abs() * 1e-14),
        (Json::Array(left), Json::Array(right)) => {
            left.len() == right.len() && left.iter().zip(right).all(|(left, right)| is_same(left, right))
        }
        (Json::Object(left), Json::Object(right)) => {
            left.len() == right.len()
                && left.iter().all(|(key, left)| right.get(key).is_some_and(|right| is_same(left, right)))
        }
        _ => left == right,
    }
}
