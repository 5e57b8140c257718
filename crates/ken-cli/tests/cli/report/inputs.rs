//! What a report can be made of, and how it names that.

use super::{SHOP, assert_rows, between, rows, words};
use crate::apiserver::are_installed;
use crate::diff::base::commit;
use crate::scratch::{Run, Scratch, assert_has};

const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples");
const POD: &str = "{apiVersion: v1, kind: Pod, metadata: {name: probe, namespace: shop}, \
                   spec: {containers: [{name: a, image: 'a:1', securityContext: {privileged: true}}]}}";

fn shell(scratch: &Scratch, script: &str) -> String {
    Run::from(scratch.command("sh", "").args(["-c", script]).output().unwrap()).output()
}

/// A checkout whose one commit has a copy of an example.
fn example(name: &str) -> Scratch {
    let scratch = Scratch::new(&[]);
    shell(&scratch, &format!("cp -R '{EXAMPLES}/{name}/.' ."));
    commit(&scratch, "");
    scratch
}

fn header(page: &str) -> String {
    words(between(page, "<header>", "</header>"))
}

#[test]
fn changes_since_a_revision_are_told_without_json_or_either_secret() {
    let scratch = Scratch::new(&[("main.k", SHOP)]);
    commit(&scratch, "");
    assert_has(
        &scratch.ken("report --base HEAD").output(),
        "No object in this report has changed since HEAD",
    );
    let edited = SHOP.replace("web:2.4.1", "web:2.5.0").replace("correct-horse", "another-horse");
    let edited = edited.replace("[_peer(\"web\")]", "[_peer(\"web\"), _peer(\"debug\")]");
    scratch.write("main.k", edited.replace("_meta(\"shop\")", "_meta(\"front\")"));
    let page = scratch.ken("report --base HEAD").output();
    assert_rows(
        &page,
        &[
            ("changes", "Removed 1 object | shop/shop web entrance (Ingress)"),
            ("changes", "Added 1 object | shop/front web entrance (Ingress)"),
            ("changes", "Runs other software"),
            ("changes", "Widens access now allows calls from"),
            ("changes", "not set | podSelector:\nmatchLabels:\napp: debug"),
            ("changes", "(secret) | (secret) with another secret value | shop/database"),
            ("changes", "web:2.4.1 | registry.example.com/web:2.5.0"),
        ],
    );
    assert!(!page.contains("-horse") && !rows(&page, "changes").contains("&quot;"));
    assert_eq!(scratch.ken("report --base no-such-revision").stdout, "");
}

#[test]
fn the_page_names_its_commits_and_admits_edits() {
    let scratch = Scratch::new(&[("main.k", SHOP), (".gitignore", "local.k")]);
    assert_has(&header(&scratch.ken("report").output()), "belong to no commit");
    commit(&scratch, "");
    scratch.write("main.k", SHOP.replace("2.4.1", "2.5.0"));
    commit(&scratch, "");
    let [old, new] =
        ["HEAD~1", "HEAD"].map(|name| shell(&scratch, &format!("git rev-parse {name}"))[..12].to_owned());
    scratch.write("notes.txt", "Nothing reads this.");
    let page = scratch.ken("report --base HEAD~1").output();
    assert_has(
        &header(&page),
        &format!("It shows commit {new}. It compares with HEAD~1, which is commit {old}."),
    );
    scratch.write("local.k", "_ignored = 1");
    assert_has(&header(&scratch.ken("report").output()), "with changes that are not committed");
    shell(&scratch, "rm local.k && echo >> main.k");
    assert_has(&header(&scratch.ken("report").output()), "with changes that are not committed");
    assert_has(&header(&scratch.ken_with_stdin("report -", POD).output()), "belong to no commit");
}

