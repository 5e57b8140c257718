//! The KRM function: resources in, a program over those that match, resources out. See `docs/hooks.md`.

pub mod codes;
mod comments;
mod compare;
mod job;
mod merge;
mod read;
mod resource;
mod results;
mod run;
#[cfg(test)]
mod tests;
mod tracking;
mod write;

use ken::gate::{Candidate, Gate};
use ken::policy::Policies;
use ken::{Compiled, Diagnostic, Input, Limits, Options, Rules, SourceMap, Validator};
use ken_object::{Identity, Object, Secrets, json};
use ken_source::SourceFile;
use serde_json::{Value as Json, json};

use self::comments::Comments;
pub use self::job::{Job, NamedProgram, Opened};
use self::read::Wrapper;
use self::resource::Resource;
use self::results::Finding;
pub use self::run::KclRun;
use self::write::Writer;

type Result<T> = std::result::Result<T, Box<Diagnostic>>;

/// The resources of one input, as the programs so far have left them.
pub struct Stream<'a> {
    file: &'a SourceFile,
    wrapper: Option<Wrapper<'a>>,
    /// The resources as they came in.
    given: Vec<Resource<'a>>,
    resources: Vec<Resource<'a>>,
    /// The programs that have run. Their imports may hold CRDs.
    programs: Vec<Compiled>,
    /// The faults about objects that the programs made and did not output.
    lost: Vec<Diagnostic>,
    findings: Vec<Finding>,
    printed: String,
}

