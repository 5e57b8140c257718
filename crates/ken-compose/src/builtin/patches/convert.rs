//! The transform of `type: convert`.

use ken_krm::Fields;
use ken_object::json::type_name;
use serde_json::{Number, Value as Json};

use super::go;
use crate::builtin::{Result, needed, needed_object};

/// A conversion of a value to another type.
pub struct Conversion {
    /// The target type, as `toType` spells it.
    to: &'static str,
    format: Format,
}

/// How a string is read.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Format {
    Plain,
    Quantity,
    Json,
}

impl Conversion {
    /// Reads the `convert` of a transform.
    pub fn read(transform: &Fields) -> Result<Conversion> {
        let fields = needed_object(transform, "convert", &["toType", "format"])?;
        let types = ["string", "bool", "int", "int64", "float64", "object", "array"];
        let to =
            fields.choice("toType", &types.map(|name| (name, if name == "int" { "int64" } else { name })))?;
        let formats = [("none", Format::Plain), ("quantity", Format::Quantity), ("json", Format::Json)];
        let format = fields.choice("format", &formats)?.unwrap_or(Format::Plain);
        Ok(Conversion { to: needed(&fields, "toType", to)?, format })
    }

    /// Converts `value`. The error names its type, and never the value.
    pub fn apply(&self, value: Json) -> std::result::Result<Json, String> {
        if go::type_of(&value) == self.to {
            return Ok(value);
        }
        let converted = match (&value, self.format) {
            (Json::String(text), _) => self.parse(text),
            (Json::Number(number), Format::Plain) => self.of_number(number),
            (Json::Bool(flag), Format::Plain) if self.to == "string" => Some(flag.to_string().into()),
            (Json::Bool(flag), Format::Plain) => self.of_number(&i64::from(*flag).into()),
            _ => None,
        };
        converted.ok_or_else(|| {
            format!("the value is {}, which this cannot convert to {}", type_name(&value), self.to)
        })
    }

    fn parse(&self, text: &str) -> Option<Json> {
        let float = |float: f64| Number::from_f64(float).map(Json::from);
        let json = || serde_json::from_str(text).ok().map(go::with_floats);
        match (self.to, self.format) {
            ("int64", Format::Plain) => text.parse::<i64>().ok().map(Json::from),
            ("float64", Format::Plain) => float(text.parse().ok()?),
            ("bool", Format::Plain) => match text {
                "1" | "t" | "T" | "true" | "True" | "TRUE" => Some(true.into()),
                "0" | "f" | "F" | "false" | "False" | "FALSE" => Some(false.into()),
                _ => None,
            },
            ("float64", Format::Quantity) => {
                float(format!("{}e-9", ken_validate::quantity_in_billionths(&text.into())?).parse().ok()?)
            }
            ("object", Format::Json) => json().filter(Json::is_object),
            ("array", Format::Json) => json().filter(Json::is_array),
            _ => None,
        }
    }

    fn of_number(&self, number: &Number) -> Option<Json> {
        let float = number.as_f64()?;
        match self.to {
            "string" if number.is_i64() => Some(number.to_string().into()),
            "string" => Some(float.to_string().into()),
            "int64" => Some(number.as_i64().unwrap_or(float as i64).into()),
            "float64" => Some(float.into()),
            "bool" => Some((float == 1.0).into()),
            _ => None,
        }
    }
}
