//! Kubernetes' library for semantic versions.

use std::cmp::Ordering;
use std::sync::Arc;

use super::{Library, Price, Run};
use crate::custom::cel::value::Value::{Bool, Int, Semver, Text};

pub(in crate::custom::cel) struct Version(semver::Version);

impl Version {
    /// Parses a version. `normalise` allows a leading `v`, leading zeros and missing parts.
    fn parse(text: &str, normalise: bool) -> Option<Version> {
        if !normalise {
            return text.parse().ok().map(Version);
        }
        let without_zeros = |part: &str| match part.trim_start_matches('0') {
            _ if part.len() <= 1 => part.to_owned(),
            rest if rest.starts_with(|first: char| first.is_ascii_digit()) => rest.to_owned(),
            rest => format!("0{rest}"),
        };
        let mut parts: Vec<_> =
            text.strip_prefix('v').unwrap_or(text).splitn(3, '.').map(without_zeros).collect();
        parts.resize(3, "0".to_owned());
        Version::parse(&parts.join("."), false)
    }

    /// Orders two versions by precedence, which ignores build metadata.
    pub fn compare(&self, other: &Version) -> Ordering {
        self.0.cmp_precedence(&other.0)
    }

    /// The length of the pre-release.
    pub fn length(&self) -> usize {
        self.0.pre.len()
    }
}

pub(super) fn declare(library: &mut Library) {
    const INVALID: &str = "the string is not a semantic version";
    library.since = 33;
    let parse: Run = run! {
        [Text(text)] => Semver(Arc::new(Version::parse(text, false).ok_or(INVALID)?)),
        [Text(text), Bool(normalise)] => Semver(Arc::new(Version::parse(text, *normalise).ok_or(INVALID)?)),
    };
    library.add("semver(string) Semver; semver(string, bool) Semver", Price::Scan, parse);
    let is_semver: Run = run! {
        [Text(text)] => Bool(Version::parse(text, false).is_some()),
        [Text(text), Bool(normalise)] => Bool(Version::parse(text, *normalise).is_some()),
    };
    library.add("isSemver(string) bool; isSemver(string, bool) bool", Price::Scan, is_semver);
    library.add(
        "Semver:major() int",
        Price::Unit,
        run!([Semver(version)] => Int(version.0.major.cast_signed())),
    );
    library.add(
        "Semver:minor() int",
        Price::Unit,
        run!([Semver(version)] => Int(version.0.minor.cast_signed())),
    );
    library.add(
        "Semver:patch() int",
        Price::Unit,
        run!([Semver(version)] => Int(version.0.patch.cast_signed())),
    );
    let compare: Run = run!([Semver(left), Semver(right)] => Int(left.compare(right) as i64));
    library.add("Semver:compareTo(Semver) int", Price::Unit, compare);
    let is_less: Run = run!([Semver(left), Semver(right)] => Bool(left.compare(right).is_lt()));
    library.add("Semver:isLessThan(Semver) bool", Price::Unit, is_less);
    let is_greater: Run = run!([Semver(left), Semver(right)] => Bool(left.compare(right).is_gt()));
    library.add("Semver:isGreaterThan(Semver) bool", Price::Unit, is_greater);
}
