//! Programs on the function's own disk. A change shows in the very next call.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::json;

use crate::harness::{Scratch, eventually, giving};

#[test]
fn every_edit_of_a_module_shows_at_once() {
    let scratch = Scratch::new();
    scratch.write("app/kcl.mod", "[package]\nname = 'app'\n[dependencies]\nlib = { path = '../one' }\n");
    scratch.write(
        "app/main.k",
        format!("import lib\nimport .inner\n{}", giving("[lib.n, inner.n, option('n')]")),
    );
    for (file, n) in [("one/lib.k", 1), ("two/lib.k", 2), ("app/inner/a.k", 1)] {
        scratch.write(file, format!("n = {n}\n"));
    }
    let server = scratch.serve("");
    let value = || server.value(json!({"source": "./app"})).unwrap();
    // Once its files have been still for a moment, it stays compiled.
    let settle = || {
        eventually(|| {
            let (loads, _) = (server.metric("program_loads_total"), value());
            (server.metric("program_loads_total") == loads).then_some(())
        })
    };
    for (file, content, expected) in [
        ("app/inner/a.k", "n = 5\n", json!([1, 5, null])),
        ("one/lib.k", "n = 6\n", json!([6, 5, null])),
        ("app/kcl.yaml", "kcl_options: [{key: n, value: 7}]", json!([6, 5, 7])),
        ("app/kcl.mod", "[dependencies]\nlib = { path = '../two' }\n", json!([2, 5, 7])),
    ] {
        settle();
        scratch.write(file, content);
        assert_eq!(value(), expected, "{file}");
    }
    for file in ["app/inner/b.k", "app/a.k"] {
        settle();
        scratch.write(file, "assert False, 'a new file'");
        server.assert_fatal(json!({"source": "./app"}), &["a new file", &format!("at {file}:1")]);
        fs::remove_file(scratch.path(file)).unwrap();
    }
    fs::remove_dir_all(scratch.path("app")).unwrap();
    server.assert_fatal(json!({"source": "./app"}), &["app"]);
}

#[test]
fn a_mounted_config_map_is_followed_as_it_is_swapped() {
    let scratch = Scratch::new();
    let server = scratch.serve("");
    fs::create_dir(scratch.path("mount")).unwrap();
    symlink("..data/main.k", scratch.path("mount/main.k")).unwrap();
    for n in 1..4 {
        scratch.write(&format!("mount/..{n}/main.k"), giving(&n.to_string()));
        symlink(format!("..{n}"), scratch.path("mount/..next")).unwrap();
        fs::rename(scratch.path("mount/..next"), scratch.path("mount/..data")).unwrap();
        for source in ["mount/main.k", "mount"] {
            assert_eq!(server.value(json!({"source": scratch.path(source)})), Ok(json!(n)), "{source}");
        }
    }
}

#[test]
fn arguments_settings_and_dependency_lines_reach_the_program() {
    let scratch = Scratch::new();
    let code =
        format!("import shared\nimport lib\n{}", giving("[shared.n, lib.n, option('a'), option('b')]"));
    scratch.write("program/main.k", &code);
    scratch.write("settings.yaml", "kcl_options: [{key: a, value: 1}, {key: b, value: 1}]");
    [1, 2].iter().for_each(|n| scratch.write(&format!("lib{n}/lib.k"), format!("n = {n}")));
    scratch.write("lines", "\u{feff}shared = { path = 'lib1' }\r\nlib = { path = 'lib1' }");
    let server = scratch.serve("--dependencies lines");
    let config = json!({"settings": ["settings.yaml"], "arguments": ["b=2"]});
    let spec =
        |source: &str| json!({"source": source, "config": config, "dependencies": "lib = { path = 'lib2' }"});
    assert_eq!(server.value(spec("./program/main.k")), Ok(json!([1, 2, 1, 2])));
    assert_eq!(server.value(spec(&code)), Ok(json!([1, 2, 1, 2])));

    server.assert_fatal(spec("\nassert False"), &["at prog.k:2"]);
    server.assert_fatal(json!({"source": code, "dependencies": "\nlib = "}), &["spec.dependencies:2"]);
    server.assert_fatal(
        json!({"source": code, "dependencies": "lib = { path = 'gone' }"}),
        &["`lib` is missing"],
    );
}

#[test]
fn a_program_reads_its_own_files_and_not_the_functions() {
    let scratch = Scratch::new();
    scratch.write("main.k", format!("import file\n{}", giving("file.read(option('params').name)")));
    scratch.write("certs/tls.key", "the key");
    symlink("certs/tls.key", scratch.path("link")).unwrap();
    let logins = [".docker/config.json", ".git-credentials"];
    logins.into_iter().for_each(|name| scratch.write(name, "{}"));
    let mut function = scratch.function("--insecure --tls-certs-dir certs");
    function.env("HOME", scratch.path("")).env_remove("DOCKER_CONFIG");
    let server = crate::harness::Server::start(function);
    let reading = |name: &str| json!({"source": "./main.k", "params": {"name": name}});
    for text in ["one", "two"] {
        scratch.write("data.txt", text);
        assert_eq!(server.value(reading("data.txt")), Ok(json!(text)));
    }
    let downloads = fs::read_dir(scratch.path("tmp")).unwrap().next().unwrap().unwrap().file_name();
    let download = format!("tmp/{}/any", downloads.display());
    scratch.write(&download, "another step's package");
    for name in ["certs/tls.key", "link", &download].into_iter().chain(logins) {
        server.assert_fatal(reading(name), &["belongs to the function"]);
    }
    let settings = json!({"source": "./main.k", "config": {"settings": ["link"]}});
    server.assert_fatal(settings, &["belongs to the function"]);
    let inline = format!("import file\n{}", giving("file.read('data.txt')"));
    server.assert_fatal(json!({"source": inline}), &["data.txt"]);
}

#[test]
fn the_cache_forgets_programs_and_their_files() {
    let scratch = Scratch::new();
    scratch.write("lib/lib.k", "n = 1");
    let server = scratch.serve("");
    for n in (0..270).chain([0]) {
        let spec = json!({"source": giving(&n.to_string()), "dependencies": "lib = { path = 'lib' }"});
        assert_eq!(server.value(spec), Ok(json!(n)));
    }
    let cache = fs::read_dir(scratch.path("tmp")).unwrap().next().unwrap().unwrap().path();
    eventually(|| (fs::read_dir(&cache).unwrap().count() == 256).then_some(()));
}
