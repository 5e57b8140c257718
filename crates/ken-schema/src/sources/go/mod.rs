//! Go structs, as `encoding/json` writes them and as controller-gen reads their markers.

mod fields;
mod markers;
mod syntax;

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use ken_source::{Diagnostic, SourceFile, Span, path};
use serde_json::{Map, Value, json};

use super::builtin;
use crate::document::{self, At, Document};
use crate::lower::{self, Declaration, Dialect, Name, Need, Output, Part};
use crate::model::{Claim, Module};
use crate::naming::{self, Unique};
use crate::notes::Notes;
use crate::{Options, Result, codes};
use syntax::{Comments, File, Type, TypeDeclaration};

/// A file, and the folder that makes it part of a package.
struct Unit<'a> {
    folder: &'a str,
    file: File,
    module: Rc<Module>,
}

#[derive(Clone, Copy)]
struct Declared<'a> {
    unit: &'a Unit<'a>,
    declaration: &'a TypeDeclaration,
}

enum Resolved<'a> {
    Declared(Declared<'a>),
    /// One of Kubernetes' own, by its name in OpenAPI.
    Builtin(String),
    Known(Value),
    Unknown,
}

struct Converter<'a, 'n> {
    units: &'a [Unit<'a>],
    /// The declared types, by folder and name.
    types: HashMap<(&'a str, &'a str), Declared<'a>>,
    builtins: &'a Map<String, Value>,
    notes: &'n mut Notes,
    /// The addresses of the types of the fields that are being converted.
    open: Vec<usize>,
    fields_converted: usize,
}

/// One file for each input that declares a type.
pub fn read(inputs: &[Arc<SourceFile>], options: &Options, out: &mut Output) -> Result<()> {
    let mut stems = Unique::default();
    let units = inputs.iter().map(|source| {
        let stem = stems.take(&naming::importable(document::stem_of(source.name())));
        let module = Rc::new(Module { folder: Vec::new(), stem });
        Ok(Unit { folder: path::parent(source.name()), file: syntax::parse(source)?, module })
    });
    let units = units.collect::<Result<Vec<_>>>()?;
    let all: Vec<_> = units
        .iter()
        .flat_map(|unit| unit.file.types.iter().map(move |declaration| Declared { unit, declaration }))
        .collect();
    let uses_kubernetes =
        units.iter().any(|unit| unit.file.imports.values().any(|path| path.starts_with("k8s.io/")));
    let builtins = if uses_kubernetes {
        builtin::definitions(options.kube_version, options.language)
    } else {
        Map::new()
    };
    let types = all
        .iter()
        .map(|declared| ((declared.unit.folder, declared.declaration.name.as_str()), *declared))
        .collect();
    let mut converter = Converter {
        units: &units,
        types,
        builtins: &builtins,
        notes: &mut out.notes,
        open: Vec::new(),
        fields_converted: 0,
    };

    let mut definitions = Map::new();
    let mut names = Vec::new();
    for declared @ Declared { unit, declaration } in all {
        let is_data = !matches!(declaration.ty, Type::Interface | Type::Unsupported(_));
        let need = if is_exported(&declaration.name) && is_data { Need::Listed } else { Need::OnDemand };
        let name = Name::declared(naming::type_name(&declaration.name), Rc::clone(&unit.module));
        let schema = if is_data { converter.declaration(declared) } else { json!({}) };
        if definitions.insert(declared.key(), schema).is_none() {
            names.push((name, need));
        } else {
            converter.warn(
                format!("{} is declared again, and the later one is used", declaration.name),
                declaration.span,
            );
        }
    }
    if converter.fields_converted > fields::MOST_FIELDS {
        let fault =
            Diagnostic::error(codes::IMPORT_LIMIT, "the structs embed each other into too many fields");
        return Err(vec![fault.hint("import fewer files at once")]);
    }
    let Some(first) =
        names.iter().find(|(_, need)| *need == Need::Listed).map(|(name, _)| Rc::clone(&name.module))
    else {
        return Err(super::nothing_to_import("exported Go type", inputs));
    };
    for (key, mut schema) in builtins {
        // Programs are as likely to take these from the `k8s` package.
        schema[lower::HAS_TWINS] = json!(true);
        let name = key.rsplit('.').next().unwrap_or(&key).to_owned();
        names.push((
            Name { claim: Claim::Derived, ..Name::declared(name, Rc::clone(&first)) },
            Need::OnDemand,
        ));
        definitions.insert(key, schema);
    }
    let documents = [Document { value: json!({"definitions": definitions}), at: At::default() }];
    let parts = Part::root(&documents, 0).map("definitions").into_iter();
    let declarations: Vec<_> =
        parts.zip(names).map(|((_, part), (name, need))| Declaration { part, name, need }).collect();
    lower::lower(&declarations, &documents, Dialect::Go, out);
    Ok(())
}

