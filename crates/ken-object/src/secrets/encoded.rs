//! Finds and decodes the base64 in a text, in either alphabet, and also when it is wrapped into lines.

use std::ops::Range;

use base64::Engine;
use base64::alphabet::STANDARD;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};

/// Six bytes take eight characters.
const SHORTEST_RUN: usize = 8;
/// Encoders wrap at 60, 64 or 76 characters.
const SHORTEST_WRAPPED_LINE: usize = 60;

const LENIENT: GeneralPurpose = GeneralPurpose::new(
    &STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

/// The stretches of `text` that could be base64, with their padding. Most are ordinary words.
pub fn runs(text: &str) -> Vec<Range<usize>> {
    let bytes = text.as_bytes();
    let skip = |from: usize, is_skipped: fn(&u8) -> bool| {
        from + bytes[from..].iter().take_while(|byte| is_skipped(byte)).count()
    };
    let mut runs = Vec::new();
    let mut end = 0;
    while end < bytes.len() {
        let start = skip(end, |byte| !is_digit(byte));
        let mut line = start..skip(start, is_digit);
        while line.len() >= SHORTEST_WRAPPED_LINE && matches!(bytes.get(line.end), Some(b'\n' | b'\r')) {
            let next = skip(line.end, u8::is_ascii_whitespace);
            if !bytes.get(next).is_some_and(is_digit) {
                break;
            }
            line = next..skip(next, is_digit);
        }
        end = skip(line.end, |byte| *byte == b'=');
        if line.end - start >= SHORTEST_RUN {
            runs.push(start..end);
        }
    }
    runs
}

/// What `run` decodes to. Other text may cling to its start, so there is a reading for each of the four alignments.
pub fn readings(run: &str) -> impl Iterator<Item = Vec<u8>> {
    let standard = |byte: u8| match byte {
        b'-' => b'+',
        b'_' => b'/',
        other => other,
    };
    let digits: Vec<u8> = run.bytes().filter(is_digit).map(standard).collect();
    (0..4).filter_map(move |skipped| {
        let digits = digits.get(skipped..)?;
        // One digit alone is no byte.
        let whole = digits.len() - usize::from(digits.len() % 4 == 1);
        LENIENT.decode(&digits[..whole]).ok()
    })
}

fn is_digit(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || b"+/-_".contains(byte)
}
