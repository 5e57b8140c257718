//! Validating and mutating admission policies, and their bindings.

use super::expression::{self, CONDITION};
use super::selector;
use super::webhook::{OF_REQUEST, match_conditions, rule};
use crate::checks::Names;
use crate::custom::Scope;
use crate::custom::cel::policy::Variables;
use crate::custom::cel::{CEL_RESERVED_WORDS, PATCH_TYPES};
use crate::node::Node;
use crate::syntax::Form;
use crate::syntax::names::{
    DNS_LABEL_FROM_LETTER, IDENTIFIER, PATH_SEGMENT, QUALIFIED, SUBDOMAIN, group_and_version,
};
use crate::syntax::names::{is_qualified, is_subdomain};

const API_VERSION: Form = Form::value("an API version", "VERSION or GROUP/VERSION", |text| {
    group_and_version(text).is_some_and(|(group, version)| {
        (group.is_empty() || is_subdomain(group)) && (DNS_LABEL_FROM_LETTER.accepts)(version)
    })
});
const KIND: Form = Form::name("a kind", "letters, digits and '-', starting with a letter", |text| {
    (DNS_LABEL_FROM_LETTER.accepts)(&text.to_lowercase())
});
/// The key of an audit annotation. It has no prefix, because the server puts the policy's name there.
const AUDIT_KEY: Form = Form {
    what: "a key without a prefix",
    accepts: |text| !text.contains('/') && is_qualified(text),
    ..QUALIFIED
};

/// Each type of patch, and the field that holds its expression.
const PATCHES: [(&str, &str); 2] = [("ApplyConfiguration", "applyConfiguration"), ("JSONPatch", "jsonPatch")];

pub(super) fn policy(object: Node<'_>) {
    let spec = object.get("spec");
    let variables = variables_in_scope(spec);
    let (declared, typed) = common_to_policies(spec, &variables);
    let scope =
        Scope { variables: &variables, has_variable: &|name| declared.contains(name), results: CONDITION };
    validations(spec, &scope, &typed);
}

pub(super) fn mutating_policy(object: Node<'_>) {
    let spec = object.get("spec");
    let variables = [&variables_in_scope(spec)[..], &PATCH_TYPES].concat();
    let (declared, _) = common_to_policies(spec, &variables);
    let has_variable = &|name: &str| declared.contains(name);
    mutable_operations(spec.get("matchConstraints"));
    spec.get("reinvocationPolicy").required();
    for mutation in spec.get("mutations").required().items() {
        let chosen = mutation.get("patchType").required().text();
        for (ty, key) in PATCHES {
            let patch = mutation.get(key);
            if ty != chosen {
                patch.forbidden(format_args!("unless `patchType` is {ty}"));
            } else {
                let scope = Scope { variables: &variables, has_variable, results: &[] };
                expression::check(patch.get("expression").required(), &scope);
            }
        }
    }
}

fn variables_in_scope(spec: Node<'_>) -> Vec<&'static str> {
    let parameters = spec.get("paramKind").is_set().then_some("params");
    OF_REQUEST.iter().copied().chain(parameters).chain(["variables"]).collect()
}

/// Checks what both kinds of policy have, and gives the names and types of the policy's own variables.
fn common_to_policies<'a>(spec: Node<'a>, variables: &[&str]) -> (Names<'a>, Variables) {
    spec.get("failurePolicy").not_empty();
    if let Some(parameters) = spec.get("paramKind").if_set() {
        parameters.get("apiVersion").required().is(&API_VERSION);
        parameters.get("kind").required().is(&KIND);
    }
    spec.get("matchConstraints").get("resourceRules").required();
    match_resources(spec.get("matchConstraints"));
    let scope = Scope { variables, has_variable: &|_| false, results: CONDITION };
    match_conditions(spec.get("matchConditions"), &scope);

    let mut declared = Names::default();
    let mut typed = Variables::default();
    for variable in spec.get("variables").items() {
        let name = variable.get("name").required().is(&IDENTIFIER);
        if CEL_RESERVED_WORDS.contains(&name.text()) {
            name.invalid("is a reserved word of CEL");
        }
        let earlier = Scope { has_variable: &|name| declared.contains(name), results: &[], ..scope };
        let source = variable.get("expression").required();
        let compiled = typed.compile(source.text());
        expression::check_compiled(source, &earlier, Some(&compiled));
        typed.declare(name.text(), compiled);
        declared.insert(name.text());
    }
    (declared, typed)
}

