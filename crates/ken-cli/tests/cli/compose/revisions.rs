//! CompositionRevisions, and XRs that are pinned to one.

use super::{XR, composition, kcl_step, project};
use crate::sandbox::the_same;
use crate::scratch::{Scratch, assert_has};

const PINNED: &str = "  compositionUpdatePolicy: Manual\n  compositionRevisionRef: {name: app-one}\n";
const STABLE: &str = "  compositionRevisionSelector: {matchLabels: {channel: stable}}\n";
const DIFF: &str = "diff composition.yaml new.yaml --xr xr.yaml";

/// A stable revision that composes one ConfigMap, whose key is its own `name`.
fn revision(name: &str, number: usize) -> String {
    let metadata =
        format!("name: app-{name}\n  labels: {{crossplane.io/composition-name: app, channel: stable}}");
    let text = composition(&kcl_step("make", &format!("items = [config('{name}', {{}})]")));
    let text = text.replace("kind: Composition", "kind: CompositionRevision").replace("name: app", &metadata);
    format!("---\n{text}  revision: {number}\n")
}

fn key_for(scratch: &Scratch, pin: &str) -> String {
    scratch.write("xr.yaml", format!("{XR}{pin}"));
    let key = &scratch.composed("")[1]["metadata"]["annotations"]["crossplane.io/composition-resource-name"];
    key.as_str().unwrap().to_owned()
}

#[test]
fn an_xr_gets_the_revision_that_it_asks_for() {
    let scratch = project("items = [config('newest', {})]");
    let revisions = revision("two", 2) + &revision("one", 1);
    scratch.write("composition.yaml", scratch.read("composition.yaml") + &revisions);
    assert_eq!(key_for(&scratch, ""), "newest");
    assert_eq!(key_for(&scratch, STABLE), "two");
    assert_eq!(key_for(&scratch, &PINNED.replace("Manual", "Automatic")), "newest");
    assert_eq!(key_for(&scratch, PINNED), "one");
    scratch.write("working.k", "items = []");
    assert_eq!(scratch.composed("--source make=working.k").len(), 2);
    scratch.write("composition.yaml", revisions);
    assert_eq!(key_for(&scratch, ""), "two");
}

#[test]
fn a_pinned_xr_is_unchanged_whichever_side_has_its_revision() {
    let scratch = project("items = [config('old', {})]");
    scratch.write("xr.yaml", format!("{XR}{PINNED}"));
    assert_has(&scratch.compose("").warned("no-composition"), "it is composed with `app`");
    let new = scratch.read("composition.yaml").replace("'old'", "'new'");
    for revisions in [String::new(), revision("one", 1)] {
        scratch.write("new.yaml", new.clone() + &revisions);
        let run = the_same(|sandbox| scratch.ken(&format!("{DIFF} {sandbox}")));
        assert_eq!(run.code, Some(0), "{run:#?}");
    }
}

#[test]
fn a_move_from_an_unknown_revision_cannot_be_compared() {
    let scratch = project("items = [config('a', {})]");
    scratch.write("xr.yaml", format!("{XR}{STABLE}"));
    let labelled =
        scratch.read("composition.yaml").replace("name: app", "name: app\n  labels: {channel: stable}");
    scratch.write("new.yaml", labelled);
    let run = scratch.ken(DIFF);
    assert_eq!(run.code, Some(2));
    assert_has(&run.stderr, "XApp `shop` changes from or to a revision that was not given");
    scratch.write("composition.yaml", scratch.read("composition.yaml") + &revision("one", 1));
    assert_eq!(scratch.ken(&format!("{DIFF} --fail-on delete")).code, Some(3));
}
