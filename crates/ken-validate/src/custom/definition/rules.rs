//! The parts of a schema that must be run to be judged: its CEL rules and its defaults.

use serde_json::Value;

use super::keywords::RULES;
use crate::custom::cel::{CompileError, CompiledRule, Declaration, MAX_REQUEST_BYTES};
use crate::custom::place::Place;
use crate::custom::rules::{self, Old};
use crate::custom::schema::{Additional, Count, Kind, ListType, Rule, Schema};
use crate::custom::{shape, values};
use crate::node::Node;
use crate::{Fault, KubeVersion, Report, codes};

const RULE_ESTIMATE_LIMIT: u64 = 10_000_000;
const SCHEMA_ESTIMATE_LIMIT: u64 = 100_000_000;
const REASONS: [&str; 4] =
    ["FieldValueDuplicate", "FieldValueForbidden", "FieldValueInvalid", "FieldValueRequired"];
const SET_LIMITS: &str =
    "add `maxItems`, `maxProperties` and `maxLength` to what the rules read, and to the lists around it";

pub(super) fn check(written: Node<'_>, schema: &Schema, release: KubeVersion) {
    let mut walk = Walk { release, total_estimate: 0 };
    walk.schema(
        written,
        schema,
        Position { occurrences: Some(1), has_old_self: true, is_metadata: false, has_defaults: true },
    );
    if walk.total_estimate > SCHEMA_ESTIMATE_LIMIT {
        written.report(too_costly(
            written,
            "has rules that together",
            walk.total_estimate,
            SCHEMA_ESTIMATE_LIMIT,
        ));
    }
}

struct Walk {
    release: KubeVersion,
    /// The summed cost estimates of the rules that are within their own limit.
    total_estimate: u64,
}

#[derive(Clone, Copy)]
struct Position {
    /// How many values of one object can be here, if the lists and maps above have limits.
    occurrences: Option<u64>,
    /// Whether an update's value here can be matched with the stored one.
    has_old_self: bool,
    is_metadata: bool,
    /// The server does not look at defaults below `additionalProperties`.
    has_defaults: bool,
}

impl Walk {
    fn schema(&mut self, written: Node<'_>, schema: &Schema, position: Position) {
        if let Some(default) = &schema.default
            && position.has_defaults
        {
            self.default(written.get("default"), default, schema, position);
        }
        for (node, rule) in written.get(RULES).items().zip(&schema.rules) {
            wording(node, schema);
            match schema.declaration() {
                Some(subject) if !rule.source.trim().is_empty() => self.rule(node, rule, subject, position),
                Some(_) => node.get("rule").missing("is required"),
                None => {
                    node.refuse(codes::INVALID_RULE, "is on a value that has no type, which CEL cannot see")
                }
            }
        }
        let times =
            |count: Count| Some(position.occurrences?.saturating_mul(u64::try_from(count.max?).unwrap_or(0)));
        let is_map = schema.kind == Kind::Object && !matches!(schema.additional, Additional::Unset);
        let occurrences = if is_map { times(schema.property_count) } else { position.occurrences };
        for (name, property) in &schema.properties {
            let is_metadata = position.is_metadata || (schema.is_resource && name == "metadata");
            self.schema(
                written.get("properties").get(name),
                property,
                Position { occurrences, is_metadata, ..position },
            );
        }
        if let Some(values) = schema.map_values() {
            self.schema(
                written.get("additionalProperties"),
                values,
                Position { occurrences, has_defaults: false, ..position },
            );
        }
        if let Some(items) = &schema.items {
            let has_old_self = position.has_old_self && matches!(schema.list_type, ListType::Map(_));
            self.schema(
                written.get("items"),
                items,
                Position { occurrences: times(schema.item_count), has_old_self, ..position },
            );
        }
    }

