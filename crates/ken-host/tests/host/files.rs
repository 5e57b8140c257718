use std::os::unix::fs::symlink;
use std::path::PathBuf;

use ken_host::files::{find, is_data, is_manifest};
use ken_source::stored_crds;

use crate::Folder;

fn paths<const N: usize>(names: [&str; N]) -> [PathBuf; N] {
    names.map(PathBuf::from)
}

#[test]
fn a_folder_gives_its_data_files_in_order() {
    let stored = format!("all/{}/crd.json", stored_crds::FOLDER);
    let names =
        ["all/z.json", "all/m/X.YAML", "all/a.yml", "all/a.txt", "all/.git/a.yaml", "all/.a.yaml", &stored];
    let folder = Folder::new(&names.map(|name| (name, "")));
    let found = find(folder.0.path(), &paths(["all", "-", "all/a.txt"]), is_manifest).unwrap();
    assert_eq!(found, paths(["all/a.yml", "all/m/X.YAML", "all/z.json", "-", "all/a.txt"]));
    assert!(find(folder.0.path(), &paths(["all"]), is_data).unwrap().contains(&stored.into()));
}

#[test]
fn links_bring_nothing_in_twice_and_a_broken_one_is_kept() {
    let folder = Folder::new(&[("all/a.yaml", ""), ("other/b.yaml", "")]);
    let links =
        [("a.yaml", "again.yaml"), (".", "loop"), ("..", "up"), ("gone", "broken.yaml"), ("gone", "broken")];
    for (target, name) in links {
        symlink(target, folder.0.path().join("all").join(name)).unwrap();
    }
    let found = find(folder.0.path(), &paths(["all", "all/a.yaml", "other"]), is_data).unwrap();
    assert_eq!(found, paths(["all/a.yaml", "all/broken.yaml", "all/up/other/b.yaml"]));
}
