//! Diagnostics as the `results` of a `ResourceList`.

use ken::diagnostics::{self, Style};
use ken::{Diagnostic, SourceMap};
use ken_review::Secrets;
use ken_source::SourceFile;
use ken_validate::FieldPath;
use serde_json::{Map, Value as Json, json};

use super::resource::{Resource, identity};
use super::tracking;

pub struct Finding {
    pub diagnostic: Diagnostic,
    /// The fields of its result that say which resource it is about.
    subject: Map<String, Json>,
}

impl Finding {
    pub fn general(diagnostic: Diagnostic) -> Finding {
        Finding { diagnostic, subject: Map::new() }
    }

    pub fn about(resource: &Resource, path: &FieldPath, mut diagnostic: Diagnostic) -> Finding {
        let values @ [_, kind, namespace, name] = identity(&resource.data);
        let title: Vec<_> = [kind, namespace, name].into_iter().filter(|part| !part.is_empty()).collect();
        diagnostic.message = format!("{}: {}", title.join("/"), diagnostic.message);

        let fields = ["apiVersion", "kind", "namespace", "name"].into_iter().zip(values);
        let mut subject = Map::new();
        subject.insert("resourceRef".into(), fields.filter(|(_, value)| !value.is_empty()).collect());
        if !path.is_root() {
            subject.insert("field".into(), json!({"path": path.to_string()}));
        }
        if let Some((path, index)) = tracking::file(&resource.data) {
            subject.insert("file".into(), json!({"path": path, "index": index}));
        }
        Finding { diagnostic, subject }
    }

    pub fn scrub(&mut self, secrets: &Secrets, input: &SourceFile) {
        let Diagnostic { message, labels, path, expected, found, hints, trace, hide_excerpts, .. } =
            &mut self.diagnostic;
        *hide_excerpts |=
            labels.iter().any(|label| (input.base()..=input.span().end).contains(&label.span.start));
        let places = labels.iter_mut().chain(trace).map(|label| &mut label.message);
        for text in [message].into_iter().chain(path).chain(expected).chain(found).chain(hints).chain(places)
        {
            *text = secrets.scrub_words(text);
        }
    }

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
