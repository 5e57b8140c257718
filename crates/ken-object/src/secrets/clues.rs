//! Rules out most texts quickly, before a slower search for secrets.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use aho_corasick::{AhoCorasick, AhoCorasickKind};

/// Building an automaton takes as long as this many plain searches, and a short run makes only a few.
const MOST_PLAIN_SEARCHES: usize = 64;

/// Words of which every text that may hold a secret has one, in any case of letters.
pub struct Clues {
    words: Vec<String>,
    searches: AtomicUsize,
    automaton: OnceLock<Option<AhoCorasick>>,
}

impl Clues {
    pub fn new<'a>(words: impl IntoIterator<Item = &'a str>) -> Clues {
        let words = words.into_iter().map(str::to_ascii_lowercase).collect();
        Clues { words, searches: AtomicUsize::new(0), automaton: OnceLock::new() }
    }

    pub fn are_in(&self, text: &str) -> bool {
        let is_early = self.automaton.get().is_none()
            && self.searches.fetch_add(1, Ordering::Relaxed) < MOST_PLAIN_SEARCHES;
        if !is_early && let Some(automaton) = self.automaton.get_or_init(|| self.build()) {
            return automaton.is_match(text);
        }
        let lower = text.to_ascii_lowercase();
        self.words.iter().any(|word| lower.contains(word))
    }

    fn build(&self) -> Option<AhoCorasick> {
        // The default kind would take longer to build than a short run takes in all.
        let kind = Some(AhoCorasickKind::ContiguousNFA);
        AhoCorasick::builder().kind(kind).ascii_case_insensitive(true).build(&self.words).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::{Clues, MOST_PLAIN_SEARCHES};

    #[test]
    fn early_and_late_searches_agree() {
        let clues = Clues::new(["token", "AKIA"]);
        for _ in 0..MOST_PLAIN_SEARCHES {
            let found = ["API_TOKEN", "é akia", "toke n", ""].map(|text| clues.are_in(text));
            assert_eq!(found, [true, true, false, false]);
        }
        assert!(clues.automaton.get().is_some());
    }
}
