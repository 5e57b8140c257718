//! CEL's conversions between types, such as `int()` and `string()`.

use super::{Library, Price, Run};
use crate::custom::cel::value::Value::{Bool, Bytes, Cidr, Double, Duration, Int, Ip, Text, Timestamp, Uint};
use crate::custom::cel::value::{Failure, Outcome, Value};

const OUT_OF_RANGE: &str = "the number is out of range";

pub(super) fn declare(library: &mut Library) {
    library.add("dyn(A) dyn", Price::Dyn, run!([value] => value.clone()));
    library.add("type(A) type", Price::Unit, run!([value] => Value::Type(value.type_name())));
    let to_int: Run = run! {
        [Int(number) | Duration(number)] => Int(*number),
        [Uint(number)] => Int(i64::try_from(*number).or(Err(OUT_OF_RANGE))?),
        [Double(number)] => Int((number.abs() < i64::MAX as f64).then_some(*number as i64).ok_or(OUT_OF_RANGE)?),
        [Text(text)] => Int(text.parse().or(Err("the string is not an integer"))?),
        [Timestamp(time)] => Int(time.timestamp()),
    };
    library.add_for(
        &["int", "uint", "double", "string", "timestamp", "duration"],
        "int(B) int",
        Price::Unit,
        to_int,
    );
    let to_uint: Run = run! {
        [Uint(number)] => Uint(*number),
        [Int(number)] => Uint(u64::try_from(*number).or(Err(OUT_OF_RANGE))?),
        [Double(number)] => {
            Uint((0.0..u64::MAX as f64).contains(number).then_some(*number as u64).ok_or(OUT_OF_RANGE)?)
        },
        [Text(text)] => {
            Uint(text.parse().ok().filter(|_| !text.starts_with('+')).ok_or("the string is not a uint")?)
        },
    };
    library.add_for(&["int", "uint", "double", "string"], "uint(B) uint", Price::Unit, to_uint);
    let to_double: Run = run! {
        [Double(number)] => Double(*number),
        [Int(number)] => Double(*number as f64),
        [Uint(number)] => Double(*number as f64),
        [Text(text)] => Double(parse_double(text).ok_or("the string is not a number")?),
    };
    library.add_for(&["int", "uint", "double", "string"], "double(B) double", Price::Unit, to_double);
    let to_bool: Run = run! {
        [Bool(value)] => Bool(*value),
        [Text(text)] => match &**text {
            "1" | "t" | "T" | "true" | "True" | "TRUE" => Bool(true),
            "0" | "f" | "F" | "false" | "False" | "FALSE" => Bool(false),
            _ => return Err("the string is not a boolean".into()),
        },
    };
    library.add_for(&["bool", "string"], "bool(B) bool", Price::Unit, to_bool);
    library.add("bytes(bytes) bytes", Price::Unit, run!([value @ Bytes(_)] => value.clone()));
    library.add(
        "bytes(string) bytes",
        Price::Rewrite(4),
        run!([Text(text)] => Bytes(text.as_bytes().into())),
    );
    let to_string: Run = run!([value] => Value::text(to_text(value)?));
    let printable = ["string", "bool", "int", "uint", "double", "timestamp", "duration", "IP", "CIDR"];
    library.add_for(&printable, "string(B) string", Price::Unit, to_string);
    library.add("string(bytes) string", Price::Rewrite(1), to_string);
}

/// A number too large for a double is an error, though `inf` is not.
fn parse_double(text: &str) -> Option<f64> {
    text.parse()
        .ok()
        .filter(|number: &f64| number.is_finite() || !text.bytes().any(|byte| byte.is_ascii_digit()))
}

pub(super) fn to_text(value: &Value) -> Outcome<String> {
    Ok(match value {
        Text(text) => text.to_string(),
        Bool(value) => value.to_string(),
        Int(number) => number.to_string(),
        Uint(number) => number.to_string(),
        Double(number) => shortest(*number),
        Bytes(bytes) => str::from_utf8(bytes).or(Err("the bytes are not UTF-8"))?.to_owned(),
        Duration(nanoseconds) => format!("{}s", *nanoseconds as f64 / 1e9),
        Timestamp(time) => {
            let precise = time.format("%Y-%m-%dT%H:%M:%S%.9f").to_string();
            let zone = time.offset().to_string().replace("+00:00", "Z");
            format!("{}{zone}", precise.trim_end_matches('0').trim_end_matches('.'))
        }
        Ip(address) => address.to_string(),
        Cidr(address, bits) => format!("{address}/{bits}"),
        _ => return Err(Failure::NoOverload),
    })
}

/// A double as Go's `%g` writes it.
fn shortest(number: f64) -> String {
    if number.is_infinite() {
        return if number > 0.0 { "+Inf" } else { "-Inf" }.to_owned();
    }
    let scientific = format!("{number:e}");
    match scientific.split_once('e').and_then(|(digits, power)| Some((digits, power.parse::<i32>().ok()?))) {
        Some((digits, power)) if !(-4..6).contains(&power) => format!("{digits}e{power:+03}"),
        _ => number.to_string(),
    }
}
