//! Which Composition an XR uses.

use std::collections::HashMap;

use ken_source::{Diagnostic, Severity};
use serde_json::Value as Json;

use super::composite::Composite;
use super::composition::Composition;
use super::revision::Pin;
use crate::codes::NO_COMPOSITION;
use ken_object::json::{entries, has_labels, path, text, type_of};

/// The Composition that was chosen for an XR, if any, and the diagnostic about that choice.
pub struct Selection {
    /// A position among the Compositions.
    pub chosen: Option<usize>,
    pub diagnostic: Option<Diagnostic>,
    /// Whether the XR is left out for a revision that was not given.
    pub is_held: bool,
}

/// The circumstances of a selection. They decide what happens to an XR that asks for something that was not given.
#[derive(Clone, Copy)]
pub struct SelectionMode {
    pub is_one_of_many: bool,
    pub is_compared: bool,
}

impl Selection {
    fn new(chosen: Option<usize>, diagnostic: Option<Diagnostic>) -> Selection {
        Selection { chosen, diagnostic, is_held: false }
    }
}

/// The Composition or the revision that `composite` uses.
pub fn select(composite: &Composite, compositions: &[Composition], mode: SelectionMode) -> Selection {
    let newest = select_newest(composite, compositions, mode.is_one_of_many);
    let Some(pin) = Pin::of(composite) else { return newest };
    let followed = newest.chosen.map(|at| &compositions[at]);
    let is_for_it = |at: &usize| compositions[*at].is_for_kind_of(&composite.data);
    if let Some(revision) = pin.find(compositions, followed).filter(is_for_it) {
        return Selection::new(Some(revision), None);
    }
    let Some(followed) = followed else { return newest };
    let is_held = mode.is_one_of_many || mode.is_compared;
    let outcome = if is_held {
        "it is left out".to_owned()
    } else {
        format!("it is composed with `{}`", followed.name())
    };
    let warning =
        Diagnostic::warning(NO_COMPOSITION, format!("{outcome}: it uses {pin}, which was not given"))
            .at(composite.written.place_of(&composite.machinery(pin.key()).1), "")
            .hint("put the CompositionRevision beside the Composition");
    let chosen = if is_held { None } else { newest.chosen };
    Selection { chosen, diagnostic: Some(warning), is_held }
}

/// The XRs of a cluster may well use Compositions other than the ones under review. So among many, such an XR
/// is left out with a warning.
fn select_newest(composite: &Composite, compositions: &[Composition], is_one_of_many: bool) -> Selection {
    let fits = |at: &usize| compositions[*at].composite_type() == type_of(&composite.data);
    let mut candidates: Vec<usize> = (0..compositions.len()).filter(fits).collect();
    let mut newest = HashMap::new();
    for composition in candidates.iter().map(|at| &compositions[*at]) {
        let order = newest.entry(composition.family()).or_insert(i64::MIN);
        *order = composition.age_order().max(*order);
    }
    candidates.retain(|at| newest[compositions[*at].family()] == compositions[*at].age_order());
    let refused = |diagnostic| Selection::new(None, Some(diagnostic));
    if candidates.is_empty() {
        return refused(wrong_type(composite, compositions));
    }
    let criteria = Criteria::of(composite);
    let wanted: Vec<usize> =
        candidates.iter().copied().filter(|at| criteria.is_met_by(&compositions[*at])).collect();
    let place = composite.written.place_of(&criteria.field);
    let unmet = |message: String| Diagnostic::error(NO_COMPOSITION, message).at(place, "");
    let warn = |mut diagnostic: Diagnostic| {
        diagnostic.severity = Severity::Warning;
        diagnostic
    };
    match (&wanted[..], &candidates[..]) {
        ([only], _) => Selection::new(Some(*only), None),
        ([], _) if is_one_of_many => refused(warn(unmet(format!("it is left out, as it uses {criteria}")))),
        // Trying an XR on a Composition of another name is how one is tested before it takes over.
        ([], [only]) if criteria.name.is_some() => {
            let message =
                format!("it is composed with `{}`, but uses {criteria}", compositions[*only].name());
            Selection::new(Some(*only), Some(warn(unmet(message))))
        }
        ([], _) => {
            let error = unmet(format!("it uses {criteria}, and there is none"));
            refused(error.at(compositions[candidates[0]].object.place(), "this one is for its kind"))
        }
        (several, _) => {
            let error =
                unmet(format!("{} Compositions fit it, and Crossplane would pick any", several.len()));
            let error = several
                .iter()
                .take(3)
                .fold(error, |error, at| error.at(compositions[*at].object.place(), "fits"));
            refused(error.hint("give one Composition, or name one in the XR's `compositionRef`"))
        }
    }
}

/// What an XR or its XRD asks for.
struct Criteria<'a> {
    name: Option<&'a str>,
    labels: &'a Json,
    field: ken_source::FieldPath,
}

impl<'a> Criteria<'a> {
    fn of(composite: &'a Composite) -> Criteria<'a> {
        let from_definition = |key: &str| composite.definition.as_ref()?.spec()[key]["name"].as_str();
        let (reference, reference_path) = composite.machinery("compositionRef");
        let (selector, selector_path) = composite.machinery("compositionSelector");
        let default = if selector.is_null() { from_definition("defaultCompositionRef") } else { None };
        let name = from_definition("enforcedCompositionRef").or(reference["name"].as_str()).or(default);
        let field = match (reference, selector) {
            (Json::Null, Json::Null) => path(["metadata", "name"]),
            (Json::Null, _) => selector_path,
            _ => reference_path,
        };
        Criteria { name, labels: &selector["matchLabels"], field }
    }

    fn is_met_by(&self, composition: &Composition) -> bool {
        match self.name {
            Some(name) => composition.family() == name,
            None => has_labels(
                &composition.object.data,
                entries(self.labels).map(|(key, value)| (key, text(value))),
            ),
        }
    }
}

impl std::fmt::Display for Criteria<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.name {
            Some(name) => write!(formatter, "the Composition `{name}`"),
            None => write!(formatter, "a Composition with the labels {}", self.labels),
        }
    }
}

fn wrong_type(composite: &Composite, compositions: &[Composition]) -> Diagnostic {
    let (api_version, kind) = type_of(&composite.data);
    let nearest = compositions
        .iter()
        .find(|composition| composition.composite_type().1 == kind)
        .or(compositions.first());
    let mut error = Diagnostic::error(NO_COMPOSITION, "no Composition is for this type")
        .at(composite.written.place_of(&path(["kind"])), "");
    if let Some(nearest) = nearest {
        let (its_version, its_kind) = nearest.composite_type();
        error = error
            .at(nearest.object.place_of(&path(["spec", "compositeTypeRef"])), "what the Composition is for")
            .with_mismatch(format!("{its_version} {its_kind}"), format!("{api_version} {kind}"));
    }
    match composite.definition {
        None => error.hint("if this is a claim, or an XR of another version, pass its XRD with --xrd"),
        Some(_) => error,
    }
}
