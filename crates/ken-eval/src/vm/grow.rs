//! The last expression of a lambda, when it adds to one of the lambda's locals.
//!
//! The local is given up once all else is evaluated, so its value can grow in place and a reducer is linear.

use std::rc::Rc;

use super::fault::Context;
use super::{Env, Vm};
use crate::Result;
use crate::ir::{Expr, Kind, Part, Slot};
use crate::value::{List, Value};

impl Vm<'_> {
    /// `expr` is `local + right`, `local | right`, `[*local, ...]` or `{**local, ...}`.
    #[inline(never)]
    pub(super) fn eval_growing(&mut self, local: Slot, expr: &Expr, env: Env) -> Result<Value> {
        match (&expr.kind, self.slot(env, local).clone().unwrap_or_default()) {
            (Kind::Binary(op, _, right), left) => {
                let right = self.eval(right, env)?;
                *self.slot(env, local) = None;
                self.binary(*op, left, &right, expr.span)
            }
            (Kind::List(items), Value::List(mut list)) => {
                let mut more = List::new(Vec::new());
                self.add_items(&mut more, &items[1..], env)?;
                *self.slot(env, local) = None;
                self.append(&mut list, &more)?;
                Ok(Value::List(list))
            }
            (Kind::Config(config), Value::Dict(mut dict)) if dict.instance.is_none() => {
                let pairs = config.parts.iter().filter_map(|part| match part {
                    Part::Pair(pair) => Some(pair),
                    _ => None,
                });
                let entries = pairs.map(|pair| Ok((pair, self.entry_of(pair, env)?)));
                let entries = entries.collect::<Result<Vec<_>>>()?;
                *self.slot(env, local) = None;
                let grown = self.unshare(&mut dict)?;
                for (pair, entry) in entries {
                    self.add_entry(grown, pair, entry).at(pair.span)?;
                }
                Ok(Value::Dict(dict))
            }
            _ => self.eval(expr, env),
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
