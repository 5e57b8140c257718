//! What a KCLRun or a KCLArtifact asks its controller to render.

use std::path::{Path, PathBuf};

use ken::Json;
use ken_host::Invocation;
use ken_host::kclrun::Config;
use ken_object::json::{list, text};
use ken_object::{Object, sops};
use serde::Deserialize;

use super::index::{Index, Key, binary_data_of, data_of};
use crate::artifact::Artifact;

/// The program of a KCLRun, on disk.
pub struct RunProgram {
    /// The folder that the controller would work in.
    pub folder: PathBuf,
    /// The program's flags. Its entries and settings files are absolute.
    pub invocation: Invocation,
    /// The arguments that are not text, and that the program therefore may not read.
    pub binary: Vec<String>,
    /// The Secrets that gave arguments.
    pub secrets: Vec<Object>,
}

/// The ConfigMaps and Secrets that `run` takes arguments from, and whether each is required.
pub fn sources_of(run: &Json) -> impl Iterator<Item = (Key, bool)> {
    let references = list(&run["spec"]["argumentsReferences"]).iter();
    references.map(|reference| (Key::referred(reference, run), reference["optional"] != true))
}

/// The program of `run`, or why it cannot be rendered here.
pub fn program(run: &Json, artifact: &Artifact, index: &Index) -> Result<RunProgram, String> {
    if !artifact.is_on_disk() {
        return Err("its program is in a generated artifact".to_owned());
    }
    let config = Option::<Config>::deserialize(&run["spec"]["config"]);
    let config = config.map_err(|_| "its `config` is malformed")?.unwrap_or_default();

    let mut arguments = Vec::new();
    let mut binary = Vec::new();
    let mut secrets = Vec::new();
    for (key, is_required) in sources_of(run) {
        let source = match index.find(&key) {
            Some(source) => source,
            None if is_required => {
                return Err(format!("it takes arguments from {key}, which is only in the cluster"));
            }
            None => continue,
        };
        for (name, value) in data_of(source).into_iter().chain(binary_data_of(source)) {
            binary.retain(|earlier| earlier != name);
            match value {
                Some(value) => arguments.push((name.to_owned(), value)),
                None if sops::is_encrypted(&source.data) => {
                    return Err(format!("it takes arguments from {key}, which is encrypted"));
                }
                None => binary.push(name.to_owned()),
            }
        }
        secrets.extend((source.kind() == "Secret").then(|| source.clone()));
    }
    for written in &config.arguments {
        let (name, value) = written.split_once('=').ok_or("one of its arguments is not NAME=VALUE")?;
        binary.retain(|earlier| earlier != name);
        arguments.push((name.to_owned(), value.to_owned()));
    }

    let path = artifact.path_of(text(&run["spec"]["path"]));
    let folder = if path.is_dir() { &path } else { path.parent().unwrap_or(Path::new("/")) }.to_owned();
    let mut invocation = config.invocation(vec![path.clone()], arguments);
    // The controller works in that folder, and ken in the user's.
    let usual = Some(PathBuf::from("kcl.yaml")).filter(|name| path.is_file() && folder.join(name).exists());
    if invocation.settings.is_some() || path.is_file() {
        let settings = invocation.settings.take().unwrap_or_else(|| usual.into_iter().collect());
        invocation.settings = Some(settings.iter().map(|file| folder.join(file)).collect());
    }
    if !invocation.paths().all(|path| artifact.boundary.holds(path)) {
        return Err("its path or its settings lead outside the repository".to_owned());
    }
    invocation.options.allow_empty = true;
    Ok(RunProgram { folder, invocation, binary, secrets })
}
