//! The files that `ken vet` is told to leave out.

use std::path::{Path, PathBuf};

use glob::Pattern;
use ken_host::{Failure, Outcome};
use ken_project::relative;

use crate::config::Config;

/// Patterns of paths, each with the folder that it starts at.
pub struct Excluded(Vec<(PathBuf, Pattern)>);

impl Excluded {
    /// The patterns of `--exclude`, and those of `config`. One without a `/` matches a name at any depth.
    pub fn new(flags: &[String], config: Option<&Config>, work_dir: &Path) -> Outcome<Excluded> {
        let of_config = config
            .iter()
            .flat_map(|config| config.exclude.iter().map(|pattern| (config.folder.as_path(), pattern)));
        let mut patterns = Vec::new();
        for (start, written) in flags.iter().map(|pattern| (work_dir, pattern)).chain(of_config) {
            let text = written.trim_end_matches('/');
            let text = if Path::new(text).is_absolute() {
                relative(Path::new(text), start).to_string_lossy().into_owned()
            } else if text.contains('/') {
                text.trim_start_matches("./").to_owned()
            } else {
                format!("**/{text}")
            };
            let pattern = Pattern::new(&text)
                .map_err(|error| Failure::usage(format!("`{written}` is no pattern: {}", error.msg)))?;
            patterns.push((start.to_owned(), pattern));
        }
        Ok(Excluded(patterns))
    }

    /// Whether the absolute `path`, or a folder that holds it, is left out.
    pub fn covers(&self, path: &Path) -> bool {
        let options = glob::MatchOptions { require_literal_separator: true, ..glob::MatchOptions::new() };
        self.0.iter().any(|(start, pattern)| {
            relative(path, start)
                .ancestors()
                .any(|above| above.file_name().is_some() && pattern.matches_path_with(above, options))
        })
    }

    /// Whether nothing is left out.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
