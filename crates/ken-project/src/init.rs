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

/// Makes `folder` a module, with a first program if it has no KCL yet. Gives the files that it created.
pub fn init(folder: &Path) -> Result<Vec<PathBuf>> {
    let found = fs::create_dir_all(folder).and_then(|()| Ok((fs::canonicalize(folder)?, kcl_files(folder)?)));
    let (real, programs) = found.map_err(|error| cannot_write(folder, &error))?;
    let name = real.file_name().map_or("app".into(), |name| name.to_string_lossy());
    let name = name.replace(|character: char| !character.is_ascii_alphanumeric() && character != '-', "_");
    let manifest = format!("[package]\nname = \"{name}\"\nversion = \"0.1.0\"\n");

    let files = [("kcl.mod", manifest.as_str())]
        .into_iter()
        .chain(programs.is_empty().then_some(("main.k", PROGRAM)));
    let mut created = Vec::new();
    for (name, content) in files.filter(|(name, _)| fs::symlink_metadata(folder.join(name)).is_err()) {
        replace_file(&folder.join(name), content.as_bytes())?;
        created.push(folder.join(name));
    }
    Ok(created)
}
