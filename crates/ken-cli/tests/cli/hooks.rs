//! `ken krm` and `ken argocd`, under the programs that call them. `ken-krm` tests what happens to resources.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use crate::scratch::{KEN, Run, Scratch, assert_has};

const LABEL: &str = "items = [item | {metadata.labels.team = option('team') or option('params').team} for item in option('items')]\n";
const ACCOUNT: &str = "apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: web # stays\n";
const SETTINGS: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: settings\ndata:\n  _on: 'on'\n";

fn hooks() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../hooks")
}

/// `program`, with `ken` and `ken-krm` on its PATH. If it is missing the test is skipped, or in CI fails.
fn tool(scratch: &Scratch, program: &str) -> Option<Command> {
    let path = std::env::var("PATH").unwrap();
    if program != "ken" && !std::env::split_paths(&path).any(|folder| folder.join(program).is_file()) {
        assert!(std::env::var_os("CI").is_none(), "{program} is not on PATH: see tests/setup");
        std::io::stderr()
            .write_all(format!("SKIPPED: {program} is not on PATH: see tests/setup\n").as_bytes())
            .unwrap();
        return None;
    }
    if std::fs::create_dir(scratch.path("bin")).is_ok() {
        for name in ["bin/ken", "bin/ken-krm"] {
            std::os::unix::fs::symlink(KEN, scratch.path(name)).unwrap();
        }
    }
    let mut command = scratch.command(program, "");
    command.env("PATH", format!("{}:{path}", scratch.path("bin").display()));
    for name in ["XDG_CONFIG_HOME", "XDG_CACHE_HOME", "HELM_PLUGINS", "KUBECONFIG"] {
        command.env_remove(name);
    }
    Some(command)
}

fn run(scratch: &Scratch, line: &str) -> Option<Run> {
    let words = shlex::split(line).unwrap();
    Some(tool(scratch, &words[0])?.args(&words[1..]).output().unwrap().into())
}

fn objects(text: &str) -> Vec<Value> {
    let file = ken::SourceMap::new().add("", text).unwrap();
    let documents = ken_yaml::read(&file, ken_yaml::Dialect::KUBERNETES).unwrap();
    documents.iter().filter(|it| !it.is_null()).map(ken_yaml::Node::to_json).collect()
}

fn kcl_run(name: &str, spec: Value) -> String {
    let annotations = json!({"config.kubernetes.io/function": "exec: {path: ken-krm}"});
    let metadata = json!({"name": name, "annotations": annotations});
    json!({"apiVersion": "krm.kcl.dev/v1alpha1", "kind": "KCLRun", "metadata": metadata, "spec": spec})
        .to_string()
}

const BUILD: &str = "kustomize build --enable-alpha-plugins --enable-exec";

#[test]
fn kustomize_generates_transforms_and_validates() {
    let generate = "items = [{apiVersion = 'v1', kind = 'ServiceAccount', metadata.name = 'made'}]";
    let copy = "items = option('items') + [it | {metadata.name = 'copy'} for it in option('items')]";
    let only = |kind: &str| json!({"resourceRules": [{"kinds": [kind]}]});
    let label =
        json!({"source": "./label.k", "params": {"team": "a"}, "matchConstraints": only("ServiceAccount")});
    let check = json!({"source": "items = option('items')\nassert len(items) == 4"});
    let scratch = Scratch::new(&[
        (
            "kustomization.yaml",
            "resources: [web.yaml]\ngenerators: [make.yaml]\ntransformers: [label.yaml, copy.yaml, check.yaml]\n\
             namePrefix: x-\n",
        ),
        ("web.yaml", &format!("{ACCOUNT}---\n{SETTINGS}")),
        ("label.k", LABEL),
        ("make.yaml", &kcl_run("make", json!({"source": generate}))),
        ("label.yaml", &kcl_run("label", label)),
        ("copy.yaml", &kcl_run("copy", json!({"source": copy, "matchConstraints": only("ConfigMap")}))),
        ("check.yaml", &kcl_run("check", check)),
    ]);
    let Some(built) = run(&scratch, BUILD) else { return };
    let account = |name| json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": name, "labels": {"team": "a"}}});
    let settings = |name| json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": {"_on": "on"}});
    assert_eq!(
        objects(&built.output()),
        [account("x-made"), account("x-web"), settings("copy"), settings("x-settings")]
    );

    scratch.write("label.k", "items = option('items')\nassert False, 'not today'");
    let failed = run(&scratch, BUILD).unwrap();
    assert_eq!((failed.code, failed.stdout.as_str()), (Some(1), ""));
    assert_has(&failed.stderr, "not today");
    assert_has(&failed.stderr, "label.k:2:");
}

