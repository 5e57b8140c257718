//! `ken render` of a repository: each target as valid manifests.

use std::path::PathBuf;

use ken::codes::NO_OBJECTS;
use ken::{Diagnostic, Format, Json, Rules};
use ken_host::{Invocation, Messages, Outcome};
use ken_project::{Request, reads};
use ken_review::{Objects, origins};

use crate::assemble::{Insight, Trail, assemble, open_program};
use crate::checkout::documents_of_text;
use crate::codes::BAD_SUBSTITUTION;
use crate::flux::variables::UNKNOWN;
use crate::judge::judge;
use crate::repository::Repository;
use crate::select::Selection;
use crate::target::{Certainty, Target};

/// The manifests of each target.
pub struct Renders {
    /// Each target's name and its stream of YAML, in the order of the names.
    pub streams: Vec<(String, String)>,
    /// What was asked for.
    pub selection: Selection,
}

/// One target, as a report takes it.
pub struct Reviewed {
    /// The target's name.
    pub name: String,
    /// Whether a list of targets was asked for.
    pub is_in_list: bool,
    /// Its objects, which have passed the whole gate.
    pub objects: Objects,
    /// The objects as YAML.
    pub output: String,
    /// The program, if the target is a single KCL program.
    pub program: Option<ProgramTarget>,
    pub(crate) insight: Insight,
}

/// A target that is one KCL program.
pub struct ProgramTarget {
    /// Its flags, with those of ken.yaml.
    pub flags: Invocation,
    /// The request that opens the program.
    pub request: Request,
    /// The real folder of its module.
    pub module: PathBuf,
    /// The names of its arguments.
    pub arguments: Vec<String>,
}

impl Renders {
    /// All the targets as one text. In YAML, each of a list of targets starts with a comment that names it.
    pub fn text(&self, format: Format) -> String {
        if format == Format::Json {
            let items: Json = self
                .streams
                .iter()
                .flat_map(|(_, stream)| documents_of_text(stream).unwrap_or_default())
                .collect();
            return format!(
                "{:#}\n",
                serde_json::json!({"apiVersion": "v1", "kind": "List", "items": items})
            );
        }
        let section = |(name, stream): &(String, String)| {
            if self.selection.is_list {
                format!("# target: {}\n{stream}", name.escape_debug())
            } else {
                stream.clone()
            }
        };
        self.streams.iter().map(section).collect::<Vec<_>>().join("---\n")
    }
}

impl Repository {
    /// Renders every target, or none. With `annotate`, each field has its source as a comment.
    pub fn render(&self, annotate: bool, messages: &mut Messages) -> Outcome<Renders> {
        let streams = self.each_new_target(messages, |target, trail| {
            if target.is_program() && self.new.checkout.charts.is_none() {
                return self.render_program(target, annotate, trail);
            }
            let Reviewed { objects, output, .. } = self.review(target, trail)?;
            refuse_unknown_values(&objects)?;
            if annotate {
                Ok(ken_review::explain::annotate(&output, &objects.items, &self.new.checkout.host.sources)?)
            } else {
                Ok(output)
            }
        })?;
        Ok(Renders { streams, selection: self.new.selection.clone() })
    }

    /// As [`Repository::render`], as JSON that has the source of each field.
    pub fn render_with_origins(&self, messages: &mut Messages) -> Outcome<String> {
        let targets = self.review_each(messages, |Reviewed { name, objects, .. }, _| {
            refuse_unknown_values(&objects)?;
            Ok(origins::target(&name, &objects, &self.new.checkout.host.sources))
        })?;
        Ok(origins::document(targets.into_iter().map(|(_, target)| target)))
    }

    /// Calls `work` for each target, on the thread that made the target's objects.
    pub fn review_each<R: Send>(
        &self,
        messages: &mut Messages,
        work: impl Fn(Reviewed, &mut Messages) -> Outcome<R> + Sync,
    ) -> Outcome<Vec<(String, R)>> {
        self.each_new_target(messages, |target, trail| work(self.review(target, trail)?, &mut trail.messages))
    }

