//! Groups equal changes in many objects, so that each is shown once.

use std::hash::Hash;

use rustc_hash::FxHashMap;
use serde_json::Value as Json;

use super::{Change, Consequence, Diff, Id, ObjectDiff};

/// An abridged form of a change is used only if it joins at least this many groups and objects.
const FEWEST_ABRIDGED: usize = 3;

/// One change or consequence that several objects share. Where they differ, it has `{name}` and `{namespace}` in
/// place of their own, and `...` for the parts of a text that do not change. Its source is that of the first object.
#[derive(Debug)]
pub struct Group<'a, T> {
    pub what: T,
    pub objects: Vec<&'a ObjectDiff>,
    /// The exact form of the change in each object.
    pub members: Vec<&'a T>,
}

impl Diff {
    /// The consequences in groups, the most serious first.
    pub fn consequences(&self) -> Vec<Group<'_, Consequence>> {
        let objects = self.objects.iter().chain(&self.drift);
        let all = objects.flat_map(|object| object.consequences.iter().map(move |what| (what, object)));
        let key = |what: &Consequence| (what.effect, what.severe, what.message.clone(), what.way_out.clone());
        let groups = gather(all, key, |what, id| Consequence {
            message: general_text(&what.message, id),
            images: what.images.as_ref().map(|images| images.each_ref().map(|image| general_text(image, id))),
            ..what.clone()
        });
        let mut groups = merge(groups, key, |what| {
            let [old, new] = what.images.as_ref()?;
            Some(Consequence::new_image(changed_parts(old, new)))
        });
        groups.sort_by_key(|group| (!group.what.severe, group.what.effect));
        groups
    }

    /// The changes of updated objects.
    pub fn changes(&self) -> Vec<Group<'_, Change>> {
        Diff::changes_of(&self.objects)
    }

    /// The changes of `objects`.
    pub fn changes_of(objects: &[ObjectDiff]) -> Vec<Group<'_, Change>> {
        let all = objects.iter().flat_map(|object| object.changes.iter().map(move |what| (what, object)));
        let key = |change: &Change| {
            let [old, new] = [&change.old, &change.new].map(|value| value.as_ref().map(Json::to_string));
            (change.path.clone(), old, new, change.secret_changes.clone())
        };
        let groups = gather(all, key, |what, id| {
            let [old, new] =
                [&what.old, &what.new].map(|side| side.as_ref().map(|value| general_value(value, id)));
            let secret_changes = what.secret_changes.iter().map(|line| general_text(line, id)).collect();
            Change { path: general_text(&what.path, id), old, new, secret_changes, ..what.clone() }
        });
        let groups = merge(groups, key, in_any_container);
        let groups = merge(groups, key, abridged);
        merge(groups, key, |change| abridged(&in_any_container(change)?))
    }

    /// The bodies of created objects.
    pub fn creations(&self) -> Vec<Group<'_, Json>> {
        let all = self.objects.iter().filter_map(|object| Some((object.body.as_ref()?, object)));
        gather(all, Json::to_string, general_value)
    }
}

/// Groups the items that are exactly equal, and then the rest by their general form.
fn gather<'a, T: Clone + 'a, K: Eq + Hash>(
    all: impl Iterator<Item = (&'a T, &'a ObjectDiff)>,
    key: impl Fn(&T) -> K,
    general: impl Fn(&T, &Id) -> T,
) -> Vec<Group<'a, T>> {
    let mut exact = Vec::<Group<T>>::new();
    let mut positions = FxHashMap::default();
    for (what, object) in all {
        let at = *positions.entry(key(what)).or_insert(exact.len());
        match exact.get_mut(at) {
            Some(group) if !is_last(group, object) => {
                group.objects.push(object);
                group.members.push(what);
            }
            // One object has the item twice, as when a list loses two equal items.
            _ => exact.push(Group { what: what.clone(), objects: vec![object], members: vec![what] }),
        }
    }
    let mut groups: Vec<Group<T>> = Vec::new();
    positions.clear();
    for Group { what, objects, members } in exact {
        if let [only] = objects[..] {
            let form = general(&what, &only.id);
            let at = *positions.entry(key(&form)).or_insert(groups.len());
            if let Some(group) = groups.get_mut(at).filter(|group| !is_last(group, only)) {
                if group.objects.len() == 1 {
                    group.what = general(&group.what, &group.objects[0].id);
                }
                group.objects.push(only);
                group.members.extend(members);
                continue;
            }
        }
        groups.push(Group { what, objects, members });
    }
    groups
}

