//! Quantities, URLs and named formats.

use std::cmp::Ordering;
use std::sync::Arc;

use super::{Library, Price, Run};
use crate::custom::cel::value::Value::{Bool, Double, Format, Int, Text};
use crate::custom::cel::value::{Failure, Map, Outcome, Value};
use crate::custom::text::{self, Url};
use crate::syntax::names::{
    DNS_LABEL, DNS_LABEL_FROM_LETTER, LABEL_VALUE, QUALIFIED, SUBDOMAIN, is_prefix_of,
};
use crate::syntax::quantity::Quantity;

const BILLION: i128 = 1_000_000_000;

pub(super) fn declare(library: &mut Library) {
    quantities(library);
    urls(library);
    formats(library);
}

pub(in crate::custom::cel) struct Amount {
    billionths: i128,
    /// The server calls a quantity an integer by how it was written: `1` is one, and `1.0` and `1000m` are not.
    is_written_whole: bool,
}

impl Amount {
    fn parse(text: &str) -> Option<Amount> {
        let billionths = Quantity::parse(text)?.billionths();
        let unsigned = text.trim_start_matches(['+', '-']);
        let suffix =
            unsigned.trim_start_matches(|character: char| character.is_ascii_digit() || character == '.');
        let number = &unsigned[..unsigned.len() - suffix.len()];
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        let digits = (whole.trim_start_matches('0').len().max(1) + fraction.len()) as i64;
        let is_written_whole =
            match ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"].iter().position(|unit| *unit == suffix) {
                Some(step) => fraction.is_empty() && digits + 3 * (step as i64 + 1) <= 14,
                None => {
                    let step = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"]
                        .iter()
                        .position(|unit| *unit == suffix);
                    let power = step
                        .map_or_else(|| suffix.get(1..)?.parse().ok(), |step| Some(3 * (step as i64 - 3)))?;
                    digits <= 18 && power >= fraction.len() as i64
                }
            };
        Some(Amount { billionths, is_written_whole })
    }

    fn integer(&self) -> Option<i64> {
        if self.is_written_whole { i64::try_from(self.billionths / BILLION).ok() } else { None }
    }

    /// Orders two quantities by their amounts.
    pub fn compare(&self, other: &Amount) -> Ordering {
        self.billionths.cmp(&other.billionths)
    }

    fn plus(&self, sign: i128, other: &Value) -> Outcome {
        let (billionths, is_whole) = match other {
            Value::Quantity(other) => (other.billionths, other.is_written_whole),
            Int(whole) => (i128::from(*whole) * BILLION, true),
            _ => return Err(Failure::NoOverload),
        };
        let billionths = self.billionths.saturating_add(billionths.saturating_mul(sign));
        Ok(Value::Quantity(Arc::new(Amount {
            billionths,
            is_written_whole: self.is_written_whole && is_whole,
        })))
    }
}

fn quantities(library: &mut Library) {
    use Value::Quantity;
    let parse: Run =
        run!([Text(text)] => Quantity(Arc::new(Amount::parse(text).ok_or("the string is not a quantity")?)));
    library.add("quantity(string) Quantity", Price::Scan, parse);
    library.add(
        "isQuantity(string) bool",
        Price::Scan,
        run!([Text(text)] => Bool(Amount::parse(text).is_some())),
    );
    library.add(
        "sign(Quantity) int",
        Price::Unit,
        run!([Quantity(amount)] => Int(amount.billionths.signum() as i64)),
    );
    library.add(
        "Quantity:isInteger() bool",
        Price::Unit,
        run!([Quantity(amount)] => Bool(amount.integer().is_some())),
    );
    let as_integer: Run =
        run!([Quantity(amount)] => Int(amount.integer().ok_or("the quantity is not an integer")?));
    library.add("Quantity:asInteger() int", Price::Unit, as_integer);
    let as_float: Run = run!([Quantity(amount)] => Double(amount.billionths as f64 / BILLION as f64));
    library.add("Quantity:asApproximateFloat() double", Price::Unit, as_float);
    let compare: Run = run!([Quantity(left), Quantity(right)] => Int(left.compare(right) as i64));
    library.add("Quantity:compareTo(Quantity) int", Price::Unit, compare);
    let is_less: Run = run!([Quantity(left), Quantity(right)] => Bool(left.compare(right).is_lt()));
    library.add("Quantity:isLessThan(Quantity) bool", Price::Unit, is_less);
    let is_greater: Run = run!([Quantity(left), Quantity(right)] => Bool(left.compare(right).is_gt()));
    library.add("Quantity:isGreaterThan(Quantity) bool", Price::Unit, is_greater);
    let addends = ["Quantity", "int"];
    library.add_for(
        &addends,
        "Quantity:add(B) Quantity",
        Price::Unit,
        run!([Quantity(left), right] => left.plus(1, right)?),
    );
    library.add_for(
        &addends,
        "Quantity:sub(B) Quantity",
        Price::Unit,
        run!([Quantity(left), right] => left.plus(-1, right)?),
    );
}

