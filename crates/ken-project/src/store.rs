//! The folders that hold downloaded packages.
//!
//! KCL names a download `<repository>_<version>`, which does not tell where it came from. So for each such name
//! ken keeps an [`Index`] of its own downloads, and gives another source or other content a folder of its own.

use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::{Result, replace_file};

/// The folders in which KCL keeps downloaded packages, by this process's environment.
pub fn stores() -> Vec<PathBuf> {
    let variable = |name: &str| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    if let Some(store) = variable("KCL_PKG_PATH") {
        return vec![store];
    }
    let home = variable("HOME");
    let usual_data = if cfg!(target_os = "macos") { "Library" } else { ".local/share" };
    let data = variable("XDG_DATA_HOME").or_else(|| Some(home.as_ref()?.join(usual_data)));
    let current = data.map(|data| data.join("kcl/modules"));
    current.into_iter().chain(home.map(|home| home.join(".kcl/kpm"))).collect()
}

/// `<name>_<version>`, as a single plain segment of a path.
pub fn folder_name(name: &str, version: Option<&str>) -> String {
    let whole = version.map_or_else(|| name.to_owned(), |version| format!("{name}_{version}"));
    let plain = |(at, character): (usize, char)| {
        let is_plain =
            character.is_ascii_alphanumeric() || "_+".contains(character) || character == '.' && at > 0;
        if is_plain { character } else { '-' }
    };
    whole.char_indices().take(200).map(plain).collect()
}

/// What the index records of one download.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    pub folder: String,
    pub source: String,
    pub sum: String,
    /// The commit, or the digest of a registry's manifest.
    pub revision: String,
    /// The digest of its files. Older records have none.
    pub digest: Option<String>,
    /// The sum that its registry states, where that has a reason to differ from `sum`. See
    /// [`Download::may_have_published_sum`](crate::supply::Download::may_have_published_sum).
    pub published_sum: Option<String>,
}

impl Record {
    /// Whether a lock may have `sum` for this download.
    pub fn has_sum(&self, sum: &str) -> bool {
        self.sum == sum || self.published_sum.as_deref() == Some(sum)
    }
}

/// The downloads that share one of KCL's folder names. Of those from one source, the first is what its
/// server was last seen to have.
pub struct Index {
    file: PathBuf,
    pub records: Vec<Record>,
}

impl Index {
    /// The folder in a store for ken's own files.
    pub const FOLDER: &str = ".ken";

    /// Reads the index for the folder name `name`. A missing or unreadable one is empty.
    pub fn read(store: &Path, name: &str) -> Index {
        let file = store.join(Index::FOLDER).join(format!("{name}.index"));
        let record = |line: &str| {
            let mut fields = line.split('\t').map(str::to_owned);
            Some(Record {
                folder: fields.next()?,
                sum: fields.next()?,
                revision: fields.next()?,
                source: fields.next()?,
                digest: fields.next().filter(|field| !field.is_empty()),
                published_sum: fields.next().filter(|field| !field.is_empty()),
            })
        };
        let records = fs::read_to_string(&file).unwrap_or_default().lines().filter_map(record).collect();
        Index { file, records }
    }

    /// The records of all folder names that start with `prefix`.
    pub fn records_with_prefix(store: &Path, prefix: &str) -> Vec<Record> {
        let mut records = Vec::new();
        for entry in fs::read_dir(store.join(Index::FOLDER)).into_iter().flatten().flatten() {
            let file = entry.file_name();
            let name = file.to_str().and_then(|file| file.strip_suffix(".index"));
            if let Some(name) = name.filter(|name| name.starts_with(prefix)) {
                records.extend(Index::read(store, name).records);
            }
        }
        records
    }

    /// Replaces the index's file.
    pub fn write(&self) -> Result<()> {
        let line = |Record { folder, source, sum, revision, digest, published_sum }: &Record| {
            let digest = digest.as_deref().unwrap_or_default();
            let published_sum = published_sum.as_deref().unwrap_or_default();
            format!("{folder}\t{sum}\t{revision}\t{source}\t{digest}\t{published_sum}\n")
        };
        replace_file(&self.file, self.records.iter().map(line).collect::<String>().as_bytes())
    }

    /// Whether `folder` is one of ken's own downloads.
    pub fn lists(&self, folder: &str) -> bool {
        self.records.iter().any(|record| record.folder.eq_ignore_ascii_case(folder))
    }
}
