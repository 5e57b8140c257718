//! The digests of registries, and other hashes. `ken-project` has the checksums of a package's folder.

use std::io::{self, Read};
use std::path::Path;

use ken_project::packages::{Checksums, feed};
use sha2::{Digest, Sha256, Sha512};

use crate::Result;

/// The `sum` that kcl.mod.lock has for the package in `folder`: SHA-256 over its files' contents, in the order of
/// their paths.
pub fn sum(folder: &Path) -> Result<String> {
    Ok(Checksums::of(folder)?.sum)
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
            hex::<Sha256>(content).is_some_and(|found| found.eq_ignore_ascii_case(expected))
        }
        Some(("sha512", expected)) => {
            hex::<Sha512>(content).is_some_and(|found| found.eq_ignore_ascii_case(expected))
        }
        _ => false,
    }
}

/// The digest of `content`, as `sha256:HEX`.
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
