//! The comments above a changed field: where its value comes from, and then its way to the field.

use rustc_hash::FxHashSet;

use super::{MOST_NAMED, line_of};
use crate::diff::{Change, Group, Origin};
use crate::trace::OriginKind;

/// The comment lines for one group of changes.
pub fn comments(group: &Group<Change>, excerpts: bool) -> Vec<String> {
    let change = &group.what;
    let quote = |line: &Option<String>| match line {
        Some(line) if excerpts => Some(format!(": {line}")),
        _ => None,
    };
    let told = |origin: &Origin| {
        format!("# {} {}{}", verb(origin), name(origin), quote(&origin.excerpt).unwrap_or_default())
    };
    let mut lines: Vec<String> = change.origins.iter().map(told).collect();
    lines.extend(of_other_objects(group));

    let Some(place) = &change.source else { return lines };
    let tense = if change.new.is_none() { "was set" } else { "set" };
    let first = change.origins.first().filter(|origin| !origin.is_choice);
    let through: Vec<_> = first.iter().flat_map(|origin| &origin.through).map(line_of).collect();
    let way = if through.is_empty() { String::new() } else { format!("through {}, ", through.join(", ")) };
    let excerpt = if first.is_none() { quote(&change.excerpt).unwrap_or_default() } else { String::new() };
    lines.push(format!("# {way}{tense} at {}{excerpt}", line_of(place)));
    lines
}

/// A comment on the group's other objects, in which the same change may come from other lines.
fn of_other_objects(group: &Group<Change>) -> Option<String> {
    let first_line =
        |change: &Change| change.origins.first().map(name).or(change.source.as_ref().map(line_of));
    let mut seen = FxHashSet::from_iter(first_line(&group.what));
    let others =
        group.members.iter().filter(|change| !change.origins.is_empty() || !group.what.origins.is_empty());
    let others: Vec<_> =
        others.filter_map(|change| first_line(change)).filter(|line| seen.insert(line.clone())).collect();
    let named = others[..others.len().min(MOST_NAMED)].join(", ");
    match others.len() {
        0 => None,
        all if all <= MOST_NAMED => Some(format!("# for the others, from {named}")),
        all => Some(format!("# for the others, from {named} and {} more", all - MOST_NAMED)),
    }
}

fn verb(origin: &Origin) -> &'static str {
    match origin {
        Origin { is_choice: true, .. } => "chosen by",
        Origin { is_old: true, .. } => "was from",
        _ => "from",
    }
}

fn name(origin: &Origin) -> String {
    match &origin.kind {
        OriginKind::Literal => line_of(&origin.place),
        OriginKind::Argument(name) => format!("the argument {name}, read at {}", line_of(&origin.place)),
        OriginKind::File => format!("the file {}", origin.place.file),
    }
}
