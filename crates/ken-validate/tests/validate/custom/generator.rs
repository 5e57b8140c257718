//! Makes and changes objects by their schema, so that most changes land near a rule.

use std::collections::HashMap;

use fastrand::Rng;
use regex::Regex;
use serde_json::{Map, Value, json};

use crate::mutation::mutator::set;

const WORDS: [&str; 28] = [
    "a",
    "b",
    "web",
    "Web",
    "",
    "a-b",
    "a_b",
    "a b",
    "é",
    "example.com",
    "*.example.com",
    "example.com/a",
    "/",
    "/a",
    "5m",
    "1h30m",
    "0s",
    "80",
    "50%",
    "1Gi",
    "10.0.0.1",
    "10.0.0.0/8",
    "::1",
    "aGk=",
    "v1",
    "https://example.com/a",
    "oci://example.com/a",
    "2030-01-31T12:00:00Z",
];

pub struct Generator {
    pub random: Rng,
    /// With the strings that the schema's rules mention.
    words: Vec<String>,
    patterns: HashMap<String, Option<Regex>>,
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

pub fn pointer_to(parent: &str, key: &str) -> String {
    format!("{parent}/{}", key.replace('~', "~0").replace('/', "~1"))
}

impl Generator {
    pub fn new(seed: u64, schema: &Value) -> Generator {
        let text = schema.to_string();
        let rules = text.split("\"rule\":").skip(1).filter_map(|rest| rest.split("\"}").next());
        let mut words: Vec<_> = rules
            .flat_map(|rule| rule.split('\'').skip(1).step_by(2))
            .filter(|literal| literal.len() < 40)
            .collect();
        words.extend(WORDS);
        words.sort_unstable();
        words.dedup();
        Generator {
            random: Rng::with_seed(seed),
            words: words.into_iter().map(str::to_owned).collect(),
            patterns: HashMap::new(),
        }
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        self.random.choice(choices).unwrap().clone()
    }

    fn word(&mut self) -> String {
        self.random.choice(&self.words).unwrap().clone()
    }

    /// A value that is likely to be valid.
    pub fn value(&mut self, schema: &Value) -> Value {
        if let Some(choice) = self.random.choice(items(&schema["enum"])) {
            return choice.clone();
        }
        match schema["type"].as_str().unwrap_or_else(|| self.pick(&["string", "integer"])) {
            "boolean" => json!(self.random.bool()),
            "string" => json!(self.text(schema)),
            "array" => {
                let length = schema["minItems"].as_u64().unwrap_or(0).max(self.random.u64(..3));
                (0..length).map(|_| self.value(&schema["items"])).collect()
            }
            "object" => Value::Object(self.object(schema)),
            _ => schema
                .get("minimum")
                .filter(|_| self.random.bool())
                .cloned()
                .unwrap_or(json!(self.pick(&[0, 1, 2, 6, 443]))),
        }
    }

    fn text(&mut self, schema: &Value) -> String {
        let candidates: Vec<_> = (0..40).map(|_| self.word()).collect();
        let source = schema["pattern"].as_str().unwrap_or_default();
        let pattern = self.patterns.entry(source.to_owned()).or_insert_with(|| Regex::new(source).ok());
        candidates
            .into_iter()
            .find(|word| pattern.as_ref().is_none_or(|regex| regex.is_match(word)))
            .unwrap_or_default()
    }

    fn object(&mut self, schema: &Value) -> Map<String, Value> {
        let mut object = Map::new();
        if schema["x-kubernetes-embedded-resource"] == true {
            object.extend([("apiVersion".to_owned(), json!("v1")), ("kind".to_owned(), json!("Pod"))]);
        }
        let properties = schema["properties"].as_object().into_iter().flatten();
        let odds = properties.clone().count().max(2);
        for (name, property) in properties {
            if items(&schema["required"]).contains(&json!(name)) || self.random.usize(..odds) == 0 {
                object.insert(name.clone(), self.value(property));
            }
        }
        if schema["additionalProperties"].is_object() {
            object.insert(self.word(), self.value(&schema["additionalProperties"]));
        }
        object
    }

    /// A value at or just past a limit, or of any other type.
    fn odd_value(&mut self, schema: &Value) -> Value {
        let mut choices = vec![
            json!(null),
            json!(true),
            json!(-1),
            json!(65),
            json!(1.5),
            json!(1e19),
            json!([]),
            json!([null]),
            json!(["a", "a"]),
            json!({}),
            json!({"other": {"a": 1}}),
            json!({"name": "a/b"}),
            json!({"labels": {"a": "b c"}}),
            json!(self.word()),
        ];
        for step in [-1, 0, 1] {
            let near = |keyword: &str| {
                Some(schema[keyword].as_f64()? as i64).and_then(|bound| bound.checked_add(step))
            };
            let sizes = |keywords: [&str; 2]| {
                keywords.map(near).into_iter().flatten().filter(|size| (0..5000).contains(size))
            };
            choices.extend(
                ["minimum", "maximum", "multipleOf"].map(near).into_iter().flatten().map(Value::from),
            );
            choices.extend(
                sizes(["minLength", "maxLength"])
                    .map(|size| json!(self.pick(&["a", "é"]).repeat(size as usize))),
            );
            for size in sizes(["minItems", "maxItems"]).filter(|size| *size < 70) {
                choices.push((0..size).map(|_| self.value(&schema["items"])).collect());
            }
        }
        self.pick(&choices)
    }

    /// Changes one place at or below `pointer`.
    pub fn change(&mut self, object: &mut Value, schema: &Value, pointer: &str, is_odd: bool) {
        let mut places = Vec::new();
        collect_places(String::new(), Some(object), schema, &mut places);
        places.retain(|(place, _)| {
            place.starts_with(pointer) && !["", "/apiVersion", "/kind"].contains(&&**place)
        });
        places.retain(|(place, _)| !place.starts_with("/metadata") && (is_odd || !place.ends_with("/other")));
        let Some((place, schema)) = self.random.choice(places) else { return };
        let new = match (object.pointer(&place), self.random.u8(..5)) {
            (Some(_), 0) => None,
            (Some(Value::Array(old)), 1 | 2) => {
                let copy = self.random.choice(old).filter(|_| self.random.bool()).cloned();
                Some(
                    old.iter()
                        .cloned()
                        .chain([copy.unwrap_or_else(|| self.value(&schema["items"]))])
                        .collect(),
                )
            }
            _ if is_odd => Some(self.odd_value(schema)),
            _ => Some(self.value(schema)),
        };
        set(object, &place, new);
    }
}

/// Every value there is, and every field that its objects could have.
fn collect_places<'s>(
    at: String,
    value: Option<&Value>,
    schema: &'s Value,
    places: &mut Vec<(String, &'s Value)>,
) {
    match value {
        Some(Value::Object(fields)) => {
            let declared = schema["properties"].as_object().into_iter().flat_map(Map::keys);
            let absent =
                declared.map(String::as_str).chain(["other"]).filter(|key| !fields.contains_key(*key));
            let implied = Some("metadata").filter(|_| schema["x-kubernetes-embedded-resource"] == true);
            for key in fields.keys().map(String::as_str).chain(absent).chain(implied) {
                let field = schema["properties"].get(key).unwrap_or(&schema["additionalProperties"]);
                collect_places(pointer_to(&at, key), fields.get(key), field, places);
            }
        }
        Some(Value::Array(items)) => {
            for (index, item) in items.iter().enumerate() {
                collect_places(format!("{at}/{index}"), Some(item), &schema["items"], places);
            }
        }
        _ => {}
    }
    places.push((at, schema));
}
