//! Webhook configurations, and the ways of matching requests that they share with admission policies.

use super::expression::{self, CONDITION};
use super::selector;
use crate::checks::Names;
use crate::custom::Scope;
use crate::custom::cel::policy::Variables;
use crate::custom::text::Url;
use crate::node::Node;
use crate::syntax::Form;
use crate::syntax::names::{DNS_LABEL_FROM_LETTER, QUALIFIED, is_domain, is_subdomain};

pub(super) const OF_REQUEST: &[&str] = &["object", "oldObject", "request", "namespaceObject", "authorizer"];

const WEBHOOK: Form = Form::name(
    "a webhook's name",
    "a lower-case DNS name of three parts or more, such as \"check.example.com\"",
    |text| is_domain(text, 3),
);
const SERVICE_PATH: Form =
    Form::value("a webhook's path", "'/' and lower-case DNS names joined by '/'", |path| {
        matches!(path, "" | "/")
            || path
                .strip_prefix('/')
                .is_some_and(|rest| rest.strip_suffix('/').unwrap_or(rest).split('/').all(is_subdomain))
    });
const URL: Form =
    Form::value("a webhook's URL", "https://HOST[:PORT][/PATH], with no user, query or fragment", is_url);

pub(super) fn configuration(object: Node<'_>) {
    let scope = Scope { variables: OF_REQUEST, has_variable: &|_| false, results: CONDITION };
    for hook in object.get("webhooks").items() {
        hook.get("name").required().is(&WEBHOOK);
        hook.get("rules").items().for_each(rule);
        hook.get("failurePolicy").not_empty();
        hook.get("matchPolicy").not_empty();
        hook.get("sideEffects").required().one_of(&["None", "NoneOnDryRun"]);
        hook.get("reinvocationPolicy").one_of(&["Never", "IfNeeded"]);
        hook.get("timeoutSeconds").within(1..=30);
        selector::check(hook.get("namespaceSelector"));
        selector::check(hook.get("objectSelector"));
        match_conditions(hook.get("matchConditions"), &scope);
        client(hook.get("clientConfig"));

        let versions =
            hook.get("admissionReviewVersions").required().distinct().each_is(&DNS_LABEL_FROM_LETTER);
        if versions.is_set() && !versions.contains("v1") && !versions.contains("v1beta1") {
            versions.invalid("must hold v1 or v1beta1");
        }
    }
}

pub(crate) fn client(config: Node<'_>) {
    let Some(target) = config.exactly_one(&["service", "url"]) else { return };
    if target.name() == "service" {
        target.require(&["name", "namespace"]);
        target.get("port").port();
        target.get("path").is(&SERVICE_PATH);
    } else if !is_url(target.text()) {
        // The URL may hold a password or a token, so the message leaves it out.
        let mut fault = target.malformed(&URL, "", "is not");
        fault.found = None;
        target.report(fault);
    }
}

fn is_url(text: &str) -> bool {
    Url::parse(text).is_some_and(|url| {
        url.scheme == "https"
            && !url.host.is_empty()
            && url.user.is_none()
            && url.query.is_empty()
            && url.fragment.is_empty()
    })
}

pub(super) fn rule(rule: Node<'_>) {
    rule.get("apiGroups").required().wildcard_alone();
    for key in ["operations", "apiVersions"] {
        rule.get(key).required().wildcard_alone().items().for_each(|item| _ = item.required());
    }
    rule.get("scope").one_of(&["Cluster", "Namespaced", "*"]);

    let resources = rule.get("resources").required();
    if resources.len() > 1 && resources.contains("*/*") {
        resources.invalid("cannot hold anything beside \"*/*\"");
    }
    // The server compares `*` with the last plain resource only, and a subresource with earlier wildcards.
    let last_plain =
        resources.items().filter(|resource| resource.is_filled() && !resource.text().contains('/')).last();
    if let Some(plain) = last_plain.filter(|plain| plain.text() != "*" && resources.contains("*")) {
        plain.invalid("is already covered by \"*\"");
    }
    let mut earlier = Names::default();
    for resource in resources.items() {
        if let Some((parent, child)) = resource.required().text().split_once('/') {
            if earlier.contains(&format!("{parent}/*")) || earlier.contains(&format!("*/{child}")) {
                resource.invalid("is already covered by an earlier wildcard");
            }
            earlier.insert(resource.text());
        }
    }
}

pub(super) fn match_conditions(conditions: Node<'_>, scope: &Scope<'_>) {
    for condition in conditions.max_items(64).items() {
        condition.get("name").required().is(&QUALIFIED);
        let source = condition.get("expression").required();
        expression::check_compiled(source, scope, Some(&Variables::default().compile(source.text())));
    }
}
