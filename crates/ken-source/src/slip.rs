//! Tells a slip of the hand from a name that differs on purpose.

/// No longer key is typed by hand.
const LONGEST_KEY: usize = 256;

/// Whether `read` is `known` with one character added, dropped, changed or swapped with the next. Case is free.
///
/// What is left of both without their common start and end tells: `acount` and `account` leave nothing and `c`.
/// Keys that differ that little on purpose are no slips:
///
/// - members of a series, such as `node1` and `node2`, or `zone-a` and `zone-b`;
/// - very short words, such as `id` and `ip`, or `cpu` and `gpu`.
pub fn is_slip(read: &str, known: &str) -> bool {
    if read.len().abs_diff(known.len()) > char::MAX.len_utf8() || read.len() > LONGEST_KEY {
        return false;
    }
    let start = common_bytes(read.chars(), known.chars());
    let end = common_bytes(read[start..].chars().rev(), known[start..].chars().rev());
    let before = &read[..start];
    let after = &read[read.len() - end..];
    let mut ours = read[start..read.len() - end].chars();
    let mut theirs = known[start..known.len() - end].chars();
    let length = || read.chars().count().max(known.chars().count());

    match [ours.next(), ours.next(), ours.next(), theirs.next(), theirs.next(), theirs.next()] {
        [None, _, _, None, ..] => true,
        [Some(first), Some(second), None, Some(third), Some(fourth), None] => {
            let is_swap = first.eq_ignore_ascii_case(&fourth) && second.eq_ignore_ascii_case(&third);
            is_swap && length() > 2 && !(first.is_ascii_digit() && second.is_ascii_digit())
        }
        [one, None, _, other, None, _] => {
            let is_short = length() < 3 || length() == 3 && before.is_empty();
            let mut changed = one.into_iter().chain(other);
            !is_short && !changed.all(|character| numbers_a_series(before, character, after))
        }
        _ => false,
    }
}

/// How many bytes two texts start with that differ at most in case.
fn common_bytes(left: impl Iterator<Item = char>, right: impl Iterator<Item = char>) -> usize {
    let common = left.zip(right).take_while(|(left, right)| left.eq_ignore_ascii_case(right));
    common.map(|(character, _)| character.len_utf8()).sum()
}

/// Whether `character`, between `before` and `after`, is a digit or a letter that stands alone.
fn numbers_a_series(before: &str, character: char, after: &str) -> bool {
    let starts_word = !before.ends_with(char::is_alphabetic)
        || character.is_uppercase() && before.ends_with(char::is_lowercase);
    let ends_word = !after.starts_with(char::is_alphabetic);
    character.is_ascii_digit() || character.is_alphabetic() && starts_word && ends_word
}

#[cfg(test)]
mod tests {
    use super::is_slip;

    fn assert_verdict(pairs: &str, expected: bool) {
        for (one, other) in pairs.split_whitespace().filter_map(|pair| pair.split_once('/')) {
            assert_eq!(is_slip(one, other), expected, "{one} for {other}");
            assert_eq!(is_slip(other, one), expected, "{other} for {one}");
        }
    }

    #[test]
    fn one_edit_a_swap_or_another_case_is_a_slip() {
        assert_verdict("acount/account imgae/image replicaz/replicas port/ports tga/tag tog/tag", true);
        assert_verdict("hostname/hostName ID/id image_tag/imageTag größe/grüße mage/image p0rt/port", true);
    }

    #[test]
    fn series_short_words_and_two_edits_are_none() {
        assert_verdict("node1/node2 app/app2 app12/app21 ipv4/ipv6 zone-a/zone-b zoneA/zoneB 1a/1b", false);
        assert_verdict("a/b id/ip cpu/gpu id/uid min/max host/port priority/account abc/cba", false);
    }
}
