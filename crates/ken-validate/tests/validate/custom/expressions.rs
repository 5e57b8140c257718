//! CEL: what compiles, what it gives, and what it costs.

use ken_source::with_large_stack;
use ken_validate::{Validator, codes};
use serde_json::{Value, json};

use super::{Comparison, crd, judge, object, resource, validator};
use crate::seeds::{self, read_yaml};
use crate::server::{CRDS, Server};

const ESTIMATE_LIMIT: u64 = 10_000_000;

/// Each rule after its verdict.
fn cases() -> impl Iterator<Item = (&'static str, &'static str)> {
    let lines = include_str!("expressions.txt").lines().filter(|line| !line.starts_with('#'));
    lines.filter_map(|line| line.split_once(' ')).map(|(verdict, rule)| (verdict, rule.trim_start()))
}

fn subject_with<'a>(rules: impl IntoIterator<Item = &'a str>) -> (Value, Value) {
    let [mut schema, value] = read_yaml(include_str!("subject.yaml")).try_into().unwrap();
    let numbered = rules
        .into_iter()
        .enumerate()
        .map(|(index, rule)| json!({"rule": rule, "message": format!("<{index}>")}));
    schema["x-kubernetes-validations"] = numbered.collect();
    (schema, value)
}

#[test]
fn rules_have_their_recorded_verdicts() {
    let mut wrong = Vec::new();
    for (recorded, rule) in cases() {
        let (schema, value) = subject_with([rule]);
        let of_crd = Validator::new(seeds::release()).validate(&crd("Thing", schema.clone()));
        let of_object = judge(schema, value);
        let verdict = match (of_crd.faults.first(), of_object.faults.first(), of_object.unchecked.first()) {
            (Some(fault), ..) => format!("refused: {fault}"),
            (_, Some(fault), _) => format!("fails: {fault}"),
            (.., Some(gap)) => gap.reason.clone(),
            _ => "holds".to_owned(),
        };
        if !verdict.starts_with(recorded) {
            wrong.push(format!("{recorded} {rule}\n    {verdict}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn the_recorded_verdicts_are_the_servers() {
    let Some(server) = Server::get().filter(|server| server.version() == seeds::release()) else {
        return;
    };
    let (refused, runnable): (Vec<_>, Vec<_>) = cases().partition(|(verdict, _)| *verdict == "refused");
    for (_, rule) in refused {
        assert!(server.dry_run(CRDS, &crd("Rule", subject_with([rule]).0)).is_err(), "{rule}");
    }
    let (schema, value) = subject_with(runnable.iter().map(|(_, rule)| *rule));
    server.install(&crd("Rule", schema));
    let complaints = server.dry_run(resource("rules"), &object("Rule", value)).unwrap_err();
    for (index, (verdict, rule)) in runnable.into_iter().enumerate() {
        assert_eq!(complaints.contains(&format!("<{index}>")), verdict == "fails", "{rule}");
    }
}

/// A rule on the items of a list is estimated at its own cost times `maxItems`. So if the server allows the
/// longest list that ken does, and none longer, their estimates are equal.
#[test]
fn estimated_costs_are_the_servers() {
    let Some(server) = Server::get() else { return };
    let ken = Validator::new(server.version());
    let mut comparison = Comparison::default();
    for (_, rule) in cases().filter(|(verdict, rule)| *verdict != "refused" && !rule.contains("oldSelf")) {
        let items = subject_with([rule]).0;
        let in_list = |length: u64| crd("Cost", json!({"type": "array", "maxItems": length, "items": items}));
        let found = ken.validate(&in_list(ESTIMATE_LIMIT + 1)).faults.pop().and_then(|fault| fault.found);
        let estimate = found.map_or(1, |total| total.parse::<u64>().unwrap() / (ESTIMATE_LIMIT + 1));
        for definition in [0, 1].map(|more| in_list(ESTIMATE_LIMIT / estimate + more)) {
            let case = || format!("{rule} is estimated at {estimate}");
            comparison.add(&server.dry_run(CRDS, &definition), &ken.validate(&definition), case);
        }
    }
    comparison.finish();
}

fn numbers_with(rule: &str, most: usize) -> Value {
    json!({"type": "array", "maxItems": most, "items": {"type": "integer"}, "x-kubernetes-validations": [{"rule": rule}]})
}

#[test]
fn a_rule_runs_out_of_budget_where_it_does_on_the_server() {
    let Some(server) = Server::get() else { return };
    let definition = crd("Budget", numbers_with("self.all(a, self.exists_one(b, a == b))", 1000));
    server.install(&definition);
    let ken = validator(server.version(), &definition);
    let mut comparison = Comparison::default();
    for length in [570, 580] {
        let object = object("Budget", (0..length).collect());
        comparison.add(&server.dry_run(resource("budgets"), &object), &ken.validate(&object), || {
            length.to_string()
        });
    }
    comparison.finish();
}

#[test]
fn what_ken_cannot_evaluate_is_listed() {
    let doubling = format!("[self]{}.size() > 0", ".map(x, x + x)".repeat(60));
    let nesting = format!("[dyn(self)]{}.all(x, x == x)", ".map(x, dyn([x, x]))".repeat(60));
    let deep = ["(", "[", "!(", "-("].map(|opener| opener.repeat(20_000));
    let long = format!("1{} > 0", " + 1".repeat(20_000));
    let others =
        ["self.fromTheFuture()", "timestamp(0).getHours('Asia/Tokyo') == 9", &doubling, &nesting, &long];
    for rule in others.into_iter().chain(deep.iter().map(String::as_str)) {
        let report = with_large_stack(|| judge(numbers_with(rule, 1), json!([1])));
        assert!(report.is_valid() && report.unchecked.len() == 1, "{rule:.60}: {:?}", report.faults);
    }
}

#[test]
fn a_pattern_that_takes_too_much_work_is_listed() {
    let with_rule = |rule: &str| json!({"type": "string", "x-kubernetes-validations": [{"rule": rule}]});
    let with_patterns = |count: usize, pattern: &str| json!({"type": "string", "allOf": vec![json!({"pattern": pattern}); count]});
    let text = json!("A".repeat(50_000));
    for ordinary in [with_rule("self.findAll('[A-Z]').size() == 50000"), with_patterns(3, "^[A-Z]{1,200}")] {
        assert_eq!(judge(ordinary, text.clone()), Default::default());
    }
    let huge = r"\pL{1000}".repeat(8);
    for costly in [with_rule(&format!("self.matches(r'{huge}')")), with_patterns(1, &huge)] {
        let report = judge(costly, json!("A"));
        assert!(report.is_valid() && report.unchecked.len() == 1, "{report:?}");
    }
}

#[test]
fn an_installed_crd_may_use_functions_that_a_new_one_may_not() {
    let rule = "self.sort() == [1, 2, 2] && self.distinct().reverse() == [1, 2] && self.slice(1, 2) == [1] \
                && [self, self].flatten().size() == 6 && lists.range(2) == [0, 1] && self.sortBy(x, -x)[2] == 1";
    assert_eq!(judge(numbers_with(rule, 3), json!([2, 1, 2])), Default::default());
    assert!(!judge(numbers_with(rule, 3), json!([2, 1, 3])).is_valid());

    let definition = crd("Thing", numbers_with("self.all(i, x, i < x)", 3));
    let faults_in = |release: &str| Validator::new(release.parse().unwrap()).validate(&definition).faults;
    assert_eq!((faults_in("1.32")[0].code, faults_in("1.33")), (codes::INVALID_RULE, vec![]));
}

#[test]
fn no_damaged_rule_panics() {
    let mut random = fastrand::Rng::with_seed(1);
    let rules: Vec<Vec<char>> = cases().map(|(_, rule)| rule.chars().collect()).collect();
    let spliced = (0..3000).map(|_| {
        let [first, second] = [(); 2].map(|()| random.choice(&rules).unwrap());
        let head = &first[..random.usize(..=first.len())];
        let tail = &second[random.usize(..=second.len())..];
        head.iter().chain(tail).collect::<String>()
    });
    let spliced: Vec<_> = spliced.collect();
    let (schema, value) = subject_with(spliced.iter().map(String::as_str));
    assert!(!Validator::default().validate(&crd("Thing", schema.clone())).is_valid());
    assert!(!judge(schema, value).is_valid());
}
