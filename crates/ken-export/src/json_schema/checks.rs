//! From a check to the JSON Schema that takes the same data.
//!
//! A KCL condition is true, false or an error, and an attribute is absent, null or set. So a test of one attribute
//! becomes a table, and `not`, `and` and `or` work row by row. For `replicas?: int`:
//!
//! | `replicas` | `replicas >= 2` | `not replicas` | `replicas >= 2 if replicas`        |
//! |------------|-----------------|----------------|------------------------------------|
//! | absent     | an error        | true           | true                               |
//! | null       | an error        | true           | true                               |
//! | set        | `minimum: 2`    | `enum: [0]`    | `anyOf: [enum: [0], minimum: 2]`   |
//!
//! The rows say whether the property is required, whether it may be null, and which keywords it gets. Tables of
//! different attributes are joined as schemas of the whole object.

use ken::Json;
use ken_source::Str;
use serde_json::json;

use super::atoms::{self, Atom};
use super::logic::{ALWAYS, NEVER, both, either, not, not_null, takes};
use crate::term::{Each, Over, Place, Step, Term, is_truthy};

/// In bytes of JSON. Conditions that may be errors are repeated, which can double a schema with each operator.
const LARGEST: usize = 1 << 16;

type Translated<T> = Result<T, String>;

/// The data for which a condition is true, and that for which it is false. For the rest it is an error.
#[derive(Clone)]
pub struct Outcomes {
    pub holds: Json,
    /// The data for which the condition is false. `None` if it is never an error, and so is false wherever it is not
    /// true.
    fails: Option<Json>,
}

/// A condition's outcomes for each state of one value.
#[derive(Clone)]
pub struct Table {
    pub absent: Outcomes,
    pub null: Outcomes,
    pub set: Outcomes,
}

/// A translated condition.
pub enum Translation {
    /// The condition reads only this attribute.
    Attribute(Str, Table),
    /// The condition reads several attributes, or a quantifier's variable.
    Whole(Table),
}

impl Outcomes {
    fn total(holds: Json) -> Outcomes {
        Outcomes { holds, fails: None }
    }

    /// The same outcome for all data. A `verdict` of `None` is an error.
    fn fixed(verdict: Option<bool>) -> Outcomes {
        verdict
            .map_or(Outcomes { holds: NEVER, fails: Some(NEVER) }, |verdict| Outcomes::total(verdict.into()))
    }

    fn fails(&self) -> Json {
        self.fails.clone().unwrap_or_else(|| not(&self.holds))
    }

    /// The outcome for one value.
    fn at(&self, value: &Json) -> Outcomes {
        let holds = takes(&self.holds, value) == Some(true);
        Outcomes::fixed((holds || takes(&self.fails(), value) == Some(true)).then_some(holds))
    }

    fn negated(self) -> Outcomes {
        Outcomes { holds: self.fails(), fails: self.fails.map(|_| self.holds) }
    }

    /// KCL's `or`, which evaluates the right side only where the left is false.
    fn or(self, right: Outcomes) -> Outcomes {
        if self.holds == ALWAYS {
            return self;
        }
        let is_total = self.fails.is_none() && right.fails.is_none();
        let fails = (!is_total).then(|| both(self.fails(), right.fails()));
        Outcomes { holds: either(self.holds, both(self.fails.unwrap_or(ALWAYS), right.holds)), fails }
    }

    fn and(self, right: Outcomes) -> Outcomes {
        if self.fails() == ALWAYS {
            return self;
        }
        let is_total = self.fails.is_none() && right.fails.is_none();
        let asked = if self.fails.is_none() { ALWAYS } else { self.holds.clone() };
        let fails = (!is_total).then(|| either(self.fails(), both(asked, right.fails())));
        Outcomes { holds: both(self.holds, right.holds), fails }
    }
}

impl Table {
    fn uniform(outcomes: Outcomes) -> Table {
        Table { absent: outcomes.clone(), null: outcomes.clone(), set: outcomes }
    }

    fn negated(self) -> Table {
        Table { absent: self.absent.negated(), null: self.null.negated(), set: self.set.negated() }
    }

    fn join(self, right: Table, join: fn(Outcomes, Outcomes) -> Outcomes) -> Table {
        Table {
            absent: join(self.absent, right.absent),
            null: join(self.null, right.null),
            set: join(self.set, right.set),
        }
    }

    /// One schema for a value that may be null.
    fn present(&self, side: fn(&Outcomes) -> Json) -> Json {
        let set = side(&self.set);
        match (side(&self.null) == ALWAYS, takes(&set, &Json::Null) == Some(true)) {
            (true, false) => either(set, json!({"type": "null"})),
            (false, true) => both(set, not_null()),
            _ => set,
        }
    }

