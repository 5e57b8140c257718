//! `crypto`: hashes, in lower-case hexadecimal.

use sha2::Digest;

use super::{file, impure};
use crate::Result;
use crate::builtins::Call;
use crate::builtins::call::quoted;
use crate::value::Value;

table! { "crypto.";
    "blake3" (value, encoding) => |call| Ok(hex(blake3::hash(&encoded(call)?).as_bytes()));
    "filesha256" (filepath) => |call| Ok(hex(&sha2::Sha256::digest(file::bytes(call)?)));
    "md5" (value, encoding) => digest::<md5::Md5>;
    "sha1" (value, encoding) => digest::<sha1::Sha1>;
    "sha224" (value, encoding) => digest::<sha2::Sha224>;
    "sha256" (value, encoding) => digest::<sha2::Sha256>;
    "sha384" (value, encoding) => digest::<sha2::Sha384>;
    "sha512" (value, encoding) => digest::<sha2::Sha512>;
    "uuid" () => impure;
}

fn digest<D: Digest>(call: &mut Call<'_>) -> Result<Value> {
    Ok(hex(&D::digest(encoded(call)?)))
}

fn hex(bytes: &[u8]) -> Value {
    let digits = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    digits.filter_map(|digit| char::from_digit(digit.into(), 16)).collect::<String>().into()
}

fn encoded(call: &mut Call<'_>) -> Result<Vec<u8>> {
    let text = call.text_or_empty(0)?;
    call.meter().steps(64 + text.len() / 4)?;
    let encoding = call.optional(1, Call::str)?.map(|name| name.to_lowercase());
    match encoding.as_deref() {
        None | Some("utf-8" | "utf8") => Ok(text.as_bytes().to_vec()),
        Some(name @ ("ascii" | "us-ascii" | "latin1" | "iso-8859-1")) => {
            let bytes = text.chars().map(|character| u8::try_from(character).ok()).collect::<Option<_>>();
            bytes.map_or_else(|| call.refuse(format!("was given text that {name} cannot hold")), Ok)
        }
        Some(name) => {
            call.refuse(format!("knows the encodings utf-8, ascii and latin1, not {}", quoted(name)))
        }
    }
}
