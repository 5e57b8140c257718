//! Crossplane's field paths, such as `spec.rules[0].host` and `metadata.labels[example.com/team]`.

use ken_krm::Fields;
use ken_object::json::type_name;
use ken_source::{FieldPath, Step};
use ken_validate::Fault;
use serde_json::{Map, Value as Json};

use crate::codes::BAD_COMPOSITION;

/// Crossplane's own limit, since writing to an index makes a list that long.
const HIGHEST_INDEX: usize = 1024;
const MOST_STEPS: usize = 100;

/// The path that is written at `key`, unless that is empty.
pub fn read(fields: &Fields, key: &str) -> super::Result<Option<FieldPath>> {
    let wrong =
        |why| Fault::new(BAD_COMPOSITION, fields.path_to(key), format!("`{key}` is no field path: {why}"));
    match fields.text(key)? {
        "" => Ok(None),
        written => parse(written).map(Some).map_err(|why| wrong(why).into()),
    }
}

fn parse(written: &str) -> Result<FieldPath, &'static str> {
    let unquoted = |key: &str| Step::from(key.trim_matches(['\'', '"']));
    let mut steps = Vec::new();
    let mut rest = written;
    while !rest.is_empty() {
        if let Some(opened) = rest.strip_prefix('[') {
            let (inside, after) = opened.split_once(']').ok_or("a `[` is not closed")?;
            steps.push(match inside {
                "" => return Err("there is nothing between `[` and `]`"),
                "*" => Step::Each,
                _ if inside.contains('[') => return Err("a `[` is not closed"),
                _ => match inside.parse::<u32>() {
                    Ok(index) => Step::Index(index as usize),
                    Err(_) => unquoted(inside),
                },
            });
            rest = after;
            continue;
        }
        let named = if steps.is_empty() { rest } else { rest.strip_prefix('.').unwrap_or(rest) };
        let (key, after) = named.split_at(named.find(['.', '[', ']']).unwrap_or(named.len()));
        if after.starts_with(']') {
            return Err("a `]` has no `[`");
        }
        if key.is_empty() {
            return Err("a `.` must stand between two names");
        }
        steps.push(unquoted(key));
        rest = after;
    }
    if steps.len() > MOST_STEPS { Err("it has over 100 parts") } else { Ok(FieldPath(steps)) }
}

/// The value at `path`, if there is one. It is an error if a value of another type is in the way.
pub fn get<'a>(data: &'a Json, path: &FieldPath) -> Result<Option<&'a Json>, String> {
    let mut value = data;
    for (depth, step) in path.steps().iter().enumerate() {
        let inner = match (step, value) {
            (Step::Key(key), Json::Object(fields)) => fields.get(key),
            (Step::Index(index), Json::Array(items)) => items.get(*index),
            (Step::Each, _) | (_, Json::Null) => None,
            _ => return Err(in_the_way(path, depth, value)),
        };
        let Some(inner) = inner else { return Ok(None) };
        value = inner;
    }
    Ok(Some(value))
}

/// The place at `path`, which is made if it is not there.
pub fn place<'a>(data: &'a mut Json, path: &FieldPath) -> Result<&'a mut Json, String> {
    let mut value = data;
    for (depth, step) in path.steps().iter().enumerate() {
        if value.is_null() {
            *value = if matches!(step, Step::Index(_)) { Json::Array(Vec::new()) } else { Map::new().into() };
        }
        value = match (step, value) {
            (Step::Key(key), Json::Object(fields)) => fields.entry(key).or_insert(Json::Null),
            (Step::Index(index), _) if *index > HIGHEST_INDEX => {
                return Err(format!("an index cannot be over {HIGHEST_INDEX}"));
            }
            (Step::Index(index), Json::Array(items)) => {
                items.resize(items.len().max(index + 1), Json::Null);
                &mut items[*index]
            }
            (Step::Each, _) => return Err("`[*]` cannot be used here".to_owned()),
            (_, other) => return Err(in_the_way(path, depth, other)),
        };
    }
    Ok(value)
}

/// The paths that one with `[*]` stands for. Only fields that `data` has count.
pub fn expand(data: &Json, path: &FieldPath) -> Vec<FieldPath> {
    let mut found = vec![(FieldPath::default(), data)];
    for step in path.steps() {
        let mut deeper = Vec::new();
        for (way, value) in found {
            let inner: Vec<(Step, &Json)> = match (step, value) {
                (Step::Each, Json::Array(items)) => (0..).map(Step::Index).zip(items).collect(),
                (Step::Each, Json::Object(fields)) => {
                    fields.iter().map(|(key, value)| (key.as_str().into(), value)).collect()
                }
                _ => {
                    let only = ken_object::json::at(value, std::slice::from_ref(step));
                    only.map(|value| (step.clone(), value)).into_iter().collect()
                }
            };
            deeper.extend(inner.into_iter().map(|(step, value)| (way.clone().join(step), value)));
        }
        found = deeper;
    }
    found.into_iter().map(|(way, _)| way).collect()
}

fn in_the_way(path: &FieldPath, depth: usize, found: &Json) -> String {
    let expected = if matches!(path.steps()[depth], Step::Index(_)) { "a list" } else { "an object" };
    format!("`{}` is {}, and not {expected}", FieldPath(path.steps()[..depth].to_vec()), type_name(found))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn brackets_hold_indices_and_keys_with_dots() {
        let steps = |written| parse(written).unwrap().0;
        assert_eq!(steps("a[0][8].b"), ["a".into(), Step::Index(0), Step::Index(8), "b".into()]);
        assert_eq!(steps("data[.config.yml]"), ["data".into(), ".config.yml".into()]);
        assert_eq!(steps("tags['a.io/b']"), ["tags".into(), "a.io/b".into()]);
        assert_eq!(steps("a.0[*]"), ["a".into(), "0".into(), Step::Each]);
        for wrong in [".a", "a..b", "a.", "a[]", "a.[0]", "a[0", "a]", "a[[0]", &"a.".repeat(200)] {
            assert!(parse(wrong).is_err(), "{wrong}");
        }
    }

    #[test]
    fn writing_makes_what_is_missing() {
        let mut data = json!({"name": "a"});
        *place(&mut data, &parse("rules[1].port").unwrap()).unwrap() = json!(80);
        assert_eq!(data, json!({"name": "a", "rules": [null, {"port": 80}]}));
        let refusal = place(&mut data, &parse("name.first").unwrap()).unwrap_err();
        assert_eq!(refusal, "`name` is a string, and not an object");
        assert!(place(&mut data, &parse("rules[4000000000]").unwrap()).is_err());
    }

    #[test]
    fn a_wildcard_finds_only_what_exists() {
        let data = json!({"rules": [{"port": 1}, {}, {"port": 3}]});
        let found: Vec<_> =
            expand(&data, &parse("rules[*].port").unwrap()).iter().map(ToString::to_string).collect();
        assert_eq!(found, ["rules[0].port", "rules[2].port"]);
    }
}
