use ken_validate::{Operation, Report, Validator};
use serde_json::{Value, json};

use super::{cluster, create, cron_job, object, paths, pod};

const CONTAINERS: &str =
    "{containers: [{name: a, image: ours/a}, {name: b, image: theirs/b}, {name: c, image: ours/c}]}";
const SECRET: &str = "{apiVersion: v1, kind: Secret, metadata: {name: login, namespace: shop}, stringData: {word: plum-tree-river}}";

/// Adds a policy on everything, and a binding that denies. The two specs are written over the usual ones.
fn bind(mut validator: Validator, policy: Value, binding: Value) -> Validator {
    let rule = json!({"apiGroups": ["*"], "apiVersions": ["*"], "operations": ["*"], "resources": ["*"]});
    for (kind, mut spec, own) in [
        ("ValidatingAdmissionPolicy", json!({"matchConstraints": {"resourceRules": [rule]}}), policy),
        (
            "ValidatingAdmissionPolicyBinding",
            json!({"policyName": "rules", "validationActions": ["Deny"]}),
            binding,
        ),
    ] {
        spec.as_object_mut().unwrap().extend(own.as_object().unwrap().clone());
        let api_version = "admissionregistration.k8s.io/v1";
        validator.add_cluster_object(
            &json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": "rules"}, "spec": spec}),
        );
    }
    validator
}

fn demanding(expression: &str) -> Validator {
    bind(cluster(""), json!({"validations": [{"expression": expression}]}), json!({}))
}

fn verdict(report: &Report) -> &'static str {
    match (report.faults.len(), report.warnings.len(), report.unchecked.len()) {
        (0, 0, 0) => "passes",
        (1, 0, 0) => "denied",
        (0, 1, 0) => "warned",
        (0, 0, 1) => "not checked",
        _ => panic!("{report:#?}"),
    }
}

#[test]
fn a_refusal_points_at_the_field_that_decided() {
    let images = json!([{"name": "images", "expression": "object.spec.containers.map(c, c.image)"}]);
    for (expression, path) in [
        ("object.spec.containers.all(c, c.image.startsWith('ours/'))", "spec.containers[1].image"),
        ("!object.spec.containers.exists(c, c.name == 'b')", "spec.containers[1].name"),
        ("object.spec.containers.exists(c, c.name == 'proxy')", "spec.containers"),
        (
            "object.spec.containers.filter(c, c.image.contains('theirs')).size() == 0",
            "spec.containers[1].image",
        ),
        ("variables.images.all(image, image.startsWith('ours/'))", "spec.containers[1].image"),
        (
            "object.spec.containers.all(c, c.resources.limits.cpu != '')",
            "spec.containers[0].resources.limits",
        ),
        ("object.spec.restartPolicy == request.operation", "spec.restartPolicy"),
        ("object.metadata.?labels.team.hasValue()", "metadata.labels"),
        ("request.operation == 'UPDATE'", "metadata.name"),
    ] {
        let policy = json!({"variables": images, "validations": [{"expression": expression}]});
        let report = create(&bind(cluster(""), policy, json!({})), &pod(CONTAINERS));
        assert_eq!(paths(&report.faults), [path], "{expression}");
    }
}

#[test]
fn what_only_a_cluster_knows_counts_only_where_it_decides() {
    for (expression, expected) in [
        ("request.userInfo.username == 'ci'", "not checked"),
        ("authorizer.group('').resource('pods').namespace('shop').check('exec').allowed()", "not checked"),
        ("object.metadata.uid != ''", "not checked"),
        ("namespaceObject.metadata.labels.tier == 'gold'", "not checked"),
        ("object.metadata.name.isFromTheFuture()", "not checked"),
        ("namespaceObject.metadata.name == 'shop'", "passes"),
        ("request.userInfo.username == 'ci' || object.kind == 'Pod'", "passes"),
        ("request.userInfo.username == 'ci' && object.kind == 'Job'", "denied"),
    ] {
        assert_eq!(verdict(&create(&demanding(expression), &pod(CONTAINERS))), expected, "{expression}");
    }
}

