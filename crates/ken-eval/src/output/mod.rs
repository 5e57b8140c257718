//! Values as text: the program's output, and what `str`, `json.encode` and `yaml.encode` give.

mod combine;
mod filter;
pub(crate) mod json;
mod plan;
mod scalar;
#[cfg(test)]
mod tests;
pub mod text;
mod toml;
pub(crate) mod yaml;

use ken_source::gauge;

pub(crate) use combine::combine;
pub use filter::Filter;
pub use json::{to_json, to_json_reusing};
pub use plan::{Document, Options, Plan, Source, plan};

use crate::value::Value;
use crate::{Meter, Outcome, Result};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    #[default]
    Yaml,
    Json,
    Toml,
}

/// All that `ken run` prints.
pub fn print(outcome: &Outcome, options: &Options, format: Format, meter: &mut Meter) -> Result<String> {
    let plan = plan(outcome, options, meter)?;
    match format {
        Format::Yaml => {
            let separator = outcome.streams.last().map_or("---", |stream| &stream.options.separator);
            separated(&plan.documents, separator, meter)
        }
        Format::Json => json_lines(&plan, meter),
        Format::Toml => toml::document(&plan, meter),
    }
}

/// The documents as YAML, with `---` between them.
pub fn yaml_stream(documents: &[Document], meter: &mut Meter) -> Result<String> {
    separated(documents, "---", meter)
}

fn separated(documents: &[Document], separator: &str, meter: &mut Meter) -> Result<String> {
    // A buffer that doubles as it grows touches twice the pages, and room that is never written costs nothing. The
    // text is usually smaller than the values.
    const MOST_RESERVED: usize = 32 << 20;
    let mut out = String::with_capacity(gauge::held().min(MOST_RESERVED));
    for (index, document) in documents.iter().enumerate() {
        if index > 0 {
            out.push_str(separator);
            out.push('\n');
        }
        yaml::write(&document.value, document.filter, &mut out, meter)
            .map_err(|error| document.locate(error))?;
    }
    Ok(out)
}

fn json_lines(plan: &Plan, meter: &mut Meter) -> Result<String> {
    let is_stream = plan.source == Source::Stream;
    let mut out = String::new();
    for document in &plan.documents {
        let values = match &document.value {
            Value::List(items) if is_stream => items,
            value => std::slice::from_ref(value),
        };
        for value in values.iter().filter(|value| !(is_stream && value.is_nullish())) {
            json::write(value, document.filter, 0, &mut out, meter)
                .map_err(|error| document.locate(error))?;
            out.push('\n');
        }
    }
    if is_stream && out.is_empty() {
        out.push_str("null\n");
    }
    Ok(out)
}
