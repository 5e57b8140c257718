//! Objects that the real `sops` has encrypted.

use crate::import::has;
use crate::scratch::{KEN, Run, Scratch, assert_has};

/// The age key of 32 zero bytes, and its recipient.
const KEY: &str = "AGE-SECRET-KEY-1QQQQQQQQQQQQQQQQQQQQQQQQQQQQQQQQQQQQQQQQQQQQQQQQQQQQ8H00W3";
const RECIPIENT: &str = "age19ljhmg68e43yx9fgm2k9lwefquc0la5y4lzvlshdjzv47kxt8d6qr9vf4p";
const OTHER_RECIPIENT: &str = "age15nsf9y4k28p83wth93tf7hafhvfajp45d2mge80ems45gz0c5gys3me64l";
const OF_DATA: &str = "--encrypted-regex '^(data|stringData)$'";

const SECRET: &str = "apiVersion: v1
kind: Secret
metadata: {name: mail}
type: kubernetes.io/dockerconfigjson
stringData:
  # For the relay.
  word: plum-tree
  empty: ''
  login: postmaster
data:
  .dockerconfigjson: e30=
";

const DEPLOYMENT: &str = "apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2
  paused: false
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        # The only one.
        - name: web
          image: web:1
          imagePullPolicy: Always
          ports: [{containerPort: 80}, {containerPort: 81}]
          env: [{name: A, value: b}, {name: C, value: d}]
          resources: {requests: {cpu: 1}, limits: {cpu: 2000m}}
";

fn sops(scratch: &Scratch, args: &str) -> String {
    let mut command = scratch.command("sops", "");
    command.env("SOPS_AGE_KEY", KEY).args(shlex::split(args).unwrap());
    Run::from(command.output().unwrap()).output()
}

fn encrypt(scratch: &Scratch, name: &str, plain: &str, flags: &str) {
    scratch.write(name, plain);
    sops(scratch, &format!("encrypt --in-place --age {RECIPIENT} {flags} {name}"));
}

/// A folder with the Secret in old.yaml. None if `sops` is missing.
fn with_secret() -> Option<Scratch> {
    let scratch = has("sops", &["--help"]).then(|| Scratch::new(&[]))?;
    encrypt(&scratch, "old.yaml", SECRET, OF_DATA);
    Some(scratch)
}

/// The lines of a diff to new.yaml, without its summary and places. It holds no ciphertext in any format.
fn changes(scratch: &Scratch) -> Vec<String> {
    let [text, json] =
        ["", "--format json"].map(|flags| scratch.ken(&format!("diff old.yaml new.yaml {flags}")));
    for run in [&text, &json] {
        let leaks = ["ENC[", "BEGIN AGE", "lastmodified"].iter().any(|noise| run.stdout.contains(noise));
        assert!(!leaks && !run.stderr.contains("error"), "{run:?}");
    }
    let lines = text.stdout.lines().filter_map(|line| line.strip_prefix("  "));
    lines.filter(|line| !line.starts_with('#')).map(|line| line.trim().to_owned()).collect()
}

#[test]
fn a_secret_is_judged_by_its_shape() {
    let Some(scratch) = with_secret() else { return };
    let run = scratch.ken("vet old.yaml");
    assert!(run.code == Some(0) && !run.stderr.contains("warning"), "{run:?}");

    for (old, new, code) in [
        ("stringData", "strnigData", "unknown-field"),
        ("login:", "log in:", "invalid-name"),
        (".dockerconfigjson:", "config:", "missing-field"),
    ] {
        scratch.write("new.yaml", scratch.read("old.yaml").replacen(old, new, 1));
        assert!(!scratch.ken("vet new.yaml").error(code).contains("ENC["));
    }
    encrypt(&scratch, "new.yaml", &SECRET.replace("plum-tree", "5432"), OF_DATA);
    assert_has(&scratch.ken("vet new.yaml").error("wrong-field-type"), "of the type `int`");
}

#[test]
fn ciphertext_without_its_block_is_ordinary_text() {
    let Some(scratch) = with_secret() else { return };
    scratch.write("bare.yaml", scratch.read("old.yaml").split("\nsops:").next().unwrap());
    let told = scratch.ken("vet bare.yaml").error("invalid-value");
    assert_has(&told, "is not base64");
    assert_has(&told, "nothing will decrypt it");
}

