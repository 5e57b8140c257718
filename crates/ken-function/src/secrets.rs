//! Keeps a request's secret values out of results and logs.

use std::cell::OnceCell;

use ken::Diagnostic;
use ken_krm::{Source, passwords_in};
use ken_object::{Object, Secrets};
use serde_json::{Value as Json, json};

use crate::proto::{Resource, RunFunctionRequest, credentials};

/// Masks credentials, connection details and the data of Secrets, plain or in base64. It searches the request
/// only when first used.
pub struct Redactor<'a> {
    request: &'a RunFunctionRequest,
    secrets: OnceCell<Secrets>,
}

impl<'a> Redactor<'a> {
    pub fn of(request: &'a RunFunctionRequest) -> Redactor<'a> {
        Redactor { request, secrets: OnceCell::new() }
    }

    pub fn text(&self, text: &str) -> String {
        self.secrets().scrub_words(text)
    }

    fn secrets(&self) -> &Secrets {
        self.secrets.get_or_init(|| secrets_of(self.request))
    }

    pub fn diagnostic(&self, diagnostic: &Diagnostic) -> Diagnostic {
        let mut masked = diagnostic.clone();
        self.secrets().mask_diagnostic(&mut masked);
        masked
    }
}

fn secrets_of(request: &RunFunctionRequest) -> Secrets {
    let states = request.observed.iter().chain(&request.desired);
    let fetched = request.extra_resources.values().chain(request.required_resources.values());
    let resources: Vec<&Resource> = states
        .flat_map(|state| state.composite.iter().chain(state.resources.values()))
        .chain(fetched.flat_map(|group| &group.items))
        .collect();

    let given = request.credentials.values().filter_map(|it| it.source.as_ref());
    let given = given.flat_map(|credentials::Source::CredentialData(given)| &given.data);
    let details = resources.iter().flat_map(|resource| resource.connection_details.values());
    let bytes = given.filter(|(key, _)| *key != "url").map(|(_, value)| value).chain(details);
    let mut values = Vec::new();
    for value in bytes {
        values.push(String::from_utf8_lossy(value).into_owned());
        values.push(base64::Engine::encode(&base64::engine::general_purpose::STANDARD, value));
    }
    let spec = request.input.as_ref().and_then(|input| input.field("spec")).unwrap_or_default();
    let text = |value: &'_ Json| value.as_str().unwrap_or_default().to_owned();
    values.extend(["username", "password"].map(|key| text(&spec["credentials"][key])));
    values.extend(passwords_in(&text(&spec["dependencies"])).map(str::to_owned));
    if let Source::Remote(location) = Source::of(&text(&spec["source"])) {
        values.extend(passwords_in(location).map(str::to_owned));
    }
    // Messages quote a string with its escapes.
    let escaped = values.iter().flat_map(|value| [format!("{value:?}"), Json::from(&**value).to_string()]);
    let escaped: Vec<String> = escaped.map(|quoted| quoted[1..quoted.len() - 1].to_owned()).collect();

    // Each is put one level down, since an object's own name is otherwise never masked.
    let objects = resources.iter().filter_map(|it| it.resource.as_ref()).chain(&request.context);
    let objects: Vec<Json> = objects.filter_map(|object| object.to_json().ok()).collect();
    let all = json!({"stringData": [values, escaped], "objects": objects, "params": spec["params"]});
    Secrets::of([&Object::without_origins(all)])
}
