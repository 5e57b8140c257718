//! A diff goes by what the API server would store, and by its rules for an update.

use ken_review::diff::{Diff, Effect};

use super::{all_formats, deployment, diff, filled, object};

fn effects(diff: &Diff) -> Vec<Effect> {
    diff.consequences().iter().map(|group| group.what.effect).collect()
}

fn paths(diff: &Diff) -> Vec<&str> {
    diff.objects.iter().flat_map(|object| &object.changes).map(|change| change.path.as_str()).collect()
}

fn workload(kind: &str, spec: &str) -> String {
    let template = "template: {metadata: {labels: {a: a}}, spec: {containers: [{name: a, image: a}]}}";
    object("apps/v1", kind, &format!("spec:\n  selector: {{matchLabels: {{a: a}}}}\n  {template}\n  {spec}"))
}

#[test]
fn a_default_or_an_empty_value_that_is_written_out_is_no_change() {
    let container = deployment("containers: [{name: a, image: 'a:1', @@}]");
    for written in
        ["imagePullPolicy: IfNotPresent", "resources: {limits: {}}", "args: [], tty: false, workingDir: ''"]
    {
        assert_eq!(filled(&container, "", written).unchanged, 1, "{written}");
        assert_eq!(filled(&container, written, "").unchanged, 1, "{written}");
    }
    // A pointer tells an empty value from none, and the default for a tag other than `latest` is not `Always`.
    for written in ["securityContext: {}", "imagePullPolicy: Always"] {
        assert_eq!(effects(&filled(&container, "", written)), [Effect::Restart], "{written}");
    }
    let both = filled(&container, "", "terminationMessagePolicy: File, args: [b]");
    assert_eq!(paths(&both), ["spec.template.spec.containers[name=a].args"]);
}

#[test]
fn a_count_that_an_autoscaler_sets_has_no_default() {
    let alone = workload("Deployment", "@@");
    assert_eq!(filled(&alone, "", "replicas: 1").unchanged, 1);
    let scaler = object("autoscaling/v2", "HorizontalPodAutoscaler", "spec: {scaleTargetRef: {name: web}}");
    assert_eq!(paths(&filled(&(alone + &scaler), "", "replicas: 1")), ["spec.replicas"]);
}

#[test]
fn each_side_has_the_defaults_of_its_own_crd() {
    let side = |default: u8, size: &str| {
        let schema = format!("{{type: object, properties: {{size: {{type: integer, default: {default}}}}}}}");
        let version = format!("{{name: v1, served: true, schema: {{openAPIV3Schema: {schema}}}}}");
        let spec = format!("spec: {{group: a.test, names: {{kind: Db}}, versions: [{version}]}}");
        object("apiextensions.k8s.io/v1", "CustomResourceDefinition", &spec)
            + &object("a.test/v1", "Db", size)
    };
    assert_eq!(diff(&side(1, ""), &side(1, "size: 1")).unchanged, 2);
    assert!(paths(&diff(&side(1, ""), &side(2, "size: 2"))).contains(&"size"));
}

#[test]
fn a_secret_is_its_data_wherever_that_is_written() {
    let secret = object("v1", "Secret", "immutable: true\n@@");
    assert_eq!(
        filled(&secret, "stringData: {key: correct-horse}", "data: {key: Y29ycmVjdC1ob3JzZQ==}").unchanged,
        1
    );

    let changed = filled(&secret, "data: {key: Y29ycmVjdC1ob3JzZQ==}", "stringData:\n  key: battery-staple");
    let refusal = &changed.objects[0].consequences[0];
    assert_eq!(refusal.message, "data cannot change");
    assert_eq!(refusal.source.as_ref().unwrap().to_string(), "new.yaml:6:3");
    for shown in all_formats(&changed) {
        assert!(["horse", "Y29y", "staple", "YmF0"].iter().all(|part| !shown.contains(part)), "{shown}");
    }
}

