//! The releases of Kubernetes that ken knows.

use std::fmt;
use std::str::FromStr;

/// A Kubernetes release whose built-in types ken knows. The default is the newest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct KubeVersion(u8);

impl KubeVersion {
    /// The known releases, oldest first.
    pub const ALL: [KubeVersion; 6] = [
        KubeVersion(32),
        KubeVersion(33),
        KubeVersion(34),
        KubeVersion(35),
        KubeVersion(36),
        KubeVersion(37),
    ];

    /// The newest release whose rules were compared with a server of its own.
    pub(crate) const LAST_CONFIRMED: KubeVersion = KubeVersion(34);

    /// The known release that is nearest to 1.`minor`.
    pub fn nearest(minor: u8) -> KubeVersion {
        let [oldest, .., newest] = KubeVersion::ALL;
        KubeVersion(minor.clamp(oldest.0, newest.0))
    }

    /// The minor release in a cluster's version, such as 40 for `v1.40.3-eks-1` or `1.40+`, even if ken does not know
    /// it.
    pub fn minor_in(text: &str) -> Option<u8> {
        let numbers = text.strip_prefix('v').unwrap_or(text).strip_prefix("1.")?;
        numbers.split(['.', '+']).next()?.parse().ok()
    }

    /// The minor release, such as 34 for 1.34.
    pub fn minor(self) -> u8 {
        self.0
    }

    /// The release's index in [`KubeVersion::ALL`].
    pub(crate) fn position(self) -> usize {
        usize::from(self.0 - KubeVersion::ALL[0].0)
    }
}

impl Default for KubeVersion {
    fn default() -> KubeVersion {
        let [.., newest] = KubeVersion::ALL;
        newest
    }
}

impl fmt::Display for KubeVersion {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "1.{}", self.0)
    }
}

impl FromStr for KubeVersion {
    type Err = UnknownVersion;

    /// Reads `1.34`, and what clusters call themselves: `v1.34.3`, `v1.34.3-eks-1`.
    fn from_str(text: &str) -> Result<KubeVersion, UnknownVersion> {
        KubeVersion::minor_in(text)
            .map(KubeVersion)
            .filter(|version| KubeVersion::ALL.contains(version))
            .ok_or_else(|| UnknownVersion(text.to_owned()))
    }
}

/// The error for a text that names no known release.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnknownVersion(String);

impl fmt::Display for UnknownVersion {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let known = KubeVersion::ALL.map(|version| version.to_string()).join(", ");
        write!(formatter, "there are no schemas for Kubernetes {:?}; choose one of {known}", self.0)
    }
}

impl std::error::Error for UnknownVersion {}

#[cfg(test)]
mod tests {
    use super::KubeVersion;

    #[test]
    fn reads_versions_as_clusters_print_them() {
        for text in ["1.33", "v1.33", "1.33.4", "v1.33.4-eks-1"] {
            assert_eq!(text.parse(), Ok(KubeVersion(33)));
        }
        for text in ["", "1", "1.3", "2.33", "1.330", "latest"] {
            assert!(text.parse::<KubeVersion>().is_err(), "{text}");
        }
    }
}
