//! What a program reports to its owner beside its objects, with function-kcl's kinds `Events` and `Conditions`.

use std::fmt;

use ken_source::FieldPath;
use ken_validate::Fault;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::codes::BAD_META_RESOURCE;
use crate::fields::Fields;

type Result<T> = std::result::Result<T, Box<Fault>>;

/// The `apiVersion` of the kinds that are addressed to a program's host, and not to a cluster.
pub const META_API_VERSION: &str = "meta.krm.kcl.dev/v1alpha1";

/// One event or condition of a program.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Notice {
    /// Whether it is an event or a condition.
    pub topic: Topic,
    /// The cause, as one word.
    pub reason: Option<String>,
    /// The cause, for people.
    pub message: Option<String>,
    /// Whether Crossplane shows it on the claim too. Other hosts have no claim.
    pub reaches_claim: bool,
}

/// What kind of thing a [`Notice`] is.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Topic {
    /// An event of the type `Normal`.
    Normal,
    /// An event of the type `Warning`.
    Warning,
    /// A condition.
    Condition {
        /// Its `type`.
        name: String,
        /// Its `status`, where `None` is `Unknown`.
        holds: Option<bool>,
        /// Whether it replaces an earlier condition of its type.
        is_forced: bool,
    },
}

/// Whether objects of this type hold notices.
pub fn holds_notices(api_version: &str, kind: &str) -> bool {
    api_version == META_API_VERSION && ["Events", "Conditions"].contains(&kind)
}

/// The notices of an `Events` or a `Conditions`, each with the path of its fields.
pub fn read(object: &Json) -> Result<Vec<(FieldPath, Notice)>> {
    let root = Fields::root(object)?;
    let kind = root.text("kind")?;
    let (list, part) = if kind == "Events" { ("events", "event") } else { ("conditions", "condition") };
    if object.get(list).is_none() {
        return Err(refuse(root.path_to("kind"), format!("{kind} needs the field `{list}`")));
    }
    // A field that is misspelt would be passed over, and what it holds be lost.
    root.only(&[&["apiVersion", "kind", "metadata", list]])?;
    let read_entry = |entry: &Fields| {
        let topic = if kind == "Events" { event(entry)? } else { condition(entry)? };
        let fields = entry.object(part)?;
        let targets = [("Composite", false), ("CompositeAndClaim", true)];
        let notice = Notice {
            topic,
            reason: fields.optional_text("reason")?.map(str::to_owned),
            message: fields.optional_text("message")?.map(str::to_owned),
            reaches_claim: entry.choice("target", &targets)?.unwrap_or_default(),
        };
        Ok((entry.path_to(part), notice))
    };
    root.objects(list)?.iter().map(read_entry).collect()
}

fn event(entry: &Fields) -> Result<Topic> {
    entry.only(&[&["target", "event"]])?;
    let event = entry.object("event")?;
    event.only(&[&["type", "reason", "message"]])?;
    match event.optional_text("type")? {
        None | Some("Normal") => Ok(Topic::Normal),
        Some("Warning") => Ok(Topic::Warning),
        Some(other) => Err(refuse(
            event.path_to("type"),
            format!("invalid type {other}, must be one of [Normal, Warning]"),
        )),
    }
}

fn condition(entry: &Fields) -> Result<Topic> {
    entry.only(&[&["target", "force", "condition"]])?;
    let condition = entry.object("condition")?;
    condition.only(&[&["type", "status", "reason", "message"]])?;
    let statuses = [("True", Some(true)), ("False", Some(false)), ("Unknown", None)];
    Ok(Topic::Condition {
        name: condition.text("type")?.to_owned(),
        holds: condition.choice("status", &statuses)?.flatten(),
        is_forced: entry.flag("force")?,
    })
}

fn refuse(path: FieldPath, message: String) -> Box<Fault> {
    Fault::new(BAD_META_RESOURCE, path, message).into()
}

impl Notice {
    /// Its `type`, if it is a condition.
    pub fn condition_type(&self) -> Option<&str> {
        match &self.topic {
            Topic::Condition { name, .. } => Some(name),
            _ => None,
        }
    }

    /// Adds it to `earlier`. Of the conditions of one type the first counts, unless a later one has `force`.
    pub fn add_to(self, earlier: &mut Vec<Notice>) {
        if let Topic::Condition { name, is_forced, .. } = &self.topic
            && let Some(rival) = earlier.iter().position(|other| other.condition_type() == Some(name))
        {
            if !is_forced {
                return;
            }
            earlier.remove(rival);
        }
        earlier.push(self);
    }
}

/// As in `Deployed: all is well` or `condition Matched=False OneSided: web calls billing`.
impl fmt::Display for Notice {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let subject = match &self.topic {
            Topic::Normal => Some("event".to_owned()),
            Topic::Warning => None,
            Topic::Condition { name, holds, .. } => {
                let status = holds.map_or("Unknown", |holds| if holds { "True" } else { "False" });
                Some(format!("condition {name}={status}"))
            }
        };
        let head: Vec<_> = subject.iter().chain(&self.reason).map(String::as_str).collect();
        let parts = [head.join(" "), self.message.clone().unwrap_or_default()];
        formatter.write_str(&parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(": "))
    }
}
