mod access;
mod api;
mod cloud;
mod consequences;
mod fields;
mod live;
mod properties;
mod renames;
mod secrets;
mod updates;
mod views;

use ken_review::Objects;
use ken_review::diff::Diff;
use ken_source::SourceMap;
use ken_validate::Validator;

fn diff(old: &str, new: &str) -> Diff {
    let sources = SourceMap::new();
    let [old, new] = [("old.yaml", old), ("new.yaml", new)].map(|(name, text)| {
        let items = ken_object::read::objects(&sources.add(name, text).unwrap()).unwrap();
        let mut schemas = Validator::default();
        items.iter().for_each(|object| _ = schemas.add_definition(&object.data));
        Objects { items, schemas, ..Objects::default() }
    });
    Diff::between(&old, &new, &sources)
}

/// The diff between a template with `old` and with `new` in place of each `@@`.
fn filled(template: &str, old: &str, new: &str) -> Diff {
    diff(&template.replace("@@", old), &template.replace("@@", new))
}

fn object(api_version: &str, kind: &str, rest: &str) -> String {
    format!(
        "apiVersion: {api_version}\nkind: {kind}\nmetadata: {{name: web, namespace: shop}}\n{rest}\n---\n"
    )
}

fn deployment(pod: &str) -> String {
    object("apps/v1", "Deployment", &format!("spec: {{template: {{spec: {{{pod}}}}}}}"))
}

fn all_formats(diff: &Diff) -> [String; 3] {
    [diff.text(false, true), diff.markdown(true), diff.json()]
}

fn told(diff: &Diff) -> String {
    let groups = diff.consequences().into_iter().map(|group| group.what);
    let line = |consequence: ken_review::diff::Consequence| {
        format!(
            "{}{} {}",
            consequence.effect.name(),
            if consequence.severe { "!" } else { "" },
            consequence.message
        )
    };
    groups.map(line).collect::<Vec<_>>().join("; ")
}

#[track_caller]
fn check(template: &str, cases: &[(&str, &str, &str)]) {
    for (old, new, expected) in cases {
        assert_eq!(told(&filled(template, old, new)), *expected, "from `{old}` to `{new}`");
    }
}
