//! The files of a chart, in memory.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ken::{Diagnostic, Json};
use ken_object::json;
use ken_packages::Limits;
use ken_project::packages::{cannot_write, files_below};
use ken_project::{Scratch, cannot_read};

use super::{Result, ignore, values};
use crate::codes::BAD_CHART;

/// The file that holds a chart's name and version.
pub const METADATA: &str = "Chart.yaml";
/// How deep archives may lie within each other.
const DEEPEST_ARCHIVE: usize = 16;

/// A chart with its dependencies, none of which is still an archive.
#[derive(Clone, Debug, Default)]
pub struct Chart {
    /// The files, by their paths from the chart's folder.
    pub files: BTreeMap<String, Arc<[u8]>>,
    /// The path in the repository of each file that comes from there.
    pub places: BTreeMap<String, PathBuf>,
    /// All files of the repository that went in.
    pub read: BTreeSet<PathBuf>,
}

impl Chart {
    /// The chart in an archive that `helm package` made.
    pub fn unpack(archive: &[u8]) -> Result<Chart> {
        let mut room = Limits::default();
        let mut chart = Chart::from_archive(archive, &mut room)?;
        chart.unpack_dependencies(room)?;
        Ok(chart)
    }

    /// Replaces each `charts/NAME.tgz` with its files, which must fit into `room`.
    pub fn unpack_dependencies(&mut self, mut room: Limits) -> Result<()> {
        for _ in 0..DEEPEST_ARCHIVE {
            let is_archive = |path: &String, _: &mut Arc<[u8]>| {
                let name = within_own_chart(path).strip_prefix("charts/");
                name.is_some_and(|name| name.ends_with(".tgz"))
            };
            let archives: Vec<_> = self.files.extract_if(.., is_archive).collect();
            if archives.is_empty() {
                return Ok(());
            }
            for (path, archive) in archives {
                self.insert(&format!("{path}.d"), Chart::from_archive(&archive, &mut room)?);
            }
        }
        Err(faulty("the chart's archives lie too deep within each other").into())
    }

    /// Puts the files of `other` into `folder`.
    pub fn insert(&mut self, folder: &str, other: Chart) {
        self.files
            .extend(other.files.into_iter().map(|(path, content)| (format!("{folder}/{path}"), content)));
        self.places.extend(other.places.into_iter().map(|(path, place)| (format!("{folder}/{path}"), place)));
        self.read.extend(other.read);
    }

    /// The map in one of its YAML files, if it has that file.
    pub fn document(&self, path: &str) -> Result<Option<Json>> {
        let parse = |content: &Arc<[u8]>| {
            values::parse(content).map_err(|why| faulty(format!("the chart's {path} {why}")).into())
        };
        self.files.get(path).map(parse).transpose()
    }

    /// Writes `data` as one of its YAML files.
    pub fn set_document(&mut self, path: &str, data: &Json) {
        self.files.insert(path.to_owned(), values::to_yaml(data).into_bytes().into());
    }

    /// The content of Chart.yaml.
    pub fn metadata(&self) -> Result<Json> {
        self.document(METADATA)?.ok_or_else(|| faulty(format!("the chart has no {METADATA}")).into())
    }

    /// The version in Chart.yaml.
    pub fn version(&self) -> Result<String> {
        Ok(values::scalar_text(&self.metadata()?["version"]))
    }

    /// The names of the charts that lie directly in `charts/`.
    pub fn subcharts(&self) -> Result<Vec<String>> {
        let is_metadata =
            |path: &&String| matches!(path.split('/').collect::<Vec<_>>()[..], ["charts", _, METADATA]);
        let name =
            |path: &String| Ok(json::text(&self.document(path)?.unwrap_or_default()["name"]).to_owned());
        self.files.keys().filter(is_metadata).map(name).collect()
    }

    /// The paths and the content of the files that are text.
    pub fn texts(&self) -> impl Iterator<Item = (&String, &str)> {
        self.files.iter().filter_map(|(path, content)| Some((path, str::from_utf8(content).ok()?)))
    }

    /// A digest of all the chart's files.
    pub fn digest(&self) -> String {
        let lines = self.files.iter().map(|(path, content)| format!("{path:?} {}\n", ken::digest(content)));
        ken::digest(lines.collect::<String>())
    }

    /// Writes the chart's files into `folder`.
    pub fn write(&self, folder: &Path) -> Result<()> {
        for (path, content) in &self.files {
            // helm prints the name in a comment, where a line break would start an object.
            if path.contains(char::is_control) {
                return Err(faulty(format!("the chart has a file named {path:?}")).hint("rename it").into());
            }
            let file = folder.join(path);
            let written =
                fs::create_dir_all(file.parent().unwrap_or(folder)).and_then(|()| fs::write(&file, content));
            written.map_err(|error| cannot_write(&file, &error))?;
        }
        Ok(())
    }

    fn from_archive(archive: &[u8], room: &mut Limits) -> Result<Chart> {
        let scratch = Scratch::temporary()?;
        let top = scratch.path();
        ken_packages::unpack(archive, top, *room)?;
        // Helm drops the first folder of each name, whatever it is called.
        let skipped = usize::from(!top.join(METADATA).is_file());
        let mut chart = Chart::default();
        for name in files_below(top, |_| true)? {
            let content = fs::read(top.join(&name)).map_err(|error| cannot_read(&name, &error))?;
            room.bytes = room.bytes.saturating_sub(content.len() as u64);
            room.files = room.files.saturating_sub(1);
            let path = name.iter().skip(skipped).collect::<PathBuf>().to_string_lossy().into_owned();
            // `.helmignore` was already applied when the archive was packed.
            if !path.is_empty() && path != ignore::FILE {
                chart.files.insert(path, content.into());
            }
        }
        Ok(chart)
    }
}

/// `path` from the folder of the innermost chart that holds it.
pub fn within_own_chart(mut path: &str) -> &str {
    while let Some((_, inside)) = path.strip_prefix("charts/").and_then(|rest| rest.split_once('/')) {
        path = inside;
    }
    path
}

/// The error for a chart that cannot be had or used.
pub fn faulty(why: impl Into<String>) -> Diagnostic {
    Diagnostic::error(BAD_CHART, why)
}
