//! Client certificates. rustls parses its own certificate and refuses X.509 version 1, which kubectl accepts.
//! `openssl x509 -req` makes such certificates and the API server takes them, so this module avoids the parsing.

use std::sync::Arc;

use rustls::crypto::{CryptoProvider, KeyProvider};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::{Signer, SigningKey};
use rustls::{SignatureAlgorithm, SignatureScheme};

/// Chooses the cryptography of this process. Call it before any connection is made.
pub fn install_provider() {
    // This fails only if there is one already.
    let _ = CryptoProvider { key_provider: &OpaqueKeys, ..ring() }.install_default();
}

#[allow(deprecated, reason = "ring is the one provider in this workspace")]
fn ring() -> CryptoProvider {
    rustls::crypto::ring::default_provider()
}

/// Loads keys that hide their public half, so that rustls has no reason to parse the certificate.
#[derive(Debug)]
struct OpaqueKeys;

#[derive(Debug)]
struct OpaqueKey(Arc<dyn SigningKey>);

impl KeyProvider for OpaqueKeys {
    fn load_private_key(&self, key: PrivateKeyDer<'static>) -> Result<Arc<dyn SigningKey>, rustls::Error> {
        Ok(Arc::new(OpaqueKey(ring().key_provider.load_private_key(key)?)))
    }
}

impl SigningKey for OpaqueKey {
    fn choose_scheme(&self, offered: &[SignatureScheme]) -> Option<Box<dyn Signer>> {
        self.0.choose_scheme(offered)
    }

    fn algorithm(&self) -> SignatureAlgorithm {
        self.0.algorithm()
    }
}

/// Checks that a certificate and a key, both in PEM, belong together. No message quotes either.
pub fn check(certificate: &[u8], key: &[u8]) -> Result<(), &'static str> {
    let certificate =
        CertificateDer::from_pem_slice(certificate).map_err(|_| "its client certificate is not in PEM")?;
    let key = PrivateKeyDer::from_pem_slice(key)
        .map_err(|_| "its client key is not in PEM, or is locked with a passphrase")?;
    let key = ring().key_provider.load_private_key(key).map_err(|_| {
        "its client key is damaged, or is none of RSA with 2048 to 4096 bits, ECDSA on P-256 or P-384, and Ed25519"
    })?;
    let is_in_certificate = |public: &[u8]| certificate.windows(public.len()).any(|part| part == public);
    if key.public_key().is_some_and(|public| !is_in_certificate(&public)) {
        return Err("its client key does not belong to its client certificate");
    }
    Ok(())
}
