//! Tells the same change in many objects once.

use std::hash::Hash;

use rustc_hash::FxHashMap;
use serde_json::Value as Json;

use super::{Change, Consequence, Diff, Id, ObjectDiff};

/// One thing that holds for several objects. Where they differ only by their own names, it has `{name}` and
/// `{namespace}` in their place. Its source is that of the first object.
#[derive(Debug)]
pub struct Group<'a, T> {
    pub what: T,
    pub objects: Vec<&'a ObjectDiff>,
}

impl Diff {
    /// The most serious first.
    pub fn consequences(&self) -> Vec<Group<'_, Consequence>> {
        let all = self.objects.iter().flat_map(|it| it.consequences.iter().map(move |what| (what, it)));
        let mut groups = gather(all, Consequence::clone, |what, id| Consequence {
            message: general_text(&what.message, id),
            ..*what
        });
        groups.sort_by_key(|group| (!group.what.severe, group.what.effect));
        groups
    }

    pub fn changes(&self) -> Vec<Group<'_, Change>> {
        let all = self.objects.iter().flat_map(|it| it.changes.iter().map(move |what| (what, it)));
        let key = |it: &Change| {
            let [old, new] = [&it.old, &it.new].map(|value| value.as_ref().map(Json::to_string));
            (it.path.clone(), old, new)
        };
        gather(all, key, |what, id| {
            let [old, new] = [&what.old, &what.new].map(|it| it.as_ref().map(|it| general_value(it, id)));
            Change { path: general_path(&what.path, id), old, new, ..what.clone() }
        })
    }

    /// The bodies of created objects.
    pub fn creations(&self) -> Vec<Group<'_, Json>> {
        let all = self.objects.iter().filter_map(|object| Some((object.body.as_ref()?, object)));
        gather(all, Json::to_string, general_value)
    }
}

/// Groups what is equal as it stands, and then what is left by its general form.
fn gather<'a, T: Clone + 'a, K: Eq + Hash>(
    all: impl Iterator<Item = (&'a T, &'a ObjectDiff)>,
    key: impl Fn(&T) -> K,
    general: impl Fn(&T, &Id) -> T,
) -> Vec<Group<'a, T>> {
    let (mut exact, mut positions) = (Vec::<Group<&T>>::new(), FxHashMap::default());
    for (what, object) in all {
        let at = *positions.entry(key(what)).or_insert(exact.len());
        match exact.get_mut(at) {
            Some(group) if !is_last(group, object) => group.objects.push(object),
            // Twice in one object, as when a list loses two equal items.
            _ => exact.push(Group { what, objects: vec![object] }),
        }
    }
    let mut groups: Vec<Group<T>> = Vec::new();
    positions.clear();
    for Group { what, objects } in exact {
        if let [only] = objects[..] {
            let form = general(what, &only.id);
            let at = *positions.entry(key(&form)).or_insert(groups.len());
            if let Some(group) = groups.get_mut(at).filter(|group| !is_last(group, only)) {
                if group.objects.len() == 1 {
                    group.what = general(&group.what, &group.objects[0].id);
                }
                group.objects.push(only);
                continue;
            }
        }
        groups.push(Group { what: what.clone(), objects });
    }
    groups
}

fn is_last<T>(group: &Group<T>, object: &ObjectDiff) -> bool {
    group.objects.last().is_some_and(|last| std::ptr::eq(*last, object))
}

/// A container is often named after its service, though not always as its object is.
fn general_path(path: &str, id: &Id) -> String {
    let path = general_text(path, id);
    let parts =
        path.split_once("containers[name=").and_then(|(head, rest)| Some((head, rest.split_once(']')?)));
    match parts {
        Some((head, (name, tail))) if name != "{name}" => format!("{head}containers[name=*]{tail}"),
        _ => path,
    }
}

fn general_value(value: &Json, id: &Id) -> Json {
    match value {
        Json::String(text) => general_text(text, id).into(),
        Json::Array(items) => items.iter().map(|item| general_value(item, id)).collect(),
        Json::Object(fields) => fields.iter().map(|(key, it)| (key.clone(), general_value(it, id))).collect(),
        _ => value.clone(),
    }
}

fn general_text(text: &str, id: &Id) -> String {
    replace_word(&replace_word(text, &id.name, "{name}"), &id.namespace, "{namespace}")
}

fn replace_word(text: &str, word: &str, with: &str) -> String {
    let (mut replaced, mut done) = (String::new(), 0);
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
