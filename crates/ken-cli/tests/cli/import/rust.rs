use serde_json::{Value, json};

use super::{import, project, repository, shared_cases};
use crate::scratch::Run;

const MANIFEST: &str = r#"[package]
name = "NAME"
edition = "2024"
[dependencies]
serde = {version = "1", features = ["derive"]}
serde_json = "1"
[workspace]
"#;

const PRELUDE: &str = r#"#![allow(dead_code)]
#![deny(warnings)]
fn show<T: serde::Serialize + serde::de::DeserializeOwned>(text: &str) {
    println!("{}", serde_json::from_str::<T>(text).map_or("null".into(), |it| serde_json::to_string(&it).unwrap()));
}
"#;

#[test]
fn the_types_compile_and_round_trip() {
    let modules = [
        ("crds", "in/widgets.yaml in/databases.yaml -o src -p crds"),
        ("inline", "in/widgets.yaml -o src/inline.rs"),
        ("pets", "in/pets.yaml -o src -p pets"),
        ("pipeline_schema", "in/pipeline.schema.json -o src"),
        ("types", "in/types.go -o src"),
        ("shop", "in/shop.k -o src"),
        ("samples", "-m yaml in/widgets.yaml -o src/samples.rs"),
    ];
    let widget = |spec: Value| json!({"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": "a"}, "spec": spec});
    let odd = json!({"type": "a", "self": "b", "a-b": 1, "a_b": 2, "a.b": 3, "${x}": "", "x: int\n    y": 4, "é": 5});
    let good = [
        (
            "crds::example_com_v1_widget::Widget".to_owned(),
            widget(json!({"odd": odd, "operator": "!=", "ratio": 0.3, "weight": 1, "mode": "", "port": 1})),
        ),
        (
            "inline::example_com_v1_widget::Widget".to_owned(),
            widget(json!({"tags": [], "sizes": {}, "grid": [[null]], "port": "a"})),
        ),
        (
            "crds::example_com_v1_widget::Widget".to_owned(),
            widget(
                json!({"open": {"extra": "a", "more": [1]}, "values": {"a": null}, "needs": {"maybe": null}}),
            ),
        ),
        (
            "pets::Dog".to_owned(),
            json!({"name": "a", "breed": "b", "on": null, "parent": {"name": "c", "status": "sold"}}),
        ),
        (
            "pipeline_schema::Pipeline".to_owned(),
            json!({"name": "a", "steps": [{"steps": [{"run": "b"}]}], "colour": "red", "next": {"name": "b"}}),
        ),
        (
            "types::BackupSpec".to_owned(),
            json!({"name": "a", "env": [{"name": "A"}], "then": {"name": "b", "port": 1}}),
        ),
        (
            "shop::App".to_owned(),
            json!({"name": "a", "tier": null, "ports": [{"number": 80}], "parent": {"name": "b"}}),
        ),
        ("samples::CustomResourceDefinitionMetadata".to_owned(), json!({"name": "a"})),
    ];
    let bad = [json!({"mode": "fast"}), json!({"replicas": "1"}), json!({"replica": 1})];
    let refused = bad.map(|spec| (good[0].0.clone(), widget(spec)));
    let results = round_trip(&modules, &[&good[..], &refused].concat());
    let expected = good.into_iter().map(|(_, value)| value).chain(refused.map(|_| Value::Null));
    assert_eq!(results, expected.collect::<Vec<_>>());
}

#[test]
#[ignore = "compiles over a thousand types, which takes minutes"]
fn the_shared_crds_compile_and_round_trip() {
    let Some((crds, manifests)) = shared_cases() else { return };
    let (scratch, args) = (project(), format!("-m crd {} -o src -p shared", crds.display()));
    import(&scratch, &format!("--lang rust {args}"));
    let index = scratch.read("src/shared/mod.rs");
    let cases: Vec<_> =
        manifests.into_iter().map(|manifest| (shared_type(&index, &manifest), manifest)).collect();
    for (result, (_, manifest)) in round_trip(&[("shared", &args)], &cases).into_iter().zip(cases) {
        assert_eq!(without_nulls(result), without_nulls(manifest));
    }
}

/// Like the API server, the types drop a null from a field that is not nullable.
fn without_nulls(value: Value) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(without_nulls).collect(),
        Value::Object(map) => map
            .into_iter()
            .filter(|(_, it)| !it.is_null())
            .map(|(key, it)| (key, without_nulls(it)))
            .collect(),
        other => other,
    }
}

/// Builds a crate of `modules`, each from its arguments, and has it read and write each value as its type.
/// One that is refused comes back as null.
fn round_trip(modules: &[(&str, &str)], cases: &[(String, Value)]) -> Vec<Value> {
    let (scratch, mut main) = (project(), PRELUDE.to_owned());
    for (module, args) in modules {
        import(&scratch, &format!("--lang rust {args}"));
        main += &format!("mod {module};\n");
    }
    main += "fn main() {\n";
    main.extend(cases.iter().map(|(ty, value)| format!("show::<{ty}>({:?});\n", value.to_string())));
    scratch.write("src/main.rs", main + "}\n");
    scratch.write("Cargo.toml", MANIFEST.replace("NAME", modules[0].0));
    scratch.write("Cargo.lock", std::fs::read(repository().join("Cargo.lock")).unwrap());

    let mut cargo = std::process::Command::new(env!("CARGO"));
    cargo.args(["run", "--quiet", "--offline", "--target-dir", env!("CARGO_TARGET_TMPDIR")]);
    cargo.env("CARGO_PROFILE_DEV_DEBUG", "false").env("CARGO_INCREMENTAL", "0");
    let printed =
        Run::from(cargo.arg("--manifest-path").arg(scratch.path("Cargo.toml")).output().unwrap()).output();
    assert_eq!(printed.lines().count(), cases.len());
    printed.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn shared_type(index: &str, manifest: &Value) -> String {
    let letters = |text: &str| text.to_lowercase().replace(|it: char| !it.is_alphanumeric(), "");
    let kind = manifest["kind"].as_str().unwrap();
    let wanted = letters(&format!("{}{kind}", manifest["apiVersion"]));
    let mut modules = index.lines().filter_map(|line| line.strip_prefix("pub mod ")?.strip_suffix(';'));
    format!("shared::{}::{kind}", modules.find(|module| letters(module) == wanted).unwrap())
}