#[test]
fn a_doubt_about_the_match_matters_only_if_the_policy_would_object() {
    let by_user = json!([{"name": "people", "expression": "request.userInfo.username != 'ci'"}]);
    let by_label = json!({"matchResources": {"namespaceSelector": {"matchLabels": {"tier": "gold"}}}});
    let by_name = json!({"matchResources": {"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "shop"}}}});
    for (expression, conditions, binding, expected) in [
        ("false", by_user.clone(), json!({}), "not checked"),
        ("true", by_user, json!({}), "passes"),
        ("false", json!([]), by_label.clone(), "not checked"),
        ("true", json!([]), by_label, "passes"),
        ("false", json!([]), by_name, "denied"),
    ] {
        let policy = json!({"matchConditions": conditions, "validations": [{"expression": expression}]});
        assert_eq!(verdict(&create(&bind(cluster(""), policy, binding), &pod(CONTAINERS))), expected);
    }
}

#[test]
fn a_missing_parameter_refuses_only_if_ken_could_have_known_it() {
    for (kind, action, expected) in [
        ("ConfigMap", "Deny", "denied"),
        ("ConfigMap", "Allow", "not checked"),
        ("Secret", "Deny", "not checked"),
    ] {
        let policy =
            json!({"paramKind": {"apiVersion": "v1", "kind": kind}, "validations": [{"expression": "true"}]});
        let binding = json!({"paramRef": {"name": "limits", "parameterNotFoundAction": action}});
        let validator = bind(cluster(""), policy, binding);
        assert_eq!(verdict(&create(&validator, &pod(CONTAINERS))), expected);
        let applying = validator.with_delivery(ken_validate::Delivery::to_live_cluster(None));
        assert_eq!(verdict(&create(&applying, &pod(CONTAINERS))), "not checked");
    }
}

#[test]
fn a_policy_on_pods_warns_of_a_workload() {
    let report =
        create(&demanding("object.kind != 'Pod' || size(object.spec.containers) < 3"), &cron_job(CONTAINERS));
    assert_eq!(verdict(&report), "warned");
    assert_eq!(paths(&report.warnings), ["spec.jobTemplate.spec.template.spec.containers"]);
}

#[test]
fn no_expression_can_bring_a_secret_into_a_report() {
    // The value in base64 starts with `cGx1bS10`.
    for source in ["object", "oldObject", "params"] {
        let part = format!("{source}.data.word.substring(0, 8)");
        let validations = json!([
            {"expression": format!("{source}.data.word == ''"), "messageExpression": format!("'it is ' + {part}")},
            {"expression": format!("object.data[{part}] == ''")},
            {"expression": format!("int({part}) == 1")},
        ]);
        let policy = json!({"paramKind": {"apiVersion": "v1", "kind": "Secret"}, "validations": validations});
        let validator = bind(cluster(SECRET), policy, json!({"paramRef": {"name": "login"}}));
        let secret = object(SECRET);
        let report = validator.admit(Operation::Update { old: &secret, new: &secret });
        assert_eq!(report.faults.len(), 3);
        assert!(report.faults[0].message.ends_with("it is (secret)"), "{report:#?}");
        assert!(!format!("{report:?}").contains("cGx1bS10"), "{report:#?}");
    }
}

#[test]
fn an_expression_that_costs_too_much_goes_by_the_failure_policy() {
    let digits = "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]";
    let expression = (0..7).fold("true".to_owned(), |body, depth| format!("{digits}.all(n{depth}, {body})"));
    for (failure_policy, expected) in [("Fail", "denied"), ("Ignore", "passes")] {
        let policy = json!({"failurePolicy": failure_policy, "validations": [{"expression": expression}]});
        assert_eq!(verdict(&create(&bind(cluster(""), policy, json!({})), SECRET)), expected);
    }
}

#[test]
fn a_long_chain_of_variables_is_not_checked() {
    let link = |number: usize| match number {
        0 => json!({"name": "v0", "expression": "false"}),
        _ => json!({"name": format!("v{number}"), "expression": format!("variables.v{}", number - 1)}),
    };
    let variables: Vec<_> = (0..5000).map(link).collect();
    let policy = json!({"variables": variables, "validations": [{"expression": "variables.v4999"}]});
    let validator = bind(cluster(""), policy, json!({}));
    assert_eq!(verdict(&ken_source::with_large_stack(|| create(&validator, SECRET))), "not checked");
}

#[test]
fn webhooks_and_mutating_policies_that_match_are_listed() {
    let validator = cluster(
        "
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: mesh}
webhooks: [{name: inject.example.com, rules: [{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [pods]}]}]
---
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicy
metadata: {name: label}
spec: {matchConstraints: {resourceRules: [{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [pods]}]}}
---
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicyBinding
metadata: {name: label}
spec: {policyName: label}
",
    );
    let reasons: Vec<_> =
        create(&validator, &pod(CONTAINERS)).unchecked.into_iter().map(|gap| gap.reason).collect();
    assert_eq!(
        reasons,
        [
            "the webhook `inject.example.com` may change or refuse it",
            "the mutating policy `label` may change it"
        ]
    );
    assert_eq!(create(&validator, SECRET), Report::default());
}
