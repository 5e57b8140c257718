//! `ken-import.lock`: which files the imports into a folder generated, and from which inputs.
//!
//! An import is responsible only for the inputs that it reads. After `ken import crds`, with `a.yaml` and `b.yaml`,
//! `ken import crds/a.yaml` removes what `a.yaml` no longer generates, and leaves all of `b.yaml`. `ken import crds`
//! covers both, even once `b.yaml` is deleted. Earlier imports that share no file with the new one are never touched.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use ken_source::stored_crds;
use serde::{Deserialize, Serialize};

pub(super) const VERSION: u32 = 1;

type Names = BTreeSet<String>;

#[derive(Default, Deserialize, Serialize)]
pub(super) struct Lock {
    pub version: u32,
    /// The files of each import.
    pub imports: BTreeSet<Names>,
    /// A file that is in none of these has inputs that are not known.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    origins: Vec<Origin>,
}

/// Files that were generated from the same inputs.
#[derive(Deserialize, Serialize)]
struct Origin {
    inputs: Names,
    files: Names,
}

/// The files and folders that the user named for an import.
#[derive(Default)]
pub struct Arguments {
    /// As seen from the working directory.
    pub paths: Vec<String>,
    /// Whether one of them is a folder.
    pub has_folder: bool,
}

/// The effect of a new import on the earlier ones.
#[derive(Default)]
pub(super) struct Succession {
    pub lock: Lock,
    /// The files that the import's inputs no longer generate.
    pub stale: Names,
    /// How many files other inputs generated in the same import.
    pub left: usize,
    /// The files that the import generates and that also hold another input's code, each with that input.
    pub shared: BTreeMap<String, String>,
}

impl Arguments {
    fn cover(&self, input: &str) -> bool {
        let is_inside = |folder: &str| match folder {
            "." => !input.starts_with("../"),
            _ => Path::new(input).starts_with(folder),
        };
        self.paths.iter().any(|path| is_inside(path))
    }

    /// Whether the new import replaces `origin`. `is_alone` says that `origin` is the whole of an earlier import.
    fn replace(&self, origin: &Origin, is_alone: bool, listed: &Names) -> bool {
        let crds: Vec<_> = origin.files.iter().filter(|file| file.starts_with(stored_crds::FOLDER)).collect();
        if !crds.is_empty() && crds.iter().all(|crd| listed.contains(*crd)) {
            // The same kinds, perhaps from a file with a new name.
            return true;
        }
        if origin.inputs.is_empty() {
            return self.has_folder || self.paths.is_empty();
        }
        if origin.inputs.iter().any(|input| self.cover(input)) {
            return self.other_input(origin).is_none();
        }
        is_alone && crds.is_empty()
    }

    /// An input of `origin` that is still there, and is not read now.
    fn other_input<'a>(&self, origin: &'a Origin) -> Option<&'a String> {
        origin.inputs.iter().find(|input| !self.cover(input) && Path::new(input).exists())
    }
}

impl Lock {
    /// Adds an import, given the inputs of each of its files.
    pub(super) fn succeed(&self, files: &BTreeMap<&str, &Names>, arguments: &Arguments) -> Succession {
        let listed: Names = files.keys().map(|file| (*file).to_owned()).collect();
        let mut inputs_of: BTreeMap<&str, &Names> = BTreeMap::new();
        for origin in &self.origins {
            inputs_of.extend(origin.files.iter().map(|file| (file.as_str(), &origin.inputs)));
        }
        let unknown = Names::new();
        let mut next = Succession::default();
        let mut import = listed.clone();
        for earlier in &self.imports {
            if earlier.is_disjoint(&listed) {
                next.lock.imports.insert(earlier.clone());
                continue;
            }
            let inputs = |file: &str| inputs_of.get(file).copied().unwrap_or(&unknown);
            let origins = grouped(earlier.iter().map(|file| (file.as_str(), inputs(file))));
            for origin in &origins {
                let others = origin.files.difference(&listed).cloned();
                if arguments.replace(origin, origins.len() == 1, &listed) {
                    next.stale.extend(others);
                    continue;
                }
                import.extend(others);
                let is_read_in_part = origin.inputs.iter().any(|input| arguments.cover(input));
                if is_read_in_part && let Some(other) = arguments.other_input(origin) {
                    next.shared
                        .extend(origin.files.intersection(&listed).map(|file| (file.clone(), other.clone())));
                }
            }
        }
        next.left = import.len() - listed.len();
        next.lock.imports.insert(import);
        inputs_of.extend(files);
        inputs_of.retain(|file, inputs| !inputs.is_empty() && !next.stale.contains(*file));
        next.lock.origins = grouped(inputs_of);
        next.lock.version = VERSION;
        next
    }
}

fn grouped<'a>(files: impl IntoIterator<Item = (&'a str, &'a Names)>) -> Vec<Origin> {
    let mut groups: BTreeMap<&Names, Names> = BTreeMap::new();
    for (file, inputs) in files {
        groups.entry(inputs).or_default().insert(file.to_owned());
    }
    groups.into_iter().map(|(inputs, files)| Origin { inputs: inputs.clone(), files }).collect()
}