fn validations(spec: Node<'_>, scope: &Scope<'_>, typed: &Variables) {
    let without_authorizer: Vec<_> =
        scope.variables.iter().copied().filter(|name| *name != "authorizer").collect();
    let of_message = Scope { variables: &without_authorizer, results: &["string"], ..*scope };
    let of_annotation = Scope { results: &["string", "null_type"], ..*scope };

    let check = |source: Node<'_>, scope: &Scope<'_>| {
        expression::check_compiled(source, scope, Some(&typed.compile(source.text())));
    };
    let validations = spec.get("validations");
    let annotations = spec.get("auditAnnotations");
    if !validations.is_filled() && !annotations.is_filled() {
        spec.needs_one_of(&["validations", "auditAnnotations"]);
    }
    for validation in validations.items() {
        check(validation.get("expression").required(), scope);
        check(validation.get("messageExpression").filled(), &of_message);
        validation.get("reason").one_of(&["Forbidden", "Invalid", "RequestEntityTooLarge"]);
        let message = validation.get("message").filled();
        if message.is_set()
            && (message.text().trim().is_empty() || message.text().trim().contains(['\n', '\r']))
        {
            message.invalid("must be one line of text");
        }
    }
    for annotation in annotations.max_items(20).distinct_by("key").items() {
        annotation.get("key").required().is(&AUDIT_KEY);
        check(annotation.get("valueExpression").required().max_bytes(5 << 10), &of_annotation);
    }
}

pub(super) fn binding(object: Node<'_>) {
    let spec = object.get("spec");
    common_to_bindings(spec);
    let actions = spec.get("validationActions").required();
    actions.items().for_each(|action| _ = action.required());
    if actions.contains("Deny") && actions.contains("Warn") {
        actions.invalid("cannot hold both Deny and Warn");
    }
}

pub(super) fn mutating_binding(object: Node<'_>) {
    let spec = object.get("spec");
    common_to_bindings(spec);
    mutable_operations(spec.get("matchResources"));
}

/// Checks the operations of a mutating policy. `DELETE` is refused, since it has no object to change.
fn mutable_operations(resources: Node<'_>) {
    for operation in resources.get("resourceRules").items().flat_map(|rule| rule.get("operations").items()) {
        operation.one_of(&["*", "CONNECT", "CREATE", "UPDATE"]);
    }
}

fn common_to_bindings(spec: Node<'_>) {
    spec.get("policyName").required().is(&SUBDOMAIN);
    match_resources(spec.get("matchResources"));
    let Some(parameters) = spec.get("paramRef").if_set() else { return };
    let name = parameters.get("name").filled().is(&PATH_SEGMENT);
    let selector = parameters.get("selector");
    selector::check(selector);
    if name.is_set() {
        selector.forbidden("together with `name`");
    } else if !selector.is_set() {
        parameters.needs_one_of(&["name", "selector"]);
    }
    parameters.get("parameterNotFoundAction").required().one_of(&["Allow", "Deny"]);
}

fn match_resources(resources: Node<'_>) {
    resources.get("matchPolicy").not_empty();
    selector::check(resources.get("namespaceSelector"));
    selector::check(resources.get("objectSelector"));
    for named in resources.get("resourceRules").items().chain(resources.get("excludeResourceRules").items()) {
        named.get("resourceNames").distinct().each_is(&PATH_SEGMENT);
        rule(named);
    }
}
