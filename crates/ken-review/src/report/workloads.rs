//! What runs, where, and from which images.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::html::{Html, ToHtml, alert, aside, html, lines, number, table};
use super::model::{Item, Model, Workload, namespace_cell};
use ken_object::json::text;

pub fn section(model: &Model, workloads: &[Workload]) -> Html {
    let scalers = model.items.iter().filter(|item| item.is("autoscaling", "HorizontalPodAutoscaler"));
    let scalers = scalers.filter_map(|scaler| {
        let target = scaler.unmasked("spec.scaleTargetRef");
        let scaled =
            model.find(text(&target["kind"]), scaler.object.identity().namespace, text(&target["name"]));
        Some((scaled?.index, scaler))
    });
    let scalers: FxHashMap<_, _> = scalers.collect();
    let mut namespaces: BTreeMap<&str, (usize, BTreeSet<&str>)> = BTreeMap::new();
    let mut rows = Vec::new();
    for workload @ Workload { item, .. } in workloads {
        let (count, registries) = namespaces.entry(item.namespace()).or_default();
        *count += 1;
        let mut images = Vec::new();
        for path in workload.containers().iter().map(|container| format!("{container}.image")) {
            let image = text(item.at(&path));
            registries.insert(registry(image));
            let note = match pinning(text(item.unmasked(&path))) {
                Pinning::Digest => aside("exact content fixed"),
                Pinning::Tag => Html::default(),
                Pinning::None => alert("no fixed version"),
            };
            images.push(html!("{} {}", item.link(&path, image), note));
        }
        rows.push(vec![
            html!("{} {}", item.named(), aside(item.kind())),
            namespace_cell(item.namespace()),
            manner(item, scalers.get(&item.index).copied()),
            lines(images),
        ]);
    }
    let programs = table(
        &["Program", "Namespace", "How it runs", "Images"],
        rows,
        "Nothing here starts a program directly.",
    );
    if workloads.is_empty() {
        return programs;
    }
    let rows = namespaces.iter().map(|(name, (count, registries))| {
        vec![namespace_cell(name), number(*count).to_html(), lines(registries.iter().map(ToHtml::to_html))]
    });
    html!(
        "{}<h3>By namespace</h3>{}",
        programs,
        table(&["Namespace", "Programs", "Images come from"], rows, "")
    )
}

fn manner(item: &Item, scaler: Option<&Item>) -> Html {
    if let Some(scaler) = scaler {
        let bound = |path| scaler.at(path).as_u64().unwrap_or(1);
        let (least, most) = (bound("spec.minReplicas"), bound("spec.maxReplicas"));
        return scaler.link("spec.maxReplicas", format!("{least} to {most} copies, by load"));
    }
    match (item.kind(), item.at("spec.replicas").as_u64()) {
        ("DaemonSet", _) => "One copy on each machine".to_html(),
        ("Job", _) => "Once, until it is done".to_html(),
        ("CronJob", _) if *item.at("spec.suspend") == true => item.link("spec.suspend", "Paused"),
        ("CronJob", _) => item.link("spec.schedule", schedule(text(item.at("spec.schedule")))),
        (_, Some(0)) => item.link("spec.replicas", "Stopped: no copies"),
        (_, Some(1)) => item.link("spec.replicas", "1 copy"),
        (_, Some(copies)) => item.link("spec.replicas", format!("{copies} copies")),
        ("Pod", None) => "1 copy".to_html(),
        (_, None) => "Number of copies not set".to_html(),
    }
}

/// The common schedules in words, and any other as it is written.
fn schedule(cron: &str) -> String {
    let fields: Vec<_> = cron.split_whitespace().collect();
    let words = match fields[..] {
        [minute, hour, "*", "*", "*"] => match (minute.parse::<u8>(), hour.parse::<u8>()) {
            (Ok(minute), Ok(hour)) => Some(format!("Every day at {hour:02}:{minute:02}")),
            (Ok(_), _) if hour == "*" => Some("Every hour".to_owned()),
            _ => None,
        },
        _ => None,
    };
    words.unwrap_or_else(|| format!("On a schedule: {cron}"))
}

#[derive(PartialEq, Eq)]
pub enum Pinning {
    Digest,
    Tag,
    None,
}

pub fn pinning(image: &str) -> Pinning {
    // A colon before the last slash belongs to the registry's port.
    match image.rsplit('/').next().and_then(|name| name.split_once(':')) {
        _ if image.contains('@') => Pinning::Digest,
        None | Some((_, "latest")) => Pinning::None,
        Some(_) => Pinning::Tag,
    }
}

fn registry(image: &str) -> &str {
    match image.split_once('/') {
        Some((host, _)) if host.contains(['.', ':']) || host == "localhost" => host,
        _ => "docker.io",
    }
}
