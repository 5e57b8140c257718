//! Finds where the desired form of a composed resource departs from the live one.
//!
//! A live object has much that nobody asked for: defaults, late-initialised fields and its status. So only the fields
//! that the new side sets are compared. A field whose live value is that of the old side is left out too, since the
//! diff shows it as a change already.

use ken_object::Object;
use ken_object::json::{entries, list};
use rustc_hash::FxHashMap;
use serde_json::Value as Json;

use super::{Context, Effect, ObjectDiff, Pair};

/// The live forms of composed resources.
pub struct Observed<'a>(FxHashMap<[&'a str; 4], &'a Object>);

impl<'a> Observed<'a> {
    /// Indexes the live objects.
    pub fn of(objects: &'a [Object]) -> Observed<'a> {
        Observed(objects.iter().map(|object| (key_of(object), object)).collect())
    }

    /// What the cluster has for `desired`.
    pub fn form_of(&self, desired: &'a Object) -> Option<&'a Object> {
        self.0.get(&key_of(desired)).copied()
    }
}

fn key_of(object: &Object) -> [&str; 4] {
    let identity = object.identity();
    [identity.group, identity.kind, identity.namespace, identity.name]
}

/// A desired object, and two copies of it that have live values.
pub struct Departure<'a> {
    desired: &'a Object,
    /// The desired object with the values of the live one.
    in_cluster: Object,
    /// The same, and also with the values that the provider has read from the cloud.
    in_cloud: Object,
}

/// The objects on the new side of `pairs` that depart from their `observed` forms.
pub fn departures<'a>(pairs: &[Pair<'a>], observed: &'a [Object]) -> Vec<Departure<'a>> {
    let observed = Observed::of(observed);
    let departure = |[old, new]: &Pair<'a>| {
        let desired = (*new)?;
        let live = &observed.form_of(desired)?.data;
        let old = old.map_or(&Json::Null, |old| &old.data);
        let mut in_cluster = desired.data.clone();
        // A file that was written by hand often has a name and a status only.
        for (key, live) in
            entries(live).filter(|(key, _)| !["apiVersion", "metadata", "status"].contains(&key.as_str()))
        {
            if let Some(value) = in_cluster.get_mut(key) {
                take_live(value, &old[key], live, Missing::Departs);
            }
        }
        take_live(&mut in_cluster["metadata"], &old["metadata"], &live["metadata"], Missing::Agrees);
        let mut in_cloud = in_cluster.clone();
        if let Some(parameters) = in_cloud.pointer_mut("/spec/forProvider") {
            take_live(
                parameters,
                &old["spec"]["forProvider"],
                &live["status"]["atProvider"],
                Missing::Agrees,
            );
        }
        let has_departed = in_cluster != desired.data || in_cloud != desired.data;
        if !has_departed {
            return None;
        }
        Some(Departure {
            desired,
            in_cluster: desired.holding(in_cluster),
            in_cloud: desired.holding(in_cloud),
        })
    };
    pairs.iter().filter_map(departure).collect()
}

/// What it means if the live object lacks a field.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Missing {
    Departs,
    Agrees,
}

/// Gives each field of `desired` its `live` value, unless the `old` side has that value.
fn take_live(desired: &mut Json, old: &Json, live: &Json, missing: Missing) {
    match (desired, live) {
        (Json::Object(fields), Json::Object(_)) => fields.retain(|key, value| {
            let was_null = value.is_null();
            take_live(value, &old[key], &live[key], missing);
            was_null || !value.is_null()
        }),
        (Json::Array(items), Json::Array(_)) if items.len() == list(live).len() => {
            for (index, item) in items.iter_mut().enumerate() {
                take_live(item, &old[index], &live[index], missing);
            }
        }
        (_, Json::Null) if missing == Missing::Agrees => {}
        (value, _) if is_same(value, live) || is_same(old, live) => {}
        (value, _) => value.clone_from(live),
    }
}

/// Providers give every number as a float, and a policy document without its white space.
fn is_same(left: &Json, right: &Json) -> bool {
    let document = |text: &str| serde_json::from_str::<Json>(text).ok().filter(Json::is_object);
    match (left, right) {
        (Json::Number(left), Json::Number(right)) => left.as_f64() == right.as_f64(),
        (Json::String(left), Json::String(right)) if left != right => {
            document(left).is_some_and(|left| Some(left) == document(right))
        }
        _ => left == right,
    }
}

impl Context<'_> {
    /// What applying each desired object over its live form would do.
    pub(super) fn drift(&self, departures: &[Departure]) -> Vec<ObjectDiff> {
        let drift = |departure: &Departure| {
            let over = |live: &Object| self.object([Some(live), Some(departure.desired)]);
            // A cloud spells some values in its own way, as `westeurope` for `West Europe`. That must trip no gate.
            let mut consequences =
                over(&departure.in_cluster).map(|found| found.consequences).unwrap_or_default();
            consequences
                .retain(|consequence| matches!(consequence.effect, Effect::Recreate | Effect::Unprotect));
            for consequence in &mut consequences {
                consequence.message.insert_str(0, "compared with the live resource, ");
            }
            let shown = over(&departure.in_cloud).or_else(|| over(&departure.in_cluster))?;
            Some(ObjectDiff { consequences, ..shown })
        };
        let mut found: Vec<_> = departures.iter().filter_map(drift).collect();
        found.sort_by(|left, right| left.id.cmp(&right.id));
        found
    }
}
