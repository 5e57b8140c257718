//! From all that a program made to Kubernetes objects that have passed the gate.

mod batches;
mod explain;
pub(crate) mod find;
mod notices;
mod queue;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use ken_eval::output::{self, Document};
use ken_eval::{Meter, Outcome};
use ken_object::{Object, SecretsBuilder};
use ken_review::Objects;
use ken_review::policy::RuleVerdict;
use ken_source::{Diagnostic, SourceFile};
use ken_types::Program;
use ken_validate::{CLUSTER_KINDS, Validator};

use self::batches::Source;
pub use self::explain::{explain, explain_uses, render_annotated};
pub(crate) use self::find::{list_of, looks_like_object};
use crate::gate::{Gate, ImportedCrds, Rules, Written, lost_objects};
use crate::notice::{Notice, holds_notices};
use crate::pipeline::{discard, evaluate, leave_doubts_to_gate};
use crate::rerun::{Rerun, roomy};
use crate::written::text;
use crate::{Format, Input, Options, Report, codes};

/// A render, with its objects.
#[derive(Default)]
#[non_exhaustive]
pub struct Rendered {
    /// What [`render()`] gives: the whole output, or nothing if there was an error.
    pub output: Option<String>,
    /// In the order of the output. There are none if there was an error.
    pub objects: Vec<Object>,
    /// Warnings, and at least one error if there is no output.
    pub diagnostics: Vec<Diagnostic>,
    /// What the program gave to `print`.
    pub printed: String,
    /// The validator that was given, with every CRD that it learned or found.
    pub validator: Validator,
    /// The KCL files of the program, by their virtual paths.
    pub program: BTreeMap<String, Arc<SourceFile>>,
    /// The `-D` arguments. A review masks copies of the secret ones.
    arguments: Vec<Object>,
    /// What each rule of the policies said.
    policies: Vec<RuleVerdict>,
}

impl Rendered {
    /// The report, and the objects as a review takes them.
    #[doc(hidden)]
    pub fn for_review(self) -> (Report, Option<Objects>) {
        let Rendered { output, objects, diagnostics, printed, validator, program, arguments, policies } =
            self;
        let objects = Objects {
            items: objects,
            schemas: validator,
            program,
            secret_inputs: arguments,
            policies,
            observed: Vec::new(),
        };
        let objects = output.is_some().then_some(objects);
        (Report { output, diagnostics, printed, ..Report::default() }, objects)
    }
}

/// Evaluates a program and writes its Kubernetes objects, if every one of them is valid.
///
/// `validator` also learns the CRDs and XRDs in the output, and those that `ken import` keeps in the
/// packages that the program imports. The output's Namespaces, LimitRanges and admission policies hold for all of it.
pub fn render(input: &Input, options: &Options, validator: Validator) -> Report {
    let mut notices = Vec::new();
    let report = evaluate(input, options, |program, outcome, diagnostics| {
        let mut admission = Admission::new(validator, Rules::Full, false);
        let output = admission.run(program, outcome, options, diagnostics);
        notices = admission.notices;
        output
    });
    with_notices(report, notices)
}

fn with_notices(mut report: Report, notices: Vec<Notice>) -> Report {
    if report.output.is_some() {
        report.printed += &notices::lines(&notices);
        report.notices = notices;
    }
    report
}

