//! function-environment-configs: merges the data of EnvironmentConfigs into the pipeline's context.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use ken_function::proto::resource_selector::Match;
use ken_function::proto::{
    MatchLabels, Requirements, ResourceSelector, RunFunctionRequest, RunFunctionResponse,
};
use ken_krm::Fields;
use ken_object::json::path;
use ken_source::FieldPath;
use ken_validate::Fault;
use serde_json::{Value as Json, json};

use super::{
    Dialect, Result, environment_in, failure, field, integer, is_required, json_of, needed, needed_object,
    needed_text, optional_object, with_environment,
};
use crate::codes::NO_EFFECT;

pub const KIND: &str = "EnvironmentConfig";

/// The input of a step.
pub struct Environment {
    default_data: Json,
    sources: Vec<Source>,
    /// Whether an EnvironmentConfig that is named must exist.
    is_required: bool,
    dialect: Dialect,
}

/// One entry of `environmentConfigs`.
struct Source {
    choice: Choice,
    /// The place in the environment where the entry's data goes.
    to: FieldPath,
    at: FieldPath,
}

enum Choice {
    Named(String),
    Selected { labels: Vec<Label>, least: usize, most: Most, order: FieldPath },
}

/// What becomes of a selector that finds many.
enum Most {
    /// A second one is an error.
    One,
    /// The rest is left out.
    First(usize),
}

struct Label {
    key: String,
    value: LabelValue,
}

enum LabelValue {
    Fixed(String),
    FromComposite { path: FieldPath, is_required: bool, at: FieldPath },
}

impl Environment {
    /// Reads and checks a step's input.
    pub fn read(input: &Json, dialect: Dialect) -> Result<Environment> {
        let root = Fields::root(input)?;
        root.only(&[&["apiVersion", "kind", "metadata", "spec"]])?;
        let spec = optional_object(&root, "spec", &["defaultData", "environmentConfigs", "policy"])?;
        let policies: &[&str] =
            if dialect == Dialect::Native { &["resolution", "resolve"] } else { &["resolution"] };
        let policy = optional_object(&spec, "policy", policies)?;
        spec.object("defaultData")?;
        Ok(Environment {
            default_data: spec.get("defaultData").cloned().unwrap_or_else(|| json!({})),
            sources: spec.objects("environmentConfigs")?.iter().map(Source::read).collect::<Result<_>>()?,
            is_required: is_required(&policy, "resolution", true)?,
            dialect,
        })
    }

    /// Answers one request. The first call only asks for the EnvironmentConfigs. `warnings` gets what has no effect.
    pub fn call(
        &self,
        request: &RunFunctionRequest,
        warnings: &mut Vec<Fault>,
    ) -> Result<RunFunctionResponse> {
        let composite =
            request.observed.as_ref().and_then(|state| state.composite.as_ref()?.resource.as_ref());
        let composite = json_of(composite)?;
        let mut asked = Vec::new();
        for (position, source) in self.sources.iter().enumerate() {
            let key = format!("environment-config-{position}");
            asked.extend(source.selector(&composite)?.map(|selector| (key, selector, source)));
        }
        let resources = asked.iter().map(|(key, selector, _)| (key.clone(), selector.clone())).collect();
        let mut response = RunFunctionResponse {
            desired: request.desired.clone(),
            context: request.context.clone(),
            requirements: Some(Requirements { resources, ..Requirements::default() }),
            ..RunFunctionResponse::default()
        };
        if asked.is_empty() && self.dialect == Dialect::Function && request.required_resources.is_empty() {
            if self.default_data != json!({}) {
                let message = "`defaultData` is not used: the function stops when it has no EnvironmentConfig to ask for";
                warnings.push(Fault::new(NO_EFFECT, path(["spec", "defaultData"]), message).on_key());
            }
            return Ok(response);
        }
        let context = json_of(request.context.as_ref())?;
        let mut environment = self.default_data.clone();
        lay_over(&mut environment, environment_in(&context));
        for (key, _, source) in &asked {
            let Some(found) = request.required_resources.get(key) else { return Ok(response) };
            let found =
                found.items.iter().map(|item| json_of(item.resource.as_ref())).collect::<Result<_>>()?;
            for config in source.choose(found, self.is_required)? {
                lay_over(&mut environment, source.data_of(&config)?);
            }
        }
        response.context = Some(with_environment(context, environment));
        Ok(response)
    }
}

impl Source {
    fn read(fields: &Fields) -> Result<Source> {
        fields.only(&[&["type", "ref", "selector", "toFieldPath"]])?;
        let to = field::read(fields, "toFieldPath")?.unwrap_or_default();
        if fields.choice("type", &[("Reference", false), ("Selector", true)])? != Some(true) {
            let name = needed_text(&needed_object(fields, "ref", &["name"])?, "name")?;
            return Ok(Source { choice: Choice::Named(name), to, at: fields.path_to("ref") });
        }
        let known = ["mode", "minMatch", "maxMatch", "sortByFieldPath", "matchLabels"];
        let selector = needed_object(fields, "selector", &known)?;
        let count =
            |key| Ok::<_, Box<Fault>>(integer(&selector, key)?.map(|count| count.try_into().unwrap_or(0)));
        let (least, most) = match selector.choice("mode", &[("Single", false), ("Multiple", true)])? {
            Some(true) => {
                (count("minMatch")?.unwrap_or(0), Most::First(count("maxMatch")?.unwrap_or(usize::MAX)))
            }
            _ => (1, Most::One),
        };
        let labels = selector.objects("matchLabels")?.iter().map(Label::read).collect::<Result<_>>()?;
        let order = field::read(&selector, "sortByFieldPath")?.unwrap_or_else(|| path(["metadata", "name"]));
        Ok(Source {
            choice: Choice::Selected { labels, least, most, order },
            to,
            at: fields.path_to("selector"),
        })
    }

