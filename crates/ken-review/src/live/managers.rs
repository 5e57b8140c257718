//! Reads the two records of who set which field: `metadata.managedFields`, and kubectl's last applied manifest.
//!
//! An entry of `managedFields` holds a set of fields as a tree. `f:NAME` is a field of a map, `k:{"name":"web"}` the
//! item of a list with those keys, and `v:"text"` the item of a set. A node with no children stands for a whole value.

use ken_object::flux::{KCL, KUSTOMIZE};
use ken_object::json::{self, LAST_APPLIED, entries, list, text};
use ken_validate::SchemaCursor;
use serde_json::Value as Json;

/// The field managers of the well-known tools that apply manifests, and that remove the fields which a manifest
/// drops.
const APPLIERS: [&str; 7] = [
    "kubectl",
    "kubectl-client-side-apply",
    KCL.field_manager,
    KUSTOMIZE.field_manager,
    "helm",
    "helm-controller",
    "argocd-controller",
];

/// The entries of `managedFields`, but for those of a subresource such as `status` or `scale`.
pub fn all(live: &Json) -> impl Iterator<Item = &Json> {
    list(&live["metadata"]["managedFields"]).iter().filter(|entry| text(&entry["subresource"]).is_empty())
}

/// Whether an entry comes from a server-side apply.
pub fn is_server_side(entry: &Json) -> bool {
    entry["operation"] == "Apply"
}

/// The entries of the managers that applied earlier forms of the manifest `new`.
///
/// Controllers use server-side apply too, for a field or two. So a manager with an unknown name counts only if it
/// owns more of the fields of `new` than any other.
pub fn appliers<'a>(live: &'a Json, new: &Json) -> Vec<&'a Json> {
    let is_known = |entry: &Json| is_client_side(entry) || APPLIERS.contains(&text(&entry["manager"]));
    let candidates = all(live).filter(|entry| is_known(entry) || is_server_side(entry));
    let ranked = candidates.map(|entry| (shared_fields(new, &entry["fieldsV1"]), is_known(entry), entry));
    let best = ranked.filter(|(count, ..)| *count > 0).max_by_key(|(count, is_known, _)| (*count, *is_known));
    let is_best = |entry: &Json| best.is_some_and(|(.., best)| std::ptr::eq(best, entry));
    all(live).filter(|entry| is_known(entry) || is_best(entry)).collect()
}

/// The manifest that `kubectl apply` has noted on `live`.
pub fn last_applied(live: &Json) -> Option<Json> {
    serde_json::from_str(json::annotation(live, LAST_APPLIED)).ok().filter(Json::is_object)
}

/// Each manifest that is known to have been applied to `live`. Only its fields count, and not their values.
pub(super) fn records(
    live: &Json,
    new: &Json,
    last_applied: Option<Json>,
    schema: SchemaCursor,
) -> Vec<Json> {
    // The entry of a client-side apply also has the server's defaults, and the annotation does not.
    let entries =
        appliers(live, new).into_iter().filter(|entry| last_applied.is_none() || !is_client_side(entry));
    let mut records: Vec<_> = entries.map(|entry| fields_of(live, entry, &[entry], schema)).collect();
    records.extend(last_applied);
    records
}

/// The part of `live` that `entry` owns. A manager that is not among `peers` keeps what it has put in a map.
pub fn fields_of(live: &Json, entry: &Json, peers: &[&Json], schema: SchemaCursor) -> Json {
    let is_peer = |other: &&Json| peers.iter().any(|peer| std::ptr::eq(*peer, *other));
    let others = list(&live["metadata"]["managedFields"]).iter().filter(|other| !is_peer(other));
    let others: Vec<_> = others.map(|other| &other["fieldsV1"]).collect();
    let set = &entry["fieldsV1"];
    let mut owned = if is_leaf(set) { Json::Null } else { part(live, set, &others, schema) };
    for key in ["apiVersion", "kind"] {
        json::set(&mut owned, &[key], live[key].clone());
    }
    // The server keeps the keys of a Secret's `stringData` under `data`.
    let written_as_text = entries(&set["f:stringData"]).filter_map(|(name, _)| name.strip_prefix("f:"));
    for key in written_as_text.filter(|key| super::is_secret(live) && live["data"].get(key).is_some()) {
        json::set(&mut owned, &["data", key], live["data"][key].clone());
    }
    owned
}

fn is_client_side(entry: &Json) -> bool {
    let annotations = &entry["fieldsV1"]["f:metadata"]["f:annotations"];
    entry["operation"] == "Update" && annotations.get(format!("f:{LAST_APPLIED}")).is_some()
}

fn is_leaf(set: &Json) -> bool {
    entries(set).next().is_none()
}

/// The part of `value` that the field set `set` owns. `others` are the sets of the other managers at the same place.
fn part(value: &Json, set: &Json, others: &[&Json], schema: SchemaCursor) -> Json {
    // A manifest's `annotations: {}` is a leaf too, and does not own what the server or others have put there since.
    let is_merged = value.is_object() && schema.is_built_in() && !schema.is_atomic();
    let owns_all = is_leaf(set) && !is_merged;
    let child_part = |child: &Json, schema, find: &dyn for<'s> Fn(&'s Json) -> Option<&'s Json>| {
        let others: Vec<_> = others.iter().filter_map(|other| find(other)).collect();
        match find(set) {
            Some(inner) => Some(part(child, inner, &others, schema)),
            None => (owns_all && others.is_empty()).then(|| child.clone()),
        }
    };
    match value {
        Json::Object(fields) => {
            let field_part = |(key, child): (&String, &Json)| {
                let name = format!("f:{key}");
                Some((key.clone(), child_part(child, schema.field(key), &|set| set.get(&name))?))
            };
            fields.iter().filter_map(field_part).collect()
        }
        Json::Array(items) => {
            let item_part = |item: &Json| {
                let mut owned = child_part(item, schema.item(), &|set| Some(member(set, item)?.1))?;
                // Whoever owns an item need not own the keys that name it, such as a port's default protocol.
                let keys = member(set, item).map(|(keys, _)| keys).unwrap_or_default();
                entries(&keys).for_each(|(key, value)| json::set(&mut owned, &[key], value.clone()));
                Some(owned)
            };
            items.iter().filter_map(item_part).collect()
        }
        _ => value.clone(),
    }
}

/// The node of a list's `set` for `item`, with the keys that name it. A key that `item` lacks is taken for a default.
fn member<'a>(set: &'a Json, item: &Json) -> Option<(Json, &'a Json)> {
    entries(set).find_map(|(name, inner)| {
        let (sort, identity) = name.split_once(':')?;
        let identity: Json = serde_json::from_str(identity).ok()?;
        let has_key = |(key, value): (&String, &Json)| item.get(key).is_none_or(|own| own == value);
        let is_match = match sort {
            "k" => item.is_object() && entries(&identity).all(has_key),
            "v" => identity == *item,
            _ => false,
        };
        is_match.then_some((identity, inner))
    })
}

/// How many fields of `manifest` are in `set`.
fn shared_fields(manifest: &Json, set: &Json) -> usize {
    let count = |child: &Json, inner: &Json| if is_leaf(inner) { 1 } else { shared_fields(child, inner) };
    let fields =
        entries(manifest).filter_map(|(key, child)| Some(count(child, set.get(format!("f:{key}"))?)));
    let items = list(manifest).iter().filter_map(|item| Some(count(item, member(set, item)?.1)));
    fields.chain(items).sum()
}
