//! Checksums: KCL's of a package's folder, and the digests of registries.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use ken::Diagnostic;
use ken_project::reason;
use sha2::{Digest, Sha256, Sha512};

use crate::Result;

/// The `sum` that kcl.mod.lock has for the package in `folder`: SHA-256 over its files' contents, in the order of
/// their paths.
pub fn sum(folder: &Path) -> Result<String> {
    let mut hasher = Sha256::new();
    for name in files(folder, |name| !is_unsummed(name))? {
        let path = folder.join(name);
        if path.is_file() {
            let read = File::open(&path).and_then(|file| feed(&mut hasher, file));
            read.map_err(|error| cannot_read(&path, &error))?;
        }
    }
    Ok(STANDARD.encode(hasher.finalize()))
}

/// KCL's tools leave such a path out of sums and archives.
pub fn is_unsummed(name: &Path) -> bool {
    let name = name.to_string_lossy();
    name.contains(".git") || name.contains(".tar")
}

/// A KCL file that an import would load, though the sum does not cover it.
pub fn unsummed_code(folder: &Path) -> Result<Option<PathBuf>> {
    let is_code = |name: &Path| name.extension().is_some_and(|extension| extension == "k");
    let names = files(folder, |name| !is_unsummed(name) || is_code(name))?;
    Ok(names.into_iter().find(|name| is_unsummed(name)))
}

/// The paths from `top` of all below it that is no folder, sorted. What is not wanted is not entered, and no
/// link is.
pub fn files(top: &Path, is_wanted: impl Fn(&Path) -> bool) -> Result<Vec<PathBuf>> {
    let (mut waiting, mut files) = (vec![PathBuf::new()], Vec::new());
    while let Some(folder) = waiting.pop() {
        let unreadable = |error| cannot_read(&top.join(&folder), &error);
        for entry in fs::read_dir(top.join(&folder)).map_err(unreadable)? {
            let entry = entry.map_err(unreadable)?;
            let name = folder.join(entry.file_name());
            if is_wanted(&name) {
                if entry.file_type().map_err(unreadable)?.is_dir() { &mut waiting } else { &mut files }
                    .push(name);
            }
        }
    }
    files.sort();
    Ok(files)
}

pub fn cannot_read(path: &Path, error: &io::Error) -> Box<Diagnostic> {
    let message = format!("cannot read {}: {}", path.display(), reason(error));
    Diagnostic::error(ken_project::codes::CANNOT_READ, message).into()
}

/// Whether `content` has this digest, which is `sha256:HEX` or `sha512:HEX`.
pub fn has_digest(content: impl Read, digest: &str) -> bool {
    fn hex<D: Digest>(content: impl Read) -> Option<String> {
        let mut hasher = D::new();
        feed(&mut hasher, content).ok()?;
        Some(hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect())
    }
    match digest.split_once(':') {
        Some(("sha256", expected)) => {
            hex::<Sha256>(content).is_some_and(|it| it.eq_ignore_ascii_case(expected))
        }
        Some(("sha512", expected)) => {
            hex::<Sha512>(content).is_some_and(|it| it.eq_ignore_ascii_case(expected))
        }
        _ => false,
    }
}

pub fn digest_of(content: impl Read) -> io::Result<String> {
    let mut hasher = Sha256::new();
    feed(&mut hasher, content)?;
    Ok(hasher.finalize().iter().fold("sha256:".to_owned(), |text, byte| text + &format!("{byte:02x}")))
}

/// 32 hexadecimal digits that stand for `parts` in a file's name.
pub fn fingerprint<'a>(parts: impl IntoIterator<Item = &'a str>) -> String {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update(part.len().to_le_bytes());
        hasher.update(part);
    }
    hasher.finalize().iter().take(16).map(|byte| format!("{byte:02x}")).collect()
}

fn feed(hasher: &mut impl Digest, mut content: impl Read) -> io::Result<()> {
    let mut buffer = [0; 1 << 15];
    loop {
        match content.read(&mut buffer)? {
            0 => return Ok(()),
            count => hasher.update(&buffer[..count]),
        }
    }
}
