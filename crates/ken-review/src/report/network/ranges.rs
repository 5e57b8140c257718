//! Sets of whole numbers, such as ports or addresses, kept as ranges.

/// Inclusive ranges in order, with a gap between each two.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Ranges(Vec<(u128, u128)>);

impl FromIterator<(u128, u128)> for Ranges {
    fn from_iter<I: IntoIterator<Item = (u128, u128)>>(ranges: I) -> Ranges {
        let mut sorted: Vec<_> = ranges.into_iter().filter(|(first, last)| first <= last).collect();
        sorted.sort_unstable();
        let mut joined: Vec<(u128, u128)> = Vec::new();
        for (first, last) in sorted {
            match joined.last_mut() {
                Some((_, end)) if first <= end.saturating_add(1) => *end = last.max(*end),
                _ => joined.push((first, last)),
            }
        }
        Ranges(joined)
    }
}

impl Ranges {
    /// The first and the last number of each range.
    pub fn iter(&self) -> impl Iterator<Item = (u128, u128)> {
        self.0.iter().copied()
    }

    /// Whether the set has no number.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// How many numbers the set has. The count saturates.
    pub fn count(&self) -> u128 {
        self.iter().fold(0, |sum: u128, (first, last)| sum.saturating_add(last - first).saturating_add(1))
    }

    /// The numbers that are in both sets.
    pub fn intersection(&self, other: &Ranges) -> Ranges {
        let overlaps = |(first, last): (u128, u128)| {
            let before = other.0.partition_point(|(_, end)| *end < first);
            let touching = other.0[before..].iter().take_while(move |(start, _)| *start <= last);
            touching.map(move |(start, end)| (first.max(*start), last.min(*end)))
        };
        self.iter().flat_map(overlaps).collect()
    }

    /// The numbers of this set that `other` lacks.
    pub fn without(&self, other: &Ranges) -> Ranges {
        let starts = [Some(0)].into_iter().chain(other.iter().map(|(_, last)| last.checked_add(1)));
        let ends = other.iter().map(|(first, _)| first.checked_sub(1)).chain([Some(u128::MAX)]);
        self.intersection(&starts.zip(ends).filter_map(|(start, end)| start.zip(end)).collect())
    }
}
