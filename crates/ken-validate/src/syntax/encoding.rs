//! Base64, as the API server decodes it.

use base64::Engine;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};

/// Decodes as the server does: padding is required, and line breaks are passed over.
pub(crate) fn base64(text: &str) -> Option<Vec<u8>> {
    const ENGINE: GeneralPurpose = GeneralPurpose::new(
        &base64::alphabet::STANDARD,
        GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true),
    );
    ENGINE.decode(text).or_else(|_| ENGINE.decode(text.replace(['\r', '\n'], ""))).ok()
}
