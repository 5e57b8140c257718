//! An import fails with an error, or gives code that passes `ken check`.

#![no_main]

use ken::{Diagnostic, Input};
use ken_schema::{GeneratedFile, Language, Options};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| ken_source::with_large_stack(|| check(bytes)));

fn check(bytes: &[u8]) {
    let name = if bytes.windows(8).any(|word| word == b"package ") { "input.go" } else { "input.yaml" };
    let Some((sources, file)) = ken_fuzz::file(name, bytes) else { return };
    let language = if bytes.len().is_multiple_of(8) { Language::Rust } else { Language::Kcl };
    let options = Options { language, lenient: bytes.len() % 3 == 1, ..Options::default() };
    match ken_schema::import(&[file], &options, &|_| None) {
        Ok(generated) => {
            ken_fuzz::show(&generated.warnings, &sources);
            check_code(&generated.files);
        }
        Err(faults) => {
            assert!(faults.iter().any(Diagnostic::is_error));
            ken_fuzz::show(&faults, &sources);
        }
    }
}

fn check_code(files: &[GeneratedFile]) {
    let code = || files.iter().map(|file| file.path.as_str()).filter(|path| path.ends_with(".k"));
    let folder = |path: &str| path.rsplit_once('/').map(|(folder, _)| folder.to_owned());
    let mut folders: Vec<_> = code().map(folder).collect();
    folders.dedup();
    for package in folders {
        let entries: Vec<&str> = code().filter(|path| folder(path) == package).collect();
        let input = Input::from_memory(files.iter().map(|file| (&file.path, file.text.as_str())), &entries);
        let errors: Vec<_> = ken::check(&input).into_iter().filter(Diagnostic::is_error).collect();
        assert!(errors.is_empty(), "{}", ken::diagnostics::text(&errors, &input.sources, Default::default()));
    }
}