/// As [`render()`], and gives the objects too, each with the origins of its fields.
///
/// ```
/// let program = "account = {\n  apiVersion = 'v1'\n  kind = 'ServiceAccount'\n  metadata.name = 'web'\n}";
/// let input = ken::Input::from_memory([("main.k", program)], &["main.k"]);
/// let rendered = ken::render_objects(&input, &Default::default(), Default::default(), ken::Rules::Full);
///
/// let account = &rendered.objects[0];
/// assert_eq!(account.data["metadata"]["name"], "web");
/// let origin = account.place_of(&["kind"].into());
/// assert_eq!(input.sources.locate(origin.start).unwrap().line, 3);
/// ```
pub fn render_objects(input: &Input, options: &Options, validator: Validator, rules: Rules) -> Rendered {
    let mut admission = Admission::new(validator, rules, true);
    let mut program_files = BTreeMap::new();
    let report = evaluate(input, options, |program, outcome, diagnostics| {
        let files = program.packages.iter().flat_map(|package| &package.files);
        program_files.extend(files.map(|file| (file.path.clone(), Arc::clone(&file.source))));
        admission.run(program, outcome, options, diagnostics)
    });
    let Admission { validator, kept, policies, notices, .. } = admission;
    let Report { output, diagnostics, printed, .. } = with_notices(report, notices);
    let objects = kept.filter(|_| output.is_some()).unwrap_or_default();
    let arguments = options.arguments.iter().map(|(name, value)| Object::of_argument(name, value)).collect();
    Rendered { output, objects, diagnostics, printed, validator, program: program_files, arguments, policies }
}

/// Takes the objects of one run through the gate.
struct Admission {
    validator: Validator,
    rules: Rules,
    /// The objects so far, if the caller wants them. Otherwise each is dropped once it is judged, as its JSON is
    /// several times the size of the value.
    kept: Option<Vec<Object>>,
    /// What each rule of the policies said.
    policies: Vec<RuleVerdict>,
    /// The program's events and conditions.
    notices: Vec<Notice>,
}

impl Admission {
    fn new(validator: Validator, rules: Rules, keeps_objects: bool) -> Admission {
        Admission {
            validator,
            rules,
            kept: keeps_objects.then(Vec::new),
            policies: Vec::new(),
            notices: Vec::new(),
        }
    }

