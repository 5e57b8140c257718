//! `base32` and `base64`. Their errors never quote the text, which is often a secret.

use ken_source::Diagnostic;

use crate::Result;
use crate::builtins::{Call, codes};
use crate::value::Value;

fn decoded(call: &Call<'_>, bytes: Option<Vec<u8>>) -> Result<Value> {
    let refuse = |what: &str, hint: &str| {
        Err(Diagnostic::error(codes::CANNOT_DECODE, format!("`{}` {what}", call.builtin.name))
            .hint(hint)
            .into())
    };
    match bytes.map(String::from_utf8) {
        Some(Ok(text)) => Ok(text.into()),
        Some(Err(_)) => refuse("found bytes that are not UTF-8 text", "keep binary data in its encoded form"),
        None => {
            refuse("was given text that is not in its encoding", "look for spaces, line breaks or a cut end")
        }
    }
}

pub(super) mod base64 {
    use ::base64::Engine;
    use ::base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};

    use super::*;

    static ENGINE: GeneralPurpose = GeneralPurpose::new(
        &::base64::alphabet::STANDARD,
        GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
    );

    table! { "base64.";
        "decode" (value) => |call| {
            let text = call.text_or_empty(0)?;
            decoded(call, ENGINE.decode(text.as_bytes()).ok())
        };
        "encode" (value, encoding) => |call| call.text_or_empty(0).and_then(|text| encode(call, text.as_bytes()));
    }

    pub fn encode(call: &mut Call<'_>, bytes: &[u8]) -> Result<Value> {
        call.meter().reserve(bytes.len().div_ceil(3), 4)?;
        Ok(ENGINE.encode(bytes).into())
    }
}

pub(super) mod base32 {
    use super::*;

    const ALPHABET: &[u8; 32] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";

    table! { "base32.";
        "decode" (value) => |call| {
            let text = call.text_or_empty(0)?;
            decoded(call, decode(&text))
        };
        "encode" (value) => |call| {
            let text = call.text_or_empty(0)?;
            call.meter().reserve(text.len().div_ceil(5), 8)?;
            Ok(encode(text.as_bytes()).into())
        };
    }

    fn encode(bytes: &[u8]) -> String {
        let mut out = String::new();
        for chunk in bytes.chunks(5) {
            let bits =
                chunk.iter().fold(0, |bits, byte| bits << 8 | u64::from(*byte)) << (8 * (5 - chunk.len()));
            let digit = |index: usize| char::from(ALPHABET[(bits >> (35 - 5 * index)) as usize % 32]);
            out.extend((0..8).map(|index| if index * 5 < chunk.len() * 8 { digit(index) } else { '=' }));
        }
        out
    }

    fn decode(text: &str) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        let mut bits = 0usize;
        let mut count = 0;
        for digit in text.trim_end_matches('=').bytes() {
            bits = bits << 5 | ALPHABET.iter().position(|letter| *letter == digit.to_ascii_uppercase())?;
            count += 5;
            if count >= 8 {
                count -= 8;
                bytes.push((bits >> count) as u8);
            }
        }
        Some(bytes)
    }
}
