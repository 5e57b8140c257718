//! What an update may change in a Job.

use ken_object::json::set;
use serde_json::Value;

use super::revision::Revision;

const NEW_JOB: &str = "give the Job a new name, or delete it first; either runs it again";
const UID_LABEL: &str = "batch.kubernetes.io/controller-uid";
const GENERATED_LABELS: [&str; 4] = [UID_LABEL, "controller-uid", "batch.kubernetes.io/job-name", "job-name"];
/// Stands for the uid that the server gave the Job.
const SOME_UID: &str = "00000000-0000-0000-0000-000000000000";

/// Gives a stored Job the selector that the server makes of its uid.
pub(super) fn generate_selector(job: &mut Value) {
    if job["spec"]["manualSelector"] == true {
        return;
    }
    set(job, &["spec", "selector", "matchLabels", UID_LABEL], SOME_UID);
    for label in [UID_LABEL, "controller-uid"] {
        set(job, &["spec", "template", "metadata", "labels", label], SOME_UID);
    }
}

pub(super) fn check(revision: &mut Revision<'_>) {
    let [old, new] = revision.values("spec");
    let mut free = Vec::new();
    let is_suspended = old["suspend"] == true;
    if is_suspended {
        free.extend(["metadata.labels", "metadata.annotations"]);
        free.extend([
            "spec.nodeSelector",
            "spec.affinity.nodeAffinity",
            "spec.tolerations",
            "spec.schedulingGates",
        ]);
        // The feature gate MutablePodResourcesForSuspendedJobs.
        if revision.version.minor() >= 36 {
            free.extend(["spec.containers.resources", "spec.initContainers.resources"]);
        }
    }
    revision.fix_except("spec.template", &free, NEW_JOB);

    let [old_labels, new_labels] = revision.values("spec.template.metadata.labels");
    let is_lost = |label: &&str| !old_labels[label].is_null() && new_labels[label].is_null();
    if is_suspended && new["manualSelector"] != true && GENERATED_LABELS.iter().any(is_lost) {
        let predicate = "would lose the labels that the server added";
        revision.forbid("spec.template.metadata.labels", predicate, NEW_JOB);
    }

    if new["completionMode"] != "Indexed" {
        revision.fix("spec.completions", NEW_JOB);
    } else if revision.changes("spec.completions") && new["completions"] != new["parallelism"] {
        let way_out = "give `parallelism` the same value, or give the Job a new name";
        revision.forbid("spec.completions", "can only change together with spec.parallelism", way_out);
    }
    revision.fix_except("spec.scheduling", &["schedulingPolicy.gang.minCount"], NEW_JOB);
}
