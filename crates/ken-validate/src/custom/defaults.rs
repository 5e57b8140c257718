use serde_json::Value;

use super::schema::Schema;

/// Fills in what is absent, or null where null is not allowed. An apply does not drop the other nulls as a
/// create does, so they go on to fail their type.
pub(super) fn apply(value: &mut Value, schema: &Schema) {
    if let (true, false, Some(default)) = (value.is_null(), schema.is_nullable, &schema.default) {
        *value = default.clone();
    }
    match (value, &schema.items) {
        (Value::Object(fields), _) => {
            for (name, property) in &schema.properties {
                if let Some(default) = property.default.as_ref().filter(|_| !fields.contains_key(name)) {
                    fields.insert(name.clone(), default.clone());
                }
            }
            for (name, value) in fields {
                if let Some(field) = schema.field(name) {
                    apply(value, field);
                }
            }
        }
        (Value::Array(items), Some(item_schema)) => {
            items.iter_mut().for_each(|item| apply(item, item_schema))
        }
        _ => {}
    }
}
