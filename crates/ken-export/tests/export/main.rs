//! What `ken export` writes, and that it gives the verdicts of the KCL that it came from.
#![allow(clippy::panic, clippy::unwrap_used, reason = "tests fail by panicking")]

mod definitions;
mod generate;
mod json_schema;
mod pages;
mod round_trip;

use ken::{Diagnostic, Input, Json, Options, Validator};
use ken_export::{DefinitionKind, Exported, Model, Naming};

/// A program whose entry is the first of `files`.
fn input(files: &[(&str, &str)]) -> Input {
    Input::from_memory(files.iter().copied(), &[files[0].0])
}

fn model(code: &str) -> Model {
    let mut model = Model::default();
    let input = input(&[("main.k", code)]);
    model.add(&input, &Options::default(), "", None).unwrap_or_else(|faults| panic!("{code}\n{faults:#?}"));
    model
}

fn definition(code: &str, kind: DefinitionKind) -> Result<Exported<Json>, Vec<Diagnostic>> {
    let naming = Naming {
        api_version: (!code.contains("apiVersion")).then(|| "example.com/v1".to_owned()),
        kind: None,
    };
    let Exported { mut value, warnings } = model(code).definitions(kind, &naming, &Validator::default())?;
    Ok(Exported { value: value.remove(0), warnings })
}

fn messages(warnings: &[Diagnostic]) -> Vec<&str> {
    warnings.iter().map(|warning| warning.message.as_str()).collect()
}
