//! What changed since an earlier revision.

use serde_json::Value as Json;

use super::html::{Html, ToHtml, alert, aside, counted, html, lines, table};
use super::model::{Model, plain, within};
use crate::diff::{Action, Consequence, Diff, Effect, ObjectDiff};

pub fn section(model: &Model, diff: &Diff, revision: &str) -> Html {
    if diff.objects.is_empty() {
        return html!("<p class=\"none\">Nothing has changed since {}.</p>", revision);
    }
    let cite = |object: &ObjectDiff, path: &str| match model.find(
        &object.id.kind,
        &object.id.namespace,
        &object.id.name,
    ) {
        Some(item) if object.action != Action::Delete => item.cite(path),
        _ => html!(
            "{} {}",
            model.secrets.scrub(&object.id.name),
            aside(within(&object.id.kind, &object.id.namespace))
        ),
    };
    let with = |action: Action| diff.objects.iter().filter(move |object| object.action == action);
    let actions = [("Removed", Action::Delete), ("Added", Action::Create), ("Changed", Action::Update)];
    let overview =
        actions.into_iter().filter(|(_, action)| with(*action).next().is_some()).map(|(word, action)| {
            let count = counted(with(action).count(), "object", "objects");
            vec![
                html!("<strong>{}</strong> {}", word, aside(count)),
                lines(with(action).map(|it| cite(it, ""))),
            ]
        });
    let consequences = diff.consequences().into_iter().map(|group| {
        let Consequence { effect, severe, message, source, way_out, .. } = &group.what;
        let headline = match effect {
            Effect::Delete => "Is removed from the cluster",
            Effect::Recreate => "Must be removed and made anew",
            Effect::Unprotect => "Loses a safeguard against losing or exposing data",
            Effect::Break => "May break for those who use it",
            Effect::Access => "Widens access",
            Effect::Restart => "Restarts",
            Effect::Image => "Runs other software",
        };
        let headline = if *severe { alert(format!("{headline} (serious)")) } else { headline.to_html() };
        let mut message = message.clone();
        message.extend(source.iter().map(|at| format!(" ({}, line {})", at.file, at.line)));
        message.extend(way_out.iter().map(|way_out| format!(". Way out: {way_out}")));
        let message = html!("{} <div class=\"aside\">{}</div>", headline, message);
        vec![message, lines(group.objects.iter().map(|object| cite(object, "")))]
    });
    let changes = diff.changes().into_iter().filter(|group| !group.what.is_description).map(|group| {
        let (change, path) = (&group.what, &group.what.path);
        let source = change
            .origins
            .first()
            .map(|origin| &origin.place)
            .or(change.source.as_ref())
            .map(|at| format!("{}, line {}", at.file, at.line));
        vec![
            html!("<code>{}</code> <div class=\"aside\">{}</div>", path, source.unwrap_or_default()),
            value(change.old.as_ref()),
            match change.secret && change.old == change.new || !change.secret_changes.is_empty() {
                true => html!("{} {}", value(change.new.as_ref()), aside("with another secret value")),
                false => value(change.new.as_ref()),
            },
            lines(group.objects.iter().map(|object| cite(object, path))),
        ]
    });
    html!(
        "<p>Compared with <strong>{}</strong>. {} the same.</p>{}<h3>What that will do</h3>{}<h3>Setting by setting</h3>\
         <p class=\"lead\">Where a row is about several objects, <code>{{name}}</code> and <code>{{namespace}}</code> \
         stand for those of each, and <code>*</code> for any name.</p>{}",
        revision,
        counted(diff.unchanged, "object is", "objects are"),
        table(&["Change", "Objects"], overview, ""),
        table(
            &["Effect", "Objects"],
            consequences,
            "ken found no deletion, restart, new image or wider access."
        ),
        table(
            &["Setting", "Before", "Now", "Objects"],
            changes,
            "No setting changed in an object that stays."
        ),
    )
}

fn value(value: Option<&Json>) -> Html {
    match value {
        None => aside("not set"),
        Some(nested @ (Json::Array(_) | Json::Object(_))) => html!("<pre>{}</pre>", format!("{nested:#}")),
        Some(scalar) => html!("<pre>{}</pre>", plain(scalar)),
    }
}
