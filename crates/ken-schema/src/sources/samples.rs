//! Plain data as a source of types: the narrowest schema that every document fits.
//!
//! From `{name: a, ports: [80]}` and `{name: b}` comes a record with a required `name` and an optional list of
//! integers. Kubernetes objects get a record for each `apiVersion` and `kind`, and all other documents share one.

use std::rc::Rc;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use ken_source::SourceFile;
use serde_json::{Map, Value, json};

use crate::document::{self, At};
use crate::kcl::data;
use crate::lower::{self, Declaration, Dialect, Name, Need, Output, Part};
use crate::model::Module;
use crate::{Options, Result, naming};

/// Puts the types that fit the documents of `inputs` into `out`.
pub fn read(inputs: &[Arc<SourceFile>], options: &Options, out: &mut Output) -> Result<()> {
    let stem = inputs.first().map_or("", |file| document::stem_of(file.name()));
    let mut groups = IndexMap::<Option<(String, String)>, Vec<Value>>::new();
    for file in inputs {
        let (_, documents) = data::read(file, options, &mut out.notes)?;
        for value in documents.iter().map(ken_yaml::Node::to_json) {
            let identity = value["apiVersion"].as_str().zip(value["kind"].as_str());
            let identity = identity.map(|(version, kind)| (version.to_owned(), kind.to_owned()));
            groups.entry(identity).or_default().push(value);
        }
    }
    if groups.is_empty() {
        return Err(super::nothing_to_import("data", inputs));
    }
    let module = Rc::new(Module { folder: Vec::new(), stem: naming::importable(stem) });
    for (identity, samples) in &groups {
        let mut schema = schema_of(&samples.iter().collect::<Vec<_>>());
        if let Some((api_version, kind)) = identity {
            super::crd::pin_identity(&mut schema, api_version, kind);
        }
        let name = naming::type_name(identity.as_ref().map_or(stem, |(_, kind)| kind));
        let name = Name::declared(name, Rc::clone(&module));
        let root = Declaration { part: Part::new(&schema, At::default(), 0), name, need: Need::Root };
        lower::lower(&[root], &[], Dialect::OpenApi, out);
    }
    Ok(())
}

/// The narrowest schema that all `samples` fit. If they are all null, any value fits.
fn schema_of(samples: &[&Value]) -> Value {
    if samples.iter().all(|sample| sample.is_null()) {
        return json!({});
    }
    let types: IndexSet<_> = samples.iter().map(|sample| type_of(sample)).collect();
    let mut schema = json!({"type": Vec::from_iter(&types)});
    if types.contains("array") {
        let items: Vec<_> = samples.iter().filter_map(|sample| sample.as_array()).flatten().collect();
        schema["items"] = schema_of(&items);
    }
    let objects: Vec<_> = samples.iter().filter_map(|sample| sample.as_object()).collect();
    let mut fields = IndexMap::<&str, Vec<&Value>>::new();
    for (key, value) in objects.iter().copied().flatten() {
        fields.entry(key).or_default().push(value);
    }
    if fields.keys().any(|key| key.contains(['.', '/'])) {
        // Such keys are data, as those of labels are.
        schema["additionalProperties"] = schema_of(&fields.into_values().flatten().collect::<Vec<_>>());
    } else if !fields.is_empty() {
        let required = fields.iter().filter(|(_, values)| values.len() == objects.len());
        schema["required"] = required.map(|(key, _)| *key).collect();
        let properties = fields.iter().map(|(key, values)| ((*key).to_owned(), schema_of(values)));
        schema["properties"] = properties.collect::<Map<_, _>>().into();
    }
    schema
}

fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_i64() => "integer",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}
