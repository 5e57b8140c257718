//! Chooses the write that does to a live object what its next apply would do.
//!
//! A server-side apply removes only the fields that its own field manager had. So if one manager applied the object
//! that way, ken applies as that manager. Otherwise the real apply takes two steps, or is no server-side one:
//! a Flux controller first takes over kubectl's fields, and `kubectl apply` and Helm work out a patch. A dry run cannot
//! build on another, so ken then merges by itself and tries the result as a patch. The server still gives it its
//! defaults, its admission and its verdict.

use ken_object::flux::{Controller, Switch};
use ken_object::json::{self, entries, list, text};
use ken_review::live::{counterpart, managers, remove_bookkeeping};
use ken_validate::{ItemIdentity, SchemaCursor, Validator};
use serde_json::{Map, Value as Json};

use crate::proxy::DryRun;

/// The field manager for an object that nobody has applied.
pub const OWN_MANAGER: &str = "ken";

/// The write, and its body, that applies `manifest` over `live`.
pub fn update<'a>(
    live: &'a Json,
    manifest: &Json,
    controller: Option<Controller>,
    schemas: &Validator,
) -> (DryRun<'a>, Json) {
    let (earlier, last_applied) = match controller {
        Some(controller) => (displaced_by(controller, live, manifest), None),
        None => (managers::appliers(live, manifest), managers::last_applied(live)),
    };
    match earlier[..] {
        [] if last_applied.is_none() => (DryRun::Apply(OWN_MANAGER), manifest.clone()),
        [only] if managers::is_server_side(only) => (DryRun::Apply(text(&only["manager"])), manifest.clone()),
        _ => (DryRun::Merge, merge_patch(live, &merged(live, &earlier, last_applied, manifest, schemas))),
    }
}

/// The entries of `managedFields` that are a controller's own once it has taken over.
fn displaced_by<'a>(controller: Controller, live: &'a Json, manifest: &Json) -> Vec<&'a Json> {
    let takes_over = !controller.has(Switch::MERGE, live) && !controller.has(Switch::MERGE, manifest);
    let is_own = |entry: &&Json| {
        let manager = text(&entry["manager"]);
        (manager == controller.field_manager && managers::is_server_side(entry))
            || (takes_over && controller.displaces(manager, live))
    };
    managers::all(live).filter(is_own).collect()
}

/// `live` with all of `manifest`, and without what only the `earlier` managers or the last applied manifest had.
fn merged(
    live: &Json,
    earlier: &[&Json],
    last_applied: Option<Json>,
    manifest: &Json,
    schemas: &Validator,
) -> Json {
    let (api_version, kind) = json::type_of(live);
    let schema = schemas.schema(api_version, kind);
    let is_earlier = |entry: &&Json| earlier.iter().any(|other| std::ptr::eq(*other, *entry));
    let (own, others): (Vec<_>, Vec<_>) =
        list(&live["metadata"]["managedFields"]).iter().partition(is_earlier);
    let fields = |group: &[&Json]| -> Vec<_> {
        group.iter().map(|entry| managers::fields_of(live, entry, group, schema)).collect()
    };
    let [own, others] = [fields(&own), fields(&others)];
    let claims = Claims { own: own.iter().collect(), others: others.iter().collect() };
    let rest = claims.without_dropped(live, manifest, schema);

    let mut last_applied = last_applied.unwrap_or_default();
    remove_bookkeeping(&mut last_applied, &Json::Null);
    let mut manifest = manifest.clone();
    // kubectl's own annotation keeps it from ever dropping the whole map.
    json::map_at(json::map_at(&mut manifest, "metadata"), "annotations");
    schemas.merged(&rest, &last_applied, &manifest)
}

/// What each field manager has at one place in an object.
struct Claims<'a> {
    /// The field sets of the managers whose fields go if the manifest lacks them.
    own: Vec<&'a Json>,
    others: Vec<&'a Json>,
}

impl<'a> Claims<'a> {
    fn below(&self, step: impl Fn(&'a Json) -> Option<&'a Json>) -> Claims<'a> {
        let follow = |claims: &[&'a Json]| claims.iter().filter_map(|claim| step(claim)).collect();
        Claims { own: follow(&self.own), others: follow(&self.others) }
    }

    fn without_dropped(&self, live: &Json, new: &Json, schema: SchemaCursor) -> Json {
        match live {
            _ if self.own.is_empty() => live.clone(),
            Json::Object(fields) => {
                let field = |(key, value): (&String, &Json)| {
                    let claims = self.below(|claim| claim.get(key));
                    let is_dropped = new[key].is_null() && !claims.own.is_empty() && claims.others.is_empty();
                    (!is_dropped)
                        .then(|| (key.clone(), claims.without_dropped(value, &new[key], schema.field(key))))
                };
                fields.iter().filter_map(field).collect()
            }
            Json::Array(items) if schema.item_identity() != ItemIdentity::Position => {
                let item = |(position, item): (usize, &Json)| {
                    let claims =
                        self.below(|claim| claim.get(counterpart(item, position, list(claim), schema)?));
                    match counterpart(item, position, list(new), schema) {
                        Some(found) => Some(claims.without_dropped(item, &new[found], schema.item())),
                        None => claims.own.is_empty().then(|| item.clone()),
                    }
                };
                items.iter().enumerate().filter_map(item).collect()
            }
            _ => live.clone(),
        }
    }
}

/// The JSON merge patch that turns `before` into `after`.
fn merge_patch(before: &Json, after: &Json) -> Json {
    if !before.is_object() || !after.is_object() {
        return after.clone();
    }
    let removed =
        entries(before).filter(|(key, _)| after.get(key).is_none()).map(|(key, _)| (key.clone(), Json::Null));
    let changed = entries(after).filter(|(key, value)| before.get(key) != Some(value));
    let changed = changed.map(|(key, value)| (key.clone(), merge_patch(&before[key], value)));
    Map::from_iter(removed.chain(changed)).into()
}
