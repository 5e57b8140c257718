//! What changed since an earlier revision.

use ken_object::json::group_and_version;

use super::html::{Html, ToHtml, alert, aside, capitalised, counted, html, lines, listed, number, table};
use super::model::{Model, full_name};
use super::words::{self, without_json};
use super::{Summary, kinds};
use crate::diff::{Action, Change, Consequence, Diff, Effect, Id, ObjectDiff, Unseen};

const ACTIONS: [(&str, Action); 3] =
    [("Removed", Action::Delete), ("Added", Action::Create), ("Changed", Action::Update)];

/// How the diff's messages start, and the same for a reader who does not know Kubernetes.
const PLAINER: [(&str, &str); 9] = [
    ("pods are replaced, as their template changes", "its running copies are replaced by new ones"),
    ("now allows ingress from", "now allows calls from"),
    ("now allows egress to", "now allows calls to"),
    ("no longer limits ingress", "no longer limits who may call its programs"),
    ("no longer limits egress", "no longer limits whom its programs may call"),
    ("applies to other pods", "applies to other programs"),
    ("each pod now", "the program now"),
    ("now accepts requests without mutual TLS", "now accepts requests that are not encrypted or signed"),
    ("no longer requires mutual TLS", "no longer requires requests to be encrypted and signed"),
];

/// The summary of the changes.
pub fn summary(diff: &Diff) -> Summary {
    let mut summary = Summary::plain(counted(diff.objects.len(), "object", "objects"));
    let counts = ACTIONS.iter().filter(|(_, action)| diff.count(*action) > 0);
    let counts = listed(
        counts.map(|(word, action)| format!("{} {}", number(diff.count(*action)), word.to_lowercase())),
    );
    summary.details.extend(Some(counts).filter(|counts| !counts.is_empty()));
    let serious = diff
        .objects
        .iter()
        .chain(&diff.drift)
        .filter(|object| object.consequences.iter().any(|found| found.severe))
        .count();
    if !diff.drift.is_empty() {
        summary.warn(format!(
            "{} from what is written",
            counted(diff.drift.len(), "live resource differs", "live resources differ")
        ));
    }
    if serious > 0 {
        summary.warn(format!("{} with a serious effect", number(serious)));
    }
    summary
}

/// The body of the section on the changes since `revision`.
pub fn section(model: &Model, diff: &Diff, revision: &str) -> Html {
    if diff.objects.is_empty() && diff.drift.is_empty() {
        return html!("<p class=\"none\">No object in this report has changed since {}.</p>", revision);
    }
    let overview = ACTIONS.into_iter().filter(|(_, action)| diff.count(*action) > 0).map(|(word, action)| {
        let objects = diff.objects.iter().filter(|object| object.action == action);
        vec![
            html!("<strong>{}</strong> {}", word, aside(counted(diff.count(action), "object", "objects"))),
            lines(objects.map(|object| cite(model, object, ""))),
        ]
    });
    let consequences = diff.consequences().into_iter().map(|group| {
        vec![effect(model, &group.what), lines(group.objects.iter().map(|object| cite(model, object, "")))]
    });
    let changes = diff.changes().into_iter().filter(|group| !group.what.is_description).map(|group| {
        let objects = lines(group.objects.iter().map(|object| cite(model, object, &group.what.path)));
        [setting(model, &group.what), vec![objects]].concat()
    });
    html!(
        "<p>Compared with <strong>{}</strong>. {} the same.</p>{}<h3>What that will do</h3>{}<h3>Setting by setting</h3>\
         <p class=\"lead\">Where a row is about several objects, <code>{{name}}</code> and <code>{{namespace}}</code> \
         stand for those of each, and <code>*</code> for any name.</p>{}{}",
        revision,
        counted(diff.unchanged, "object is", "objects are"),
        table(&["Change", "Objects"], overview, ""),
        table(&["Effect", "Objects"], consequences, "ken knows of no effect beyond the changed settings."),
        table(
            &["Setting", "Before", "Now", "Objects"],
            changes,
            "No setting changed in an object that stays."
        ),
        drift(model, diff),
    )
}

/// The settings that were changed in the cluster, and that deploying puts back.
fn drift(model: &Model, diff: &Diff) -> Html {
    if diff.drift.is_empty() {
        return Html::default();
    }
    let rows = diff.drift.iter().flat_map(|object| {
        object
            .changes
            .iter()
            .map(|change| [setting(model, change), vec![cite(model, object, &change.path)]].concat())
    });
    let headings = ["Setting", "In the cluster", "As written", "Object"];
    html!("<h3>Where the cluster differs from what is written</h3>{}", table(&headings, rows, ""))
}

/// The changes whose effect is not known.
pub fn unseen(unseen: &[Unseen]) -> Html {
    let rows =
        unseen.iter().map(|change| vec![change.subject.to_html(), capitalised(&change.reason).to_html()]);
    html!("<h3>Changes whose effect is not known</h3>{}", table(&["What", "Why"], rows, ""))
}

fn cite(model: &Model, object: &ObjectDiff, path: &str) -> Html {
    let Id { kind, namespace, name, api_version } = &object.id;
    let (group, _) = group_and_version(api_version);
    match model.find(group, kind, namespace, name) {
        Some(item) if object.action != Action::Delete => item.cite(path),
        _ => html!(
            "{} {}",
            model.secrets.scrub(&full_name(namespace, name)),
            aside(kinds::in_words(group, kind))
        ),
    }
}

fn effect(model: &Model, Consequence { effect, severe, message, source, way_out, .. }: &Consequence) -> Html {
    let headline = match effect {
        Effect::Delete => "Is removed",
        Effect::Recreate => "Must be removed and made anew",
        Effect::Unprotect => "Loses a safeguard against losing or exposing data",
        Effect::Break => "May break for those who use it",
        Effect::Access => "Widens access",
        Effect::Restart => "Restarts",
        Effect::Image => "Runs other software",
    };
    let headline = if *severe { alert(format!("{headline} (serious)")) } else { headline.to_html() };
    let plainer =
        PLAINER.iter().find_map(|(start, plain)| Some(format!("{plain}{}", message.strip_prefix(start)?)));
    let mut message = without_json(plainer.as_ref().unwrap_or(message));
    message.extend(source.iter().map(|location| format!(" ({})", model.place(location))));
    message.extend(way_out.iter().map(|way_out| format!(". Way out: {way_out}")));
    html!("{} <div class=\"aside\">{}</div>", headline, message)
}

/// The cells for a setting, its old value and its new one.
fn setting(model: &Model, change: &Change) -> Vec<Html> {
    let origin = change.origins.first().map(|origin| &origin.place);
    let source = origin.or(change.source.as_ref()).map(|location| model.place(location));
    let mut new = words::value(change.new.as_ref());
    if (change.secret && change.old == change.new) || !change.secret_changes.is_empty() {
        new = html!("{} {}", new, aside("with another secret value"));
    }
    vec![
        html!("{} <div class=\"aside\">{}</div>", words::setting(&change.path), source.unwrap_or_default()),
        words::value(change.old.as_ref()),
        new,
    ]
}