    /// A default must be valid as it stands, without the defaults of its own fields.
    fn default(&self, node: Node<'_>, default: &Value, schema: &Schema, position: Position) {
        let mut report = Report::default();
        let at = Place::Field(&Place::Root, "default");
        if !position.is_metadata {
            shape::check(default, schema, at, self.release, &mut report);
            report.faults.retain(|fault| fault.code == codes::UNKNOWN_FIELD);
            let dropped = std::mem::take(&mut report.unchecked).into_iter();
            report.faults.extend(
                dropped.map(|fault| {
                    Fault::new(codes::UNKNOWN_FIELD, fault.path, "the schema has no such field")
                }),
            );
        }
        values::check(default, schema, at, self.release, &mut report);
        report.faults.retain(|fault| fault.code != codes::DUPLICATE_ENTRY);
        for old in [Old::Unchanged, Old::Absent] {
            if report.faults.is_empty() {
                rules::check(default, schema, at, old, &mut report);
            }
        }
        for mut fault in report.faults {
            fault.path.0.remove(0);
            node.report(fault);
        }
    }

    fn rule(&mut self, node: Node<'_>, rule: &Rule, subject: &Declaration, position: Position) {
        let Some(condition) = self.compiled(node.get("rule"), rule.condition(subject)) else { return };
        let occurrences = position.occurrences.unwrap_or(MAX_REQUEST_BYTES / (subject.min_json + 1));
        self.add_estimate(
            node.get("rule"),
            condition.estimate(subject, self.release).saturating_mul(occurrences),
        );
        if !condition.uses_old_self {
            node.get("optionalOldSelf").forbidden("on a rule that does not use `oldSelf`");
        } else if !position.has_old_self {
            let predicate =
                "cannot use `oldSelf` inside a list whose `x-kubernetes-list-type` is not \"map\"";
            node.get("rule").refuse(codes::INVALID_RULE, predicate);
        }
        if let Some(source) = node.get("messageExpression").filled().if_set() {
            let message = CompiledRule::message(source.text(), subject, rule.old_self_is_optional);
            if let Some(message) = self.compiled(source, &message) {
                self.add_estimate(source, message.estimate(subject, self.release));
            }
        }
    }

    fn compiled<'p>(
        &self,
        source: Node<'_>,
        program: &'p Result<CompiledRule, CompileError>,
    ) -> Option<&'p CompiledRule> {
        let reason = match program {
            // A new CRD must also work after a rollback, so it has the previous release's library.
            Ok(program) if program.since < self.release.minor() => return Some(program),
            Ok(program) => format!(
                "it uses a function that new CRDs can use only from Kubernetes 1.{}",
                program.since + 1
            ),
            Err(error) => error.describe(source.text()),
        };
        source.report(source.fault(codes::INVALID_RULE, &format!("does not compile: {reason}")));
        None
    }

    fn add_estimate(&mut self, source: Node<'_>, estimate: u64) {
        if estimate > RULE_ESTIMATE_LIMIT {
            source.report(too_costly(source, "is an expression that", estimate, RULE_ESTIMATE_LIMIT));
        } else {
            self.total_estimate += estimate;
        }
    }
}

fn too_costly(node: Node<'_>, lead: &str, estimate: u64, limit: u64) -> Fault {
    let found = if estimate == u64::MAX { "no bound".to_owned() } else { estimate.to_string() };
    let fault = node.fault(codes::INVALID_RULE, &format!("{lead} could cost too much"));
    fault.with_mismatch(format!("an estimated cost of at most {limit}"), found).with_hint(SET_LIMITS)
}

fn wording(rule: Node<'_>, schema: &Schema) {
    let spans_lines = |node: Node<'_>| node.text().trim().contains(['\n', '\r']);
    let message = rule.get("message");
    if message.is_filled() && (message.text().trim().is_empty() || spans_lines(message)) {
        message.invalid("must be one line of text");
    } else if spans_lines(rule.get("rule")) {
        message.required_when("when the rule has line breaks");
    }
    rule.get("reason").one_of(&REASONS);
    let path = rule.get("fieldPath");
    if schema.follow(path.text()).is_none() {
        path.refuse(codes::DANGLING_REFERENCE, "names no field below the rule");
    }
}
