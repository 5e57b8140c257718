use std::fs;

use serde_json::Value;

use crate::scratch::{Run, Scratch, assert_has};

const MAIN: &str = r#"import file
import lib
import shared
items = [{
    apiVersion = "v1"
    kind = "Secret"
    metadata.name = lib.name + shared.suffix
    stringData = {
        pin = str(option("pin", default=0))
        key = file.read("key.txt")
        found = str(file.glob("conf/*.ini")) + str(file.exists("flag"))
    }
}]
"#;
const CRD: &str = include_str!("import/fixtures/widgets.yaml");
const RENDER: &str = "render --crd ../crds --receipt receipt.json -o out.yaml";

fn project() -> Scratch {
    Scratch::new(&[
        ("app/kcl.mod", "[package]\nname = \"app\"\n[dependencies]\nshared = { path = \"../shared\" }\n"),
        ("app/main.k", MAIN),
        ("app/lib/name.k", "name = 'db'\n"),
        ("app/key.txt", "hunter2"),
        ("app/conf/a.ini", ""),
        ("shared/kcl.mod", "[package]\nname = \"shared\"\n"),
        ("shared/suffix.k", "suffix = '-1'\n"),
        ("crds/widgets.yaml", CRD),
    ])
}

fn rendered(flags: &str) -> Scratch {
    let scratch = project();
    scratch.ken_in("app", &format!("{RENDER} {flags}")).output();
    scratch
}

#[test]
fn a_receipt_verifies_from_anywhere_and_names_the_output() {
    let scratch = rendered("--format json -k");
    for (folder, args) in [("app", "receipt.json"), ("", "app/receipt.json"), ("app/lib", "../receipt.json")]
    {
        assert_has(&scratch.ken_in(folder, &format!("verify {args}")).output(), "verified: 7 files");
    }
    let receipt: Value = serde_json::from_str(&scratch.read("app/receipt.json")).unwrap();
    assert_eq!(receipt["output"], ken::digest(scratch.read("app/out.yaml")));
    assert_eq!(receipt["inputs"]["/module/main.k"], ken::digest(MAIN));

    fs::rename(scratch.path("app/receipt.json"), scratch.path("kept.json")).unwrap();
    scratch.ken("verify kept.json app").output();
}

#[test]
fn place_line_ends_and_bystanders_leave_a_receipt_alone() {
    let (first, second) = (rendered("-D pin=1"), project());
    second.write("app/main.k", format!("\u{feff}{}", MAIN.replace('\n', "\r\n")));
    for bystander in [".git/HEAD", "app/lib/README.md", "app/conf/notes.txt"] {
        second.write(bystander, "");
    }
    let app = second.path("app");
    second.ken(&format!("render {} --crd crds -D pin=1 --receipt r.json", app.display())).output();
    assert_eq!(first.read("app/receipt.json"), second.read("r.json"));
}

#[test]
fn verify_names_the_input_that_moved() {
    let commented = format!("{CRD}# note\n");
    for (file, content, message) in [
        ("app/lib/name.k", Some("name = 'other'\n"), "lib/name.k has changed"),
        ("app/lib/name.k", Some("name = (\n"), "lib/name.k has changed"),
        ("app/lib/more.k", Some("more = 1\n"), "lib/more.k is a new input"),
        ("app/extra.k", Some("_more = 1\n"), "extra.k is a new input"),
        ("app/key.txt", Some("hunter3"), "key.txt has changed"),
        ("app/key.txt", None, "key.txt is gone"),
        ("app/conf/b.ini", Some(""), "conf/b.ini is a new input"),
        ("app/conf/a.ini", None, "conf/a.ini is gone"),
        ("app/flag", Some(""), "flag is a new input"),
        ("app/kcl.yaml", Some("kcl_options: []\n"), "kcl.yaml is a new input"),
        ("shared/kcl.mod", Some("[package]\nname = \"renamed\"\n"), "../shared/kcl.mod has changed"),
        ("shared/suffix.k", Some("suffix = '-2'\n"), "../shared/suffix.k has changed"),
        ("crds/widgets.yaml", Some(&commented), "../crds/widgets.yaml has changed"),
    ] {
        let scratch = rendered("");
        match content {
            Some(content) => scratch.write(file, content),
            None => fs::remove_file(scratch.path(file)).unwrap(),
        }
        let errors = scratch.ken_in("app", "verify receipt.json").error("input-moved");
        assert_has(&errors, message);
        assert_eq!(errors.matches("input-moved").count(), 1, "{errors}");
    }
}

