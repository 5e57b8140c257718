//! The credentials of `--registry-config`. The kubelet replaces that file when its Secret changes.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use ken_packages::Credential;

use crate::locked;

/// The file, and what it held when it could last be read.
pub struct Credentials {
    file: Option<PathBuf>,
    /// The credentials, and the error of the latest read, which is logged once.
    last: Mutex<(Vec<Credential>, Option<String>)>,
}

impl Credentials {
    /// Reads `file`, and fails if it cannot be read now.
    pub fn new(file: Option<PathBuf>) -> Result<Credentials, String> {
        let first = file.as_deref().map(read).transpose()?.unwrap_or_default();
        Ok(Credentials { file, last: Mutex::new((first, None)) })
    }

    /// What the file holds now. While it is damaged, the earlier credentials stay in use.
    pub fn current(&self) -> Vec<Credential> {
        let Some(file) = &self.file else { return Vec::new() };
        let mut last = locked(&self.last);
        match read(file) {
            Ok(credentials) => *last = (credentials, None),
            Err(why) if last.1.as_ref() != Some(&why) => {
                tracing::warn!("{why}; going on with the credentials that it had");
                last.1 = Some(why);
            }
            Err(_) => {}
        }
        last.0.clone()
    }
}

fn read(file: &Path) -> Result<Vec<Credential>, String> {
    let cannot = |why: String| format!("cannot read --registry-config: {why}");
    let content = std::fs::read(file).map_err(|error| cannot(error.to_string()))?;
    Credential::from_docker_config(content.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&content))
        .map_err(|error| cannot(error.message))
}
