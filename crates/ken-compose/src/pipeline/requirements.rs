//! Gives a step the resources and schemas that it asks for.

use std::collections::BTreeMap;

use ken::Diagnostic;
use ken_function::Struct;
use ken_function::proto::resource_selector::Match;
use ken_function::proto::{
    MatchLabels, Requirements, Resource, ResourceSelector, Resources, RunFunctionRequest, Schema,
    SchemaSelector,
};
use serde_json::{Value as Json, json};

use super::Given;
use crate::builtin::environment;
use crate::codes::UNMET_REQUIREMENT;
use crate::read::composition::Step;
use ken_object::json::{entries, group, has_labels, list, name, namespace, set, text};

/// What the Composition has Crossplane fetch before the first call.
pub fn declared(step: Step) -> Requirements {
    let each = |field: &str| list(&step.data["requirements"][field]).iter();
    let field = |wanted: &Json, key: &str| text(&wanted[key]).to_owned();
    let resource = |wanted: &Json| {
        let labels = entries(&wanted["matchLabels"])
            .map(|(key, value)| (key.clone(), text(value).to_owned()))
            .collect();
        let by_name = wanted["name"].as_str().map(|name| Match::MatchName(name.to_owned()));
        let selector = ResourceSelector {
            api_version: field(wanted, "apiVersion"),
            kind: field(wanted, "kind"),
            r#match: by_name.or(Some(Match::MatchLabels(MatchLabels { labels }))),
            namespace: wanted["namespace"].as_str().map(str::to_owned),
        };
        (field(wanted, "requirementName"), selector)
    };
    let schema = |wanted: &Json| {
        let selector =
            SchemaSelector { api_version: field(wanted, "apiVersion"), kind: field(wanted, "kind") };
        (field(wanted, "requirementName"), selector)
    };
    Requirements {
        resources: each("requiredResources").map(resource).collect(),
        schemas: each("requiredSchemas").map(schema).collect(),
        ..Requirements::default()
    }
}

/// Puts in `request` what all of `wanted` ask for, and warns of each selector that finds nothing.
pub fn supply(
    step: Step,
    wanted: [&Requirements; 2],
    given: &Given,
    request: &mut RunFunctionRequest,
) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    let mut fetch = |selectors: [&BTreeMap<String, ResourceSelector>; 2]| {
        let one = |(key, selector): (&String, &ResourceSelector)| {
            let mut found: Vec<&Json> =
                given.required.iter().copied().filter(|object| selects(selector, object)).collect();
            found.sort_by_cached_key(|object| format!("{}/{}", namespace(object), name(object)));
            if found.is_empty() {
                warnings.push(unmet(step, key, selector, given));
            }
            let item = |data| Resource { resource: Some(Struct::from_json(data)), ..Resource::default() };
            (key.clone(), Resources { items: found.into_iter().map(item).collect() })
        };
        selectors.into_iter().flatten().map(one).collect()
    };
    request.required_resources = fetch(wanted.map(|asked| &asked.resources));
    request.extra_resources = fetch(wanted.map(|asked| &asked.extra_resources));
    let schemas = wanted.into_iter().flat_map(|asked| &asked.schemas);
    request.required_schemas =
        schemas.map(|(key, selector)| (key.clone(), schema(selector, given))).collect();
    warnings
}

/// Whether `selector` finds `object`. It respects namespaces, as the API server does and `crossplane render` does not.
fn selects(selector: &ResourceSelector, object: &Json) -> bool {
    let is_by_name = matches!(selector.r#match, Some(Match::MatchName(_)));
    let is_in_reach = ["", selector.namespace()].contains(&namespace(object))
        || selector.namespace().is_empty() && !is_by_name;
    is_in_reach && fits(selector, object)
}

fn fits(selector: &ResourceSelector, object: &Json) -> bool {
    // The API server has served EnvironmentConfigs in two versions that are alike.
    let is_converted = selector.kind == environment::KIND && group(object) == "apiextensions.crossplane.io";
    (object["apiVersion"] == selector.api_version || is_converted)
        && object["kind"] == selector.kind
        && match &selector.r#match {
            Some(Match::MatchName(wanted)) => name(object) == wanted,
            Some(Match::MatchLabels(wanted)) => {
                has_labels(object, wanted.labels.iter().map(|(key, value)| (key, value.as_str())))
            }
            None => true,
        }
}

fn unmet(step: Step, key: &str, selector: &ResourceSelector, given: &Given) -> Diagnostic {
    let mut wanted = format!("{} {}", selector.api_version, selector.kind);
    match &selector.r#match {
        Some(Match::MatchName(name)) => wanted += &format!(" named `{name}`"),
        Some(Match::MatchLabels(selected)) if !selected.labels.is_empty() => {
            wanted += &format!(" with the labels {}", json!(selected.labels))
        }
        _ => {}
    }
    if !selector.namespace().is_empty() {
        wanted += &format!(" in the namespace `{}`", selector.namespace());
    }
    let mut warning = Diagnostic::warning(
        UNMET_REQUIREMENT,
        format!("step `{}` asks for `{key}`, and gets nothing", step.name()),
    );
    warning.expected = Some(wanted);
    warning.at(step.place(), "").hint(match given.required.iter().find(|object| fits(selector, object)) {
        Some(elsewhere) => {
            format!("there is one in the namespace `{}`, which the step does not name", namespace(elsewhere))
        }
        None => "pass it with --required-resources".to_owned(),
    })
}

/// An unknown kind gets an empty answer, as in a cluster.
fn schema(SchemaSelector { api_version, kind }: &SchemaSelector, given: &Given) -> Schema {
    let published = given.schemas.custom_schema(api_version, kind).map(|written| {
        let mut schema = written.clone();
        let (group, version) = api_version.split_once('/').unwrap_or_default();
        let kinds = json!([{"group": group, "version": version, "kind": kind}]);
        set(&mut schema, &["x-kubernetes-group-version-kind"], kinds);
        Struct::from_json(&schema)
    });
    Schema { openapi_v3: published }
}
