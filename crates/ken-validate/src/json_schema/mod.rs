//! Holds any data to a JSON Schema, by way of the `jsonschema` crate. Nothing is fetched.

mod effort;
mod faults;
mod kept;
mod openapi;

use jsonschema::error::ValidationErrorKind;
use jsonschema::{Draft, ReferencingError, Registry, ValidationError, Validator};
use ken_source::FieldPath;
use serde_json::{Map, Value};

pub use self::kept::Kept;
pub use self::openapi::from_openapi;
use crate::{Fault, codes};

/// No more faults than this are told of one document.
const MOST_FAULTS: usize = 1000;

/// Schemas that refer to each other, by their URIs.
pub type Documents = Map<String, Value>;

/// A schema that is ready to judge data.
pub struct JsonSchema {
    validator: Validator,
    registry: Registry<'static>,
    /// Where it is among the documents, as a URI.
    root: String,
}

/// One way in which data does not fit a schema.
pub struct Breach {
    /// What is wrong, and where in the data.
    pub fault: Fault,
    /// The URI of the keyword that refuses it.
    pub rule: Option<String>,
}

/// Why a schema cannot be used.
#[derive(Debug)]
pub struct Flaw {
    /// What is wrong.
    pub message: String,
    /// The URI of the document at fault, and the place in it, if that is known.
    pub place: Option<(String, FieldPath)>,
    /// Whether a reference leads nowhere. If not, a keyword is malformed.
    pub is_reference: bool,
}

impl JsonSchema {
    /// The schema at the JSON Pointer `pointer` in the document `uri`.
    pub fn compile(documents: &Documents, uri: &str, pointer: &str) -> Result<JsonSchema, Flaw> {
        let mut resources = Vec::new();
        for (uri, document) in documents {
            resources.push((uri, draft_of(uri, document)?.create_resource(document.clone())));
        }
        let registry = Registry::new().extend(resources).and_then(|builder| builder.prepare());
        let registry = registry.map_err(|error| Flaw::of_reference(&error))?;
        let validator = jsonschema::options().with_registry(&registry).build_at(uri, pointer);
        let validator = validator.map_err(|error| Flaw::of(&error, None))?;
        Ok(JsonSchema { validator, registry, root: format!("{uri}#{}", pointer.replace('%', "%25")) })
    }

    /// All the ways in which `data` does not fit.
    pub fn check(&self, data: &Value) -> Vec<Breach> {
        if self.validator.is_valid(data) {
            return Vec::new();
        }
        if !effort::is_modest(&self.registry, &self.root, data) {
            let message =
                "the document does not fit its schema, whose alternatives are too many to say where";
            let fault = Fault::new(codes::INVALID_VALUE, FieldPath::default(), message);
            return vec![Breach {
                fault: fault.with_hint("check its inner parts by themselves"),
                rule: None,
            }];
        }
        let mut breaches = Vec::new();
        for error in self.validator.iter_errors(data) {
            self.explain(&error, data, &mut breaches);
            if breaches.len() >= MOST_FAULTS {
                break;
            }
        }
        breaches.truncate(MOST_FAULTS);
        breaches
    }
}

/// The draft that `$schema` names. Without that, the newest in which the document is a valid schema.
fn draft_of(uri: &str, document: &Value) -> Result<Draft, Flaw> {
    let flaw = |error: ValidationError<'_>| {
        Flaw::of(&error, Some((uri.to_owned(), faults::path_in(document, error.instance_path()))))
    };
    match document.get("$schema").and_then(Value::as_str).map(Draft::from_schema_uri) {
        // The registry looks among the other documents for a meta-schema of the user's own.
        Some(Draft::Unknown) => Ok(Draft::Unknown),
        Some(draft) => jsonschema::meta::validate(document).map(|()| draft).map_err(flaw),
        None => match jsonschema::draft202012::meta::validate(document) {
            Ok(()) => Ok(Draft::Draft202012),
            Err(_) if jsonschema::draft7::meta::is_valid(document) => Ok(Draft::Draft7),
            Err(_) if jsonschema::draft4::meta::is_valid(document) => Ok(Draft::Draft4),
            Err(error) => Err(flaw(error)),
        },
    }
}

impl Flaw {
    fn of(error: &ValidationError<'_>, place: Option<(String, FieldPath)>) -> Flaw {
        if let ValidationErrorKind::Referencing(error) = error.kind() {
            return Flaw::of_reference(error);
        }
        let message = error.masked_with(faults::shown(error.instance())).to_string();
        Flaw { message, place, is_reference: false }
    }

    fn of_reference(error: &ReferencingError) -> Flaw {
        let message = match error {
            ReferencingError::Unretrievable { uri, .. } => {
                format!("{:?} leads to no schema", uri.trim_start_matches("file:///"))
            }
            ReferencingError::PointerToNowhere { pointer } => {
                format!("{:?} leads to no schema", format!("#{pointer}"))
            }
            ReferencingError::UnknownSpecification { specification } => {
                format!("`$schema` is {specification:?}, which is none of the drafts 4 to 2020-12")
            }
            other => other.to_string(),
        };
        Flaw { message, place: None, is_reference: true }
    }
}

/// The keywords whose values are data, and not schemas.
pub const DATA_KEYWORDS: [&str; 5] = ["const", "default", "enum", "example", "examples"];

/// The keywords whose values are maps of schemas, in which a key may look like a keyword.
pub const MAP_KEYWORDS: [&str; 7] = [
    "$defs",
    "definitions",
    "dependencies",
    "dependentSchemas",
    "patternProperties",
    "properties",
    "schemas",
];
