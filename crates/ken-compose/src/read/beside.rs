//! Tells the XRs in a file from what is applied beside them, such as a Secret or a ProviderConfig.

use ken::{Diagnostic, Validator};
use ken_object::Object;
use ken_object::json::{annotation, group, group_and_version, path, title, type_of};

use super::composite::MACHINERY;
use super::composition::Composition;
use super::definition::Definition;
use crate::codes::NO_COMPOSITION;
use crate::names::RESOURCE_NAME;

/// What an object in the XRs' file is.
pub enum Verdict {
    Composite,
    Other,
    /// Nothing says what it is, so it could be an XR that is passed over.
    Unknown(Box<Diagnostic>),
}

/// Decides whether `object` is an XR or a claim to compose.
pub fn judge(
    object: &Object,
    compositions: &[Composition],
    definitions: &[Definition],
    validator: &Validator,
) -> Verdict {
    let data = &object.data;
    let (api_version, kind) = type_of(data);
    let is_composed = !annotation(data, RESOURCE_NAME).is_empty();
    let has_machinery = ["crossplane"].iter().chain(&MACHINERY).any(|key| !data["spec"][key].is_null());
    if has_machinery
        || definitions.iter().any(|definition| definition.defines(data))
        || compositions.iter().any(|composition| composition.is_for_kind_of(data))
    {
        return Verdict::Composite;
    }
    // It may be a claim, an XR whose Composition was forgotten, or a slip in `kind`.
    let is_in_their_group = compositions
        .iter()
        .any(|composition| group_and_version(composition.composite_type().0).0 == group(data));
    if is_in_their_group && !is_composed {
        return Verdict::Composite;
    }
    if is_composed || validator.is_namespaced(api_version, kind).is_some() || is_crossplanes_own(object) {
        return Verdict::Other;
    }
    let message = format!("{} is passed over: no Composition is for its kind", title(data));
    let warning = Diagnostic::warning(NO_COMPOSITION, message).at(object.place_of(&path(["kind"])), "");
    Verdict::Unknown(warning.without_excerpts().into())
}

fn is_crossplanes_own(object: &Object) -> bool {
    let groups = ["apiextensions", "pkg", "ops", "protection", "render"];
    group(&object.data).strip_suffix(".crossplane.io").is_some_and(|first| groups.contains(&first))
        || object.kind().ends_with("ProviderConfig")
}
