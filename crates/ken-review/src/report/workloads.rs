//! What runs, where, and from which images.

use std::collections::{BTreeMap, BTreeSet};

use ken_object::json::{group, text};
use rustc_hash::FxHashMap;

use super::html::{Html, ToHtml, alert, aside, counted, html, lines, number, table};
use super::model::{Item, Model, Workload};
use super::schedule;

/// The body of the section on what runs.
pub fn section(model: &Model, workloads: &[Workload]) -> Html {
    let is_scaler = |item: &&Item| {
        item.is("autoscaling", "HorizontalPodAutoscaler") || item.is("keda.sh", "ScaledObject")
    };
    let scalers = model.items.iter().filter(is_scaler).filter_map(|scaler| {
        let target = scaler.unmasked("spec.scaleTargetRef");
        let group = if target["apiVersion"].is_null() { "apps" } else { group(target) };
        let kind = target["kind"].as_str().unwrap_or("Deployment");
        Some((
            model.find(group, kind, scaler.object.identity().namespace, text(&target["name"]))?.index,
            scaler,
        ))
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
        rows.push(vec![item.cite(""), manner(item, scalers.get(&item.index).copied()), lines(images)]);
    }
    let programs =
        table(&["Program", "How it runs", "Images"], rows, "Nothing here starts a program directly.");
    if workloads.is_empty() {
        return programs;
    }
    let rows = namespaces.iter().map(|(name, (count, registries))| {
        let name = if name.is_empty() { aside("not set") } else { name.to_html() };
        vec![name, number(*count).to_html(), lines(registries.iter().map(ToHtml::to_html))]
    });
    html!(
        "{}<h3>By namespace</h3>{}",
        programs,
        table(&["Namespace", "Programs", "Images come from"], rows, "")
    )
}

fn manner(item: &Item, scaler: Option<&Item>) -> Html {
    if let Some(scaler) = scaler {
        let [(least, by_default), (most, at_most)] = match scaler.kind() {
            "ScaledObject" => [("spec.minReplicaCount", 0), ("spec.maxReplicaCount", 100)],
            _ => [("spec.minReplicas", 1), ("spec.maxReplicas", 1)],
        };
        let bound = |path, default| scaler.at(path).as_u64().unwrap_or(default);
        return scaler
            .link(most, format!("{} to {} copies, by load", bound(least, by_default), bound(most, at_most)));
    }
    match (item.kind(), item.at("spec.replicas").as_u64()) {
        ("DaemonSet", _) => "One copy on each machine".to_html(),
        ("Job" | "CronJob", _) if *item.at("spec.suspend") == true => item.link("spec.suspend", "Paused"),
        ("Job", _) => "Once, until it is done".to_html(),
        ("CronJob", _) => item.link("spec.schedule", timetable(item)),
        (_, Some(0)) => item.link("spec.replicas", "Stopped: no copies"),
        (_, Some(copies)) => item.link("spec.replicas", counted(copies as usize, "copy", "copies")),
        ("Pod", None) => "1 copy".to_html(),
        (_, None) => "Number of copies not set".to_html(),
    }
}

fn timetable(job: &Item) -> String {
    let written = text(job.at("spec.schedule"));
    match (schedule::in_words(written), text(job.at("spec.timeZone"))) {
        (None, _) => format!("On the schedule {written}"),
        (Some(words), "") => words,
        (Some(words), zone) => format!("{words}, {zone} time"),
    }
}

/// How firmly an image's name fixes its content.
#[derive(PartialEq, Eq)]
pub enum Pinning {
    Digest,
    Tag,
    None,
}

/// How `image` is pinned.
pub fn pinning(image: &str) -> Pinning {
    // A colon before the last slash belongs to the registry's port.
    match image.rsplit('/').next().and_then(|name| name.split_once(':')) {
        _ if image.contains('@') => Pinning::Digest,
        // A tag such as `main` or `stable` moves, as `latest` does.
        Some((_, tag))
            if tag.contains(|letter: char| letter.is_ascii_digit()) && !tag.starts_with("latest") =>
        {
            Pinning::Tag
        }
        _ => Pinning::None,
    }
}

fn registry(image: &str) -> &str {
    match image.split_once('/') {
        Some((host, _)) if host.contains(['.', ':']) || host == "localhost" => host,
        _ => "docker.io",
    }
}
