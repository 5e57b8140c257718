//! The labelled cases in `../shared/admission`.

use std::fs;
use std::path::Path;

use ken_validate::Validator;
use serde_json::Value;

use crate::seeds::{self, read_yaml};

fn add_definitions(validator: &mut Validator, path: &Path) {
    if path.is_dir() {
        fs::read_dir(path).unwrap().for_each(|entry| add_definitions(validator, &entry.unwrap().path()));
    } else if path.extension().is_some_and(|extension| extension == "yaml" || extension == "json") {
        read_yaml(&fs::read_to_string(path).unwrap())
            .iter()
            .for_each(|crd| _ = validator.add_definition(crd));
    }
}

#[test]
#[ignore = "needs ../shared, with which .ci/run runs it"]
fn every_labelled_case_gets_its_label() {
    let folder = Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../../../shared/admission"));
    let cases = fs::read_to_string(folder.join("cases.jsonl")).unwrap();
    let mut validator = Validator::new(seeds::release());
    add_definitions(&mut validator, &folder.join("crds"));
    let cases = cases.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let wrong = cases.filter(|case| case["valid"] != validator.validate(&case["manifest"]).is_valid());
    assert_eq!(wrong.map(|case| case["name"].to_string()).collect::<Vec<_>>(), [""; 0]);
}
