//! What users are told, and the sources of schemas. These need no server.

use ken_validate::{KubeVersion, Report, Validator, crds_of_xrd};
use serde_json::{Value, json};

use super::objects::definitions;
use super::{crd, judge, object, validator};
use crate::seeds::read_yaml;

fn yaml(text: &str) -> Value {
    read_yaml(text).remove(0)
}

fn told(report: Report) -> Vec<String> {
    let faults = report.faults.iter().map(|fault| {
        let suggestion = fault.suggestion.as_ref().map(|name| format!(" ({name}?)")).unwrap_or_default();
        format!("{} {fault}{suggestion}", fault.code)
    });
    faults.chain(report.unchecked.iter().map(|gap| format!("unchecked {}", gap.path))).collect()
}

fn vet(kind: &str, body: &str) -> Vec<String> {
    let mut validator = Validator::default();
    definitions().iter().for_each(|definition| assert!(validator.add_definition(definition)));
    told(validator.validate(&yaml(&format!(
        "{{apiVersion: custom.ken.test/v1, kind: {kind}, metadata: {{name: a}}, {body}}}"
    ))))
}

#[test]
fn every_fault_is_told_once() {
    assert_eq!(
        vet(
            "Gadget",
            "spec: {size: s, tags: [a, a], ports: [{prot: 1}], count: '2', name: null}, status: {at: []}"
        ),
        [
            "duplicate-entry spec.tags[1]: this item of `tags` repeats item 0",
            "unknown-field spec.ports[0].prot: `prot` is not a field of this item of `ports` (port?)",
            "wrong-field-type spec.count: `count` has the wrong type",
            "wrong-field-type status.at: `at` has the wrong type",
            "unsupported-value spec.size: `size` has an unsupported value (S?)",
            "wrong-field-type spec.name: `name` has the wrong type",
        ]
    );
}

#[test]
fn rules_see_defaults_and_choose_their_words_and_place() {
    assert_eq!(
        vet("Route", "spec: {max: 0, mode: b, owner: me, backends: [{name: a}]}"),
        [
            "failed-rule spec.min: min is above 0",
            "failed-rule spec: mode b needs a timeout",
            "failed-rule spec.owner: `owner` breaks a rule",
            "failed-rule spec.backends[0]: this item of `backends` breaks a rule: `port` is not set",
        ]
    );
}

#[test]
fn a_wrong_type_silences_only_the_rules_above_it() {
    assert_eq!(
        vet("Route", "spec: {max: none, timeout: 1s}"),
        [
            "wrong-field-type spec.max: `max` has the wrong type",
            "failed-rule spec.timeout: `timeout` breaks a rule"
        ]
    );
}

#[test]
fn a_field_that_the_server_would_drop_is_listed() {
    assert_eq!(vet("Bundle", "kept: {loose: {b: 1}, other: 1, strict: {b: 1}}"), ["unchecked kept.strict.b"]);
}

#[test]
fn defaults_cannot_grow_without_bound() {
    let doubled = |inner: Value, _| json!({"type": "array", "default": [{}, {}], "items": {"type": "object", "properties": {"a": inner}}});
    let report = judge((0..50).fold(json!({"type": "string"}), doubled), json!([{}]));
    assert_eq!(told(report), ["out-of-range the object is too large with its defaults"]);
}

#[test]
fn a_password_stays_out_of_faults() {
    let schema = json!({"type": "string", "format": "password", "pattern": "^x", "x-kubernetes-validations": [{"rule": "false"}]});
    let report = judge(schema, json!("hunter2"));
    assert!(report.faults.len() == 2 && !format!("{report:?}").contains("hunter2"));
}

