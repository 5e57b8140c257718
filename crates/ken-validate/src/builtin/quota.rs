//! ResourceQuotas and LimitRanges.

use super::resource_list::{self, ANY, OF_CONTAINER, OF_QUOTA, can_overcommit, is_standard_for_quota};
use super::selector::operands;
use crate::checks::Names;
use crate::node::Node;
use crate::syntax::Form;
use crate::syntax::names::is_qualified;
use crate::syntax::quantity::Quantity;

const OPPOSITES: [[&str; 2]; 2] = [["BestEffort", "NotBestEffort"], ["Terminating", "NotTerminating"]];
const LIMITED: Form = Form::value(
    "a type of limit",
    "Container, Pod, PersistentVolumeClaim, or a name under a domain",
    |text| {
        matches!(text, "Container" | "Pod" | "PersistentVolumeClaim")
            || (text.contains('/') && is_qualified(text))
    },
);

pub(super) fn quota(object: Node<'_>) {
    let spec = object.get("spec");
    let hard = spec.get("hard");
    resource_list::check(hard, &OF_QUOTA);
    scopes(spec.get("scopes").items(), hard);

    let expressions = spec.get("scopeSelector").get("matchExpressions").items();
    scopes(expressions.clone().map(|expression| expression.get("scopeName")), hard);
    for expression in expressions {
        operands(expression);
        let operator = expression.get("operator").required();
        if !matches!(expression.get("scopeName").text(), "PriorityClass" | "VolumeAttributesClass") {
            operator.one_of(&["Exists"]);
        }
    }
}

fn scopes<'a>(scopes: impl Iterator<Item = Node<'a>>, hard: Node<'a>) {
    let limited: Vec<_> = hard.entries().map(Node::name).filter(|name| is_standard_for_quota(name)).collect();
    let mut seen = Names::default();
    for scope in scopes {
        if !scope.required().is_set() || !seen.insert(scope.text()) {
            continue;
        }
        if let Some([one, other]) = OPPOSITES.iter().find(|pair| pair.contains(&scope.text()))
            && seen.contains(one)
            && seen.contains(other)
        {
            scope.invalid(format_args!("makes the quota apply to both {one} and {other}, which nothing is"));
        }
        if let Some(name) = limited.iter().find(|name| !is_in_scope(name, scope.text())) {
            scope.invalid(format_args!("does not apply to `{name}`"));
        }
    }
}

fn is_in_scope(resource: &str, scope: &str) -> bool {
    match scope {
        "BestEffort" => resource == "pods",
        "VolumeAttributesClass" => matches!(resource, "persistentvolumeclaims" | "requests.storage"),
        _ => matches!(resource.rsplit('.').next(), Some("pods" | "cpu" | "memory")),
    }
}

pub(super) fn limit_range(object: Node<'_>) {
    object.get("spec").get("limits").distinct_by("type").items().for_each(limit);
}

fn limit(limit: Node<'_>) {
    let ty = limit.get("type").required().is(&LIMITED).text();
    let [min, max, default, request, ratio] =
        ["min", "max", "default", "defaultRequest", "maxLimitRequestRatio"].map(|key| limit.get(key));
    let amounts = || [min, max, default, request, ratio].into_iter().flat_map(Node::entries);
    for amount in amounts() {
        amount.key_is(if matches!(ty, "Container" | "Pod") { &OF_CONTAINER } else { &ANY });
    }
    if ty == "Pod" {
        default.filled().forbidden("when `type` is Pod");
        request.filled().forbidden("when `type` is Pod");
    }
    if ty == "PersistentVolumeClaim" && !min.entry("storage").is_set() && !max.entry("storage").is_set() {
        limit.missing("needs `storage` in `min` or `max`");
    }

    for name in amounts().map(Node::name) {
        let [min, max, default, request, ratio] =
            [min, max, default, request, ratio].map(|limits| limits.entry(name).if_set());
        // For containers, the default limit falls back on the maximum, and the default request on the default limit.
        let is_container = ty == "Container";
        let default = if is_container { default.or(max) } else { default };
        let request = if is_container { request.or(default).or(min) } else { request };
        for (low, high) in
            [(min, max), (min, request), (request, max), (request, default), (min, default), (default, max)]
        {
            if let Some((low, high)) =
                low.zip(high).filter(|(low, high)| low.quantity().exceeds(high.quantity()))
            {
                low.out_of_range(format!(
                    "at most {}, as min <= defaultRequest <= default <= max",
                    high.shown()
                ));
            }
        }
        if let Some((request, default)) = request.zip(default)
            && !can_overcommit(name)
            && request.quantity().thousandths() != default.quantity().thousandths()
        {
            request.out_of_range(format!(
                "exactly the default limit, {}, as it cannot be overcommitted",
                default.shown()
            ));
        }
        let Some(ratio) = ratio else { continue };
        let size = |amount: Node<'_>| amount.quantity().thousandths() as f64;
        if Quantity::ONE.exceeds(ratio.quantity()) {
            ratio.out_of_range("at least 1");
        } else if min.zip(max).is_some_and(|(min, max)| size(ratio) > size(max) / size(min) * 1000.0) {
            ratio.out_of_range("at most `max` divided by `min`");
        }
    }
}
