mod controller;
mod server;
mod web;
mod world;

use std::time::{Duration, Instant};

pub use controller::Controller;
use serde_json::Value as Json;
pub use server::{Server, is_installed};
pub use web::{Web, tarball};
pub use world::{World, config_maps, program};

const PATIENCE: Duration = Duration::from_secs(120);

/// Polls until `probe` gives `Ok`. Its last error says what was found instead.
#[track_caller]
pub fn eventually<T>(mut probe: impl FnMut() -> Result<T, String>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        match probe() {
            Ok(found) => return found,
            Err(instead) => assert!(Instant::now() < deadline, "gave up waiting: {instead}"),
        }
        std::thread::sleep(Duration::from_millis(60));
    }
}

#[track_caller]
pub fn until(mut holds: impl FnMut() -> bool) {
    eventually(|| holds().then_some(()).ok_or(String::new()));
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}

pub fn documents(yaml: &str) -> Vec<Json> {
    let file = ken::SourceMap::new().add("test.yaml", yaml).unwrap();
    let documents = ken_yaml::read(&file, ken_yaml::Dialect::KUBERNETES).unwrap();
    documents.iter().map(|it| it.to_json()).filter(Json::is_object).collect()
}

pub fn yaml(text: &str) -> Json {
    documents(text).pop().unwrap()
}

pub fn text(value: &Json) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

pub fn condition<'a>(run: &'a Json, kind: &str) -> &'a Json {
    let mut conditions = run["status"]["conditions"].as_array().into_iter().flatten();
    conditions.find(|it| it["type"] == kind).unwrap_or(&Json::Null)
}
