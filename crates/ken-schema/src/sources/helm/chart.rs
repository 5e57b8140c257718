//! Sorts the files of Helm charts into charts and subcharts, by their paths.

use std::sync::Arc;

use ken_source::SourceFile;

/// The file that makes a folder a chart.
pub const MANIFEST: &str = "Chart.yaml";

/// One chart, with its subcharts.
pub struct Chart<'a> {
    /// Its own files, each with its path in the chart's folder.
    pub files: Vec<(&'a str, &'a Arc<SourceFile>)>,
    pub subcharts: Vec<Chart<'a>>,
}

impl<'a> Chart<'a> {
    /// The outermost charts among `inputs`.
    pub fn all_in(inputs: &'a [Arc<SourceFile>]) -> Vec<Chart<'a>> {
        Chart::split(inputs.iter().map(|file| (file.name(), file)).collect(), "").subcharts
    }

    /// Divides `files` between the charts in folders that start with `below`, and the rest.
    fn split(mut files: Vec<(&'a str, &'a Arc<SourceFile>)>, below: &str) -> Chart<'a> {
        let folders = files.iter().filter_map(|(path, _)| path.strip_suffix(MANIFEST));
        let mut folders: Vec<&str> = folders
            .filter(|folder| folder.starts_with(below) && (folder.is_empty() || folder.ends_with('/')))
            .collect();
        // A chart then comes before those inside it, and takes their files.
        folders.sort_unstable();
        let mut subcharts = Vec::new();
        for folder in folders {
            let inside = files.extract_if(.., |(path, _)| path.starts_with(folder));
            let own: Vec<_> = inside.map(|(path, file)| (&path[folder.len()..], file)).collect();
            if !own.is_empty() {
                subcharts.push(Chart::split(own, "charts/"));
            }
        }
        Chart { files, subcharts }
    }

    /// The file at `path` in the chart's folder.
    pub fn file(&self, path: &str) -> Option<&'a Arc<SourceFile>> {
        self.files.iter().find(|(own, _)| *own == path).map(|(_, file)| *file)
    }

    /// The files in which the chart's authors try other values, as `ci/ingress-values.yaml` and `values-prod.yaml`.
    pub fn examples(&self) -> impl Iterator<Item = &'a Arc<SourceFile>> {
        let is_example = |path: &str| {
            let is_variant = !path.contains('/') && path.contains("values") && path != "values.yaml";
            ken_source::path::is_yaml(path) && (path.starts_with("ci/") || is_variant)
        };
        self.files.iter().filter(move |(path, _)| is_example(path)).map(|(_, file)| *file)
    }
}
