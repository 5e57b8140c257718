//! A file is sound as an entry exactly if it is sound as an import, which is read piece by piece.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| ken_source::with_large_stack(|| check(bytes)));

fn check(bytes: &[u8]) {
    let Some((sources, file)) = ken_fuzz::file("main.k", bytes) else { return };
    let parsed = ken_syntax::parse(&file);
    ken_fuzz::show(&parsed.errors, &sources);

    let outline = ken_syntax::outline(&file);
    let mut errors = outline.errors;
    for (_, span) in outline.definitions {
        errors.extend(ken_syntax::parse_definition(&file, span).err().unwrap_or_default());
    }
    ken_fuzz::show(&errors, &sources);
    assert_eq!(
        errors.is_empty(),
        parsed.errors.is_empty(),
        "{:?}",
        errors.iter().chain(&parsed.errors).next()
    );

    // The editor's repair parses many times, so it gets only some of the inputs.
    if bytes.len().is_multiple_of(8) {
        let mended = ken_syntax::mend(file.text(), Some(bytes.len() / 2));
        assert!(mended.to_original(mended.text().len()) <= file.text().len());
    }
}
