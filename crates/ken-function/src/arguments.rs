//! What `option()` reads. The JSON is put together as text, since the observed state can be large.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use ken::{Diagnostic, Options};
use serde_json::Value as Json;

use crate::proto::{Ready, Resource, Resources, RunFunctionRequest, State};
use crate::wire::json_of;
use crate::{Failure, Input, Stage, Struct};

type Result<T, E = Box<Diagnostic>> = std::result::Result<T, E>;
/// Keys, and their values as JSON text.
type Members<'a> = BTreeMap<&'a str, String>;

impl Input {
    /// The options of `spec.config`, before any project's settings are laid under them.
    pub fn config_options(&self) -> Options {
        self.program.config.options()
    }

    /// Adds `params`, `items` and `resource_list` to `options`, which come from [`Input::config_options`].
    pub fn options(&self, request: &RunFunctionRequest, mut options: Options) -> Result<Options, Failure> {
        let arguments = self.arguments(request).map_err(|error| Failure::new(Stage::Input, *error))?;
        options.arguments.extend(arguments.map(|(name, text)| (name.to_owned(), text)));
        ken_krm::withhold_environment(&mut options);
        Ok(options)
    }

    fn arguments(&self, request: &RunFunctionRequest) -> Result<[(&'static str, String); 3]> {
        let observed = each_resource(request.observed.as_ref(), text_of)?;
        let ocds = |details: fn(&Resource) -> String| {
            object(observed.iter().map(|(name, resource, text)| {
                (*name, format!(r#"{{"Resource":{text},"ConnectionDetails":{}}}"#, details(resource)))
            }))
        };
        let dcds = each_resource(request.desired.as_ref(), |resource| {
            Ok(format!(r#"{{"Resource":{},"Ready":"{}"}}"#, text_of(resource)?, readiness(resource.ready())))
        })?;

        let spec = &self.public["spec"];
        let mut params = members(&spec["params"], "");
        params.extend([
            ("oxr", text(composite(request.observed.as_ref()))?),
            ("dxr", desired_composite(request)?.to_string()),
            ("ocds", ocds(connection_details)),
            ("dcds", object(dcds.into_iter().map(|(name, _, text)| (name, text)))),
            ("ctx", text(request.context.as_ref())?),
            ("extraResources", fetched(&request.extra_resources)?),
            ("requiredResources", fetched(&request.required_resources)?),
        ]);
        let with_details = object(params.iter().map(|(key, text)| (*key, text)));

        params.insert("ocds", ocds(|_| "{}".to_owned()));
        let mut spec = members(spec, "params");
        spec.insert("params", object(params));
        let mut config = members(&self.public, "spec");
        config.insert("apiVersion", Json::from(ken_krm::API_VERSION).to_string());
        config.extend([("kind", r#""KCLRun""#.to_owned()), ("spec", object(spec))]);
        let resource_list = format!(
            r#"{{"apiVersion":"config.kubernetes.io/v1","functionConfig":{},"items":[],"kind":"ResourceList"}}"#,
            object(config)
        );
        Ok([("resource_list", resource_list), ("items", "[]".to_owned()), ("params", with_details)])
    }
}

fn composite(state: Option<&State>) -> Option<&Struct> {
    state?.composite.as_ref()?.resource.as_ref()
}

/// What earlier steps want of the XR, with the observed `apiVersion` and `kind`.
pub fn desired_composite(request: &RunFunctionRequest) -> Result<Json> {
    let mut desired = json_of(composite(request.desired.as_ref()))?;
    for key in ["apiVersion", "kind"] {
        let observed = composite(request.observed.as_ref()).and_then(|observed| observed.field(key));
        desired[key] = observed.filter(Json::is_string).unwrap_or_else(|| "".into());
    }
    desired.sort_all_objects();
    Ok(desired)
}

/// The name of `ready`, as programs and the annotation spell it.
pub fn readiness(ready: Ready) -> &'static str {
    match ready {
        Ready::Unspecified => "Unspecified",
        Ready::True => "True",
        Ready::False => "False",
    }
}

fn each_resource(
    state: Option<&State>,
    write: impl Fn(&Resource) -> Result<String>,
) -> Result<Vec<(&str, &Resource, String)>> {
    let resources = state.into_iter().flat_map(|state| &state.resources);
    resources.map(|(name, resource)| Ok((name.as_str(), resource, write(resource)?))).collect()
}

fn connection_details(resource: &Resource) -> String {
    let details = resource.connection_details.iter();
    object(details.map(|(key, value)| (key.as_str(), format!("\"{}\"", BASE64.encode(value)))))
}

fn fetched(groups: &BTreeMap<String, Resources>) -> Result<String> {
    let mut lists = Members::new();
    for (key, group) in groups {
        let items = group.items.iter().map(|item| Ok(format!(r#"{{"Resource":{}}}"#, text_of(item)?)));
        lists.insert(key, format!("[{}]", items.collect::<Result<Vec<_>>>()?.join(",")));
    }
    Ok(object(lists))
}

fn text_of(resource: &Resource) -> Result<String> {
    text(resource.resource.as_ref())
}

fn text(object: Option<&Struct>) -> Result<String> {
    object.map_or_else(|| Ok("{}".to_owned()), Struct::to_text)
}

/// The members of an object, other than one that the caller writes itself.
fn members<'a>(object: &'a Json, replaced: &str) -> Members<'a> {
    let kept =
        object.as_object().into_iter().flatten().filter(|(key, _)| replaced.is_empty() || *key != replaced);
    kept.map(|(key, value)| (key.as_str(), serde_json::to_string(value).unwrap_or_default())).collect()
}

fn object<'a>(members: impl IntoIterator<Item = (&'a str, impl AsRef<str>)>) -> String {
    let mut text = String::from("{");
    for (key, value) in members {
        let separator = if text.len() > 1 { "," } else { "" };
        text.extend([separator, &serde_json::to_string(key).unwrap_or_default(), ":", value.as_ref()]);
    }
    text + "}"
}
