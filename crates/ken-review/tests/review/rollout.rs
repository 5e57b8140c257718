//! The steps of a roll-out.

use ken_object::json::{name, set};
use ken_review::rollout::{Step, Strategy};
use serde_json::{Value as Json, json};

/// `KIND NAMESPACE NAME LABEL VALUE`, where `-` is nothing.
fn object(line: &str) -> Json {
    let words: Vec<_> = line.split(' ').map(|word| word.trim_matches('-')).collect();
    let metadata = json!({"namespace": words[1], "name": words[2], "labels": {"app": words[3]}});
    json!({"apiVersion": "v1", "kind": words[0], "metadata": metadata, "spec": {"value": words[4]}})
}

fn strategy(percents: &[u8]) -> Strategy {
    let steps: Json = percents.iter().map(|percent| json!({"percent": percent, "pause": "1m"})).collect();
    serde_json::from_value(json!({"groupBy": "app", "steps": steps})).unwrap()
}

fn plan(strategy: &Strategy, old: &[Json], new: &[Json]) -> Vec<Step> {
    strategy.plan(&Vec::from_iter(old), &Vec::from_iter(new))
}

/// The names that each step applies, in three steps of one service each. A line may end in `OLD>NEW`, start with `+`
/// if it is new, or start with `!` if it is removed.
fn applied(lines: &[&str]) -> Vec<String> {
    let side = |absent: char, index: usize| -> Vec<Json> {
        let pick = |word| str::split(word, '>').nth(index).unwrap_or(word);
        let present = lines.iter().filter(|line| !line.starts_with(absent));
        let words = present.map(|line| line.trim_start_matches(['+', '!']).split(' ').map(pick));
        words.map(|words| object(&Vec::from_iter(words).join(" "))).collect()
    };
    let new = side('!', 1);
    let names = |step: &Step| Vec::from_iter(step.applied().map(|index| name(&new[index]))).join(" ");
    plan(&strategy(&[1, 2]), &side('+', 0), &new).iter().map(names).collect()
}

fn fleet(count: usize, value: &str) -> Vec<Json> {
    (0..count).map(|index| object(&format!("Deployment n s{index:03} s{index:03} {value}"))).collect()
}

#[test]
fn a_step_is_a_share_of_the_changed_services_and_at_least_one() {
    for (count, percents, expected) in [
        (200, &[5, 50][..], &[10, 90, 100][..]),
        (201, &[5, 100], &[11, 190]),
        (3, &[1, 2, 3, 4], &[1, 1, 1]),
        (1, &[5, 50], &[1]),
        (0, &[5], &[]),
    ] {
        let old = fleet(count + 7, "1");
        let new = [&fleet(count, "2")[..], &old[count..]].concat();
        let steps = plan(&strategy(percents), &old, &new);
        assert_eq!(Vec::from_iter(steps.iter().map(|step| step.services.len())), expected);
        let paused = steps.iter().filter(|step| step.pause.is_some());
        assert_eq!(paused.count(), percents.len().min(steps.len()));
    }
}

#[test]
fn the_order_is_by_selector_and_name_whatever_the_render_has() {
    let mut strategy = strategy(&[40]);
    strategy.first = Some(json!({"matchLabels": {"ring": "canary"}}));
    let render = |value: &str| {
        let mut objects = fleet(5, value);
        set(&mut objects[3], &["metadata", "labels", "ring"], "canary");
        objects.reverse();
        objects
    };
    let steps = plan(&strategy, &render("1"), &render("2"));
    let services = steps.iter().flat_map(|step| &step.services).map(ToString::to_string);
    assert_eq!(Vec::from_iter(services), ["n/s003", "n/s000", "n/s001", "n/s002", "n/s004"]);
}

#[test]
fn added_services_take_part_and_removed_ones_do_not() {
    let lines = ["!Pod n a a 1", "+Pod n b b 1", "Pod m c b 1>2", "Pod n d d 1", "!Service n d d 1"];
    assert_eq!(applied(&lines), ["c", "b"]);
    assert!(applied(&["!Pod n a a 1", "Pod n b b 1"]).is_empty());
}

#[test]
fn a_revision_cannot_merge_services_by_their_labels() {
    assert_eq!(applied(&["Pod n a a>- 1", "Pod n b b>- 1", "Pod n c c>- 1"]), ["a", "b", "c"]);
    assert_eq!(applied(&["Pod n a a>x 1", "Pod n b b>x 1", "Pod n c c>x 1"]), ["a", "b", "c"]);
    assert_eq!(applied(&["Pod n a a>z 1", "+Secret n key z 1", "Pod n b b 1>2"]), ["a key", "b"]);
}

#[test]
fn shared_objects_go_with_the_first_step_that_may_need_them() {
    let lines = [
        "Pod n a a 1>2",
        "Pod n b b 1>mounted",
        "Pod o c c 1>2",
        "Pod quiet d d 1",
        "ClusterRole - role - 1>2",
        "ClusterRole - own b 1>2",
        "Namespace - n c 1>2",
        "Namespace - o - 1>2",
        "NetworkPolicy o policy - 1>2",
        "NetworkPolicy quiet calm - 1>2",
        "+Namespace - infra - 1",
        "+Issuer infra issuer - 1",
        "ConfigMap n mounted - 1>2",
        "ConfigMap n unnamed - 1>2",
        "Deployment n unlabelled - 1>2",
        "+Job n migration - 1",
    ];
    assert_eq!(
        applied(&lines),
        ["role n infra issuer unnamed migration a", "mounted b own", "o policy calm unlabelled c"]
    );
    assert_eq!(applied(&["Pod n a a 1", "Role n role - 1>2", "Pod n b - 1>2"]), ["role b"]);
}

#[test]
fn percentages_must_rise() {
    assert_eq!(strategy(&[5, 100]).check(), Ok(()));
    for percents in [&[][..], &[0], &[50, 50], &[101]] {
        assert!(strategy(percents).check().unwrap_err().starts_with("steps"), "{percents:?}");
    }
}