#[test]
fn a_new_order_in_a_pod_restarts_it_and_runs_no_new_image() {
    let pod = deployment("@@");
    for (list, first, second) in [
        ("containers: [@@]", "{name: a, image: a}", "{name: b, image: b}"),
        ("containers: [{name: a, env: [@@]}]", "{name: A}", "{name: B}"),
        ("volumes: [@@]", "{name: a}", "{name: b}"),
    ] {
        let swapped =
            filled(&pod.replace("@@", list), &format!("{first}, {second}"), &format!("{second}, {first}"));
        assert_eq!(effects(&swapped), [Effect::Restart], "{list}");
        assert_eq!(paths(&swapped).len(), 2, "{list}");
    }
    let containers = deployment("containers: [@@]");
    let old = "{name: a, image: 'a:1'}, {name: b, image: 'b:1'}";
    let moved = filled(&containers, old, "{name: b, image: 'b:2'}, {name: a, image: 'a:2'}");
    let mut images: Vec<_> = moved.objects[0].consequences[1..].iter().map(|image| &image.message).collect();
    images.sort();
    assert_eq!(images, ["a:1 becomes a:2", "b:1 becomes b:2"]);
}

#[test]
fn a_field_that_the_server_keeps_can_block_an_update() {
    let template = workload("Deployment", "@@");
    let blocked = filled(&template, "", "strategy: {type: Recreate}");
    let text = blocked.text(false, true);
    assert!(text.contains("recreate  spec.strategy.rollingUpdate stays as the server set it"), "{text}");
    assert!(
        text.contains("(at new.yaml:7)") && text.contains("way out: first apply the old object"),
        "{text}"
    );
    // The way out works: a field that the old manifest sets goes when the new one leaves it out.
    let written_out = "strategy: {rollingUpdate: {maxSurge: 25%}}";
    assert_eq!(effects(&filled(&template, written_out, "strategy: {type: Recreate}")), []);
}

#[test]
fn a_refusal_has_the_line_of_its_field_on_the_side_that_has_it() {
    let template = workload("StatefulSet", "@@");
    for (old, new, place) in
        [("", "serviceName: b", "new.yaml:7:3"), ("\n  serviceName: a", "", "old.yaml:8:3")]
    {
        let refused = filled(&template, old, new);
        assert_eq!(refused.objects[0].consequences[0].source.as_ref().unwrap().to_string(), place);
        assert!(all_formats(&refused).iter().all(|shown| shown.contains("--cascade=orphan")));
    }
}

#[test]
fn an_object_of_a_removed_version_has_the_defaults_of_the_new_one() {
    let new = workload("StatefulSet", "");
    assert_eq!(effects(&diff(&new.replace("apps/v1", "apps/v1beta2"), &new)), []);
}

#[test]
fn an_object_with_a_generated_name_is_never_updated() {
    let named = object("batch/v1", "Job", "spec: {template: {spec: {hostname: @@}}}");
    assert_eq!(effects(&filled(&named, "a", "b")), [Effect::Recreate]);
    assert_eq!(effects(&filled(&named.replace("{name:", "{generateName:"), "a", "b")), []);
}

#[test]
fn a_refusal_names_what_the_merge_did() {
    let message = |diff: Diff| diff.objects[0].consequences[0].message.clone();
    let service = object("v1", "Service", "spec: {selector: {a: a}, ports: [{port: 80}], @@}");
    let headless = message(filled(&service, "clusterIP: None", "type: NodePort"));
    assert!(
        headless.starts_with("spec.clusterIP") && headless.contains("stays as the server set it"),
        "{headless}"
    );

    let schema = "{type: object, properties: {backup: {type: object, properties: {days: {type: integer}}}}}";
    let version = format!("{{name: v1, served: true, schema: {{openAPIV3Schema: {schema}}}}}");
    let spec = format!("spec: {{group: a.test, names: {{kind: Db}}, versions: [{version}]}}");
    let both = object("apiextensions.k8s.io/v1", "CustomResourceDefinition", &spec)
        + &object("a.test/v1", "Db", "backup: {@@}");
    assert_eq!(
        message(filled(&both, "days: 1", "")),
        "backup loses its last field, and the server makes a null of it"
    );
}
