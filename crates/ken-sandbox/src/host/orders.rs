//! The work that gets a worker of its own.

use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use ken::policy::{Judgement, Policies};
use ken::{Diagnostic, Input, Limits, Options, Report, Rules, SourceMap, Validator};
use ken_krm::function::{Job, Opened};
use ken_review::Objects;
use serde::Serialize;
use serde_json::Value;

use super::Sandbox;
use super::answers::Answers;
use super::process::Process;
use crate::Error;
use crate::wire::{
    self, Judge, LaterTraces, Message, Order, PackedFaults, PackedJob, PackedJudgement, PackedObjects,
    PackedPrograms, PackedSchemas, PackedTask, PackedTraces, Product, Render, Transform,
};

impl Sandbox {
    /// [`ken::run`] in a worker of its own.
    pub fn run(&self, input: &Input, options: &Options) -> Result<Report, Error> {
        Ok(self.evaluate(input, options, &Validator::default(), Product::Data, no_lookup)?.0)
    }

    /// [`ken::render`] in a worker of its own. The diagnostics point into `input.sources`.
    pub fn render(&self, input: &Input, options: &Options, validator: &Validator) -> Result<Report, Error> {
        self.render_with_lookup(input, options, validator, no_lookup)
    }

    /// [`ken::policy::invariants`] in a worker of its own.
    #[doc(hidden)]
    pub fn invariants(&self, input: &Input, options: &Options) -> Result<Report, Error> {
        Ok(self.evaluate(input, options, &Validator::default(), Product::Invariants, no_lookup)?.0)
    }

    /// [`ken::render_annotated`] in a worker of its own.
    pub fn render_annotated(
        &self,
        input: &Input,
        options: &Options,
        validator: &Validator,
    ) -> Result<Report, Error> {
        Ok(self.evaluate(input, options, validator, Product::Annotated, no_lookup)?.0)
    }

    /// As [`Sandbox::render`]. `lookup` is asked for the CRD of each rendered `apiVersion` and kind that is
    /// not built in, and that neither `validator` nor the output defines. What it gives wins over the CRDs
    /// that `ken import` keeps. Its arguments are the program's own text, so they may be anything.
    pub fn render_with_lookup(
        &self,
        input: &Input,
        options: &Options,
        validator: &Validator,
        lookup: impl FnMut(&str, &str) -> Result<Option<Value>, String>,
    ) -> Result<Report, Error> {
        Ok(self.evaluate(input, options, validator, Product::Manifests, lookup)?.0)
    }

    /// [`ken::render_objects`] in a worker of its own, under [`Rules::Baseline`] or else [`Rules::Full`]. The
    /// objects know where each field was set. The first question about the origin of a value starts another worker.
    #[doc(hidden)]
    pub fn render_for_review(
        &self,
        input: &Input,
        options: &Options,
        validator: &Validator,
        rules: Rules,
    ) -> Result<(Report, Option<Objects>), Error> {
        let product = Product::Objects { is_baseline: rules == Rules::Baseline };
        self.evaluate(input, options, validator, product, no_lookup)
    }

    /// [`Job::run`] in a worker of its own. `opened` has the programs of [`Job::runs`], up to the first that failed.
    #[doc(hidden)]
    pub fn transform(&self, job: &Job, opened: Vec<Opened>, sources: &SourceMap) -> Result<Report, Error> {
        let (opened, mut answers) = pack_programs(&opened, sources)?;
        let order = Transform { job: PackedJob::pack(job), opened };
        let most_bytes = self.room_for_text(job.limits).saturating_add(2 * job.input.text().len());
        Process::start(self, Duration::ZERO)?.order(
            &Order::Transform(Box::new(order)),
            most_bytes,
            &mut answers,
            |message| {
                let (report, _) = report_in(message, sources)?;
                (report.output.is_some() || has_error(&report)).then_some(report)
            },
        )
    }

    /// Has a worker of its own do a [`Task`](crate::Task) with these parts. There are objects if there is output.
    #[doc(hidden)]
    pub fn delegate(
        &self,
        description: &impl Serialize,
        validator: &Validator,
        opened: Vec<Opened>,
        sources: &Arc<SourceMap>,
    ) -> Result<(Report, Option<Objects>), Error> {
        let task = Rc::new(Delegation {
            sandbox: self.clone(),
            description: postcard::to_extend(description, Vec::new()).map_err(unavailable)?,
            validator: validator.clone(),
            opened,
            sources: Arc::clone(sources),
        });
        let again = Rc::clone(&task);
        let traces = LaterTraces::new(sources, move || again.order(true, traces_in).ok());
        task.order(false, |message| result_in(message, Some(&traces), sources))
    }

    /// [`Policies::judge`] in a worker of its own. The judgement has no verdicts for a report.
    #[doc(hidden)]
    pub fn judge(
        &self,
        policies: &Policies,
        objects: &Objects,
        sources: &SourceMap,
    ) -> Result<Judgement, Error> {
        let order = Judge { policies: policies.clone(), objects: PackedObjects::pack(objects, sources) };
        Process::start(self, Duration::ZERO)?.order(
            &Order::Judge(Box::new(order)),
            self.memory,
            &mut Answers::of_programs(Vec::new()),
            |message| {
                let Message::Replied(reply) = message else { return None };
                let PackedJudgement { faults, refused, unchecked } = wire::decode(reply)?;
                Some(Judgement {
                    diagnostics: faults.unpack(sources)?,
                    refused: refused.into_iter().collect(),
                    unchecked: unchecked.into_iter().collect(),
                    verdicts: Vec::new(),
                })
            },
        )
    }

