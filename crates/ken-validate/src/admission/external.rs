//! Lists the webhooks and mutating policies that would see a request. ken runs neither.

use ken_object::json::{list as items, name, text};

use super::cluster::{MUTATING_BINDING, MUTATING_POLICY, MUTATING_WEBHOOKS, REGISTRATION, WEBHOOKS};
use super::matching;
use super::request::Request;
use crate::{Report, Unchecked};

/// A note on an object as a whole, which is shown at its kind.
pub(super) fn not_checked(reason: String) -> Unchecked {
    Unchecked { path: ["kind"].into(), reason }
}

pub(super) fn list(request: &Request<'_>, report: &mut Report) {
    // The server skips webhooks and policies for this group, so that a broken one can always be repaired.
    if request.group == REGISTRATION {
        return;
    }
    let cluster = request.cluster();
    for (kind, power) in [(MUTATING_WEBHOOKS, "change or refuse"), (WEBHOOKS, "refuse")] {
        let webhooks = cluster.all(kind).into_iter().flat_map(|entry| items(&entry.data["webhooks"]));
        for webhook in webhooks.filter(|webhook| matching::webhook(request, webhook)) {
            report
                .unchecked
                .push(not_checked(format!("the webhook `{}` may {power} it", text(&webhook["name"]))));
        }
    }
    for binding in cluster.all(MUTATING_BINDING) {
        if request.sent().is_some()
            && let Some(policy) = cluster.get(MUTATING_POLICY, "", text(&binding.data["spec"]["policyName"]))
            && matching::bound_policy(request, &policy.data, &binding.data).is_some()
        {
            let reason = format!("the mutating policy `{}` may change it", name(&policy.data));
            report.unchecked.push(not_checked(reason));
        }
    }
}
