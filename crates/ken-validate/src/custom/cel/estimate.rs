//! The server's estimate of the most that a rule can cost. It refuses a CRD whose rules might cost too much,
//! so this follows its arithmetic, blind spots included.
//!
//! The estimate multiplies the cost of a loop's body by the most items that the schema allows. For
//!
//! ```text
//! self.all(name, name.startsWith('a'))
//! ```
//!
//! a list with `maxItems: 10` pays for ten rounds. A list without `maxItems` pays for as many items as fit in a
//! request.

use super::ast::{Access, Expr, Form, Loop, LoopKind};
use super::declaration::Declaration;
use super::library::{Price, quarter, tenth};
use super::types::Type;
use super::value::Value;
use crate::KubeVersion;

const UNKNOWN: u64 = u64::MAX;

pub(super) fn worst_cost(root: &Expr, subject: &Declaration, release: KubeVersion) -> u64 {
    let variable = Estimate { place: Place::In(subject), ..Estimate::default() };
    Estimator { subject, release, variables: vec![variable, variable] }.estimate(root).cost
}

/// Where in the schema a value comes from.
#[derive(Clone, Copy, Default)]
enum Place<'a> {
    #[default]
    Computed,
    In(&'a Declaration),
    /// The key of a map, which the server takes to be empty.
    MapKey,
    Lost,
}

#[derive(Clone, Copy, Default)]
struct Estimate<'a> {
    cost: u64,
    size: Option<u64>,
    place: Place<'a>,
    /// The sizes of the keys and of the values, for a collection that the rule builds.
    entry_sizes: Option<(u64, u64)>,
}

impl Estimate<'_> {
    fn of(cost: u64, size: Option<u64>) -> Self {
        Estimate { cost, size, ..Estimate::default() }
    }

    fn max_size(&self) -> u64 {
        self.size.unwrap_or(UNKNOWN)
    }

    fn entry_sizes_with(&self, other: &Self) -> Option<(u64, u64)> {
        let (ours, theirs) = self.entry_sizes.zip(other.entry_sizes)?;
        Some((ours.0.max(theirs.0), ours.1.max(theirs.1)))
    }
}

impl Place<'_> {
    fn size(self, release: KubeVersion) -> Option<u64> {
        match self {
            Place::In(Declaration { max_name_size: Some(size), .. }) if release.minor() >= 37 => Some(*size),
            Place::In(declaration) => Some(declaration.max_size),
            Place::MapKey => Some(0),
            Place::Computed | Place::Lost => None,
        }
    }
}

fn sum(costs: impl IntoIterator<Item = u64>) -> u64 {
    costs.into_iter().fold(0, u64::saturating_add)
}

fn is_scalar(ty: &Type) -> bool {
    match ty {
        Type::Optional(inner) => is_scalar(inner),
        _ => matches!(
            ty,
            Type::Bool | Type::Int | Type::Uint | Type::Double | Type::Duration | Type::Timestamp
        ),
    }
}

struct Estimator<'a> {
    subject: &'a Declaration,
    release: KubeVersion,
    variables: Vec<Estimate<'a>>,
}

impl<'a> Estimator<'a> {
    /// The server reads the first step from a computed value as if it were `self`.
    fn step(&self, from: Place<'a>, next: impl FnOnce(&'a Declaration) -> Option<Place<'a>>) -> Place<'a> {
        match from {
            Place::Computed => Place::In(self.subject),
            Place::In(declaration) => next(declaration).unwrap_or(Place::Lost),
            Place::MapKey | Place::Lost => Place::Lost,
        }
    }

