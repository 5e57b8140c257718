//! `ken diff --xr` on cloud resources: dangerous fields, and drift from the observed ones.

use serde_json::{Value as Json, json};

use super::base::commit;
use crate::scratch::{Scratch, assert_has};

const COMPOSITION: &str = r#"apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata: {name: app}
spec:
  compositeTypeRef: {apiVersion: example.com/v1, kind: XApp}
  mode: Pipeline
  pipeline:
  - step: resources
    functionRef: {name: function-kcl}
    input:
      apiVersion: krm.kcl.dev/v1alpha1
      kind: KCLInput
      spec:
        source: |
          items = [{
              apiVersion = "rds.aws.upbound.io/v1beta1"
              kind = "Instance"
              metadata.name = "db"
              metadata.annotations = {}
              spec.forProvider = {
                  region = "eu"
                  engine = "postgres"
                  storage = 20
                  password = "desired-secret"
                  deletionProtection = False
              }
          }]
"#;

const OBSERVED: &str = "\
apiVersion: rds.aws.upbound.io/v1beta1
kind: Instance
metadata:
  name: db
  annotations: {crossplane.io/composition-resource-name: db, crossplane.io/external-name: db-x7}
spec:
  forProvider: {region: eu, engine: postgres, storage: 20.0, password: desired-secret, deletionProtection: false, port: 5432}
status:
  atProvider: {region: eu, storage: 20}
";

fn project(config: &str) -> Scratch {
    let xr = "apiVersion: example.com/v1\nkind: XApp\nmetadata: {name: web}\n";
    let files = [
        ("composition.yaml", COMPOSITION),
        ("xr.yaml", xr),
        ("observed.yaml", OBSERVED),
        ("ken.yaml", config),
    ];
    let scratch = Scratch::new(&files);
    commit(&scratch, "");
    scratch
}

const DIFF: &str =
    "diff --base HEAD composition.yaml --xr xr.yaml --allow-unknown-kinds --observed observed.yaml";

fn diff(scratch: &Scratch, flags: &str) -> (i32, Json) {
    let run = scratch.ken(&format!("{DIFF} --format json {flags}"));
    (run.code.unwrap(), serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{}", run.stderr)))
}

/// Each as its field, its live value and its desired one.
fn drift(diff: &Json) -> Json {
    let changes = diff["drift"][0]["changes"].as_array().into_iter().flatten();
    changes.map(|change| json!([change["field"], change["old"], change["value"]])).collect()
}

#[test]
fn a_dangerous_field_of_either_side_trips_the_gates_of_ken_yaml() {
    let scratch = project(
        "diff:\n  failOn: [recreate]\n  dangerous:\n  - 'Bucket:**.storage'\n  \
         - {field: 'Instance:spec.forProvider.engine', effect: recreate, reason: the data is not converted}\n",
    );
    scratch.write("composition.yaml", COMPOSITION.replace("= 20", "= 40"));
    let (code, found) = diff(&scratch, "--fail-on unprotect");
    assert_eq!((code, &found["objects"][0]["consequences"]), (1, &json!([])));

    scratch.write("composition.yaml", COMPOSITION.replace("postgres", "mysql"));
    scratch.write("ken.yaml", "");
    let (code, found) = diff(&scratch, "");
    let consequence = &found["objects"][0]["consequences"][0];
    assert_eq!(code, 3);
    assert_eq!(consequence["message"], "spec.forProvider.engine changes: the data is not converted");
    assert_eq!((&consequence["severe"], &consequence["source"]["line"]), (&json!(true), &json!(22)));
}

#[test]
fn what_the_cluster_adds_and_what_the_change_shows_is_no_drift() {
    let scratch = project("");
    assert_eq!(scratch.ken(DIFF).output(), "");
    scratch.write("composition.yaml", COMPOSITION.replace("= 20", "= 40\n                  tier = 'gold'"));
    let (code, found) = diff(&scratch, "");
    assert_eq!((code, drift(&found)), (1, json!([])));
}

#[test]
fn drift_shows_without_a_change_and_hides_secrets() {
    let scratch = project("");
    let live = OBSERVED.replace("desired-secret", "live-secret").replace("storage: 20}", "storage: 100}");
    scratch.write("observed.yaml", live);
    for flags in ["", "--sandbox"] {
        let (code, found) = diff(&scratch, flags);
        let expected = json!([
            ["spec.forProvider.storage", 100, 20],
            ["spec.forProvider.password", "(secret)", "(secret)"]
        ]);
        let mut found = drift(&found).as_array().unwrap().clone();
        found.sort_by_key(|change| change[1].is_string());
        assert_eq!((code, Json::from(found)), (0, expected));
    }
    for format in ["text", "markdown"] {
        let view = scratch.ken(&format!("{DIFF} --format {format}")).output();
        assert_has(&view, "1 with drift");
        assert_has(&view, "- 100");
        assert!(!view.contains("-secret"), "{view}");
    }
}

#[test]
fn drift_that_hurts_trips_its_gate_unless_only_the_cloud_has_it() {
    let scratch = project("");
    scratch.write("observed.yaml", OBSERVED.replace("deletionProtection: false", "deletionProtection: true"));
    assert_eq!(diff(&scratch, "--fail-on unprotect").0, 3);
    scratch.write("observed.yaml", OBSERVED.replace("atProvider: {region: eu", "atProvider: {region: EU"));
    let (code, found) = diff(&scratch, "--fail-on recreate");
    assert_eq!((code, drift(&found)), (0, json!([["spec.forProvider.region", "EU", "eu"]])));
}

#[test]
fn to_write_down_the_live_external_name_recreates_nothing() {
    let scratch = project("");
    for (name, code) in [("db-x7", 1), ("db-x8", 3)] {
        let annotations = format!("annotations = {{'crossplane.io/external-name' = '{name}'}}");
        scratch.write("composition.yaml", COMPOSITION.replace("annotations = {}", &annotations));
        assert_eq!(diff(&scratch, "--fail-on recreate").0, code, "{name}");
    }
}
