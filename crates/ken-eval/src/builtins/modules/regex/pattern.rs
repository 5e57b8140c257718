//! A compiled pattern, whose searches pay for their work.
//!
//! A [`Scanner`] runs a regular pattern and counts exactly, but finds only where a match ends. The full engine finds
//! the rest, and alone runs look-around and back-references. It tells nothing of its work, so where no scanner went
//! ahead of it, it pays for the most that it can have done.

use std::ops::Range;

use fancy_regex::{Captures, Expr, Regex, RegexBuilder};
use ken_regex::{Extent, Scanner, Size, Stopped};
use ken_source::{Diagnostic, Str, gauge};

use super::shape::{LoopBytes, is_regular, regular_text};
use crate::builtins::call::quoted;
use crate::builtins::codes;
use crate::{Error, Meter, Result};

/// A search that reaches one of these limits pays for the next, and is tried again.
const BACKTRACK_LIMITS: [usize; 7] = [1 << 8, 1 << 10, 1 << 12, 1 << 14, 1 << 16, 1 << 18, 1 << 20];
/// The engine's own limit on a compiled pattern, in bytes.
const LARGEST_AUTOMATON: usize = 10 << 20;
/// The least room that the engine gets for the states of its own DFAs, in bytes.
const LEAST_ROOM_FOR_STATES: usize = 256 << 10;

pub(super) struct Pattern {
    text: Str,
    size: Size,
    syntax: Expr,
    /// Absent if the pattern backtracks.
    scanner: Option<Scanner>,
    /// Worked out when the engine first runs without a scanner.
    loop_bytes: Option<LoopBytes>,
    /// The engine for each of the limits on backtracking, once it was needed.
    engines: [Option<Regex>; BACKTRACK_LIMITS.len()],
    /// What the memory gauge has for this pattern.
    bytes: usize,
}

/// How the searches in one text are paid for.
#[derive(Clone, Copy)]
enum Price {
    /// The scanner counts each.
    Counted,
    /// One attempt at a match reads at most this many bytes.
    Reach(usize),
}

impl Pattern {
    pub(super) fn new(text: &Str, meter: &mut Meter) -> Result<Pattern> {
        let size = Size::of(text);
        meter.steps(size.steps_to_compile())?;
        meter.room_for(size.bytes_to_compile())?;
        let syntax = Expr::parse_tree(text).map_err(|error| invalid(text, &error))?.expr;
        let scanner =
            if is_regular(&syntax) { Scanner::new(&regular_text(&syntax), LARGEST_AUTOMATON) } else { None };
        let engines = Default::default();
        let mut pattern =
            Pattern { text: text.clone(), size, syntax, scanner, loop_bytes: None, engines, bytes: 0 };
        if pattern.scanner.is_none() {
            pattern.engine(0, meter)?;
        }
        pattern.update_gauge();
        Ok(pattern)
    }

    pub(super) fn text(&self) -> &Str {
        &self.text
    }

    /// The memory that it holds.
    pub(super) fn bytes(&self) -> usize {
        self.bytes
    }

    fn update_gauge(&mut self) {
        // An engine makes about as many states as the scanner.
        let engines = self.engines.iter().flatten().count();
        let scanned = self.scanner.as_ref().map_or(0, Scanner::bytes);
        let own = size_of::<Pattern>() + self.text.len() * size_of::<Expr>();
        gauge::remove(self.bytes);
        self.bytes = own + scanned + engines * (self.size.bytes_compiled() + scanned);
        gauge::add(self.bytes);
    }

    fn engine(&mut self, tier: usize, meter: &mut Meter) -> Result<&Regex> {
        let engine = &mut self.engines[tier];
        if let Some(engine) = engine {
            return Ok(engine);
        }
        // The first engine of a pattern that backtracks was paid for with the pattern.
        if tier > 0 || self.scanner.is_some() {
            meter.steps(self.size.steps_to_compile())?;
        }
        meter.room_for(self.size.bytes_compiled().min(4 * LARGEST_AUTOMATON))?;
        let mut builder = RegexBuilder::new(&self.text);
        builder.backtrack_limit(BACKTRACK_LIMITS[tier]);
        if self.scanner.is_none() {
            builder.delegate_dfa_size_limit(self.size.bytes_compiled().max(LEAST_ROOM_FOR_STATES));
        }
        Ok(engine.insert(builder.build().map_err(|error| invalid(&self.text, &error))?))
    }

