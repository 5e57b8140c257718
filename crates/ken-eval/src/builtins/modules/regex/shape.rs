//! What the syntax of a pattern says about the work of its searches.

use fancy_regex::{Assertion, Expr, RegexOptionsBuilder};

/// Whether the pattern runs without backtracking, as it has no look-around, back-reference or the like.
pub(super) fn is_regular(expr: &Expr) -> bool {
    match expr {
        Expr::Assertion(assertion) => !matches!(
            assertion,
            Assertion::EndTextIgnoreTrailingNewlines { .. } | Assertion::StartLineOniguruma { .. }
        ),
        Expr::Empty | Expr::Any { .. } | Expr::Literal { .. } | Expr::Delegate { .. } => true,
        Expr::Concat(_) | Expr::Alt(_) | Expr::Group(_) | Expr::Repeat { .. } => {
            expr.children_iter().all(is_regular)
        }
        _ => false,
    }
}

/// A [regular](is_regular) pattern in the syntax of the `regex` crate.
pub(super) fn regular_text(expr: &Expr) -> String {
    let mut text = String::new();
    expr.to_str(&mut text, 0);
    text
}

/// The bytes that a pattern's unbounded repetitions can run over without backtracking.
///
/// They bound how far one attempt at a match reads: `(?<=: )[^,]+` stops at the next comma.
pub(super) struct LoopBytes(Box<[bool; 256]>);

impl LoopBytes {
    pub(super) fn of(expr: &Expr) -> LoopBytes {
        let mut bytes = LoopBytes(Box::new([false; 256]));
        bytes.add(expr, false);
        bytes
    }

    fn add(&mut self, expr: &Expr, is_in_loop: bool) {
        match expr {
            Expr::Concat(items) => {
                let last_irregular = items.iter().rposition(|item| !is_regular(item)).unwrap_or(0);
                for (position, item) in items.iter().enumerate() {
                    // Before an irregular part, a lazy repetition backtracks for each character that it takes.
                    if is_in_loop || position >= last_irregular || !is_lazy_character(item) {
                        self.add(item, is_in_loop);
                    }
                }
            }
            Expr::Repeat { child, hi, .. } => self.add(child, is_in_loop || *hi == usize::MAX),
            Expr::Empty | Expr::Assertion(_) => {}
            Expr::Any { .. } | Expr::Literal { .. } | Expr::Delegate { .. } if is_in_loop => {
                self.add_character(expr)
            }
            Expr::SubroutineCall(_) | Expr::Absent(_) => self.0.fill(true),
            _ if is_in_loop && expr.is_leaf_node() => self.0.fill(true),
            _ => expr.children_iter().for_each(|child| self.add(child, is_in_loop)),
        }
    }

    fn add_character(&mut self, expr: &Expr) {
        self.0[128..].fill(true);
        match expr {
            Expr::Literal { val, .. } => {
                let cases =
                    val.bytes().flat_map(|byte| [byte.to_ascii_lowercase(), byte.to_ascii_uppercase()]);
                cases.for_each(|byte| self.0[usize::from(byte)] = true);
            }
            Expr::Any { newline: false, .. } => {
                let had_line_feed = self.0[usize::from(b'\n')];
                self.0.fill(true);
                self.0[usize::from(b'\n')] = had_line_feed;
            }
            _ => match RegexOptionsBuilder::new().start_bytes(&regular_text(expr)) {
                Ok(Some(bytes)) => bytes.iter().for_each(|byte| self.0[usize::from(byte)] = true),
                _ => self.0.fill(true),
            },
        }
    }

    /// The length of the longest run of these bytes in `text`.
    pub(super) fn longest_run(&self, text: &str) -> usize {
        text.as_bytes().split(|byte| !self.0[usize::from(*byte)]).map(<[u8]>::len).max().unwrap_or(0)
    }
}

/// Whether it is like `.*?` or `(.+?)`.
fn is_lazy_character(expr: &Expr) -> bool {
    match expr {
        Expr::Group(inner) => is_lazy_character(inner),
        Expr::Repeat { child, greedy: false, .. } => child.is_leaf_node() && is_regular(child),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_attempt_reads_as_far_as_its_loops_run() {
        let reach =
            |pattern| LoopBytes::of(&Expr::parse_tree(pattern).unwrap().expr).longest_run("ab: cd,e\nf");
        assert_eq!(reach("(?<=: )[^,]+"), 6);
        assert_eq!(reach(r"\w+(?=:)"), 2);
        assert_eq!(reach("(?=.*z)"), 8);
        assert_eq!(reach("(?<=a).*?(?=d)"), 0);
        assert_eq!(reach("(?<=a).*?d"), 8);
    }
}
