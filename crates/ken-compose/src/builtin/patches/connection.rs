//! A resource's `connectionDetails`, and the Secret that holds them for an XR of Crossplane 2.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use ken_krm::Fields;
use ken_object::json::{name, namespace, set, text};
use ken_source::FieldPath;
use ken_validate::Fault;
use serde_json::{Map, Value as Json, json};

use super::patch::{OF_THE_SECRET, Patch};
use super::text::text_or_json;
use crate::builtin::{Dialect, Result, failure, field, needed, needed_text, optional_object};

/// Connection details, by name.
pub type Details = BTreeMap<String, Vec<u8>>;

/// One connection detail that a resource gives to its XR.
pub struct Detail {
    name: String,
    source: Source,
}

enum Source {
    Value(String),
    /// A key of the resource's own connection secret.
    Key(String),
    Field(FieldPath),
}

const SECRET_TYPE: &str = "connection.crossplane.io/v1alpha1";
const KEY: &str = "fromConnectionSecretKey";

impl Detail {
    /// Reads one entry of `connectionDetails`.
    pub fn read(fields: &Fields, dialect: Dialect) -> Result<Detail> {
        let types =
            [("FromValue", "value"), ("FromConnectionSecretKey", KEY), ("FromFieldPath", "fromFieldPath")];
        let keys = types.map(|(_, key)| key);
        fields.only(&[&["name", "type"], &keys])?;
        let mut chosen = fields.choice("type", &types)?;
        let mut name = fields.optional_text("name")?;
        if dialect == Dialect::Native {
            chosen = chosen.or(keys.into_iter().find(|key| fields.get(key).is_some()));
            name = name.or(fields.optional_text(KEY)?);
        }
        let source = match needed(fields, "type", chosen)? {
            "value" => Source::Value(needed_text(fields, "value")?),
            KEY => Source::Key(needed_text(fields, KEY)?),
            key => Source::Field(needed(fields, key, field::read(fields, key)?)?),
        };
        Ok(Detail { name: needed(fields, "name", name)?.to_owned(), source })
    }

    /// The detail's name and value, once the `observed` resource or its `secret` has the value.
    pub fn of(&self, observed: &Json, secret: &Details) -> Option<(String, Vec<u8>)> {
        let value = match &self.source {
            Source::Value(value) => value.clone().into(),
            Source::Key(key) => secret.get(key)?.clone(),
            Source::Field(path) => text_or_json(field::get(observed, path).ok()??).into(),
        };
        Some((self.name.clone(), value))
    }
}

/// The input's `writeConnectionSecretToRef`.
pub struct SecretReference {
    name: String,
    namespace: String,
    patches: Vec<Patch>,
}

impl SecretReference {
    pub const KEY: &str = "writeConnectionSecretToRef";

    pub fn read(input: &Fields) -> Result<SecretReference> {
        let fields = optional_object(input, SecretReference::KEY, &["name", "namespace", "patches"])?;
        let patches = fields.objects("patches")?;
        let patches = patches.iter().map(|patch| Patch::read(patch, &OF_THE_SECRET, Dialect::Function));
        Ok(SecretReference {
            name: fields.text("name")?.to_owned(),
            namespace: fields.text("namespace")?.to_owned(),
            patches: patches.collect::<Result<_>>()?,
        })
    }

    /// The connection Secret. Its name comes from the XR's own reference, or else the input's, or else the XR's name.
    pub fn secret(&self, composite: &Json, details: &Details, notes: &mut Vec<Fault>) -> Result<Json> {
        let mut reference = match &composite["spec"][SecretReference::KEY] {
            own @ Json::Object(_) => own.clone(),
            _ if self.name.is_empty() && self.namespace.is_empty() => {
                json!({"name": format!("{}-connection", name(composite)), "namespace": namespace(composite)})
            }
            _ => json!({"name": self.name, "namespace": self.namespace}),
        };
        for patch in &self.patches {
            match patch.value(composite, notes)? {
                Some(value) => drop(patch.write(&value, &mut reference)?),
                None if patch.is_required || patch.route.combines => {
                    return Err(failure(&patch.at, format!("the XR must have {}", patch.sources())));
                }
                None => {}
            }
        }
        let data: Map<_, _> =
            details.iter().map(|(key, value)| (key.clone(), BASE64.encode(value).into())).collect();
        let mut secret = json!({"apiVersion": "v1", "kind": "Secret", "type": SECRET_TYPE, "data": data});
        for key in ["name", "namespace"].into_iter().filter(|key| !text(&reference[key]).is_empty()) {
            set(&mut secret, &["metadata", key], reference[key].clone());
        }
        Ok(secret)
    }
}
