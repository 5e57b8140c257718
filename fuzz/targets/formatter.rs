//! Every sound file can be formatted, and formatting it again changes nothing.
//! The formatter itself refuses a result with another tree or other comments.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| ken_source::with_large_stack(|| check(bytes)));

fn check(bytes: &[u8]) {
    let Some((_, file)) = ken_fuzz::file("main.k", bytes) else { return };
    let Ok(once) = ken_syntax::format(&file) else {
        return assert!(!ken_syntax::parse(&file).errors.is_empty(), "a sound file was refused");
    };
    let (_, formatted) = ken_fuzz::file("main.k", once.as_bytes()).expect("the result is text");
    assert_eq!(ken_syntax::format(&formatted).as_ref(), Ok(&once));
}