#[test]
fn values_are_given_again_and_cannot_be_looked_up() {
    let flags = "-D pin=zq81 -O '_unused=\"zq82\"'";
    let scratch = rendered(flags);
    let receipt = scratch.read("app/receipt.json");
    for secret in ["zq81", "zq82", "hunter2"] {
        assert!(!receipt.contains(secret) && !receipt.contains(&ken::digest(secret)[7..]), "{receipt}");
    }
    let verify = |flags: &str| scratch.ken_in("app", &format!("verify receipt.json {flags}"));
    verify(flags).output();
    assert_has(&verify("").error("argument-needed"), "-D pin, -O _unused");
    assert_has(&verify(&flags.replace("81", "83")).error("output-differs"), "-D pin has another value");
    assert_has(&verify(&flags.replace("82", "83")).error("input-moved"), "-O _unused has another value");
    assert_has(&verify(&format!("{flags} -D more=1")).error("input-moved"), "-D more is a new input");

    // The seal comes from the code, so one table of guesses does not serve two programs.
    scratch.write("app/lib/name.k", "name = 'db' # note\n");
    assert_has(&verify(flags).error("input-moved"), "the output is still that of the receipt");
    scratch.ken_in("app", &format!("{RENDER} {flags}")).output();
    let pin = |text: &str| serde_json::from_str::<Value>(text).unwrap()["arguments"]["pin"].clone();
    assert_ne!(pin(&receipt), pin(&scratch.read("app/receipt.json")));
}

#[test]
fn a_file_named_from_outside_keeps_the_settings_that_it_had() {
    let scratch = project();
    scratch.write("app/kcl.yaml", "kcl_options: [{key: pin, value: 1}]\n");
    scratch.ken("render app/main.k --receipt app/receipt.json").output();
    scratch.ken("verify app/receipt.json").output();
    scratch.write("kcl.yaml", "kcl_options: [{key: pin, value: 2}]\n");
    scratch.ken("render app/main.k --receipt app/receipt.json").output();
    scratch.ken_in("app", "verify receipt.json").output();
}

#[test]
fn bad_receipts_and_bad_requests_are_refused() {
    let scratch = rendered("");
    let receipt = scratch.read("app/receipt.json");
    let verify = |text: &str| {
        scratch.write("app/other.json", text);
        scratch.ken_in("app", "verify other.json")
    };
    for text in
        ["", "[]", "{\"version\": 1}", &receipt[..99], &receipt.replace("\"version\": 1", "\"version\": 2")]
    {
        verify(text).error("bad-receipt");
    }
    verify(&receipt.replace("\"output\": \"sha256:", "\"output\": \"sha256:0")).error("output-differs");
    assert_has(&verify(&receipt.replace("\"ken\": \"", "\"ken\": \"9")).stderr, "warning[other-version]");

    assert_eq!(scratch.ken_in("app", "render --receipt same -o ./same").code, Some(2));
    assert_eq!(scratch.ken_with_stdin("render - --receipt r.json", "a = 1").code, Some(2));
    scratch.write("app/main.k", "a = (");
    assert_eq!(scratch.ken_in("app", RENDER).code, Some(1));
    assert_eq!(scratch.read("app/receipt.json"), receipt);
}

#[test]
fn a_receipt_fits_its_schema() {
    let scratch = rendered("-D pin=1 -O _unused=1 -E other=../shared");
    scratch.write("schema.json", include_str!("../../../../schemas/receipt.schema.json"));
    let check = "import json, jsonschema\n\
                 jsonschema.validate(json.load(open('app/receipt.json')), json.load(open('schema.json')))";
    scratch.python("import jsonschema", &["-c", check]).map(Run::output);
}

#[test]
fn what_only_the_latest_releases_refuse_passes_until_one_is_named() {
    let policy = "policy = {apiVersion = 'networking.k8s.io/v1', kind = 'NetworkPolicy', metadata.name = 'a', \
                  spec = {podSelector = {}, ingress = [{from = [{ipBlock.cidr = '10.0.0.1/8'}]}]}}";
    let scratch = Scratch::new(&[("main.k", policy)]);
    for flags in ["--receipt receipt.json", "--sandbox"] {
        let run = scratch.ken(&format!("render {flags}"));
        assert_has(&run.stderr, "warning[stricter-release]");
        run.output();
    }
    scratch.ken("verify receipt.json").output();
    for flags in ["", "--sandbox"] {
        scratch.ken(&format!("render --kube-version 1.37 {flags}")).error("invalid-value");
    }
    scratch.write("main.k", policy.replace("/8", "/88"));
    scratch.ken("render").error("invalid-value");
}
