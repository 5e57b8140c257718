//! `ken export`. The crate `ken-export` tests what is written.

use crate::apiserver::ApiServer;
use crate::scratch::{Scratch, assert_has};

const APP: &str = r#"
import regex
schema App:
    name: str
    low: int = 1
    high?: int
    namespace?: str
    tags?: [str]
    ratio: float = 0.5
    check:
        regex.match(name, r"^[a-z]+$") and len(name) <= 8
        low <= high if high, "low is above high"
        namespace not in ["kube-system", "it's"]
        isunique(tags) if tags
        ratio * low < 4
"#;

#[test]
fn a_folder_gives_one_page_for_all_its_packages_and_check_sees_a_change() {
    let scratch = Scratch::new(&[
        ("kcl.mod", "[package]\nname = \"shop\"\nversion = \"1.2.0\"\n"),
        ("web/app.k", "import net_\nschema App:\n    port: net_.Port\n"),
        ("net_/port.k", "schema Port:\n    number: int\n"),
        ("web/one.k", "app = 1\n"),
        ("web/other.k", "app = 2\n"),
        ("examples/main.k", "import absent\n"),
        ("web/app_test.k", "schema Fixture:\n    a: int\n"),
    ]);
    scratch.ken("export --to markdown -o shop.md").output();
    let page = scratch.read("shop.md");
    for part in ["# shop\n", "## Package web\n", "| `port` | [Port](#Port) | Yes |"] {
        assert_has(&page, part);
    }
    assert!(page.matches("### Port").count() == 1 && !page.contains("Fixture"), "{page}");
    assert_has(&scratch.ken("export --to openapi").output(), "\"version\": \"1.2.0\"");

    scratch.write("shop.md", page.replace('\n', "\r\n"));
    scratch.ken("export --to markdown -o shop.md --check").output();
    scratch.write("net_/port.k", "schema Port:\n    number?: int\n");
    scratch.ken("export --to markdown -o shop.md --check").error("stale-file");
}

#[test]
fn strict_refuses_to_leave_a_check_out() {
    let scratch = Scratch::new(&[("app.k", APP)]);
    assert_has(&scratch.ken("export --to jsonschema app.k --strict").error("not-exported"), "low <= high");
    scratch.ken("export --to jsonschema app.k -s Ap").error("no-schema");
}

#[test]
fn a_real_server_takes_the_crd_and_gives_the_verdicts_of_the_kcl() {
    let scratch = Scratch::new(&[("app.k", APP)]);
    scratch.ken("export --to crd app.k --api-version example.com/v1 --strict -o crd.yaml").output();
    let Some(server) = ApiServer::start(&scratch) else { return };
    server.kubectl("apply -f crd.yaml").output();
    server.kubectl("wait --for condition=established --timeout 2m -f crd.yaml").output();
    for (spec, is_valid) in [
        ("{name: shop}", true),
        ("{name: shop, low: 3, high: 3, namespace: shop, tags: [a, b]}", true),
        ("{name: Shop}", false),
        ("{name: shop, low: 4, high: 3}", false),
        ("{name: shop, namespace: \"it's\"}", false),
        ("{name: shop, tags: [a, a]}", false),
        ("{name: shop, low: 8}", false),
    ] {
        scratch.write("spec.yaml", spec);
        assert_eq!(scratch.ken("vet spec.yaml app.k").code == Some(0), is_valid, "{spec}");
        scratch.write(
            "app.yaml",
            format!("apiVersion: example.com/v1\nkind: App\nmetadata: {{name: a}}\nspec: {spec}\n"),
        );
        let applied = server.kubectl("apply --dry-run=server -f app.yaml");
        assert_eq!(applied.code == Some(0), is_valid, "{spec}: {}", applied.stderr);
    }
}
