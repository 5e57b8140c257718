//! The stored form of a receipt. `schemas/receipt.schema.json` describes it.

use std::collections::BTreeMap;

use ken::{Diagnostic, Input, digest};
use ken_source::path::relative_to;
use serde::{Deserialize, Serialize};

use crate::Trace;
use crate::codes::BAD_RECEIPT;
use crate::recorder::is_digest;

const VERSION: u64 = 1;
/// The version of this ken, as a receipt names it.
pub const KEN: &str = env!("CARGO_PKG_VERSION");

/// Paths, each with its digest, or else with a word for what was there, such as `absent`.
pub type Inputs = BTreeMap<String, String>;

/// What went into one render and what came out.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Receipt {
    version: u64,
    /// The version of ken that wrote it.
    pub ken: String,
    /// How to render again.
    pub command: Command,
    /// The sealed digest of each argument, by its name.
    pub(crate) arguments: BTreeMap<String, String>,
    pub(crate) overrides: Vec<Override>,
    pub(crate) inputs: Inputs,
    /// The digest of the output.
    pub(crate) output: String,
}

/// What an override changes, with the sealed digest of its text.
#[derive(PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Override {
    pub path: String,
    pub digest: String,
}

/// The entries and flags of a render, with every default resolved. Relative paths start at the module's folder.
///
/// Receipts are stored, so this does not change when an invocation gains a field.
#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Command {
    pub work_dir: String,
    pub entries: Vec<String>,
    /// Without a list, kcl.yaml is read if it is there.
    pub settings: Option<Vec<String>>,
    pub externals: BTreeMap<String, String>,
    pub vendor: bool,
    pub crds: Vec<String>,
    /// The folder of the snapshot that objects were judged by. Left out if there is none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cluster: Option<String>,
    pub kube_version: String,
    pub allow_unknown_kinds: bool,
    /// The paths, addresses or dependency names of the policies that held. Left out if there are none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub policies: Vec<String>,
    pub allow_empty: bool,
    pub path_selectors: Vec<String>,
    pub format: OutputFormat,
    pub disable_none: bool,
    pub sort_keys: bool,
    pub show_hidden: bool,
    pub strict_range_check: bool,
    pub debug: bool,
    pub max_steps: u64,
    pub max_memory: usize,
    pub max_depth: usize,
    pub max_output: usize,
}

/// The format of a render's output, as a receipt stores it.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum OutputFormat {
    #[default]
    Yaml,
    Json,
}

impl Receipt {
    /// The receipt of a render that gave `output`.
    pub fn new(command: Command, trace: &Trace, output: &str) -> Receipt {
        let (mut inputs, seal) = trace.recorder.inputs();
        inputs.extend(trace.setup.clone());
        Receipt {
            version: VERSION,
            ken: KEN.to_owned(),
            command,
            arguments: seal.arguments(&trace.arguments),
            overrides: seal.overrides(&trace.overrides),
            inputs,
            output: digest(output),
        }
    }

    /// The text to store.
    pub fn to_text(&self) -> String {
        format!("{:#}\n", serde_json::json!(self))
    }

    /// The paths of the files whose content it has a digest of.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.inputs.iter().filter(|(_, state)| is_digest(state)).map(|(path, _)| path.as_str())
    }

    /// Those of [`Receipt::files`] that are in the module, as seen from its folder.
    pub fn files_in_module(&self) -> impl Iterator<Item = &str> {
        self.files().filter_map(|path| relative_to(path, Input::ROOT))
    }

    /// Reads the stored text. `name` is what messages call its file.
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
pub(crate) fn target(overriding: &str) -> &str {
    overriding.split(['=', ':']).next().unwrap_or_default().trim_end_matches(['+', '-']).trim()
}
