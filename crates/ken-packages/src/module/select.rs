//! Chooses the files of a module that go into its package.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};
use ken::Diagnostic;
use ken_project::packages::{Lock, Manifest, files_below, folder_name, is_git_metadata};
use ken_source::Span;

use super::vendor;
use crate::git::WorkTree;
use crate::{Module, Result, codes};

const MANIFEST: &str = "kcl.mod";
/// A warning names this many files, and counts the rest.
const MOST_NAMED: usize = 10;

impl Module {
    /// The files to pack, in the order of the sum. A warning names each file that is left out unasked.
    pub(super) fn select(
        &self,
        tree: WorkTree,
        manifest: &Manifest,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<BTreeSet<PathBuf>> {
        let root = &self.place.folder;
        let include = patterns(&manifest.include)?;
        let exclude = patterns(&manifest.exclude)?;
        let mut vendored = vendor::copies_of(root, &Lock::read(root, &self.place)?);
        vendored.extend(self.vendored.iter().cloned());
        let vendored: Vec<_> = vendored.iter().filter_map(|folder| folder.strip_prefix(root).ok()).collect();
        let package_of = |name: &Path| vendored.iter().copied().find(|folder| name.starts_with(folder));
        let is_wanted = |name: &PathBuf| {
            // A part of a vendored package would not pass verification, so patterns take it or leave it whole.
            let subject = package_of(name).unwrap_or(name);
            !is_git_metadata(name)
                && !matches(&exclude, subject)
                && (include.is_empty() || matches(&include, subject))
        };

        let (mut skipped, packed): (Vec<_>, Vec<_>) = (tree.kept.into_iter().filter(is_wanted))
            .partition(|name| is_archive_or_repository(name) && package_of(name).is_none());
        let own_archives = folder_name(manifest.name.as_deref().unwrap_or_default(), Some(""));
        skipped.retain(|name| {
            let file = name.file_name().unwrap_or_default().to_string_lossy();
            !(file.starts_with(&own_archives) && file.ends_with(".tar"))
        });
        let warning = left_out(&skipped, "as an archive or a file of git's");
        warnings.extend(warning.map(|warning| warning.hint("rename it to pack it, or list it in `exclude`")));

        let mut ignored = tree.ignored_code;
        ignored.retain(|name| is_wanted(name) && !name.starts_with("vendor"));
        let warning = left_out(&ignored, "because git ignores it");
        warnings.extend(warning.map(|warning| warning.hint("`git add --force` it, or list it in `exclude`")));
        if tree.is_ignored {
            let message =
                "git ignores the whole module, so only the `.gitignore` files within it are followed";
            warnings.push(Diagnostic::warning(codes::CANNOT_PUBLISH, message));
        }

        let mut names = BTreeSet::from_iter(packed);
        names.insert(MANIFEST.into());
        for folder in &self.vendored {
            let place = folder.strip_prefix(root).unwrap_or(folder);
            let files = files_below(folder, |name| !is_git_metadata(name))?;
            names.extend(files.iter().map(|name| place.join(name)));
        }
        Ok(names)
    }
}

/// True of `old.tar.gz`, `mirror.git/HEAD` and `.git-credentials`, and false of `a.target.json`. A KCL file never
/// counts, since the package would be broken without it.
fn is_archive_or_repository(name: &Path) -> bool {
    let is_marked = |part: &str| {
        part.starts_with(".git") || part.split('.').skip(1).any(|ending| ["tar", "git"].contains(&ending))
    };
    name.extension().is_none_or(|extension| extension != "k")
        && name.iter().any(|part| is_marked(&part.to_string_lossy()))
}

fn left_out(names: &[PathBuf], why: &str) -> Option<Diagnostic> {
    if names.is_empty() {
        return None;
    }
    let mut shown: Vec<_> = names.iter().take(MOST_NAMED).map(|name| name.display().to_string()).collect();
    if names.len() > MOST_NAMED {
        shown.push(format!("and {} more", names.len() - MOST_NAMED));
    }
    Some(Diagnostic::warning(codes::CANNOT_PUBLISH, format!("this is left out {why}: {}", shown.join(", "))))
}

fn patterns(written: &[(String, Span)]) -> Result<Vec<Pattern>> {
    let pattern = |(text, span): &(String, Span)| {
        Pattern::new(text.trim_start_matches("./").trim_matches('/')).map_err(|error| {
            let message = format!("{text:?} is no pattern");
            Diagnostic::error(codes::CANNOT_PUBLISH, message).at(*span, error.msg).into()
        })
    };
    written.iter().map(pattern).collect()
}

/// Whether a pattern matches `name`, or a folder that it is in.
fn matches(patterns: &[Pattern], name: &Path) -> bool {
    let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
    let mut places = name.ancestors().filter(|above| !above.as_os_str().is_empty());
    places.any(|place| patterns.iter().any(|pattern| pattern.matches_path_with(place, options)))
}
