//! The values of a release: its `valuesFrom`, and its own over those.

use std::fmt::Write;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use ken::{Diagnostic, Json, Object, SourceMap};
use ken_object::{Secrets, SecretsBuilder, json};
use ken_yaml::Dialect;
use serde_json::{Map, json};

use super::source::Name;
use super::target_path::TargetPath;
use super::{Cluster, Result, Stop};
use crate::codes::BAD_VALUES;

/// What helm gets with `--values`.
pub struct Values {
    pub merged: Json,
    /// The scalars that came from Secrets.
    from_secrets: Vec<String>,
}

/// Merges the values of `release` as helm-controller does.
pub fn of(release: &Json, cluster: &dyn Cluster) -> Result<Values> {
    let mut inline = match &release["spec"]["values"] {
        Json::Null => json!({}),
        inline if is_encrypted(&inline.to_string()) => {
            return Err(Stop::Unknown("its values are encrypted".to_owned()));
        }
        inline if inline.is_object() => inline.clone(),
        _ => return Err(Diagnostic::error(BAD_VALUES, "`values` is not a map").into()),
    };
    let mut values = Values { merged: json!({}), from_secrets: Vec::new() };
    for reference in json::list(&release["spec"]["valuesFrom"]) {
        let name = Name::of(reference, release);
        let key = reference["valuesKey"].as_str().filter(|key| !key.is_empty()).unwrap_or("values.yaml");
        let Some(text) = referenced_text(&name, key, reference["optional"] == true, cluster)? else {
            continue;
        };
        let faulty = |why: String| Diagnostic::error(BAD_VALUES, format!("`{key}` of {name} {why}"));
        let added = match json::text(&reference["targetPath"]) {
            "" => {
                let layer = parse(text.as_bytes()).map_err(faulty)?;
                merge(&mut values.merged, &layer);
                layer
            }
            path => {
                let target = TargetPath::parse(path, &text, reference["literal"] == true).map_err(faulty)?;
                target.apply(&mut values.merged, &mut inline);
                target.value
            }
        };
        if name.kind == "Secret" {
            let secret = scalars(&added).into_iter().filter(|scalar| !scalar.is_boolean());
            values.from_secrets.extend(secret.map(scalar_text));
        }
    }
    merge(&mut values.merged, &inline);
    Ok(values)
}

impl Values {
    /// Objects in which [`Secrets`] finds each secret value. In a Secret's `values.yaml` it sees only whole lines.
    pub fn secret_inputs(&self, namespace: &str) -> Vec<Object> {
        let entries =
            self.from_secrets.iter().enumerate().map(|(index, text)| (format!("value-{index}"), json!(text)));
        let secret = json!({
            "apiVersion": "v1",
            "kind": "Secret",
            "metadata": {"namespace": namespace},
            "stringData": entries.collect::<Map<_, _>>(),
        });
        [secret, json!({"values": self.merged})].map(Object::without_origins).into()
    }

    /// What to mask in an error of helm. A template can quote any value, and nothing tells which are secret.
    pub fn all_as_secrets(&self) -> Secrets {
        // A short number would also mask the lines and columns of the message.
        let is_masked =
            |scalar: &&Json| scalar.is_string() || scalar.is_number() && scalar.to_string().len() > 3;
        let texts = scalars(&self.merged).into_iter().filter(is_masked).map(scalar_text);
        let mut secrets = SecretsBuilder::default();
        texts.chain(self.from_secrets.iter().cloned()).for_each(|text| secrets.add_value(&text));
        secrets.build()
    }
}

/// The text under `key` in the ConfigMap or Secret `name`. None if it is optional and absent.
fn referenced_text(
    name: &Name,
    key: &str,
    is_optional: bool,
    cluster: &dyn Cluster,
) -> Result<Option<String>> {
    if !["ConfigMap", "Secret"].contains(&name.kind.as_str()) {
        return Err(Diagnostic::error(
            BAD_VALUES,
            format!("`valuesFrom` names {name}, not a ConfigMap or a Secret"),
        )
        .into());
    }
    let object = name.find(cluster);
    match (object, object.and_then(|object| entry(object, key))) {
        (_, Some(text)) if is_encrypted(&text) => {
            Err(Stop::Unknown(format!("its values in {name} are encrypted")))
        }
        (_, Some(text)) => Ok(Some(text)),
        (_, None) if is_optional => Ok(None),
        (None, None) => {
            Err(Stop::Unknown(format!("it takes values from {name}, which is not among the objects")))
        }
        (Some(object), None) => {
            let keys = json::entries(&object["data"]).chain(json::entries(&object["stringData"]));
            let error = Diagnostic::error(BAD_VALUES, format!("{name} has no key `{key}`"));
            Err(error.suggest(key, keys.map(|(key, _)| key)).hint("`valuesKey` names the key").into())
        }
    }
}

/// The text under `key` in a ConfigMap or a Secret.
pub fn entry(object: &Json, key: &str) -> Option<String> {
    if let Some(plain) = object["stringData"].get(key) {
        return Some(scalar_text(plain));
    }
    let stored = scalar_text(object["data"].get(key)?);
    if object["kind"] == "Secret"
        && let Ok(bytes) = BASE64.decode(stored.replace(['\r', '\n'], ""))
    {
        return Some(String::from_utf8_lossy(&bytes).into_owned());
    }
    Some(stored)
}

/// Whether SOPS has encrypted any part of `text`.
pub fn is_encrypted(text: &str) -> bool {
    text.contains("ENC[AES256_GCM,")
}

/// Reads a map as Helm does. The error finishes a sentence about the file, and quotes none of it.
pub fn parse(content: &[u8]) -> Result<Json, String> {
    let sources = SourceMap::new();
    let file = sources.add("", content).map_err(|_| "is not text")?;
    let dialect = Dialect { refuse_duplicate_keys: false, ..Dialect::KUBERNETES_DATA };
    let documents = ken_yaml::read(&file, dialect).map_err(|fault| {
        format!("is not YAML at line {}", sources.locate(fault.span().start).map_or(1, |place| place.line))
    })?;
    let mut merged = json!({});
    for document in documents.iter().filter(|document| !document.is_null()) {
        document.as_map().ok_or("is not a map")?;
        merge(&mut merged, &document.to_json());
    }
    Ok(merged)
}

/// `data` as JSON that is YAML too. YAML takes some characters for line breaks, and refuses others.
pub fn to_yaml(data: &Json) -> String {
    let mut text = String::new();
    for character in data.to_string().chars() {
        if character.is_control()
            || matches!(character, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
        {
            let _ = write!(text, "\\u{:04x}", u32::from(character));
        } else {
            text.push(character);
        }
    }
    text + "\n"
}

/// Lays `layer` over `base`. Maps are merged, and anything else is replaced.
pub fn merge(base: &mut Json, layer: &Json) {
    match (base, layer) {
        (Json::Object(base), Json::Object(layer)) => {
            for (key, value) in layer {
                merge(base.entry(key).or_insert(Json::Null), value);
            }
        }
        (base, layer) => *base = layer.clone(),
    }
}

/// A text, a number or a boolean as it is written. Anything else is empty.
pub fn scalar_text(value: &Json) -> String {
    match value {
        Json::Number(_) | Json::Bool(_) => value.to_string(),
        _ => json::text(value).to_owned(),
    }
}

fn scalars(data: &Json) -> Vec<&Json> {
    match data {
        Json::Object(fields) => fields.values().flat_map(scalars).collect(),
        Json::Array(items) => items.iter().flat_map(scalars).collect(),
        scalar => vec![scalar],
    }
}
