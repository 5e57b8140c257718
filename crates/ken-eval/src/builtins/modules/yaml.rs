//! `yaml`.

use ken_source::{Diagnostic, SourceMap};
use ken_yaml::{Data, Dialect, Node, Scalars};

use super::impure;
use super::json::{BYTES_PER_NODE, data_entry};
use crate::builtins::{Call, codes};
use crate::output::{self, Filter};
use crate::value::{Dict, Value};
use crate::{Error, Meter, Result};

/// How `yaml.decode` reads a text.
pub(crate) const DIALECT: Dialect =
    Dialect { scalars: Scalars::Kcl, refuse_duplicate_keys: false, ..Dialect::CORE };

table! { "yaml.";
    "decode" (value) => decode;
    "decode_all" (value) => |call| Ok(documents(call, DIALECT)?.into());
    "decode_manifests" (value) => decode_manifests;
    "dump_all_to_file" (data, filename, sort_keys, ignore_private, ignore_none) => impure;
    "dump_to_file" (data, filename, sort_keys, ignore_private, ignore_none) => impure;
    "encode" (data, sort_keys, ignore_private, ignore_none, multiline_string) => |call| {
        let mut data = call.value(0)?.clone();
        if call.flag(4) {
            expand_newlines(&mut data, call.meter(), 0)?;
        }
        encode(call, &[data])
    };
    "encode_all" (data, sort_keys, ignore_private, ignore_none) => |call| call.list(0).and_then(|data| encode(call, &data));
    "validate" (value) => |call| match documents(call, DIALECT) {
        Err(error) if error.code == codes::CANNOT_DECODE => Ok(false.into()),
        result => result.map(|_| true.into()),
    };
}

fn encode(call: &mut Call<'_>, documents: &[Value]) -> Result<Value> {
    let filter = Filter {
        sort_keys: call.flag(1),
        hide_private: call.flag(2),
        hide_none: call.flag(3),
        ..Filter::default()
    };
    let mut out = String::new();
    for document in documents {
        if !out.is_empty() {
            // A blank line would become part of a block scalar that keeps its final newlines.
            out.push_str(if out.ends_with("\n\n") { "---\n" } else { "\n---\n" });
        }
        output::yaml::write(document, filter, &mut out, call.meter())?;
    }
    call.meter().reserve(out.len(), 1)?;
    Ok(out.into())
}

/// Turns a backslash and `n` into a newline, in all strings but keys.
fn expand_newlines(value: &mut Value, meter: &mut Meter, depth: usize) -> Result<()> {
    meter.visit(depth)?;
    match value {
        Value::Str(text) => {
            meter.reserve(text.len(), 1)?;
            *text = text.replace("\\n", "\n").into();
        }
        Value::List(items) => {
            for item in std::rc::Rc::make_mut(items).iter_mut() {
                expand_newlines(item, meter, depth + 1)?;
            }
        }
        Value::Dict(dict) => {
            for entry in std::rc::Rc::make_mut(dict).entries_mut() {
                expand_newlines(&mut entry.value, meter, depth + 1)?;
            }
        }
        _ => {}
    }
    Ok(())
}

fn decode(call: &mut Call<'_>) -> Result<Value> {
    match documents(call, DIALECT)?.as_slice() {
        [only] => Ok(only.clone()),
        all => Err(Diagnostic::error(
            codes::CANNOT_DECODE,
            format!("the text holds {} YAML documents", all.len()),
        )
        .hint("read a stream with yaml.decode_all")
        .into()),
    }
}

fn decode_manifests(call: &mut Call<'_>) -> Result<Value> {
    let mut all = documents(call, Dialect::KUBERNETES_DATA)?;
    all.retain(|document| !matches!(document, Value::None));
    Ok(all.into())
}

fn not_yaml(why: impl std::fmt::Display) -> Error {
    Diagnostic::error(codes::CANNOT_DECODE, format!("the text is not valid YAML: {why}"))
        .hint("yaml.validate tells whether text can be decoded")
        .into()
}

/// Text without a document counts as one that is null.
fn documents(call: &mut Call<'_>, dialect: Dialect) -> Result<Vec<Value>> {
    let text = call.text_or_empty(0)?;
    let meter = call.meter();
    meter.steps(64 + text.len() / 2)?;
    meter.reserve(text.bytes().filter(|byte| b"\n,:-[{".contains(byte)).count(), BYTES_PER_NODE)?;
    let file = SourceMap::new().add("", text.as_bytes()).map_err(|_| not_yaml("it is too large"))?;
    let nodes = ken_yaml::read(&file, dialect).map_err(|error| {
        let place = file.locate(error.span().start.max(file.base()));
        let why = format!("{} (line {}, column {})", error.message, place.line, place.column);
        let mut refusal = not_yaml(why);
        if error.code == ken_yaml::codes::YAML_LIMIT {
            refusal.code = crate::codes::BUDGET_EXCEEDED;
        }
        refusal
    })?;
    if nodes.is_empty() {
        return Ok(vec![Value::None]);
    }
    nodes.iter().map(|node| from_node(node, call)).collect()
}

/// The reader limits how deep nodes nest.
fn from_node(node: &Node<'_>, call: &mut Call<'_>) -> Result<Value> {
    call.meter().steps(1)?;
    Ok(match &node.data {
        Data::Null => Value::None,
        Data::Bool(flag) => (*flag).into(),
        Data::Int(number) => (*number).into(),
        Data::Float(number) if number.is_finite() => (*number).into(),
        // JSON has no such numbers, and KCL reads YAML as JSON.
        Data::Float(_) => {
            let warning =
                Diagnostic::warning(codes::CANNOT_DECODE, "`.inf` or `.nan` in the text is read as None");
            call.runtime.doubt(warning.at(call.span, "").hint("put it in quotes, or write a finite number"));
            Value::None
        }
        Data::Text(text) => call.meter().scan(text.len()).map(|()| Value::from(&**text))?,
        Data::List(items) => {
            items.iter().map(|item| from_node(item, call)).collect::<Result<Vec<_>>>()?.into()
        }
        Data::Map(entries) => {
            let mut dict = Dict::with_capacity(entries.len());
            for entry in entries {
                dict.set(data_entry(&*entry.key, from_node(&entry.value, call)?, call.span.into()));
            }
            dict.into()
        }
    })
}
