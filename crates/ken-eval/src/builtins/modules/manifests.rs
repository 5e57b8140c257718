//! `manifests`.

use crate::builtins::Call;
use crate::value::Value;
use crate::{Result, Stream, StreamOptions};

table! { "manifests.";
    "yaml_stream" (values, opts) => yaml_stream;
}

fn yaml_stream(call: &mut Call<'_>) -> Result<Value> {
    let documents = call.list(0)?;
    let given =
        call.given(1).map(|opts| opts.as_dict().ok_or_else(|| call.wrong_type(1, "a dict"))).transpose()?;
    let option = |name| given.and_then(|opts| opts.get(name));
    let options = StreamOptions {
        sort_keys: option("sort_keys").is_some_and(Value::is_truthy),
        // Private keys are hidden by default only once there are options.
        ignore_private: option("ignore_private").map_or(given.is_some(), Value::is_truthy),
        ignore_none: option("ignore_none").is_some_and(Value::is_truthy),
        separator: option("sep").and_then(Value::as_str).unwrap_or("---").to_owned(),
    };
    // Streams stay until the end, outside the memory gauge, so each byte costs a step.
    call.meter().steps(size_of::<Stream>() + options.separator.len())?;
    let stream = Stream { documents, options, span: call.span };
    call.runtime.state().streams.push(stream);
    Ok(Value::Undefined)
}
