//! Diagnostics as the `results` of a `ResourceList`.

use ken::diagnostics::{self, Style};
use ken::{Diagnostic, SourceMap};
use ken_object::{Identity, json};
use serde_json::{Map, Value as Json, json};

use super::tracking;

/// A diagnostic, and the resource that it is about.
pub struct Finding {
    pub diagnostic: Diagnostic,
    /// The fields of its result that say which resource it is about.
    subject: Map<String, Json>,
}

impl Finding {
    pub fn general(diagnostic: Diagnostic) -> Finding {
        Finding { diagnostic, subject: Map::new() }
    }

    /// A diagnostic of the resource that holds `data`.
    pub fn about(data: &Json, diagnostic: Diagnostic) -> Finding {
        let Identity { kind, namespace, name, .. } = Identity::as_written(data);
        let values = [json::type_of(data).0, kind, namespace, name];
        let fields = ["apiVersion", "kind", "namespace", "name"].into_iter().zip(values);
        let mut subject = Map::new();
        subject.insert("resourceRef".into(), fields.filter(|(_, value)| !value.is_empty()).collect());
        if let Some(path) = &diagnostic.path {
            subject.insert("field".into(), json!({"path": path.to_string()}));
        }
        if let Some((path, index)) = tracking::file(data) {
            subject.insert("file".into(), json!({"path": path, "index": index}));
        }
        Finding { diagnostic, subject }
    }

    /// This finding as an entry of `results`.
    pub fn result(&self, sources: &SourceMap) -> Json {
        let diagnostic = &self.diagnostic;
        let severity = if diagnostic.is_error() { "error" } else { "warning" };
        let text = diagnostics::text(
            std::slice::from_ref(diagnostic),
            sources,
            Style { colour: false, excerpts: false },
        );
        let message = text.split_once("]: ").map_or(&*text, |(_, message)| message).trim_end();
        let mut result =
            Map::from_iter([("message".into(), message.into()), ("severity".into(), severity.into())]);
        result.extend(self.subject.clone());
        result.insert("tags".into(), json!({"code": diagnostic.code.0}));
        result.into()
    }
}
