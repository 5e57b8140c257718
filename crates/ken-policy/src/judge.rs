//! Holds one batch of objects to the rules, and keeps count of what the waivers let pass.

use std::cell::OnceCell;

use ken_eval::Caller;
use ken_object::{Excerpts, Findings, Object, Secrets, Unchecked, sops};
use ken_review::policy::{RuleVerdict, WaiverUse};
use ken_source::{Diagnostic, FieldPath, Severity, SourceMap, Span, is_slip};
use ken_validate::{Fault, Operation, Report, judge_known};

use crate::admission::{Bound, Rule};
use crate::codes::{BAD_POLICY, BAD_WAIVER, POLICY_NOT_CHECKED};
use crate::invariant::{Breach, Invariant, Subjects, identity};
use crate::lambdas::{Declared, Lambdas};
use crate::rulebook::{LoadedPackage, Rulebook};
use crate::waiver::Waiver;
use crate::{Batch, Judgement, Owner, Result};

/// Gathers the judgement of one batch.
pub struct Judge<'a> {
    batch: Batch<'a>,
    /// What the policies point into.
    own_sources: &'a SourceMap,
    subjects: OnceCell<Subjects<'a>>,
    findings: Findings,
    judgement: Judgement,
}

/// One rule while it is being applied.
struct Tally<'b> {
    waivers: Vec<&'b Waiver>,
    /// The verdict so far. Its waivers are in the order of `waivers`.
    verdict: RuleVerdict,
}

impl Tally<'_> {
    /// Whether a waiver lets `object` break the rule, which is then noted.
    fn waives(&mut self, object: Option<&Object>) -> bool {
        let Some(position) = self.waivers.iter().position(|waiver| waiver.covers(object)) else {
            return false;
        };
        let name = object.map_or("the objects as a whole".to_owned(), |object| identity(object).to_string());
        self.verdict.waivers[position].objects.push(name);
        true
    }
}

