use serde_json::json;

use super::{assert_verdicts, import, project, run_on_both, shared_cases};
use crate::scratch::assert_has;

const WIDGET: &str = "import models.v1\nw = v1.Widget {spec = {CASE}}";

#[test]
fn checks_accept_what_the_server_does_and_refuse_the_rest() {
    let scratch = project();
    import(&scratch, "-m crd in/widgets.yaml");
    scratch.ken("check models").output();
    let good = [
        "",
        "replicas = 1, offset = -5, even = -4, level = -1, mode = ''",
        "replicas = None, short = None, port = None, tags = None, values = None",
        "ratio = 0, weight = 1",
        "ratio = 0.3, weight = 1.0",
        "short = 'ééé', word = 'a-b.c'",
        r#"quoted = r'"${x}' + '\\', operator = 'a|b'"#,
        "operator = '['",
        "port = 80, sizes = {a = 1, b = '5Mi'}",
        "port = 'http', tags = ['a', 'ééé'], grid = [[0, None], []]",
        "values.a.b = [1], open = {known = 1, other = 2}",
        "template = {apiVersion = 'v1', kind = 'A', metadata.name = 'a'}",
        "source.git = '', needs.maybe = None",
        r#"odd = {type = "a", "any" = 1, "None" = "", len = "ab", regex = "a", typeof = {}}"#,
        r#"odd = {"a-b" = 1, a_b = 2, "a.b" = 3, "$ref" = "", "x: int\n    y" = 4, "é" = 5}"#,
    ];
    let bad = [
        ("replica = 1", "did you mean `replicas`"),
        ("replicas = '1'", "type-mismatch"),
        ("replicas = 0", "replicas must be at least 1"),
        ("offset = 0", "offset must be below 0"),
        ("even = 3", "multiple of 2"),
        ("ratio = 1.6", "at most 1.5"),
        ("weight = 2", "one of 1, 2.5"),
        ("level = -2", "one of -1, 0, 1"),
        ("mode = 'fast'", "Fast"),
        ("operator = 'a'", "operator must be one of"),
        ("short = ''", "at least 2 characters"),
        ("short = 'é'", "at least 2 characters"),
        ("short = 'abcd'", "at most 3 characters"),
        ("word = ''", "word must match"),
        ("port = 0", "at least 1"),
        ("port = 'HTTP'", "port must match"),
        ("sizes = {a = '5'}", "each value of sizes must match"),
        ("sizes = {a = 1, b = 2, c = 3}", "at most 2 keys"),
        ("tags = []", "tags must not be empty"),
        ("tags = ['a', 'a']", "must not repeat"),
        ("tags = ['abcd']", "each item of tags"),
        ("grid = [[-1]]", "each item of each item of grid"),
        ("values = 'text'", "must be an object"),
        ("open.known = 'a'", "type-mismatch"),
        ("proxyProtocol.version = 0", "at least 1"),
        ("source = {}", "exactly one of these must be set: git, oci"),
        ("source = {git = 'a', oci = 'b'}", "exactly one"),
        ("needs = {}", "maybe is required"),
        ("needs.maybe = ''", "must not be empty"),
        ("odd.len = 'abc'", "len must have at most 2"),
        ("odd.regex = 'b'", "regex must match"),
    ];
    assert_verdicts(&scratch, WIDGET, &good, &bad);
}

#[test]
fn fields_print_sorted_and_with_their_defaults() {
    let scratch = project();
    import(&scratch, "in/widgets.yaml");
    scratch.write("main.k", WIDGET.replace("CASE", "replicas = 2, odd = {}, needs.maybe = None"));
    let spec =
        r#""spec": {"mode": "Safe", "needs": {"maybe": null}, "odd": {"${x}": "\\${y} \""}, "replicas": 2}"#;
    assert_has(
        &scratch
            .ken("run main.k --format json")
            .output()
            .replace(['\n'], " ")
            .split_whitespace()
            .collect::<String>(),
        &spec.replace(' ', ""),
    );
}

#[test]
fn metadata_is_a_checked_dict_or_any_packages_object_meta() {
    let scratch = project();
    import(&scratch, "in/widgets.yaml");
    import(&scratch, "-m k8s");
    let template = "import models.v1.example_com_v1_widget as w\nimport k8s.apimachinery.pkg.apis.meta.v1\n\
        import models.k8s.apimachinery.pkg.apis.meta.v1 as own\nx = w.Widget {metadata = CASE}";
    let good = [
        "{namespace = 'a', name = 'b'}",
        "v1.ObjectMeta {name = 'a'}",
        "own.ObjectMeta {name = 'a'}",
        "{ownerReferences = [v1.OwnerReference {apiVersion = 'v1', kind = 'A', name = 'a', uid = '1'}]}",
    ];
    assert_verdicts(
        &scratch,
        template,
        &good,
        &[("{nmae = 'a'}", "`name`"), ("{name = 1}", "type-mismatch")],
    );
}

