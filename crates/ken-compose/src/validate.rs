//! Would the cluster take what a pipeline made, and do with it what its author meant?

use std::collections::{HashMap, HashSet};

use ken::codes::{DUPLICATE_OBJECT, UNDEFINED_IN_TEXT};
use ken::{Diagnostic, Validator};
use ken_source::Span;
use ken_validate::codes::UNKNOWN_KIND;
use ken_validate::{FieldPath, Report, Step, Unchecked, crds_of_xrd};
use serde_json::Value as Json;

use crate::codes::{NO_EFFECT, RESOURCE_DELETED, WRONG_SCOPE};
use crate::composed::Rendering;
use crate::json::{entries, group, name, namespace, path, remove, set, text, title, type_of};
use crate::origin::Setter;
use crate::pipeline::Runner;

/// A cluster would have given the XR a uid, without which no reference to it is valid.
const STAND_IN_UID: &str = "00000000-0000-0000-0000-000000000000";

pub struct Checker<'a> {
    validator: &'a mut Validator,
    /// Knows XRDs as if status were no subresource, so that it is checked in full.
    statuses: Validator,
    /// The kinds whose definitions were looked for.
    sought: HashSet<String>,
    /// The named resources so far, each with its XR and its place.
    taken: HashMap<(String, String), (String, Span)>,
    names_composites: bool,
}

