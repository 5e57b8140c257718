//! Updates that the API server refuses, so that the object has to be deleted and created again.

use ken_object::Object;
use ken_object::json::existing;
use ken_source::{FieldPath, SourceMap, Span, Step};
use ken_validate::Refusal;

use crate::diff::{Consequence, Effect};

/// The consequence of a refusal, with its source line and its remedy.
pub fn recreate(refusal: &Refusal, pair: [&Object; 2], sources: &SourceMap) -> Consequence {
    Consequence {
        severe: super::deletion::of(pair[0]).severe,
        source: sources.locate(place(&refusal.path, pair).start),
        way_out: Some(refusal.way_out.clone()),
        ..Consequence::new(Effect::Recreate, &refusal.message)
    }
}

/// Where the field is set, or else where it was set. A default has the line of the nearest field around it.
fn place(stored: &FieldPath, [old, new]: [&Object; 2]) -> Span {
    let written = [new, old].into_iter().flat_map(|object| spellings(stored).map(move |path| (object, path)));
    let depth = |(object, path): &(&Object, FieldPath)| existing(&object.data, path.steps()).len();
    // Of several equally deep candidates, the first wins.
    let nearest = written.min_by_key(|candidate| std::cmp::Reverse(depth(candidate)));
    let Some((object, path)) = nearest else { return Span::NONE };
    match existing(&object.data, path.steps()) {
        [] => object.place(),
        steps => object.place_of(&FieldPath(steps.to_vec())),
    }
}

/// The paths at which a manifest can set a stored field. A Secret's `stringData` wins over its `data`.
fn spellings(stored: &FieldPath) -> impl Iterator<Item = FieldPath> {
    let as_text = match stored.steps() {
        [Step::Key(first), rest @ ..] if first == "data" => {
            Some(FieldPath([&["stringData".into()], rest].concat()))
        }
        _ => None,
    };
    as_text.into_iter().chain([stored.clone()])
}
