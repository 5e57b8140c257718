//! The `index.yaml` of a Helm repository.

use std::collections::BTreeMap;

use ken::Diagnostic;
use ken_packages::ChartServer;
use serde::Deserialize;

use super::Result;
use crate::codes::BAD_CHART;

/// The versions of each chart in a repository.
#[derive(Deserialize)]
pub struct Index {
    entries: BTreeMap<String, Option<Vec<Option<Entry>>>>,
}

/// One version of a chart.
#[derive(Deserialize)]
pub struct Entry {
    #[serde(default)]
    pub version: String,
    urls: Option<Vec<String>>,
    digest: Option<String>,
}

impl Index {
    /// Downloads and parses the index of `server`.
    pub fn download(server: &ChartServer) -> Result<Index> {
        let content = server.index()?;
        let content = content.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&content);
        // The parser's own message would quote whatever the server sent.
        serde_yaml::from_slice(content).map_err(|_| {
            Diagnostic::error(BAD_CHART, format!("{server}/index.yaml is not the index of a Helm repository"))
                .hint("check the repository's `url`")
                .into()
        })
    }

    /// The names of the charts.
    pub fn charts(&self) -> impl Iterator<Item = &String> {
        self.entries.keys()
    }

    /// The versions of one chart.
    pub fn versions(&self, chart: &str) -> impl Iterator<Item = &Entry> + Clone {
        self.entries.get(chart).into_iter().flatten().flatten().flatten()
    }
}

impl Entry {
    /// The address of the archive, which may be relative to the repository.
    pub fn address(&self) -> Option<&str> {
        self.urls.as_ref()?.first().map(String::as_str)
    }

    /// The digest of its archive, if the index gives one.
    pub fn digest(&self) -> Option<String> {
        let hex = self.digest.as_ref()?.trim_start_matches("sha256:");
        (hex.len() == 64).then(|| format!("sha256:{}", hex.to_ascii_lowercase()))
    }
}
