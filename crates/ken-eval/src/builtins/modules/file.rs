//! `file`: reads inside the module and its dependencies, by virtual paths.

use ken_source::{Diagnostic, FileError, path};

use super::{codecs, glob, impure};
use crate::builtins::call::quoted;
use crate::builtins::{Call, codes};
use crate::value::Value;
use crate::{Error, Result};

/// What one request to the host costs.
pub(super) const STEPS_PER_ACCESS: usize = 500;

table! { "file.";
    "abs" (filepath) => |call| existing(call).map(Value::from);
    "append" (filepath, content) => impure;
    "cp" (src, dest) => impure;
    "current" () => |call| Ok(call.runtime.file_of(call.span).into());
    "delete" (filepath) => impure;
    "exists" (filepath) => exists;
    "glob" (pattern) => glob::glob;
    "mkdir" (directory, exists) => impure;
    "modpath" () => |call| Ok(call.runtime.project().root.as_str().into());
    "mv" (src, dest) => impure;
    "read" (filepath) => read;
    "read_env" (key) => impure;
    "readbase64" (filepath) => |call| bytes(call).and_then(|bytes| codecs::base64::encode(call, &bytes));
    "size" (filepath) => |call| Ok(Value::Int(bytes(call)?.len() as i64));
    "workdir" () => |call| Ok(call.runtime.project().work_dir.as_str().into());
    "write" (filepath, content) => impure;
}

/// Where `written` leads from the folder of the file that holds the call.
pub(super) fn resolve(call: &Call<'_>, written: &str) -> String {
    path::join(path::parent(call.runtime.file_of(call.span)), written)
}

pub(super) fn cannot_read(written: &str, error: &FileError) -> Error {
    let hint = match error {
        FileError::Outside => "move the file into the module, or pass its content with -D",
        _ => "a relative path starts at the folder of the .k file; file.modpath() gives the module's",
    };
    Diagnostic::error(codes::CANNOT_READ, format!("cannot read {}: {error}", quoted(written)))
        .hint(hint)
        .into()
}

fn exists(call: &mut Call<'_>) -> Result<Value> {
    let written = call.text(0)?;
    call.meter().steps(STEPS_PER_ACCESS)?;
    match call.runtime.files().kind(&resolve(call, &written)) {
        Ok(_) => Ok(true.into()),
        Err(FileError::NotFound) => Ok(false.into()),
        Err(error) => Err(cannot_read(&written, &error)),
    }
}

/// The path that the first argument names. Programs written for KCL before 0.13 count from the working
/// folder, so that is tried second.
fn existing(call: &mut Call<'_>) -> Result<String> {
    let written = call.text(0)?;
    call.meter().steps(STEPS_PER_ACCESS)?;
    let files = call.runtime.files();
    let beside = resolve(call, &written);
    let from_work_dir = path::join(&call.runtime.project().work_dir, &written);
    match files.kind(&beside) {
        Ok(_) => Ok(beside),
        Err(FileError::NotFound) if files.kind(&from_work_dir).is_ok() => Ok(from_work_dir),
        Err(error) => Err(cannot_read(&written, &error)),
    }
}

pub(super) fn bytes(call: &mut Call<'_>) -> Result<Vec<u8>> {
    let path = existing(call)?;
    let written = call.str(0)?;
    let bytes = call.runtime.files().read(&path).map_err(|error| cannot_read(&written, &error))?;
    call.meter().reserve(bytes.len(), 1)?;
    call.runtime.note_file(&path, &bytes);
    Ok(bytes)
}

fn read(call: &mut Call<'_>) -> Result<Value> {
    let written = call.str(0)?;
    String::from_utf8(bytes(call)?).map(Value::from).map_err(|_| {
        Diagnostic::error(
            codes::CANNOT_READ,
            format!("cannot read {}: it is not UTF-8 text", quoted(&written)),
        )
        .hint("read binary files with file.readbase64")
        .into()
    })
}
