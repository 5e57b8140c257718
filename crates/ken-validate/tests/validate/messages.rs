//! What a fault says, and what it keeps to itself.

use ken_object::Blame;
use ken_validate::{Fault, KubeVersion, Operation, Report, Validator, codes};
use serde_json::{Value, json};

use crate::seeds::read_yaml;

fn validate(yaml: &str) -> Report {
    Validator::default().validate(&read_yaml(yaml)[0])
}

fn only_fault(report: Report) -> Fault {
    assert_eq!(report.faults.len(), 1, "{report:#?}");
    report.faults[0].clone()
}

fn pod(container: &str) -> String {
    format!(
        "{{apiVersion: v1, kind: Pod, metadata: {{name: a}}, spec: {{containers: [{{image: a, {container}}}]}}}}"
    )
}

fn object(api_version: &str, kind: &str) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": "a"}})
}

#[test]
fn slips_get_a_suggestion() {
    for (container, blame, meant) in [
        ("name: a, comand: [a]", Blame::Key, "command"),
        ("name: My_App", Blame::Value, "my-app"),
        ("name: a, imagePullPolicy: always", Blame::Value, "Always"),
        ("name: a, resources: {limits: {memory: 512MB}}", Blame::Value, "512M"),
        ("name: a, resources: {limits: {memroy: 1Gi}}", Blame::Key, "memory"),
    ] {
        let fault = only_fault(validate(&pod(container)));
        assert_eq!((fault.blame, fault.suggestion.as_deref()), (blame, Some(meant)));
    }
}

#[test]
fn a_field_one_level_too_high_is_sent_down() {
    let fault = only_fault(validate(&pod("name: a, limits: {cpu: 1}")));
    assert_eq!(fault.hint.unwrap(), "`resources` has such a field; it may belong there");
}

#[test]
fn faults_come_in_the_order_of_the_document() {
    let report = validate(&pod("ports: [{containerPort: 0}], name: A, tty: 1"));
    let paths: Vec<_> = report.faults.iter().map(|fault| fault.path.to_string()).collect();
    assert_eq!(
        paths,
        ["ports[0].containerPort", "name", "tty"].map(|end| format!("spec.containers[0].{end}"))
    );
}

#[test]
fn no_fault_shows_a_secrets_value() {
    for body in [
        "data: {a: hunter2!}",
        "data: hunter2",
        "stringData: {a: 7654321}",
        "stringData: {a b: hunter2}",
        "stringData: [hunter2]",
        "strindata: {a: hunter2}",
        "type: kubernetes.io/dockerconfigjson, stringData: {.dockerconfigjson: hunter2}",
    ] {
        let report = validate(&format!("{{apiVersion: v1, kind: Secret, metadata: {{name: a}}, {body}}}"));
        let text = format!("{report:?}");
        assert!(!report.is_valid() && !text.contains("hunter2") && !text.contains("7654321"), "{text}");
    }
}

#[test]
fn a_removed_api_names_its_replacement_even_when_unknown_kinds_are_allowed() {
    let validator = Validator::default().allow_unknown_kinds(true);
    for (old, kind, new) in [
        ("extensions/v1beta1", "Ingress", "networking.k8s.io/v1"),
        ("extensions/v1beta1", "Deployment", "apps/v1"),
        ("autoscaling/v2beta2", "HorizontalPodAutoscaler", "autoscaling/v2"),
        ("events.k8s.io/v1beta1", "Event", "events.k8s.io/v1"),
    ] {
        let fault = only_fault(validator.validate(&object(old, kind)));
        assert_eq!((fault.code, fault.suggestion.as_deref()), (codes::REMOVED_API, Some(new)));
    }
    assert_eq!(only_fault(validator.validate(&object("v1", "Deployment"))).suggestion.unwrap(), "apps/v1");
    assert_eq!(
        only_fault(validator.validate(&object("apps/v1", "deployment"))).suggestion.unwrap(),
        "Deployment"
    );
}

#[test]
fn an_unknown_kind_is_a_fault_or_else_listed_as_not_checked() {
    let widget = object("example.com/v1", "Widget");
    assert!(only_fault(Validator::default().validate(&widget)).hint.unwrap().contains("--crd"));
    let report = Validator::default().allow_unknown_kinds(true).validate(&widget);
    assert!(report.is_valid() && report.unchecked[0].path.is_root());
}

#[test]
fn the_release_decides() {
    let [oldest, .., newest] = KubeVersion::ALL.map(Validator::new);
    let object =
        &read_yaml(&pod("name: a, resizePolicy: [{resourceName: disk, restartPolicy: NotRequired}]"))[0];
    assert_eq!(only_fault(newest.validate(object)).code, codes::UNSUPPORTED_VALUE);
    let report = oldest.validate(object);
    assert!(report.is_valid() && report.unchecked[0].reason.contains("InPlacePodVerticalScaling"));
}

#[test]
fn what_is_no_object_is_refused() {
    for value in
        [json!(null), json!([]), json!("a"), json!({"kind": "Pod"}), json!({"apiVersion": "v1", "kind": 1})]
    {
        assert_eq!(only_fault(Validator::default().validate(&value)).code, ken_object::codes::NOT_AN_OBJECT);
    }
}

#[test]
fn every_example_of_a_code_has_that_fault() {
    let page = include_str!("../../../../docs/errors/validation.md");
    for section in page.split("\n## ").skip(1) {
        let (code, rest) = section.split_once('\n').unwrap();
        let example = rest.split("```yaml\n").nth(1).and_then(|rest| rest.split("```").next()).unwrap();
        // The last object is the one at fault, and any before it are the cluster's.
        let mut objects = read_yaml(example);
        let object = objects.pop().unwrap();
        let mut validator = Validator::default();
        objects.iter().for_each(|known| validator.add_cluster_object(known));
        let mut report = validator.validate(&object);
        report.faults.extend(validator.admit(Operation::Create(&object)).faults);
        report.faults.append(&mut report.warnings);
        assert_eq!(only_fault(report).code.0, code);
    }
}