    /// Gives the output, which counts only if no error was added to `diagnostics`.
    fn run(
        &mut self,
        program: &Rc<Program>,
        outcome: &Outcome,
        options: &Options,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> ken_eval::Result<String> {
        leave_doubts_to_gate(outcome, diagnostics);
        let meter = &mut Meter::new(options.limits);
        let plan = output::plan(outcome, &options.output(), meter)?;
        let mut found = find::objects(&plan, meter)?;
        let lost = lost_objects(outcome, &plan, &found.documents, meter)?;
        let holders = take_notice_holders(&mut found, meter)?;
        // Writing comes before the slower checks, so that output past its budget ends the work early.
        let text = write(&found.documents, options.format, meter)?;

        // An invariant may look at all objects at once.
        let has_policies = !options.policies.is_empty() && self.rules != Rules::Baseline;
        if has_policies {
            self.kept.get_or_insert_default();
        }
        let cache = RefCell::default();
        let mut gate = Gate::new(self.validator.clone(), self.rules, options.limits);
        gate.add_imports(ImportedCrds { program, cache: &cache });
        let is_empty = found.documents.is_empty() && found.strays.is_empty() && lost.is_empty();
        gate.add_lost(lost);

        // A plain render is traced only to place an error, which is no reason to go past the user's budgets.
        let limits =
            if self.kept.is_some() && !has_policies { roomy(options.limits) } else { options.limits };
        let mut source =
            Source { found: &found, rerun: Rc::new(Rerun::new(program, options, limits)), meter };
        teach(&mut gate, &mut source)?;
        let mut secrets =
            (!holders.is_empty() && self.rules != Rules::Baseline).then(SecretsBuilder::default);
        source.admit_all(&mut gate, options.helper_threads, |object| {
            if let Some(secrets) = &mut secrets {
                secrets.add_object(&object);
            }
            let Some(kept) = &mut self.kept else { return Some(object) };
            kept.push(object);
            None
        })?;

        if let Some(mut secrets) = secrets {
            options.arguments.iter().for_each(|(name, value)| secrets.add_argument(name, value));
            holders.iter().for_each(|holder| gate.inspect(holder.kind(), holder));
            self.notices = notices::gather(&holders, &secrets.build(), diagnostics);
        }

        if has_policies && let Some(kept) = &self.kept {
            let judgement = options.policies.judge(kept, gate.validator(), &program.sources);
            gate.report(judgement.diagnostics);
            self.policies = judgement.verdicts;
        }

        if is_empty && !options.allow_empty && self.rules != Rules::Baseline {
            diagnostics.push(no_objects());
        }
        diagnostics.extend(found.strays.iter().cloned().chain(gate.take_diagnostics()));
        self.validator = gate.validator().clone();
        if let Some(kept) = &mut self.kept {
            gate.keep_latest(kept);
        }
        discard((found, gate), options);
        Ok(text)
    }
}

/// Gives `gate` all that it needs to judge any of the objects: their CRDs, and what admission consults.
fn teach(gate: &mut Gate, source: &mut Source) -> ken_eval::Result<()> {
    let positions = 0..source.found.documents.len();
    for position in positions.clone() {
        if is_instructive(source.type_at(position).1) {
            gate.learn(&source.object_at(position)?);
        }
    }
    let has_parameters = gate.validator().parameter_kinds().next().is_some();
    for position in positions {
        let (api_version, kind) = source.type_at(position);
        if has_parameters && gate.validator().consults(api_version, kind) {
            gate.learn_for_admission(&source.object_at(position)?);
        }
        if gate.may_need_definitions(api_version, kind) {
            gate.find_definitions(&source.object_at(position)?.data);
        }
    }
    Ok(())
}

/// Takes the `Events` and `Conditions` out of what was found, since no cluster is to get them.
fn take_notice_holders(found: &mut find::Found, meter: &mut Meter) -> ken_eval::Result<Vec<Object>> {
    let mut holders = Vec::new();
    let all = std::mem::take(&mut found.documents).into_iter().zip(std::mem::take(&mut found.routes));
    for (document, route) in all {
        if is_notice_holder(&document) {
            let data = output::to_json(&document.value, document.filter, meter)?;
            holders.push(Written::new(vec![document]).at_route(&route).into_object(data));
        } else {
            found.documents.push(document);
            found.routes.push(route);
        }
    }
    Ok(holders)
}

/// Whether `document` is an `Events` or a `Conditions`, which has no position in the output.
pub(crate) fn is_notice_holder(document: &Document) -> bool {
    let (api_version, kind) = type_of(document);
    holds_notices(api_version, kind)
}

/// The `apiVersion` and the kind.
fn type_of(document: &Document) -> (&str, &str) {
    document.value.as_dict().map_or(("", ""), |dict| (text(dict, "apiVersion"), text(dict, "kind")))
}

/// Whether the gate learns from objects of this kind how to judge others.
fn is_instructive(kind: &str) -> bool {
    kind.ends_with("ResourceDefinition") || CLUSTER_KINDS.iter().any(|(_, known)| *known == kind)
}

fn no_objects() -> Diagnostic {
    Diagnostic::error(codes::NO_OBJECTS, "the program gives no Kubernetes object")
        .hint("put objects in `items`, in public variables or in `manifests.yaml_stream(...)`")
        .hint("empty output would prune a whole application; if that is what you want, pass --allow-empty")
}

fn write(documents: &[Document], format: Format, meter: &mut Meter) -> ken_eval::Result<String> {
    match format {
        Format::Yaml => output::yaml_stream(documents, meter),
        Format::Json => {
            // Measured as YAML first, which stops at the budget and not after it.
            output::yaml_stream(documents, meter)?;
            let items =
                documents.iter().map(|document| output::to_json(&document.value, document.filter, meter));
            let items = items.collect::<Result<Vec<_>, _>>()?;
            let text =
                format!("{:#}\n", serde_json::json!({"apiVersion": "v1", "kind": "List", "items": items}));
            meter.check_output(text.len())?;
            Ok(text)
        }
    }
}
