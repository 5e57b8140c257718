//! Instant queries to Prometheus, and whether their values are within bounds.

use std::sync::OnceLock;
use std::time::Duration;

use reqwest::redirect::Policy;
use reqwest::{Client, Url};
use serde_json::Value as Json;

use crate::api::rollout::Metric;
use crate::cluster::describe;
use ken_object::json::{list, text};

const TIMEOUT: Duration = Duration::from_secs(15);
const LONGEST_RESPONSE: usize = 4 << 20;

/// Why a metric does not pass.
#[derive(Debug, PartialEq)]
pub enum Miss {
    OutOfBounds(String),
    /// Prometheus has answered, but gave no value to judge.
    NoData(String),
    /// There was no valid answer, so other queries to this server would fail too.
    NoAnswer(String),
}

/// A client for Prometheus. It is built on first use, because most controllers never need it.
#[derive(Default)]
pub struct Prometheus(OnceLock<Result<Client, String>>);

/// The URL for queries to `address`, if that is one of `allowed`.
pub fn endpoint(address: &str, allowed: &[Url]) -> Option<Url> {
    let address = Url::parse(address).ok()?;
    let is_same =
        |other: &&Url| other.as_str().trim_end_matches('/') == address.as_str().trim_end_matches('/');
    let mut endpoint = allowed.iter().find(is_same)?.clone();
    endpoint.path_segments_mut().ok()?.pop_if_empty().extend(["api", "v1", "query"]);
    Some(endpoint)
}

impl Prometheus {
    /// Runs `query`, and checks its values against the bounds of `metric`.
    pub async fn check(&self, endpoint: &Url, query: &str, metric: &Metric) -> Result<(), Miss> {
        judge(&self.ask(endpoint, query).await.map_err(Miss::NoAnswer)?, metric)
    }

    async fn ask(&self, endpoint: &Url, query: &str) -> Result<Json, String> {
        let lost = |error: reqwest::Error| format!("no answer: {}", describe(&error.without_url()));
        // A redirect could lead to an address that is not allowed.
        let build = || Client::builder().redirect(Policy::none()).timeout(TIMEOUT).build().map_err(lost);
        let client = self.0.get_or_init(build).clone()?;
        let mut url = endpoint.clone();
        url.query_pairs_mut().append_pair("query", query);
        let mut response = client.get(url).send().await.map_err(lost)?;
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(lost)? {
            body.extend(chunk);
            if body.len() > LONGEST_RESPONSE {
                return Err("the answer is over 4 MiB: aggregate the series in the query".to_owned());
            }
        }
        let code = response.status();
        let expected = if code.is_success() { "success" } else { "error" };
        let answer = serde_json::from_slice::<Json>(&body).ok().filter(|answer| answer["status"] == expected);
        // A response that is not from Prometheus is not passed on.
        answer.ok_or_else(|| format!("the response was {code}, and no answer of Prometheus"))
    }
}

/// Every series must have a value, and each must be within the bounds.
fn judge(answer: &Json, metric: &Metric) -> Result<(), Miss> {
    if answer["status"] != "success" {
        return Err(Miss::NoData(format!("the query failed: {:.300}", text(&answer["error"]))));
    }
    let result = &answer["data"]["result"];
    let samples = match text(&answer["data"]["resultType"]) {
        "scalar" => vec![result],
        "vector" => list(result).iter().map(|series| &series["value"]).collect(),
        _ => return Err(Miss::NoData("the query must give an instant vector or a scalar".to_owned())),
    };
    let values: Vec<f64> =
        samples.iter().map(|sample| text(&sample[1]).parse().unwrap_or(f64::NAN)).collect();
    for value in &values {
        if let Some(max) = metric.max.filter(|max| value > max) {
            return Err(Miss::OutOfBounds(format!("{value} is above {max}")));
        }
        if let Some(min) = metric.min.filter(|min| value < min) {
            return Err(Miss::OutOfBounds(format!("{value} is below {min}")));
        }
    }
    if values.is_empty() {
        return Err(Miss::NoData("no data".to_owned()));
    }
    if values.iter().any(|value| value.is_nan()) {
        return Err(Miss::NoData("a value is not a number".to_owned()));
    }
    // With a warning, series may be missing, as when a remote store is down.
    match list(&answer["warnings"]).first() {
        Some(warning) => Err(Miss::NoData(format!("the answer has a warning: {:.300}", text(warning)))),
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_the_very_address_is_allowed() {
        let allowed =
            ["http://prometheus.test:9090", "https://metrics.test/team/"].map(|url| url.parse().unwrap());
        let endpoint = |address| endpoint(address, &allowed).map(String::from);
        assert_eq!(
            endpoint("http://prometheus.test:9090/").unwrap(),
            "http://prometheus.test:9090/api/v1/query"
        );
        assert_eq!(
            endpoint("https://metrics.test:443/team").unwrap(),
            "https://metrics.test/team/api/v1/query"
        );
        for address in [
            "",
            "http://prometheus.test",
            "http://prometheus.test:9090/-/quit",
            "http://prometheus.test:9090?a",
            "http://prometheus.test:9090@other.test",
            "https://metrics.test/team/../other",
            "http://metrics.test/team",
        ] {
            assert_eq!(endpoint(address), None, "{address}");
        }
    }

    #[test]
    fn a_partial_answer_can_fail_and_cannot_pass() {
        let metric = Metric { max: Some(1.0), ..Metric::default() };
        let partial = |value: &str| {
            let data = json!({"resultType": "vector", "result": [{"metric": {}, "value": [1.5, value]}]});
            judge(&json!({"status": "success", "data": data, "warnings": ["a store is down"]}), &metric)
        };
        assert_eq!(partial("1"), Err(Miss::NoData("the answer has a warning: a store is down".to_owned())));
        assert_eq!(partial("+Inf"), Err(Miss::OutOfBounds("inf is above 1".to_owned())));
    }
}