#[test]
fn helm_post_renders_a_chart() {
    let hook = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: check\n  annotations: {helm.sh/hook: test}\n\
                spec: {hostPID: no, containers: [{name: a, image: a}]}\n";
    let scratch = Scratch::new(&[
        ("chart/Chart.yaml", "apiVersion: v2\nname: chart\nversion: 1.0.0\n"),
        ("chart/templates/account.yaml", ACCOUNT),
        ("chart/templates/settings.yaml", SETTINGS),
        ("chart/templates/hook.yaml", hook),
        ("label.k", &format!("{LABEL}print('labelling')")),
        (
            "reset.k",
            "items = [item | {metadata.annotations = {a = 'b'}} if item.kind == 'ConfigMap' else item for item in option('items')]",
        ),
    ]);
    let Some(version) = run(&scratch, "helm version --short") else { return };
    let renderer = if version.output().starts_with("v3.") {
        "ken-krm"
    } else {
        run(&scratch, &format!("helm plugin install '{}/helm'", hooks().display())).unwrap().output();
        "ken"
    };
    let template = |args: &[&str]| {
        let args: Vec<_> = args.iter().map(|arg| format!("--post-renderer-args={arg}")).collect();
        run(&scratch, &format!("helm template chart --post-renderer {renderer} {}", args.join(" "))).unwrap()
    };
    let output = template(&["label.k", "reset.k", "-Dteam=a", "--validate"]).output();
    for part in ["# Source: chart/templates/settings.yaml", "name: web # stays", "_on: 'on'", "hostPID: no"] {
        assert_has(&output, part);
    }
    let rendered = objects(&output);
    assert_eq!(rendered.len(), 3);
    assert_eq!(
        rendered[1]["metadata"],
        json!({"name": "settings", "labels": {"team": "a"}, "annotations": {"a": "b"}})
    );

    let failed = template(&["label.k", "-Dteam=1", "--validate"]);
    assert_eq!((failed.code, failed.stdout.as_str()), (Some(1), ""));
    if cfg!(target_os = "linux") {
        assert_has(&failed.stderr, "label.k:1:");
    }
}

#[test]
fn programs_can_be_named_and_leave_the_inputs_kcl_runs_alone() {
    let spec =
        json!({"source": "./module", "params": {"team": "a"}, "dependencies": "lib = { path = \"lib\" }"});
    let scratch = Scratch::new(&[
        ("run.yaml", &format!("\u{feff}---\r\n{}\r\n---\r\n", kcl_run("a", spec))),
        ("module/kcl.mod", "[package]\nname = \"module\"\n"),
        (
            "module/main.k",
            "import lib\nitems = [it | {metadata.labels.team = lib.prefix + option('params').team} for it in option('items')]",
        ),
        ("lib/kcl.mod", "[package]\nname = \"lib\"\n"),
        ("lib/main.k", "prefix = 'team-'"),
    ]);
    let foreign = kcl_run("foreign", json!({"source": "assert False"}));
    let output =
        objects(&scratch.ken_with_stdin("krm run.yaml", &format!("{ACCOUNT}---\n{foreign}")).output());
    assert_eq!(output[0]["metadata"]["labels"]["team"], "team-a");
    assert_eq!(output[1], objects(&foreign)[0]);
}

#[test]
fn nothing_is_pruned_by_accident() {
    let scratch = Scratch::new(&[("none.k", "items = []"), ("empty.yaml", "")]);
    scratch.ken_with_stdin("krm none.k", ACCOUNT).error("no-objects");
    assert_eq!(scratch.ken_with_stdin("krm none.k --allow-empty", ACCOUNT).output(), "");
    scratch.ken_with_stdin("krm empty.yaml", ACCOUNT).error("no-program");
    scratch.ken_with_stdin("krm missing.k", ACCOUNT).error("no-input");
    scratch.ken_with_stdin("krm", "").error("no-program");
    let passed = scratch.ken_with_stdin("krm", ACCOUNT);
    assert_has(&passed.stderr, "warning[no-program]");
    assert_eq!(passed.output(), ACCOUNT);
}

#[test]
fn a_source_that_cannot_be_opened_is_a_result() {
    let config = objects(&kcl_run("a", json!({"source": "./missing.k"}))).remove(0);
    let list = json!({"apiVersion": "config.kubernetes.io/v1", "kind": "ResourceList", "items": [], "functionConfig": config});
    let failed = Scratch::new(&[]).ken_with_stdin("krm", &list.to_string());
    assert_eq!(failed.code, Some(1));
    assert_has(objects(&failed.stdout)[0]["results"][0]["message"].as_str().unwrap(), "missing.k");
}

