//! Keeps a request's secret values out of results and logs.

use std::cell::OnceCell;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use ken::Diagnostic;
use ken_krm::{Source, passwords_in};
use ken_object::json::text;
use ken_object::{Object, Secrets, SecretsBuilder};

use crate::proto::{Resource, RunFunctionRequest, credentials};

/// Masks credentials, connection details and the secrets in resources. It searches the request only when first used.
pub struct Redactor<'a> {
    request: &'a RunFunctionRequest,
    /// What the program made of the request.
    made: &'a [Object],
    secrets: OnceCell<Secrets>,
}

impl<'a> Redactor<'a> {
    /// Knows the secrets in `request`.
    pub fn of(request: &'a RunFunctionRequest) -> Redactor<'a> {
        Redactor::with_output(request, &[])
    }

    /// Also knows the secrets in the objects that the program `made`.
    pub fn with_output(request: &'a RunFunctionRequest, made: &'a [Object]) -> Redactor<'a> {
        Redactor { request, made, secrets: OnceCell::new() }
    }

    /// `text` with a mask for each secret.
    pub fn text(&self, text: &str) -> String {
        self.secrets().scrub_words(text)
    }

    fn secrets(&self) -> &Secrets {
        self.secrets.get_or_init(|| secrets_of(self.request, self.made))
    }

    /// `diagnostic` with a mask for each secret in its texts.
    pub fn diagnostic(&self, diagnostic: &Diagnostic) -> Diagnostic {
        let mut masked = diagnostic.clone();
        self.secrets().mask_diagnostic(&mut masked);
        masked
    }
}

fn secrets_of(request: &RunFunctionRequest, made: &[Object]) -> Secrets {
    let mut builder = SecretsBuilder::default();
    let states = request.observed.iter().chain(&request.desired);
    let fetched = request.extra_resources.values().chain(request.required_resources.values());
    let resources: Vec<&Resource> = states
        .flat_map(|state| state.composite.iter().chain(state.resources.values()))
        .chain(fetched.flat_map(|group| &group.items))
        .collect();

    let given = request.credentials.values().filter_map(|credentials| credentials.source.as_ref());
    let given = given.flat_map(|credentials::Source::CredentialData(given)| &given.data);
    let details = resources.iter().flat_map(|resource| resource.connection_details.values());
    for bytes in given.filter(|(key, _)| *key != "url").map(|(_, value)| value).chain(details) {
        builder.add_value(&String::from_utf8_lossy(bytes));
        // A program sees these in base64, also those that are no text.
        builder.add_value(&BASE64.encode(bytes));
    }

    let spec = request.input.as_ref().and_then(|input| input.field("spec")).unwrap_or_default();
    let login = ["username", "password"].map(|key| text(&spec["credentials"][key]));
    login
        .into_iter()
        .chain(passwords_in(text(&spec["dependencies"])))
        .for_each(|value| builder.add_value(value));
    if let Source::Remote(location) = Source::of(text(&spec["source"])) {
        passwords_in(location).for_each(|password| builder.add_value(password));
    }

    // These go in as plain data, since the name of an object would never be masked.
    let received = resources.iter().filter_map(|resource| resource.resource.as_ref()).chain(&request.context);
    for data in received.filter_map(|received| received.to_json().ok()) {
        builder.add_data(&data);
    }
    for data in made.iter().map(|object| &object.data).chain([&spec["params"]]) {
        builder.add_data(data);
    }
    builder.build()
}
