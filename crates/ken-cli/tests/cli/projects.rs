//! Entries, kcl.mod, kcl.yaml and packages.

use crate::scratch::{KEN, Run, Scratch, assert_has};

#[test]
fn a_folder_is_its_sorted_files_without_tests() {
    let scratch =
        Scratch::new(&[("b.k", "b = a"), ("_a.k", "a = 1"), ("c_test.k", "c = 3"), ("d/d.k", "d = 4")]);
    assert_eq!(scratch.ken("run").output(), "a: 1\nb: 1\n");
    assert_eq!(scratch.ken_in("d", "run ..").output(), "a: 1\nb: 1\n");
    assert_eq!(scratch.ken("run _a.k ./_a.k 'd/*.k'").output(), "a: 1\nd: 4\n");
}

#[test]
fn entries_come_from_the_first_place_that_has_any() {
    let scratch = Scratch::new(&[("a.k", "a = 1"), ("b.k", "b = 2"), ("c.k", "c = 3")]);
    scratch.write("kcl.mod", "[profile]\nentries = ['a.k']\n");
    assert_eq!(scratch.ken("run").output(), "a: 1\n");
    scratch.write("kcl.yaml", "kcl_cli_configs:\n  files: [b.k]\n");
    assert_eq!(scratch.ken("run").output(), "b: 2\n");
    assert_eq!(scratch.ken("run c.k").output(), "c: 3\n");
}

#[test]
fn options_accumulate_and_the_command_line_wins() {
    let scratch = Scratch::new(&[
        ("main.k", "z = [option(n) for n in ['a', 'b', 'c']]\nnone = None\na = 0"),
        ("kcl.mod", "[profile]\narguments = ['a=mod', 'b=mod', 'c=mod']\nsort_keys = true\n"),
        (
            "kcl.yaml",
            "kcl_cli_configs: {disable_none: true, sort_keys: false}\nkcl_options:\n- {key: b, value: yes}\n- {key: c, value: x}\n",
        ),
    ]);
    for args in ["run -D c=flag", "run main.k -D c=flag"] {
        assert_eq!(scratch.ken(args).output(), "a: 0\nz:\n- mod\n- 'yes'\n- flag\n");
    }
}

#[test]
fn settings_keep_the_order_and_types_of_their_values() {
    let settings = "\u{feff}kcl_options:\r\n- key: v\r\n  value: {west: '1', east: 2.0, north: [~]}";
    let scratch = Scratch::new(&[("main.k", "v = option('v')"), ("env/prod.yaml", settings)]);
    assert_eq!(
        scratch.ken("run -Y env/prod.yaml --format json").output().replace(' ', ""),
        "{\"v\":{\"west\":\"1\",\"east\":2.0,\"north\":[null]}}\n"
    );
}

#[test]
fn paths_in_settings_start_at_their_file() {
    let settings = "kcl_cli_configs:\n  files: ['${KCL_MOD}/base.k', main.k]\n  output: out.yaml\n";
    let scratch = Scratch::new(&[
        ("app/kcl.mod", ""),
        ("app/base.k", "a = 1"),
        ("app/dev/main.k", "b = a"),
        ("app/dev/kcl.yaml", settings),
    ]);
    for args in ["run -Y app/dev/kcl.yaml", "run app/dev"] {
        scratch.write("app/dev/out.yaml", "old");
        assert_eq!(scratch.ken(args).output(), "");
        assert_eq!(scratch.read("app/dev/out.yaml"), "a: 1\nb: 1\n");
    }
    assert_eq!(scratch.ken_in("app/dev", "run ../base.k").output(), "a: 1\n");
    assert_eq!(scratch.read("app/dev/out.yaml"), "a: 1\nb: 1\n");
}

