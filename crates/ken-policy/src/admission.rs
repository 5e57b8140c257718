//! Policies in YAML: ValidatingAdmissionPolicies, with their bindings and parameters.
//!
//! `ken-validate` evaluates them. Each gets a validator of its own, so that no other object of its name can replace
//! it or its binding, and so that a waiver covers this policy and nothing that the cluster would refuse.

use std::collections::BTreeMap;

use ken_object::json::{self, list, text};
use ken_object::{Identity, Object, Secrets};
use ken_source::{Diagnostic, FieldPath, Severity, Span};
use ken_validate::{Delivery, Validator};
use serde_json::Value as Json;

use crate::codes::BAD_POLICY;
use crate::{Owner, Policy};

const GROUP: &str = "admissionregistration.k8s.io";
const POLICY: &str = "ValidatingAdmissionPolicy";
const BINDING: &str = "ValidatingAdmissionPolicyBinding";
/// The ends of the API groups of policy engines that ken does not run.
const OTHER_ENGINES: [&str; 6] =
    [GROUP, "kyverno.io", "gatekeeper.sh", "kubewarden.io", "jspolicy.com", "sigstore.dev"];
const WHAT_RUNS: &str = "a policy is a KCL package with `invariant_*` lambdas, or ValidatingAdmissionPolicies with \
                         their bindings and parameters; waivers go in a file whose name ends in `waivers.yaml`";

/// The objects in the YAML files of one owner's policies. A binding may come with another `--policy` than the rule
/// that it binds.
#[derive(Default)]
pub struct Manifests {
    /// The objects, each with the name of the policy that it came with.
    objects: Vec<(String, Object)>,
    /// The positions of the admission policies among them.
    rules: Vec<usize>,
}

/// One ValidatingAdmissionPolicy.
pub struct Rule<'m> {
    /// The name of the `--policy` that the rule came with.
    pub policy: &'m str,
    object: &'m Object,
    manifests: &'m Manifests,
}

/// A [`Rule`] with those of its bindings that take one action.
pub struct Bound {
    /// A validator that knows only this admission policy.
    pub validator: Validator,
    /// The severity that the validator's warnings get. It only warns of a workload whose pods it would deny, since a
    /// cluster judges each pod later. Nothing judges those pods by a `--policy`, so here the binding's action
    /// applies.
    pub severity: Severity,
}

impl Manifests {
    /// Adds the objects that came with `policy`.
    pub fn add(&mut self, policy: &Policy, objects: Vec<Object>) {
        for object in objects {
            if is(&object.data, POLICY) {
                self.rules.push(self.objects.len());
            }
            self.objects.push((policy.name.clone(), object));
        }
    }

    /// The ValidatingAdmissionPolicies among the objects.
    pub fn rules(&self) -> impl Iterator<Item = Rule<'_>> {
        let rules = self.rules.iter().map(|position| &self.objects[*position]);
        rules.map(|(policy, object)| Rule { policy, object, manifests: self })
    }

    /// An error for `policy` if nothing in it can affect a verdict.
    pub fn require_effect(&self, policy: &Policy) -> Option<Diagnostic> {
        let mut own = self.objects.iter().filter(|(name, _)| *name == policy.name);
        let is_used = !policy.packages.is_empty()
            || !policy.waivers.is_empty()
            || own.any(|(_, object)| self.has_effect(&object.data));
        (!is_used).then(|| policy.fault("has no invariant and no admission policy").hint(WHAT_RUNS))
    }

    /// An error for each object that the API server would not take, or that could never refuse anything.
    pub fn faults(&self, validator: &Validator) -> Vec<Diagnostic> {
        let mut all = Vec::new();
        let mut seen = BTreeMap::new();
        for (_, object) in &self.objects {
            let first = *seen.entry(object.identity()).or_insert(object);
            let mut faults = Vec::new();
            if is(&object.data, POLICY) || is(&object.data, BINDING) {
                for fault in validator.validate(&object.data).faults {
                    let span = object.underline(&fault.path, fault.blame);
                    faults.push(fault.into_diagnostic(span, ""));
                }
            }
            if faults.is_empty() {
                faults.extend(self.why_idle(object).or_else(|| self.repeated(first, object)));
            }
            Secrets::protect(object, &mut faults);
            for mut fault in faults {
                fault.message = format!("{}: {}", object.identity().title(), fault.message);
                all.push(fault);
            }
        }
        all
    }

    /// Whether `object` is a policy, or a part of one.
    fn has_effect(&self, object: &Json) -> bool {
        is(object, POLICY)
            || is(object, BINDING)
            || is_other_engine(object)
            || self.rules().any(|rule| rule.consults(object))
    }

    fn all(&self) -> impl Iterator<Item = &Json> {
        self.objects.iter().map(|(_, object)| &object.data)
    }

    fn why_idle(&self, object: &Object) -> Option<Diagnostic> {
        let data = &object.data;
        let error = |field: FieldPath, why: &str| {
            Diagnostic::error(BAD_POLICY, why.to_owned()).at(object.place_of(&field), "")
        };
        if is_other_engine(data) {
            return Some(error(["kind"].into(), "ken does not run this kind of policy").hint(WHAT_RUNS));
        }
        if is(data, BINDING) {
            let wanted = text(&data["spec"]["policyName"]);
            let names = || self.rules().map(|rule| rule.name());
            if names().all(|name| name != wanted) {
                let why = format!("it binds `{wanted}`, which is not among the policies");
                return Some(error(["spec", "policyName"].into(), &why).suggest(wanted, names()));
            }
        }
        if !is(data, POLICY) {
            return None;
        }
        let bindings = || self.all().filter(|other| binds(other, data));
        let mut actions = bindings().flat_map(|binding| list(&binding["spec"]["validationActions"]));
        let mut operations = operations(data);
        let (why, hint) = if list(&data["spec"]["validations"]).is_empty() {
            ("it has no validations", "add one to `spec.validations`")
        } else if bindings().next().is_none() {
            ("it has no binding", "add a ValidatingAdmissionPolicyBinding with `validationActions: [Deny]`")
        } else if actions.all(|action| action == "Audit") {
            ("its bindings only audit", "add `Deny` or `Warn` to their `validationActions`")
        } else if operations.all(|operation| operation == "CONNECT") {
            ("it is only for connections", "add `CREATE` to its `operations`")
        } else {
            return None;
        };
        Some(
            error(["metadata", "name"].into(), &format!("{why}, so it could never refuse anything"))
                .hint(hint),
        )
    }

    /// An error if two different objects have one identity, since the later would silently replace the other.
    fn repeated(&self, first: &Object, object: &Object) -> Option<Diagnostic> {
        if first.data == object.data || !self.has_effect(&object.data) {
            return None;
        }
        let error = Diagnostic::error(BAD_POLICY, "the policies have it twice, and differently");
        Some(error.at(object.place(), "").at(first.place(), "and here"))
    }
}

