//! `option("params")`, and observed state that is read through schemas.

use super::{COMPOSE, assert_same_on_reference, edit, project};
use crate::scratch::{Scratch, assert_has};

const CRD: &str = "\
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: buckets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Bucket, plural: buckets}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec: {type: object, properties: {region: {type: string}}}
            status:
              type: object
              properties:
                atProvider: {type: object, properties: {arn: {type: string}}}
                conditions: {type: array, items: {type: object, properties: {type: {type: string}}}}
";

/// It has a field at each level that the CRD lacks.
const OBSERVED: &str = "\
apiVersion: example.com/v1
kind: Bucket
metadata: {name: logs, namespace: shop, newer: 1, annotations: {crossplane.io/composition-resource-name: logs}}
spec: {region: eu, regions: [eu]}
status:
  atProvider: {arn: made-up, arns: [made-up]}
  conditions: [{type: Ready, observedGeneration: 1}]
  observedGeneration: 1
";

fn reading(line: &str) -> Scratch {
    let scratch = project();
    scratch.write("crd.yaml", CRD);
    scratch.write("observed.yaml", OBSERVED);
    scratch.ken("import crd.yaml -o function").output();
    let items = "items = [{apiVersion = 'v1', kind = 'ConfigMap', metadata.name = 'note', data.arn = _logs.status.atProvider.arn}]";
    scratch.write(
        "function/main.k",
        format!("import models.v1\n_params = option('params')\n_xr: App = _params.oxr\n{line}\n{items}\n"),
    );
    scratch
}

#[test]
fn an_observed_resource_may_have_fields_that_its_schema_lacks() {
    for line in [
        "_logs: v1.Bucket = _params.ocds.logs.Resource",
        "_raw = _params.ocds.logs.Resource\n_status: v1.ExampleComV1BucketStatus = _raw.status\n_logs = {status = _status}",
        "schema Cloud:\n    arn: str\n_logs = {status.atProvider = Cloud {**_params.ocds.logs.Resource.status.atProvider}}\n_spec: AppSpec = _params.oxr.spec",
        "_logs = v1.Bucket {**_params.ocds['logs'].Resource}",
        "_read = lambda bucket: v1.Bucket { bucket }\n_logs = _read(_params.ocds.logs.Resource)",
    ] {
        let scratch = reading(line);
        scratch.write(
            "xr.yaml",
            scratch.read("xr.yaml") + "  crossplane: {compositionUpdatePolicy: Automatic}\n",
        );
        assert_has(&scratch.ken(&format!("{COMPOSE} -o observed.yaml")).output(), "arn: made-up");
        let explain = "explain composition.yaml --xr xr.yaml --observed-resources observed.yaml --object note --field data.arn";
        assert_has(&scratch.ken(explain).output(), "made-up");
        scratch.ken("bundle").output();
        assert_same_on_reference(&scratch, "xr.yaml", "observed.yaml");
    }
}

#[test]
fn all_other_data_is_still_held_to_its_schema() {
    for line in [
        "_logs = v1.Bucket {spec = _params.ocds.logs.Resource.spec}",
        "_logs: v1.Bucket = _params.ocds.logs.Resource\n_slip: any = {regoin = 'eu'}\n_other = v1.Bucket {spec = _slip}",
    ] {
        reading(line).ken(&format!("{COMPOSE} -o observed.yaml")).error("unknown-attribute");
    }
    let scratch = project();
    scratch.write("xr.yaml", scratch.read("xr.yaml") + "  replcias: 3\n");
    assert_has(&scratch.ken("compose xr.yaml composition.yaml").error("unknown-attribute"), "replicas");
}

#[test]
fn check_catches_slips_in_params_and_in_generated_metadata() {
    for (line, meant) in [
        ("_logs = _params.ocsd", "ocds"),
        ("_logs = (option('params') or {})['extraResource']", "extraResources"),
        ("_logs = _params.ocds?['logs']?.resource", "Resource"),
        ("_logs = _params.oxr.metadata.nmae", "name"),
        ("_name = lambda bucket: v1.Bucket { bucket.metadata.nmae }\n_logs = _params.ctx", "name"),
    ] {
        assert_has(
            &reading(line).ken("check").error("unknown-attribute"),
            &format!("did you mean `{meant}`"),
        );
    }
    reading("_logs = _params.dir or _params.oxr.anything or _params.ocds.resource or v1")
        .ken("check")
        .output();
}

#[test]
fn a_run_refuses_a_misspelt_key_of_params_however_it_is_reached() {
    let scratch = project();
    edit(&scratch, "function/main.k", "_params.ocds?", "(lambda given { given?.ocsd })(_params)?");
    assert_has(&scratch.ken(COMPOSE).error("unknown-attribute"), "did you mean `ocds`");
}
