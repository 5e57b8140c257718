//! The package's metadata.

use ken::{SourceMap, Validator};
use ken_yaml::Dialect;
use serde_json::{Value as Json, json};

use crate::harness::{Scratch, giving, in_crate};

fn read(name: &str) -> Json {
    let file = SourceMap::new().add(name, std::fs::read(in_crate("package").join(name)).unwrap()).unwrap();
    ken_yaml::read(&file, Dialect::KUBERNETES).unwrap()[0].to_json()
}

#[test]
fn crossplane_would_take_the_package_for_a_function() {
    let function = read("crossplane.yaml");
    assert_eq!([&function["apiVersion"], &function["kind"]], ["meta.pkg.crossplane.io/v1", "Function"]);
    assert!(function["metadata"]["name"].as_str().unwrap().starts_with("function-"));
    assert_eq!(Validator::default().validate(&read("input.yaml")).faults, []);
}

#[test]
fn the_inputs_crd_names_the_fields_that_the_function_reads() {
    let (scratch, crd) = (Scratch::new(), read("input.yaml"));
    let server = scratch.serve("");
    let spec = &crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"];
    for (schema, mut faulty) in [
        (spec, json!({"wrong": 1})),
        (&spec["properties"]["config"], json!({"config": {"wrong": 1}})),
        (&spec["properties"]["credentials"], json!({"credentials": {"wrong": 1}})),
        (&spec["properties"]["resources"]["items"], json!({"resources": [{"wrong": 1}]})),
    ] {
        faulty["source"] = giving("1").into();
        let message = server.assert_fatal(faulty, &["the fields here are "]);
        let listed: Vec<_> = message.rsplit("the fields here are ").next().unwrap().split(", ").collect();
        assert_eq!(schema["properties"].as_object().unwrap().keys().collect::<Vec<_>>(), listed);
    }
}
