//! Finds the files that a Kustomization's build reads, without building it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use ken::{Diagnostic, Json, SourceFile, Span};
use ken_object::json::{entries, list};
use serde_json::json;

use crate::artifact::{Artifact, Entry, normalised};
use crate::checkout::{Checkout, documents, documents_of_text};
use crate::codes::BAD_KUSTOMIZATION;

/// The names that kustomize looks for in a folder.
const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
/// The limit on nested bases. No real repository comes near it.
const DEEPEST: usize = 100;

/// Whether `path` is named as kustomize's own file.
pub fn is_kustomization(path: &Path) -> bool {
    FILE_NAMES.iter().any(|name| path.ends_with(name))
}

/// The kustomization file in `folder`, if there is one.
pub fn file_in(folder: &Path) -> Option<PathBuf> {
    FILE_NAMES.iter().map(|name| folder.join(name)).find(|path| path.is_file())
}

/// All that goes into one build. Paths are those of its [`Artifact`], unless they are called real.
#[derive(Clone, Default)]
pub struct Plan {
    /// The folder that is built.
    pub folder: PathBuf,
    /// The name of the build in messages.
    pub name: String,
    /// Each kustomization as kustomize is to get it, by its folder.
    pub kustomizations: BTreeMap<PathBuf, Json>,
    /// The real file behind each other input.
    pub files: BTreeMap<PathBuf, PathBuf>,
    /// Each path that leads through a link, and where it ends.
    pub links: BTreeMap<PathBuf, PathBuf>,
    /// The folders that a path passes through on its way up and down again.
    pub passed: BTreeSet<PathBuf>,
    /// The real files of the kustomizations, with their folders. One that is applied later stands earlier.
    pub layers: Vec<(PathBuf, PathBuf)>,
    /// The addresses that kustomize would download, and where each is written.
    pub remotes: Vec<(String, Span)>,
    /// Whether a kustomization names a file outside its own folder, which Flux allows.
    pub reads_across_folders: bool,
    /// The reasons why the plan cannot be built.
    pub faults: Vec<Diagnostic>,
}

/// What a kustomization uses a path for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Use {
    /// A manifest, or the folder of another kustomization.
    Resource,
    /// The settings of a built-in generator or transformer, which may name more files.
    Plugin,
    /// A patch, or a generator's input.
    Data,
}

impl Plan {
    /// The plan for `folder` of `artifact`. `edit` may change its kustomization. Without a kustomization file, the
    /// folder stands for the manifests in and below it, as in Flux.
    pub fn new(
        checkout: &Checkout,
        artifact: &Artifact,
        folder: &Path,
        edit: impl FnOnce(&mut Json),
    ) -> Plan {
        let name = if artifact.is_on_disk() {
            checkout.name_of(folder)
        } else {
            format!("@artifact{}", folder.display())
        };
        let plan = Plan { folder: folder.to_owned(), name, ..Plan::default() };
        let mut planner = Planner { checkout, artifact, plan, built_plugins: None, depth: 0 };
        match artifact.entry(folder) {
            Entry::Folder(resolved) => {
                planner.plan.folder.clone_from(&resolved);
                planner.kustomization(&resolved, edit);
            }
            _ => planner.plan.faults.push(artifact.boundary.outside(&planner.plan.name, Span::NONE)),
        }
        if let Some(span) = planner.built_plugins
            && planner.plan.reads_across_folders
        {
            // Such settings may be patched, so only kustomize's own restriction could keep their paths in the checkout.
            let message =
                "a build that reads files across folders cannot also take a plugin's settings from a folder";
            let fault = Diagnostic::error(BAD_KUSTOMIZATION, message).at(span, "");
            planner.plan.faults.push(fault.hint("name the file of the settings in place of its folder"));
        }
        planner.plan
    }

    /// Every real file that goes in.
    pub fn real_files(&self) -> impl Iterator<Item = &PathBuf> {
        self.files.values().chain(self.layers.iter().map(|(file, _)| file))
    }

