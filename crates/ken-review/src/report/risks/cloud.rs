//! Risks in cloud resources. Providers have thousands of kinds and name their fields alike, so these go by names.

use ken_object::json::{entries, list, text};
use serde_json::Value as Json;

use super::Risks;
use super::catalogue::{CLOUD_ADMIN, PUBLIC_CLOUD, Risk, UNENCRYPTED_CLOUD};
use crate::report::model::Item;
use crate::report::network::addresses::{blocks, is_internet};

const PUBLIC_IF_ON: [&str; 4] =
    ["publiclyaccessible", "publicnetworkaccess", "publicipaddress", "nesteditemstobepublic"];
const PUBLIC_IF_OFF: [&str; 3] = ["blockpublic", "ignorepublic", "restrictpublic"];
const EVERYONE: [&str; 4] = ["public-read", "public-read-write", "allUsers", "allAuthenticatedUsers"];
const SWEEPING_ROLES: [&str; 3] = ["roles/owner", "roles/editor", "policy/AdministratorAccess"];
/// A wide block of addresses under such a name says where traffic may go, and not who may come in.
const OUTWARD: [&str; 4] = ["egress", "outbound", "destination", "route"];

impl<'a> Risks<'a> {
    pub(super) fn in_cloud_resource(&mut self, item: &'a Item<'a>) {
        self.in_cloud_field(item, item.unmasked("spec"), "spec", is_outward(item.object.kind()));
    }

    fn in_cloud_field(&mut self, item: &'a Item<'a>, value: &Json, path: &str, was_outward: bool) {
        let name = path.rsplit('.').next().unwrap_or_default().to_lowercase();
        let is_outward = was_outward
            || is_outward(&name)
            || ["type", "direction"].iter().any(|key| is_outward(text(&value[key])));
        for risk in risks_of(&name, value, is_outward) {
            self.add(risk, item, path, "");
        }
        for (key, field) in entries(value) {
            self.in_cloud_field(item, field, &format!("{path}.{key}"), is_outward);
        }
        for (position, part) in list(value).iter().enumerate() {
            self.in_cloud_field(item, part, &format!("{path}[{position}]"), is_outward);
        }
    }
}

fn is_outward(name: &str) -> bool {
    OUTWARD.iter().any(|word| name.to_lowercase().contains(word))
}

/// The risks of one field. `name` is in lower case.
fn risks_of(name: &str, value: &Json, is_outward: bool) -> Vec<Risk> {
    let is_named = |parts: &[&str]| parts.iter().any(|part| name.contains(part));
    let written = text(value);
    let is_public = (is_named(&PUBLIC_IF_ON) && (*value == true || written == "Enabled"))
        || (is_named(&PUBLIC_IF_OFF) && *value == false)
        || EVERYONE.contains(&written)
        || (!is_outward && name.starts_with("sourceaddress") && ["*", "Internet"].contains(&written))
        || (!is_outward && is_internet(&blocks(items(value).map(text))));
    let is_unencrypted = name.contains("encrypt") && *value == is_named(&["disable", "skip", "unencrypted"]);
    let mut found = Vec::new();
    found.extend(is_public.then_some(PUBLIC_CLOUD));
    found.extend(is_unencrypted.then_some(UNENCRYPTED_CLOUD));
    found.extend(SWEEPING_ROLES.iter().any(|role| written.ends_with(role)).then_some(CLOUD_ADMIN));

    // AWS has its policies as JSON in a text.
    let policy: Json =
        if name.contains("policy") { serde_json::from_str(written).unwrap_or_default() } else { Json::Null };
    for statement in items(&policy["Statement"]).filter(|statement| statement["Effect"] == "Allow") {
        let principal = &statement["Principal"];
        let is_for_anyone = *principal == "*" || items(&principal["AWS"]).any(|who| who == "*");
        found.extend((is_for_anyone && statement["Condition"].is_null()).then_some(PUBLIC_CLOUD));
        let is_sweeping =
            items(&statement["Action"]).any(|action| action == "*" || text(action).ends_with(":*"));
        found.extend(is_sweeping.then_some(CLOUD_ADMIN));
    }
    found
}

/// The items of a list, or a lone value.
fn items(value: &Json) -> impl Iterator<Item = &Json> {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter()
}
