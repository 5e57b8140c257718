//! Writes the files of a new project, for `ken init`.

use std::fs;
use std::path::{Path, PathBuf};

use crate::entries::kcl_files;
use crate::write::cannot_write;
use crate::{Result, replace_file};

const PROGRAM: &str = r#"# Print the manifests with `ken render`, or for another environment with `ken render -D env=prod`.
_env = option("env", default="dev")

settings = {
    apiVersion = "v1"
    kind = "ConfigMap"
    metadata.name = "settings"
    data.LOG_LEVEL = "info" if _env == "prod" else "debug"
}
"#;

const TESTS: &str = r#"# Run these with `ken test`.
test_dev_logs_everything = lambda {
    assert settings.data.LOG_LEVEL == "debug"
}

# An invariant is called with each object that `ken render` prints.
invariant_nothing_runs_in_kube_system = lambda object {
    assert object.metadata.namespace != "kube-system", "that namespace belongs to the cluster"
}
"#;

/// The package `ken`, which is plain KCL.
const SCHEMAS: [(&str, &str); 5] = [
    ("component.k", include_str!("../../../stdlib/ken/component.k")),
    ("content_hash.k", include_str!("../../../stdlib/ken/content_hash.k")),
    ("field.k", include_str!("../../../stdlib/ken/field.k")),
    ("merge.k", include_str!("../../../stdlib/ken/merge.k")),
    ("seam.k", include_str!("../../../stdlib/ken/seam.k")),
];

/// A Composition's project. The files end in `.txt` here, so that no tool takes them for a part of ken's own.
const COMPOSITION: [(&str, &str); 7] = [
    ("composition.yaml", include_str!("../templates/composition/composition.yaml.txt")),
    ("xr.yaml", include_str!("../templates/composition/xr.yaml.txt")),
    ("ken-test.yaml", include_str!("../templates/composition/ken-test.yaml.txt")),
    ("safety_test.k", include_str!("../templates/composition/safety_test.k.txt")),
    ("function/kcl.mod", include_str!("../templates/composition/function/kcl.mod.txt")),
    ("function/api.k", include_str!("../templates/composition/function/api.k.txt")),
    ("function/main.k", include_str!("../templates/composition/function/main.k.txt")),
];

/// Makes `folder` a module, with a first program and its tests if it has no KCL yet. Gives the files that it created.
pub fn init(folder: &Path) -> Result<Vec<PathBuf>> {
    let found = fs::create_dir_all(folder).and_then(|()| Ok((fs::canonicalize(folder)?, kcl_files(folder)?)));
    let (real, programs) = found.map_err(|error| cannot_write(folder, &error))?;
    let name = real.file_name().map_or("app".into(), |name| name.to_string_lossy());
    let name = name.replace(|character: char| !character.is_ascii_alphanumeric() && character != '-', "_");
    let manifest = format!("[package]\nname = \"{name}\"\nversion = \"0.1.0\"\n");

    let mut files = vec![("kcl.mod", manifest.as_str())];
    if programs.is_empty() {
        files.extend([("main.k", PROGRAM), ("main_test.k", TESTS)]);
    }
    create(folder, files.into_iter())
}

/// Starts a Crossplane Composition in `folder`, unless it has one. Gives the files that it created.
pub fn init_composition(folder: &Path) -> Result<Vec<PathBuf>> {
    if ["composition.yaml", "composition.yml", "composition.k"].iter().any(|name| folder.join(name).exists())
    {
        return Ok(Vec::new());
    }
    let function = folder.join("function");
    fs::create_dir_all(&function).map_err(|error| cannot_write(&function, &error))?;
    create(folder, COMPOSITION.into_iter())
}

/// Copies the package `ken` into the module `folder`. Gives the files that it created.
pub fn add_schemas(folder: &Path) -> Result<Vec<PathBuf>> {
    let package = folder.join("ken");
    fs::create_dir_all(&package).map_err(|error| cannot_write(&package, &error))?;
    create(&package, SCHEMAS.into_iter())
}

fn create<'a>(folder: &Path, files: impl Iterator<Item = (&'a str, &'a str)>) -> Result<Vec<PathBuf>> {
    let mut created = Vec::new();
    for (name, content) in files.filter(|(name, _)| fs::symlink_metadata(folder.join(name)).is_err()) {
        replace_file(&folder.join(name), content.as_bytes())?;
        created.push(folder.join(name));
    }
    Ok(created)
}
