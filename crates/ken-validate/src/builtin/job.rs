//! Jobs and CronJobs.

use super::{pod, selector};
use crate::checks::{Names, distinct, only_one};
use crate::gates::Gate;
use crate::metadata::name_of;
use crate::node::Node;
use crate::syntax::names::{DNS_LABEL, DOMAIN_AND_PATH, QUALIFIED, is_dns_label};
use crate::syntax::{cron, time};
use crate::{Fault, codes};

const NAME_LABELS: [&str; 2] = ["batch.kubernetes.io/job-name", "job-name"];
const UID_LABELS: [&str; 2] = ["batch.kubernetes.io/controller-uid", "controller-uid"];
const MANY_INDEXES: i64 = 100_000;

pub(super) fn job(object: Node<'_>) {
    let metadata = object.get("metadata");
    let spec = object.get("spec");
    let is_single = !spec.get("completions").is_set() && !spec.get("parallelism").is_set();
    let completions = if is_single { Some(1) } else { spec.get("completions").if_set().map(Node::int) };
    check_spec(spec, completions);

    let (written, name) = name_of(metadata);
    if let Some(count @ 1..) = completions
        && is_indexed(spec)
    {
        let hostname = format!("{name}-{}", count - 1);
        if written.is_filled() && !is_dns_label(&hostname) {
            let fault =
                written.malformed(&DNS_LABEL, &hostname, "gives the last pod a host name that is not");
            written.report(Fault { suggestion: None, ..fault });
        }
    }

    let selector = spec.get("selector");
    let labels = spec.get("template").get("metadata").get("labels");
    selector::check(selector);
    if spec.get("manualSelector").is_true() {
        selector.present().into_iter().for_each(|selector| selector::must_match(selector, labels));
        return;
    }

    // The server labels the pods with the Job's name and UID, and selects them by that.
    written.max_size(name.len(), 63, "bytes");
    let generated = |key: &str| match key {
        _ if NAME_LABELS.contains(&key) => Some(&*name),
        _ if UID_LABELS.contains(&key) => Some(metadata.get("uid").text_or("not yet known")),
        _ => None,
    };
    let foreign =
        labels.entries().filter(|label| generated(label.name()).is_some_and(|own| own != label.text()));
    for field in foreign.chain(selector::unmet(selector, generated)) {
        let fault =
            field.fault(codes::SELECTOR_MISMATCH, "does not match the labels that the server gives a Job");
        field.report(fault.with_hint("remove it, or set `manualSelector` to true"));
    }
    let is_contradicted =
        |term: &Node<'_>| term.value().is_object() && labels.entry(term.get("key").text()).is_set();
    for term in
        selector::unmet(selector, |key| labels.entry(key).if_set().map(Node::text)).filter(is_contradicted)
    {
        term.refuse(codes::SELECTOR_MISMATCH, "is false of the template's labels");
    }
}

pub(super) fn cron_job(object: Node<'_>) {
    // A CronJob's Jobs get a suffix of eleven bytes on its name.
    let (written, name) = name_of(object.get("metadata"));
    written.max_size(name.len(), 52, "bytes");

    let spec = object.get("spec");
    let schedule = spec.get("schedule").required();
    if schedule.text().contains("TZ") {
        schedule.invalid("cannot name a time zone; use `timeZone`");
    } else if let Some(Err(why)) = schedule.if_set().map(|schedule| cron::check(schedule.text())) {
        schedule.invalid(format_args!("is not a cron schedule: {why}"));
    }
    let zone = spec.get("timeZone");
    if zone.is_set() && !time::zones().any(|known| known == zone.text()) {
        let fault = zone.fault(codes::UNSUPPORTED_VALUE, "is not a time zone");
        let fault = fault.with_mismatch("a name such as \"Europe/Berlin\" or \"UTC\"", zone.shown());
        zone.report(fault.suggest(zone.text(), time::zones()));
    }
    for key in ["startingDeadlineSeconds", "successfulJobsHistoryLimit", "failedJobsHistoryLimit"] {
        spec.get(key).at_least(0);
    }

    let job = spec.get("jobTemplate").get("spec");
    check_spec(job, job.get("completions").if_set().map(Node::int));
    // Before 1.34, only a Job's own patterns get a default.
    if !job.since(34) {
        for rule in job.get("podFailurePolicy").get("rules").items() {
            rule.get("onPodConditions").items().for_each(|pattern| _ = pattern.get("status").required());
        }
    }
    job.get("selector").forbidden("in a CronJob");
    job.get("manualSelector").filled().forbidden("in a CronJob");
}

fn is_indexed(spec: Node<'_>) -> bool {
    spec.get("completionMode").text() == "Indexed"
}

