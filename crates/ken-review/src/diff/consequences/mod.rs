//! What applying a change does to a cluster, beyond setting fields.

mod api;
mod cloud;
mod dangerous;
mod deletion;
mod guards;
mod immutable;
mod mesh;
mod network;
mod privileges;
mod rbac;
mod safeguards;

use ken_source::{FieldPath, SourceMap};
use rustc_hash::FxHashSet;
use serde_json::Value as Json;

use super::compare::Difference;
use super::comparison::Comparison;
use super::drift::Observed;
use super::{Consequence, Effect, Pair};
use crate::Objects;
use ken_object::Object;
use ken_object::json::{list, text};

pub use self::api::is_description;
pub use self::cloud::Operator;
pub use self::dangerous::Dangerous;

/// The facts about other objects on which the consequences for one object depend.
pub struct Surroundings<'a> {
    isolation: network::Isolation<'a>,
    aggregations: rbac::Aggregations<'a>,
    successors: cloud::Successors<'a>,
    observed: Observed<'a>,
    dangerous: &'a [Dangerous],
}

impl<'a> Surroundings<'a> {
    /// Collects the facts from both sides. `pairs` are the objects that change.
    pub fn of(
        [old, new]: [&'a Objects; 2],
        pairs: &[Pair<'a>],
        dangerous: &'a [Dangerous],
    ) -> Surroundings<'a> {
        Surroundings {
            isolation: network::Isolation::by(&old.items),
            aggregations: rbac::Aggregations::of(&new.items),
            successors: cloud::Successors::among(pairs),
            observed: Observed::of(&new.observed),
            dangerous,
        }
    }
}

/// The consequences of one change. Only an update has a `comparison`.
pub fn of(
    pair: Pair,
    comparison: Option<&Comparison>,
    surroundings: &Surroundings,
    sources: &SourceMap,
) -> Vec<Consequence> {
    let Some(object) = pair[1].or(pair[0]) else { return Vec::new() };
    let mut found = Vec::new();
    match (pair, comparison) {
        ([Some(old), None], _) => {
            found.push(deletion::of(old));
            found.extend(surroundings.successors.replacement_of(old, sources));
            found.extend(safeguards::lost_with(old));
        }
        ([Some(old), Some(new)], Some(comparison)) => {
            let refusals = comparison.refusals.iter();
            found.extend(refusals.map(|refusal| immutable::recreate(refusal, [old, new], sources)));
            found.extend(cloud::replacements([old, new], surroundings.observed.form_of(new), sources));
            found.extend(safeguards::lifted([old, new], &comparison.differences, sources));
            let declared = surroundings.dangerous.iter();
            found.extend(
                declared.filter_map(|field| field.effect_of([old, new], &comparison.differences, sources)),
            );
            found.extend(restart(new, comparison.has_new_template));
            found.extend(comparison.differences.iter().flat_map(images));
        }
        _ => {}
    }
    let data = pair.map(|side| side.map_or(&Json::Null, |object| &object.data));
    let identity = object.identity();
    found.extend(api::breaks(identity, data));
    found.extend(rbac::widenings(identity, data, &surroundings.aggregations));
    found.extend(privileges::gains(data));
    let wider = [
        network::widenings(identity, data, &surroundings.isolation),
        mesh::widenings(identity, data),
        guards::weakenings(identity, data),
    ];
    found.extend(wider.into_iter().flatten().map(|message| Consequence::new(Effect::Access, message)));
    found.sort_by_key(|consequence| consequence.effect);
    found
}

impl Consequence {
    fn new(effect: Effect, message: impl Into<String>) -> Consequence {
        Consequence {
            effect,
            severe: false,
            message: message.into(),
            images: None,
            source: None,
            way_out: None,
        }
    }

    /// Points at the line that sets `field` on the new side, or else at the one that set it on the old.
    fn at(self, field: &FieldPath, [old, new]: [&Object; 2], sources: &SourceMap) -> Consequence {
        let side = if new.at(field).is_some() { new } else { old };
        Consequence { source: sources.locate(side.place_of(field).start), ..self }
    }

    /// The consequence of one image replacing another.
    pub(super) fn new_image(images: [String; 2]) -> Consequence {
        let [old, new] = &images;
        let told = Consequence::new(Effect::Image, format!("{old} becomes {new}"));
        Consequence { images: Some(images), ..told }
    }
}

fn restart(object: &Object, has_new_template: bool) -> Option<Consequence> {
    let identity = object.identity();
    let spec = &object.data["spec"];
    let rolls = matches!(
        (identity.group, identity.kind),
        ("apps", "Deployment" | "StatefulSet" | "DaemonSet") | ("argoproj.io", "Rollout")
    );
    let waits =
        spec["updateStrategy"]["type"] == "OnDelete" || spec["paused"] == true || spec["replicas"] == 0;
    if rolls && has_new_template && !waits {
        Some(Consequence::new(Effect::Restart, "pods are replaced, as their template changes"))
    } else {
        None
    }
}

fn images(difference: &Difference) -> Vec<Consequence> {
    match (difference.keys.last().copied(), difference.values(), difference.moved) {
        (Some("image"), [Some(Json::String(old)), Some(Json::String(new))], _) => {
            vec![Consequence::new_image([old.clone(), new.clone()])]
        }
        (Some("containers" | "initContainers"), [None, Some(new)], Some(old)) => {
            let images = [old, new].map(|container| text(&container["image"]).to_owned());
            if images[0] == images[1] { Vec::new() } else { vec![Consequence::new_image(images)] }
        }
        (Some("containers" | "initContainers"), [None | Some(Json::Null), Some(added)], _) => {
            let containers = if added.is_array() { list(added) } else { std::slice::from_ref(added) };
            let runs = |container: &Json| format!("a new container runs {}", text(&container["image"]));
            containers.iter().map(|container| Consequence::new(Effect::Image, runs(container))).collect()
        }
        _ => Vec::new(),
    }
}

fn texts(json: &Json) -> Vec<&str> {
    list(json).iter().map(text).collect()
}

/// What `read` finds on the new side only, once each.
fn gained([old, new]: [&Json; 2], read: fn(&Json) -> Vec<String>) -> Vec<String> {
    let mut known: FxHashSet<_> = read(old).into_iter().collect();
    read(new).into_iter().filter(|found| known.insert(found.clone())).collect()
}