impl<'a> Judge<'a> {
    /// A judge for `batch`. The policies point into `own_sources`.
    pub fn new(batch: Batch<'a>, own_sources: &'a SourceMap) -> Judge<'a> {
        Judge {
            batch,
            own_sources,
            subjects: OnceCell::new(),
            findings: Findings::default(),
            judgement: Judgement::default(),
        }
    }

    /// The judgement, once all rules are applied.
    pub fn finish(self) -> Judgement {
        Judgement { diagnostics: self.findings.finish(), ..self.judgement }
    }

    /// Applies the invariants of `book`.
    pub fn invariants(&mut self, book: &Rulebook) {
        for loaded in &book.packages {
            let lambdas = Lambdas { program: &loaded.package.program, settings: &loaded.settings };
            let mut caller = lambdas.caller();
            for declared in &loaded.package.invariants {
                if let Err(error) = self.invariant(book, loaded, lambdas, &mut caller, declared) {
                    self.add_own(error.hint(whose(&loaded.policy)));
                }
            }
        }
    }

    fn invariant(
        &mut self,
        book: &Rulebook,
        loaded: &LoadedPackage,
        lambdas: Lambdas,
        caller: &mut Caller,
        Declared { name, span, .. }: &Declared,
    ) -> Result<()> {
        let Batch { objects, judged, sources, .. } = self.batch;
        let invariant = Invariant::find(lambdas, caller, name)?;
        self.check_kinds(&invariant, book.owner)?;
        let mut tally = self.tally(book, &loaded.policy, name, *span);
        if !invariant.takes_each()
            && let Some(waiver) = tally.waivers.iter().find(|waiver| waiver.selects())
        {
            let message = format!("`{name}` judges all objects at once, so it can only be waived as a whole");
            let error = Diagnostic::error(BAD_WAIVER, message).at(waiver.span, "");
            return Err(error.hint("leave out `kind`, `namespace` and `name`").into());
        }

        let subjects = self.subjects.get_or_init(|| Subjects::new(objects, judged));
        let held = invariant.hold(caller, subjects, |object| tally.waives(object));
        if loaded.files.take_lacked_answer() {
            let error = Diagnostic::error(BAD_POLICY, format!("`{name}` looks at a file while it judges"));
            return Err(error.at(*span, "").hint("read the file into a variable at the top level").into());
        }
        let mut breaches = held?.breaches;
        for breach in breaches.extract_if(.., |breach| is_of_unknown_value(breach, objects, book.owner)) {
            let Some(position) = breach.object else { continue };
            let object = &objects[position];
            let message = format!("not checked: `{name}` reads a value that is not known");
            let warning = Diagnostic::warning(POLICY_NOT_CHECKED, message);
            add_about(&mut self.findings, Some(object), warning.at(object.place(), ""));
            self.judgement.unchecked.insert(position);
            tally.verdict.unchecked += 1;
        }
        for Breach { fault, .. } in &mut breaches {
            fault.hints.push(whose(&loaded.policy));
            if !fault.message.contains(name.as_str()) {
                fault.message = format!("{} (`{name}`)", fault.message);
            }
            sources.adopt(std::slice::from_mut(fault), self.own_sources, str::to_owned);
        }
        if !breaches.is_empty() {
            let excerpts = Excerpts::new(subjects.secrets(), sources);
            for mut breach in breaches {
                let position = breach.object;
                breach.fault.path = breach.fault.path.or(breach.field.clone());
                let fault = breach.placed(objects, subjects.secrets(), &excerpts);
                self.judgement.refused.extend(position);
                add_about(&mut self.findings, position.map(|position| &objects[position]), fault);
            }
        }
        tally.verdict.applied_to =
            Some(objects[..judged].iter().filter(|object| invariant.applies_to(object)).count());
        self.judgement.verdicts.push(tally.verdict);
        Ok(())
    }

    /// Checks the kinds that an invariant names. A policy serves many projects, and most lack the CRDs of some of its
    /// kinds. So an unknown kind is an error only if it looks like a slip for a known one.
    fn check_kinds(&mut self, invariant: &Invariant, owner: Owner) -> Result<()> {
        for (kind, mut fault) in invariant.unknown_kinds(self.batch.objects, self.batch.validator) {
            if fault.suggestion.as_ref().is_some_and(|known| is_slip(kind, known)) {
                return Err(fault.into());
            }
            // Only a project is warned, since a tenant could do nothing about the operator's policy.
            if owner == Owner::Project {
                fault.code = POLICY_NOT_CHECKED;
                fault.severity = Severity::Warning;
                self.add_own(fault);
            }
        }
        Ok(())
    }

    /// Applies the admission policies of `book`, as to objects that are new.
    pub fn creations(&mut self, book: &Rulebook) {
        let Batch { objects, judged, validator, .. } = self.batch;
        for rule in book.manifests.rules() {
            let mut tally = self.tally(book, rule.policy, rule.name(), rule.place());
            if !rule.judges_creation() && !validator.delivery().is_compared {
                let message = format!(
                    "not checked: only `ken diff` applies `{}`, as it is for no new object",
                    rule.name()
                );
                self.add_own(Diagnostic::warning(POLICY_NOT_CHECKED, message).at(rule.place(), ""));
                tally.verdict.unchecked = judged;
            }
            let bound = rule.bound(book.owner, validator, objects);
            for (position, object) in objects[..judged].iter().enumerate() {
                let faults = objections(&bound, Operation::Create(&object.data), object, book.owner);
                if faults.is_empty() || tally.waives(Some(object)) {
                    continue;
                }
                if faults.iter().any(Diagnostic::is_error) {
                    self.judgement.refused.insert(position);
                } else if faults.iter().any(|fault| fault.code == POLICY_NOT_CHECKED) {
                    self.judgement.unchecked.insert(position);
                    tally.verdict.unchecked += 1;
                } else {
                    tally.verdict.warned += 1;
                }
                self.add_objections(&rule, object, faults);
            }
            self.judgement.verdicts.push(tally.verdict);
        }
    }

    /// Applies the admission policies of `book` to the updates and deletions among `changes`.
    pub fn changes(&mut self, book: &Rulebook, changes: &[(Operation, &Object)]) {
        let Batch { objects, validator, .. } = self.batch;
        for rule in book.manifests.rules() {
            let mut tally = self.tally(book, rule.policy, rule.name(), rule.place());
            let bound = rule.bound(book.owner, validator, objects);
            for (operation, object) in changes {
                let mut faults = match operation {
                    Operation::Create(_) => continue,
                    _ => objections(&bound, *operation, object, book.owner),
                };
                if matches!(operation, Operation::Update { .. }) {
                    // These objections were already reported when the new side was judged by itself.
                    let told = objections(&bound, Operation::Create(&object.data), object, book.owner);
                    faults.retain(|fault| fault.is_error() || !told.contains(fault));
                }
                if !faults.is_empty() && !tally.waives(Some(object)) {
                    self.add_objections(&rule, object, faults);
                }
            }
        }
    }

    fn add_objections(&mut self, rule: &Rule, object: &Object, mut faults: Vec<Diagnostic>) {
        let Batch { objects, judged, .. } = self.batch;
        Secrets::protect(object, &mut faults);
        let secrets = self.subjects.get_or_init(|| Subjects::new(objects, judged)).secrets();
        for mut fault in faults {
            secrets.mask_diagnostic(&mut fault);
            add_about(&mut self.findings, Some(object), fault.hint(whose(rule.policy)));
        }
    }

    fn tally<'b>(&self, book: &'b Rulebook, policy: &str, rule: &str, span: Span) -> Tally<'b> {
        let place = |span: Span| {
            let location = self.own_sources.locate(span.start);
            location.map(|location| format!("{}:{}", location.file, location.line)).unwrap_or_default()
        };
        let waivers: Vec<_> = book.waivers.iter().filter(|waiver| waiver.rule == rule).collect();
        let unused = |waiver: &&Waiver| WaiverUse {
            reason: waiver.reason.clone(),
            scope: waiver.scope(),
            place: place(waiver.span),
            objects: Vec::new(),
        };
        let verdict = RuleVerdict {
            policy: policy.to_owned(),
            rule: rule.to_owned(),
            place: place(span),
            waivers: waivers.iter().map(unused).collect(),
            ..RuleVerdict::default()
        };
        Tally { waivers, verdict }
    }

    /// Adds a diagnostic that points into the policies.
    fn add_own(&mut self, fault: Diagnostic) {
        let mut faults = [fault];
        self.batch.sources.adopt(&mut faults, self.own_sources, str::to_owned);
        self.findings.extend(faults);
    }
}

