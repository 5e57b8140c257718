//! `spec.decryption`, on files that the real `sops` has encrypted.

use std::fs;
use std::process::Command;

use age::secrecy::ExposeSecret;
use age::x25519::Identity;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value as Json, json};

use crate::harness::{World, assert_has, condition, is_installed, text};

const PASSWORD: &str = "Tr0ub4dor-qxzjk";
/// Renders the file, and a ConfigMap with all that the program saw of it.
pub const MAIN: &str = "import file\nimport yaml\n_text = file.read('sealed.yaml')\n\
    items = yaml.decode_manifests(_text) + [{apiVersion = 'v1', kind = 'ConfigMap', metadata.name = 'seen', data.text = _text}]";
const DECRYPTION: &str = "decryption: {provider: sops, secretRef: {name: keys}}";

#[allow(deprecated, reason = "these are the keys that `age-keygen` makes by default")]
pub fn new_key() -> Identity {
    Identity::generate()
}

/// `plain` as `sops` encrypts it for `key`. Only the keys that match `fields` are encrypted.
pub fn encrypt(world: &World, key: &Identity, fields: &str, plain: &str) -> String {
    let file = world.folder.path().join("plain.yaml");
    fs::write(&file, plain).unwrap();
    let recipients = format!("{},{}", new_key().to_public(), key.to_public());
    let mut sops = Command::new("sops");
    let output =
        sops.args(["encrypt", "--age", &recipients, "--encrypted-regex", fields]).arg(file).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

pub fn login(field: &str, password: &str) -> String {
    format!("apiVersion: v1\nkind: Secret\nmetadata:\n  name: login\n{field}:\n  password: {password}\n")
}

fn store_key(world: &World, key: &Identity) {
    let file = format!("\u{feff}# created: today\r\n\r\n{}\r\n", key.to_string().expose_secret());
    world.apply_as(
        "test",
        json!({"kind": "Secret", "metadata": {"name": "keys"}, "stringData": {"age.agekey": file}}),
    );
}

fn publish(world: &World, sealed: &str) -> String {
    world.publish_files("app", &[("main.k", MAIN), ("sealed.yaml", sealed)])
}

#[test]
fn objects_are_decrypted_after_the_render() {
    let world = world!("decrypted");
    if !is_installed(&["sops"]) {
        return;
    }
    let _controller = world.controller(&[]);
    let key = new_key();
    let service = "apiVersion: v1\nkind: Service\nmetadata:\n  name: web\nspec:\n  publishNotReadyAddresses: true\n  \
                   selector:\n    'a.test/b': c\n    empty: ''\n  ports:\n    # A comment among items.\n    - port: 8443\n";
    let plain = format!("{}  lines: |\n    één\n    two\n---\n{service}", login("stringData", PASSWORD));
    let revision =
        publish(&world, &encrypt(&world, &key, "^(stringData|spec)$", &plain).replace('\n', "\r\n"));
    world.run("app", "");
    assert_has(&world.verdict("app", &revision, "CompileFailed"), &["encrypted-object", "spec.decryption"]);
    world.run("app", DECRYPTION);
    assert_has(&world.verdict("app", &revision, "DecryptionFailed"), &["Secret keys", "not found"]);
    store_key(&world, &new_key());
    world.await_run("app", |run| {
        text(&condition(run, "Ready")["message"]).contains("none of its recipients, which are age1")
    });
    assert!(world.config_maps().is_empty());

    store_key(&world, &key);
    world.ready("app", &revision);
    let secret = world.get("Secret/login");
    let stored =
        json!({"password": BASE64_STANDARD.encode(PASSWORD), "lines": BASE64_STANDARD.encode("één\ntwo\n")});
    assert_eq!(secret["data"], stored);
    let spec = &world.get("Service/web")["spec"];
    assert_eq!(spec["selector"], json!({"a.test/b": "c", "empty": ""}));
    assert_eq!((&spec["ports"][0]["port"], &spec["publishNotReadyAddresses"]), (&json!(8443), &json!(true)));
    assert!(!world.get("ConfigMap/seen").to_string().contains(PASSWORD));
    assert_eq!(*condition(&world.reconcile("app"), "Warned"), Json::Null);
    assert_eq!(world.get("Secret/login"), secret);
}

#[test]
fn what_is_decrypted_is_judged_again_and_never_told() {
    let world = world!("rejudged");
    if !is_installed(&["sops"]) {
        return;
    }
    let rules = world.folder.path().join("rules");
    fs::create_dir(&rules).unwrap();
    let rule =
        "invariant_mode = lambda object {\n    assert object.data?.mode != 'wide-qxzjk', object.data.mode\n}";
    fs::write(rules.join("rules.k"), rule).unwrap();
    let controller = world.controller(&["--policy", rules.to_str().unwrap()]);
    let key = new_key();
    store_key(&world, &key);
    world.run("app", &format!("{DECRYPTION}, wait: true"));
    let seal = |plain: &str| encrypt(&world, &key, "^(data|stringData|spec)$", plain);
    let refusal = |sealed: &str| world.verdict("app", &publish(&world, sealed), "DecryptionFailed");

    assert_has(&refusal(&seal(&login("data", PASSWORD))), &["Secret `login` at `data.password`"]);
    let settings =
        "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: settings\ndata:\n  mode: wide-qxzjk\n";
    assert_has(&refusal(&seal(settings)), &["ConfigMap", "settings"]);
    let sealed = seal(&login("stringData", PASSWORD));
    assert_has(&refusal(&sealed.replace("password:", "renamed:")), &["`stringData.renamed` is damaged"]);
    let wrapped = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "file"}, "stringData": {"a.yaml": sealed}});
    assert_has(&refusal(&wrapped.to_string()), &["`a.yaml` is a whole encrypted file"]);
    assert!(world.config_maps().is_empty());

    // Only the server knows that this address is outside its range, and it quotes it.
    let service = "apiVersion: v1\nkind: Service\nmetadata:\n  name: web\nspec:\n  clusterIP: 172.31.77.77\n  ports: [{port: 80}]\n";
    assert_has(&world.verdict("app", &publish(&world, &seal(service)), "ApplyFailed"), &["withheld"]);
    let said = [controller.log(), world.get("Event/").to_string(), world.get("KCLRun/").to_string()].concat();
    for trace in ["qxzjk", "172.31.77.77", "AGE-SECRET-KEY"] {
        assert!(!said.contains(trace), "{trace} is in {said}");
    }
}

