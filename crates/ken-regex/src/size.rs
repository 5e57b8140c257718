//! The size of a pattern once it is compiled, estimated from its text.

/// An engine refuses a pattern long before one repetition adds this many parts.
const MOST_ADDED: usize = 1 << 17;
/// A wide class, such as `\w`, takes as long to compile as this many other parts.
const PARTS_PER_WIDE_CLASS: usize = 16;

/// The parts of a pattern, with its counted repetitions written out: `a{3}` is as large as `aaa`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Size {
    parts: usize,
    /// Unicode classes, which have hundreds of ranges.
    wide_classes: usize,
}

impl Size {
    /// Estimates the size of `pattern`, which need not be valid.
    pub fn of(pattern: &str) -> Size {
        let mut size = Size::default();
        // The size before each open group, and before the item that a repetition would apply to.
        let mut groups = Vec::new();
        let mut before_item = size;
        let mut is_in_class = false;
        let mut rest = pattern;
        while let Some((character, after)) = split_first(rest) {
            rest = after;
            if !is_in_class && character != '{' {
                before_item = size;
            }
            match character {
                '\\' => {
                    let Some((letter, after)) = split_first(rest) else { break };
                    size.wide_classes += usize::from(matches!(letter, 'w' | 'W' | 'p' | 'P'));
                    // The braces of `\x{41}` and `\p{Greek}` are no repetition.
                    rest = match after.strip_prefix('{') {
                        Some(name) if "xuUpP".contains(letter) => {
                            name.trim_start_matches(|letter: char| letter.is_ascii_alphanumeric())
                        }
                        _ => after,
                    };
                    rest = rest.strip_prefix('}').unwrap_or(rest);
                }
                '[' => is_in_class = true,
                ']' => is_in_class = false,
                '(' if !is_in_class => groups.push(size),
                ')' if !is_in_class => before_item = groups.pop().unwrap_or_default(),
                '{' if !is_in_class => size = size.repeating_since(before_item, largest_count(rest)),
                _ => {}
            }
            size.parts += 1;
        }
        size
    }

    fn repeating_since(self, before: Size, count: usize) -> Size {
        let added = |now: usize, then: usize| (now - then).saturating_mul(count.saturating_sub(1));
        Size {
            parts: self.parts + added(self.parts, before.parts).min(MOST_ADDED),
            wide_classes: self.wide_classes
                + added(self.wide_classes, before.wide_classes).min(MOST_ADDED / PARTS_PER_WIDE_CLASS),
        }
    }

    /// The number of parts. At worst, a search visits each of them for each byte of the text.
    pub fn parts(self) -> usize {
        self.parts
    }

    fn weight(self) -> usize {
        64 + self.parts + PARTS_PER_WIDE_CLASS * self.wide_classes
    }

    /// The steps that it takes to compile the pattern.
    pub fn steps_to_compile(self) -> usize {
        self.weight().saturating_mul(256)
    }

    /// The bytes that it takes to compile the pattern, apart from the result.
    pub fn bytes_to_compile(self) -> usize {
        self.weight().saturating_mul(512)
    }

    /// The bytes that a full engine holds for the pattern, with its tables for searching backwards and for groups.
    pub fn bytes_compiled(self) -> usize {
        const PER_WIDE_CLASS: usize = 64 << 10;
        // The table for groups is left out if it would pass 1 MiB, which takes about four wide classes.
        let for_groups = self.wide_classes.min(4) * (256 << 10);
        (16 << 10)
            + self.parts.saturating_mul(256)
            + self.wide_classes.saturating_mul(PER_WIDE_CLASS)
            + for_groups
    }
}

fn split_first(text: &str) -> Option<(char, &str)> {
    let mut characters = text.chars();
    Some((characters.next()?, characters.as_str()))
}

/// The larger bound in `2,5}`.
fn largest_count(text: &str) -> usize {
    let bounds = text.split(|character: char| !character.is_ascii_digit()).take(2);
    bounds.filter_map(|bound| bound.parse().ok()).max().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counted_repetitions_multiply_what_they_apply_to() {
        let wide_classes = |pattern| Size::of(pattern).wide_classes;
        assert_eq!(wide_classes(r"\w{3}"), 3);
        assert_eq!(wide_classes(r"[\w)-]{1,10}"), 10);
        assert_eq!(wide_classes(r"\w(\p{L}{2}\)){5}"), 11);
        assert_eq!(wide_classes(r"\\w{3}"), 0);
        assert_eq!(Size::of(r"\x{1000}").parts(), 1);
        assert!(Size::of("(a{1000}){100}").parts() > 100_000);
    }
}
