//! The KRM function: resources in, a program over those that match, resources out. See `docs/hooks.md`.

pub mod codes;
mod comments;
mod compare;
mod merge;
mod private;
mod read;
mod resource;
mod results;
mod run;
#[cfg(test)]
mod tests;
mod tracking;
mod write;

use ken::{Compiled, Diagnostic, Input, Options, SourceMap, Validator};
use ken_review::Secrets;
use ken_source::{SourceFile, Span};
use ken_validate::FieldPath;
use serde_json::{Value as Json, json};

use self::comments::Comments;
use self::read::Wrapper;
use self::resource::Resource;
use self::results::Finding;
pub use self::run::KclRun;
use self::write::Writer;
use crate::Item;

type Result<T> = std::result::Result<T, Box<Diagnostic>>;

/// The resources of one input, as the programs so far have left them.
pub struct Stream<'a> {
    file: &'a SourceFile,
    wrapper: Option<Wrapper<'a>>,
    /// As they came in.
    given: Vec<Resource<'a>>,
    resources: Vec<Resource<'a>>,
    findings: Vec<Finding>,
    printed: String,
}

#[non_exhaustive]
pub struct Finished {
    /// After an error, only a `ResourceList` has one: its items as they came, and the `results`.
    pub output: Option<String>,
    pub diagnostics: Vec<Diagnostic>,
    pub printed: String,
}

