//! The kinds of `meta.krm.kcl.dev`, which fill the parts of a response other than its resources.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::{GeneralPurpose, PAD};
use ken::Object;
use ken::notice::{self, META_API_VERSION as API_VERSION, Notice, Topic};
use ken_krm::Fields;
use ken_source::FieldPath;
use ken_validate::Fault;
use serde_json::{Map, Value as Json};

use super::{Answer, merge_deeply};
use crate::proto::resource_selector::Match;
use crate::proto::{self, Condition, MatchLabels, Requirements, ResourceSelector, Severity, Status};
use crate::wire::json_of;
use crate::{Redactor, Struct, codes};

type Result<T> = std::result::Result<T, Box<Fault>>;

const KINDS: [&str; 6] =
    ["CompositeConnectionDetails", "ExtraResources", "RequiredResources", "Conditions", "Events", "Context"];
const CROSSPLANES_CONDITIONS: [&str; 3] = ["Ready", "Synced", "Healthy"];

/// Whether `item` is one of the kinds that speak to the function.
pub fn is_meta(item: &Object) -> bool {
    item.data["apiVersion"] == API_VERSION
}

/// What the meta items of one output add to the response.
#[derive(Default)]
pub struct Extras {
    connection_details: BTreeMap<String, Vec<u8>>,
    requirements: Requirements,
    conditions: Vec<Condition>,
    events: Vec<proto::Result>,
    context: Map<String, Json>,
    /// The items that hold data, as opposed to messages for people.
    items: Vec<Object>,
}

impl Extras {
    /// Reads one meta item.
    pub fn add(&mut self, item: Object) -> super::Result<()> {
        self.read(&item).map_err(|fault| {
            let place = item.place_of(&fault.path);
            fault.into_diagnostic(place, "")
        })?;
        if !["Conditions", "Events"].contains(&item.kind()) {
            self.items.push(item);
        }
        Ok(())
    }

