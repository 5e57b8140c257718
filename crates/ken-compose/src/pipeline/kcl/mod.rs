//! A KCL step, run in this process by the code that ken-crossplane runs it with.

mod embedded;
mod load;
mod open;

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use ken::gate::{ImportedCrds, Written, place_of};
use ken::{Compiled, Diagnostic, History, Object, Options};
use ken_eval::output::Document;
use ken_eval::trace::{Depth, Trace};
use ken_eval::value::Origin;
use ken_function::proto::{RunFunctionRequest, RunFunctionResponse};
use ken_function::{Input, Redactor};
use ken_host::source::Loaded;
use ken_review::explain::Explanation;
use ken_source::provenance::{FieldId, Provenance, Traced};
use ken_source::{FieldPath, SourceFile, Span};
use ken_types::{PackageId, Program};

use self::embedded::Embedding;
pub use self::load::SourceOf;
pub use self::open::Programs;
use super::Log;
use crate::part::Part;
use crate::read::composition::Step;

/// The compiled program of a KCL step.
pub struct Kcl {
    input: Input,
    options: Options,
    compiled: Compiled,
    embedding: Embedding,
    /// Holds a download's folder.
    _loaded: Option<Loaded>,
}

/// One call, with the values that know where their fields were set.
pub struct KclRun {
    options: Options,
    pub items: Vec<Document>,
    /// The items that went into the XR and into each composed resource.
    pub parts: BTreeMap<Part<String>, Vec<Document>>,
    /// The items that gave connection details, requirements and context.
    pub meta: Vec<Object>,
    /// The objects that the program made and did not give.
    pub lost: Vec<Diagnostic>,
    argument_reads: Vec<Origin>,
    /// The provenance of the call and of each of its items, once somebody has asked.
    traced: OnceCell<Option<(Rc<Provenance>, Vec<FieldId>)>>,
}

impl KclRun {
    /// The position of `document` among the items.
    fn position_of(&self, document: &Document) -> Option<usize> {
        let address = |document: &Document| document.value.as_dict().map(std::ptr::from_ref);
        self.items.iter().position(|item| address(item) == address(document))
    }

    /// The longest prefix of `field` that the program wrote itself. Every input has the place of the `option` call, and
    /// the line that passes it on says more.
    fn as_far_as_written(&self, document: &Document, field: &FieldPath) -> FieldPath {
        let mut field = field.clone();
        while field.steps().len() > 1 && self.argument_reads.contains(&place_of(document, &field).into()) {
            field.0.pop();
        }
        field
    }
}

impl Kcl {
    pub fn program(&self) -> &Program {
        self.compiled.program()
    }

    /// The files of the program, by their virtual paths, other than inline code.
    pub fn files(&self) -> impl Iterator<Item = (&str, &Arc<SourceFile>)> {
        let files = self.program().packages.iter().flat_map(|package| &package.files);
        let is_inline = |file: &SourceFile| self.embedding.span(file.span()) != file.span();
        files.map(|file| (file.path.as_str(), &file.source)).filter(move |(_, file)| !is_inline(file))
    }

    /// Whether the program's own files, and not those that it imports, have `word` in them.
    pub fn mentions(&self, word: &str) -> bool {
        self.program().package(PackageId::MAIN).files.iter().any(|file| file.source.text().contains(word))
    }

    /// Evaluates the program on `request`, and applies its output as the function would.
    pub fn call(
        &self,
        step: Step,
        request: &RunFunctionRequest,
        log: &mut Log,
    ) -> Result<(RunFunctionResponse, KclRun), Vec<Diagnostic>> {
        let place = |diagnostics: Vec<Diagnostic>| {
            let place = |diagnostic: Diagnostic| {
                if diagnostic.labels.is_empty() {
                    diagnostic.at(step.place(), "")
                } else {
                    self.embedding.diagnostic(diagnostic)
                }
            };
            diagnostics.into_iter().map(place).collect::<Vec<_>>()
        };
        let options = self
            .input
            .options(request, self.options.clone())
            .map_err(|failure| place(failure.diagnostics))?;
        let evaluated = self.compiled.evaluate(&options, |_, outcome, _| ken_krm::output(outcome, &options));
        if !evaluated.printed.is_empty() {
            log.printed += &Redactor::of(request).text(&evaluated.printed);
        }
        let Some(ken_krm::Output { items, mut lost, argument_reads }) = evaluated.value else {
            return Err(place(evaluated.diagnostics));
        };
        log.diagnostics.extend(place(evaluated.diagnostics));
        self.input.weigh_lost(request, &mut lost);

        let documents = items.iter().flat_map(Written::documents_of).cloned().collect();
        let answer = ken_function::respond(request, &self.input, items)
            .map_err(|failure| place(failure.diagnostics))?;
        let composed = answer.composed.iter().map(|(key, resource)| (Part::Resource(key.clone()), resource));
        let parts = composed.chain([(Part::Composite, &answer.composite)]);
        let parts = parts.map(|(part, object)| (part, Written::documents_of(object).to_vec())).collect();
        Ok((
            answer.response,
            KclRun {
                options,
                items: documents,
                parts,
                meta: answer.meta,
                lost,
                argument_reads,
                traced: OnceCell::new(),
            },
        ))
    }

    pub fn imported_crds(&self) -> ImportedCrds<'_> {
        self.compiled.imported_crds()
    }

    /// `diagnostic`, with its places in inline code moved to the Composition that holds the code.
    pub fn in_composition(&self, diagnostic: Diagnostic) -> Diagnostic {
        self.embedding.diagnostic(diagnostic)
    }

    pub fn place_of(&self, run: &KclRun, document: &Document, field: &FieldPath) -> Span {
        self.embedding.span(place_of(document, &run.as_far_as_written(document, field)))
    }

    /// How `field` of `document`, which is one of the items of `run`, got its value.
    pub fn history(
        &self,
        run: &KclRun,
        document: &Document,
        field: &FieldPath,
    ) -> Result<Explanation, Box<Diagnostic>> {
        let (trace, items) =
            self.trace(run, Depth::History).map_err(|error| self.embedding.diagnostic(*error))?;
        let Some(item) = run.position_of(document).and_then(|position| items.get(position)) else {
            return Ok(Explanation::default());
        };
        let mut history = History::new(trace).explain(*item, &run.as_far_as_written(document, field));
        history.checks.iter_mut().for_each(|check| *check = self.embedding.span(*check));
        Ok(history)
    }

    /// The provenance of `document`, which is one of the items of `run`. The first question has `place_inputs` amend it.
    pub fn traced(
        &self,
        run: &KclRun,
        document: &Document,
        place_inputs: impl FnOnce(&mut Provenance),
    ) -> Option<Traced> {
        let traced = run.traced.get_or_init(|| {
            let (Trace { mut provenance, .. }, items) = self.trace(run, Depth::Places).ok()?;
            place_inputs(&mut provenance);
            Some((Rc::new(provenance), items))
        });
        let (provenance, items) = traced.as_ref()?;
        Some(Traced { provenance: Rc::clone(provenance), field: *items.get(run.position_of(document)?)? })
    }

    /// Makes the call of `run` again, with a tracer.
    fn trace(&self, run: &KclRun, depth: Depth) -> ken_eval::Result<(Trace, Vec<FieldId>)> {
        let (mut trace, items) = ken::trace_documents(self.program(), &run.options, depth, |outcome| {
            let items = ken_krm::output(outcome, &run.options)?.items;
            Ok(items.iter().flat_map(Written::documents_of).cloned().collect())
        })?;
        trace.provenance.move_spans(|span| self.embedding.span(span));
        Ok((trace, items))
    }
}
