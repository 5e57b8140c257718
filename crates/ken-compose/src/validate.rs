//! Checks that the cluster would accept what a pipeline made, and do with it what its author meant.

use std::rc::Rc;

use ken::codes::UNDEFINED_IN_TEXT;
use ken::gate::{Candidate, Gate, Verdict, Written};
use ken::{Diagnostic, Limits, Rules, Validator};
use ken_object::json::{entries, namespace, path, remove, set, text, title, type_of};
use ken_object::{Findings, Object, Secrets};
use ken_source::{FieldPath, Step};
use ken_validate::crds_of_xrd;
use serde_json::Value as Json;

use crate::ComposeRequest;
use crate::codes::{NO_EFFECT, RESOURCE_DELETED, WRONG_SCOPE};
use crate::composed::Rendering;
use crate::names::give_owners_a_uid;
use crate::operation;
use crate::origin::Setter;
use crate::part::Part;
use crate::pipeline::{Kcl, KclRun, Runner};
use crate::trace::PartOrigins;

/// Returns `validator` with the CRDs that turned up, and the faults of all that the pipelines made. With
/// `names_composites`, each fault names its XR.
pub fn judge(
    renderings: &[Rc<Rendering>],
    validator: Validator,
    limits: Limits,
    names_composites: bool,
) -> (Validator, Vec<Diagnostic>) {
    let statuses = Validator::new(validator.kube_version());
    // An Operation's resources are parts of objects that exist.
    let are_operations = renderings.iter().any(|rendering| rendering.composite.is_operation());
    let rules = if are_operations { Rules::FieldsAndTypes } else { Rules::Full };
    let mut gate = Gate::new(validator, rules, limits).refusing_encrypted();
    let programs = programs_of(renderings);
    programs.iter().for_each(|kcl| gate.add_imports(kcl.imported_crds()));
    // One XR may compose the Namespace or the policy that holds for another.
    let composed: Vec<Vec<Object>> = renderings
        .iter()
        .map(|rendering| rendering.resources.keys().map(|key| as_applied(rendering, key)).collect())
        .collect();
    gate.learn_all(composed.iter().flatten());
    let mut checker = Checker { gate, statuses, findings: Findings::default(), names_composites, limits };
    renderings.iter().zip(&composed).for_each(|(rendering, resources)| checker.check(rendering, resources));

    let needs_uid = |rendering: &Rc<Rendering>| {
        rendering.composite.data["metadata"]["uid"].is_null()
            && kcl_steps(rendering).any(|(kcl, _)| kcl.mentions(".uid"))
    };
    let lacks_uid = renderings.iter().any(needs_uid);
    let mut faults = Vec::new();
    for mut fault in checker.gate.take_diagnostics() {
        if fault.code == UNDEFINED_IN_TEXT && lacks_uid {
            fault = fault.hint("a cluster gives the XR a `metadata.uid`: to compose it here, write one in");
        }
        faults.push(programs.iter().fold(fault, |fault, kcl| kcl.in_composition(fault)));
    }
    faults.extend(checker.findings.finish());
    (checker.gate.validator().clone(), faults)
}

/// What the policies of `request` say of the resources that the pipelines made.
pub fn hold_to_policies(
    renderings: &[Rc<Rendering>],
    request: &ComposeRequest,
    validator: &Validator,
) -> Vec<Diagnostic> {
    if request.policies.is_empty() {
        return Vec::new();
    }
    let mut objects = Vec::new();
    for rendering in renderings {
        let mut own: Vec<_> = rendering.resources.keys().map(|key| as_applied(rendering, key)).collect();
        Object::compose_for(&mut own, rendering.composite.data.clone());
        objects.extend(own);
    }
    let faults = request.policies.judge(&objects, validator, &request.sources).diagnostics;
    let programs = programs_of(renderings);
    faults
        .into_iter()
        .map(|fault| programs.iter().fold(fault, |fault, kcl| kcl.in_composition(fault)))
        .collect()
}

/// Each KCL program that has run, once.
fn programs_of(renderings: &[Rc<Rendering>]) -> Vec<&Kcl> {
    let mut programs: Vec<&Kcl> = Vec::new();
    for (kcl, _) in renderings.iter().flat_map(|rendering| kcl_steps(rendering)) {
        if !programs.iter().any(|known| std::ptr::eq(*known, kcl)) {
            programs.push(kcl);
        }
    }
    programs
}

struct Checker<'a> {
    gate: Gate<'a>,
    /// Knows XRDs as if status were no subresource, so that it is checked in full.
    statuses: Validator,
    /// The faults that follow from how Crossplane works, which the gate does not know.
    findings: Findings,
    names_composites: bool,
    limits: Limits,
}