    /// Whether the folder holds a Component, which only another kustomization can use.
    pub fn is_component(&self) -> bool {
        self.kustomizations.get(&self.folder).is_some_and(|settings| settings["kind"] == "Component")
    }
}

struct Planner<'a> {
    checkout: &'a Checkout,
    artifact: &'a Artifact,
    plan: Plan,
    /// Where a plugin's settings are taken from another build.
    built_plugins: Option<Span>,
    depth: usize,
}

/// The kustomization whose paths are being followed.
#[derive(Clone, Copy)]
struct Referrer<'a> {
    folder: &'a Path,
    file: Option<&'a SourceFile>,
}

impl Referrer<'_> {
    /// Where `reference` stands, as near as can be told.
    fn place_of(self, reference: &str) -> Span {
        let Some(file) = self.file else { return Span::NONE };
        let is_whole = |start: &usize| {
            !file.text()[..*start]
                .ends_with(|before: char| before.is_alphanumeric() || "/-_".contains(before))
        };
        match file.text().match_indices(reference).map(|(start, _)| start).find(is_whole) {
            Some(start) => {
                Span::new(file.base() + start as u32, file.base() + (start + reference.len()) as u32)
            }
            None => Span::point(file.base()),
        }
    }
}

impl Planner<'_> {
    fn kustomization(&mut self, folder: &Path, edit: impl FnOnce(&mut Json)) {
        let real = self.kustomization_file(folder);
        self.plan.layers.extend(real.clone().map(|file| (file, folder.to_owned())));
        let file = match real.map(|real| self.checkout.text(&real)).transpose() {
            Ok(file) => file,
            Err(failure) => return self.plan.faults.extend(failure.into_diagnostics()),
        };
        let mut settings = match file.as_deref().map(settings_in) {
            None => json!({"resources": self.manifests_below(folder, folder)}),
            Some(Ok(settings)) => settings,
            Some(Err(fault)) => return self.plan.faults.push(*fault),
        };
        edit(&mut settings);
        self.plan.kustomizations.insert(folder.to_owned(), settings.clone());

        let referrer = Referrer { folder, file: file.as_deref() };
        if !list(&settings["helmCharts"]).is_empty() {
            let fault = Diagnostic::error(
                BAD_KUSTOMIZATION,
                "ken does not let kustomize download and run charts",
            )
            .at(referrer.place_of("helmCharts"), "")
            .hint(
                "give ken the output of `kustomize build --enable-helm`, or use a HelmRelease and --charts",
            );
            self.plan.faults.push(fault);
        }
        // Components are applied after the resources, so they come first among the layers.
        let references = texts(&settings, &["components"])
            .into_iter()
            .rev()
            .chain(texts(&settings, &["resources", "bases"]));
        references.for_each(|reference| self.follow(referrer, reference, Use::Resource));
        for reference in texts(&settings, &["generators", "transformers", "validators"]) {
            self.follow(referrer, reference, Use::Plugin);
        }
        let parts = [
            "patches",
            "patchesjson6902",
            "replacements",
            "openapi",
            "configmapgenerator",
            "secretgenerator",
        ];
        values(&settings, &parts).into_iter().for_each(|part| self.follow_data(referrer, part));
        for reference in texts(&settings, &["patchesstrategicmerge", "crds", "configurations"]) {
            self.follow(referrer, reference, Use::Data);
        }
    }

    fn kustomization_file(&self, folder: &Path) -> Option<PathBuf> {
        FILE_NAMES.iter().find_map(|name| match self.artifact.entry(&folder.join(name)) {
            Entry::File { real, .. } => Some(real),
            _ => None,
        })
    }

    /// What Flux lists for a folder that has no kustomization, as seen from `top`.
    fn manifests_below(&self, folder: &Path, top: &Path) -> Vec<String> {
        let mut found = Vec::new();
        for path in self.artifact.list(folder) {
            let is_listed = match self.artifact.entry(&path) {
                Entry::Folder(_) if self.kustomization_file(&path).is_some() => true,
                Entry::Folder(_) => {
                    found.extend(self.manifests_below(&path, top));
                    false
                }
                Entry::Missing => false,
                Entry::File { .. } | Entry::Outside => {
                    path.extension().is_some_and(|extension| extension == "yaml" || extension == "yml")
                }
            };
            if is_listed {
                found.push(format!("./{}", ken_project::relative(&path, top).display()));
            }
        }
        found
    }

    /// Follows the paths in a patch's entry, a generator's, or the settings of a plugin.
    fn follow_data(&mut self, referrer: Referrer, part: &Json) {
        let mut references = texts(part, &["path", "paths", "env", "envs", "targetfilepath"]);
        let files = texts(part, &["files"]).into_iter();
        references.extend(files.map(|entry| entry.split_once('=').map_or(entry, |(_, path)| path)));
        references.extend(
            values(part, &["replacements"]).into_iter().flat_map(|replacement| texts(replacement, &["path"])),
        );
        references.into_iter().for_each(|reference| self.follow(referrer, reference, Use::Data));
    }

    fn follow(&mut self, referrer: Referrer, reference: &str, used: Use) {
        if is_inline(reference) {
            if used == Use::Plugin {
                self.follow_plugins(referrer, documents_of_text(reference));
            }
            return;
        }
        let span = || referrer.place_of(reference);
        let named = normalised(&referrer.folder.join(reference));
        let highest = highest_folder(referrer.folder, reference);
        let entry = if highest.is_some() { self.artifact.entry(&named) } else { Entry::Outside };
        self.plan.passed.extend(highest);
        match entry {
            Entry::Outside => self.plan.faults.push(self.artifact.boundary.outside(reference, span())),
            _ if is_remote(reference) && (reference.contains("://") || matches!(entry, Entry::Missing)) => {
                if used == Use::Plugin {
                    self.built_plugins = Some(span());
                }
                self.plan.remotes.push((reference.to_owned(), span()));
            }
            Entry::Missing => self.plan.faults.push(self.missing(reference, &named, span())),
            Entry::File { path, real } => {
                self.plan.reads_across_folders |= !path.starts_with(referrer.folder);
                self.note_link(named, &path);
                self.plan.files.insert(path, real.clone());
                if used == Use::Plugin {
                    self.follow_plugins(referrer, self.documents_in(&real));
                }
            }
            Entry::Folder(folder) => {
                self.note_link(named, &folder);
                self.follow_folder(referrer, reference, &folder, used);
            }
        }
    }

    fn follow_folder(&mut self, referrer: Referrer, reference: &str, folder: &Path, used: Use) {
        let cause = match used {
            Use::Data => Some("is a folder, and a file is needed here"),
            _ if self.kustomization_file(folder).is_none() => Some("has no kustomization.yaml"),
            _ if self.depth == DEEPEST => Some("is at the end of too long a chain of bases"),
            _ => None,
        };
        if let Some(cause) = cause {
            let fault = Diagnostic::error(BAD_KUSTOMIZATION, format!("{reference} {cause}"));
            return self.plan.faults.push(fault.at(referrer.place_of(reference), ""));
        }
        // kustomize itself reports a cycle.
        if !self.plan.layers.iter().any(|(_, known)| known == folder) {
            self.depth += 1;
            self.kustomization(folder, |_| ());
            self.depth -= 1;
        }
        if used == Use::Plugin {
            self.built_plugins = Some(referrer.place_of(reference));
            let inside = self.plan.files.iter().filter(|(path, _)| path.starts_with(folder));
            let settings: Vec<_> =
                inside.filter_map(|(_, real)| self.documents_in(real).ok()).flatten().collect();
            self.follow_plugins(referrer, Ok(settings));
        }
    }

    fn follow_plugins(&mut self, referrer: Referrer, settings: Result<Vec<Json>, String>) {
        match settings {
            Ok(mut settings) => {
                while let Some(plugin) = settings.pop() {
                    settings.extend_from_slice(list(&plugin["items"]));
                    // Other plugins are not run, and their fields need not be paths.
                    if plugin["apiVersion"] == "builtin" {
                        self.follow_data(referrer, &plugin);
                    }
                }
            }
            Err(why) => {
                let fault = Diagnostic::error(
                    BAD_KUSTOMIZATION,
                    format!("cannot read the settings of a plugin: {why}"),
                );
                self.plan.faults.push(fault.at(referrer.place_of("transformers"), ""));
            }
        }
    }

    fn documents_in(&self, real: &Path) -> Result<Vec<Json>, String> {
        let file = self.checkout.text(real).map_err(|failure| failure.to_string())?;
        documents(&file).map_err(|fault| fault.message)
    }

    fn note_link(&mut self, named: PathBuf, target: &Path) {
        if named != target {
            self.plan.links.insert(named, target.to_owned());
        }
    }

    fn missing(&self, reference: &str, named: &Path, span: Span) -> Diagnostic {
        let fault = Diagnostic::error(BAD_KUSTOMIZATION, format!("there is no file or folder {reference}"))
            .at(span, "");
        if self.artifact.is_on_disk() && named.exists() {
            return fault.hint("the Flux source leaves it out, by .sourceignore or `spec.ignore`");
        }
        let name_of = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let siblings = self.artifact.list(named.parent().unwrap_or(named));
        fault.suggest(&name_of(named), siblings.iter().map(|sibling| name_of(sibling)))
    }
}