    fn read(&mut self, item: &Object) -> Result<()> {
        let root = Fields::root(&item.data)?;
        let kind = root.text("kind")?;
        // A field that is misspelt would be passed over, and what it holds be lost.
        let only = |key: &'static str| root.only(&[&["apiVersion", "kind", "metadata", key]]);
        let body = |key: &'static str| match item.data.get(key) {
            Some(_) => only(key).map(|()| key),
            None => Err(Box::new(refuse(root.path_to("kind"), format!("{kind} needs the field `{key}`")))),
        };
        let Requirements { extra_resources, resources, .. } = &mut self.requirements;
        match kind {
            "CompositeConnectionDetails" => {
                only("data")?;
                self.read_connection_details(&root.object("data")?)?;
            }
            "ExtraResources" => {
                let selectors = root.object(body("requirements")?)?;
                require(extra_resources, &selectors, "extra", ["matchName", "matchNamespace"])?;
            }
            "RequiredResources" => {
                require(resources, &root.object(body("requirements")?)?, "required", ["name", "namespace"])?;
            }
            "Conditions" | "Events" => {
                for (path, notice) in notice::read(&item.data)? {
                    self.add_notice(path, notice)?;
                }
            }
            "Context" => {
                let data = root.object(body("data")?)?;
                self.context.extend(data.entries().map(|(key, value)| (key.clone(), value.clone())));
            }
            _ => {
                let fault = refuse(
                    root.path_to("kind"),
                    format!("invalid kind {kind:?} for apiVersion {API_VERSION:?}"),
                );
                return Err(fault
                    .suggest(kind, KINDS)
                    .with_hint(format!("the kinds are {}", KINDS.join(", ")))
                    .into());
            }
        }
        Ok(())
    }

    /// A value is often `None` until its resource is observed.
    fn read_connection_details(&mut self, data: &Fields) -> Result<()> {
        for (key, value) in data.entries().filter(|(_, value)| !value.is_null()) {
            let Some(bytes) = value.as_str().and_then(decode_base64) else {
                let message =
                    format!("the connection detail {key:?} is not base64, so its value would be lost");
                let fault = Fault::new(codes::VALUE_CHANGED, data.path_to(key), message);
                return Err(fault.with_hint("use `base64.encode`").into());
            };
            self.connection_details.insert(key.clone(), bytes);
        }
        Ok(())
    }

    fn add_notice(&mut self, path: FieldPath, notice: Notice) -> Result<()> {
        let Notice { topic, reason, message, reaches_claim } = notice;
        let target = if reaches_claim { proto::Target::CompositeAndClaim } else { proto::Target::Composite };
        let target = Some(target.into());
        let Topic::Condition { name, holds, is_forced } = topic else {
            let severity = if topic == Topic::Warning { Severity::Warning } else { Severity::Normal };
            let message = message.unwrap_or_default();
            self.events.push(proto::Result { severity: severity.into(), message, reason, target });
            return Ok(());
        };
        if CROSSPLANES_CONDITIONS.contains(&name.as_str()) {
            let message =
                format!("cannot set ClaimCondition type: {name} is a reserved Crossplane Condition");
            return Err(refuse(path.join("type"), message).with_hint("choose a type of your own").into());
        }
        let status = match holds {
            Some(true) => Status::ConditionTrue,
            Some(false) => Status::ConditionFalse,
            None => Status::ConditionUnknown,
        };
        if is_forced || self.conditions.iter().all(|known| known.r#type != name) {
            let reason = reason.unwrap_or_default();
            self.conditions.push(Condition { r#type: name, status: status.into(), reason, message, target });
        }
        Ok(())
    }

    /// Whether the program gave any event or condition.
    pub fn has_messages(&self) -> bool {
        !self.events.is_empty() || !self.conditions.is_empty()
    }

    /// Writes everything into the response, with secrets masked in events and conditions.
    pub fn finish(mut self, answer: &mut Answer, redactor: &Redactor) -> super::Result<()> {
        answer.meta = self.items;
        let response = &mut answer.response;
        let composite = response.desired.get_or_insert_default().composite.get_or_insert_default();
        composite.connection_details.extend(self.connection_details);
        response.requirements =
            if self.requirements == Requirements::default() { None } else { Some(self.requirements) };
        for event in &mut self.events {
            event.message = redactor.text(&event.message);
            event.reason = event.reason.as_deref().map(|reason| masked_reason(reason, redactor));
        }
        for condition in &mut self.conditions {
            condition.message = condition.message.as_deref().map(|message| redactor.text(message));
            condition.reason = masked_reason(&condition.reason, redactor);
        }
        response.results = self.events;
        response.conditions = self.conditions;
        if !self.context.is_empty() {
            let mut context = json_of(response.context.as_ref())?;
            merge_deeply(&mut context, self.context.into());
            response.context = Some(Struct::from_json(&context));
        }
        Ok(())
    }
}

/// A reason must be one word in CamelCase, so the usual mask cannot stand in it.
fn masked_reason(reason: &str, redactor: &Redactor) -> String {
    if redactor.text(reason) == reason { reason.to_owned() } else { "Redacted".to_owned() }
}

fn require(
    into: &mut BTreeMap<String, ResourceSelector>,
    selectors: &Fields,
    adjective: &str,
    [name, namespace]: [&str; 2],
) -> Result<()> {
    for (key, _) in selectors.entries() {
        let selector = selectors.object(key)?;
        // Without the field that was meant, the selector would find every object of its kind.
        selector.only(&[&["apiVersion", "kind", "matchLabels", name, namespace]])?;
        let labels = selector.object("matchLabels")?;
        let labels = labels.entries().map(|(key, _)| Ok((key.clone(), labels.text(key)?.to_owned())));
        let labels = labels.collect::<Result<_>>()?;
        let selector = ResourceSelector {
            api_version: selector.text("apiVersion")?.to_owned(),
            kind: selector.text("kind")?.to_owned(),
            namespace: Some(selector.text(namespace)?.to_owned()).filter(|namespace| !namespace.is_empty()),
            r#match: Some(match selector.text(name)? {
                "" => Match::MatchLabels(MatchLabels { labels }),
                name => Match::MatchName(name.to_owned()),
            }),
        };
        if into.insert(key.clone(), selector).is_some() {
            let message = format!("duplicate {adjective} resource key {key:?}");
            let fault = Fault::new(codes::DUPLICATE_KEY, selectors.path_to(key), message);
            return Err(fault.with_hint("give each requirement a key of its own").into());
        }
    }
    Ok(())
}

fn refuse(path: FieldPath, message: String) -> Fault {
    Fault::new(codes::BAD_META_RESOURCE, path, message)
}

/// As Go decodes, which passes over line breaks and spare bits.
fn decode_base64(text: &str) -> Option<Vec<u8>> {
    const LENIENT: GeneralPurpose =
        GeneralPurpose::new(&base64::alphabet::STANDARD, PAD.with_decode_allow_trailing_bits(true));
    LENIENT.decode(text.replace(['\r', '\n'], "")).ok()
}
