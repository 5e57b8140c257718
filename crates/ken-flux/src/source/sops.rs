//! Decrypts what SOPS encrypted for age keys.
//!
//! A document's `sops` block holds its data key, once for each recipient. Each value is AES-GCM under that key, with the
//! keys that lead to it as additional data, so no value can be moved to another field. As in Flux, the `mac` of the
//! whole is not checked: a program may add a label or a namespace.

use std::io::Read;

use aes_gcm::aead::consts::U32;
use aes_gcm::aead::{Aead, KeyInit, Payload};
use aes_gcm::aes::Aes256;
use aes_gcm::{AesGcm, Nonce};
use age::armor::ArmoredReader;
use age::{Decryptor, Identity, IdentityFile};
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use ken_object::json::{self, entries, list, text};
use ken_object::sops::{BLOCK, Ciphertext};
use serde_json::Value as Json;

/// SOPS draws 32 bytes for each nonce, where most use 12.
type Cipher = AesGcm<Aes256, U32>;

const DATA_KEY_LENGTH: u64 = 32;
/// The suffix of a Secret's keys that hold age keys.
const AGE_SUFFIX: &str = ".agekey";
/// Text that marks a whole encrypted file, in each format of SOPS.
const FILE_MARKS: [&str; 4] = ["\"mac\": \"ENC[", "mac: ENC[", "sops_mac=ENC[", "[sops]"];

/// The private keys of one run.
pub struct Keys(Vec<Box<dyn Identity + Send + Sync>>);

impl Keys {
    /// Reads the keys in a Secret, as `age-keygen` writes them. No message quotes one.
    pub fn of_secret(secret: &Json) -> Result<Keys, String> {
        let mut keys = Vec::new();
        for (name, content) in entries(&secret["data"]).filter(|(name, _)| name.ends_with(AGE_SUFFIX)) {
            let content = BASE64.decode(text(content)).unwrap_or_default();
            let content = String::from_utf8_lossy(&content);
            let lines: Vec<_> = content.trim_start_matches('\u{feff}').lines().map(str::trim).collect();
            let file = IdentityFile::from_buffer(lines.join("\n").as_bytes()).ok();
            let found = file.and_then(|file| file.into_identities().ok());
            keys.extend(
                found
                    .ok_or_else(|| format!("`{name}` has a line that is neither an age key nor a comment"))?,
            );
        }
        if keys.is_empty() {
            return Err(format!("it has no age key under a name that ends in `{AGE_SUFFIX}`"));
        }
        Ok(Keys(keys))
    }

    /// Puts the plain values into `object`, and takes out its `sops` block. Each plain text is added to `plain`.
    pub fn decrypt(&self, object: &mut Json, plain: &mut Vec<String>) -> Result<(), String> {
        let cipher = self.cipher(&json::remove(object, &[BLOCK]).unwrap_or_default())?;
        decrypt_within(object, "", &cipher, plain)
    }

    fn cipher(&self, block: &Json) -> Result<Cipher, String> {
        let group = match list(&block["key_groups"]) {
            [] => block,
            [only] => only,
            _ => return Err("its key is split between several `key_groups`: encrypt it for one".to_owned()),
        };
        let recipients = list(&group["age"]);
        if recipients.is_empty() {
            return Err(
                "it has no age recipient: add one to .sops.yaml, and run `sops updatekeys`".to_owned()
            );
        }
        recipients.iter().find_map(|recipient| self.open(text(&recipient["enc"]))).ok_or_else(|| {
            let named: Vec<_> =
                recipients.iter().map(|recipient| format!("{:.70}", text(&recipient["recipient"]))).collect();
            format!("the Secret has the key of none of its recipients, which are {}", named.join(", "))
        })
    }

    fn open(&self, armoured: &str) -> Option<Cipher> {
        let decryptor = Decryptor::new(ArmoredReader::new(armoured.as_bytes())).ok()?;
        let reader = decryptor.decrypt(self.0.iter().map(|key| key.as_ref() as &dyn Identity)).ok()?;
        let mut data_key = Vec::new();
        reader.take(DATA_KEY_LENGTH + 1).read_to_end(&mut data_key).ok()?;
        Cipher::new_from_slice(&data_key).ok()
    }
}

/// `keys` are those that lead to `value`, each followed by a colon. The items of a list add nothing to them.
fn decrypt_within(
    value: &mut Json,
    keys: &str,
    cipher: &Cipher,
    plain: &mut Vec<String>,
) -> Result<(), String> {
    match value {
        Json::Object(fields) => fields
            .iter_mut()
            .try_for_each(|(key, field)| decrypt_within(field, &format!("{keys}{key}:"), cipher, plain)),
        Json::Array(items) => {
            items.retain(|item| !Ciphertext::of(item).is_some_and(Ciphertext::is_comment));
            items.iter_mut().try_for_each(|item| decrypt_within(item, keys, cipher, plain))
        }
        _ if Ciphertext::of(value).is_some() => {
            *value = decrypt_value(text(value), keys, cipher).ok_or_else(|| {
                let path = keys.trim_end_matches(':').replace(':', ".");
                format!(
                    "the value of `{path}` is damaged, or was encrypted under another key or in another file"
                )
            })?;
            plain.push(value.as_str().map_or_else(|| value.to_string(), str::to_owned));
            Ok(())
        }
        _ => Ok(()),
    }
}

fn decrypt_value(written: &str, keys: &str, cipher: &Cipher) -> Option<Json> {
    let part = |name: &str| written.trim_end_matches(']').split(',').find_map(|part| part.strip_prefix(name));
    let bytes = |name: &str| BASE64.decode(part(name)?).ok();
    let nonce = Nonce::<U32>::try_from(&bytes("iv:")?[..]).ok()?;
    let sealed = [bytes("data:")?, bytes("tag:")?].concat();
    let opened = cipher.decrypt(&nonce, Payload { msg: &sealed, aad: keys.as_bytes() }).ok()?;
    let opened = String::from_utf8(opened).ok()?;
    match part("type:")? {
        "str" | "bytes" | "time" => Some(opened.into()),
        "int" | "float" => serde_json::from_str(&opened).ok().filter(Json::is_number),
        "bool" => opened.to_lowercase().parse::<bool>().ok().map(Json::from),
        _ => None,
    }
}

/// The key of a Secret whose value is a whole file that SOPS encrypted. kustomize-controller would decrypt that too.
pub fn encrypted_file(object: &Json) -> Option<&str> {
    let is_file = |content: &str| {
        content.contains("ENC[AES256_GCM,") && FILE_MARKS.iter().any(|mark| content.contains(mark))
    };
    let is_encoded_file =
        |content: &str| is_file(&String::from_utf8_lossy(&BASE64.decode(content).unwrap_or_default()));
    let written = entries(&object["stringData"]).filter(|(_, value)| is_file(text(value)));
    let encoded = entries(&object["data"]).filter(|(_, value)| is_encoded_file(text(value)));
    if json::type_of(object) != ("v1", "Secret") {
        return None;
    }
    let (key, _) = written.chain(encoded).next()?;
    Some(key)
}
