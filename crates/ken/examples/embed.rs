//! Renders a program that is held in memory, once for each environment.
#![allow(clippy::disallowed_macros, reason = "an example prints")]

use ken::diagnostics::{Style, text};
use ken::{Input, Options, Validator};

const PROGRAM: &str = r#"
service = {
    apiVersion = "v1"
    kind = "Service"
    metadata.name = "web-" + option("env")
    spec.ports = [{port = option("port")}]
}
"#;

fn main() {
    for (env, port) in [("dev", "8080"), ("prod", "80000")] {
        let input = Input::from_memory([("main.k", PROGRAM)], &["main.k"]);
        let mut options = Options::default();
        options.arguments = vec![("env".into(), env.into()), ("port".into(), port.into())];

        let report = ken::render(&input, &options, Validator::default());
        print!("{}", report.output.unwrap_or_default());
        print!("{}", text(&report.diagnostics, &input.sources, Style { colour: false, excerpts: true }));
    }
}
