//! The gate: the one judgement that objects pass before any host of ken lets them out. See `docs/gate.md`.
//!
//! For each object, in order:
//!
//! 1. `definitions`: if its kind is unknown, a CRD is looked for.
//! 2. `complete`: it has a type and a name.
//! 3. `hidden`: the values that it was written from hide no fault, such as `None` in a text.
//! 4. `blank`: it blanks no value of a Secret or a ConfigMap.
//! 5. `verdict`: the validator takes it, and any manifest `contained` in it. Its faults get their places, and lose any secret.
//! 6. `admission`: the Namespaces, LimitRanges and policies of the output and the cluster let it in.
//! 7. `duplicates`: no earlier object is the same one.
//!
//! An error about a value then starts at its `origins`.
//!
//! In 5 and 6, no fault counts that depends on a value which is `unknown`. Of an `encrypted` object, they get the shape.
//!
//! Then the [policies](crate::policy) of `--policy` judge the objects together.
//!
//! Hosts differ only in their [`Rules`]. A comparison leaves admission to [`judge_change`].

pub(crate) mod admission;
mod blank;
mod change;
mod complete;
mod contained;
mod definitions;
mod duplicates;
mod encrypted;
mod hidden;
mod origins;
mod precheck;
mod rules;
mod unknown;
mod verdict;

use ken_eval::{Limits, Meter};
use ken_object::{Findings, Object, Secrets, Slot, Unchecked};
use ken_review::trace::Follower;
use ken_source::Diagnostic;
use ken_validate::Validator;
use rustc_hash::FxHashSet;

pub use self::change::{judge_change, operations};
pub(crate) use self::definitions::CrdCache;
pub use self::definitions::ImportedCrds;
use self::duplicates::Duplicates;
pub use self::encrypted::{REASON as ENCRYPTED_REASON, needs_decrypting};
pub use self::hidden::lost_objects;
pub(crate) use self::precheck::{Cleared, Precheck};
pub use self::rules::Rules;
pub use self::verdict::Verdict;
use crate::codes;
pub use crate::written::{Written, has_field, place_of};

/// An object at the gate, with what only its host can say of it.
#[derive(Clone, Copy)]
pub struct Candidate<'a> {
    pub object: &'a Object,
    /// What messages call it, if not by its kind and name.
    pub subject: Option<&'a str>,
    /// The XR or file that it belongs to. Two owners may be meant for different clusters, so an object that both
    /// have is only a warning.
    pub owner: Option<&'a str>,
}

impl<'a> From<&'a Object> for Candidate<'a> {
    fn from(object: &'a Object) -> Candidate<'a> {
        Candidate { object, subject: None, owner: None }
    }
}

/// Judges a set of objects that go to a cluster together. They may come one at a time, and it keeps none.
pub struct Gate<'a> {
    validator: Validator,
    rules: Rules,
    /// Whether the objects reach a cluster with nothing on the way that could decrypt them.
    refuses_encrypted: bool,
    /// For looking into each of a program's values.
    limits: Limits,
    imports: Vec<ImportedCrds<'a>>,
    /// The groups and kinds whose CRDs were looked for.
    sought: FxHashSet<(String, String)>,
    duplicates: Duplicates,
    findings: Findings,
    follower: Follower,
}

