//! The functions that need no import.

use ken_source::Str;

use super::{Call, convert, numbers, option, sequences};
use crate::Result;
use crate::output::text;
use crate::value::Value;

table! { "";
    "abs" (inval) => numbers::abs;
    "all_true" (inval) => sequences::all_true;
    "any_true" (inval) => sequences::any_true;
    "bin" (number) => |call| numbers::in_radix(call, |sign, digits| format!("{sign}{digits:#b}"));
    "bool" (x) => |call| Ok(call.flag(0).into());
    "dict" (x; ..) => convert::dict;
    "float" (number) => convert::float;
    "hex" (number) => |call| numbers::in_radix(call, |sign, digits| format!("{sign}{digits:#x}"));
    "int" (number, base) => convert::int;
    "isnullish" (inval) => |call| Ok(call.value(0)?.is_nullish().into());
    "isunique" (inval) => sequences::isunique;
    "len" (inval) => len;
    "list" (x) => convert::list;
    "max" (; ..) => |call| sequences::extreme(call, std::cmp::Ordering::Greater);
    "min" (; ..) => |call| sequences::extreme(call, std::cmp::Ordering::Less);
    "multiplyof" (a, b) => numbers::multiplyof;
    "oct" (number) => |call| numbers::in_radix(call, |sign, digits| format!("{sign}{digits:#o}"));
    "option" (key, type, required, default, help) => option::option;
    "ord" (c) => ord;
    "pow" (x, y, z) => numbers::pow;
    "print" (; ..) => print;
    "range" (start, stop, step) => sequences::range;
    "reduce" (reducer, list, initial) => sequences::reduce;
    "round" (number, ndigits) => numbers::round;
    "sorted" (inval, reverse) => sequences::sorted;
    "str" (x) => convert::str;
    "sum" (iterable, start) => sequences::sum;
    "typeof" (x, full_name) => type_of;
    "zip" (; ..) => sequences::zip;
}

fn len(call: &mut Call<'_>) -> Result<Value> {
    let length = match call.value(0)? {
        Value::Str(text) => text.len(),
        Value::List(items) => items.len(),
        Value::Dict(dict) => dict.len(),
        _ => return Err(call.wrong_type(0, "a list, a dict or a str")),
    };
    Ok(Value::Int(length as i64))
}

fn ord(call: &mut Call<'_>) -> Result<Value> {
    match call.str(0)?.parse::<char>() {
        Ok(character) => Ok(Value::Int(u32::from(character).into())),
        Err(_) => call.refuse("takes a string of exactly one character"),
    }
}

fn print(call: &mut Call<'_>) -> Result<Value> {
    let end = call.by_name("end").cloned().unwrap_or_else(|| "\n".into());
    let meter = call.runtime.meter();
    let mut line = String::new();
    Call::write_joined(meter, call.positional, &Str::from(" "), &mut line)?;
    text::write(&end, &mut line, meter)?;
    let total = call.runtime.state().printed.len() + line.len();
    call.meter().check_output(total)?;
    call.runtime.state().printed.push_str(&line);
    Ok(Value::None)
}

fn type_of(call: &mut Call<'_>) -> Result<Value> {
    let value = call.value(0)?;
    Ok(match (value, value.as_dict().and_then(|dict| dict.schema_name())) {
        (Value::Unit(unit), _) => format!("number_multiplier({}{})", unit.amount, unit.suffix).into(),
        (_, Some(schema)) if call.flag(1) => text::type_path(schema).into(),
        (_, Some(schema)) => schema.name.clone().into(),
        _ => value.type_name().into(),
    })
}
