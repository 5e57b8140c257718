//! The kinds of `meta.krm.kcl.dev`.

use ken_function::Struct;
use ken_function::proto::resource_selector::Match;
use ken_function::proto::{MatchLabels, RunFunctionRequest, Severity, Status, Target};
use serde_json::json;

use crate::{assert_fatal, composite, request, run};

/// Each item is on a line of its own, from the second.
fn meta(items: &[(&str, &str)]) -> RunFunctionRequest {
    let item = |(kind, body): &(&str, &str)| {
        format!("{{apiVersion = 'meta.krm.kcl.dev/v1alpha1', kind = '{kind}', {body}}}\n")
    };
    request(json!({"source": format!("items = [\n{}]", items.iter().map(item).collect::<String>())}))
}

#[test]
fn connection_details_are_decoded() {
    let response = run(&meta(&[("CompositeConnectionDetails", "data = {a = 'aGk=', later = None, b = ''}")]));
    let details: Vec<_> = composite(&response).connection_details.clone().into_iter().collect();
    assert_eq!(details, [("a".into(), b"hi".into()), ("b".into(), Vec::new())]);
    assert_eq!(response.results, []);
}

#[test]
fn a_detail_that_is_not_base64_is_fatal_without_its_value() {
    let request = meta(&[("CompositeConnectionDetails", "data.a = 'aGVsbG8h-plain'")]);
    assert_fatal(&request, &["error[value-changed]", "prog.k:2"]);
    assert!(!run(&request).results[0].message.contains("plain"));
}

#[test]
fn requirements_select_by_name_before_labels() {
    let requirements = run(&meta(&[
        (
            "ExtraResources",
            "requirements.a = {apiVersion = 'v1', kind = 'K', matchName = 'n', matchLabels.x = 'y'}",
        ),
        ("ExtraResources", "requirements.b = {matchNamespace = 'ns', matchLabels.x = 'y'}"),
        ("RequiredResources", "requirements.a = {name = 'm', namespace = 'other'}"),
    ]));
    let all = requirements.requirements.unwrap();
    let selectors = [&all.extra_resources["a"], &all.extra_resources["b"], &all.resources["a"]];
    let labels = MatchLabels { labels: [("x".into(), "y".into())].into() };
    assert_eq!(
        selectors.map(|it| (it.r#match.clone().unwrap(), it.namespace.as_deref())),
        [
            (Match::MatchName("n".into()), None),
            (Match::MatchLabels(labels), Some("ns")),
            (Match::MatchName("m".into()), Some("other"))
        ]
    );
    assert_eq!((selectors[0].api_version.as_str(), selectors[0].kind.as_str()), ("v1", "K"));
}

#[test]
fn a_repeated_condition_needs_force() {
    let response = run(&meta(&[
        ("Conditions", "conditions = [{condition = {type = 'A', status = 'True', reason = 'First'}}]"),
        ("Conditions", "conditions = [{condition = {type = 'A', reason = 'Skipped'}}]"),
        (
            "Conditions",
            "conditions = [{force = True, target = 'CompositeAndClaim', condition = {type = 'A', reason = 'Forced'}}]",
        ),
    ]));
    let conditions: Vec<_> =
        response.conditions.iter().map(|it| (it.reason.as_str(), it.status(), it.target())).collect();
    let forced = ("Forced", Status::ConditionUnknown, Target::CompositeAndClaim);
    assert_eq!(conditions, [("First", Status::ConditionTrue, Target::Composite), forced]);
}

#[test]
fn events_are_results() {
    let events =
        "events = [{event.message = 'a: (b)'}, {event = {type = 'Warning', reason = 'R', message = 'c'}}]";
    let response = run(&meta(&[("Events", events)]));
    let results: Vec<_> =
        response.results.iter().map(|it| (it.severity(), it.reason.as_deref(), &*it.message)).collect();
    assert_eq!(results, [(Severity::Normal, None, "a: (b)"), (Severity::Warning, Some("R"), "c")]);
}

#[test]
fn the_context_is_merged_deeply() {
    let mut request = meta(&[("Context", "data = {a.new = 2, list = [3]}")]);
    request.context = Some(Struct::from_json(&json!({"a": {"old": 1}, "list": [1, 2], "kept": true})));
    let context = run(&request).context.unwrap().to_json().unwrap();
    assert_eq!(context, json!({"a": {"old": 1, "new": 2}, "list": [3], "kept": true}));
}

#[test]
fn a_faulty_meta_resource_is_fatal_and_undoes_the_rest() {
    for (kind, body, part) in [
        ("Event", "events = []", "did you mean `Events`?"),
        ("Events", "event = []", "needs the field `events`"),
        ("Events", "events = [{event.type = 'Fatal'}]", "must be one of [Normal, Warning]"),
        ("Conditions", "conditions = [{condition.type = 'Ready'}]", "reserved Crossplane Condition"),
        ("Conditions", "conditions = [{condition.status = True}]", "has the wrong type"),
        ("RequiredResources", "requirements.a = {}", "duplicate required resource key \"a\""),
        ("Context", "data = []", "has the wrong type"),
    ] {
        assert_fatal(
            &meta(&[("RequiredResources", "requirements.a = {}"), (kind, body)]),
            &[part, "prog.k:3"],
        );
    }
}

#[test]
fn a_field_or_word_that_would_be_passed_over_is_fatal() {
    for (kind, body, fault) in [
        ("RequiredResources", "requirements.a = {kind = 'Secret', matchName = 'db'}", "field `matchName`"),
        ("ExtraResources", "requirements.a = {kind = 'Secret', matchLables.a = 'b'}", "`matchLabels`?"),
        ("CompositeConnectionDetails", "stringData.a = 'b'", "field `stringData`"),
        ("CompositeConnectionDetails", "data = ['a']", "`data` has the wrong type"),
        ("Context", "data = {}, more = {}", "field `more`"),
        ("Conditions", "conditions = [{type = 'A'}]", "field `type`"),
        ("Conditions", "conditions = [{condition = {type = 'A', status = 'true'}}]", "`True`?"),
        ("Events", "events = [{target = 'Claim', event.message = 'a'}]", "events[0].target"),
        ("Events", "events = [{event.mesage = 'a'}]", "`message`?"),
    ] {
        assert_fatal(&meta(&[(kind, body)]), &[fault, "prog.k:2"]);
    }
}