#[test]
fn a_roll_out_tells_no_decrypted_value_that_a_status_repeats() {
    let world = world!("decrypted-rollout");
    if !is_installed(&["sops"]) {
        return;
    }
    let controller = world.controller(&[]);
    let key = new_key();
    store_key(&world, &key);
    world
        .run("app", &format!("{DECRYPTION}, rollout: {{groupBy: app, steps: [{{percent: 50, pause: 1h}}]}}"));
    let service = |token: &str| {
        let plain = format!(
            "apiVersion: v1\nkind: Service\nmetadata:\n  name: web\n  labels: {{app: web}}\n\
             spec:\n  selector: {{token: {token}}}\n  ports: [{{port: 80}}]\n"
        );
        publish(&world, &encrypt(&world, &key, "^token$", &plain))
    };
    let await_message = |part: &str| {
        world.await_run("app", |run| text(&run["status"]["rollout"]["message"]).contains(part));
    };
    world.ready("app", &service("first"));
    service("Token_qxzjk");
    await_message("must stay healthy");
    let reconciling = json!({
        "type": "Reconciling", "status": "True", "reason": "Token_qxzjk", "message": "",
        "lastTransitionTime": "2025-01-01T00:00:00Z",
    });
    world.patch_as("operator", "Service/web/status", &json!({"status": {"conditions": [reconciling]}}));
    await_message("Service/decrypted-rollout/web: Reconciling: ");
    let said = world.get("KCLRun/").to_string();

    world.delete("GitRepository/app");
    await_message("withheld");
    let said = [said, controller.log(), world.get("Event/").to_string(), world.get("KCLRun/").to_string()];
    assert!(!said.concat().contains("qxzjk"), "{said:?}");
}
