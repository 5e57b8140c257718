//! Tells from its name and its text what a file in a repository is.

use std::path::Path;
use std::sync::LazyLock;

use ken_host::files::is_code;
use ken_source::path::{is_yaml, is_yaml_or_json};
use regex::Regex;

use crate::checkout::documents_of_text;
use crate::kustomize::is_kustomization;

/// The API groups of files that look like manifests, and are read by some tool and not by a cluster.
const CLIENT_GROUPS: [&str; 9] = [
    "kustomize.config.k8s.io",
    "builtin",
    "skaffold",
    "kind.x-k8s.io",
    "k3d.io",
    "backstage.io",
    "eksctl.io",
    "kpt.dev",
    "cli.kyverno.io",
];
/// The extensions of the other languages and templates that manifests are made from.
const GENERATOR_EXTENSIONS: [&str; 14] = [
    "jsonnet",
    "libsonnet",
    "cue",
    "dhall",
    "pkl",
    "ncl",
    "star",
    "tpl",
    "tmpl",
    "gotmpl",
    "j2",
    "jinja",
    "envsubst",
    "tgz",
];
/// How the names of YAML files start that set up ken or a tool for developers.
const TOOL_FILES: [&str; 14] = [
    "ken.",
    "ken-test.",
    "contract.",
    "azure-pipelines",
    "bitbucket-pipelines",
    "appveyor",
    "buildspec",
    "cloudbuild",
    "codecov",
    "mkdocs",
    "lefthook",
    "pnpm-",
    "action.",
    "Taskfile",
];
/// Keys that only a pipeline has at its top.
const PIPELINE_KEYS: [&str; 6] = ["jobs", "stages", "steps", "pipelines", "trigger", "workflows"];

#[allow(clippy::unwrap_used, reason = "the pattern is fixed")]
static STATEMENT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)^(?:[\w$.]+\s*[-+|]?[=:(\[]|if\b|[\[{]|[\w$.]+\s*\{)").unwrap());

/// Whether a YAML or JSON file that was found in a folder is meant for a cluster. A misspelt `apiVersion` or a syntax
/// error must not make a manifest pass for something else.
pub fn is_manifest(text: &str) -> bool {
    let starts_line = |key: &str| {
        text.match_indices(key).any(|(start, _)| start == 0 || text.as_bytes()[start - 1] == b'\n')
    };
    if starts_line("apiVersion:")
        && starts_line("kind:")
        && !CLIENT_GROUPS.iter().any(|group| text.contains(group))
    {
        return true;
    }
    let Ok(documents) = documents_of_text(text) else {
        return text.contains("apiVersion") || text.contains("kind");
    };
    documents
        .iter()
        .flat_map(|document| document.as_array().map_or(std::slice::from_ref(document), Vec::as_slice))
        .any(|document| {
            let keys = ["kind", "metadata", "spec", "data", "items"]
                .iter()
                .filter(|key| document.get(key).is_some());
            match document.get("apiVersion") {
                Some(version) => {
                    !CLIENT_GROUPS
                        .contains(&version.as_str().unwrap_or_default().split('/').next().unwrap_or_default())
                        && keys.count() > 0
                }
                None => keys.count() > 1,
            }
        })
}

/// Whether KCL code does more than define schemas and types, and so could give objects.
pub fn has_statements(code: &str) -> bool {
    STATEMENT.is_match(code)
}

/// Whether a file that has this path could matter to a cluster. [`bears_on_cluster`] decides by its text.
pub fn may_bear_on_cluster(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_generator = name.split('.').skip(1).any(|extension| GENERATOR_EXTENSIONS.contains(&extension));
    is_generator
        || is_kustomization(path)
        || is_yaml_or_json(&name)
        || (is_code(path) && !name.ends_with("_test.k"))
        || name == "Kptfile"
}

/// Whether a change to a file that nothing has read could change a cluster. In doubt the answer is yes, since any
/// YAML may hold the values of a chart.
pub fn bears_on_cluster(path: &Path, text: &str) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    if is_code(path) {
        return has_statements(text);
    }
    if !is_yaml_or_json(&name) || is_kustomization(path) || is_manifest(text) {
        return true;
    }
    if !is_yaml(&name) {
        return ["values", "jsonnetfile", "config", "param"].iter().any(|start| name.starts_with(start));
    }
    let is_pipeline = |document: &ken::Json| PIPELINE_KEYS.iter().any(|key| document.get(key).is_some());
    let is_for_tool = TOOL_FILES.iter().any(|start| name.starts_with(start)) || name.contains("compose.");
    !is_for_tool
        && (name.contains("values")
            || !documents_of_text(text).is_ok_and(|documents| documents.iter().all(is_pipeline)))
}

/// Whether a file of a chart is only for people.
pub fn is_documentation(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    ["README", "CHANGELOG", "LICENSE", "NOTES.txt"].iter().any(|start| name.starts_with(start))
}
