//! A chart's `.helmignore`.
//!
//! ken applies it while it reads the folder, as Flux does. Left to helm, it would also hit the dependencies that ken
//! adds, and an ignored folder would be copied for nothing.

use glob::{MatchOptions, Pattern};

/// The name of the file.
pub const FILE: &str = ".helmignore";

/// The rules of one file, in order.
#[derive(Default)]
pub struct Ignore(Vec<Rule>);

struct Rule {
    pattern: Pattern,
    is_negated: bool,
    is_for_folders: bool,
    /// Whether the rule is matched against the whole path, and not only the last name.
    is_anchored: bool,
}

impl Ignore {
    /// Reads the text of a `.helmignore`.
    pub fn parse(text: &str) -> Ignore {
        let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim);
        Ignore(
            lines.filter(|line| !line.is_empty() && !line.starts_with('#')).filter_map(Rule::parse).collect(),
        )
    }

    /// Whether `path`, from the chart's folder, is left out. Unlike git, Helm reads `!x` as "all but x".
    pub fn covers(&self, path: &str, is_folder: bool) -> bool {
        let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
        self.0.iter().any(|rule| {
            let subject = if rule.is_anchored { path } else { ken_source::path::file_name(path) };
            let matches = (is_folder || !rule.is_for_folders) && rule.pattern.matches_with(subject, options);
            matches != rule.is_negated
        })
    }
}

impl Rule {
    fn parse(line: &str) -> Option<Rule> {
        let text = line.strip_prefix('!').unwrap_or(line);
        let path = text.strip_suffix('/').unwrap_or(text);
        Some(Rule {
            pattern: Pattern::new(&path.trim_start_matches('/').replace("[^", "[!")).ok()?,
            is_negated: line.starts_with('!'),
            is_for_folders: text.ends_with('/'),
            is_anchored: path.contains('/'),
        })
    }
}
