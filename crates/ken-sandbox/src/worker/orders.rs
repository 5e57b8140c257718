//! The orders after which a worker ends.

use std::rc::Rc;
use std::sync::Arc;

use ken::{Input, Report, Rules, SourceMap};
use ken_krm::function::Opened;
use ken_review::Objects;
use serde::Serialize;

use super::link::{HostFiles, ask, decode, send};
use super::{input, refuse};
use crate::task::{Task, TaskHandler};
use crate::wire::{
    Faults, Judge, Message, PackedFaults, PackedJudgement, PackedObjects, PackedPrograms, PackedTask,
    PackedTraces, Product, Question, Render, Transform,
};

pub fn render(Render { mut options, product, schemas }: Render) {
    let Some(input) = input() else { return };
    let validator = received(schemas.unpack(), "a CRD").with_lookup(|api_version, kind| {
        let answer = ask(Question::Definition { api_version, kind });
        decode::<Option<&str>>(&answer).map(|text| received(serde_json::from_str(text).ok(), "a CRD"))
    });
    options.leak = true;
    let (report, objects) = match product {
        Product::Data => (ken::run(&input, &options), None),
        Product::Manifests => (ken::render(&input, &options, validator), None),
        Product::Annotated => (ken::render_annotated(&input, &options, validator), None),
        Product::Invariants => (ken::policy::invariants(&input, &options), None),
        // The objects have been judged before.
        Product::Traces => ken::render_objects(&input, &options, validator, Rules::Baseline).for_review(),
        Product::Objects { is_baseline } => {
            let rules = if is_baseline { Rules::Baseline } else { Rules::Full };
            ken::render_objects(&input, &options, validator, rules).for_review()
        }
    };
    reply_with_objects(&report, objects, matches!(product, Product::Traces), &input.sources);
}

pub fn transform(Transform { job, opened }: Transform) {
    let sources = Arc::<SourceMap>::default();
    let job = received(job.unpack(&sources), "a CRD");
    let mut opened = unpack_programs(opened, &sources).into_iter();
    let report = job.run(&sources, |_, _| received(opened.next(), "a program"));
    reply(&report, &[], &sources);
}

pub fn task(PackedTask { is_traced, description, schemas, opened }: PackedTask, work: TaskHandler) {
    let sources = Arc::<SourceMap>::default();
    let programs = unpack_programs(opened, &sources);
    let validator = received(schemas.unpack(), "a CRD");
    let task = Task { description, validator, programs, sources: Arc::clone(&sources) };
    let (report, objects) = received(work(task), "its task");
    reply_with_objects(&report, objects, is_traced, &sources);
}

fn unpack_programs(programs: PackedPrograms, sources: &Arc<SourceMap>) -> Vec<Opened> {
    let mut opened = Vec::new();
    for (index, (program, faults)) in programs.into_iter().enumerate() {
        let program = program.map(|(project, options)| {
            let files = Rc::new(HostFiles::of_program(index));
            (Input { files, project, sources: Arc::clone(sources) }, options)
        });
        opened.push(Opened { program, diagnostics: received(faults.unpack(sources), "a warning") });
    }
    opened
}

pub fn judge(Judge { policies, objects }: Judge) {
    let sources = SourceMap::new();
    let objects = received(objects.unpack(&sources), "an object");
    let judgement = policies.judge(&objects.items, &objects.schemas, &sources);
    send(&Message::Replied(&encoded(&PackedJudgement {
        faults: packed(PackedFaults::pack(&judgement.diagnostics, &sources)),
        refused: judgement.refused.into_iter().collect(),
        unchecked: judgement.unchecked.into_iter().collect(),
    })));
}

fn reply_with_objects(report: &Report, objects: Option<Objects>, is_traced: bool, sources: &SourceMap) {
    let packed = match objects {
        Some(objects) if is_traced => encoded(&PackedTraces::pack(&objects.items, sources)),
        Some(objects) => encoded(&PackedObjects::pack(&objects, sources)),
        None => Vec::new(),
    };
    reply(report, &packed, sources);
}

fn reply(report: &Report, objects: &[u8], sources: &SourceMap) {
    let output = report.output.as_deref();
    let printed = &report.printed;
    packed(Faults::pack(&report.diagnostics, sources, |faults| {
        send(&Message::Rendered { output, printed, notices: report.notices.clone(), faults, objects })
    }));
}

/// Unwraps a part of an order, or refuses the order. Skipping a part would leave something unchecked.
pub(super) fn received<T>(part: Option<T>, what: &str) -> T {
    part.unwrap_or_else(|| refuse(&format!("{what} cannot be passed to it")))
}

pub(super) fn packed<T>(result: postcard::Result<T>) -> T {
    result.unwrap_or_else(|error| refuse(&error.to_string()))
}

pub(super) fn encoded(value: &impl Serialize) -> Vec<u8> {
    packed(postcard::to_extend(value, Vec::new()))
}
