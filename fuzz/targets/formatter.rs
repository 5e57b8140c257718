//! A file is formatted, or refused for a place in it. Formatting it again changes nothing.
//! The formatter itself refuses a result with another tree or other comments.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| ken_source::with_large_stack(|| check(bytes)));

fn check(bytes: &[u8]) {
    let Some((_, file)) = ken_fuzz::file("main.k", bytes) else { return };
    let once = match ken_syntax::format(&file) {
        Ok(once) => once,
        Err(errors) => {
            return assert!(!errors[0].labels.is_empty(), "a file was refused, and no place named");
        }
    };
    let (_, formatted) = ken_fuzz::file("main.k", once.as_bytes()).expect("the result is text");
    assert_eq!(ken_syntax::format(&formatted).as_ref(), Ok(&once));
}
