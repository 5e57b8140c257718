//! The digest by which receipts and the controller name a content.

use sha2::{Digest, Sha256};

/// The name by which receipts and controllers know a result, given the output of [`render`](crate::render()):
/// `sha256:` and what `sha256sum` prints for it.
///
/// ```
/// assert_eq!(ken::digest("abc"), "sha256:ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
/// ```
pub fn digest(content: impl AsRef<[u8]>) -> String {
    Sha256::digest(content).iter().fold("sha256:".to_owned(), |text, byte| text + &format!("{byte:02x}"))
}