    fn price(&mut self, text: &str, meter: &mut Meter) -> Result<Price> {
        if self.scanner.as_ref().is_some_and(|scanner| scanner.can_read(text)) {
            return Ok(Price::Counted);
        }
        meter.scan(text.len().saturating_mul(4 + self.size.parts()))?;
        let loop_bytes = self.loop_bytes.get_or_insert_with(|| LoopBytes::of(&self.syntax));
        Ok(Price::Reach(loop_bytes.longest_run(text) + self.size.parts()))
    }

    /// Whether the scanner finds a match in `text`, from the offset `from` on.
    fn scan(&mut self, text: &str, from: usize, extent: Extent, meter: &mut Meter) -> Result<bool> {
        let Some(scanner) = &mut self.scanner else { return Ok(true) };
        let allowance = usize::try_from(meter.limits().steps).unwrap_or(usize::MAX);
        match scanner.scan(text, from, extent, allowance) {
            Ok(scan) => meter.steps(scan.steps).map(|()| scan.end.is_some()),
            Err(Stopped) => meter.steps(usize::MAX).map(|()| false),
        }
    }

    /// Runs the engine on the last `bytes` of a text, allowing it ever more backtracking.
    fn search<T>(
        &mut self,
        price: Price,
        bytes: usize,
        meter: &mut Meter,
        search: impl Fn(&Regex) -> fancy_regex::Result<T>,
    ) -> Result<T> {
        for (tier, limit) in BACKTRACK_LIMITS.into_iter().enumerate() {
            let reach = if let Price::Reach(reach) = price { reach.min(bytes) } else { 0 };
            // Each step back may start another attempt.
            let attempts = if self.scanner.is_some() { BACKTRACK_LIMITS[0] } else { limit };
            meter.steps(if tier == 0 { 8 } else { limit } + attempts.saturating_mul(reach) / 256)?;
            if let Ok(found) = search(self.engine(tier, meter)?) {
                return Ok(found);
            }
        }
        let message = format!("the pattern {} went past the limit on backtracking", quoted(&self.text));
        let error = Diagnostic::error(crate::codes::BUDGET_EXCEEDED, message);
        Err(error.hint("without look-around and back-references, a pattern never backtracks").into())
    }

    pub(super) fn is_match(&mut self, text: &str, meter: &mut Meter) -> Result<bool> {
        let found = match self.price(text, meter)? {
            Price::Counted => self.scan(text, 0, Extent::Any, meter),
            price => self.search(price, text.len(), meter, |regex| regex.is_match(text)),
        };
        self.update_gauge();
        found
    }

    /// Visits up to `limit` matches. An empty match right after another match does not count.
    pub(super) fn each_match(
        &mut self,
        text: &str,
        limit: usize,
        meter: &mut Meter,
        mut visit: impl FnMut(&Captures<'_, str>, Range<usize>, &mut Meter) -> Result<()>,
    ) -> Result<()> {
        let price = self.price(text, meter)?;
        let mut from = 0;
        let mut last_end = None;
        let mut count = 0;
        while from <= text.len() && count < limit {
            if matches!(price, Price::Counted) && !self.scan(text, from, Extent::First, meter)? {
                break;
            }
            let found =
                self.search(price, text.len() - from, meter, |regex| regex.captures_from_pos(text, from))?;
            let Some(captures) = found else { break };
            let Some(range) = captures.get(0).map(|whole| whole.range()) else { break };
            let range = range.start.max(from)..range.end.max(from);
            // Finding the start and the groups may visit each part of the pattern for each byte of the match.
            meter.scan(range.len().saturating_mul(self.size.parts()))?;
            from = range.end;
            if range.is_empty() {
                from += text[from..].chars().next().map_or(1, char::len_utf8);
                if last_end == Some(range.end) {
                    continue;
                }
            }
            last_end = Some(range.end);
            count += 1;
            visit(&captures, range, meter)?;
        }
        self.update_gauge();
        Ok(())
    }
}

impl Drop for Pattern {
    fn drop(&mut self) {
        gauge::remove(self.bytes);
    }
}

fn invalid(text: &str, error: &fancy_regex::Error) -> Error {
    let message = format!("{} is not a regular expression", quoted(text));
    Diagnostic::error(codes::BAD_PATTERN, message).hint(error.to_string()).into()
}
