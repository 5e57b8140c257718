//! How the objects of several targets differ from each other.

use std::collections::BTreeMap;

use ken_object::json::{entries, list, text};
use rustc_hash::FxHashMap;
use serde_json::Value as Json;

use super::html::{Html, ToHtml, aside, counted, html, lines, number, table};
use super::model::{Item, full_name};
use super::{Part, Section, Summary, words};

/// More targets than this are grouped by their value, as a column for each would not fit.
const MOST_COLUMNS: usize = 4;

/// An object of a target, with its secrets masked.
pub struct Shown {
    group: String,
    kind: String,
    namespace: String,
    name: String,
    kind_in_words: String,
    data: Json,
}

impl Shown {
    /// Copies the masked form of `item`.
    pub fn of(item: Item) -> Shown {
        Shown {
            group: item.group().to_owned(),
            kind: item.kind().to_owned(),
            namespace: item.namespace().to_owned(),
            name: item.name().to_owned(),
            kind_in_words: item.kind_in_words(),
            data: item.data,
        }
    }

    fn short_key(&self) -> [&str; 3] {
        [&self.name, &self.kind, &self.group]
    }
}

/// The forms of one object: the position of each target that has it, its position there, and the object.
type Forms<'a> = Vec<(usize, usize, &'a Shown)>;

/// A setting that differs, with its value in each of an object's forms.
type Difference<'a> = (String, Vec<Option<&'a Json>>);

/// The section that compares the targets. `None` for a single target.
pub fn section(parts: &[Part]) -> Option<Section> {
    if parts.len() < 2 {
        return None;
    }
    let mut rows = Vec::new();
    let mut absences = Vec::new();
    let mut differing = 0;
    let objects = match_up(parts);
    for forms in &objects {
        let (target, position, first) = forms[0];
        let is_at_home = forms.iter().all(|(_, _, form)| form.namespace == first.namespace);
        let name = full_name(if is_at_home { &first.namespace } else { "" }, &first.name);
        let object = html!("{} {}", link(target, position, "", name), aside(&first.kind_in_words));
        if forms.len() < parts.len() {
            let cells = forms.iter().map(|(target, ..)| (*target, "Yes".to_html()));
            absences.push(
                [vec![object.clone(), "Exists".to_html()], across(parts, cells.collect(), "No")].concat(),
            );
        }
        let mut differences = Vec::new();
        compare(String::new(), forms.iter().map(|(_, _, form)| Some(&form.data)).collect(), &mut differences);
        differing += usize::from(forms.len() < parts.len() || !differences.is_empty());
        for (path, values) in differences {
            let cells = forms.iter().zip(values).map(|((target, ..), value)| (*target, words::value(value)));
            let setting = link(target, position, &path, words::setting(&path));
            rows.push(
                [vec![object.clone(), setting], across(parts, cells.collect(), "No such object")].concat(),
            );
        }
    }
    let mut headings = vec!["Object", "Setting"];
    match parts.len() {
        ..=MOST_COLUMNS => headings.extend(parts.iter().map(|part| part.name.as_str())),
        _ => headings.push("Values"),
    }
    Some(Section {
        id: "environments",
        title: "How the environments differ",
        summary: Summary::plain(format!(
            "In {} of {}",
            number(differing),
            counted(objects.len(), "object", "objects")
        )),
        introduction: "Each target is one environment, such as a cluster. Secret values are not compared.",
        body: table(
            &headings,
            rows.into_iter().chain(absences),
            "All targets have the same objects, with the same settings.",
        ),
    })
}

fn link(target: usize, position: usize, path: &str, label: impl ToHtml) -> Html {
    html!("<a href=\"#t{}-o{}\" data-field=\"{}\">{}</a>", target, position, path, label)
}