/// Runs the plugin file's command as Argo CD's sidecar does.
fn generate(scratch: &Scratch, parameters: &str, version: &str) -> Run {
    let plugin = objects(&std::fs::read_to_string(hooks().join("argocd/plugin.yaml")).unwrap()).remove(0);
    let words =
        ["command", "args"].into_iter().flat_map(|key| plugin["spec"]["generate"][key].as_array().unwrap());
    let words: Vec<_> = words.map(|word| word.as_str().unwrap()).collect();
    let mut command = tool(scratch, words[0]).unwrap();
    command.args(&words[1..]).current_dir(scratch.path("repository/apps/web")).env("KUBE_VERSION", version);
    command.envs([
        ("ARGOCD_APP_NAME", "007"),
        ("ARGOCD_APP_SOURCE_PATH", "./apps/web/"),
        ("ARGOCD_APP_PARAMETERS", parameters),
    ]);
    command.output().unwrap().into()
}

#[cfg(target_os = "linux")]
#[test]
fn argo_cd_parameters_stay_text() {
    let main = r#"import lib
print("not on stdout")
settings = {
    apiVersion = "v1"
    kind = "ConfigMap"
    metadata.name = lib.prefix + option("argocd").name
    data = {
        version = option("version", default="none")
        odd = option("odd key", default="none")
        twice = str(option("replicas", type="int", default=0) * 2)
        zones = ",".join(option("zones") or [])
        **(option("more") or {})
    }
}
"#;
    let manifest =
        |path: &str| format!("[package]\nname = \"web\"\n[dependencies]\nlib = {{ path = \"{path}\" }}\n");
    let scratch = Scratch::new(&[
        ("repository/apps/web/main.k", main),
        ("repository/apps/web/kcl.mod", &manifest("../../lib")),
        ("repository/lib/main.k", "prefix = 'app-'"),
        ("other-team/main.k", "prefix = 'theirs-'"),
    ]);
    let odd = "$(id) `id` \"a=b\",c\n";
    let parameters = json!([
        {"name": "version", "string": "1.10"},
        {"name": "odd key", "string": odd},
        {"name": "replicas", "string": "3"},
        {"name": "zones", "array": ["1", "true"]},
        {"name": "more", "map": {"debug": "false"}},
        {"name": "unset"},
    ]);
    let made = objects(&generate(&scratch, &parameters.to_string(), "1.33").output()).remove(0);
    assert_eq!(made["metadata"]["name"], "app-007");
    assert_eq!(
        made["data"],
        json!({"version": "1.10", "odd": odd, "twice": "6", "zones": "1,true", "debug": "false"})
    );
    for nothing in ["", "null", "[]"] {
        assert_has(&generate(&scratch, nothing, "1.20").output(), "version: none");
    }
    let refused = generate(&scratch, r#"[{"name": "a", "array": "hunter2"}]"#, "").error("bad-parameters");
    assert!(!refused.contains("hunter2"));

    scratch.write("repository/apps/web/kcl.mod", manifest("../../../other-team"));
    generate(&scratch, "", "").error("outside-project");
}

#[cfg(target_os = "linux")]
#[test]
fn argo_cd_validates_for_the_clusters_version() {
    let pod = "pod = {apiVersion = 'v1', kind = 'Pod', metadata.name = 'a', spec = {hostnameOverride = 'a', containers = [{name = 'a', image = 'a'}]}}";
    let scratch = Scratch::new(&[("repository/apps/web/main.k", pod)]);
    assert_has(&generate(&scratch, "", "1.34").output(), "hostnameOverride");
    generate(&scratch, "", "1.32+").error("unknown-field");
}

#[test]
fn the_sidecar_patch_makes_a_valid_repo_server() {
    let server = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: argocd-repo-server}\nspec:\n  \
                  selector: {matchLabels: {a: b}}\n  template:\n    metadata: {labels: {a: b}}\n    spec:\n      \
                  containers: [{name: server, image: server}]\n      \
                  volumes: [{name: var-files, emptyDir: {}}, {name: plugins, emptyDir: {}}]\n";
    let kustomization =
        "resources: [server.yaml]\ncomponents: [ken]\nimages: [{name: ken, newName: example.com/ken}]\n";
    let scratch = Scratch::new(&[("server.yaml", server), ("kustomization.yaml", kustomization)]);
    for name in ["kustomization.yaml", "plugin.yaml", "sidecar.yaml"] {
        scratch.write(&format!("ken/{name}"), std::fs::read(hooks().join("argocd").join(name)).unwrap());
    }
    let Some(built) = run(&scratch, "kustomize build") else { return };
    let built = built.output();
    scratch.ken_with_stdin("vet -", &built).output();
    let [plugin, _] = objects(&built).try_into().unwrap();
    assert_eq!(built.matches(plugin["metadata"]["name"].as_str().unwrap()).count(), 2, "the volume names it");
    assert_has(&built, "image: example.com/ken");
}