    /// What to ask Crossplane for. A selector that is left with no label asks for nothing.
    fn selector(&self, composite: &Json) -> Result<Option<ResourceSelector>> {
        let wanted = match &self.choice {
            Choice::Named(name) => Match::MatchName(name.clone()),
            Choice::Selected { labels, .. } => {
                let mut known = BTreeMap::new();
                for label in labels {
                    known.extend(label.value_for(composite)?.map(|value| (label.key.clone(), value)));
                }
                if known.is_empty() {
                    return Ok(None);
                }
                Match::MatchLabels(MatchLabels { labels: known })
            }
        };
        Ok(Some(ResourceSelector {
            api_version: "apiextensions.crossplane.io/v1beta1".to_owned(),
            kind: KIND.to_owned(),
            r#match: Some(wanted),
            namespace: None,
        }))
    }

    /// The `found` EnvironmentConfigs that count, in order. A later one wins.
    fn choose(&self, mut found: Vec<Json>, is_required: bool) -> Result<Vec<Json>> {
        let too_few = |message: String| {
            failure(&self.at, message).with_hint("pass it with --required-resources").into()
        };
        let count = found.len();
        match &self.choice {
            Choice::Named(name) if count == 0 && is_required => {
                Err(too_few(format!("there is no {KIND} `{name}`")))
            }
            Choice::Selected { least, .. } if count < *least => {
                Err(too_few(format!("the selector needs at least {least} {KIND}, and finds {count}")))
            }
            Choice::Selected { most: Most::First(most), order, .. } => {
                sort(&mut found, order).map_err(|why| failure(&self.at, why))?;
                found.truncate(*most);
                Ok(found)
            }
            _ if count > 1 => Err(failure(&self.at, format!("this must find one {KIND}, and finds {count}"))),
            _ => Ok(found),
        }
    }

    /// What `config` adds to the environment.
    fn data_of(&self, config: &Json) -> Result<Json> {
        if self.to.is_root() && !config["data"].is_object() {
            return Err(failure(
                &self.at,
                format!("{} has no map as its `data`", ken_object::json::title(config)),
            ));
        }
        let mut data = json!({});
        *field::place(&mut data, &self.to).map_err(|why| failure(&self.at, why))? = config["data"].clone();
        Ok(data)
    }
}

impl Label {
    fn read(fields: &Fields) -> Result<Label> {
        const FROM: &str = "valueFromFieldPath";
        fields.only(&[&["type", "key", "value", FROM, "fromFieldPathPolicy"]])?;
        let value = match fields.choice("type", &[("FromCompositeFieldPath", false), ("Value", true)])? {
            Some(true) => LabelValue::Fixed(needed_text(fields, "value")?),
            _ => LabelValue::FromComposite {
                path: needed(fields, FROM, field::read(fields, FROM)?)?,
                is_required: is_required(fields, "fromFieldPathPolicy", true)?,
                at: fields.path_to(FROM),
            },
        };
        Ok(Label { key: needed_text(fields, "key")?, value })
    }

    fn value_for(&self, composite: &Json) -> Result<Option<String>> {
        match &self.value {
            LabelValue::Fixed(value) => Ok(Some(value.clone())),
            LabelValue::FromComposite { path, is_required, at } => match field::get(composite, path) {
                Ok(Some(Json::String(value))) => Ok(Some(value.clone())),
                _ if *is_required => Err(failure(at, format!("the XR has no string at `{path}`"))),
                _ => Ok(None),
            },
        }
    }
}

/// Sorts by the texts or the numbers at `order`. One that is missing counts as empty, or as zero.
fn sort(configs: &mut [Json], order: &FieldPath) -> std::result::Result<(), String> {
    let key = |config: &Json| ken_object::json::at(config, order.steps()).cloned().unwrap_or_default();
    let keys: Vec<Json> = configs.iter().map(key).filter(|key| !key.is_null()).collect();
    if keys.iter().all(Json::is_string) {
        configs.sort_by_cached_key(|config| key(config).as_str().unwrap_or_default().to_owned());
    } else if keys.iter().all(Json::is_number) {
        let number = |config: &Json| key(config).as_f64().unwrap_or_default();
        configs.sort_by(|left, right| number(left).partial_cmp(&number(right)).unwrap_or(Ordering::Equal));
    } else {
        return Err(format!(
            "to sort by `{order}`, it must be a string in every {KIND}, or a number in every one"
        ));
    }
    Ok(())
}

/// Merges maps, and replaces all else.
fn lay_over(lower: &mut Json, upper: Json) {
    match (lower, upper) {
        (Json::Object(lower), Json::Object(upper)) => {
            for (key, value) in upper {
                lay_over(lower.entry(key).or_insert(Json::Null), value);
            }
        }
        (lower, upper) => *lower = upper,
    }
}
