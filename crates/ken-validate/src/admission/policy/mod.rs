//! ValidatingAdmissionPolicies. Each binding that matches runs its policy once for each parameter that it selects.
//!
//! What only a cluster knows, such as the requesting user, is neither true nor false. A policy that holds whatever
//! the answer passes, one that fails whatever the answer refuses, and any other is listed as not checked.

pub(super) mod parameters;
mod program;

use ken_object::json::{self, list, name, text};
use ken_source::{FieldPath, Step};
use serde_json::Value;

use self::parameters::Lack;
pub(super) use self::program::Policy;
use self::program::{Check, Objection};
use super::Operation;
use super::cluster::{BINDING, Entry, MUTATING_BINDING, MUTATING_POLICY, POLICY};
use super::external::not_checked;
use super::matching::{self, Match};
use super::request::Request;
use super::view::View;
use super::workload::PodSource;
use crate::custom::cel::policy::Inputs;
use crate::node::quote;
use crate::{Fault, Report, codes};

/// Explaining an objection runs its expression again, so only this many are explained for one policy.
const MOST_EXPLAINED: usize = 50;

pub(super) fn check(request: &Request<'_>, report: &mut Report) {
    check_request(request, report);
    check_pods_of_workload(request, report);
}

fn check_request(request: &Request<'_>, report: &mut Report) {
    // The server exempts policies themselves, so that a broken one can be repaired, and also access reviews.
    let is_review = matches!(request.group, "authentication.k8s.io" | "authorization.k8s.io");
    if is_review || [POLICY, BINDING, MUTATING_POLICY, MUTATING_BINDING].contains(&request.group_kind()) {
        return;
    }
    for Entry { data: binding, .. } in request.cluster().all(BINDING) {
        if let Some(entry) = request.cluster().get(POLICY, "", text(&binding["spec"]["policyName"]))
            && let Some(matched) = matching::bound_policy(request, &entry.data, binding)
        {
            let policy = entry.policy.get_or_init(|| Policy::compile(&entry.data));
            Application { request, written: &entry.data, policy, binding, matched }.judge(report);
        }
    }
}

/// Warns of the policies that would deny a workload's pods. They are only warnings, because a controller and the
/// cluster add to a pod what its template does not show.
fn check_pods_of_workload(request: &Request<'_>, report: &mut Report) {
    let Some(source) = PodSource::of(request).filter(PodSource::is_template) else { return };
    if request.cluster().all(BINDING).is_empty() {
        return;
    }
    let pod = source.pod(request.namespace);
    let mut of_pod = Report::default();
    check_request(&Request::new(request.validator, Operation::Create(&pod)), &mut of_pod);
    report.warnings.extend(of_pod.faults.into_iter().map(|fault| source.adopt(fault)));
}

/// One policy, which one binding applies to one request.
struct Application<'a> {
    request: &'a Request<'a>,
    written: &'a Value,
    policy: &'a Policy,
    binding: &'a Value,
    matched: Match<'a>,
}

