//! Evaluations that share what they read and parse give what each would alone.

use ken_host::Host;
use serde_json::{Value as Json, json};

use super::{CRD, Folder, invocation};

const LIBRARY: &str =
    "schema Account:\n    apiVersion = 'v1'\n    kind = 'ServiceAccount'\n    metadata: {str:str}\n";
const PROGRAM: &str = "import lib\naccount = lib.Account {metadata.name = 'web'}\n";

/// The output, and each diagnostic with its place.
fn render(host: &Host, fields: &Json) -> (Option<String>, Vec<String>) {
    let report = host.open(&invocation(fields.clone())).unwrap().render();
    let told =
        |fault: &ken::Diagnostic| format!("{:?}: {}", host.sources.locate(fault.span().start), fault.message);
    (report.output, report.diagnostics.iter().map(told).collect())
}

/// Checks that each of `runs`, in turn and then again, gives with one shared host what it gives with a new one.
#[track_caller]
fn shared_results(folder: &Folder, runs: &[(&str, Json)]) -> Vec<(Option<String>, Vec<String>)> {
    let shared = folder.host("").for_many_runs();
    let alone: Vec<_> = runs.iter().map(|(inside, fields)| render(&folder.host(inside), fields)).collect();
    for ((inside, fields), expected) in runs.iter().zip(&alone).cycle().take(2 * runs.len()) {
        let host = shared.in_folder(folder.host(inside).work_dir());
        assert_eq!(&render(&host, fields), expected, "{inside} {fields}");
    }
    alone
}

fn entry(name: &str) -> (&'static str, Json) {
    ("", json!({"entries": [name]}))
}

#[test]
fn the_source_map_holds_a_library_once_for_all_threads() {
    let manifest = "[package]\nname = 'app'\n[dependencies]\nlib = {path = '../library'}\n";
    let library = LIBRARY.replace('\n', "\r\n");
    let folder =
        Folder::new(&[("library/account.k", &library), ("app/kcl.mod", manifest), ("app/main.k", PROGRAM)]);
    let host = folder.host("").for_many_runs();
    let fields = json!({"entries": ["app"]});
    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| (0..3).for_each(|_| assert!(render(&host, &fields).0.is_some())));
        }
    });
    assert_eq!(host.sources.files().iter().filter(|file| file.name().ends_with("account.k")).count(), 1);
}

#[test]
fn an_override_stays_with_its_own_run() {
    let folder = Folder::new(&[
        ("lib/account.k", LIBRARY),
        ("main.k", PROGRAM),
        ("user.k", "import main\nown = main.account"),
    ]);
    let overridden = ("", json!({"entries": ["main.k"], "overrides": ["account.metadata.name=\"other\""]}));
    let results = shared_results(&folder, &[entry("user.k"), overridden, entry("main.k")]);
    let has_other = results.iter().map(|(output, _)| output.as_ref().unwrap().contains("other"));
    assert_eq!(has_other.collect::<Vec<_>>(), [false, true, false]);
}

#[test]
fn files_with_one_name_and_two_texts_are_told_apart() {
    let program =
        "import lib.v1\nlamp = {apiVersion = 'a.io/v1', kind = 'Lamp', metadata.name = v1.name, watts = 80}";
    let folder = Folder::new(&[]);
    for (side, most) in [("old", "100"), ("new", "50")] {
        folder.write(&format!("{side}/main.k"), program);
        folder.write(&format!("{side}/lib/v1/name.k"), &format!("name = '{side}'"));
        let file = ken::SourceMap::new().add("crd.yaml", CRD.replace("100", most)).unwrap();
        let crd = ken_object::read::objects(&file).unwrap().remove(0).data;
        folder.write(&format!("{side}/lib/ken-crds/v1/lamp.a.io.json"), &crd.to_string());
    }
    let results = shared_results(&folder, &[("old", json!({})), ("new", json!({}))]);
    assert!(results[0].0.as_ref().unwrap().contains("name: old"));
    assert!(results[1].1[0].contains("Lamp `new`"), "{results:?}");
}

#[test]
fn the_order_of_loading_by_other_programs_changes_nothing() {
    let folder = Folder::new(&[
        ("kcl.mod", ""),
        // The checker types a read by whether the assignment comes before it.
        ("lib/a.k", "first: int = later\n"),
        ("lib/b.k", "later = 'text'\nwrong: int = 'b'\n"),
        ("other/c.k", "wrong: int = 'c'\n"),
        ("file.k", "import other\nimport lib.b\nx = [b.wrong, other.wrong]\n"),
        ("folder.k", "import lib\nimport other\nown: int = 'main'\nx = [lib.first, other.wrong]\n"),
        ("both.k", "import lib\nimport lib.b\nx = [lib.wrong, b.wrong]\n"),
    ]);
    let results = shared_results(&folder, &["file.k", "folder.k", "both.k"].map(entry));
    assert!(results.iter().all(|(_, faults)| faults.len() >= 2), "{results:?}");
}