#[test]
fn faults_in_project_files_are_pointed_at() {
    let fault = |name: &str, text: &str, code: &str| {
        Scratch::new(&[("main.k", "a = 1"), (name, text)]).ken("run").error(code)
    };
    assert_has(&fault("kcl.mod", "[package]\nname = \n", "bad-manifest"), "kcl.mod:2:");
    assert_has(&fault("kcl.mod", "[profile]\nentries = 'main.k'", "bad-manifest"), "kcl.mod:2:11");
    assert_has(&fault("kcl.mod", "[profile]\nentries = ['mian.k']", "no-input"), "kcl.mod:2:12");
    assert_has(&fault("kcl.yaml", "kcl_options:\n  key: a", "bad-settings"), "kcl.yaml:2:3");
    assert_has(&fault("kcl.yaml", "kcl_options:\n- key: a", "bad-settings"), "kcl.yaml:2:3");
    assert_has(&fault("kcl.yaml", "a: \"", "invalid-yaml"), "kcl.yaml:");
}

#[test]
fn a_setting_that_would_be_lost_is_an_error() {
    for (file, text, help) in [
        ("kcl.yaml", "kcl_cli_configs: {sort_key: true}", "did you mean `sort_keys`?"),
        ("kcl.yaml", "kcl_option: [{key: env, value: prod}]", "did you mean `kcl_options`?"),
        ("kcl.yaml", "overrides: [a=2]", "it belongs under `kcl_cli_configs`"),
        ("kcl.yaml", "kcl_cli_configs: {kcl_options: []}", "it belongs at the top"),
        ("kcl.mod", "[profile]\nargument = ['env=prod']", "did you mean `arguments`?"),
        ("kcl.mod", "[profiles]\narguments = ['env=prod']", "did you mean `profile`?"),
    ] {
        let scratch = Scratch::new(&[("main.k", "a = 1"), (file, text)]);
        assert_has(&scratch.ken("run").error("unknown-setting"), help);
    }
    let scratch = Scratch::new(&[("main.k", "a = 1"), ("values.yaml", "login: hunter2")]);
    assert!(!scratch.ken("run -Y values.yaml").error("bad-settings").contains("hunter2"));
}

#[test]
fn the_profile_of_a_dependency_is_not_judged() {
    let scratch = Scratch::new(&[
        ("app/kcl.mod", "[dependencies]\nlib = {path = '../lib'}"),
        ("app/main.k", "import lib\na = lib.n"),
        ("lib/kcl.mod", "[profile]\nentrys = ['lib.k']"),
        ("lib/lib.k", "n = 1"),
    ]);
    assert_eq!(scratch.ken("run app").output(), "a: 1\n");
}

#[test]
fn a_setting_of_another_tool_is_a_warning() {
    let scratch = Scratch::new(&[("main.k", "a = 1"), ("kcl.yaml", "kcl_cli_configs: {colour: true}")]);
    assert_has(&scratch.ken("run").stderr, "warning[unknown-setting]");
    let quiet = scratch.ken("run -q");
    assert_eq!((quiet.stderr.clone(), quiet.output()), (String::new(), "a: 1\n".to_owned()));
}

#[test]
fn each_entry_imports_from_its_own_module() {
    let scratch = Scratch::new(&[
        ("kcl.mod", ""),
        ("shared/ports.k", "http = 80"),
        ("base/base.k", "import shared\nport = shared.http"),
        ("dev/kcl.mod", ""),
        ("dev/local/names.k", "name = 'dev'"),
        ("dev/main.k", "import local\nurl = '${local.name}:${port}'"),
    ]);
    let expected = "port: 80\nurl: dev:80\n";
    assert_eq!(scratch.ken_in("dev", "run ../base/base.k main.k").output(), expected);
    assert_eq!(scratch.ken("run base/base.k dev/main.k").output(), expected);
}

#[test]
fn packages_are_found_by_path_and_their_packages_too() {
    let scratch = Scratch::new(&[
        (
            "app/kcl.mod",
            "[dependencies]\nmy-lib = { path = '../lib' }\n[profile]\nentries = ['main.k', '${my-lib:KCL_MOD}/last/last.k']",
        ),
        ("app/main.k", "import my_lib\na = my_lib.value"),
        ("lib/kcl.mod", "[dependencies]\ndeep = { path = '../deep' }\napp = { path = '../app' }"),
        ("lib/lib.k", "import deep\nvalue = deep.value + 1"),
        ("lib/last/last.k", "b = a + 1"),
        ("deep/deep.k", "value = 1"),
    ]);
    assert_eq!(scratch.ken("run app").output(), "a: 2\nb: 3\n");
}

