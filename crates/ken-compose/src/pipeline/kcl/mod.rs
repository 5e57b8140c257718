//! A KCL step, run in this process by the code that ken-crossplane runs it with.

mod embedded;
mod load;

use std::collections::BTreeMap;
use std::sync::Arc;

use ken::{Compiled, Diagnostic, Options};
use ken_crossplane::source::Loaded;
use ken_eval::Meter;
use ken_eval::output::Document;
use ken_function::proto::{RunFunctionRequest, RunFunctionResponse};
use ken_function::{Input, Redactor};
use ken_review::explain::Explanation;
use ken_source::{SourceFile, Span};
use ken_types::{PackageId, Program};
use ken_validate::FieldPath;

use self::embedded::Embedding;
use super::Log;
use crate::read::composition::Step;

const OPTION: &str = "option(";

pub struct Kcl {
    input: Input,
    options: Options,
    compiled: Compiled,
    embedding: Embedding,
    /// Holds a download's folder.
    _loaded: Loaded,
}

/// One call, with the values that know where their fields were set.
pub struct KclRun {
    options: Options,
    pub items: Vec<Document>,
    /// The items that went into each composed resource, and without a key into the XR.
    pub parts: BTreeMap<Option<String>, Vec<Document>>,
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

    pub fn call(
        &self,
        step: Step,
        request: &RunFunctionRequest,
        log: &mut Log,
    ) -> Result<(RunFunctionResponse, KclRun), Vec<Diagnostic>> {
        let place = |diagnostics: Vec<Diagnostic>| {
            let place = |it: Diagnostic| {
                if it.labels.is_empty() { it.at(step.place(), "") } else { self.embedding.diagnostic(it) }
            };
            diagnostics.into_iter().map(place).collect::<Vec<_>>()
        };
        let options = self
            .input
            .options(request, self.options.clone())
            .map_err(|failure| place(failure.diagnostics))?;
        let evaluated = self.compiled.evaluate(&options, |_, outcome, _| ken_krm::items(outcome, &options));
        if !evaluated.printed.is_empty() {
            log.printed += &Redactor::of(request).text(&evaluated.printed);
        }
        let Some(items) = evaluated.value else { return Err(place(evaluated.diagnostics)) };
        log.diagnostics.extend(place(evaluated.diagnostics));

        let documents = items.iter().map(|item| item.document.clone()).collect();
        let answer = ken_function::respond(request, &self.input, items, &self.program().sources);
        let answer = answer.map_err(|failure| place(failure.diagnostics))?;
        let composed = answer.composed.into_iter().map(|(key, composed)| (Some(key), composed.documents));
        let parts = composed.chain([(None, answer.composite_documents)]).collect();
        Ok((answer.response, KclRun { options, items: documents, parts }))
    }

    pub fn place_of(&self, document: &Document, field: &FieldPath) -> Span {
        self.embedding.span(ken::place_of(document, &self.as_far_as_written(document, field)))
    }

    /// All that the program is given has the place of the `option` call. The line that hands it on says more.
    fn as_far_as_written(&self, document: &Document, field: &FieldPath) -> FieldPath {
        let is_given = |field: &FieldPath| {
            let start = ken::place_of(document, field).start;
            self.program().sources.snippet(Span::new(start, start + OPTION.len() as u32)) == OPTION
        };
        let mut field = field.clone();
        while field.steps().len() > 1 && is_given(&field) {
            field.0.pop();
        }
        field
    }

    /// The faults of `document` that no longer show once it is data.
    pub fn hidden_faults(&self, document: &Document) -> Vec<Diagnostic> {
        let faults = ken::parts::hidden_faults(document, &mut Meter::new(self.options.limits));
        faults
            .unwrap_or_else(|error| vec![*error])
            .into_iter()
            .map(|it| self.embedding.diagnostic(it))
            .collect()
    }

    /// How `field` of `document`, which is one of the items of `run`, got its value.
    pub fn history(
        &self,
        run: &KclRun,
        document: &Document,
        field: &FieldPath,
    ) -> Result<Explanation, Box<Diagnostic>> {
        let address = |document: &Document| document.value.as_dict().map(std::ptr::from_ref);
        let position = run.items.iter().position(|item| address(item) == address(document));
        let field = self.as_far_as_written(document, field);
        let history = ken::parts::history(self.program(), &run.options, &field, |outcome| {
            let items = ken_krm::items(outcome, &run.options)?;
            Ok(position.and_then(|at| items.into_iter().nth(at)).map(|item| item.document))
        });
        let mut history = history.map_err(|error| self.embedding.diagnostic(*error))?;
        let Explanation { set_at, overrode, sources, conditions, checks, .. } = &mut history;
        let facts = overrode.iter_mut().chain(sources).chain(conditions).chain([set_at]);
        facts.map(|fact| &mut fact.span).chain(checks).for_each(|span| *span = self.embedding.span(*span));
        Ok(history)
    }
}
