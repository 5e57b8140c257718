//! All that can be said of one object without the others. It changes nothing, so any thread may work it out.

use ken_eval::{Limits, Meter};
use ken_object::codes::NOT_AN_OBJECT;
use ken_object::{Blame, Object, Secrets, json};
use ken_source::{Code, Diagnostic, FieldPath, Severity};
use ken_validate::codes::{REMOVED_API, UNKNOWN_FIELD, UNKNOWN_KIND, WRONG_FIELD_TYPE};
use ken_validate::{Fault, Operation, Report, Unchecked, Validator};

use super::duplicates::Claim;
use super::unknown::Known;
use super::{Candidate, Rules, admission, blank, complete, contained, encrypted, hidden, rules};
use crate::codes;
use crate::written::{Written, describe_route};

/// More faults than this in one object come of one mistake.
const MOST_FAULTS: usize = 500;
/// The faults for which the server cannot read an object as one of its kind.
pub(super) const OF_FIELDS_AND_TYPES: [Code; 5] =
    [UNKNOWN_KIND, REMOVED_API, UNKNOWN_FIELD, WRONG_FIELD_TYPE, NOT_AN_OBJECT];

/// The faults of one object, with their places and without its secrets.
pub struct Verdict {
    /// Errors, the server's warnings, and warnings of what was not checked. Their messages do not name the object.
    pub faults: Vec<Diagnostic>,
    /// What to call the object, if it has faults.
    pub(super) subject: Option<String>,
    pub(super) claim: Option<Claim>,
    /// What was not checked, with any secrets still in it.
    pub(super) unchecked: Vec<Unchecked>,
}

impl Verdict {
    pub fn of(candidate: Candidate<'_>, validator: &Validator, rules: Rules, limits: Limits) -> Verdict {
        let object = candidate.object;
        let mut faults = lacking_identity(object, rules);
        let mut claim = None;
        let mut unchecked = object.unchecked.clone();
        if rules.finds_faults() {
            if let Some(fault) = encrypted::hidden_identity(object) {
                return Verdict { subject: None, unchecked, ..Verdict::of_faults(candidate, vec![fault]) };
            }
            let is_complete = faults.is_empty();
            faults.extend(hidden::in_object(object, &mut Meter::new(limits)));
            faults.extend(blank::values(object));
            if is_complete {
                let known = Known::of(object, unchecked, validator);
                let mut report = validate(object, &known, validator, rules);
                add_admission(&known, validator, rules, &mut report);
                report.warnings.extend(encrypted::lost_block(object));
                unchecked = known.gaps.clone();
                unchecked.extend(report.unchecked.iter().cloned().chain(unchecked_of_patch(object)));
                faults.extend(placed(object, report));
                faults.extend(known.warnings().into_iter().filter(|_| rules.uses_schemas()));
                claim = Claim::of(candidate, validator);
            }
        }
        Verdict { claim, unchecked, ..Verdict::of_faults(candidate, faults) }
    }

    /// The verdict that a report on `object` amounts to.
    pub(super) fn of_report(object: &Object, report: Report) -> Verdict {
        Verdict::of_faults(object.into(), placed(object, report))
    }

    pub(super) fn of_faults(candidate: Candidate<'_>, mut faults: Vec<Diagnostic>) -> Verdict {
        let object = candidate.object;
        let mut name = None;
        if !faults.is_empty() {
            name_holder(object, &mut faults);
            Secrets::protect(object, &mut faults);
            name = candidate.subject.map(str::to_owned).or_else(|| subject(object));
        }
        Verdict { faults, subject: name, claim: None, unchecked: Vec::new() }
    }

    pub fn has_errors(&self) -> bool {
        self.faults.iter().any(Diagnostic::is_error)
    }

    /// Whether no part of the object was passed over.
    pub fn is_fully_checked(&self) -> bool {
        self.faults.iter().all(|fault| fault.code != codes::NOT_CHECKED)
    }
}

fn lacking_identity(object: &Object, rules: Rules) -> Vec<Diagnostic> {
    let is_from_file = Written::documents_of(object).is_empty();
    match rules {
        _ if !rules.requires_identity() => Vec::new(),
        // The validator says what a file's object lacks, in the server's terms. A few kinds need no name.
        Rules::Full if is_from_file => Vec::new(),
        _ if is_from_file => complete::in_file(object).into_iter().collect(),
        _ => complete::in_program(object),
    }
}

fn validate(object: &Object, known: &Known, validator: &Validator, rules: Rules) -> Report {
    let is_step = rules == Rules::FieldsAndTypes;
    let passes_itself = is_step && !validator.has_schema(object.api_version(), object.kind());
    if !rules.uses_schemas() || passes_itself && contained::manifest(&object.data).is_none() {
        return Report::default();
    }
    let mut report = known.judge(|data| {
        let mut report = if passes_itself { Report::default() } else { validator.validate(data) };
        contained::validate(data, validator, &mut report);
        report
    });
    if known.is_encrypted() {
        report.faults.extend(encrypted::wrong_types(object, validator.validate(&known.data)));
    }
    if is_step || (report != Report::default() && rules::is_patch(&object.data)) {
        report.faults =
            report.faults.into_iter().filter_map(|fault| of_fields_and_types(fault, object)).collect();
        report.unchecked.retain(|gap| gap.path.is_root());
    }
    trust_kcl_schema(object, validator, &mut report);
    report
}

