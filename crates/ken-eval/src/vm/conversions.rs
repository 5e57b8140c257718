//! Remembering what a long list or dict became under a type.
//!
//! ```text
//! _port_of = lambda services: [Service], at: int { services[at].port }
//! ports = [_port_of(_decoded, at) for at in range(len(_decoded))]
//! ```
//!
//! Each call would make a `Service` of every dict in `_decoded`. So when one place converts the same collection a
//! second time, the result is kept. That is done only where making the instances again could not be told apart.

use std::rc::{Rc, Weak};

use ken_source::Span;

use super::Vm;
use crate::Result;
use crate::ir::Type;
use crate::value::{Dict, List, Value};

const MOST_KEPT: usize = 8;
/// A shorter collection costs little more to convert again than to find.
const SHORTEST_KEPT: usize = 32;

/// The conversions that made new values last. The latest is first.
#[derive(Default)]
pub struct Conversions(Vec<Conversion>);

struct Conversion {
    source: Source,
    ty: Type,
    site: Span,
    /// The top-level statements under way, which decide what a schema's defaults see of global variables.
    statements: Vec<u32>,
    /// Absent until it is made for the second time.
    result: Option<Value>,
}

/// A collection that changes moves away from its weak pointers, so one that these still point at is unchanged.
enum Source {
    List(Weak<List>),
    Dict(Weak<Dict>),
}

impl Source {
    /// `value`, if it is long and something else holds it too.
    fn of(value: &Value) -> Option<Source> {
        match value {
            Value::List(list) if list.len() >= SHORTEST_KEPT && Rc::strong_count(list) > 1 => {
                Some(Source::List(Rc::downgrade(list)))
            }
            Value::Dict(dict) if dict.len() >= SHORTEST_KEPT && Rc::strong_count(dict) > 1 => {
                Some(Source::Dict(Rc::downgrade(dict)))
            }
            _ => None,
        }
    }

    fn is(&self, value: &Value) -> bool {
        match (self, value) {
            (Source::List(known), Value::List(list)) => known.as_ptr() == Rc::as_ptr(list),
            (Source::Dict(known), Value::Dict(dict)) => known.as_ptr() == Rc::as_ptr(dict),
            _ => false,
        }
    }
}

impl Conversions {
    /// Forgets them all, as a global variable has changed.
    pub fn clear(&mut self) {
        self.0.clear();
    }
}

impl Vm<'_> {
    /// Runs `convert`, which converts the members of `value` for `ty`, unless its result is known.
    #[inline]
    pub(super) fn convert_once(
        &mut self,
        value: &mut Value,
        ty: &Type,
        site: Span,
        convert: impl FnOnce(&mut Self, &mut Value) -> Result<()>,
    ) -> Result<()> {
        let source = Source::of(value).filter(|_| self.tracer.is_none() && !self.packages.keeps_instances());
        let Some(source) = source else { return convert(self, value) };
        let is_repeated = |known: &Conversion| {
            known.source.is(value)
                && known.site == site
                && known.ty.is_surely(ty)
                && known.statements.iter().copied().eq(self.packages.running_statements())
        };
        let earlier = self.conversions.0.iter().position(is_repeated);
        if let Some(result) = earlier.and_then(|at| self.conversions.0[at].result.as_ref()) {
            *value = result.clone();
            return Ok(());
        }
        let printed = self.state.printed.len();
        convert(self, value)?;
        if !source.is(value) && self.state.printed.len() == printed && !self.unsettled.pending {
            let statements = self.packages.running_statements().collect();
            let result = earlier.map(|_| value.clone());
            self.conversions.0.truncate(MOST_KEPT - 1);
            self.conversions.0.insert(0, Conversion { source, ty: ty.clone(), site, statements, result });
        }
        Ok(())
    }
}
