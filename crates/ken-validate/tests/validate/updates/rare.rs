//! Rules for updates that mutants seldom or never reach.

use ken_validate::Validator;

use crate::seeds::read_yaml;

/// Why `validator` refuses the update of `template` with `old`, and then `new`, in place of `@@`.
fn refusals(validator: &Validator, template: &str, old: &str, new: &str) -> Vec<String> {
    let [old, new] = [old, new].map(|part| read_yaml(&template.replace("@@", part)).remove(0));
    let update = validator.update(&validator.manifest(&old), &validator.manifest(&new));
    update.refusals.into_iter().map(|refusal| refusal.message).collect()
}

#[test]
fn a_suspended_job_may_get_other_resources_from_1_36() {
    let job =
        "{apiVersion: batch/v1, kind: Job, metadata: {name: a}, spec: {suspend: true, template: {spec: {
        restartPolicy: Never, containers: [{name: a, image: a, resources: {requests: {cpu: @@}}}]}}}}";
    let refused = ["spec.template.spec.containers[0].resources.requests.cpu cannot change"];
    let [before, since] = ["1.35", "1.36"].map(|release| Validator::new(release.parse().unwrap()));
    assert_eq!(refusals(&before, job, "1", "2"), refused);
    assert_eq!(refusals(&since, job, "1", "2"), [""; 0]);
    assert_eq!(refusals(&since, &job.replace("suspend: true,", ""), "1", "2"), refused);
}

#[test]
fn a_value_that_stays_need_not_pass_a_newer_crd_unless_the_rule_is_about_changes() {
    let knowing = |size: &str| {
        let crd = format!(
            "{{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, spec: {{group: a.test,
              names: {{kind: Db}}, versions: [{{name: v1, served: true, schema: {{openAPIV3Schema: {{type: object,
              properties: {{note: {{type: string}}, size: {{type: integer, {size}}}}}}}}}}}]}}}}"
        );
        let mut validator = Validator::default();
        validator.add_definition(&read_yaml(&crd)[0]);
        validator
    };
    let [old, new] = ["a", "b"].map(|note| {
        read_yaml(&format!("{{apiVersion: a.test/v1, kind: Db, metadata: {{name: a}}, note: {note}}}"))
            .remove(0)
    });
    let stored_with_size_1 = knowing("default: 1").manifest(&old);
    let refusals = |size: &str| {
        let validator = knowing(size);
        validator.update(&stored_with_size_1, &validator.manifest(&new)).refusals.len()
    };
    assert_eq!(refusals("default: 2, minimum: 2"), 0);
    assert_eq!(refusals("default: 2, x-kubernetes-validations: [{rule: self >= 2}]"), 0);
    assert_eq!(refusals("default: 2, x-kubernetes-validations: [{rule: self >= 2 && self >= oldSelf}]"), 1);
}

#[test]
fn a_gated_pod_may_narrow_a_term_for_nodes_but_not_fill_an_empty_one() {
    let pod = "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {schedulingGates: [{name: a}],
        containers: [{name: a, image: a}], affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution:
        {nodeSelectorTerms: [{matchExpressions: [@@]}]}}}}}";
    let one = "{key: a, operator: Exists}";
    let two = format!("{one}, {{key: b, operator: Exists}}");
    assert_eq!(refusals(&Validator::default(), pod, one, &two), [""; 0]);
    assert_eq!(refusals(&Validator::default(), pod, "", one).len(), 1);
}
