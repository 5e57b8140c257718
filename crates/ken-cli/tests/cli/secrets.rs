//! A planted secret appears in no output of any command.

use crate::scratch::{Run, Scratch, assert_has};

const NAMES: [&[&str]; 7] = [
    &["password"],
    &["db", "passphrase"],
    &["secret", "key"],
    &["cookie", "secret"],
    &["private", "key"],
    &["api", "token"],
    &["signing", "key"],
];

/// Entries of a dict in KCL, which hold the secret `VALUE` under the name `NAME`.
const HOLDERS: [&str; 12] = [
    r#""NAME" = "VALUE""#,
    r#""NAME" = {inner = ["VALUE"]}"#,
    r#"env = [{name = "NAME", value = "VALUE"}]"#,
    r#"args = ["--NAME=VALUE"]"#,
    r#"args = ["--NAME", "VALUE"]"#,
    r#"command = "NAME=VALUE serve --port 80""#,
    r#"url = "postgres://shop:VALUE@db/shop""#,
    r#"file = "mail:\n  NAME: VALUE\n  port: 25\n""#,
    r#"file = '{"NAME": "VALUE"}'"#,
    r#"file = "[mail]\nNAME = VALUE\n""#,
    r#"manifest = {kind = "Secret", data.a = "VALUE"}"#,
    r#""NAME" = "VALUE", encoded = base64.encode("ann:VALUE")"#,
];

/// A program with a secret, and a `size` on the same line.
struct Planted {
    holder: String,
    /// The old and the new value.
    values: [String; 2],
}

impl Planted {
    fn new(seed: usize) -> Planted {
        let digest = ken::digest(seed.to_string());
        let random = digest.trim_start_matches("sha256:");
        let choice = |position: usize, count: usize| {
            usize::from_str_radix(&random[position..][..4], 16).unwrap() % count
        };
        let words = NAMES[choice(0, NAMES.len())];
        let capitalised = words.iter().map(|word| word[..1].to_uppercase() + &word[1..]).collect();
        let spellings =
            [words.join("_").to_uppercase(), words.join("-"), words.join("."), words.concat(), capitalised];
        let name = &spellings[choice(4, spellings.len())];
        let values = [10, 20].map(|position| format!("Q{}", &random[position..][..9]));
        Planted { holder: HOLDERS[seed % HOLDERS.len()].replace("NAME", name), values }
    }

    fn program(&self, side: usize) -> String {
        format!(
            "import base64\nrelease = {{\n  apiVersion = 'example.com/v1'\n  kind = 'Release'\n  metadata.name = 'shop'\n  \
             spec = {{{}, size = 1{side}}}\n}}\n",
            self.holder.replace("VALUE", &self.values[side])
        )
    }

    #[track_caller]
    fn assert_absent(&self, run: &Run, command: &str) {
        // The base64 of `ann:Q…` starts so.
        for secret in [&self.values[0], &self.values[1], "YW5uOl"] {
            let has_leaked = run.stdout.contains(secret) || run.stderr.contains(secret);
            assert!(!has_leaked, "`{command}` shows {}:\n{}{}", self.holder, run.stdout, run.stderr);
        }
    }
}

#[test]
fn no_review_shows_a_planted_secret() {
    for planted in (0..2 * HOLDERS.len()).map(Planted::new) {
        let scratch = Scratch::new(&[("old.k", &planted.program(0)), ("new.k", &planted.program(1))]);
        for command in [
            "diff old.k new.k",
            "diff old.k new.k --format markdown",
            "diff old.k new.k --format json",
            "report new.k",
            "explain new.k --object Release/shop --field spec",
            "explain new.k --object Release/shop --field spec.size",
        ] {
            let run = scratch.ken(&format!("{command} --allow-unknown-kinds"));
            assert_has(&run.stdout, "shop");
            planted.assert_absent(&run, command);
        }
    }
}

#[test]
fn no_fault_shows_a_planted_secret() {
    for seed in 100..100 + HOLDERS.len() {
        let planted = Planted::new(seed);
        let program = planted.program(1);
        let failing_test = "test_size = lambda {\n  assert release.spec == {}, str(release)\n}\n";
        let scratch = Scratch::new(&[
            ("syntax.k", &program.replace("size = 11", "size = = 1")),
            ("types.k", &program.replace("size = 11", "size = 1 + 'a'")),
            ("pod.k", &program.replace("example.com/v1", "v1").replace("Release", "Pod")),
            ("app/main.k", &program),
            ("app/a_test.k", failing_test),
        ]);
        let yaml = scratch.ken("render app --allow-unknown-kinds").output();
        scratch.write("pod.yaml", yaml.replace("example.com/v1", "v1").replace("Release", "Pod"));
        for command in
            ["run syntax.k", "run types.k", "render pod.k", "vet pod.yaml", "test app", "fmt --check app"]
        {
            for format in ["text", ["json", "sarif", "github"][seed % 3]] {
                let run = scratch.ken(&format!("{command} --error-format {format}"));
                assert_eq!(run.code, Some(1), "{command}: {}", run.stderr);
                planted.assert_absent(&run, command);
            }
        }
    }
}

#[test]
fn explain_masks_an_argument_that_went_into_a_secret() {
    let program = r#"_word = option("word")
items = [
    {apiVersion = "v1", kind = "Secret", metadata.name = "db", stringData.a = _word.upper()}
    {apiVersion = "v1", kind = "ConfigMap", metadata.name = "db", data.length = str(len(_word) + option("more"))}
]
"#;
    let scratch = Scratch::new(&[("main.k", program)]);
    let text =
        scratch.ken("explain -D word=hush -D more=30 --object ConfigMap/db --field data.length").output();
    assert_has(&text, "-D word=(secret)");
    assert_has(&text, "-D more=30");
    assert!(!text.contains("hush"), "{text}");
}

#[test]
fn an_error_on_a_line_that_sets_a_secret_quotes_no_value() {
    let scratch = Scratch::new(&[("main.k", "password = int(option('word'))\n")]);
    let run = scratch.ken("run -D word=hush");
    assert_has(&run.stderr, "main.k:1");
    assert!(!run.stderr.contains("hush"), "{}", run.stderr);
}

#[test]
fn an_argument_with_a_secret_name_is_masked_wherever_it_goes() {
    let program = "_given = option('password')\n\
        {apiVersion = 'v1', kind = 'ConfigMap', metadata.name = 'a', data.login = 'ann/' + _given}";
    let scratch = Scratch::new(&[
        ("empty.yaml", ""),
        ("main.k", program),
        ("bad.k", &program.replace("data.login", "immutable")),
    ]);
    for command in ["diff empty.yaml main.k", "report main.k", "render bad.k"] {
        let run = scratch.ken(&format!("{command} -D password=hush-word"));
        let said = run.stdout + &run.stderr;
        assert!(said.contains("ann/(secret)") && !said.contains("hush"), "{command}: {said}");
    }
}