/// The output and the messages of a whole call.
#[non_exhaustive]
pub struct Finished {
    /// After an error, only a `ResourceList` has an output: its items as they came, and the `results`.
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
            programs: Vec::new(),
            lost: Vec::new(),
            findings: Vec::new(),
            printed: String::new(),
        })
    }

    /// Whether no resource is left.
    pub fn is_empty(&self) -> bool {
        self.resources.is_empty()
    }

    /// The `functionConfig`, or else the `KCLRun`s among the resources. Those are removed in either case.
    pub fn take_runs(&mut self) -> Result<Vec<KclRun>> {
        let listed: Vec<_> =
            self.resources.extract_if(.., |resource| KclRun::is_one(&resource.data)).collect();
        match self.wrapper.as_ref().and_then(|wrapper| wrapper.config.as_ref()) {
            Some(config) => Ok(vec![KclRun::read(config)?]),
            None => listed
                .iter()
                .filter_map(|resource| Some(KclRun::read(&resource.original.as_ref()?.node)))
                .collect(),
        }
    }

    /// Adds diagnostics that are about no single resource.
    pub fn report(&mut self, diagnostics: impl IntoIterator<Item = Diagnostic>) {
        self.findings.extend(diagnostics.into_iter().map(Finding::general));
    }

    /// Whether any error has been reported.
    pub fn has_failed(&self) -> bool {
        self.findings.iter().any(|finding| finding.diagnostic.is_error())
    }

    /// Replaces the resources that `run` matches with what its program makes of them.
    pub fn apply(&mut self, run: &KclRun, input: &Input, mut options: Options) {
        let matched = self.resources.iter().enumerate().filter(|(_, resource)| run.matches(&resource.data));
        let (positions, shown): (Vec<_>, Vec<_>) = matched
            .map(|(position, resource)| (position, tracking::numbered(&resource.data, position)))
            .unzip();
        // A resource that came without a type may leave without one.
        let all_have_types = shown.iter().all(|data| !matches!(json::type_of(data), ("", _) | (_, "")));
        let shown = Json::Array(shown);
        run.add_options(&shown, &mut options);
        let program = match Compiled::new(input, &options.overrides) {
            Ok(program) => program,
            Err(errors) => return self.report(errors),
        };
        let mut says_nothing = false;
        let evaluated = program.evaluate(&options, |_, outcome, _| {
            let mut output = crate::output(outcome, &options)?;
            // A program without public variables gives an empty dict.
            says_nothing =
                matches!(&output.items[..], [only] if only.data == json!({}) && crate::is_implied(only));
            output.items.retain(|item| item.data != json!({}));
            let is_strict = |item: &&Object| crate::is_implied(item) || all_have_types;
            output.items.iter().filter(is_strict).try_for_each(resource::require_type)?;
            Ok(output)
        });
        self.programs.push(program);
        self.printed += &evaluated.printed;
        self.report(evaluated.diagnostics);
        let Some(crate::Output { items, lost, .. }) = evaluated.value else { return };
        self.lost.extend(lost);
        if items.is_empty() && !positions.is_empty() {
            self.report([resources_removed(positions.len(), says_nothing)]);
        }
        self.resources =
            merge::merge(std::mem::take(&mut self.resources), &positions, items, options.sort_keys);
    }

    /// Takes the resources through the gate. Without a `validator`, no schema is used.
    fn admit(
        &mut self,
        validator: Option<Validator>,
        policies: &Policies,
        limits: Limits,
        sources: &SourceMap,
    ) {
        let rules = if validator.is_some() { Rules::Full } else { Rules::WithoutSchemas };
        let mut gate = Gate::new(validator.unwrap_or_default(), rules, limits);
        self.programs.iter().for_each(|program| gate.add_imports(program.imported_crds()));
        gate.add_lost(std::mem::take(&mut self.lost));
        self.findings.extend(gate.take_diagnostics().into_iter().map(Finding::general));

        let objects: Vec<Object> =
            self.resources.iter().map(|resource| self.as_applied(resource, rules)).collect();
        gate.learn_all(&objects);
        for (resource, object) in self.resources.iter().zip(&objects) {
            let Identity { kind, namespace, name, .. } = object.identity();
            let parts: Vec<_> = [kind, namespace, name].into_iter().filter(|part| !part.is_empty()).collect();
            let subject = parts.join("/");
            if tracking::is_local(&object.data) {
                gate.inspect(&subject, object);
            } else {
                // A package may hold a base and its patches, each in a file of its own.
                let has_own_file = resource.original.is_some() && rules != Rules::Full;
                let file = if has_own_file { tracking::file(&object.data) } else { None };
                gate.admit(Candidate { object, subject: Some(&subject), owner: file.map(|(path, _)| path) });
            }
            let faults = gate.take_diagnostics().into_iter();
            self.findings.extend(faults.map(|fault| Finding::about(&object.data, fault)));
        }
        if !policies.is_empty() {
            let judgement = policies.judge(&self.deployed(), gate.validator(), sources);
            self.report(judgement.diagnostics);
        }
    }

    /// The resources that may reach a cluster. Only the tools that send a `ResourceList` hold back what is marked as
    /// local configuration. Helm applies that too.
    fn deployed(&self) -> Vec<Object> {
        let keeps_local = self.wrapper.as_ref().is_some_and(Wrapper::is_resource_list);
        let deployed =
            self.resources.iter().filter(|resource| !keeps_local || !tracking::is_local(&resource.data));
        deployed.map(|resource| self.as_applied(resource, Rules::Full)).collect()
    }

    /// The resource as kubectl would read its output. An unchanged `yes` is then true, which only schemas can notice.
    fn as_applied(&self, resource: &Resource, rules: Rules) -> Object {
        let written =
            (rules == Rules::Full).then(|| Writer::new(self.file, Comments::default()).document(resource));
        let applied = written.as_deref().and_then(compare::as_applied);
        resource.object(applied.unwrap_or_else(|| resource.data.clone()))
    }

    /// Takes the resources through the gate, and writes them in the form in which they came. With a `validator`,
    /// each that is not marked as local configuration is also checked as the API server would.
    pub fn finish(
        mut self,
        validator: Option<Validator>,
        policies: &Policies,
        limits: Limits,
        sources: &SourceMap,
    ) -> Finished {
        if !self.has_failed() {
            self.admit(validator, policies, limits, sources);
        }
        self.hide_secrets();
        if self.has_failed() {
            self.resources = self.given.clone();
            // Kustomize gives a generator its own configuration as an item.
            for run in self.resources.iter_mut().filter(|resource| KclRun::is_one(&resource.data)) {
                run.data = run::without_credentials(run.data.take());
            }
        }
        let takes_results = self.wrapper.as_ref().is_some_and(Wrapper::is_resource_list);
        let output = (takes_results || !self.has_failed()).then(|| self.write(sources));
        let diagnostics = self.findings.into_iter().map(|finding| finding.diagnostic).collect();
        Finished { output, diagnostics, printed: self.printed }
    }

    /// Masks secrets in all messages, since programs put whole resources into them.
    fn hide_secrets(&mut self) {
        if self.findings.is_empty() && self.printed.is_empty() {
            return;
        }
        let object = |resource: &Resource| Object::without_origins(resource.data.clone());
        let secrets = Secrets::of(&self.given.iter().chain(&self.resources).map(object).collect::<Vec<_>>());
        self.printed = secrets.scrub_words(&self.printed);
        let input = self.file.base()..=self.file.span().end;
        for Finding { diagnostic, .. } in &mut self.findings {
            secrets.mask_diagnostic(diagnostic);
            diagnostic.hide_excerpts |=
                diagnostic.labels.iter().any(|label| input.contains(&label.span.start));
        }
    }

    fn write(&self, sources: &SourceMap) -> String {
        let originals = self.given.iter().filter_map(|resource| Some(&resource.original.as_ref()?.node));
        let config = self.wrapper.as_ref().and_then(|wrapper| wrapper.config.as_ref());
        let mut writer = Writer::new(self.file, Comments::of(self.file, originals.chain(config)));
        let Some(wrapper) = &self.wrapper else {
            return self
                .resources
                .iter()
                .map(|resource| writer.document(resource))
                .collect::<Vec<_>>()
                .join("---\n");
        };
        let mut text = writer.plain(&json!({"apiVersion": wrapper.api_version, "kind": wrapper.kind}));
        text += if self.resources.is_empty() { "items: []\n" } else { "items:\n" };
        text.extend(self.resources.iter().map(|resource| writer.item(resource)));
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

/// An empty `items` may be meant. A program that `says_nothing` of its resources has most likely forgotten them.
fn resources_removed(count: usize, says_nothing: bool) -> Diagnostic {
    if says_nothing {
        let message = format!("the program has no `items`, which would remove the {count} it was given");
        return Diagnostic::error(codes::RESOURCES_REMOVED, message).hint(
            "to keep them, end it with `items = option(\"items\")`; to remove them, with `items = []`",
        );
    }
    let message = format!("the program gives no resources, which removes the {count} it was given");
    Diagnostic::warning(codes::RESOURCES_REMOVED, message)
}
