//! A render gives the same result on any number of threads.

use ken::diagnostics::{self, Style};
use ken::{Input, Options, Rules, Validator};

/// Enough objects for three helpers, with `odd` among them.
fn program(odd: &str) -> String {
    format!(
        r#"
_map = lambda name, data = {{}} {{ {{apiVersion = "v1", kind = "ConfigMap", metadata.name = name, data = data}} }}
_account = lambda name {{ {{apiVersion = "v1", kind = "ServiceAccount", metadata.name = name}} }}
_plain = [_map("m${{n}}", {{"k${{n % 3}}" = str(n)}}) if n % 2 else _account("a${{n}}") for n in range(400)]
items = _plain[:250] + [{odd}] + _plain[250:]
"#
    )
}

/// The output, the messages, and each object with what was not checked of it.
fn render(program: &str, rules: Rules, helper_threads: usize) -> [String; 3] {
    let input = Input::from_memory([("main.k", program)], &["main.k"]);
    let mut options = Options::default();
    options.helper_threads = helper_threads;
    let kept = ken::render_objects(&input, &options, Validator::default(), rules);
    let objects =
        kept.objects.iter().map(|object| format!("{} {:?}\n", object.data, object.unchecked)).collect();
    let messages = diagnostics::text(&kept.diagnostics, &input.sources, Style::default());
    if rules == Rules::Full {
        let plain = ken::render(&input, &options, Validator::default());
        assert_eq!(plain.output, kept.output);
        assert_eq!(diagnostics::text(&plain.diagnostics, &input.sources, Style::default()), messages);
    }
    [kept.output.unwrap_or_default(), messages, objects]
}

#[test]
fn each_kind_of_fault_is_found_as_on_one_thread() {
    let patch = r#"_map("p") | {metadata.annotations = {"kustomize.toolkit.fluxcd.io/ssa" = "Merge"}}"#;
    for (odd, expected) in [
        ("", ""),
        (patch, ""),
        (r#"_map("Not_A_Name")"#, "error[invalid-"),
        (r#"_map("m399")"#, "error[duplicate-object]"),
        (r#"_map("x", {tag = "web:${None}"})"#, "error[none-in-text]"),
        (r#"_map("x", {_helper = "a"})"#, "quote"),
        (r#"_map("x", {a = None})"#, "error[blank-value]"),
        (
            r#"{apiVersion = "authentication.k8s.io/v1", kind = "SelfSubjectReview"}"#,
            "error[incomplete-object]",
        ),
        (r#"{apiVersion = "example.com/v1", kind = "Widget", metadata.name = "w"}"#, "error[unknown-kind]"),
        (r#"{apiVersion = "v1", kind = "Endpoints", metadata.name = "e"}"#, "warning["),
    ] {
        let program = program(odd);
        let [_, messages, _] = render(&program, Rules::Full, 3);
        assert!(
            messages.contains(expected) && messages.is_empty() == expected.is_empty(),
            "{odd}: {messages}"
        );
        for rules in [Rules::Full, Rules::Compared, Rules::Baseline] {
            assert_eq!(render(&program, rules, 3), render(&program, rules, 0), "{odd}");
        }
    }
}
