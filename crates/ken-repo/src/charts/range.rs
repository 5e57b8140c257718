//! Ranges of versions as Helm and Flux read them.
//!
//! They differ from Cargo's: `1.2.3` is exact, `1.2` means `1.2.x`, a space joins two bounds, and `||` offers a choice.

use std::cmp::Ordering;

use semver::Version;

/// A choice of groups of bounds. A version must meet all bounds of one group.
pub struct Range(Vec<Vec<Bound>>);

struct Bound {
    operator: &'static str,
    /// With zeros for the numbers that were left open.
    version: Version,
    /// How many of the three numbers were given.
    given: usize,
}

/// The operators. Each comes before any shorter one that it starts with.
const OPERATORS: [&str; 12] = [">=", "=>", "<=", "=<", "!=", "~>", ">", "<", "=", "~", "^", ""];

impl Range {
    /// Parses a range. None if `text` is not one.
    pub fn parse(text: &str) -> Option<Range> {
        text.split("||").map(group).collect::<Option<_>>().map(Range)
    }

    /// Whether `version` is in the range. A pre-release matches only a group that names one.
    pub fn holds(&self, version: &Version) -> bool {
        self.0.iter().any(|bounds| {
            let may_be_offered =
                version.pre.is_empty() || bounds.iter().any(|bound| !bound.version.pre.is_empty());
            may_be_offered && bounds.iter().all(|bound| bound.holds(version))
        })
    }
}

/// The version that `text` spells, which may start with `v`. An OCI tag has `_` for `+`.
pub fn version(text: &str) -> Option<Version> {
    Version::parse(&text.strip_prefix('v').unwrap_or(text).replace('_', "+")).ok()
}

/// As [`version`], and also `1` and `1.2`, which helm allows in a Chart.yaml.
pub fn loose_version(text: &str) -> Option<Version> {
    version(text).or_else(|| Some(Bound::new("", text)?.version))
}

/// Picks from `offered` the version that is spelled as `wanted`, or else the highest in that range. Of equal versions
/// the first wins.
pub fn choose<'a>(wanted: &str, offered: impl Iterator<Item = &'a str> + Clone) -> Option<&'a str> {
    offered.clone().find(|text| text.replace('_', "+") == wanted).or_else(|| {
        let range = Range::parse(wanted)?;
        let versions =
            offered.filter_map(|text| Some((version(text).filter(|found| range.holds(found))?, text)));
        versions.min_by(|(left, _), (right, _)| right.cmp_precedence(left)).map(|(_, text)| text)
    })
}

fn group(text: &str) -> Option<Vec<Bound>> {
    let is_gap = |character: char| character.is_whitespace() || character == ',';
    let mut bounds: Vec<Bound> = Vec::new();
    let mut rest = text.trim();
    while !rest.is_empty() {
        // `1.2 - 1.4` has both of its ends.
        let (operator, after) = if let Some(after) = rest.strip_prefix("- ") {
            bounds.last_mut()?.operator = ">=";
            ("<=", after)
        } else {
            OPERATORS.iter().find_map(|operator| Some((*operator, rest.strip_prefix(operator)?)))?
        };
        let after = after.trim_start();
        let (word, after) = after.split_once(is_gap).unwrap_or((after, ""));
        bounds.push(Bound::new(operator, word)?);
        rest = after.trim_start_matches(is_gap);
    }
    (!bounds.is_empty()).then_some(bounds)
}

impl Bound {
    fn new(operator: &'static str, text: &str) -> Option<Bound> {
        let text = text.strip_prefix('v').unwrap_or(text).split('+').next()?;
        let (numbers, pre) = text.split_once('-').unwrap_or((text, ""));
        let numbers = numbers.split('.').take_while(|number| !["*", "x", "X"].contains(number));
        let numbers: Vec<u64> = numbers.map(|number| number.parse().ok()).collect::<Option<_>>()?;
        let number = |index: usize| numbers.get(index).copied().unwrap_or(0);
        let version = Version { pre: pre.parse().ok()?, ..Version::new(number(0), number(1), number(2)) };
        (numbers.len() <= 3).then_some(Bound { operator, version, given: numbers.len() })
    }

    fn holds(&self, version: &Version) -> bool {
        let numbers = |version: &Version| [version.major, version.minor, version.patch];
        let by_first = |count: usize| numbers(version)[..count].cmp(&numbers(&self.version)[..count]);
        let in_full = version.cmp_precedence(&self.version);
        let as_given = if self.given == 3 { in_full } else { by_first(self.given) };
        match self.operator {
            ">=" | "=>" => in_full.is_ge(),
            "<" => in_full.is_lt(),
            "<=" | "=<" => as_given.is_le(),
            ">" => as_given.is_gt(),
            "!=" => as_given.is_ne(),
            "~" | "~>" => in_full.is_ge() && by_first(self.given.min(2)).is_eq(),
            "^" => {
                let zeros = numbers(&self.version).iter().take_while(|number| **number == 0).count();
                in_full.is_ge() && by_first(self.given.min(zeros + 1)).is_eq()
            }
            _ => in_full.is_ge() && as_given == Ordering::Equal,
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_highest_version_in_a_range_is_chosen() {
        let offered = [
            "0.0.3",
            "0.0.4",
            "0.2.5",
            "0.3.0",
            "1.2.3",
            "v1.2.9",
            "1.10.0",
            "2.0.0_b7",
            "3.0.0-rc.1",
            "edge",
        ];
        for (wanted, chosen) in [
            ("*", Some("2.0.0_b7")),
            ("1.2.3", Some("1.2.3")),
            ("1.2.9", Some("v1.2.9")),
            ("2.0.0+b7", Some("2.0.0_b7")),
            ("1.2", Some("v1.2.9")),
            ("1.x", Some("1.10.0")),
            ("~1.2.3", Some("v1.2.9")),
            ("~1", Some("1.10.0")),
            ("^1.2.3", Some("1.10.0")),
            ("^0.2.1", Some("0.2.5")),
            ("^0.0.3", Some("0.0.3")),
            ("^0", Some("0.3.0")),
            (">= 1.0.0 < 1.10", Some("v1.2.9")),
            (">1.0,<=1.2", Some("v1.2.9")),
            (">1.10 <2", None),
            ("0.1 - 1.2", Some("v1.2.9")),
            ("0.2.x || 0.0.x", Some("0.2.5")),
            ("<2 !=1.10.x", Some("v1.2.9")),
            (">=1.0.0-0", Some("3.0.0-rc.1")),
            ("edge", Some("edge")),
            ("4.x", None),
            ("one", None),
            ("", None),
        ] {
            assert_eq!(super::choose(wanted, offered.into_iter()), chosen, "{wanted}");
        }
    }
}