#[test]
fn the_page_holds_no_path_of_the_machine() {
    let scratch = Scratch::new(&[
        ("home/shop/app/kcl.mod", ""),
        ("home/shop/app/main.k", "import lib\nitems = [lib.settings('one')]"),
        ("home/shop/app/contract.yaml", "invariants: [{id: named, statement: It has a name.}]"),
        (
            "home/shop/app/main_test.k",
            "invariant_named = lambda object {\n    \"\"\"Holds: named\"\"\"\n    object.metadata.name != ''\n}",
        ),
        ("home/store/lib/kcl.mod", "[package]\nname = 'lib'"),
        (
            "home/store/lib/main.k",
            "settings = lambda name {\n    {apiVersion = 'v1', kind = 'ConfigMap', metadata.name = name}\n}",
        ),
        ("home/rules/names.k", "invariant_short = lambda object {\n    len(object.metadata.name) < 9\n}"),
        ("a/b/c/d/e/f/g/far", ""),
    ]);
    let home = scratch.path("home").display().to_string();
    let command = format!("report {home}/shop/app -E lib={home}/store/lib --policy {home}/rules");
    for more in ["", "--base HEAD"] {
        let pages = ["home/shop", "home/shop/app", "a/b/c/d/e/f/g", "/"]
            .map(|folder| scratch.ken_in(folder, &format!("{command} {more}")).output());
        for page in &pages {
            assert!(
                !page.contains("home/") && !page.contains("store/"),
                "{}",
                &page[page.find("<body").unwrap()..]
            );
            assert_has(page, "…/lib/main.k, line 2");
            assert_has(page, "main_test.k:1");
            assert_eq!(*page, pages[0]);
        }
        commit(&scratch, "home/shop");
        scratch
            .write("home/shop/app/main.k", format!("import lib\nitems = [lib.settings('v{}')]", more.len()));
    }
}

#[test]
fn a_folder_that_is_no_target_stands_for_all_below_it() {
    let scratch = Scratch::new(&[
        ("all/plain/pod.yaml", POD),
        ("all/shop/main.k", SHOP),
        ("all/shop/golden.yaml", POD),
    ]);
    for path in ["all/plain", "all/plain/pod.yaml"] {
        assert_rows(
            &scratch.ken(&format!("report {path}")).output(),
            &[("risks", "their secrets included. | shop/probe")],
        );
    }
    assert!(!scratch.ken("report all/shop").output().contains("probe"));
    for path in ["all", "all/..."] {
        let page = scratch.ken(&format!("report {path}")).output();
        assert_has(&header(&page), "2 targets");
        assert_rows(&page, &[("t0-programs", "shop/probe"), ("t1-programs", "shop/web")]);
    }
}

#[test]
fn a_repository_is_told_by_environment() {
    if !are_installed(&["kustomize", "helm"]) {
        return;
    }
    let scratch = example("fleet");
    let page = scratch.ken("report").output();
    assert_rows(
        &page,
        &[
            ("targets", "\nprod-eu | "),
            ("environments", "Setting | prod-eu | prod-us | staging\n"),
            ("environments", "shop/web program (Deployment) | Number of copies spec.replicas | 3 | 3 | 1\n"),
            ("t2-secrets", "Kept here in encrypted form"),
        ],
    );
    assert!(!page.contains("package or installer"), "every Kustomization and chart was opened");

    shell(
        &scratch,
        "sed -i.old '/prod-us/d; /^charts/d' ken.yaml && rm ken.yaml.old && echo '{}' > extra.jsonnet",
    );
    let page = scratch.ken("report --base HEAD").output();
    assert_has(&rows(&page, "t0-risks"), "Not fully examined: 1 package or installer");
    assert_rows(
        &page,
        &[
            ("targets", "prod-us (removed)"),
            ("t1-changes", "Removed"),
            ("t0-changes", "extra.jsonnet | The file is new"),
        ],
    );
}

#[test]
fn many_environments_are_grouped_by_their_values() {
    let scratch = Scratch::new(&[]);
    for (name, image) in [("a", "a:1"), ("b", "a:2"), ("c", "a:1"), ("d", "a:1"), ("e", "a:2")] {
        scratch.write(&format!("{name}/pod.yaml"), POD.replace("a:1", image));
    }
    scratch.write("e/extra.yaml", POD.replace("probe", "extra"));
    assert_rows(
        &scratch.ken("report ./...").output(),
        &[
            ("environments", "Image spec.containers[name=a].image | a:1 in a, c, d a:2 in b, e\n"),
            ("environments", "shop/extra program (Pod) | Exists | Yes in e No in 4 other targets\n"),
        ],
    );
}

#[test]
fn a_composition_is_told_with_its_cloud_resources() {
    let scratch = example("postgres-composition");
    let command = "report composition.yaml --xr claim.yaml --xrd function/api.k";
    assert_rows(
        &scratch.ken(command).output(),
        &[("cloud", "Instance database.example.com"), ("objects", "| Request (")],
    );
    shell(&scratch, "sed -i.old 's/storageEncrypted = True/storageEncrypted = False/' function/*.k");
    assert_rows(
        &scratch.ken(&format!("{command} --base HEAD")).output(),
        &[
            ("changes", "Loses a safeguard against losing or exposing data (serious)"),
            ("risks", "Turns off encryption of a cloud resource"),
        ],
    );
}
