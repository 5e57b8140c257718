//! From a render to the command that its receipt stores, and back. The command holds wherever the module is.

use std::path::{Path, PathBuf};

use ken::{Diagnostic, Format};
use ken_project::{PolicyPlace, Request, relative};
use ken_receipt::codes::BAD_RECEIPT;
use ken_receipt::{Command, OutputFormat};

use crate::{Budgets, Invocation, OpenProject, Outcome, OutputOptions, Packages, Schemas};

/// The command for a render of `project`.
pub fn record(request: &Request, schemas: &Schemas, project: &OpenProject) -> Command {
    let module = project.module();
    let Request { work_dir, entries, options, .. } = request;
    let name = |path: &PathBuf| portable(path, work_dir, module);
    let here = name(&PathBuf::from("."));
    // The name of an address holds no login.
    let policy = |(typed, place): (&PathBuf, &PolicyPlace)| {
        if work_dir.join(typed).exists() { name(typed) } else { place.name.clone() }
    };
    Command {
        entries: if entries.is_empty() { vec![here.clone()] } else { entries.iter().map(name).collect() },
        work_dir: if work_dir.starts_with(module) { here } else { ".".to_owned() },
        settings: settings_to_name(request, module).map(|files| files.iter().map(name).collect()),
        externals: request.externals.iter().map(|(package, at)| (package.clone(), name(at))).collect(),
        vendor: request.stores.is_empty(),
        crds: schemas.crds.iter().map(name).collect(),
        cluster: schemas.cluster.as_ref().map(name),
        kube_version: project.validator.kube_version().to_string(),
        allow_unknown_kinds: schemas.allow_unknown_kinds,
        policies: schemas.policies.iter().zip(&request.policies).map(policy).collect(),
        allow_empty: options.allow_empty,
        path_selectors: options.path_selectors.clone(),
        format: if options.format == Format::Json { OutputFormat::Json } else { OutputFormat::Yaml },
        disable_none: options.disable_none,
        sort_keys: options.sort_keys,
        show_hidden: options.show_hidden,
        strict_range_check: options.strict_range_check,
        debug: options.debug,
        max_steps: options.limits.steps,
        max_memory: options.limits.memory,
        max_depth: options.limits.depth,
        max_output: options.limits.output,
    }
}

/// The settings files of `request`, or `None` if a later render finds the same kcl.yaml by itself.
fn settings_to_name(request: &Request, module: &Path) -> Option<Vec<PathBuf>> {
    let Request { work_dir, entries, settings, .. } = request;
    if !settings.is_empty() || request.only_named_settings {
        return Some(settings.clone());
    }
    let names_files = match entries.as_slice() {
        [] => false,
        [only] => !work_dir.join(only).is_dir(),
        _ => true,
    };
    if !names_files || work_dir.starts_with(module) {
        return None;
    }
    // Named files take the working directory's settings, and that folder is no part of the module.
    let usual = PathBuf::from("kcl.yaml");
    Some(if work_dir.join(&usual).exists() { vec![usual] } else { Vec::new() })
}

/// The working directory and the invocation that repeat `command` for the module in `module`.
pub fn replay(command: &Command, module: &Path) -> Outcome<(PathBuf, Invocation)> {
    let real = |path: &String| resolve(&module.join(path));
    let policy = |name: &String| if module.join(name).exists() { real(name) } else { name.into() };
    let kube_version = command.kube_version.parse().map_err(|error| {
        Diagnostic::error(BAD_RECEIPT, format!("the receipt's Kubernetes release cannot be used: {error}"))
    })?;
    let invocation = Invocation {
        entries: command.entries.iter().map(|entry| module.join(entry)).collect(),
        settings: command.settings.as_ref().map(|files| files.iter().map(real).collect()),
        options: OutputOptions {
            path_selectors: command.path_selectors.clone(),
            format: Some(match command.format {
                OutputFormat::Yaml => Format::Yaml,
                OutputFormat::Json => Format::Json,
            }),
            disable_none: command.disable_none,
            sort_keys: command.sort_keys,
            show_hidden: command.show_hidden,
            strict_range_check: command.strict_range_check,
            debug: command.debug,
            allow_empty: command.allow_empty,
        },
        budgets: Budgets {
            steps: Some(command.max_steps),
            memory: Some(command.max_memory),
            depth: Some(command.max_depth),
            output: Some(command.max_output),
        },
        schemas: Schemas {
            crds: command.crds.iter().map(real).collect(),
            cluster: command.cluster.as_ref().map(real),
            kube_version: Some(kube_version),
            allow_unknown_kinds: command.allow_unknown_kinds,
            policies: command.policies.iter().map(policy).collect(),
        },
        packages: Packages {
            externals: command.externals.iter().map(|(package, at)| (package.clone(), real(at))).collect(),
            vendor: command.vendor,
            locked: false,
        },
        ..Invocation::default()
    };
    Ok((real(&command.work_dir), invocation))
}

/// The places outside the module that were named by absolute paths, and so do not move with it.
pub fn fixed_places(command: &Command) -> impl Iterator<Item = &Path> {
    let named = command.crds.iter().chain(&command.cluster).chain(command.settings.iter().flatten());
    named.map(Path::new).filter(|path| path.is_absolute())
}

/// `path` with no link or `..` among its folders. A link to a file keeps its own name.
pub fn resolve(path: &Path) -> PathBuf {
    let in_real_folder = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    let resolved = if path.is_dir() { path.canonicalize().ok() } else { in_real_folder() };
    resolved.unwrap_or_else(|| path.to_owned())
}

/// `typed` as seen from the module, unless it is absolute and elsewhere.
fn portable(typed: &Path, work_dir: &Path, module: &Path) -> String {
    let real = resolve(&work_dir.join(typed));
    let is_fixed = typed.is_absolute() && !real.starts_with(module);
    let portable = if is_fixed { real } else { relative(&real, module) };
    portable.display().to_string()
}
