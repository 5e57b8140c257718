//! The flags that say where schemas come from, and what a fault leads to.

use ken_function::Struct;
use ken_function::proto::{Capability, RequestMeta, Schema, Severity};
use serde_json::{Value as Json, json};

use crate::harness::{Scratch, request, value_of};

const CRD: &str = "\u{feff}---\r\n---\r
apiVersion: apiextensions.k8s.io/v1\r
kind: CustomResourceDefinition\r
spec:\r
  group: s3.example\r
  names: {kind: Bucket}\r
  versions:\r
    - name: v1\r
      served: true\r
      schema:\r
        openAPIV3Schema: {type: object, required: [size], properties: {value: {type: string}, size: {type: integer}}}";

fn bucket(value: &str) -> Json {
    json!({"source": format!("items = [{{apiVersion = 's3.example/v1', kind = 'Bucket'\nvalue = {value}\n}}]")})
}

#[test]
fn a_crd_makes_a_wrong_type_fatal_a_warning_or_nothing() {
    let scratch = Scratch::new();
    scratch.write("crds/nested/bucket.yaml", CRD);
    let strict = scratch.serve("--crd crds");
    assert_eq!(strict.value(bucket("'a'")), Ok(json!("a")));
    strict.assert_fatal(bucket("1"), &["wrong-field-type", "prog.k:2"]);
    for (mode, expected) in [("warn", &[Severity::Warning][..]), ("off", &[])] {
        let response = scratch.serve(&format!("--crd crds --validation {mode}")).call(request(bucket("1")));
        assert_eq!(response.results.iter().map(|result| result.severity()).collect::<Vec<_>>(), expected);
        assert_eq!(value_of(response), Ok(json!(1)));
    }
}

#[test]
fn schemas_are_asked_of_a_crossplane_that_has_them() {
    let scratch = Scratch::new();
    let server = scratch.serve("--request-schemas");
    let mut request = request(bucket("1"));
    assert_eq!(server.call(request.clone()).requirements, None);

    request.meta =
        Some(RequestMeta { capabilities: vec![Capability::RequiredSchemas.into()], tag: String::new() });
    let asked = server.call(request.clone()).requirements.unwrap();
    let (key, selector) = asked.schemas.first_key_value().unwrap();
    assert_eq!([&selector.api_version, &selector.kind], ["s3.example/v1", "Bucket"]);

    // The cluster has none, and the requirements have settled.
    request.required_schemas.insert(key.clone(), Schema::default());
    assert_eq!(server.call(request.clone()).requirements.as_ref(), Some(&asked));

    let kind = json!([{"group": "s3.example", "version": "v1", "kind": "Bucket"}]);
    let schema = json!({"type": "object", "properties": {"value": {"type": "string"}}, "x-kubernetes-group-version-kind": kind});
    request.required_schemas.insert(key.clone(), Schema { openapi_v3: Some(Struct::from_json(&schema)) });
    assert!(value_of(server.call(request)).unwrap_err().contains("wrong-field-type"));
}