#[test]
fn an_import_is_all_that_render_needs() {
    let scratch = project();
    assert_has(
        &import(&scratch, "in/widgets.yaml -o deep/down --layout group"),
        "`x-kubernetes-validations` (1)",
    );
    for package in ["v1", "v1.example_com_v1_widget"] {
        let program = |replicas: u8| {
            let widget = format!("w.Widget {{metadata.name = 'a', spec.replicas = {replicas}}}");
            scratch
                .write("main.k", format!("import deep.down.models.example_com.{package} as w\n{widget}\n"));
            scratch.ken("render main.k")
        };
        assert_has(&program(6).output(), "kind: Widget");
        assert_has(&program(7).stderr, "seven is unlucky");
    }
    let stored = scratch.read("deep/down/models/ken-crds/v1/widget.example.com.json");
    assert!(
        !stored.contains("How many") && stored.contains(r#""description":{"type":"string"}"#),
        "{stored}"
    );
}

#[test]
fn descriptions_are_kept_unless_no_docs() {
    let scratch = project();
    for (flag, is_kept) in [("", true), ("--no-docs", false)] {
        import(&scratch, &format!("in/widgets.yaml {flag}"));
        assert_eq!(scratch.read("models/v1/example_com_v1_widget.k").contains("How many to run."), is_kept);
    }
}

#[test]
fn a_clash_is_told_and_the_group_layout_avoids_it() {
    let scratch = project();
    scratch.write("in/other.yaml", scratch.read("in/widgets.yaml").replace("example.com", "other.io"));
    assert_has(&import(&scratch, "in/widgets.yaml in/other.yaml"), "--layout group");
    assert_verdicts(&scratch, "import models.v1.other_io_v1_widget as w\nx = w.CASE {}", &["Widget"], &[]);
    assert!(
        !import(&scratch, "in/widgets.yaml in/other.yaml --layout group -p apart").contains("name-clash")
    );
    scratch.ken("check apart").output();
}

#[test]
fn versions_of_one_kind_never_share_a_folder() {
    let scratch = project();
    scratch.write("vault.yaml", scratch.read("in/widgets.yaml").replace("example.com", "x.vault.io"));
    import(&scratch, "vault.yaml");
    assert!(scratch.path("models/v1alpha1/x_vault_io_v1alpha1_widget.k").exists());
    scratch.ken("check models").output();
}

#[test]
fn a_clusters_list_gives_the_same_as_the_file() {
    let scratch = project();
    import(&scratch, "in/widgets.yaml");
    let item = scratch.read("in/widgets.yaml").replace("metadata:\n", "status: {}\nmetadata:\n  uid: a\n");
    let list = format!("apiVersion: v1\nkind: List\nitems:\n- {}", item.replace('\n', "\n  "));
    scratch.ken_with_stdin("import --check -", &list).output();
    scratch
        .ken_with_stdin("import --check -m crd", &format!("\u{feff}---\n---\n{}", item.replace('\n', "\r\n")))
        .output();
}

#[test]
fn an_xrd_gives_a_composite_and_a_claim() {
    let scratch = project();
    import(&scratch, "in/databases.yaml");
    let good = [
        "XDatabase {spec = {size = 1, writeConnectionSecretToRef = {name = 'a', namespace = 'b'}}}",
        "Database {spec = {size = 1, compositionRef.name = 'a', compositeDeletePolicy = 'Foreground'}}",
    ];
    let bad = [("Database {spec.size = 0}", "at least 1"), ("XDatabase {spec = {}}", "size")];
    assert_verdicts(&scratch, "import models.v1\nx = v1.CASE", &good, &bad);
}

#[test]
fn old_and_templated_crds_import() {
    let scratch = project();
    let crd = "apiVersion: apiextensions.k8s.io/v1beta1\nkind: CustomResourceDefinition\n\
        metadata:\n  name: {{ .Release.Name }}\nspec:\n  group: a.io\n  version: v1\n  names: {kind: old}\n  \
        validation:\n    openAPIV3Schema:\n      properties:\n        size:\n          type: int32\n";
    scratch.write("old.yaml", crd);
    scratch.ken("import old.yaml").error("invalid-yaml");
    scratch.write("old.yaml", crd.replace("  name: {{", "  labels: {{"));
    assert_has(&import(&scratch, "old.yaml"), "old.yaml:13:11");
    assert_verdicts(
        &scratch,
        "import models.v1\nx = v1.old {CASE}",
        &["size = 1, more = 2"],
        &[("size = ''", "int")],
    );
}

#[test]
fn faulty_definitions_are_refused_and_nothing_is_written() {
    let scratch = project();
    let crd = scratch.read("in/widgets.yaml");
    for (old, new, message) in [
        ("group: example.com", "group: ../../x", "must be a DNS name"),
        ("kind: Widget, ", "", "has no `spec.names.kind`"),
        ("type: integer, minimum: 1", "type: intger", "did you mean `integer`"),
        ("minimum: 1", "minimum: one", "`minimum` must be a number"),
    ] {
        scratch.write("bad.yaml", crd.replace(old, new));
        assert_has(&scratch.ken("import bad.yaml").error("invalid-schema"), message);
        assert!(!scratch.path("models").exists());
    }
    assert_has(&import(&scratch, "bad.yaml -s"), "warning[invalid-schema]");
    assert_has(&scratch.ken("import in/widgets.yaml --kind Wigdet").error("nothing-to-import"), "`Widget`");
}

#[test]
fn the_shared_crds_accept_their_valid_cases() {
    let Some((crds, manifests)) = shared_cases() else { return };
    let scratch = project();
    import(&scratch, &format!("-m crd --layout group --no-docs {}", crds.display()));
    let programs = manifests.iter().map(|manifest| {
        let program = scratch.ken_with_stdin("import -m json", &json!({"x": manifest}).to_string()).output();
        let package = manifest["apiVersion"].as_str().unwrap().replace(['.', '-'], "_").replace('/', ".");
        let typed = format!("import models.{package} as m\nx = m.{} {{", manifest["kind"].as_str().unwrap());
        program.replacen("x = {", &typed, 1)
    });
    let runs = run_on_both(&scratch, &programs.collect::<Vec<_>>());
    assert!(runs.len() > 20);
    runs.into_iter().for_each(|run| drop(run.output()));
}
