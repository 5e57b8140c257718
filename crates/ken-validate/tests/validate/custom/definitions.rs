//! CustomResourceDefinitions as objects, changed keyword by keyword and judged by ken and a real server.

use ken_validate::Validator;
use serde_json::Value;

use super::Comparison;
use super::generator::pointer_to;
use super::objects::definitions;
use crate::mutation::mutator::set;
use crate::mutation::setting;
use crate::seeds::read_yaml;
use crate::server::{CRDS, Server};

fn schemas_in(at: String, schema: &Value, found: &mut Vec<String>) {
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        schemas_in(pointer_to(&format!("{at}/properties"), name), property, found);
    }
    for below in ["/items", "/additionalProperties", "/not", "/allOf/0", "/anyOf/0", "/oneOf/1"] {
        if let Some(child) = schema.pointer(below) {
            schemas_in(format!("{at}{below}"), child, found);
        }
    }
    found.extend(schema.is_object().then_some(at));
}

#[test]
fn our_definitions_are_valid() {
    for definition in definitions() {
        assert_eq!(Validator::new(crate::seeds::release()).validate(&definition), Default::default());
    }
}

#[test]
fn verdicts_on_changed_definitions_are_the_servers() {
    let Some(server) = Server::get() else { return };
    let ken = Validator::new(server.version());
    let mut comparison = Comparison::default();
    let definitions = definitions();
    let changes = read_yaml(include_str!("changes.yaml"));
    let mut random = fastrand::Rng::with_seed(setting("KEN_SEED", 1));
    for _ in 0..setting("KEN_MUTANTS", 600) / 2 {
        // Under another group it is new, whatever the other tests have installed.
        let renamed =
            random.choice(&definitions).unwrap().to_string().replace("custom.ken.test", "new.ken.test");
        let mut definition = serde_json::from_str::<Value>(&renamed).unwrap();
        let mut story = Vec::new();
        for _ in 0..=random.u8(..4) / 3 {
            let root = "/spec/versions/0/schema/openAPIV3Schema";
            let mut schemas = Vec::new();
            schemas_in(root.to_owned(), definition.pointer(root).unwrap_or_default(), &mut schemas);
            let (base, choices) = match (random.u8(..8), random.choice(schemas)) {
                (0 | 1, _) | (_, None) => (String::new(), &changes[0]),
                (2, _) => (root.to_owned(), &changes[1]),
                (_, Some(schema)) => (schema, &changes[1]),
            };
            let (path, values) = random.choice(choices.as_object().unwrap()).unwrap();
            let value = random.choice(values.as_array().unwrap()).filter(|_| random.u8(..6) > 0);
            let pointer = format!("{base}/{path}");
            if definition.pointer(pointer.rsplit_once('/').unwrap().0).is_some_and(Value::is_object) {
                story.push(format!("{pointer} = {}", value.unwrap_or_default()));
                set(&mut definition, &pointer, value.cloned());
            }
        }
        let case = || format!("{} with {}", definition["metadata"]["name"], story.join("; "));
        comparison.add(&server.dry_run(CRDS, &definition), &ken.validate(&definition), case);
    }
    comparison.finish();
}
