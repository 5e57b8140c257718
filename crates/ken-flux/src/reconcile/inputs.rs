//! What a run reads with the controller's rights: its source, the runs before it, and its arguments.

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde_json::Value as Json;

use super::Attempt;
use crate::api::reason::{ACCESS_DENIED, ARTIFACT_FAILED, DEPENDENCY_NOT_READY, RECONCILIATION_FAILED};
use crate::api::{ArgumentsReference, KIND, Key};
use crate::cluster::{Error, Path};
use crate::failure::{Failure, Retry};
use crate::runtime::{DEPENDENCIES, Input, Seen, as_dependency};
use crate::secrecy::Arguments;
use crate::source::{self, Artifact};
use ken_object::json::{entries, meta, text};

/// Decodes a base64 value of a Secret or a ConfigMap. An invalid value gives no bytes.
pub fn decode(value: &Json) -> Vec<u8> {
    BASE64.decode(text(value)).unwrap_or_default()
}

impl Attempt<'_> {
    /// The current artifact of `source`.
    pub(super) async fn artifact(&self, source: &Input) -> Result<Artifact, Failure> {
        self.allow(source)?;
        let fail = |why: &str| Failure::new(ARTIFACT_FAILED, format!("the source {source} {why}"));
        let known = source::KINDS.iter().find(|(kind, _)| *kind == source.kind);
        let (_, plural) = known.ok_or_else(|| fail("is of a kind that has no artifact"))?;
        let path = Path::new(source::GROUP, source::VERSION, plural, &source.key);
        let object = self.read(source, path, ARTIFACT_FAILED, Artifact::version_in).await?;
        let artifact = Artifact::of(&object.ok_or_else(|| fail("was not found"))?);
        artifact.ok_or_else(|| fail("has no artifact yet").retried(Retry::Dependency))
    }

    /// Fails unless every dependency is ready. One that has the same source must also have applied this revision.
    pub(super) async fn check_dependencies(
        &self,
        source: &Input,
        artifact: &Artifact,
    ) -> Result<(), Failure> {
        for reference in &self.run.spec.depends_on {
            let input = Input::of_dependency(&self.run, reference);
            self.allow(&input)?;
            let fail = |why: &str| {
                let name = if input.kind == KIND { input.key.to_string() } else { input.to_string() };
                Failure::new(DEPENDENCY_NOT_READY, format!("the dependency {name} {why}"))
            };
            let known = DEPENDENCIES.iter().find(|known| known.kind == input.kind);
            let known = known.ok_or_else(|| fail("is of a kind that no run can wait for"))?;
            self.controller.dependencies.watch(known);
            let path = Path::new(known.group, known.version, known.plural, &input.key);
            let progress = |object: &Json| as_dependency(object).progress();
            let object = self.read(&input, path, DEPENDENCY_NOT_READY, progress).await;
            let object = object.map_err(|failure| failure.retried(Retry::Dependency))?;
            let why = match object.as_ref().map(as_dependency) {
                None => "was not found",
                Some(other) if !other.is_ready() => "is not ready",
                Some(other)
                    if Input::source_of(&other) == *source
                        && other.status.last_applied_revision.as_ref() != Some(&artifact.revision) =>
                {
                    "has not applied this revision yet"
                }
                Some(_) => {
                    self.controller.runs.record(&self.run.key(), &input, Seen::Enough);
                    continue;
                }
            };
            return Err(fail(why).retried(Retry::Dependency));
        }
        Ok(())
    }

    /// Collects the program's arguments from `argumentsReferences`, and then from `config.arguments`.
    pub(super) async fn arguments(&self) -> Result<Arguments, Failure> {
        let mut arguments = Arguments::default();
        let fail = |message: String| Failure::new(RECONCILIATION_FAILED, message);
        for ArgumentsReference { kind, name, optional } in &self.run.spec.arguments_references {
            let object = match self.read_local(kind, name).await? {
                Some(object) => object,
                None if *optional => continue,
                None => return Err(fail(format!("the {kind} {name} of argumentsReferences was not found"))),
            };
            let is_secret = kind == "Secret";
            for (field, is_encoded) in [("data", is_secret), ("binaryData", true)] {
                for (key, value) in entries(&object[field]) {
                    let bytes = if is_encoded { decode(value) } else { text(value).into() };
                    match String::from_utf8(bytes) {
                        Ok(value) => arguments.push(key.clone(), value, is_secret),
                        // A lossy conversion, or omitting the key, would apply a wrong value.
                        Err(_) => arguments.withhold(key.clone()),
                    }
                }
            }
        }
        for (index, written) in self.run.spec.config.arguments.iter().enumerate() {
            let split = written.split_once('=').filter(|(name, _)| !name.is_empty());
            let (name, value) =
                split.ok_or_else(|| fail(format!("config.arguments[{index}] is not NAME=VALUE")))?;
            arguments.push(name.to_owned(), value.to_owned(), false);
        }
        Ok(arguments)
    }

    /// A ConfigMap or a Secret in the run's own namespace.
    pub(super) async fn read_local(&self, kind: &str, name: &str) -> Result<Option<Json>, Failure> {
        let input = Input::new(kind, Key::new(&self.run.metadata.namespace, name));
        let path = Path::core(if kind == "Secret" { "secrets" } else { "configmaps" }, &input.key);
        self.read(&input, path, RECONCILIATION_FAILED, |object| meta(object, "resourceVersion").to_owned())
            .await
    }

    /// Reads an input, and notes its version so that only a change wakes the run.
    async fn read(
        &self,
        input: &Input,
        path: Result<Path, Error>,
        reason: &'static str,
        version: impl Fn(&Json) -> String,
    ) -> Result<Option<Json>, Failure> {
        // A forecast reads on behalf of another run. The run itself has not seen the input, and must still be woken.
        let record = |seen: Seen| {
            if !self.is_forecast {
                self.controller.runs.record(&self.run.key(), input, seen);
            }
        };
        record(Seen::Nothing);
        let object = async { self.controller.cluster.get(&path?).await }.await;
        let object =
            object.map_err(|error| Failure::request(reason, format_args!("cannot read {input}"), &error))?;
        record(object.as_ref().map_or(Seen::Absent, |object| Seen::Version(version(object))));
        Ok(object)
    }

    fn allow(&self, input: &Input) -> Result<(), Failure> {
        if self.controller.flags.no_cross_namespace_refs && input.key.namespace != self.run.metadata.namespace
        {
            let message =
                format!("cannot use {input}: --no-cross-namespace-refs keeps a run to its own namespace");
            return Err(Failure::new(ACCESS_DENIED, message));
        }
        Ok(())
    }
}