/// Groups the forms of each object across targets. Environments often differ in their namespaces, so a namespace
/// counts only for a name that one target has twice.
fn match_up(parts: &[Part]) -> Vec<Forms<'_>> {
    let mut namesakes: BTreeMap<[&str; 3], Forms> = BTreeMap::new();
    for (target, part) in parts.iter().enumerate() {
        for (position, object) in part.objects.iter().enumerate() {
            namesakes.entry(object.short_key()).or_default().push((target, position, object));
        }
    }
    let mut objects = Vec::new();
    for forms in namesakes.into_values() {
        let is_ambiguous = forms.windows(2).any(|pair| pair[0].0 == pair[1].0);
        // Objects with one `generateName` pair up in their order.
        let mut seen: FxHashMap<(usize, &str), usize> = FxHashMap::default();
        let mut by_namespace: BTreeMap<(&str, usize), Forms> = BTreeMap::new();
        for form @ (target, _, object) in forms {
            let namespace = if is_ambiguous { object.namespace.as_str() } else { "" };
            let count = seen.entry((target, namespace)).or_default();
            *count += 1;
            by_namespace.entry((namespace, *count)).or_default().push(form);
        }
        objects.extend(by_namespace.into_values());
    }
    objects
}

/// Goes down as far as all forms have the same shape. List items are matched by their names, if they have any.
fn compare<'a>(path: String, values: Vec<Option<&'a Json>>, differences: &mut Vec<Difference<'a>>) {
    if values.iter().all(|value| *value == values[0]) {
        return;
    }
    let present = || values.iter().flatten();
    let mut parts: Vec<Difference> = Vec::new();
    let mut positions = FxHashMap::default();
    for (form, value) in values.iter().enumerate() {
        for (step, part) in value.map(steps).unwrap_or_default() {
            let position = *positions.entry(step.clone()).or_insert(parts.len());
            if position == parts.len() {
                parts.push((
                    format!("{path}{step}").trim_start_matches('.').to_owned(),
                    vec![None; values.len()],
                ));
            }
            parts[position].1[form] = Some(part);
        }
    }
    let is_walked = |value: &&Json| value.is_object() || list(value).first().is_some_and(Json::is_object);
    if parts.is_empty() || !present().all(is_walked) || (values.contains(&None) && path.ends_with(']')) {
        return differences.push((path, values));
    }
    for (path, values) in parts {
        compare(path, values, differences);
    }
}

/// The parts of a map or a list, each with what it adds to a path.
fn steps(value: &Json) -> Vec<(String, &Json)> {
    let mut names: Vec<_> = list(value).iter().filter_map(|item| item["name"].as_str()).collect();
    names.sort_unstable();
    names.dedup();
    let is_named = names.len() == list(value).len();
    let items = list(value).iter().enumerate().map(|(position, item)| {
        if is_named {
            (format!("[name={}]", text(&item["name"])), item)
        } else {
            (format!("[{position}]"), item)
        }
    });
    entries(value).map(|(key, field)| (format!(".{key}"), field)).chain(items).collect()
}

/// A cell for each target, or one cell in which each value has its targets. `cells` are in the order of the targets.
fn across(parts: &[Part], cells: Vec<(usize, Html)>, otherwise: &str) -> Vec<Html> {
    if parts.len() <= MOST_COLUMNS {
        let mut row = vec![aside(otherwise); parts.len()];
        cells.into_iter().for_each(|(target, cell)| row[target] = cell);
        return row;
    }
    let absent = parts.len() - cells.len();
    let mut holders: BTreeMap<Html, Vec<&str>> = BTreeMap::new();
    for (target, cell) in cells {
        holders.entry(cell).or_default().push(&parts[target].name);
    }
    let mut groups: Vec<_> = holders
        .into_iter()
        .map(|(cell, names)| html!("{} {}", cell, aside(format!("in {}", names.join(", ")))))
        .collect();
    if absent > 0 {
        groups.push(html!(
            "{} {}",
            otherwise,
            aside(format!("in {}", counted(absent, "other target", "other targets")))
        ));
    }
    vec![lines(groups)]
}
