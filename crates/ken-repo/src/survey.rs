//! Walks a folder, and sorts its files by what they are.

use std::collections::{BTreeMap, HashSet};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use ken_host::files::is_code;
use ken_host::{Outcome, snapshot};
use ken_project::cannot_read;
use ken_source::path::is_yaml_or_json;
use walkdir::WalkDir;

use crate::checkout::Checkout;
use crate::kustomize::is_kustomization;
use crate::recognise;

/// What is in and below one folder. Paths are absolute, and lead through the links that the walk took.
#[derive(Default)]
pub struct Survey {
    /// The YAML and JSON files that are meant for a cluster, outside charts. Unreadable files are included.
    pub manifests: Vec<PathBuf>,
    /// The folders that have a kustomization.
    pub kustomizations: Vec<PathBuf>,
    /// The folders that may be KCL programs.
    pub code: BTreeMap<PathBuf, Code>,
    /// The folders of charts, without the charts inside them.
    pub charts: Vec<PathBuf>,
    /// Every file but the hidden ones.
    pub files: Vec<PathBuf>,
    /// How many YAML and JSON files are no manifests.
    pub other_data: usize,
    /// How many files and folders the user has excluded.
    pub excluded: usize,
}

/// The KCL of one folder.
#[derive(Default)]
pub struct Code {
    /// Its `.k` files without the tests, and what names its entries.
    pub files: Vec<PathBuf>,
    /// Whether a main.k, a kcl.yaml or a profile says that it is meant to be run.
    pub is_declared: bool,
}

/// What a walk leaves out.
pub struct Exclusions<'a> {
    /// What git ignores. It is no part of a change.
    pub untracked: &'a HashSet<PathBuf>,
    /// Whether the user has excluded this path.
    pub is_excluded: &'a (dyn Fn(&Path) -> bool + Sync),
}

impl Survey {
    /// Surveys the folder `root`.
    pub fn of(root: &Path, checkout: &Checkout, exclusions: &Exclusions) -> Outcome<Survey> {
        let mut survey = Survey::default();
        survey.walk(root, checkout, exclusions, &mut HashSet::new())?;
        let charts =
            survey.files.iter().filter(|file| file.ends_with("Chart.yaml")).filter_map(|file| file.parent());
        let charts: HashSet<_> = charts.collect();
        let outermost =
            charts.iter().filter(|chart| !chart.ancestors().skip(1).any(|above| charts.contains(above)));
        survey.charts = outermost.map(|chart| chart.to_path_buf()).collect();
        survey.charts.sort();
        for file in survey.files.clone() {
            survey.sort_in(file, checkout);
        }
        Ok(survey)
    }

    /// The chart that `file` is a part of.
    pub fn chart_of(&self, file: &Path) -> Option<&PathBuf> {
        file.ancestors().find_map(|above| {
            Some(&self.charts[self.charts.binary_search_by(|chart| chart.as_path().cmp(above)).ok()?])
        })
    }

    fn walk(
        &mut self,
        top: &Path,
        checkout: &Checkout,
        exclusions: &Exclusions,
        followed: &mut HashSet<PathBuf>,
    ) -> Outcome {
        let mut entries = WalkDir::new(top).min_depth(1).sort_by_file_name().into_iter();
        while let Some(entry) = entries.next() {
            let entry = entry.map_err(|error| {
                let name = checkout.name_of(error.path().unwrap_or(top));
                cannot_read(Path::new(&name), &error.into_io_error().unwrap_or(ErrorKind::Other.into()))
            })?;
            let path = entry.path();
            let is_linked_folder = entry.path_is_symlink() && path.is_dir();
            let is_folder = is_linked_folder || entry.file_type().is_dir();
            let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
            let is_passed_over =
                is_hidden || exclusions.untracked.contains(path) || (is_folder && is_derived(path));
            let is_excluded = !is_passed_over && (exclusions.is_excluded)(path);
            self.excluded += usize::from(is_excluded);
            if is_passed_over || is_excluded {
                if entry.file_type().is_dir() {
                    entries.skip_current_dir();
                }
            } else if is_linked_folder {
                // Each link is followed once, however many ways lead to it, and none that leads back to itself.
                let home = path.parent().and_then(|parent| parent.canonicalize().ok()).unwrap_or_default();
                let leads_back = path.canonicalize().is_ok_and(|target| home.starts_with(target));
                if !leads_back && followed.insert(home.join(entry.file_name())) {
                    self.walk(path, checkout, exclusions, followed)?;
                }
            } else if entry.file_type().is_file()
                || (entry.path_is_symlink() && (path.is_file() || !path.exists()))
            {
                // Reading a pipe could block for ever. A broken link is reported when it is read.
                self.files.push(entry.into_path());
            }
        }
        Ok(())
    }

    fn sort_in(&mut self, file: PathBuf, checkout: &Checkout) {
        let folder = file.parent().unwrap_or(&file).to_owned();
        let name = file.file_name().unwrap_or_default().to_string_lossy().into_owned();
        if is_kustomization(&file) {
            self.kustomizations.push(folder);
            self.kustomizations.dedup();
        } else if name == "kcl.yaml" || (name == "kcl.mod" && names_entries(&file)) {
            let code = self.code.entry(folder).or_default();
            code.is_declared = true;
            code.files.push(file);
        } else if is_code(&file) && !name.ends_with("_test.k") {
            let code = self.code.entry(folder).or_default();
            code.is_declared |= name == "main.k";
            code.files.push(file);
        } else if is_yaml_or_json(&name) {
            let is_manifest = self.chart_of(&file).is_none()
                && checkout.text(&file).map_or(true, |text| recognise::is_manifest(text.text()));
            if is_manifest { self.manifests.push(file) } else { self.other_data += 1 }
        }
    }
}

fn names_entries(manifest: &Path) -> bool {
    let content = ken_project::read_regular(manifest, true).unwrap_or_default();
    String::from_utf8_lossy(&content)
        .lines()
        .any(|line| line.trim_start().trim_start_matches("profile.").starts_with("entries"))
}

/// Whether ken itself has filled `folder`: with a snapshot, packages, imported CRDs or the results of tests.
fn is_derived(folder: &Path) -> bool {
    let is_beside = |name: &str| folder.with_file_name(name).exists();
    folder.join(snapshot::INDEX).exists()
        || folder.ends_with(ken_source::stored_crds::FOLDER)
        || folder.ends_with(ken_source::kept_schemas::FOLDER)
        || (folder.ends_with("vendor") && is_beside("kcl.mod"))
        || (folder.ends_with("golden") && is_beside("ken-test.yaml"))
}
