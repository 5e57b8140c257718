//! Crossplane's labels and annotations, and stand-ins for the names that a cluster makes up.

use serde_json::Value as Json;

pub const RESOURCE_NAME: &str = "crossplane.io/composition-resource-name";
pub const COMPOSITE: &str = "crossplane.io/composite";
pub const CLAIM_NAME: &str = "crossplane.io/claim-name";
pub const CLAIM_NAMESPACE: &str = "crossplane.io/claim-namespace";

/// The `apiVersion` of the results and the context in the output.
pub const RENDER_API: &str = "render.crossplane.io/v1beta1";

/// A cluster adds five random characters to `prefix`. These five depend on `seed` alone.
pub fn stand_in_name(prefix: &str, seed: &str) -> String {
    const LONGEST_PREFIX: usize = 58;
    let digest = ken::digest(seed.as_bytes());
    format!("{}{}", &prefix[..prefix.floor_char_boundary(LONGEST_PREFIX)], &digest[digest.len() - 5..])
}

/// Fills in empty uids of owner references. A cluster would have given the XR one, and validation requires it.
pub fn give_owners_a_uid(object: &mut Json) {
    let owners = object.pointer_mut("/metadata/ownerReferences").and_then(Json::as_array_mut);
    for owner in owners.into_iter().flatten().filter(|owner| owner["uid"] == "") {
        owner["uid"] = "00000000-0000-0000-0000-000000000000".into();
    }
}
