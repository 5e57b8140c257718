//! Makes the tar file of a module. The same files always give the same bytes.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use ken::Diagnostic;
use ken_project::cannot_read;
use ken_project::packages::{Origin, files_below, folder_name, is_unsummed};
use sha2::{Digest, Sha256};

use crate::git::WorkTree;
use crate::{Module, Result, codes};

/// A package that is ready to be published.
#[derive(Debug)]
pub struct Archive {
    pub name: String,
    pub version: String,
    pub description: String,
    /// The sum that its users' locks will have.
    pub sum: String,
    pub tar: Vec<u8>,
    pub warnings: Vec<Diagnostic>,
}

impl Archive {
    /// The archive's usual file name, as in `app_0.1.0.tar`.
    pub fn file_name(&self) -> String {
        format!("{}.tar", folder_name(&self.name, Some(&self.version)))
    }
}

impl Module {
    /// Packs the files that neither git nor kcl.mod leaves out.
    pub fn pack(&self) -> Result<Archive> {
        self.pack_files(WorkTree::read(&self.place.folder)?)
    }

    /// Packs a module that came out of an archive, on which git's rules have no bearing.
    pub fn repack(&self) -> Result<Archive> {
        self.pack_files(WorkTree { kept: files_below(&self.place.folder, |_| true)?, ..WorkTree::default() })
    }

    fn pack_files(&self, tree: WorkTree) -> Result<Archive> {
        let root = &self.place.folder;
        let manifest = self.manifest()?;
        let (Some(name), Some(version)) = (manifest.name.clone(), manifest.version.clone()) else {
            return Err(refused("kcl.mod must have a `name` and a `version` in `[package]`").into());
        };
        let mut warnings = Vec::new();
        for need in &manifest.dependencies {
            match &need.origin {
                Origin::Path(path) if !fs::canonicalize(path).is_ok_and(|real| real.starts_with(root)) => {
                    let message =
                        format!("`{}` is a path outside the package, so its users will lack it", need.name);
                    let warning = Diagnostic::warning(codes::CANNOT_PUBLISH, message).at(need.span, "");
                    warnings.push(warning);
                }
                Origin::Remote(remote) if remote.login.is_some() => {
                    let error = refused(format!("the address of `{}` has credentials in it", need.name));
                    return Err(error.at(need.span, "").into());
                }
                _ => {}
            }
        }
        let names = self.select(tree, &manifest, &mut warnings)?;
        let mut tar = tar::Builder::new(Vec::new());
        let mut hasher = Sha256::new();
        let mut listed = HashSet::new();
        for name in &names {
            let content = content(root, name)?;
            let mut header = tar::Header::new_gnu();
            header.set_size(content.len() as u64);
            header.set_mode(0o644);
            header.set_uid(0);
            header.set_gid(0);
            header.set_mtime(0);
            header.set_entry_type(tar::EntryType::Regular);
            // KCL's tools make only the folders that an archive lists.
            let folders: Vec<_> =
                name.ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty()).collect();
            for folder in folders.into_iter().rev().filter(|folder| listed.insert(*folder)) {
                let mut header = header.clone();
                header.set_entry_type(tar::EntryType::Directory);
                header.set_mode(0o755);
                header.set_size(0);
                tar.append_data(&mut header, folder, std::io::empty())
                    .map_err(|error| cannot_read(folder, &error))?;
            }
            tar.append_data(&mut header, name, &content[..]).map_err(|error| cannot_read(name, &error))?;
            if !is_unsummed(name) {
                hasher.update(&content);
            }
        }
        let tar = tar.into_inner().map_err(|error| cannot_read(root, &error))?;
        let description = manifest.description.unwrap_or_default();
        let sum = STANDARD.encode(hasher.finalize());
        Ok(Archive { name, version, description, sum, tar, warnings })
    }
}

/// A link is packed as the file that it leads to.
fn content(root: &Path, name: &Path) -> Result<Vec<u8>> {
    let real = fs::canonicalize(root.join(name)).ok().filter(|real| real.starts_with(root) && real.is_file());
    let why = match real {
        _ if is_unsummed(name) && name.extension().is_some_and(|extension| extension == "k") => {
            "has `.git` or `.tar` in its name, so no sum would cover it"
        }
        _ if name.to_string_lossy().contains('\\') => "has a backslash in its name",
        Some(real) => {
            return Ok(ken_project::read_regular(&real, false).map_err(|error| cannot_read(name, &error))?);
        }
        None => "is neither a file nor a link to one of the module's",
    };
    let hint = "change that, or list it in `exclude` under `[package]`";
    Err(refused(format!("{} {why}", name.display())).hint(hint).into())
}

fn refused(why: impl Into<String>) -> Diagnostic {
    Diagnostic::error(codes::CANNOT_PUBLISH, why)
}