#[test]
fn any_kind_may_have_encrypted_values_of_any_type() {
    let Some(scratch) = with_secret() else { return };
    for regex in ["^spec$", "^(replicas|paused|env|limits)$"] {
        let flags = format!("--encrypted-regex '{regex}'");
        encrypt(&scratch, "web.yaml", DEPLOYMENT, &flags);
        let run = scratch.ken("vet web.yaml");
        assert_eq!((run.code, run.stderr.matches("warning[not-checked]").count()), (Some(0), 1), "{run:?}");

        encrypt(&scratch, "web.yaml", &DEPLOYMENT.replace("replicas: 2", "replicas: two"), &flags);
        scratch.ken("vet web.yaml").error("wrong-field-type");
    }
}

#[test]
fn an_invariant_that_reads_an_encrypted_value_is_not_checked() {
    let Some(scratch) = with_secret() else { return };
    let rule = |condition: &str| {
        scratch.write(
            "rules/main.k",
            format!("invariant_rule = lambda object {{\n    assert {condition}\n}}\n"),
        );
        scratch.ken("vet old.yaml --policy rules")
    };
    let run = rule("object.stringData.login == 'postmaster'");
    assert!(run.code == Some(0) && run.stderr.contains("reads a value that is not known"), "{run:?}");
    rule("object.metadata.name == 'other'").error("invariant-broken");
}

#[test]
fn a_wholly_encrypted_file_is_refused_and_can_be_mended() {
    let Some(scratch) = with_secret() else { return };
    scratch.write("new.yaml", scratch.read("old.yaml"));
    encrypt(&scratch, "old.yaml", SECRET, "");
    for command in ["vet old.yaml", "diff new.yaml old.yaml"] {
        let run = scratch.ken(command);
        assert_has(&run.stderr, "error[encrypted-object]: SOPS encrypted `apiVersion`");
        assert!(run.code != Some(0) && !run.stderr.contains("ENC["), "{run:?}");
    }
    assert!(changes(&scratch).contains(&"+ kind: Secret".to_owned()));
}

#[test]
fn a_program_embeds_one_so_that_it_still_decrypts() {
    let Some(scratch) = with_secret() else { return };
    scratch.write(
        "main.k",
        "import file\nimport yaml\n\nitems = yaml.decode_manifests(file.read('old.yaml'))\n",
    );
    scratch.write("new.yaml", scratch.ken("render").output());
    let plain = |name: &str| sops(&scratch, &format!("decrypt --output-type json {name}"));
    assert_has(&plain("new.yaml"), "plum-tree");
    assert_eq!(changes(&scratch), [""; 0]);

    scratch.ken("report -o report.html").output();
    assert!(!scratch.read("report.html").contains("ENC["));

    let plugin = scratch.command(KEN, "").arg("argocd").output().unwrap();
    assert_has(&Run::from(plugin).error("encrypted-object"), "would reach the cluster as ciphertext");
}

#[test]
fn a_diff_shows_the_keys_that_an_edit_changed() {
    let Some(scratch) = with_secret() else { return };
    scratch.write("new.yaml", scratch.read("old.yaml"));
    sops(&scratch, r#"set new.yaml '["stringData"]["word"]' '"pear-tree"'"#);
    sops(&scratch, r#"set new.yaml '["stringData"]["pin"]' '"new"'"#);
    sops(&scratch, r#"unset new.yaml '["stringData"]["login"]'"#);
    let expected = [
        "@ stringData.login",
        "- (secret)",
        "@ stringData.word",
        "(secret) changed",
        "@ stringData.pin",
        "+ (secret)",
    ];
    assert_eq!(changes(&scratch), expected);
}

#[test]
fn encrypting_anew_is_one_line_beside_what_surely_changed() {
    let Some(scratch) = with_secret() else { return };
    let anew = ["@ sops", "+ encrypted anew, so the encrypted values may have changed"];
    encrypt(&scratch, "new.yaml", SECRET, OF_DATA);
    assert_eq!(changes(&scratch), anew);

    encrypt(&scratch, "new.yaml", &SECRET.replace("plum-tree", "plum"), OF_DATA);
    assert_eq!(changes(&scratch), [["@ stringData.word", "(secret) changed"], anew].concat());

    for name in ["old.yaml", "new.yaml"] {
        encrypt(&scratch, name, DEPLOYMENT, "--encrypted-regex '^spec$'");
    }
    assert_eq!(changes(&scratch), anew);
}

#[test]
fn a_diff_shows_a_new_recipient() {
    let Some(scratch) = with_secret() else { return };
    scratch.write("new.yaml", scratch.read("old.yaml"));
    scratch.write(".sops.yaml", format!("creation_rules: [{{age: '{RECIPIENT},{OTHER_RECIPIENT}'}}]"));
    sops(&scratch, "updatekeys --yes new.yaml");
    assert_eq!(changes(&scratch), ["@ sops.age".to_owned(), format!("+ recipient: {OTHER_RECIPIENT}")]);
}
