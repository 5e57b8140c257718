use serde_json::{Value as Json, json};

use super::diff;

const SCHEMA: &str = include_str!("../../../../../schemas/diff.schema.json");

struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound
    }

    /// Some of `all`, in any order.
    fn some<'a>(&mut self, all: &[&'a str]) -> Vec<&'a str> {
        let mut left = all.to_vec();
        (0..self.below(all.len() + 1)).map(|_| left.swap_remove(self.below(left.len()))).collect()
    }

    fn value(&mut self, depth: usize) -> Json {
        match self.below(if depth == 0 { 2 } else { 5 }) {
            0 => self.below(3).into(),
            1 => [json!("a\nb"), json!("<b>`"), json!(null), json!(true)][self.below(4)].clone(),
            2 => (0..self.below(7)).map(|_| self.value(depth - 1)).collect(),
            3 => self.named(depth - 1, "value"),
            _ => self
                .some(&["a/b", "~1", "", "0"])
                .into_iter()
                .map(|key| (key, self.value(depth - 1)))
                .collect(),
        }
    }

    fn named(&mut self, depth: usize, key: &str) -> Json {
        self.some(&["a", "b", "c", "d"])
            .iter()
            .map(|name| json!({"name": name, key: self.value(depth)}))
            .collect()
    }

    fn objects(&mut self) -> Vec<Json> {
        let names = self.some(&["p", "q", "r", "secret"]);
        let object = |name| match name {
            "secret" => {
                json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "data": {"k": self.below(2)}})
            }
            _ => json!({
                "apiVersion": "v1", "kind": "Pod", "metadata": {"name": name},
                "spec": {"containers": self.named(1, "free"), "initContainers": self.named(0, "free")},
                "lists": [self.value(3), self.named(1, "free")],
            }),
        };
        names.into_iter().map(object).collect()
    }
}

fn stream(objects: &[Json]) -> String {
    objects.iter().map(|object| format!("---\n{object}\n")).collect()
}

/// Without what a diff passes over: the order of objects, and secret values.
fn settled(mut objects: Vec<Json>) -> Vec<Json> {
    objects.sort_by_key(|object| object["metadata"].to_string());
    for object in &mut objects {
        if object["kind"] == "Secret" {
            object["data"]["k"] = ken_object::MASK.into();
        }
    }
    objects
}

/// One operation of RFC 6902.
fn patch(object: &mut Json, change: &Json) {
    let (parent, last) = change["path"].as_str().unwrap().rsplit_once('/').unwrap();
    let key = last.replace("~1", "/").replace("~0", "~");
    let value = change["value"].clone();
    let old = match (object.pointer_mut(parent).unwrap(), change["op"].as_str().unwrap()) {
        (Json::Array(items), "add") => return items.insert(key.parse().unwrap(), value),
        (Json::Array(items), "remove") => Some(items.remove(key.parse().unwrap())),
        (Json::Array(items), _) => Some(std::mem::replace(&mut items[key.parse::<usize>().unwrap()], value)),
        (fields, "remove") => fields.as_object_mut().unwrap().remove(&key),
        (fields, _) => fields.as_object_mut().unwrap().insert(key, value),
    };
    assert!(change["masked"] == true || old.as_ref() == change.get("old"), "{change}");
}

/// The keywords that the schema uses.
fn conforms(value: &Json, schema: &Json, root: &Json) {
    if let Some(reference) = schema["$ref"].as_str() {
        return conforms(value, root.pointer(&reference[1..]).unwrap(), root);
    }
    let found = match value {
        Json::Object(_) => "object",
        Json::Array(_) => "array",
        Json::String(_) => "string",
        Json::Bool(_) => "boolean",
        Json::Number(_) => "integer",
        Json::Null => "null",
    };
    assert!(schema.get("type").is_none_or(|expected| expected == found), "{value} in {schema}");
    assert!(schema["enum"].as_array().is_none_or(|allowed| allowed.contains(value)), "{value}");
    for key in schema["required"].as_array().into_iter().flatten() {
        assert!(value.get(key.as_str().unwrap()).is_some(), "no {key} in {value}");
    }
    if let Some(properties) = schema.get("properties") {
        value
            .as_object()
            .unwrap()
            .iter()
            .for_each(|(key, field)| conforms(field, properties.get(key).unwrap(), root));
    }
    if let Some(items) = schema.get("items") {
        value.as_array().unwrap().iter().for_each(|item| conforms(item, items, root));
    }
}

#[test]
fn objects_against_themselves_in_another_order_have_no_diff() {
    for seed in 0..200 {
        let objects = Random(seed).objects();
        let mut reordered = objects.clone();
        reordered.reverse();
        reordered.iter_mut().for_each(Json::sort_all_objects);
        assert_eq!(diff(&stream(&objects), &stream(&reordered)).text(false, true), "", "seed {seed}");
    }
}

#[test]
fn the_json_diff_follows_its_schema_and_turns_old_into_new() {
    let schema: Json = serde_json::from_str(SCHEMA).unwrap();
    for seed in 0..600 {
        let random = &mut Random(seed);
        let mut objects = random.objects();
        let new = random.objects();
        let report: Json = serde_json::from_str(&diff(&stream(&objects), &stream(&new)).json()).unwrap();
        conforms(&report, &schema, &schema);
        for entry in report["objects"].as_array().unwrap() {
            let position = objects.iter().position(|object| object["metadata"]["name"] == entry["name"]);
            match (entry["action"].as_str().unwrap(), position) {
                ("create", None) => objects.push(entry["object"].clone()),
                ("delete", Some(at)) => drop(objects.remove(at)),
                ("update", Some(at)) => entry["changes"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .for_each(|change| patch(&mut objects[at], change)),
                other => panic!("seed {seed}: {other:?}"),
            }
        }
        assert_eq!(settled(objects), settled(new), "seed {seed}");
    }
}
