//! Kubernetes' own types, with the paths, names and types that they have in KCL's `k8s` package.

use std::rc::Rc;

use heck::ToSnakeCase;
use ken_validate::KubeVersion;
use ken_validate::catalog::{Catalog, Shape, Type};
use serde_json::{Map, Value, json};

use crate::document::{At, Document};
use crate::lower::{self, Declaration, Dialect, Name, Need, Output, Part};
use crate::model::Module;
use crate::{Language, Layout, Options, naming};

const META: &str = "io.k8s.apimachinery.pkg.apis.meta.v1";

/// Puts the built-in types of the chosen release into `out`.
pub fn read(options: &Options, out: &mut Output) {
    let mut definitions = definitions(options.kube_version, options.language);
    for kind in Catalog::of(options.kube_version).kinds() {
        let Some(schema) = definitions.get_mut(kind.ty.name()) else { continue };
        super::crd::pin_identity(schema, kind.api_version, kind.kind);
        let items = json!({"type": "array", "items": reference(kind.ty.name())});
        let mut list = json!({
            "type": "object",
            "required": ["items"],
            "properties": {"apiVersion": {}, "items": items, "kind": {}, "metadata": reference(&format!("{META}.ListMeta"))},
        });
        super::crd::pin_identity(&mut list, kind.api_version, &format!("{}List", kind.kind));
        definitions.insert(format!("{}List", kind.ty.name()), list);
    }
    let text = json!({"type": "string"});
    let list_meta = json!({"continue": text, "remainingItemCount": {"type": "integer"}, "resourceVersion": text, "selfLink": text});
    definitions
        .entry(format!("{META}.ListMeta"))
        .or_insert(json!({"type": "object", "properties": list_meta}));

    let documents = [Document { value: json!({"definitions": definitions}), at: At::default() }];
    let declarations = Part::root(&documents, 0).map("definitions").into_iter().map(|(full_name, part)| {
        let left_out = if options.layout == Layout::Upbound { "" } else { "io.k8s." };
        let mut folder: Vec<_> =
            full_name.trim_start_matches(left_out).split('.').map(naming::importable).collect();
        let name = folder.pop().unwrap_or_default();
        let module = Rc::new(Module { folder, stem: name.to_snake_case() });
        Declaration { part, name: Name::declared(name, module), need: Need::Listed }
    });
    lower::lower(&declarations.collect::<Vec<_>>(), &documents, Dialect::OpenApi, out);
}

/// Each type as JSON Schema, by its name in OpenAPI. There are no defaults, as a program would print them.
pub fn definitions(version: KubeVersion, language: Language) -> Map<String, Value> {
    Catalog::of(version).types().iter().map(|ty| (ty.name().to_owned(), record(ty, language))).collect()
}

fn record(ty: &Type, language: Language) -> Value {
    let fields = ty.fields().iter();
    let properties: Map<_, _> =
        fields.clone().map(|field| (field.name.to_owned(), schema(&field.shape, language))).collect();
    let is_status = |name: &str| name == "status" && properties.contains_key("metadata");
    let required: Vec<_> =
        fields.filter(|field| field.required && !is_status(field.name)).map(|field| field.name).collect();
    json!({"type": "object", "properties": properties, "required": required})
}

fn schema(shape: &Shape, language: Language) -> Value {
    match shape {
        Shape::Bool => json!({"type": "boolean"}),
        Shape::Int32 | Shape::Int64 => json!({"type": "integer"}),
        Shape::Number => json!({"type": "number"}),
        // In KCL a quantity is `str`, since programs that were written for the `k8s` package rely on that.
        Shape::Quantity if language != Language::Kcl => json!({"type": ["string", "number"]}),
        Shape::String | Shape::Enum(_) | Shape::Bytes | Shape::Time | Shape::MicroTime | Shape::Quantity => {
            json!({"type": "string"})
        }
        Shape::IntOrString => json!({"x-kubernetes-int-or-string": true}),
        Shape::Any => json!({}),
        Shape::List(item) => json!({"type": "array", "items": schema(item, language)}),
        Shape::Map(value) if matches!(**value, Shape::Any) => json!({}),
        Shape::Map(value) => json!({"type": "object", "additionalProperties": schema(value, language)}),
        Shape::Object(ty) => reference(ty.name()),
    }
}

fn reference(name: &str) -> Value {
    json!({"$ref": format!("#/definitions/{name}")})
}