impl Application<'_> {
    fn judge(&self, report: &mut Report) {
        let parameters = match parameters::select(self.request, self.written, self.binding) {
            Ok(parameters) => parameters,
            Err(Lack::Unknown(reason)) => return self.leave_open(&reason, report),
            Err(Lack::Misconfigured(_)) if !self.policy.fails_closed => return,
            Err(Lack::Misconfigured(cause)) => {
                return match self.matched.doubt {
                    Some(doubt) => self.leave_open(doubt, report),
                    None => report.faults.push(self.fault(FieldPath::default(), true, &cause, None)),
                };
            }
        };
        let converted;
        let view = match self.matched.api {
            api if api == (self.request.group, self.request.version) => self.request.view(),
            (_, version) if self.has_plain_conversion() => {
                converted = View::new(self.request, version);
                &converted
            }
            _ => return self.leave_open("it needs the object converted to another version", report),
        };
        for parameter in parameters {
            self.judge_with(view, parameter, report);
        }
    }

    fn has_plain_conversion(&self) -> bool {
        let definition = self.request.validator.definition(self.request.group, self.request.kind);
        definition.is_some_and(|definition| !definition.converts_by_webhook)
    }

    fn judge_with(&self, view: &View, parameter: Option<&Entry>, report: &mut Report) {
        let inputs = view.inputs(self.request, parameter);
        let outcome = self.policy.run(&inputs);
        let doubt = self.matched.doubt.map(str::to_owned).or(outcome.doubt);
        let mut masked = None;
        let mut explained = 0;
        for objection in outcome.objections {
            // The server denies for a broken audit annotation whatever the binding's actions are.
            let denies = self.takes("Deny") || matches!(objection, Objection::BrokenAnnotation(_));
            if !denies && !self.takes("Warn") {
                continue;
            }
            let (check, is_false) = match (objection, &doubt) {
                (Objection::Unknown(reason), _) => {
                    self.leave_open(&reason, report);
                    continue;
                }
                (_, Some(doubt)) => return self.leave_open(doubt, report),
                (Objection::False(check), None) => (check, true),
                (Objection::Broken(check) | Objection::BrokenAnnotation(check), None) => (check, false),
            };
            let (safe_inputs, safe_object) =
                masked.get_or_insert_with(|| view.masked(self.request, parameter));
            let path = self.blamed_field(check, &inputs, safe_inputs, &view.object);
            if self.may_have_default(&path, &view.object) {
                self.leave_open(
                    "it reads a field to which the kind's unknown CRD may give a default",
                    report,
                );
                continue;
            }
            let message = if is_false {
                self.policy.message(check, safe_inputs)
            } else {
                self.policy.cause_of_failure(check, safe_inputs)
            };
            let mut fault = self.fault(path, denies, &message, parameter);
            fault.expected = Some(check.shown());
            fault.found = match json::at(safe_object, fault.path.steps()) {
                Some(Value::String(text)) => Some(quote(text)),
                Some(scalar @ (Value::Bool(_) | Value::Number(_))) => Some(scalar.to_string()),
                _ => None,
            };
            fault.path = self.as_written(fault.path);
            fault.reads = self.reads(check);
            if denies { &mut report.faults } else { &mut report.warnings }.push(fault);
            explained += 1;
            if explained == MOST_EXPLAINED {
                return;
            }
        }
    }

    /// The field to blame, which is the last one that `check` read. A missing key is named only if it does not come
    /// from a secret value.
    fn blamed_field(
        &self,
        check: &Check,
        inputs: &Inputs,
        safe_inputs: &Inputs,
        object: &Value,
    ) -> FieldPath {
        let path = self.policy.last_read(check, inputs);
        let existing = json::existing(object, path.steps());
        if existing.len() == path.steps().len() || path == self.policy.last_read(check, safe_inputs) {
            return path;
        }
        FieldPath(existing.to_vec())
    }

    /// Maps a path in a Secret's `data`, which policies see, back to `stringData` if the value was written there.
    fn as_written(&self, path: FieldPath) -> FieldPath {
        let texts = &self.request.operation.object()["stringData"];
        match path.steps() {
            [Step::Key(data), Step::Key(key)] if data == "data" && texts.get(key).is_some() => {
                ["stringData", key].into()
            }
            _ => path,
        }
    }

    /// The paths in the written object that `check` may read.
    fn reads(&self, check: &Check) -> Vec<FieldPath> {
        let mut reads = self.policy.reads(check);
        if self.request.group_kind() == ("", "Secret") {
            let of_data = reads.iter().filter_map(|read| read.steps().strip_prefix(&[Step::from("data")]));
            let texts: Vec<_> = of_data.map(|below| FieldPath(below.to_vec()).below("stringData")).collect();
            reads.extend(texts);
        }
        reads
    }

    fn may_have_default(&self, path: &FieldPath, object: &Value) -> bool {
        let (api_version, kind) = json::type_of(object);
        !self.request.validator.has_schema(api_version, kind)
            && path.steps().first().is_some_and(|first| *first != Step::from("metadata"))
            && json::at(object, path.steps()).is_none()
    }

    fn takes(&self, action: &str) -> bool {
        list(&self.binding["spec"]["validationActions"]).iter().any(|listed| listed == action)
    }

    fn fault(&self, path: FieldPath, denies: bool, message: &str, parameter: Option<&Entry>) -> Fault {
        let verdict = match (denies, self.request.operation) {
            (true, Operation::Delete(_)) => "denies its deletion",
            (true, _) => "denies it",
            (false, Operation::Delete(_)) => "warns of its deletion",
            (false, _) => "warns",
        };
        let message = format!("the policy `{}` {verdict}: {message}", name(self.written));
        let with = parameter.map(|entry| format!(", with the parameter {}", json::title(&entry.data)));
        let hint =
            format!("the binding `{}` applies the policy{}", name(self.binding), with.unwrap_or_default());
        let path = if path.is_root() { ["metadata", "name"].into() } else { path };
        Fault::new(codes::ADMISSION_POLICY, path, message).with_hint(hint)
    }

    fn leave_open(&self, reason: &str, report: &mut Report) {
        let note = not_checked(format!("the policy `{}` may refuse it: {reason}", name(self.written)));
        if !report.unchecked.contains(&note) {
            report.unchecked.push(note);
        }
    }
}
