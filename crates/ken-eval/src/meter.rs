//! Budgets. They count work, never time, so the verdict is the same on every machine.

use ken_source::{Diagnostic, gauge};
use serde::{Deserialize, Serialize};

use crate::value::Flaw;
use crate::{Error, Result, codes};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Limits {
    /// Units of work: about one for each expression, list item or dict entry, and for each 16 bytes of text.
    pub steps: u64,
    /// Bytes that values hold at one time.
    pub memory: usize,
    /// Calls, instances and reads of other variables that are under way at one time.
    pub depth: usize,
    /// Bytes of output.
    pub output: usize,
}

impl Limits {
    /// Lists and dicts inside one another, in a value that is compared, merged or printed.
    pub const VALUE_NESTING: usize = 1000;
}

impl Default for Limits {
    fn default() -> Limits {
        Limits { steps: 200_000_000, memory: 512 << 20, depth: 10_000, output: 128 << 20 }
    }
}

/// What is left of the budgets.
#[derive(Debug)]
pub struct Meter {
    limits: Limits,
    steps_left: u64,
    memory_ceiling: usize,
    /// Set by whatever writes a flaw, such as `None`, into a text. The evaluator takes it, and marks that text.
    pub(crate) written_flaw: Option<Flaw>,
}

impl Meter {
    pub fn new(limits: Limits) -> Meter {
        let memory_ceiling = gauge::held().saturating_add(limits.memory);
        Meter { limits, steps_left: limits.steps, memory_ceiling, written_flaw: None }
    }

    pub fn limits(&self) -> Limits {
        self.limits
    }

    /// Pays for `count` units of work, and checks the memory that values hold.
    #[inline]
    pub fn steps(&mut self, count: usize) -> Result<()> {
        match self.steps_left.checked_sub(count as u64) {
            Some(left) => self.steps_left = left,
            None => return Err(exceeded("step", self.limits.steps, "--max-steps")),
        }
        self.room_for(0)
    }

    /// Pays for one unit of work that makes nothing.
    #[inline]
    pub fn tick(&mut self) -> Result<()> {
        if self.steps_left == 0 {
            return self.steps(1);
        }
        self.steps_left -= 1;
        Ok(())
    }

    /// Pays for reading or writing `bytes` of text.
    #[inline]
    pub fn scan(&mut self, bytes: usize) -> Result<()> {
        self.steps(bytes / 16 + 1)
    }

    /// Pays for comparing or looking up `text`, which is much quicker than making it.
    #[inline]
    pub fn glance(&mut self, text: &str) -> Result<()> {
        if text.len() < 256 { Ok(()) } else { self.steps(text.len() / 256) }
    }

    /// Pays for `count` things of `size` bytes, before they are made.
    #[inline]
    pub fn reserve(&mut self, count: usize, size: usize) -> Result<()> {
        let bytes = count.saturating_mul(size);
        self.room_for(bytes)?;
        self.scan(bytes)
    }

    /// Checks that a buffer of `bytes`, which is not yet a value, fits beside the values.
    #[inline]
    pub fn room_for(&self, bytes: usize) -> Result<()> {
        if gauge::held().saturating_add(bytes) > self.memory_ceiling {
            return Err(exceeded("memory", self.limits.memory as u64, "--max-memory"));
        }
        Ok(())
    }

    /// Pays for a visit to a value that lies `depth` levels inside another.
    #[inline]
    pub fn visit(&mut self, depth: usize) -> Result<()> {
        if depth > Limits::VALUE_NESTING {
            return Err(nested_too_deeply());
        }
        self.steps(1)
    }

    #[inline]
    pub fn check_depth(&self, depth: usize) -> Result<()> {
        if depth > self.limits.depth {
            return Err(exceeded("depth", self.limits.depth as u64, "--max-depth"));
        }
        Ok(())
    }

    #[inline]
    pub fn check_output(&self, bytes: usize) -> Result<()> {
        if bytes > self.limits.output {
            return Err(exceeded("output", self.limits.output as u64, "--max-output"));
        }
        Ok(())
    }
}

#[cold]
fn exceeded(budget: &str, limit: u64, flag: &str) -> Error {
    Diagnostic::error(codes::BUDGET_EXCEEDED, format!("the program went past its {budget} budget of {limit}"))
        .hint(format!("if it really needs more, raise the limit with {flag}"))
        .into()
}

#[cold]
fn nested_too_deeply() -> Error {
    let message = format!("a value is nested deeper than the limit of {} levels", Limits::VALUE_NESTING);
    Diagnostic::error(codes::BUDGET_EXCEEDED, message).hint("keep the data flat, in a list or a dict").into()
}
