use std::fs;

use super::{import, project};
use crate::scratch::{Scratch, assert_has};

const V1: &str = "models/v1/example_com_v1_widget.k";
const ALPHA: &str = "models/v1alpha1/example_com_v1alpha1_widget.k";

#[test]
fn check_fails_when_stale_and_writes_nothing() {
    let scratch = project();
    let check = || scratch.ken("import in/widgets.yaml --check");
    assert_has(&check().error("stale-import"), "is missing");
    assert!(!scratch.path("models").exists());
    import(&scratch, "in/widgets.yaml");
    scratch.write(V1, scratch.read(V1).replace('\n', "\r\n"));
    check().output();

    scratch.write(
        "in/widgets.yaml",
        scratch.read("in/widgets.yaml").replace("v1alpha1", "v1beta1").replace("!= 7", "!= 8"),
    );
    let faults = check().error("stale-import");
    assert_has(&faults, &format!("{ALPHA} is no longer generated"));
    assert_has(&faults, "widget.example.com.json is out of date");
    assert!(scratch.path(ALPHA).exists());
}

#[test]
fn formatting_changes_no_generated_file() {
    let scratch = project();
    for input in
        ["in/widgets.yaml", "in/pets.yaml", "in/pipeline.schema.json", "in/types.go", "-m k8s -p k8s"]
    {
        import(&scratch, &format!("{input} -o out"));
    }
    assert_eq!(scratch.ken("fmt --dry-run out/...").stdout, "");
}

#[test]
fn the_order_and_the_place_of_inputs_do_not_matter() {
    let scratch = project();
    import(&scratch, "in/widgets.yaml in/databases.yaml");
    scratch.write("moved/a.yml", scratch.read("in/databases.yaml"));
    scratch.write("moved/deep/b.yaml", scratch.read("in/widgets.yaml"));
    import(&scratch, "moved --check");
}

#[test]
fn importing_again_removes_stale_files_and_keeps_all_others() {
    let scratch = project();
    import(&scratch, "in/widgets.yaml");
    import(&scratch, "in/databases.yaml");
    scratch.write("models/v1/helpers.k", "a = 1\n");
    scratch.write("models/kcl.mod", "[package]\nname = \"mine\"\n");
    scratch.write("in/widgets.yaml", scratch.read("in/widgets.yaml").replace("v1alpha1", "v1beta1"));
    assert_has(&import(&scratch, "in/widgets.yaml"), &format!("removed {ALPHA}"));
    assert!(!scratch.path("models/v1alpha1").exists() && scratch.path("models/v1/helpers.k").exists());
    assert_has(&scratch.read("models/kcl.mod"), "mine");
    import(&scratch, "in/databases.yaml --check");
}

#[test]
fn a_users_file_is_replaced_only_by_force() {
    let scratch = project();
    scratch.write(V1, "mine = 1\n");
    scratch.ken("import in/widgets.yaml").error("file-in-the-way");
    assert!(scratch.read(V1) == "mine = 1\n" && !scratch.path(ALPHA).exists());
    import(&scratch, "in/widgets.yaml --force");
    assert_has(&scratch.read(V1), "schema Widget");

    scratch.write("data.yaml", "a: 1\n");
    import(&scratch, "data.yaml");
    scratch.write("data.yaml", "a: 2\n");
    scratch.ken("import data.yaml").error("file-in-the-way");
}

