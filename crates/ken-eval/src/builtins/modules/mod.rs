//! The system modules.

mod codecs;
mod crypto;
mod datetime;
mod duration;
mod file;
mod glob;
mod json;
mod manifests;
mod math;
mod net;
mod regex;
mod template;
mod units;
mod yaml;

pub(super) use json::{data_entry, parse as parse_json};
pub(super) use regex::Patterns;
pub(crate) use yaml::DIALECT as YAML_DIALECT;

use super::{Call, Table};
use crate::value::Value;

pub(super) fn table(module: &str) -> Option<&'static Table> {
    Some(match module {
        "base32" => &codecs::base32::TABLE,
        "base64" => &codecs::base64::TABLE,
        "collection" => &collection::TABLE,
        "crypto" => &crypto::TABLE,
        "datetime" => &datetime::TABLE,
        "duration" => &duration::TABLE,
        "file" => &file::TABLE,
        "json" => &json::TABLE,
        "manifests" => &manifests::TABLE,
        "math" => &math::TABLE,
        "net" => &net::TABLE,
        "regex" => &regex::TABLE,
        "runtime" => &runtime::TABLE,
        "template" => &template::TABLE,
        "units" => &units::TABLE,
        "yaml" => &yaml::TABLE,
        _ => return None,
    })
}

pub(super) fn constant(module: &str, name: &str) -> Option<Value> {
    if module == "units" { units::constant(name) } else { None }
}

fn impure(call: &mut Call<'_>) -> crate::Result<Value> {
    call.impure()
}

mod collection {
    use crate::output::combine;
    use crate::value::{Dict, Value};

    table! { "collection.";
        "union_all" (num) => |call| {
            let mut whole = Value::Undefined;
            let parts = call.list(0)?;
            for item in parts.iter() {
                combine(&mut whole, item, call.meter())?;
            }
            Ok(call.made_from(if whole.is_undefined() { Dict::new().into() } else { whole }, &parts))
        };
    }
}

mod runtime {
    use crate::codes::{BUDGET_EXCEEDED, IMPURE, NO_PROGRESS};
    use crate::value::Value;

    table! { "runtime.";
        "catch" (func) => |call| {
            let function @ Value::Function(_) = call.value(0)?.clone() else {
                return Err(call.wrong_type(0, "a function"));
            };
            match call.runtime.call(&function, &mut [], call.span) {
                Ok(_) => Ok(Value::Undefined),
                Err(error) if [BUDGET_EXCEEDED, NO_PROGRESS, IMPURE].contains(&error.code) => Err(error),
                Err(error) => Ok(error.message.into()),
            }
        };
    }
}