    fn element(&self, from: Place<'a>) -> Place<'a> {
        self.step(from, |declaration| declaration.element.as_deref().map(Place::In))
    }

    fn estimate(&mut self, expr: &Expr) -> Estimate<'a> {
        let mut estimate = match &expr.form {
            Form::Literal(Value::Type(_)) | Form::Name(_) | Form::Declared(_) => {
                Estimate::of(1, Some(self.subject.max_size))
            }
            Form::Literal(value) => Estimate::of(0, Some(value.size() as u64)),
            Form::Variable(slot) => {
                let variable = self.variables[*slot];
                let size =
                    variable.place.size(self.release).or(is_scalar(&expr.ty).then_some(1)).or(variable.size);
                Estimate { cost: 1, size, ..variable }
            }
            // The server finds no size for a field that is named by a bare keyword.
            Form::Select { operand, field, how, is_bare_keyword } => {
                self.select(operand, (!is_bare_keyword).then_some(field), *how)
            }
            Form::Index { operand, index, is_optional } => {
                let container = self.estimate(operand);
                let cost = sum([container.cost, self.estimate(index).cost, 1]);
                if *is_optional || matches!(operand.ty, Type::Optional(_)) {
                    Estimate::of(cost, None)
                } else {
                    let size = container.entry_sizes.map(|(_, value)| value);
                    Estimate { cost, size, place: self.element(container.place), entry_sizes: None }
                }
            }
            Form::Call { arguments, candidates, .. } => {
                let operands: Vec<_> = arguments.iter().map(|argument| self.estimate(argument)).collect();
                let mut worst = Estimate::default();
                for next in candidates.iter().map(|function| self.call(function.price, arguments, &operands))
                {
                    worst =
                        Estimate { cost: worst.cost.max(next.cost), size: worst.size.max(next.size), ..next };
                }
                Estimate {
                    cost: sum(operands.iter().map(|operand| operand.cost).chain([worst.cost])),
                    ..worst
                }
            }
            Form::Logic { terms, .. } => {
                Estimate::of(sum(terms.iter().map(|term| self.estimate(term).cost)), None)
            }
            Form::Choice(parts) => {
                let [condition, first, second] = parts.each_ref().map(|part| self.estimate(part));
                let cost = condition.cost.saturating_add(first.cost.max(second.cost));
                let size = Some(first.max_size().max(second.max_size()));
                Estimate { entry_sizes: first.entry_sizes_with(&second), ..Estimate::of(cost, size) }
            }
            Form::List(items) => {
                let (cost, largest) = self.all_of(items.iter().map(|item| &item.value));
                let list = Estimate::of(cost.saturating_add(10), Some(items.len() as u64));
                Estimate { entry_sizes: Some((1, largest)), ..list }
            }
            Form::Map(entries) => {
                let (key_cost, largest_key) = self.all_of(entries.iter().map(|(key, _)| key));
                let (value_cost, largest_value) = self.all_of(entries.iter().map(|(_, item)| &item.value));
                let map = Estimate::of(sum([key_cost, value_cost, 30]), Some(entries.len() as u64));
                Estimate { entry_sizes: Some((largest_key, largest_value)), ..map }
            }
            Form::Loop(the_loop) => self.in_loop(the_loop),
        };
        estimate.size =
            estimate.size.or(estimate.place.size(self.release)).or(is_scalar(&expr.ty).then_some(1));
        estimate
    }

