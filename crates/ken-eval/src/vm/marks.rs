//! Following `Undefined` through text, so that `db.Undefined.svc` can be traced to where it was made.

use ken_source::Span;

use super::Vm;
use crate::Result;
use crate::value::Value;

impl Vm<'_> {
    /// The mark for text that was just made at `span` out of `inputs`.
    #[inline]
    pub(super) fn mark_from<'v>(
        &mut self,
        inputs: impl IntoIterator<Item = &'v Value>,
        span: Span,
    ) -> Result<Option<u32>> {
        if std::mem::take(&mut self.meter.formatted_undefined) {
            self.any_marked = true;
            return Ok(Some(span.start));
        }
        if !self.any_marked {
            return Ok(None);
        }
        self.first_mark(&mut inputs.into_iter(), 0)
    }

    fn first_mark(&mut self, values: &mut dyn Iterator<Item = &Value>, depth: usize) -> Result<Option<u32>> {
        for value in values {
            self.meter.visit(depth)?;
            let mark = match value {
                Value::Str(text) => text.undefined_at(),
                Value::List(list) => self.first_mark(&mut list.iter(), depth + 1)?,
                Value::Dict(dict) => self.first_mark(&mut dict.iter().map(|(_, value)| value), depth + 1)?,
                _ => None,
            };
            if mark.is_some() {
                return Ok(mark);
            }
        }
        Ok(None)
    }
}

/// Puts the mark on a result that still shows the word, or that is `encoded` and so hides it.
#[inline]
pub fn marked(value: Value, mark: Option<u32>, encoded: bool) -> Value {
    match mark {
        Some(mark) => with_mark(&value, mark, encoded, 0),
        None => value,
    }
}

fn with_mark(value: &Value, mark: u32, encoded: bool, depth: usize) -> Value {
    match value {
        Value::Str(text)
            if text.undefined_at().is_none() && (encoded || text.to_lowercase().contains("undefined")) =>
        {
            Value::Str(text.with_undefined_at(mark))
        }
        Value::List(list) if depth == 0 => {
            list.iter().map(|item| with_mark(item, mark, false, 1)).collect::<Vec<_>>().into()
        }
        other => other.clone(),
    }
}