#[test]
fn only_served_versions_and_defined_kinds_pass() {
    let mut definition = definitions().remove(1);
    let old = json!({"name": "v0", "served": false, "storage": false});
    definition["spec"]["versions"].as_array_mut().unwrap().push(old);
    let ken = validator(KubeVersion::default(), &definition).allow_unknown_kinds(true);
    let fault = ken
        .validate(&yaml("{apiVersion: custom.ken.test/v0, kind: Bundle, metadata: {name: a}}"))
        .faults
        .remove(0);
    assert_eq!(
        (fault.path.to_string(), fault.expected.unwrap()),
        ("apiVersion".into(), "custom.ken.test/v1".into())
    );
    assert!(vet("Bundel", "spec: {}")[0].ends_with("(Bundle?)"));
}

#[test]
fn reserved_groups_need_approval() {
    let mut definition: Value =
        serde_json::from_str(&definitions()[1].to_string().replace("ken.test", "k8s.io")).unwrap();
    for (approval, is_valid) in [
        (json!(null), false),
        (json!("yes"), false),
        (json!("unapproved"), true),
        (json!("https://example.com/1"), true),
    ] {
        definition["metadata"]["annotations"] = json!({"api-approved.kubernetes.io": approval});
        assert_eq!(Validator::default().validate(&definition).is_valid(), is_valid, "{approval}");
    }
}

#[test]
fn a_beta_crd_shares_one_schema() {
    let definition = yaml(
        "{apiVersion: apiextensions.k8s.io/v1beta1, kind: CustomResourceDefinition, spec: {group: a.b, version: v1,
          names: {kind: Old}, validation: {openAPIV3Schema: {properties: {size: {type: integer}}}}}}",
    );
    let object = yaml("{apiVersion: a.b/v1, kind: Old, metadata: {name: a}, size: big, other: 1}");
    let report = validator(KubeVersion::default(), &definition).validate(&object);
    assert_eq!(told(report), ["wrong-field-type size: `size` has the wrong type"]);
}

fn xrd(version: &str, more: &str) -> Value {
    yaml(&format!(
        "{{apiVersion: apiextensions.crossplane.io/{version}, kind: CompositeResourceDefinition,
          spec: {{group: a.b, names: {{kind: XDisk, plural: xdisks}}, {more} versions: [{{name: v1, served: true,
          referenceable: true, schema: {{openAPIV3Schema: {{type: object, properties: {{spec: {{type: object,
          required: [size], properties: {{size: {{type: integer}}}}}}}}}}}}}}]}}}}"
    ))
}

#[test]
fn an_xrd_defines_its_composite_and_claim_with_crossplanes_fields() {
    let legacy = xrd("v1", "claimNames: {kind: Disk, plural: disks},");
    let modern = xrd("v2", "");
    let is_valid = |xrd: &Value, kind: &str, spec: &str| {
        let object =
            yaml(&format!("{{apiVersion: a.b/v1, kind: {kind}, metadata: {{name: a}}, spec: {{{spec}}}}}"));
        validator(KubeVersion::default(), xrd).validate(&object).is_valid()
    };
    assert!(is_valid(&legacy, "XDisk", "size: 1, compositionRef: {name: a}"));
    assert!(is_valid(&legacy, "Disk", "size: 1, writeConnectionSecretToRef: {name: a}"));
    assert!(!is_valid(&legacy, "XDisk", "size: 1, writeConnectionSecretToRef: {name: a}"));
    assert!(!is_valid(&legacy, "Disk", "compositionRef: {name: a}"));
    assert!(is_valid(&modern, "XDisk", "size: 1, crossplane: {compositionRef: {name: a}}"));
    assert!(!is_valid(&modern, "XDisk", "size: 1, compositionRef: {name: a}"));

    let derived = [crds_of_xrd(&legacy), crds_of_xrd(&modern)].concat();
    assert_eq!(
        derived.iter().map(|crd| crd["spec"]["scope"].clone()).collect::<Vec<_>>(),
        ["Cluster", "Namespaced", "Namespaced"]
    );
    derived.iter().for_each(|crd| assert_eq!(Validator::default().validate(crd), Report::default()));
}