    /// The total cost and the largest size.
    fn all_of<'e>(&mut self, operands: impl Iterator<Item = &'e Expr>) -> (u64, u64) {
        let estimates = operands.map(|operand| self.estimate(operand));
        estimates
            .fold((0, 0), |(cost, size), next| (next.cost.saturating_add(cost), next.max_size().max(size)))
    }

    fn select(&mut self, operand: &Expr, field: Option<&str>, how: Access) -> Estimate<'a> {
        let container = self.estimate(operand);
        if how != Access::Plain {
            return Estimate::of(container.cost.saturating_add(u64::from(how == Access::Optional)), None);
        }
        let place = self.step(container.place, |declaration| match &declaration.ty {
            Type::Object(fields) => fields.get(field?).map(Place::In),
            _ => None,
        });
        let own_cost = u64::from(matches!(operand.ty, Type::Map(..) | Type::Object(_)));
        Estimate { cost: container.cost.saturating_add(own_cost), place, ..Estimate::default() }
    }

    /// The cost of a call without that of its arguments.
    fn call(&self, price: Price, arguments: &[Expr], operands: &[Estimate<'a>]) -> Estimate<'a> {
        let size = |index: usize| operands.get(index).map_or(0, Estimate::max_size);
        let literal = |index: usize| match arguments.get(index).map(|argument| &argument.form) {
            Some(Form::Literal(value)) => Some(value),
            _ => None,
        };
        let item_size = || match operands.first().map(|list| list.place) {
            Some(place @ Place::In(_)) => self.element(place).size(self.release).unwrap_or(UNKNOWN),
            _ => UNKNOWN,
        };
        let twice = |size: u64| tenth(size.saturating_mul(2));
        let search = || tenth(size(0).saturating_add(1)).saturating_mul(quarter(size(1)));
        let both = size(0).saturating_add(size(1));
        let (cost, result_size) = match price {
            Price::Unit | Price::Copy | Price::Search => (1, None),
            Price::Dyn => return Estimate { cost: 1, place: Place::Computed, ..operands[0] },
            Price::ListConcat => {
                let entry_sizes = operands[0].entry_sizes_with(&operands[1]);
                return Estimate { entry_sizes, ..Estimate::of(1, Some(both)) };
            }
            Price::Equality if arguments[0].ty == Type::Opaque("URL") => {
                (tenth(operands[1].size.unwrap_or(1)), None)
            }
            Price::Equality if matches!(arguments[0].ty, Type::Opaque(_)) => (1, None),
            Price::Equality | Price::Inequality | Price::Order => (tenth(size(0).min(size(1))), None),
            Price::Concat => (tenth(both), Some(both)),
            Price::InList => (size(1), None),
            Price::Affix => (tenth(size(1)), None),
            Price::Contains => (tenth(size(0)).saturating_mul(tenth(size(1))), None),
            Price::Matches => (search(), None),
            Price::Find | Price::FindAll => (search(), Some(size(0))),
            Price::Scan => (tenth(size(0)), None),
            Price::ScanTwice => (twice(size(0)), None),
            Price::Rewrite(growth) => (tenth(size(0)), Some(size(0).saturating_mul(growth))),
            Price::Replace => {
                let shortest = literal(1).map_or(0, |old| old.size() as u64);
                let replacement = size(2);
                let result = match shortest {
                    0 => size(0).saturating_add(1).saturating_mul(replacement).saturating_add(size(0)),
                    _ if replacement <= shortest => size(0),
                    _ => size(0).div_ceil(shortest).saturating_mul(replacement),
                };
                (twice(size(0)), Some(result))
            }
            Price::Split => match literal(2) {
                Some(Value::Int(limit)) => (twice(size(0)), Some(limit.cast_unsigned())),
                _ => (twice(size(0)), Some(size(0))),
            },
            Price::Join => {
                let separators = size(1).saturating_mul(size(0).saturating_sub(1));
                let result = size(0).saturating_mul(item_size()).saturating_add(separators);
                (tenth(result), Some(result))
            }
            Price::Traverse => match &arguments[0].ty {
                Type::List(item) if matches!(**item, Type::Text | Type::Bytes) => {
                    (size(0).saturating_mul(tenth(item_size()).saturating_add(1)), None)
                }
                Type::List(_) => (size(0), None),
                _ => (tenth(size(0)), None),
            },
            Price::Pairs(factor) => {
                let other = if operands.len() > 1 { size(1) } else { size(0) };
                (size(0).saturating_mul(other).saturating_mul(factor).saturating_add(1), None)
            }
            Price::Validate => (tenth(size(1)).saturating_mul(32), None),
            Price::Network(base) if arguments[1].ty == Type::Text => {
                (tenth(size(1)).saturating_add(base), None)
            }
            Price::Network(base) => (base, None),
        };
        Estimate::of(cost, result_size)
    }

    fn in_loop(&mut self, the_loop: &Loop) -> Estimate<'a> {
        let range = self.estimate(&the_loop.range);
        let is_list = matches!(the_loop.range.ty, Type::List(_));
        let is_over_optional = matches!(the_loop.kind, LoopKind::OptMap | LoopKind::OptFlatMap);
        let key_place = self.step(range.place, |declaration| {
            matches!(declaration.ty, Type::Map(..)).then_some(Place::MapKey)
        });
        let variable = |place, size| Estimate { place, size, ..Estimate::default() };
        let key = variable(key_place, range.entry_sizes.map(|sizes| sizes.0));
        let value = variable(self.element(range.place), range.entry_sizes.map(|sizes| sizes.1));
        let outer = self.variables.len();
        match the_loop.variables.len() {
            _ if is_over_optional => self.variables.push(Estimate::default()),
            1 => self.variables.push(if is_list { value } else { key }),
            _ => self.variables.extend([key, value]),
        }
        let filter_cost = the_loop.filter.as_ref().map_or(0, |filter| self.estimate(filter).cost);
        let body = self.estimate(&the_loop.body);
        self.variables.truncate(outer);

        let rounds =
            range.max_size().saturating_mul(sum([filter_cost, body.cost, the_loop.kind.round_cost()]));
        let with_setup = |setup: u64, size| Estimate::of(sum([range.cost, rounds, setup]), Some(size));
        match the_loop.kind {
            LoopKind::All | LoopKind::Exists => with_setup(1, 1),
            LoopKind::ExistsOne => with_setup(2, 1),
            LoopKind::Collect | LoopKind::SortBy => {
                Estimate { entry_sizes: Some((1, body.max_size())), ..with_setup(11, range.max_size()) }
            }
            LoopKind::TransformMap | LoopKind::TransformMapEntry => with_setup(31, range.max_size()),
            LoopKind::OptMap => Estimate::of(sum([range.cost, range.cost, body.cost, 13]), None),
            LoopKind::OptFlatMap => Estimate::of(sum([range.cost, range.cost, body.cost, 12]), None),
        }
    }
}
