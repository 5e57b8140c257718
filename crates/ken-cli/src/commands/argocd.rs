//! `ken argocd`: the plugin for Argo CD.

use std::env;
use std::path::{Path, PathBuf};

use ken::{Diagnostic, KubeVersion, NewerCluster};
use ken_host::Invocation;
use serde_json::{Map, Value};

use super::render;
use crate::codes::BAD_PARAMETERS;
use crate::console::{Console, Outcome};

/// What `option("argocd")` holds, and the `ARGOCD_APP_` variables that it comes from.
const BUILD_VARIABLES: [(&str, &str); 8] = [
    ("name", "NAME"),
    ("namespace", "NAMESPACE"),
    ("project", "PROJECT_NAME"),
    ("revision", "REVISION"),
    ("revisionShort", "REVISION_SHORT"),
    ("path", "SOURCE_PATH"),
    ("repoURL", "SOURCE_REPO_URL"),
    ("targetRevision", "SOURCE_TARGET_REVISION"),
];

/// Renders an Argo CD application, with its plugin parameters as options
#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    #[command(flatten)]
    render: render::ProgramArgs,
}

#[derive(serde::Deserialize)]
struct Parameter {
    name: String,
    string: Option<String>,
    array: Option<Vec<String>>,
    map: Option<std::collections::BTreeMap<String, String>>,
}

pub fn execute(args: Args, console: &mut Console) -> Outcome {
    let variable = |name: &str| env::var(format!("ARGOCD_APP_{name}")).ok();
    let build =
        BUILD_VARIABLES.iter().filter_map(|(key, name)| Some(((*key).to_owned(), variable(name)?.into())));
    let mut application = Invocation::default();
    application
        .arguments
        .push(("argocd".to_owned(), Value::Object(build.collect::<Map<_, _>>()).to_string()));
    application.shared_arguments.push("argocd".to_owned());
    application.arguments.extend(parameters(&env::var_os("ARGOCD_APP_PARAMETERS").unwrap_or_default())?);

    let minor = env::var("KUBE_VERSION").ok().and_then(|version| KubeVersion::minor_in(&version));
    let mut cluster = Invocation::default();
    cluster.schemas.kube_version = minor.map(KubeVersion::nearest);

    let host = console.host()?.delivering_to(variable("NAMESPACE").filter(|name| !name.is_empty()));
    let host = host.for_newer_cluster(minor.and_then(|minor| NewerCluster::of(minor, served_kinds())));
    // The sidecar holds other teams' repositories too.
    let repository = repository(host.work_dir(), &variable("SOURCE_PATH").unwrap_or_default());
    let mut render = args.render.on(host.within(repository)?)?;
    render.invocation = application.over(&render.invocation).over(&cluster);
    render.execute(console)
}

/// Argo CD lists the cluster's API versions, and then each kind as in `apps/v1/Deployment`. Old releases list no kinds.
fn served_kinds() -> Option<Vec<String>> {
    let listed: Vec<String> = env::var("KUBE_API_VERSIONS").ok()?.split(',').map(str::to_owned).collect();
    listed.iter().any(|entry| entry.starts_with("v1/")).then_some(listed)
}

/// Reads the plugin parameters, each as JSON, so that `1.10` and `true` reach the program as text. No error quotes a
/// value.
fn parameters(text: &std::ffi::OsStr) -> Outcome<Vec<(String, String)>> {
    let refuse = |message: String| {
        Diagnostic::error(BAD_PARAMETERS, message).hint("see the application's `plugin.parameters`")
    };
    let text = Some(text.as_encoded_bytes()).filter(|text| !text.is_empty()).unwrap_or(b"null");
    let parameters: Option<Vec<Parameter>> = serde_json::from_slice(text).map_err(|error| {
        refuse(format!("ARGOCD_APP_PARAMETERS is not a list of parameters, at column {}", error.column()))
    })?;
    let mut arguments = Vec::new();
    for Parameter { name, string, array, map } in parameters.unwrap_or_default() {
        let mut values = [string.map(Value::from), array.map(Value::from), map.map(Value::from_iter)]
            .into_iter()
            .flatten();
        match (values.next(), values.next()) {
            (value, None) => arguments.extend(value.map(|value| (name, value.to_string()))),
            _ => {
                return Err(refuse(format!(
                    "the parameter `{name}` has more than one of `string`, `array` and `map`"
                ))
                .into());
            }
        }
    }
    Ok(arguments)
}

/// The repository's root. Argo CD starts a plugin in the application's folder, which is `path` below that root.
fn repository(work_dir: &Path, path: &str) -> PathBuf {
    let normal = ken_source::path::join("/", path);
    let below = Path::new(&normal[1..]);
    let depth = if work_dir.ends_with(below) { below.components().count() } else { 0 };
    work_dir.ancestors().nth(depth).unwrap_or(work_dir).to_owned()
}