impl<'a> Gate<'a> {
    pub fn new(validator: Validator, rules: Rules, limits: Limits) -> Gate<'a> {
        let delivery = validator.delivery();
        Gate {
            refuses_encrypted: delivery.is_live && !delivery.is_compared && !delivery.decrypts,
            validator,
            rules,
            limits,
            imports: Vec::new(),
            sought: FxHashSet::default(),
            duplicates: Duplicates::default(),
            findings: Findings::default(),
            follower: Follower::default(),
        }
    }

    /// Refuses objects that SOPS encrypted, for a host after which nothing decrypts them. A gate that delivers to a
    /// live cluster does so unasked, unless its delivery decrypts.
    pub fn refusing_encrypted(mut self) -> Gate<'a> {
        self.refuses_encrypted = true;
        self
    }

    /// Lets the gate find the CRDs that `ken import` keeps beside a program's schemas.
    pub fn add_imports(&mut self, imports: ImportedCrds<'a>) {
        self.imports.push(imports);
    }

    /// Judges the next object, and tells what it could not check, with the object's own [`Object::unchecked`].
    pub fn admit<'c>(&mut self, candidate: impl Into<Candidate<'c>>) -> Vec<Unchecked> {
        let candidate = candidate.into();
        self.find_definitions(&candidate.object.data);
        let mut verdict = if self.is_refused_as_encrypted(candidate.object) {
            Verdict::of_faults(candidate, vec![encrypted::not_decrypted(candidate.object)])
        } else {
            Verdict::of(candidate, &self.validator, self.rules, self.limits)
        };
        let unchecked = std::mem::take(&mut verdict.unchecked);
        self.record(verdict, Some(candidate.object));
        unchecked
    }

    fn is_refused_as_encrypted(&self, object: &Object) -> bool {
        self.refuses_encrypted
            && self.rules.finds_faults()
            && encrypted::needs_decrypting(&object.data, &self.validator)
    }

    /// Notes an object that passed the gate earlier, so that one more of its name is a duplicate.
    pub fn reserve(&mut self, object: &Object) {
        self.duplicates.reserve(object, &self.validator);
    }

    /// Looks into the values behind something that a program gives beside its objects, such as an XR's status.
    pub fn inspect(&mut self, subject: &str, part: &Object) {
        if self.rules.finds_faults() {
            let mut faults = hidden::in_object(part, &mut Meter::new(self.limits));
            Secrets::protect(part, &mut faults);
            faults.into_iter().for_each(|fault| self.findings.add_about(subject, fault));
        }
    }

    /// Adds faults that the host found itself, so that they keep their turn among the gate's.
    pub fn report(&mut self, diagnostics: impl IntoIterator<Item = Diagnostic>) {
        self.findings.extend(diagnostics);
    }

    /// Takes what [`lost_objects`] found in a program's run.
    pub fn add_lost(&mut self, lost: Vec<Diagnostic>) {
        if self.rules.finds_faults() {
            self.findings.extend(lost);
        }
    }

    /// Takes a verdict that was reached apart, as on another thread, with [`Gate::validator`] and the gate's rules.
    /// Tells whether its object passes.
    pub(crate) fn record(&mut self, mut verdict: Verdict, object: Option<&Object>) -> bool {
        let duplicate = verdict.claim.take().and_then(|claim| self.duplicates.add(claim, object));
        let is_refused = verdict.has_errors() || duplicate.as_ref().is_some_and(Diagnostic::is_error);
        self.findings.extend(duplicate);
        for fault in verdict.faults {
            match &verdict.subject {
                None => self.findings.add(fault),
                Some(subject) if fault.code == codes::NOT_CHECKED => {
                    self.findings.add_about_anywhere(subject, fault)
                }
                Some(subject) => self.findings.add_traced(subject, fault, |fault| {
                    if let Some(object) = object {
                        origins::start_at_origins(fault, object, &self.follower);
                    }
                }),
            }
        }
        !is_refused
    }

    /// Drops each of `objects` that a later one overwrites. Only [`Rules::Baseline`] lets such objects pass.
    pub fn keep_latest(&self, objects: &mut Vec<Object>) {
        if self.rules == Rules::Baseline {
            let mut seen = FxHashSet::default();
            objects.reverse();
            objects.retain(|object| Slot::of(object, &self.validator).is_none_or(|slot| seen.insert(slot)));
            objects.reverse();
        }
    }

    /// It knows every CRD and every object of the cluster that was given, learned or found so far.
    pub fn validator(&self) -> &Validator {
        &self.validator
    }

    /// The errors and warnings since the last call. The objects may go out only if there is no error.
    #[must_use]
    pub fn take_diagnostics(&mut self) -> Vec<Diagnostic> {
        std::mem::take(&mut self.findings).finish()
    }
}
