//! Finding out why a field has its value, and which fields follow from a line, by running the program again with a
//! tracer.

use ken_eval::Settings;
use ken_eval::trace::Depth;
use ken_object::{Object, SecretsBuilder};
use ken_review::explain::{self, Line};
use ken_source::Diagnostic;
use ken_validate::Validator;

use super::{Admission, render_objects};
use crate::diagnostics::harmless;
use crate::history::History;
use crate::pipeline::{evaluate, settings};
use crate::rerun::{roomy, trace_render};
use crate::written::Written;
use crate::{Input, Options, Rendered, Report, Rules};

/// Says where one field of one rendered object got its value. `object` is `Kind/name` or
/// `Kind/namespace/name`, and `field` a path such as `spec.replicas`.
pub fn explain(input: &Input, options: &Options, validator: Validator, object: &str, field: &str) -> Report {
    about_objects(input, options, validator, |program, objects, mut secrets| {
        let position = explain::find_object(objects, object)?;
        let object = &objects[position];
        let field = explain::find_field(&object.data, field)?;
        let secret_fields: Vec<_> = objects.iter().map(|object| secrets.add_object(object)).collect();

        let settings = Settings { limits: roomy(options.limits), ..settings(options) };
        let (trace, traced) = trace_render(program, &settings, &options.output(), Depth::History)?;
        let history = History::new(trace);
        let mut explanation =
            traced.get(position).map(|root| history.explain(*root, &field)).unwrap_or_default();
        let secret_fields = traced.iter().zip(&secret_fields);
        let secret_fields =
            secret_fields.flat_map(|(root, fields)| fields.iter().map(|field| (*root, field)));
        explanation.secret_sources = history.values_behind(secret_fields);
        Ok(explain::text(object, &field, &explanation, &secrets.build(), &input.sources))
    })
}

/// Lists the fields of the rendered objects that follow from line number `line` of `file`. The file is named as
/// diagnostics name it.
pub fn explain_uses(
    input: &Input,
    options: &Options,
    validator: Validator,
    file: &str,
    line: usize,
) -> Report {
    about_objects(input, options, validator, |_, objects, mut secrets| {
        // Without a trace, the answer would be that the line reaches next to nothing.
        objects.first().map(Written::traced).transpose()?;
        objects.iter().for_each(|object| drop(secrets.add_object(object)));
        let line = Line { file: file.to_owned(), number: line.max(1) };
        explain::uses(objects, &line, &secrets.build(), &input.sources)
    })
}

/// Renders, and gives what `answer` says of the objects. It starts with the secrets of the arguments.
fn about_objects(
    input: &Input,
    options: &Options,
    validator: Validator,
    answer: impl FnOnce(&ken_types::Program, &[Object], SecretsBuilder) -> ken_eval::Result<String>,
) -> Report {
    evaluate(input, options, |program, outcome, diagnostics| {
        let mut admission = Admission::new(validator, Rules::Full, true);
        admission.run(program, outcome, options, diagnostics)?;
        if diagnostics.iter().any(Diagnostic::is_error) {
            return Ok(String::new());
        }
        let mut secrets = SecretsBuilder::default();
        options.arguments.iter().for_each(|(name, value)| secrets.add_argument(name, value));
        let text = answer(program, &admission.kept.unwrap_or_default(), secrets)?;
        Ok(text.lines().map(|line| harmless(line) + "\n").collect())
    })
}

/// As [`render()`](super::render()), with the source of each field as a comment. The format is always YAML.
pub fn render_annotated(input: &Input, options: &Options, validator: Validator) -> Report {
    let options = &Options { format: crate::Format::Yaml, ..options.clone() };
    let Rendered { output, objects, mut diagnostics, printed, .. } =
        render_objects(input, options, validator, Rules::Full);
    let annotated = output.map(|yaml| explain::annotate(&yaml, &objects, &input.sources));
    let output = annotated.and_then(|annotated| annotated.map_err(|error| diagnostics.push(*error)).ok());
    Report { output, diagnostics, printed, ..Report::default() }
}
