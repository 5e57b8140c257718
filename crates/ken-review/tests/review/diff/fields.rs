use super::{deployment, diff, filled, object};

fn paths(template: &str, old: &str, new: &str) -> Vec<String> {
    let changes = filled(template, old, new).objects.into_iter().flat_map(|object| object.changes);
    changes.map(|change| change.path.replace("spec.template.spec.", "")).collect()
}

#[test]
fn what_the_server_takes_as_equal_is_no_change() {
    let pod = deployment("@@");
    for (old, new) in [
        (
            "containers: [{name: a, resources: {limits: {memory: 1Gi, cpu: 1}}}]",
            "containers: [{resources: {limits: {cpu: 1000m, memory: 1024Mi}}, name: a}]",
        ),
        ("hostname: null", ""),
    ] {
        assert_eq!(paths(&pod, old, new), [""; 0], "{new}");
    }
    let ports = object("v1", "Service", "spec: {ports: [@@]}");
    let tcp_first = "{name: a, port: 53}, {name: b, port: 53, protocol: UDP}";
    assert_eq!(paths(&ports, tcp_first, "{name: b, port: 53, protocol: UDP}, {name: a, port: 53}"), [""; 0]);
    let service = object("v1", "Service", "");
    let account = object("v1", "ServiceAccount", "");
    assert_eq!(diff(&format!("{service}{account}"), &format!("{account}---\n{service}")).unchanged, 2);
}

#[test]
fn order_and_spelling_count_where_they_mean_something() {
    let pod = deployment("@@");
    for (old, new) in [
        ("initContainers: [{name: a}, {name: b}]", "initContainers: [{name: b}, {name: a}]"),
        ("containers: [{name: a, args: [p, q]}]", "containers: [{name: a, args: [q, p]}]"),
        (
            "containers: [{name: a, env: [{name: A}, {name: B, value: $(A)}]}]",
            "containers: [{name: a, env: [{name: B, value: $(A)}, {name: A}]}]",
        ),
        (
            "containers: [{name: a, env: [{name: A, value: 1Gi}]}]",
            "containers: [{name: a, env: [{name: A, value: 1024Mi}]}]",
        ),
    ] {
        assert!(!paths(&pod, old, new).is_empty(), "{new}");
    }
    assert_eq!(paths(&object("a.test/v1", "Release", "values: {@@}"), "", "probe: null"), ["values.probe"]);
}

#[test]
fn items_are_named_by_their_keys_and_one_insertion_is_one_change() {
    let pod = deployment("containers: [@@]");
    let shifted = paths(&pod, "{name: b, image: p}", "{name: a}, {name: b, image: q}");
    assert_eq!(shifted, ["containers[name=a]", "containers[name=b].image"]);
    let inserted = paths(&pod, "{name: a, args: [p, q, r]}", "{name: a, args: [p, s, q, r]}");
    assert_eq!(inserted, ["containers[name=a].args[1]"]);
}

#[test]
fn a_crd_gives_list_keys_quantities_and_transition_rules() {
    let schema = "{type: object, properties: {spec: {type: object, properties: {
      size: {x-kubernetes-int-or-string: true, pattern: '^[0-9]+([KMGTPE]i)?$'},
      region: {type: string, default: eu, x-kubernetes-validations: [{rule: self == oldSelf, message: is fixed}]},
      disks: {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [id], items: {type: object,
        properties: {id: {type: string}, gb: {type: integer, x-kubernetes-validations: [{rule: self >= oldSelf}]}}}}}}}}";
    let spec = format!(
        "spec: {{group: a.test, names: {{kind: Db}}, versions: [{{name: v1, served: true, schema: {{openAPIV3Schema: {schema}}}}}]}}"
    );
    let both = object("apiextensions.k8s.io/v1", "CustomResourceDefinition", &spec)
        + &object("a.test/v1", "Db", "spec: {@@}");
    assert_eq!(
        paths(&both, "size: 1Gi, disks: [{id: a}, {id: b}]", "size: 1024Mi, disks: [{id: b}, {id: a}]"),
        [""; 0]
    );
    let refusals = |old, new| -> Vec<_> {
        filled(&both, old, new).consequences().into_iter().map(|group| group.what.message).collect()
    };
    assert_eq!(refusals("", "region: us"), ["spec.region breaks a rule of its CRD: is fixed"]);
    assert_eq!(
        refusals("disks: [{id: a, gb: 2}]", "region: eu, disks: [{id: b, gb: 1}, {id: a, gb: 3}]"),
        [""; 0]
    );
    assert_eq!(refusals("disks: [{id: a, gb: 2}]", "disks: [{id: a, gb: 1}]").len(), 1);
}

#[test]
fn a_change_names_its_line_on_the_side_that_has_the_field() {
    let diff =
        filled(&object("v1", "ConfigMap", "data:\n@@"), "  a: p\n  b: p", "  # moved\n  # down\n  b: q");
    let places = diff.objects[0].changes.iter().map(|change| change.source.as_ref().unwrap().to_string());
    assert_eq!(places.collect::<Vec<_>>(), ["old.yaml:5:3", "new.yaml:7:3"]);
}
