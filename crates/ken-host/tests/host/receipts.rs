use std::path::Path;

use ken_host::{Messages, receipt};
use serde_json::json;

use crate::{CRD, Folder, account, invocation};

#[test]
fn a_receipt_repeats_its_invocation_from_another_folder() {
    let folder = Folder::new(&[("app/main.k", &account("option('name')")), ("crds/lamp.yaml", CRD)]);
    let given = invocation(json!({"arguments": [["name", "web"]]}));
    let flags = invocation(json!({
        "options": {"format": "json", "sort_keys": true},
        "schemas": {"crds": ["../crds"], "kube_version": "1.32"},
    }));
    let recorded =
        receipt::record(&folder.host("app"), &given.clone().over(&flags), &mut Messages::default()).unwrap();
    folder.write("app/receipt.json", &recorded.receipt);

    let verify = || {
        let file = Path::new("app/receipt.json");
        let verified = receipt::verify(&folder.host(""), file, None, given.clone(), &mut Messages::default());
        verified.map_err(|failure| failure.to_string())
    };
    assert_eq!(verify(), Ok(2));
    folder.write("crds/lamp.yaml", &CRD.replace("100", "200"));
    assert_eq!(verify(), Err("../crds/lamp.yaml has changed".to_owned()));
}
