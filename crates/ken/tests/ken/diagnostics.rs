use insta::assert_snapshot;
use ken::diagnostics::{Style, github, json, sarif, text};
use ken_source::{Code, Diagnostic, Label, SourceFile, SourceMap, Span};
use serde_json::Value;

fn find(file: &SourceFile, part: &str) -> Span {
    let start = file.base() + file.text().find(part).unwrap() as u32;
    Span::new(start, start + part.len() as u32)
}

/// An error with every field, and a warning with none.
fn sample(sources: &SourceMap) -> Vec<Diagnostic> {
    let main =
        sources.add("my app/main.k", "import lib\n\nweb = lib.App {\n\tpolicé = \"Alway\"\n}\n").unwrap();
    let lib = sources.add("lib/app.k", "schema App:\n    policé: \"Always\" | \"Never\"  \n").unwrap();
    let mut error = Diagnostic::error(Code("type-mismatch"), "`policé` cannot be \"Alway\"")
        .at(find(&main, "\"Alway\""), "100% not allowed")
        .at(Span::point(find(&lib, "policé").start), "declared here")
        .with_path(["web", "policé"])
        .with_mismatch("\"Always\" | \"Never\"", "\"Alway\"")
        .suggest("Alway", ["Always", "Never"])
        .hint("two lines\nof advice");
    error.trace.push(Label { span: find(&main, "lib.App {\n\tp"), message: "in this `App`".into() });
    vec![error, Diagnostic::warning(Code("bare"), "only a message")]
}

fn shown(source: &str, part: &str) -> String {
    let sources = SourceMap::new();
    let span = find(&sources.add("main.k", source).unwrap(), part);
    let error = Diagnostic::error(Code("fault"), "message").at(span, "label").with_mismatch("str", part);
    text(&[error], &sources, Style::default())
}

#[test]
fn every_format_says_all_there_is() {
    let sources = SourceMap::new();
    let all = sample(&sources);
    assert_snapshot!("text", text(&all, &sources, Style::default()));
    assert_snapshot!("text_without_excerpts", text(&all, &sources, Style { excerpts: false, colour: false }));
    assert_snapshot!("json", json(&all, "hello\n", &sources));
    assert_snapshot!("sarif", sarif(&all, &sources).replace(env!("CARGO_PKG_VERSION"), "VERSION"));
    assert_snapshot!("github", github(&all, &sources));
    assert!(text(&all, &sources, Style { excerpts: true, colour: true }).starts_with("\x1b[31merror"));
}

#[test]
fn a_huge_line_is_cut_and_keeps_its_column() {
    let line = format!("\n\nx = [{}wrong{}]", "é, ".repeat(100_000), ", 2".repeat(100_000));
    assert_snapshot!(shown(&line, "wrong"));
}

#[test]
fn long_messages_and_traces_are_cut() {
    let sources = SourceMap::new();
    let file = sources.add("main.k", "f()").unwrap();
    let mut error = Diagnostic::error(Code("fault"), "é".repeat(1_000_000));
    error.trace = vec![Label { span: file.span(), message: "call".into() }; 10_000];
    let shown = text(&[error], &sources, Style::default());
    assert!(shown.len() < 3000 && shown.contains("… 9988 more"), "{shown}");
}

#[test]
fn control_characters_cannot_steer_a_terminal() {
    let source = "a = '\x1b]0;title\x07 \x0c \u{85} \u{2028} \u{202e}' + wrong\x1b[2J";
    assert_snapshot!(shown(source, "wrong\x1b[2J"));
}

#[test]
fn any_span_can_be_shown() {
    let sources = SourceMap::new();
    sources.add("empty.k", "").unwrap();
    let file = sources.add("main.k", "é\t界\n\n \r\nlast").unwrap();
    for start in 1..=file.span().end {
        for end in [0, start, start + 1, start + 3, u32::MAX] {
            let error = [Diagnostic::error(Code("fault"), "").at(Span::new(start, end), "label")];
            let shown = text(&error, &sources, Style::default());
            let place = sources.locate(start).unwrap().to_string();
            assert!(shown.contains(&place) && shown.contains("label"), "{start}..{end}\n{shown}");
            assert!(json(&error, "", &sources).contains("label"));
        }
    }
}

#[test]
fn the_values_of_a_secret_are_never_shown() {
    let secrets = [
        "s = Secret {\n    stringData.password = 31337\n}",
        "s = core.Secret {\n    metadata.name = 'db'\n    data = {\n        a = 'x'\n\n        b = 31337\n    }\n}",
        "s = {\n    data: {\n        b = 31337\n    }\n    kind = 'Secret'\n}",
        "s = {kind = 'Secret', data = {b = 31337}}",
        "kind: Secret\nmetadata:\n  name: db\ndata:\n  pin: 31337\n",
        "{\"kind\": \"Secret\", \"stringData\": {\"pin\": 31337}}",
    ];
    for source in secrets {
        let shown = shown(source, "31337");
        assert!(!shown.contains("31337") && shown.contains("at main.k:"), "{shown}");
    }
    let others = [
        "kind: Secret\n---\nkind: ConfigMap\ndata:\n  port: 31337\n",
        "a = Secret {}\nb = ConfigMap {\n    data.port = 31337\n}",
        "s = Secret {\n    stringData.a = 'x'\n    metadata.name = 31337\n}",
    ];
    for source in others {
        assert_eq!(shown(source, "31337").matches("31337").count(), 2, "{source}");
    }
}

#[test]
fn json_has_exactly_the_fields_of_its_schema() {
    let schema = std::fs::read(crate::repository().join("schemas/diagnostics.schema.json")).unwrap();
    let schema: Value = serde_json::from_slice(&schema).unwrap();
    let sources = SourceMap::new();
    let document: Value = serde_json::from_str(&json(&sample(&sources), "", &sources)).unwrap();
    let keys = |object: &Value| object.as_object().unwrap().keys().cloned().collect::<Value>();
    for (part, description) in [
        (&document, &schema),
        (&document["diagnostics"][0], &schema["$defs"]["diagnostic"]),
        (&document["diagnostics"][1], &schema["$defs"]["diagnostic"]),
        (&document["diagnostics"][0]["trace"][0], &schema["$defs"]["place"]),
    ] {
        assert_eq!(keys(part), keys(&description["properties"]));
        assert_eq!(keys(part), description["required"]);
    }
    assert_eq!(document["version"], schema["properties"]["version"]["const"]);
}