fn with_dependency(line: &str) -> Scratch {
    Scratch::new(&[
        ("app/kcl.mod", &format!("[dependencies]\n{line}\n")),
        ("app/main.k", "import lib\nfrom = lib.place"),
    ])
}

fn install(scratch: &Scratch, folder: &str, place: &str) {
    scratch.write(&format!("{folder}/lib.k"), format!("place = '{place}'"));
}

#[test]
fn the_nearest_copy_of_a_package_wins() {
    let scratch = with_dependency("lib = '1.2'");
    let places = [
        (".kcl/kpm/lib_1.2", "old"),
        (".local/share/kcl/modules/lib_1.2", "store"),
        ("app/vendor/lib_1.2", "vendor"),
    ];
    for (folder, place) in places {
        assert_eq!(scratch.ken("run app -V").code, Some(1));
        install(&scratch, folder, place);
        assert_eq!(scratch.ken("run app").output(), format!("from: {place}\n"));
    }
    assert_eq!(scratch.ken("run app -V").output(), "from: vendor\n");
    install(&scratch, "elsewhere", "flag");
    assert_eq!(scratch.ken("run app -E other=app,lib=elsewhere").output(), "from: flag\n");
}

#[test]
fn each_kind_of_source_has_its_folder_in_the_store() {
    let sources = [
        ("lib = { oci = 'oci://example.com/team/real', tag = 'v2' }", "real_v2"),
        ("lib = { git = 'https://example.com/team/repo.git', commit = 'abc123' }", "repo_abc123"),
        ("lib = { git = 'git@example.com:repo.git', branch = 'main', package = 'inner' }", "repo_main/a/b"),
        ("lib = { package = 'inner', version = '3.0' }", "inner_3.0"),
        ("lib = '*'", "lib_0.9"),
    ];
    for (line, folder) in sources {
        let scratch = with_dependency(line);
        scratch.write("app/kcl.mod.lock", "[dependencies.lib]\nname = 'lib'\nversion = '0.9'\n");
        scratch.write(&format!("store/{folder}/kcl.mod"), "[package]\nname = 'inner'");
        install(&scratch, &format!("store/{folder}"), "store");
        let run = scratch.command(KEN, "app").arg("run").env("KCL_PKG_PATH", scratch.path("store")).output();
        assert_eq!(Run::from(run.unwrap()).output(), "from: store\n", "{line}");
    }
}

#[test]
fn a_missing_package_is_an_error_only_when_imported() {
    let scratch = with_dependency("lib = '1.2'");
    install(&scratch, ".kcl/kpm/lib_1.1", "another version");
    let error = scratch.ken("run app").error("unknown-package");
    for part in
        ["app/main.k:1", "app/vendor/lib_1.2", ".local/share/kcl/modules/lib_1.2", "kcl.mod:2", "-E lib="]
    {
        assert_has(&error, part);
    }
    scratch.write("app/main.k", "a = 1");
    assert_eq!(scratch.ken("run app").output(), "a: 1\n");
}

#[test]
fn standard_input_is_a_file_in_the_working_directory() {
    let scratch = Scratch::new(&[("pkg/a.k", "a = 1"), ("main.k", "first = 0")]);
    assert_eq!(scratch.ken_with_stdin("run main.k -", "import .pkg\nb = pkg.a").output(), "first: 0\nb: 1\n");
    assert_has(&scratch.ken_with_stdin("run -", "\nb = (").error("syntax"), "<stdin>:2:");
}

#[test]
fn a_dependency_can_be_the_folder_of_its_name() {
    let scratch = with_dependency("lib = { path = './lib' }");
    install(&scratch, "app/lib", "inside");
    assert_eq!(scratch.ken("run app").output(), "from: inside\n");
}