impl Checker<'_> {
    /// `resources` are those of `rendering`, in their order, as Crossplane would apply them.
    fn check(&mut self, rendering: &Rc<Rendering>, resources: &[Object]) {
        let composite = rendering.composite.title();
        for (_, run) in kcl_steps(rendering) {
            self.gate.add_lost(run.lost.clone());
            run.meta.iter().for_each(|item| self.gate.inspect(item.kind(), item));
        }
        self.gate.inspect(&composite, &written(rendering, Part::Composite, rendering.shown.clone()));
        let of_steps = rendering.run.steps.iter().flat_map(|step| step.faults.iter().cloned());
        for fault in of_steps.chain(self.composite(rendering)) {
            self.findings.add_about(&composite, fault);
        }

        // Two XRs may be for different clusters, so this one's own objects count over those of the others.
        self.gate.learn_all(resources);
        let top = rendering.composite.title_of_top();
        for (key, object) in rendering.resources.keys().zip(resources) {
            let kind = if object.kind().is_empty() { "the resource" } else { object.kind() };
            let subject = if self.names_composites {
                format!("{kind} `{key}` of {composite}")
            } else {
                format!("{kind} `{key}`")
            };
            let candidate = Candidate { object, subject: Some(&subject), owner: Some(&top) };
            let mut faults = overruled(rendering, key);
            if rendering.composite.is_operation() {
                faults.extend(operation::admit(&mut self.gate, candidate, self.limits));
            } else {
                self.gate.admit(candidate);
                faults.extend(self.scope(rendering, key));
            }
            Secrets::protect(object, &mut faults);
            faults.into_iter().for_each(|fault| self.findings.add_about(&subject, fault));
        }
    }

    fn composite(&mut self, rendering: &Rc<Rendering>) -> Vec<Diagnostic> {
        let observed = &rendering.composite.data;
        let shown = &rendering.shown;
        let mut faults = Vec::new();
        if let Some((field, _)) =
            entries(&shown["spec"]).find(|(key, value)| !value.is_null() && observed["spec"][key] != **value)
            && !rendering.pipeline.composition.is_in_resources_mode()
        {
            let warning = Diagnostic::warning(NO_EFFECT, "a function cannot change the `spec` of its XR");
            faults.push(
                warning
                    .at(rendering.place_of(Part::Composite, &path(["spec", field])), "")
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
            let mut warning = [warning.at(gone.place(), title(&gone.data)).suggest(key, new_keys)];
            Secrets::protect(gone, &mut warning);
            faults.extend(warning);
        }

        let Some(definition) = &rendering.composite.definition else { return faults };
        if self.statuses.is_namespaced(type_of(observed).0, type_of(observed).1).is_none() {
            for mut crd in crds_of_xrd(&definition.0.data) {
                let versions = crd.pointer_mut("/spec/versions").and_then(Json::as_array_mut);
                versions.into_iter().flatten().for_each(|version| drop(remove(version, &["subresources"])));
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
        let origins = Rc::clone(rendering);
        let whole = Object::new(whole, move |field| origins.place_of(Part::Composite, field));
        let is_in_status = |path: &FieldPath| path.steps().first() == Some(&Step::from("status"));
        let verdict = Verdict::of((&whole).into(), &self.statuses, Rules::Full, Limits::default());
        let errors = verdict.faults.into_iter().filter(Diagnostic::is_error);
        faults.extend(errors.filter(|error| error.path.as_ref().is_some_and(is_in_status)));
        faults
    }

    fn scope(&self, rendering: &Rendering, key: &str) -> Option<Diagnostic> {
        let scope_of =
            |object: &Json| self.gate.validator().is_namespaced(type_of(object).0, type_of(object).1);
        let resource = &rendering.resources[key];
        let composite = &rendering.composite.data;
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
}

fn kcl_steps(rendering: &Rendering) -> impl Iterator<Item = (&Kcl, &KclRun)> {
    let steps = rendering.pipeline.runners.iter().zip(&rendering.run.steps);
    steps.filter_map(|(runner, step)| match runner {
        Runner::Kcl(kcl) => Some((&**kcl, step.kcl.as_ref()?)),
        _ => None,
    })
}

/// A composed resource as Crossplane would apply it.
fn as_applied(rendering: &Rc<Rendering>, key: &str) -> Object {
    let mut applied = rendering.resources[key].clone();
    give_owners_a_uid(&mut applied);
    remove(&mut applied, &["status"]);
    written(rendering, Part::Resource(key), applied)
}

/// `data`, with all that the steps wrote into `part`.
fn written(rendering: &Rc<Rendering>, part: Part<&str>, data: Json) -> Object {
    let part = part.owned();
    let documents =
        kcl_steps(rendering).flat_map(|(_, run)| run.parts.get(&part)).flatten().cloned().collect();
    let place_of = |rendering: &Rendering, part: Part<&str>, field: &FieldPath| match part {
        Part::Resource(key) if field.is_root() => rendering.place_of_resource(key),
        part => rendering.place_of(part, field),
    };
    Written::new(documents)
        .placed_by(PartOrigins { rendering: Rc::clone(rendering), part, place_of })
        .into_object(data)
}

/// What the pipeline asks for, and Crossplane does not do.
fn overruled(rendering: &Rendering, key: &str) -> Vec<Diagnostic> {
    let Some(desired) = rendering.run.steps.last().and_then(|step| step.resources.get(key)) else {
        return Vec::new();
    };
    let shown = &rendering.resources[key];
    let mut warnings = Vec::new();
    for field in ["name", "namespace"] {
        let wanted = text(&desired["metadata"][field]);
        let way = path(["metadata", field]);
        let Some(step) = rendering.changes(Part::Resource(key), way.steps()).pop() else { continue };
        if !wanted.is_empty() && shown["metadata"][field] != wanted {
            let why = match rendering.setter(Part::Resource(key), &way) {
                Setter::Observed(_) => "a resource that exists keeps its own",
                _ => "an XR in a namespace composes only there",
            };
            let place = rendering.place(&rendering.setter_in(step, Part::Resource(key), &way), &way);
            let warning =
                Diagnostic::warning(NO_EFFECT, format!("this {field} is not used: {why}")).at(place, "");
            warnings.push(warning.with_mismatch(shown["metadata"][field].to_string(), format!("{wanted:?}")));
        }
    }
    warnings
}
