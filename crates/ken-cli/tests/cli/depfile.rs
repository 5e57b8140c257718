//! `--depfile` on `ken render` and `ken import`.

use crate::scratch::{Scratch, assert_has};

const PROGRAM: &str = "import file\nimport names\n\
    {apiVersion = 'v1', kind = 'ConfigMap', metadata.name = names.own, data.text = file.read('a $b#.txt')}";

fn project() -> Scratch {
    Scratch::new(&[
        ("app/kcl.mod", "[package]\nname = \"app\"\n"),
        ("app/main.k", PROGRAM),
        ("app/a $b#.txt", "text"),
        ("app/names/names.k", "own = 'a'"),
        ("app/unused/unused.k", "a = 1"),
    ])
}

#[test]
fn a_render_lists_what_it_read() {
    let scratch = project();
    let read = " \\\n  app/a\\ $$b\\#.txt \\\n  app/kcl.mod \\\n  app/main.k \\\n  app/names/names.k\n";
    for (flags, target) in
        [("-o out.yaml", "out.yaml"), ("-o out.yaml --receipt receipt.json", "out.yaml"), ("", "rule.d")]
    {
        scratch.ken(&format!("render app {flags} --depfile rule.d")).output();
        assert_eq!(scratch.read("rule.d"), format!("{target}:{read}"), "{flags}");
    }
    for _ in 0..2 {
        scratch.ken("render app --output-dir out --depfile rule.d").output();
        let rule = scratch.read("rule.d");
        assert!(
            rule.starts_with("out: ") && rule.contains("app/names/names.k") && !rule.contains("out/"),
            "{rule}"
        );
    }
}

#[test]
fn a_failure_writes_neither_file() {
    let scratch = project();
    scratch.ken("render app -o out.yaml --depfile app/main.k").error("cannot-write");
    assert_eq!(scratch.ken("render app -o out.yaml --depfile ./out.yaml").code, Some(2));
    scratch.write("app/names/names.k", "own = 'Not a name'");
    scratch.ken("render app -o out.yaml --depfile rule.d").error("invalid-name");
    assert!(!scratch.path("out.yaml").exists() && !scratch.path("rule.d").exists());
    assert_has(&scratch.read("app/main.k"), "ConfigMap");
}

#[test]
fn an_import_lists_references_and_not_its_own_output() {
    let scratch =
        Scratch::new(&[("app.json", r#"{"items": {"$ref": "parts/port.json"}}"#), ("parts/port.json", "{}")]);
    for (flags, target) in
        [("-o code.k", "code.k"), ("-o code.k", "code.k"), ("-o gen", "gen"), ("", "app.k")]
    {
        scratch.ken(&format!("import -m jsonschema app.json {flags} --depfile rule.d")).output();
        assert_eq!(scratch.read("rule.d"), format!("{target}: \\\n  app.json \\\n  parts/port.json\n"));
    }
}
