//! Indexes `schemas/kubernetes.txt`, so that a run reads only the lines that it needs.
//!
//! The index holds byte offsets and no pointers, which the loader would have to adjust at every start.

#![allow(clippy::disallowed_methods, clippy::disallowed_macros, reason = "a build script does I/O")]

use std::error::Error;
use std::ops::Range;
use std::path::PathBuf;
use std::{env, fs};

const SOURCE: &str = "../../schemas/kubernetes.txt";

/// A `kind` or `type` line, with the lines of fields below it.
struct Heading<'a> {
    /// The words after the first, without the list of releases.
    words: &'a str,
    start: usize,
    fields: Range<usize>,
    /// One bit for each release that has it. The lowest is the oldest.
    releases: u32,
}

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={SOURCE}");
    let text = fs::read_to_string(SOURCE)?;
    let versions =
        text.lines().find_map(|line| line.strip_prefix("versions\t")).ok_or("no `versions` line")?;
    let versions: Vec<_> = versions.split('\t').collect();

    let types = headings(&text, "type\t", &versions);
    let mut kinds = Vec::new();
    for kind in headings(&text, "kind\t", &versions) {
        let type_name = kind.words.rsplit('\t').next();
        let position = types.iter().position(|ty| Some(ty.words) == type_name);
        kinds.push(format!("({}, {})", kind.entry(), position.ok_or("a kind has no type")?));
    }
    let types: Vec<_> = types.iter().map(Heading::entry).collect();
    let index = format!(
        "static TYPES: [Entry; {}] = [{}];\nstatic KINDS: [(Entry, usize); {}] = [{}];\n",
        types.len(),
        types.join(",\n"),
        kinds.len(),
        kinds.join(",\n"),
    );
    Ok(fs::write(PathBuf::from(env::var("OUT_DIR")?).join("index.rs"), index)?)
}

/// The lines that start with `prefix`.
fn headings<'a>(text: &'a str, prefix: &str, versions: &[&str]) -> Vec<Heading<'a>> {
    let mut headings: Vec<Heading<'a>> = Vec::new();
    let mut end = 0;
    for line in text.split_inclusive('\n') {
        let start = end;
        end += line.len();
        if let Some(rest) = line.trim_end().strip_prefix(prefix) {
            let (words, listed) = rest.split_once("\tin=").unwrap_or((rest, ""));
            let has = |version: &str| listed.is_empty() || listed.split(',').any(|other| other == version);
            let releases = versions.iter().rev().fold(0, |bits, version| bits << 1 | u32::from(has(version)));
            headings.push(Heading { words, start: start + prefix.len(), fields: end..end, releases });
        } else if line.starts_with('\t')
            && let Some(above) = headings.last_mut().filter(|above| above.fields.end == start)
        {
            above.fields.end = end;
        }
    }
    headings
}

impl Heading<'_> {
    /// The heading as an `Entry` of `catalog.rs`, in Rust.
    fn entry(&self) -> String {
        let Heading { words, start, fields, releases } = self;
        let words = *start..start + words.len();
        format!("Entry {{ words: {words:?}, fields: {fields:?}, releases: {releases} }}")
    }
}
