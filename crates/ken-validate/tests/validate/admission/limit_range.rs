use ken_validate::Validator;

use super::{cluster, create, cron_job, paths, pod};

fn range(limit: &str) -> Validator {
    let metadata = "{name: bounds, namespace: shop}";
    cluster(&format!(
        "{{apiVersion: v1, kind: LimitRange, metadata: {metadata}, spec: {{limits: [{limit}]}}}}"
    ))
}

fn spec_with(resources: &str) -> String {
    format!("{{containers: [{{name: a, image: a, resources: {resources}}}]}}")
}

#[test]
fn a_refusal_points_at_the_amount() {
    for (limit, resources, field) in [
        ("{type: Container, max: {cpu: 1}}", "{limits: {cpu: 1500m}}", "limits.cpu"),
        ("{type: Container, min: {cpu: 100m}}", "{requests: {cpu: 50m}}", "requests.cpu"),
        ("{type: Container, default: {memory: 1Gi}}", "{requests: {memory: 2Gi}}", "requests.memory"),
        (
            "{type: Container, maxLimitRequestRatio: {cpu: 2}}",
            "{requests: {cpu: 1}, limits: {cpu: 3}}",
            "limits.cpu",
        ),
        ("{type: Pod, max: {cpu: 1}}", "{}", "limits.cpu"),
    ] {
        let report = create(&range(limit), &pod(&spec_with(resources)));
        assert_eq!(paths(&report.faults), [format!("spec.containers[0].resources.{field}")], "{limit}");
    }
}

#[test]
fn defaults_can_meet_the_bounds() {
    let validator = range("{type: Container, min: {cpu: 100m}, max: {cpu: 1}}");
    assert!(create(&validator, &pod(&spec_with("{}"))).is_valid());
}

#[test]
fn a_workload_is_refused_for_its_pods_and_its_claims() {
    let report =
        create(&range("{type: Container, max: {cpu: 1}}"), &cron_job(&spec_with("{limits: {cpu: 2}}")));
    assert_eq!(
        paths(&report.faults),
        ["spec.jobTemplate.spec.template.spec.containers[0].resources.limits.cpu"]
    );

    let database = "{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db, namespace: shop}, \
                    spec: {volumeClaimTemplates: [{spec: {resources: {requests: {storage: 2Ti}}}}]}}";
    let report = create(&range("{type: PersistentVolumeClaim, max: {storage: 1Ti}}"), database);
    assert_eq!(paths(&report.faults), ["spec.volumeClaimTemplates[0].spec.resources.requests.storage"]);
}