fn add_about(findings: &mut Findings, object: Option<&Object>, fault: Diagnostic) {
    match object {
        Some(object) => findings.add_about(&identity(object).title(), fault),
        None => findings.add(fault),
    }
}

/// What one admission policy has against an operation on `object`.
fn objections(bound: &[Bound], operation: Operation, object: &Object, owner: Owner) -> Vec<Diagnostic> {
    let placed = |fault: Fault| {
        let span = object.underline(&fault.path, fault.blame);
        fault.into_diagnostic(span, "")
    };
    let unknown = unknown_values(object, owner);
    let mut all = Vec::new();
    for Bound { validator, severity } in bound {
        let judge = |data: &serde_json::Value| validator.check_policies(operation.on(data));
        let Report { faults, warnings, mut unchecked } = judge_known(&object.data, &unknown, judge);
        if !unknown.is_empty() && judge(&object.data).faults.len() > faults.len() {
            let reason = "a policy reads a value that is not known".to_owned();
            unchecked.push(Unchecked { path: FieldPath::default(), reason });
        }
        all.extend(faults.into_iter().map(placed));
        for mut warning in warnings.into_iter().map(placed) {
            warning.severity = *severity;
            all.push(warning);
        }
        for Unchecked { reason, .. } in unchecked {
            let mut gap = Diagnostic::warning(POLICY_NOT_CHECKED, format!("not checked: {reason}"));
            // Nobody reads a server's warnings before it applies. So an operator's rule that cannot be checked counts
            // as broken.
            if owner == Owner::Operator {
                gap.severity = *severity;
            }
            all.push(gap.at(object.place(), ""));
        }
    }
    all
}

/// The values of `object` that are encrypted or still to be filled in. They excuse no breach of an operator's rule.
fn unknown_values(object: &Object, owner: Owner) -> Vec<FieldPath> {
    if owner == Owner::Operator {
        return Vec::new();
    }
    let mut paths: Vec<_> = object.placeholders().map(|gap| gap.path.clone()).collect();
    if sops::is_encrypted(&object.data) {
        paths.extend(sops::ciphertexts(&object.data).into_iter().map(|(path, _)| path));
    }
    paths
}

fn is_of_unknown_value(breach: &Breach, objects: &[Object], owner: Owner) -> bool {
    let Some((position, field)) = breach.object.zip(breach.field.as_ref()) else { return false };
    unknown_values(&objects[position], owner).contains(field)
}

fn whose(policy: &str) -> String {
    format!("the rule comes from the policy `{policy}`")
}
