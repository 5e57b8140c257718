//! A search that counts its work, and stops when it has done too much.
//!
//! It feeds the text to a lazy DFA, byte by byte. The DFA makes each state when it is first needed, so the work is
//! the bytes read plus the states made. A search can read far past its match: on `AAAA`, the pattern
//! `.*[^A-Z]|[A-Z]` reads to the end before it settles for one `A`. Finding all matches is then quadratic.

use regex_automata::Input;
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson::{self, WhichCaptures};

const BYTES_PER_STEP: usize = 16;
/// The price of the bytes past a match. They are read again by the next search, and by the engine that finds the
/// groups.
const REREAD_BYTES_PER_STEP: usize = 2;
/// How many bytes are read between two looks at the allowance.
const STRIDE: usize = 256;

/// A compiled pattern, with the states that its searches have made.
pub struct Scanner {
    dfa: DFA,
    states: Cache,
}

/// How much a search must find out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    /// Whether there is a match.
    Any,
    /// Where the first match ends.
    First,
}

/// What a search found, and what that took.
#[derive(Debug, PartialEq, Eq)]
pub struct Scan {
    /// The offset at which the match ends, if there is one.
    pub end: Option<usize>,
    /// The work that the search did.
    pub steps: usize,
}

/// A search went past its allowance, or was given a text that the scanner [cannot read](Scanner::can_read).
#[derive(Debug, PartialEq, Eq)]
pub struct Stopped;

impl Scanner {
    /// Compiles `pattern`, in the syntax of the `regex` crate, unless it is invalid or takes over `most_bytes`.
    pub fn new(pattern: &str, most_bytes: usize) -> Option<Scanner> {
        let nfa =
            thompson::Config::new().nfa_size_limit(Some(most_bytes)).which_captures(WhichCaptures::None);
        let dfa = DFA::config().unicode_word_boundary(true).skip_cache_capacity_check(true);
        let dfa = DFA::builder().thompson(nfa).configure(dfa).build(pattern).ok()?;
        Some(Scanner { states: dfa.create_cache(), dfa })
    }

    /// The bytes that the scanner holds.
    pub fn bytes(&self) -> usize {
        self.dfa.get_nfa().memory_usage() + self.states.memory_usage()
    }

    /// Whether the scanner can search `text`. A DFA finds Unicode word boundaries only in ASCII.
    pub fn can_read(&self, text: &str) -> bool {
        !self.dfa.get_nfa().look_set_any().contains_word_unicode() || text.is_ascii()
    }

    /// Searches `text` from the offset `from`, in not many more than `allowance` steps.
    pub fn scan(
        &mut self,
        text: &str,
        from: usize,
        extent: Extent,
        allowance: usize,
    ) -> Result<Scan, Stopped> {
        let mut steps = 0;
        let mut from = from;
        loop {
            let scan = self.scan_bytes(text, from, extent, allowance.checked_sub(steps).ok_or(Stopped)?)?;
            steps += scan.steps;
            // An empty match inside a character does not count.
            if scan.end.is_none_or(|end| text.is_char_boundary(end)) {
                return Ok(Scan { end: scan.end, steps });
            }
            from += 1;
        }
    }

    fn scan_bytes(
        &mut self,
        text: &str,
        from: usize,
        extent: Extent,
        allowance: usize,
    ) -> Result<Scan, Stopped> {
        let made_before = self.bytes_of_states_made();
        let steps_until = |scanner: &Scanner, at: usize, end: Option<usize>| {
            let making = scanner.bytes_of_states_made().saturating_sub(made_before);
            let past_match = end.map_or(0, |end| at - end);
            1 + making + (at - from) / BYTES_PER_STEP + past_match / REREAD_BYTES_PER_STEP
        };
        let start = Input::new(text).range(from..);
        let mut state = self.dfa.start_state_forward(&mut self.states, &start).or(Err(Stopped))?;
        let mut end = None;
        let bytes = text.as_bytes();
        let mut at = from;
        while at < bytes.len() {
            state = self.dfa.next_state(&mut self.states, state, bytes[at]).or(Err(Stopped))?;
            if state.is_tagged() {
                // The DFA tells of a match one byte after its end.
                if state.is_match() {
                    end = Some(at);
                }
                if state.is_dead() || end.is_some() && extent == Extent::Any {
                    return Ok(Scan { end, steps: steps_until(self, at, end) });
                }
                if state.is_quit() {
                    return Err(Stopped);
                }
            }
            at += 1;
            if at.is_multiple_of(STRIDE) && steps_until(self, at, end) > allowance {
                return Err(Stopped);
            }
        }
        if self.dfa.next_eoi_state(&mut self.states, state).or(Err(Stopped))?.is_match() {
            end = Some(at);
        }
        Ok(Scan { end, steps: steps_until(self, at, end) })
    }

    /// The bytes of all the states made so far, even if a full cache was emptied. Making a state takes about one step
    /// for each of its bytes.
    fn bytes_of_states_made(&self) -> usize {
        let held = self.states.memory_usage();
        self.states.clear_count() * self.dfa.get_config().get_cache_capacity().max(held) + held
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scan(pattern: &str, text: &str, from: usize) -> Scan {
        Scanner::new(pattern, 1 << 20).unwrap().scan(text, from, Extent::First, usize::MAX).unwrap()
    }

    #[test]
    fn it_finds_where_the_first_match_ends() {
        assert_eq!(scan("a+|b", "xaab", 0).end, Some(3));
        assert_eq!(scan("a+?", "xaab", 2).end, Some(3));
        assert_eq!(scan("^a", "aa", 1).end, None);
        assert_eq!(scan("$", "é", 0).end, Some(2));
        assert_eq!(scan(r"(?-u:\B)", "aéa", 0).end, None);
    }

    #[test]
    fn it_counts_what_it_reads_past_the_match() {
        let text = "A".repeat(100_000);
        assert!(scan("[A-Z]", &text, 0).steps < 1000);
        assert!(scan(".*[^A-Z]|[A-Z]", &text, 0).steps > 50_000);
    }

    #[test]
    fn it_stops_a_search_that_makes_ever_more_states() {
        let text: String = (0..4000u32).map(|number| format!("{number:b}")).collect();
        let mut scanner = Scanner::new("1[01]{30}2", 1 << 20).unwrap();
        assert_eq!(scanner.scan(&text, 0, Extent::Any, 100_000), Err(Stopped));
    }
}
