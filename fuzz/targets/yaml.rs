//! The YAML reader in each dialect, and `ken vet` on what it reads.

#![no_main]

use std::num::NonZeroUsize;

use ken::Validator;
use ken_yaml::{Dialect, Scalars};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| ken_source::with_large_stack(|| check(bytes)));

const KCL: Dialect = Dialect { scalars: Scalars::Kcl, refuse_duplicate_keys: false, merge_keys: false };

fn check(bytes: &[u8]) {
    let Some((sources, file)) = ken_fuzz::file("input.yaml", bytes) else { return };
    match ken_yaml::read(
        &file,
        [Dialect::KUBERNETES, Dialect::KUSTOMIZE, Dialect::CORE, KCL][bytes.len() % 4],
    ) {
        Ok(documents) => {
            for document in documents {
                assert!(file.slice(document.span).len() <= file.text().len());
                drop(document.to_json());
            }
        }
        Err(fault) => return ken_fuzz::show(&[*fault], &sources),
    }
    let vetted = ken::vet_manifests(&[file], Validator::default(), NonZeroUsize::MIN, |_, _| ());
    ken_fuzz::show(&vetted.diagnostics, &sources);
}
