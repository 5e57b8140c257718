//! Random schemas give the same verdicts as KCL, as what they are exported to, and as the KCL imported from that.

use fastrand::Rng;
use ken::{Expectation, Input, Json, Options, Validator};
use ken_export::DefinitionKind;
use serde_json::json;

use crate::generate::Sample;
use crate::{definition, input, model};

const SCHEMAS: u64 = 150;
const VALUES: usize = 10;

/// `KEN_SEEDS=5000` searches longer.
#[allow(clippy::disallowed_methods, reason = "only the test reads the environment")]
fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("KEN_SEEDS").map_or(SCHEMAS, |count| count.parse().unwrap())
}

fn vets(input: &Input, data: &Json) -> bool {
    let file = input.sources.add("data.json", data.to_string()).unwrap();
    ken::vet(input, &Options::default(), &[file], &Expectation::default()).output.is_some()
}

fn imported(schema: &Json) -> Input {
    let file = ken::SourceMap::new().add("root.json", schema.to_string()).unwrap();
    let generated = ken_schema::import(&[file], &Default::default(), &|_| None).unwrap();
    let files = generated.files.into_iter().map(|file| (file.path, file.text));
    Input::from_memory(files, &["root.k"])
}

#[test]
fn json_schema_and_its_import_give_the_verdicts_of_the_kcl() {
    let mut verdicts = [0, 0];
    ken_source::with_large_stack(|| {
        for seed in seeds() {
            let rng = &mut Rng::with_seed(seed);
            let sample = Sample::new(rng);
            let exported = model(&sample.code).json_schema().unwrap();
            let validator = jsonschema::draft202012::new(&exported.value).unwrap();
            let original = input(&[("main.k", &sample.code)]);
            let imported = imported(&exported.value);
            for _ in 0..VALUES {
                let data = sample.data(rng, true);
                let expected = vets(&original, &data);
                let case = || {
                    format!("seed {seed}: KCL says {expected} of {data}\n{}\n{}", sample.code, exported.value)
                };
                // A schema that was said to lack a check may take more, but never less.
                if expected || exported.warnings.is_empty() {
                    assert_eq!(validator.is_valid(&data), expected, "{}", case());
                    assert_eq!(vets(&imported, &data), expected, "after the import, {}", case());
                    verdicts[usize::from(expected)] += 1;
                }
            }
        }
    });
    assert!(verdicts.iter().all(|count| *count > 250), "{verdicts:?}");
}

#[test]
fn a_crd_takes_what_the_kcl_takes_and_refuses_what_fails_a_check() {
    let mut verdicts = [0, 0];
    ken_source::with_large_stack(|| {
        for seed in seeds() {
            let rng = &mut Rng::with_seed(seed);
            let sample = Sample::new(rng);
            let crd = definition(&sample.code, DefinitionKind::Crd)
                .unwrap_or_else(|faults| panic!("{}{faults:#?}", sample.code));
            let mut cluster = Validator::default();
            assert!(cluster.validate(&crd.value).is_valid() && cluster.add_definition(&crd.value));
            let original = input(&[("main.k", &sample.code)]);
            for _ in 0..VALUES {
                let data = sample.data(rng, false);
                let file = original.sources.add("data.json", data.to_string()).unwrap();
                let report = ken::vet(&original, &Options::default(), &[file], &Expectation::default());
                let expected = report.output.is_some();
                // CEL's `||` overlooks an error on one side if the other is true, where KCL stops at it.
                let is_verdict =
                    |fault: &ken::Diagnostic| fault.code.0 == "check-failed" || fault.path.is_some();
                if expected || (crd.warnings.is_empty() && report.diagnostics.iter().all(is_verdict)) {
                    let object = json!({"apiVersion": "example.com/v1", "kind": "Root", "metadata": {"name": "a"}, "spec": data});
                    let faults = cluster.validate(&object).faults;
                    assert_eq!(
                        faults.is_empty(),
                        expected,
                        "seed {seed}: {data}\n{}\n{}\n{faults:?}",
                        sample.code,
                        crd.value
                    );
                    verdicts[usize::from(expected)] += 1;
                }
            }
        }
    });
    assert!(verdicts.iter().all(|count| *count > 250), "{verdicts:?}");
}