impl<'a> Checker<'a> {
    /// With several XRs, `names_composites` has each fault say which one it is of.
    pub fn new(validator: &'a mut Validator, names_composites: bool) -> Checker<'a> {
        let statuses = Validator::new(validator.kube_version());
        Checker { validator, statuses, sought: HashSet::new(), taken: HashMap::new(), names_composites }
    }

    /// Each fault, after what it is about.
    pub fn check(&mut self, rendering: &Rendering) -> Vec<(String, Diagnostic)> {
        for resource in rendering.resources.values() {
            self.validator.add_definition(resource);
        }
        let (composite, mut found) = (rendering.composite.title(), Vec::new());
        for key in rendering.keys() {
            let kind = Some(text(&rendering.part(key)["kind"]))
                .filter(|it| !it.is_empty())
                .unwrap_or("the resource");
            let (subject, faults) = match key {
                None => (composite.clone(), self.composite(rendering)),
                Some(key) if self.names_composites => {
                    (format!("{kind} `{key}` of {composite}"), self.resource(rendering, key))
                }
                Some(key) => (format!("{kind} `{key}`"), self.resource(rendering, key)),
            };
            for mut fault in hidden_faults(rendering, key).into_iter().chain(faults) {
                fault.hide_excerpts |= kind == "Secret";
                found.push((subject.clone(), fault));
            }
        }
        found
    }

    fn composite(&mut self, rendering: &Rendering) -> Vec<Diagnostic> {
        let (observed, shown) = (&rendering.composite.data, &rendering.shown);
        let mut faults = Vec::new();
        if let Some((field, _)) =
            entries(&shown["spec"]).find(|(key, value)| !value.is_null() && observed["spec"][key] != **value)
        {
            let warning = Diagnostic::warning(NO_EFFECT, "a function cannot change the `spec` of its XR");
            faults.push(
                warning
                    .at(rendering.place_of(None, &path(["spec", field])), "")
                    .hint("Crossplane applies only its `status`"),
            );
        }
        for (key, gone) in
            rendering.observed.iter().filter(|(key, _)| !rendering.resources.contains_key(*key))
        {
            let warning = Diagnostic::warning(
                RESOURCE_DELETED,
                format!("Crossplane would delete `{key}`, which no step composes"),
            );
            let new_keys = rendering.resources.keys().filter(|key| !rendering.observed.contains_key(*key));
            let mut warning = warning.at(gone.place(), title(&gone.data)).suggest(key, new_keys);
            warning.hide_excerpts = gone.data["kind"] == "Secret";
            faults.push(warning);
        }

        let Some(definition) = &rendering.composite.definition else { return faults };
        if self.statuses.is_namespaced(type_of(observed).0, type_of(observed).1).is_none() {
            for mut crd in crds_of_xrd(&definition.0.data) {
                let versions = crd.pointer_mut("/spec/versions").and_then(Json::as_array_mut);
                versions.into_iter().flatten().for_each(|version| remove(version, &["subresources"]));
                self.statuses.add_definition(&crd);
            }
        }
        let mut whole = observed.clone();
        match &shown["status"] {
            Json::Object(status) => {
                status.iter().for_each(|(key, value)| set(&mut whole, &["status", key], value.clone()))
            }
            other => set(&mut whole, &["status"], other.clone()),
        }
        let of_status = self
            .statuses
            .validate(&whole)
            .faults
            .into_iter()
            .filter(|it| it.path.steps().first() == Some(&Step::from("status")));
        faults.extend(of_status.map(|fault| {
            let place = rendering.place_of(None, &fault.path);
            fault.into_diagnostic(place, "")
        }));
        faults
    }

    fn resource(&mut self, rendering: &Rendering, key: &str) -> Vec<Diagnostic> {
        let mut applied = rendering.resources[key].clone();
        let owners = applied.pointer_mut("/metadata/ownerReferences").and_then(Json::as_array_mut);
        owners
            .into_iter()
            .flatten()
            .filter(|it| it["uid"] == "")
            .for_each(|it| set(it, &["uid"], STAND_IN_UID));
        remove(&mut applied, &["status"]);

        let mut faults = Vec::new();
        let Report { faults: refusals, unchecked } = self.verdict(rendering, key, &applied, &mut faults);
        for fault in refusals {
            let place = rendering.place_of(Some(key), &fault.path);
            faults.push(fault.into_diagnostic(place, ""));
        }
        for gap in unchecked {
            let place = match gap.path.is_root() {
                true => rendering.place_of_resource(key),
                false => rendering.place_of(Some(key), &gap.path),
            };
            faults.push(ken::parts::not_checked(gap, place));
        }
        faults.extend(self.scope(rendering, key));
        faults.extend(overruled(rendering, key));
        faults.extend(self.duplicate(rendering, key));
        faults
    }

    /// As in a render, a kind with no CRD may have one beside its KCL schema, or be vouched for by that schema.
    fn verdict(
        &mut self,
        rendering: &Rendering,
        key: &str,
        applied: &Json,
        faults: &mut Vec<Diagnostic>,
    ) -> Report {
        let (api_version, kind) = type_of(applied);
        if self.validator.is_namespaced(api_version, kind).is_none()
            && self.sought.insert(format!("{} {api_version} {kind}", rendering.pipeline.composition.name()))
        {
            for runner in &rendering.pipeline.runners {
                let Runner::Kcl(kcl) = runner else { continue };
                match ken::parts::stored_definition(kcl.program(), group(applied), kind) {
                    Ok(definition) => drop(definition.map(|it| self.validator.add_definition(&it))),
                    Err(error) => faults.push(*error),
                }
            }
        }
        let mut report = self.validator.validate(applied);
        if let Some(unknown) = report.faults.iter().position(|fault| fault.code == UNKNOWN_KIND)
            && self.validator.is_namespaced(api_version, kind).is_none()
            && let Setter::Kcl { document, .. } = rendering.setter(Some(key), &path(["kind"]))
            && let Some(schema) = document.value.as_dict().and_then(|dict| dict.schema_name())
        {
            let message = report.faults.remove(unknown).message;
            let reason = format!("{message}, so only the KCL schema `{}` has checked it", schema.name);
            report.unchecked.push(Unchecked { path: FieldPath::default(), reason });
        }
        report
    }

    fn scope(&self, rendering: &Rendering, key: &str) -> Option<Diagnostic> {
        let scope_of = |object: &Json| self.validator.is_namespaced(type_of(object).0, type_of(object).1);
        let (resource, composite) = (&rendering.resources[key], &rendering.composite.data);
        let fault = match (scope_of(resource)?, namespace(composite), namespace(resource)) {
            (false, home, _) if !home.is_empty() => {
                let message = "an XR in a namespace cannot compose a kind that has none";
                // Without its definition, the XR's namespace may be one that the API server would drop.
                let fault =
                    if scope_of(composite).is_some() { Diagnostic::error } else { Diagnostic::warning };
                fault(WRONG_SCOPE, message).hint("compose it from an XRD with `scope: Cluster`")
            }
            (true, _, "") if scope_of(composite).is_some() => {
                Diagnostic::error(WRONG_SCOPE, "it needs a namespace, and its XR has none to give it")
                    .hint("set `metadata.namespace`")
            }
            (true, _, "") => {
                Diagnostic::warning(WRONG_SCOPE, "it has no namespace, so it fails unless its XR has one")
                    .hint("set `metadata.namespace`, or pass the XRD with --xrd")
            }
            _ => return None,
        };
        Some(fault.at(rendering.place_of_resource(key), ""))
    }

    /// Within one XR it is an error. Two XRs may be meant for different clusters.
    fn duplicate(&mut self, rendering: &Rendering, key: &str) -> Option<Diagnostic> {
        let resource = Some(&rendering.resources[key]).filter(|it| !name(it).is_empty())?;
        let (owner, place) =
            (rendering.composite.title(), rendering.place_of(Some(key), &path(["metadata", "name"])));
        let (first_owner, first) =
            self.taken.insert((group(resource).to_owned(), title(resource)), (owner.clone(), place))?;
        let fault = match first_owner == owner {
            true => Diagnostic::error(DUPLICATE_OBJECT, "another resource of its XR has the same name"),
            false => Diagnostic::warning(
                DUPLICATE_OBJECT,
                "another XR composes the same object, and only one can own it",
            ),
        };
        let fault =
            fault.at(place, title(resource)).at(if first == place { Span::NONE } else { first }, "the other");
        Some(fault.hint("leave `metadata.name` out, or make it from the XR's name"))
    }
}

/// What the pipeline asks for, and Crossplane does not do.
fn overruled(rendering: &Rendering, key: &str) -> Vec<Diagnostic> {
    let Some(desired) = rendering.run.steps.last().and_then(|step| step.resources.get(key)) else {
        return Vec::new();
    };
    let (shown, mut warnings) = (&rendering.resources[key], Vec::new());
    for field in ["name", "namespace"] {
        let (wanted, way) = (text(&desired["metadata"][field]), path(["metadata", field]));
        let Some(step) = rendering.changes(Some(key), way.steps()).pop() else { continue };
        if !wanted.is_empty() && shown["metadata"][field] != wanted {
            let why = match rendering.setter(Some(key), &way) {
                Setter::Observed(_) => "a resource that exists keeps its own",
                _ => "an XR in a namespace composes only there",
            };
            let place = rendering.place(&rendering.setter_in(step, Some(key), &way), &way);
            let warning =
                Diagnostic::warning(NO_EFFECT, format!("this {field} is not used: {why}")).at(place, "");
            warnings.push(warning.with_mismatch(shown["metadata"][field].to_string(), format!("{wanted:?}")));
        }
    }
    warnings
}

fn hidden_faults(rendering: &Rendering, key: Option<&str>) -> Vec<Diagnostic> {
    let mut faults = Vec::new();
    for (runner, step) in rendering.pipeline.runners.iter().zip(&rendering.run.steps) {
        let (Runner::Kcl(kcl), Some(run)) = (runner, &step.kcl) else { continue };
        let documents = run.parts.get(&key.map(str::to_owned)).into_iter().flatten();
        for fault in documents.flat_map(|document| kcl.hidden_faults(document)) {
            let lacks_uid = rendering.composite.data["metadata"]["uid"].is_null() && kcl.mentions(".uid");
            faults.push(match fault.code == UNDEFINED_IN_TEXT && lacks_uid {
                true => {
                    fault.hint("a cluster gives the XR a `metadata.uid`: to compose it here, write one in")
                }
                false => fault,
            });
        }
    }
    faults
}