impl<'a> Stream<'a> {
    /// Reads a `ResourceList`, a `List`, or a stream of documents.
    pub fn read(file: &'a SourceFile) -> Result<Stream<'a>> {
        let (wrapper, given) = read::read(file)?;
        Ok(Stream {
            file,
            wrapper,
            resources: given.clone(),
            given,
            findings: Vec::new(),
            printed: String::new(),
        })
    }

    pub fn is_empty(&self) -> bool {
        self.resources.is_empty()
    }

    /// The `functionConfig`, or else the `KCLRun`s among the resources. Those are removed in either case.
    pub fn take_runs(&mut self) -> Result<Vec<KclRun>> {
        let listed: Vec<_> = self.resources.extract_if(.., |it| KclRun::is_one(&it.data)).collect();
        match self.wrapper.as_ref().and_then(|wrapper| wrapper.config.as_ref()) {
            Some(config) => Ok(vec![KclRun::read(config)?]),
            None => listed.iter().filter_map(|it| Some(KclRun::read(&it.original.as_ref()?.node))).collect(),
        }
    }

    pub fn report(&mut self, diagnostics: impl IntoIterator<Item = Diagnostic>) {
        self.findings.extend(diagnostics.into_iter().map(Finding::general));
    }

    pub fn has_failed(&self) -> bool {
        self.findings.iter().any(|finding| finding.diagnostic.is_error())
    }

    /// Replaces the resources that `run` matches with what its program makes of them.
    pub fn apply(&mut self, run: &KclRun, input: &Input, mut options: Options) {
        let matched = self.resources.iter().enumerate().filter(|(_, it)| run.matches(&it.data));
        let (positions, shown): (Vec<_>, Vec<_>) =
            matched.map(|(position, it)| (position, tracking::numbered(&it.data, position))).unzip();
        // A resource that came without a type may leave without one.
        let all_have_types = shown.iter().all(|data| !resource::identity(data)[..2].contains(&""));
        let shown = Json::Array(shown);
        run.add_options(&shown, &mut options);
        let evaluated = match Compiled::new(input, &options.overrides) {
            Ok(compiled) => compiled.evaluate(&options, |_, outcome, _| {
                let mut items = crate::items(outcome, &options)?;
                // A program without public variables gives an empty dict.
                items.retain(|item| item.data != json!({}));
                private::restore(&mut items, &shown, options.limits)?;
                let is_strict = |item: &&Item| item.is_implied() || all_have_types;
                items.iter().filter(is_strict).try_for_each(resource::require_type)?;
                Ok(items)
            }),
            Err(errors) => return self.report(errors),
        };
        self.printed += &evaluated.printed;
        self.report(evaluated.diagnostics);
        let Some(items) = evaluated.value else { return };
        if items.is_empty() && !positions.is_empty() {
            let message =
                format!("the program gives no resources, which removes the {} it was given", positions.len());
            let hint = "a program that only validates must end with `items = option(\"items\")`";
            self.report([Diagnostic::warning(codes::RESOURCES_REMOVED, message).hint(hint)]);
        }
        self.resources =
            merge::merge(std::mem::take(&mut self.resources), &positions, items, options.sort_keys);
    }

    /// Checks each resource as the API server would, but for those that are marked as local configuration.
    pub fn validate(&mut self, mut validator: Validator) {
        for resource in &self.resources {
            validator.add_definition(&resource.data);
        }
        for resource in self.resources.iter().filter(|it| !tracking::is_local(&it.data)) {
            // To the API server, a `yes` that was left as it was written is true.
            let written = Writer::new(self.file, Comments::default()).document(resource);
            let report = validator.validate(compare::as_applied(&written).as_ref().unwrap_or(&resource.data));
            for fault in report.faults {
                let (place, path) = (resource.place_of(&fault.path), fault.path.clone());
                self.findings.push(Finding::about(resource, &path, fault.into_diagnostic(place, "")));
            }
            for gap in report.unchecked {
                let warning =
                    Diagnostic::warning(ken::codes::NOT_CHECKED, format!("not checked: {}", gap.reason));
                self.findings.push(Finding::about(resource, &gap.path, warning));
            }
        }
    }

    /// Writes the resources in the form in which they came.
    pub fn finish(mut self, sources: &SourceMap) -> Finished {
        self.hide_secrets();
        if self.has_failed() {
            self.resources = self.given.clone();
            // Kustomize gives a generator its own configuration as an item.
            for run in self.resources.iter_mut().filter(|it| KclRun::is_one(&it.data)) {
                run.data = run::without_credentials(run.data.take());
            }
        }
        let takes_results = self.wrapper.as_ref().is_some_and(Wrapper::is_resource_list);
        let output = (takes_results || !self.has_failed()).then(|| self.write(sources));
        let diagnostics = self.findings.into_iter().map(|finding| finding.diagnostic).collect();
        Finished { output, diagnostics, printed: self.printed }
    }

    /// Programs put whole resources into their messages.
    fn hide_secrets(&mut self) {
        if self.findings.is_empty() && self.printed.is_empty() {
            return;
        }
        let object = |it: &Resource| ken_review::Object::new(it.data.clone(), |_: &FieldPath| Span::NONE);
        let secrets = Secrets::of(&self.given.iter().chain(&self.resources).map(object).collect::<Vec<_>>());
        self.printed = secrets.scrub_words(&self.printed);
        self.findings.iter_mut().for_each(|finding| finding.scrub(&secrets, self.file));
    }

    fn write(&self, sources: &SourceMap) -> String {
        let originals = self.given.iter().filter_map(|it| Some(&it.original.as_ref()?.node));
        let config = self.wrapper.as_ref().and_then(|wrapper| wrapper.config.as_ref());
        let mut writer = Writer::new(self.file, Comments::of(self.file, originals.chain(config)));
        let Some(wrapper) = &self.wrapper else {
            return self.resources.iter().map(|it| writer.document(it)).collect::<Vec<_>>().join("---\n");
        };
        let mut text = writer.plain(&json!({"apiVersion": wrapper.api_version, "kind": wrapper.kind}));
        text += if self.resources.is_empty() { "items: []\n" } else { "items:\n" };
        text.extend(self.resources.iter().map(|it| writer.item(it)));
        if let Some(config) = config {
            text += &writer.plain(&json!({"functionConfig": run::without_credentials(config.to_json())}));
        }
        if wrapper.is_resource_list() && !self.findings.is_empty() {
            let results: Json = self.findings.iter().map(|finding| finding.result(sources)).collect();
            text += &writer.plain(&json!({"results": results}));
        }
        text
    }
}
