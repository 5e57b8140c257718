//! A diff as text, Markdown or JSON.

mod json;
mod markdown;
mod origins;
mod rollout;
mod text;
mod value;

use std::collections::BTreeSet;

use ken_object::MASK;
use ken_source::Location;
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value as Json;

use super::{Action, Change, Consequence, Diff, Group, Ignored, ObjectDiff};

/// How many objects a heading names.
const MOST_NAMED: usize = 5;
/// How many different new objects of one kind are shown whole.
const MOST_BODIES: usize = 3;

/// What happens to some objects. Each line starts with `+`, `-`, `@`, `#` or a space, as in a unified diff.
struct Section<'a> {
    verb: &'static str,
    objects: Vec<&'a ObjectDiff>,
    lines: Vec<String>,
}

impl<'a> Section<'a> {
    fn new(action: Action, objects: Vec<&'a ObjectDiff>, lines: Vec<String>) -> Section<'a> {
        let is_rename = objects.iter().all(|object| object.renamed_from.is_some());
        Section { verb: if is_rename { "rename" } else { action.name() }, objects, lines }
    }

    /// One section for each set of objects that share some `changes`, the largest first.
    fn of_changes(changes: Vec<Group<'a, Change>>, excerpts: bool) -> Vec<Section<'a>> {
        let mut sections = Vec::new();
        let mut positions = FxHashMap::default();
        for group in changes {
            let key: Vec<_> = group.objects.iter().map(|object| std::ptr::from_ref(*object)).collect();
            let at = *positions.entry(key).or_insert(sections.len());
            let lines = change_lines(&group, excerpts);
            if at == sections.len() {
                sections.push(Section::new(Action::Update, group.objects, Vec::new()));
            }
            sections[at].lines.extend(lines);
        }
        sections.sort_by_key(|section| std::cmp::Reverse(section.objects.len()));
        sections
    }
}

impl Diff {
    fn summary(&self, show: fn(&str) -> String) -> String {
        let [created, updated, deleted] =
            [Action::Create, Action::Update, Action::Delete].map(|action| self.count(action));
        let mut summary = if self.is_empty() {
            format!("No changes in {}", counted(self.unchanged, "object"))
        } else {
            format!(
                "{created} to create, {updated} to update, {deleted} to delete, {} unchanged",
                self.unchanged
            )
        };
        if !self.unseen.is_empty() {
            summary += &format!(", {} unseen", self.unseen.len());
        }
        if !self.drift.is_empty() {
            summary += &format!(", {} with drift", self.drift.len());
        }
        match (self.targets.len(), self.affected().len()) {
            (0, _) => {}
            (all, 0) => summary += &format!(", in {all} targets"),
            (all, affected) => summary += &format!(", in {affected} of {all} targets"),
        }
        if let [only] = Vec::from_iter(self.affected())[..] {
            summary += &format!(": {}", show(only));
        }
        summary
    }

    /// Names objects and targets, each as `show` writes it.
    fn namer(&self, show: fn(&str) -> String) -> Namer {
        Namer { show, names_targets: self.affected().len() > 1 }
    }

    /// One line for all that `--ignore` left out, if it did.
    pub fn ignored_line(&self) -> Option<String> {
        let Ignored { objects, fields, files } = self.ignored;
        let counts = [(objects, "changed object"), (fields, "changed field"), (files, "changed file")];
        let parts: Vec<_> = counts
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, noun)| counted(*count, noun))
            .collect();
        (!parts.is_empty()).then(|| format!("Ignored: {}", parts.join(", ")))
    }

    /// The sections for updates, creations and drift. Deletions are all among the consequences.
    fn sections(&self, excerpts: bool) -> Vec<Section<'_>> {
        let (descriptions, changes): (Vec<_>, Vec<_>) =
            self.changes().into_iter().partition(|group| group.what.is_description);
        let mut sections = Section::of_changes(changes, excerpts);

        if !descriptions.is_empty() {
            let has_description =
                |object: &&ObjectDiff| object.changes.iter().any(|change| change.is_description);
            let objects = self.objects.iter().filter(has_description).collect();
            let count = counted(descriptions.len(), "description");
            let lines = vec![format!("# not shown: {count} of fields, which `--format json` has")];
            sections.push(Section::new(Action::Update, objects, lines));
        }