fn settings_in(file: &SourceFile) -> Result<Json, Box<Diagnostic>> {
    let mut documents = documents(file)?.into_iter();
    match (documents.next().unwrap_or_else(|| json!({})), documents.next()) {
        (settings @ Json::Object(_), None) => Ok(settings),
        _ => {
            let fault = Diagnostic::error(BAD_KUSTOMIZATION, "a kustomization must be one YAML map");
            Err(fault.at(Span::point(file.base()), "").into())
        }
    }
}

/// The values under `keys`, with lists opened. Like kustomize, this takes a key in any case.
fn values<'a>(settings: &'a Json, keys: &[&str]) -> Vec<&'a Json> {
    let found =
        entries(settings).filter(|(key, _)| keys.contains(&key.to_uppercase().to_lowercase().as_str()));
    found
        .flat_map(|(_, value)| if value.is_array() { list(value) } else { std::slice::from_ref(value) })
        .collect()
}

fn texts<'a>(settings: &'a Json, keys: &[&str]) -> Vec<&'a str> {
    values(settings, keys).into_iter().filter_map(Json::as_str).filter(|text| !text.is_empty()).collect()
}

/// Whether `reference` is an inline object, and not a path. One that could also be read as a path out of its folder
/// does not count.
fn is_inline(reference: &str) -> bool {
    let is_object = |documents: Vec<Json>| documents.iter().all(Json::is_object);
    reference.contains(':')
        && highest_folder(Path::new("/"), reference).is_some()
        && documents_of_text(reference).is_ok_and(is_object)
}

fn is_remote(reference: &str) -> bool {
    let first = reference.split('/').next().unwrap_or_default();
    reference.contains("://") || first.contains('@') || first.starts_with("github.com")
}

/// The highest folder that `reference` passes from `folder`. There is none if it would leave the scratch folder.
fn highest_folder(folder: &Path, reference: &str) -> Option<PathBuf> {
    if reference.starts_with('/') || reference.to_lowercase().contains("file://") {
        return None;
    }
    let mut depth = 0_isize;
    let mut lowest = 0;
    for part in reference.split('/').filter(|part| !matches!(*part, "" | ".")) {
        depth += if part == ".." { -1 } else { 1 };
        lowest = lowest.min(depth);
    }
    folder.ancestors().nth(lowest.unsigned_abs()).map(Path::to_owned)
}
