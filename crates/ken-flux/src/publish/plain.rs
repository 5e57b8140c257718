//! Finds the plain values of Secrets. Anyone who can reach the controller can download an artifact.

use ken_object::json::{entries, list, text};
use ken_object::sops::{self, Ciphertext};
use serde_json::Value as Json;

/// How deeply manifests may be nested in strings. Anything deeper is not searched, and is therefore refused.
const DEEPEST_TEXT: usize = 4;

/// The fields of `object` that hold a Secret's value in plain, also in a Secret that it wraps.
pub fn secret_values(object: &Json) -> Vec<String> {
    let mut found = Vec::new();
    collect(object, "", 0, &mut found);
    found
}

/// `depth` counts the strings that `value` is nested in.
fn collect(value: &Json, path: &str, depth: usize, found: &mut Vec<String>) {
    if value["kind"] == "Secret" && value["apiVersion"] == "v1" {
        for map in ["data", "stringData"] {
            let plain = entries(&value[map]).filter(|(_, value)| is_plain(value));
            found.extend(plain.map(|(key, _)| format!("{path}{map}.{key}")));
        }
    }
    for (key, field) in entries(value).filter(|(key, _)| *key != sops::BLOCK) {
        collect(field, &format!("{path}{key}."), depth, found);
    }
    for (index, item) in list(value).iter().enumerate() {
        collect(item, &format!("{}[{index}].", path.trim_end_matches('.')), depth, found);
    }
    for manifest in manifests_in(text(value)) {
        if depth < DEEPEST_TEXT {
            collect(&manifest, path, depth + 1, found);
        } else {
            found.push(path.trim_end_matches('.').to_owned());
        }
    }
}

/// The manifests in a text that may have a Secret, such as a ConfigMap's value or kubectl's annotation.
fn manifests_in(text: &str) -> Vec<Json> {
    if !text.contains("Secret") {
        return Vec::new();
    }
    let file = ken::SourceMap::new().add("<text>", text).ok();
    let objects = file.and_then(|file| ken_object::read::objects(&file).ok()).unwrap_or_default();
    objects.into_iter().map(|object| object.data).filter(Json::is_object).collect()
}

fn is_plain(value: &Json) -> bool {
    !value.is_null() && value != "" && Ciphertext::of(value).is_none() && !is_variable(text(value))
}

/// Whether `text` is only a `${NAME}`, for a Kustomization's `postBuild` to fill in.
fn is_variable(text: &str) -> bool {
    let name = text.strip_prefix("${").and_then(|rest| rest.strip_suffix('}'));
    name.is_some_and(|name| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_'))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_ciphertext_and_variables_may_stand_in_a_secret() {
        let sealed = "ENC[AES256_GCM,data:AAAA,iv:AAAA,tag:AAAA,type:str]";
        let values = json!({"a": sealed, "b": "${B}", "c": "", "d": "${D:=word}", "e": "word"});
        let secret =
            json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "a"}, "stringData": values});
        assert_eq!(secret_values(&secret), ["stringData.d", "stringData.e"]);
        let wrapper = json!({"spec": {"items": [secret], "text": secret.to_string()}});
        let found = secret_values(&wrapper);
        assert_eq!([&found[1], &found[3]], ["spec.items[0].stringData.e", "spec.text.stringData.e"]);
        let deep = (0..9).fold(secret, |inner, _| json!({"a": inner.to_string()}));
        assert_eq!(secret_values(&deep), ["a.a.a.a.a"]);
    }
}
