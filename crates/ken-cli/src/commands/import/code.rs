//! KCL schemas as a source of types for other languages. They go through the JSON Schema that `ken export` writes.

use std::path::PathBuf;
use std::sync::Arc;

use ken::SourceFile;
use ken_export::Exported;
use ken_host::Invocation;
use ken_host::files::is_code;
use ken_schema::Source;

use crate::console::{Console, Failure, Outcome};

/// Whether `paths` name a KCL file, or a folder of KCL in which no other kind of schema is to be found.
pub fn is_meant(paths: &[PathBuf], read_others: impl FnOnce() -> Outcome<Vec<Arc<SourceFile>>>) -> bool {
    let has_code = |folder: &PathBuf| {
        folder.read_dir().into_iter().flatten().flatten().any(|entry| is_code(&entry.path()))
    };
    let has_other_schemas = || {
        read_others().is_ok_and(|files| ken_schema::detect(&files).is_ok_and(|source| source != Source::Data))
    };
    paths.iter().any(|path| is_code(path)) || (paths.iter().any(has_code) && !has_other_schemas())
}

/// One JSON Schema with the schemas of the program at `paths`, and all that they use.
pub fn read(paths: &[PathBuf], console: &mut Console) -> Outcome<Arc<SourceFile>> {
    let Some(first) = paths.first() else {
        return Err(Failure::usage("`-m kcl` needs KCL files, or a package's folder"));
    };
    let host = console.host()?.for_many_runs();
    let project = host.open(&Invocation { entries: paths.to_vec(), ..Invocation::default() })?;
    let Exported { mut value, warnings } = ken_export::json_schema(&project.input, &project.options, None)?;
    console.report(project.warnings.into_iter().chain(warnings));
    // A root would only be a second name for the first schema.
    if let Some(document) = value.as_object_mut() {
        document.retain(|keyword, _| keyword == "$schema" || keyword == "$defs");
    }
    // The output is named after this. The name of a checkout's folder must not get into it.
    let stem = first.file_stem().unwrap_or("schemas".as_ref()).display();
    Ok(console.sources.add(format!("{stem}.k as JSON Schema"), format!("{value:#}\n"))?)
}