    /// The outcomes for an object that has this table's value under `name`.
    fn as_property(&self, name: &str) -> Outcomes {
        let schema = |side: fn(&Outcomes) -> Json| {
            let presence = if side(&self.absent) == ALWAYS { ALWAYS } else { json!({"required": [name]}) };
            match self.present(side) {
                Json::Bool(true) => presence,
                Json::Bool(false) if presence != ALWAYS => NEVER,
                schema => both(presence, json!({"properties": {name: schema}})),
            }
        };
        let may_be_error = [&self.absent, &self.null, &self.set].iter().any(|row| row.fails.is_some());
        Outcomes {
            holds: schema(|row| row.holds.clone()),
            fails: may_be_error.then(|| schema(Outcomes::fails)),
        }
    }
}

impl Translation {
    /// The table of the object or the variable itself.
    pub fn whole(self) -> Table {
        match self {
            Translation::Attribute(name, table) => Table::uniform(table.as_property(&name)),
            Translation::Whole(table) => table,
        }
    }
}

/// Translates a condition that reads the schema's attributes.
pub fn translate(term: &Term) -> Translated<Translation> {
    translate_for(term, None)
}

/// `variable` is the one thing that the condition may read, inside a quantifier.
fn translate_for(term: &Term, variable: Option<&Str>) -> Translated<Translation> {
    let joined = |left: &Term, right: &Term, join: fn(Outcomes, Outcomes) -> Outcomes| {
        let translation = match (translate_for(left, variable)?, translate_for(right, variable)?) {
            (Translation::Attribute(name, left), Translation::Attribute(other, right)) if name == other => {
                Translation::Attribute(name, left.join(right, join))
            }
            (left, right) => Translation::Whole(left.whole().join(right.whole(), join)),
        };
        let (Translation::Attribute(_, table) | Translation::Whole(table)) = &translation;
        if table.set.holds.to_string().len() + table.set.fails().to_string().len() > LARGEST {
            return Err("its schema would be too large: split it into several checks".to_owned());
        }
        Ok(translation)
    };
    match term {
        Term::Constant(value) => {
            Ok(Translation::Whole(Table::uniform(Outcomes::fixed(Some(is_truthy(value))))))
        }
        Term::And(left, right) => joined(left, right, Outcomes::and),
        Term::Or(left, right) => joined(left, right, Outcomes::or),
        Term::Not(operand) => Ok(match translate_for(operand, variable)? {
            Translation::Attribute(name, table) => Translation::Attribute(name, table.negated()),
            Translation::Whole(table) => Translation::Whole(table.negated()),
        }),
        Term::Each(each) => {
            let unset = Outcomes::fixed(None);
            placed(
                &each.source,
                Table { absent: unset.clone(), null: unset, set: quantified(each)? },
                variable,
            )
        }
        _ => {
            let Atom { place, schema, if_none, if_undefined } = atoms::of(term)?;
            let table = Table {
                absent: Outcomes::fixed(if_undefined),
                null: Outcomes::fixed(if_none),
                set: Outcomes::total(schema),
            };
            placed(place, table, variable)
        }
    }
}

/// The outcomes of `all` or `any` for a list or a dict.
///
/// KCL stops at the first item that decides, so an error in another counts only if that comes earlier. JSON Schema
/// knows no order, and passes over such an error.
fn quantified(each: &Each) -> Translated<Outcomes> {
    let table = translate_for(&each.test, Some(&each.variable))?.whole();
    let side = |side: fn(&Outcomes) -> Json| {
        if each.over == Over::Keys { side(&table.set) } else { table.present(side) }
    };
    let keyword = match each.over {
        Over::Items => "items",
        Over::Keys => "propertyNames",
        Over::Values => "additionalProperties",
    };
    let every = |schema: Json| if schema == ALWAYS { schema } else { json!({keyword: schema}) };
    let some = |schema: Json| {
        if each.over == Over::Items { json!({"contains": schema}) } else { not(&every(not(&schema))) }
    };
    let holds = side(|row| row.holds.clone());
    let fails = side(Outcomes::fails);
    let (holds, fails) = if each.is_all { (every(holds), some(fails)) } else { (some(holds), every(fails)) };
    Ok(Outcomes { holds, fails: Some(fails) })
}

/// Moves the table of the value at `place` out to where the place starts.
fn placed(place: &Place, mut table: Table, variable: Option<&Str>) -> Translated<Translation> {
    if place.variable.as_ref() != variable {
        return Err("JSON Schema cannot compare an item with anything outside it".to_owned());
    }
    let if_none = table.null.clone();
    for (position, Step { attribute, is_safe }) in place.steps.iter().enumerate().rev() {
        if let Some(default) = attribute.default() {
            table.absent = table.set.at(default);
            // In data, null leaves the default as it is.
            table.null = table.absent.clone();
        }
        // The attribute's own schema refuses what it requires and lacks, so any outcome will do there.
        if !attribute.is_optional && table.set.fails.is_none() {
            table.null = table.set.at(&Json::Null);
        }
        if position == 0 && variable.is_none() {
            return Ok(Translation::Attribute(attribute.name.clone(), table));
        }
        let unset = if *is_safe { if_none.clone() } else { Outcomes::fixed(None) };
        table = Table { absent: unset.clone(), null: unset, set: table.as_property(&attribute.name) };
    }
    Ok(Translation::Whole(table))
}