fn is_exported(name: &str) -> bool {
    name.starts_with(char::is_uppercase)
}

fn reference(key: &str) -> Value {
    let step = key.replace('~', "~0").replace('/', "~1").replace('%', "%25");
    json!({"$ref": format!("#/definitions/{step}")})
}

impl Declared<'_> {
    fn key(&self) -> String {
        format!("{}/{}", self.unit.folder, self.declaration.name).trim_start_matches('/').to_owned()
    }
}

impl<'a> Converter<'a, '_> {
    fn warn(&mut self, message: String, span: Span) {
        self.notes.add(Diagnostic::warning(codes::NOT_IMPORTED, message).at(span, "here"), &At::default());
    }

    fn package_of(&self, unit: &'a Unit<'a>) -> impl Iterator<Item = &'a File> + use<'a> {
        self.units.iter().filter(move |other| other.folder == unit.folder).map(|other| &other.file)
    }

    fn package_marker(&self, unit: &'a Unit<'a>, names: &[&str]) -> Option<&'a str> {
        self.package_of(unit).find_map(|file| markers::find(&file.markers, names))
    }

    fn declaration(&mut self, Declared { unit, declaration }: Declared<'a>) -> Value {
        let TypeDeclaration { name, ty, comments, span } = declaration;
        let methods: Vec<&str> = self.of_type(unit, name, |file| &file.methods).collect();
        let has = |format: &str| {
            ["Marshal", "Unmarshal"].iter().any(|verb| methods.contains(&&*format!("{verb}{format}")))
        };
        let has_tags = matches!(ty, Type::Struct(fields) if fields.iter().any(|field| !field.tag.is_empty()));
        let mut schema = match markers::replacement(&comments.markers) {
            Some(schema) => schema,
            // A struct with tags most often has such a method to fill in defaults, and keeps its form.
            None if has("JSON") && !has_tags => {
                self.warn(format!("{name} reads or writes its own JSON, and so is `any`"), *span);
                json!({})
            }
            None if has("Text") => json!({"type": "string"}),
            None => self.schema(ty, unit),
        };
        if markers::find(&comments.markers, &["enum"]).is_some() {
            schema["enum"] = self.of_type(unit, name, |file| &file.constants).map(syntax::unquote).collect();
        }
        if markers::find(&comments.markers, &["kubebuilder:object:root"]) == Some("true")
            && schema.pointer("/properties/kind").is_some()
            && let Some(group) = self.package_marker(unit, &["groupName"])
        {
            let version = self.package_marker(unit, &["versionName"]).unwrap_or(&unit.file.package);
            super::crd::pin_identity(&mut schema, &format!("{}/{version}", syntax::unquote(group)), name);
        }
        self.annotate(schema, comments)
    }

    /// The methods or the constants of the type `name`.
    fn of_type(
        &self,
        unit: &'a Unit<'a>,
        name: &'a str,
        list: fn(&File) -> &Vec<(String, String)>,
    ) -> impl Iterator<Item = &'a str> + use<'a> {
        self.package_of(unit).flat_map(list).filter(move |(ty, _)| ty == name).map(|(_, text)| text.as_str())
    }

    fn annotate(&mut self, mut schema: Value, Comments { doc, markers }: &Comments) -> Value {
        markers::apply(markers, &mut schema, self.notes);
        if !doc.trim().is_empty() {
            schema["description"] = json!(doc);
        }
        // `{}` stands for an empty list too.
        if schema["type"] == "array" && schema["default"] == json!({}) {
            schema["default"] = json!([]);
        }
        schema
    }

    fn schema(&mut self, ty: &'a Type, unit: &'a Unit<'a>) -> Value {
        match ty {
            Type::Named { package, name, span } => match self.resolve(package.as_deref(), name, unit) {
                Resolved::Declared(declared) => reference(&declared.key()),
                Resolved::Builtin(key) => reference(&key),
                Resolved::Known(schema) => schema,
                Resolved::Unknown => {
                    let name = package.iter().chain([name]).map(String::as_str).collect::<Vec<_>>().join(".");
                    self.warn(format!("{name} is not declared in the inputs, and so is `any`"), *span);
                    json!({})
                }
            },
            Type::Pointer(inner) => self.schema(inner, unit),
            Type::Slice(item) => match &**item {
                Type::Named { package: None, name, .. } if name == "byte" || name == "uint8" => {
                    json!({"type": "string"})
                }
                _ => json!({"type": "array", "items": self.schema(item, unit)}),
            },
            Type::Array(item, length) => {
                json!({"type": "array", "items": self.schema(item, unit), "minItems": length, "maxItems": length})
            }
            Type::Map(value) => json!({"type": "object", "additionalProperties": self.schema(value, unit)}),
            Type::Struct(fields) => self.structure(fields, unit),
            Type::Interface => json!({}),
            Type::Unsupported(span) => {
                self.warn("channels, functions and generic types are `any`".to_owned(), *span);
                json!({})
            }
        }
    }

    fn resolve(&self, package: Option<&str>, name: &str, unit: &'a Unit<'a>) -> Resolved<'a> {
        let declared_in = |folder| self.types.get(&(folder, name)).copied().map(Resolved::Declared);
        let Some(package) = package else {
            return declared_in(unit.folder)
                .or_else(|| predeclared(name).map(Resolved::Known))
                .unwrap_or(Resolved::Unknown);
        };
        let import = unit.file.imports.get(package).map_or(package, String::as_str);
        if let Some(schema) = well_known(import, name) {
            return Resolved::Known(schema);
        }
        let key = format!("io.k8s.{}.{name}", import.trim_start_matches("k8s.io/").replace('/', "."));
        if self.builtins.contains_key(&key) {
            return Resolved::Builtin(key);
        }
        // Without go.mod, the folder whose path ends most like the import's is the best guess.
        let likeness =
            |folder: &str| folder.rsplit('/').zip(import.rsplit('/')).take_while(|(a, b)| a == b).count();
        let others =
            self.units.iter().filter(|other| other.folder != unit.folder && likeness(other.folder) > 0);
        let best = if import.starts_with("k8s.io/") {
            None
        } else {
            others.max_by_key(|other| likeness(other.folder))
        };
        best.and_then(|other| declared_in(other.folder)).unwrap_or(Resolved::Unknown)
    }
}

