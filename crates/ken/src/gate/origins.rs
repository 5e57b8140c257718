//! Starts an error about a value at the literal, the argument or the file that the value came from.
//!
//! The line that sets `replicas = app.replicas` is in a shared module, and is right. The team's `replicas = -3` is
//! what has to change.

use ken_object::{Object, shows_only};
use ken_review::trace::{Follower, Origin, OriginKind, origins};
use ken_source::{Diagnostic, Label, SourceMap, Span};
use ken_validate::codes::UNKNOWN_FIELD;

/// The most places that are named for a value which is made of several.
const MOST_ORIGINS: usize = 3;

/// Puts the origins of the value that `fault` is about before its place, and their way there into its trace.
pub(super) fn start_at_origins(fault: &mut Diagnostic, object: &Object, follower: &Follower) {
    let place = fault.span();
    let is_about_value = fault.is_error() && fault.code != UNKNOWN_FIELD;
    let Some(path) = fault.path.as_ref().filter(|path| is_about_value && object.place_of(path) == place)
    else {
        return;
    };
    let is_scalar = object.at(path).is_some_and(|value| !value.is_object() && !value.is_array());
    let Some(field) = is_scalar.then(|| object.trace(path)).flatten() else { return };
    let provenance = &field.provenance;
    let trail = follower.trail(&field);
    let is_whole = trail.whole_source().is_some();
    let mut found = origins(&trail, trail.main_sources(), place, if is_whole { 1 } else { MOST_ORIGINS });
    found.retain(|origin| !origin.is_at(place, &provenance.sources));
    let Some(first) = found.first() else { return };

    let passed = |span: &Span| Label { span: *span, message: "the value passes through here".to_owned() };
    fault.trace.splice(..0, first.through.iter().map(passed));
    let public = object.data.to_string();
    fault.hide_excerpts |= found.iter().any(|origin| !may_quote(origin, &public, &provenance.sources));
    if let Some(own) = fault.labels.first_mut().filter(|own| own.message.is_empty()) {
        own.message = "the field is set here".to_owned();
    }
    // An argument that is read where the field is set needs one label, not two.
    fault
        .labels
        .retain(|own| found.iter().all(|origin| !origin.shares_line_with(own.span, &provenance.sources)));
    fault.labels.splice(..0, found.iter().map(|origin| label(origin, is_whole)));
}

fn label(origin: &Origin, is_whole: bool) -> Label {
    let subject = if is_whole { "the value" } else { "a part of the value" };
    let message = match &origin.kind {
        OriginKind::Literal => format!("{subject} comes from here"),
        OriginKind::Argument(name) => {
            format!("{subject} comes from the argument `{name}`, which is read here")
        }
        OriginKind::File => format!("{subject} comes from this file"),
    };
    Label { span: origin.span, message }
}

/// Another object may make a secret of what stands on the line. So it is quoted only if this one shows all of that.
fn may_quote(origin: &Origin, public: &str, sources: &SourceMap) -> bool {
    origin.kind != OriginKind::File && shows_only(origin.span, sources, |text| public.contains(text))
}