        let creations = self.creations();
        for of_kind in creations.chunk_by(|left, right| left.objects[0].id.kind == right.objects[0].id.kind) {
            let (shown, others) = of_kind.split_at(of_kind.len().min(MOST_BODIES));
            for group in shown {
                let source =
                    group.objects[0].source.iter().map(|place| format!("# named at {}", line_of(place)));
                let lines = source.chain(value::marked('+', &group.what)).collect();
                sections.push(Section::new(Action::Create, group.objects.clone(), lines));
            }
            if !others.is_empty() {
                let objects = others.iter().flat_map(|group| group.objects.iter().copied()).collect();
                let lines = vec!["# not shown: `--format json` has every field".to_owned()];
                sections.push(Section::new(Action::Create, objects, lines));
            }
        }
        for mut section in Section::of_changes(Diff::changes_of(&self.drift), excerpts) {
            section.verb = "drift";
            section.lines.insert(0, "# - is the live value, and + the desired one".to_owned());
            sections.push(section);
        }
        sections
    }
}

fn change_lines(group: &Group<Change>, excerpts: bool) -> Vec<String> {
    let change = &group.what;
    let mut lines = vec![format!("@ {}", change.path)];
    lines.extend(origins::comments(group, excerpts));
    match (&change.old, &change.new) {
        (Some(old), Some(new)) if old == new && change.secret => {
            if change.secret_changes.is_empty() {
                lines.push(format!("  {MASK} changed"));
            }
        }
        (Some(Json::String(old)), Some(Json::String(new))) if old.contains('\n') || new.contains('\n') => {
            lines.extend(value::line_diff(old, new));
        }
        (old, new) => {
            lines.extend(old.iter().flat_map(|old| value::marked('-', old)));
            lines.extend(new.iter().flat_map(|new| value::marked('+', new)));
        }
    }
    lines.extend(change.secret_changes.iter().map(|line| match line.as_str() {
        MASK => format!("  {MASK} changed"),
        _ => format!("  {MASK} changed in: {line}"),
    }));
    lines
}

#[derive(Clone, Copy)]
struct Namer {
    show: fn(&str) -> String,
    /// Whether to name targets. If the change reaches only one, the summary names it instead.
    names_targets: bool,
}

impl Namer {
    /// The first `most` of `objects`, and their targets. An object that several targets have is named once.
    fn objects(self, objects: &[&ObjectDiff], most: usize) -> String {
        let mut seen = FxHashSet::default();
        let mut names = Vec::new();
        for object in objects {
            let name = object.id.to_string();
            if object.target.is_none() || seen.insert(name.clone()) {
                names.push(name);
            }
        }
        let targets: BTreeSet<_> = objects.iter().filter_map(|object| object.target.as_ref()).collect();
        self.listed(&names, most, "objects") + &self.targets(&Vec::from_iter(targets))
    }

    /// As in ` in 2 targets: north, south`.
    fn targets(self, targets: &[impl AsRef<str>]) -> String {
        if targets.is_empty() || !self.names_targets {
            return String::new();
        }
        format!(" in {}", self.listed(targets, MOST_NAMED, "targets"))
    }

    fn listed(self, names: &[impl AsRef<str>], most: usize, noun: &str) -> String {
        let first =
            names.iter().take(most).map(|name| (self.show)(name.as_ref())).collect::<Vec<_>>().join(", ");
        match names.len() {
            1 => first,
            all if all <= most => format!("{all} {noun}: {first}"),
            all => format!("{all} {noun}: {first} and {} more", all - most),
        }
    }
}

fn line_of(place: &Location) -> String {
    format!("{}:{}", place.file, place.line)
}

fn label(consequence: &Consequence) -> String {
    let name = consequence.effect.name();
    if consequence.severe { format!("{}!", name.to_uppercase()) } else { name.to_owned() }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// `text` with nothing in it that breaks a line, steers a terminal or turns the writing direction.
fn one_line(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\t' => line.push(character),
            '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => line.extend(character.escape_unicode()),
            _ if character.is_control() => line.extend(character.escape_default()),
            _ => line.push(character),
        }
    }
    line
}