fn urls(library: &mut Library) {
    let parse: Run = run!([Text(text)] => {
        let url = if Url::is_request_uri(text) { Url::parse(text) } else { None };
        Value::Url(Arc::new(url.ok_or("the string is not a URL")?))
    });
    library.add("url(string) URL", Price::Rewrite(1), parse);
    library.add("isURL(string) bool", Price::Unit, run!([Text(text)] => Bool(Url::is_request_uri(text))));
    library.add("URL:getScheme() string", Price::Unit, run!([Value::Url(url)] => Value::text(&url.scheme)));
    library.add("URL:getHost() string", Price::Unit, run!([Value::Url(url)] => Value::text(&url.host)));
    library.add(
        "URL:getHostname() string",
        Price::Unit,
        run!([Value::Url(url)] => Value::text(url.hostname_and_port().0)),
    );
    library.add(
        "URL:getPort() string",
        Price::Unit,
        run!([Value::Url(url)] => Value::text(url.hostname_and_port().1)),
    );
    library.add(
        "URL:getEscapedPath() string",
        Price::Unit,
        run!([Value::Url(url)] => Value::text(url.escaped_path())),
    );
    let query: Run = run!([Value::Url(url)] => {
        let texts = |values: &Vec<String>| Value::list(values.iter().map(Value::text).collect());
        Map::of_fields(url.parameters().iter().map(|(name, values)| (name.as_str(), texts(values))))
    });
    library.add("URL:getQuery() map<string|list<string>>", Price::Copy, query);
}

pub(in crate::custom::cel) struct NamedFormat {
    pub name: &'static str,
    accepts: fn(&str) -> bool,
}

/// Declares `format.NAME()` for each, and `format.named(NAME)` over them all.
macro_rules! named_formats {
    ($library:ident, $($name:literal => $accepts:expr),+ $(,)?) => {
        static ALL: &[NamedFormat] = &[$(NamedFormat { name: $name, accepts: $accepts }),+];
        fn find(name: &str) -> Option<Value> {
            ALL.iter().find(|format| format.name == name).map(Format)
        }
        let named: Run = run!([Text(name)] => Value::optional(find(name)));
        $library.add("format.named(string) optional<Format>", Price::Unit, named);
        $(
            let run: Run = run!([] => find($name).ok_or("there is no such format")?);
            $library.add(concat!("format.", $name, "() Format"), Price::Unit, run);
        )+
    };
}

fn formats(library: &mut Library) {
    named_formats! {
        library,
        "dns1123Label" => DNS_LABEL.accepts,
        "dns1123Subdomain" => SUBDOMAIN.accepts,
        "dns1035Label" => DNS_LABEL_FROM_LETTER.accepts,
        "qualifiedName" => QUALIFIED.accepts,
        "labelValue" => LABEL_VALUE.accepts,
        "dns1123LabelPrefix" => |text| is_prefix_of(&DNS_LABEL, text),
        "dns1123SubdomainPrefix" => |text| is_prefix_of(&SUBDOMAIN, text),
        "dns1035LabelPrefix" => |text| is_prefix_of(&DNS_LABEL_FROM_LETTER, text),
        "uri" => Url::is_request_uri,
        "uuid" => |text| text::is_uuid(text, None),
        "byte" => text::is_base64,
        "date" => |text| text::time::date(text).is_some(),
        "datetime" => text::time::is_date_time,
    }
    let validate: Run = run!([Format(format), Text(text)] => {
        let complaints = || Value::list(vec![Value::text(format!("must be a valid {}", format.name))]);
        Value::optional((!(format.accepts)(text)).then(complaints))
    });
    library.add("Format:validate(string) optional<list<string>>", Price::Validate, validate);
}
