//! Pairs live objects with the manifests that left their namespace or their name to the cluster.

use ken_object::json::{self, list, meta};
use ken_object::{Identity, Object};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{is_from_server, managers};

/// The old and the new form of one object.
type Pair<'a> = [Option<&'a Object>; 2];

/// Joins such pairs, and drops the live objects that the cluster made by itself, which no apply deletes.
///
/// A manifest without a namespace went to `default`, or else where `kubectl -n` sent it. The latter holds only if one
/// namespace fits and no other manifest names that, or a manifest that drops its namespace would pass for no change.
pub fn join(pairs: &mut Vec<Pair>) {
    let mut unpaired: FxHashMap<_, Vec<usize>> = FxHashMap::default();
    for (position, pair) in pairs.iter().enumerate() {
        if let [Some(old), None] = *pair
            && is_from_server(&old.data)
        {
            let Identity { group, kind, name, .. } = old.identity();
            for key in [(name, ""), ("", meta(&old.data, "generateName"))] {
                unpaired.entry((group, kind, key)).or_default().push(position);
            }
        }
    }
    if unpaired.is_empty() {
        return;
    }
    let named: FxHashSet<_> =
        pairs.iter().filter_map(|[_, new]| Some(json::namespace(&(*new)?.data))).collect();
    for position in 0..pairs.len() {
        let [None, Some(new)] = pairs[position] else { continue };
        let Identity { group, kind, namespace, name } = new.identity();
        let key = if name.is_empty() { ("", meta(&new.data, "generateName")) } else { (name, "") };
        let homes =
            unpaired.get(&(group, kind, key)).into_iter().flatten().filter_map(|found| match pairs[*found] {
                [Some(old), None] => Some((*found, json::namespace(&old.data))),
                _ => None,
            });
        let homes: Vec<_> = homes.collect();
        let is_usual = |home: &str| home == namespace || (namespace.is_empty() && home == "default");
        let found = match (homes.iter().find(|(_, home)| is_usual(home)), &homes[..]) {
            (Some((found, _)), _) => *found,
            (None, [(found, home)]) if namespace.is_empty() && !named.contains(home) => *found,
            _ => continue,
        };
        pairs[found][1] = pairs[position][1].take();
    }
    pairs.retain(|pair| match pair {
        [Some(old), None] => !is_made_by_cluster(old),
        [old, new] => old.or(*new).is_some(),
    });
}

fn is_made_by_cluster(object: &Object) -> bool {
    let data = &object.data;
    if !is_from_server(data) || managers::last_applied(data).is_some() {
        return false;
    }
    let Identity { group, kind, namespace, name } = object.identity();
    let is_built_in = matches!(
        (group, kind, namespace, name),
        ("", "ServiceAccount", _, "default")
            | ("", "ConfigMap", _, "kube-root-ca.crt")
            | ("", "Service", "default", "kubernetes")
    );
    is_built_in || list(&data["metadata"]["ownerReferences"]).iter().any(|owner| owner["controller"] == true)
}