impl<'m> Rule<'m> {
    /// The name of the ValidatingAdmissionPolicy.
    pub fn name(&self) -> &'m str {
        json::name(&self.object.data)
    }

    /// Where the rule is written.
    pub fn place(&self) -> Span {
        self.object.place()
    }

    /// Whether the rule judges new objects, and not only changes and deletions.
    pub fn judges_creation(&self) -> bool {
        operations(&self.object.data).any(|operation| operation == "CREATE" || operation == "*")
    }

    /// The rule with those of its bindings that deny, and with those that warn.
    ///
    /// Each takes its kinds from `gate`. A project's rule also takes Namespaces and parameters from `gate` and
    /// `output`, unless it has its own of those names. An operator's rule does not, since a tenant's objects must not
    /// decide what it says.
    pub fn bound(&self, owner: Owner, gate: &Validator, output: &[Object]) -> Vec<Bound> {
        // No cluster enforces this policy, so none will supply a parameter that is missing here.
        let delivery = Delivery { is_live: false, ..gate.delivery().clone() };
        let mut unbound = gate.without_cluster_objects().with_delivery(delivery);
        for object in self.manifests.all() {
            unbound.add_definition(object);
        }
        let known = gate.cluster_objects().chain(output.iter().map(|object| &object.data));
        let known = known.filter(|_| owner == Owner::Project).chain(self.manifests.all());
        known.filter(|object| self.consults(object)).for_each(|object| unbound.add_cluster_object(object));
        unbound.add_cluster_object(&self.object.data);

        let bind = |(action, severity): (&str, Severity)| {
            let takes_action =
                |binding: &&Json| list(&binding["spec"]["validationActions"]).contains(&action.into());
            let bindings = self.manifests.all().filter(|object| binds(object, &self.object.data));
            let mut bindings = bindings.filter(takes_action).peekable();
            bindings.peek()?;
            let mut validator = unbound.clone();
            bindings.for_each(|binding| validator.add_cluster_object(binding));
            Some(Bound { validator, severity })
        };
        [("Deny", Severity::Error), ("Warn", Severity::Warning)].into_iter().filter_map(bind).collect()
    }

    /// Whether `object` is a Namespace, or may be a parameter of this policy.
    fn consults(&self, object: &Json) -> bool {
        let Identity { group, kind, .. } = Identity::as_written(object);
        let parameter = Identity::as_written(&self.object.data["spec"]["paramKind"]);
        let is_parameter = !kind.is_empty() && (group, kind) == (parameter.group, parameter.kind);
        (group, kind) == ("", "Namespace") || is_parameter && group != GROUP
    }
}

fn is(object: &Json, kind: &str) -> bool {
    (json::group(object), text(&object["kind"])) == (GROUP, kind)
}

fn binds(binding: &Json, policy: &Json) -> bool {
    is(binding, BINDING) && binding["spec"]["policyName"] == json::name(policy)
}

fn is_other_engine(object: &Json) -> bool {
    let group = json::group(object);
    !is(object, POLICY) && !is(object, BINDING) && OTHER_ENGINES.iter().any(|end| group.ends_with(end))
}

fn operations(policy: &Json) -> impl Iterator<Item = &Json> {
    let rules = list(&policy["spec"]["matchConstraints"]["resourceRules"]);
    rules.iter().flat_map(|rule| list(&rule["operations"]))
}
