//! Finds the field that breaks an invariant, by calling it again with parts of the object taken away.
//!
//! Take `assert all c in containers { not c.image.endswith(":latest") }` and a Pod with two containers. Without
//! `spec` the call ends otherwise, so the search goes into `spec`, and likewise into `containers`. With only the
//! first container the invariant holds, and with only the second it fails as before. In that one, only `image`
//! makes a difference. So the field is `spec.containers[1].image`.
//!
//! The result only chooses the line that an error points at. It has no say in the verdict.

use ken_object::json;
use ken_source::FieldPath;
use serde_json::Value as Json;

use super::reads::is_identity;
use super::subjects::field_mut;

/// How the invariant ends for some changed data. A later variant is stronger evidence that the change touched the
/// cause.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ending {
    SameFault,
    OtherFault,
    Holds,
}

/// Calls the invariant with some data. It gives nothing once no more calls can be afforded.
pub type Probe<'a> = &'a mut dyn FnMut(&Json) -> Option<Ending>;

/// The field of `data` that is most likely at fault. The failed `condition` names the fields `read` directly.
pub fn offending_field(data: &Json, read: &[FieldPath], condition: &str, probe: Probe) -> Option<FieldPath> {
    let present: Vec<_> = read.iter().filter(|path| json::at(data, path.steps()).is_some()).collect();
    let decisive = match present[..] {
        [_, _, ..] => present.iter().find(|path| probe(&without(data, path)) == Some(Ending::Holds)),
        _ => None,
    };
    let start = decisive.or(present.first()).map(|path| (*path).clone()).unwrap_or_default();

    // Lists are cut down to one item on the way, so the path in the remaining data differs from the path that is
    // reported.
    let mut left = data.clone();
    let mut way = start.clone();
    let mut found = start;
    loop {
        match json::at(&left, way.steps()) {
            Some(Json::Array(items)) => {
                let with = |kept: &[Json]| replaced(&left, &way, kept.into());
                let Some(index) = offending_item(items, &mut |kept| probe(&with(kept))) else { break };
                left = with(&items[index..=index]);
                way = way.join(0);
                found = found.join(index);
            }
            Some(Json::Object(_)) => {
                let Some(key) = offending_key(&left, &way, condition, probe) else { break };
                way = way.join(key.as_str());
                found = found.join(key.as_str());
            }
            _ => break,
        }
    }
    (!found.is_root() && found != ["metadata"].into()).then_some(found)
}

/// The first of `items` that is enough for the fault, found by halving. `probe` is given those that are kept.
pub fn offending_item(items: &[Json], probe: &mut dyn FnMut(&[Json]) -> Option<Ending>) -> Option<usize> {
    if items.is_empty() || probe(&[])? == Ending::SameFault {
        return None;
    }
    let mut range = 0..items.len();
    while range.len() > 1 {
        let middle = range.start + range.len() / 2;
        let mut halves = [range.start..middle, middle..range.end].into_iter();
        range = halves.find(|half| probe(&items[half.clone()]) == Some(Ending::SameFault))?;
    }
    Some(range.start)
}

/// The key of the map at `way` whose removal matters most, or else one that the `condition` names.
fn offending_key(data: &Json, way: &FieldPath, condition: &str, probe: Probe) -> Option<String> {
    let words =
        || condition.split(|character: char| !character.is_alphanumeric() && !"_-/".contains(character));
    let mut best = None;
    for (key, _) in json::entries(json::at(data, way.steps())?) {
        let path = way.clone().join(key.as_str());
        if is_identity(&path) {
            continue;
        }
        let ending = probe(&without(data, &path))?;
        let is_named = words().any(|word| word == key);
        // Messages and tests of identity read these, whatever the rule is about.
        let is_specific = !["metadata", "name"].contains(&key.as_str());
        let rank = (ending, is_named, is_specific);
        if (ending != Ending::SameFault || is_named) && best.is_none_or(|(highest, _)| rank > highest) {
            best = Some((rank, key));
        }
    }
    best.map(|(_, key)| key.clone())
}

fn replaced(data: &Json, path: &FieldPath, value: Json) -> Json {
    let mut changed = data.clone();
    if let Some(field) = field_mut(&mut changed, path) {
        *field = value;
    }
    changed
}

fn without(data: &Json, path: &FieldPath) -> Json {
    let mut changed = data.clone();
    if let Some((ken_source::Step::Key(key), parent)) = path.steps().split_last()
        && let Some(Json::Object(fields)) = field_mut(&mut changed, &FieldPath(parent.to_vec()))
    {
        fields.shift_remove(key);
    }
    changed
}
