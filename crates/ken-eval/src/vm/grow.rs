//! Adding to a value in place, once the lambda that holds it has given it up.
//!
//! `lower/last_use` finds the places that a lambda will not read again.

use std::rc::Rc;

use ken_source::{Span, Str};
use ken_syntax::ast::BinaryOp;
use smallvec::SmallVec;

use super::fault::Context;
use super::{Env, Vm};
use crate::Result;
use crate::ir::{Expr, Growth, Kind, Pair, Part, Place, PlaceKey};
use crate::value::{Entry, List, Mark, Value};

/// Copying a shorter string is quicker than growing it.
const SHORTEST_GROWN_TEXT: usize = 256;

/// A part of a config that is evaluated, and not yet added.
enum Addition<'e> {
    Pair(&'e Pair, Entry),
    Spread(Value, Span),
}

/// A key of a [`Place`], as it is now.
enum Member {
    Key(Str),
    Position(usize),
    /// A computed integer, which is a position in a list, or a key where it is formatted.
    Number(usize),
}

fn is_worth_growing(text: &Str) -> bool {
    text.len() >= SHORTEST_GROWN_TEXT && Mark::of(text).is_none()
}

impl Vm<'_> {
    /// Evaluates the operands, releases the places that hold the base, and then adds to it.
    #[inline(never)]
    pub(super) fn eval_growing(&mut self, growth: &Growth, env: Env) -> Result<Value> {
        let expr = &growth.expr;
        if let Some(sum) = self.arithmetic(expr, env, 0) {
            return Ok(Value::Int(sum));
        }
        let Some(base) = expr.kind.base_of_growth() else { return self.eval(expr, env) };
        let value = self.eval(base, env)?;
        match (&expr.kind, value) {
            (Kind::Binary(op, _, right), left) => {
                let (left, right) = self.before_growing(growth, base, left, env, |vm| vm.eval(right, env))?;
                self.binary(*op, left, &right, expr.span)
            }
            (Kind::List(items), Value::List(mut list)) => {
                let mut more = List::new(Vec::new());
                self.add_items(&mut more, &items[1..], env)?;
                self.release(&growth.released, env);
                self.append(&mut list, &more)?;
                Ok(Value::List(list))
            }
            (Kind::Config(config), Value::Dict(dict)) if dict.instance.is_none() => {
                let mut additions = Vec::new();
                let (mut value, ()) = self.before_growing(growth, base, Value::Dict(dict), env, |vm| {
                    vm.eval_additions(&config.parts[1..], &mut additions, env)
                })?;
                if let Value::Dict(dict) = &mut value {
                    let dict = self.unshare(dict)?;
                    for addition in additions {
                        match addition {
                            Addition::Pair(pair, entry) => {
                                _ = self.add_entry(dict, pair, entry).at(pair.span)?
                            }
                            Addition::Spread(more, span) => self.add_spread(dict, more, span)?,
                        }
                    }
                }
                Ok(value)
            }
            (Kind::Text(parts), Value::Str(text)) if is_worth_growing(&text) => {
                let more = self.interpolate(&parts[1..], env, expr.span)?;
                self.release(&growth.released, env);
                self.binary(BinaryOp::Add, Value::Str(text), &more, expr.span)
            }
            (Kind::Call(call), Value::Str(text)) if is_worth_growing(&text) && self.tracer.is_none() => {
                let more = self.format_after_first(call, env, expr.span).at(expr.span)?;
                self.release(&growth.released, env);
                self.binary(BinaryOp::Add, Value::Str(text), &more, expr.span)
            }
            (_, other) => {
                drop(other);
                self.eval(expr, env)
            }
        }
    }

    /// Runs `rest`, which evaluates what is added to `value`, and then releases the places. Returns both operands.
    #[inline]
    fn before_growing<T>(
        &mut self,
        growth: &Growth,
        base: &Expr,
        value: Value,
        env: Env,
        rest: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<(Value, T)> {
        let rereads = growth.rereads_base && matches!(value, Value::Dict(_));
        let held = Some(value).filter(|_| !rereads);
        let rest = rest(self)?;
        let value = held.map_or_else(|| self.eval(base, env), Ok)?;
        self.release(&growth.released, env);
        Ok((value, rest))
    }

    fn eval_additions<'e>(
        &mut self,
        parts: &'e [Part],
        additions: &mut Vec<Addition<'e>>,
        env: Env,
    ) -> Result<()> {
        for part in parts {
            match part {
                Part::Pair(pair) => additions.push(Addition::Pair(pair, self.entry_of(pair, env)?)),
                Part::Spread(source) => {
                    additions.push(Addition::Spread(self.eval_part(source, env)?, source.span))
                }
                Part::Choice(choice) => {
                    self.choose(choice, env, |vm, chosen| vm.eval_additions(chosen, additions, env))?
                }
            }
        }
        Ok(())
    }

    /// Makes `places` `Undefined`. A run that keeps history needs all values.
    #[inline]
    pub(super) fn release(&mut self, places: &[Place], env: Env) {
        for place in places {
            // An unset slot stays so, as its name means something else meanwhile.
            if !self.keeps_history()
                && let Some(value @ (Value::Str(_) | Value::List(_) | Value::Dict(_))) =
                    self.slot(env, place.slot)
            {
                if place.path.is_empty() {
                    *value = Value::Undefined;
                } else {
                    self.release_part(place, env);
                }
            }
        }
    }

    /// Does nothing if another value shares a list or dict on the way.
    #[inline(never)]
    fn release_part(&mut self, place: &Place, env: Env) -> Option<()> {
        // A callee that wrote into a local may have changed a key since it was read.
        if !place.is_fixed() && self.overwritten.iter().any(|slot| *slot >= env.base) {
            return None;
        }
        let members = place.path.iter().map(|key| self.member(key, env));
        let members = members.collect::<Option<SmallVec<[Member; 2]>>>()?;
        let mut value = self.slot(env, place.slot).as_mut()?;
        for member in members {
            value = match (value, member) {
                (Value::List(list), Member::Position(at) | Member::Number(at)) => {
                    Rc::get_mut(list).filter(|list| at < list.len())?.item_mut(at)
                }
                (Value::Dict(dict), member) => {
                    let dict = Rc::get_mut(dict)?;
                    let at = match member {
                        Member::Key(key) => dict.position(&key),
                        Member::Position(_) => None,
                        Member::Number(number) => dict.position(&number.to_string().into()),
                    };
                    &mut dict.entry_mut(at?).value
                }
                _ => return None,
            };
        }
        *value = Value::Undefined;
        Some(())
    }

    fn member(&self, key: &PlaceKey, env: Env) -> Option<Member> {
        let holder = match key {
            PlaceKey::Field(name) => return Some(Member::Key(name.clone())),
            PlaceKey::Position(at) => return Some(Member::Position(*at)),
            PlaceKey::Held(holder) => holder,
        };
        let local = self.slots[env.base + holder.slot as usize].as_ref()?;
        let held = holder.path.iter().try_fold(local, |value, key| match key {
            PlaceKey::Field(name) => value.as_dict()?.lookup(name),
            PlaceKey::Position(at) => value.as_list()?.get(*at),
            PlaceKey::Held(_) => None,
        });
        match held? {
            Value::Str(key) => Some(Member::Key(key.clone())),
            Value::Int(number) => (*number).try_into().ok().map(Member::Number),
            _ => None,
        }
    }

    /// Copies the list first if something else holds it.
    pub(super) fn append(&mut self, list: &mut Rc<List>, more: &List) -> Result<()> {
        let copied = if Rc::strong_count(list) > 1 { list.len() } else { 0 };
        self.meter.reserve(copied + more.len(), size_of::<Value>())?;
        Rc::make_mut(list).extend(more);
        Ok(())
    }
}