fn is_last<T>(group: &Group<T>, object: &ObjectDiff) -> bool {
    group.objects.last().is_some_and(|last| std::ptr::eq(*last, object))
}

/// Joins the groups that have the same `form`, at the place of the first.
fn merge<'a, T, K: Eq + Hash>(
    groups: Vec<Group<'a, T>>,
    key: impl Fn(&T) -> K,
    form: impl Fn(&T) -> Option<T>,
) -> Vec<Group<'a, T>> {
    let mut alike: FxHashMap<K, (T, Vec<usize>)> = FxHashMap::default();
    for (position, group) in groups.iter().enumerate() {
        if let Some(form) = form(&group.what) {
            alike.entry(key(&form)).or_insert((form, Vec::new())).1.push(position);
        }
    }
    let mut groups: Vec<_> = groups.into_iter().map(Some).collect();
    for (what, positions) in alike.into_values().filter(|(_, positions)| positions.len() >= FEWEST_ABRIDGED) {
        let joined = positions.iter().filter_map(|at| groups[*at].as_ref());
        let members = joined.clone().flat_map(|group| group.members.iter().copied()).collect();
        let mut objects: Vec<_> = joined.flat_map(|group| group.objects.iter().copied()).collect();
        objects.sort_by_key(|object| std::ptr::from_ref(*object));
        objects.dedup_by_key(|object| std::ptr::from_ref(*object));
        if objects.len() >= FEWEST_ABRIDGED {
            positions.iter().for_each(|at| groups[*at] = None);
            groups[positions[0]] = Some(Group { what, objects, members });
        }
    }
    groups.into_iter().flatten().collect()
}

/// The change with the container's name left out. A container is often named after its service, but not always like
/// its object.
fn in_any_container(change: &Change) -> Option<Change> {
    let (head, rest) = change.path.split_once("containers[name=")?;
    let path = format!("{head}containers[name=*]{}", rest.split_once(']')?.1);
    Some(Change { path, ..change.clone() })
}

fn abridged(change: &Change) -> Option<Change> {
    let old = change.old.as_ref()?.as_str()?;
    let new = change.new.as_ref()?.as_str()?;
    let is_plain = old != new && !old.contains('\n') && !new.contains('\n');
    let [old, new] = is_plain.then(|| changed_parts(old, new))?.map(|text| Some(text.into()));
    Some(Change { old, new, ..change.clone() })
}

/// Both texts, with `...` for the whole parts of an image or a URL that they start or end with alike.
fn changed_parts(old: &str, new: &str) -> [String; 2] {
    let parts = [old, new].map(|text| text.split_inclusive(['/', ':', '@']).collect::<Vec<_>>());
    let same = |(old, new): &(&&str, &&str)| old == new;
    let head = parts[0].iter().zip(&parts[1]).take_while(same).count();
    let tail = parts[0][head..].iter().rev().zip(parts[1][head..].iter().rev()).take_while(same).count();
    let [before, after] = [head, tail].map(|count| if count > 0 { "..." } else { "" });
    parts.map(|parts| format!("{before}{}{after}", parts[head..parts.len() - tail].concat()))
}

fn general_value(value: &Json, id: &Id) -> Json {
    match value {
        Json::String(text) => general_text(text, id).into(),
        Json::Array(items) => items.iter().map(|item| general_value(item, id)).collect(),
        Json::Object(fields) => {
            fields.iter().map(|(key, field)| (key.clone(), general_value(field, id))).collect()
        }
        _ => value.clone(),
    }
}

fn general_text(text: &str, id: &Id) -> String {
    // For an alias, fields hold the name of the owner.
    let name = id.name.split('/').next().unwrap_or_default();
    replace_word(&replace_word(text, name, "{name}"), &id.namespace, "{namespace}")
}

fn replace_word(text: &str, word: &str, with: &str) -> String {
    let mut replaced = String::new();
    let mut done = 0;
    for (start, _) in text.match_indices(word).take_while(|_| !word.is_empty()) {
        let end = start + word.len();
        if !text[..start].ends_with(char::is_alphanumeric) && !text[end..].starts_with(char::is_alphanumeric)
        {
            replaced.extend([&text[done..start], with]);
            done = end;
        }
    }
    replaced + &text[done..]
}
