//! An object as the API server stores it.
//!
//! The server reads an object into Go structs, which cannot tell some empty values from none, and then fills in
//! defaults. A container written as `{name: web, image: "web:1", args: [], tty: false}` is stored without `args`
//! and `tty`, and with `imagePullPolicy: IfNotPresent`, `resources: {}` and more. A few values are set only when
//! an object is created.

mod conditional;
mod constant;
pub(crate) mod creation;
mod decode;
pub(crate) mod edit;
pub(crate) mod go_struct;
pub(crate) mod pod;
pub(crate) mod service;

use ken_object::json::type_of;
use serde_json::Value;

use crate::Validator;
use crate::catalog::Catalog;

const OBJECT_META: &str = "io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta";

impl Validator {
    /// The object as a server with default settings stores it when it is created: with its defaults and canonical
    /// quantities, and without the empty values that Go drops.
    ///
    /// What the server picks, such as a uid or a node port, is left out. Unknown fields, values of the wrong type
    /// and fields behind a feature gate stay as they are, and each item of a list keeps its position.
    pub fn stored(&self, object: &Value) -> Value {
        let mut stored = self.decoded(object.clone());
        let (api_version, kind) = type_of(object);
        if Catalog::of(self.kube_version()).kind(api_version, kind).is_some() {
            creation::prepare(&mut stored, kind, self.kube_version());
        }
        stored
    }

    /// The object with the defaults that hold for a create and an update alike.
    pub(crate) fn decoded(&self, mut object: Value) -> Value {
        let version = self.kube_version();
        let catalog = Catalog::of(version);
        let (api_version, kind) = type_of(&object);
        if let Some(kind) = catalog.kind(api_version, kind) {
            // Only the subresource can write a status.
            edit::take(&mut object, "status");
            decode::record(&mut object, &kind.ty, version);
            return object;
        }
        let mut object = self.with_defaults(&object).unwrap_or(object);
        if let Some(metadata) = object.get_mut("metadata")
            && let Some(ty) = catalog.type_named(OBJECT_META)
        {
            decode::record(metadata, ty, version);
        }
        object
    }
}