fn predeclared(name: &str) -> Option<Value> {
    Some(match name {
        "string" => json!({"type": "string"}),
        "bool" => json!({"type": "boolean"}),
        "int" | "int8" | "int16" | "int32" | "int64" | "rune" => json!({"type": "integer"}),
        "uint" | "uint8" | "uint16" | "uint32" | "uint64" | "uintptr" | "byte" => {
            json!({"type": "integer", "minimum": 0})
        }
        "float32" | "float64" => json!({"type": "number"}),
        "any" => json!({}),
        _ => return None,
    })
}

/// Types of other packages whose JSON is not what their declarations say, or that OpenAPI does not name.
fn well_known(import: &str, name: &str) -> Option<Value> {
    let text = json!({"type": "string"});
    let quantity = json!({"type": ["string", "number"]});
    let package = import.trim_start_matches("k8s.io/").trim_start_matches("apimachinery/pkg/");
    Some(match (package, name) {
        ("time", "Time") | ("net", "IP") | ("net/netip", _) | ("github.com/google/uuid", "UUID") => text,
        ("time", "Duration") => json!({"type": "integer"}),
        ("encoding/json", "Number") => json!({"type": "number"}),
        ("encoding/json", "RawMessage") | ("runtime", "RawExtension") => json!({}),
        ("apiextensions-apiserver/pkg/apis/apiextensions/v1", "JSON") => json!({}),
        ("apis/meta/v1", "Time" | "MicroTime" | "Duration" | "ConditionStatus") | ("types", "UID") => text,
        ("apis/meta/v1", "TypeMeta") => {
            json!({"type": "object", "properties": {"apiVersion": text, "kind": text}})
        }
        ("util/intstr", "IntOrString") => json!({"x-kubernetes-int-or-string": true}),
        ("api/resource", "Quantity") => quantity,
        ("api/core/v1", "ResourceList") => json!({"type": "object", "additionalProperties": quantity}),
        (
            "api/core/v1",
            "ConditionStatus"
            | "DNSPolicy"
            | "PersistentVolumeAccessMode"
            | "Protocol"
            | "PullPolicy"
            | "ResourceName"
            | "RestartPolicy"
            | "SecretType"
            | "ServiceType",
        ) => text,
        _ => return None,
    })
}