#[test]
fn the_lock_cannot_have_other_files_removed() {
    let scratch = project();
    import(&scratch, "in/widgets.yaml");
    scratch.write("outside/a.k", scratch.read(V1));
    scratch.write("models/mine.k", "a = 1\n");
    std::os::unix::fs::symlink("../outside", scratch.path("models/link")).unwrap();
    let names = r#""../outside/a.k", "link/a.k", "mine.k", "v1/"#;
    scratch.write(
        "models/ken-import.lock",
        scratch.read("models/ken-import.lock").replacen(r#""v1/"#, names, 1),
    );
    import(&scratch, "in/widgets.yaml");
    assert!(scratch.path("outside/a.k").exists() && scratch.path("models/mine.k").exists());

    scratch.write("models/ken-import.lock", r#"{"version": 2, "imports": []}"#);
    assert_has(&scratch.ken("import in/widgets.yaml").error("cannot-read"), "its version is 2");
}

#[test]
fn output_goes_to_a_file_or_standard_output() {
    let scratch = project();
    import(&scratch, "in/pets.yaml -o one/pets.k");
    let code = scratch.read("one/pets.k");
    let without_link: String =
        code.split_inclusive('\n').filter(|line| !line.contains("`ken vet`")).collect();
    assert_eq!(scratch.ken("import in/pets.yaml -o -").output(), without_link);
    assert_eq!(
        fs::read_dir(scratch.path("one")).unwrap().count(),
        2,
        "the code and the folder of its source"
    );
    scratch.ken("check one").output();
}

#[test]
fn wrong_usage_is_exit_code_2() {
    let scratch = project();
    for args in [
        "in/widgets.yaml -o a.k",
        "in/pets.yaml -o a.rs",
        "-m k8s in",
        "in/pets.yaml --kind A",
        "in -p ../a",
        "in -m xml",
    ] {
        assert_eq!(scratch.ken(&format!("import {args}")).code, Some(2), "{args}");
    }
    scratch.ken("import nowhere.yaml").error("cannot-read");
}

/// A folder with a CRD for each kind, in a subfolder of that name.
fn with_kinds(kinds: &[&str]) -> Scratch {
    let scratch = Scratch::new(&[]);
    for kind in kinds {
        let spec = format!("{{group: a.io, names: {{kind: {kind}}}, versions: [{{name: v1}}]}}");
        scratch.write(
            &format!("crds/{kind}/crd.yaml"),
            format!("{{kind: CustomResourceDefinition, spec: {spec}}}\n"),
        );
    }
    scratch
}

#[test]
fn importing_a_part_leaves_what_other_inputs_generated() {
    let scratch = with_kinds(&["Queue", "Topic"]);
    let topic = scratch.path("models/v1/a_io_v1_topic.k");
    import(&scratch, "crds");
    let lock = scratch.read("models/ken-import.lock");
    for part in ["crds/Queue/crd.yaml", "./crds/Queue"] {
        assert_has(&import(&scratch, part), "left 2 files of other inputs");
        assert!(topic.exists() && scratch.read("models/ken-import.lock") == lock);
    }
    scratch.ken_with_stdin("import", &scratch.read("crds/Queue/crd.yaml")).output();
    assert!(topic.exists());

    fs::remove_dir_all(scratch.path("crds/Topic")).unwrap();
    assert_has(&scratch.ken("import crds --check").error("stale-import"), "topic.k is no longer generated");
    assert!(!import(&scratch, "crds").contains("up to date") && !topic.exists());
}

#[test]
fn a_lock_that_names_no_inputs_loses_nothing_to_one_file() {
    let scratch = with_kinds(&["Queue", "Topic"]);
    import(&scratch, "crds");
    let mut lock: serde_json::Value = serde_json::from_str(&scratch.read("models/ken-import.lock")).unwrap();
    lock.as_object_mut().unwrap().remove("origins").unwrap();
    scratch.write("models/ken-import.lock", lock.to_string());
    import(&scratch, "crds --check");
    import(&scratch, "crds/Queue/crd.yaml");
    import(&scratch, "crds --check");
    fs::remove_dir_all(scratch.path("crds/Topic")).unwrap();
    assert_has(&import(&scratch, "crds"), "removed models/v1/a_io_v1_topic.k");
}

#[test]
fn one_input_does_not_replace_a_file_that_holds_several() {
    let scratch = with_kinds(&["Queue", "Topic"]);
    import(&scratch, "crds --lang rust");
    let refusal = scratch.ken("import crds/Queue/crd.yaml --lang rust").error("file-in-the-way");
    assert_has(&refusal, "also holds what crds/Topic/crd.yaml generated");
    import(&scratch, "crds --lang rust --check");
}

#[test]
fn one_json_schema_of_a_folder_leaves_the_others() {
    let scratch = Scratch::new(&[("in/a.json", "{}"), ("in/b.json", "{}")]);
    scratch.write("alone.json", "{}");
    import(&scratch, "-m jsonschema alone.json -o gen");
    import(&scratch, "-m jsonschema in -o gen");
    import(&scratch, "-m jsonschema alone.json -o gen --check");
    import(&scratch, "-m jsonschema in/a.json -o gen");
    import(&scratch, "-m jsonschema in -o gen --check");
}
