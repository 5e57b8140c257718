//! Reads the folder that `ken snapshot` writes. `docs/snapshots.md` describes its files.

use std::path::{Component, Path};

use ken::{Diagnostic, ServedApi, SourceFile, Span, Validator};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::codes::BAD_SNAPSHOT;
use crate::{Host, Outcome};

/// The file that makes a folder a snapshot, and lists the others.
pub const INDEX: &str = "ken-snapshot.json";
/// The file with the cluster's [`ServedApi`].
pub const API: &str = "openapi.json";
/// The format that this ken reads and writes.
pub const VERSION: u64 = 1;

/// The content of [`INDEX`]. Paths start at the snapshot's folder, and later files win over earlier ones.
#[derive(Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Index {
    /// The version of the format.
    pub version: u64,
    /// The files with XRDs and CRDs.
    pub definitions: Vec<String>,
    /// The files with the objects that admission consults.
    pub objects: Vec<String>,
}

impl Index {
    /// Reads the index of the snapshot in `folder`, if there is one.
    pub fn read(host: &Host, folder: &Path) -> Outcome<Option<Index>> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u64,
        }
        if !host.work_dir().join(folder).join(INDEX).exists() {
            return Ok(None);
        }
        let file = host.read(&folder.join(INDEX))?;
        let Versioned { version } = parse(&file)?;
        if version != VERSION {
            let message =
                format!("{} has format {version}, and this ken reads format {VERSION}", file.name());
            return Err(Diagnostic::error(BAD_SNAPSHOT, message).hint("use the ken that wrote it").into());
        }
        let index: Index = parse(&file)?;
        // A snapshot comes with a checkout, so what it names is not taken on trust.
        let is_inside =
            |name: &str| Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
        if let Some(name) = index.files().find(|name| !is_inside(name) || !name.ends_with(".json")) {
            return Err(
                damaged(&file, &format!("it lists {name:?}, which cannot be one of its files")).into()
            );
        }
        Ok(Some(index))
    }

    /// All the files of the snapshot but the index.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.definitions.iter().chain(&self.objects).map(String::as_str).chain([API])
    }
}

/// A validator that judges as the cluster does whose snapshot is in `folder`.
pub(crate) fn validator(host: &Host, folder: &Path) -> Outcome<Validator> {
    let index = Index::read(host, folder)?.ok_or_else(|| {
        let message = format!("{} is not a snapshot: it has no {INDEX}", folder.display());
        Diagnostic::error(BAD_SNAPSHOT, message)
            .hint(format!("take one with `ken snapshot -o {}`", folder.display()))
    })?;
    let read_all =
        |names: &[String]| host.read_all(&names.iter().map(|name| folder.join(name)).collect::<Vec<_>>());
    let api: ServedApi = parse(&*host.read(&folder.join(API))?)?;
    let mut validator = Validator::for_cluster(api);
    validator.add_definition_files(&read_all(&index.definitions)?)?;
    for file in read_all(&index.objects)? {
        let objects: Objects = parse(&file)?;
        objects.items.iter().for_each(|object| validator.add_cluster_object(object));
    }
    Ok(validator)
}

/// A `List`.
#[derive(Deserialize)]
struct Objects {
    items: Vec<ken::Json>,
}

/// Parses a file of the snapshot. The parser's own message is left out, since it may quote the file.
fn parse<T: DeserializeOwned>(file: &SourceFile) -> Outcome<T> {
    serde_json::from_str(file.text()).map_err(|error| {
        let earlier_lines = file.text().split_inclusive('\n').take(error.line().saturating_sub(1));
        let line_start = file.base() + earlier_lines.map(str::len).sum::<usize>() as u32;
        let fault = damaged(file, "it is not as `ken snapshot` writes it");
        fault.at(Span::point(line_start), "").without_excerpts().into()
    })
}

fn damaged(file: &SourceFile, why: &str) -> Diagnostic {
    Diagnostic::error(BAD_SNAPSHOT, format!("cannot use {}: {why}", file.name()))
        .hint("restore it, or delete the folder and take the snapshot again")
}