fn check_spec(spec: Node<'_>, completions: Option<i64>) {
    for number in spec.fields().filter(|field| field.value().is_number()) {
        number.at_least(0);
    }
    spec.get("managedBy").is(&DOMAIN_AND_PATH).max_bytes(63);
    spec.get("completionMode").not_empty();
    spec.get("scheduling").behind(Gate::WorkloadWithJob);
    if !spec.get("backoffLimitPerIndex").is_set() {
        spec.get("maxFailedIndexes").forbidden("without `backoffLimitPerIndex`");
    }
    if !is_indexed(spec) {
        for key in ["backoffLimitPerIndex", "maxFailedIndexes", "successPolicy"] {
            spec.get(key).forbidden("unless `completionMode` is Indexed");
        }
    } else if let Some(completions) = completions {
        indexed(spec, completions);
    } else {
        spec.get("completions").missing("is required when `completionMode` is Indexed");
    }

    let template = spec.get("template");
    pod::template(template);
    let restart = template.get("spec").get("restartPolicy").required_when("in a Job, as Never or OnFailure");
    let replacement = spec.get("podReplacementPolicy").not_empty();
    if let Some(policy) = spec.get("podFailurePolicy").if_set() {
        failure_policy(policy, spec);
        for (field, only) in [(restart, "Never"), (replacement, "Failed")] {
            if field.is_set() && field.text() != only {
                field.invalid(format_args!("must be {only} when there is a `podFailurePolicy`"));
            }
        }
    } else {
        restart.one_of(&["Never", "OnFailure"]);
    }
}

fn indexed(spec: Node<'_>, completions: i64) {
    let is_large = completions > MANY_INDEXES && spec.get("backoffLimitPerIndex").is_set();
    let most = if is_large { 10_000 } else { MANY_INDEXES };
    spec.get("parallelism").at_most(most);
    let failed = spec.get("maxFailedIndexes").at_most(most.min(completions));
    if is_large && !failed.is_set() {
        failed.missing("is required with `backoffLimitPerIndex` and more than 100000 completions");
    }

    let Some(policy) = spec.get("successPolicy").if_set() else { return };
    for rule in policy.get("rules").required().max_items(20).items() {
        let indexes = rule.get("succeededIndexes").max_bytes(64 << 10);
        let count = rule.get("succeededCount");
        if !indexes.is_set() && !count.is_set() {
            rule.needs_one_of(&["succeededIndexes", "succeededCount"]);
        }
        match indexes.if_set().map_or(Some(completions), |indexes| count_indexes(indexes.text(), completions))
        {
            Some(listed) => _ = count.within(0..=listed),
            None => indexes.invalid("must list rising indexes below `completions`, as in \"0,2-4\""),
        }
    }
}

fn count_indexes(text: &str, completions: i64) -> Option<i64> {
    if text.is_empty() {
        return Some(0);
    }
    let mut count = 0;
    let mut previous = -1;
    for interval in text.split(',') {
        let (low, high) = interval.split_once('-').unwrap_or((interval, interval));
        let low = i64::from(low.parse::<i32>().ok()?);
        let high = i64::from(high.parse::<i32>().ok()?);
        if low <= previous || high >= completions || (interval.contains('-') && low >= high) {
            return None;
        }
        count += high - low + 1;
        previous = high;
    }
    Some(count)
}

fn failure_policy(policy: Node<'_>, spec: Node<'_>) {
    let pod = spec.get("template").get("spec");
    let containers = pod.get("containers").items().chain(pod.get("initContainers").items());
    let names: Names<'_> = containers.map(|container| container.get("name").text()).collect();

    for rule in policy.get("rules").max_items(20).items() {
        let action = rule.get("action").required();
        if action.text() == "FailIndex" && !spec.get("backoffLimitPerIndex").is_set() {
            action.invalid("can be FailIndex only with `backoffLimitPerIndex`");
        }
        let exit = rule.get("onExitCodes");
        let conditions = rule.get("onPodConditions").filled().max_items(20);
        if only_one([exit, conditions].into_iter().filter_map(Node::if_set)).is_none() {
            rule.needs_one_of(&["onExitCodes", "onPodConditions"]);
        }
        for pattern in conditions.items() {
            pattern.get("type").required().is(&QUALIFIED);
            pattern.get("status").filled().one_of(&["True", "False", "Unknown"]);
        }
        if exit.is_set() {
            exit.get("containerName").among(&names, "container of the pod");
            let is_in = exit.get("operator").required().text() == "In";
            let values = exit.get("values").required().max_items(255);
            distinct(values.items().map(|value| (value, value.int())));
            if !values.items().map(Node::int).is_sorted() {
                values.invalid("must be in rising order");
            }
            for zero in values.items().filter(|value| is_in && value.int() == 0) {
                zero.invalid("cannot be 0 with the operator In");
            }
        }
    }
}
