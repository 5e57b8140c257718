//! The resources that the cluster has made at a cloud provider.

use super::html::{Html, ToHtml, alert, aside, capitalised, html, listed};
use super::model::{Item, Model};
use super::words::split_name;

/// The headings of the table of cloud resources.
pub const HEADINGS: [&str; 4] = ["Resource", "What it is", "Where", "If it is removed here"];

const PROVIDERS: [(&str, &str); 4] = [
    ("aws", "Amazon Web Services"),
    ("gcp", "Google Cloud"),
    ("google", "Google Cloud"),
    ("azure", "Microsoft Azure"),
];

/// A row for each cloud resource.
pub fn rows(model: &Model) -> Vec<Vec<Html>> {
    let row = |item: &Item| {
        let fate = if item.operator()?.orphans(item.object) {
            "It is kept at the provider".to_html()
        } else {
            alert("It is destroyed, with its data")
        };
        Some(vec![item.named(), nature(item), place(item), fate])
    };
    model.items.iter().filter_map(row).collect()
}

/// As in `Bucket` and `s3 at Amazon Web Services`.
fn nature(item: &Item) -> Html {
    let parts: Vec<_> = item.group().split('.').collect();
    let provider = match PROVIDERS.iter().find(|(part, _)| parts.contains(part)) {
        Some((_, provider)) => format!("{} at {provider}", parts[0]),
        None => item.group().to_owned(),
    };
    html!("{} {}", capitalised(&split_name(item.kind())), aside(provider))
}

fn place(item: &Item) -> Html {
    let paths = ["spec.forProvider", "spec"]
        .into_iter()
        .flat_map(|parent| ["region", "location", "zone"].map(|field| format!("{parent}.{field}")));
    let places: Vec<_> = paths.filter_map(|path| Some((item.at(&path).as_str()?, path))).collect();
    match places.first() {
        Some((_, path)) => item.link(path, listed(places.iter().map(|(place, _)| place))),
        None => aside("not set here"),
    }
}