    fn evaluate(
        &self,
        input: &Input,
        options: &Options,
        validator: &Validator,
        product: Product,
        lookup: impl FnMut(&str, &str) -> Result<Option<Value>, String>,
    ) -> Result<(Report, Option<Objects>), Error> {
        let traces = matches!(product, Product::Objects { .. }).then(|| self.later_traces(input, options));
        let order = Render { options: options.clone(), product, schemas: PackedSchemas::pack(validator) };
        self.order_render(input, order, lookup, |message| result_in(message, traces.as_ref(), &input.sources))
    }

    fn later_traces(&self, input: &Input, options: &Options) -> Rc<LaterTraces> {
        let sandbox = self.clone();
        let program = input.clone();
        let options = options.clone();
        LaterTraces::new(&input.sources, move || {
            let schemas = PackedSchemas::pack(&Validator::default());
            let order = Render { options: options.clone(), product: Product::Traces, schemas };
            sandbox.order_render(&program, order, no_lookup, traces_in).ok()
        })
    }

    fn order_render<T>(
        &self,
        input: &Input,
        order: Render,
        lookup: impl FnMut(&str, &str) -> Result<Option<Value>, String>,
        read: impl FnOnce(Message<'_>) -> Option<T>,
    ) -> Result<T, Error> {
        let is_text = !matches!(order.product, Product::Objects { .. } | Product::Traces);
        let most_bytes = if is_text { self.room_for_text(order.options.limits) } else { self.memory };
        let mut answers = Answers::new(|| Ok(input.clone()), Box::new(lookup));
        Process::start(self, Duration::ZERO)?.order(
            &Order::Render(Box::new(order)),
            most_bytes,
            &mut answers,
            read,
        )
    }

    /// Room for the output, its annotations, what was printed, and the files that diagnostics point into.
    pub(super) fn room_for_text(&self, limits: Limits) -> usize {
        limits.output.saturating_mul(4).saturating_add(64 << 20).min(self.memory)
    }
}

/// A task with its parts. It is kept, as it is done again if somebody asks where its values came from.
struct Delegation {
    sandbox: Sandbox,
    description: Vec<u8>,
    validator: Validator,
    opened: Vec<Opened>,
    sources: Arc<SourceMap>,
}

impl Delegation {
    fn order<T>(&self, is_traced: bool, read: impl FnOnce(Message<'_>) -> Option<T>) -> Result<T, Error> {
        let (opened, mut answers) = pack_programs(&self.opened, &self.sources)?;
        let schemas = PackedSchemas::pack(&self.validator);
        let task = PackedTask { is_traced, description: self.description.clone(), schemas, opened };
        let mut process = Process::start(&self.sandbox, Duration::ZERO)?;
        process.order(&Order::Task(Box::new(task)), self.sandbox.memory, &mut answers, read)
    }
}

/// The programs as a worker gets them, and what answers its questions about their files.
fn pack_programs(
    opened: &[Opened],
    sources: &SourceMap,
) -> Result<(PackedPrograms, Answers<'static>), Error> {
    let mut packed = PackedPrograms::new();
    let mut inputs = Vec::new();
    for Opened { program, diagnostics } in opened {
        let faults = PackedFaults::pack(diagnostics, sources).map_err(unavailable)?;
        packed.push((
            program.as_ref().map(|(input, options)| (input.project.clone(), options.clone())),
            faults,
        ));
        inputs.push(program.as_ref().map(|(input, _)| input.clone()));
    }
    Ok((packed, Answers::of_programs(inputs)))
}

fn unavailable(error: postcard::Error) -> Error {
    Error::Unavailable(error.to_string())
}

/// The report and the objects in a worker's last message. Nothing unless it has either output or an error.
/// Objects are expected only with `traces`.
fn result_in(
    message: Message<'_>,
    traces: Option<&Rc<LaterTraces>>,
    sources: &SourceMap,
) -> Option<(Report, Option<Objects>)> {
    let (report, packed) = report_in(message, sources)?;
    let mut objects = None;
    if traces.is_some() && report.output.is_some() {
        objects = Some(wire::decode::<PackedObjects>(packed)?.unpack_with(sources, traces)?);
    }
    (report.output.is_none() == has_error(&report)).then_some((report, objects))
}

fn traces_in(message: Message<'_>) -> Option<PackedTraces> {
    let Message::Rendered { objects, .. } = message else { return None };
    wire::decode(objects)
}

/// The report in a worker's last message, and the objects that are packed beside it.
fn report_in<'a>(message: Message<'a>, sources: &SourceMap) -> Option<(Report, &'a [u8])> {
    let Message::Rendered { output, printed, notices, faults, objects } = message else { return None };
    let mut report = Report::default();
    report.diagnostics = faults.unpack(sources)?;
    report.output = output.map(str::to_owned);
    report.printed = printed.to_owned();
    report.notices = notices;
    Some((report, objects))
}

fn has_error(report: &Report) -> bool {
    report.diagnostics.iter().any(Diagnostic::is_error)
}

fn no_lookup(_api_version: &str, _kind: &str) -> Result<Option<Value>, String> {
    Ok(None)
}
