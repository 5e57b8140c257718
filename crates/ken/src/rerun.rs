//! The second run of a program, which traces its values.
//!
//! A render keeps no history. But programs are pure, so the first question about the origin of a value can run the
//! program again with a tracer, and get the same objects. Nobody pays who does not ask.

use std::cell::OnceCell;
use std::rc::Rc;

use ken_eval::trace::{Depth, Trace};
use ken_eval::{Limits, Meter, Outcome, Settings, output};
use ken_source::provenance::{FieldId, Provenance, Traced};
use ken_source::with_large_stack;
use ken_types::Program;

use crate::Options;
use crate::pipeline::settings;
use crate::render::{find, is_notice_holder};

/// A render that can be made again.
pub(crate) struct Rerun {
    /// Absent only while it is dropped.
    program: Option<Rc<Program>>,
    settings: Settings,
    output: output::Options,
    /// The provenance and its objects, in the order of the output.
    traced: OnceCell<ken_eval::Result<(Rc<Provenance>, Vec<FieldId>)>>,
}

impl Rerun {
    /// The traced run gets `limits`.
    pub fn new(program: &Rc<Program>, options: &Options, limits: Limits) -> Rerun {
        Rerun {
            program: Some(Rc::clone(program)),
            settings: Settings { limits, ..settings(options) },
            output: options.output(),
            traced: OnceCell::new(),
        }
    }

    /// The object at `position` in the output. An error says that tracing went past a budget.
    pub fn object(&self, position: usize) -> ken_eval::Result<Option<Traced>> {
        let Some(program) = &self.program else { return Ok(None) };
        let traced = self.traced.get_or_init(|| {
            let (trace, objects) = trace_render(program, &self.settings, &self.output, Depth::Places)?;
            Ok((Rc::new(trace.provenance), objects))
        });
        let (provenance, objects) = traced.as_ref().map_err(Clone::clone)?;
        Ok(objects.get(position).map(|field| Traced { provenance: Rc::clone(provenance), field: *field }))
    }
}

impl Drop for Rerun {
    /// Objects outlive the stack on which they were rendered, and a syntax tree may be deep.
    fn drop(&mut self) {
        if let Some(program) = self.program.take().and_then(Rc::into_inner) {
            with_large_stack(|| drop(program));
        }
    }
}

/// The budgets of a run that the user has asked to trace. The program has already run within `limits`, and its history
/// takes more of both.
pub(crate) fn roomy(mut limits: Limits) -> Limits {
    limits.steps = limits.steps.saturating_mul(4);
    limits.memory = limits.memory.saturating_mul(4);
    limits
}

/// Traces a render. Gives its objects in the order of the output.
pub(crate) fn trace_render(
    program: &Program,
    settings: &Settings,
    output: &output::Options,
    depth: Depth,
) -> ken_eval::Result<(Trace, Vec<FieldId>)> {
    with_large_stack(|| {
        let (outcome, mut trace) = ken_eval::evaluate_traced(program, settings, depth)?;
        let meter = &mut Meter::new(settings.limits);
        let plan = output::plan(&outcome, output, meter)?;
        let found = find::objects(&plan, meter)?;
        let root = match plan.documents.as_slice() {
            [only] if plan.source != output::Source::Stream => &only.value,
            _ => &plan.whole,
        };
        let objects = found.documents.iter().zip(&found.routes);
        let objects = objects.filter(|(document, _)| !is_notice_holder(document));
        let objects = objects.map(|(document, route)| trace.add_object(document, root, route)).collect();
        Ok((trace, objects))
    })
}

/// Traces a run for a host that has its own idea of the output. Gives the objects that `choose` finds, in order.
pub fn trace_documents(
    program: &Program,
    options: &Options,
    depth: Depth,
    choose: impl FnOnce(&Outcome) -> ken_eval::Result<Vec<output::Document>>,
) -> ken_eval::Result<(Trace, Vec<FieldId>)> {
    with_large_stack(|| {
        let settings = Settings { limits: roomy(options.limits), ..settings(options) };
        let (outcome, mut trace) = ken_eval::evaluate_traced(program, &settings, depth)?;
        let documents = choose(&outcome)?;
        let add =
            |document: &output::Document| trace.add_object(document, &document.value, &Default::default());
        let objects = documents.iter().map(add).collect();
        Ok((trace, objects))
    })
}
