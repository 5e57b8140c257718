//! The compiled expressions of one admission policy, and their verdict on one request.

use ken_object::json::{list, text};
use ken_source::FieldPath;
use serde_json::Value;

use crate::custom::cel::Failure;
use crate::custom::cel::policy::{Data, Expression, Inputs, Variables};

/// The server's limits on the cost of all a policy's conditions, and of all its validations.
const CONDITIONS_BUDGET: u64 = 2_500_000;
const VALIDATIONS_BUDGET: u64 = 10_000_000;
const LONGEST_MESSAGE: usize = 5 << 10;
const LONGEST_SHOWN_EXPRESSION: usize = 200;

/// A compiled ValidatingAdmissionPolicy.
pub(in crate::admission) struct Policy {
    /// Whether an expression that has no result refuses the request: `failurePolicy: Fail`.
    pub(super) fails_closed: bool,
    variables: Variables,
    conditions: Vec<Check>,
    validations: Vec<Check>,
    annotations: Vec<Check>,
}

/// A match condition, a validation or an audit annotation.
pub(super) struct Check {
    source: String,
    expression: Expression,
    message: String,
    message_expression: Option<Expression>,
}

/// A reason why a policy does not accept a request.
pub(super) enum Objection<'a> {
    False(&'a Check),
    /// The expression has no result, and the policy fails closed.
    Broken(&'a Check),
    BrokenAnnotation(&'a Check),
    /// ken cannot evaluate the expression. The text says why.
    Unknown(String),
}

#[derive(Default)]
pub(super) struct Outcome<'a> {
    pub objections: Vec<Objection<'a>>,
    /// Why the policy's conditions may not hold, in which case the objections do not count.
    pub doubt: Option<String>,
}

impl Policy {
    pub(super) fn compile(policy: &Value) -> Policy {
        let spec = &policy["spec"];
        let mut variables = Variables::default();
        for variable in list(&spec["variables"]) {
            let expression = variables.compile(text(&variable["expression"]));
            variables.declare(text(&variable["name"]), expression);
        }
        let checks = |key: &str, field: &str| {
            let compile = |item: &Value| Check {
                source: text(&item[field]).to_owned(),
                expression: variables.compile(text(&item[field])),
                message: text(&item["message"]).trim().to_owned(),
                message_expression: item["messageExpression"]
                    .as_str()
                    .map(|source| variables.compile(source)),
            };
            list(&spec[key]).iter().map(compile).collect()
        };
        Policy {
            fails_closed: spec["failurePolicy"] != "Ignore",
            conditions: checks("matchConditions", "expression"),
            validations: checks("validations", "expression"),
            annotations: checks("auditAnnotations", "valueExpression"),
            variables,
        }
    }

    pub(super) fn run(&self, inputs: &Inputs) -> Outcome<'_> {
        // The server does not give `namespaceObject` to match conditions.
        let of_conditions = Inputs { namespace: Data::NULL, ..inputs.clone() };
        let mut outcome = Outcome::default();
        let mut is_broken = false;
        for objection in self.objections(&self.conditions, &of_conditions, CONDITIONS_BUDGET) {
            match objection {
                Objection::False(_) => return Outcome::default(),
                Objection::Unknown(reason) => outcome.doubt = Some(reason),
                broken => {
                    is_broken = true;
                    outcome.objections.push(broken);
                }
            }
        }
        if !is_broken {
            outcome.objections = self.objections(&self.validations, inputs, VALIDATIONS_BUDGET);
            outcome.objections.extend(self.broken_annotations(inputs));
        }
        if !self.fails_closed {
            outcome
                .objections
                .retain(|objection| matches!(objection, Objection::False(_) | Objection::Unknown(_)));
        }
        outcome
    }

    /// Runs `checks` within one budget. If the budget runs out, the server discards the earlier results.
    fn objections<'a>(&self, checks: &'a [Check], inputs: &Inputs, budget: u64) -> Vec<Objection<'a>> {
        self.variables.evaluate(inputs, |evaluation| {
            let mut objections = Vec::new();
            for check in checks {
                match evaluation.holds(&check.expression) {
                    _ if evaluation.cost() > budget => return vec![Objection::Broken(check)],
                    Ok(true) => {}
                    Ok(false) => objections.push(Objection::False(check)),
                    Err(Failure::Unsupported(reason)) => objections.push(Objection::Unknown(reason)),
                    Err(_) => objections.push(Objection::Broken(check)),
                }
            }
            objections
        })
    }

    /// An annotation only goes to the audit log, so one whose value is not known here is no objection.
    fn broken_annotations(&self, inputs: &Inputs) -> Vec<Objection<'_>> {
        self.variables.evaluate(inputs, |evaluation| {
            let is_broken = |check: &&Check| {
                !matches!(evaluation.text(&check.expression), Ok(_) | Err(Failure::Unsupported(_)))
            };
            self.annotations.iter().filter(is_broken).map(Objection::BrokenAnnotation).collect()
        })
    }

    /// The policy's message for a validation that is false.
    pub(super) fn message(&self, check: &Check, inputs: &Inputs) -> String {
        let computed = check.message_expression.as_ref().and_then(|expression| {
            self.variables.evaluate(inputs, |evaluation| evaluation.text(expression)).ok().flatten()
        });
        let is_usable = |message: &String| {
            (1..=LONGEST_MESSAGE).contains(&message.len()) && !message.contains(['\n', '\r'])
        };
        let mut candidates = computed.into_iter().chain([check.message.clone()]);
        candidates.find(is_usable).unwrap_or_else(|| format!("`{}` is false", check.shown()))
    }

    /// Why an expression has no result, after the message of its validation.
    pub(super) fn cause_of_failure(&self, check: &Check, inputs: &Inputs) -> String {
        let cause = match self.variables.evaluate(inputs, |evaluation| evaluation.holds(&check.expression)) {
            Err(Failure::Error(cause)) => cause,
            Err(Failure::NoOverload) => "a value has a type that the expression does not expect".to_owned(),
            Err(Failure::TooCostly) => "it costs more than the server allows".to_owned(),
            _ => "an expression has no result".to_owned(),
        };
        if check.message.is_empty() { cause } else { format!("{} ({cause})", check.message) }
    }

    /// The paths in the object that `check` and the policy's match conditions may read.
    pub(super) fn reads(&self, check: &Check) -> Vec<FieldPath> {
        self.variables.reads(self.conditions.iter().chain([check]).map(|check| &check.expression))
    }

    /// The field of the object that an expression reads last.
    pub(super) fn last_read(&self, check: &Check, inputs: &Inputs) -> FieldPath {
        self.variables.last_read(&check.expression, inputs)
    }
}

impl Check {
    /// The expression on one line, and cut if it is long.
    pub fn shown(&self) -> String {
        let line = self.source.split_whitespace().collect::<Vec<_>>().join(" ");
        match &line[..line.floor_char_boundary(LONGEST_SHOWN_EXPRESSION)] {
            start if start.len() < line.len() => format!("{start}..."),
            _ => line,
        }
    }
}
