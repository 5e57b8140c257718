//! A resource's `readinessChecks`.

use ken_krm::Fields;
use ken_object::json::list;
use ken_source::FieldPath;
use serde_json::Value as Json;

use crate::builtin::{Dialect, Result, field, integer, needed, needed_object, needed_text};

/// One condition that an observed resource must meet to be ready.
pub enum Check {
    Always,
    Present(FieldPath),
    Equal(FieldPath, Json),
    Condition { kind: String, status: String },
}

type Reader = fn(&Fields, Dialect) -> Result<Check>;

const READERS: [(&str, Reader); 7] = [
    ("None", |_, _| Ok(Check::Always)),
    ("NonEmpty", |fields, _| Ok(Check::Present(path_in(fields)?))),
    ("MatchString", |fields, _| {
        Ok(Check::Equal(path_in(fields)?, needed_text(fields, "matchString")?.into()))
    }),
    ("MatchInteger", |fields, _| {
        Ok(Check::Equal(
            path_in(fields)?,
            needed(fields, "matchInteger", integer(fields, "matchInteger")?)?.into(),
        ))
    }),
    ("MatchTrue", |fields, _| Ok(Check::Equal(path_in(fields)?, true.into()))),
    ("MatchFalse", |fields, _| Ok(Check::Equal(path_in(fields)?, false.into()))),
    ("MatchCondition", |fields, dialect| {
        let condition = needed_object(fields, "matchCondition", &["type", "status"])?;
        let text = |key, default| {
            let written = condition.optional_text(key)?.or((dialect == Dialect::Native).then_some(default));
            needed(&condition, key, written).map(str::to_owned)
        };
        Ok(Check::Condition { kind: text("type", "Ready")?, status: text("status", "True")? })
    }),
];

impl Check {
    /// The checks of a resource. If it lists none, its `Ready` condition counts.
    pub fn read_all(resource: &Fields, dialect: Dialect) -> Result<Vec<Check>> {
        let mut checks = Vec::new();
        for fields in resource.objects("readinessChecks")? {
            fields.only(&[&["type", "fieldPath", "matchString", "matchInteger", "matchCondition"]])?;
            checks.push(needed(&fields, "type", fields.choice("type", &READERS)?)?(&fields, dialect)?);
        }
        if checks.is_empty() {
            checks.push(Check::Condition { kind: "Ready".to_owned(), status: "True".to_owned() });
        }
        Ok(checks)
    }

    /// Whether the `observed` resource passes this check.
    pub fn holds_for(&self, observed: &Json) -> bool {
        match self {
            Check::Always => true,
            Check::Present(path) => matches!(field::get(observed, path), Ok(Some(_))),
            Check::Equal(path, wanted) => field::get(observed, path) == Ok(Some(wanted)),
            Check::Condition { kind, status } => {
                let found =
                    list(&observed["status"]["conditions"]).iter().find(|found| found["type"] == *kind);
                match found {
                    Some(found) => found["status"] == *status,
                    None => status == "Unknown",
                }
            }
        }
    }
}

fn path_in(fields: &Fields) -> Result<FieldPath> {
    needed(fields, "fieldPath", field::read(fields, "fieldPath")?)
}
