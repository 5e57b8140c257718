//! The stored form of a receipt. `schemas/receipt.schema.json` describes it.

use std::collections::BTreeMap;

use ken::Diagnostic;
use serde::{Deserialize, Serialize};

use super::codes::BAD_RECEIPT;
use super::command::Command;

pub const VERSION: u64 = 1;
pub const KEN: &str = env!("CARGO_PKG_VERSION");

/// Paths, each with a digest or one of the states in [`inputs`](super::inputs).
pub type Inputs = BTreeMap<String, String>;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Receipt {
    pub version: u64,
    pub ken: String,
    pub command: Command,
    /// Sealed digests by name.
    pub arguments: BTreeMap<String, String>,
    pub overrides: Vec<Override>,
    pub inputs: Inputs,
    pub output: String,
}

#[derive(PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Override {
    pub path: String,
    pub digest: String,
}

impl Receipt {
    pub fn parse(text: &str, name: &str) -> Result<Receipt, Box<Diagnostic>> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u64,
        }
        // The parser's own message may quote the file, which could be anything.
        let malformed = |error: serde_json::Error| {
            Diagnostic::error(BAD_RECEIPT, format!("{name} is not a receipt (see its line {})", error.line()))
                .hint("write one with `ken render --receipt FILE`")
        };
        let Versioned { version } = serde_json::from_str(text).map_err(malformed)?;
        if version != VERSION {
            let message = format!("{name} has format {version}, and this ken reads format {VERSION}");
            return Err(Diagnostic::error(BAD_RECEIPT, message).hint("use the ken that wrote it").into());
        }
        Ok(serde_json::from_str(text).map_err(malformed)?)
    }
}

/// What an override changes, without the value.
pub fn target(overriding: &str) -> &str {
    overriding.split(['=', ':']).next().unwrap_or_default().trim_end_matches(['+', '-']).trim()
}
