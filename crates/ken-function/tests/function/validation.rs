//! Fields and types are held against the schemas that are known, and nothing else is.

use ken_function::proto::{RunFunctionRequest, Schema};
use ken_function::{Schemas, Struct};
use serde_json::{Value as Json, json};

use crate::{assert_fatal, composed, fatal_with, request, resource, run, run_with, with_desired};

fn item(api_version: &str, kind: &str, fields: &str) -> RunFunctionRequest {
    request(
        json!({"source": format!("items = [{{apiVersion = '{api_version}', kind = '{kind}'\n{fields}\n}}]")}),
    )
}

fn bucket_schema() -> Json {
    json!({"type": "object", "required": ["spec"], "properties": {"spec": {
        "type": "object",
        "required": ["region"],
        "x-kubernetes-validations": [{"rule": "false"}],
        "properties": {
            "region": {"type": "string", "enum": ["north"]},
            "description": {"type": "integer", "minimum": 5},
            "free": {"type": "object", "x-kubernetes-preserve-unknown-fields": true},
        },
    }}})
}

fn with_schema(
    mut request: RunFunctionRequest,
    group: &str,
    kind: &str,
    mut schema: Json,
) -> RunFunctionRequest {
    schema["x-kubernetes-group-version-kind"] = json!([{"group": group, "version": "v1", "kind": kind}]);
    request.required_schemas.insert("any".into(), Schema { openapi_v3: Some(Struct::from_json(&schema)) });
    request
}

#[test]
fn a_built_in_kind_is_refused_for_a_field_or_a_type() {
    assert_fatal(
        &item("apps/v1", "Deployment", "spec.replcas = 1"),
        &["did you mean `replicas`?", "prog.k:2"],
    );
    assert_fatal(
        &item("v1", "ConfigMap", "\ndata.port = 80"),
        &["wrong-field-type", "found: a number", "prog.k:3"],
    );
}

#[test]
fn what_a_later_step_or_call_may_mend_is_let_through() {
    for request in [
        item("apps/v1", "Deployment", "spec.template.spec.containers = [{image = None}]"),
        item(
            "v1",
            "Service",
            "metadata.name = 'Not A Name', spec.ports = [{port = 0}], spec.type = 'Undefined'",
        ),
        item("v1", "Secret", "data.a = 'not base64', status.extra = 1"),
        item("apps/v9", "Deployment", "anything = 1"),
        item("extensions/v1beta1", "Ingress", "anything = 1"),
        item("example.org/v1", "Unknown", "anything = 1"),
    ] {
        assert_eq!(composed(&run(&request)).as_object().unwrap().len(), 1);
    }
}

#[test]
fn only_what_the_step_touches_is_checked() {
    let faulty = || resource(json!({"apiVersion": "v1", "kind": "ConfigMap", "dta": {}}));
    assert_eq!(run(&with_desired(request(json!({"source": "items = []"})), "c", faulty())).results, []);
    let sound = resource(json!({"apiVersion": "v1", "kind": "ConfigMap"}));
    let source =
        "items = [\n{metadata.name = 'c', immutable = 'yes'}\n{metadata.name = 'c', data.a = 'b'}\n]";
    let patch = request(json!({"source": source, "target": "PatchDesired"}));
    assert_fatal(&with_desired(patch, "c", sound), &["immutable", "prog.k:2"]);
}

#[test]
fn a_custom_kind_is_known_from_a_crd_or_from_the_request() {
    let mut from_crd = Schemas::default();
    let version = json!({"name": "v1", "served": true, "schema": {"openAPIV3Schema": bucket_schema()}});
    from_crd.add(&Schemas::cut_down(json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "spec": {"group": "s3.example", "names": {"kind": "Bucket"}, "versions": [version]},
    })));
    let bucket = |fields| item("s3.example/v1", "Bucket", fields);
    let both = |fields| {
        [
            (bucket(fields), &from_crd),
            (with_schema(bucket(fields), "s3.example", "Bucket", bucket_schema()), &from_crd),
        ]
    };
    for (fields, part) in [
        ("spec.regoin = 'a'", "`region`"),
        ("spec.description = 1.5", "an integer"),
        ("metadata.lables = {}", "`labels`"),
    ] {
        for (request, schemas) in both(fields) {
            let message = fatal_with(&request, schemas);
            assert!(message.contains(part) && message.contains("prog.k:2"), "{message}");
        }
    }
    for fields in ["", "spec.region = None", "spec = {region = 'south', description = 1, free.x = 1}"] {
        for (request, schemas) in both(fields) {
            assert_eq!(run_with(&request, schemas).results, [], "{fields}");
        }
    }
    let request = with_schema(bucket("spec.region = 1"), "s3.example", "Bucket", bucket_schema());
    assert_fatal(&request, &["has the wrong type"]);
}

#[test]
fn the_clusters_schema_of_a_built_in_kind_wins() {
    let newer = json!({"type": "object", "properties": {"future": {"type": "string"}}});
    let request = item("v1", "ConfigMap", "future = 'a'");
    assert_fatal(&request, &["unknown-field"]);
    assert_eq!(run(&with_schema(request, "", "ConfigMap", newer)).results, []);
}

#[test]
fn a_call_is_judged_only_once_it_has_what_it_asks_for_now() {
    let source = "items = [
        {apiVersion = 'meta.krm.kcl.dev/v1alpha1', kind = 'RequiredResources', requirements.found = {apiVersion = 'v1', kind = 'ConfigMap', name = 'second'}}
        {apiVersion = 'v1', kind = 'Service', metadata.name = 'web', spec.ports = [{port = 'unknown'}]}\n]";
    let given = |name: &str| {
        let mut request = crate::request(json!({"source": source}));
        let items = vec![crate::resource(
            json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}}),
        )];
        request.required_resources.insert("found".into(), ken_function::proto::Resources { items });
        request
    };
    assert_eq!(crate::run(&given("first")).results, []);
    crate::assert_fatal(&given("second"), &["wrong-field-type"]);
}
