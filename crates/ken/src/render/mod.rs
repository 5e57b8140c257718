//! From all that a program made to Kubernetes objects that the API server would accept.

mod explain;
mod find;
mod findings;
mod identity;
mod inspect;
mod left_out;
mod object;
pub mod parts;
mod validate;

use ken_eval::output::{self, Document, Source};
use ken_eval::{Meter, Outcome};
use ken_review::Objects;
use ken_source::Diagnostic;
use ken_types::Program;
use ken_validate::Validator;

pub use self::explain::{explain, render_annotated};
use self::findings::Findings;
pub(crate) use self::object::Identity;
use self::object::Object;
pub use self::object::place_of;
pub(crate) use self::validate::not_checked;
use crate::pipeline::{discard, evaluate, output_options};
use crate::{Format, Input, Options, Report, codes};

/// Evaluates a program and writes its Kubernetes objects, if every one of them is valid.
///
/// `validator` also learns the CRDs and XRDs in the output, and those that `ken import` keeps in the
/// packages that the program imports.
pub fn render(input: &Input, options: &Options, validator: Validator) -> Report {
    evaluate(input, options, |program, outcome, diagnostics| {
        manifests(program, outcome, options, validator, Purpose::Print, diagnostics)
    })
}

/// As [`render()`], and gives the objects too, for review. There are none if there was an error.
pub fn render_objects(input: &Input, options: &Options, validator: Validator) -> (Report, Option<Objects>) {
    let mut objects = Objects::default();
    let report = evaluate(input, options, |program, outcome, diagnostics| {
        manifests(program, outcome, options, validator, Purpose::Review(&mut objects), diagnostics)
    });
    let objects = report.output.is_some().then_some(objects);
    (report, objects)
}

/// As [`render_objects`], for the old side of a comparison: the objects are not validated, and there may be
/// none. Otherwise a change that mends a faulty object could not be reviewed.
pub fn baseline_objects(input: &Input, options: &Options, validator: Validator) -> (Report, Option<Objects>) {
    let (mut objects, options) = (Objects::default(), &Options { allow_empty: true, ..options.clone() });
    let report = evaluate(input, options, |program, outcome, diagnostics| {
        manifests(program, outcome, options, validator, Purpose::Baseline(&mut objects), diagnostics)
    });
    let objects = report.output.is_some().then_some(objects);
    (report, objects)
}

enum Purpose<'a> {
    Print,
    Review(&'a mut Objects),
    Baseline(&'a mut Objects),
}

fn manifests(
    program: &Program,
    outcome: &Outcome,
    options: &Options,
    mut validator: Validator,
    purpose: Purpose,
    diagnostics: &mut Vec<Diagnostic>,
) -> ken_eval::Result<String> {
    let meter = &mut Meter::new(options.limits);
    let plan = output::plan(outcome, &output_options(options), meter)?;
    if let Some(error) = left_out::merged(outcome).filter(|_| plan.source == Source::Expression) {
        return Err(error.into());
    }
    let mut faults = Vec::new();
    let objects = find::objects(&plan, meter, &mut faults)?;
    if objects.is_empty() && faults.is_empty() && !options.allow_empty {
        faults.push(no_objects());
    }
    if plan.source != Source::Selection {
        faults.extend(left_out::faults(outcome, &objects));
    }
    // Writing comes before the slower checks, so that output past its budget ends the work early.
    let text = write(&objects, options.format, meter)?;

    let mut findings = Findings::default();
    let complete: Vec<_> =
        objects.iter().filter(|object| identity::is_complete(object, &mut findings)).collect();
    faults.extend(identity::duplicates(&complete));
    let (mut items, is_reviewed) = (Vec::new(), !matches!(purpose, Purpose::Print));
    let mut keep = |object: &Object, data| {
        if is_reviewed {
            let object = object.clone();
            items.push(ken_review::Object::new(data, move |path| object.place_of(path)));
        }
    };
    if let Purpose::Baseline(_) = purpose {
        for object in &complete {
            keep(object, output::to_json(&object.document().value, object.filter, meter)?);
        }
    } else {
        objects.iter().try_for_each(|object| inspect::find(object, meter, &mut findings))?;
        validate::find(&complete, program, &mut validator, meter, &mut findings, keep)?;
    }
    if let Purpose::Review(review) | Purpose::Baseline(review) = purpose {
        let files = program.packages.iter().flat_map(|package| &package.files);
        let program = files.map(|file| (file.path.clone(), file.source.clone())).collect();
        *review = Objects { items, schemas: validator, program, ..Objects::default() };
    }
    diagnostics.extend(faults.into_iter().chain(findings.finish()));
    discard(objects, options);
    Ok(text)
}

fn no_objects() -> Diagnostic {
    Diagnostic::error(codes::NO_OBJECTS, "the program gives no Kubernetes object")
        .hint("put objects in `items`, in public variables or in `manifests.yaml_stream(...)`")
        .hint("empty output would prune a whole application; if that is what you want, pass --allow-empty")
}

fn write(objects: &[Object], format: Format, meter: &mut Meter) -> ken_eval::Result<String> {
    let documents: Vec<Document> = objects.iter().map(Object::document).collect();
    match format {
        Format::Yaml => output::yaml_stream(&documents, meter),
        Format::Json => {
            // Measured as YAML first, which stops at the budget and not after it.
            output::yaml_stream(&documents, meter)?;
            let items = documents.iter().map(|it| output::to_json(&it.value, it.filter, meter));
            let items = items.collect::<Result<Vec<_>, _>>()?;
            let text =
                format!("{:#}\n", serde_json::json!({"apiVersion": "v1", "kind": "List", "items": items}));
            meter.check_output(text.len())?;
            Ok(text)
        }
    }
}