/// Judges the object as a create, unless the server could not even read it.
fn add_admission(known: &Known, validator: &Validator, rules: Rules, report: &mut Report) {
    let is_unreadable = report.faults.iter().any(|fault| OF_FIELDS_AND_TYPES.contains(&fault.code));
    if !rules.uses_schemas()
        || is_unreadable
        || validator.delivery().is_compared
        || !validator.has_admission()
    {
        return;
    }
    let is_partial = rules == Rules::FieldsAndTypes || rules::is_patch(&known.data);
    let admitted = known.judge(|data| admission::judge(validator, Operation::Create(data), is_partial));
    report.faults.extend(admitted.faults);
    report.warnings.extend(admitted.warnings);
    report.unchecked.extend(admitted.unchecked);
}

/// A patch is meant to be checked only in part, so it gets no warning. A report still has to say so.
fn unchecked_of_patch(object: &Object) -> Option<Unchecked> {
    let reason = "it is marked as a patch, so only its fields and their types were checked";
    rules::is_patch(&object.data).then(|| Unchecked { path: FieldPath::default(), reason: reason.to_owned() })
}

/// Keeps the faults for which a server-side apply fails whatever the object is merged with.
fn of_fields_and_types(mut fault: Fault, object: &Object) -> Option<Fault> {
    match fault.code {
        WRONG_FIELD_TYPE => {
            let found = object.at(&fault.path).filter(|found| !found.is_null())?;
            // Any value may be a copy of a secret, and a shortened one would escape the mask.
            fault.found = fault.found.map(|_| json::type_name(found).to_owned());
            Some(fault)
        }
        code => OF_FIELDS_AND_TYPES.contains(&code).then_some(fault),
    }
}

/// A kind with no CRD is no error if the object is an instance of a KCL schema, which has checked it in part.
fn trust_kcl_schema(object: &Object, validator: &Validator, report: &mut Report) {
    let is_its_own = |fault: &Fault| fault.code == UNKNOWN_KIND && fault.path.steps().len() <= 1;
    let Some(unknown) = report.faults.iter().position(is_its_own) else { return };
    if validator.is_namespaced(object.api_version(), object.kind()).is_some() {
        return;
    }
    let dicts = Written::documents_of(object).iter().filter_map(|document| document.value.as_dict());
    let Some(schema) = dicts.filter_map(|dict| dict.schema_name()).next_back() else { return };
    let fault = report.faults.remove(unknown);
    let reason = format!("{}, so only the KCL schema `{}` has checked it", fault.message, schema.name);
    report.unchecked.push(Unchecked { path: FieldPath::default(), reason });
}

fn placed(object: &Object, report: Report) -> Vec<Diagnostic> {
    let left_out = report.faults.len().saturating_sub(MOST_FAULTS);
    let place = |fault: Fault| {
        let span = object.underline(&fault.path, fault.blame);
        fault.into_diagnostic(span, "")
    };
    let mut diagnostics: Vec<_> = report.faults.into_iter().take(MOST_FAULTS).map(place).collect();
    if Written::documents_of(object).is_empty() {
        diagnostics.sort_by_key(|error| error.span().start);
    }
    if left_out > 0
        && let Some(last) = diagnostics.last_mut()
    {
        last.hints.push(format!("this object has {left_out} more faults"));
    }
    for mut warning in report.warnings.into_iter().take(MOST_FAULTS).map(place) {
        warning.severity = Severity::Warning;
        diagnostics.push(warning);
    }
    diagnostics.extend(report.unchecked.into_iter().take(MOST_FAULTS).map(|gap| not_checked(object, gap)));
    diagnostics
}

fn not_checked(object: &Object, Unchecked { path, reason }: Unchecked) -> Diagnostic {
    let warning = Diagnostic::warning(codes::NOT_CHECKED, format!("not checked: {reason}"));
    if !path.is_root() {
        return warning.at(object.underline(&path, Blame::Key), "").with_path(path);
    }
    // The variable that holds a rendered object may hold all the others too, so its name says more.
    let place = if Written::route_of(object).is_some() {
        object.place()
    } else {
        object.underline(&path, Blame::Key)
    };
    warning.at(place, "").hint("to check it as the API server would, pass its CRD with --crd")
}

/// Says how the object came into the output, unless a fault already points there.
fn name_holder(object: &Object, faults: &mut [Diagnostic]) {
    let Some(holder) = Written::holder_of(object) else { return };
    for fault in faults {
        if fault.labels.iter().chain(&fault.trace).all(|label| label.span != holder.span) {
            fault.trace.push(holder.clone());
        }
    }
}

fn subject(object: &Object) -> Option<String> {
    let identity = object.identity();
    let route = Written::route_of(object).map(|route| describe_route(route));
    match (identity.kind, identity.name, route) {
        ("", _, route) => route,
        (kind, "", Some(route)) => Some(format!("{kind} in {route}")),
        _ => Some(identity.title()),
    }
}