    fn each_new_target<R: Send>(
        &self,
        messages: &mut Messages,
        work: impl Fn(&Target, &mut Trail) -> Outcome<R> + Sync,
    ) -> Outcome<Vec<(String, R)>> {
        // A wrong flag is told once, and not as a fault of each target.
        self.validator(None, &mut messages.diagnostics)?;
        let finished =
            self.each_target(messages, |job, trail| job.new.as_ref().map(|new| work(new, trail)).transpose());
        let finished = finished.or_fail(messages)?;
        let results: Vec<_> =
            finished.results.into_iter().filter_map(|(name, result)| Some((name, result?))).collect();
        if results.is_empty() && !(self.new.selection.is_list && self.new.checkout.flags.options.allow_empty)
        {
            let fault = self.nothing_found("KCL file, Kustomization or Flux object");
            return Err(fault.hint("name a `.k` file or a folder that holds some, or write `FOLDER/...` for every project below").into());
        }
        let plain = self
            .new
            .areas
            .iter()
            .flat_map(|area| area.survey.manifests.iter().filter(|file| area.is_loose(file, true)));
        let is_rendered = |file: &PathBuf| {
            self.new.checkout.text(file).is_ok_and(|text| crate::output_dir::Stamp::of(text.text()).is_some())
        };
        let left = plain.filter(|file| !finished.reads.contains(file) && !is_rendered(file)).count();
        if left > 0 && self.new.selection.is_list {
            messages.notes.push(format!(
                "left out: {left} plain manifest{}, which no target applies",
                if left == 1 { "" } else { "s" }
            ));
        }
        self.finish()?;
        Ok(results)
    }

    /// A program alone is rendered as `ken render` does it, without keeping its objects.
    fn render_program(&self, target: &Target, annotate: bool, trail: &mut Trail) -> Outcome<String> {
        let checkout = &self.new.checkout;
        let validator = self.validator(Some(target), &mut trail.messages.diagnostics)?;
        let (report, read) = reads::during(|| -> Outcome<_> {
            let request = checkout.request(target.flags.as_ref())?;
            let mut project = open_program(checkout, target, &request, &target.programs[0], validator)?;
            project.options.format = Format::Yaml;
            Ok(if annotate { project.render_annotated() } else { project.render() })
        });
        trail.reads = read;
        let output = trail.messages.output_of(report?)?;
        trail.is_empty = output.trim().is_empty();
        Ok(output)
    }

    pub(crate) fn review(&self, target: &Target, trail: &mut Trail) -> Outcome<Reviewed> {
        let checkout = &self.new.checkout;
        let validator = self.validator(Some(target), &mut trail.messages.diagnostics)?;
        // A program's output is what it prints, as for `ken render` in its folder.
        let target = &Target { follows: !target.is_program(), ..target.clone() };
        let mut assembly = assemble(checkout, target, validator, true, trail)?;
        self.warn_of_unopened(&assembly, trail);
        let program = assembly.program.take();
        let judged = judge(assembly, checkout, Rules::Full, trail)?;
        trail.is_empty = judged.objects.items.is_empty();
        if trail.is_empty && target.certainty == Certainty::Named && !checkout.flags.options.allow_empty {
            let fault = Diagnostic::error(NO_OBJECTS, format!("{} gives no Kubernetes object", target.name));
            return Err(fault.hint("empty output would prune a whole application; if that is what you want, pass --allow-empty").into());
        }
        let written = || ken_yaml::write::stream(judged.objects.items.iter().map(|object| &object.data));
        let output =
            judged.output.unwrap_or_else(|| written().strip_prefix("---\n").unwrap_or_default().to_owned());
        let program = match program {
            Some((module, arguments)) => {
                let request = Request {
                    entries: target.programs[0].clone(),
                    ..checkout.request(target.flags.as_ref())?
                };
                Some(ProgramTarget {
                    flags: checkout.invocation(target.flags.as_ref()),
                    request,
                    module,
                    arguments,
                })
            }
            None => None,
        };
        Ok(Reviewed {
            name: target.name.clone(),
            is_in_list: self.new.selection.is_list,
            objects: judged.objects,
            output,
            program,
            insight: judged.insight,
        })
    }
}

/// Fails at the first variable that only a cluster can fill in.
fn refuse_unknown_values(objects: &Objects) -> Outcome {
    if let Some((object, unknown)) = objects
        .items
        .iter()
        .find_map(|object| Some((object, object.unchecked.iter().find(|field| field.reason == UNKNOWN)?)))
    {
        let message = format!("{}: cannot be rendered, as {UNKNOWN}", object.identity().title());
        let fault = Diagnostic::error(BAD_SUBSTITUTION, message)
            .at(object.place_of(&unknown.path), "")
            .with_path(unknown.path.clone());
        return Err(fault
            .hint("only Flux can apply it: render the folder of its Kustomization to keep the variable")
            .without_excerpts()
            .into());
    }
    Ok(())
}
