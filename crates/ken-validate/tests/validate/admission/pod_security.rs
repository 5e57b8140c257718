use ken_validate::{Delivery, Operation, Report, Validator};

use super::{cluster, create, cron_job, object, paths, pod};

const PLAIN: &str = "{containers: [{name: a, image: a}]}";
const ON_HOST: &str = "{hostPID: true, containers: [{name: a, image: a}]}";

fn namespace(name: &str, labels: &[(&str, &str)]) -> Validator {
    let labels: Vec<_> =
        labels.iter().map(|(key, value)| format!("pod-security.kubernetes.io/{key}: {value}")).collect();
    cluster(&format!(
        "{{apiVersion: v1, kind: Namespace, metadata: {{name: {name}, labels: {{{}}}}}}}",
        labels.join(", ")
    ))
}

#[test]
fn each_missing_field_of_restricted_has_its_own_fault() {
    let report = create(&namespace("shop", &[("enforce", "restricted")]), &pod(PLAIN));
    let fields = ["allowPrivilegeEscalation", "capabilities.drop", "runAsNonRoot", "seccompProfile"];
    assert_eq!(
        paths(&report.faults),
        fields.map(|field| format!("spec.containers[0].securityContext.{field}"))
    );
}

#[test]
fn a_workload_is_refused_at_its_template() {
    let report = create(&namespace("shop", &[("enforce", "baseline")]), &cron_job(ON_HOST));
    assert_eq!(paths(&report.faults), ["spec.jobTemplate.spec.template.spec.hostPID"]);
}

#[test]
fn warn_has_a_level_of_its_own_and_is_silent_beside_a_refusal() {
    let validator =
        namespace("shop", &[("enforce", "baseline"), ("warn", "restricted"), ("warn-version", "v1.7")]);
    let warned = create(&validator, &pod(PLAIN));
    assert!(warned.is_valid());
    assert_eq!(paths(&warned.warnings), ["spec.containers[0].securityContext.runAsNonRoot"]);
    let refused = create(&validator, &pod(ON_HOST));
    assert_eq!((refused.faults.len(), refused.warnings.len()), (1, 0));
}

#[test]
fn a_warn_version_alone_warns_of_the_enforced_level() {
    let labels = [("enforce", "baseline"), ("enforce-version", "v1.33"), ("warn-version", "latest")];
    let spec = "{containers: [{name: a, image: a, livenessProbe: {tcpSocket: {host: db, port: 1}}}]}";
    let report = create(&namespace("shop", &labels), &pod(spec));
    assert!(report.is_valid());
    assert_eq!(paths(&report.warnings), ["spec.containers[0].livenessProbe.tcpSocket.host"]);
}

#[test]
fn a_label_that_cannot_be_read_enforces_the_most_and_warns_of_nothing() {
    let strictest = create(&namespace("shop", &[("enforce", "restricted")]), &pod(PLAIN));
    let unreadable = namespace("shop", &[("enforce", "Baseline"), ("enforce-version", "v1.07")]);
    assert_eq!(create(&unreadable, &pod(PLAIN)), strictest);
    assert_eq!(create(&namespace("shop", &[("warn", "strict")]), &pod(ON_HOST)), Report::default());
}

#[test]
fn a_version_newer_than_the_cluster_means_that_of_the_cluster() {
    let spec =
        "{securityContext: {sysctls: [{name: net.ipv4.tcp_notsent_lowat, value: '1'}]}, containers: []}";
    let report =
        create(&namespace("shop", &[("enforce", "baseline"), ("enforce-version", "v1.37")]), &pod(spec));
    assert!(report.faults[0].message.contains("baseline:v1.34"), "{report:?}");
}

#[test]
fn a_pod_that_exists_is_judged_only_if_an_image_changes() {
    let validator = namespace("shop", &[("enforce", "baseline")]);
    let old = object(&pod(ON_HOST));
    let new = object(&pod(&ON_HOST.replace("image: a", "image: b")));
    assert!(validator.admit(Operation::Update { old: &old, new: &old }).is_valid());
    assert!(validator.admit(Operation::Delete(&old)).is_valid());
    assert!(!validator.admit(Operation::Update { old: &old, new: &new }).is_valid());
}

#[test]
fn an_object_without_a_namespace_goes_where_the_host_sends_it() {
    let homeless = pod(ON_HOST).replace(", namespace: shop", "");
    let in_default = create(&namespace("default", &[("enforce", "baseline")]), &homeless);
    assert!(in_default.faults[0].hint.as_ref().unwrap().contains("names no namespace"));

    let shop = namespace("shop", &[("enforce", "baseline")]);
    assert!(create(&shop, &homeless).is_valid());
    let delivery = Delivery { namespace: Some("shop".to_owned()), ..Delivery::default() };
    assert!(!create(&shop.with_delivery(delivery), &homeless).is_valid());
}
