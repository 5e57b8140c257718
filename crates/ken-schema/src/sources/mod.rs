//! Reads each kind of input, and tells the kinds apart.

pub mod builtin;
pub mod crd;
pub mod go;
pub mod helm;
pub mod samples;
pub mod schemas;
pub mod stored;
mod templated;
pub mod toml;

use std::sync::Arc;

use ken_source::{Diagnostic, SourceFile};
use ken_yaml::{Dialect, Node};

use crate::kcl::project;
use crate::{Result, Source, codes, document};

/// What the inputs are. Other objects may stand beside CRDs, as they do in an operator's install bundle.
pub fn detect(inputs: &[Arc<SourceFile>]) -> Result<Source> {
    let mut found: Vec<(Source, &str)> = Vec::new();
    for file in inputs {
        let sources = if file.name().ends_with(".go") {
            vec![Source::Go]
        } else if toml::is_named_so(file) {
            vec![Source::Data]
        } else {
            match document::nodes(file, Dialect::CORE) {
                Ok(nodes) => nodes.iter().map(source_of).collect(),
                Err(_) if templated::without_templates(file).is_some() => vec![Source::Crd],
                Err(faults) => return Err(faults),
            }
        };
        for source in sources {
            if found.iter().all(|(known, _)| *known != source) {
                found.push((source, file.name()));
            }
        }
    }
    found.retain(|(source, _)| *source != Source::Data);
    match found[..] {
        [] => Ok(Source::Data),
        [(source, _)] => Ok(source),
        [(first, one), (second, other), ..] => {
            let message = format!("{one} holds {}, but {other} holds {}", describe(first), describe(second));
            Err(vec![Diagnostic::error(codes::MIXED_SOURCES, message).hint("import each kind by itself")])
        }
    }
}

/// Whether `inputs` hold a Kubernetes object that is neither a CRD nor an XRD, and no file of theirs is a template.
pub fn has_other_objects(inputs: &[Arc<SourceFile>]) -> bool {
    let is_other = |node: &Node<'_>| project::is_object(node) && source_of(node) == Source::Data;
    let mut has_one = false;
    for file in inputs {
        let Ok(nodes) = document::nodes(file, Dialect::CORE) else { return false };
        has_one |= nodes.iter().any(is_other);
    }
    has_one
}

fn source_of(node: &Node<'_>) -> Source {
    let text = |node: &Node<'_>, key: &str| node.get(key).and_then(Node::as_str).unwrap_or("").to_owned();
    let is_map = |key: &str| node.get(key).is_some_and(|value| value.as_map().is_some());
    let items = node.get("items").and_then(Node::as_list).unwrap_or_default();
    let is_definition = |node| {
        let kind = text(node, "kind");
        crd::KINDS.contains(&kind.strip_suffix("List").unwrap_or(&kind))
    };
    if is_definition(node) || items.iter().any(is_definition) {
        Source::Crd
    } else if node.get("apiVersion").is_some() && node.get("kind").is_some() {
        Source::Data
    } else if (node.get("openapi").is_some() || node.get("swagger").is_some())
        && ["info", "paths", "components", "definitions"].into_iter().any(is_map)
    {
        Source::OpenApi
    } else if text(node, "$schema").contains("json-schema.org")
        || is_map("$defs")
        || (text(node, "type") == "object" && is_map("properties"))
    {
        Source::JsonSchema
    } else {
        Source::Data
    }
}

fn describe(source: Source) -> &'static str {
    match source {
        Source::Crd => "a CRD",
        Source::OpenApi => "OpenAPI",
        Source::JsonSchema => "a JSON Schema",
        Source::Go => "Go",
        Source::Helm => "a chart",
        Source::Data | Source::Manifests | Source::Kubernetes => "plain data",
    }
}

/// The error for inputs that hold no `what`.
pub fn nothing_to_import(what: &str, inputs: &[Arc<SourceFile>]) -> Vec<Diagnostic> {
    let message = match inputs {
        [only] => format!("{} holds no {what}", only.name()),
        _ => format!("the inputs hold no {what}"),
    };
    vec![
        Diagnostic::error(codes::NOTHING_TO_IMPORT, message)
            .hint("check the inputs, and the mode that `-m` names"),
    ]
}