#[test]
fn a_number_must_fit_its_format_from_1_36_on() {
    let properties = json!({"count": {"type": "integer", "format": "int32"}, "ratio": {"type": "number", "format": "float"}});
    let definition = crd("Thing", json!({"type": "object", "properties": properties}));
    let faults = |release: &str, spec: Value| {
        validator(release.parse().unwrap(), &definition).validate(&object("Thing", spec)).faults.len()
    };
    assert_eq!(faults("1.35", json!({"count": 1_i64 << 31, "ratio": 1e39})), 0);
    assert_eq!(faults("1.36", json!({"count": 1_i64 << 31, "ratio": 1e39})), 2);
    assert_eq!(faults("1.36", json!({"count": i32::MIN, "ratio": 3e38})), 0);
}

#[test]
fn an_xrds_schema_is_judged_as_crossplane_passes_it_on() {
    const SPEC: &str = "/spec/versions/0/schema/openAPIV3Schema/properties/spec";
    let faults = |change: Value| {
        let mut xrd = xrd("v1", "claimNames: {kind: Disk, plural: disks},");
        let spec = xrd.pointer_mut(SPEC).and_then(Value::as_object_mut).unwrap();
        spec.extend(change.as_object().cloned().unwrap());
        let report = Validator::default().allow_unknown_kinds(true).validate(&xrd);
        let place =
            |path: String| path.replace("spec.versions[0].schema.openAPIV3Schema.properties.spec.", "");
        let faults =
            report.faults.iter().map(|fault| format!("{} {}", fault.code, place(fault.path.to_string())));
        faults.collect::<Vec<_>>().join(", ")
    };
    let size = |schema: Value| json!({"properties": {"size": schema}});
    let rule = |rule: &str| json!({"x-kubernetes-validations": [{"rule": rule}]});

    assert_eq!(
        faults(size(json!({"type": "integer", "maximum": 9, "default": 10}))),
        "out-of-range properties.size.default"
    );
    assert_eq!(faults(size(json!({"type": "array"}))), "missing-field properties.size.items");
    assert_eq!(
        faults(size(json!({"type": "integer", "required": true}))),
        "wrong-field-type properties.size.required"
    );
    assert_eq!(faults(rule("self.sise > 1")), "invalid-rule x-kubernetes-validations[0].rule");
    // Crossplane adds this field, and drops these keywords.
    assert_eq!(faults(rule("has(self.compositionRef)")), "");
    assert_eq!(faults(json!({"default": 1, "type": "array"})), "");
}

#[test]
fn a_create_refuses_the_fields_that_an_apply_drops() {
    let definition = crd("Thing", json!({"type": "object", "properties": {"empty": {"type": "object"}}}));
    let validator = validator(KubeVersion::default(), &definition);
    let mut thing = object("Thing", json!({"empty": {"extra": 1}}));
    assert!(validator.validate(&thing).is_valid());
    thing["metadata"] = json!({"generateName": "thing-"});
    assert_eq!(validator.validate(&thing).faults[0].path.to_string(), "spec.empty.extra");
    // It drops a null, which an apply refuses.
    thing["spec"]["empty"] = Value::Null;
    assert!(validator.validate(&thing).is_valid());
}

#[test]
fn a_name_must_fit_its_format_from_1_35_on() {
    let definition = crd("Thing", json!({"type": "string", "format": "k8s-short-name"}));
    let is_valid = |release: &str, name: &str| {
        validator(release.parse().unwrap(), &definition).validate(&object("Thing", json!(name))).is_valid()
    };
    assert!(is_valid("1.34", "a.b") && is_valid("1.35", "a-b") && !is_valid("1.35", "a.b"));
}

#[test]
fn a_rule_on_the_name_is_cheap_from_1_37_on() {
    let mut definition = crd("Thing", json!({"type": "object"}));
    definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["x-kubernetes-validations"] =
        json!([{"rule": "self.metadata.name.contains(self.metadata.name)"}]);
    let is_valid = |release: &str| Validator::new(release.parse().unwrap()).validate(&definition).is_valid();
    assert!(!is_valid("1.36") && is_valid("1.37"));
}
