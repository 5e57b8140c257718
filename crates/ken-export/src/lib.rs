//! Turns KCL schemas into JSON Schema, OpenAPI, CRDs, XRDs and reference pages. Nothing here touches a disk.
//!
//! `read` makes one [`Model`] of the schemas, in which each check is a `term`. `json_schema`, `definition` and
//! `pages` write that out. What a format cannot say is left out with a warning.
//!
//! ```
//! let code = "schema App:\n    replicas: int\n    check:\n        replicas >= 1\n";
//! let input = ken::Input::from_memory([("app.k", code)], &["app.k"]);
//! let exported = ken_export::json_schema(&input, &ken::Options::default(), None).unwrap();
//! assert_eq!(exported.value["$defs"]["App"]["properties"]["replicas"]["minimum"], 1);
//! ```

pub mod codes;
mod definition;
mod json_schema;
mod model;
mod notes;
mod pages;
mod read;
mod term;

use ken::{Diagnostic, Input, Json, Options};

pub use definition::{DefinitionKind, Naming};
pub use model::Model;
pub use pages::{Markup, PageOptions};

/// What was written, and what had to be left out of it.
#[derive(Debug)]
pub struct Exported<T> {
    pub value: T,
    /// One warning for each check, default or type that the format cannot express.
    pub warnings: Vec<Diagnostic>,
}

type Result<T> = std::result::Result<T, Vec<Diagnostic>>;

/// The JSON Schema, of draft 2020-12, for `schema` or else for the first schema of the entries.
///
/// `$defs` holds that schema and all that it uses. With no `schema`, it holds all schemas of the entries.
pub fn json_schema(input: &Input, options: &Options, schema: Option<&str>) -> Result<Exported<Json>> {
    ken_source::with_large_stack(|| {
        let mut model = Model::default();
        model.add(input, options, "", schema)?;
        model.json_schema()
    })
}
