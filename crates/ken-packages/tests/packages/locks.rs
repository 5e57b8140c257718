use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs};

use ken_project::packages::{Lock, Manifest, WorkDir};
use tempfile::TempDir;

fn read_lock(folder: &Path) -> Lock {
    Lock::read(folder, &WorkDir { folder: folder.to_owned(), sources: Default::default() }).unwrap()
}

#[test]
fn a_sum_covers_contents_in_the_order_of_a_walk() {
    let top = TempDir::new().unwrap();
    for (name, content) in [("a/x", "a"), ("a-b", "b"), ("a.k", "c"), (".git/HEAD", "!"), ("old.tar.gz", "!")]
    {
        fs::create_dir_all(top.path().join(name).parent().unwrap()).unwrap();
        fs::write(top.path().join(name), content).unwrap();
    }
    // SHA-256 of "abc".
    assert_eq!(ken_packages::sum(top.path()).unwrap(), "ungWv48Bz+pBQUDeXa4iI7ADYaOWF3qctBD/YfIAFa0=");
}

#[test]
#[cfg(target_os = "linux")]
fn files_are_read_again_only_after_a_change() {
    const SIZE: usize = 100_000;
    let bytes_read = || {
        let counters = fs::read_to_string("/proc/thread-self/io").unwrap();
        counters.split_whitespace().nth(1).unwrap().parse::<usize>().unwrap()
    };
    let top = TempDir::new().unwrap();
    let file = top.path().join("main.k");
    fs::write(&file, "a".repeat(SIZE)).unwrap();
    while !ken_project::Stamp::of(&file).unwrap().is_settled() {
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    let start = bytes_read();
    let sums = [(); 3].map(|()| ken_packages::sum(top.path()).unwrap());
    assert_eq!((bytes_read() - start) / SIZE, 1);

    let modified = fs::metadata(&file).unwrap().modified().unwrap();
    fs::write(&file, "b".repeat(SIZE)).unwrap();
    fs::File::open(&file).unwrap().set_modified(modified).unwrap();
    assert!(!sums.contains(&ken_packages::sum(top.path()).unwrap()));
}

#[test]
fn a_lock_is_written_as_it_was_read() {
    let text = "[dependencies]\n  [dependencies.\"a.b\"]\n    name = \"a.b\"\n    version = \"\\\"1\\\\\"\n    \
        url = \"git@host:a\"\n    git_tag = \"v1\"\n";
    let top = TempDir::new().unwrap();
    for saved in [text.to_owned(), format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n"))] {
        fs::write(top.path().join(Lock::FILE), saved).unwrap();
        assert_eq!(read_lock(top.path()).to_string(), text);
    }
}

/// `REPOS` holds checkouts as `OWNER/NAME`, with kcl-lang/modules among them.
#[test]
#[ignore = "needs checkouts: see tests/README.md"]
fn real_projects_are_read_and_their_locks_written_alike() {
    let repos = PathBuf::from(env::var_os("REPOS").unwrap());
    let find = |name: &str| {
        let files = glob::glob(repos.join("**").join(name).to_str().unwrap()).unwrap().flatten();
        // The package manager's own fixtures are faulty on purpose.
        let files = files.filter(|file| !file.starts_with(repos.join("kcl-lang/kpm")));
        files.map(|file| file.parent().unwrap().to_owned()).collect::<Vec<_>>()
    };
    let (modules, locked, mut sums, mut published) =
        (find("kcl.mod"), find(Lock::FILE), BTreeSet::new(), Vec::new());
    for folder in &modules {
        let manifest =
            Manifest::read(folder, &WorkDir { folder: repos.clone(), sources: Default::default() });
        let manifest = manifest.unwrap_or_else(|error| panic!("{folder:?}: {error:?}"));
        if let (Some(name), Some(version)) = (manifest.name, manifest.version) {
            published.extend(
                folder.starts_with(repos.join("kcl-lang/modules")).then_some((name, version, folder)),
            );
        }
    }
    for folder in &locked {
        let (lock, text) = (read_lock(folder), fs::read_to_string(folder.join(Lock::FILE)).unwrap());
        assert_eq!(lock.to_string().trim_end(), text.replace('\r', "").trim_end(), "{folder:?}");
        let summed = lock
            .pins
            .values()
            .map(|pin| ["name", "oci_tag", "sum"].map(|key| pin.get(key).map(str::to_owned)));
        sums.extend(summed.filter_map(|[name, tag, sum]| Some((name?, tag?, sum?))));
    }
    let mut report = format!("{} modules and {} locks\n", modules.len(), locked.len());
    for (name, tag, sum) in &sums {
        let folder = published.iter().find(|it| (&it.0, &it.1) == (name, tag)).map(|it| it.2);
        let is_same = folder.map(|folder| ken_packages::sum(folder).unwrap() == *sum);
        let verdict = is_same.map_or("not checked out", |it| if it { "same sum" } else { "OTHER SUM" });
        report += &format!("{name} {tag} {sum}: {verdict}\n");
    }
    std::io::Write::write_all(&mut std::io::stderr(), report.as_bytes()).unwrap();
    assert!(report.contains("same sum") && !report.contains("OTHER SUM"));
}
