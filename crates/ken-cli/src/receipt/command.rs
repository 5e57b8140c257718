//! A render's command line, in a form that holds wherever the module is.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use ken::{Diagnostic, Format, Options};
use ken_project::Request;
use serde::{Deserialize, Serialize};

use super::codes::BAD_RECEIPT;
use crate::console::Outcome;
use crate::schema_args::SchemaArgs;

/// Relative paths start at the module's folder.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Command {
    work_dir: String,
    entries: Vec<String>,
    /// Without a list, kcl.yaml is read if it is there.
    settings: Option<Vec<String>>,
    externals: BTreeMap<String, String>,
    vendor: bool,
    crds: Vec<String>,
    kube_version: String,
    allow_unknown_kinds: bool,
    allow_empty: bool,
    path_selectors: Vec<String>,
    format: OutputFormat,
    disable_none: bool,
    sort_keys: bool,
    show_hidden: bool,
    strict_range_check: bool,
    debug: bool,
    max_steps: u64,
    max_memory: usize,
    max_depth: usize,
    max_output: usize,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum OutputFormat {
    Yaml,
    Json,
}

impl Command {
    pub fn record(request: &Request, schemas: &SchemaArgs, module: &Path) -> Command {
        let Request { work_dir, entries, options, .. } = request;
        let name = |path: &PathBuf| portable(path, work_dir, module);
        let is_inside = work_dir.starts_with(module);
        let is_folder = matches!(entries.as_slice(), [only] if work_dir.join(only).is_dir());
        let settings = if !request.settings.is_empty() {
            Some(request.settings.iter().map(name).collect())
        } else if request.only_named_settings {
            Some(Vec::new())
        } else if !is_inside && !is_folder && !entries.is_empty() {
            // Named files take the working directory's settings, and that folder is no part of the module.
            let usual = PathBuf::from("kcl.yaml");
            Some(work_dir.join(&usual).exists().then(|| name(&usual)).into_iter().collect())
        } else {
            None
        };
        let here = name(&PathBuf::from("."));
        Command {
            entries: if entries.is_empty() { vec![here.clone()] } else { entries.iter().map(name).collect() },
            work_dir: if is_inside { here } else { ".".to_owned() },
            settings,
            externals: request.externals.iter().map(|(package, at)| (package.clone(), name(at))).collect(),
            vendor: request.stores.is_empty(),
            crds: schemas.crds.iter().map(name).collect(),
            kube_version: schemas.kube_version.to_string(),
            allow_unknown_kinds: schemas.allow_unknown_kinds,
            allow_empty: options.allow_empty,
            path_selectors: options.path_selectors.clone(),
            format: if options.format == Format::Json { OutputFormat::Json } else { OutputFormat::Yaml },
            disable_none: options.disable_none,
            sort_keys: options.sort_keys,
            show_hidden: options.show_hidden,
            strict_range_check: options.strict_range_check,
            debug: options.debug,
            max_steps: options.limits.steps,
            max_memory: options.limits.memory,
            max_depth: options.limits.depth,
            max_output: options.limits.output,
        }
    }

    /// The same command for the module in `module`. `options` has the arguments and overrides.
    pub fn replay(&self, module: &Path, mut options: Options) -> Outcome<(Request, SchemaArgs)> {
        let real = |path: &String| resolve(&module.join(path));
        options.allow_empty = self.allow_empty;
        options.path_selectors.clone_from(&self.path_selectors);
        options.format = match self.format {
            OutputFormat::Yaml => Format::Yaml,
            OutputFormat::Json => Format::Json,
        };
        options.disable_none = self.disable_none;
        options.sort_keys = self.sort_keys;
        options.show_hidden = self.show_hidden;
        options.strict_range_check = self.strict_range_check;
        options.debug = self.debug;
        options.limits.steps = self.max_steps;
        options.limits.memory = self.max_memory;
        options.limits.depth = self.max_depth;
        options.limits.output = self.max_output;
        options.leak = true;
        let kube_version = self.kube_version.parse().map_err(|error| {
            Diagnostic::error(
                BAD_RECEIPT,
                format!("the receipt's Kubernetes release cannot be used: {error}"),
            )
        })?;
        let request = Request {
            work_dir: real(&self.work_dir),
            entries: self.entries.iter().map(|entry| module.join(entry)).collect(),
            settings: self.settings.iter().flatten().map(real).collect(),
            only_named_settings: self.settings.is_some(),
            externals: self.externals.iter().map(|(package, at)| (package.clone(), real(at))).collect(),
            stores: if self.vendor { Vec::new() } else { ken_project::stores() },
            options,
            ..Request::default()
        };
        let crds = self.crds.iter().map(real).collect();
        Ok((request, SchemaArgs { crds, kube_version, allow_unknown_kinds: self.allow_unknown_kinds }))
    }

    /// The places outside the module that were named by absolute paths, and so do not move with it.
    pub fn fixed_places(&self) -> impl Iterator<Item = &Path> {
        let named = self.crds.iter().chain(self.settings.iter().flatten());
        named.map(Path::new).filter(|path| path.is_absolute())
    }
}

/// `path` with no link or `..` among its folders. A link to a file keeps its own name.
pub fn resolve(path: &Path) -> PathBuf {
    let in_real_folder = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    let resolved = if path.is_dir() { path.canonicalize().ok() } else { in_real_folder() };
    resolved.unwrap_or_else(|| path.to_owned())
}

/// `typed` as seen from the module, unless it is absolute and elsewhere.
fn portable(typed: &Path, work_dir: &Path, module: &Path) -> String {
    let real = resolve(&work_dir.join(typed));
    if typed.is_absolute() && !real.starts_with(module) {
        return real.display().to_string();
    }
    relative(&real, module)
}

pub fn relative(path: &Path, folder: &Path) -> String {
    let shared = path.components().zip(folder.components()).take_while(|(left, right)| left == right).count();
    let up = std::iter::repeat_n(Component::ParentDir, folder.components().count() - shared);
    let way: PathBuf = up.chain(path.components().skip(shared)).collect();
    if way.as_os_str().is_empty() { ".".to_owned() } else { way.display().to_string() }
}
